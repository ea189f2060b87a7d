"""Exact solutions of one instance. Those that start from a guess w are NaN unless optimal."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from benchmarks.instances import signed_rows
from benchmarks.peers import least_distance


def hard_margin(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The least-norm solution on the support that nnls finds."""
    Z = signed_rows(X, y)
    support = Z[least_distance(Z)[0] > 0]
    return np.linalg.lstsq(support, np.ones(len(support)))[0]


def hinge(X: np.ndarray, y: np.ndarray, w: np.ndarray, ridge: float) -> np.ndarray:
    """The KKT equations, with the samples on the sides of the kink where w puts them."""
    Z = signed_rows(X, y)
    for digits in 7, 6, 5, 8:
        sides = np.sign(np.round(Z @ w - 1, digits))
        on, pull = Z[sides == 0], Z[sides < 0].sum(0)
        dual = np.linalg.solve(on @ on.T, len(Z) * ridge - on @ pull)
        exact = (pull + dual @ on) / (len(Z) * ridge)
        inside = ((dual >= 0) & (dual <= 1)).all() and np.allclose(on @ exact, 1, 1e-10, 0)
        if inside and (sides * (Z @ exact - 1) >= 0).all():
            return exact
    return np.nan * w


def smooth(
    X: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    l1: float = 0,
    l2: float = 0,
    logistic: bool = True,
    free: bool = False,
) -> np.ndarray:
    """Newton's method on the signs of w, for the logistic or half the square loss."""
    A = np.hstack([X[:, w != 0], np.ones((len(X), int(free)))])
    signs, v = (np.append(x[w != 0], [0] * free) for x in (np.sign(w), w))
    for _ in range(12 if np.isfinite(w).all() else 0):
        chance = expit(A @ v)
        slopes = (chance - (y > 0) if logistic else A @ v - y) / len(X)
        curvature = (chance * (1 - chance) if logistic else 1) / len(X)
        hessian = LinearOperator(
            (len(v), len(v)),
            lambda u, c=curvature: c * (A @ u) @ A + l2 * signs**2 * u,
            dtype=float,
        )
        step, failed = cg(hessian, slopes @ A + l1 * signs + l2 * signs**2 * v)
        v -= step
        if not failed and np.linalg.norm(step) < 1e-10 * np.linalg.norm(v):
            optimal = (l1 * v * signs >= 0).all() and (np.abs(slopes @ X[:, w == 0]) <= l1).all()
            exact = np.zeros_like(w)
            exact[w != 0] = v[signs != 0] if optimal else np.nan
            return exact
    return np.nan * w
