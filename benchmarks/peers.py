"""The other solvers, each in its fastest formulation. All take one instance and return weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
import sklearn
from scipy.optimize import linprog, nnls
from sklearn import linear_model
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from benchmarks.instances import RADIUS, signed_rows


def least_distance(Z: np.ndarray) -> tuple[np.ndarray, float]:
    """Lawson and Hanson's reduction of min |w| subject to Z w >= 1. No residual, no such w."""
    target = np.zeros(Z.shape[1] + 1)
    target[-1] = 1
    return nnls(np.vstack([Z.T, np.ones(len(Z))]), target, maxiter=30 * len(Z))


def nnls_separable(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array(least_distance(signed_rows(X, y))[1] > 1e-10)


def nnls_hard_margin(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    Z = signed_rows(X, y)
    dual, residual = least_distance(Z)
    return dual @ Z / residual**2


def liblinear(X: np.ndarray, y: np.ndarray, tol: float, C: float, passes: int) -> np.ndarray:
    options = {"fit_intercept": False, "max_iter": passes, "random_state": 0}
    return LinearSVC(loss="hinge", C=C, tol=tol, **options).fit(X, y).coef_[0]


def logistic(X: np.ndarray, y: np.ndarray, tol: float, solver: str, ridge: float) -> np.ndarray:
    C, dual = 1 / (len(X) * ridge) if ridge else np.inf, solver == "liblinear"
    options = {"fit_intercept": False, "max_iter": 1000, "random_state": 0}
    return LogisticRegression(C=C, dual=dual, solver=solver, tol=tol, **options).fit(X, y).coef_[0]


def highs_l1_svm(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The dual: maximise sum(alpha) - RADIUS * t with |Z^T alpha| <= t and alpha in [0, 1]."""
    Z = signed_rows(X, y)
    m, d = Z.shape
    result = linprog(
        np.append(-np.ones(m), RADIUS),
        A_ub=np.hstack([np.vstack([Z.T, -Z.T]), -np.ones((2 * d, 1))]),
        b_ub=np.zeros(2 * d),
        bounds=[(0, 1)] * m + [(0, None)],
        method="highs-ds",
        options={"presolve": False},
    )
    return result.ineqlin.marginals[d:] - result.ineqlin.marginals[:d]


def clarabel_l1l2_svm(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The dual, which is faster than the primal. At tolerances of 1e-7 it misses 1e-6."""
    m, d = X.shape
    alpha, u, v = cp.Variable(m), cp.Variable(d), cp.Variable(d)
    split = alpha @ signed_rows(X, y) == u + v
    bound = cp.sum(alpha) - RADIUS * cp.norm_inf(u) - cp.norm2(v)
    cp.Problem(cp.Maximize(bound), [alpha >= 0, alpha <= 1, split]).solve(
        cp.CLARABEL, max_threads=1
    )
    return split.dual_value


def l1_estimators(n: int, l1: float, l2: float, logistic: bool, intercept: bool) -> dict[str, Any]:
    """For mean(loss) + l1 |w|_1 + l2 / 2 |w|_2^2, where the square loss is halved."""
    import celer
    import skglm

    if logistic:
        own = {"alpha": l1, "fit_intercept": intercept, "max_iter": 100}
        found = {"skglm": partial(skglm.SparseLogisticRegression, **own)}
        # liblinear penalises its intercept, and celer has none.
        common = {"C": 1 / (n * l1), "fit_intercept": intercept}
        make = partial(LogisticRegression, l1_ratio=1, random_state=0, **common)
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


def fitted(X: np.ndarray, y: np.ndarray, tol: float, make: Callable[..., Any]) -> np.ndarray:
    return make(tol=tol).fit(X, y).coef_.ravel()


def unchecked(X: np.ndarray, y: np.ndarray, tol: float, make: Callable[..., Any]) -> np.ndarray:
    """scikit-learn with every check of its arguments switched off."""
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        return make(tol=tol, copy_X=False).fit(X.copy("F"), y.copy(), check_input=False).coef_
