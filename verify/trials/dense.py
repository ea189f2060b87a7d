"""The experiment behind `predict`: draw n samples of p features, fit them, measure the fit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.calculus.numeric import signal
from hdverify.errors import require_whole
from hdverify.models.data import Model
from hdverify.models.problem import Options, Problem, pose
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import Floats
from hdverify.theory.regimes import read_kappas, read_loss, regime
from hdverify.trials.chunks import batched
from hdverify.trials.draws import Draws
from hdverify.trials.population import Population
from hdverify.trials.runner import Runner, Sampler

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Simulation:
    """`kappa`, which is p / n after rounding, and `p` have one entry for each kappa.

    The rest have one more axis, for the trials. Where `solved` is false they hold NaN.
    `separable` says that the data are, which without a penalty makes the estimate the SVM's.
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
    q: Floats
    intercept: Floats
    nonzero: Floats
    risk_plus: Floats
    risk_minus: Floats


def simulate(
    model: Model | Problem,
    kappa: ArrayLike,
    *,
    n: int = 200,
    trials: int = 500,
    seed: int = 0,
    device: str = "cpu",
    **options: Unpack[Options],
) -> Simulation:
    """Fit `trials` data sets of `n` samples at each kappa, as `predict` describes them."""
    sampler = Sampler(Runner(device=device), seed=seed, trials=trials)
    return sweep(sampler, pose(model, **options), kappa, n=n)


def sweep(sampler: Sampler, problem: Problem, kappa: ArrayLike, *, n: int) -> Simulation:
    kappas = read_kappas(kappa)
    sizes = [_features(problem.model, k, require_whole("n", n)) for k in kappas.ravel().tolist()]
    for p in sizes:
        expected_regime(problem, p / n)
    settings = [{**vars(problem), "n": n, "p": p} for p in sizes]
    rows = [
        {"kappa": p / n, "p": p, **fits}
        for p, fits in zip(sizes, sampler.each(_trial, settings), strict=True)
    ]
    blank = np.full(sampler.trials, np.nan)
    names = Simulation.__dataclass_fields__
    columns = {name: np.array([row.get(name, blank) for row in rows]) for name in names}
    return Simulation(**{name: c if kappas.ndim else c[0] for name, c in columns.items()})


def _features(model: Model, kappa: float, n: int) -> int:
    """The whole number nearest to kappa n that the feature rule allows."""
    signal(model, kappa)
    p = round(min(kappa * n, 1e18))
    if not isinstance(model.features, str) and p / n > model.features.largest_kappa:
        p -= 1
    if p < 1:
        raise ValueError(f"kappa = {kappa:g} leaves no features at n = {n}")
    return p


def expected_regime(problem: Problem, kappa: float) -> str:
    """The regime of most trials. It refuses a problem whose estimate is not defined."""
    law = MarginLaw(problem.model, signal(problem.model, kappa))
    return regime(problem, law, kappa, nearest=0).name


@batched(floats=lambda n, p, **_: n * p, paired=tuple(Options.__annotations__))
def _trial(
    draws: Draws, *, model: Model, n: int, p: int, **options: Unpack[Options]
) -> dict[str, Any]:
    import torch

    problem, population = Problem(model, **options), Population(model, n=n, p=p)
    X, y = population.draw(draws)
    w, b, separable, solved = _estimate(problem, X, y, int((population.variances > 0).sum()))
    w, b = torch.where(solved[:, None], w, torch.nan), torch.where(solved, b, torch.nan)
    t = _arguments(problem, X, y, w, b)
    errors = t.square() if model.regression else (t <= 0).double()
    found = population.measure(w.cpu().numpy(), b.cpu().numpy() if problem.intercept else None)
    # A NaN marks a failed trial, so what this model does not define is left out.
    defined = population.measure(np.ones(p), 0 if problem.intercept else None)
    return {name: column for name, column in found.items() if not np.isnan(defined[name])} | {
        "training_error": torch.where(solved, errors.mean(dim=1), torch.nan),
        "separable": separable,
        "solved": solved,
    }


def _arguments(problem: Problem, X: Tensor, y: Tensor, w: Tensor, b: Tensor) -> Tensor:
    fitted = (X @ w[..., None])[..., 0] + b[:, None]
    return y - fitted if problem.model.regression else y * fitted


def _estimate(problem: Problem, X: Tensor, y: Tensor, rank: int) -> tuple[Tensor, ...]:
    """(weights, intercept, separable, solved)."""
    from hdverify import solvers

    loss, regression = read_loss(problem), problem.model.regression
    free = not (problem.penalised or problem.constrained)
    if free and loss.tail == "light" and not regression:
        return _limit_of_descent(problem, X, y)
    low, high = loss.bottom or (0, 0)
    if free and loss.bottom and low == high and rank + problem.intercept >= X.shape[1]:
        fit = solvers.solve(replace(problem, loss="interpolate"), X, y - low * regression)
        scale = 1 if regression else low
    else:
        fit, scale = solvers.solve(problem, X, y), 1
    w, b, solved = scale * fit.weights, scale * fit.intercept, fit.solved
    if free and low < high:  # with every sample on the flat bottom, other weights do as well
        t = _arguments(problem, X, y, w, b)
        start = y if regression else 0 * y
        least = float(loss.value(np.array(low)))
        left, whole = ((loss.value(x) - least).mean(dim=1) for x in (t, start))
        solved = solved & (left > 1e-9 * whole)
    if regression:
        return w, b, solved & False, solved
    split = solvers.separability(X, y, intercept=problem.intercept)
    return w, b, split.separable, solved & split.solved


def _limit_of_descent(problem: Problem, X: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    """The SVM (9) on separable data, and else the minimiser (10). The likelier is tried first."""
    from hdverify import solvers

    svm_first = expected_regime(problem, X.shape[2] / X.shape[1]) == "svm"
    first, second = (problem, replace(problem, loss="hard-margin"))[:: -1 if svm_first else 1]
    fit = solvers.solve(first, X, y)
    w, b, solved, other = (
        fit.weights.clone(),
        fit.intercept.clone(),
        fit.solved.clone(),
        ~fit.solved,
    )
    if other.any():
        refit = solvers.solve(second, X[other], y[other])
        w[other], b[other], solved[other] = refit.weights, refit.intercept, refit.solved
    return w, b, solved & (other != svm_first), solved
