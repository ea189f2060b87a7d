"""Proposition 3.3's equations: Appendices C and E."""

import math
from typing import Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.dd.paper import ERROR, MODELS, PAPER, QUADRATURE, Findings, build, law

LOGISTIC = {"r": hv.reals(0.1, 20), "share": hv.reals(0.01, 0.99)}
ABOVE = {"ratio": hv.reals(1.01, 40)}  # kappa over g
FAR = 1e30  # a q that stands for infinity
RHOS = np.linspace(-1, 1, 21)


def l_bar(V: hv.MarginLaw, kappa: float, alpha: float, mu: float) -> float:
    """(65)."""
    x, weights, _, _ = V.projected(mu, alpha, breaks=[1])
    return math.sqrt(weights @ np.minimum(x - 1, 0) ** 2) - alpha * math.sqrt(kappa)


@hv.claim(
    "dd/lemma-e1",
    r"$\eta(q, \rho)$ decreases strictly in $q$ for every $\rho$, and so does its least value "
    r"$\bar\eta(q)$ over $\rho$.",
    paper=PAPER,
    source="Lemma E.1",
    over={
        **LOGISTIC,
        "kappa": hv.reals(0.01, 20),
        "rho": hv.reals(-1, 1),
        "q": hv.reals(0.05, 100),
        "ratio": hv.reals(1.01, 10),
    },
    note=r"$\eta$ is taken from (19). The lemma's own display has a stray minimum over $\rho$.",
)
def lemma_e1(
    run: hv.Run, r: float, share: float, kappa: float, rho: float, q: float, ratio: float
) -> Findings:
    V, error = law("logistic", r, share), QUADRATURE * (1 + kappa + q**-2)
    yield hv.greater(V.eta(q, rho, kappa), V.eta(ratio * q, rho, kappa), "eta", error=error)
    yield hv.greater(
        hv.eta_bar(V, q, kappa), hv.eta_bar(V, ratio * q, kappa), "Its minimum", error=error
    )


@hv.claim(
    "dd/lemma-c1",
    r"Above the threshold, the least $\alpha^2 + \mu^2$ with $\bar L(\alpha, \mu) \le 0$ is "
    r"$(q^\star)^2$.",
    paper=PAPER,
    source="Lemma C.1",
    over={"r": hv.reals(0.1, 20), "ratio": hv.reals(1.1, 40)},
    examples=12,
    note=r"The left side is found by a general constrained optimiser. Here $s = r$, and ratio is "
    r"$\kappa/\kappa_\star$.",
)
def lemma_c1(run: hv.Run, r: float, ratio: float) -> hv.Evidence:
    model = build("logistic", r)
    V, kappa = hv.MarginLaw(model, r), ratio * hv.threshold(model)
    q = float(hv.predict(model, kappa).q)
    found = scipy.optimize.minimize(  # in units of q, from a point that is not the solution
        lambda x: x @ x,
        [1.5, 1.5],
        method="SLSQP",
        bounds=[(1e-3, None), (None, None)],
        constraints={"type": "ineq", "fun": lambda x: -l_bar(V, kappa, *(q * x))},
        options={"ftol": 1e-9},
    )
    if not found.success:
        return hv.undecided(f"The optimiser stopped: {found.message}")
    return hv.equal(q**2 * found.fun, q**2, "The minimum", error=1e-6 * q**2)


@hv.claim(
    "dd/svm-unique",
    r"Above the threshold $\bar\eta$ has one zero, $q^\star$, and $\eta(q^\star, \cdot)$ has one "
    r"minimiser, $\rho^\star$.",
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
    note=r"The search looks for a second zero at factor times or over $q^\star$, and for a second "
    r"minimiser at rho and on a grid. Here $s = r$, and ratio is $\kappa/\kappa_\star$.",
    controls=[hv.Control("the zero lies 0.1% higher", shift=1.001)],
)
def svm_unique(
    run: hv.Run, model: str, r: float, ratio: float, factor: float, rho: float, shift: float = 1
) -> Findings:
    data = build(model, r)
    V, kappa = hv.MarginLaw(data, r), ratio * hv.threshold(data)
    star, error = hv.predict(data, kappa), QUADRATURE * kappa
    q = shift * float(star.q)
    yield hv.greater(hv.eta_bar(V, q / factor, kappa), 0, "Below the zero", error=error)
    yield hv.less(hv.eta_bar(V, q * factor, kappa), 0, "Above it", error=error)
    others = [x for x in (rho, *0.999 * RHOS) if abs(x - star.rho) > 1e-3]
    yield hv.greater(min(V.eta(q, x, kappa) for x in others), 0, "At another rho", error=error)


def chain_115(V: hv.MarginLaw, q: float, rho: float) -> tuple[float, float, float]:
    """E (M - 1/q)_-^2, its part on M <= 0, and P(M <= 0), for M = rho V + sqrt(1 - rho^2) H."""
    m, weights, _, _ = V.projected(rho, math.sqrt(1 - rho**2), breaks=[0, 1 / q])
    terms = weights * np.minimum(m - 1 / q, 0) ** 2
    return terms.sum(), terms[m <= 0].sum(), weights[m <= 0].sum()


SMALL_Q = {**LOGISTIC, "kappa": hv.reals(0.5, 3), "q": hv.reals(0.001, 0.1)}


@hv.claim(
    "dd/step-115",
    r"With $M = \rho V + \sqrt{1 - \rho^2} H$ and small $q$: $\bar\eta(q) \ge \min_\rho "
    r"\mathbb{E}(M - 1/q)_-^2 \ge \min_\rho \mathbb{E}[(M - 1/q)_-^2 1(M \le 0)] \ge 1/q^2$.",
    paper=PAPER,
    source="Proof of (115)",
    kind="step",
    expect="refuted",
    over=SMALL_Q,
    known=[{"r": 1.0, "share": 0.5, "kappa": 1.0, "q": 0.01}],
    note=r"The paper writes each term under a limit as $q \to 0$. All those limits are infinite, "
    r"so the chain proves something only through the terms themselves. The last link drops the "
    r"factor $P(M \le 0)$: at $\rho = 0$ its left side is about $1/(2q^2)$. The first drops "
    r"$-(1 - \rho^2)\kappa$. The conclusion (115) stands.",
)
def step_115(run: hv.Run, r: float, share: float, kappa: float, q: float) -> Findings:
    V, error = law("logistic", r, share), ERROR / q**2
    whole, part, _ = np.array([chain_115(V, q, rho) for rho in RHOS]).T
    yield hv.at_least((whole - (1 - RHOS**2) * kappa).min(), whole.min(), "Link 1", error=error)
    yield hv.at_least(whole.min(), part.min(), "Link 2", error=error)
    yield hv.at_least(part.min(), 1 / q**2, "Link 3", error=error)


@hv.claim(
    "dd/step-115-corrected",
    r"$\eta(q, \rho) \ge \mathbb{E}[(M - 1/q)_-^2 1(M \le 0)] - \kappa \ge P(M \le 0)/q^2 - "
    r"\kappa$.",
    paper=PAPER,
    source="Proof of (115)",
    kind="step",
    over={**SMALL_Q, "rho": hv.reals(-1, 1)},
    examples=40,
)
def corrected_115(
    run: hv.Run, r: float, share: float, kappa: float, q: float, rho: float
) -> Findings:
    V, error = law("logistic", r, share), ERROR / q**2
    _, part, chance = chain_115(V, q, rho)
    yield hv.at_least(V.eta(q, rho, kappa), part - kappa, "Link 1", error=error)
    yield hv.at_least(part, chance / q**2, "Link 2", error=error)


def least_over_rho(function: Any) -> Any:
    """The minimum of function(rho, t) on (-1, 1), where t = rho / sqrt(1 - rho^2)."""
    return scipy.optimize.minimize_scalar(
        lambda rho: function(rho, rho / math.sqrt(1 - rho**2)),
        bounds=(-1, 1),
        options={"xatol": 1e-10},
    )


@hv.claim(
    "dd/step-117",
    r"With $h(t) = \mathbb{E}(tV + H)_-^2$, $t = \rho/\sqrt{1 - \rho^2}$ and $\kappa \gt g$: "
    r"$\bar\eta(\infty) \le \min_\rho (1 - \rho^2)(h(t) - \kappa) \le \min_\rho h(t) \le g - "
    r"\kappa$.",
    paper=PAPER,
    source="(117)",
    kind="step",
    expect="refuted",
    over={**LOGISTIC, "kappa": hv.reals(0.5, 3)},
    known=[{"r": 1.0, "share": 0.5, "kappa": 1.0}],
    note=r"The third term has lost its $-\kappa$, so the last link says $g \le g - \kappa$. "
    r"Putting it back breaks the link before, because the factor $1 - \rho^2$ raises a negative "
    r"number. The conclusion (116) stands.",
)
def step_117(run: hv.Run, r: float, share: float, kappa: float) -> Findings:
    V = law("logistic", r, share)
    scaled = least_over_rho(lambda rho, t: (1 - rho**2) * (V.shortfall(t) - kappa)).fun
    plain = least_over_rho(lambda rho, t: V.shortfall(t)).fun
    yield hv.at_most(hv.eta_bar(V, FAR, kappa), scaled, "Link 1", error=ERROR)
    yield hv.at_most(scaled, plain, "Link 2", error=ERROR)
    yield hv.at_most(plain, hv.threshold_function(V) - kappa, "Link 3", error=ERROR)


@hv.claim(
    "dd/step-117-corrected",
    r"For $\kappa \gt g$: $\bar\eta(\infty) \le (g - \kappa)/(1 + t_\star^2) \lt 0$, where "
    r"$t_\star$ attains the minimum in (15).",
    paper=PAPER,
    source="(117)",
    kind="step",
    over={**LOGISTIC, **ABOVE},
    examples=30,
    note=r"Here ratio is $\kappa/g$.",
)
def corrected_117(run: hv.Run, r: float, share: float, ratio: float) -> Findings:
    V = law("logistic", r, share)
    best = least_over_rho(lambda rho, t: V.shortfall(t))
    bound = (1 - ratio) * best.fun * (1 - best.x**2)
    yield hv.at_most(hv.eta_bar(V, FAR, ratio * best.fun), bound, "Link 1", error=ERROR)
    yield hv.less(bound, 0, "Link 2", error=ERROR)
