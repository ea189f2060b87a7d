"""Lemma III.2 and (III.9): maxima of normals and means of signs, from their exact laws."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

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


def signs_tail(m: int, u: float) -> float:
    """The probability that the mean of m signs has a size of at least u > 0."""
    heads = math.ceil(m * (1 + Fraction(str(u))) / 2)
    return 2 * scipy.stats.binom.sf(heads - 1, m, 0.5)


def normals_tail(d: int, m: int, r: float, R: float, u: float) -> float:
    """The left side of (III.8). Its supremum is r R / sqrt(m) times the largest of d sizes."""
    return exceeds(expected_maximum(d) + u * math.sqrt(m) / (r * R), d)


@hv.claim(
    "l1/lemma-iii.2",
    r"With $\bar{x}$ and $\bar\varepsilon$ the means of $m$ samples and signs, and $u > 0$: "
    r"$\mathbb{E} \lVert \bar{x} \rVert_\infty \le r \sqrt{2 \log(2d)/m}$; "
    r"$P(\lvert \bar\varepsilon \rvert \ge u) \le 2 e^{-m u^2/2}$; and "
    r"$P(\sup_{w \in K} \langle \bar{x}, w \rangle \ge \tilde\mu + u) \le e^{-m u^2/(2 r^2 R^2)}$, "
    r"where $\tilde\mu$ is the mean of that supremum.",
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
    note=r"The paper takes all three from the literature. $\bar{x}$ is normal and the sum of the "
    "signs is binomial, so nothing is simulated.",
)
def three_estimates(
    run: hv.Run, d: int, m: int, r: float, R: float, u: float
) -> Iterator[hv.Evidence]:
    sd, bound = r / math.sqrt(m), r * math.sqrt(2 * math.log(2 * d) / m)
    yield hv.at_most(sd * expected_maximum(d), bound, "the mean in (III.5)", error=sd * QUADRATURE)
    bound = 2 * math.exp(-m * u**2 / 2)
    yield hv.at_most(signs_tail(m, u), bound, "the tail in (III.6)", error=1e-10 * bound)
    bound = math.exp(-m * u**2 / (2 * r**2 * R**2))
    yield hv.at_most(normals_tail(d, m, r, R, u), bound, "the tail in (III.8)", error=1e-6 * bound)


@hv.claim(
    "l1/eq-iii.9",
    r"For a standard normal $\tilde{x}$ in $\mathbb{R}^d$, "
    r"$\sqrt{\log d}/4 \le \mathbb{E} \lVert \tilde{x} \rVert_\infty \le \sqrt{2 \log 2d}$.",
    paper=L1,
    source="(III.9)",
    over={"d": hv.integers(1, 10**12)},
    known=[{"d": d} for d in (1, 2, 10, 1000, 10**12)],
    note="The paper quotes this from its reference 13. The sensitivity is that of the lower bound, "
    "which is about a fifth of the mean, and which the paper does not use.",
)
def gaussian_maximum(run: hv.Run, d: int) -> Iterator[hv.Evidence]:
    mean, lower, upper = expected_maximum(d), math.log(d) ** 0.5 / 4, (2 * math.log(2 * d)) ** 0.5
    yield hv.at_least(mean, lower, "the mean, against its lower bound", error=QUADRATURE)
    yield hv.at_most(mean, upper, "the mean, against its upper bound", error=QUADRATURE)
