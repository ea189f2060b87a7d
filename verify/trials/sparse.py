"""The experiment of Kolleck and Vybíral: recover a sparse classifier from m signs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.display import Recoveries
from hdverify.errors import require_between, require_kind, require_real, require_whole
from hdverify.theory.quadrature import Floats
from hdverify.theory.sparse_signal import SOLVERS, read_problem, read_vector, require_scales
from hdverify.trials.chunks import batched
from hdverify.trials.draws import Draws
from hdverify.trials.runner import Runner, Sampler

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, repr=False)
class SparseSimulation(Recoveries):
    """The fits of `simulate_sparse`. Each field is a numpy array with one entry a trial.

    error: the distance from the signal a to the normalised estimate.
    c, c_perp: the estimate's component along a, and the norm of the rest.
    loss: its mean hinge loss on the samples.
    solved: whether the fit was certified. Where it was not, the numbers are NaN.
    """

    error: Floats
    c: Floats
    c_perp: Floats
    loss: Floats
    solved: NDArray[np.bool_]


def simulate_sparse(
    a: ArrayLike,
    *,
    m: int = 400,
    r: float = 0.75,
    radius: float | None = None,
    estimator: str = "l1",
    trials: int = 100,
    seed: int = 0,
    device: str = "cpu",
) -> SparseSimulation:
    """The `SparseSimulation` of `trials` estimates of a direction from the signs of samples.

    Under one `seed`, every estimator, r and radius meets the same standard normal draws.

    a: the signal, which is scaled to unit length. A sample x has the label sign(<x, a>).
    m, r: there are m samples from N(0, r^2 Id). r lies between 1e-6 and 1e6.
    radius: that of the l1 ball, in the same range. By default the l1 norm of the scaled `a`.
    estimator: "l1", "l1l2" or "one-bit", for `l1_svm`, `l1l2_svm` or `one_bit_cs` of the solvers.
    device: "cpu", "cuda" or "auto".
    """
    sampler = Sampler(Runner(device=device), seed=seed, trials=trials)
    return recover(sampler, a, m=m, r=r, radius=radius, estimator=estimator)


def recover(
    sampler: Sampler,
    a: ArrayLike,
    *,
    m: int = 400,
    r: float = 0.75,
    radius: float | None = None,
    estimator: str = "l1",
) -> SparseSimulation:
    signal, radius = read_problem(a, radius, estimator)
    require_scales(r, radius)
    require_between("r times the radius", r * radius, 1e-6, 1e12)  # else every w has a loss of 1
    results = sampler(_fit, a=signal, m=_samples(m), r=float(r), radius=radius, estimator=estimator)
    return SparseSimulation(**results)


def draw_sparse_data(draws: Draws, a: ArrayLike, *, m: int, r: float) -> tuple[Tensor, Tensor]:
    """Features (trials, `m`, d) from N(0, `r`^2 Id) and labels sign(<x, `a`>), from `draws`."""
    require_kind(Draws, draws=draws)
    a, r = read_vector(a), require_real("r", r)
    X = draws.normal(_samples(m), len(a)).mul_(r)
    return X, 2 * (X @ X.new_tensor(a) >= 0).to(X.dtype) - 1


def _samples(m: int) -> int:
    return int(require_between("m", require_whole("m", m), 1, 1e10))


@batched(floats=lambda a, m, **_: m * len(a), paired=("r", "radius", "estimator"))
def _fit(
    draws: Draws, *, a: Floats, m: int, r: float, radius: float, estimator: str
) -> dict[str, Any]:
    import torch

    from hdverify import solvers

    X, y = draw_sparse_data(draws, a, m=m, r=r)
    fit = getattr(solvers, SOLVERS[estimator])(X, y, radius=radius)
    w, signal = torch.where(fit.solved[:, None], fit.weights, torch.nan), X.new_tensor(a)
    c = w @ signal
    return {
        "error": (signal - w / w.norm(dim=1, keepdim=True)).norm(dim=1),
        "c": c,
        "c_perp": (w - c[:, None] * signal).norm(dim=1),
        "loss": (1 - y * (X @ w[..., None])[..., 0]).clamp(min=0).mean(dim=1),
        "solved": fit.solved,
    }
