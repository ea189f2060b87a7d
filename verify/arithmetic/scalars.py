"""Arithmetic at a point: exact while the numbers stay rational, and in balls after that.

A ball always holds the true value, at flint's working precision. It never underflows. What is
undefined or too large gives a ball that is not finite, for which every comparison is false.
"""

import operator
from typing import TypeAlias

from flint import acb, arb, ctx, fmpq

Number: TypeAlias = fmpq | arb
MAX_BITS = 8000  # of an exact power


def _exact(x: arb) -> Number:
    """A small whole number, such as exp(0), as a rational."""
    return fmpq(x.unique_fmpz()) if x.is_exact() and abs(x) < 4 and x.is_integer() else x


class Scalars:
    add = staticmethod(operator.add)
    multiply = staticmethod(operator.mul)
    absolute = staticmethod(abs)
    pi = staticmethod(arb.pi)
    unknown = staticmethod(arb.nan)

    def number(self, value: fmpq) -> fmpq:
        return value

    def maximum(self, x: Number, y: Number) -> Number:
        return x if x >= y else y if y >= x else arb(x).max(y)

    def minimum(self, x: Number, y: Number) -> Number:
        return x if x <= y else y if y <= x else arb(x).min(y)

    def sign(self, x: Number) -> Number:
        return _exact(arb(x).sgn())

    def whole_power(self, k: int, x: Number) -> Number:
        if k < 0:
            return arb.nan() if x == 0 else self.whole_power(-k, 1 / x)
        if isinstance(x, fmpq) and (x.height_bits() - 1) * k <= MAX_BITS:
            return x**k
        x = arb(x)
        if k and x.contains(0):  # where arb's own power is NaN
            return arb(0, x.abs_upper() ** k)
        return x**k

    def root(self, k: fmpq, x: Number) -> Number:
        if x == 0 and k > 0:
            return fmpq(0)
        if isinstance(x, fmpq) and x > 0 and k.q <= 64:
            root = fmpq(x.p.root(int(k.q)), x.q.root(int(k.q)))
            if root ** int(k.q) == x:
                return self.whole_power(int(k.p), root)
        x = arb(x)
        if k > 0 and x.is_finite() and x.contains(0):
            return arb(0, x.abs_upper() ** k)
        return x**k if x > 0 else arb.nan()

    def power(self, x: Number, y: Number) -> Number:
        if isinstance(y, fmpq) and y.height_bits() <= 64:
            return self.whole_power(int(y.p), x) if y.q == 1 else self.root(y, x)
        if x == 0 and y > 0:
            return fmpq(0)
        if x < 0 and isinstance(y, fmpq) and y.q == 1:
            return (1 - 2 * int(y.p % 2)) * self.power(-x, y)
        return _exact(arb(x) ** y) if x > 0 else arb.nan()

    def exp(self, x: Number) -> Number:
        return _exact(arb(x).exp())

    def log(self, x: Number) -> Number:
        return _exact(arb(x).log())

    def erf(self, x: Number) -> Number:
        return _exact(arb(x).erf())

    def erfc(self, x: Number) -> Number:
        return _exact(arb(x).erfc())

    def atan(self, x: Number) -> Number:
        return _exact(arb(x).atan())

    def Q(self, x: Number) -> Number:
        return self.erfc(x / arb(2).sqrt()) / 2

    def phi(self, x: Number) -> Number:
        return self.exp(-x * x / 2) / (2 * arb.pi()).sqrt()

    def sigmoid(self, x: Number) -> Number:
        if x < 0:
            small = self.exp(x)
            return small / (1 + small)
        return 1 / (1 + self.exp(-x))

    def softplus(self, x: Number) -> Number:
        return x + arb(-x).exp().log1p() if x > 0 else arb(x).exp().log1p()

    def owens_t(self, h: Number, a: Number) -> Number:
        with ctx.workprec(min(ctx.prec, 256)):
            decay = -arb(h * h) / 2
            area = acb.integral(
                lambda x, _: (decay * x * x).exp() / (1 + x * x), 0, arb(a), eval_limit=3000
            )
            return area.real * decay.exp() / (2 * arb.pi())


def satisfies(x: Number, relation: str) -> bool | None:
    """Whether x stands in this relation to zero, or None if its ball is too wide to tell."""
    if x > 0:
        return relation != "=="
    if x < 0:
        return relation == "!="
    if x == 0:
        return relation in ("==", ">=")
    if relation == ">=" and x >= 0:
        return True
    return False if relation == ">" and x <= 0 else None
