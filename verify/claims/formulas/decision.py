"""From a problem to evidence: a proof if one is found, a counterexample, or a fruitless search."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any

from hdverify.calculus.means import OutOfReach
from hdverify.claims.claim import BadPoint
from hdverify.claims.evidence import Basis, Evidence, Finding, Origin, undecided
from hdverify.claims.formulas import findings
from hdverify.claims.formulas.existence import doubt_of_binders, without_scopes
from hdverify.claims.planting import planted_error
from hdverify.claims.search.descent import descend
from hdverify.claims.search.sampling import Found, Search
from hdverify.language.functions import fraction
from hdverify.language.ranges import Point, Range, read_number
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import call, number
from hdverify.prover.closed_binders import with_closed_binders
from hdverify.prover.crosscheck import disagreement
from hdverify.prover.degenerate import holds_where_degenerate
from hdverify.prover.enumeration import doubtful_points, is_finite, possible_point
from hdverify.prover.equations import cases
from hdverify.prover.goals import Step
from hdverify.prover.points import Judge, Reading, State
from hdverify.prover.posing import about
from hdverify.prover.problem import ABOUT, Problem, is_polynomial
from hdverify.prover.proofs import WORK, Prover
from hdverify.prover.unfolding import differentiate, integrate
from hdverify.timeouts import time_limit

SECONDS = 120  # of processor time. Budgets of work end the search long before, as a rule.
FIRST_POINTS, MORE_POINTS, DRAWS = 200, 2000, 200
SEARCH_WORK = 400_000
MOST_TIES = 50  # points of a finite domain that get the last resort in vain
LEAST_POINTS = 20  # that a search must test before it supports a formula
_NO_POINT = "The search found no point that satisfies the hypotheses."


def settle(problem: Problem, seed: int) -> Evidence:
    """The evidence on a problem's whole domain."""
    try:
        with time_limit(SECONDS):
            problem = with_closed_binders(problem)
            if (doubt := doubt_of_binders(problem, lambda p: doubt_of_domain(p, seed))) is not None:
                return doubt
            return _by_cases(differentiate(_planted(without_scopes(problem))), seed)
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


def _by_cases(problem: Problem, seed: int) -> Evidence:
    """The worst evidence among the ways in which the equations among the hypotheses hold."""
    parts, found = cases(problem), list[Evidence]()
    # Roots can be harder than the equations that they solve.
    unsolved = Prover(problem.ranges, problem.hypotheses)
    roots = any(not is_polynomial(x) for part in parts for x in part.solved.values())

    @cache
    def otherwise() -> list[Step]:
        proved = roots and all(unsolved.proves(claim, work=0) for claim in problem.claims)
        return unsolved.proofs if proved else []

    for part in parts:
        found.append(_on_case(part, seed, otherwise, needs_point=True))
        if found[-1].finding == Finding.CONTRADICTS:
            return found[-1]
    if any(item.finding == Finding.AGREES for item in found):
        found = [
            _on_case(part, seed, otherwise, needs_point=False) if e.summary == _NO_POINT else e
            for part, e in zip(parts, found, strict=True)
        ]
    found = [item for item in found if item.finding != Finding.EMPTY] or [findings.vacuous()]
    worst = min(found, key=lambda e: (e.finding == Finding.AGREES, e.basis == Basis.PROOF))
    if len(found) == 1 or worst.finding != Finding.AGREES:
        return worst
    others = "others are proved" if worst.basis == Basis.PROOF else "others hold as well"
    summary = f"{worst.summary} The equations leave {len(found)} cases, and the {others}."
    return replace(worst, summary=summary)


def _on_case(
    original: Problem, seed: int, otherwise: Callable[[], list[Step]], *, needs_point: bool
) -> Evidence:
    closed, forms = integrate(original)
    if (doubt := _undefined(closed, seed, inside_means=True)) is not None:
        return doubt
    judge = Judge(closed, original)
    search = Search(closed.ranges, judge, seed)
    try:
        evidence = _doubt_of_point(search, judge) if needs_point else None
        evidence = _examine(search, judge, otherwise) if evidence is None else evidence
    except Found as found:
        evidence = findings.counterexample(judge, found.reading)
    points = [r.point for r in search.having(State.FAILS, State.HOLDS, State.TIED)]
    if mismatch := disagreement(forms, points):
        evidence = undecided(mismatch)
    return replace(evidence, steps=[*(s for form in forms for s in form.steps()), *evidence.steps])


def doubt_of_domain(problem: Problem, seed: int) -> Evidence | None:
    """Evidence that a requirement may fail somewhere, or None if they provably all hold."""
    for part, inside_means in itertools.product(cases(differentiate(problem)), (True, False)):
        if (doubt := _undefined(integrate(part)[0], seed, inside_means=inside_means)) is not None:
            return doubt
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


def settle_at(problem: Problem, typed: Mapping[str, Any]) -> Evidence:
    """The evidence at one point. An equation among the hypotheses may supply some of its values."""
    point = read_point(problem, typed)
    try:
        with time_limit(SECONDS):
            ranges = {**problem.ranges, **{name: Range(x, x) for name, x in point.items()}}
            thin = with_closed_binders(replace(problem, ranges=ranges))
            problem = replace(thin, ranges=problem.ranges)
            if (doubt := doubt_of_binders(thin, lambda p: doubt_of_domain(p, 0))) is not None:
                return doubt
            found = []
            for original, at in _completions(differentiate(without_scopes(problem)), point, typed):
                judge = Judge(integrate(original)[0], original)
                if (reading := judge.read(at, patient=True)).state != State.OUTSIDE:
                    here = replace(judge.problem, ranges={name: ranges[name] for name in at})
                    doubt = _undefined(here, 0, inside_means=True)
                    found.append(findings.at_point(judge, reading) if doubt is None else doubt)
    except (OutOfReach, TimeoutError) as error:
        return undecided(f"Not decided: {error}.")
    if not found:
        raise BadPoint("these values do not satisfy the hypotheses")
    return min(found, key=lambda e: (e.finding != Finding.CONTRADICTS, e.finding == Finding.AGREES))


def read_point(problem: Problem, typed: Mapping[str, Any]) -> Point:
    """The values that are typed exactly."""
    point = {}
    for name, span in problem.ranges.items():
        if not str(typed.get(name, ABOUT)).endswith(ABOUT):
            try:
                with about(name):
                    point[name] = read_number(typed[name])
            except ValueError as error:
                raise BadPoint(str(error)) from None
            if point[name] not in span:
                raise BadPoint(f"{name} = {typed[name]} is outside its domain, {span}")
    return point


def _completions(
    problem: Problem, point: Point, typed: Mapping[str, Any]
) -> Iterator[tuple[Problem, Point]]:
    """Each solution of the equations for the other values, that has the digits which are typed."""
    if point.keys() == problem.ranges.keys():
        yield problem, point
        return
    for part in cases(problem.fix({name: number(x) for name, x in point.items()})):
        for name in part.ranges:
            raise BadPoint(f"a{'n exact' * (name in typed)} value for {name} is missing")
        values = part.complete({})
        if all(_begins(values.get(s, ""), x) for s, x in typed.items() if s not in point):
            yield part, {}


def _begins(value: object, typed: str) -> bool:
    """Whether the value is within one unit in the last place of what is typed."""
    try:
        short = Decimal(typed.removesuffix(ABOUT))
        top, _, bottom = str(value).removesuffix(ABOUT).partition("/")
        unit = Decimal(1).scaleb(max(int(short.as_tuple().exponent), short.adjusted() - 9))
        return abs(Decimal(top) / Decimal(bottom or 1) - short) <= unit
    except (ArithmeticError, ValueError):
        return False


def _doubt_of_point(search: Search, judge: Judge) -> Evidence | None:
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


def _examine(search: Search, judge: Judge, otherwise: Callable[[], list[Step]]) -> Evidence:
    """`otherwise` tries for a proof of the claims by another route."""
    problem, finite, seed = judge.problem, is_finite(judge.problem), search.seed
    if undefined := search.having(State.UNDEFINED):
        doubt: Evidence | None = findings.undefined(problem, search.shortened(undefined[0]))
    else:
        doubt = _undefined(problem, seed, inside_means=False)
    hypotheses = (*problem.hypotheses, *problem.provisos)
    prover = Prover(problem.ranges, hypotheses, search.visit, problem.requirements)
    goals = list(problem.claims)

    as_typed = dict(zip(problem.claims, judge.original.claims, strict=True))

    def proves(goal: Clause, work: int) -> bool:
        """A closed form can hide what is plain from the integrands."""
        forms = dict.fromkeys((goal, as_typed[goal]))
        return any(prover.proves(form, work=work) for form in forms)

    def proof(work: int) -> Evidence | None:
        while doubt is None and goals and proves(goals[0], work):
            goals.pop(0)
        if doubt is not None or goals or not holds_where_degenerate(problem, judge.original):
            return None
        return findings.proof(problem, prover.proofs)

    if (evidence := proof(WORK // 8)) is not None:
        return evidence
    if doubt is None and otherwise():
        return findings.proof(problem, otherwise())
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


def _undefined(problem: Problem, seed: int, *, inside_means: bool) -> Evidence | None:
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
        prover = Prover(ranges, problem.hypotheses, witness.visit, needs[:index])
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
