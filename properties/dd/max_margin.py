"""Appendix E: the equation of Proposition 3.3 has one solution."""

import math

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.dd.paper import (
    ERROR,
    FAR,
    MODELS,
    NONNEGATIVE,
    PAPER,
    QUADRATURE,
    REAL,
    Findings,
    build,
    law,
)

LOGISTIC = {"r": hv.reals(0.1, 20), "share": hv.reals(0.01, 0.99)}
SHARE = "The variable share is $s^2/r^2$."
ABOVE = {"ratio": hv.reals(1.01, 40)}  # kappa over g
RHOS = np.linspace(-1, 1, 21)


@hv.claim(
    "dd/lemma-e1",
    r"$\eta(q, \rho)$ decreases strictly in $q$ for every $\rho$, and so does its least value "
    r"$\bar\eta(q)$ over $\rho$. Checked for the logistic model.",
    paper=PAPER,
    source="Lemma E.1",
    over={
        **LOGISTIC,
        "kappa": hv.reals(0.01, 20),
        "rho": hv.reals(-1, 1),
        "q": hv.reals(0.05, 100),
        "ratio": hv.reals(1.01, 10),
    },
    note=r"$\eta$ is taken from (19). The lemma's own display has a stray minimum over $\rho$. "
    + SHARE,
)
def lemma_e1(
    run: hv.Run, r: float, share: float, kappa: float, rho: float, q: float, ratio: float
) -> Findings:
    V, error = law("logistic", r, share), QUADRATURE * (1 + kappa + q**-2)
    before, after = (V.eta(x, rho, kappa) for x in (q, ratio * q))
    yield hv.greater(before, after, r"$\eta$ at $q$, and at ratio times it", error=error)
    before, after = (hv.eta_bar(V, x, kappa) for x in (q, ratio * q))
    yield hv.greater(before, after, r"$\bar\eta$ at $q$, and at ratio times it", error=error)


lemma_e1_core = hv.formula(
    "dd/lemma-e1-core",
    "decreasing(E[neg(m + c*H - 1/q)^2] - c^2*kappa, q)",
    words=r"The core of Lemma E.1(i): $\eta$ given the value $m$ of $\rho V$, with "
    r"$c = \sqrt{1 - \rho^2}$.",
    where={"q": NONNEGATIVE, "m": REAL, "c": [0, 1], "kappa": NONNEGATIVE},
    assume=["q > 0", "c > 0"],
    normal=["H"],
    control="decreasing(E[neg(m + c*H + 1/q)^2] - c^2*kappa, q)",
    paper=PAPER,
    source="Lemma E.1",
    kind="step",
)


@hv.claim(
    "dd/step-115",
    r"With $M = \rho V + \sqrt{1 - \rho^2} H$, the terms $\bar\eta(q)$, $\min_\rho \mathbb{E}(M - "
    r"1/q)_-^2$ and $\min_\rho \mathbb{E}[(M - 1/q)_-^2 1(M \le 0)]$ grow like $1/q^2$ as "
    r"$q \to 0$. For $q \le 10^{-4}$, $q^2$ times each is within 0.1% of its positive limit: 1, 1 "
    r"and $\min_\rho P(M \le 0)$. Checked for the logistic model, with the minima of the last "
    r"two over 21 values of $\rho$.",
    paper=PAPER,
    source="Proof of (115)",
    kind="step",
    over={**LOGISTIC, "kappa": hv.reals(0.01, 3), "q": hv.reals(1e-8, 1e-4)},
    examples=10,
    note=r"The paper writes each term of its chain under a limit. All the limits are infinite, so "
    r"the chain is true as printed. Without the limits it would need the term $-\kappa$ and the "
    rf"factor $P(M \le 0)$. {SHARE}",
    controls=[hv.Control("the last limit without the factor P(M <= 0)", power=0)],
)
def step_115(
    run: hv.Run, r: float, share: float, kappa: float, q: float, power: int = 1
) -> Findings:
    V, means = law("logistic", r, share), []
    for rho in RHOS:
        m, weights, _, _ = V.projected(rho, math.sqrt(1 - rho**2), breaks=[0])
        terms = weights * np.minimum(q * m - 1, 0) ** 2
        means.append([terms.sum(), terms[m <= 0].sum(), weights[m <= 0].sum()])
    whole, part, chance = np.min(means, axis=0)
    scaled = np.array([q**2 * hv.eta_bar(V, q, kappa), whole, part / chance**power])
    yield hv.at_most(
        np.abs(scaled - 1).max(), 1e-3, "The largest relative gap, and 0.1%", error=ERROR
    )


corrected_115 = hv.formula(
    "dd/step-115-corrected",
    "neg(M - 1/q)^2 >= cases(M <= 0, neg(M - 1/q)^2, 0) >= cases(M <= 0, 1, 0)/q^2",
    words=r"Before the limits are taken, the chain for (115) keeps an indicator. At each "
    r"value of $M = \rho V + \sqrt{1 - \rho^2} H$:",
    where={"M": REAL, "q": NONNEGATIVE},
    assume=["q > 0"],
    control="cases(M <= 0, neg(M - 1/q)^2, 0) >= 1/q^2",
    paper=PAPER,
    source="Proof of (115)",
    kind="step",
)


@hv.claim(
    "dd/step-117",
    r"For $\kappa \gt g(\kappa)$, the ends of the chain (117) give $\lim_{q \to \infty} "
    r"\bar\eta(q) \le g(\kappa) - \kappa$.",
    paper=PAPER,
    source="(117)",
    kind="step",
    expect="refuted",
    fault="faulty step",
    affects=["Proposition 3.3"],
    over={**LOGISTIC, "kappa": hv.reals(0.5, 3)},
    known=[{"r": 2.0, "share": 0.5, "kappa": 1.0}],
    note=r"The chain drops a factor $1 - \rho^2$ from a negative number, which lowers it. One line "
    r"also lacks its $-\kappa$, but putting that back does not mend the chain. Only the sign of "
    f"the limit is needed, so (116) and Proposition 3.3 stand. {SHARE}",
)
def step_117(run: hv.Run, r: float, share: float, kappa: float) -> hv.Evidence:
    V = law("logistic", r, share)
    limit, bound = hv.eta_bar(V, FAR, kappa), hv.threshold_function(V) - kappa
    return hv.at_most(limit, bound, r"The limit of $\bar\eta$, and $g - \kappa$", error=ERROR)


@hv.claim(
    "dd/step-117-corrected",
    r"For $\kappa \gt g$: $\lim_{q \to \infty} \bar\eta(q) \le (g - \kappa)/(1 + t_\star^2) "
    r"\lt 0$, where $t_\star$ attains the minimum in (15). Checked for the logistic model.",
    paper=PAPER,
    source="(117)",
    kind="step",
    over={**LOGISTIC, **ABOVE},
    examples=30,
    note=rf"{SHARE} The variable ratio is $\kappa/g$.",
)
def corrected_117(run: hv.Run, r: float, share: float, ratio: float) -> hv.Evidence:
    V = law("logistic", r, share)
    best = scipy.optimize.minimize_scalar(V.shortfall, bracket=(-1, 0), tol=1e-10)
    kappa = ratio * best.fun
    limit, bound = hv.eta_bar(V, FAR, kappa), (best.fun - kappa) / (1 + best.x**2)
    return hv.at_most(limit, bound, r"The limit of $\bar\eta$, and its bound", error=ERROR)


step_117_core = hv.formula(
    "dd/step-117-core",
    "E[neg(rho*v + sqrt(1 - rho^2)*H)^2] - (1 - rho^2)*kappa "
    "== (E[neg(t*v + H)^2] - kappa)/(1 + t^2)",
    words=r"The core of the correction of (117): $\eta$ without its $1/q$, given the value $v$ "
    "of $V$.",
    let={"rho": "t/sqrt(1 + t^2)"},
    where={"t": REAL, "v": REAL, "kappa": NONNEGATIVE},
    normal=["H"],
    paper=PAPER,
    source="(117)",
    kind="step",
)


@hv.claim(
    "dd/svm-unique",
    r"Above the threshold $\bar\eta$ has one zero, $q^\star$, and $\eta(q^\star, \cdot)$ has one "
    r"minimiser, $\rho^\star$. Checked with $s = r$, on the sign of $\bar\eta$ on each side of "
    r"$q^\star$, and on that of $\eta(q^\star, \rho)$ at $\rho$ more than 0.001 from $\rho^\star$.",
    paper=PAPER,
    source="Proposition 3.3 and Appendix E",
    over={
        "model": MODELS,
        "r": hv.reals(0.1, 5),
        **ABOVE,
        "factor": hv.reals(1.0001, 100),
        "rho": hv.reals(-0.999, 0.999),
    },
    examples=40,
    note=r"The two sides are $q^\star$ times factor, and $q^\star$ over it. The variable ratio is "
    r"$\kappa/\kappa_\star$. A grid of 21 values is tried beside each $\rho$.",
    controls=[hv.Control("the zero lies 0.1% higher", shift=1.001)],
)
def svm_unique(
    run: hv.Run, model: str, r: float, ratio: float, factor: float, rho: float, shift: float = 1
) -> Findings:
    data = build(model, r)
    V, kappa = hv.MarginLaw(data, r), ratio * hv.threshold(data)
    star, error = hv.predict(data, kappa), QUADRATURE * kappa
    q = shift * float(star.q)
    yield hv.greater(
        hv.eta_bar(V, q / factor, kappa), 0, r"$\bar\eta$ below $q^\star$", error=error
    )
    yield hv.less(hv.eta_bar(V, q * factor, kappa), 0, r"$\bar\eta$ above $q^\star$", error=error)
    others = [x for x in (rho, *0.999 * RHOS) if abs(x - star.rho) > 1e-3]
    least = min(V.eta(q, x, kappa) for x in others)
    yield hv.greater(least, 0, r"The least $\eta(q^\star, \rho)$ at another $\rho$", error=error)
