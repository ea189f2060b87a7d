"""From a problem to evidence: a proof if one is found, a counterexample, or a fruitless search."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from hdverify.arithmetic.intervals import Box
from hdverify.calculus.means import OutOfReach
from hdverify.claims.evidence import Evidence, Finding, Origin, undecided
from hdverify.claims.formulas import findings
from hdverify.claims.formulas.existence import doubt_of_binders, without_scopes
from hdverify.claims.planting import planted_error
from hdverify.claims.search.descent import descend
from hdverify.claims.search.sampling import Found, Search
from hdverify.language.dependence import is_polynomial
from hdverify.language.functions import fraction
from hdverify.language.ranges import Range
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import call
from hdverify.prover.closed_binders import with_closed_binders
from hdverify.prover.crosscheck import disagreement
from hdverify.prover.degenerate import holds_where_degenerate
from hdverify.prover.enumeration import doubtful_points, is_finite, possible_point
from hdverify.prover.equations import cases
from hdverify.prover.goals import Rule
from hdverify.prover.points import Judge, Reading, State
from hdverify.prover.problem import Problem
from hdverify.prover.proofs import WORK, Prover
from hdverify.prover.unfolding import differentiate, integrate
from hdverify.timeouts import time_limit

SECONDS = 120  # of processor time. Budgets of work end the search long before, as a rule.
FIRST_POINTS, MORE_POINTS, DRAWS = 200, 2000, 200
SEARCH_WORK = 400_000
MOST_TIES = 50  # points of a finite domain that get the last resort in vain
LEAST_POINTS = 20  # that a search must test before it supports a formula
_NO_POINT = "The search found no point that satisfies the hypotheses."
_DEGENERATE = "The formula could not be shown to be defined where a closed form does not apply."


@dataclass(frozen=True)
class Aids:
    """Further `rules` of proof, and a route to a proof that is tried first, with so much work.

    Unless `direct`, the claims themselves are tried only by algebra.
    """

    rules: Sequence[Rule] = ()
    route: Callable[[Search, int], Evidence | None] | None = None
    direct: bool = True


def settle(problem: Problem, seed: int, aids: Aids | None = None) -> Evidence:
    """The evidence on a problem's whole domain."""
    return prepared(problem, seed, lambda ready: by_cases(_planted(ready), seed, aids or Aids()))


def prepared(
    problem: Problem, seed: int, then: Callable[[Problem], Evidence], within: Box | None = None
) -> Evidence:
    """Show that each binder has a value, `within` these ranges, and go on without derivatives."""
    try:
        with time_limit(SECONDS):
            part = with_closed_binders(replace(problem, ranges=within or problem.ranges))
            if (doubt := doubt_of_binders(part, lambda p: doubt_of_domain(p, seed))) is not None:
                return doubt
            return then(differentiate(without_scopes(replace(part, ranges=problem.ranges))))
    except (OutOfReach, TimeoutError) as error:
        return undecided(f"Not decided: {error}.")


def link_by_link(problem: Problem, decide: Callable[[Problem], Evidence]) -> Iterator[Evidence]:
    """The evidence on each link of a chain, which names the link."""
    for index, link in enumerate(problem.claims):
        evidence = decide(replace(problem, claims=(link,)))
        if len(problem.claims) > 1:
            named = evidence.summary.startswith(link.text)
            summary = evidence.summary if named else f"{link.text}: {evidence.summary}"
            evidence = replace(evidence, summary=summary, origin=Origin("link", "", index, 0, ""))
        yield evidence


def by_cases(problem: Problem, seed: int, aids: Aids) -> Evidence:
    """The worst evidence among the ways in which the equations among the hypotheses hold."""
    parts, found = cases(problem), list[Evidence]()

    @cache
    def unsolved() -> Evidence | None:
        """Roots can be harder than the equations that they solve."""
        prover = Prover(problem.ranges, problem.hypotheses, rules=aids.rules)
        proved = all(prover.proves(claim, work=0) for claim in problem.claims)
        return findings.proof(problem, prover.proofs) if proved else None

    if not all(is_polynomial(x) for part in parts for x in part.solved.values()):
        aids = replace(aids, route=aids.route or (lambda *_: unsolved()))
    for part in parts:
        found.append(_on_case(part, seed, aids, needs_point=True))
        if found[-1].finding == Finding.CONTRADICTS:
            return found[-1]
    if any(item.finding == Finding.AGREES for item in found):
        found = [
            _on_case(part, seed, aids, needs_point=False) if e.summary == _NO_POINT else e
            for part, e in zip(parts, found, strict=True)
        ]
    return findings.worst(found)


def _on_case(original: Problem, seed: int, aids: Aids, *, needs_point: bool) -> Evidence:
    closed, forms = integrate(original)
    if (doubt := doubt_of_needs(closed, seed, inside_means=True)) is not None:
        return doubt
    judge = Judge(closed, original)
    search = Search(closed.ranges, judge, seed)
    try:
        evidence = doubt_of_point(search, judge) if needs_point else None
        evidence = _examine(search, judge, aids) if evidence is None else evidence
    except Found as found:
        evidence = findings.counterexample(judge, found.reading)
    points = [r.point for r in search.having(State.FAILS, State.HOLDS, State.TIED)]
    if mismatch := disagreement(forms, points):
        evidence = undecided(mismatch)
    return replace(evidence, steps=[*(s for form in forms for s in form.steps()), *evidence.steps])


def doubt_of_domain(problem: Problem, seed: int) -> Evidence | None:
    """Evidence that a requirement may fail somewhere, or None if they provably all hold."""
    for part in cases(differentiate(problem)):
        closed, _ = integrate(part)
        if (doubt := doubt_of_needs(closed, seed, inside_means=True)) is not None:
            return doubt
        if (doubt := _doubt_outside_means(closed, part, seed)) is not None:
            return doubt
    return None


def _doubt_outside_means(
    closed: Problem, original: Problem, seed: int, rules: Sequence[Rule] = ()
) -> Evidence | None:
    """What is required of a mean must also hold where its closed form does not apply."""
    if (doubt := doubt_of_needs(closed, seed, inside_means=False, rules=rules)) is not None:
        return doubt
    of_means = any(need.has_binder for need in original.requirements)
    if of_means and not holds_where_degenerate(closed, replace(original, claims=())):
        return undecided(_DEGENERATE)
    return None


def _planted(problem: Problem) -> Problem:
    """The problem with each right side tightened by the error that the engine plants, if any."""
    error = fraction(planted_error())

    def tightened(claim: Clause) -> Clause:
        ((gap, relation),), (left, right) = claim.options, claim.sides
        shift = call("abs", right) * error
        side = 1 if gap is left - right else -1
        return replace(
            claim, options=(Sign(gap - shift, relation),), sides=(left, right + side * shift)
        )

    return replace(problem, claims=tuple(map(tightened, problem.claims))) if error else problem


def doubt_of_point(search: Search, judge: Judge) -> Evidence | None:
    """A first search comes before any proof: it is cheap, and shows that the domain has a point."""
    problem = judge.problem
    search.sample(FIRST_POINTS, SEARCH_WORK // 4)
    if _inside(search, problem):
        return None
    exact = not (problem.provisos and any(c.has_binder for c in judge.original.hypotheses))
    if exact and Prover(problem.ranges, problem.hypotheses, search.visit).finds_no_point():
        return findings.vacuous()
    if is_finite(problem):
        if (point := possible_point(problem)) is None:
            return findings.vacuous()
        search.visit(point)
    search.sample(MORE_POINTS, SEARCH_WORK)
    descend(search, SEARCH_WORK)
    return None if _inside(search, problem) else undecided(_NO_POINT)


def _examine(search: Search, judge: Judge, aids: Aids) -> Evidence:
    problem, finite, seed = judge.problem, is_finite(judge.problem), search.seed
    if undefined := search.having(State.UNDEFINED):
        doubt: Evidence | None = findings.undefined(problem, search.shortened(undefined[0]))
    else:
        doubt = _doubt_outside_means(problem, judge.original, seed, aids.rules)
    hypotheses = (*problem.hypotheses, *problem.provisos)
    prover = Prover(problem.ranges, hypotheses, search.visit, problem.requirements, aids.rules)
    goals = list(problem.claims)

    as_typed = dict(zip(problem.claims, judge.original.claims, strict=True))
    unconditional = Prover(problem.ranges, problem.hypotheses, search.visit, (), aids.rules)
    everywhere: set[Clause] = set()  # proved with no closed form, and so without its provisos

    def proves(goal: Clause, work: int) -> bool:
        """A closed form can hide what is plain from the integrands, as Owen's T mostly does."""
        forms = dict.fromkeys((goal, typed := as_typed[goal]))
        hidden = typed != goal and any(sign.gap.has("owens_t") for sign in goal.options)
        if hidden and problem.hypotheses == judge.original.hypotheses:
            if unconditional.proves(typed, work=work):
                everywhere.add(typed)
                prover.proofs.append(unconditional.proofs[-1])
                return True
            del forms[typed]
        return any(prover.proves(form, work=work) for form in forms)

    def proof(work: int) -> Evidence | None:
        if doubt is None and aids.route and (routed := aids.route(search, work)) is not None:
            return routed
        while doubt is None and goals and proves(goals[0], work * aids.direct):
            goals.pop(0)
        left = tuple(claim for claim in judge.original.claims if claim not in everywhere)
        rest = replace(judge.original, claims=left)
        if doubt is not None or goals or not holds_where_degenerate(problem, rest):
            return None
        return findings.proof(problem, prover.proofs)

    if (evidence := proof(WORK // 8)) is not None:
        return evidence
    if finite and (evidence := _enumerated(search, judge)) is not None:
        return evidence
    search.draw(DRAWS // max(1, len(problem.ranges)), SEARCH_WORK // 8)
    search.sample(MORE_POINTS, SEARCH_WORK // 2)
    descend(search, SEARCH_WORK, [prover.stuck] if prover.stuck else [])
    if doubt is not None:
        return doubt
    if goals and (evidence := proof(WORK)) is not None:
        return evidence
    if prover.pinch:
        return findings.pinched(prover.pinch)
    size = math.prod(min(span.count, LEAST_POINTS) for span in problem.ranges.values())
    return findings.fruitless(search, judge, least=min(LEAST_POINTS, size))


def _enumerated(search: Search, judge: Judge) -> Evidence | None:
    """The evidence from every point of a finite domain, unless some could not be told."""
    problem, unsettled = judge.problem, 0
    limit = judge.work + 10 * SEARCH_WORK
    for point, seen_to_fail in doubtful_points(problem):
        if not seen_to_fail and (unsettled > MOST_TIES or judge.work > limit):
            unsettled += 1
            continue
        reading = judge.read(point, patient=True)
        if reading.state == State.FAILS:
            raise Found(search.shortened(reading))
        if reading.state == State.UNDEFINED:
            return findings.undefined(problem, reading)
        unsettled += reading.state not in (State.HOLDS, State.OUTSIDE) or reading.estimated
    return None if unsettled else findings.proof(problem)


def _inside(search: Search, problem: Problem) -> bool:
    """Whether some point is known to satisfy the hypotheses."""
    return any(
        reading.state != State.UNKNOWN or reading.clause in problem.claims
        for reading in search.readings.values()
        if reading.state != State.OUTSIDE
    )


def doubt_of_needs(
    problem: Problem, seed: int, *, inside_means: bool, rules: Sequence[Rule] = ()
) -> Evidence | None:
    """Evidence that the formula is, or may be, undefined somewhere. None if it provably is not.

    `inside_means` picks the requirements that involve a normal, or else all the others.
    """
    # An expectation whose closed form needs p > 0 diverges beyond.
    finite = [clause for clause in problem.provisos if clause.options[0].relation != "!="]
    needs = (*problem.requirements, *finite)
    for index, need in enumerate(needs):
        used = [normal for normal in problem.normals if normal in need.free]
        if bool(used) != inside_means:
            continue
        ranges = {**problem.ranges, **dict.fromkeys(used, Range(None, None))}
        part = replace(problem, ranges=ranges, requirements=needs[:index], claims=(need,))
        part = replace(part, provisos=())
        witness = Search(ranges, Judge(part, part), seed)
        known = () if need in finite else needs[:index]  # these may take the mean to be finite
        prover = Prover(ranges, problem.hypotheses, witness.visit, known, rules)
        try:
            if prover.proves(need, work=0):
                continue
            witness.sample(FIRST_POINTS // 3, SEARCH_WORK // 10)
            if prover.proves(need, work=WORK // 3):
                continue
            witness.sample(MORE_POINTS, SEARCH_WORK)
        except Found as found:
            return findings.undefined(problem, found.reading, certain=need not in finite)
        return findings.undefined(
            problem, Reading(State.UNKNOWN, prover.stuck, need), certain=False
        )
    return None
