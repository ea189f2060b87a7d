"""The primary and auxiliary problems of the SVM: the CGMT, and Appendix C.1."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.max_margin import l_bar
from hdverify.properties.dd.paper import PAPER, Findings, build

if TYPE_CHECKING:
    from torch import Tensor

MODEL = hv.Logistic(2)
SMALL = {"n": 12, "p": 12, "gamma": 4}
BOUNDED = (
    r"for the SVM's problems (61) and (64) with $n = p = 12$, $\Gamma = 4$ and $R = 2$, under the "
    "logistic model with $s = r = 2$."
)


def l_n(alpha: Any, mu: Any, g: Tensor, v: Tensor, h_norm: Tensor) -> Tensor:
    """L_n of Appendix C.1, one value a trial. v holds the y_i w_i."""
    shortfall = (alpha * g + mu * v - 1).clamp(max=0).norm(dim=-1, keepdim=True)
    return (shortfall - alpha * h_norm) / math.sqrt(g.shape[-1])


def auxiliary_data(draws: hv.Draws, n: int, p: int) -> tuple[Tensor, Tensor, Tensor]:
    X, y = hv.draw_data(draws, MODEL, n=n, p=1)
    return draws.normal(n), y * X[..., 0], draws.normal(p - 1).norm(dim=1, keepdim=True)


def golden_minimum(function: Callable[[Tensor], Tensor], low: Tensor, high: Tensor) -> Tensor:
    """The least value of a convex function on [low, high], for each trial."""
    ratio = (math.sqrt(5) - 1) / 2
    best = low + ratio * (high - low)
    value = function(best)
    for _ in range(30):
        other = low + high - best
        rival = function(other)
        best, worse = other.where(rival < value, best), best.where(rival < value, other)
        low, high = worse.where(worse < best, low), high.where(worse < best, worse)
        value = value.minimum(rival)
    return value


@hv.batched(floats=lambda n, p, **_: n * p)
def costs(draws: hv.Draws, n: int, p: int, gamma: float) -> dict[str, Tensor]:
    """Both optimal costs. They are at most gamma, so a radius of its root never binds."""
    X, y = hv.draw_data(draws, MODEL, n=n, p=p)
    Z = y[..., None] * X / math.sqrt(n)
    K, one = Z @ Z.mT / 2, 1 / math.sqrt(n)
    # The dual of (61) is the greatest one sum(u) - u K u / 2 over u >= 0 with |u| <= gamma.
    rate = 1 / K.norm(dim=(1, 2))[:, None, None]
    u = ahead = K.new_zeros(len(K), n, 1)
    for k in range(1500):
        new = (ahead + rate * (one - K @ ahead)).clamp(min=0)
        new *= (gamma / new.norm(dim=1, keepdim=True)).clamp(max=1)
        ahead, u = new + (k % 150) / (k % 150 + 3) * (new - u), new
    penalty = (u * (K @ u)).sum(dim=(1, 2)) / 2
    lower = one * u.sum(dim=(1, 2)) - penalty
    upper = penalty + gamma * (one - K @ u).clamp(min=0).norm(dim=(1, 2))

    g, v, h_norm = auxiliary_data(draws, n, p)
    radius = h_norm.new_full(h_norm.shape, math.sqrt(gamma))

    def cost(alpha: Tensor, mu: Tensor) -> Tensor:  # (64)
        return gamma * l_n(alpha, mu, g, v, h_norm).clamp(min=0) + mu**2 + alpha**2

    auxiliary = golden_minimum(
        lambda alpha: golden_minimum(lambda mu: cost(alpha, mu), -radius, radius),
        0 * radius,
        radius,
    )
    return {"lower": lower, "upper": upper, "auxiliary": auxiliary[:, 0]}


def compare(run: hv.Run, event: Callable[[Any], Any]) -> hv.Evidence:
    found = run.sample(costs, trials=1024, **SMALL)
    low, high = event(found["lower"]), event(found["upper"])
    primary = hv.probability(np.where(low == high, low, np.nan))  # unsolved where they disagree
    auxiliary = hv.probability(event(found["auxiliary"]))
    return hv.at_most(primary, auxiliary.times(2), "The two sides", tolerance=0.02)


@hv.claim(
    "dd/cgmt-eq-25",
    r"$P(\Phi \lt c) \le 2 P(\phi \lt c)$, " + BOUNDED,
    paper=PAPER,
    source="(25)",
    cases=[{"c": c} for c in (1.0, 1.5, 2.0)],
)
def eq_25(run: hv.Run, c: float) -> hv.Evidence:
    return compare(run, lambda cost: cost < c)


@hv.claim(
    "dd/cgmt-eq-26",
    r"$P(\lvert \Phi - \nu \rvert \gt t) \le 2 P(\lvert \phi - \nu \rvert \gt t)$, " + BOUNDED,
    paper=PAPER,
    source="(26)",
    cases=[{"nu": 1.5, "t": 0.5}, {"nu": 1.5, "t": 1.0}, {"nu": 1.0, "t": 1.0}],
)
def eq_26(run: hv.Run, nu: float, t: float) -> hv.Evidence:
    return compare(run, lambda cost: abs(cost - nu) > t)


GRID = [(alpha, mu) for alpha in (0.1, 0.5, 1, 2) for mu in (-2, -1, 0, 1, 2)]


@hv.batched(floats=lambda n, p: 5 * n + p)
def on_grid(draws: hv.Draws, n: int, p: int) -> Tensor:
    import torch

    data = auxiliary_data(draws, n, p)
    return torch.cat([l_n(alpha, mu, *data) for alpha, mu in GRID], dim=1)


@hv.claim(
    "dd/eq-66",
    r"$L_n$ tends to $\bar L$, uniformly on compact sets: on a grid of 20 points in "
    r"$[0.1, 2] \times [-2, 2]$, the largest distance falls as n grows, and is below 0.05 at n = "
    r"16000.",
    paper=PAPER,
    source="(66)",
    controls=[hv.Control("kappa 10% too large", factor=1.1)],
)
def eq_66(run: hv.Run, factor: float = 1) -> Findings:
    V, kappa = hv.MarginLaw(build("logistic", 2), 2), 0.5
    limits = np.array([l_bar(V, factor * kappa, alpha, mu) for alpha, mu in GRID])
    small, large = (
        hv.median(
            np.abs(run.sample(on_grid, trials=64, n=n, p=round(kappa * n)) - limits).max(axis=1)
        )
        for n in (run.size(1000), run.size(16000))
    )
    yield hv.less(large, small, "The largest distance at n = 16000, and at n = 1000")
    yield hv.less(large, 0.05, "At n = 16000")
