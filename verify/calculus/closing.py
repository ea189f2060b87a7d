"""The closed form of an expression with means, step by step and for show."""

from collections.abc import Mapping

import sympy as sp

from hdverify.calculus.averages import SignsOf, averaged
from hdverify.calculus.gaussian import Derivation, NoClosedForm, Step, close
from hdverify.language.terms import BINDERS, MEANS, Term, rewritten
from hdverify.symbolic.conversion import shown
from hdverify.symbolic.printing import text


def derived(term: Term, signs: SignsOf, symbols: Mapping[str, sp.Expr]) -> Derivation:
    """Where the Gaussian rules suffice, each of their steps is given."""
    if not term.has("average"):
        try:
            return close(shown(term, symbols))
        except NoClosedForm:
            pass
    rules: dict[str, None] = {}
    conditions: list[sp.Basic] = []

    def closed(part: Term) -> Term:
        if part.op not in MEANS:
            return part
        if (form := averaged(part, signs)) is None or form.result.has(*BINDERS):
            raise NoClosedForm(f"no rule of Gaussian calculus reaches {text(shown(part))}")
        rules.update({rule: None for rule, _ in form.steps() if rule != "Start"})
        needs = (condition.options[0] for condition in form.conditions)
        conditions.extend(sp.Rel(shown(gap, symbols), 0, relation) for gap, relation in needs)
        return form.result

    found = close(shown(rewritten(term, closed), symbols))
    steps = Step("Start", shown(term, symbols)), Step(". ".join(rules), found.steps[0].expression)
    return Derivation(found.result, (*steps, *found.steps[1:]), tuple(conditions))
