"""Lemmas III.5 and III.6 on the tail of the supremum."""

from collections.abc import Iterator
from math import exp, log, sqrt

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.l1.maxima import expected_maximum, normals_tail, signs_tail
from hdverify.properties.l1.paper import L1
from hdverify.properties.l1.suprema import (
    PLANE,
    SETTINGS,
    SIDES,
    SIGNED_SUP,
    SUP,
    TAILS,
    mean,
    plus,
    quantile,
    suprema,
)

TWO_TAILS = (
    r"8 P(\lvert \bar\varepsilon \rvert \ge u/4) + "
    r"8 P(\sup_{w \in K} \lvert \langle \bar{x}, w \rangle \rvert \ge \tilde\mu + u/4)"
)
MEANS = r"where $\bar\varepsilon$ and $\bar{x}$ are the means of the signs and of the samples"
LAST_STEP = {
    "d": hv.integers(1, 1000),
    "m": hv.integers(1, 200),
    "r": hv.reals(0.25, 10),
    "R": hv.reals(1, 10),
    "u": hv.reals(0.1, 4),
}
ONE_SAMPLE = {"d": 2, "m": 1, "r": 0.25, "R": 1.0, "u": 4.0}


@hv.claim(
    "l1/lemma-iii.5",
    rf"For $t > 0$, $P({SUP} \ge 2\mu + t) \le 4 P({SIGNED_SUP} \ge t/2)$. Checked at three "
    "settings, for the $t$ at which the right side is 0.8 and 0.2.",
    paper=L1,
    source="Lemma III.5",
    cases=SETTINGS,
    note=r"The check compares $2\mu + t$ with the level that the supremum reaches with that "
    f"probability. The lemma is loose, so only a gross error would show. {SIDES}",
)
def deviation_inequality(run: hv.Run, d: int, m: int, r: float, R: float) -> Iterator[hv.Evidence]:
    ends, signed = (suprema(run, d, m, r, R, symmetrised=signs) for signs in (False, True))
    for right in (0.8, 0.2):
        level = plus(mean(ends).times(2), quantile(signed, 1 - right / 4).times(2))
        label = rf"the supremum's {1 - right:.1f} quantile, against $2\mu + t$"
        yield hv.at_most(quantile(ends, 1 - right), level, label)


@hv.claim(
    "l1/lemma-iii.6",
    rf"For $u > 0$, $P({SUP} \ge 2\mu + 2\tilde\mu + u) \le {TAILS}$. Checked at three settings, "
    "for two values of $u$ that put the right side between 0.06 and 0.71.",
    paper=L1,
    source="Lemma III.6",
    cases=SETTINGS,
    note="The lemma is loose, so only a gross error would show. Two steps of its proof are at "
    "fault, l1/step-iii.4-sup and l1/step-iii.6, and l1/lemma-iii.6-sharpened avoids both. "
    + SIDES,
)
def tail_of_deviation(run: hv.Run, d: int, m: int, r: float, R: float) -> Iterator[hv.Evidence]:
    ends, mu_tilde = suprema(run, d, m, r, R), r * R * expected_maximum(d) / sqrt(m)
    for u in (k * max(1, r * R) / sqrt(m) for k in (10, 12.5)):
        p = 1 - 8 * (exp(-m * u**2 / 32) + exp(-m * u**2 / (32 * r**2 * R**2)))
        label = rf"the supremum's {p:.2f} quantile, against $2\mu + 2\tilde\mu + u$"
        yield hv.at_most(quantile(ends, p), mean(2 * ends + 2 * mu_tilde + u), label)


@hv.claim(
    "l1/step-iii.6",
    rf"For $u > 0$, ${TWO_TAILS} \le {TAILS}$, {MEANS}.",
    paper=L1,
    source="Proof of Lemma III.6",
    kind="step",
    expect="refuted",
    fault="faulty step",
    affects=["Lemma III.6", "Theorem II.1", "Remark II.4", "Remark IV.2.1"],
    over=LAST_STEP,
    known=[ONE_SAMPLE],
    note="The step cites (III.6) and drops its factor 2, so the first term should be "
    "$16 e^{-m u^2/32}$. The slip is harmless. The counterexample has a right side above 1, where "
    "the lemma says nothing. Where it says something, l1/step-iii.6-informative finds the factor "
    "unnecessary for every $m$ up to 1000. Lemma III.6 and Theorem II.1 stand as printed, and so "
    "do the probabilities that the remarks take from them: see l1/lemma-iii.6-sharpened.",
)
def last_step(run: hv.Run, d: int, m: int, r: float, R: float, u: float) -> hv.Evidence:
    tails = 8 * signs_tail(m, u / 4) + 8 * normals_tail(d, m, r, R, u / 4)
    bound = 8 * (exp(-m * u**2 / 32) + exp(-m * u**2 / (32 * r**2 * R**2)))
    return hv.at_most(tails, bound, "the exact tails, against the bound", error=1e-6 * bound)


@hv.claim(
    "l1/step-iii.6-corrected",
    rf"For $u > 0$, ${TWO_TAILS} \le 16 e^{{-m u^2/32}} + 8 e^{{-m u^2/(32 r^2 R^2)}}$, {MEANS}.",
    paper=L1,
    source="Proof of Lemma III.6",
    kind="step",
    over=LAST_STEP,
    examples=40,
    known=[ONE_SAMPLE],
)
def last_step_corrected(run: hv.Run, d: int, m: int, r: float, R: float, u: float) -> hv.Evidence:
    tails = 8 * signs_tail(m, u / 4) + 8 * normals_tail(d, m, r, R, u / 4)
    bound = 16 * exp(-m * u**2 / 32) + 8 * exp(-m * u**2 / (32 * r**2 * R**2))
    return hv.at_most(tails, bound, "the exact tails, against the bound", error=1e-6 * bound)


@hv.claim(
    "l1/step-iii.6-informative",
    r"Wherever $8 e^{-m u^2/32} \le 1$, $P(\lvert \bar\varepsilon \rvert \ge u/4) \le "
    r"e^{-m u^2/32}$, without the factor 2 of (III.6). Checked for all such $u$, and every $m$ up "
    "to 1000.",
    paper=L1,
    source="Proof of Lemma III.6",
    kind="extension",
    note="The left side is a step function of $u$, so it is enough to try the values that "
    r"$\bar\varepsilon$ takes.",
)
def where_informative(run: hv.Run) -> hv.Evidence:
    m, heads = np.tril_indices(1001)
    m, heads = m[2 * heads > m], heads[2 * heads > m]
    u = 4 * (2 * heads - m) / m
    tail, bound = 2 * scipy.stats.binom.sf(heads - 1, m, 0.5), np.exp(-m * u**2 / 32)
    ratio = (tail / bound)[8 * bound <= 1].max()
    return hv.at_most(ratio, 1, "the greatest ratio of the two sides", error=1e-9)


@hv.claim(
    "l1/lemma-iii.6-sharpened",
    rf"For $u > 0$, $P({SUP} \ge \mu + u) \le e^{{-m u^2/(2 r^2 R^2)}}$. Checked at two settings "
    "in the plane, for the $u$ at which the right side is 0.5 and 0.1.",
    paper=L1,
    source="Lemma III.6",
    kind="extension",
    cases=PLANE,
    note=r"Each $y_i x_i$ has the law of $r(\lvert G \rvert a + H)$, with $H$ standard normal "
    r"and orthogonal to $a$. The hinge is 1-Lipschitz, and $\lVert w \rVert_2 \le R$ on $K$. So "
    r"the supremum is an $rR/\sqrt{m}$-Lipschitz function of standard normals, and Gaussian "
    "concentration gives this bound. It implies Lemma III.6 as printed, without Lemma III.1 or "
    "III.5. That argument is ours, and is not machine-checked.",
)
def gaussian_concentration(
    run: hv.Run, d: int, m: int, r: float, R: float
) -> Iterator[hv.Evidence]:
    ends = suprema(run, d, m, r, R)
    for p in (0.5, 0.9):
        u = r * R * sqrt(-2 * log(1 - p) / m)
        label = rf"the supremum's {p} quantile, against $\mu + u$"
        yield hv.at_most(quantile(ends, p), mean(ends + u), label)
