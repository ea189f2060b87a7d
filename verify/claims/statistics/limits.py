"""Tests of a limit as n grows."""

import math

from hdverify.claims.evidence import Basis, Evidence, Finding, Gap
from hdverify.claims.statistics.bounds import fields, show
from hdverify.claims.statistics.estimates import Estimate


def tends_to(
    estimate: Estimate, limit: float, label: str = "", *, n: int, tolerance: float, allowance: float
) -> Evidence:
    """An equivalence test of a limit as n grows. Both sizes are relative.

    At this n the estimated quantity is taken to be within `allowance` of its true limit. The
    test agrees once it has ruled out that `limit` is wrong by `tolerance`, of either sign.
    """
    if not 0 <= allowance < tolerance < 1:
        raise ValueError("tends_to needs 0 <= allowance < tolerance < 1")
    limit = float(limit)
    if limit == 0 or not math.isfinite(limit):
        raise ValueError(f"tends_to measures relative errors, so its limit cannot be {limit}")
    low, high = sorted((estimate.low / limit, estimate.high / limit))
    true_low, true_high = low / (1 + allowance), high / (1 - allowance)
    if true_low > 1 or true_high < 1:
        finding = Finding.CONTRADICTS
    elif true_low > 1 / (1 + tolerance) and true_high < 1 / (1 - tolerance):
        finding = Finding.AGREES
    else:
        finding = Finding.UNDECIDED
    distance = estimate.value / limit - 1
    return Evidence(
        finding=finding,
        basis=Basis.STATISTICAL,
        summary=f"{label or 'estimate'}: {show(estimate)} at n = {n}, against the limit "
        f"{limit:.6g} ({distance:+.2%}; tolerance {100 * tolerance:g}%, "
        f"finite-size allowance {100 * allowance:g}%)",
        values={**fields("estimate", estimate), "limit": limit, "n": n, "tolerance": tolerance},
        gap=Gap(n, abs(distance), max(high - 1, 1 - low)),
    )
