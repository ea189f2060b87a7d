"""The weights' half of the sparse prediction: a noisy copy of a, projected onto the feasible set.

The noise is a fixed, stratified sample. Off the support only its largest entries matter, so they
are drawn as order statistics, and the cost grows like the logarithm of the dimension.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from hdverify.theory.quadrature import Floats

PAIRS = 256  # of draws, Z and -Z. A large support averages itself, and gets fewer.
ENTRIES = 2**14  # on the support, over all pairs
RANK_RATIO = 1.12  # between the ends of a run of order statistics that one of them stands for


@dataclass(frozen=True)
class Estimates:
    """One estimate w for each draw Z of the noise. `overlap` is <Z, w>."""

    c: Floats
    c_perp: Floats
    overlap: Floats


class NoisySignal:
    """Draws of a + spread Z, for a standard normal Z that is orthogonal to a.

    The feasible set has |w|_1 <= radius, and with `l2` also |w|_2 <= 1.
    """

    def __init__(self, support: Floats, zeros: int, *, radius: float, l2: bool) -> None:
        self.radius, self.l2 = radius, l2 and radius > 1
        rng = np.random.default_rng(0)
        pairs = int(np.clip(ENTRIES // len(support), 4, PAIRS))
        on = special.ndtri(_stratified(rng, pairs, len(support)))
        on -= np.outer(on @ support, support)
        off, counts = _largest(rng, 2 * pairs, zeros)
        self.noise = np.hstack([np.vstack([on, -on]), off])
        self.signal = np.concatenate([support, np.zeros(len(counts))])
        self.counts = np.concatenate([np.ones(len(support)), counts])

    def project(self, spread: float, shrink: float) -> Estimates:
        """The nearest feasible points to (a + spread Z) / shrink: soft thresholds, rescaled."""
        field = self.signal + spread * self.noise
        size = np.abs(field)
        top = size.max(axis=1, keepdims=True)
        depth = top - size  # thresholds are measured from the top, where nothing cancels
        order = np.argsort(depth, axis=1)
        ordered, counts = np.take_along_axis(depth, order, axis=1), self.counts[order]
        kept, total = counts.cumsum(axis=1), (counts * ordered).cumsum(axis=1)
        level = ((total + self.radius * shrink) / kept).min(axis=1, keepdims=True)
        if self.l2:
            squares = (counts * ordered**2).cumsum(axis=1)
            level = np.maximum(level, _level_of_ratio(ordered, kept, total, squares, self.radius))
        soft = np.maximum(np.minimum(level, top) - depth, 0)
        scale = np.maximum(np.sqrt(soft**2 @ self.counts) * self.l2, shrink)
        w = np.copysign(soft, field) / scale[:, None]
        c = w @ self.signal
        return Estimates(
            c=c,
            c_perp=np.sqrt((w - np.outer(c, self.signal)) ** 2 @ self.counts),
            overlap=(w * self.noise) @ self.counts,
        )


def _level_of_ratio(
    depth: Floats, kept: Floats, total: Floats, squares: Floats, radius: float
) -> Floats:
    """The level at which (level - depth)_+ has an l1 norm of `radius` times its l2 norm."""
    l1 = kept * depth - total
    l2_squared = kept * depth**2 - 2 * depth * total + squares
    last = (l1**2 <= radius**2 * l2_squared).sum(axis=1, keepdims=True) - 1
    k, first, second = (np.take_along_axis(x, last, axis=1) for x in (kept, total, squares))
    scatter, room = np.maximum(second - first**2 / k, 0), k * (k - radius**2)
    share = np.divide(scatter, room, out=np.full_like(k, np.inf), where=room > 0)
    following = np.hstack([depth[:, 1:], np.full_like(k, np.inf)])
    return np.minimum(first / k + radius * np.sqrt(share), np.take_along_axis(following, last, 1))


def _largest(rng: np.random.Generator, draws: int, n: int) -> tuple[Floats, Floats]:
    """The sizes of n standard normals in falling order, thinned out, and how many each stands for.

    The k-th smallest of n uniform numbers is a ratio of sums of k and n + 1 exponentials.
    """
    edges = [0]
    while edges[-1] < n:
        edges.append(min(n, max(edges[-1] + 1, int(edges[-1] * RANK_RATIO))))
    counts = np.diff(np.array(edges, dtype=float))
    ranks = np.array(edges[:-1]) + (counts + 1) / 2
    steps = np.diff(ranks, prepend=0, append=n + 1)
    sums = special.gammaincinv(steps, _stratified(rng, draws, len(steps))).cumsum(axis=1)
    return -special.ndtri(sums[:, :-1] / sums[:, -1:] / 2), counts


def _stratified(rng: np.random.Generator, draws: int, columns: int) -> Floats:
    """A Latin hypercube: each column has one number in each of `draws` equal parts of (0, 1)."""
    (own,) = rng.spawn(1)
    within = own.random((draws, columns))
    parts = own.permuted(np.tile(np.arange(1, draws + 1), (columns, 1)), axis=1)
    return (parts.T - within) / draws
