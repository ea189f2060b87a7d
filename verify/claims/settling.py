"""Run a check at one point until its evidence is firm.

An undecided test gets more trials. A significant one must recur on fresh trials, and at a larger
n if it concerns a limit. A violation between floats must recur in ball arithmetic.
"""

from dataclasses import replace

import flint
import numpy as np

from hdverify.arithmetic import ball_numbers as balls
from hdverify.claims.claim import Claim, Point
from hdverify.claims.evidence import Basis, Evidence, Finding
from hdverify.claims.run import Run
from hdverify.claims.statistics.repetition import until_firm
from hdverify.errors import Refusal


def settle(claim: Claim, run: Run, point: Point, change: Point) -> list[Evidence]:
    """The evidence at `point`, with the arguments in `change` planted."""
    try:
        evidence = until_firm(lambda run: _call(claim, run, {**point, **change}), run)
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


def _in_doubt(item: Evidence) -> bool:
    return item.has(Basis.FLOAT, Finding.CONTRADICTS) or item.has(Basis.FLOAT, Finding.UNDECIDED)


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
    return [item.doubted(advice) if _in_doubt(item) else item for item in evidence]
