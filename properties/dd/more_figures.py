"""Figures on the paper's claims that the paper does not draw."""

from __future__ import annotations

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.descent import NOT_SEPARABLE, SEPARABLE, STEPS, TRIALS, distances
from hdverify.properties.dd.limits import separable
from hdverify.properties.dd.paper import PAPER, build

TRANSITIONS: list[dict[str, Any]] = [{"model": "logistic", "r": 1}, {"model": "gm", "r": 0.5}]


@hv.figure(
    "dd/figure-descent",
    "Not in the paper: the median relative distance of gradient descent from its limit, for the "
    "logistic model with r = 2.",
    paper=PAPER,
    source="Gradient descent",
    size=(9, 3.8),
)
def figure_descent(run: hv.Run, figure: Any) -> str:
    titles = ["Not separable: from the ML estimate", "Separable: from the SVM's direction"]
    for axes, size, title in zip(
        figure.subplots(1, 2), (NOT_SEPARABLE, SEPARABLE), titles, strict=True
    ):
        for step in ("fixed", "normalised"):
            rows = distances(run, build("logistic", 2), size, step).T
            hv.plots.error_bars(
                axes, STEPS, rows, estimate=hv.median, fmt="o-", label=f"{step} step"
            )
        axes.set(xscale="log", yscale="log", xlabel="iteration", ylabel="distance")
        axes.set_title("{} (n = {n}, p = {p})".format(title, **size), size=9.5)
        axes.legend()
    return f"{TRIALS} trials. The floor on the left is the accuracy of the ML solver."


@hv.figure(
    "dd/figure-separability",
    "Not in the paper: the probability that the data are separable, as n grows. The dashed line is "
    "the threshold of Proposition 3.1.",
    paper=PAPER,
    source="The phase transition",
    size=(9, 3.8),
)
def figure_separability(run: hv.Run, figure: Any) -> str:
    trials, sizes = run.pick(quick=(48, (25, 50, 200)), paper=(256, (25, 100, 400)))
    for axes, setting in zip(figure.subplots(1, 2, sharey=True), TRANSITIONS, strict=True):
        model = build(**setting)
        star = hv.threshold(model)
        for n in sizes:
            ps = np.unique(np.round(n * star + n**0.5 * np.linspace(-1.2, 1.2, 9)).astype(int))
            events = [run.sample(separable, trials=trials, model=model, n=n, p=int(p)) for p in ps]
            hv.plots.error_bars(
                axes, ps / n, events, estimate=hv.probability, fmt="o-", label=f"n = {n}"
            )
        hv.plots.mark_threshold(axes, star)
        axes.set(xlabel=r"$\kappa = p/n$", title="{model}, s = r = {r}".format_map(setting))
        axes.legend()
    figure.axes[0].set_ylabel("P(separable)")
    return f"{trials} trials a point."
