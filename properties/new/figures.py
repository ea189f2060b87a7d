"""Figures of the certified values, and of the l1 theorems inside their hypotheses."""

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.new.certified import FAMILIES, RULES, STRENGTHS
from hdverify.properties.new.inside_hypotheses import THEOREMS, TRIALS, _sample
from hdverify.properties.new.paper import NEW


@hv.figure(
    "new/figure-certified",
    r"Left: certified thresholds, with $\zeta = 3$ and $\gamma = 2$. Right: the relative error of "
    r"the floating-point $q^\star$ of a Gaussian mixture, against its certified enclosure.",
    paper=NEW,
    size=(9.5, 4.6),
)
def figure_certified(run: hv.Run, figure: Any) -> str:
    left, right = figure.subplots(1, 2)
    widest = 0.0
    for dashes, (family, build) in enumerate(FAMILIES.items()):
        rs = np.geomspace(0.05, STRENGTHS[family][-1], run.pick(quick=7, paper=20))
        for number, (name, rule) in enumerate(RULES.items()):
            low, high = np.transpose([hv.certify_threshold(build(r, features=rule)) for r in rs])
            widest = max(widest, (high / low - 1).max())
            label = f"{'mixture' if family == 'gm' else family}, {name} features"
            style = hv.plots.line(dashes) | hv.plots.marks(number)
            left.errorbar(rs, low, [0 * low, high - low], ms=3.5, label=label, **style)
    left.set(xscale="log", xlabel="signal strength $r$", ylabel=r"threshold $\kappa_\star$")
    left.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=7.5)

    distances = np.geomspace(1e-3, 10, 9)
    for number, r in enumerate((0.5, 2, 4)):
        model = hv.GaussianMixture(r)
        kappas = hv.threshold(model) * (1 + distances)
        ends = np.transpose([hv.certify_svm(model, kappa).q for kappa in kappas])
        least, most = np.sort(np.abs(hv.predict(model, kappas).q / ends - 1), axis=0)
        style = {"ms": 4, "label": f"$r = {r}$", **hv.plots.marks(number)}
        right.errorbar(distances, most, [most - least, 0 * most], **style)
    right.axhline(1e-8, color="0.4", linestyle="--", label="promised accuracy")
    right.set(xscale="log", yscale="log", ylim=(5e-17, 1e-6))
    right.set(xlabel=r"$\kappa / \kappa_\star - 1$", ylabel=r"relative error of $q^\star$")
    right.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return (
        "Bars are proved enclosures, not statistical intervals. On the left they are too small to "
        f"see: the widest is under $10^{{{np.floor(np.log10(widest)) + 1:.0f}}}$ of its threshold. "
        "Lines only join the points."
    )


@hv.figure(
    "new/figure-inside-hypotheses",
    r"The errors that Theorems II.3 and IV.1 bound, at $d = 2$, $a \propto (5, 1)$ and $R = 1.2$. "
    "The theorems apply only in the shaded range.",
    paper=NEW,
    size=(9.0, 4.0),
)
def figure_inside_hypotheses(run: hv.Run, figure: Any) -> str:
    unsolved = 0
    for axes, (name, theorem) in zip(figure.subplots(1, 2), THEOREMS.items(), strict=True):
        smaller = [theorem.m // 10**k for k in range(7, run.pick(quick=2, paper=1), -1)]
        samples = [_sample(run, theorem, m)[0] for m in smaller]
        label = "outside the hypotheses"
        unsolved += hv.plots.error_bars(axes, smaller, samples, estimate=hv.median, label=label)
        full = _sample(run, theorem, theorem.m, run.pick(quick=1, paper=TRIALS))[0]
        unsolved += int(np.isnan(full).sum())
        axes.plot([theorem.m] * len(full), full, "x", label="inside: each trial")
        axes.axhline(theorem.bound.error, color="k", label="the theorem's bound")
        axes.axvspan(theorem.m, 2e9, color="0.5", alpha=0.15, linewidth=0)
        axes.set(title=f"Theorem {name}: $r = {theorem.r}$", xscale="log", yscale="log")
        axes.set(xlim=(4, 2e9), xlabel="samples $m$", ylabel=theorem.error_tex)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return (
        f"Dots are medians of {TRIALS} trials, with 95% intervals; {unsolved} fits were unsolved. "
        r"The error of the $\ell_1$-SVM levels off at its bias for this $r$."
    )
