"""A sample's median, between the two order statistics that bound that of its law."""

import bisect
import math

import numpy as np
from numpy.typing import NDArray
from scipy import special


def middle(ordered: NDArray[np.float64]) -> float:
    return float(ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1].mean())


def bounded_median(
    sample: NDArray[np.float64], trials: int, failed: int, level: float
) -> tuple[float, float, float]:
    """The median, and an interval that misses with the chance `level`, whatever has `failed`."""
    rank = bisect.bisect_left(  # P(fewer than `rank` below) < level / 2
        range(trials), level / 2, key=lambda k: special.betainc(trials - k, k + 1, 0.5)
    )
    rank -= failed
    ordered = np.sort(sample)
    low, high = (ordered[rank - 1], ordered[-rank]) if rank > 0 else (-math.inf, math.inf)
    return middle(ordered) if len(sample) else math.nan, float(low), float(high)
