"""Appendices A and B: the Gaussian min-max comparisons, and their extension to unbounded sets."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.auxiliary import MODEL, auxiliary_data, l_n
from hdverify.properties.dd.paper import PAPER

if TYPE_CHECKING:
    from torch import Tensor

SMALL = {"n": 12, "p": 12, "gamma": 4}
BOUNDED = (
    r"for the SVM's problems (61) and (64) with $n = p = 12$, $\Gamma = 4$ and $R = 2$, under the "
    "logistic model with $s = r = 2$."
)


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
    low, high, auxiliary = (event(found[name]) for name in ("lower", "upper", "auxiliary"))
    if auxiliary.mean() >= 1 / 2:
        return hv.says_nothing("The bound is at least 1")
    primary = hv.probability(np.where(low == high, low, np.nan))  # unsolved where they disagree
    label = "The primary probability, and twice the auxiliary one"
    return hv.at_most(primary, hv.probability(auxiliary).times(2), label, tolerance=0.02)


@hv.claim(
    "dd/cgmt-eq-25",
    r"$P(\Phi \lt c) \le 2 P(\phi \lt c)$, " + BOUNDED,
    paper=PAPER,
    source="(25)",
    cases=[{"c": c} for c in (1.0, 1.5, 1.8)],
    note="The paper recalls (25) and (26) from earlier work. Each bound here is below 1.",
)
def eq_25(run: hv.Run, c: float) -> hv.Evidence:
    return compare(run, lambda cost: cost < c)


@hv.claim(
    "dd/cgmt-eq-26",
    r"$P(\lvert \Phi - \nu \rvert \gt t) \le 2 P(\lvert \phi - \nu \rvert \gt t)$, " + BOUNDED,
    paper=PAPER,
    source="(26)",
    cases=[{"nu": 2.0, "t": 0.9}, {"nu": 2.0, "t": 1.2}, {"nu": 1.0, "t": 1.5}],
    note="Each bound here is below 1.",
)
def eq_26(run: hv.Run, nu: float, t: float) -> hv.Evidence:
    return compare(run, lambda cost: abs(cost - nu) > t)


COST = r"For the cost $\phi_0 + G/\sqrt{n}$, which meets (41a) and (41b) with $\bar\phi = \phi_0$,"

eq_45a = hv.formula(
    "dd/eq-45a",
    "limit(P[phi_0 + G/sqrt(n) <= phi_0 + eps], n, inf) == 0",
    words=COST + " the event of (45a) occurs only finitely often, which requires:",
    where={"phi_0": [0, 1], "eps": [0, 1]},
    assume=["eps > 0"],
    normal=["G"],
    paper=PAPER,
    source="(45a)",
    expect="refuted",
    fault="misprint",
    note=r"(45a) restates (41a), but has $\bar\phi + \varepsilon$ for $\bar\phi - \varepsilon$. "
    r"No cost that converges to $\bar\phi$ can meet it. Appendix F applies it with the right sign, "
    "in (134a).",
)

corrected_45a = hv.formula(
    "dd/eq-45a-corrected",
    "P[phi_0 + G/sqrt(n) <= phi_0 - eps] <= exp(-n*eps^2/2)/2",
    words=COST + r" the event with $-\varepsilon$ has a probability that falls geometrically:",
    where={"phi_0": [0, 1], "eps": [0, 1], "n": [1, "inf"]},
    assume=["eps > 0"],
    normal=["G"],
    paper=PAPER,
    source="(45a)",
)

borel_cantelli = hv.formula(
    "dd/borel-cantelli-independence",
    "limit(P[U <= 1/k], k, inf) == 0; sum(P[U <= 1/k], k, 1, n) >= log(n + 1)",
    words=r"The probabilities of the events $U \le 1/k$ tend to 0, and their sum diverges:",
    where={"n": [1, "inf"]},
    integer=["n"],
    random={"U": "uniform(0, 1)"},
    control="sum(P[U <= 1/k^2], k, 1, n) >= log(n + 1)",
    paper=PAPER,
    source="Appendices B.2 and B.3",
    kind="extension",
    note="The events are nested, so almost surely only finitely many occur: the converse of the "
    "Borel-Cantelli lemma needs independence. This is no erratum. The proofs of Theorems A.1 and "
    "A.2 say that the auxiliary problems are drawn independently for each $n$, so the hypotheses "
    "(35), (36) and (38) must be read under that law, although the theorems do not repeat it.",
)
