"""Run claims, their controls and their replays."""

import json
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

from hdverify.claims.claim import BadPoint, Claim, Control, Point
from hdverify.claims.domains import contains
from hdverify.claims.evidence import Evidence, context, says_nothing
from hdverify.claims.planting import planting
from hdverify.claims.run import Run
from hdverify.claims.search.checks import search
from hdverify.claims.settling import settle
from hdverify.claims.strength import strongest
from hdverify.claims.verdicts import Outcome, Verdict, refutes, verdict
from hdverify.errors import explain, require_kind
from hdverify.language.ranges import Range

LEAST_PLANTED = 1e-12
_BLIND = "nowhere could this comparison have caught an error in its bound"
IN_A_PROOF = (1e-9, 1e-3, 0.1, 2.0)  # the errors tried in turn where none was measured


def run_claim(claim: Claim, run: Run | None = None) -> Outcome:
    """Check the `claim` on its whole domain, with the settings of `run`, and give its `Outcome`."""
    require_kind(Claim, claim=claim)
    require_kind(Run | None, run=run)
    return _judge(claim, _gather(claim, run or Run(), None), sampled=bool(claim.over))


def run_controls(
    claim: Claim, run: Run | None = None, outcome: Outcome | None = None
) -> list[tuple[Control, Outcome]]:
    """Check each planted error of the `claim`, and give pairs of a `Control` and its `Outcome`.

    All should be refuted. `run` holds the settings. If no control is written, the engine plants its
    own in a claim that holds and has a magnitude. For that it needs the claim's own `outcome`, and
    finds it if it is not given.
    """
    require_kind(Claim, claim=claim)
    require_kind(Run | None, run=run)
    require_kind(Outcome | None, outcome=outcome)
    run = run or Run()
    return written_controls(claim, run) or _engines_control(claim, run, outcome)


def written_controls(claim: Claim, run: Run) -> list[tuple[Control, Outcome]]:
    return [
        (control, _judge(claim, _gather(claim, run, control), sampled=bool(claim.over)))
        for control in claim.controls
        if control.profile in (None, run.profile)
    ]


def _engines_control(
    claim: Claim, run: Run, outcome: Outcome | None
) -> list[tuple[Control, Outcome]]:
    def planted(size: float) -> tuple[Control, Outcome]:
        error = Fraction(f"{size:.2g}")
        control = Control(f"a relative error of {size:.2g} in each bound", planted=float(error))
        with planting(error):
            stream = _gather(claim, run, None, hurry=True)
            return control, _judge(claim, stream, sampled=bool(claim.over))

    if claim.expect in ("refuted", "vacuous"):
        return []
    outcome = outcome or run_claim(claim, run)
    if outcome.sensitivity is not None:  # twice as much, for a test's trials are drawn afresh
        return [planted(max(2 * outcome.sensitivity, LEAST_PLANTED))]
    tried = map(planted, IN_A_PROOF if outcome.verdict == Verdict.PROVED else ())
    return list(islice((pair for pair in tried if pair[1].verdict == Verdict.REFUTED), 1))


def replay(claim: Claim, run: Run, typed: Mapping[str, str]) -> Outcome:
    """Check the claim at the values that a user typed."""
    points = _points(claim, typed)
    evidence = (item for point in points for item in settle(claim, run, point, {}))
    return _judge(claim, evidence, sampled=True)


def _gather(
    claim: Claim, run: Run, control: Control | None, *, hurry: bool = False
) -> Iterator[Evidence]:
    change = control.change if control else {}
    if claim.over:
        yield from search(claim, run, change)
        return
    cases, blind = _matching(claim, control.at if control else {}), 0
    for case in cases:
        if not claim.admits(case):
            yield replace(says_nothing("The hypotheses do not hold."), point=case)
            continue
        evidence = settle(claim, run, case, change)
        yield from evidence
        if (control or hurry) and any(map(refutes, evidence)):
            return
        blind += any(item.sensitivity == math.inf for item in strongest(evidence))
    if blind and len(cases) > 1:
        sentence = f"In {blind} of the {len(cases)} cases a comparison could have caught nothing."
        yield context(sentence, blind=sentence)


def _judge(claim: Claim, stream: Iterator[Evidence], *, sampled: bool) -> Outcome:
    start = time.perf_counter()
    evidence: list[Evidence] = []
    try:
        evidence.extend(stream)
    except BadPoint:
        raise
    except (Exception, SystemExit) as raised:
        seconds, error = time.perf_counter() - start, explain(raised)
        return Outcome(verdict=Verdict.ERROR, evidence=evidence, error=error, seconds=seconds)
    witness, earned = next(filter(refutes, evidence), None), verdict(evidence, sampled=sampled)
    if earned == Verdict.INCONCLUSIVE:
        blind = {id(item) for item in strongest(evidence) if item.sensitivity == math.inf}
        evidence = [item.doubted(_BLIND) if id(item) in blind else item for item in evidence]
    return Outcome(
        verdict=earned,
        evidence=evidence,
        counterexample=None if witness is None else witness.point,
        seconds=time.perf_counter() - start,
    )


def _matching(claim: Claim, values: Point) -> list[Point]:
    cases = claim.cases or [{}]
    return [case for case in cases if all(case.get(k) == v for k, v in values.items())]


def _points(claim: Claim, typed: Mapping[str, str]) -> list[Point]:
    names = [*claim.over, *claim.replays, *{name: 0 for case in claim.cases for name in case}]
    if extra := [name for name in typed if name not in names]:
        has = f"it has {', '.join(names)}" if names else "it has none"
        raise BadPoint(f"{claim.id} has no variable {extra[0]!r}: {has}")
    if claim.replays:
        return [typed]
    point = {name: _read(text) for name, text in typed.items()}
    if claim.cases:
        if cases := [case for case in _matching(claim, point) if claim.admits(case)]:
            return cases
        raise BadPoint(f"{claim.id} has no case with these values")
    for name, domain in claim.over.items():
        if name not in point:
            raise BadPoint(f"{claim.id} needs a value for {name}")
        if not contains(domain, point[name]):
            raise BadPoint(f"{name} = {typed[name]} is outside its domain, {domain}")
        if isinstance(domain, Range) and not domain.whole:
            point[name] = float(point[name])
    if not claim.admits(point):
        raise BadPoint(f"these values do not satisfy the hypotheses of {claim.id}")
    return [point]


def _read(text: str) -> Any:
    """A value as results.json writes it: a number, a list, a fraction or a word."""
    for parse in (json.loads, float, Fraction):
        try:
            value = parse(text)
        except (ValueError, ZeroDivisionError):
            continue
        return float(value) if isinstance(value, Fraction) else value
    return text
