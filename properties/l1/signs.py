"""Lemma III.1 and its use under a supremum, by counting every pattern of signs."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

import hdverify as hv
from hdverify.properties.l1.paper import L1, Floats

LOSS = r"1 - y_i \langle x_i, w \rangle"
ROW = st.tuples(st.integers(1, 9), st.integers(-9, 9)).map(list)  # y x, for a = (1, 0)
SIGNED_ROWS = {"rows": st.lists(ROW, min_size=1, max_size=7), "R": hv.choices(1, 2, 3)}


def _patterns(m: int) -> Any:
    return np.array(list(itertools.product((-1, 1), repeat=m)))


def _tails(left: Floats, right: Floats) -> hv.Evidence:
    """Compare P(left >= t) with 2 * P(right >= t) at the t where that is closest."""
    levels = np.unique(left)
    above = [(values[:, None] >= levels).sum(axis=0) for values in (left, right)]
    worst = (above[1] / above[0]).argmin()
    first, second = (Fraction(int(counts[worst]), len(left)) for counts in above)
    return hv.at_most(first, 2 * second, f"at t = {levels[worst]:g}")


def signed_suprema(rows: list[list[int]], R: int) -> tuple[Floats, Floats]:
    """For each pattern, sup |sum eps_i [lambda_i]_+| and sup |sum eps_i lambda_i| over K.

    Both sums are piecewise linear in w, so they peak where two lines meet, among the edges of K
    and the lines lambda_i = 0. Those points are ratios of small integers, and ties stay exact.
    """
    edges = [[i, j, -R] for i in (-1, 1) for j in (-1, 1)]
    lines = np.array([[-z1, -z2, 1] for z1, z2 in rows] + edges)
    points = np.cross(lines[:, None], lines).reshape(-1, 3)  # homogeneous, and with either sign
    points = points[(points[:, 2] > 0) & (np.abs(points[:, :2]).sum(axis=1) <= R * points[:, 2])]
    scaled, signs = lines[: len(rows)] @ points.T, _patterns(len(rows))
    clipped, plain = (np.abs(signs @ x) / points[:, 2] for x in (np.maximum(scaled, 0), scaled))
    return clipped.max(axis=1), plain.max(axis=1)


@hv.claim(
    "l1/lemma-iii.1",
    r"For scalars $\lambda_i$, random signs $\varepsilon_i$ and every $t$, "
    r"$P(\sum_i \varepsilon_i [\lambda_i]_+ \ge t) \le 2 P(\sum_i \varepsilon_i \lambda_i \ge t)$.",
    paper=L1,
    source="Lemma III.1",
    over={"scalars": st.lists(st.integers(-20, 20), min_size=1, max_size=10)},
    known=[{"scalars": [1, -1]}],
)
def positive_parts(run: hv.Run, scalars: list[int]) -> hv.Evidence:
    signs = _patterns(len(scalars))
    return _tails(signs @ np.maximum(scalars, 0), signs @ scalars)


@hv.claim(
    "l1/step-iii.4-sup",
    rf"For fixed data and every $t$, $P(\sup_{{w \in K}} \lvert \sum_i \varepsilon_i [{LOSS}]_+ "
    rf"\rvert \ge t) \le 2 P(\sup_{{w \in K}} \lvert \sum_i \varepsilon_i ({LOSS}) \rvert \ge t)$.",
    paper=L1,
    source="Proofs of Lemmas III.4 and III.6",
    kind="step",
    over=SIGNED_ROWS,
    examples=300,
    known=[{"rows": [[1, -2], [1, 4]], "R": 1}],
    note=r"The proof of Lemma III.1 splits the sum by the signs of the $\lambda_i$. Here those "
    "change with $w$, so that proof does not cover this step. An exact search in the plane finds "
    "equality, but no violation. The results do not depend on the step: see "
    "l1/step-iii.4-contraction and l1/lemma-iii.6-sharpened.",
)
def under_the_supremum(run: hv.Run, rows: list[list[int]], R: int) -> hv.Evidence:
    return _tails(*signed_suprema(rows, R))


@hv.claim(
    "l1/step-iii.4-contraction",
    rf"For fixed data, $\mathbb{{E}} \sup_{{w \in K}} \lvert \sum_i \varepsilon_i [{LOSS}]_+ \rvert"
    rf" \le 2\, \mathbb{{E}} \sup_{{w \in K}} \lvert \sum_i \varepsilon_i ({LOSS}) \rvert$.",
    paper=L1,
    source="Proof of Lemma III.4",
    kind="extension",
    over=SIGNED_ROWS,
    known=[{"rows": [[1, 0]], "R": 1}],
    note="This is the contraction principle for Rademacher sums. It is all that Lemma III.4 needs, "
    "and leaves that lemma's constants as they are.",
)
def contraction(run: hv.Run, rows: list[list[int]], R: int) -> hv.Evidence:
    clipped, plain = signed_suprema(rows, R)
    return hv.at_most(clipped.mean(), 2 * plain.mean(), error=1e-10)
