"""Showing a sign on one box: by its enclosure, the mean value theorem, or monotonicity.

Monotonicity moves the question to a face. Applied to derivatives in turn, it also proves bounds
that touch, such as exp(x) >= 1 + x.
"""

import itertools
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from flint import ctx, fmpq

from hdverify.arithmetic.integrals import Values
from hdverify.arithmetic.intervals import Box, Interval, Intervals, decides, intervals
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars, satisfies
from hdverify.calculus.equality import is_zero
from hdverify.language.integrands import JUMPS, KINKS, branches, outer_kinks
from hdverify.language.operators import E, real_derivative
from hdverify.language.ranges import Point, Range, as_sympy
from hdverify.language.special_functions import elementary
from hdverify.prover.forms import factored, replaced
from hdverify.prover.problem import Sign
from hdverify.timeouts import time_limit

MAX_ORDER = 5  # of the derivatives that are tried where a bound touches


class BoxTests:
    """`work` is what remains of a budget of operations. Once it is spent, only enclosures count."""

    def __init__(self, work: int) -> None:
        self.work = work

    def enclose(self, f: sp.Expr, box: Box) -> tuple[Interval, bool]:
        arithmetic, program = Intervals(), compiled(f)
        self.work -= 6 + 2 * program.cost
        return program.run(arithmetic, intervals(box))[0], arithmetic.continuous

    def settles(self, sign: Sign, box: Box) -> bool:
        gap, relation = sign
        if relation == "==":
            return all(self._positive(f, False, box, 1) for f in (gap, -gap))
        if relation == "!=":
            return any(self._positive(f, True, box, MAX_ORDER) for f in (gap, -gap))
        return self._positive(gap, relation == ">", box, MAX_ORDER)

    def _positive(self, f: sp.Expr, strict: bool, box: Box, order: int) -> bool:
        """Whether f > 0, or f >= 0, on all of the box but its open ends."""
        relation = ">" if strict else ">="
        span, continuous = self.enclose(f, box)
        if (known := decides(span, relation)) is not None:
            return known
        if (smoother := self._past_a_kink(f, box)) is not None:
            return self._positive(smoother, strict, box, order)
        moving = [s for s, r in box.items() if r.width != 0 and s in compiled(f).symbols]
        if not moving:
            return not strict and self._vanishes(f, box)
        if any(box[s].width is None or box[s].open_low or box[s].open_high for s in moving):
            sharp = self._sharp(f, box)
            if decides(sharp, relation) or (sharp[0] >= 0 and self._never_zero(factored(f), box)):
                return True
        if not continuous or order == 0 or self.work < 0:
            return False
        slopes = {s: self._sharp(derivative(f, s), box) for s in moving}
        if decides(self._mean_value(f, box, slopes), relation):
            return True
        for symbol, (low, high) in slopes.items():
            if low >= 0 or high <= 0:
                return self._from_face(f, strict, box, symbol, 1 if low >= 0 else -1, order)
        for symbol, side in itertools.product(moving, (1, -1)):
            if self._touches(f, box, symbol, side) and self._positive(
                derivative(side * f, symbol), False, _closed(box), order - 1
            ):
                return self._from_face(f, strict, box, symbol, side, order)
        return False

    def _past_a_kink(self, f: sp.Expr, box: Box) -> sp.Expr | None:
        """f with one kink replaced by the only branch that the box meets, if there is one."""
        for kink, switch, values in _kinks(f):
            low, high = self.enclose(switch, box)[0]
            relation = ">" if isinstance(kink, JUMPS) else ">="
            for value, end in zip(values, (low, -high), strict=True):
                if satisfies(end, relation):
                    return _replaced(f, kink, value)
        return None

    def _never_zero(self, f: sp.Expr, box: Box) -> bool:
        """Enclosures are closed, so they reach 0 for exp(-x) on [0, inf) and for x on (0, 1]."""
        if f.is_Mul:
            return all(self._never_zero(factor, box) for factor in f.args)
        if f.is_Pow:
            return self._never_zero(f.base, box)
        if f.is_Symbol:
            return fmpq(0) not in replace(box[f], whole=False)
        return bool(f.is_positive or decides(self.enclose(f, box)[0], "!="))

    def _sharp(self, f: sp.Expr, box: Box) -> Interval:
        """The enclosure, narrowed by that of the factored form when it leaves the sign open."""
        low, high = self.enclose(f, box)[0]
        if low >= 0 or high <= 0 or (product := factored(f)) == f:
            return low, high
        other = self.enclose(product, box)[0]
        return Scalars().maximum(low, other[0]), Scalars().minimum(high, other[1])

    def _mean_value(self, f: sp.Expr, box: Box, slopes: dict[sp.Symbol, Interval]) -> Interval:
        arithmetic = Intervals()
        radii = {s: width / 2 for s in slopes if (width := box[s].width) is not None}
        if len(radii) < len(slopes):
            return arithmetic.unknown()
        centre = {symbol: box[symbol].low + radius for symbol, radius in radii.items()}
        total = self.enclose(f, {**box, **thin(centre)})[0]
        for symbol, radius in radii.items():
            total = arithmetic.add(total, arithmetic.multiply(slopes[symbol], (-radius, radius)))
        return total

    def _touches(self, f: sp.Expr, box: Box, symbol: sp.Symbol, side: int) -> bool:
        """Whether f seems to be zero on a face, where only derivatives can settle the box."""
        end = box[symbol].low if side > 0 else box[symbol].high
        if end is None or end.height_bits() > 10:
            return False
        point = {s: span.middle() for s, span in box.items()} | {symbol: end}
        return decides(self.enclose(f, thin(point))[0], "==") is not False

    def _from_face(
        self, f: sp.Expr, strict: bool, box: Box, symbol: sp.Symbol, side: int, order: int
    ) -> bool:
        """f moves in the direction `side` along `symbol`, so it is least on one face."""
        span = box[symbol] if side > 0 else -box[symbol]
        if span.low is None:
            others = [s for s in compiled(f).symbols if s != symbol]
            limit = None if others else _limit(f, symbol, -side)
            if limit is None:
                return False
            g, face, reached = limit, {**box, **thin({symbol: fmpq(0)})}, False
        else:
            end = side * span.low
            g, face, reached = f, {**box, **thin({symbol: end})}, not span.open_low
            if end.height_bits() <= 2 and len(box) > 1:
                g = _replaced(f, symbol, as_sympy(end))
        if self._positive(g, strict, face, order):
            return True
        # A face that lies outside the domain may hold a zero, if f leaves it strictly.
        return (
            strict
            and not reached
            and self._positive(g, False, face, order)
            and self._positive(derivative(side * f, symbol), True, box, order - 1)
        )

    def _vanishes(self, f: sp.Expr, box: Box) -> bool:
        point = {symbol: box[symbol].middle() for symbol in compiled(f).symbols}
        if f.has(E) or any(x.height_bits() > 10 for x in point.values()):
            return False
        self.work -= 2000
        return _is_zero_at(f, tuple(point.items()))


def thin(point: Point) -> dict[sp.Symbol, Range]:
    return {symbol: Range(x, x) for symbol, x in point.items()}


def _closed(box: Box) -> Box:
    return {s: replace(span, open_low=False, open_high=False) for s, span in box.items()}


@lru_cache(maxsize=1024)
def _kinks(f: sp.Expr) -> list[tuple[sp.Expr, sp.Expr, list[sp.Expr]]]:
    found = [(kink, *branches(kink)) for kink in outer_kinks(f)]
    return [(kink, switch, values) for kink, switch, *values in found]


@lru_cache(maxsize=1024)
def _replaced(f: sp.Expr, old: sp.Expr, new: sp.Expr) -> sp.Expr:
    return replaced(f, {old: new})


@lru_cache(maxsize=1024)
def derivative(f: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    return real_derivative(f, symbol)


@lru_cache(maxsize=1024)
def _is_zero_at(f: sp.Expr, point: tuple[tuple[sp.Symbol, fmpq], ...]) -> bool:
    return is_zero(replaced(f, {symbol: as_sympy(x) for symbol, x in point}), seconds=1)


@lru_cache(maxsize=256)
def _limit(f: sp.Expr, symbol: sp.Symbol, side: int) -> sp.Expr | None:
    """sympy's limit at one infinity, if it is finite and a value far out bears it out."""
    if f.has(*KINKS):
        return None
    try:
        with time_limit(3):
            limit = sp.limit(elementary(f), symbol, side * sp.oo)
    except (TimeoutError, NotImplementedError, ValueError, sp.PoleError):
        return None
    if limit.free_symbols or not limit.is_real:
        return None
    with ctx.workprec(1024):
        error = compiled(f - limit).run(Values(), {symbol: side * fmpq(10) ** 40})[0]
        return limit if abs(error) < fmpq(1, 10**9) else None
