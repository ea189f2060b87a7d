"""The other solvers, each in its fastest formulation. All take one instance and return weights."""

import cvxpy as cp
import numpy as np
from scipy.optimize import linprog, nnls
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from benchmarks.instances import RADIUS, signed_rows


def _least_distance(Z: np.ndarray) -> tuple[np.ndarray, float]:
    """Lawson and Hanson's reduction of min |w| subject to Z w >= 1. No residual, no such w."""
    target = np.zeros(Z.shape[1] + 1)
    target[-1] = 1
    return nnls(np.vstack([Z.T, np.ones(len(Z))]), target, maxiter=30 * len(Z))


def nnls_separable(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array(_least_distance(signed_rows(X, y))[1] > 1e-10)


def nnls_hard_margin(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    Z = signed_rows(X, y)
    dual, residual = _least_distance(Z)
    return dual @ Z / residual**2


def liblinear(X: np.ndarray, y: np.ndarray, tol: float) -> np.ndarray:
    svm = LinearSVC(
        loss="hinge", C=1e10, fit_intercept=False, tol=tol, max_iter=5000, random_state=0
    )
    return svm.fit(X, y).coef_[0]


def sklearn_logistic(X: np.ndarray, y: np.ndarray, tol: float, solver: str) -> np.ndarray:
    model = LogisticRegression(C=np.inf, fit_intercept=False, solver=solver, tol=tol, max_iter=1000)
    return model.fit(X, y).coef_[0]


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


def exact_hard_margin(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A reference: the least-norm solution on the support that nnls finds."""
    Z = signed_rows(X, y)
    support = Z[_least_distance(Z)[0] > 0]
    return np.linalg.lstsq(support, np.ones(len(support)))[0]


def newton_step(Z: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The full Newton step of the logistic loss at w."""
    t = Z @ w
    root = Z * np.sqrt(expit(t) * expit(-t))[:, None]
    return np.linalg.solve(root.T @ root, expit(-t) @ Z)


def exact_logistic(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A reference: Newton's method, run to rounding error."""
    Z, w = signed_rows(X, y), np.zeros(X.shape[1])
    for _ in range(12):
        w += newton_step(Z, w)
    return w
