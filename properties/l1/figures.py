"""Figures 1 to 3, each under the predicted error, and the bounds beside what they bound."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import hdverify as hv
from hdverify.properties.l1 import slack
from hdverify.properties.l1.experiments import (
    OUR_SETTING,
    SCALE_IN_FIGURE_3,
    errors,
    errors_in_dimension,
    growing,
)
from hdverify.properties.l1.paper import ENTRIES, L1, RADIUS, Floats
from hdverify.properties.l1.suprema import suprema

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NAMES = {"l1": r"$\ell_1$-SVM", "l1l2": r"$\ell_{1,2}$-SVM", "one-bit": "1-bit CS"}
ERROR = r"$\|a - \hat{a}/\|\hat{a}\|_2\|_2$"
QUICK_TRIALS = 16


def _predicted(d: int = 1000, **setting: Any) -> float:
    try:
        return hv.predict_sparse(ENTRIES, d=d, **setting).error
    except hv.Refusal:
        return math.nan


def _series(
    axes: Axes, x: Sequence[float], samples: list[Floats], theory: list[float], label: str
) -> int:
    number = len(axes.containers)
    axes.plot(x, theory, label=label, **hv.plots.line(number, marked=True))
    return hv.plots.error_bars(axes, x, samples, **hv.plots.marks(number))


def _note(trials: int, printed: int, unsolved: int) -> str:
    count = f"{trials} trials" + ("" if trials == printed else f" (the paper has {printed})")
    return (
        f"Marks are means of {count}, with 95% intervals; {unsolved} fits were unsolved. Lines "
        "join the predicted errors, from a heuristic that is not the authors' work."
    )


@hv.figure(
    "l1/figure-1",
    "The error of both SVMs against $r$, for the classifier of Section V in $d = 1000$.",
    paper=L1,
    source="Figure 1",
)
def against_scale(run: hv.Run, figure: Figure) -> str:
    axes, trials, unsolved = figure.subplots(), run.pick(quick=QUICK_TRIALS, paper=20), 0
    coarse = [0.05, 0.15, 0.3, 0.5, 0.75, 1, 1.25, 1.5]
    scales = run.pick(quick=coarse, paper=[k / 20 for k in range(1, 31)])
    for estimator in ("l1", "l1l2"):
        for m in (200, 400):
            samples = [errors(run, estimator, m, r, trials) for r in scales]
            theory = [_predicted(m=m, r=r, estimator=estimator) for r in scales]
            unsolved += _series(axes, scales, samples, theory, f"{NAMES[estimator]}, $m = {m}$")
    axes.set(xlabel="$r$", ylabel=ERROR, xlim=(0, 1.55), ylim=(0, None))
    axes.legend()
    return (
        _note(trials, 20, unsolved)
        + " The grid of $r$ is ours. At one $m$, all marks share their data."
    )


@hv.figure(
    "l1/figure-2",
    "The error against $m$, for both SVMs and for 1-bit compressed sensing, in $d = 1000$.",
    paper=L1,
    source="Figure 2",
    size=(8, 5),
)
def against_samples(run: hv.Run, figure: Figure) -> str:
    axes, trials, unsolved = figure.subplots(), run.pick(quick=QUICK_TRIALS, paper=40), 0
    sizes = run.pick(quick=[50, 100, 200, 400, 700], paper=[50, 100, 150, *range(200, 1001, 100)])
    rules = {", $r = 0.75$": [0.75] * len(sizes), r", $r = \sqrt{m}/30$": list(map(growing, sizes))}
    curves = [(estimator, *rule) for estimator in ("l1", "l1l2") for rule in rules.items()]
    for estimator, rule, scales in [*curves, ("one-bit", "", [1.0] * len(sizes))]:
        settings = list(zip(sizes, scales, strict=True))
        samples = [errors(run, estimator, m, r, trials) for m, r in settings]
        theory = [_predicted(m=m, r=r, estimator=estimator) for m, r in settings]
        unsolved += _series(axes, sizes, samples, theory, NAMES[estimator] + rule)
    limit = _predicted(m=math.inf, r=0.75)
    label = rf"predicted limit of the {NAMES['l1']} at $r = 0.75$: {limit:.3f}"
    axes.axhline(limit, color="0.5", linewidth=0.8, label=label, zorder=1)
    axes.set(xlabel="$m$", ylabel=ERROR, xlim=(0, None), ylim=(0, None))
    axes.legend()
    return _note(trials, 40, unsolved) + " The text gives no values of $m$, so these are ours."


@hv.figure(
    "l1/figure-3",
    r"The error of the $\ell_1$-SVM against $d$, with $m$ proportional to $\log d$ and $s = 5$.",
    paper=L1,
    source="Figure 3",
)
def against_dimension(run: hv.Run, figure: Figure) -> str:
    axes, trials, unsolved = figure.subplots(), run.pick(quick=QUICK_TRIALS, paper=60), 0
    dimensions = run.pick(quick=[100, 400, 1000, 2000, 3000], paper=[100, *range(250, 3001, 250)])
    for factor in (10, 20, 40):
        settings = [(d, round(factor * math.log(d))) for d in dimensions]
        samples = [errors_in_dimension(run, d, m, trials) for d, m in settings]
        theory = [_predicted(d=d, m=m, r=SCALE_IN_FIGURE_3) for d, m in settings]
        unsolved += _series(axes, dimensions, samples, theory, rf"$m = {factor}\,\log\,d$")
    axes.set(xlabel="$d$", ylabel=ERROR, ylim=(0, None))
    axes.legend(ncols=3, loc="lower center")
    return f"{_note(trials, 60, unsolved)} {OUR_SETTING}"


SIZES = np.geomspace(10, 1e13, 200)
SCALE = 10


def _draw_bound(axes: Axes, bounds: list[hv.SparseBound]) -> None:
    m, values = np.array([(bound.samples, bound.error) for bound in bounds]).T
    inside = np.array([bound.admissible for bound in bounds])
    axes.plot(
        m, values, color="C1", linestyle="--", label="the bound's formula, outside its hypotheses"
    )
    axes.plot(m[inside], values[inside], color="C1", linewidth=2.2, label="the theorem's bound")
    axes.axvspan(m[inside][0], m[-1], color="C1", alpha=0.1, label="hypotheses hold")
    axes.set(xscale="log", yscale="log", xlabel="$m$", xlim=(m[0], m[-1]))


@hv.figure(
    "l1/figure-bounds",
    "Each explicit bound beside the quantity that it bounds, with the region of its hypotheses.",
    paper=L1,
    source="Theorems II.1, II.3 and IV.1",
    size=(9.5, 3.8),
)
def bounds(run: hv.Run, figure: Figure) -> str:
    first, *others = figure.subplots(1, 3)
    width = math.sqrt(32 * math.log(16 / 0.05))  # u sqrt(m), for a probability of 0.95
    sizes = np.geomspace(10, 10**5, 9).round().astype(int).tolist()
    _draw_bound(
        first, [hv.deviation_bound(d=2, radius=1.2, r=0.3, m=m, u=width / m**0.5) for m in sizes]
    )
    ends = [np.median(suprema(run, 2, m, 0.3, 1.2, trials=50), axis=1) for m in sizes[:-2]]
    first.plot(np.tile(sizes[:-2], (2, 1)), np.transpose(ends), "o-", color="C0", markersize=3.5)
    first.set(title="Theorem II.1", ylabel=r"$\sup_K |f_a - \mathbb{E} f_a|$")

    labels = (r"$\|a - u\|_2 / \langle a, u \rangle$", r"$\|a - \hat{a}\|_2^2$")
    sizes, unsolved = [*slack.SIZES[1:], *run.pick(quick=[1600], paper=[1600, 6400])], 0
    for axes, (name, theorem), label in zip(others, slack.THEOREMS.items(), labels, strict=True):
        at_one = theorem.bound(SCALE, 1).samples  # m falls like 1 / eps^2
        _draw_bound(axes, [theorem.bound(SCALE, math.sqrt(at_one / m)) for m in SIZES])
        samples = [slack.errors(run, theorem, m=m, r=SCALE) for m in sizes]
        unsolved += hv.plots.error_bars(axes, sizes, samples, estimate=hv.median, label="observed")
        axes.set(title=f"Theorem {name}", ylabel=label)
    figure.legend(*others[-1].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return (
        "Every bound is drawn for a probability of at least 0.95. Left: $d = 2$, $r = 0.3$ and "
        "$R = 1.2$, with the medians of both ends of the bracket in 50 trials. Middle and right: "
        f"the classifier of Section V in $d = {slack.D}$, $R = {RADIUS:.2f}$, $r = {SCALE}$ and "
        rf"$t = {slack.T}$, with the least $\varepsilon$ that each $m$ allows; $u$ is the "
        f"normalised estimate. Marks are medians with 95% intervals; {unsolved} fits were "
        "unsolved. Those runs lie outside the hypotheses."
    )
