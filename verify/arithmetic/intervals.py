"""Interval arithmetic by end points, each an exact number, a ball or an infinity.

The result holds every value that an expression takes on a box, where it is defined. Unlike one
ball, a pair of ends reaches infinity and keeps an exact zero, so it can show that x^2 >= 0.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce

import sympy as sp
from flint import arb, fmpq

from hdverify.arithmetic.programs import Integral
from hdverify.arithmetic.scalars import Number, Scalars
from hdverify.language.ranges import Range

Interval = tuple[Number, Number]
Box = Mapping[sp.Symbol, Range]

TOP, BOTTOM = arb.pos_inf(), arb.neg_inf()  # told apart by identity, and never computed with
LINE: Interval = (BOTTOM, TOP)
ZERO, ONE = fmpq(0), fmpq(1)
_at = Scalars()


def intervals(box: Box) -> dict[sp.Symbol, Interval]:
    return {
        symbol: (BOTTOM if span.low is None else span.low, TOP if span.high is None else span.high)
        for symbol, span in box.items()
    }


def decides(x: Interval, relation: str) -> bool | None:
    """Whether all of the interval stands in this relation to zero, or none of it, or neither."""
    low, high = x
    if low > 0:
        return relation != "=="
    if high < 0:
        return relation == "!="
    if low >= 0 and high <= 0:
        return relation in ("==", ">=")
    if relation == ">=" and low >= 0:
        return True
    return False if relation == ">" and high <= 0 else None


def _lost(x: Number) -> bool:
    return isinstance(x, arb) and not x.is_finite()


def _negative(x: Number) -> Number:
    return BOTTOM if x is TOP else TOP if x is BOTTOM else -x


def _hull(ends: Iterable[Number]) -> Interval:
    ends = list(ends)
    if any(_lost(end) and end is not TOP and end is not BOTTOM for end in ends):
        return LINE
    return reduce(_at.minimum, ends), reduce(_at.maximum, ends)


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

    def pi(self) -> Interval:
        return arb.pi(), arb.pi()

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

    def maximum(self, x: Interval, y: Interval) -> Interval:
        return _at.maximum(x[0], y[0]), _at.maximum(x[1], y[1])

    def minimum(self, x: Interval, y: Interval) -> Interval:
        return _at.minimum(x[0], y[0]), _at.minimum(x[1], y[1])

    def absolute(self, x: Interval) -> Interval:
        low, high = x
        least = low if low >= 0 else -high if high <= 0 else ZERO
        return least, _at.maximum(_negative(low), high)

    def sign(self, x: Interval) -> Interval:
        self.continuous &= x[0] > 0 or x[1] < 0
        return _rising(_at.sign, x, -ONE, ONE)

    def reciprocal(self, x: Interval) -> Interval:
        low, high = x
        self.continuous &= low > 0 or high < 0
        if low >= 0 and high > 0:
            return ZERO if high is TOP else 1 / high, 1 / low if low > 0 else TOP
        if high <= 0 and low < 0:
            return 1 / high if high < 0 else BOTTOM, ZERO if low is BOTTOM else 1 / low
        return LINE

    def whole_power(self, k: int, x: Interval) -> Interval:
        if k <= 0:
            return self.reciprocal(self.whole_power(-k, x)) if k else (ONE, ONE)
        x, least = (x, BOTTOM) if k % 2 else (self.absolute(x), ZERO)
        return _rising(lambda y: _at.whole_power(k, y), x, least, TOP)

    def root(self, k: fmpq, x: Interval) -> Interval:
        if k < 0:
            return self.reciprocal(self.root(-k, x))
        self.continuous &= x[0] >= 0
        return _rising(lambda y: _at.root(k, y), x, ZERO, TOP)

    def power(self, x: Interval, y: Interval) -> Interval:
        if isinstance(y[0], fmpq) and y[0] == y[1] and y[0].height_bits() <= 64:
            return self.whole_power(int(y[0].p), x) if y[0].q == 1 else self.root(y[0], x)
        if not x[0] >= 0:
            return self.unknown()
        if x[1] <= 0:
            self.continuous &= y[0] > 0
            return ZERO, ZERO if y[0] > 0 else ONE
        continuous = self.continuous and (x[0] > 0 or y[0] > 0)
        result = self.exp(self.multiply(y, self.log(x)))
        self.continuous = continuous
        return result

    def exp(self, x: Interval) -> Interval:
        return _rising(_at.exp, x, ZERO, TOP)

    def log(self, x: Interval) -> Interval:
        self.continuous &= x[0] > 0
        return _rising(_at.log, x, BOTTOM, TOP)

    def erf(self, x: Interval) -> Interval:
        return _rising(_at.erf, x, -ONE, ONE)

    def erfc(self, x: Interval) -> Interval:
        return _falling(_at.erfc, x, ZERO, 2 * ONE)

    def atan(self, x: Interval) -> Interval:
        return _rising(_at.atan, x, -arb.pi() / 2, arb.pi() / 2)

    def Q(self, x: Interval) -> Interval:
        return _falling(_at.Q, x, ZERO, ONE)

    def phi(self, x: Interval) -> Interval:
        return _falling(_at.phi, self.absolute(x), ZERO, _at.phi(ZERO))

    def sigmoid(self, x: Interval) -> Interval:
        return _rising(_at.sigmoid, x, ZERO, ONE)

    def softplus(self, x: Interval) -> Interval:
        return _rising(_at.softplus, x, ZERO, TOP)

    def owens_t(self, h: Interval, a: Interval) -> Interval:
        """T rises with a, and shrinks toward zero as |h| grows."""
        near, far = self.absolute(h)
        if far is TOP or a[0] is BOTTOM or a[1] is TOP:
            return -ONE / 4, ONE / 4
        sizes = [[far] if a[0] >= 0 else [near] if a[0] <= 0 else [near, far],
                 [near] if a[1] >= 0 else [far] if a[1] <= 0 else [near, far]]  # fmt: skip
        return _hull(_at.owens_t(x, end) for end, xs in zip(a, sizes, strict=True) for x in xs)

    def mean(self, integral: Integral, *parameters: Interval) -> Interval:
        """A mean lies within the range of its integrand."""
        self.continuous = False
        values = dict(zip(integral.symbols, parameters, strict=True))
        return integral.integrand.run(self, values | dict.fromkeys(integral.normals, LINE))[0]
