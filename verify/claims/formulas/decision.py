"""From a problem to evidence: a proof if one is found, a counterexample, or a fruitless search."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hdverify.claims.claim import BadPoint
from hdverify.claims.evidence import Evidence, undecided
from hdverify.claims.formulas import findings
from hdverify.claims.search.descent import descend
from hdverify.claims.search.sampling import Found, Search
from hdverify.language.printing import latex
from hdverify.language.ranges import Range, read_number
from hdverify.prover.crosscheck import disagreement
from hdverify.prover.points import Judge, Reading, State
from hdverify.prover.posing import about
from hdverify.prover.problem import Problem
from hdverify.prover.proofs import WORK, Prover, zeros
from hdverify.prover.unfolding import OutOfReach, differentiate, integrate
from hdverify.timeouts import time_limit

SECONDS = 120  # of processor time. Budgets of work end the search long before, as a rule.
FIRST_POINTS, MORE_POINTS, DRAWS = 200, 2000, 200
SEARCH_WORK = 400_000
LEAST_POINTS = 20  # that a search must test before it supports a formula


def settle(problem: Problem, seed: int) -> Evidence:
    """The evidence on a problem's whole domain."""
    try:
        with time_limit(SECONDS):
            original = differentiate(problem).with_equations_solved()
            closed, derivations = integrate(original)
            if doubt := _undefined(closed, seed, inside_means=True):
                return doubt
            judge = Judge(closed, original)
            search = Search(closed.ranges, judge, seed)
            try:
                evidence = _examine(search, judge, seed)
            except Found as found:
                evidence = findings.counterexample(judge, found.reading)
            points = [r.point for r in search.having(State.FAILS, State.HOLDS, State.TIED)]
            if mismatch := disagreement(derivations, points):
                evidence = undecided(mismatch)
    except (OutOfReach, TimeoutError) as error:
        return undecided(f"Not decided: {error}.")
    steps = [(step.rule, latex(step.expression)) for found in derivations for step in found.steps]
    return replace(evidence, steps=steps)


def settle_at(problem: Problem, typed: Mapping[str, Any]) -> Evidence:
    """The evidence at one point, given by the values of all the variables."""
    point = {}
    for symbol, span in problem.ranges.items():
        if symbol.name not in typed:
            raise BadPoint(f"a value for {symbol} is missing")
        try:
            with about(symbol.name):
                point[symbol] = read_number(typed[symbol.name])
        except ValueError as error:
            raise BadPoint(str(error)) from None
        if point[symbol] not in span:
            raise BadPoint(f"{symbol} = {typed[symbol.name]} is outside its domain, {span}")
    try:
        with time_limit(SECONDS):
            original = differentiate(problem)
            judge = Judge(integrate(original)[0], original)
            reading = judge.read(point, patient=True)
            if reading.state == State.OUTSIDE:
                raise BadPoint("these values do not satisfy the hypotheses")
            here = replace(judge.problem, ranges={s: Range(x, x) for s, x in point.items()})
            return _undefined(here, 0, inside_means=True) or findings.at_point(judge, reading)
    except (OutOfReach, TimeoutError) as error:
        return undecided(f"Not decided: {error}.")


def _examine(search: Search, judge: Judge, seed: int) -> Evidence:
    """A first search comes before any proof: it is cheap, and it cross-checks sympy."""
    problem = judge.problem
    search.sample(FIRST_POINTS, SEARCH_WORK // 4)
    if not _inside(search, problem):
        exact = not (problem.provisos and any(c.has_mean for c in judge.original.hypotheses))
        if exact and Prover(problem.ranges, problem.hypotheses, search.visit).finds_no_point():
            return findings.vacuous()
        search.sample(MORE_POINTS, SEARCH_WORK)
        descend(search, SEARCH_WORK)
        if not _inside(search, problem):
            return undecided("The search found no point that satisfies the hypotheses.")
    if undefined := search.having(State.UNDEFINED):
        doubt: Evidence | None = findings.undefined(problem, search.shortened(undefined[0]))
    else:
        doubt = _undefined(problem, seed, inside_means=False)
    prover = Prover(problem.ranges, (*problem.hypotheses, *problem.provisos), search.visit)
    if (
        doubt is None
        and all(prover.proves(claim) for claim in problem.claims)
        and _holds_where_degenerate(problem, judge.original)
    ):
        return findings.proof(problem, used_intervals=prover.used_intervals)
    search.draw(DRAWS // max(1, len(problem.ranges)), SEARCH_WORK // 8)
    search.sample(MORE_POINTS, SEARCH_WORK // 2)
    descend(search, SEARCH_WORK, [prover.stuck] if prover.stuck else [])
    if doubt is not None:
        return doubt
    if prover.pinch:
        return findings.pinched(prover.pinch)
    size = math.prod(min(span.count, LEAST_POINTS) for span in problem.ranges.values())
    return findings.fruitless(search, judge, least=min(LEAST_POINTS, size))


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
        used = [normal for normal in problem.normals if normal in need.symbols]
        if bool(used) != inside_means:
            continue
        ranges = {**problem.ranges, **dict.fromkeys(used, Range(None, None))}
        part = replace(problem, ranges=ranges, requirements=needs[:index], claims=(need,))
        part = replace(part, provisos=())
        witness = Search(ranges, Judge(part, part), seed)
        prover = Prover(ranges, problem.hypotheses, witness.visit)
        try:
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


def _holds_where_degenerate(problem: Problem, original: Problem, depth: int = 3) -> bool:
    """Prove the claims again wherever a closed form does not apply, as at a variance of zero."""
    for proviso in problem.provisos:
        prover = Prover(problem.ranges, [c for c in original.hypotheses if not c.has_mean])
        if prover.proves(proviso, work=WORK // 50):
            continue
        (gap, relation), *_ = proviso.options
        cases = zeros(gap) if relation == "!=" and depth else None
        if cases is None:
            return False
        for values in cases:
            try:
                fixed = original.fix(values)
                case, _ = integrate(fixed)
            except OutOfReach:
                return False
            ranges = {**case.ranges, **dict.fromkeys(case.normals, Range(None, None))}
            prover = Prover(ranges, (*case.hypotheses, *case.provisos))
            if not (
                all(prover.proves(c, work=WORK // 5) for c in case.requirements + case.claims)
                and _holds_where_degenerate(case, fixed, depth - 1)
            ):
                return False
    return True
