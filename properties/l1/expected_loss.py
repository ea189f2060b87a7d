"""Lemma III.11 and Theorem II.2: the expected hinge loss, and how far it lies above that of a."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy
import sympy as sp

import hdverify as hv
from hdverify.properties.l1.paper import L1, Floats, signal

ROUNDING = 1e-9  # of the closed form, for margins up to 1e5
HINGE = "pos(1 - c*r*abs(G) - c_perp*r*H)"
PLANE: dict[str, Any] = {
    "where": {"c": [0.1, 5], "c_perp": [0.1, 5], "r": [0.1, 10]},
    "normal": ["G", "H"],
    "paper": L1,
    "source": "Proof of Theorem II.2, case 2",
    "kind": "step",
}


def excess(c: Any, c_perp: Any, r: float) -> Any:
    """E(f_a(w) - f_a(a))."""
    return hv.expected_hinge(c, c_perp, r) - hv.expected_hinge(1, 0, r)


def g(z: float) -> float:
    """The integral of (1 - z t) exp(-t^2 / 2) from 0 to 1 / z."""
    return math.sqrt(math.pi / 2) * math.erf(1 / (math.sqrt(2) * z)) + z * math.expm1(-0.5 / z**2)


def _printed_integral(c: float, c_perp: float, r: float) -> float:
    def integrand(t2: float, t1: float) -> float:
        return (1 - c * r * t1 - c_perp * r * t2) * math.exp(-(t1**2 + t2**2) / 2)

    def kink(t1: float) -> float:
        return min(max((1 - c * r * t1) / (c_perp * r), -12), 12)

    return 2 * scipy.integrate.dblquad(integrand, 0, 12, -12, kink)[0] / (2 * math.pi)


def _empirical_loss(rng: np.random.Generator, a: Floats, w: Floats, r: float) -> float:
    X = r * rng.standard_normal((2000, len(a)))
    return np.maximum(1 - np.sign(X @ a) * (X @ w), 0).mean()


@hv.claim(
    "l1/lemma-iii.11",
    r"$\mathbb{E} f_a(a) = \frac{1}{\sqrt{2\pi}} \int [1 - r \lvert t \rvert]_+ e^{-t^2/2} dt$ and "
    r"$\mathbb{E} f_a(w) = \frac{1}{2\pi} \iint [1 - c r \lvert t_1 \rvert - c' r t_2]_+ "
    r"e^{-(t_1^2 + t_2^2)/2} dt_1 dt_2$.",
    paper=L1,
    source="Lemma III.11",
    cases=[
        {"c": 1, "c_perp": 0, "r": 0.75},
        {"c": 0.6, "c_perp": 0.8, "r": 1},
        {"c": -0.6, "c_perp": 0.8, "r": 2},
        {"c": 1.5, "c_perp": 0.3, "r": 5},
    ],
    controls=[hv.Control("features 3% wider than stated", width=1.03)],
    note="The printed integrals are compared with the closed form that is derived from the model, "
    "and with the loss on simulated data in six dimensions.",
)
def expected_loss(
    run: hv.Run, c: float, c_perp: float, r: float, width: float = 1
) -> Iterator[hv.Evidence]:
    if c_perp:
        printed = _printed_integral(c, c_perp, r)
        yield hv.equal(printed, hv.expected_hinge(c, c_perp, r), "printed and derived", error=1e-7)
    else:
        t, scale = sp.Symbol("t", real=True), hv.calculus.symbols.r
        half = sp.integrate((1 - scale * t) * sp.exp(-(t**2) / 2), (t, 0, 1 / scale))
        part_1 = 2 * half / sp.sqrt(2 * sp.pi)
        yield hv.identical(part_1, hv.calculus.hinge.at_signal().result, "printed and derived")
        printed = float(part_1.subs(scale, r))
    a, across = signal(6), np.array([1, 1, 1, 1, 0, 2]) / math.sqrt(8)
    losses = run.sample(_empirical_loss, trials=200, a=a, w=c * a + c_perp * across, r=width * r)
    yield hv.equal(hv.mean(losses), printed, "simulated and printed", tolerance=0.02 * printed)


@hv.claim(
    "l1/thm-ii.2",
    r"For $c' > 0$, $\pi \mathbb{E}(f_a(w) - f_a(a)) + \sqrt{2\pi}/r$ is at least "
    r"$\pi/2 + c' r \sqrt{\pi/2}$ if $c \le 0$, and at least $\sqrt{\pi/2} \int_0^{1/cr} (1 - crt) "
    r"e^{-t^2/2} dt + \frac{c'}{c} e^{-1/(2 c^2 r^2)}$ if $c > 0$.",
    paper=L1,
    source="Theorem II.2",
    kind="result",
    over={"c": hv.reals(-10, 10), "c_perp": hv.reals(0.001, 10), "r": hv.reals(0.05, 1000)},
    examples=300,
    known=[{"c": 0.0, "c_perp": 10.0, "r": 1000.0}, {"c": 0.1, "c_perp": 0.001, "r": 1000.0}],
    note="Every hypothesis holds at the points searched: some $R$ admits each $w$.",
)
def lower_bounds(run: hv.Run, c: float, c_perp: float, r: float) -> hv.Evidence:
    if c <= 0:
        bound = math.pi / 2 + c_perp * r * math.sqrt(math.pi / 2)
    else:
        bound = math.sqrt(math.pi / 2) * g(c * r) + c_perp / c * math.exp(-0.5 / (c * r) ** 2)
    left = math.pi * excess(c, c_perp, r) + math.sqrt(2 * math.pi) / r
    return hv.at_least(left, bound, error=ROUNDING)


loss_of_the_signal = hv.formula(
    "l1/eq-iii.15",
    "pi*E[pos(1 - r*abs(G))] <= sqrt(2*pi)/r",
    where={"r": [0.01, 100]},
    normal=["G"],
    paper=L1,
    source="(III.15)",
    kind="step",
)

whole_plane = hv.formula(
    "l1/step-ii.2-domain",
    f"pi*E[{HINGE}] == 2*pi*E[pos(1 - c*r*G - c_perp*r*H)]",
    words=r"$\pi \mathbb{E} f_a(w)$ is the integral over the whole plane:",
    expect="refuted",
    note=r"A misprint. The first line of case 2 equates $\pi \mathbb{E} f_a(w)$ with an "
    r"integral over $\mathbb{R}^2$, which is the right side here. It should run over "
    r"$t_1 > 0$, as in case 1. As $r$ falls to 0 the two sides tend to $\pi$ and $2\pi$. "
    "The next line uses only $t_1 > 0$, so the theorem is not affected.",
    **PLANE,
)

half_plane = hv.formula(
    "l1/step-ii.2-domain-corrected",
    f"pi*E[{HINGE}] == 2*pi*E[(1 + sign(G))/2 * pos(1 - c*r*G - c_perp*r*H)]",
    words=r"$\pi \mathbb{E} f_a(w)$ is the integral over $t_1 > 0$:",
    **PLANE,
)
