"""Expectations over standard normals in closed form, derived step by step from `rules`."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from hdverify.arithmetic.signs import Signs
from hdverify.calculus.gaussian_rules import GENERAL_RULES, SCALAR_RULES
from hdverify.calculus.integrands import NoClosedForm, depends, terms
from hdverify.symbolic.conversion import Unsupported, from_sympy
from hdverify.symbolic.operators import E
from hdverify.symbolic.special_functions import Q, irrational_constants, owens_t, phi

__all__ = ["Derivation", "E", "NoClosedForm", "Step", "close", "expectation"]

MAX_REWRITES = 400
MAX_SIZE = 1500


@dataclass(frozen=True)
class Step:
    """A rule in plain words, and the whole expression once it has been applied."""

    rule: str
    expression: sp.Expr


@dataclass(frozen=True)
class Derivation:
    """The first step states the problem and the last holds `result`.

    The result is valid wherever the integrand is real and all `conditions` hold. They are what
    the symbols' assumptions leave open, such as a variance that is not zero.
    """

    result: sp.Expr
    steps: tuple[Step, ...]
    conditions: tuple[sp.Basic, ...] = ()


def expectation(expression: sp.Expr, normals: Sequence[sp.Symbol]) -> Derivation:
    """The closed form of the mean of `expression` over independent standard `normals`.

    They are real symbols of unknown sign. What is returned has the sympy expression as `result`,
    the `steps` that led to it, and the `conditions` under which it holds, such as a variance that
    is not zero.
    """
    for normal in normals:
        if not normal.is_real or normal.is_nonnegative or normal.is_nonpositive:
            raise ValueError(f"the normal {normal} must be a real symbol of unknown sign")
    names = {constant: _stand_in(constant) for constant in irrational_constants(expression)}
    found = close(E(sp.S(expression).xreplace(names), *normals))
    meanings = {name: constant for constant, name in names.items()}
    return Derivation(
        found.result.xreplace(meanings),
        tuple(Step(step.rule, step.expression.xreplace(meanings)) for step in found.steps),
        tuple(condition.xreplace(meanings) for condition in found.conditions),
    )


def _stand_in(constant: sp.Expr) -> sp.Expr:
    """A symbol with the constant's sign, as the core finds it."""
    try:
        signs = Signs({}).of(from_sympy(constant))
    except Unsupported:
        return constant
    return sp.Dummy(real=True, positive=signs == {1} or None, negative=signs == {-1} or None)


def close(expression: sp.Expr) -> Derivation:
    """Replace every `E[...]` in an expression by its closed form."""
    steps = [Step("Start", expression)]
    normals = [normal for mean in expression.atoms(E) for normal in mean.normals]
    expression = expression.replace(sp.erfc, lambda x: 2 * Q(sp.sqrt(2) * x))
    expression = expression.replace(sp.erf, lambda x: 1 - 2 * Q(sp.sqrt(2) * x))
    needs: list[sp.Basic] = []
    rewrites: dict[E, tuple[str, sp.Expr]] = {}
    # A mean that a factor of zero removes must still be finite, so it stays on this list.
    pending = [expression]
    for _ in range(MAX_REWRITES):
        means = _innermost(pending)
        if not means:
            break
        rewrites |= {mean: _rewrite(mean, needs) for mean in means if mean not in rewrites}
        if len(rewrites) > MAX_REWRITES:
            break
        rule = rewrites[means[0]][0]
        batch = {mean: rewrites[mean][1] for mean in means if rewrites[mean][0] == rule}
        expression, *others = (part.xreplace(batch) for part in pending)
        pending = [expression, *others, *means]
        pending[1:] = sp.ordered({m for p in pending[1:] for m in p.xreplace(batch).atoms(E)})
        if steps[-1].rule == rule:
            steps.pop()
        if expression != steps[-1].expression:
            steps.append(Step(rule, expression))
    if _innermost(pending):
        raise NoClosedForm(f"the derivation needs more than {MAX_REWRITES} rewrites")
    conditions = tuple(dict.fromkeys(_plain(need) for need in needs if need != sp.true))
    if sp.false in conditions or any(depends(need, normals) for need in conditions):
        raise NoClosedForm(f"no rule reaches {steps[0].expression}, which may be infinite")
    result = tidy(expression)
    if result != expression:
        steps.append(Step("Collect terms", result))
    return Derivation(result, tuple(steps), tuple(c for c in conditions if c != sp.true))


def _innermost(expressions: list[sp.Expr]) -> list[E]:
    means = {mean for expression in expressions for mean in expression.atoms(E)}
    return list(sp.ordered(mean for mean in means if not mean.integrand.has(E)))


def _rewrite(mean: E, needs: list[sp.Basic]) -> tuple[str, sp.Expr]:
    if sp.count_ops(mean) > MAX_SIZE:
        raise NoClosedForm(f"the derivation reaches an integrand of over {MAX_SIZE} operations")
    for name, rule in GENERAL_RULES + (SCALAR_RULES if len(mean.normals) == 1 else []):
        if (result := rule(mean, needs)) is not None:
            return name, result
    raise NoClosedForm(f"no rule of Gaussian calculus reaches {mean}")


def _plain(condition: sp.Basic) -> sp.Basic:
    """Drop from `x != 0` the signs, powers and factors that cannot make x zero."""
    if not isinstance(condition, sp.Ne):
        return condition
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(condition.lhs)]
    bases = [base for base, power in factors if not (base.is_nonzero or power.is_negative)]
    return sp.Ne(sp.Mul(*(b.args[0] if isinstance(b, sp.Abs) else b for b in bases)), 0)


def tidy(expression: sp.Expr) -> sp.Expr:
    """A sum over products of phi, Q and T, each with a short coefficient."""
    special = (phi, Q, owens_t)
    expression = expression.replace(
        lambda e: isinstance(e, (*special, sp.exp)), lambda e: e.func(*map(_short, e.args))
    )
    parts = terms(expression, special)
    return sp.Add(*(_short(coefficient) * part for part, coefficient in parts.items()))


def _short(expression: sp.Expr) -> sp.Expr:
    if sp.count_ops(expression) > 150:
        return expression
    if expression.could_extract_minus_sign():  # so that phi(x) and Q(-x) share their x
        return -_shortest(-expression)
    return _shortest(expression)


def _shortest(expression: sp.Expr) -> sp.Expr:
    """The shortest of three spellings, with every square root and exponential left as it stands."""
    roots = [p for p in expression.atoms(sp.Pow) if p.exp.is_Rational and p.exp.q == 2]
    names = {root.base: sp.Dummy() for root in sp.ordered(roots)}
    powers = {power: sp.Dummy() for power in sp.ordered(expression.atoms(sp.exp))}
    masked = expression.xreplace(powers | {root: names[root.base] ** root.exp.p for root in roots})
    unmask = {name: sp.sqrt(base) for base, name in names.items()}
    unmask |= {name: power for power, name in powers.items()}
    forms = [form(masked).xreplace(unmask) for form in (sp.factor, sp.expand)]
    return min(expression, *forms, key=sp.count_ops)
