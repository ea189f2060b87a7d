"""Section 2.4: where gradient descent on the logistic loss goes."""

from __future__ import annotations

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import PAPER, Findings, build

STEPS = [1, 3, 10, 30, 100, 300, 1000, 3000, 10000]
TRIALS = 32
NOT_SEPARABLE = {"n": 200, "p": 10}
SEPARABLE = {"n": 30, "p": 60}
CASES: list[dict[str, Any]] = [{"model": "logistic", "r": 2}, {"model": "gm", "r": 1}]


@hv.batched(floats=lambda n, p, **_: n * p, paired=["step"])
def descend(draws: hv.Draws, model: hv.Model, n: int, p: int, step: Any) -> dict[str, Any]:
    """The iterates, and their claimed limit. For p above n both are directions."""
    X, y = hv.draw_data(draws, model, n=n, p=p)
    path = hv.solvers.gradient_descent(X, y, steps=STEPS[-1], step=step, record=STEPS).path
    fit = hv.solvers.hard_margin_svm(X, y) if p > n else hv.solvers.logistic_ml(X, y)
    limit = fit.weights.where(fit.solved[:, None], float("nan"))
    if p > n:
        path, limit = (w / w.norm(dim=-1, keepdim=True) for w in (path, limit))
    return {"path": path, "limit": limit}


def distances(
    run: hv.Run, model: hv.Model, size: dict[str, int], step: str, shift: float = 0
) -> Any:
    """Of each iterate from the limit, relative to the limit's norm: one row a trial."""
    found = run.sample(descend, trials=TRIALS, model=model, step=step, **size)
    norm = np.linalg.norm(found["limit"], axis=1, keepdims=True)
    target = found["limit"] + shift * norm * np.eye(size["p"])[1]
    return np.linalg.norm(found["path"] - target[:, None], axis=2) / norm


def approaches(fixed: Any, normalised: Any, decades: list[int], tolerance: float) -> Findings:
    for k in decades:
        change = fixed[:, STEPS.index(10 * k)] - fixed[:, STEPS.index(k)]
        yield hv.less(
            hv.median(change), 0, f"Fixed step: change of distance from step {k} to {10 * k}"
        )
    label = f"Normalised step: distance at step {STEPS[-1]}"
    yield hv.less(hv.median(normalised[:, -1]), tolerance, label)


@hv.claim(
    "dd/gd-ml",
    "On data that are not separable, gradient descent reaches the ML estimate (10). In the median "
    "trial the relative distance falls over each decade of fixed steps, and normalised steps bring "
    "it below 1e-6.",
    paper=PAPER,
    source="Section 2.4.2",
    cases=CASES,
    controls=[hv.Control("the limit moved by 2e-6 of its norm", shift=2e-6)],
)
def gd_ml(run: hv.Run, shift: float = 0, **setting: Any) -> Findings:
    model = build(**setting)
    paths = [distances(run, model, NOT_SEPARABLE, step, shift) for step in ("fixed", "normalised")]
    return approaches(paths[0], paths[1], [1, 10, 100], 1e-6)


@hv.claim(
    "dd/gd-svm",
    "On separable data, the direction of gradient descent tends to that of the hard-margin SVM "
    "(9). In the median trial the distance falls over each decade of fixed steps, and normalised "
    "steps bring it below 0.015.",
    paper=PAPER,
    source="Section 2.4.1",
    cases=CASES,
    note=r"With a fixed step the distance falls only like $1/\log k$.",
    controls=[hv.Control("the direction moved by 0.03", shift=0.03)],
)
def gd_svm(run: hv.Run, shift: float = 0, **setting: Any) -> Findings:
    model = build(**setting)
    paths = [distances(run, model, SEPARABLE, step, shift) for step in ("fixed", "normalised")]
    return approaches(paths[0], paths[1], [1, 10, 100, 1000], 0.015)
