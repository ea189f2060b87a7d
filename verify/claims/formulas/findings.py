"""The evidence that each outcome of checking a formula earns, in words."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import replace

from flint import arb, ctx

from hdverify.arithmetic.rational_functions import is_zero
from hdverify.claims.evidence import WORST_FIRST, Basis, Evidence, Finding, undecided
from hdverify.claims.search.sampling import Search
from hdverify.language.functions import Number
from hdverify.language.ranges import Point, describe, rounded, written
from hdverify.language.statements import Clause, kinks
from hdverify.prover import narration
from hdverify.prover.goals import Step
from hdverify.prover.lemmas import Citation
from hdverify.prover.points import Judge, Reading, State
from hdverify.prover.problem import Problem


def at(problem: Problem, point: Point, word: str = "at") -> str:
    values = ", ".join(f"{name} = {x}" for name, x in problem.complete(point).items())
    return f" {word} {values}" if values else ""


def proof(problem: Problem, proofs: Sequence[Step] = ()) -> Evidence:
    """Without `proofs`, it went through a finite domain."""
    how = narration.method(proofs) if proofs else "at every point"
    where = ", ".join(f"{name} in {span}" for name, span in problem.ranges.items())
    reasons = (step.reason for step in narration.walk(proofs))
    lemmas = list(dict.fromkeys(r.lemma for r in reasons if isinstance(r, Citation)))
    how += f", using {' and '.join(lemmas)}" if lemmas else ""
    return Evidence(
        finding=Finding.AGREES,
        basis=Basis.PROOF,
        summary=f"Proved {how}{f', for {where}' if where else ''}.",
        values={"uses": lemmas} if lemmas else {},
        steps=[(sentence, "") for sentence in narration.sentences(proofs)],
    )


def vacuous() -> Evidence:
    summary = "No point of the ranges satisfies the hypotheses."
    return Evidence(finding=Finding.EMPTY, basis=Basis.PROOF, summary=summary)


def worst(cases: Sequence[Evidence]) -> Evidence:
    """Of the evidence on each case that the equations among the hypotheses leave."""
    cases = [case for case in cases if case.finding != Finding.EMPTY] or [vacuous()]
    found = min(
        cases, key=lambda case: (WORST_FIRST.index(case.finding), case.basis == Basis.PROOF)
    )
    if len(cases) == 1 or found.finding != Finding.AGREES:
        return found
    others = "are proved" if found.basis == Basis.PROOF else "hold as well"
    summary = f"{found.summary} The equations leave {len(cases)} cases, and the others {others}."
    lemmas = list(dict.fromkeys(name for case in cases for name in case.values.get("uses", ())))
    return replace(
        found, summary=summary, values={**found.values, **({"uses": lemmas} if lemmas else {})}
    )


def counterexample(judge: Judge, reading: Reading) -> Evidence:
    assert reading.clause is not None
    how = "by quadrature at two resolutions" if reading.estimated else "in exact or ball arithmetic"
    return Evidence(
        finding=Finding.CONTRADICTS,
        basis=Basis.BOUNDED if reading.estimated else Basis.EXACT,
        summary=f"{reading.clause.text} fails: {_sides(judge, reading)}, confirmed {how}.",
        slack=reading.slack,
        point=judge.problem.complete(reading.point),
    )


def _sides(judge: Judge, reading: Reading) -> str:
    """Both sides, to as many digits as it takes to tell them apart."""
    left, right, difference = judge.sides(reading)
    words = reading.clause.text if reading.clause and "inf" not in judge.original.ranges else ""
    if re.fullmatch(r"(?s)limit\b.*==[-\s]*inf", words):  # read as that atan(f) tends to pi/2
        with ctx.workprec(2048):
            value, infinite = arb(left).tan(), "inf" if left > 0 else "-inf"
        return f"the limit is {_digits(value, 6) if value.is_finite() else infinite}"
    if not abs(difference) > 0:
        verb = "are about" if reading.state == State.TIED or reading.estimated else "are"
        if reading.state == State.FAILS and not difference == 0:  # noqa: SIM201  # a ball
            return f"both sides are near {_digits(left, 6)}, and provably differ"
        return f"both sides {verb} {_digits(left, 6)}"
    ratio = abs(arb(difference)) / (abs(left) + abs(right))
    for digits in (6, 9, 12):
        if ratio > 10.0 ** (2 - digits):
            a, b = _digits(left, digits), _digits(right, digits)
            return f"the left side is {a} and the right side {b}"
    return (
        f"both sides are near {_digits(left, 6)}, and left minus right is {_digits(difference, 3)}"
    )


def _digits(x: Number, digits: int) -> str:
    if not isinstance(x, arb) and rounded(x, digits) == x:
        return str(written(x))
    with ctx.workprec(256):
        return arb(x).str(digits, radius=False) if not arb(x).contains(0) else "0"


def undefined(problem: Problem, reading: Reading, *, certain: bool = True) -> Evidence:
    assert reading.clause is not None
    point = reading.point
    if reading.state == State.UNKNOWN:
        point = {name: rounded(x, 10) for name, x in point.items()}
        near = f" near {describe(point)}" if point else ""
        summary = f"The formula could not be shown to be defined: it may be that{near} "
        summary += f"{reading.clause.text}."
        problem = replace(problem, solved={})
    else:
        verb = "is" if certain and " may " not in reading.clause.text else "may be"
        summary = f"The formula {verb} undefined{at(problem, point)}: {reading.clause.text}."
    if point and point.keys().isdisjoint(problem.normals):
        summary += f" {problem.advice}"
    return replace(undecided(summary), point=problem.complete(point))


def pinched(point: Point) -> Evidence:
    near = describe({name: rounded(x, 10) for name, x in point.items()})
    return undecided(
        f"No counterexample was found, but near {near} the two sides meet or jump, at a point "
        "that no fraction hits. The statement may fail there."
    )


def at_point(judge: Judge, reading: Reading) -> Evidence:
    if reading.state == State.FAILS:
        return counterexample(judge, reading)
    if reading.state == State.UNDEFINED:
        return undefined(judge.problem, reading)
    place = at(judge.problem, reading.point)
    if reading.state == State.UNKNOWN:
        return undecided(f"The formula could not be evaluated accurately enough{place}.")
    exact = reading.state == State.HOLDS and not reading.estimated
    return Evidence(
        finding=Finding.AGREES,
        basis=Basis.EXACT if exact else Basis.BOUNDED,
        summary=f"It holds{place}: {_sides(judge, reading)}.",
        slack=reading.slack,
        sensitivity=reading.sensitivity,
    )


def _unsolved(problem: Problem) -> Clause | None:
    """A hypothesis that is an equation in a real variable, and so holds on a thin set."""
    real = {name for name, span in problem.ranges.items() if span.count > 1 and not span.whole}
    thin = (
        clause
        for clause in problem.hypotheses
        for gap, relation in clause.options[:1]
        if relation == "==" and len(clause.options) == 1 and gap.free & real
        if not (kinks(gap) or gap.has("floor") or is_zero(gap))
    )
    return next(thin, None)


def fruitless(search: Search, judge: Judge, *, least: float) -> Evidence:
    """Support, if enough points were tested and most could be evaluated."""
    problem = judge.problem
    tested, unknown = search.having(State.HOLDS, State.TIED), search.having(State.UNKNOWN)
    for reading in search.having(State.UNDEFINED)[:1]:
        return undefined(problem, reading)
    if len(tested) < max(least, len(unknown), 1):
        return undecided(
            f"No proof and no counterexample was found, but only {len(tested)} points could be "
            f"tested: {len(search.having(State.OUTSIDE))} failed the hypotheses, and at "
            f"{len(unknown)} the two sides could not be told apart or evaluated."
        )
    if (equation := _unsolved(problem)) is not None:
        return undecided(
            f"No counterexample was found, but {equation.text or 'an equation'} could not be "
            "solved, so the search met only the few points at which fractions satisfy it."
        )
    if search.doubts:
        return undecided(f"No counterexample was found. {search.doubts[0]}")
    if not problem.ranges:
        return at_point(judge, tested[0])
    closest = min(tested, key=lambda reading: reading.slack)
    summary = (
        f"No proof was found, and no counterexample at {len(tested)} points: corners, tails, "
        "many magnitudes and the minima of the slack. "
    )
    ties = [reading.accuracy for reading in tested if reading.state == State.TIED]
    if ties and all(claim.options[0].relation == "==" for claim in problem.claims):
        typical, worst = (max(f(ties), 1e-300) for f in (statistics.median, max))
        summary += f"The sides agree to {typical:.0e} at the median, and {worst:.0e} at worst."
    else:
        near = {name: rounded(x, 6) for name, x in closest.point.items()}
        summary += f"The least relative slack is {closest.slack:.3g},{at(problem, near, 'near')}."
    blind = search.blind_part()
    powers = [reading.sensitivity for reading in tested if reading.sensitivity is not None]
    return Evidence(
        finding=Finding.AGREES,
        basis=Basis.BOUNDED,
        summary=f"{summary} {blind}".strip(),
        values={"points": len(tested), "unevaluated": len(unknown)}
        | ({"blind": blind} if blind else {}),
        sensitivity=min(powers, default=None),
        slack=closest.slack,
    )
