"""A limit as n grows, tested at one n. The engine then sets that beside other sizes, in `drift`."""

import math

from hdverify.claims.evidence import Basis, Evidence, Gap, states
from hdverify.claims.planting import planted_error
from hdverify.claims.statistics.bounds import fields, show
from hdverify.claims.statistics.drift import at_one_size
from hdverify.claims.statistics.estimates import Estimate
from hdverify.errors import require_kind, require_number, require_real

ALLOWANCE = 0.3  # of the tolerance, by default


@states
def tends_to(
    estimate: Estimate,
    limit: float,
    label: str = "",
    *,
    n: int,
    tolerance: float,
    allowance: float | None = None,
    rate: float | None = None,
) -> Evidence:
    """The estimated quantity tends to `limit` as n grows.

    The test agrees once it has ruled out that `limit` is wrong by `tolerance`, of either sign. A
    gap within `allowance` is put down to finite n. Both are relative, or absolute if the limit is
    0. `rate` says that the gap falls like n^-rate.
    """
    if not isinstance(estimate, Estimate):
        raise TypeError("tends_to takes an estimate, such as hv.median(values), and then its limit")
    require_kind(str, label=label)
    limit, tolerance = require_number("limit", limit), _positive("tolerance", tolerance)
    if not math.isfinite(limit):
        raise ValueError(f"tends_to needs a finite limit, not {limit}: for inf, test 1/x against 0")
    allowance = require_number(
        "allowance", ALLOWANCE * tolerance if allowance is None else allowance
    )
    if not 0 <= allowance < tolerance < (1 if limit else math.inf):
        raise ValueError("tends_to needs 0 <= allowance < tolerance, below 1 unless the limit is 0")
    limit += float(planted_error()) * abs(limit)
    ends = (estimate.value, estimate.low, estimate.high)
    value, *interval = ((end - limit) / (limit or 1) for end in ends)
    gap = Gap(
        n=_positive("n", n),
        value=value,
        low=min(interval),
        high=max(interval),
        narrowing=estimate.narrowing,
        relative=bool(limit),
        tolerance=tolerance,
        allowance=allowance,
        rate=None if rate is None else _positive("rate", rate),
    )
    return Evidence(
        finding=at_one_size(gap),
        basis=Basis.STATISTICAL,
        summary=f"{label or 'estimate'}: {show(estimate)} at n = {n}, against the limit "
        f"{limit:.6g} ({gap.show(value, '+')}; tolerance {gap.show(tolerance)}, "
        f"finite-size allowance {gap.show(allowance)})",
        values={**fields("estimate", estimate), "limit": limit, "n": n, "tolerance": tolerance},
        gap=gap,
    )


def _positive(name: str, value: float) -> float:
    return require_real(name, require_number(name, value))
