"""Work out the derivatives and expectations in a problem, and note what that requires."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, reduce

from hdverify.arithmetic.signs import Signs
from hdverify.calculus.averages import averaged
from hdverify.calculus.means import MAX_NORMALS, ClosedForm, Mean, OutOfReach
from hdverify.language.binders import BINDER_TABLE
from hdverify.language.ranges import Range
from hdverify.language.statements import Clause, as_clauses, kinks
from hdverify.language.terms import (
    MEANS,
    ONE,
    Term,
    add,
    derivative,
    rewritten,
    substituted,
    variable,
    written,
)
from hdverify.prover.closed_forms import closed_form
from hdverify.prover.domains import Domain
from hdverify.prover.extrema import Landscape
from hdverify.prover.leibniz import leibniz
from hdverify.prover.problem import Problem
from hdverify.prover.proofs import Prover
from hdverify.prover.scopes import apart, inside, upward
from hdverify.prover.smoothness import smoothness
from hdverify.symbolic.conversion import shown

MAX_SIZE = 200_000  # parts of a derivative


def differentiate(problem: Problem) -> Problem:
    """Replace each diff(...), and require that the derivative exists."""
    if not any(operator.has("diff") for operator in problem.operators):
        return problem
    needs: list[Clause] = []
    within, anywhere = Signs(problem.space), Signs(dict.fromkeys(problem.space, Range(None, None)))
    wider = reduce(Domain.around, problem.ranges, domain_of(problem))
    beyond = widened(problem, problem.operators, *BINDER_TABLE)

    def nearby(term: Term) -> frozenset[int]:
        """A derivative at an end of a range looks beyond it, where x >= 0 no longer holds."""
        if not term.free.isdisjoint(problem.normals):  # its sign may change arbitrarily near
            return wider.signs.of(term)
        return wider.signs.of(term) & (anywhere if 0 in within.of(term) else within).of(term)

    def closed(term: Term) -> Term:
        if term.op in MEANS and not term.has("prox") and (form := averaged(term, nearby)):
            needs.extend(form.conditions)
            return form.result
        return term

    def closed_nearby(term: Term, name: str) -> Term:
        if term.op in BINDER_TABLE and name in term.args[0].free:
            form = closed_form(term, domain_of(beyond), everywhere=True)
            return form.result if form else term
        return term

    def slope(term: Term) -> Term:
        if term.op in BINDER_TABLE:  # what the body needs is shown with the binder's existence
            return _under(term, beyond, lambda inner: differentiate(inner).operators[0])
        if term.op != "diff":
            return term
        inner, name = _outside(term.args[0], closed), term.data
        inner, rules = _outside(inner, lambda part: closed_nearby(part, name)), {}
        for part in inner.holding(name):
            if part.op in ("integral", "sum") and (
                found := leibniz(part, name, domain_of(problem))
            ):
                rules[Term("diff", (part,), name)] = found[0]
                needs.extend(found[1])
            elif part.op in BINDER_TABLE:
                raise OutOfReach(f"the derivative of {shown(part)} is not known")
        for mean in (part for part in inner.walk() if part.op == "mean" and name in part.free):
            kinked = any(name in kink.switch.free for kink in kinks(mean.args[0]))
            if kinked or mean.args[0].has("mean") or not Mean(mean, nearby).is_tame():
                raise OutOfReach(f"{shown(mean)} has no closed form, and may not be differentiable")
        needs.extend(smoothness(inner, name, problem.normals, flat=True))
        result = substituted(derivative(inner, name), rules)
        if result.size > MAX_SIZE:
            raise OutOfReach(f"a derivative has more than {MAX_SIZE} parts")
        if result.has("diff"):
            raise OutOfReach(f"the derivative of {shown(inner)} is not known")
        return result

    worked_out = partial(_outside, change=slope)
    for need in problem.requirements:  # each comes after what the derivatives in it need
        needs.append(need.map(worked_out))
    result = replace(problem, requirements=()).map(worked_out)
    return replace(result, requirements=result.unsettled(*needs))


def integrate(problem: Problem, *, everywhere: bool = False) -> tuple[Problem, list[ClosedForm]]:
    """Replace each mean, integral and sum by its closed form, or by the simplest one left to do.

    With `everywhere`, a closed form is used only if its conditions provably hold.
    """
    if not any(operator.has(*MEANS, "integral", "sum") for operator in problem.operators):
        return problem, []
    signs, forms = domain_of(problem).signs, dict[Term, ClosedForm]()
    prover = Prover(problem.space, problem.hypotheses)

    @cache
    def simplified(term: Term) -> Term:
        if term.op == "sum" and term.args[1].op == "infinity":
            return add(*map(simplified, upward(term)))
        if term.op in BINDER_TABLE:
            term = _under(
                term, problem, lambda inner: integrate(inner, everywhere=True)[0].operators[0]
            )
            random = not term.free <= problem.ranges.keys()
            form = closed_form(term, domain_of(problem), everywhere=everywhere or random)
            if form and not random:
                forms[term] = form
            return form.result if form else term
        if term.op not in MEANS:
            return term
        if any(part.op == "prox" and part.free & {*term.bound} for part in term.walk()):
            if not Mean(_without_proxes(term, problem), signs.of).is_tame():
                raise OutOfReach(f"{shown(term)} could not be shown to be finite")
            return term
        form = averaged(term, signs.of)
        if form and (not everywhere or all(prover.proves(c, work=0) for c in form.conditions)):
            forms[term] = form
            return _outside(form.result, lambda t: simplified(t) if t.op == "integral" else t)
        if term.op != "mean":
            raise OutOfReach(f"the closed form of {shown(term)} may not apply throughout")
        return Mean(term, signs.of).reduced()

    result = problem.map(lambda term: _outside(term, simplified))
    provisos = result.unsettled(*(c for form in forms.values() for c in form.conditions))
    return replace(result, provisos=provisos), list(forms.values())


def _without_proxes(mean: Term, problem: Problem) -> Term:
    """A mean that grows as fast. The prox of a convex function moves no faster than its point."""
    count = itertools.count()

    def stand_in(part: Term) -> Term:
        if part.op != "prox" or part.free.isdisjoint(mean.bound):
            return part
        body, x, lam = part.args
        fixed = ((body.free - {*part.bound}) | lam.free).isdisjoint(mean.bound)
        convex = Landscape(part, domain_of(problem)).is_convex(ONE, ">=")
        if not (fixed and convex and len(mean.bound) <= MAX_NORMALS):
            raise OutOfReach(f"{shown(part)} may be random only in its point, and must be convex")
        return written("(1 + abs(x))*atan(y)", x, add(next(count), *map(variable, mean.bound)))

    return mean.rebuilt(rewritten(mean.args[0], stand_in, into_binders=False))


def unfolded(binder: Term, problem: Problem) -> Term:
    """The binder, with the derivatives and expectations in its arguments worked out."""
    alone = replace(without_binders(problem), requirements=(), claims=(), operators=binder.args[1:])

    def worked_out(part: Problem) -> tuple[Term, ...]:
        return integrate(differentiate(part), everywhere=True)[0].operators

    binder = binder.rebuilt(binder.args[0], *worked_out(alone))
    return _under(binder, problem, lambda inner: worked_out(inner)[0])


def widened(problem: Problem, operators: tuple[Term, ...], *binders: str) -> Problem:
    """A derivative looks beyond the domain, so a binder's value under it must hold further out."""
    parts = (part for operator in operators for part in operator.walk() if part.op == "diff")
    names = {part.data for part in parts if part.has(*binders)} & problem.ranges.keys()
    wider = reduce(Domain.around, sorted(names), Domain(problem.ranges, domain_of(problem).facts))
    hypotheses = as_clauses(wider.facts)
    return replace(problem, ranges=wider.box, hypotheses=hypotheses)


def without_binders(problem: Problem) -> Problem:
    return replace(problem, hypotheses=tuple(c for c in problem.hypotheses if not c.has_binder))


def domain_of(problem: Problem) -> Domain:
    return Domain(problem.space, without_binders(problem).facts)


def _under(binder: Term, problem: Problem, step: Callable[[Problem], Term]) -> Term:
    """The binder with a step taken in its body, which is posed as a problem's one operator."""
    binder = apart(binder, problem.space)
    inner = replace(inside(without_binders(problem), binder), operators=binder.args[:1])
    return binder.rebuilt(step(inner), *binder.args[1:])


def _outside(term: Term, change: Callable[[Term], Term]) -> Term:
    """As `rewritten`, but of all binders it enters only the body of a mean."""

    def entered(part: Term) -> Term:
        if part.bound:
            kept = int(part.op not in MEANS)
            part = part.rebuilt(*part.args[:kept], *(_outside(a, change) for a in part.args[kept:]))
        if part.op in MEANS:
            for inner in (inner for inner in part.walk() if inner.op in BINDER_TABLE):
                if (part.op, inner.op) != ("mean", "prox") and inner.free.intersection(part.bound):
                    raise OutOfReach(f"the expectation of a random {inner.op} cannot be evaluated")
        return change(part)

    return rewritten(term, entered, into_binders=False)
