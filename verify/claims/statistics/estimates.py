"""Confidence intervals for what a simulation measured.

A NaN is a trial that a solver failed. It is counted, and takes whichever value widens the interval.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from hdverify.errors import require_real

LEVEL = 1e-5  # the chance that an interval misses its target


@dataclass(frozen=True, kw_only=True)
class Estimate:
    value: float
    low: float
    high: float
    trials: int
    failed: int = 0
    possible: tuple[float, float] = (-math.inf, math.inf)

    def times(self, factor: float) -> "Estimate":
        """The estimate of a positive multiple of the same quantity."""
        factor = require_real("factor", factor)
        ends = self.value, self.low, self.high, *self.possible
        value, low, high, least, most = (factor * end for end in ends)
        return replace(self, value=value, low=low, high=high, possible=(least, most))


def median(values: ArrayLike, *, level: float = LEVEL) -> Estimate:
    """The median, between two order statistics. Exact for any law; infinite values are fine."""
    sample, failed = _solved(values)
    trials = len(sample) + failed
    rank = int(stats.binom.ppf(level / 2, trials, 0.5))  # P(fewer than `rank` below) < level / 2
    rank -= failed
    ordered = np.sort(sample)
    return Estimate(
        value=float(np.median(sample)) if len(sample) else math.nan,
        low=float(ordered[rank - 1]) if rank > 0 else -math.inf,
        high=float(ordered[-rank]) if rank > 0 else math.inf,
        trials=trials,
        failed=failed,
    )


def probability(events: ArrayLike, *, level: float = LEVEL) -> Estimate:
    """The probability of an event, from its indicators, with the Clopper-Pearson interval."""
    sample, failed = _solved(events)
    if not np.isin(sample, (0, 1)).all():
        raise ValueError("a probability needs events: each trial must give True or False")
    trials, hits = len(sample) + failed, int(sample.sum())
    return Estimate(
        value=hits / len(sample) if len(sample) else math.nan,
        low=_least_chance(hits, trials, level / 2),
        high=1 - _least_chance(trials - hits - failed, trials, level / 2),
        trials=trials,
        failed=failed,
        possible=(0.0, 1.0),
    )


def mean(values: ArrayLike, *, level: float = LEVEL) -> Estimate:
    """The mean, with Student's interval.

    That interval rests on the central limit theorem, so it is infinite where the sample gives
    reason to doubt it: a failed or infinite trial, no spread, or fewer trials than Cochran's
    rule, 30 + 25 skewness^2, asks for.
    """
    sample, failed = _solved(values)
    centre = float(sample.mean()) if len(sample) else math.nan
    width = math.inf
    if not failed and math.isfinite(centre) and np.ptp(sample) > 0:
        skewness = np.mean(((sample - centre) / sample.std()) ** 3)
        if len(sample) >= 30 + 25 * skewness**2:
            width = float(stats.t.isf(level / 2, len(sample) - 1) * stats.sem(sample))
    low, high = (centre - width, centre + width) if width < math.inf else (-width, width)
    return Estimate(value=centre, low=low, high=high, trials=len(sample) + failed, failed=failed)


def _least_chance(hits: int, trials: int, level: float) -> float:
    """The chance at which this many hits or more have the probability `level`."""
    return float(special.betaincinv(hits, trials - hits + 1, level)) if hits else 0.0


def _solved(values: ArrayLike) -> tuple[NDArray[np.float64], int]:
    sample = np.asarray(values, dtype=float)
    if sample.ndim != 1 or not len(sample):
        raise ValueError(f"an estimate needs one number a trial, not shape {sample.shape}")
    failed = np.isnan(sample)
    return sample[~failed], int(failed.sum())
