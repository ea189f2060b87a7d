"""Many fits on the papers' workloads, each certificate checked again in numpy."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from benchmarks import instances
from benchmarks.instances import RADIUS, signed_rows
from benchmarks.tables import print_header, print_row
from hdverify import solvers
from hdverify.solvers import Status

_BATCH = 50


def _hard_margin_holds(Z: np.ndarray, w: np.ndarray, dual: np.ndarray, status: int) -> bool:
    Z, w, dual = (v.astype(np.longdouble) for v in (Z, w, dual))
    if status == Status.NOT_SEPARABLE:
        return dual.min() >= 0 and np.linalg.norm(dual @ Z) < 1e-10 * dual.sum()
    primal, bound = w @ w / 2, dual.sum() - np.sum((dual @ Z) ** 2) / 2
    feasible = dual.min() >= 0 and (Z @ w).min() >= 1 - 1e-9
    stationary = np.linalg.norm(dual @ Z - w) <= 1e-8 * np.linalg.norm(w)
    return feasible and stationary and primal - bound <= 1e-8 * primal


def _logistic_holds(Z: np.ndarray, w: np.ndarray, dual: np.ndarray, status: int) -> bool:
    if status != Status.SOLVED:
        return (Z.astype(np.longdouble) @ w).min() > 0
    slopes = expit(-Z @ w)
    newton_step = np.linalg.solve(Z.T * (slopes * expit(Z @ w)) @ Z, slopes @ Z)
    return np.linalg.norm(newton_step) <= 1e-6 * np.linalg.norm(w)


def _hinge_holds(Z: np.ndarray, w: np.ndarray, dual: np.ndarray, status: int, l2: bool) -> bool:
    g = np.abs(dual @ Z)
    support = RADIUS * g.max()
    if l2:
        search = minimize_scalar(
            lambda t: RADIUS * t + np.linalg.norm((g - t).clip(min=0)),
            bounds=(0, g.max()),
            options={"xatol": 1e-12},
        )
        support = min(support, search.fun)
    loss = (1 - Z @ w).clip(min=0).sum()
    inside = max(np.abs(w).sum() / RADIUS, l2 * np.linalg.norm(w)) <= 1 + 1e-12
    gap = loss - max(dual.sum() - support, 0)
    return inside and 0 <= dual.min() <= dual.max() <= 1 and gap <= 1e-6 * max(loss, 1e-4 * len(Z))


_SOLVERS: dict[str, tuple[Callable, Callable]] = {
    "Hard margin": (solvers.hard_margin_svm, _hard_margin_holds),
    "Logistic ML": (solvers.logistic_ml, _logistic_holds),
    "l1-SVM": (partial(solvers.l1_svm, radius=RADIUS), partial(_hinge_holds, l2=False)),
    "l1,2-SVM": (partial(solvers.l1l2_svm, radius=RADIUS), partial(_hinge_holds, l2=True)),
}

# Solver, model, n, p, r, and the percentage of the fits.
_MIX = [
    ("Hard margin", instances.gaussian_mixture, 200, 300, 1, 10),
    ("Hard margin", instances.logistic, 200, 88, 1, 20),
    ("Hard margin", instances.logistic, 400, 176, 1, 10),
    ("Logistic ML", instances.logistic, 750, 150, 2, 10),
    ("Logistic ML", instances.logistic, 200, 88, 1, 20),
    ("Logistic ML", instances.logistic, 400, 176, 1, 10),
    ("l1-SVM", instances.sparse, 400, 1000, 0.75, 5),
    ("l1-SVM", instances.sparse, 200, 1000, 1.5, 5),
    ("l1,2-SVM", instances.sparse, 400, 1000, 0.75, 5),
    ("l1,2-SVM", instances.sparse, 200, 1000, 0.2, 5),
]


def run(fits: int) -> bool:
    """Print the table, and say whether none was wrong and at most 1 in 10,000 was undecided."""
    print_header(
        "Reliability", "Workload", "Fits", "Solved", "Other regime", "Not converged", "Wrong"
    )
    totals = np.zeros(5, int)
    for row, (name, draw, n, p, r, percent) in enumerate(_MIX):
        solve, holds = _SOLVERS[name]
        counts, count = np.zeros(5, int), fits * percent // 100
        for start in range(0, count, _BATCH):
            X, y = draw(min(_BATCH, count - start), n, p, r, seed=row * fits + start)
            fit = solve(X, y)
            answers = fit.weights.numpy(), fit.dual.numpy(), fit.status.tolist()
            for Z, w, dual, status in zip(signed_rows(X, y), *answers, strict=True):
                solved, undecided = status == Status.SOLVED, status == Status.NOT_CONVERGED
                wrong = not (undecided or holds(Z, w, dual, status))
                counts += [1, solved, not (solved or undecided), undecided, wrong]
        print_row(f"{name}, {n} by {p}, r = {r}", *counts)
        totals += counts
    print_row("All", *totals)
    return bool(totals[4] == 0 and totals[3] <= totals[0] / 10_000)
