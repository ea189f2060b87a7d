"""One trial of a simulation: draw n samples of p features, fit them, measure the fit."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from hdverify.models.data import Model
from hdverify.models.problem import Options, Problem
from hdverify.theory.regimes import read_loss
from hdverify.trials.chunks import batched
from hdverify.trials.draws import Draws
from hdverify.trials.methods import TOLERANCE, expected_regime, tolerance
from hdverify.trials.population import Population

if TYPE_CHECKING:
    from torch import Tensor

    from hdverify.solvers import Fit

_simulated = batched(
    floats=lambda n, p, lazy, **_: 64 * (n + p) if lazy else n * p,
    paired=("lazy", *Options.__annotations__),
)


class _Estimate(NamedTuple):
    w: Tensor
    b: Tensor
    t: Tensor
    """The margins or residuals, where solved."""
    solved: Tensor
    separable: Tensor
    """True where the fit has shown that the data are."""


@_simulated
def trial(
    draws: Draws, *, model: Model, n: int, p: int, lazy: bool, **options: Unpack[Options]
) -> dict[str, Any]:
    problem, population = Problem(model, **options), Population(model, n=n, p=p)
    X, y = population.draw(draws, lazy=lazy)
    w, b, t, solved, separable = _estimate(problem, population, X, y, lazy)
    errors = t.square() if model.regression else (t <= 0).double()
    w, b = w.where(solved[:, None], np.nan), b.where(solved, np.nan)
    found = population.measure(w.cpu().numpy(), b.cpu().numpy() if problem.intercept else None)
    # A NaN marks a failed trial, so what this model does not define is left out.
    defined = population.measure(np.ones(p), 0 if problem.intercept else None)
    return {name: column for name, column in found.items() if not np.isnan(defined[name])} | {
        "training_error": errors.mean(dim=1).where(solved, np.nan),
        "separable": separable,
        "solved": solved,
    }


@_simulated
def separability(
    draws: Draws, *, model: Model, n: int, p: int, lazy: bool, **options: Unpack[Options]
) -> dict[str, Any]:
    """Of the data that `trial` has fitted. A lazy matrix is the same only after the same fit."""
    from hdverify import solvers

    problem, population = Problem(model, **options), Population(model, n=n, p=p)
    X, y = population.draw(draws, lazy=lazy)
    if not lazy:
        found = solvers.separability(X, y, intercept=problem.intercept)
        return {"separable": found.separable, "decided": found.solved}
    _estimate(problem, population, X, y, lazy)
    fit = solvers.logistic_ml(X, y, intercept=problem.intercept, tol=TOLERANCE)
    return {
        "separable": fit.status == solvers.Status.SEPARABLE,
        "decided": fit.status != solvers.Status.NOT_CONVERGED,
    }


def descends(problem: Problem) -> bool:
    """Whether the estimate is the SVM on separable data, so that each fit tells if they are."""
    free = not (problem.penalised or problem.constrained or problem.model.regression)
    return free and read_loss(problem).tail == "light"


def _arguments(problem: Problem, X: Any, y: Tensor, w: Tensor, b: Tensor, lazy: bool) -> Tensor:
    fitted: Tensor = X @ w if lazy else (X @ w[..., None])[..., 0]
    return y - fitted - b[:, None] if problem.model.regression else y * (fitted + b[:, None])


def _estimate(problem: Problem, population: Population, X: Any, y: Tensor, lazy: bool) -> _Estimate:
    if descends(problem):
        return _limit_of_descent(problem, X, y, lazy)
    loss, regression = read_loss(problem), problem.model.regression
    free = not (problem.penalised or problem.constrained)
    low, high = loss.bottom or (0, 0)
    wide = int((population.variances > 0).sum()) + problem.intercept >= population.n
    if free and loss.bottom and low == high and wide:
        fit = _fit(replace(problem, loss="interpolate"), X, y - low * regression, lazy)
        scale = 1 if regression else low
    else:
        fit, scale = _fit(problem, X, y, lazy), 1
    w, b, solved = scale * fit.weights, scale * fit.intercept, fit.solved
    t = _arguments(problem, X, y, w.where(solved[:, None], 0), b, lazy)
    if free and low < high:  # with every sample on the flat bottom, other weights do as well
        start = y if regression else 0 * y
        least = float(loss.value(np.array(low)))
        left, whole = ((loss.value(x) - least).mean(dim=1) for x in (t, start))
        solved = solved & (left > (1e-3 * tolerance(problem) if lazy else 1e-9) * whole)
    # Fewer Gaussian samples than unknowns can be given any margins.
    separable = (solved & (t.amin(-1) > 1e-9 * t.abs().amax(-1))) | wide
    return _Estimate(w, b, t, solved, separable & (not regression))


def _limit_of_descent(problem: Problem, X: Any, y: Tensor, lazy: bool) -> _Estimate:
    """The SVM (9) on separable data, and else the minimiser (10). The likelier is tried first."""
    svm_first = expected_regime(problem, X.shape[2] / X.shape[1]) == "svm"
    first, second = (problem, replace(problem, loss="hard-margin"))[:: -1 if svm_first else 1]
    fit = _fit(first, X, y, lazy)
    w, b, solved, other = fit.weights.clone(), fit.intercept.clone(), fit.solved, ~fit.solved
    if other.any():
        refit = _fit(second, X, y, lazy) if lazy else _fit(second, X[other], y[other], lazy)
        wanted = other if lazy else slice(None)
        w[other], b[other] = refit.weights[wanted], refit.intercept[wanted]
        solved[other] = refit.solved[wanted]
    t = _arguments(problem, X, y, w.where(solved[:, None], 0), b, lazy)
    return _Estimate(w, b, t, solved, solved & (other != svm_first))


def _fit(problem: Problem, X: Any, y: Tensor, lazy: bool) -> Fit:
    from hdverify import solvers

    return solvers.solve(problem, X, y, tol=tolerance(problem) if lazy else 1e-9)
