"""Figures on the paper's claims that the paper does not draw."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.descent import NOT_SEPARABLE, SEPARABLE, STEPS, TRIALS, distances
from hdverify.properties.dd.paper import PAPER, build

TRANSITIONS = {
    "Logistic model, $s = r = 1$": build("logistic", 1),
    r"Gaussian mixture, $r = 2$, linear rule with $\zeta = 3$": build("gm", 2, zeta=3),
}


@hv.figure(
    "dd/figure-descent",
    "Not in the paper: the median relative distance of gradient descent from its limit, for the "
    "logistic model with $r = 2$.",
    paper=PAPER,
    source="Gradient descent",
    size=(9, 3.8),
)
def figure_descent(run: hv.Run, figure: Any) -> str:
    titles = ["Not separable: from the ML estimate", "Separable: from the SVM's direction"]
    for axes, size, title in zip(
        figure.subplots(1, 2), (NOT_SEPARABLE, SEPARABLE), titles, strict=True
    ):
        for number, step in enumerate(("fixed", "normalised")):
            rows = distances(run, build("logistic", 2), size, step).T
            style = hv.plots.line(number) | hv.plots.marks(number) | {"label": f"{step} step"}
            hv.plots.error_bars(axes, STEPS, rows, estimate=hv.median, **style)
        axes.set(xscale="log", yscale="log", xlabel="iteration", ylabel="relative distance")
        axes.set_title("{}\n$n = {n}$, $p = {p}$".format(title, **size))
        axes.legend(loc="lower left")
    return (
        f"Marks are medians of {TRIALS} trials, with 95% intervals. A normalised step is divided "
        "by the current loss. Both step sizes are small enough that the loss always falls. The "
        "floor on the left is the accuracy of the ML solver."
    )


@hv.batched(floats=lambda n, p, **_: n * p)
def separable(draws: hv.Draws, model: hv.Model, n: int, p: int) -> Any:
    found = hv.solvers.separability(*hv.draw_data(draws, model, n=n, p=p))
    return found.separable.double().where(found.solved, math.nan)


@hv.figure(
    "dd/figure-separability",
    "Not in the paper: the probability that the data are separable, as $n$ grows. The vertical "
    "line is the threshold of Proposition 3.1.",
    paper=PAPER,
    source="The phase transition",
    size=(9, 3.8),
)
def figure_separability(run: hv.Run, figure: Any) -> str:
    trials, sizes = run.pick(quick=(48, (25, 50, 200)), paper=(256, (25, 100, 400)))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (title, model) in zip(panels, TRANSITIONS.items(), strict=True):
        star = hv.threshold(model)
        for number, n in enumerate(sizes):
            ps = np.unique(np.round(n * star + n**0.5 * np.linspace(-1.2, 1.2, 9)).astype(int))
            events = [run.sample(separable, trials=trials, model=model, n=n, p=int(p)) for p in ps]
            style = hv.plots.line(number) | hv.plots.marks(number) | {"label": f"$n = {n}$"}
            hv.plots.error_bars(axes, ps / n, events, estimate=hv.probability, **style)
        hv.plots.mark_threshold(axes, star)
        axes.set(xlabel=r"$\kappa = p/n$", title=title)
        axes.legend(loc="lower right")
    panels[0].set_ylabel("probability of separability")
    return f"Each mark is the share of {trials} trials, with its 95% interval."
