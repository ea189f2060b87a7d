"""The least hinge loss of a stream of samples, of which only those near the margin are kept.

Each time that the samples have grown fourfold the estimate is renewed, and the band around its
margin narrows.
"""

import math
from collections.abc import Callable

import numpy as np

from hdverify.solvers.tall.band import Band, Floats
from hdverify.solvers.tall.ellipsoid import Feasible, Minimum, minimise

Stream = Callable[[int], Floats]  # the next n rows y_i x_i

TOLERANCE = 1e-10  # of the relative duality gap
BLOCK = 2**14  # samples drawn at once, few enough to stay in the processor's cache
KEPT_FLOATS = 2**24  # that a band may hold
SPREADS = (5, 40, 320, 2560)  # how far the estimate may yet move, in |w| sqrt(d / n); tried in turn


def solve(rewind: Callable[[], Stream], m: int, d: int, feasible: Feasible) -> Minimum:
    """All NaN on failure. If a band proves too narrow, the same m rows are read for a wider one."""
    for spread in SPREADS:
        minimum = _one_pass(rewind(), m, d, feasible, spread)
        if minimum is not None and minimum.gap <= TOLERANCE:
            return minimum
    return Minimum(np.full(d, math.nan), math.nan, math.nan)


def _one_pass(stream: Stream, m: int, d: int, feasible: Feasible, spread: float) -> Minimum | None:
    """None if the band outgrows its memory, or is not exact at the estimate."""
    centre, reach = np.zeros(d), min(feasible.radius, 1 if feasible.unit else math.inf)
    bands: list[Band] = []
    balls: list[tuple[Floats, float]] = []
    drawn = kept = 0
    for stage in _stages(m):
        while drawn < stage:
            rows = stream(min(BLOCK, stage - drawn))
            bands.append(Band.of(rows).narrowed(centre, reach))
            drawn, kept = drawn + len(rows), kept + bands[-1].rows.size
            if kept > KEPT_FLOATS:
                return None
        band = Band.joined(bands)
        minimum = minimise(band, feasible, centre, reach)
        if any(np.linalg.norm(minimum.w - middle) >= 0.99 * size for middle, size in balls):
            return None
        centre = minimum.w
        reach = spread * float(np.linalg.norm(centre)) * math.sqrt(d / drawn)
        balls.append((centre, reach))
        bands = [band.narrowed(centre, reach)]
        kept = bands[0].rows.size
    return minimum


def _stages(m: int) -> list[int]:
    """Sample counts that grow fourfold to m."""
    return [m] if m <= BLOCK else [*_stages(m // 4), m]
