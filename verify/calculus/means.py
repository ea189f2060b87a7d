"""The means among terms, by way of the Gaussian rules.

The rules run in sympy. It sees a mean's parameters only as a rational function of symbols, whose
signs the core has shown: every root and function call that is free of the normals is hidden.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from hdverify.calculus import gaussian_rules as rules
from hdverify.calculus.gaussian import Derivation, NoClosedForm, close
from hdverify.calculus.integrands import is_tame
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import Term
from hdverify.symbolic.conversion import Converter, shown, to_sympy
from hdverify.symbolic.operators import E
from hdverify.symbolic.printing import latex
from hdverify.symbolic.special_functions import sigmoid, softplus

MAX_NORMALS = 3  # of an expectation that is integrated numerically

_FACTS = {"negative": -1, "zero": 0, "positive": 1}


class OutOfReach(ValueError):
    """The formula is well formed, but holds something that cannot be evaluated."""


@dataclass(frozen=True)
class ClosedForm:
    """`mean` is `result` wherever the `conditions` hold. `steps` gives each rule with its LaTeX."""

    mean: Term
    result: Term
    conditions: tuple[Clause, ...]
    steps: Callable[[], Iterator[tuple[str, str]]]


class Mean:
    """One mean, whose parameters can take the `signs` given."""

    def __init__(self, term: Term, signs: Callable[[Term], frozenset[int]]) -> None:
        self._term, self._signs = term, signs
        self._meanings: dict[sp.Expr, Term] = {}
        self._mean = to_sympy(term, self._symbol)
        self._back = Converter(self._meanings).term

    def _symbol(self, part: Term) -> sp.Symbol | None:
        if part.op == "variable" and part.data in self._term.data:
            return sp.Symbol(part.data, real=True)
        rational = part.op in ("number", "add", "mul") or (
            part.op == "pow" and part.args[1].op == "number" and part.args[1].data.q == 1
        )
        if rational or part is self._term or not part.free.isdisjoint(self._term.data):
            return None
        excluded = {fact: False for fact, sign in _FACTS.items() if sign not in self._signs(part)}
        name = part.data if part.op == "variable" else f"c {len(self._meanings)}"
        symbol = sp.Symbol(name, real=True, **(excluded if len(excluded) < 3 else {}))
        self._meanings[symbol] = part
        return symbol

    def _shown(self, expression: sp.Expr) -> sp.Expr:
        return expression.xreplace(
            {s: shown(t) for s, t in self._meanings.items() if t.op != "variable"}
        )

    def closed_form(self) -> ClosedForm | None:
        if not (derivation := _derivation(self._mean)):
            return None
        conditions = tuple(
            Clause(
                (Sign.between(self._back(c.lhs), c.rel_op, self._back(c.rhs)),),
                f"the closed form needs {self._shown(c.lhs)} {c.rel_op} {self._shown(c.rhs)}",
            )
            for c in derivation.conditions
        )

        def steps() -> Iterator[tuple[str, str]]:
            return ((step.rule, latex(self._shown(step.expression))) for step in derivation.steps)

        return ClosedForm(self._term, self._back(derivation.result), conditions, steps)

    def is_tame(self) -> bool:
        return not isinstance(self._mean, E) or is_tame(self._mean.integrand, self._mean.normals)

    def reduced(self) -> Term:
        """The same in integrals of as few normals as the rules allow."""
        try:
            return self._back(_reduced(self._mean))
        except OutOfReach as error:
            raise OutOfReach(f"{shown(self._term)} has no closed form, and {error}") from None


@lru_cache(maxsize=256)
def _derivation(mean: sp.Expr) -> Derivation | None:
    try:
        return close(mean)
    except NoClosedForm:
        return None


@lru_cache(maxsize=256)
def _reduced(mean: E) -> sp.Expr:
    integrand = _without_overflow(mean.integrand)
    if not is_tame(integrand, mean.normals):
        raise OutOfReach("could not be shown to be finite")
    return _fewer_normals(E(integrand, *mean.normals))


def _fewer_normals(mean: sp.Expr) -> sp.Expr:
    """Apply those rules that need no condition and leave integrals of lower dimension."""
    if not isinstance(mean, E):
        return mean
    if (derivation := _derivation(mean)) and not derivation.conditions:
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
        derivation = _derivation(E(mean.integrand, normal))
        if derivation and not derivation.conditions:
            return _fewer_normals(E(derivation.result, *mean.normals))
    return _integrable(mean)


def _integrable(mean: E) -> E:
    if len(mean.normals) > MAX_NORMALS:
        raise OutOfReach(f"more than {MAX_NORMALS} normals")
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
