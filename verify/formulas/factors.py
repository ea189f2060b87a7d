"""Factorisation that stays cheap, for reading off signs."""

from functools import lru_cache

import sympy as sp

from hdverify.symbolic.functions import phi, sigmoid

MAX_DEGREE = 24
MAX_SIZE = 150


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
