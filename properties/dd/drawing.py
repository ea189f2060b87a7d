"""Theory and simulation against kappa, as the paper's figures set them side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.risk_curves import END, curve

Family = Mapping[str, hv.Model]
Panels = Sequence[tuple[Any, str]]  # axes, and the field that they show

LABELS = {
    "risk": "risk",
    "excess_risk": "excess risk",
    "cosine": "cosine similarity",
    "training_error": "training error",
    "mu": r"$\mu$",
    "alpha": r"$\alpha$",
}
KAPPA = r"$\kappa = p/n$"
KAPPAS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 1, 1.5, 2, 3)
HEAVY_TAILED = ("mu", "alpha")
THRESHOLDS = r"Each vertical line marks a threshold $\kappa_\star$."
FITS = (
    "Each data set is fitted by the limit of gradient descent: the SVM (9) if it is separable, and "
    "otherwise the ML estimate (10)."
)


@dataclass(frozen=True)
class Design:
    """How a figure is simulated: with n fixed, or with p fixed and n = p / kappa."""

    fixed: str
    paper: int
    quick: int
    near: tuple[float, ...]  # the multiples of the threshold that are simulated

    def settings(self, run: hv.Run, model: hv.Model) -> Iterator[dict[str, Any]]:
        """The pairing gives every method the same data at one point, and no two points the same."""
        size, trials = run.pick(quick=(self.quick, 64), paper=(self.paper, 500))
        near = hv.threshold(model) * np.array(self.near)
        kappas = [*near, *(k for k in KAPPAS if not 0.95 * near[0] < k < 1.05 * near[-1])]
        shapes = {(size, size * k) if self.fixed == "n" else (size / k, size) for k in kappas}
        for n, p in sorted({(round(n), round(p)) for n, p in shapes}):
            yield {"n": n, "p": p, "trials": trials, "pairing": f"{model}, {n} by {p}"}

    def simulate(self, run: hv.Run, model: hv.Model) -> list[hv.Simulation]:
        return [
            run.simulate(model, setting.pop("p") / setting["n"], **setting)
            for setting in self.settings(run, model)
        ]

    def describe(self, run: hv.Run, unsolved: int, marks: str = "means") -> str:
        full = f"500 trials at ${self.fixed} = {self.paper}$"
        quick = f"64 trials at ${self.fixed} = {self.quick}$ (the full size is {full})"
        return (
            f"Curves are the theory. {THRESHOLDS} Marks are {marks}, with 95% intervals, of "
            f"{run.pick(quick=quick, paper=full)}; {unsolved} fits were unsolved."
        )


FIXED_P = Design("p", paper=150, quick=60, near=(0.8, 0.9, 0.97, 1.03, 1.12))
FIXED_N = Design("n", paper=200, quick=100, near=(0.8, 0.95, 1.12))


def theory(panels: Panels, models: Family, *, marked: bool = False) -> None:
    for axes, name in panels:
        for number, (label, model) in enumerate(models.items()):
            if hasattr(p := curve(model), name):
                style = hv.plots.line(number, marked=marked)
                axes.plot(p.kappa, getattr(p, name), label=label, **style)
            if len(models) > 1:
                threshold(axes, hv.threshold(model), number)
            else:
                hv.plots.mark_threshold(axes, hv.threshold(model), label="threshold")
        axes.set(xlabel=KAPPA, ylabel=LABELS[name], xlim=(0, END + 0.05))
        if name in HEAVY_TAILED:
            axes.set(yscale="log", ylim=(0.03, 60))


def threshold(axes: Any, kappa: float, number: int) -> None:
    hv.plots.mark_threshold(axes, kappa, linewidth=0.7, **hv.plots.line(number))


def simulated(
    panels: Panels, kappas: Sequence[Any], fits: Sequence[Mapping[str, Any]], **style: Any
) -> None:
    for axes, name in panels:
        estimate = hv.median if name in HEAVY_TAILED else None
        hv.plots.error_bars(axes, kappas, [fit[name] for fit in fits], estimate=estimate, **style)


def compared(run: hv.Run, panels: Panels, models: Family, design: Design) -> str:
    """With one model the legend names theory and simulation, and otherwise the models."""
    alone, unsolved = len(models) == 1, 0
    theory(panels, models, marked=not alone)
    for number, model in enumerate(models.values()):
        fits = design.simulate(run, model)
        unsolved += sum(int((~fit.solved).sum()) for fit in fits)
        style = {"color": "C1", "label": "simulation"} if alone else hv.plots.marks(number)
        simulated(panels, [fit.kappa for fit in fits], list(map(vars, fits)), **style)
    legend(panels[0][0])
    marks = "means"
    if any(name in HEAVY_TAILED for _, name in panels):
        marks = r"means (for $\mu$ and $\alpha$, whose tails are heavy at the threshold, medians)"
    return f"{design.describe(run, unsolved, marks)} {FITS}"


def legend(axes: Any) -> None:
    """That of these axes, in one row above the figure, where it hides nothing."""
    handles, labels = axes.get_legend_handles_labels()
    axes.figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))
