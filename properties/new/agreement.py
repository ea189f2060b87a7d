"""How the claims on this page set a prediction against simulation, or a known answer."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

import hdverify as hv

Findings = Iterator[hv.Evidence]
ALLOWANCE = 1 / 8  # of a tolerance, for the part of a bias that does not fall like 1/n
LABELS = {
    "mu": r"$\mu$",
    "alpha": r"$\alpha$",
    "q": r"$\|w\|_2$",
    "risk": "risk",
    "excess_risk": "excess risk",
    "risk_plus": "risk on the label $+1$",
    "risk_minus": "risk on the label $-1$",
    "intercept": "intercept",
    "nonzero": "share of nonzero weights",
}
predicted = cache(hv.predict)  # a check is run again each time that its trials double


def tied(found: Any, known: Any, label: str, accuracy: float = 1e-8) -> hv.Evidence:
    """Two computations of the same numbers agree, relative to the largest of them."""
    if np.isnan(found).any() or np.isnan(known).any():
        return hv.undecided(f"{label}: a fit was not solved")
    return hv.equal(found, known, label, error=accuracy * float(np.abs(known).max()))


def agreement(
    run: hv.Run, problem: hv.Problem, kappa: float, n: int, **tolerances: float
) -> Findings:
    """Each named quantity tends to its prediction, and not to one wrong by its tolerance."""
    n = run.size(n)
    fits = run.simulate(problem, kappa, n=n, trials=128)
    return medians_tend(vars(fits), predicted(problem, float(fits.kappa)), n, **tolerances)


def medians_tend(
    fits: Mapping[str, Any], limits: hv.Prediction, n: int, **tolerances: float
) -> Findings:
    for name, tolerance in tolerances.items():
        median, limit = hv.median(fits[name]), getattr(limits, name)
        label, allowance = f"Simulated and predicted {LABELS[name]}", ALLOWANCE * tolerance
        yield hv.tends_to(
            median, limit, label, n=n, tolerance=tolerance, allowance=allowance, rate=1
        )


def transition(event: str, trials_at: Callable[[float], Any], margin: float) -> Findings:
    """The event is the rule just below a boundary, and the exception just above it.

    `trials_at(ratio)` says in which trials it occurs, at that multiple of the boundary.
    """
    for compare, ratio in ((hv.greater, 1 - margin), (hv.less, 1 + margin)):
        label = f"The chance of {event} at {ratio:g} times the boundary"
        yield compare(hv.probability(trials_at(ratio)), 0.5, label)


def misplaced(error: float) -> list[hv.Control]:
    return [
        hv.Control(f"a boundary too {side} by {100 * error:g}%", moved=factor)
        for side, factor in (("high", 1 + error), ("low", 1 - error))
    ]


def descents(run: hv.Run, panels: Mapping[str, Any], problems: Mapping[str, hv.Problem]) -> str:
    """Draw each panel's quantity against kappa for every problem, and say how."""
    n, trials = run.pick(quick=(200, 32), paper=(400, 64))
    kappas, unsolved = [0.04, 0.1, 0.2, 0.3, 0.5, 0.8, 1.2, 2, 3], 0
    for number, (label, problem) in enumerate(problems.items()):
        limits, marks = hv.plots.curve(problem, 0.02, 3, points=40), hv.plots.marks(number)
        fits = run.simulate(problem, kappas, n=n, trials=trials)
        unsolved += int((~fits.solved).sum())
        for name, axes in panels.items():
            line = hv.plots.line(number, marked=True)
            axes.plot(limits.kappa, getattr(limits, name), label=label, **line)
            hv.plots.error_bars(axes, kappas, getattr(fits, name), estimate=hv.median, **marks)
            hv.plots.mark_threshold(axes, hv.threshold(problem), **hv.plots.line(number))
            axes.set(xscale="log", xlabel=r"$\kappa = p/n$")
            axes.set_xticks(ticks := [0.03, 0.1, 0.3, 1, 3], map(str, ticks))
    first = next(iter(panels.values()))
    first.figure.legend(*first.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return (
        "Curves are the theory, and vertical lines the thresholds. Marks are medians of "
        f"{trials} trials at $n = {n}$, with 95% intervals; {unsolved} fits were unsolved."
    )
