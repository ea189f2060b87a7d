"""Other forms of an expression, in which its sign is easier to see."""

from collections.abc import Mapping
from functools import lru_cache

import sympy as sp

from hdverify.language.special_functions import Q, phi, sigmoid, softplus
from hdverify.language.translation import MAX_EXPONENT
from hdverify.timeouts import time_limit

MAX_DEGREE = 24
MAX_SIZE = 150

_REFLECTIONS = {
    Q: lambda x: 1 - Q(-x),
    sigmoid: lambda x: 1 - sigmoid(-x),
    softplus: lambda x: x + softplus(-x),
}


@lru_cache(maxsize=1024)
def factored(expression: sp.Expr) -> sp.Expr:
    """The expression as a product, with each function call and root taken for a variable."""
    if sp.count_ops(expression) > MAX_SIZE:
        return expression
    names: dict[sp.Expr, sp.Dummy] = {}

    def name(node: sp.Expr) -> sp.Dummy:
        return names.setdefault(node, sp.Dummy())

    def mask(node: sp.Expr) -> sp.Expr:
        if isinstance(node, phi):
            return mask(node.definition())
        if isinstance(node, sigmoid) and node.args[0].could_extract_minus_sign():
            return 1 - name(sigmoid(-node.args[0]))
        if node.is_Rational:
            return node
        if node.is_Add or node.is_Mul:
            return node.func(*map(mask, node.args))
        if node.is_Pow and node.exp.is_Integer:
            return mask(node.base) ** node.exp
        if node.is_Pow and node.exp.is_Rational and node.exp.q == 2:
            return name(sp.sqrt(node.base)) ** node.exp.p
        if isinstance(node, sp.exp):
            k, rest = node.args[0].as_coeff_Mul()
            if k.is_Integer and abs(k) <= 4:
                return name(sp.exp(rest)) ** k
        if node.is_Symbol and sp.sqrt(node) in roots:
            return name(sp.sqrt(node)) ** 2
        return name(node)

    roots = {
        sp.sqrt(p.base) for p in expression.atoms(sp.Pow) if p.exp.is_Rational and p.exp.q == 2
    }
    roots = {root for root in roots if root.is_real}
    masked = mask(expression)
    if _degree(masked) > MAX_DEGREE or _degree(masked) * len(names) > 4 * MAX_DEGREE:
        return expression
    return sp.factor(masked).xreplace({dummy: node for node, dummy in names.items()})


def _degree(node: sp.Expr) -> int:
    if node.is_Pow:
        return abs(int(node.exp)) * _degree(node.base)
    degrees = [_degree(argument) for argument in node.args]
    return max(degrees) if node.is_Add else sum(degrees) if node.is_Mul else int(node.is_Symbol)


def replaced(expression: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """`xreplace`, but NaN for a power too large to compute, or a maximum that sympy refuses."""
    powers = (n for n in sp.postorder_traversal(expression) if n.is_Pow or isinstance(n, sp.exp))
    try:
        with time_limit(2):
            for exponent in (n.exp.xreplace(values) for n in powers if not n.exp.is_number):
                size = max(abs(exponent.p), exponent.q) if exponent.is_Rational else abs(exponent)
                if exponent.is_comparable and size > MAX_EXPONENT:
                    return sp.nan
            return expression.xreplace(values)
    except (TimeoutError, ValueError):
        return sp.nan


@lru_cache(maxsize=256)
def tails(expression: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
    """The expression with erf and erfc written in Q, and its calls that `reflected` can take."""
    values = {f: 2 * Q(sp.sqrt(2) * f.args[0]) for f in expression.atoms(sp.erfc)}
    values |= {f: 1 - 2 * Q(sp.sqrt(2) * f.args[0]) for f in expression.atoms(sp.erf)}
    expression = replaced(expression, values)
    return expression, list(sp.ordered(expression.atoms(*_REFLECTIONS)))


@lru_cache(maxsize=1024)
def reflected(expression: sp.Expr, *calls: sp.Expr) -> sp.Expr:
    """Write each of the calls, such as Q(x), by way of the opposite tail, as 1 - Q(-x)."""
    result = replaced(expression, {call: _REFLECTIONS[call.func](*call.args) for call in calls})
    return sp.Add(*(sp.expand_mul(term, deep=False) for term in sp.Add.make_args(result)))
