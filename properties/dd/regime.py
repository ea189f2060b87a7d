"""Proposition 3.3: the side of the threshold on which its equation has a solution."""

import hdverify as hv
from hdverify.properties.dd.paper import ERROR, MODELS, PAPER, build, law

FAR = 1e30  # a q that stands for infinity


def q_star_exists(model: str, r: float, kappa: float) -> hv.Evidence:
    """eta-bar falls from infinity as q grows, so it has a zero exactly if its limit is negative."""
    limit = hv.eta_bar(law(model, r, 1), FAR, kappa)
    return hv.less(limit, 0, r"The infimum of $\bar\eta$ over $q$", error=ERROR * kappa)


REGIMES = {"model": MODELS, "r": hv.reals(0.1, 5), "kappa": hv.reals(0.01, 3)}


@hv.claim(
    "dd/prop-3.3-regime",
    r"For $\kappa \lt \kappa_\star$, the equation $\min_\rho \eta(q, \rho) = 0$ has a solution.",
    paper=PAPER,
    source="Proposition 3.3, first sentence",
    expect="refuted",
    fault="misprint",
    over=REGIMES,
    known=[{"model": "gm", "r": 1.0, "kappa": 0.05}],
    assume=lambda model, r, kappa: kappa < 0.999 * hv.threshold(build(model, r)),
    note=r"The inequality is the wrong way round; the section's title and the proof have it right. "
    r"By hand, with $s = r = 1$: (20) exceeds $\mathbb{E}(G + 1)_-^2 - \kappa = 0.075 - \kappa$.",
)
def printed_regime(run: hv.Run, model: str, r: float, kappa: float) -> hv.Evidence:
    return q_star_exists(model, r, kappa)


@hv.claim(
    "dd/prop-3.3-regime-corrected",
    r"For $\kappa \gt \kappa_\star$, the equation $\min_\rho \eta(q, \rho) = 0$ has a solution.",
    paper=PAPER,
    source="Proposition 3.3, first sentence",
    over={"model": MODELS, "r": hv.reals(0.1, 5), "ratio": hv.reals(1.0001, 40)},
    examples=30,
    note=r"Here $s = r$, and ratio is $\kappa/\kappa_\star$.",
    controls=[hv.Control("the threshold 0.1% too low", shift=0.999)],
)
def corrected_regime(
    run: hv.Run, model: str, r: float, ratio: float, shift: float = 1
) -> hv.Evidence:
    return q_star_exists(model, r, ratio * shift * hv.threshold(build(model, r)))
