"""The experiment of Kolleck and Vybíral at the sizes that their theorems need: m near 1e8.

Every sample is drawn and counted, but only those near the margin are kept. Each time that the
samples have grown fourfold the estimate is renewed, and the band around its margin narrows.
"""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.errors import require_whole, unknown
from hdverify.theory.quadrature import Floats
from hdverify.theory.sparse_signal import read_problem, require_scales
from hdverify.trials.band import Band
from hdverify.trials.chunks import batched
from hdverify.trials.draws import Draws
from hdverify.trials.ellipsoid import Feasible, Minimum, minimise
from hdverify.trials.runner import Runner, Sampler

ESTIMATORS = ("l1", "l1l2")
MAX_DIMENSION, MAX_SAMPLES = 8, 10**10
TOLERANCE = 1e-10  # of the relative duality gap
BLOCK = 2**14  # samples drawn at once, few enough to stay in the processor's cache
KEPT_FLOATS = 2**24  # that a band may hold
SPREADS = (5, 40, 320, 2560)  # how far the estimate may yet move, in |w| sqrt(d / n); tried in turn


@dataclass(frozen=True)
class TallSimulation:
    """One entry a trial, NaN where `solved` is false.

    The first four are those of `SparseSimulation`. `weights` is the estimate, and `gap` the
    duality gap over all m samples, relative to their summed loss or to 1 if that is larger.
    """

    error: Floats
    c: Floats
    c_perp: Floats
    loss: Floats
    weights: Floats
    gap: Floats
    solved: NDArray[np.bool_]


def simulate_tall(
    a: ArrayLike,
    *,
    m: int,
    r: float,
    radius: float | None = None,
    estimator: str = "l1",
    trials: int = 1,
    seed: int = 0,
) -> TallSimulation:
    """`simulate_sparse` for 2 to 8 features and up to 1e10 samples, which are streamed on the CPU.

    The estimator is "l1", (II.5), or "l1l2", (IV.1). Under one seed, every estimator, r and radius
    meets the same standard normal draws, which are also those of `simulate_sparse`.
    """
    if estimator not in ESTIMATORS:
        raise unknown("estimator", estimator, ESTIMATORS)
    signal, radius = read_problem(a, radius, estimator)
    if not 2 <= len(signal) <= MAX_DIMENSION:
        raise ValueError(f"a must have 2 to {MAX_DIMENSION} entries, not {len(signal)}")
    if require_whole("m", m) > MAX_SAMPLES:
        raise ValueError(f"m must be at most {MAX_SAMPLES:,}, not {m:,}")
    require_scales(r, radius)
    sampler = Sampler(Runner(), seed=seed, trials=trials)
    results = sampler(_trials, a=signal, m=int(m), r=float(r), radius=radius, estimator=estimator)
    return TallSimulation(**results)


@batched(floats=lambda a, m, **_: min(m * len(a), KEPT_FLOATS), paired=("r", "radius", "estimator"))
def _trials(
    draws: Draws, *, a: Floats, m: int, r: float, radius: float, estimator: str
) -> dict[str, Any]:
    unit = estimator == "l1l2"  # the unit ball lies in the l1 ball of radius d
    feasible = Feasible(min(radius, len(a)) if unit else radius, unit)
    found = [_solve(generator, a, m, r, feasible) for generator in draws.generators]
    w = np.array([minimum.w for minimum in found])
    c = w @ a
    return {
        "error": np.linalg.norm(a - w / np.linalg.norm(w, axis=1, keepdims=True), axis=1),
        "c": c,
        "c_perp": np.linalg.norm(w - np.outer(c, a), axis=1),
        "loss": [minimum.value / m for minimum in found],
        "weights": w,
        "gap": [_gap(minimum) for minimum in found],
        "solved": np.isfinite(c),
    }


def _gap(minimum: Minimum) -> float:
    return abs(minimum.value - minimum.bound) / max(minimum.value, 1)


def _solve(rng: np.random.Generator, a: Floats, m: int, r: float, feasible: Feasible) -> Minimum:
    """If a band proves too narrow, the same samples are drawn again for a wider one."""
    for spread in SPREADS:
        minimum = _stream(copy.deepcopy(rng), a, m, r, feasible, spread)
        if minimum is not None and _gap(minimum) <= TOLERANCE:
            return minimum
    return Minimum(np.full_like(a, math.nan), math.nan, math.nan)


def _stream(
    rng: np.random.Generator, a: Floats, m: int, r: float, feasible: Feasible, spread: float
) -> Minimum | None:
    """One pass. None if the band outgrows its memory, or is not exact at the estimate."""
    d = len(a)
    centre, reach = np.zeros(d), min(feasible.radius, 1 if feasible.unit else math.inf)
    bands: list[Band] = []
    balls: list[tuple[Floats, float]] = []
    drawn = kept = 0
    for stage in _stages(m):
        while drawn < stage:
            rows = _signed_rows(rng, a, min(BLOCK, stage - drawn), r)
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


def _signed_rows(rng: np.random.Generator, a: Floats, n: int, r: float) -> Floats:
    """n rows y_i x_i, by (II.3) and (II.1)."""
    X = rng.standard_normal((n, len(a)))
    return (X.T * np.copysign(r, X @ a)).T
