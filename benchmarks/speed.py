"""Each solver beside its peers, on the same instances and at the same accuracy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks import instances, peers
from benchmarks.instances import RADIUS, signed_rows
from benchmarks.tables import print_header, print_row, timed
from hdverify import solvers

Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]
Error = Callable[[np.ndarray], float]
"""The worst error of the answers to the first few instances, or to all."""

COLUMNS = "Workload", "ms a fit (error)", "Peers: ms a fit (error)", "Ratio", "Required"
_CALIBRATION_INSTANCES = 4


@dataclass(frozen=True)
class Workload:
    name: str
    X: np.ndarray
    y: np.ndarray
    ours: Solver
    peers: dict[str, list[Solver]]
    """Each peer's settings, from the loosest to the tightest."""
    error: Error
    accuracy: float
    required: float | None
    rematches: int = 4
    unranked: tuple[str, ...] = ()
    """Peers that are shown, and left out of the ratio."""


def _each(solve: Solver, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([solve(*instance) for instance in zip(X, y, strict=True)])


def certified(fit: Callable[..., solvers.Fit], **options: object) -> Solver:
    def solve(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        result = fit(X, y, **options)
        return np.where(result.solved[:, None], result.weights, np.nan)

    return solve


def tolerances(solve: Callable[..., np.ndarray], first: int = 6, **options: object) -> list[Solver]:
    return [partial(solve, tol=10.0**-k, **options) for k in range(first, 13)]


def weight_error(reference: np.ndarray) -> Error:
    def error(w: np.ndarray) -> float:
        exact = reference[: len(w)]
        return np.max(np.linalg.norm(w - exact, axis=1) / np.linalg.norm(exact, axis=1))

    return error


def _hard_margin(name: str, X: np.ndarray, y: np.ndarray, required: float) -> Workload:
    others = {"nnls": [peers.nnls_hard_margin], "liblinear": tolerances(peers.liblinear)}
    error = weight_error(_each(peers.exact_hard_margin, X, y))
    return Workload(name, X, y, certified(solvers.hard_margin_svm), others, error, 1e-8, required)


def _ball(count: int, l2: bool) -> Workload:
    X, y = instances.sparse(count, 400, 1000, r=0.75)
    fit = solvers.l1l2_svm if l2 else solvers.l1_svm
    tight = fit(X, y, radius=RADIUS, tol=1e-9)
    best = np.where(tight.solved, tight.objective, np.nan)

    def error(w: np.ndarray) -> float:
        """The excess loss, after scaling into the ball."""
        excess = np.maximum(np.abs(w).sum(1) / RADIUS, l2 * np.linalg.norm(w, axis=1)).clip(min=1)
        t = np.matmul(signed_rows(X[: len(w)], y[: len(w)]), w[..., None])[..., 0] / excess[:, None]
        return np.max(np.abs((1 - t).clip(min=0).mean(1) / best[: len(w)] - 1))

    name = f"{'l1,2' if l2 else 'l1'}-SVM, m = 400, d = 1000, r = 0.75"
    others: dict[str, list[Solver]] = (
        {"Clarabel": [peers.clarabel_l1l2_svm]} if l2 else {"HiGHS": [peers.highs_l1_svm]}
    )
    ours = certified(fit, radius=RADIUS, tol=1e-6)
    return Workload(name, X, y, ours, others, error, 1e-6, 50 if l2 else 10, rematches=0)


def _workloads(count: int) -> Iterator[Workload]:
    X, y = instances.gaussian_mixture(count, 200, 300, r=1)
    yield _hard_margin("Hard margin, n = 200, p = 300", X, y, 2.5)

    X, y = instances.logistic(2 * count, 400, 180, r=1)
    separable = _each(peers.nnls_separable, X, y)
    kept = np.flatnonzero(separable)[:count]
    yield _hard_margin("Hard margin at the threshold, n = 400, p = 180", X[kept], y[kept], 1)

    def decide(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        found = solvers.separability(X, y)
        return np.where(found.solved, found.separable, np.nan)

    def share_wrong(answers: np.ndarray) -> float:
        return np.mean(answers != separable[: len(answers)])

    name = "Separability at the threshold, n = 400, p = 180"
    others: dict[str, list[Solver]] = {"nnls": [peers.nnls_separable]}
    yield Workload(name, X[:count], y[:count], decide, others, share_wrong, 0, None)

    X, y = instances.logistic(count, 750, 150, r=5**0.5)
    others = {
        solver: tolerances(peers.sklearn_logistic, solver=solver)
        for solver in ("lbfgs", "newton-cg", "newton-cholesky")
    }
    error = weight_error(_each(peers.exact_logistic, X, y))
    ours = certified(solvers.logistic_ml, tol=1e-8)
    yield Workload("Logistic ML, n = 750, p = 150", X, y, ours, others, error, 1e-7, 1.5)

    yield _ball(count, l2=False)
    yield _ball(count, l2=True)


def _calibrate(settings: list[Solver], work: Workload) -> tuple[Solver | None, float, float]:
    """The loosest accurate setting, if there is one, with its seconds a fit and its error."""
    few = slice(_CALIBRATION_INSTANCES)
    for solve in settings:
        if len(settings) > 1:
            seconds, w = timed(partial(_each, solve, work.X[few], work.y[few]))
            if not work.error(w) <= work.accuracy:
                continue
        seconds, w = timed(partial(_each, solve, work.X, work.y))
        if work.error(w) <= work.accuracy:
            return solve, seconds / len(w), work.error(w)
    return None, seconds / len(w), work.error(w)


def compare(work: Workload) -> bool:
    calibrated = {name: _calibrate(settings, work) for name, settings in work.peers.items()}
    accurate = {name: solve for name, (solve, _, _) in calibrated.items() if solve is not None}
    times = {name: seconds for name, (_, seconds, _) in calibrated.items()}
    count = len(work.X)
    ours, w = timed(partial(work.ours, work.X, work.y), repeats=2)
    # Taking turns exposes every solver to the same changes in the machine's load.
    for _ in range(work.rematches):
        for name, solve in accurate.items():
            if times[name] < 3 * min(times[name] for name in accurate):
                seconds = timed(partial(_each, solve, work.X, work.y))[0]
                times[name] = min(times[name], seconds / count)
        ours = min(ours, timed(partial(work.ours, work.X, work.y))[0])
    ratio = (
        min((times[k] for k in accurate if k not in work.unranked), default=np.nan) * count / ours
    )
    print_row(
        work.name,
        f"{1e3 * ours / count:.2f} ({work.error(w):.0e})",
        "; ".join(
            f"{k} {1e3 * times[k]:.1f} ({error:.0e})" for k, (*_, error) in calibrated.items()
        ),
        f"{ratio:.1f}",
        work.required or "",
    )
    return bool(work.error(w) <= work.accuracy and ratio >= (work.required or 0))


def run(count: int) -> bool:
    """Print the table, and say whether every required ratio was reached at full accuracy."""
    print_header("Speed", *COLUMNS)
    outcomes = [compare(work) for work in _workloads(count)]
    return all(outcomes)
