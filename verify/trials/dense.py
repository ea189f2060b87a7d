"""The experiment of Deng et al.: draw n samples with p features, and fit the limit of descent."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.calculus.numeric import family_code, label_probability, loss_code, signal
from hdverify.errors import require_real, require_whole
from hdverify.models.data import Model
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import Floats
from hdverify.theory.regimes import quality, read_kappas, read_loss, require_estimate
from hdverify.theory.separation import threshold_function
from hdverify.trials.chunks import batched
from hdverify.trials.draws import Draws
from hdverify.trials.runner import Runner, Sampler

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Simulation:
    """`kappa`, which is p / n after rounding, and `p` have one entry for each kappa.

    The rest have one more axis, for the trials. Where `solved` is false they hold NaN.
    `separable` says that the data are, which without a ridge makes the estimate the SVM's.
    """

    kappa: Floats
    p: NDArray[np.int64]
    mu: Floats
    alpha: Floats
    risk: Floats
    excess_risk: Floats
    cosine: Floats
    training_error: Floats
    separable: NDArray[np.bool_]
    solved: NDArray[np.bool_]


def simulate(
    model: Model,
    kappa: ArrayLike,
    *,
    n: int = 200,
    trials: int = 500,
    seed: int = 0,
    device: str = "cpu",
    loss: str = "logistic",
    ridge: float = 0.0,
) -> Simulation:
    """Fit `trials` data sets of `n` samples at each kappa, as `predict` describes them."""
    sampler = Sampler(Runner(device=device), seed=seed, trials=trials)
    return sweep(sampler, model, kappa, n=n, loss=loss, ridge=ridge)


def sweep(
    sampler: Sampler,
    model: Model,
    kappa: ArrayLike,
    *,
    n: int,
    loss: str = "logistic",
    ridge: float = 0.0,
) -> Simulation:
    kappas = read_kappas(kappa)
    sizes = [_features(model, k, require_whole("n", n)) for k in kappas.ravel().tolist()]
    code = read_loss(loss)
    if not require_real("ridge", ridge, least=0):
        for p in sizes:
            require_estimate(code, p / n, separable=_likely_separable(model, p, n))
    settings = [{"model": model, "n": n, "p": p, "loss": loss, "ridge": ridge} for p in sizes]
    rows = []
    for p, fits in zip(sizes, sampler.each(_fit, settings), strict=True):
        with np.errstate(invalid="ignore"):
            rho = fits["mu"] / np.hypot(fits["mu"], fits["alpha"])
        rho[(fits["mu"] == 0) & (fits["alpha"] == 0)] = 0  # no better than a guess
        sampler.ledger.record(derived := quality(model, signal(model, p / n), rho))
        rows.append({"kappa": p / n, "p": p, **fits, **derived})
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return Simulation(**{name: c if kappas.ndim else c[0] for name, c in columns.items()})


def draw_data(draws: Draws, model: Model, *, n: int, p: int) -> tuple[Tensor, Tensor]:
    """Features (trials, n, p), with the signal along the first, and labels (trials, n)."""
    family, s = family_code(model), signal(model, p / n)
    X, Z, chance = draws.normal(n, p), draws.normal(n), draws.uniform(n)
    index = family.index(X[..., 0], Z, s, model.r) + 0 * Z
    y = 2 * (chance < label_probability(model, index)).to(X.dtype) - 1
    X[..., 0] = family.feature(y, X[..., 0], s, model.r)
    return X, y


def _features(model: Model, kappa: float, n: int) -> int:
    """The whole number nearest to kappa n that the feature rule allows."""
    signal(model, kappa)
    p = round(kappa * n)
    if not isinstance(model.features, str) and p / n > model.features.largest_kappa:
        p -= 1
    if p < 1:
        raise ValueError(f"kappa = {kappa:g} leaves no features at n = {n}")
    return p


def _likely_separable(model: Model, p: int, n: int) -> bool:
    return p / n > threshold_function(MarginLaw(model, signal(model, p / n)))


@batched(floats=lambda n, p, **_: n * p, paired=("loss", "ridge"))
def _fit(draws: Draws, *, model: Model, n: int, p: int, loss: str, ridge: float) -> dict[str, Any]:
    import torch

    from hdverify import solvers

    X, y = draw_data(draws, model, n=n, p=p)
    code = loss_code(loss)
    if not ridge and code.tail == "light":
        weights, separable, solved = _limit_of_descent(X, y, code, _likely_separable(model, p, n))
    else:
        fit = solvers.minimize_loss(X, y, code, ridge=ridge)
        split = solvers.separability(X, y)
        weights, separable, solved = fit.weights, split.separable, fit.solved & split.solved
        if not ridge and code.tail != "rising":  # then separable data have no single estimate
            solved = solved & ~separable
    weights = torch.where(solved[:, None], weights, torch.nan)
    margins = y * (X @ weights[..., None])[..., 0]
    return {
        "mu": weights[:, 0],
        "alpha": torch.where(solved, weights[:, 1:].norm(dim=1), torch.nan),
        "training_error": torch.where(solved, (margins <= 0).double().mean(dim=1), torch.nan),
        "separable": separable,
        "solved": solved,
    }


def _limit_of_descent(X: Tensor, y: Tensor, loss: Any, svm_first: bool) -> tuple[Tensor, ...]:
    """(weights, separable, solved): the SVM (9) on separable data, and else the minimiser (10)."""
    from hdverify import solvers

    def minimiser(X: Tensor, y: Tensor) -> solvers.Fit:
        return solvers.minimize_loss(X, y, loss)

    first, second = (minimiser, solvers.hard_margin_svm)[:: -1 if svm_first else 1]
    fit = first(X, y)
    weights, solved, other = fit.weights.clone(), fit.solved.clone(), ~fit.solved
    if other.any():
        refit = second(X[other], y[other])
        weights[other], solved[other] = refit.weights, refit.solved
    return weights, solved & (other != svm_first), solved
