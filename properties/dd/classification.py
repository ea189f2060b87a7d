"""Section 2: the training error, coercivity, the risk and gradient descent."""

from __future__ import annotations

import itertools
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

import hdverify as hv
from hdverify.properties.dd.paper import PAPER, build

Rows = list[list[int]]

SAMPLES = st.lists(st.tuples(st.integers(-3, 3), st.sampled_from([1, -1])).map(list), min_size=1)
PLANE = st.lists(st.integers(-2, 2), min_size=2, max_size=2).filter(any)
SIGNED_ROWS = st.lists(PLANE, min_size=3, max_size=5)


def training_error(samples: Rows) -> Fraction:
    """The share of pairs (score, label) in which the label is not the sign (4) of the score."""
    return Fraction(sum(int(np.sign(score)) != label for score, label in samples), len(samples))


@hv.claim(
    "dd/training-error",
    r"The training error $\frac1n \sum 1(\hat y_i \ne y_i)$ equals "
    r"$\frac1n \sum 1((w_i^T \beta) y_i \gt 0)$.",
    paper=PAPER,
    source="Section 2.3",
    expect="refuted",
    over={"samples": SAMPLES},
    assume=lambda samples: all(score for score, _ in samples),
    note=r"Each sample is a pair $(w_i^T \beta, y_i)$. The printed sum counts the correct ones.",
)
def printed_training_error(run: hv.Run, samples: Rows) -> hv.Evidence:
    printed = Fraction(sum(score * label > 0 for score, label in samples), len(samples))
    return hv.equal(training_error(samples), printed, "The training error, and the printed sum")


@hv.claim(
    "dd/training-error-corrected",
    r"The training error equals $\frac1n \sum 1((w_i^T \beta) y_i \le 0)$.",
    paper=PAPER,
    source="Section 2.3",
    over={"samples": SAMPLES},
    controls=[hv.Control("a score of zero counted as correct", most=-1)],
)
def corrected_training_error(run: hv.Run, samples: Rows, most: int = 0) -> hv.Evidence:
    corrected = Fraction(sum(score * label <= most for score, label in samples), len(samples))
    return hv.equal(training_error(samples), corrected, "The training error, and the sum")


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
            False, f"No margin is negative along {flat[0].tolist()}: the risk never exceeds log 2"
        )
    return hv.exactly(True, "Every direction makes some margin negative")


@hv.claim(
    "dd/coercive",
    "Whenever the data are not separable, the empirical logistic risk is coercive.",
    paper=PAPER,
    source="Section 2.4.2",
    expect="refuted",
    over={"rows": SIGNED_ROWS},
    known=[{"rows": [[1, 0], [0, 1], [0, -1]]}],
    assume=lambda rows: not separable(rows),
    note="The rows are the $y_i w_i$. Data that are separable only with some margins at zero have "
    "no ML estimate. Gaussian features give such data with probability zero, so the propositions "
    "are not affected.",
)
def printed_coercive(run: hv.Run, rows: Rows) -> hv.Evidence:
    return coercive(rows)


@hv.claim(
    "dd/coercive-corrected",
    "Whenever the data are not separable and any p of them are linearly independent, the "
    "empirical logistic risk is coercive. Checked for p = 2.",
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


@hv.batched(floats=lambda n, beta, **_: n * len(beta))
def fresh_error(draws: hv.Draws, model: hv.Model, n: int, beta: list[float]) -> Any:
    X, y = hv.draw_data(draws, model, n=n, p=len(beta))
    return (y * (X @ X.new_tensor(beta)) < 0).double().mean(dim=1)


@hv.claim(
    "dd/eq-90",
    r"The risk of a fixed classifier is $P(\mu V + \alpha H \lt 0)$, where $\mu$ is its component "
    r"along the signal and $\alpha$ the norm of the rest.",
    paper=PAPER,
    source="(90)",
    cases=[
        {"model": "logistic", "r": 2, "gamma": 150, "beta": [2, 1, -1]},
        {"model": "logistic", "r": 10, "gamma": 1000, "beta": [-1, 0, 3]},
        {"model": "gm", "r": 1, "gamma": 300, "beta": [1, 1, 1]},
    ],
    note="Each trial classifies 1000 fresh samples. The large values of gamma put a good share of "
    "the signal in three features.",
)
def eq_90(run: hv.Run, beta: list[float], **setting: Any) -> hv.Evidence:
    model, n = build(**setting), 1000
    errors = run.sample(fresh_error, trials=500, model=model, n=n, beta=beta)
    V = hv.MarginLaw(model, hv.signal(model, len(beta) / n))
    risk = float(V.risk(beta[0] / np.linalg.norm(beta)))
    return hv.equal(hv.mean(errors), risk, "Test error, and formula", tolerance=0.005)
