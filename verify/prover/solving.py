"""Solving an equation for one variable, with every root and what it needs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from hdverify.arithmetic.rational_functions import expanded, factors
from hdverify.arithmetic.signs import Signs
from hdverify.language.dependence import MAX_POWER, inverse, is_polynomial
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Sign
from hdverify.language.terms import ONE, ZERO, Term, call, derivative, substituted, variable

_UNKNOWN = variable("the unknown")  # no declared name has a space


class Way(NamedTuple):
    """An equation holds if the conditions do and the unknown has this value, or any for None."""

    value: Term | None
    conditions: tuple[Sign, ...] = ()


class _Unsolved(Exception):
    pass


def solutions(gap: Term, name: str, signs: Signs) -> list[Way] | None:
    """Every way in which a gap that is defined can be zero, if it can be solved for the name."""
    try:
        return list(_Solver(name, signs).zeros(gap))
    except _Unsolved:
        return None


class _Solver:
    def __init__(self, name: str, signs: Signs) -> None:
        self.name, self.signs = name, signs

    def zeros(self, gap: Term) -> Iterator[Way]:
        if len(kernels := self._kernels(gap)) != 1:
            raise _Unsolved
        (kernel,) = kernels
        coefficient, found = factors(substituted(gap, {kernel: _UNKNOWN}))
        if not coefficient:
            yield Way(None)
        elif not any(_UNKNOWN.data in factor.free for factor, _ in found):
            raise _Unsolved
        for factor in (factor for factor, k in found if k > 0):
            for root, conditions in self._roots(_coefficients(factor)):
                for value, more in [Way(None)] if root is None else self._inverse(kernel, root):
                    yield Way(value, conditions + more)

    def _kernels(self, term: Term) -> set[Term]:
        """The parts that hold the variable, in which the term is a rational function."""
        if self.name not in term.free:
            return set()
        k = term.powered()[1]
        rational = term.op in ("add", "mul") or (k.q == 1 and k != 1)
        return set().union(*map(self._kernels, term.args)) if rational else {term}

    def _roots(self, coefficients: list[Term]) -> Iterator[Way]:
        """Of the polynomial with these coefficients, from the constant one up."""
        *lower, a = coefficients
        if not self.signs.shows(a, "!="):
            for root, conditions in self._roots(lower) if lower else [Way(None)]:
                yield Way(root, (Sign(a, "=="), *conditions))
        if a is ZERO or not (n := len(lower)):
            return
        if n == 1:
            yield Way(expanded(-lower[0] / a), (Sign(a, "!="),))
            return
        if n > 2 and any(c is not ZERO for c in lower[1:]):
            raise _Unsolved
        centre = expanded(-lower[-1] / (n * a))  # then (t - centre)^n is `power`
        power = expanded(centre**2 - lower[0] / a)
        span = self.signs.box[self.name]
        first = -1 if span.high is not None and span.high <= 0 else 1
        for side, relation in ((first, ">="), (-first, ">")):
            size = side**n * power
            yield Way(centre + side * size ** fmpq(1, n), (Sign(a, "!="), Sign(size, relation)))

    def _inverse(self, kernel: Term, value: Term) -> Iterator[Way]:
        """The ways in which the kernel takes this value."""
        if kernel.op == "variable":
            yield Way(value)
            return
        inner, k = kernel.args[0], kernel.powered()[1]
        if k != 1:
            options = [(value ** (1 / k), [Sign(value, ">=" if k > 0 else ">")])]
        elif kernel.op == "abs":
            options = [(value, [Sign(value, ">=")]), (-value, [Sign(value, ">")])]
        elif kernel.op in FUNCTIONS and FUNCTIONS[kernel.op].inverse:
            target, margins = inverse(kernel.op, value)
            options = [(target, [Sign(margin, ">") for margin in margins])]
        elif kernel.op == "pow" and self._is_one_to_one(*kernel.args):
            options = [(value ** (ONE / kernel.args[1]), [Sign(value, ">")])]
        elif kernel.op == "pow" and self.name not in inner.free and self._is_base(inner):
            options = [(call("log", value) / call("log", inner), [Sign(value, ">")])]
            inner = kernel.args[1]
        else:
            raise _Unsolved
        for target, conditions in options:
            for root, more in self.zeros(inner - target):
                yield Way(root, (*conditions, *more))

    def _is_one_to_one(self, base: Term, exponent: Term) -> bool:
        fixed = self.name not in exponent.free
        return fixed and self.signs.shows(base, ">") and self.signs.shows(exponent, "!=")

    def _is_base(self, term: Term) -> bool:
        return self.signs.shows(term, ">") and self.signs.shows(term - 1, "!=")


def _coefficients(polynomial: Term) -> list[Term]:
    found: list[Term] = []
    while polynomial is not ZERO:
        if len(found) > MAX_POWER or not is_polynomial(polynomial, _UNKNOWN.data):
            raise _Unsolved
        at_zero = substituted(polynomial, {_UNKNOWN: ZERO})
        found.append(expanded(at_zero / math.factorial(len(found))))
        polynomial = derivative(polynomial, _UNKNOWN.data)
    return found
