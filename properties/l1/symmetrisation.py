"""Lemmas III.3 and III.4 on the mean of the supremum, and the use of Lemma III.1 under it."""

import itertools
from collections.abc import Iterator
from math import log, pi, sqrt

import numpy as np
from hypothesis import strategies as st

import hdverify as hv
from hdverify.properties.l1.paper import L1
from hdverify.properties.l1.signs import at_most_twice, signed_suprema, worst_set
from hdverify.properties.l1.suprema import (
    SETTINGS,
    SIDES,
    SIGNED_SUP,
    SUP,
    mean,
    quantile,
    suprema,
)

LOSS = r"1 - y_i \langle x_i, w \rangle"
CLIPPED = rf"\sup_{{w \in K}} \lvert \sum_i \varepsilon_i [{LOSS}]_+ \rvert"
PLAIN = rf"\sup_{{w \in K}} \lvert \sum_i \varepsilon_i ({LOSS}) \rvert"
ROW = st.tuples(st.integers(1, 9), st.integers(-9, 9)).map(list)  # y x, for a = (1, 0)
SIGNED_ROWS = {"rows": st.lists(ROW, min_size=1, max_size=7), "R": hv.choices(1, 2, 3)}
COUNTED = (
    "Counted over all signs, in a search among lists of up to 7 rows $y_i x_i$ in the plane, with "
    "whole coordinates."
)


@hv.claim(
    "l1/lemma-iii.3",
    rf"$\mu = \mathbb{{E}} {SUP} \le 2\, \mathbb{{E}} {SIGNED_SUP}$. Checked at three settings.",
    paper=L1,
    source="Lemma III.3",
    cases=SETTINGS,
    note=SIDES,
)
def symmetrisation(run: hv.Run, d: int, m: int, r: float, R: float) -> hv.Evidence:
    mu, signed = (mean(suprema(run, d, m, r, R, symmetrised=signs)) for signs in (False, True))
    return hv.at_most(mu, signed.times(2), r"$\mu$, against twice the mean with random signs")


@hv.claim(
    "l1/lemma-iii.4",
    rf"$\mu = \mathbb{{E}} {SUP} \le (4\sqrt{{8\pi}} + 8 r R \sqrt{{2 \log 2d}})/\sqrt{{m}}$. "
    "Checked at three settings.",
    paper=L1,
    source="Lemma III.4",
    cases=SETTINGS,
    note=rf"The bound is over 15 times $\mu$ there, so only a gross error would show. {SIDES}",
)
def mean_deviation(run: hv.Run, d: int, m: int, r: float, R: float) -> hv.Evidence:
    bound = (4 * sqrt(8 * pi) + 8 * r * R * sqrt(2 * log(2 * d))) / sqrt(m)
    return hv.at_most(mean(suprema(run, d, m, r, R)), bound, r"$\mu$, against its bound")


@hv.claim(
    "l1/step-iii.4-sup",
    rf"For fixed data and every $t$, $P({CLIPPED} \ge t) \le 2 P({PLAIN} \ge t)$. {COUNTED}",
    paper=L1,
    source="Proofs of Lemmas III.4 and III.6",
    kind="step",
    fault="unjustified step",
    affects=["Lemma III.4", "Lemma III.6", "Theorem II.1", "Theorem II.3", "Theorem IV.1"],
    over=SIGNED_ROWS,
    examples=250,
    known=[{"rows": [[1, -2], [1, 4]], "R": 1}],
    note="Both proofs cite Lemma III.1 for this inequality, averaged over the data. That lemma is "
    "about one list of scalars, and its proof splits the sum by their signs. Under the supremum "
    "those signs change with $w$, so neither the lemma nor its proof covers the step. The step may "
    "well be true: exact searches, here and in l1/step-iii.4-sets, find equality and no violation. "
    "All the affected results survive with their printed constants, since two standard theorems "
    "replace the step: the contraction principle in Lemma III.4, and Gaussian concentration in "
    "Lemma III.6. That repair is ours, and is not machine-checked.",
)
def under_the_supremum(run: hv.Run, rows: list[list[int]], R: int) -> hv.Evidence:
    return at_most_twice(*signed_suprema(rows, R))


@hv.claim(
    "l1/step-iii.4-sup-corrected",
    r"Without that step, $\mu \le B = (4 + 4 r R \sqrt{2 \log 2d})/\sqrt{m}$, and for $u > 0$, "
    rf"${SUP} \le B + u$ with probability at least $1 - e^{{-m u^2/(2 r^2 R^2)}}$. This is "
    "stronger than Lemma III.4 and Theorem II.1. Checked at three settings, for probabilities of "
    "0.5 and 0.9.",
    paper=L1,
    source="Proofs of Lemmas III.4 and III.6",
    kind="step",
    cases=SETTINGS,
    note="Lemma III.3 and the contraction principle (l1/step-iii.4-contraction) give "
    r"$\mu \le 4 (\mathbb{E} \lvert \bar\varepsilon \rvert + \tilde\mu)$, as "
    r"$\varepsilon_i y_i x_i$ has the law of $x_i$. The mean $\bar\varepsilon$ of the signs has "
    r"the variance $1/m$, and (III.5) bounds $\tilde\mu$, so $\mu \le B$. Gaussian concentration "
    "(l1/lemma-iii.6-sharpened) gives the probability. That argument is ours, and is not "
    f"machine-checked: the check simulates its conclusion. {SIDES}",
)
def repaired(run: hv.Run, d: int, m: int, r: float, R: float) -> Iterator[hv.Evidence]:
    ends, B = suprema(run, d, m, r, R), (4 + 4 * r * R * sqrt(2 * log(2 * d))) / sqrt(m)
    yield hv.at_most(mean(ends), B, r"$\mu$, against $B$")
    for p in (0.5, 0.9):
        u = r * R * sqrt(-2 * log(1 - p) / m)
        yield hv.at_most(quantile(ends, p), B + u, f"the supremum's {p} quantile, against $B + u$")


@hv.claim(
    "l1/step-iii.4-sets",
    r"$P(\sup_{\lambda \in T} \lvert \sum_i \varepsilon_i [\lambda_i]_+ \rvert \ge t) \le "
    r"2 P(\sup_{\lambda \in T} \lvert \sum_i \varepsilon_i \lambda_i \rvert \ge t)$, for every set "
    "$T$ of vectors with five whole entries from $-4$ to $4$, and every $t > 0$.",
    paper=L1,
    source="Proofs of Lemmas III.4 and III.6",
    kind="extension",
    note="The step of l1/step-iii.4-sup, freed from the plane and from the shape of $K$. Every "
    "such set is covered, by a search over the events on the right.",
)
def for_every_set(run: hv.Run) -> hv.Evidence:
    vectors = np.array(list(itertools.product(range(-4, 5), repeat=5)))
    tails = {t: worst_set(vectors, t) for t in range(1, 21)}  # the sums are whole, and at most 20
    t = max(tails, key=lambda t: tails[t][0] - 2 * tails[t][1])
    left, right = tails[t]
    return hv.at_most(left, 2 * right, f"the two sides for the worst set, at $t = {t}$")


@hv.claim(
    "l1/step-iii.4-contraction",
    rf"For fixed data, $\mathbb{{E}} {CLIPPED} \le 2\, \mathbb{{E}} {PLAIN}$. {COUNTED}",
    paper=L1,
    source="Proof of Lemma III.4",
    kind="extension",
    over=SIGNED_ROWS,
    known=[{"rows": [[1, 0]], "R": 1}],
    note="This is Ledoux and Talagrand's contraction principle, for the positive part. It is the "
    "integral over $t$ of l1/step-iii.4-sup, with the same factor 2, and all that Lemma III.4 "
    "needs.",
)
def contraction(run: hv.Run, rows: list[list[int]], R: int) -> hv.Evidence:
    clipped, plain = signed_suprema(rows, R)
    return hv.at_most(clipped.mean(), 2 * plain.mean(), "the two means", error=1e-10)


first_term = hv.formula(
    "l1/step-iii.4-integral",
    "4*integral(2*exp(-m*(t/2)^2/2), t, 0, inf) == 4*sqrt(8*pi)/sqrt(m)",
    words="The bound (III.6) at $t/2$ integrates to the first term of Lemma III.4:",
    where={"m": [1, "inf"]},
    expect="proved",
    paper=L1,
    source="Proof of Lemma III.4",
    kind="step",
)
