"""Section 4: what the paper reads from its risk curves, with each caption's parameters."""

from functools import cache
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import CAPTIONS, ERROR, MODELS, PAPER, Findings, build

END = 3  # of the figures' kappa axis
ZETAS = (3, 1.5, 1)  # Figure 6: n = d/3, 2d/3 and d


@cache
def curve(model: hv.Model) -> hv.Prediction:
    return hv.plots.curve(model, 0.002, END, points=50)


def least_risks(model: hv.Model) -> tuple[Any, Any]:
    """(risk, kappa) at the best kappa of the grid, below the threshold and above it."""
    p = curve(model)
    below, above = (
        min(zip(p.risk[p.regime == regime], p.kappa[p.regime == regime], strict=True))
        for regime in ("ml", "svm")
    )
    return below, above


@hv.claim(
    "dd/double-descent",
    r"In the settings of Figures 2 to 5 the risk has a local minimum on each side of the "
    r"threshold, for $\kappa$ in (0, 3], the end included.",
    paper=PAPER,
    source="Section 4.3",
    kind="result",
    cases=[setting for settings in CAPTIONS.values() for setting in settings],
)
def double_descent(run: hv.Run, **setting: Any) -> Findings:
    model = build(**setting)
    (below, first), (above, second) = least_risks(model)
    ml, svm = (curve(model).risk[curve(model).regime == regime] for regime in ("ml", "svm"))
    label = "The risk at kappa = {:.3f}, and at {}"
    yield hv.less(below, min(ml[0], ml[-1]), label.format(first, "the ends"), error=ERROR)
    yield hv.less(above, svm[0], label.format(second, "the threshold"), error=ERROR)


def best_side(side: str, **setting: Any) -> hv.Evidence:
    """The grid's minima lie within 1e-4 of the true ones, as the curves are smooth there."""
    below, above = least_risks(build(**setting))
    (best, at), (other, rival) = (below, above) if side == "below" else (above, below)
    label = (
        f"The least risk {side} the threshold, at kappa = {at:.3f}, and the other, at {rival:.3f}"
    )
    return hv.less(best, other, label, error=1e-4)


@hv.claim(
    "dd/optimum-linear",
    "In Figures 2 and 4, the best kappa lies above the threshold.",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[2] + CAPTIONS[4],
)
def optimum_linear(run: hv.Run, **setting: Any) -> hv.Evidence:
    return best_side("above", **setting)


@hv.claim(
    "dd/optimum-fig-3",
    r"In Figure 3, for $\gamma = 5$, the best kappa lies below the threshold.",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[3][-1:],
    expect="refuted",
    note="With the caption's r = 10, Propositions 3.2 and 3.3 put the lower minimum above the "
    "threshold. The point that the text makes, that it can lie below, stands by Figure 5.",
)
def optimum_fig_3(run: hv.Run, **setting: Any) -> hv.Evidence:
    return best_side("below", **setting)


@hv.claim(
    "dd/optimum-fig-3-corrected",
    r"In Figure 3, for $\gamma = 5$, the best kappa lies above the threshold.",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[3][-1:],
)
def corrected_fig_3(run: hv.Run, **setting: Any) -> Findings:
    yield best_side("above", **setting)
    fits = run.simulate(build(**setting), [0.245, 0.54], n=400, trials=128)
    below, above = map(hv.median, fits.risk)
    yield hv.less(above, below, "Simulated at n = 400: the risk at kappa = 0.54, and at 0.245")


@hv.claim(
    "dd/optimum-fig-5",
    r"In Figure 5, for $\gamma = 5$, the best kappa lies below the threshold.",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[5][-1:],
)
def optimum_fig_5(run: hv.Run, **setting: Any) -> hv.Evidence:
    return best_side("below", **setting)


@hv.claim(
    "dd/second-descent",
    "Above the threshold the risk falls throughout in Figure 2, and has the shape of a U in "
    "Figure 3.",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[2] + CAPTIONS[3],
)
def second_descent(run: hv.Run, **setting: Any) -> hv.Evidence:
    p = curve(build(**setting))
    risk = p.risk[p.regime == "svm"]
    if "zeta" in setting:
        return hv.less(np.diff(risk).max(), 0, "The largest step of the risk", error=ERROR)
    return hv.less(
        risk.min(), min(risk[0], risk[-1]), "The least risk, and the lower end", error=ERROR
    )


@hv.claim(
    "dd/margin-monotone",
    r"In Figure 3, $\sqrt\kappa q^\star$ decreases in $\kappa$.",
    paper=PAPER,
    source="Figure 3",
    cases=CAPTIONS[3],
    controls=[hv.Control("the power 0.7 of kappa in place of its root", power=0.7)],
)
def margin_monotone(run: hv.Run, power: float = 0.5, **setting: Any) -> hv.Evidence:
    p = curve(build(**setting))
    scaled = (p.kappa**power * p.q)[p.regime == "svm"]
    return hv.less(
        np.diff(np.log(scaled)).max(), 0, "The largest step of its logarithm", error=2 * ERROR
    )


@hv.claim(
    "dd/remark-1",
    "At r = 2 the cosine is larger for the Gaussian mixture than for the logistic model.",
    paper=PAPER,
    source="Remark 1",
    over={"kappa": hv.reals(0.01, END)},
    examples=12,
    assume=lambda kappa: clear_of_cusps(kappa, [build(name, 2, zeta=3) for name in MODELS.options]),
    note="The remark names Figures 3 and 5, but the curves for r = 2 are in Figures 2 and 4.",
)
def remark_1(run: hv.Run, kappa: float) -> hv.Evidence:
    logistic, gm = (hv.predict(build(name, 2, zeta=3), kappa).cosine for name in ("logistic", "gm"))
    return hv.greater(gm, logistic, "The two cosines", error=ERROR)


threshold = cache(hv.threshold)


def clear_of_cusps(kappa: float, models: list[hv.Model]) -> bool:
    """There is no prediction at a threshold itself."""
    return all(abs(kappa / threshold(model) - 1) > 1e-3 for model in models)


def linear(zeta: float) -> hv.Model:
    return build("logistic", 5, zeta=zeta)


def predictable(size: float) -> bool:
    return all(clear_of_cusps(size * zeta, [linear(zeta)]) for zeta in ZETAS)


@hv.claim(
    "dd/more-data-linear",
    "In Figure 6, under the linear rule, a larger n lowers the risk at every size p/d.",
    paper=PAPER,
    source="Section 4.3 and Figure 6",
    over={"size": hv.reals(0.01, 1)},
    known=[{"size": size} for size in (0.15, 0.28, 0.3, 0.4, 0.42)],
    assume=predictable,
    examples=15,
)
def more_data_linear(run: hv.Run, size: float) -> Findings:
    few, more, most = (hv.predict(linear(zeta), size * zeta).risk for zeta in ZETAS)
    yield hv.less(more, few, "The risk at n = 2d/3, and at d/3", error=ERROR)
    yield hv.less(most, more, "The risk at n = d, and at 2d/3", error=ERROR)


@hv.claim(
    "dd/more-data-polynomial",
    "In Figure 6, under the polynomial rule at p = 0.4 d, the risk is lowest for n = d/3 and "
    "highest for n = d.",
    paper=PAPER,
    source="Section 4.3 and Figure 6",
)
def more_data_polynomial(run: hv.Run) -> Findings:
    few, more, most = hv.predict(build("logistic", 5, gamma=2), 0.4 * np.array(ZETAS)).risk
    yield hv.less(few, more, "The risk at n = d/3, and at 2d/3", error=ERROR)
    yield hv.less(more, most, "The risk at n = 2d/3, and at d", error=ERROR)


@hv.claim(
    "dd/cusp-height",
    r"The two branches of the risk meet at the threshold, at the height $\kappa_\star$.",
    paper=PAPER,
    source="Propositions 3.2 and 3.3",
    kind="extension",
    over={"model": MODELS, "r": hv.reals(0.5, 5), "gamma": hv.reals(1, 5)},
    examples=6,
    note=r"Where $t$ minimises (15), integration by parts gives $g = P(H + tV \lt 0)$. Checked "
    "by a finite consequence: from 0.1% to 0.01% off the threshold, each branch's distance from "
    "that height falls at least threefold.",
    controls=[hv.Control("the height 0.01% too large", factor=1.0001)],
)
def cusp_height(run: hv.Run, model: str, r: float, gamma: float, factor: float = 1) -> Findings:
    data = build(model, r, gamma=gamma)
    star = hv.threshold(data)
    for name, side in (("ML", -1), ("SVM", 1)):
        risks = hv.predict(data, star * (1 + side * np.array([1e-4, 1e-3]))).risk
        near, far = np.abs(risks / (factor * star) - 1)
        yield hv.at_most(near, far / 3, f"The {name} branch's relative distance", error=2 * ERROR)
