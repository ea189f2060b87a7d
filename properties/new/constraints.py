"""What the solvers of constrained problems report beside their weights."""

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.new.agreement import Findings, tied
from hdverify.properties.new.paper import extension

N, P = 40, 10
DATA = f" This is for 4 data sets with $n = {N}$ and $p = {P}$."
INTERCEPTS = [{"intercept": False}, {"intercept": True}]


def separable_data(rng: np.random.Generator, intercept: bool) -> tuple[Any, Any]:
    X = 5 * rng.standard_normal((N, P))
    return X + 3 * intercept, np.sign(X[:, 0])


def hard_margin(rng: np.random.Generator, intercept: bool) -> dict[str, Any]:
    X, y = separable_data(rng, intercept)
    fit = hv.solvers.hard_margin_svm(X, y, intercept=intercept)
    w, dual = fit.weights.cpu().numpy(), fit.dual.cpu().numpy().clip(0)
    return {
        "least": min(y * (X @ w + intercept * float(fit.intercept))),
        "w": np.append(w, 0),
        "sum": np.append((dual * y) @ X, intercept * dual @ y),
        "reported": [float(fit.objective), dual.sum() / 2],
        "value": [w @ w / 2] * 2,
    }


@extension(
    "new/margin-conditions",
    r"The hard-margin SVM has the least margin 1, and multipliers $u_i \ge 0$ with "
    r"$w = \sum_i u_i y_i x_i$ and, if it has an intercept, $\sum_i u_i y_i = 0$. Its reported "
    r"objective and $\frac12 \sum_i u_i$ both equal $\frac12 \|w\|_2^2$." + DATA,
    cases=INTERCEPTS,
    note="By weak duality, no rule with margins of at least 1 then has a smaller norm.",
)
def margin_conditions(run: hv.Run, intercept: bool) -> Findings:
    found = run.sample(hard_margin, trials=4, intercept=intercept)
    yield tied(found["least"], 1, "The least margin and 1")
    yield tied(found["sum"], found["w"], "The multipliers' sum of samples, and the weights", 1e-4)
    yield tied(found["reported"], found["value"], "Primal and dual objective, and the norm's", 1e-6)


def witnesses(rng: np.random.Generator, intercept: bool) -> dict[str, Any]:
    X, y = separable_data(rng, intercept)
    rule = hv.solvers.separability(X, y, intercept=intercept)
    least = min(y * (X @ rule.weights.cpu().numpy() + intercept * float(rule.intercept)))
    X, y = np.vstack([X, X[y > 0].mean(axis=0)]), np.append(y, -1)
    u = hv.solvers.separability(X, y, intercept=intercept).dual.cpu().numpy().clip(0)
    return {"least": least, "sums": [u.sum(), intercept * u @ y, *(u * y) @ X]}


@extension(
    "new/separability-witnesses",
    r"For separable data, the test of separability gives a rule with the least margin 1. Once the "
    r"mean of the class $+1$ is added with the label $-1$, it gives $u_i \ge 0$ with "
    r"$\sum_i u_i = 1$, $\sum_i u_i y_i x_i = 0$ and, if the rule may have an intercept, "
    r"$\sum_i u_i y_i = 0$." + DATA,
    cases=INTERCEPTS,
)
def separability_witnesses(run: hv.Run, intercept: bool) -> Findings:
    found = run.sample(witnesses, trials=4, intercept=intercept)
    yield tied(found["least"], 1, "The least margin and 1")
    yield tied(found["sums"], np.eye(1, P + 2)[[0] * 4], "The witness's sums, and 1 or 0", 1e-6)


def objectives(rng: np.random.Generator, estimator: str) -> dict[str, Any]:
    X = rng.normal(0, 0.25, (N, P))
    y = np.sign(X[:, 0] + X[:, 1] / 2)
    if estimator == "one-bit":
        fits = [hv.solvers.one_bit_cs(X, y, radius=1.5)]
    else:
        solver = getattr(hv.solvers, f"{estimator}_svm")
        fits = [solver(X, y, radius=1.5, method=m, tol=1e-5) for m in ("interior", "projected")]
    t = np.array([y * (X @ fit.weights.cpu().numpy()) for fit in fits])
    return {
        "reported": [float(fit.objective) if fit.solved else np.nan for fit in fits],
        "value": (t if estimator == "one-bit" else np.maximum(1 - t, 0)).mean(axis=1),
    }


@extension(
    "new/sparse-objectives",
    "1-bit compressed sensing reports the mean margin of its weights. The SVM on each ball reports "
    "their mean hinge loss, which is the same by the interior-point method and by projected "
    "gradients. The radius is 1.5." + DATA,
    cases=[{"estimator": name} for name in ("l1", "l2", "l1l2", "one-bit")],
)
def sparse_objectives(run: hv.Run, estimator: str) -> Findings:
    found = run.sample(objectives, trials=4, estimator=estimator)
    yield tied(found["reported"], found["value"], "Reported objective, and that of the weights")
    if estimator != "one-bit":
        interior, projected = found["value"].T
        yield tied(projected, interior, "Least loss by the two methods", 1e-4)
