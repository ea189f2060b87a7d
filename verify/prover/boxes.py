"""Showing a sign on one box: by its enclosure, a Taylor model or monotonicity.

Monotonicity moves the question to a face. Applied to derivatives in turn, it also proves bounds
that touch, such as exp(x) >= 1 + x.
"""

import itertools
from dataclasses import replace
from functools import lru_cache

from hdverify.arithmetic.intervals import LINE, Box, Interval, Intervals, enclosure
from hdverify.arithmetic.normal_forms import vanishes
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.rational_functions import factored
from hdverify.arithmetic.scalars import decides, satisfies
from hdverify.arithmetic.series import taylor_enclosure
from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS, maximum, minimum
from hdverify.language.ranges import Point, Range
from hdverify.language.statements import Sign, kinks
from hdverify.language.terms import (
    Term,
    derivative,
    evaluated_at,
    number,
    rewritten,
    substituted,
    variable,
    written,
)

MAX_SIZE = 600  # of a term that is factored
MAX_ORDER = 8  # of the derivatives that are tried where a bound touches


class BoxTests:
    """`work` is what remains of a budget of operations. Once it is spent, only enclosures count.

    `face` is a part of the last box on which the gap is least, and `order` that of the highest
    derivative whose sign was needed.
    """

    def __init__(self, work: int) -> None:
        self.work = work
        self.face: Box = {}
        self.order = 0

    def enclose(self, f: Term, box: Box) -> tuple[Interval, bool]:
        self.work -= 6 + 2 * compiled(f).cost
        return enclosure(f, box)

    def settles(self, sign: Sign, box: Box) -> bool:
        (gap, relation), self.face = sign, box
        if relation == "==":
            return all(self._positive(f, False, box, 1) for f in (gap, -gap))
        if relation == "!=":
            return any(self._positive(f, True, box, MAX_ORDER) for f in (gap, -gap))
        return self._positive(gap, relation == ">", box, MAX_ORDER)

    def _positive(self, f: Term, strict: bool, box: Box, order: int) -> bool:
        """Whether f > 0, or f >= 0, on all of the box but its open ends."""
        relation = ">" if strict else ">="
        span, continuous = self.enclose(f, box)
        if (known := decides(span, relation)) is not None:
            return known
        if (smoother := self._past_a_kink(f, box)) is not None:
            return self._positive(smoother, strict, box, order)
        moving = [s for s, r in box.items() if r.width != 0 and s in f.free]
        if not moving:
            return not strict and self._vanishes(f, box)
        if any(box[s].width is None or box[s].open_low or box[s].open_high for s in moving):
            sharp = self._sharp(f, box)
            # Enclosures are closed, so they reach 0 for exp(-x) on [0, inf) and for x on (0, 1].
            if decides(sharp, relation) or (
                sharp[0] >= 0 and Signs(box).shows(product_form(f), "!=")
            ):
                return True
        if not continuous or order == 0 or self.work < 0:
            return False
        slopes = {s: self._sharp(derivative(f, s), box) for s in moving}
        if decides(self._mean_value(f, box, slopes), relation):
            return True
        for name, (low, high) in slopes.items():
            if low >= 0 or high <= 0:
                return self._from_face(f, strict, box, name, 1 if low >= 0 else -1, order)
        if len(moving) == 1 and decides(self._taylor(f, box, *moving), relation):
            return True
        if len(moving) == len(corners := kinks(f)) == 1:
            (kink,) = corners
            branches = (_replaced(f, kink.term, x) for x in (kink.above, kink.below))
            return all(self._positive(branch, strict, box, order - 1) for branch in branches)
        for name, side in itertools.product(moving, (1, -1)):
            if self._touches(f, box, name, side) and self._positive(
                derivative(side * f, name), False, _closed(box), order - 1
            ):
                self.order = max(self.order, MAX_ORDER - order + 2)
                return self._from_face(f, strict, box, name, side, order)
        return False

    def _past_a_kink(self, f: Term, box: Box) -> Term | None:
        """f with one kink replaced by the only branch that the box meets, if there is one."""
        for kink in kinks(f):
            low, high = self.enclose(kink.switch, box)[0]
            for value, end in ((kink.above, low), (kink.below, -high)):
                if satisfies(end, ">" if kink.jumps else ">="):
                    return _replaced(f, kink.term, value)
        return None

    def _sharp(self, f: Term, box: Box) -> Interval:
        """The enclosure, narrowed by that of the factored form when it leaves the sign open."""
        low, high = self.enclose(f, box)[0]
        if low >= 0 or high <= 0 or (product := product_form(f)) is f:
            return low, high
        other = self.enclose(product, box)[0]
        return maximum(low, other[0]), minimum(high, other[1])

    def _mean_value(self, f: Term, box: Box, slopes: dict[str, Interval]) -> Interval:
        arithmetic = Intervals()
        radii = {s: width / 2 for s in slopes if (width := box[s].width) is not None}
        if len(radii) < len(slopes):
            return arithmetic.unknown()
        centre = {name: box[name].low + radius for name, radius in radii.items()}
        total = self.enclose(f, {**box, **thin(centre)})[0]
        for name, radius in radii.items():
            total = arithmetic.add(total, arithmetic.multiply(slopes[name], (-radius, radius)))
        return total

    def _taylor(self, f: Term, box: Box, name: str) -> Interval:
        if box[name].width is None:
            return LINE
        self.work -= 12 * compiled(f).cost
        others = {other: box[other].low for other in f.free - {name}}
        return taylor_enclosure(f, name, box[name].low, box[name].high, others)

    def is_singular(self, f: Term, box: Box) -> bool:
        """Whether the box reaches infinity, a pole or a zero of f, which no split will remove."""
        moving = [name for name in f.free if box[name].width != 0]
        return (
            any(box[name].width is None for name in moving)
            or not self.enclose(f, box)[1]
            or any(self._touches(f, box, name, side) for name in moving for side in (1, -1))
        )

    def _touches(self, f: Term, box: Box, name: str, side: int) -> bool:
        """Whether f seems to be zero on a face, where only derivatives can settle the box."""
        end = box[name].low if side > 0 else box[name].high
        if end is None or end.height_bits() > 10:
            return False
        point = {s: span.middle() for s, span in box.items()} | {name: end}
        return decides(self.enclose(f, thin(point))[0], "==") is not False

    def _from_face(self, f: Term, strict: bool, box: Box, name: str, side: int, order: int) -> bool:
        """f moves in the direction `side` along `name`, so it is least on one face."""
        span = box[name] if side > 0 else -box[name]
        if span.low is None:
            return False
        end = side * span.low
        g, face, reached = f, {**box, **thin({name: end})}, not span.open_low
        if end.height_bits() <= 2 and len(box) > 1:
            g = _replaced(f, variable(name), number(end))
        if reached and order == MAX_ORDER:
            self.face = face
        if self._positive(g, strict, face, order):
            return True
        # A face that lies outside the domain may hold a zero, if f leaves it strictly.
        return (
            strict
            and not reached
            and self._positive(g, False, face, order)
            and self._positive(derivative(side * f, name), True, box, order - 1)
        )

    def _vanishes(self, f: Term, box: Box) -> bool:
        point = {name: box[name].middle() for name in sorted(f.free)}
        if any(x.height_bits() > 10 for x in point.values()):
            return False
        self.work -= 500
        return _is_zero(evaluated_at(f, point))


def thin(point: Point) -> dict[str, Range]:
    return {name: Range(x, x) for name, x in point.items()}


def _closed(box: Box) -> Box:
    return {s: replace(span, open_low=False, open_high=False) for s, span in box.items()}


@lru_cache(maxsize=1024)
def product_form(f: Term) -> Term:
    """The term factored, with densities and logistic functions spelled so that they combine."""

    def spelled(part: Term) -> Term:
        if part.op == "phi":
            return written(FUNCTIONS["phi"].meaning, *part.args)
        if part.op == "sigmoid" and part.args[0].parts("add")[-1].scaled()[0] < 0:
            return written(FUNCTIONS["sigmoid"].mirror, -part.args[0])
        return part

    return factored(rewritten(f, spelled, into_binders=False)) if f.size <= MAX_SIZE else f


@lru_cache(maxsize=1024)
def _replaced(f: Term, old: Term, new: Term) -> Term:
    return substituted(f, {old: new})


@lru_cache(maxsize=1024)
def _is_zero(constant: Term) -> bool:
    return vanishes(constant, Signs({}))
