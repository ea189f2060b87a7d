"""Section 4: the feature rules, and the shape of the risk curves at each caption's parameters."""

from functools import cache
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import CAPTIONS, ERROR, MODELS, PAPER, SAMPLED, Findings, build

END = 3  # of the figures' kappa axis
ZETAS = (3, 1.5, 1)  # Figure 6: n = d/3, 2d/3 and d
GRID = r"Checked on the predicted curves, at about 70 values of $\kappa$ in $(0, 3]$."
SIZES = np.array([5, 20, 100, 150])  # p, at n = 100


@cache
def curve(model: hv.Model) -> hv.Prediction:
    return hv.plots.curve(model, 0.002, END, points=50)


def branch(model: hv.Model, regime: str, name: str = "risk") -> Any:
    """A quantity along the curve: below the threshold for "ml", and above it for "svm"."""
    return getattr(curve(model), name)[curve(model).regime == regime]


def has_strength(model: hv.Model, squares: Any) -> Findings:
    """Each place in which the library has s, at these `SIZES`."""
    strengths: dict[str, Any] = {
        "of the rule": [hv.signal(model, p / 100) for p in SIZES],
        "in the theory": hv.predict(model, SIZES / 100).s,
        "in simulations": [np.linalg.norm(hv.Population(model, n=100, p=p).signal) for p in SIZES],
    }
    for name, s in strengths.items():
        yield hv.equal(np.square(s), squares, f"$s^2$ {name}, and as printed", error=1e-11)


@hv.claim(
    "dd/eq-21",
    r"Under the library's linear rule, $\Vert\beta_0\Vert^2 = s^2 = r^2\kappa/\zeta$.",
    paper=PAPER,
    source="(12) and (21)",
    cases=[{"model": "logistic", "r": 2, "zeta": 3}, {"model": "gm", "r": 0.7, "zeta": 1.6}],
)
def eq_21(run: hv.Run, model: str, r: float, zeta: float) -> Findings:
    return has_strength(build(model, r, zeta=zeta), r**2 * (SIZES / 100) / zeta)


@hv.claim(
    "dd/eq-22",
    r"Under the library's polynomial rule, $\Vert\beta_0\Vert^2 = s^2 = "
    r"r^2(1 - (1 + \kappa)^{-\gamma})$.",
    paper=PAPER,
    source="(12) and (22)",
    cases=[{"model": "logistic", "r": 2, "gamma": 5}, {"model": "gm", "r": 0.7, "gamma": 1.5}],
)
def eq_22(run: hv.Run, model: str, r: float, gamma: float) -> Findings:
    return has_strength(build(model, r, gamma=gamma), r**2 * (1 - (1 + SIZES / 100) ** -gamma))


@hv.claim(
    "dd/simulations-agree",
    "The risk of fits to whole data sets, of 50 and 200 samples, approaches the predicted curve. "
    "Checked in one setting each of Figures 1 and 4, at one point on each side of the threshold.",
    paper=PAPER,
    source="Section 4.2",
    cases=[{**setting, "kappa": kappa} for setting in SAMPLED[1:3] for kappa in (0.2, 1)],
    note="Unlike the tests of Propositions 3.2 and 3.3, these trials draw the matrix of features. "
    "The text does not give the $r$ of Figure 1, so we take that of Figure 3.",
)
def simulations_agree(run: hv.Run, kappa: float, **setting: Any) -> hv.Evidence:
    model, n = build(**setting), run.size(200)
    risk = hv.mean(run.simulate(model, kappa, n=n, trials=128, method="dense").risk)
    limit = hv.predict(model, kappa).risk
    return hv.tends_to(risk, limit, "The risk", n=n, tolerance=0.05, rate=1)


@hv.claim(
    "dd/remark-1",
    r"At $r = 2$ the cosine is larger for the Gaussian mixture than for the logistic model. "
    r"Checked under the linear rule with $\zeta = 3$, at 30 values of $\kappa$ in $(0, 3]$.",
    paper=PAPER,
    source="Remark 1",
    note="The remark names Figures 3 and 5, but by the captions the curves for $r = 2$ are in "
    "Figures 2 and 4.",
)
def remark_1(run: hv.Run) -> hv.Evidence:
    kappas = np.geomspace(0.01, END, 30)
    logistic, gm = (hv.predict(build(name, 2, zeta=3), kappas).cosine for name in MODELS.options)
    return hv.greater(gm, logistic, "The mixture's cosine, and the logistic model's", error=ERROR)


@hv.claim(
    "dd/double-descent",
    "In the settings of Figures 2 to 5 the risk falls and rises below the threshold, and falls "
    f"again above it. So it has a local minimum on each side, if the end counts as one. {GRID}",
    paper=PAPER,
    source="Section 4.3",
    kind="result",
    cases=[setting for settings in CAPTIONS.values() for setting in settings],
)
def double_descent(run: hv.Run, **setting: Any) -> Findings:
    ml, svm = (branch(build(**setting), regime) for regime in ("ml", "svm"))
    label = "Below the threshold: the least risk, and that at the lower of the two ends"
    yield hv.less(ml.min(), min(ml[0], ml[-1]), label, error=ERROR)
    label = "Above the threshold: the least risk, and that at the threshold"
    yield hv.less(svm.min(), svm[0], label, error=ERROR)


@hv.claim(
    "dd/second-descent",
    "Above the threshold the risk falls throughout in the settings of Figure 2, and falls and "
    f"then rises in those of Figure 3. {GRID}",
    paper=PAPER,
    source="Section 4.3",
    cases=CAPTIONS[2] + CAPTIONS[3],
)
def second_descent(run: hv.Run, **setting: Any) -> hv.Evidence:
    risk = branch(build(**setting), "svm")
    if "zeta" in setting:
        return hv.less(np.diff(risk).max(), 0, "The risk's largest step, and zero", error=ERROR)
    label = "The least risk, and that at the lower of the two ends"
    return hv.less(risk.min(), min(risk[0], risk[-1]), label, error=ERROR)


def norm_tends(run: hv.Run, power: int, kappa: float, **setting: Any) -> hv.Evidence:
    """sqrt(kappa) times this power of the SVM's norm tends to sqrt(kappa) q_star."""
    model, n = build(**setting), run.size(100)
    norms = run.simulate(model, kappa, n=n, trials=128).q
    margin, limit = hv.median(kappa**0.5 * norms**power), kappa**0.5 * hv.predict(model, kappa).q
    return hv.tends_to(margin, limit, "The normalised margin", n=n, tolerance=0.08, rate=1)


@hv.claim(
    "dd/normalised-margin",
    r"The normalised margin $\sqrt\kappa/\Vert\hat\beta\Vert$ tends to $\sqrt\kappa q^\star$.",
    paper=PAPER,
    source="Section 4.3",
    expect="refuted",
    fault="misprint",
    cases=[{**CAPTIONS[3][1], "kappa": 1}],
    note=r"The text divides by the norm, where the caption of Figure 3 multiplies by it. The norm "
    r"tends to $q^\star$, so the limit is that of the caption's product. The point, that the "
    r"margin is monotone in $\kappa$ while the risk is not, stands on either definition.",
)
def printed_margin(run: hv.Run, **setting: Any) -> hv.Evidence:
    return norm_tends(run, -1, **setting)


@hv.claim(
    "dd/normalised-margin-corrected",
    r"$\sqrt\kappa\Vert\hat\beta\Vert$ tends to $\sqrt\kappa q^\star$.",
    paper=PAPER,
    source="Figure 3",
    cases=[{**CAPTIONS[3][1], "kappa": 1}],
)
def corrected_margin(run: hv.Run, **setting: Any) -> hv.Evidence:
    return norm_tends(run, 1, **setting)


@hv.claim(
    "dd/margin-monotone",
    r"In the settings of Figure 3, above the threshold, $\sqrt\kappa q^\star$ decreases in "
    rf"$\kappa$, and $\sqrt\kappa/q^\star$ increases. {GRID}",
    paper=PAPER,
    source="Section 4.3 and Figure 3",
    cases=CAPTIONS[3],
    controls=[hv.Control(r"$\kappa^{0.7}$ in place of $\sqrt\kappa$", power=0.7)],
)
def margin_monotone(run: hv.Run, power: float = 0.5, **setting: Any) -> Findings:
    kappa, q = (branch(build(**setting), "svm", name) for name in ("kappa", "q"))
    product, ratio = np.diff(np.log([kappa**power * q, kappa**power / q]))
    yield hv.less(
        product.max(), 0, "The product's largest relative step, and zero", error=2 * ERROR
    )
    yield hv.greater(ratio.min(), 0, "The ratio's least relative step, and zero", error=2 * ERROR)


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
        label = f"The {name} branch's distance at 0.01%, and a third of that at 0.1%"
        yield hv.at_most(near, far / 3, label, error=2 * ERROR)
