"""How a term depends on some of its variables."""

from collections.abc import Collection
from typing import NamedTuple

from hdverify.language.functions import FUNCTIONS
from hdverify.language.terms import ZERO, Term, derivative, mul, substituted, variable, written

MAX_POWER = 12  # in a polynomial


class Line(NamedTuple):
    """start + slope x, where neither holds x."""

    start: Term
    slope: Term

    @property
    def root(self) -> Term:
        return -self.start / self.slope


def is_polynomial(term: Term, *names: str) -> bool:
    """In these variables, or else in all."""
    return all(
        part.op in ("add", "mul", "variable", "number")
        or ((k := part.powered()[1]).q == 1 and 1 < k <= MAX_POWER)
        for part in term.walk()
        if not (names and part.free.isdisjoint(names))
    )


def line(term: Term, name: str) -> Line | None:
    """The term as a line in this variable, if its form shows that it is one."""
    if not is_polynomial(term, name) or name in (slope := derivative(term, name)).free:
        return None
    return Line(substituted(term, {variable(name): ZERO}), slope)


def separated(product: Term, names: Collection[str]) -> tuple[Term, Term]:
    """The factors that are free of these variables, and the others."""
    fixed = [factor for factor in product.parts("mul") if factor.free.isdisjoint(names)]
    return mul(*fixed), mul(*(factor for factor in product.parts("mul") if factor not in fixed))


def inverse(name: str, value: Term) -> tuple[Term, list[Term]]:
    """Where a function with an inverse takes this value, as it does if the others are positive."""
    function = FUNCTIONS[name]
    ends = zip((1, -1), function.span, strict=True)
    margins = [side * (value - written(end)) for side, end in ends if end]
    return written(function.inverse, value), margins
