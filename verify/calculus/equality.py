"""Showing that an expression is identically zero."""

from collections.abc import Iterator

import sympy as sp

from hdverify.language.special_functions import elementary
from hdverify.timeouts import time_limit

MAX_DEGREE = 200


def is_zero(expression: sp.Expr, *, seconds: float = 10) -> bool:
    """Whether sympy shows that the expression is zero wherever it is defined.

    False means only that no proof was found within `seconds` of processor time.
    """
    try:
        with time_limit(seconds):
            return any(form == 0 for form in _forms(sp.sympify(expression, strict=True)))
    except (TimeoutError, ValueError):  # Max raises on numbers that it cannot compare
        return False


def _forms(expression: sp.Expr) -> Iterator[sp.Expr]:
    """Expressions that vanish only if this one does, the cheapest first."""
    yield expression
    yield sp.expand(expression)
    unfolded = _canonical(_without_high_powers(elementary(expression)))
    yield unfolded
    numerator = sp.expand(sp.together(unfolded).as_numer_denom()[0])
    yield numerator
    # A sum over error functions vanishes if the coefficient of each does.
    parts = sp.collect(numerator, list(numerator.atoms(sp.erf)), evaluate=False)
    if len(parts) > 1:
        yield sp.Add(*(key * sp.simplify(part) for key, part in parts.items()))
    yield sp.simplify(unfolded)


def _without_high_powers(expression: sp.Expr) -> sp.Expr:
    """Rename large coefficients in exponents: sympy reads exp(k x) as a polynomial of degree k."""
    names: dict[sp.Rational, sp.Dummy] = {}

    def renamed(term: sp.Expr) -> sp.Expr:
        k, rest = term.as_coeff_Mul()
        if not k.is_Rational or abs(k.p) <= MAX_DEGREE:
            return term
        return sp.sign(k) * names.setdefault(abs(k), sp.Dummy(positive=True)) * rest

    def rebuilt(power: sp.Expr) -> sp.Expr:
        base, exponent = power.as_base_exp()
        return base ** sp.Add(*map(renamed, sp.Add.make_args(sp.expand(exponent))))

    return expression.replace(
        lambda e: isinstance(e, sp.exp) or (e.is_Pow and not e.exp.is_Integer), rebuilt
    )


def _canonical(expression: sp.Expr) -> sp.Expr:
    """One spelling for each function, and for equal arguments and radicands."""
    if expression.is_Atom:
        return expression
    arguments = [_canonical(argument) for argument in expression.args]
    if isinstance(expression, sp.Max | sp.Min):
        side = 1 if isinstance(expression, sp.Max) else -1
        result = arguments[0]
        for other in arguments[1:]:
            result = (result + other + side * sp.Abs(sp.factor(result - other))) / 2
        return result
    if isinstance(expression, sp.erfc):
        return 1 - sp.erf(sp.factor(arguments[0]))
    if isinstance(expression, sp.log):
        return sp.expand_log(sp.log(sp.factor(arguments[0])), factor=True)
    if isinstance(expression, sp.Function):
        return expression.func(*map(sp.factor, arguments))
    if expression.is_Pow and not expression.exp.is_Integer:
        return sp.factor(arguments[0]) ** arguments[1]
    return expression.func(*arguments)
