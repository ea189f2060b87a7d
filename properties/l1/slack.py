"""Theorems II.3 and IV.1 beside practical simulations, far outside their hypothesis on m."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.l1.paper import L1, RADIUS, signal

D = 100
T = 8  # of Remark II.4.3: the probability is then above 0.95 for every d
SIZES = (25, 50, 100, 200, 400)
SETTING = f"at $m = {SIZES[-1]}$, for the classifier of Section V in $d = {D}$ dimensions"
OUTSIDE = (
    r"The hypotheses on $r$ and $\varepsilon$ hold, but that on $m$ does not, so no run here could "
    "refute the theorem. Where the hinge loss is zero, the estimate is one of many minimisers."
)


@dataclass(frozen=True)
class Theorem:
    """A bound, and the error that it bounds as a function of (c, c')."""

    estimator: str
    explicit: Callable[..., hv.SparseBound]
    error: Callable[[Any, Any], Any]
    trivial: float

    def bound(self, r: float, eps: float) -> hv.SparseBound:
        return self.explicit(d=D, radius=RADIUS, r=r, eps=eps, t=T)


def relative_distance(c: Any, c_perp: Any) -> Any:
    """(II.9), counted as infinite for an estimate that points away from a."""
    angle = np.arctan2(c_perp, c)
    return np.where(c <= 0, np.inf, 2 * np.sin(angle / 2) / np.cos(angle))[()]


def squared_distance(c: Any, c_perp: Any) -> Any:
    """(IV.5)."""
    return (1 - c) ** 2 + c_perp**2


THEOREMS = {
    "II.3": Theorem("l1", hv.l1_bound, relative_distance, math.inf),
    "IV.1": Theorem("l1l2", hv.l1l2_bound, squared_distance, 4),
}


def errors(run: hv.Run, theorem: Theorem, *, m: int, r: float) -> Any:
    trials = run.pick(quick=32, paper=128)
    found = run.simulate_sparse(signal(D), m=m, r=r, estimator=theorem.estimator, trials=trials)
    return theorem.error(found.c, found.c_perp)


def _below(run: hv.Run, theorem: Theorem, r: float, eps: float) -> Iterator[hv.Evidence]:
    bound, observed = theorem.bound(r, eps), errors(run, theorem, m=SIZES[-1], r=r)
    if bound.error >= theorem.trivial:
        yield hv.says_nothing(
            f"The bound is {bound.error:.3g}; no error exceeds {theorem.trivial}."
        )
        return
    median = hv.median(observed)
    yield hv.at_most(median, bound.error, "The median error against the bound")
    enough = (m for m in SIZES if (errors(run, theorem, m=m, r=r) <= bound.error).all())
    m = next(enough, None)
    yield hv.context(
        f"Outside the hypotheses: the theorem asks for {bound.samples:.2g} samples. The bound is "
        f"{bound.error / median.value:.3g} times the median error at $m = {SIZES[-1]}$. "
        + (
            f"Every trial met it at $m = {m}$, which is {bound.samples / m:.2g} times fewer."
            if m
            else "Some trial exceeded it at every $m$ that was tried."
        ),
        required=bound.samples,
        enough=m,
    )


@hv.claim(
    "l1/thm-ii.3-empirical",
    r"For $r = 6$ or 10 and admissible $\varepsilon \ge 0.01$, the median error of the "
    rf"$\ell_1$-SVM is below the bound of Remark II.4.2 already {SETTING}.",
    paper=L1,
    source="Theorem II.3",
    kind="extension",
    over={"r": hv.choices(10, 6), "eps": hv.reals(0.01, 0.18)},
    assume=lambda r, eps: THEOREMS["II.3"].bound(r, eps).admissible,
    examples=10,
    known=[{"r": 10, "eps": 0.01}],
    note=OUTSIDE,
)
def l1_below(run: hv.Run, r: float, eps: float) -> Iterator[hv.Evidence]:
    return _below(run, THEOREMS["II.3"], r, eps)


@hv.claim(
    "l1/thm-iv.1-empirical",
    r"For $r = 6$ or 10 and admissible $\varepsilon \ge 0.02$, the median error of the "
    rf"$\ell_{{1,2}}$-SVM is below the bound of Remark IV.2.1 already {SETTING}.",
    paper=L1,
    source="Theorem IV.1",
    kind="extension",
    over={"r": hv.choices(10, 6), "eps": hv.reals(0.02, 0.5)},
    assume=lambda r, eps: THEOREMS["IV.1"].bound(r, eps).admissible,
    examples=10,
    known=[{"r": 6, "eps": 0.02}],
    note=OUTSIDE,
)
def l1l2_below(run: hv.Run, r: float, eps: float) -> Iterator[hv.Evidence]:
    return _below(run, THEOREMS["IV.1"], r, eps)
