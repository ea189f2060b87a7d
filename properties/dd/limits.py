"""Propositions 3.1 to 3.3 against simulation."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import PAPER, Findings, build

# The relative error that a test rules out in the risk, and in any other limit.
FINE = {"quick": (0.01, 0.02), "paper": (0.002, 0.005)}  # at the named settings
COARSE = {"quick": (0.09, 0.15), "paper": (0.03, 0.06)}  # at those of the figures
THRESHOLD = {"quick": 0.05, "paper": 0.02}
RATE = 1  # a median's bias is of the order of the variance, 1/n


@hv.batched(floats=lambda n, p, **_: n * p)
def separable(draws: hv.Draws, model: hv.Model, n: int, p: int) -> Any:
    found = hv.solvers.separability(*hv.draw_data(draws, model, n=n, p=p))
    return found.separable.double().where(found.solved, math.nan)


def chance(run: hv.Run, model: hv.Model, n: int, p: int, trials: int) -> hv.Estimate:
    return hv.probability(run.sample(separable, trials=trials, model=model, n=n, p=p))


TRANSITIONS: list[dict[str, Any]] = [{"model": "logistic", "r": 1}, {"model": "gm", "r": 0.5}]
MISPLACED = [
    hv.Control(
        f"threshold {size:.0%} too {side} for {setting['model']}, r = {setting['r']}",
        at=setting,
        profile=profile,
        moved=sign * size,
    )
    for (profile, size), setting in itertools.product(THRESHOLD.items(), TRANSITIONS)
    for side, sign in (("high", 1), ("low", -1))
]


@hv.claim(
    "dd/prop-3.1",
    r"Data are separable for $\kappa \gt \kappa_\star$ and not for $\kappa \lt \kappa_\star$, as n "
    r"grows. At finite n: more than half of all data sets are separable just above $\kappa_\star$, "
    "fewer just below it, and the window between narrows with n.",
    paper=PAPER,
    source="Proposition 3.1",
    kind="result",
    cases=[{**s, "side": side} for s in TRANSITIONS for side in ("above", "below", "window")],
    note="Just above and below means by half of the planted error. The other half is left to "
    "finite n.",
    controls=MISPLACED,
)
def prop_3_1(run: hv.Run, side: str, moved: float = 0, **setting: Any) -> Findings:
    model, tolerance = build(**setting), THRESHOLD[run.profile]
    star = hv.threshold(model) * (1 + moved)
    if side == "window":
        for compare, ratio in ((hv.greater, 1.1), (hv.less, 0.9)):
            large, small = (chance(run, model, n, round(ratio * star * n), 256) for n in (200, 25))
            yield compare(
                large, small, f"P(separable) at {ratio} times the threshold, n = 200 and 25"
            )
        return
    n, sign = run.size(run.pick(quick=250, paper=400)), 1 if side == "above" else -1
    p = round(star * (1 + sign * tolerance / 2) * n)
    label = f"P(separable) at n = {n} and kappa = {p / n:.4f}, with the threshold at {star:.4f}"
    share = chance(run, model, n, p, run.pick(quick=256, paper=512))
    yield (hv.greater if sign > 0 else hv.less)(share, 0.5, label)


def observed(fits: hv.Simulation, name: str, *, svm: bool) -> Any:
    """A quantity in each trial. One that fell in the other regime counts as infinite."""
    values = np.hypot(fits.mu, fits.alpha) if name == "q" else getattr(fits, name)
    return np.where(fits.solved & (fits.separable != svm), math.inf, values)


def limits_hold(
    run: hv.Run,
    quantities: Sequence[str],
    sizes: tuple[int, int],
    trials: int,
    kappa: float,
    wrong: tuple[str, float] = ("", 0),
    **setting: Any,
) -> Findings:
    """`sizes` holds n for a named setting and for a figure's. `wrong` is a planted error."""
    model = build(**setting)
    if isinstance(model.features, hv.AllFeatures):
        n, tolerances, allowed = run.size(sizes[0]), FINE[run.profile], 0.15
        fits = run.simulate(model, kappa, n=n, trials=trials, method="lazy")
    else:
        n, tolerances, allowed = run.size(sizes[1]), COARSE[run.profile], 0.3
        fits = run.simulate(model, kappa, n=n, trials=128, method="dense")
    limits = hv.predict(model, fits.kappa)
    for name in quantities:
        tolerance = tolerances[name != "risk"]
        yield hv.tends_to(
            hv.median(observed(fits, name, svm=limits.regime == "svm")),
            getattr(limits, name) * (1 + wrong[1] * (name == wrong[0])),
            name,
            n=n,
            tolerance=tolerance,
            allowance=allowed * tolerance,
            rate=RATE,
        )


def planted(named: Sequence[dict[str, Any]]) -> list[hv.Control]:
    """An error of the tolerance, of either sign, in each limit at each named setting."""
    return [
        hv.Control(
            f"{name} {100 * error:g}% too {side} for {setting['model']}",
            at=setting,
            profile=profile,
            wrong=(name, sign * error),
        )
        for profile, setting, name in itertools.product(FINE, named, ("risk", "mu", "alpha", "q"))
        for error in [FINE[profile][name != "risk"]]
        for side, sign in (("high", 1), ("low", -1))
    ]


ML = [{"model": "logistic", "r": 1.5, "kappa": 0.15}, {"model": "gm", "r": 0.5, "kappa": 0.2}]
SVM = [{"model": "logistic", "r": 5, "kappa": 2}, {"model": "gm", "r": 1, "kappa": 2}]
FIGURES = [{"model": "logistic", "r": 10, "gamma": 2}, {"model": "gm", "r": 2, "zeta": 3}]
SETTINGS = (
    "The first two settings have all of the signal in the features, and the finest tolerances. "
    "They lie well away from the threshold, where a sample buys most precision, and are simulated "
    "without drawing the matrix. The others are from Figures 1 and 4, and draw it. Medians are "
    "compared, since the norm has a heavy tail."
)


@hv.claim(
    "dd/prop-3.2",
    r"Below the threshold, the ML estimate's $\mu$ and $\alpha$ tend to the solution of (17), its "
    r"risk to $P(\mu V + \alpha H \lt 0)$, and its cosine to $s\mu/(r\sqrt{\mu^2 + \alpha^2})$.",
    paper=PAPER,
    source="Proposition 3.2",
    kind="result",
    cases=ML + [{**setting, "kappa": 0.2} for setting in FIGURES],
    note=SETTINGS,
    controls=planted(ML),
)
def prop_3_2(run: hv.Run, **setting: Any) -> Findings:
    sizes, trials = run.pick(quick=((4000, 600), 96), paper=((16000, 1500), 384))
    return limits_hold(run, ["mu", "alpha", "q", "risk", "cosine"], sizes, trials, **setting)


@hv.claim(
    "dd/prop-3.3",
    r"Above the threshold, the SVM's norm tends to $q^\star$, its cosine to $\rho^\star s/r$, and "
    r"its risk to $P(\rho^\star V + \sqrt{1 - \rho^{\star 2}} H \lt 0)$.",
    paper=PAPER,
    source="Proposition 3.3",
    kind="result",
    cases=SVM + [{**setting, "kappa": 1} for setting in FIGURES],
    note=SETTINGS,
    controls=planted(SVM),
)
def prop_3_3(run: hv.Run, **setting: Any) -> Findings:
    sizes, trials = run.pick(quick=((1000, 200), 48), paper=((4000, 600), 192))
    return limits_hold(run, ["q", "mu", "alpha", "risk", "cosine"], sizes, trials, **setting)


def distance_shrinks(run: hv.Run, sizes: Sequence[int], kappa: float, **setting: Any) -> Findings:
    model = build(**setting)
    limit, distances = hv.predict(model, kappa), {}
    for n in sizes:
        fits = run.simulate(model, kappa, n=n, trials=128)
        mu, alpha = (observed(fits, name, svm=limit.regime == "svm") for name in ("mu", "alpha"))
        distances[n] = np.hypot(mu - limit.mu, alpha - limit.alpha) / limit.q
    for small, large in itertools.pairwise(sizes):
        label = f"The relative distance at n = {large}, and at {small}"
        yield hv.less(hv.median(distances[large]), hv.median(distances[small]), label)


@hv.claim(
    "dd/prop-3.2-finite-size",
    r"The median distance of the ML estimate's $(\mu, \alpha)$ from its limit shrinks as n grows.",
    paper=PAPER,
    source="Proposition 3.2",
    cases=[{"model": "logistic", "r": 1, "kappa": 0.2}, {"model": "gm", "r": 0.5, "kappa": 0.2}],
)
def finite_size_ml(run: hv.Run, **setting: Any) -> Findings:
    return distance_shrinks(run, (40, 160, 640), **setting)


@hv.claim(
    "dd/prop-3.3-finite-size",
    r"The median distance of the SVM's $(\mu, \alpha)$ from its limit shrinks as n grows.",
    paper=PAPER,
    source="Proposition 3.3",
    cases=[{"model": "logistic", "r": 5, "kappa": 1}, {"model": "gm", "r": 1.2, "kappa": 1}],
)
def finite_size_svm(run: hv.Run, **setting: Any) -> Findings:
    return distance_shrinks(run, (12, 50, 200), **setting)


@hv.claim(
    "dd/gm-prior",
    "For the Gaussian mixture, the limits do not depend on the prior of the classes.",
    paper=PAPER,
    source="After (18)",
    cases=[{"prior": prior, "kappa": kappa} for prior in (0.02, 0.9) for kappa in (0.1, 1)],
)
def gm_prior(run: hv.Run, prior: float, kappa: float) -> hv.Evidence:
    n = run.size(200)
    fits = run.simulate(hv.GaussianMixture(1, prior=prior), kappa, n=n, trials=64)
    limit = float(hv.predict(hv.GaussianMixture(1), kappa).risk)
    return hv.tends_to(
        hv.median(fits.risk), limit, "risk", n=n, tolerance=0.06, allowance=0.02, rate=RATE
    )
