"""Arithmetic at a point: exact while the numbers stay rational, and in balls after that.

A ball always holds the true value, at flint's working precision. It never underflows. What is
undefined or too large gives a ball that is not finite, for which every comparison is false.
"""

import operator

from flint import arb, fmpq

from hdverify.language.functions import Function, Number, exact_if_possible
from hdverify.language.terms import exact_power


class Scalars:
    add = staticmethod(operator.add)
    multiply = staticmethod(operator.mul)
    call = staticmethod(Function.at)
    unknown = staticmethod(arb.nan)

    def number(self, value: fmpq) -> fmpq:
        return value

    def rational_power(self, k: fmpq, x: Number) -> Number:
        if isinstance(x, fmpq) and (exact := exact_power(x, k)) is not None:
            return exact
        x = arb(x)
        if k > 0 and x.is_finite() and x.contains(0):  # where arb's own power is NaN
            return fmpq(0) if x.is_zero() else arb(0, (x.abs_upper() ** k).abs_upper())
        if k.q == 1:
            return x**k.p
        return x**k if x > 0 else arb.nan()

    def power(self, x: Number, y: Number) -> Number:
        if isinstance(y, fmpq):
            return self.rational_power(y, x)
        if x == 0 and y > 0:
            return fmpq(0)
        return exact_if_possible(arb(x) ** y) if x > 0 else arb.nan()


def satisfies(x: Number, relation: str) -> bool | None:
    """Whether x stands in this relation to zero, or None if its ball is too wide to tell."""
    return decides((x, x), relation)


def decides(ends: tuple[Number, Number], relation: str) -> bool | None:
    """Whether all of an interval stands in this relation to zero, or none of it, or neither."""
    low, high = ends
    if low > 0:
        return relation != "=="
    if high < 0:
        return relation == "!="
    if low >= 0 and high <= 0:
        return relation in ("==", ">=")
    if relation == ">=" and low >= 0:
        return True
    return False if relation == ">" and high <= 0 else None
