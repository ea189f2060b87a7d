"""The fewest samples that the theorems of Kolleck and Vybíral allow, against their bounds."""

import math
from typing import Any

import scipy

import hdverify as hv
from hdverify.properties.new.agreement import Findings, tied
from hdverify.properties.new.paper import extension

SETTING: dict[str, Any] = {"d": 1000, "radius": 2}
ANGLE = 2 * math.asin(0.2 / 2)  # between two unit vectors at the distance 0.2


def needed(estimator: str, r: float) -> float:
    """The theorem's m at this r, with the largest eps and the least t that meet the goal."""
    bound, allowed = {
        "l1": (hv.l1_bound, 0.2 / math.cos(ANGLE)),
        "l1l2": (hv.l1l2_bound, math.sin(ANGLE) ** 2),
    }[estimator]
    if bound(r=r, eps=1e-9, **SETTING).error >= allowed:
        return math.inf
    solve = scipy.optimize.brentq
    eps = solve(lambda eps: bound(r=r, eps=eps, **SETTING).error - allowed, 1e-9, 1)
    t = solve(lambda t: bound(r=r, eps=eps, t=t, **SETTING).probability - 0.95, 0.1, 10)
    found = bound(r=r, eps=eps, t=t, **SETTING)
    return found.samples if found.admissible else math.inf


@extension(
    "new/fewest-samples",
    r"To bring the normalised estimate within 0.2 of $a$ with probability 0.95, at $d = 1000$ and "
    r"$R = 2$, the $m$ that hdverify reports is what Theorem II.3 or IV.1 needs at the reported "
    r"$r$. An $r$ that is 2% larger or smaller needs more, or misses the hypotheses.",
    source="On Kolleck and Vybíral, Remarks II.4 and IV.2",
    cases=[{"estimator": "l1"}, {"estimator": "l1l2"}],
)
def fewest_samples(run: hv.Run, estimator: str) -> Findings:
    best = hv.samples_by_theorem(estimator, error=0.2, probability=0.95, **SETTING)
    yield tied(best.m / needed(estimator, best.r), 1, "Reported $m$ over the theorem's", 1e-6)
    nearby = min(needed(estimator, factor * best.r) for factor in (0.98, 1.02))
    yield hv.at_most(best.m, nearby, "Reported $m$, and that at a nearby $r$", error=1e-6 * best.m)
