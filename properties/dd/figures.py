"""Figures 1 to 12."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd import drawing
from hdverify.properties.dd.drawing import FIXED_N, FIXED_P, THRESHOLDS, compared, legend, theory
from hdverify.properties.dd.paper import PAPER, build, law
from hdverify.properties.dd.risk_curves import END, ZETAS, curve

FIRST = {f"$r = {r}$": build("logistic", r, gamma=2) for r in (5, 10, 25)}
LINEAR = {f"$r^2 = {r2}$": build("gm", r2**0.5, zeta=3) for r2 in (1, 4, 10)}
EXPONENTIAL = {
    f"$r^2 = {r2}$": hv.GaussianMixture(r2**0.5, features="1 - exp(-2*kappa)") for r2 in (1, 4, 10)
}
UNDEFINED_RULE = (
    r"The paper's text does not define its exponential rule: we take $s^2/r^2 = 1 - "
    r"e^{-\gamma\kappa}$, with $\gamma = 2$."
)
DETAIL = r"The risk, the cosine similarity, $\mu$ and $\alpha$ for"
STEPS, FEW_STEPS, EASY = 400, 40, 0.25  # few steps suffice below kappa = EASY


def numbered(
    number: int, caption: str, size: tuple[float, float] = (9, 4)
) -> Callable[..., hv.Figure]:
    return hv.figure(
        f"dd/figure-{number}", caption, paper=PAPER, source=f"Figure {number}", size=size
    )


def panels(figure: Any, *names: str) -> drawing.Panels:
    grid = figure.subplots(2, 2) if len(names) == 4 else figure.subplots(1, len(names))
    return list(zip(np.ravel(grid), names, strict=True))


def polynomial(model: str, r: float) -> drawing.Family:
    return {rf"$\gamma = {gamma}$": build(model, r, gamma=gamma) for gamma in (1, 2, 5)}


@hv.batched(floats=lambda n, p, **_: n * p)
def descend(draws: hv.Draws, model: hv.Model, n: int, p: int) -> dict[str, Any]:
    population = hv.Population(model, n=n, p=p)
    X, y = population.draw(draws)
    steps = FEW_STEPS if p / n < EASY else STEPS
    fit = hv.solvers.gradient_descent(X, y, steps=steps, step="normalised", step_size=1)
    wrong = y * (X @ fit.weights[..., None])[..., 0] <= 0
    return {
        "excess_risk": population.measure(fit.weights.cpu().numpy())["excess_risk"],
        "training_error": wrong.double().mean(dim=1),
    }


@numbered(
    1,
    r"The excess risk and the training error for the logistic model, under the polynomial rule "
    r"(22) with $\gamma = 2$. The paper's text does not give its three values of $r$, so these are "
    "ours.",
    size=(9, 7),
)
def figure_1(run: hv.Run, figure: Any) -> str:
    axes = figure.subplot_mosaic([["whole", "whole"], ["cusp", "training"]])
    shown = list(zip(axes.values(), ["excess_risk", "excess_risk", "training_error"], strict=True))
    theory(shown, FIRST)
    square = {"fmt": "s", "markersize": 6, "fillstyle": "none", "mew": 0.8, "capsize": 0}
    cross = {"fmt": "x", "markersize": 4, "mew": 0.9, "elinewidth": 0, "capsize": 0}
    unsolved, gaps = 0, []
    for number, model in enumerate(FIRST.values()):
        fits = FIXED_P.simulate(run, model)
        ends = [run.sample(descend, model=model, **at) for at in FIXED_P.settings(run, model)]
        kappas = [fit.kappa for fit in fits]
        drawing.simulated(shown, kappas, list(map(vars, fits)), color=f"C{number}", **square)
        drawing.simulated(shown, kappas, ends, color=f"C{number}", **cross)
        unsolved += sum(int((~fit.solved).sum()) for fit in fits)
        for fit, end in zip(fits, ends, strict=True):
            gaps.append(abs(np.nanmean(end["excess_risk"] - fit.excess_risk)))
    axes["whole"].plot([], [], "ks", fillstyle="none", label="SVM or ML estimate")
    axes["whole"].plot([], [], "kx", label="gradient descent")
    axes["cusp"].set(title="The cusp, enlarged", xlim=(0.18, 0.62), ylim=(0.255, 0.375))
    axes["training"].set(title="Training error", xlim=(0, 0.8))
    legend(axes["whole"])
    widest = np.ceil(1000 * max(gaps)) / 1000
    return (
        f"{FIXED_P.describe(run, unsolved)} A finite $p$ rounds off the cusp. Squares are the SVM "
        "(9) where a data set is separable, and otherwise the ML estimate (10). Crosses, which "
        f"have no bars, are gradient descent on the same data after {STEPS} steps ({FEW_STEPS} for "
        rf"$\kappa \lt {EASY}$). It has not yet converged near the threshold, but in excess risk "
        f"no cross is further than {widest:g} from its square. The paper runs a fixed step "
        r"until convergence. That nears the SVM only like $1/\log k$ in $k$ steps, so our step "
        "size is 1 over the current loss."
    )


@numbered(
    2,
    "The predicted cosine similarity and excess risk for the logistic model, under the linear rule "
    rf"(21) with $\zeta = 3$. {THRESHOLDS}",
)
def figure_2(run: hv.Run, figure: Any) -> None:
    models = {f"$r = {r}$": build("logistic", r, zeta=3) for r in (2, 5, 10)}
    theory(panels(figure, "cosine", "excess_risk"), models)
    legend(figure.axes[0])


@numbered(
    3,
    r"The predicted cosine similarity, excess risk and $\sqrt{\kappa}\,q^\star$ for the logistic "
    r"model with $r = 10$, under the polynomial rule (22). $q^\star$ is the limit of the SVM's "
    f"norm. {THRESHOLDS}",
    size=(10.5, 3.7),
)
def figure_3(run: hv.Run, figure: Any) -> None:
    left, middle, right = figure.subplots(1, 3)
    theory([(left, "cosine"), (middle, "excess_risk")], models := polynomial("logistic", 10))
    for number, model in enumerate(models.values()):
        p = curve(model)
        svm = p.regime == "svm"
        right.plot(p.kappa[svm], (p.kappa**0.5 * p.q)[svm], **hv.plots.line(number))
        drawing.threshold(right, hv.threshold(model), number)
    right.set(xlabel=drawing.KAPPA, ylabel=r"$\sqrt{\kappa}\,q^\star$", yscale="log")
    right.set(xlim=(0, END + 0.05), ylim=(1, 100))
    legend(left)


@numbered(
    4,
    "The cosine similarity and the risk for the Gaussian mixture, under the linear rule (21) with "
    r"$\zeta = 3$.",
)
def figure_4(run: hv.Run, figure: Any) -> str:
    return compared(run, panels(figure, "cosine", "risk"), LINEAR, FIXED_N)


@numbered(
    5,
    "The cosine similarity and the risk for the Gaussian mixture with $r = 1$, under the "
    "polynomial rule (22).",
)
def figure_5(run: hv.Run, figure: Any) -> str:
    return compared(run, panels(figure, "cosine", "risk"), polynomial("gm", 1), FIXED_N)


@numbered(
    6,
    "The predicted risk against the model's size, for the logistic model with $r = 5$ and three "
    r"sizes of the training set. Each vertical line marks a threshold, $p = \kappa_\star n$. Rule "
    "(22) ties the signal to $p/n$, so at one $p/d$ the curves on the right differ in their signal "
    "as well as in $n$.",
)
def figure_6(run: hv.Run, figure: Any) -> None:
    left, right = figure.subplots(1, 2)
    for number, (zeta, n) in enumerate(zip(ZETAS, ("d/3", "2d/3", "d"), strict=True)):
        for axes, model in ((left, build("logistic", 5, zeta=zeta)), (right, FIRST["$r = 5$"])):
            p = hv.plots.curve(model, 0.002, zeta, points=40)
            axes.plot(p.kappa / zeta, p.risk, label=f"$n = {n}$", **hv.plots.line(number))
            drawing.threshold(axes, hv.threshold(model) / zeta, number)
            axes.set(xlabel="$p/d$", ylabel="risk", xlim=(0, 1))
    left.set_title("Linear rule (21)")
    right.set_title(r"Polynomial rule (22), $\gamma = 2$")
    legend(left)


@numbered(
    7,
    r"The function $\bar g$ of (110) and Lemma D.2. The paper's text does not give its values of "
    "$r$, so these are ours.",
    size=(6, 3.8),
)
def figure_7(run: hv.Run, figure: Any) -> None:
    axes, grid = figure.subplots(), np.sin(np.linspace(0, np.pi / 2, 40))
    for number, r in enumerate((1, 2, 5, 10, 25)):
        values = [hv.threshold_function(law("logistic", r, e**2)) for e in grid]
        axes.plot(grid, values, label=f"$r = {r}$", **hv.plots.line(number))
    axes.set(xlabel=r"$\varepsilon = s/r$", ylabel=r"$\bar g(\varepsilon)$", ylim=(0, None))
    axes.legend()


@numbered(8, "The cosine similarity in the setting of Figure 1.")
def figure_8(run: hv.Run, figure: Any) -> str:
    return compared(run, panels(figure, "cosine"), FIRST, FIXED_P)


@numbered(
    9,
    f"The cosine similarity and the risk for the Gaussian mixture. {UNDEFINED_RULE} We take the "
    "values of $r$ and the sizes from Figure 4.",
)
def figure_9(run: hv.Run, figure: Any) -> str:
    return compared(run, panels(figure, "cosine", "risk"), EXPONENTIAL, FIXED_N)


def detailed(run: hv.Run, figure: Any, model: hv.Model, design: drawing.Design) -> str:
    return compared(run, panels(figure, "risk", "cosine", "mu", "alpha"), {"theory": model}, design)


@numbered(
    10,
    f"{DETAIL} the logistic model with $r = 10$. The paper's caption names no feature rule or "
    "sizes: we take those of Figure 1.",
    size=(9, 6.4),
)
def figure_10(run: hv.Run, figure: Any) -> str:
    return detailed(run, figure, FIRST["$r = 10$"], FIXED_P)


@numbered(
    11,
    f"{DETAIL} the Gaussian mixture with $r^2 = 10$. The paper's caption names no feature rule or "
    "sizes: we take those of Figure 4.",
    size=(9, 6.4),
)
def figure_11(run: hv.Run, figure: Any) -> str:
    return detailed(run, figure, LINEAR["$r^2 = 10$"], FIXED_N)


@numbered(
    12,
    f"{DETAIL} the Gaussian mixture with $r = 1$. {UNDEFINED_RULE} We take the sizes from Figure "
    "4, and the four quantities from Figure 11.",
    size=(9, 6.4),
)
def figure_12(run: hv.Run, figure: Any) -> str:
    return detailed(run, figure, EXPONENTIAL["$r^2 = 1$"], FIXED_N)
