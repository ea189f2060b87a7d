"""Work out the derivatives and expectations in a problem, and note what that requires."""

from dataclasses import replace
from functools import lru_cache

import sympy as sp

from hdverify.calculus import gaussian_rules as rules
from hdverify.calculus.gaussian import Derivation, NoClosedForm, close
from hdverify.language.integrands import JUMPS, KINKS, affine, depends, is_tame, switches
from hdverify.language.operators import E, real_derivative, work_out_slopes
from hdverify.language.special_functions import sigmoid, softplus
from hdverify.prover.problem import Clause, Problem, Sign, is_evident

MAX_NORMALS = 3  # of an expectation that is integrated numerically
MAX_SIZE = 20_000  # operations in a derivative


class OutOfReach(ValueError):
    """The formula is well formed, but holds something that cannot be evaluated."""


@lru_cache(maxsize=256)
def closed_form(mean: E) -> Derivation | None:
    try:
        return close(mean)
    except NoClosedForm:
        return None


def _conditions(derivation: Derivation) -> list[Clause]:
    return [
        Clause(
            (Sign(c.lhs - c.rhs, c.rel_op),), f"the closed form needs {c.lhs} {c.rel_op} {c.rhs}"
        )
        for c in derivation.conditions
    ]


def differentiate(problem: Problem) -> Problem:
    """Replace each diff(...), and require that the derivative exists."""
    needs: list[Clause] = []

    def derivative(inner: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        inner = inner.replace(E, closed)
        needs.extend(_smoothness(inner, variable, problem.normals))
        slope = _derivative(inner, variable)
        if sp.count_ops(slope) > MAX_SIZE:
            raise OutOfReach(f"a derivative has more than {MAX_SIZE} operations")
        return slope

    def closed(*arguments: sp.Expr) -> sp.Expr:
        mean = E(*arguments)
        if isinstance(mean, E) and (derivation := closed_form(mean)):
            needs.extend(_conditions(derivation))
            return derivation.result
        return mean

    result = problem.map(lambda expression: work_out_slopes(expression, derivative))
    needs = [need for need in dict.fromkeys(needs) if not is_evident(need)]
    return replace(result, requirements=(*result.requirements, *needs))


def _derivative(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """The chain rule, with smooth expectations differentiated under the integral sign."""
    names = {mean: sp.Dummy(real=True) for mean in expression.atoms(E)}
    masked = expression.xreplace(names)
    result = real_derivative(masked, variable)
    for mean, name in names.items():
        if depends(mean, [variable]):
            kinked = any(depends(kink, [variable]) for kink in mean.atoms(*KINKS))
            if kinked or mean.integrand.has(E) or not is_tame(mean.integrand, mean.normals):
                raise OutOfReach(f"{mean} has no closed form, and may not be differentiable")
            slope = E(real_derivative(mean.integrand, variable), *mean.normals)
            result += real_derivative(masked, name) * slope
    return result.xreplace({name: mean for mean, name in names.items()})


def _smoothness(node: sp.Expr, variable: sp.Symbol, normals: tuple[sp.Symbol, ...]) -> list[Clause]:
    """Conditions under which the chain rule applies: no kink and no root is met at zero."""
    if not depends(node, [variable]):
        return []
    inner, zeros = node, []
    if node.is_Pow and node.exp.is_number and node.exp > 1:
        if isinstance(node.base, sp.Max | sp.Min | sp.Abs) and 0 in _meeting(node.base):
            inner = node.base  # a power such as pos(x)^2 smooths its kink
    elif node.is_Pow and not node.exp.is_Integer:
        zeros = [node.base]
    elif isinstance(node, KINKS):
        for switch in switches(node):
            line = affine(switch, normals) if depends(switch, normals) else None
            if line and not isinstance(node, JUMPS):  # met with probability zero, if it has a slope
                zeros.append(sp.Add(*(slope**2 for slope in line[1])))
            elif depends(switch, [variable]):
                zeros.append(switch)
    needs = [need for part in inner.args for need in _smoothness(part, variable, normals)]
    return needs + [Clause((Sign(x, "!="),), f"{node} may have no derivative") for x in zeros]


def _meeting(kink: sp.Expr) -> tuple[sp.Expr, ...]:
    """The expressions that equal the kink's value where its branches meet."""
    return (sp.S.Zero,) if isinstance(kink, sp.Abs) else kink.args if len(kink.args) == 2 else ()


def integrate(problem: Problem) -> tuple[Problem, list[Derivation]]:
    """Replace each E[...] by its closed form, or else by the simplest integral left to do."""
    derivations: dict[E, Derivation] = {}

    def simplified(*arguments: sp.Expr) -> sp.Expr:
        mean = E(*arguments)
        if not isinstance(mean, E):
            return mean
        if derivation := closed_form(mean):
            derivations[mean] = derivation
            return derivation.result
        return _reduced(mean)

    result = problem.map(lambda expression: expression.replace(E, simplified))
    provisos = [clause for found in derivations.values() for clause in _conditions(found)]
    return replace(result, provisos=tuple(dict.fromkeys(provisos))), list(derivations.values())


@lru_cache(maxsize=256)
def _reduced(mean: E) -> sp.Expr:
    integrand = _without_overflow(mean.integrand)
    if not is_tame(integrand, mean.normals):
        raise OutOfReach(f"{mean} has no closed form, and could not be shown to be finite")
    return _fewer_normals(E(integrand, *mean.normals))


def _fewer_normals(mean: sp.Expr) -> sp.Expr:
    """Apply those rules that need no condition and leave integrals of lower dimension."""
    if not isinstance(mean, E):
        return mean
    if (derivation := closed_form(mean)) and not derivation.conditions:
        return derivation.result
    if len(mean.normals) == 1 or mean.integrand.has(E):
        return _integrable(mean)
    for rule in (rules.merge, rules.independence, rules.linearity):
        needs: rules.Needs = []
        try:
            result = rule(mean, needs)
        except NoClosedForm:
            continue
        if result is not None and all(need == sp.true for need in needs):
            return result.replace(E, lambda *arguments: _fewer_normals(E(*arguments)))
    for normal in mean.normals:
        derivation = closed_form(E(mean.integrand, normal))
        if derivation and not derivation.conditions:
            return _fewer_normals(E(derivation.result, *mean.normals))
    return _integrable(mean)


def _integrable(mean: E) -> E:
    if len(mean.normals) > MAX_NORMALS:
        raise OutOfReach(f"{mean} has no closed form, and more than {MAX_NORMALS} normals")
    return mean


def _without_overflow(integrand: sp.Expr) -> sp.Expr:
    """Write log(1 + exp(x)) as softplus(x), and 1 / (1 + exp(x)) as sigmoid(-x)."""

    def rewrite(node: sp.Expr) -> sp.Expr:
        growing = node.args[0] - 1
        if not isinstance(growing, sp.exp):
            return node
        if isinstance(node, sp.log):
            return softplus(growing.args[0])
        return sigmoid(-growing.args[0]) ** -node.exp if node.exp.is_negative else node

    return integrand.replace(lambda node: isinstance(node, sp.log | sp.Pow), rewrite)
