"""Check a solution of one of the paper's programs by weak duality, which trusts no solver."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

import hdverify as hv
from hdverify.properties.l1.paper import Floats, signal

if TYPE_CHECKING:
    from torch import Tensor

ACCURACY = 1e-6
SIZES = [{"d": 300, "m": 60, "r": 0.5, "R": 2}, {"d": 8, "m": 200, "r": 3, "R": 1.7}]
CERTIFIED = (
    "Checked on 4 data sets at each of two settings, one with $d > m$ and one with $d < m$: the "
    "result is feasible, and its objective is within $10^{-6}$ of a bound from duality."
)


@hv.batched(floats=lambda a, m, **_: m * len(a))
def data(draws: hv.Draws, a: Floats, m: int, r: float) -> dict[str, Tensor]:
    X, y = hv.draw_sparse_data(draws, a, m=m, r=r)
    return {"X": X, "y": y}


def solved(run: hv.Run, solver: Any, d: int, m: int, r: float, R: float) -> tuple[Floats, ...]:
    """For each data set: the rows y_i x_i, the solver's w, and its multipliers put into [0, 1]."""
    drawn = run.sample(data, trials=4, a=signal(d), m=m, r=r)
    fit = solver(drawn["X"], drawn["y"], radius=R)
    return drawn["y"][..., None] * drawn["X"], fit.weights.numpy(), fit.dual.numpy().clip(0, 1)


def support(g: Floats, l1: float | None, l2: float | None) -> Floats:
    """For each row g, an upper bound on <g, w> for |w|_1 <= l1 and |w|_2 <= l2, and the least one.

    For any level, <g, w> <= level |w|_1 + |(|g| - level)_+|_2 |w|_2, which is convex in the level.
    """
    if l1 is None or l2 is None:
        return (l1 or 0) * np.abs(g).max(axis=1) + (l2 or 0) * np.linalg.norm(g, axis=1)

    def bound(level: Floats) -> Floats:
        return l1 * level + l2 * np.linalg.norm((np.abs(g) - level[:, None]).clip(0), axis=1)

    low, high = np.zeros(len(g)), np.abs(g).max(axis=1)
    for _ in range(70):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        falls = bound(left) > bound(right)
        low, high = np.where(falls, left, low), np.where(falls, high, right)
    return bound(low)


def feasible(w: Floats, l1: float | None, l2: float | None) -> Iterator[hv.Evidence]:
    for order, radius in ((1, l1), (2, l2)):
        if radius is not None:
            norm = np.linalg.norm(w, order, axis=1).max()
            label = rf"the largest $\lVert w \rVert_{order}$, against its radius"
            yield hv.at_most(norm, radius + ACCURACY, label, error=0)


def minimises_hinge(
    Z: Floats, w: Floats, alpha: Floats, *, l1: float | None = None, l2: float | None = None
) -> Iterator[hv.Evidence]:
    """As [t]_+ >= alpha t for alpha in [0, 1], no feasible w has a loss below `least`."""
    yield from feasible(w, l1, l2)
    loss = (1 - np.einsum("kid,kd->ki", Z, w)).clip(0).mean(axis=1)
    least = alpha.mean(axis=1) - support((alpha[..., None] * Z).mean(axis=1), l1, l2)
    yield hv.equal(loss, least, "the mean hinge loss, against the dual bound", error=ACCURACY)
