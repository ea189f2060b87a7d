"""Section 2.4: where gradient descent on the logistic loss goes."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

import hdverify as hv
from hdverify.properties.dd import printed
from hdverify.properties.dd.paper import ABOVE, BELOW, PAPER, REAL, Findings, build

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


@hv.batched(floats=lambda n, p, **_: n * p)
def signed_rows(draws: hv.Draws, model: hv.Model, n: int, p: int) -> Any:
    X, y = hv.Population(model, n=n, p=p).draw(draws)
    return y[..., None] * X


def fitted_by(run: hv.Run, solve: Callable[..., Any], kappa: float, **setting: Any) -> Findings:
    """The library's simulation, against the solutions that scipy finds on the same data."""
    model, n, p = build(**setting), 200, round(200 * kappa)
    fits = run.simulate(model, kappa, n=n, trials=2, pairing="data")
    Z = run.sample(signed_rows, trials=2, pairing="data", model=model, n=n, p=p)
    beta, beta_0 = np.array([solve(rows) for rows in Z]), hv.Population(model, n=n, p=p).signal
    q, mu = np.linalg.norm(beta, axis=1), beta @ beta_0 / np.linalg.norm(beta_0)
    found = {
        "The norm": (fits.q, q),
        r"The component $\mu$ along $\beta_0$": (fits.mu, mu),
        r"The norm $\alpha$ of the rest": (fits.alpha, np.sqrt(q**2 - mu**2)),
        "The training error": (fits.training_error, (Z @ beta[..., None] < 0).mean(axis=(1, 2))),
    }
    for name, (ours, theirs) in found.items():
        if theirs.any():
            yield hv.equal(ours, theirs, f"{name}, by the library and by scipy", error=1e-6)


@hv.claim(
    "dd/gd-svm",
    "On separable data, the direction of gradient descent tends to that of the hard-margin SVM "
    "(9). In the median trial the distance falls over each decade of fixed steps, and normalised "
    "steps bring it below 0.015. Here $n = 30$ and $p = 60$.",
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


@hv.claim(
    "dd/eq-9",
    r"On separable data, the library's simulation fits the $\beta$ of least norm with "
    r"$y_i w_i^T\beta \ge 1$ for all $i$. Checked on two data sets a setting, at $n = 200$.",
    paper=PAPER,
    source="(9)",
    cases=ABOVE,
)
def eq_9(run: hv.Run, **setting: Any) -> Findings:
    return fitted_by(run, printed.svm, **setting)


Rows = list[list[int]]
PLANE = st.lists(st.integers(-2, 2), min_size=2, max_size=2).filter(any)
SIGNED_ROWS = st.lists(PLANE, min_size=3, max_size=5)


def edges(rows: Rows) -> list[Any]:
    """The directions in the plane with no negative margin, among those that can bound that cone."""
    Z = np.array(rows)
    turned = Z[:, ::-1] * [1, -1]
    return [d for d in (*turned, *-turned, *Z) if (Z @ d >= 0).all()]


def separable(rows: Rows) -> bool:
    return bool((np.array(rows) @ sum(edges(rows), np.zeros(2, int)) > 0).all())


def parallel_pairs(rows: Rows) -> int:
    return sum(a * d == b * c for (a, b), (c, d) in itertools.combinations(rows, 2))


def coercive(rows: Rows) -> hv.Evidence:
    """The logistic risk stays bounded along a direction exactly if no margin there is negative."""
    flat = edges(rows)
    if flat:
        return hv.exactly(
            False, f"No margin is negative along {flat[0].tolist()}: the risk stays bounded"
        )
    return hv.exactly(True, "Every direction makes some margin negative")


@hv.claim(
    "dd/coercive",
    "For any data that are not separable, Gaussian or not, the empirical logistic risk is "
    "coercive.",
    paper=PAPER,
    source="Section 2.4.2",
    kind="extension",
    expect="refuted",
    over={"rows": SIGNED_ROWS},
    known=[{"rows": [[1, 0], [0, 1], [0, -1]]}],
    assume=lambda rows: not separable(rows),
    note="The rows are the $y_i w_i$. Data that are separable only with some margins at zero have "
    "no ML estimate. The paper assumes Gaussian features throughout, and they give such data with "
    "probability zero. So its sentence is right almost surely, which is all that it needs.",
)
def any_data_coercive(run: hv.Run, rows: Rows) -> hv.Evidence:
    return coercive(rows)


@hv.claim(
    "dd/coercive-corrected",
    "If the data are not separable, and any $p$ of them are linearly independent, as Gaussian "
    "data almost surely are, the empirical logistic risk is coercive. Checked for $p = 2$, on 3 "
    "to 5 samples with small whole entries.",
    paper=PAPER,
    source="Section 2.4.2",
    over={"rows": SIGNED_ROWS},
    known=[{"rows": [[1, 0], [0, 1], [0, -1]]}, {"rows": [[1, 0], [0, 1], [-1, -1]]}],
    assume=lambda rows: not separable(rows),
    controls=[hv.Control("one pair of rows may be parallel", allowed=1)],
)
def corrected_coercive(run: hv.Run, rows: Rows, allowed: int = 0) -> hv.Evidence:
    if parallel_pairs(rows) > allowed:
        return hv.says_nothing("Two rows are parallel")
    return coercive(rows)


@hv.claim(
    "dd/gd-ml",
    "On data that are not separable, gradient descent reaches the ML estimate (10). In the median "
    "trial the relative distance falls over each decade of fixed steps, and normalised steps bring "
    r"it below $10^{-6}$. Here $n = 200$ and $p = 10$.",
    paper=PAPER,
    source="Section 2.4.2",
    cases=CASES,
    controls=[hv.Control("the limit moved by two millionths of its norm", shift=2e-6)],
)
def gd_ml(run: hv.Run, shift: float = 0, **setting: Any) -> Findings:
    model = build(**setting)
    paths = [distances(run, model, NOT_SEPARABLE, step, shift) for step in ("fixed", "normalised")]
    return approaches(paths[0], paths[1], [1, 10, 100], 1e-6)


@hv.claim(
    "dd/eq-10",
    "On data that are not separable, the library's simulation fits the minimiser of "
    r"$\sum_i \log(1 + e^{-y_i w_i^T\beta})$. Checked on two data sets a setting, at $n = 200$.",
    paper=PAPER,
    source="(10)",
    cases=BELOW,
)
def eq_10(run: hv.Run, **setting: Any) -> Findings:
    return fitted_by(run, printed.ml, **setting)


LOSS: dict[str, Any] = {
    "where": {"t": REAL},
    "let": {"f(t)": "1/(1 + exp(-t))"},
    "words": "The derivative of the logistic loss:",
    "paper": PAPER,
    "source": "After (10)",
}

loss_derivative = hv.formula(
    "dd/loss-derivative",
    "diff(log(1 + exp(-t)), t) == -f(t)",
    **LOSS,
    expect="refuted",
    fault="misprint",
    note=r"A sign is missing: $\ell'(t) = -f(-t)$. The lines before (90) likewise have $\ell'$ for "
    "$f$. No result depends on either.",
)

corrected_derivative = hv.formula(
    "dd/loss-derivative-corrected", "diff(log(1 + exp(-t)), t) == -f(-t)", **LOSS
)
