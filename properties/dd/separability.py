"""Appendix D: the threshold function, and the root of g(kappa) = kappa."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import scipy
import sympy as sp

import hdverify as hv
from hdverify.calculus import expectation, neg
from hdverify.calculus import symbols as sym
from hdverify.properties.dd.paper import MODELS, PAPER, QUADRATURE, Findings, build, g, law
from hdverify.special import Q, phi, sigmoid

RULES = {"rule": hv.choices("zeta", "gamma"), "parameter": hv.reals(1, 10)}
TWO_KAPPAS = {"kappa": hv.reals(0.01, 0.5), "ratio": hv.reals(1.01, 2)}


def one_root(model: hv.Model, kappa: float, ratio: float) -> Findings:
    star = hv.threshold(model)
    yield hv.greater(g(model, kappa), g(model, ratio * kappa), "g falls", error=QUADRATURE)
    yield hv.equal(g(model, star), star, "g at the root", error=1e-9 * star)
    yield hv.less(star, 0.5, "The root", error=QUADRATURE)
    yield hv.greater(star, 0, "The root", error=1e-9 * star)


@hv.claim(
    "dd/lemma-d1",
    r"Under (21) and (22), $g$ decreases strictly, and $g(\kappa) = \kappa$ has one root, which "
    "lies in (0, 1/2).",
    paper=PAPER,
    source="Lemma D.1",
    over={"r": hv.reals(0.1, 100), **RULES, **TWO_KAPPAS},
    examples=40,
)
def lemma_d1(
    run: hv.Run, r: float, rule: str, parameter: float, kappa: float, ratio: float
) -> Findings:
    return one_root(build("logistic", r, **{rule: parameter}), kappa, ratio)


@hv.claim(
    "dd/lemma-d1-gm",
    "Lemma D.1 holds for the Gaussian mixture too.",
    paper=PAPER,
    source="Lemma D.1",
    kind="extension",
    over={"r": hv.reals(0.1, 4), **RULES, **TWO_KAPPAS},
    examples=40,
)
def lemma_d1_gm(
    run: hv.Run, r: float, rule: str, parameter: float, kappa: float, ratio: float
) -> Findings:
    return one_root(build("gm", r, **{rule: parameter}), kappa, ratio)


@hv.claim(
    "dd/threshold-monotone",
    r"In both models $\kappa_\star$ decreases in $r$ and in $\gamma$, and increases in $\zeta$.",
    paper=PAPER,
    source="Proposition 3.1, with (21) and (22)",
    kind="extension",
    over={"model": MODELS, "r": hv.reals(0.1, 10), **RULES, "ratio": hv.reals(1.01, 3)},
    examples=30,
)
def threshold_monotone(
    run: hv.Run, model: str, r: float, rule: str, parameter: float, ratio: float
) -> Findings:
    before, stronger, changed = (
        hv.threshold(build(model, signal, **{rule: value}))
        for signal, value in ((r, parameter), (ratio * r, parameter), (r, ratio * parameter))
    )
    yield hv.less(stronger, before, "At a larger r", error=QUADRATURE)
    compare = hv.greater if rule == "zeta" else hv.less
    yield compare(changed, before, f"At a larger {rule}", error=QUADRATURE)


def root_exists(r: float, share: Callable[[float], float]) -> Findings:
    """g - kappa falls, so it has a root exactly if it does not jump where it changes sign."""

    def excess(kappa: float) -> float:
        return hv.threshold_function(law("logistic", r, share(kappa))) - kappa

    crossing = scipy.optimize.brentq(excess, 0, 0.5, xtol=1e-13, maxiter=200)
    before, after = excess(crossing - 1e-12), excess(crossing + 1e-12)
    label = f"g - kappa falls from {before:.4g} to {after:.4g} at {crossing:.6g}. Its least size"
    yield hv.equal(min(abs(before), abs(after)), 0, label, error=1e-7)


RULE_WITH_A_STEP = {"r": hv.reals(1, 20), "at": hv.reals(0.1, 0.5), "jump": hv.reals(0, 1)}
STEEP = {"r": 10.0, "at": 0.4, "jump": 1.0}


@hv.claim(
    "dd/lemma-d1-any-rule",
    r"For every strictly increasing $s(\kappa)$, the equation $g(\kappa) = \kappa$ has a root.",
    paper=PAPER,
    source="Lemma D.1",
    expect="refuted",
    over=RULE_WITH_A_STEP,
    known=[STEEP],
    note=r"Take $\zeta = 1$ and $s^2/r^2 = (\kappa + \mathrm{jump} \cdot 1(\kappa \ge "
    r"\mathrm{at}))/2$. Then $g$ jumps over the diagonal. The proof needs $s$ to be continuous, as "
    r"(21) and (22) are. Without that, Proposition 3.1 should take for $\kappa_\star$ the point "
    r"where the sign changes.",
)
def any_rule(run: hv.Run, r: float, at: float, jump: float) -> Findings:
    return root_exists(r, lambda kappa: (kappa + jump * (kappa >= at)) / 2)


@hv.claim(
    "dd/lemma-d1-any-rule-corrected",
    r"For every continuous, strictly increasing $s(\kappa)$, the equation $g(\kappa) = \kappa$ "
    "has a root. Checked on the same rules, with the jump spread over a width of 0.01.",
    paper=PAPER,
    source="Lemma D.1",
    over=RULE_WITH_A_STEP,
    known=[STEEP],
    examples=15,
    controls=[hv.Control("a width of 1e-300, which is a jump in floating point", width=1e-300)],
)
def continuous_rule(run: hv.Run, r: float, at: float, jump: float, width: float = 0.01) -> Findings:
    return root_exists(r, lambda kappa: (kappa + jump * np.clip((kappa - at) / width, 0, 1)) / 2)


@hv.claim(
    "dd/lemma-d2",
    r"$\bar g(0) = 1/2$, and $\bar g$ decreases on [0, 1].",
    paper=PAPER,
    source="Lemma D.2",
    over={"r": hv.reals(0.1, 100), "epsilon": hv.reals(0, 0.99), "step": hv.reals(0.01, 1)},
    assume=lambda epsilon, step: epsilon + step <= 1,
    examples=60,
)
def lemma_d2(run: hv.Run, r: float, epsilon: float, step: float) -> Findings:
    start, before, after = (
        hv.threshold_function(law("logistic", r, e**2)) for e in (0, epsilon, epsilon + step)
    )
    yield hv.equal(start, 0.5, "At zero", error=QUADRATURE)
    yield hv.greater(before, after, "It falls", error=QUADRATURE)


def mean_over_gy(function: Callable[[Any], Any], r: float, epsilon: float) -> float:
    """E function(G Y) from its definition (13), by the trapezoidal rule in G and Z."""
    z = np.linspace(-9, 9, 181)
    weights = phi(z) * (z[1] - z[0])
    positive = sigmoid(r * (epsilon * z[:, None] + (1 - epsilon**2) ** 0.5 * z)) @ weights
    return float(weights @ (positive * function(z) + (1 - positive) * function(-z)))


@hv.claim(
    "dd/eq-113",
    r"$H + tGY$ has the law of $t \varepsilon Q Y + \sqrt{1 + t^2 - \varepsilon^2 t^2} R$.",
    paper=PAPER,
    source="(113)",
    over={
        "r": hv.reals(0.1, 6),
        "epsilon": hv.reals(0, 1),
        "t": hv.reals(-4, 4),
        "x": hv.reals(-3, 3),
    },
    note="The two distribution functions are compared at x, and so are the objectives of (15).",
)
def eq_113(run: hv.Run, r: float, epsilon: float, t: float, x: float) -> Findings:
    V = law("logistic", r, epsilon**2)
    w, weights = V.w
    right = weights @ Q((t * epsilon * w - x) / (1 + t**2 - epsilon**2 * t**2) ** 0.5)
    left = mean_over_gy(lambda v: Q(t * v - x), r, epsilon)
    yield hv.equal(left, right, "The probability of being below x", error=1e-10)
    left = mean_over_gy(lambda v: (1 + (t * v) ** 2) * Q(t * v) - t * v * phi(t * v), r, epsilon)
    yield hv.equal(left, V.shortfall(t), "The mean squared negative part", error=1e-10)


PAIR = {"r": hv.reals(0.5, 10), "epsilon": hv.reals(0.1, 1), "delta": hv.reals(0.1, 0.99)}


def step_114(r: float, epsilon: float, delta: float, t: float) -> hv.Evidence:
    """The sides differ only in the variance of their Gaussian term, by t^2 (1 - delta^2)."""
    if Fraction(t) ** 2 * (1 - Fraction(delta) ** 2) == 0:
        return hv.exactly(False, "Both sides are the mean of $(R)_-^2$, which is 1/2")
    left = law("logistic", r, epsilon**2).shortfall(t * delta)
    right = law("logistic", r, (delta * epsilon) ** 2).shortfall(t)
    return hv.less(left, right, "The two sides", error=QUADRATURE)


@hv.claim(
    "dd/step-114",
    r"$h_{\varepsilon}(t\delta) \lt h_{\delta\varepsilon}(t)$ for $\delta \lt 1$ and any real $t$.",
    paper=PAPER,
    source="(114)",
    kind="step",
    expect="refuted",
    over={**PAIR, "t": hv.reals(-3, 3)},
    known=[{"r": 1.0, "epsilon": 1.0, "delta": 0.5, "t": 0.0}],
    note=r"A small point: at $t = 0$ the sides are equal. The minimiser is not 0 once "
    r"$\varepsilon \gt 0$, so Lemma D.2 stands, with a strict decrease.",
)
def printed_114(run: hv.Run, **values: float) -> hv.Evidence:
    return step_114(**values)


@hv.claim(
    "dd/step-114-corrected",
    r"$h_{\varepsilon}(t\delta) \lt h_{\delta\varepsilon}(t)$ for $\delta \lt 1$ and $t \ne 0$.",
    paper=PAPER,
    source="(114)",
    kind="step",
    over={**PAIR, "t": hv.reals(-3, 3)},
    assume=lambda t: abs(t) >= 0.01,
    examples=40,
)
def corrected_114(run: hv.Run, **values: float) -> hv.Evidence:
    return step_114(**values)


@hv.claim(
    "dd/lemma-d3",
    r"With $u = t_1 Q Y + \sqrt{t_2 + t_3 x} R$, the function $f(x) = \mathbb{E} u_-^2$ increases, "
    r"and $f'(x) = t_3 \mathbb{E}[R u_-] / \sqrt{t_2 + t_3 x} = t_3 P(u \lt 0)$ for $x \gt 0$.",
    paper=PAPER,
    source="Lemma D.3",
    note="Shown for each fixed value $m$ of $t_1 Q Y$, and so for its mean too.",
)
def lemma_d3(run: hv.Run) -> Findings:
    m, R = sp.Symbol("m", real=True), sym.R
    t2, (t3, x) = sp.Symbol("t_2", nonnegative=True), sp.symbols("t_3 x", positive=True)
    sd = sp.sqrt(t2 + t3 * x)
    f, by_parts, negative = (
        expectation(integrand, [R]).result
        for integrand in (neg(m + sd * R) ** 2, R * neg(m + sd * R), sp.Heaviside(-m - sd * R))
    )
    yield hv.identical(t3 / sd * by_parts, t3 * negative, "The two printed forms")
    yield hv.identical(sp.simplify(f.diff(x)), t3 * negative, "The derivative")
    yield hv.decide("Q(z) > 0", where={"z": ["-inf", "inf"]})


STEP_C4 = [
    hv.formula(
        "dd/step-c4",
        "sqrt(1 + t^2) == 1/sqrt(1 - rho^2)",
        let={"t": "rho/(1 - rho^2)"},
        where={"rho": [-1, 1]},
        assume=["rho^2 < 1"],
        paper=PAPER,
        source="End of Appendix C.4",
        kind="step",
        expect="refuted",
        note="The substitution lacks a square root. Its conclusion, (16), is right.",
    ),
    hv.formula(
        "dd/step-c4-corrected",
        "1 + t^2 == 1/(1 - rho^2)",
        let={"t": "rho/sqrt(1 - rho^2)"},
        where={"rho": [-1, 1]},
        assume=["rho^2 < 1"],
        control="1 + 1.000000001*t^2 == 1/(1 - rho^2)",
        paper=PAPER,
        source="End of Appendix C.4",
        kind="step",
    ),
]
