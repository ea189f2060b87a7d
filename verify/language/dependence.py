"""How a term depends on some of its variables."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from hdverify.language.functions import FUNCTIONS
from hdverify.language.terms import ONE, ZERO, Term, derivative, mul, substituted, variable, written

MAX_POWER = 12  # in a polynomial
MAX_PRODUCTS = 200  # of what is multiplied out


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


def spread(term: Term, varies: Callable[[Term], bool], degree: int = MAX_POWER) -> dict[Term, Term]:
    """The term as a sum of products of factors that vary, with coefficients that do not.

    Powers of sums are multiplied out up to this degree.
    """
    base, k = term.powered()
    if not varies(term):
        return {ONE: term}
    if term.op == "add":
        pairs = [pair for part in term.args for pair in spread(part, varies, degree).items()]
    elif term.op == "mul" or (base.op == "add" and k in range(2, degree + 1)):
        pairs = [(ONE, ONE)]
        for factor in term.args if term.op == "mul" else [base] * int(k.p):
            parts = spread(factor, varies, degree).items()
            pairs = [*_gathered((f * g, a * b) for f, a in pairs for g, b in parts).items()]
            if len(pairs) > MAX_PRODUCTS:
                return {term: ONE}
    else:
        pairs = [(term, ONE)]
    return _gathered(pairs)


def _gathered(pairs: Iterable[tuple[Term, Term]]) -> dict[Term, Term]:
    total: dict[Term, Term] = {}
    for product, c in pairs:
        k, rest = product.scaled()
        total[rest] = total.get(rest, ZERO) + c * k
    return {product: c for product, c in total.items() if c is not ZERO}


def inverse(name: str, value: Term) -> tuple[Term, list[Term]]:
    """Where a function with an inverse takes this value, as it does if the others are positive."""
    function = FUNCTIONS[name]
    ends = zip((1, -1), function.span, strict=True)
    margins = [side * (value - written(end)) for side, end in ends if end]
    return written(function.inverse, value), margins
