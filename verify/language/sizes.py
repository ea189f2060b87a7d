"""Limits on the constants and degrees of a formula."""

import math
from fractions import Fraction
from functools import lru_cache

from hdverify.language.functions import fraction
from hdverify.language.syntax import Node, shorten
from hdverify.language.terms import Term, number

MAX_DIGITS = 1000  # of any constant, before or after the point
MAX_EXPONENT = 10_000  # also of a degree
_MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))


def typed_number(node: Node) -> Term:
    digits, _, exponent = node.text.lower().partition("e")
    if len(digits) > MAX_DIGITS or len(exponent) > 6 or abs(int(exponent or 0)) > MAX_DIGITS:
        raise too_large(node)
    return number(fraction(Fraction(node.text)))


def too_long(term: Term) -> bool:
    """Whether a coefficient has too many digits, or an exponent is too large."""
    powers = (factor.powered() for factor in term.parts("mul"))
    return any(
        abs(k) > MAX_EXPONENT
        or (base.op == "number" and (base.data.height_bits() - 1) * abs(k) > _MAX_BITS)
        for base, k in powers
    )


@lru_cache(maxsize=8192)
def degrees(term: Term) -> tuple[int, int]:
    """Bounds on the degrees of its numerator and denominator, with each function as a variable."""
    base, k = term.powered()
    if not term.free:
        return 0, 0
    if k != 1:
        top, bottom = (int(abs(k).ceil()) * degree for degree in degrees(base))
        return (top, bottom) if k > 0 else (bottom, top)
    if term.op in ("add", "mul"):
        tops, bottoms = zip(*map(degrees, term.args), strict=True)
        if term.op == "mul":
            return sum(tops), sum(bottoms)
        return max(a - b for a, b in zip(tops, bottoms, strict=True)) + sum(bottoms), sum(bottoms)
    return 1, 0


def too_large(node: Node) -> ValueError:
    return ValueError(
        f"{shorten(node.text)} is too large: the limits are {MAX_DIGITS} digits for a constant "
        f"and {MAX_EXPONENT} for a constant exponent or a degree"
    )
