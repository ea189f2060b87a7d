"""Bounds on a function of s by powers of s, for all s in (0, h). They bound tails.

With r = s/h, a `Power` (c, e) holds each function whose value is always x r^y, for some x in the
interval c and y in the interval e. An infinite exponent stands for exponential growth or decay.
"""

from typing import NamedTuple

from flint import arb, fmpq

from hdverify.arithmetic.intervals import LINE, ONE, ZERO, Intervals
from hdverify.arithmetic.programs import of_formula
from hdverify.arithmetic.scalars import Scalars
from hdverify.language.functions import FUNCTIONS, Function, Number, maximum, minimum
from hdverify.language.values import BOTTOM, TOP, Interval

_on, _at = Intervals(), Scalars()
_FLAT, _UNIT, _MINUS = (ZERO, ZERO), (ZERO, ONE), (-ONE, -ONE)


class Power(NamedTuple):
    c: Interval
    e: Interval = _FLAT

    @property
    def is_zero(self) -> bool:
        return self.c[0] == 0 and self.c[1] == 0

    @property
    def span(self) -> Interval:
        low, high = self.e
        return _on.multiply(self.c, (ONE if high <= 0 else ZERO, ONE if low >= 0 else TOP))

    def times(self, other: "Power") -> "Power":
        return Power(_on.multiply(self.c, other.c), _on.add(self.e, other.e))

    def plus(self, other: "Power") -> "Power":
        if self.is_zero or other.is_zero:
            return other if self.is_zero else self
        if self.e[0] == self.e[1] == other.e[0] == other.e[1]:
            return Power(_on.add(self.c, other.c), self.e)
        for large, small in ((self, other), (other, self)):
            if large.e[1] <= small.e[0]:
                return Power(_on.add(large.c, _on.multiply(small.c, _UNIT)), large.e)
        if (self.c[0] >= 0 and other.c[0] >= 0) or (self.c[1] <= 0 and other.c[1] <= 0):
            return Power(_on.add(self.c, other.c), _hull(self.e, other.e))
        if (least := _hull(self.e, other.e)[0]) is BOTTOM:
            return Power(LINE)
        return Power(_on.add(*(_on.multiply(p.c, _UNIT) for p in (self, other))), (least, least))

    def exp(self) -> "Power":
        """For y < 0, r^y is at least 1 + y log r."""
        (low, high), slowest = self.c, self.e[1]
        if not (slowest < 0 and (low > 0 or high < 0)):
            return Power(_on.call(FUNCTIONS["exp"], self.span))
        least = low if low > 0 else high
        rate, size = least * slowest, arb(least).exp()
        if not size.is_finite():
            return Power((ZERO, TOP))
        return Power((size, size), (BOTTOM, rate) if low > 0 else (rate, TOP))


NOUGHT = Power(_FLAT)


class Envelope(NamedTuple):
    """The function is k + part exp(w). Unless the second term tends to zero, k is zero."""

    k: Number
    part: Power = NOUGHT
    w: Power = NOUGHT

    @property
    def rest(self) -> Power:
        return self.part if self.w.is_zero else self.part.times(self.w.exp())

    @property
    def power(self) -> Power:
        return Power((self.k, self.k)).plus(self.rest)

    @property
    def settles(self) -> bool:
        return self.part.is_zero or self.rest.e[0] > 0

    def merged(self) -> "Envelope":
        """The same with a k of zero."""
        return self if self.k == 0 else Envelope(ZERO, self.power)


class Envelopes:
    """An arithmetic. `order` is how often a difference f(k + d) - f(k) may be expanded in turn."""

    number = Envelope

    def __init__(self, h: fmpq, order: int = 2) -> None:
        self.h, self._order = h, order
        self.variable = Envelope(ZERO, Power((h, h), (ONE, ONE)))

    def unknown(self) -> Envelope:
        return Envelope(ZERO, Power(LINE))

    def add(self, x: Envelope, y: Envelope) -> Envelope:
        total, k = _sum(x, y), x.k + y.k
        if total.settles or k == 0:
            return total._replace(k=k)
        return _sum(total, Envelope(ZERO, Power((k, k))))

    def multiply(self, x: Envelope, y: Envelope) -> Envelope:
        if x.k == 0 or y.k == 0:
            x, y = x.merged(), y.merged()
            return Envelope(ZERO, x.part.times(y.part), x.w.plus(y.w))
        first = self.add(Envelope(x.k * y.k), self.multiply(Envelope(x.k), y._replace(k=ZERO)))
        return self.add(first, self.multiply(x._replace(k=ZERO), y))

    def rational_power(self, k: Number, x: Envelope) -> Envelope:
        if x.part.is_zero:
            return self._constant(_at.power(x.k, k))
        span = x.power.span
        if x.settles and span[0] > 0:
            slope = Power(_on.multiply((k, k), _on.power(span, (k - 1, k - 1))))
            rest = Envelope(ZERO, slope.times(x.part), x.w)
            return self.add(self._constant(_at.power(x.k, k)), rest)
        _, (c, e), w = x.merged()
        return Envelope(
            ZERO, Power(_on.power(c, (k, k)), _on.multiply(e, (k, k))), w.times(Power((k, k)))
        )

    def power(self, x: Envelope, y: Envelope) -> Envelope:
        if y.part.is_zero:
            return self.rational_power(y.k, x)
        if x.power.is_zero and y.power.c[0] > 0:
            return x
        size = self._written("exp(y*log(abs(x)))", x, y)
        if x.merged().part.c[0] > 0:
            return size
        signed = self.multiply(size, Envelope(ZERO, Power((-ONE, ONE))))
        return signed if x.merged().part.c[1] < 0 else self.unknown()

    def call(self, function: Function, *arguments: Envelope) -> Envelope:
        if all(x.part.is_zero for x in arguments):
            return self._constant(function.at(*(x.k for x in arguments)))
        if function.branches:
            low, high = self._written(function.switch, *arguments).merged().part.c
            if low > 0 or high < 0:
                return self._written(function.branches[high < 0], *arguments)
        x, spans, smooth = arguments[0], [x.power.span for x in arguments], Intervals()
        values = Envelope(ZERO, Power(smooth.call(function, *spans)))
        if len(arguments) > 1 or not self._order:
            return values
        if x.settles and smooth.continuous:  # the mean value theorem
            between = x._replace(part=x.part.times(Power(_UNIT)))
            slope = Envelopes(self.h, self._order - 1)._written(function.slopes[0], between)
            change = self.multiply(slope, x._replace(k=ZERO))
            return self.add(self._constant(function.at(x.k)), change)
        (low, high), (_, part, w) = spans[0], x.merged()
        if function.name == "log":
            return self.add(Envelope(ZERO, self._log(part)), Envelope(ZERO, w))
        if function.name == "abs":
            return Envelope(ZERO, Power(_on.absolute(part.c), part.e), w)
        if low is not BOTTOM and high is not TOP:
            return values
        if function.name == "exp":
            return Envelope(ZERO, Power((ONE, ONE)), x.power)
        if function.name == "Q" and low > 0:  # Mills's ratio
            ratio = Envelope(ZERO, Power((1 / (1 + 1 / (low * low)), ONE)))
            return self._written("y*phi(x)/x", x, ratio)
        if function.name == "Q" and high < 0:
            return self._written("1 - Q(-x)", x)
        exponential = function.meaning and not function.branches and (low > 0 or high < 0)
        return self._written(function.meaning, x) if exponential else values

    def _log(self, x: Power) -> Power:
        """For any d > 0, log x + y log r is an average of log x and -y/d, times 1 - d log r."""
        d = fmpq(1, 8 + self.h.height_bits())
        c = _hull(_on.call(FUNCTIONS["log"], x.c), _on.multiply(x.e, (-1 / d, -1 / d)))
        return Power(c, (-d, ZERO)) if x.e != _FLAT else Power(_on.call(FUNCTIONS["log"], x.c))

    def _constant(self, k: Number) -> Envelope:
        return Envelope(k) if arb(k).is_finite() else self.unknown()

    def _written(self, text: str, *arguments: Envelope) -> Envelope:
        return of_formula(text).run(self, dict(zip("xy", arguments, strict=False)))[0]

    def area(self, f: Envelope) -> arb:
        """The integral over (0, h), as a ball."""
        c, e = f.power
        if f.power.is_zero:
            return arb(0)
        if not e[0] > -1:
            return arb.nan()
        low, high = _on.multiply(c, _on.reciprocal(_on.add(e, (ONE, ONE))))
        return arb(low).union(arb(high)) * self.h


def _sum(x: Envelope, y: Envelope) -> Envelope:
    """Without their constants, and in the exponential of the larger."""
    if x.part.is_zero or y.part.is_zero:
        return (y if x.part.is_zero else x)._replace(k=ZERO)
    for large, small in ((x, y), (y, x)):
        if (gap := small.w.plus(large.w.times(Power(_MINUS)))).c[1] <= 0:
            return Envelope(ZERO, large.part.plus(small.part.times(gap.exp())), large.w)
    if x.w.e[0] == x.w.e[1] == y.w.e[0] == y.w.e[1] and (top := _hull(x.w.c, y.w.c)[1]) is not TOP:
        part = x.part.times(Power(_UNIT)).plus(y.part.times(Power(_UNIT)))
        return Envelope(ZERO, part, Power((top, top), x.w.e))
    return Envelope(ZERO, x.rest.plus(y.rest))


def _hull(x: Interval, y: Interval) -> Interval:
    return minimum(x[0], y[0]), maximum(x[1], y[1])
