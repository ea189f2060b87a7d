"""Appendix D, Lemmas D.2 and D.3: the threshold falls as the features hold more of the signal."""

from collections.abc import Callable
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import NONNEGATIVE, PAPER, QUADRATURE, REAL, Findings, law
from hdverify.special import Q, phi, sigmoid

SUM = "u*e*w + sqrt(1 + u^2 - e^2*u^2)*R"  # (113) at t = u and epsilon = e, where Q Y = w


@hv.claim(
    "dd/lemma-d2",
    r"$\bar g(0) = 1/2$, and $\bar g$ decreases strictly on $[0, 1]$.",
    paper=PAPER,
    source="Lemma D.2",
    over={"r": hv.reals(0.1, 100), "epsilon": hv.reals(0, 0.99), "step": hv.reals(0.01, 1)},
    assume=lambda epsilon, step: epsilon + step <= 1,
    examples=60,
    note=r"It is compared at $\epsilon$, and at $\epsilon$ plus step.",
)
def lemma_d2(run: hv.Run, r: float, epsilon: float, step: float) -> Findings:
    start, before, after = (
        hv.threshold_function(law("logistic", r, e**2)) for e in (0, epsilon, epsilon + step)
    )
    yield hv.equal(start, 0.5, r"$\bar g(0)$, and its printed value", error=QUADRATURE)
    yield hv.greater(before, after, r"$\bar g$ at $\epsilon$, and a step on", error=QUADRATURE)


lemma_d2_core = hv.formula(
    "dd/lemma-d2-core",
    "diff(h(eps, a/eps), eps) < 0",
    words=r"The core of Lemma D.2. Given the value $w$ of $QY$, the objective of (113) falls as "
    r"$\varepsilon$ grows with $a = t\varepsilon$ held fixed:",
    let={"h(e, u)": f"E[neg({SUM})^2]"},
    where={"eps": [0, 1], "a": REAL, "w": REAL},
    assume=["eps > 0", "a != 0"],
    normal=["R"],
    control="diff(h(eps, a), eps) < 0",
    paper=PAPER,
    source="Lemma D.2",
    kind="step",
)

lemma_d2_start = hv.formula(
    "dd/lemma-d2-start",
    "minimum(E[neg(sqrt(1 + t^2)*R)^2], t, -inf, inf) == 1/2",
    words=r"$\bar g(0) = 1/2$, in the form (113):",
    normal=["R"],
    paper=PAPER,
    source="Lemma D.2",
    kind="step",
)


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
    note="The two distribution functions are compared at $x$, and so are the objectives of (15).",
)
def eq_113(run: hv.Run, r: float, epsilon: float, t: float, x: float) -> Findings:
    V = law("logistic", r, epsilon**2)
    w, weights = V.w
    right = weights @ Q((t * epsilon * w - x) / (1 + t**2 - epsilon**2 * t**2) ** 0.5)
    left = mean_over_gy(lambda v: Q(t * v - x), r, epsilon)
    yield hv.equal(left, right, "The two probabilities of being below $x$", error=1e-10)
    left = mean_over_gy(lambda v: (1 + (t * v) ** 2) * Q(t * v) - t * v * phi(t * v), r, epsilon)
    yield hv.equal(left, V.shortfall(t), "The two mean squared negative parts", error=1e-10)


step_114 = hv.formula(
    "dd/step-114",
    "h(epsilon, t*delta) < h(delta*epsilon, t)",
    words=r"The inequality is strict for every $t$. Here $h(e, u)$ is $h_e(u)$ of (113), in which "
    r"$QY$ has the density $2f(rw)\psi(w)$:",
    let={"h(e, u)": f"E[2*sigmoid(r*W)*neg({SUM.replace('w', 'W')})^2]"},
    where={"r": [1, 5], "epsilon": [0.5, 1], "delta": [0.25, 0.5], "t": [0, 1]},
    normal=["W", "R"],
    paper=PAPER,
    source="(114)",
    kind="step",
    expect="refuted",
    fault="missing hypothesis",
    note=r"A small point: the step needs $t \ne 0$, for at 0 both sides are 1/2. Lemma D.2 stands, "
    "since its proof says that the weak inequality suffices. The strict decrease, which Lemma D.1 "
    "quotes, holds wherever it was checked.",
)


@hv.claim(
    "dd/step-114-corrected",
    r"$h_{\varepsilon}(t\delta) \lt h_{\delta\varepsilon}(t)$ for $\delta \lt 1$ and $t \ne 0$.",
    paper=PAPER,
    source="(114)",
    kind="step",
    over={
        "r": hv.reals(0.5, 10),
        "epsilon": hv.reals(0.1, 1),
        "delta": hv.reals(0.1, 0.99),
        "t": hv.reals(-3, 3),
    },
    assume=lambda t: abs(t) >= 0.01,
    examples=40,
)
def corrected_114(run: hv.Run, r: float, epsilon: float, delta: float, t: float) -> hv.Evidence:
    left = law("logistic", r, epsilon**2).shortfall(t * delta)
    right = law("logistic", r, (delta * epsilon) ** 2).shortfall(t)
    return hv.less(left, right, "The two sides of (114)", error=QUADRATURE)


step_114_hypotheses = hv.formula(
    "dd/step-114-hypotheses",
    "t_2 >= 1; t_3 > 0; t_2 + t_3 == 1 - t^2*eps_1^2 + t^2",
    words=r"Lemma D.3 applies to (114), with the two variances at $x = 0$ and $x = 1$:",
    let={
        "eps_1": "delta*eps_2",
        "t_2": "1 - t^2*eps_1^2 + t^2*delta^2",
        "t_3": "t^2*(1 - delta^2)",
    },
    where={"t": REAL, "eps_2": [0, 1], "delta": [0, 1]},
    assume=["t != 0", "delta < 1"],
    control="1 - t^2*eps_1^2 >= 0",
    paper=PAPER,
    source="(114)",
    kind="step",
    note=r"The paper does not say what it takes for $t_2$. The choice that the display suggests, "
    r"$1 - t^2\varepsilon_1^2$, can be negative, which the lemma does not allow. This one cannot.",
)

lemma_d3 = hv.formula(
    "dd/lemma-d3",
    "diff(E[neg(u)^2], x) == t_3*E[R*neg(u)]/sqrt(t_2 + t_3*x) == t_3*P[u < 0] > 0",
    words=r"Given the value $m$ of $t_1 QY$, the derivative in Lemma D.3 has both printed forms, "
    "and is positive:",
    let={"u": "m + sqrt(t_2 + t_3*x)*R"},
    where={"m": REAL, "t_2": NONNEGATIVE, "t_3": NONNEGATIVE, "x": [0, 1]},
    assume=["t_3 > 0", "x > 0"],
    normal=["R"],
    paper=PAPER,
    source="Lemma D.3",
)
