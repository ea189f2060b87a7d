"""sympy expressions in ball arithmetic, their integrals, and the way back to floats."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import reduce

import sympy as sp
from flint import acb, arb

from hdverify.errors import Refusal
from hdverify.language.special_functions import SpecialFunction, sigmoid

Values = Mapping[sp.Symbol, arb]
Enclosure = tuple[float, float]
Function = Callable[[acb], acb]


def _sigmoid(x: acb) -> acb:
    """Either form is exact. A wide ball stays finite in the one whose exponential is small."""
    if x.real.mid() >= 0:
        return 1 / (1 + (-x).exp())
    small = x.exp()
    return small / (1 + small)


_MEROMORPHIC = {sp.exp: acb.exp, sp.erfc: acb.erfc, sigmoid: _sigmoid}
_FOLDS = {sp.Add: operator.add, sp.Mul: operator.mul}


def evaluate(expression: sp.Expr, values: Values) -> arb:
    """A ball that holds the expression's value at every point of the given balls.

    It is NaN, and so fails every comparison, where the expression may be undefined or not real.
    """
    if expression.is_Symbol:
        return values[expression]
    if expression.is_Rational:
        return arb(expression.p) / expression.q
    if expression is sp.pi:
        return arb.pi()
    if isinstance(expression, SpecialFunction) and expression.definition() != expression:
        return evaluate(expression.definition(), values)
    arguments = [evaluate(argument, values) for argument in expression.args]
    if expression.func in _FOLDS:
        return reduce(_FOLDS[expression.func], arguments)
    if expression.is_Pow:
        base, exponent = arguments
        return _power(base, int(expression.exp)) if expression.exp.is_Integer else base**exponent
    if expression.func in (sp.exp, sp.erfc):
        return getattr(arguments[0], expression.func.__name__)()
    raise Refusal(f"{expression} cannot be evaluated in ball arithmetic")


def integral(integrand: sp.Expr, variable: sp.Symbol, end: int, values: Values, goal: arb) -> arb:
    """A ball that holds the integral from 0 to `end`, with a radius near `goal` if all goes well.

    `acb.integral` trusts that a finite value comes from an analytic function. That is so for a
    meromorphic one, whose poles give infinite balls. All other integrands are refused.
    """
    function = _meromorphic(integrand, variable, values)
    return acb.integral(lambda z, _: function(z), 0, end, rel_tol=goal, abs_tol=goal).real


def _meromorphic(node: sp.Expr, variable: sp.Symbol, values: Values) -> Function:
    if not node.has(variable):
        constant = acb(evaluate(node, values))
        return lambda z: constant
    if node == variable:
        return lambda z: z
    if node.func in _FOLDS:
        fold = _FOLDS[node.func]
        parts = [_meromorphic(argument, variable, values) for argument in node.args]
        return lambda z: reduce(fold, [part(z) for part in parts])
    if node.is_Pow and node.exp.is_Integer:
        base, exponent = _meromorphic(node.base, variable, values), int(node.exp)
        return lambda z: _power(base(z), exponent)
    if node.func in _MEROMORPHIC:
        outer, inner = _MEROMORPHIC[node.func], _meromorphic(node.args[0], variable, values)
        return lambda z: outer(inner(z))
    if isinstance(node, SpecialFunction) and node.definition() != node:
        return _meromorphic(node.definition(), variable, values)
    raise Refusal(f"{node} is not known to be analytic, so its integral cannot be certified")


def _power(x: arb | acb, exponent: int) -> arb | acb:
    """By products, because arb's own power is NaN on a ball around zero."""
    product = reduce(operator.mul, [x] * abs(exponent))
    return product if exponent > 0 else 1 / product


def convex_minimum(f: Callable[[arb], arb], near: arb, step: arb) -> arb:
    """A ball that holds the least value of a convex function, whose minimiser is `near`.

    If f is higher a step to either side, the minimiser lies between. On each half, f is above
    the continuation of the other half's chord, which falls by no more than that chord rose.
    """
    centre = f(near)
    left, right = f(near - step) - centre, f(near + step) - centre
    if not (left > 0 and right > 0):
        raise Refusal("a minimum could not be bracketed in ball arithmetic")
    return centre.union(centre - left.max(right))


def outward(ball: arb) -> Enclosure:
    """Floats on either side of a ball. `float` rounds to the nearest, which may be inward."""
    low, high = float(ball.lower()), float(ball.upper())
    return (
        low if low <= ball else math.nextafter(low, -math.inf),
        high if high >= ball else math.nextafter(high, math.inf),
    )
