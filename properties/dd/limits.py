"""How Propositions 3.2 and 3.3 are set against simulation."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import NAMES, Findings, build

# The relative error that a test rules out in each limit.
TOLERANCES = {
    "quick": {"risk": 0.01, "cosine": 0.015, "norm": 0.015},
    "paper": {"risk": 0.0025, "cosine": 0.004, "norm": 0.004},
}
METHOD = (
    "The settings are from Figures 3 and 5, with $s \\lt r$. They lie well away from the "
    "threshold, where a sample buys most precision, and are simulated without drawing the matrix. "
    "Means over the trials are extrapolated in $1/n$."
)


def limits_hold(run: hv.Run, n: int, trials: int, kappa: float, **setting: Any) -> Findings:
    """The simulated risk, cosine and norm tend to the predicted ones."""
    model = build(**setting)
    fits, limits = (
        run.simulate(model, kappa, n=n, trials=trials, method="lazy"),
        hv.predict(model, kappa),
    )
    for name, field in (("risk", "risk"), ("cosine", "cosine"), ("norm", "q")):
        tolerance = TOLERANCES[run.profile][name]
        yield hv.tends_to(
            hv.mean(getattr(fits, field)),
            getattr(limits, field),
            f"The {name} in the {NAMES[setting['model']]}",
            n=n,
            tolerance=tolerance,
            allowance=0.15 * tolerance,
            rate=1,
        )


def distance_shrinks(run: hv.Run, sizes: Sequence[int], kappa: float, **setting: Any) -> Findings:
    """A trial that falls on the other side of the threshold counts as infinitely far."""
    model = build(**setting)
    limit, distances = hv.predict(model, kappa), {}
    for n in sizes:
        fits = run.simulate(model, kappa, n=n, trials=128)
        distance = np.hypot(fits.mu - limit.mu, fits.alpha - limit.alpha) / limit.q
        astray = fits.solved & (fits.separable != (limit.regime == "svm"))
        distances[n] = hv.median(np.where(astray, math.inf, distance))
    for small, large in itertools.pairwise(sizes):
        label = f"The relative distance at $n = {large}$, and at {small}"
        yield hv.less(distances[large], distances[small], label)
