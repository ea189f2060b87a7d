"""Work out the derivatives and expectations in a problem, and note what that requires."""

from dataclasses import replace

from hdverify.arithmetic.signs import Signs
from hdverify.calculus.means import ClosedForm, Mean, OutOfReach
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.statements import Clause, Sign, kinks
from hdverify.language.terms import ZERO, Term, add, derivative, rewritten, written
from hdverify.prover.problem import Problem
from hdverify.symbolic.conversion import shown

MAX_SIZE = 200_000  # parts of a derivative


def differentiate(problem: Problem) -> Problem:
    """Replace each diff(...), and require that the derivative exists."""
    if not any(operator.has("diff") for operator in problem.operators):
        return problem
    needs: list[Clause] = []
    inside, anywhere = Signs(problem.space), Signs(dict.fromkeys(problem.space, Range(None, None)))

    def nearby(term: Term) -> frozenset[int]:
        """A derivative at an end of a range looks beyond it, where x >= 0 no longer holds."""
        return anywhere.of(term) if 0 in inside.of(term) else inside.of(term)

    def closed(term: Term) -> Term:
        if term.op == "mean" and (form := Mean(term, nearby).closed_form()):
            needs.extend(form.conditions)
            return form.result
        return term

    def slope(term: Term) -> Term:
        if term.op != "diff":
            return term
        inner, name = rewritten(term.args[0], closed), term.data
        for mean in (part for part in inner.walk() if part.op == "mean" and name in part.free):
            kinked = any(name in kink.switch.free for kink in kinks(mean.args[0]))
            if kinked or mean.args[0].has("mean") or not Mean(mean, nearby).is_tame():
                raise OutOfReach(f"{shown(mean)} has no closed form, and may not be differentiable")
        needs.extend(_smoothness(inner, name, problem.normals))
        result = derivative(inner, name)
        if result.size > MAX_SIZE:
            raise OutOfReach(f"a derivative has more than {MAX_SIZE} parts")
        if result.has("diff"):
            raise OutOfReach(f"the derivative of {shown(inner)} is not known")
        return result

    result = problem.map(lambda term: rewritten(term, slope))
    return replace(result, requirements=result.unsettled(*result.requirements, *needs))


def _smoothness(term: Term, name: str, normals: tuple[str, ...]) -> list[Clause]:
    """Conditions under which the chain rule applies: no kink and no root is met at zero."""
    if name not in term.free:
        return []
    inner, zeros, (base, k) = term, [], term.powered()
    if k > 1:
        if base.op == "abs" or (base.op in ("max", "min") and ZERO in base.args):
            inner = base  # a power such as pos(x)^2 smooths its kink
    elif term.op == "pow" and (term.args[1].op != "number" or k.q > 1):
        zeros = [term.args[0]]
    elif term.op in FUNCTIONS and (function := FUNCTIONS[term.op]).switch:
        switch = written(function.switch, *term.args)
        slopes = [derivative(switch, normal) for normal in normals if normal in switch.free]
        affine = slopes and not kinks(switch) and all(s.free.isdisjoint(normals) for s in slopes)
        if affine and function.branches and not function.jumps:  # met with probability zero
            zeros = [add(*(s**2 for s in slopes))]
        else:
            zeros = [switch]
    needs = [need for part in inner.args for need in _smoothness(part, name, normals)]
    return needs + [
        Clause((Sign(x, "!="),), f"{shown(term)} may have no derivative") for x in zeros
    ]


def integrate(problem: Problem) -> tuple[Problem, list[ClosedForm]]:
    """Replace each E[...] by its closed form, or else by the simplest integral left to do."""
    if not any(operator.has("mean") for operator in problem.operators):
        return problem, []
    signs, forms = Signs(problem.space), {}

    def simplified(term: Term) -> Term:
        if term.op != "mean":
            return term
        mean = Mean(term, signs.of)
        if form := mean.closed_form():
            forms[term] = form
            return form.result
        return mean.reduced()

    result = problem.map(lambda term: rewritten(term, simplified))
    provisos = result.unsettled(*(c for form in forms.values() for c in form.conditions))
    return replace(result, provisos=provisos), list(forms.values())
