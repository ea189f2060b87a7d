"""The shape of an integrand: its affine parts, its kinks, its terms and its growth."""

from collections.abc import Sequence

import sympy as sp

from hdverify.language.functions import FUNCTIONS
from hdverify.symbolic.special_functions import Q, phi, sigmoid, softplus

MAX_TERMS = 500
KINKS = (sp.Max, sp.Min, sp.Abs, sp.sign, sp.Heaviside)
_BOUNDED = ["Heaviside", "Indicator", *(name for name, f in FUNCTIONS.items() if all(f.span))]


class NoClosedForm(ValueError):
    """The rules of Gaussian calculus do not reach this expectation."""


def depends(expression: sp.Expr, symbols: Sequence[sp.Symbol]) -> bool:
    return not expression.free_symbols.isdisjoint(symbols)


def affine(
    expression: sp.Expr, normals: Sequence[sp.Symbol]
) -> tuple[sp.Expr, list[sp.Expr]] | None:
    """The constant term and the slopes, if the expression is affine in the normals."""
    if not expression.is_polynomial(*normals):
        return None
    slopes = [expression.diff(normal) for normal in normals]
    if any(depends(slope, normals) for slope in slopes):
        return None
    return expression.xreplace(dict.fromkeys(normals, sp.S.Zero)), slopes


def branches(kink: sp.Expr, along: Sequence[sp.Symbol] = ()) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """A switch, and the values of the kink where the switch is positive and negative.

    The arguments of a maximum that do not change `along` these symbols count as one.
    """
    first, *rest = sorted(kink.args, key=lambda x: not depends(x, along))
    if isinstance(kink, sp.Max | sp.Min):
        if along and not depends(rest[0], along):
            rest = [kink.func(*rest)]
        side = 1 if isinstance(kink, sp.Max) else -1
        return side * (first - rest[0]), kink.func(first, *rest[1:]), kink.func(*rest)
    if isinstance(kink, sp.Abs):
        return first, first, -first
    return first, sp.S.One, sp.S.NegativeOne if isinstance(kink, sp.sign) else sp.S.Zero


def known_sign(factor: sp.Expr) -> int | None:
    """The sign of a real expression wherever it is not zero, if its form shows it."""
    if factor.is_nonnegative or (factor.is_Pow and factor.exp.is_Rational and factor.exp.q > 1):
        return 1
    if factor.is_nonpositive:
        return -1
    if factor.is_Pow and (factor.exp.is_even or known_sign(factor.base) == 1):
        return 1
    if isinstance(factor, sp.exp):
        return 1
    if factor.is_Mul:
        signs = [known_sign(part) for part in factor.args]
        return None if None in signs else (-1) ** signs.count(-1)
    return None


def terms(expression: sp.Expr, inside: Sequence[sp.Expr]) -> dict[sp.Expr, sp.Expr]:
    """Multiply out what holds one of `inside`, and map each product to its coefficient.

    Unlike `expand`, this leaves coefficients and the arguments of functions as they are.
    """
    if not expression.has(*inside):
        return {sp.S.One: expression}
    if expression.is_Add:
        pairs = [pair for part in expression.args for pair in terms(part, inside).items()]
    elif expression.is_Mul:
        pairs = _products(expression.args[0], sp.Mul(*expression.args[1:]), inside)
    elif expression.is_Pow and expression.exp.is_Integer and expression.exp > 1:
        base, half = expression.base, expression.exp // 2
        if not base.is_Add:
            return {expression: sp.S.One}
        pairs = _products(base**half, base ** (expression.exp - half), inside)
    else:
        return {expression: sp.S.One}
    gathered: dict[sp.Expr, sp.Expr] = {}
    for product, coefficient in pairs:
        gathered[product] = gathered.get(product, 0) + coefficient
    return gathered


def _products(
    left: sp.Expr, right: sp.Expr, inside: Sequence[sp.Expr]
) -> list[tuple[sp.Expr, sp.Expr]]:
    first, second = terms(left, inside), terms(right, inside)
    if len(first) * len(second) > MAX_TERMS:
        raise NoClosedForm(f"multiplying out gives more than {MAX_TERMS} terms")
    return [(p * q, a * b) for p, a in first.items() for q, b in second.items()]


def growth(expression: sp.Expr, normals: Sequence[sp.Symbol]) -> sp.Expr:
    """A d with |expression| <= C (1 + |normals|)^d, or infinity where the form shows none."""
    if not depends(expression, normals) or type(expression).__name__ in _BOUNDED:
        return sp.S.Zero
    if expression.is_Symbol:
        return sp.S.One
    inner = [growth(argument, normals) for argument in expression.args]
    if isinstance(expression, sp.Add | sp.Max | sp.Min | sp.Abs | sp.floor | softplus):
        return max(inner)
    if expression.is_Mul:
        return sp.Add(*inner)
    if expression.is_Pow and expression.exp.is_number and expression.exp.is_positive:
        return inner[0] * expression.exp
    return sp.oo


def is_tame(expression: sp.Expr, normals: Sequence[sp.Symbol]) -> bool:
    """Whether the form shows growth slower than any exp(c |normals|^2): all moments are finite."""
    if growth(expression, normals).is_finite:
        return True
    if isinstance(expression, sp.exp):
        exponents = sp.Add.make_args(expression.args[0])
        return all(known_sign(term) == -1 or growth(term, normals) < 2 for term in exponents)
    if isinstance(expression, sp.sinh | sp.cosh):
        return bool(growth(expression.args[0], normals) < 2)
    if isinstance(expression, sp.log):
        argument = expression.args[0]
        if isinstance(argument, Q | phi | sigmoid | sp.erfc):
            return is_tame(argument.args[0], normals)
        return _stays_off_zero(argument, normals) and is_tame(argument, normals)
    if expression.is_Pow:
        base, exponent = expression.args
        if depends(exponent, normals):
            return not depends(base, normals) and bool(growth(exponent, normals) < 2)
        return (bool(exponent.is_nonpositive) or is_tame(base, normals)) and (
            bool(exponent.is_nonnegative) or _stays_off_zero(base, normals)
        )
    return isinstance(expression, sp.Add | sp.Mul | sp.Max | sp.Min | sp.Abs | softplus) and all(
        is_tame(argument, normals) for argument in expression.args
    )


def _stays_off_zero(expression: sp.Expr, normals: Sequence[sp.Symbol]) -> bool:
    """Whether the expression is positive, with a tame reciprocal."""
    if not depends(expression, normals):
        return bool(expression.is_positive)
    if isinstance(expression, sp.cosh):
        return True
    if isinstance(expression, sp.exp | sigmoid | softplus):
        return bool(growth(expression.args[0], normals) < 2)
    parts = [_stays_off_zero(argument, normals) for argument in expression.args]
    if expression.is_Add:
        return any(parts) and all(known_sign(term) == 1 for term in expression.args)
    return (expression.is_Mul and all(parts)) or (isinstance(expression, sp.Max) and any(parts))
