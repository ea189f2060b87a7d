"""Remark II.4: the explicit constants and probabilities."""

import math
from collections.abc import Iterator
from dataclasses import replace

from hypothesis import strategies as st

import hdverify as hv
from hdverify.properties.l1.notation import (
    CONFIDENCE,
    DEVIATION,
    ENOUGH,
    PROBABILITY,
    REMARK_SETTINGS,
    SIZES,
    UP,
    as_printed,
    formula,
    remark_failure,
    remark_samples,
)  # fmt: skip
from hdverify.properties.l1.paper import L1


@hv.claim(
    "l1/remark-ii.4-sparse",
    r"An $s$-sparse $a$ has $\lVert a \rVert_1^2 \le s \lVert a \rVert_2^2$. Searched over up to "
    "20 whole entries from $-9$ to 9.",
    paper=L1,
    source="Remark II.4.1",
    over={"a": st.lists(st.integers(-9, 9), min_size=1, max_size=20)},
    known=[{"a": [1, 0, -1]}],
)
def sparse_vectors(run: hv.Run, a: list[int]) -> hv.Evidence:
    s = sum(entry != 0 for entry in a)
    label = r"$\lVert a \rVert_1^2$ against $s \lVert a \rVert_2^2$"
    return hv.at_most(sum(map(abs, a)) ** 2, s * sum(entry**2 for entry in a), label)


@hv.claim(
    "l1/remark-ii.4-library",
    r"The library's bound for the $\ell_1$-SVM has the error, sample size and probability that "
    "Remark II.4 prints, and the hypotheses of Theorem II.3.",
    paper=L1,
    source="Remark II.4",
    over=REMARK_SETTINGS,
    examples=20,
    known=[
        {"d": 2, "R": 1.0, "r": 9.8, "eps": 0.1, "t": 1.0} | change
        for change in ({}, {"r": 9.79}, {"d": 1}, {"R": 0.99})
    ]
    + [{"d": 1000, "R": 2.0, "r": 5000.0, "eps": eps, "t": 8.0} for eps in (0.1799, 0.1801)],
)
def library_bound(
    run: hv.Run, d: int, R: float, r: float, eps: float, t: float
) -> Iterator[hv.Evidence]:
    root = math.sqrt(2 * math.pi)
    return as_printed(
        hv.l1_bound(d=d, radius=R, r=r, eps=eps, t=t),
        error=2 * math.sqrt(math.e) * (math.pi * eps + root / r),
        samples=remark_samples(d, R, r, eps, t),
        failure=remark_failure(d, R, r, t),
        admissible=d >= 2 and R >= 1 and eps < 0.18 and r > root / (0.57 - math.pi * eps),
    )


@hv.claim(
    "l1/remark-ii.4-probability",
    r"The estimate of Remark II.4.2 holds with probability at least "
    r"$1 - 8 (e^{-r^2 R^2 \log(2d)/16} + e^{-\log(2d)/16})$. Taken for $2 \le d \le 10^{14}$.",
    paper=L1,
    source="Remark II.4.2",
    expect="vacuous",
    note=r"This is a limit of the remark, and not an error in it. The last term alone is "
    r"$8 (2d)^{-1/16}$, which is at least 1 up to $d = 2^{47}$, about $1.4 \cdot 10^{14}$, so "
    "nothing is promised below that. The paper gives the remedy itself, in the parameter $t$ of "
    "Remark II.4.3: see l1/remark-ii.4-probability-corrected.",
)
def printed_probability(run: hv.Run) -> hv.Evidence:
    where = {"d": [2, 10**14], "r": UP, "R": [1, "inf"]}
    negative = hv.decide(f"{PROBABILITY} < 0", where=where, let={"t": "1"})
    if (negative.finding, negative.basis) != ("agrees", "proof"):
        return hv.undecided(f"The probability is not known to be negative. {negative.summary}")
    summary = f"The probability is negative throughout. {negative.summary}"
    return replace(hv.says_nothing(summary), basis=negative.basis)


useful_probability = formula(
    "l1/remark-ii.4-probability-corrected",
    f"{PROBABILITY} >= 0.95",
    words="With $t = 8$, the probability of Remark II.4.3 is useful in every dimension:",
    where={"d": [2, "inf"], "r": [4.39, "inf"], "R": [1, "inf"]},
    let={"t": "8"},
    control=f"{PROBABILITY} >= 0.97",
    source="Remark II.4.3",
    note="Every admissible $r$ exceeds 4.39. This $t$ costs under twice the samples of $t = 1$.",
)

sample_size = formula(
    "l1/remark-ii.4-samples",
    f"{DEVIATION} <= eps/2; {CONFIDENCE} == {PROBABILITY}",
    words=r"With $k \ge 1$ times the remark's samples, the bound of Theorem II.1 is at most "
    r"$\varepsilon/2$, and its probability is the remark's:",
    where=SIZES | {"r": UP, "eps": UP},
    assume=["r > 0", "eps > 0", "t > 0"],
    let=ENOUGH,
    source="Remark II.4.3, and the proof of Theorem II.3",
    kind="step",
)
