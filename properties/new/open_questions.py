"""Evidence by simulation on the questions that Section VI of Kolleck and Vybíral leaves open."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.new.paper import NEW

D = 20
TENTHS = (10, -10, 5, -5, 3)  # the nonzero entries of Section V's signal
SIGNAL = np.pad(TENTHS, (0, D - len(TENTHS))) / np.linalg.norm(TENTHS)
FEW, MANY = 200, 3200  # samples
LAWS = {  # of one feature, each with variance 1
    "Gaussian": lambda rng, shape: rng.standard_normal(shape),
    "Rademacher": lambda rng, shape: rng.choice([-1.0, 1.0], shape),
    "Student": lambda rng, shape: rng.standard_t(3, shape) / math.sqrt(3),
}

SOURCE = "On Kolleck and Vybíral, Section VI"
SETTING = (
    rf" The signal has Section V's five nonzeros in $d = {D}$, $R = \|a\|_1$, and the error is "
    r"$\|a - \hat a / \|\hat a\|_2\|_2$."
)
EVIDENCE = "Evidence at one signal and these sizes, not a theorem or a limit. "
EXPONENT = rf"the median exponent of the error in $m$, from $m = {FEW}$ to ${MANY}$,"


@hv.batched(floats=lambda m, **_: m * D, paired=("estimator", "r", "flip"))
def recovery(draws: hv.Draws, *, m: int, estimator: str, r: float, flip: float, law: str) -> Any:
    """The error from m samples with independent features, each label flipped with chance `flip`."""
    import torch

    features = np.array([LAWS[law](rng, (m, D)) for rng in draws.generators])
    flipped = np.array([rng.random(m) < flip for rng in draws.generators])
    X, y = (
        torch.as_tensor(data, device=draws.device)
        for data in (r * features, (features @ SIGNAL > 0) != flipped)
    )
    solver = {"l1": hv.solvers.l1_svm, "l1l2": hv.solvers.l1l2_svm}[estimator]
    fit = solver(X, y, radius=float(np.abs(SIGNAL).sum()))
    direction = fit.weights / fit.weights.norm(dim=1, keepdim=True)
    return (direction - X.new_tensor(SIGNAL)).norm(dim=1).where(fit.solved, math.nan)


def _errors(run: hv.Run, m: int, *, trials: int | None = None, **changes: Any) -> Any:
    setting = {"estimator": "l1", "r": 6, "flip": 0, "law": "Gaussian"} | changes
    return run.sample(recovery, trials=trials or run.pick(quick=64, paper=256), m=m, **setting)


def _exponent(run: hv.Run, **setting: Any) -> hv.Estimate:
    """Each trial gives one slope in logarithms, from two independent data sets."""
    ratios = _errors(run, MANY, **setting) / _errors(run, FEW, **setting)
    return hv.median(np.log(ratios) / math.log(MANY / FEW))


def _factor(run: hv.Run, **change: Any) -> hv.Estimate:
    return hv.median(_errors(run, MANY, **change) / _errors(run, MANY))


def _between(estimate: hv.Estimate, low: float, high: float, label: str) -> Iterator[hv.Evidence]:
    yield hv.at_least(estimate, low, label)
    yield hv.at_most(estimate, high, label)


@hv.claim(
    "new/error-scaling",
    rf"For the $\ell_1$-SVM at $r = 6$, {EXPONENT} is between $-0.75$ and $-0.45$. For the "
    r"$\ell_{1,2}$-SVM at $r = 0.75$ it is between $-0.7$ and $-0.4$." + SETTING,
    paper=NEW,
    source=SOURCE,
    kind="extension",
    cases=[{"estimator": "l1"}, {"estimator": "l1l2"}],
    note=EVIDENCE + r"Theorems II.3 and IV.1 give no better than $m^{-1/4}$, and only for $r$ "
    r"above 4. At a fixed $r$ the $\ell_1$-SVM is biased, so its error must level off at some "
    "larger $m$, as the figure shows for $r = 0.75$.",
)
def error_scaling(run: hv.Run, estimator: str) -> Iterator[hv.Evidence]:
    r, low, high = {"l1": (6, -0.75, -0.45), "l1l2": (0.75, -0.7, -0.4)}[estimator]
    exponent = _exponent(run, estimator=estimator, r=r)
    yield from _between(exponent, low, high, "Exponent of the error in $m$")


@hv.claim(
    "new/label-flips",
    rf"With each label flipped with probability 0.1, the $\ell_1$-SVM at $r = 6$ still improves: "
    rf"{EXPONENT} is between $-0.65$ and $-0.35$. At $m = {MANY}$ flips multiply the error by a "
    "median factor between 2.5 and 5." + SETTING,
    paper=NEW,
    source=SOURCE,
    kind="extension",
    note=EVIDENCE + "A flipped label costs more as the estimate grows, so the estimate shrinks. "
    r"It leaves the boundary of the $\ell_1$ ball, and the constraint no longer makes it sparse.",
)
def label_flips(run: hv.Run) -> Iterator[hv.Evidence]:
    yield from _between(_exponent(run, flip=0.1), -0.65, -0.35, "Exponent of the error in $m$")
    yield from _between(_factor(run, flip=0.1), 2.5, 5, "Factor on the error")


@hv.claim(
    "new/heavy-tails",
    r"Independent features from Student's law with 3 degrees of freedom, scaled to variance $r^2$, "
    rf"change the error of the $\ell_1$-SVM at $r = 6$ and $m = {MANY}$ by a median factor between "
    "2/3 and 3/2." + SETTING,
    paper=NEW,
    source=SOURCE,
    kind="extension",
    note=EVIDENCE
    + "This law is not invariant under rotations, so a bias may show at a larger $m$.",
)
def heavy_tails(run: hv.Run) -> Iterator[hv.Evidence]:
    yield from _between(_factor(run, law="Student"), 2 / 3, 3 / 2, "Factor on the error")


@hv.claim(
    "new/rademacher",
    r"With Rademacher features the labels do not determine the signal, and the $\ell_{1,2}$-SVM at "
    rf"$r = 2$ stalls: {EXPONENT} is between $-0.15$ and $0.15$." + SETTING,
    paper=NEW,
    source=SOURCE,
    kind="extension",
    note="The first part is exact, and holds for every estimator and every $m$: on one of the two "
    "signals, its mean error is at least half their distance. The exponent is evidence at one "
    "signal and these sizes.",
)
def rademacher(run: hv.Run) -> Iterator[hv.Evidence]:
    twin = np.array([*TENTHS[:-1], 9])
    signs = np.array(list(itertools.product((-1, 1), repeat=len(TENTHS))))
    distance = np.linalg.norm(SIGNAL[: len(twin)] - twin / np.linalg.norm(twin))
    yield hv.exactly(
        bool(((signs @ TENTHS) * (signs @ twin) > 0).all()),
        f"With 0.9 for its entry 0.3, the signal moves by {distance:.3f} and gives the same label "
        f"to all {len(signs)} patterns of signs",
    )
    exponent = _exponent(run, estimator="l1l2", r=2, law="Rademacher")
    yield from _between(exponent, -0.15, 0.15, "Exponent of the error in $m$")


_PANELS: dict[str, dict[str, dict[str, Any]]] = {
    "Scaling with $m$": {
        r"$\ell_1$, $r = 6$": {},
        r"$\ell_1$, $r = 0.75$": {"r": 0.75},
        r"$\ell_{1,2}$, $r = 0.75$": {"r": 0.75, "estimator": "l1l2"},
    },
    r"Label flips: $\ell_1$, $r = 6$": {
        f"{flip:.0%} flipped": {"flip": flip} for flip in (0, 0.02, 0.1, 0.3)
    },
    r"Law of the features: $\ell_{1,2}$, $r = 2$": {
        law: {"law": law, "r": 2, "estimator": "l1l2"} for law in LAWS
    },
}


@hv.figure(
    "new/figure-open-questions",
    "The error against the number of samples." + SETTING,
    paper=NEW,
    source=SOURCE,
    size=(10.0, 3.8),
)
def figure_open_questions(run: hv.Run, figure: Any) -> str:
    ms = run.pick(quick=[FEW, 800, MANY], paper=[FEW, 800, MANY, 12800])
    trials, unsolved = run.pick(quick=12, paper=64), 0
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for axes, (title, curves) in zip(panels, _PANELS.items(), strict=True):
        for number, (label, setting) in enumerate(curves.items()):
            samples = [_errors(run, m, trials=trials, **setting) for m in ms]
            style = {"label": label, "linestyle": "-", **hv.plots.marks(number)}
            unsolved += hv.plots.error_bars(axes, ms, samples, estimate=hv.median, **style)
        axes.plot(ms, 0.05 * np.sqrt(FEW / np.array(ms)), ":", color="0.4", label="slope $-1/2$")
        axes.set(title=title, xscale="log", yscale="log", xlabel="samples $m$")
        axes.set_xticks(ms, [str(m) for m in ms])
        axes.set_xticks([], minor=True)
        axes.legend(loc="lower left")
    panels[0].set(ylabel="median error", ylim=(0.001, 1))
    return (
        f"Medians of {trials} trials with 95% intervals; {unsolved} fits were unsolved. Student's "
        "law has 3 degrees of freedom. This is evidence at one signal, and proves nothing."
    )
