"""Logarithms rewritten so that they, and their derivatives, neither overflow nor cancel."""

from collections.abc import Callable

import mpmath
import sympy as sp

from hdverify.symbolic.special_functions import (
    Q,
    SpecialFunction,
    elementary,
    phi,
    sigmoid,
    softplus,
)


class log_Q(SpecialFunction):
    tex = r"\log Q"

    def definition(self) -> sp.Expr:
        return sp.log(elementary(Q(self.args[0])))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -hazard(self.args[0])


class hazard(SpecialFunction):
    tex = r"\frac{\varphi}{Q}"

    def definition(self) -> sp.Expr:
        return elementary(phi(self.args[0]) / Q(self.args[0]))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * (self - self.args[0])


def stable(expression: sp.Expr) -> sp.Expr:
    return expression.replace(sp.log, _logarithm)


def _logarithm(x: sp.Expr) -> sp.Expr:
    if isinstance(x, sigmoid):
        return -softplus(-x.args[0])
    if isinstance(x, Q):
        return log_Q(x.args[0])
    if x.is_Add and len(x.args) == 2 and x.has(sp.exp) and all(a.is_positive for a in x.args):
        first, second = (sp.expand_log(sp.log(term)) for term in x.args)
        return first + softplus(second - first)
    return sp.log(x)


def in_mpmath(expression: sp.Expr, variable: sp.Symbol) -> Callable[[mpmath.mpf], mpmath.mpf]:
    """Not through `elementary`: sympy would write erfc(-x) as 2 - erfc(x), which cancels."""
    functions = {
        "phi": mpmath.npdf,
        "Q": lambda x: mpmath.ncdf(-x),
        "log_Q": lambda x: mpmath.log(mpmath.ncdf(-x)),
        "hazard": lambda x: mpmath.npdf(x) / mpmath.ncdf(-x),
        "sigmoid": mpmath.sigmoid,
        "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    }
    return sp.lambdify(variable, expression, [functions, "mpmath"])
