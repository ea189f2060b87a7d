"""Appendix D, Lemma D.1: the threshold function, and the root of g(kappa) = kappa."""

from collections.abc import Callable

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.dd.paper import MODELS, PAPER, QUADRATURE, Findings, build, g, law

RULES = {"rule": hv.choices("zeta", "gamma"), "parameter": hv.reals(1, 10)}
RULE = r"The variable parameter is $\zeta$ of (21) or $\gamma$ of (22), as the variable rule says."
TWO_KAPPAS = {"kappa": hv.reals(0.01, 0.5), "ratio": hv.reals(1.01, 2)}


def one_root(model: hv.Model, kappa: float, ratio: float) -> Findings:
    star, before, after = hv.threshold(model), g(model, kappa), g(model, ratio * kappa)
    yield hv.greater(before, after, r"$g$ at $\kappa$, and at ratio times it", error=QUADRATURE)
    yield hv.equal(g(model, star), star, r"$g(\kappa_\star)$ and $\kappa_\star$", error=1e-9 * star)
    yield hv.less(star, 0.5, r"$\kappa_\star$, and its upper bound", error=QUADRATURE)
    yield hv.greater(star, 0, r"$\kappa_\star$, and its lower bound", error=1e-9 * star)


@hv.claim(
    "dd/lemma-d1",
    r"For the logistic model under (21) and (22), $g$ decreases strictly, and $g(\kappa) = \kappa$ "
    "has a root in $(0, 1/2)$.",
    paper=PAPER,
    source="Lemma D.1",
    over={"r": hv.reals(0.1, 100), **RULES, **TWO_KAPPAS},
    examples=40,
    note=RULE,
)
def lemma_d1(
    run: hv.Run, r: float, rule: str, parameter: float, kappa: float, ratio: float
) -> Findings:
    return one_root(build("logistic", r, **{rule: parameter}), kappa, ratio)


@hv.claim(
    "dd/lemma-d1-gm",
    r"For the Gaussian mixture under (21) and (22), $g$ decreases strictly, and "
    r"$g(\kappa) = \kappa$ has a root in $(0, 1/2)$.",
    paper=PAPER,
    source="Proposition 3.1 and Lemma D.1",
    over={"r": hv.reals(0.1, 4), **RULES, **TWO_KAPPAS},
    examples=40,
    note=f"The lemma is stated for the logistic model, and the proposition for both. {RULE}",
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
    note=f"{RULE} It and $r$ are each multiplied by ratio in turn.",
)
def threshold_monotone(
    run: hv.Run, model: str, r: float, rule: str, parameter: float, ratio: float
) -> Findings:
    before, stronger, changed = (
        hv.threshold(build(model, signal, **{rule: value}))
        for signal, value in ((r, parameter), (ratio * r, parameter), (r, ratio * parameter))
    )
    yield hv.less(stronger, before, r"$\kappa_\star$ at a larger $r$, and before", error=QUADRATURE)
    compare, symbol = (hv.greater, r"\zeta") if rule == "zeta" else (hv.less, r"\gamma")
    yield compare(
        changed, before, rf"$\kappa_\star$ at a larger ${symbol}$, and before", error=QUADRATURE
    )


def root_exists(r: float, share: Callable[[float], float]) -> hv.Evidence:
    """g - kappa falls, so it has a root exactly if it does not jump where it changes sign."""

    def excess(kappa: float) -> float:
        return hv.threshold_function(law("logistic", r, share(kappa))) - kappa

    crossing = scipy.optimize.brentq(excess, 0, 0.5, xtol=1e-13, maxiter=200)
    before, after = excess(crossing - 1e-12), excess(crossing + 1e-12)
    label = rf"At $\kappa = {crossing:.4g}$, $g - \kappa$ falls from {before:.3g} to {after:.3g}"
    return hv.equal(min(abs(before), abs(after)), 0, label + ". Its least size", error=1e-7)


RULE_WITH_A_STEP = {"r": hv.reals(1, 20), "kappa_0": hv.reals(0.1, 0.5), "jump": hv.reals(0, 1)}
STEEP = {"r": 10.0, "kappa_0": 0.4, "jump": 1.0}


@hv.claim(
    "dd/lemma-d1-any-rule",
    r"For every strictly increasing $s(\kappa)$, the equation $g(\kappa) = \kappa$ has a root.",
    paper=PAPER,
    source="Lemma D.1",
    expect="refuted",
    fault="missing hypothesis",
    affects=["Proposition 3.1"],
    over=RULE_WITH_A_STEP,
    known=[STEEP],
    note=r"The proof needs $s$ to be continuous, which is not assumed. With $\zeta = 1$ and "
    r"$s^2/r^2 = (\kappa + \mathrm{jump} \cdot 1(\kappa \ge \kappa_0))/2$, the function $g$ jumps "
    r"over the diagonal. The paper's own rules (21) and (22) are continuous, so Proposition 3.1 "
    r"stands for them. For other rules, $\kappa_\star$ should be the point at which "
    r"$g(\kappa) - \kappa$ changes sign.",
)
def any_rule(run: hv.Run, r: float, kappa_0: float, jump: float) -> hv.Evidence:
    return root_exists(r, lambda kappa: (kappa + jump * (kappa >= kappa_0)) / 2)


@hv.claim(
    "dd/lemma-d1-any-rule-corrected",
    r"If $s(\kappa)$ is continuous too, the equation $g(\kappa) = \kappa$ has a root. Checked on "
    "the same rules, with the jump spread over a width of 0.01.",
    paper=PAPER,
    source="Lemma D.1",
    over=RULE_WITH_A_STEP,
    known=[STEEP],
    examples=15,
    controls=[hv.Control("a width of 1e-300, which is a jump in floating point", width=1e-300)],
)
def continuous_rule(
    run: hv.Run, r: float, kappa_0: float, jump: float, width: float = 0.01
) -> hv.Evidence:
    return root_exists(r, lambda k: (k + jump * np.clip((k - kappa_0) / width, 0, 1)) / 2)
