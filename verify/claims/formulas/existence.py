"""Showing that each binder has a value, all over the domain, before anything is said of it."""

from collections.abc import Callable
from dataclasses import replace

from hdverify.claims.evidence import Evidence, undecided
from hdverify.language.statements import Scope
from hdverify.language.terms import MEANS, Term
from hdverify.prover.closed_binders import EXTREMA, has_extremum, has_limit, with_open_ends
from hdverify.prover.convergence import converges
from hdverify.prover.problem import Problem
from hdverify.prover.scopes import inside
from hdverify.prover.unfolding import unfolded

# Whether a binder provably has a value throughout a problem's `space`, under its hypotheses.
# Its arguments and its body are known to be defined, and the body's means are worked out.
EXISTS: dict[str, Callable[[Term, Problem], bool]] = {
    **dict.fromkeys(("integral", "sum"), converges),
    "limit": has_limit,
    **dict.fromkeys(EXTREMA, has_extremum),
}
_ADVICE = "The body of a binder must be defined all over its range."


def without_scopes(problem: Problem) -> Problem:
    needs = tuple(need for need in problem.requirements if not isinstance(need, Scope))
    return replace(problem, requirements=needs)


def doubt_of_binders(
    problem: Problem, doubt_of_domain: Callable[[Problem], Evidence | None]
) -> Evidence | None:
    """Evidence that a binder may have no value, or None if each provably has one."""
    for index, scope in enumerate(problem.requirements):
        if not isinstance(scope, Scope):
            continue
        binder = scope.binder
        before = without_scopes(replace(problem, requirements=problem.requirements[:index]))
        random = any(end.free.intersection(problem.normals) for end in binder.args[1:])
        if random and any(operator.has(*MEANS) for operator in scope.operators):
            return undecided("Not decided: a binder with a random end holds an expectation.")
        inner = replace(
            inside(before, with_open_ends(binder, before)),
            requirements=scope.needs,
            operators=scope.operators,
            advice=_ADVICE,
        )
        inner = replace(inner, requirements=inner.unsettled(*inner.requirements))
        if (doubt := doubt_of_binders(inner, doubt_of_domain)) is None:
            doubt = doubt_of_domain(without_scopes(inner))
        if doubt is not None:
            return replace(doubt, point={})
        binder = unfolded(binder, before)
        if binder.op not in EXISTS or not EXISTS[binder.op](binder, before):
            return undecided(
                f"The formula could not be shown to be defined: it may be that {scope.text}."
            )
    return None
