"""From a problem to evidence: a proof if one is found, a counterexample, or a fruitless search."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hdverify.calculus.means import OutOfReach
from hdverify.claims.claim import BadPoint
from hdverify.claims.evidence import Evidence, undecided
from hdverify.claims.formulas import findings
from hdverify.claims.formulas.existence import doubt_of_binders, without_scopes
from hdverify.claims.planting import planted_error
from hdverify.claims.search.descent import descend
from hdverify.claims.search.sampling import Found, Search
from hdverify.language.functions import fraction
from hdverify.language.ranges import Range, read_number
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import call
from hdverify.prover.crosscheck import disagreement
from hdverify.prover.degenerate import holds_where_degenerate
from hdverify.prover.enumeration import doubtful_points, is_finite, possible_point
from hdverify.prover.points import Judge, Reading, State
from hdverify.prover.posing import about
from hdverify.prover.problem import Problem
from hdverify.prover.proofs import WORK, Prover
from hdverify.prover.unfolding import differentiate, integrate
from hdverify.timeouts import time_limit

SECONDS = 120  # of processor time. Budgets of work end the search long before, as a rule.
FIRST_POINTS, MORE_POINTS, DRAWS = 200, 2000, 200
SEARCH_WORK = 400_000
MOST_TIES = 50  # points of a finite domain that get the last resort in vain
LEAST_POINTS = 20  # that a search must test before it supports a formula


def settle(problem: Problem, seed: int) -> Evidence:
    """The evidence on a problem's whole domain."""
    try:
        with time_limit(SECONDS):
            if (doubt := doubt_of_binders(problem, lambda p: doubt_of_domain(p, seed))) is not None:
                return doubt
            original = differentiate(_planted(without_scopes(problem))).with_equations_solved()
            closed, forms = integrate(original)
            if (doubt := _undefined(closed, seed, inside_means=True)) is not None:
                return doubt
            judge = Judge(closed, original)
            search = Search(closed.ranges, judge, seed)
            try:
                evidence = _examine(search, judge, seed)
            except Found as found:
                evidence = findings.counterexample(judge, found.reading)
            points = [r.point for r in search.having(State.FAILS, State.HOLDS, State.TIED)]
            if mismatch := disagreement(forms, points):
                evidence = undecided(mismatch)
    except (OutOfReach, TimeoutError) as error:
        return undecided(f"Not decided: {error}.")
    return replace(evidence, steps=[step for form in forms for step in form.steps()])


def doubt_of_domain(problem: Problem, seed: int) -> Evidence | None:
    """Evidence that a requirement may fail somewhere, or None if they provably all hold."""
    closed, _ = integrate(differentiate(problem).with_equations_solved())
    doubt = _undefined(closed, seed, inside_means=True)
    return _undefined(closed, seed, inside_means=False) if doubt is None else doubt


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
    """The evidence at one point, given by the values of all the variables."""
    point = {}
    for name, span in problem.ranges.items():
        if name not in typed:
            raise BadPoint(f"a value for {name} is missing")
        try:
            with about(name):
                point[name] = read_number(typed[name])
        except ValueError as error:
            raise BadPoint(str(error)) from None
        if point[name] not in span:
            raise BadPoint(f"{name} = {typed[name]} is outside its domain, {span}")
    try:
        with time_limit(SECONDS):
            thin = replace(problem, ranges={s: Range(x, x) for s, x in point.items()})
            if (doubt := doubt_of_binders(thin, lambda p: doubt_of_domain(p, 0))) is not None:
                return doubt
            original = differentiate(without_scopes(problem))
            judge = Judge(integrate(original)[0], original)
            reading = judge.read(point, patient=True)
            if reading.state == State.OUTSIDE:
                raise BadPoint("these values do not satisfy the hypotheses")
            here = replace(judge.problem, ranges=thin.ranges)
            doubt = _undefined(here, 0, inside_means=True)
            return findings.at_point(judge, reading) if doubt is None else doubt
    except (OutOfReach, TimeoutError) as error:
        return undecided(f"Not decided: {error}.")


def _examine(search: Search, judge: Judge, seed: int) -> Evidence:
    """A first search comes before any proof: it is cheap, and shows that the domain has a point."""
    problem, finite = judge.problem, is_finite(judge.problem)
    search.sample(FIRST_POINTS, SEARCH_WORK // 4)
    if not _inside(search, problem):
        exact = not (problem.provisos and any(c.has_binder for c in judge.original.hypotheses))
        if exact and Prover(problem.ranges, problem.hypotheses, search.visit).finds_no_point():
            return findings.vacuous()
        if finite:
            if (point := possible_point(problem)) is None:
                return findings.vacuous()
            search.visit(point)
        search.sample(MORE_POINTS, SEARCH_WORK)
        descend(search, SEARCH_WORK)
        if not _inside(search, problem):
            return undecided("The search found no point that satisfies the hypotheses.")
    if undefined := search.having(State.UNDEFINED):
        doubt: Evidence | None = findings.undefined(problem, search.shortened(undefined[0]))
    else:
        doubt = _undefined(problem, seed, inside_means=False)
    hypotheses = (*problem.hypotheses, *problem.provisos)
    prover = Prover(problem.ranges, hypotheses, search.visit, problem.requirements)
    goals = list(problem.claims)

    def proof(work: int) -> Evidence | None:
        while doubt is None and goals and prover.proves(goals[0], work=work):
            goals.pop(0)
        if doubt is not None or goals or not holds_where_degenerate(problem, judge.original):
            return None
        how = "with interval arithmetic" if prover.used_intervals else "by algebra"
        return findings.proof(problem, how)

    if (evidence := proof(WORK // 15)) is not None:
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
    return None if unsettled else findings.proof(problem, "at every point")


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
