"""Enclosures of a global minimum, by branch and bound, and of a prox, by its slope's sign.

The parameters are intervals, so a point and a box are treated alike. The binder is known to have
a value, and an enclosure holds it wherever it has.
"""

import heapq
import itertools
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from hdverify.arithmetic.asymptotics import tends_to
from hdverify.arithmetic.intervals import LINE, Intervals, intervals
from hdverify.arithmetic.programs import Binding, compiled
from hdverify.arithmetic.quadrature import Floats
from hdverify.arithmetic.rational_functions import factored
from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.terms import INFINITY, MEANS, Term, derivative, number
from hdverify.language.values import BOTTOM, TOP, Interval, Number, maximum, minimum

WORK = 20_000  # operations for a first value at a point
MAX_ORDER = 5  # of the derivative that may show a function monotone out to infinity
MAX_BITS = 1100  # of a point at which a range is split


def is_steady(f: Term, name: str, signs: Signs) -> bool:
    """Whether its form shows that f is continuous in this variable wherever it is defined."""
    for part in f.holding(name):
        if part.bound or part.op == "diff" or (part.op in FUNCTIONS and FUNCTIONS[part.op].jumps):
            return False
        if part.op == "pow" and name in part.args[1].free and not signs.shows(part.args[0], ">"):
            return False  # as 0^t jumps
    return True


class Descent:
    """The infimum of `side` times a binder's body. `work` counts the operations spent."""

    def __init__(self, binding: Binding, parameters: Sequence[Interval], side: int) -> None:
        self.name, self.f, self.work = binding.name, side * binding.term.args[0], 0
        self.values, self.ends = binding.at(Intervals(), parameters)
        self._cells = tuple((s, _cell(x)) for s, x in self.values.items())
        self._steady = _is_steady(self.f, self.name, self._cells)
        self._best: Interval = TOP, TOP  # the value that is the least upper bound so far
        self._settled: Number = TOP  # a lower bound on all that has been put aside

    def least(self, work: int) -> Interval:
        a, b = self.ends
        for end in self.ends:
            if end and not (isinstance(end[0], fmpq) and end[0] == end[1]):
                value, defined = self._run(self.f, end)
                self._settle(value if defined else (value[0], TOP))
        low, high = a and fraction_beside(a[1], 1), b and fraction_beside(b[0], -1)
        self._whole = Range(low, high)
        if (a and low is None) or (b and high is None) or self._whole.empty:
            return self._settled, self._best[1]
        turns = itertools.count()
        pending: list[tuple[arb, int, Range, fmpq | None]] = [(BOTTOM, 0, self._whole, None)]
        while pending and self.work < work and not self._near(pending[0][0]):
            before, _, span, guess = heapq.heappop(pending)
            bound, parts, guess = self._examine(span, guess)
            key = maximum(before, arb(bound).lower()) if arb(bound).is_finite() else before
            if parts is None:
                self._settle((key, TOP))
            for part in parts or ():
                heapq.heappush(pending, (key, next(turns), part, guess))
        return minimum(self._settled, pending[0][0] if pending else TOP), self._best[1]

    def _run(self, f: Term, t: Interval) -> tuple[Interval, bool]:
        arithmetic, program = Intervals(), compiled(f)
        self.work += 2 * program.cost
        low, high = program.run(arithmetic, self.values | {self.name: t})[0]
        finite = arb(low).is_finite(), arb(high).is_finite()
        return (low if finite[0] else BOTTOM, high if finite[1] else TOP), arithmetic.continuous

    def _settle(self, value: Interval, *, aside: bool = True) -> None:
        self._settled = minimum(self._settled, value[0]) if aside else self._settled
        if arb(value[1]).upper() < arb(self._best[1]).upper():
            self._best = value

    def _near(self, bound: arb) -> bool:
        """Whether nothing above this bound can improve on the best value by more than rounding."""
        low, high = map(arb, self._best)
        if not (low.is_finite() and high.is_finite()):
            return False
        noise = 2 * (high.upper() - low.lower()) + abs(high) / 2 ** (min(ctx.prec, 128) - 8)
        return bound >= (high - noise).lower()

    def _value(self, t: fmpq | None, side: int) -> Interval | None:
        """At a point, or else its limit at the end of the range on this side."""
        if t is not None:
            value, defined = self._run(self.f, (t, t))
            if defined or not self._steady or t not in (self._whole.low, self._whole.high):
                return value
        end = INFINITY[side] if t is None else number(t)
        if (far := _limit(self.f, self.name, end, -side, self._cells)) is None:
            return None
        return None if far.op == "infinity" else self._run(far, LINE)[0]

    def _examine(
        self, span: Range, guess: fmpq | None
    ) -> tuple[Number, Sequence[Range] | None, fmpq | None]:
        """A lower bound, the parts that are left (None if it cannot be split) and where to cut."""
        t, arithmetic = intervals({"": span})[""], Intervals()
        (bound, _), continuous = self._run(self.f, t)
        if bound >= self._best[1]:
            return bound, None, None
        slope = derivative(self.f, self.name)
        slopes, smooth = self._run(slope, t) if continuous or self._steady else (LINE, False)
        way = 1 if slopes[0] >= 0 or span.width == 0 else -1 if slopes[1] <= 0 else 0
        if not way and span.width is None and (continuous or self._steady):
            way = self._far_sign(slope, span, MAX_ORDER)
        if way and (value := self._value(span.low if way > 0 else span.high, -way)):
            self._settle(value)
            return value[0], (), None
        inside = guess is not None and guess in span and guess not in (span.low, span.high)
        m = guess if guess is not None and inside else span.middle()
        thin = span.width is not None and span.width <= abs(m) / 2**ctx.prec
        if thin or m.height_bits() > MAX_BITS:
            return bound, None, None
        value = self._run(self.f, (m, m))[0]
        self._settle(value, aside=False)
        change = arithmetic.multiply(slopes, arithmetic.add(t, (-m, -m)))
        bound = maximum(bound, arithmetic.add(value, change)[0])
        parts = span.below(m, strict=False), span.above(m, strict=False)
        bend = derivative(slope, self.name)
        if not (smooth and (least_bend := self._run(bend, t)[0][0]) > 0 and value[0] > BOTTOM):
            return bound, parts, None
        (low, high), _ = self._run(slope, (m, m))  # it lies above a parabola
        if low is BOTTOM or high is TOP:
            return bound, parts, None
        size = maximum(-low, high)
        bound = maximum(bound, value[0] - size * size / (2 * least_bend))
        step = None if inside else low / arb(self._run(bend, (m, m))[0][1])
        newton = None if step is None else fraction_beside(arb(m) - step, 1)
        return bound, parts[:1] if low >= 0 else parts[1:] if high <= 0 else parts, newton

    def _far_sign(self, g: Term, span: Range, order: int) -> int:
        """The sign that g keeps on a half line, from its factors or from its own slope."""
        t = intervals({"": span})[""]
        (low, high), continuous = self._run(g, t)
        if continuous and low < 0 < high:
            low, high = self._run(_factored(g), t)[0]
        if low >= 0 or high <= 0:
            return 1 if low >= 0 else -1
        end, outward = (span.high, -1) if span.low is None else (span.low, 1)
        if end is None or not continuous or not order or g.size > 300:
            return 0
        low, high = self._run(g, (end, end))[0]
        side = 1 if low >= 0 else -1 if high <= 0 else 0
        way = side and self._far_sign(derivative(g, self.name), span, order - 1)
        if way == -side * outward != 0:  # it heads for zero, and must not pass it
            far = _limit(g, self.name, INFINITY[outward], -outward, self._cells)
            way = far is not None and far.op != "infinity" and self._run(side * far, t)[0][0] >= 0
        return side if way else 0


_factored = lru_cache(maxsize=256)(factored)
Cells = tuple[tuple[str, Range], ...]


def _cell(x: Interval) -> Range:
    """A range that holds x, out of so few that what is derived for it is soon used again."""
    cell = Range(None, None)
    for mark in map(fmpq, (-1, 0, 1)):
        cell = cell.above(mark, strict=x[0] > mark) if x[0] >= mark else cell
        cell = cell.below(mark, strict=x[1] < mark) if x[1] <= mark else cell
    return cell


@lru_cache(maxsize=1024)
def _is_steady(f: Term, name: str, cells: Cells) -> bool:
    return is_steady(f, name, Signs({**dict(cells), name: Range(None, None)}))


@lru_cache(maxsize=1024)
def _limit(f: Term, name: str, end: Term, side: int, cells: Cells) -> Term | None:
    return tends_to(f, name, end, side, dict(cells))


def fraction_beside(x: Number, side: int) -> fmpq | None:
    """One at x or just to this side of it."""
    if isinstance(x, fmpq) or x.is_zero():
        return x if isinstance(x, fmpq) else fmpq(0)
    end = x.upper() if side > 0 else x.lower()
    return end.fmpq() if end.is_zero() or 2.0**-1000 < abs(end) < 2.0**1000 else None


def extremum(binding: Binding, parameters: Sequence[Interval], work: int) -> tuple[Interval, int]:
    """An enclosure of a minimum, a maximum or a prox, and the work that it took."""
    if binding.term.op == "prox":
        return _prox(binding, parameters), 20 * binding.body.cost
    descent = Descent(binding, parameters, 1 if binding.term.op == "minimum" else -1)
    span = descent.least(work // 50 if descent.f.has(*MEANS) else work)  # whose bounds stay wide
    span = LINE if span[0] is TOP else span
    flipped = Intervals().multiply((fmpq(-1), fmpq(-1)), span)
    return span if binding.term.op == "minimum" else flipped, descent.work


def extremum_at(values: Any, binding: Binding, *parameters: Number) -> Number:
    """A method of `Values`, which counts its work."""
    work = WORK * (1 if ctx.prec <= 64 else 8) + 20 * binding.body.cost
    with ctx.workprec(min(ctx.prec, 256)):
        (low, high), spent = extremum(binding, [(x, x) for x in parameters], work)
    values.work += spent
    if low is BOTTOM or high is TOP:
        return arb.nan()
    return low if low == high else arb(low).union(arb(high))


def _prox(binding: Binding, parameters: Sequence[Interval]) -> Interval:
    """The objective is strictly convex. Floats propose its lowest point, and intervals confirm."""
    values, (x, lam) = binding.at(Intervals(), parameters)
    values, slope = values | {"the point": x, "the step": lam}, binding.optimality

    def at(f: Term, t: arb) -> tuple[Interval, bool]:
        arithmetic = Intervals()
        span = compiled(f).run(arithmetic, values | {binding.name: (t, t)})[0]
        return span, arithmetic.continuous

    balls = [arb(low).union(arb(high)) for low, high in parameters]
    if not all(ball.is_finite() for ball in balls):
        return LINE
    centre = arb(float(Floats().prox(binding, *(np.float64(ball.mid()) for ball in balls))))
    for _ in range(1 + ctx.prec // 100):
        step = arb(at(slope, centre)[0][0]) / at(derivative(slope, binding.name), centre)[0][0]
        centre = (centre - step).mid() if abs(step) < 1e-12 * abs(centre) else centre
    least = (abs(centre) + abs(arb(x[0])) / 2**20) / 2 ** (ctx.prec - 6) + 1e-300
    least += sum(ball.rad() for ball in balls) / 4
    ends: list[Any] = [BOTTOM, TOP]
    for index, side in enumerate((-1, 1)):
        for k in range(40):
            t = (centre + side * least * 2 ** (k + k**3 // 40)).mid()
            (low, high), smooth = at(slope, t)
            if smooth and (low >= 0 if side > 0 else high <= 0):
                ends[index] = t
                break
    return ends[0], ends[1]
