"""Lemma III.11, the expected hinge loss, and the proof of Theorem II.2."""

import math
from typing import Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.l1.notation import DOWN, INTEGRAL, LOSS, UP, on_the_loss
from hdverify.properties.l1.paper import L1, Floats, signal

POINTS = [(1, 0, 0.75), (0.6, 0.8, 1), (-0.6, 0.8, 2), (1.5, 0.3, 5)]
EXTREMES = [(-0.5, 0, 3), (0, 0, 1), (0, 2, 0.1), (300, 0.3, 10), (5000, 0.3, 10)]
PLANE: dict[str, Any] = {
    "where": {"c": [0.1, 5], "c_perp": [0.1, 5], "r": [0.1, 10]},
    "source": "Proof of Theorem II.2, case 2",
    "kind": "step",
}


def _printed_integral(c: float, c_perp: float, r: float) -> float:
    """Twice its half over t1 > 0, where the hinge is positive, out to 12 standard deviations."""

    def integrand(t2: float, t1: float) -> float:
        return (1 - c * r * t1 - c_perp * r * t2) * math.exp(-(t1**2 + t2**2) / 2)

    def kink(t1: float) -> float:
        return min(max((1 - c * r * t1) / (c_perp * r), -12), 12) if c_perp else 12

    end = min((1 + 12 * c_perp * r) / (c * r), 12) if c > 0 else 12
    half, _ = scipy.integrate.dblquad(integrand, 0, end, -12, kink, epsabs=1e-14)
    return 2 * half / (2 * math.pi)


def _empirical_loss(rng: np.random.Generator, a: Floats, w: Floats, r: float) -> float:
    X = r * rng.standard_normal((2000, len(a)))
    return np.maximum(1 - np.sign(X @ a) * (X @ w), 0).mean()


@hv.claim(
    "l1/lemma-iii.11",
    r"$\mathbb{E} f_a(w) = \frac{1}{2\pi} \iint [1 - c r \lvert t_1 \rvert - c' r t_2]_+ "
    r"e^{-(t_1^2 + t_2^2)/2} dt_1 dt_2$, of which the lemma's first part is the case $w = a$. "
    "Simulated at four points, in six dimensions.",
    paper=L1,
    source="Lemma III.11",
    cases=[{"c": c, "c_perp": c_perp, "r": r} for c, c_perp, r in POINTS],
)
def expected_loss(run: hv.Run, c: float, c_perp: float, r: float) -> hv.Evidence:
    a, across = signal(6), np.array([1, 1, 1, 1, 0, 2]) / math.sqrt(8)
    losses = run.sample(_empirical_loss, trials=200, a=a, w=c * a + c_perp * across, r=r)
    printed = _printed_integral(c, c_perp, r)
    label = "The simulated loss against the integral"
    return hv.equal(hv.mean(losses), printed, label, tolerance=0.02 * printed)


@hv.claim(
    "l1/lemma-iii.11-library",
    "The library's expected hinge loss is the integral that Lemma III.11 prints, to seven digits, "
    "at nine points.",
    paper=L1,
    source="Lemma III.11",
    cases=[{"c": c, "c_perp": c_perp, "r": r} for c, c_perp, r in POINTS + EXTREMES],
)
def library_loss(run: hv.Run, c: float, c_perp: float, r: float) -> hv.Evidence:
    printed, label = _printed_integral(c, c_perp, r), "The closed form against quadrature"
    return hv.equal(hv.expected_hinge(c, c_perp, r), printed, label, error=1e-7 * printed)


loss_of_the_signal = on_the_loss(
    "l1/eq-iii.15",
    "pi*L(1, 0) <= sqrt(2*pi)/r",
    where={"r": UP},
    assume=["r > 0"],
    control="pi*L(1, 0) <= sqrt(2*pi)/(3*r)",
    source="(III.15)",
    kind="step",
)

first_case = on_the_loss(
    "l1/step-ii.2-case-1",
    "pi*L(c, c_perp) >= pi*E[cases(H < 0, 1 - c_perp*r*H, 0)] == pi/2 + c_perp*r*sqrt(pi/2)",
    where={"c": DOWN, "c_perp": UP, "r": UP},
    assume=["r > 0"],
    source="Proof of Theorem II.2, case 1",
    kind="step",
)

whole_plane = on_the_loss(
    "l1/step-ii.2-domain",
    "pi*L(c, c_perp) == 2*pi*E[pos(1 - c*r*G - c_perp*r*H)]",
    words=r"$\pi \mathbb{E} f_a(w)$ is the integral over the whole plane:",
    expect="refuted",
    fault="misprint",
    note=r"The first line of case 2 equates $\pi \mathbb{E} f_a(w)$ with an integral over "
    r"$\mathbb{R}^2$, which is the right side here. It should run over $t_1 > 0$, as in case 1. "
    r"As $r$ falls to 0 the two sides tend to $\pi$ and $2\pi$. The next line uses only "
    "$t_1 > 0$, so nothing rests on the slip.",
    **PLANE,
)

half_plane = on_the_loss(
    "l1/step-ii.2-domain-corrected",
    "pi*L(c, c_perp) == 2*pi*E[cases(G > 0, pos(1 - c*r*G - c_perp*r*H), 0)]",
    words=r"$\pi \mathbb{E} f_a(w)$ is the integral over $t_1 > 0$:",
    **PLANE,
)

second_case = on_the_loss(
    "l1/step-ii.2-case-2",
    "pi*L(c, c_perp) >= pi*E[cases(H < 0 and c*r*abs(G) < 1, 1 - c*r*abs(G) - c_perp*r*H, 0)]"
    " >= sqrt(pi/2)*g(c*r) + c_perp/c*exp(-1/(2*c^2*r^2))",
    where={"c": UP, "c_perp": UP, "r": UP},
    assume=["c > 0", "r > 0"],
    let=LOSS | INTEGRAL,
    control="pi*L(c, c_perp) >= sqrt(pi/2)*g(c*r) + 3*c_perp/c*exp(-1/(2*c^2*r^2))",
    source="Proof of Theorem II.2, case 2",
    kind="step",
)
