"""Lemma III.2 and (III.9): maxima of normals and means of signs, from their exact laws."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.l1.paper import L1

QUADRATURE = 1e-8  # a bound on its error


def exceeds(level: float, d: int) -> float:
    """The probability that the largest size among d standard normals is above a positive level."""
    return -math.expm1(d * math.log1p(-scipy.special.erfc(level / math.sqrt(2))))


@cache
def expected_maximum(d: int) -> float:
    return scipy.integrate.quad(exceeds, 0, 15, args=(d,), points=range(1, 10), epsabs=1e-11)[0]


@hv.claim(
    "l1/eq-iii.9",
    r"For a standard normal $\tilde{x}$ in $\mathbb{R}^d$, "
    r"$\sqrt{\log d}/4 \le \mathbb{E} \lVert \tilde{x} \rVert_\infty \le \sqrt{2 \log 2d}$.",
    paper=L1,
    source="(III.9)",
    over={"d": hv.integers(1, 10**12)},
    known=[{"d": d} for d in (1, 2, 10, 1000, 10**12)],
)
def gaussian_maximum(run: hv.Run, d: int) -> Iterator[hv.Evidence]:
    yield hv.at_least(expected_maximum(d), math.sqrt(math.log(d)) / 4, error=QUADRATURE)
    yield hv.at_most(expected_maximum(d), math.sqrt(2 * math.log(2 * d)), error=QUADRATURE)


@hv.claim(
    "l1/lemma-iii.2",
    r"With $\bar{x}$ and $\bar\varepsilon$ the means of $m$ samples and signs, and $u > 0$: "
    r"$\mathbb{E} \lVert \bar{x} \rVert_\infty \le r \sqrt{2 \log(2d)/m}$; "
    r"$P(\lvert \bar\varepsilon \rvert \ge u) \le 2 e^{-m u^2/2}$; and "
    r"$P(\sup_{w \in K} \langle \bar{x}, w \rangle \ge \tilde\mu + u) \le e^{-m u^2/(2 r^2 R^2)}$.",
    paper=L1,
    source="Lemma III.2",
    over={
        "d": hv.integers(1, 10**12),
        "m": hv.integers(1, 200),
        "r": hv.reals(0.5, 10),
        "R": hv.reals(1, 10),
        "u": hv.reals(0.01, 1),
    },
    known=[
        {"d": 10**12, "m": 1, "r": 1.0, "R": 1.0, "u": 1.0},
        {"d": 1, "m": 200, "r": 0.5, "R": 1.0, "u": 1.0},
    ],
    note=r"$\bar{x}$ is normal and the sum of the signs is binomial, so nothing is simulated.",
)
def three_estimates(
    run: hv.Run, d: int, m: int, r: float, R: float, u: float
) -> Iterator[hv.Evidence]:
    sd = r / math.sqrt(m)
    bound = sd * math.sqrt(2 * math.log(2 * d))
    yield hv.at_most(sd * expected_maximum(d), bound, "(III.5)", error=sd * QUADRATURE)
    heads = math.ceil(m * (1 + Fraction(str(u))) / 2)
    signs, bound = 2 * scipy.stats.binom.sf(heads - 1, m, 0.5), 2 * math.exp(-m * u**2 / 2)
    yield hv.at_most(signs, bound, "(III.6)", error=1e-10 * bound)
    v = u / (sd * R)
    bound = math.exp(-(v**2) / 2)
    yield hv.at_most(exceeds(expected_maximum(d) + v, d), bound, "(III.8)", error=1e-6 * bound)


@hv.claim(
    "l1/step-iii.6",
    "The last step of Lemma III.6 follows from (III.6) and (III.8) at $u/4$: "
    r"$8 \cdot 2 e^{-m (u/4)^2/2} + 8 e^{-m (u/4)^2/(2 r^2 R^2)} "
    r"\le 8 (e^{-m u^2/32} + e^{-m u^2/(32 r^2 R^2)})$.",
    paper=L1,
    source="Proof of Lemma III.6",
    kind="step",
    expect="refuted",
    over={"m": hv.integers(1, 1000), "u": hv.reals(0.1, 4), "rR": hv.reals(0.5, 20)},
    known=[{"m": 200, "u": 1.0, "rR": 1.0}],
    note="(III.6) carries a factor 2, so the first term comes out as $16 e^{-m u^2/32}$. At "
    "$m = 200$ and $u = rR = 1$ the two estimates give $24 e^{-6.25}$, against the printed "
    "$16 e^{-6.25}$. The lemma itself stands: see l1/lemma-iii.6-sharpened.",
)
def last_step(run: hv.Run, m: int, u: float, rR: float) -> hv.Evidence:
    signs, normals = 2 * np.exp(-m * (u / 4) ** 2 / 2), np.exp(-m * (u / 4) ** 2 / (2 * rR**2))
    printed = 8 * (np.exp(-m * u**2 / 32) + np.exp(-m * u**2 / (32 * rR**2)))
    return hv.at_most(8 * signs + 8 * normals, printed)


last_step_corrected = hv.formula(
    "l1/step-iii.6-corrected",
    "8*2*exp(-m*(u/4)^2/2) + 8*exp(-m*(u/4)^2/(2*r^2*R^2))"
    " == 16*exp(-m*u^2/32) + 8*exp(-m*u^2/(32*r^2*R^2))",
    words="(III.6) and (III.8) give the first term the factor 16:",
    where={"m": [1, "inf"], "u": [0, "inf"], "r": [0, "inf"], "R": [1, "inf"]},
    assume=["r > 0"],
    control="8*2*exp(-m*(u/4)^2/2) + 8*exp(-m*(u/4)^2/(2*r^2*R^2))"
    " == 15.99*exp(-m*u^2/32) + 8*exp(-m*u^2/(32*r^2*R^2))",
    paper=L1,
    source="Proof of Lemma III.6",
    kind="step",
)
