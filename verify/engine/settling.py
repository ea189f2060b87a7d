"""Run a check at one point until its evidence is firm.

An undecided test gets more trials. A significant one must recur on fresh trials, and at a larger
n if it concerns a limit. A violation between floats must recur in ball arithmetic.
"""

from dataclasses import replace

import flint
import numpy as np

from hdverify.engine import balls
from hdverify.engine.claim import Claim, Point
from hdverify.engine.evidence import Basis, Evidence, Finding, Gap
from hdverify.engine.run import Run
from hdverify.errors import Refusal

DOUBLINGS = 5  # of the trials, before an undecided test gives up
GROWTHS = 2  # doublings of n, before a gap that keeps shrinking is left undecided


def settle(claim: Claim, run: Run, point: Point, change: Point) -> list[Evidence]:
    """The evidence at `point`, with the arguments in `change` planted."""
    try:
        evidence = _with_enough_trials(claim, run, {**point, **change})
        if any(_is(item, Basis.STATISTICAL, Finding.CONTRADICTS) for item in evidence):
            evidence = _on_fresh_trials(claim, run, {**point, **change}, evidence)
    except Refusal as refusal:
        evidence = [Evidence(finding=Finding.UNDECIDED, basis=Basis.BOUNDED, summary=str(refusal))]
    if any(_in_doubt(item) for item in evidence):
        evidence = _in_ball_arithmetic(claim, run, point, change, evidence)
    return [replace(item, point={**point, **item.point}) for item in evidence]


def _call(claim: Claim, run: Run, arguments: Point) -> list[Evidence]:
    returned = claim.check(run, **arguments)
    evidence = list(returned) if np.iterable(returned) else [returned]
    if not evidence or not all(isinstance(item, Evidence) for item in evidence):
        raise TypeError(
            f"a check must return or yield evidence, such as hv.at_most(a, b), not {returned!r:.80}"
        )
    return evidence


def _is(item: Evidence, basis: Basis, finding: Finding) -> bool:
    return item.basis == basis and item.finding == finding


def _in_doubt(item: Evidence) -> bool:
    return _is(item, Basis.FLOAT, Finding.CONTRADICTS) or _is(item, Basis.FLOAT, Finding.UNDECIDED)


def _with_enough_trials(
    claim: Claim, run: Run, arguments: Point, suspects: set[int] | None = None
) -> list[Evidence]:
    """Double the trials until no test is undecided, or one (of the suspects) is significant."""
    for doubling in range(DOUBLINGS + 1):
        evidence = _call(claim, replace(run, effort=2**doubling), arguments)
        tests = {i: e.finding for i, e in enumerate(evidence) if e.basis == Basis.STATISTICAL}
        significant = {i for i, finding in tests.items() if finding == Finding.CONTRADICTS}
        if significant & (suspects or significant) or Finding.UNDECIDED not in tests.values():
            break
    return evidence


def _on_fresh_trials(
    claim: Claim, run: Run, arguments: Point, earlier: list[Evidence]
) -> list[Evidence]:
    for repeat in range(1, GROWTHS + 1):
        suspects = {
            index: item
            for index, item in enumerate(earlier)
            if _is(item, Basis.STATISTICAL, Finding.CONTRADICTS)
        }
        if not suspects:
            break
        fresh = replace(run, repeat=repeat)
        earlier = _with_enough_trials(claim, fresh, arguments, set(suspects))
        judged = [_against(item, suspects.get(index)) for index, item in enumerate(earlier)]
        if any(item.finding == Finding.CONTRADICTS for item in judged):
            break
    return judged


def _against(item: Evidence, before: Evidence | None) -> Evidence:
    """A repeated test, in the light of its significant forerunner, if it had one."""
    if not _is(item, Basis.STATISTICAL, Finding.CONTRADICTS):
        return item
    if before is None:
        return _doubted(item, "significant only once")
    if item.gap and before.gap and item.gap.n <= before.gap.n:
        return _doubted(item, "a limit is refuted only at growing n: take n from run.size")
    if item.gap and before.gap and _has_shrunk(before.gap, item.gap):
        return _doubted(item, f"the gap has shrunk since n = {before.gap.n}")
    earlier = f" at n = {before.gap.n}" if before.gap else ""
    return replace(item, summary=f"{item.summary}; also significant on other trials{earlier}")


def _has_shrunk(before: Gap, after: Gap) -> bool:
    """Significantly, and as a finite-size effect does: 1/sqrt(n) leaves 0.71 of itself at 2n."""
    return after.at_most < before.observed and after.observed < 0.8 * before.observed


def _in_ball_arithmetic(
    claim: Claim, run: Run, point: Point, change: Point, evidence: list[Evidence]
) -> list[Evidence]:
    precise = {name: balls.as_balls(value) for name, value in point.items()}
    try:
        with flint.ctx.workprec(balls.BITS):
            again = _call(claim, run, {**precise, **change})
    except (TypeError, AttributeError, ValueError):  # the check needs floats
        again = []
    if len(again) == len(evidence):
        evidence = [b if _in_doubt(a) else a for a, b in zip(evidence, again, strict=True)]
    advice = (
        "rounding may be the cause, and the check cannot be repeated in higher precision: "
        "use numpy's and scipy.special's functions of the variables, or state `error`"
    )
    return [_doubted(item, advice) if _in_doubt(item) else item for item in evidence]


def _doubted(item: Evidence, reason: str) -> Evidence:
    return replace(item, finding=Finding.UNDECIDED, summary=f"{item.summary}; {reason}")
