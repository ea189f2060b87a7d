"""A limit in law, as the limits of the distribution function at many points at once."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.claims.evidence import WORST_FIRST, Basis, Evidence, Gap, states
from hdverify.claims.planting import planted_error
from hdverify.claims.statistics.bounds import fields, show
from hdverify.claims.statistics.drift import STEP, at_one_size, distance
from hdverify.claims.statistics.estimates import LEVEL, Estimate, read_trials, spare_trials
from hdverify.claims.statistics.limits import read_terms
from hdverify.errors import require_between, require_kind, shown

Floats = NDArray[np.float64]


@states
def tends_in_law(
    values: ArrayLike,
    law: Any,
    label: str = "",
    *,
    n: int,
    tolerance: float,
    allowance: float | None = None,
    rate: float | None = None,
) -> Evidence:
    """The evidence that the law of independent `values` tends to `law`, frozen from scipy.stats.

    The gap is the Kolmogorov distance, the largest difference between the two distribution
    functions. `label`, `n`, `tolerance`, `allowance` and `rate` are as in `tends_to`, except that
    the tolerance and the allowance are absolute.
    """
    require_kind(str, label=label)
    terms = read_terms(n, tolerance, allowance, rate)
    tolerance = require_between("tolerance", terms["tolerance"], 1e-3, 1)
    terms["tolerance"] *= 1 - STEP  # the distance may be that much larger between the points
    if terms["allowance"] >= terms["tolerance"]:
        raise ValueError(f"a law's allowance must be below {1 - STEP:g} of the tolerance")
    points, spacing, claimed = _points(law, math.ceil(1 / (STEP * tolerance)))
    claimed = claimed * (1 - float(planted_error()))
    sample, trials, failed = read_trials("values", values, LEVEL)
    # Values may reach an atom only in the limit, so one between two atoms may count for either.
    cuts = points + spacing * np.array([[1e-6], [0.5], [1 - 1e-6]])
    least, middle, most = np.sort(sample).searchsorted(cuts, "right")
    band = math.sqrt(math.log(2 / LEVEL) / (2 * trials))  # Dvoretzky, Kiefer, Wolfowitz, Massart
    seen = middle / len(sample) if len(sample) else math.nan * claimed
    low = (least - (failed - (trials - len(sample)))) / trials - band
    high = (most + failed) / trials + band
    estimate = Estimate(value=0, low=0, high=1, trials=trials, failed=failed, spare=spare_trials())
    unsure = replace(estimate, failed=failed + int((most - least).max()))
    terms |= {"narrowing": unsure.narrowing, "relative": False, "of_law": True}
    gaps = [
        Gap(value=value, low=down, high=up, place=f"at x = {x:.4g}", **terms)
        for x, value, down, up in np.transpose([points, *([seen, low, high] - claimed)]).tolist()
    ]
    far = distance(gaps)
    estimate = replace(estimate, value=far.value, low=max(0.0, far.low))
    estimate = replace(estimate, high=min(1.0, far.high + STEP * tolerance))
    return Evidence(
        finding=min(map(at_one_size, gaps), key=WORST_FIRST.index),
        basis=Basis.STATISTICAL,
        summary=f"{label or 'values'}: the Kolmogorov distance from {_name(law)} is "
        f"{show(estimate)} at n = {n}, reached {far.place} (tolerance {tolerance:.3g}, "
        f"finite-size allowance {far.allowance:.3g})",
        values={**fields("distance", estimate), "n": n, "tolerance": tolerance},
        gaps=gaps,
    )


def _points(law: Any, count: int) -> tuple[Floats, float, Floats]:
    """Points with at most 1/count of the mass between, the atoms' spacing, and the law's cdf."""
    try:
        points, spacing = law.ppf(np.arange(1, count)[:, None] / count), 0.0
    except (AttributeError, TypeError):
        raise TypeError(
            f"the law must be a frozen one of scipy.stats, such as stats.chi2(3), not {shown(law)}"
        ) from None
    if np.shape(points) != (count - 1, 1) or not np.isfinite(points).all():
        raise ValueError(f"the parameters of {_name(law)} must be single numbers that it allows")
    points = points.ravel()
    if hasattr(law, "pmf"):
        listed = np.diff(getattr(getattr(law, "dist", law), "xk", ()))
        spacing = float(listed.min()) if listed.size else 1.0
        points = np.concatenate([points - spacing, points])
    # scipy may round an atom with a shift down to the one before, or give NaN between atoms.
    return points, spacing, np.fmax(law.cdf(points), law.cdf(points + spacing / 2))


def _name(law: Any) -> str:
    def text(x: Any) -> str:
        return f"{x:.6g}" if isinstance(x, float) else shown(x)

    family = getattr(law, "dist", law)
    given = [text(x) for x in getattr(law, "args", ())]
    given += [f"{key}={text(x)}" for key, x in getattr(law, "kwds", {}).items()]
    return f"{getattr(family, 'name', type(family).__name__)}({', '.join(given)})"
