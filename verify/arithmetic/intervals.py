"""Interval arithmetic by end points, each an exact number, a ball or an infinity.

The result holds every value that an expression takes on a box, where it is defined. Unlike one
ball, a pair of ends reaches infinity and keeps an exact zero, so it can show that x^2 >= 0.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, reduce

from flint import arb, ctx, fmpq

from hdverify.arithmetic.programs import Binding, Integral, Program, compiled
from hdverify.arithmetic.scalars import Scalars, decides
from hdverify.language.functions import FUNCTIONS, Function, Number, maximum, minimum
from hdverify.language.ranges import Range
from hdverify.language.statements import domain
from hdverify.language.terms import Term, variable, written
from hdverify.language.values import BOTTOM, TOP, Interval

Box = Mapping[str, Range]

LINE: Interval = (BOTTOM, TOP)
ZERO, ONE = fmpq(0), fmpq(1)
_at = Scalars()


def intervals(box: Box) -> dict[str, Interval]:
    return {
        name: (BOTTOM if span.low is None else span.low, TOP if span.high is None else span.high)
        for name, span in box.items()
    }


def enclosure(term: Term, box: Box) -> tuple[Interval, bool]:
    """The term's values on the box, and whether it is defined and continuous on all of it."""
    arithmetic = Intervals()
    return compiled(term).run(arithmetic, intervals(box))[0], arithmetic.continuous


def _lost(x: Number) -> bool:
    return isinstance(x, arb) and not x.is_finite()


def _negative(x: Number) -> Number:
    return BOTTOM if x is TOP else TOP if x is BOTTOM else -x


def _hull(ends: Iterable[Number]) -> Interval:
    ends = list(ends)
    if any(_lost(end) and end is not TOP and end is not BOTTOM for end in ends):
        return LINE
    return reduce(minimum, ends), reduce(maximum, ends)


def _times(x: Number, y: Number) -> tuple[Number, ...]:
    """The product of two ends. Zero times an infinite end is zero, as no value is infinite."""
    if y is TOP or y is BOTTOM:
        x, y = y, x
    if x is not TOP and x is not BOTTOM:
        return (x * y,)
    if y == 0:
        return (ZERO,)
    return (x,) if y > 0 else (_negative(x),) if y < 0 else LINE


def _rising(f: Callable[[Number], Number], x: Interval, least: Number, most: Number) -> Interval:
    """The image under an increasing function whose values run from `least` to `most`."""
    low = least if x[0] is BOTTOM else f(x[0])
    high = most if x[1] is TOP else f(x[1])
    return (low if low >= least and not _lost(low) else least,
            high if high <= most and not _lost(high) else most)  # fmt: skip


def _falling(f: Callable[[Number], Number], x: Interval, least: Number, most: Number) -> Interval:
    return _rising(lambda y: f(-y), (_negative(x[1]), _negative(x[0])), least, most)


class Intervals:
    """`continuous` stays true while every operation is defined and continuous on all its input."""

    def __init__(self) -> None:
        self.continuous = True

    def unknown(self) -> Interval:
        self.continuous = False
        return LINE

    def number(self, value: fmpq) -> Interval:
        return value, value

    def add(self, x: Interval, y: Interval) -> Interval:
        return (
            BOTTOM if x[0] is BOTTOM or y[0] is BOTTOM else x[0] + y[0],
            TOP if x[1] is TOP or y[1] is TOP else x[1] + y[1],
        )

    def multiply(self, x: Interval, y: Interval) -> Interval:
        for a, b in ((x, y), (y, x)):  # the common cases first
            if a[0] >= 0 and a[1] is not TOP and b[0] is not BOTTOM and b[1] is not TOP:
                if b[0] >= 0:
                    return a[0] * b[0], a[1] * b[1]
                if b[1] <= 0:
                    return a[1] * b[0], a[0] * b[1]
        return _hull(end for a in x for b in y for end in _times(a, b))

    def absolute(self, x: Interval) -> Interval:
        low, high = x
        least = low if low >= 0 else -high if high <= 0 else ZERO
        return least, maximum(_negative(low), high)

    def reciprocal(self, x: Interval) -> Interval:
        low, high = x
        self.continuous &= low > 0 or high < 0
        if low >= 0 and high > 0:
            return ZERO if high is TOP else 1 / high, 1 / low if low > 0 else TOP
        if high <= 0 and low < 0:
            return 1 / high if high < 0 else BOTTOM, ZERO if low is BOTTOM else 1 / low
        return LINE

    def rational_power(self, k: fmpq, x: Interval) -> Interval:
        if k <= 0:
            return self.reciprocal(self.rational_power(-k, x)) if k else (ONE, ONE)
        least: Number = ZERO
        if k.q > 1:
            self.continuous &= x[0] >= 0
        elif k.p % 2:
            least = BOTTOM
        else:
            x = self.absolute(x)
        return _rising(lambda y: _at.rational_power(k, y), x, least, TOP)

    def power(self, x: Interval, y: Interval) -> Interval:
        if isinstance(y[0], fmpq) and y[0] == y[1]:
            return self.rational_power(y[0], x)
        if not x[0] >= 0:
            return self.unknown()
        if x[1] <= 0:
            self.continuous &= y[0] > 0
            return ZERO, ZERO if y[0] > 0 else ONE
        continuous = self.continuous and (x[0] > 0 or y[0] > 0)
        result = self.call(FUNCTIONS["exp"], self.multiply(y, self.call(FUNCTIONS["log"], x)))
        self.continuous = continuous
        return result

    def call(self, function: Function, *arguments: Interval) -> Interval:
        if not arguments:
            return function.at(), function.at()
        least, most = _span(function)
        if self.continuous and (needs := _needs(function)):
            box = dict(zip("xy", arguments, strict=False))
            self.continuous = all(
                any(decides(gap.run(Intervals(), box)[0], relation) for gap, relation in need)
                for need in needs
            )
        if function.shape and len(arguments) == 1:
            image = _rising if function.shape.startswith("rises") else _falling
            x = self.absolute(*arguments) if function.shape.endswith("size") else arguments[0]
            return image(function.at, x, least, most)
        if function.shape:
            pairs = zip(arguments, function.shape.split(", "), strict=True)
            low, high = map(function.at, *(x if way == "rises" else x[::-1] for x, way in pairs))
        elif function.corners and (corners := function.corners(*arguments)):
            low, high = _hull(corners)
        elif any(_lost(end) for x in arguments for end in x):
            return least, most
        else:
            ball = function.at(*map(_one_ball, arguments))
            low, high = (ball, ball) if isinstance(ball, fmpq) else (ball.lower(), ball.upper())
        return _rising(lambda end: end, (low, high), least, most)

    def mean(self, integral: Integral, *parameters: Interval) -> Interval:
        """A mean lies within the range of its integrand."""
        self.continuous = False
        values = dict(zip(integral.variables, parameters, strict=True))
        return integral.integrand.run(self, values | dict.fromkeys(integral.normals, LINE))[0]

    def integral(self, binding: Binding, *parameters: Interval) -> Interval:
        """The length of its range, times the values of its body there."""
        return self._accumulated(binding, parameters, ZERO)

    def sum(self, binding: Binding, *parameters: Interval) -> Interval:
        return self._accumulated(binding, parameters, ONE)

    def _accumulated(
        self, binding: Binding, parameters: tuple[Interval, ...], extra: fmpq
    ) -> Interval:
        values, ends = binding.at(self, parameters)
        a, b = (end or LINE for end in ends)
        length = self.add(self.add(b, (extra, extra)), (_negative(a[1]), _negative(a[0])))
        if extra or None in ends:
            length = maximum(length[0], ZERO), maximum(length[1], ZERO)
            span = a[0], b[1]
        else:
            span = _hull((*a, *b))
        self.continuous = False
        if not span[0] <= span[1]:
            return LINE
        return self.multiply(length, binding.body.run(self, values | {binding.name: span})[0])

    def prox(self, binding: Binding, *parameters: Interval) -> Interval:
        from hdverify.arithmetic.extrema import extremum  # which computes with intervals

        self.continuous = False
        return extremum(binding, parameters, 100 * binding.body.cost)[0]

    minimum = maximum = prox


def _one_ball(x: Interval) -> Number:
    return x[0] if x[0] == x[1] else arb(x[0]).union(arb(x[1]))


@cache
def _span(function: Function) -> Interval:
    with ctx.workprec(256):
        low, high = (compiled(written(end or "0")).run(_at, {})[0] for end in function.span)
    return low if function.span[0] else BOTTOM, high if function.span[1] else TOP


@cache
def _needs(function: Function) -> list[list[tuple[Program, str]]]:
    """Those of being defined and continuous."""
    x, y = variable("x"), variable("y")
    steady = [[(written(function.switch, x, y), "!=")]] if function.jumps else []
    needs = (*domain(function.name, x, y), *steady)
    return [[(compiled(gap), relation) for gap, relation in need] for need in needs]
