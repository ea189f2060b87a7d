"""Section 3.3.2: the limits of the hard-margin SVM, above the threshold."""

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.limits import METHOD, distance_shrinks, limits_hold
from hdverify.properties.dd.paper import (
    ABOVE,
    CAPTIONS,
    ERROR,
    FAR,
    MODELS,
    NONNEGATIVE,
    PAPER,
    Findings,
    build,
)
from hdverify.properties.dd.printed import Setting, least

CASES = [{**CAPTIONS[figure][2], "kappa": 1.5} for figure in (3, 5)]
POLYNOMIAL = {"model": MODELS, "r": hv.reals(0.1, 5), "gamma": hv.reals(1, 20)}


@hv.claim(
    "dd/prop-3.3",
    r"For $\kappa \gt \kappa_\star$, let $q^\star$ solve $\min_\rho \eta(q, \rho) = 0$, with the "
    r"minimiser $\rho^\star$. The SVM's risk tends to $P(\rho^\star V + \sqrt{1 - \rho^{\star 2}} "
    r"H \lt 0)$, its cosine to $\rho^\star s/r$, and its norm to $q^\star$.",
    paper=PAPER,
    source="Proposition 3.3",
    kind="result",
    cases=CASES,
    note=r"This is the proposition as it is meant and proved. Its first line has $\lt$ for $\gt$, "
    f"a misprint that is listed apart. {METHOD}",
)
def prop_3_3(run: hv.Run, **setting: Any) -> Findings:
    n, trials = run.pick(quick=(1000, 256), paper=(4000, 1024))
    return limits_hold(run, run.size(n), trials, **setting)


def q_star_exists(model: hv.Model, kappa: float) -> hv.Evidence:
    """The least eta falls from infinity as q grows. It has a zero if its limit is negative."""
    limit = hv.eta_bar(hv.MarginLaw(model, hv.signal(model, kappa)), FAR, kappa)
    label = r"The infimum of $\eta$ over $q$ and $\rho$, and zero"
    return hv.less(limit, 0, label, error=ERROR * kappa)


@hv.claim(
    "dd/prop-3.3-regime",
    r"For $\kappa \lt \kappa_\star$, the equation $\min_\rho \eta(q, \rho) = 0$ has a solution.",
    paper=PAPER,
    source="Proposition 3.3, first sentence",
    expect="refuted",
    fault="misprint",
    affects=["Proposition 3.3"],
    cases=[{"model": "gm", "r": 1, "kappa": 0.05}],
    note=r"One sign is misprinted: $\kappa \lt \kappa_\star$ stands for $\kappa \gt \kappa_\star$. "
    "The section is on separable data, the proof and Section 4.2 have the right sign, and with it "
    r"the proposition stands. For the Gaussian mixture (gm) with $s = r = 1$, (20) exceeds "
    r"$\mathbb{E}(G + 1)_-^2 - \kappa$, which is about $0.075 - \kappa$.",
)
def printed_regime(run: hv.Run, model: str, r: float, kappa: float) -> hv.Evidence:
    if kappa >= hv.threshold(build(model, r)):
        return hv.says_nothing(r"$\kappa$ is not below the threshold")
    return q_star_exists(build(model, r), kappa)


@hv.claim(
    "dd/prop-3.3-regime-corrected",
    r"For $\kappa \gt \kappa_\star$, the equation $\min_\rho \eta(q, \rho) = 0$ has a solution.",
    paper=PAPER,
    source="Proposition 3.3, first sentence",
    over={**POLYNOMIAL, "ratio": hv.reals(1.0001, 40)},
    examples=30,
    note=r"The features follow (22), and the ratio is $\kappa/\kappa_\star$.",
    controls=[hv.Control("the threshold 0.1% too low", shift=0.999)],
)
def corrected_regime(run: hv.Run, ratio: float, shift: float = 1, **setting: Any) -> hv.Evidence:
    model = build(**setting)
    return q_star_exists(model, ratio * shift * hv.threshold(model))


@hv.claim(
    "dd/prop-3.3-finite-size",
    r"The median distance of the SVM's $(\mu, \alpha)$ from its limit shrinks as $n$ goes from 12 "
    "to 50 and 200.",
    paper=PAPER,
    source="Proposition 3.3",
    cases=CASES,
)
def finite_size(run: hv.Run, **setting: Any) -> Findings:
    return distance_shrinks(run, (12, 50, 200), **setting)


@hv.claim(
    "dd/eq-19",
    r"The library's $\eta(q, \rho)$ is $\mathbb{E}(\rho V + H\sqrt{1 - \rho^2} - 1/q)_-^2 - "
    r"(1 - \rho^2)\kappa$. At its $q^\star$ the least value over $\rho$ is 0, at its $\rho^\star$.",
    paper=PAPER,
    source="(19)",
    cases=ABOVE,
)
def eq_19(run: hv.Run, kappa: float, **setting: Any) -> Findings:
    model, paper = build(**setting), Setting(kappa=kappa, **setting)
    V, points = hv.MarginLaw(model, paper.s), [(0.5, -0.6), (1, 0.3), (4, 0.9)]
    ours, theirs = [V.eta(*at, kappa) for at in points], [paper.eta(*at) for at in points]
    yield hv.equal(ours, theirs, r"The library's $\eta$ at three points, and (19)", error=ERROR)
    _, lowest = least(lambda rho: paper.eta(0.5, rho), -0.99, 0.99)
    label = r"The least $\eta(1/2, \rho)$, in the library and by (19)"
    yield hv.equal(hv.eta_bar(V, 0.5, kappa), lowest, label, error=ERROR)
    fit = hv.predict(model, kappa)
    q = float(fit.q)
    rho, lowest = least(lambda rho: paper.eta(q, rho), -0.99, 0.99)
    yield hv.equal(lowest, 0, r"The least $\eta(q^\star, \rho)$, and zero", error=ERROR)
    label = r"The library's $(\rho^\star, \mu, \alpha)$, and those of the minimiser"
    theirs = [rho, q * rho, q * np.sqrt(1 - rho**2)]
    yield hv.equal([fit.rho, fit.mu, fit.alpha], theirs, label, error=1e-6)


eq_20 = hv.formula(
    "dd/eq-20",
    "E[neg(M - 1/q)^2] == E[neg(G + rho*s - 1/q)^2]; P[M < 0] == Q(rho*s)",
    where={"rho": [-1, 1], "q": NONNEGATIVE, "s": NONNEGATIVE},
    assume=["q > 0"],
    normal=["G", "H"],
    let={"M": "rho*(G + s) + H*sqrt(1 - rho^2)"},
    words="For the Gaussian mixture, the mean in (19) and the risk need only one normal variable:",
    paper=PAPER,
    source="(20)",
    expect="proved",
)
