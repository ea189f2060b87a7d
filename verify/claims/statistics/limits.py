"""A limit as n grows, tested at one n. The engine then sets that beside other sizes, in `drift`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hdverify.claims.evidence import Basis, Evidence, Gap, states
from hdverify.claims.gaps import paired, worst_entry
from hdverify.claims.planting import planted_error
from hdverify.claims.statistics.bounds import fields, show
from hdverify.claims.statistics.drift import at_one_size
from hdverify.claims.statistics.estimates import Estimate, entries
from hdverify.errors import require_kind, require_number, require_real

ALLOWANCE = 0.3  # of the tolerance, by default


@states
def tends_to(
    estimate: Estimate,
    limit: ArrayLike,
    label: str = "",
    *,
    n: int,
    tolerance: float,
    allowance: float | None = None,
    rate: float | None = None,
) -> Evidence:
    """The evidence that the quantity behind `estimate` tends to `limit` as n grows.

    An array does so entry by entry.

    label: what is estimated, in words for the report.
    n: the size at which the estimate was made. Take it from `run.size`.
    tolerance: the test agrees once it has ruled out that the limit is wrong by this much, of either
        sign. It is relative, or absolute if the limit is 0.
    allowance: a gap within this is put down to finite n. By default 0.3 of the tolerance.
    rate: says that the gap falls like n^-rate, which saves many trials.
    """
    if not isinstance(estimate, Estimate) or isinstance(limit, Estimate):
        raise TypeError("tends_to takes an estimate, such as hv.median(values), and then its limit")
    require_kind(str, label=label)
    terms = read_terms(n, tolerance, allowance, rate)
    estimates, limits = paired(estimate.entries(), entries("limit", limit))
    found = [_at(*pair, label, n, terms) for pair in zip(estimates.flat, limits.flat, strict=True)]
    gaps = [
        replace(item.gaps[0], place=f"at {list(index)}" if index else "")
        for item, index in zip(found, np.ndindex(limits.shape), strict=True)
    ]
    worst = worst_entry(dict(enumerate(found)), limits.shape)
    return replace(worst, gaps=gaps, slack=None)


def _at(estimate: Estimate, limit: float, label: str, n: int, terms: dict[str, Any]) -> Evidence:
    if not math.isfinite(limit):
        raise ValueError(f"tends_to needs a finite limit, not {limit}: for inf, test 1/x against 0")
    if limit and terms["tolerance"] >= 1:
        raise ValueError("tends_to needs 0 <= allowance < tolerance, below 1 unless the limit is 0")
    limit += float(planted_error()) * abs(limit)
    ends = (estimate.value, estimate.low, estimate.high)
    value, *interval = ((end - limit) / (limit or 1) for end in ends)
    gap = Gap(
        value=value,
        low=min(interval),
        high=max(interval),
        narrowing=estimate.narrowing,
        relative=bool(limit),
        **terms,
    )
    return Evidence(
        finding=at_one_size(gap),
        basis=Basis.STATISTICAL,
        summary=f"{label or 'estimate'}: {show(estimate)} at n = {n}, against the limit "
        f"{limit:.6g} ({gap.show(value, '+')}; tolerance {gap.show(gap.tolerance)}, "
        f"finite-size allowance {gap.show(gap.allowance)})",
        values={**fields("estimate", estimate), "limit": limit, "n": n, "tolerance": gap.tolerance},
        slack=-abs(value),
        gaps=[gap],
    )


def read_terms(n: Any, tolerance: Any, allowance: Any, rate: Any) -> dict[str, Any]:
    """The fields of a `Gap` that the user states."""
    tolerance = _positive("tolerance", tolerance)
    allowance = require_number(
        "allowance", ALLOWANCE * tolerance if allowance is None else allowance
    )
    if not 0 <= allowance < tolerance:
        raise ValueError("a limit needs 0 <= allowance < tolerance")
    rate = None if rate is None else _positive("rate", rate)
    return {"n": _positive("n", n), "tolerance": tolerance, "allowance": allowance, "rate": rate}


def _positive(name: str, value: float) -> float:
    return require_real(name, require_number(name, value))
