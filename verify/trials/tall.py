"""The experiment of Kolleck and Vybíral at the sizes that their theorems need: m near 1e8.

Every sample is drawn and counted, but only those near the margin are kept.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.display import Columns, Recoveries
from hdverify.errors import require_choice, require_whole
from hdverify.theory.quadrature import Floats
from hdverify.theory.sparse_signal import read_problem, require_scales
from hdverify.trials.chunks import batched
from hdverify.trials.draws import Draws
from hdverify.trials.runner import Runner, Sampler

ESTIMATORS = ("l1", "l1l2")
MAX_DIMENSION, MAX_SAMPLES = 8, 10**10
HELD_FLOATS = 2**24  # by one trial, at most


@dataclass(frozen=True, repr=False)
class TallSimulation(Recoveries):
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

    def _columns(self) -> Columns:
        columns = {name: x for name, x in vars(self).items() if name != "weights"}
        return columns | {f"weight_{k}": x for k, x in enumerate(self.weights.T)}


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

    `a`, `m`, `r`, `radius`, `trials` and `seed` are as there, and one seed gives both the same
    draws. The `estimator` is "l1" or "l1l2". The result has the fields of a `SparseSimulation`, and
    also `weights`, the estimate, and `gap`, its relative duality gap over all m samples.
    """
    require_choice("estimator", estimator, ESTIMATORS)
    signal, radius = read_problem(a, radius, estimator)
    if not 2 <= len(signal) <= MAX_DIMENSION:
        raise ValueError(f"a must have 2 to {MAX_DIMENSION} entries, not {len(signal)}")
    if require_whole("m", m) > MAX_SAMPLES:
        raise ValueError(f"m must be at most {MAX_SAMPLES:,}, not {m:.3g}")
    require_scales(r, radius)
    sampler = Sampler(Runner(), seed=seed, trials=trials)
    results = sampler(_trials, a=signal, m=int(m), r=float(r), radius=radius, estimator=estimator)
    return TallSimulation(**results)


@batched(floats=lambda a, m, **_: min(m * len(a), HELD_FLOATS), paired=("r", "radius", "estimator"))
def _trials(
    draws: Draws, *, a: Floats, m: int, r: float, radius: float, estimator: str
) -> dict[str, Any]:
    from hdverify.solvers.tall.ellipsoid import Feasible
    from hdverify.solvers.tall.streaming import solve

    unit = estimator == "l1l2"  # the unit ball lies in the l1 ball of radius d
    feasible = Feasible(min(radius, len(a)) if unit else radius, unit)
    found = [solve(partial(_stream, rng, a, r), m, len(a), feasible) for rng in draws.generators]
    w = np.array([minimum.w for minimum in found])
    c = w @ a
    return {
        "error": np.linalg.norm(a - w / np.linalg.norm(w, axis=1, keepdims=True), axis=1),
        "c": c,
        "c_perp": np.linalg.norm(w - np.outer(c, a), axis=1),
        "loss": [minimum.value / m for minimum in found],
        "weights": w,
        "gap": [minimum.gap for minimum in found],
        "solved": np.isfinite(c),
    }


def _stream(rng: np.random.Generator, a: Floats, r: float) -> Callable[[int], Floats]:
    """The rows y_i x_i, by (II.3) and (II.1). Each stream from one generator is the same."""
    rng = copy.deepcopy(rng)

    def rows(n: int) -> Floats:
        X = rng.standard_normal((n, len(a)))
        return (X.T * np.copysign(r, X @ a)).T

    return rows
