"""An equation among the hypotheses removes a variable, since no search would hit it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from flint import fmpq

from hdverify.arithmetic.rational_functions import expanded, factors
from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import ZERO, Term, call, derivative, substituted, variable, written
from hdverify.prover.problem import Problem, is_polynomial

MAX_CASES = 16
MAX_DEGREE = 12

_UNKNOWN = variable("the unknown")  # no declared name has a space
_INVERSES = {  # f(t) is x exactly where t is the first, and the others are positive
    "exp": ("log(x)", "x"),
    "log": ("exp(x)",),
    "sigmoid": ("log(x/(1 - x))", "x", "1 - x"),
    "softplus": ("log(exp(x) - 1)", "x"),
    "tanh": ("log((1 + x)/(1 - x))/2", "1 + x", "1 - x"),
    "sinh": ("log(x + sqrt(1 + x^2))",),
    "atan": ("sin(x)/cos(x)", "pi/2 + x", "pi/2 - x"),
    **({"Q": ("-Phiinv(x)", "x", "1 - x")} if "Phiinv" in FUNCTIONS else {}),
}


class _Way(NamedTuple):
    """An equation holds if the conditions do and the unknown has this value, or any for None."""

    value: Term | None
    conditions: tuple[Sign, ...] = ()


class _Unsolved(Exception):
    pass


def cases(problem: Problem) -> list[Problem]:
    """Problems in fewer variables, whose domains together make up this one's."""
    done, pending = list[Problem](), [problem]
    while pending:
        case = pending.pop(0)
        parts = min(_splits(case), key=_difficulty, default=None)
        if parts is None or len(done + pending + parts) > MAX_CASES:
            done.append(case)
        else:
            pending[:0] = parts
    return done


def _difficulty(parts: list[Problem]) -> tuple[int, int, bool]:
    """The range of a variable that is removed may leave hypotheses, which hinder a search."""
    values = (value for part in parts for value in part.solved.values())
    irrational = any(p.op in FUNCTIONS or p.powered()[1].q > 1 for v in values for p in v.walk())
    return max((len(part.hypotheses) for part in parts), default=0), len(parts), irrational


def _splits(problem: Problem) -> Iterator[list[Problem]]:
    """The first equation that can be solved, for each variable that it can be solved for."""
    signs, found = Signs(problem.ranges), False
    for clause in problem.hypotheses:
        if found or len(clause.options) != 1 or clause.options[0].relation != "==":
            continue
        for name in (name for name in reversed(list(problem.ranges)) if name in clause.free):
            try:
                ways = list(_Solver(name, signs).zeros(clause.options[0].gap))
            except _Unsolved:
                continue
            values = [way.value for way in ways if way.value is not None]
            if not problem.ranges[name].whole or all(map(signs.is_whole, values)):
                parts = [part for way in ways for part in _taking(problem, clause, name, way)]
                found = True
                yield parts
                if _difficulty(parts) <= (len(problem.hypotheses) - 1, 1, False):
                    return


def _taking(problem: Problem, equation: Clause, name: str, way: _Way) -> list[Problem]:
    """The part where the equation holds in this way, unless it is plainly empty."""
    others = [clause for clause in problem.hypotheses if clause is not equation]
    case = replace(problem, hypotheses=tuple(c for c in others if name in c.free))
    case = case if way.value is None else case.fix({name: way.value})
    first = [c for c in others if name not in c.free] + [Clause((c,)) for c in way.conditions]
    case = replace(case, hypotheses=(*first, *case.hypotheses)).narrowed()
    signs = [Signs(case.ranges), Signs(case.ranges, way.conditions)]
    for index, clause in enumerate(case.hypotheses):
        if all(signs[index >= len(first)].shows(*sign.negated()) for sign in clause.options):
            return []
    return [replace(case, hypotheses=case.unsettled(*case.hypotheses))]


class _Solver:
    """Every way in which a term that is defined can be zero, or else it raises `_Unsolved`."""

    def __init__(self, name: str, signs: Signs) -> None:
        self.name, self.signs = name, signs

    def zeros(self, gap: Term) -> Iterator[_Way]:
        if len(kernels := self._kernels(gap)) != 1:
            raise _Unsolved
        (kernel,) = kernels
        coefficient, found = factors(substituted(gap, {kernel: _UNKNOWN}))
        if not coefficient:
            yield _Way(None)
        elif not any(_UNKNOWN.data in factor.free for factor, _ in found):
            raise _Unsolved
        for factor in (factor for factor, k in found if k > 0):
            for root, conditions in self._roots(_coefficients(factor)):
                for value, more in [_Way(None)] if root is None else self._inverse(kernel, root):
                    yield _Way(value, conditions + more)

    def _kernels(self, term: Term) -> set[Term]:
        """The parts that hold the variable, in which the term is a rational function."""
        if self.name not in term.free:
            return set()
        k = term.powered()[1]
        rational = term.op in ("add", "mul") or (k.q == 1 and k != 1)
        return set().union(*map(self._kernels, term.args)) if rational else {term}

    def _roots(self, coefficients: list[Term]) -> Iterator[_Way]:
        """Of the polynomial with these coefficients, from the constant one up."""
        *lower, a = coefficients
        if not self.signs.shows(a, "!="):
            for root, conditions in self._roots(lower) if lower else [_Way(None)]:
                yield _Way(root, (Sign(a, "=="), *conditions))
        if a is ZERO or not (n := len(lower)):
            return
        if n == 1:
            yield _Way(expanded(-lower[0] / a), (Sign(a, "!="),))
            return
        if n > 2 and any(c is not ZERO for c in lower[1:]):
            raise _Unsolved
        centre = expanded(-lower[-1] / (n * a))  # then (t - centre)^n is `power`
        power = expanded(centre**2 - lower[0] / a)
        span = self.signs.box[self.name]
        first = -1 if span.high is not None and span.high <= 0 else 1
        for side, relation in ((first, ">="), (-first, ">")):
            size = side**n * power
            yield _Way(centre + side * size ** fmpq(1, n), (Sign(a, "!="), Sign(size, relation)))

    def _inverse(self, kernel: Term, value: Term) -> Iterator[_Way]:
        """The ways in which the kernel takes this value."""
        if kernel.op == "variable":
            yield _Way(value)
            return
        inner, k = kernel.args[0], kernel.powered()[1]
        if k != 1:
            options = [(value ** (1 / k), [Sign(value, ">=" if k > 0 else ">")])]
        elif kernel.op == "abs":
            options = [(value, [Sign(value, ">=")]), (-value, [Sign(value, ">")])]
        elif kernel.op in _INVERSES:
            inverse, *positive = (written(text, value) for text in _INVERSES[kernel.op])
            options = [(inverse, [Sign(gap, ">") for gap in positive])]
        elif kernel.op == "pow" and self.name not in inner.free and self._is_base(inner):
            options = [(call("log", value) / call("log", inner), [Sign(value, ">")])]
            inner = kernel.args[1]
        else:
            raise _Unsolved
        for target, conditions in options:
            for root, more in self.zeros(inner - target):
                yield _Way(root, (*conditions, *more))

    def _is_base(self, term: Term) -> bool:
        return self.signs.shows(term, ">") and self.signs.shows(term - 1, "!=")


def _coefficients(polynomial: Term) -> list[Term]:
    found: list[Term] = []
    while polynomial is not ZERO:
        if len(found) > MAX_DEGREE or not is_polynomial(polynomial, _UNKNOWN.data):
            raise _Unsolved
        at_zero = substituted(polynomial, {_UNKNOWN: ZERO})
        found.append(expanded(at_zero / math.factorial(len(found))))
        polynomial = derivative(polynomial, _UNKNOWN.data)
    return found
