"""Run claims, their controls and their replays."""

import json
import time
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from hdverify.claims.claim import BadPoint, Claim, Control, Point
from hdverify.claims.domains import Choices, Interval
from hdverify.claims.evidence import Evidence, says_nothing
from hdverify.claims.run import Run
from hdverify.claims.search import search
from hdverify.claims.settling import settle
from hdverify.claims.verdicts import Outcome, Verdict, refutes, verdict


def run_claim(claim: Claim, run: Run | None = None) -> Outcome:
    """Check the claim on its whole domain."""
    return _judge(claim, _gather(claim, run or Run(), None), sampled=bool(claim.over))


def run_controls(claim: Claim, run: Run | None = None) -> list[tuple[Control, Outcome]]:
    """Check each of the claim's planted errors. All should be refuted."""
    run = run or Run()
    return [
        (control, _judge(claim, _gather(claim, run, control), sampled=bool(claim.over)))
        for control in claim.controls
        if control.profile in (None, run.profile)
    ]


def replay(claim: Claim, run: Run, typed: Mapping[str, str]) -> Outcome:
    """Check the claim at the values that a user typed."""
    points = _points(claim, typed)
    evidence = (item for point in points for item in settle(claim, run, point, {}))
    return _judge(claim, evidence, sampled=True)


def _gather(claim: Claim, run: Run, control: Control | None) -> Iterator[Evidence]:
    change = control.change if control else {}
    if claim.over:
        yield from search(claim, run, change)
        return
    for case in _matching(claim, control.at if control else {}):
        if not claim.admits(case):
            yield replace(says_nothing("The hypotheses do not hold."), point=case)
            continue
        evidence = settle(claim, run, case, change)
        yield from evidence
        if control and any(map(refutes, evidence)):
            return


def _judge(claim: Claim, stream: Iterator[Evidence], *, sampled: bool) -> Outcome:
    start = time.perf_counter()
    evidence: list[Evidence] = []
    try:
        evidence.extend(stream)
    except BadPoint:
        raise
    except (Exception, SystemExit):
        seconds, error = time.perf_counter() - start, traceback.format_exc()
        return Outcome(verdict=Verdict.ERROR, evidence=evidence, error=error, seconds=seconds)
    witness = next(filter(refutes, evidence), None)
    return Outcome(
        verdict=verdict(evidence, sampled=sampled),
        evidence=evidence,
        counterexample=witness.point if witness else None,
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
        if isinstance(domain, Interval | Choices) and point[name] not in domain:
            raise BadPoint(f"{name} = {typed[name]} is outside its domain, {domain}")
        if isinstance(domain, Interval) and not domain.whole:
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
