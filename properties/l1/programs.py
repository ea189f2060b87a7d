"""The programs of Sections I and II, and the standing assumptions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.l1.duality import CERTIFIED, SIZES, data, minimises_hinge, solved
from hdverify.properties.l1.paper import L1, signal

if TYPE_CHECKING:
    from torch import Tensor

DISTINCT = 1e-3  # minimisers further apart than this are not one point blurred by the solver


@hv.claim(
    "l1/eq-i.2",
    r"The library's $\ell_2$-SVM minimises $\sum_i [1 - y_i \langle x_i, w \rangle]_+$ subject to "
    rf"$\lVert w \rVert_2 \le R$. {CERTIFIED}",
    paper=L1,
    source="(I.2)",
    cases=[SIZES[0] | {"R": 0.5}, SIZES[1]],
)
def l2_svm(run: hv.Run, d: int, m: int, r: float, R: float) -> Iterator[hv.Evidence]:
    yield from minimises_hinge(*solved(run, hv.solvers.l2_svm, d, m, r, R), l2=R)


@hv.batched(floats=lambda d, m, **_: d * m, paired=["factor"])
def _both_forms(draws: hv.Draws, d: int, m: int, lam: float, factor: float) -> Tensor:
    """The distance between the solutions of (I.1) and (I.2), relative to the first one's norm."""
    X, y = hv.draw_sparse_data(draws, signal(d), m=m, r=1)
    penalised = hv.solvers.minimize_loss(X, y, hv.solvers.HingeLoss(), ridge=1 / (lam * m))
    R = penalised.weights.norm(dim=1, keepdim=True)
    constrained = hv.solvers.l2_svm(X * R[..., None], y, radius=factor)  # in units of R
    distance = (constrained.weights - penalised.weights / R).norm(dim=1)
    return distance.where(penalised.solved & constrained.solved, math.nan)


@hv.claim(
    "l1/equivalent-forms",
    r"The solution $w$ of (I.1) is also the solution of (I.2) with $R = \lVert w \rVert_2$, to "
    "within 0.2% of its norm. Checked on 4 data sets at each point.",
    paper=L1,
    source="Section I-A",
    over={"d": hv.integers(5, 40), "m": hv.integers(2, 40), "lam": hv.reals(0.01, 10)},
    examples=10,
    controls=[hv.Control("$R$ smaller by 0.5%", factor=0.995)],
    note="Two solvers find the two solutions, and 0.2% is what their certified accuracy allows. "
    r"Not every $R$ has a matching $\lambda$: for $x = y = 1$ and $R = 2$, all of $[1, 2]$ solves "
    r"(I.2), but only $\min(\lambda, 1)$ solves (I.1).",
)
def equivalent_forms(run: hv.Run, d: int, m: int, lam: float, factor: float = 1) -> hv.Evidence:
    distances = run.sample(_both_forms, trials=4, d=d, m=m, lam=lam, factor=factor)
    if np.isnan(distances).any():
        return hv.undecided(f"{np.isnan(distances).sum()} trials were not solved.")
    return hv.at_most(distances.max(), 0.002, "the largest relative distance", error=0)


@hv.claim(
    "l1/eq-ii.3",
    r"The library draws independent $x_i \sim N(0, r^2 \mathrm{Id})$, and labels them "
    r"$y_i = \mathrm{sign} \langle x_i, a \rangle$. Checked at $d = 5$: every label, the "
    "distribution function of an entry at five points, and the second moments within a sample "
    "and between neighbouring samples.",
    paper=L1,
    source="(II.1) and (II.3)",
    cases=[{"r": 0.75}, {"r": 4}],
)
def law_of_the_data(run: hv.Run, r: float) -> Iterator[hv.Evidence]:
    a, points = signal(5), np.array([-0.5, 0, 0.5, 1, 2])
    drawn = run.sample(data, trials=200, a=a, m=1000, r=r)
    X, y = drawn["X"], drawn["y"]
    wrong = int((y != np.sign(X @ a)).sum())
    yield hv.exactly(wrong == 0, f"{wrong} of {y.size:,} labels differ from (II.1).")
    below = hv.mean((X[..., None] <= r * points).mean(axis=(1, 2)), axis=0)
    yield hv.equal(below, scipy.stats.norm.cdf(points), "the distribution function", tolerance=0.01)
    pairs = X.reshape(len(X), -1, 10) / r
    moments = hv.mean(pairs.swapaxes(1, 2) @ pairs / pairs.shape[1], axis=0)
    yield hv.equal(moments, np.eye(10), "the second moments over $r^2$", tolerance=0.04)


@hv.claim(
    "l1/eq-ii.5",
    r"The library's $\ell_1$-SVM minimises $\sum_i [1 - y_i \langle x_i, w \rangle]_+$ subject to "
    rf"$\lVert w \rVert_1 \le R$. {CERTIFIED}",
    paper=L1,
    source="(II.5)",
    cases=SIZES,
)
def l1_svm(run: hv.Run, d: int, m: int, r: float, R: float) -> Iterator[hv.Evidence]:
    yield from minimises_hinge(*solved(run, hv.solvers.l1_svm, d, m, r, R), l1=R)


unique = hv.formula(
    "l1/minimizer-unique",
    "pos(1 - x1) + pos(1 - x2) > 0",
    words="(II.5) has only one minimizer. Take $R = 1$ and one sample $(x_1, x_2)$ with $y = 1$. "
    "The points $(1, 0)$ and $(0, 1)$ of $K$ could then not both have no loss:",
    where={"x1": [0, 9], "x2": [0, 9]},
    expect="refuted",
    paper=L1,
    source="Standing assumptions (iv)",
    kind="extension",
    note="The paper does not claim this. It speaks of the minimizer here, and of a minimizer in "
    r"Theorem IV.1. Its proofs use only $f_a(\hat{a}) \le f_a(a)$, so they hold for every "
    "minimizer. The example has no loss, which needs every margin to be at least 1. That is "
    "common with few samples, and not at the $m$ of the theorems.",
)


def _minimisers(rng: np.random.Generator, d: int, m: int, r: float, R: float) -> dict[str, float]:
    """The least loss, and the width of the set of minimisers along a random direction."""
    X = r * rng.standard_normal((m, d))
    Z = X * np.sign(X[:, :1])
    # The variables are the positive and negative parts of w, and the slacks.
    loss, norm = np.r_[np.zeros(2 * d), np.ones(m)], np.r_[np.ones(2 * d), np.zeros(m)]
    A, b = np.vstack([np.hstack([-Z, Z, -np.eye(m)]), norm]), np.r_[-np.ones(m), R]
    best, v = scipy.optimize.linprog(loss, A, b), rng.standard_normal(d)
    if not best.success:
        return {"loss": math.nan, "width": math.nan}
    A, b, direction = np.vstack([A, loss]), np.r_[b, best.fun + 1e-9], np.r_[v, -v, np.zeros(m)]
    ends = [scipy.optimize.linprog(side * direction, A, b) for side in (1, -1)]
    return {"loss": best.fun, "width": -sum(end.fun if end.success else math.nan for end in ends)}


@hv.claim(
    "l1/minimizer-unique-corrected",
    "Almost surely, (II.5) has one minimizer or its minimum is zero. Checked at one small setting, "
    "where both occur.",
    paper=L1,
    source="Standing assumptions (iv)",
    kind="extension",
    cases=[{"d": 5, "m": 8, "r": 1, "R": 2}],
    controls=[hv.Control("without the exception for zero loss", least=-1)],
    note="Two linear programs measure the set of minimizers. Rounding can blur one point into a "
    "short segment, so the test allows that in one trial of 1,000.",
)
def unique_unless_zero(run: hv.Run, least: float = 1e-7, **case: Any) -> Iterator[hv.Evidence]:
    found = run.sample(_minimisers, trials=run.pick(quick=150, paper=600), **case)
    several = (found["width"] > DISTINCT) & (found["loss"] > least)
    events = hv.probability(np.where(np.isnan(found["width"]), np.nan, several))
    tolerance = run.pick(quick=0.1, paper=0.025)
    label = "the probability of several minimizers with a positive loss"
    yield hv.at_most(events, 0, label, error=0.001, tolerance=tolerance)
    yield hv.context(
        f"The minimum was zero in {np.mean(found['loss'] <= least):.0%} of the trials."
    )
