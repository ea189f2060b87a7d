"""Figures 1 to 12."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import CAPTIONS, PAPER, build, law
from hdverify.properties.dd.risk_curves import END, ZETAS, curve

LABELS = {
    "risk": "risk",
    "excess_risk": "excess risk",
    "cosine": "cosine similarity",
    "mu": r"$\mu$",
    "alpha": r"$\alpha$",
}
KAPPA = r"$\kappa = p/n$"
KAPPAS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 1, 1.5, 2, 3)
EXPONENTIAL = "1 - exp(-2*kappa)"
UNDEFINED_RULE = (
    r"The paper never defines its exponential rule: we take $s^2/r^2 = 1 - e^{-2\kappa}$."
)
MARKS = "Lines are the theory, dashed lines the thresholds, and marks the simulation."


@dataclass(frozen=True)
class Design:
    """How a figure is simulated: with n fixed, or with p fixed and n = p / kappa."""

    fixed: str
    paper: int
    quick: int

    def simulate(self, run: hv.Run, model: hv.Model) -> list[hv.Simulation]:
        size, trials = run.pick(quick=(self.quick, 32), paper=(self.paper, 500))
        ns = [size if self.fixed == "n" else round(size / kappa) for kappa in KAPPAS]
        ps = [size if self.fixed == "p" else round(size * kappa) for kappa in KAPPAS]
        return [run.simulate(model, p / n, n=n, trials=trials) for n, p in zip(ns, ps, strict=True)]

    def describe(self, run: hv.Run, unsolved: int) -> str:
        full = f"{self.fixed} = {self.paper} and 500 trials"
        size = run.pick(
            quick=f"{self.fixed} = {self.quick} and 32 trials, for the paper's {full}", paper=full
        )
        return (
            f"{MARKS} Marks are means (medians for mu and alpha), with {size}; {unsolved} "
            f"unsolved. "
            "Each trial is fitted by the limit of gradient descent: the SVM if its data are "
            "separable, and otherwise the ML estimate."
        )


FIXED_P, FIXED_N = Design("p", paper=150, quick=60), Design("n", paper=200, quick=100)
Family = Mapping[str, hv.Model]


def theory(panels: Sequence[Any], quantities: Sequence[str], models: Family) -> None:
    for axes, name in zip(panels, quantities, strict=True):
        for number, (label, model) in enumerate(models.items()):
            p = curve(model)
            axes.plot(p.kappa, getattr(p, name), color=f"C{number}", label=label)
            hv.plots.mark_threshold(axes, hv.threshold(model), color=f"C{number}")
        axes.set(xlabel=KAPPA, ylabel=LABELS[name], xlim=(0, END + 0.05))
        if name in ("mu", "alpha"):
            axes.set(yscale="log", ylim=(0.03, 60))
    if len(models) > 1:
        panels[0].legend()


def compared(
    run: hv.Run, panels: Sequence[Any], quantities: Sequence[str], models: Family, design: Design
) -> str:
    theory(panels, quantities, models)
    unsolved = 0
    for number, model in enumerate(models.values()):
        fits = design.simulate(run, model)
        unsolved += sum(int((~fit.solved).sum()) for fit in fits)
        for axes, name in zip(panels, quantities, strict=True):
            hv.plots.error_bars(
                axes,
                [fit.kappa for fit in fits],
                [getattr(fit, name) for fit in fits],
                estimate=hv.median if name in ("mu", "alpha") else None,
                color=f"C{number}",
            )
    return design.describe(run, unsolved)


def captioned(number: int, varied: str) -> Family:
    name = {"r": "r", "gamma": r"\gamma"}[varied]
    return {f"${name}$ = {setting[varied]:.3g}": build(**setting) for setting in CAPTIONS[number]}


def numbered(
    number: int, caption: str, size: tuple[float, float] = (9, 3.8)
) -> Callable[..., hv.Figure]:
    return hv.figure(
        f"dd/figure-{number}", caption, paper=PAPER, source=f"Figure {number}", size=size
    )


FIRST = {f"$r$ = {r}": build("logistic", r, gamma=2) for r in (5, 10, 25)}
EXPONENTIALS = {
    f"$r^2$ = {r2}": hv.GaussianMixture(r2**0.5, features=EXPONENTIAL) for r2 in (1, 4, 10)
}
DETAIL = ("risk", "cosine", "mu", "alpha")


@numbered(
    1,
    r"Excess risk and training error for the logistic model with polynomial features, $\gamma = "
    r"2$. The paper does not give its three values of r, so these are ours.",
)
def figure_1(run: hv.Run, figure: Any) -> str:
    left, right = figure.subplots(1, 2, width_ratios=[5, 3])
    note = compared(run, [left], ["excess_risk"], FIRST, FIXED_P)
    for number, model in enumerate(FIRST.values()):
        fits = FIXED_P.simulate(run, model)
        errors = [fit.training_error for fit in fits]
        hv.plots.error_bars(right, [fit.kappa for fit in fits], errors, color=f"C{number}")
        hv.plots.mark_threshold(right, hv.threshold(model), color=f"C{number}")
    right.set(xlabel=KAPPA, ylabel="training error", xlim=(0, 1.05))
    return note


@numbered(2, r"Theory for the logistic model with linear features, $\zeta = 3$.")
def figure_2(run: hv.Run, figure: Any) -> None:
    theory(figure.subplots(1, 2), ["cosine", "excess_risk"], captioned(2, "r"))


@numbered(3, "Theory for the logistic model with polynomial features, r = 10.", size=(10.5, 3.5))
def figure_3(run: hv.Run, figure: Any) -> None:
    *panels, right = figure.subplots(1, 3)
    theory(panels, ["cosine", "excess_risk"], models := captioned(3, "gamma"))
    for number, model in enumerate(models.values()):
        p = curve(model)
        right.plot(p.kappa[p.regime == "svm"], (p.kappa**0.5 * p.q)[p.regime == "svm"])
        hv.plots.mark_threshold(right, hv.threshold(model), color=f"C{number}")
    right.set(
        xlabel=KAPPA, ylabel=r"$\sqrt{\kappa}\,q^\star$", yscale="log", xlim=(0, END), ylim=(1, 100)
    )


@numbered(4, r"The Gaussian mixture with linear features, $\zeta = 3$.")
def figure_4(run: hv.Run, figure: Any) -> str:
    return compared(run, figure.subplots(1, 2), ["cosine", "risk"], captioned(4, "r"), FIXED_N)


@numbered(5, "The Gaussian mixture with polynomial features, r = 1.")
def figure_5(run: hv.Run, figure: Any) -> str:
    return compared(run, figure.subplots(1, 2), ["cosine", "risk"], captioned(5, "gamma"), FIXED_N)


@numbered(
    6,
    "Theory for the risk against the model's size, for three sizes of the training set. The "
    r"logistic model with r = 5: linear features on the left, and polynomial ones with $\gamma = "
    r"2$ on the right.",
)
def figure_6(run: hv.Run, figure: Any) -> None:
    left, right = figure.subplots(1, 2)
    for number, (zeta, label) in enumerate(zip(ZETAS, ("d/3", "2d/3", "d"), strict=True)):
        for axes, model in ((left, build("logistic", 5, zeta=zeta)), (right, FIRST["$r$ = 5"])):
            p = hv.plots.curve(model, 0.002, zeta, points=40)
            axes.plot(p.kappa / zeta, p.risk, label=f"n = {label}")
            hv.plots.mark_threshold(axes, hv.threshold(model) / zeta, color=f"C{number}")
            axes.set(xlabel="p/d", ylabel="risk", xlim=(0, 1))
    left.legend()


@numbered(7, r"The function $\bar g$ of Lemma D.2. The values of r are ours.", size=(6, 3.8))
def figure_7(run: hv.Run, figure: Any) -> None:
    axes, grid = figure.subplots(), np.sin(np.linspace(0, np.pi / 2, 40))
    for r in (1, 2, 5, 10, 25):
        axes.plot(
            grid, [hv.threshold_function(law("logistic", r, e**2)) for e in grid], label=f"r = {r}"
        )
    axes.set(xlabel=r"$\varepsilon = s/r$", ylabel=r"$\bar g(\varepsilon)$")
    axes.legend()


@numbered(8, "The cosine similarity in the setting of Figure 1.", size=(7, 4))
def figure_8(run: hv.Run, figure: Any) -> str:
    return compared(run, [figure.subplots()], ["cosine"], FIRST, FIXED_P)


@numbered(
    9,
    f"The Gaussian mixture. {UNDEFINED_RULE} The values of r and the sizes are those of Figure 4.",
)
def figure_9(run: hv.Run, figure: Any) -> str:
    return compared(run, figure.subplots(1, 2), ["cosine", "risk"], EXPONENTIALS, FIXED_N)


@numbered(
    10,
    "The logistic model with r = 10. The caption names no feature rule or sizes: we take those of "
    "Figure 1.",
    size=(9, 6.2),
)
def figure_10(run: hv.Run, figure: Any) -> str:
    return compared(run, figure.subplots(2, 2).ravel(), DETAIL, {"": FIRST["$r$ = 10"]}, FIXED_P)


@numbered(
    11,
    "The Gaussian mixture with $r^2 = 10$. The caption names no feature rule or sizes: we take "
    "those of Figure 4.",
    size=(9, 6.2),
)
def figure_11(run: hv.Run, figure: Any) -> str:
    return compared(
        run, figure.subplots(2, 2).ravel(), DETAIL, {"": build(**CAPTIONS[4][-1])}, FIXED_N
    )


@numbered(
    12,
    f"The Gaussian mixture with r = 1. {UNDEFINED_RULE} The sizes are those of Figure 4.",
    size=(9, 6.2),
)
def figure_12(run: hv.Run, figure: Any) -> str:
    return compared(
        run, figure.subplots(2, 2).ravel(), DETAIL, {"": EXPONENTIALS["$r^2$ = 1"]}, FIXED_N
    )
