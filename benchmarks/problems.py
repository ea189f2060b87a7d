"""Each problem's contest on `count` instances of n by p: its data, solvers and accuracy."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import instances, peers, references
from benchmarks.contest import OURS, UNRANKED, Contest, Solver, each, tolerances, weight_error
from benchmarks.instances import RADIUS, signed_rows
from hdverify import solvers

RIDGE = 0.05


def certified(fit: Callable[..., solvers.Fit], **fixed: object) -> Callable[..., np.ndarray]:
    def solve(X: np.ndarray, y: np.ndarray, **options: object) -> np.ndarray:
        result = fit(X, y, **fixed, **options)
        return np.where(result.solved[:, None], result.weights, np.nan)

    return solve


def _to_six_digits(
    X: np.ndarray,
    y: np.ndarray,
    others: dict[str, list[Solver]],
    exact: Callable,
    **problem: object,
) -> Contest:
    """The reference starts from hdverify's weights, and checks its own optimality."""
    ours = certified(solvers.minimize_loss, **problem)
    error = weight_error(exact(X, y, ours(X, y, tol=1e-10)))
    return Contest(X, y, {OURS: tolerances(ours)} | others, error, 1e-6)


def logistic(count: int, n: int, p: int, ridge: float = 0) -> Contest:
    X, y = instances.logistic(count, n, p, r=5**0.5)
    names = ["lbfgs", "newton-cg"] + ["newton-cholesky"] * (p <= 1000) + ["liblinear"] * (ridge > 0)
    others = {k: tolerances(each(peers.logistic, solver=k, ridge=ridge)) for k in names}
    exact = each(references.smooth, l2=ridge)
    return _to_six_digits(X, y, others, exact, loss="logistic", ridge=ridge)


def hinge(count: int, n: int, p: int) -> Contest:
    X, y = instances.logistic(count, n, p, r=5**0.5)
    others = {"liblinear": tolerances(each(peers.liblinear, C=1 / (n * RIDGE), passes=10**5))}
    exact = each(references.hinge, ridge=RIDGE)
    return _to_six_digits(X, y, others, exact, loss="hinge", ridge=RIDGE)


def l1_penalised(count: int, n: int, p: int, *, kind: str, strength: float, free: bool) -> Contest:
    """`strength` is the l1 penalty over the least that makes every weight of some instance zero."""
    X, index = instances.sparse_index(count, n, p)
    rng, logistic = np.random.default_rng(1), kind == "l1-logistic"
    noise = rng.logistic(size=index.shape) if logistic else rng.standard_normal(index.shape)
    y = np.sign(index + noise) if logistic else index + noise
    double = 1 if logistic else 2
    l1 = strength * np.abs(y[:, None] @ X).max(-1).min() / n * double / 2
    l2 = l1 * (kind == "Elastic net")
    makers = peers.l1_estimators(n, l1, l2, logistic, free)
    others = {name: tolerances(each(peers.fitted, make=make)) for name, make in makers.items()}
    if not logistic:
        others[UNRANKED] = tolerances(each(peers.unchecked, make=makers["sklearn"]))
    others["skglm"][0](X[:1], y[:1])  # compiles it
    return _to_six_digits(
        *(X, y, others, each(references.smooth, l1=l1, l2=l2, logistic=logistic, free=free)),
        loss="logistic" if logistic else "square",
        lasso=double * l1 * p**0.5,
        ridge=double * l2,
        intercept=free,
        regression=not logistic,
    )


def hard_margin(count: int, n: int, p: int, threshold: bool = False) -> Contest:
    if threshold:
        X, y = instances.logistic(3 * count + 2, n, p, r=1)
        kept = np.flatnonzero(solvers.separability(X, y).separable)[:count]
        X, y = X[kept], y[kept]
    else:
        X, y = instances.gaussian_mixture(count, n, p, r=1)
    settings = {
        OURS: [certified(solvers.hard_margin_svm)],
        "nnls": [each(peers.nnls_hard_margin)],
        "liblinear": tolerances(each(peers.liblinear, C=1e10, passes=5000), first=6),
    }
    return Contest(X, y, settings, weight_error(each(references.hard_margin)(X, y)), 1e-8)


def separability(count: int, n: int, p: int) -> Contest:
    def decide(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        found = solvers.separability(X, y)
        return np.where(found.solved, found.separable, np.nan)

    X, y = instances.logistic(count, n, p, r=1)
    truth = (nnls := each(peers.nnls_separable))(X, y)
    return Contest(X, y, {OURS: [decide], "nnls": [nnls]}, lambda said: np.mean(said != truth), 0)


def ball(count: int, m: int, d: int, l2: bool = False) -> Contest:
    X, y = instances.sparse(count, m, d, r=0.75)
    fit = partial(solvers.l1l2_svm if l2 else solvers.l1_svm, radius=RADIUS)
    tight = fit(X, y, tol=1e-9)
    best = np.where(tight.solved, tight.objective, np.nan)

    def error(w: np.ndarray) -> float:
        """The excess loss, after scaling into the ball."""
        excess = np.maximum(np.abs(w).sum(1) / RADIUS, l2 * np.linalg.norm(w, axis=1)).clip(min=1)
        t = np.matmul(signed_rows(X, y), w[..., None])[..., 0] / excess[:, None]
        return np.max(np.abs((1 - t).clip(min=0).mean(1) / best - 1))

    name, peer = ("Clarabel", peers.clarabel_l1l2_svm) if l2 else ("HiGHS", peers.highs_l1_svm)
    return Contest(X, y, {OURS: [certified(fit, tol=1e-6)], name: [each(peer)]}, error, 1e-6)
