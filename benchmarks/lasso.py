"""The l1-penalised fits beside scikit-learn, celer and skglm, at the same accuracy."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import sklearn
from scipy.special import expit
from sklearn import linear_model

from benchmarks import instances
from benchmarks.speed import COLUMNS, Workload, certified, compare, tolerances, weight_error
from benchmarks.tables import print_header
from hdverify import solvers

ACCURACY = 1e-6
KINDS = "Lasso", "Elastic net", "l1-logistic"
STRENGTHS = 0.5, 0.1, 0.02
"""The l1 penalty, over the least that makes every weight zero."""
OTHER_SHAPES = [(50, 100, 1), (1000, 100, 2), (100, 2000, 4), (500, 1000, 8), (200, 400, 10**9)]
"""n, p, and by how much the batch is divided."""


def _estimators(kind: str, n: int, l1: float, l2: float, intercept: bool) -> dict[str, Any]:
    """For mean(loss) + l1 |w|_1 + l2 / 2 |w|_2^2, where the square loss is halved."""
    import celer
    import skglm

    if kind == "l1-logistic":
        own = {"alpha": l1, "fit_intercept": intercept, "max_iter": 100}
        found = {"skglm": partial(skglm.SparseLogisticRegression, **own)}
        # liblinear penalises its intercept, and celer has none.
        common = {"C": 1 / (n * l1), "fit_intercept": intercept}
        make = partial(linear_model.LogisticRegression, l1_ratio=1, random_state=0, **common)
        if intercept:
            return found | {"saga": partial(make, solver="saga", max_iter=200)}
        others = {"liblinear": partial(make, solver="liblinear")}
        return found | others | {"celer": partial(celer.LogisticRegression, **common)}
    common = {"alpha": l1 + l2, "fit_intercept": intercept}
    name, common = (
        ("ElasticNet", common | {"l1_ratio": l1 / (l1 + l2)}) if l2 else ("Lasso", common)
    )
    return {
        "sklearn": partial(getattr(linear_model, name), max_iter=10**5, **common),
        "celer": partial(getattr(celer, name), **common),
        "skglm": partial(getattr(skglm, name), **common),
    }


def _fit(X: np.ndarray, y: np.ndarray, tol: float, make: Callable[..., Any]) -> np.ndarray:
    return make(tol=tol).fit(X, y).coef_.ravel()


def _unchecked(X: np.ndarray, y: np.ndarray, tol: float, make: Callable[..., Any]) -> np.ndarray:
    """scikit-learn with every check of its arguments switched off."""
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        return make(tol=tol, copy_X=False).fit(X.copy("F"), y.copy(), check_input=False).coef_


def _exact(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, l1: float, l2: float, logistic: bool, free: bool
) -> np.ndarray:
    """A reference: Newton's method on the signs of w, or NaN if those are not the optimum's."""
    A = np.hstack([X[:, w != 0], np.ones((len(X), int(free)))])
    signs = np.append(np.sign(w[w != 0]), [0] * free)
    v = np.append(w[w != 0], [0] * free)
    for _ in range(12):
        chance = expit(A @ v)
        slopes = (chance - (y > 0) if logistic else A @ v - y) / len(X)
        curvature = (chance * (1 - chance) if logistic else np.ones(len(X))) / len(X)
        hessian = A.T * curvature @ A + l2 * np.diag(signs**2)
        step = np.linalg.solve(hessian, slopes @ A + l1 * signs + l2 * signs**2 * v)
        v -= step
    optimal = (v * signs >= 0).all() and (np.abs(slopes @ X[:, w == 0]) <= l1).all()
    exact = np.zeros_like(w)
    exact[w != 0] = v[signs != 0] if optimal and np.abs(step).max() < 1e-11 else np.nan
    return exact


def _workload(kind: str, shape: tuple[int, int, int], strength: float, intercept: bool) -> Workload:
    X, index = instances.sparse_index(*shape)
    (count, n, p), rng, logistic = shape, np.random.default_rng(1), kind == "l1-logistic"
    noise = rng.logistic(size=index.shape) if logistic else rng.standard_normal(index.shape)
    y = np.sign(index + noise) if logistic else index + noise
    double = 1 if logistic else 2
    l1 = strength * np.abs(y[:, None] @ X).max(-1).min() / n * double / 2
    l2 = l1 * (kind == "Elastic net")
    ours = partial(
        certified,
        solvers.minimize_loss,
        loss="logistic" if logistic else "square",
        lasso=double * l1 * p**0.5,
        ridge=double * l2,
        intercept=intercept,
        regression=not logistic,
    )
    guesses = zip(X, y, ours(tol=1e-10)(X, y), strict=True)
    exact = np.array([_exact(*guess, l1, l2, logistic, intercept) for guess in guesses])
    makers = _estimators(kind, n, l1, l2, intercept)
    others = {name: tolerances(_fit, 3, make=make) for name, make in makers.items()}
    if not logistic:
        others["unchecked"] = tolerances(_unchecked, 3, make=makers["sklearn"])
    for peer in others.values():
        peer[0](X[0], y[0])  # compiles skglm
    name = f"{kind}, {strength}{', intercept' * intercept}"
    name += f", {count} of {n} by {p}" * (shape[1:] != (200, 400) or count == 1)
    required = 1 if shape[1:] == (200, 400) and count > 1 else None
    error, settings = weight_error(exact), [ours(tol=10.0**-k) for k in range(5, 10)]
    loosest = next((fit for fit in settings if error(fit(X, y)) <= ACCURACY), settings[-1])
    return Workload(name, X, y, loosest, others, error, ACCURACY, required, 4, ("unchecked",))


def run(count: int) -> bool:
    """Print the table, and say whether every required ratio was reached at full accuracy."""
    print_header(f"l1 penalties (celer {version('celer')}, skglm {version('skglm')})", *COLUMNS)
    rows = [(k, (count, 200, 400), s, b) for k in KINDS for s in STRENGTHS for b in (False, True)]
    rows += [("Lasso", (max(count // k, 1), n, p), 0.1, True) for n, p, k in OTHER_SHAPES]
    outcomes = [compare(_workload(*row)) for row in rows]
    return all(outcomes)
