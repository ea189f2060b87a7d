"""What the paper takes for granted about its optimisation problems."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.l1.paper import L1, Floats, signal

if TYPE_CHECKING:
    from torch import Tensor

DISTINCT = 1e-3  # minimisers further apart than this are not one point blurred by the solver


@hv.claim(
    "l1/minimizer-unique",
    "(II.5) has one minimizer.",
    paper=L1,
    source="Standing assumptions (iv)",
    expect="refuted",
    over={"x1": hv.integers(1, 9), "x2": hv.integers(1, 9)},
    known=[{"x1": 2, "x2": 1}],
    note="An implicit assumption, not a theorem: the paper speaks of the minimizer. For $R = 1$ "
    "and the one sample $x = (2, 1)$ with $y = 1$, both $(1, 0)$ and $(0, 1)$ have zero loss. "
    "Zero loss is common at the large $r$ of Theorem II.3. The proofs use only "
    r"$f_a(\hat{a}) \le f_a(a)$, so they hold for every minimizer.",
)
def unique(run: hv.Run, x1: int, x2: int) -> hv.Evidence:
    """With one sample, the loss is least at a vertex of K, and zero on a cap of K if anywhere."""
    edge = [(Fraction(k, 10), 1 - Fraction(k, 10)) for k in range(11)]
    losses = {w: max(1 - x1 * w[0] - x2 * w[1], 0) for w in edge}
    least = min(losses.values())
    first, *others = (f"({w[0]}, {w[1]})" for w, loss in losses.items() if loss == least)
    found = f"both {first} and {others[-1]}" if others else f"{first} alone"
    return hv.exactly(not others, f"With R = 1 the least loss, {least}, is attained at {found}.")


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
    "Almost surely, (II.5) has one minimizer or its minimum is zero.",
    paper=L1,
    source="Standing assumptions (iv)",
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
    yield hv.at_most(events, 0, "P(an exception)", error=0.001, tolerance=tolerance)
    yield hv.context(
        f"The minimum was zero in {np.mean(found['loss'] <= least):.0%} of the trials."
    )


@hv.batched(floats=lambda d, m, **_: d * m, paired=["factor"])
def _both_forms(draws: hv.Draws, d: int, m: int, tradeoff: float, factor: float) -> Tensor:
    """The distance between the solutions of (I.1) and (I.2), relative to the first one's norm."""
    X, y = hv.draw_sparse_data(draws, signal(d), m=m, r=1)
    penalised = hv.solvers.minimize_loss(X, y, hv.solvers.HingeLoss(), ridge=1 / (tradeoff * m))
    R = penalised.weights.norm(dim=1, keepdim=True)
    constrained = hv.solvers.l2_svm(X * R[..., None], y, radius=factor)  # in units of R
    distance = (constrained.weights - penalised.weights / R).norm(dim=1)
    return distance.where(penalised.solved & constrained.solved, math.nan)


def _all_within(distances: Floats, allowed: float) -> hv.Evidence:
    if np.isnan(distances).any():
        return hv.undecided(f"{np.isnan(distances).sum()} trials were not solved.")
    label = f"the largest distance in {len(distances)} trials"
    return hv.at_most(distances.max(), allowed, label, error=0)


@hv.claim(
    "l1/equivalent-forms",
    r"The solution $w$ of (I.1) is also the solution of (I.2) with $R = \lVert w \rVert_2$.",
    paper=L1,
    source="Section I-A",
    over={"d": hv.integers(5, 40), "m": hv.integers(2, 40), "tradeoff": hv.reals(0.01, 10)},
    examples=10,
    controls=[hv.Control("R smaller by 0.5%", factor=0.995)],
    note=r"The variable tradeoff is the paper's $\lambda$. Two solvers find the two solutions, "
    "which may differ by 0.2% at the accuracy that they certify. Not every $R$ has a matching "
    r"$\lambda$: for $x = y = 1$ and $R = 2$, all of $[1, 2]$ solves (I.2), but only "
    r"$\min(\lambda, 1)$ solves (I.1).",
)
def equivalent_forms(run: hv.Run, factor: float = 1, **setting: Any) -> hv.Evidence:
    return _all_within(run.sample(_both_forms, trials=4, factor=factor, **setting), 0.002)


@hv.claim(
    "l1/one-bit-scale",
    "The maximizer of (V.1) does not depend on $r$.",
    paper=L1,
    source="Section V-B",
    over={"r": hv.reals(0.001, 1000)},
    examples=10,
    known=[{"r": 0.5}],
    controls=[hv.Control("the same said of the l1,2-SVM", estimator="l1l2")],
)
def one_bit_scale(run: hv.Run, r: float, estimator: str = "one-bit") -> hv.Evidence:
    first, second = (
        run.simulate_sparse(signal(100), m=50, r=scale, estimator=estimator, trials=8)
        for scale in (1, r)
    )
    return _all_within(np.hypot(first.c - second.c, first.c_perp - second.c_perp), 1e-6)
