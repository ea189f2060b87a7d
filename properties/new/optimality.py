"""The solvers against the definitions of what they solve, with every loss typed afresh."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
from scipy.special import expit, huber

import hdverify as hv
from hdverify.properties.new.agreement import Findings, tied
from hdverify.properties.new.paper import extension

SLOPES: dict[str, Callable[[Any], Any]] = {
    "logistic": lambda t: -expit(-t),
    "exponential": lambda t: -np.exp(-t),
    "square": lambda t: -2 * (1 - t),
    "hinge": lambda t: -1.0 * (t < 1),
    "squared-hinge": lambda t: -2 * np.maximum(1 - t, 0),
}
REGRESSION_SLOPES: dict[str, Callable[[Any], Any]] = {
    "square": lambda t: 2 * t,
    "absolute": np.sign,
    "huber": lambda t: np.clip(t, -1, 1),
}
VALUES: dict[str, Callable[[Any], Any]] = {
    "logistic": lambda t: np.logaddexp(0, -t),
    "exponential": lambda t: np.exp(-t),
    "square": lambda t: (1 - t) ** 2,
    "hinge": lambda t: np.maximum(1 - t, 0),
    "squared-hinge": lambda t: np.maximum(1 - t, 0) ** 2,
}
REGRESSION_VALUES: dict[str, Callable[[Any], Any]] = {
    "square": np.square,
    "absolute": np.abs,
    "huber": lambda t: huber(1, t),
}
LOSSES = (
    r" The losses of a margin are $\log(1 + e^{-t})$, $e^{-t}$, $(1 - t)^2$, $(1 - t)_+$ and "
    r"$(1 - t)_+^2$. Those of a residual are $t^2$, $|t|$, and Huber's, which is $t^2/2$ up to "
    r"$|t| = 1$ and linear beyond."
)
N, P, RIDGE, LASSO = 40, 10, 0.1, 0.2


def soft(v: Any, level: float) -> Any:
    return np.sign(v) * np.maximum(np.abs(v) - level, 0)


def conditions(rng: np.random.Generator, loss: str, regression: bool) -> dict[str, Any]:
    """Both sides of each optimality condition. The solver's multipliers propose the slopes."""
    X = rng.normal(0.5, 1, (N, P))
    y = X[:, 0] + 2 * rng.standard_normal(N) + 1
    options: dict[str, Any] = {"loss": loss, "ridge": RIDGE, "lasso": LASSO, "intercept": True}
    if regression:
        problem, c = hv.Problem(hv.LinearRegression(1), **options), np.ones(N)
    else:
        y = np.where(y > np.quantile(y, 0.6), 1, -1)
        problem, c = hv.Problem(hv.Logistic(1), class_weights=(3, 1), **options), 2 + y
    c = c * (u := rng.uniform(0.5, 1.5, N))
    fit = hv.solvers.solve(problem, X, y, sample_weights=u)
    w, b = fit.weights.cpu().numpy(), float(fit.intercept) if fit.solved else math.nan
    t, sign = (y - X @ w - b, -1) if regression else (y * (X @ w + b), y)
    slopes = fit.dual.cpu().numpy() / c * (1 if regression else -1)
    slope = (REGRESSION_SLOPES if regression else SLOPES)[loss]
    pulls = c * slopes * sign / N
    penalty = RIDGE / 2 * w @ w + LASSO / math.sqrt(P) * np.abs(w).sum()
    return {
        "slopes": slopes,
        "nearest": slopes.clip(slope(t - 1e-6), slope(t + 1e-6)),
        "w": w,
        "next w": soft(w - pulls @ X - RIDGE * w, LASSO / math.sqrt(P)),
        "b": b,
        "next b": b - pulls.sum(),
        "reported": float(fit.objective),
        "value": c @ (REGRESSION_VALUES if regression else VALUES)[loss](t) / N + penalty,
    }


@extension(
    "new/objective",
    r"A fit meets the optimality conditions of $\frac1n \sum_i c_i \ell(t_i) + 0.05 \|w\|_2^2 + "
    r"0.2 \|w\|_1 / \sqrt p$ with a free intercept, and reports that objective. Each $c_i$ is a "
    r"random weight of the sample, times 3 if it has the label $+1$. This is for 4 data sets with "
    rf"$n = {N}$ and $p = {P}$." + LOSSES,
    cases=[{"loss": loss, "regression": False} for loss in SLOPES]
    + [{"loss": loss, "regression": True} for loss in REGRESSION_SLOPES],
    note="The objective is convex, so a point minimises it if a step of proximal gradient descent, "
    "with some subgradient of the loss at each sample, leaves it where it is.",
)
def objective(run: hv.Run, loss: str, regression: bool) -> Findings:
    found = run.sample(conditions, trials=4, loss=loss, regression=regression)
    yield tied(found["slopes"], found["nearest"], "Slopes and the loss's subgradients", 1e-6)
    yield tied(found["w"], found["next w"], "Weights, before and after a step", 1e-6)
    yield tied(found["b"], found["next b"], "Intercept, before and after a step", 1e-6)
    yield tied(found["reported"], found["value"], "Reported objective, and that of the fit")


@extension(
    "new/prox",
    r"For each named loss $\ell$ but $t^2$, the theory's prox at $x$ is the $v$ at which "
    r"$v + \lambda \ell'(v)$ crosses $x$, for 25 values of $x$ from $-6$ to 6 and "
    r"$\lambda = 0.7$." + LOSSES,
    cases=[{"loss": loss} for loss in REGRESSION_SLOPES | SLOPES],
)
def prox(run: hv.Run, loss: str) -> hv.Evidence:
    slope, xs = (REGRESSION_SLOPES | SLOPES)[loss], np.linspace(-6, 6, 25)
    roots = [scipy.optimize.bisect(lambda v, x=x: v + 0.7 * slope(v) - x, -9, 10) for x in xs]
    return tied(hv.prox(xs, 0.7, loss=loss), np.array(roots), "Prox and the root by bisection")


def iterates(rng: np.random.Generator, step: Any, size: float | None) -> dict[str, Any]:
    X, y, path = rng.standard_normal((N, P)), rng.choice([-1, 1], N), [w := np.zeros(P)]
    default = 4 * N / np.linalg.norm(X, 2) ** 2 if step == "fixed" else 1 / (X**2).sum(1).max()
    for _ in range(5):
        t = y * (X @ w)
        divisor = 1 if step == "fixed" else VALUES["logistic"](t).mean()
        path.append(w := w + (size or default) / divisor * (y * expit(-t)) @ X / N)
    fit = hv.solvers.gradient_descent(X, y, steps=5, step=step, step_size=size, record=range(5))
    return {"solver": np.vstack([fit.path.cpu(), fit.weights.cpu()]), "typed": path}


@extension(
    "new/descent-steps",
    r"On the mean logistic loss $R$, gradient descent from 0 takes the fixed step $\eta$, by "
    r"default $4n / \|X\|_2^2$, or the normalised step $\eta / R(w)$, by default with "
    r"$\eta = 1 / \max_i \|x_i\|_2^2$. This is for five steps, with the default and with "
    rf"$\eta = 0.3$, on 4 data sets with $n = {N}$ and $p = {P}$.",
    cases=[{"step": "fixed"}, {"step": "normalised"}],
)
def descent_steps(run: hv.Run, step: str) -> Findings:
    for size, which in ((None, "the default"), (0.3, "a given")):
        found = run.sample(iterates, trials=4, step=step, size=size)
        yield tied(found["solver"], found["typed"], f"Iterates and recursion, with {which} step")


def projections(rng: np.random.Generator, radius: float, l2: bool) -> dict[str, Any]:
    v = rng.standard_normal(P) * rng.choice([0.2, 1, 5])

    def shrunk(level: float) -> Any:
        return soft(v, level) / max(l2 * np.linalg.norm(soft(v, level)), 1)

    def excess(level: float) -> float:
        return float(np.abs(shrunk(level)).sum() - radius)

    level = scipy.optimize.brentq(excess, 0, np.abs(v).max()) if excess(0) > 0 else 0
    project = hv.solvers.project_l1l2_ball if l2 else hv.solvers.project_l1_ball
    return {"solver": project(v, radius).cpu().numpy(), "typed": shrunk(level)}


@extension(
    "new/projection",
    r"The projection of $v$ onto $\|w\|_1 \le R$ is $u$, and that onto $\|w\|_1 \le R$, "
    r"$\|w\|_2 \le 1$ is $u / \max(1, \|u\|_2)$. In each, $u$ is $v$ under the least soft "
    rf"threshold that makes this feasible. This is for 20 random vectors in {P} dimensions.",
    cases=[{"radius": radius} for radius in (0.8, 1.5, 2.5)],
)
def projection(run: hv.Run, radius: float) -> Findings:
    for l2, onto in ((False, r"the $\ell_1$ ball"), (True, "both balls")):
        found = run.sample(projections, trials=20, radius=radius, l2=l2)
        yield tied(found["solver"], found["typed"], f"Projection onto {onto}, and the threshold's")


def products(rng: np.random.Generator) -> dict[str, Any]:
    X, w = hv.LazyMatrix(rng, N, P), np.ones(P)
    inputs, outputs = [], []
    for _ in range(3):
        inputs.append(np.append(w, a := np.tanh(t := X @ w)))
        outputs.append(np.append(t, s := X.T @ a))
        w = np.tanh(s)
    G = X.dense()
    return {"lazy": outputs, "dense": [np.append(G @ x[:P], x[P:] @ G) for x in inputs]}


@extension(
    "new/lazy-products",
    rf"Six alternating products with a lazy ${N} \times {P}$ matrix and its transpose, each with a "
    "function of the one before, are all products with the one matrix that is drawn afterwards.",
    note="That this matrix has the right law is tested by the limits that are simulated with it.",
)
def lazy_products(run: hv.Run) -> hv.Evidence:
    found = run.sample(products, trials=4)
    return tied(found["lazy"], found["dense"], "Lazy and dense products")


def two_batches(rng: np.random.Generator) -> dict[str, Any]:
    seed, among = int(rng.integers(2**32)), [3, 1]

    def drawn(trials: range, **some: Any) -> Any:
        draws = hv.Draws(seed, trials, "cpu")
        return np.hstack([draws.normal(3, **some), draws.uniform(3, **some)])

    alone = np.vstack([drawn(range(k, k + 1)) for k in among])
    return {"alone": alone, "all": drawn(range(4))[among], "some": drawn(range(4), among=among)}


@extension(
    "new/own-draws",
    "A trial draws the same normal and uniform numbers alone as in a batch of four, whether all "
    "four draw or only two. This is on the CPU.",
    note="A lazy matrix draws for only some of its trials at a time.",
)
def own_draws(run: hv.Run) -> Findings:
    found = run.sample(two_batches, trials=1)
    yield tied(found["all"], found["alone"], "Draws in a batch, and alone")
    yield tied(found["some"], found["alone"], "Draws in part of a batch, and alone")


def both_fits(rng: np.random.Generator, estimator: str) -> dict[str, Any]:
    setting: dict[str, Any] = {"m": 20_000, "r": 3, "estimator": estimator, "trials": 1}
    setting["seed"], a = int(rng.integers(2**32)), np.array([5, 1]) / math.sqrt(26)
    streamed, whole = hv.simulate_tall(a, **setting), hv.simulate_sparse(a, **setting)
    w = streamed.weights[0]
    return {
        "streamed": streamed.loss,
        "whole": whole.loss,
        "reported": np.hstack([streamed.error, streamed.c, streamed.c_perp]),
        "measured": [math.dist(a, w / math.hypot(*w)), a @ w, abs(np.linalg.det([a, w]))],
    }


@extension(
    "new/streamed-fits",
    r"A fit that streams its samples reaches the same least hinge loss as one that holds them all, "
    r"and reports the error, $c$ and $c'$ of its weights. This is for one data set with "
    r"$a \propto (5, 1)$, $R = \|a\|_1$, $r = 3$ and $m = 20000$.",
    cases=[{"estimator": "l1"}, {"estimator": "l1l2"}],
    note="The first is found by the ellipsoid method, and the second by an interior-point method.",
)
def streamed_fits(run: hv.Run, estimator: str) -> Findings:
    found = run.sample(both_fits, trials=1, estimator=estimator)
    yield tied(found["streamed"], found["whole"], "Least loss, streamed and whole", 1e-6)
    yield tied(found["reported"], found["measured"], "Error, $c$ and $c'$, and their definitions")
