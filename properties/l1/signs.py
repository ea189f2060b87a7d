"""Lemma III.1, and sums with random signs under a supremum, by counting every pattern of signs."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

import hdverify as hv
from hdverify.properties.l1.paper import L1, Floats


def patterns(m: int) -> Any:
    return np.array(list(itertools.product((-1, 1), repeat=m)))


def at_most_twice(left: Floats, right: Floats) -> hv.Evidence:
    """P(left >= t) <= 2 P(right >= t), for equally likely values, at the t where it is closest."""
    levels = np.unique(left)
    above = [(values[:, None] >= levels).sum(axis=0) for values in (left, right)]
    worst = (above[1] / above[0]).argmin()
    first, second = (Fraction(int(counts[worst]), len(left)) for counts in above)
    return hv.at_most(first, 2 * second, f"the two sides at $t = {levels[worst]:.4g}$")


@hv.claim(
    "l1/lemma-iii.1",
    r"For scalars $\lambda_i$, random signs $\varepsilon_i$ and every $t$, "
    r"$P(\sum_i \varepsilon_i [\lambda_i]_+ \ge t) \le 2 P(\sum_i \varepsilon_i \lambda_i \ge t)$. "
    "Counted exactly, in a search among lists of up to 10 whole numbers from $-20$ to $20$.",
    paper=L1,
    source="Lemma III.1",
    over={"scalars": st.lists(st.integers(-20, 20), min_size=1, max_size=10)},
    known=[{"scalars": [1, -1]}],
)
def positive_parts(run: hv.Run, scalars: list[int]) -> hv.Evidence:
    signs = patterns(len(scalars))
    return at_most_twice(signs @ np.maximum(scalars, 0), signs @ scalars)


def signed_suprema(rows: list[list[int]], R: int) -> tuple[Floats, Floats]:
    """For each pattern, sup |sum eps_i [lambda_i]_+| and sup |sum eps_i lambda_i| over K.

    Both sums are piecewise linear in w, so they peak where two lines meet, among the edges of K
    and the lines lambda_i = 0. Those points are ratios of small integers, and ties stay exact.
    """
    edges = [[i, j, -R] for i in (-1, 1) for j in (-1, 1)]
    lines = np.array([[-z1, -z2, 1] for z1, z2 in rows] + edges)
    points = np.cross(lines[:, None], lines).reshape(-1, 3)  # homogeneous, and with either sign
    points = points[(points[:, 2] > 0) & (np.abs(points[:, :2]).sum(axis=1) <= R * points[:, 2])]
    scaled, signs = lines[: len(rows)] @ points.T, patterns(len(rows))
    clipped, plain = (np.abs(signs @ x) / points[:, 2] for x in (np.maximum(scaled, 0), scaled))
    return clipped.max(axis=1), plain.max(axis=1)


def worst_set(vectors: Floats, t: float) -> tuple[Fraction, Fraction]:
    """P(sup |sum eps_i [lambda_i]_+| >= t) and P(sup |sum eps_i lambda_i| >= t), over the subset
    of the rows `vectors` that makes their ratio greatest.

    An event is a set of patterns, held in the bits of an integer. For each event, the subset to
    try has every vector whose plain sum reaches t only within it. No other subset does better.
    """
    signs = patterns(vectors.shape[1])
    signs = signs[signs[:, 0] == 1]  # the opposite patterns give the same sizes
    bits = 1 << np.arange(len(signs))
    clipped, plain = ((np.abs(x @ signs.T) >= t) @ bits for x in (vectors.clip(0), vectors))
    reached = np.zeros(2 ** len(signs), int)
    np.bitwise_or.at(reached, plain, clipped)
    for bit in bits:  # each event inherits from the events that it contains
        halves = reached.reshape(-1, 2, bit)
        halves[:, 1] |= halves[:, 0]
    left, right = np.bitwise_count([reached, np.arange(len(reached))]).astype(int)
    worst = (left / np.maximum(right, 0.1)).argmax()
    return Fraction(int(left[worst]), len(signs)), Fraction(int(right[worst]), len(signs))
