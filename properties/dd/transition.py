"""Sections 3.1 and 3.2: the kappa at which the data become separable."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.dd import printed
from hdverify.properties.dd.paper import (
    ABOVE,
    BELOW,
    ERROR,
    NAMES,
    NONNEGATIVE,
    PAPER,
    REAL,
    SAMPLED,
    Findings,
    build,
    g,
)
from hdverify.properties.dd.printed import Setting


@hv.claim(
    "dd/eq-14",
    r"The library's $V$ is $GY$ in the logistic model, with $Y$ of (13), and $G + s$ in the "
    r"mixture. Checked on the first four moments of $X = H + 2V$, and on $\mathbb{E}[VX]$.",
    paper=PAPER,
    source="(13) and (14)",
    cases=BELOW + ABOVE,
)
def eq_14(run: hv.Run, kappa: float, **setting: Any) -> Findings:
    paper = Setting(kappa=kappa, **setting)
    x, weights, v, _ = hv.MarginLaw(build(**setting), paper.s).projected(mu=2, alpha=1)
    values, masses = paper.V
    moments = [masses @ scipy.stats.norm.moment(k, loc=2 * values) for k in (1, 2, 3, 4)]
    ours = [weights @ x**k for k in (1, 2, 3, 4)]
    yield hv.equal(ours, moments, "The library's moments, and those of (14)", error=ERROR)
    label = r"$\mathbb{E}[VX]$, in the library and by (14)"
    yield hv.equal(weights @ (v * x), masses @ (2 * values**2), label, error=ERROR)


@hv.claim(
    "dd/eq-15",
    r"The library's threshold function is $g(\kappa) = \min_t \mathbb{E}(H + tV)_-^2$, and its "
    r"threshold solves $g(\kappa) = \kappa$.",
    paper=PAPER,
    source="(15)",
    cases=SAMPLED,
)
def eq_15(run: hv.Run, **setting: Any) -> Findings:
    def printed_g(kappa: float) -> float:
        return printed.least(Setting(kappa=kappa, **setting).objective, 0, 10)[1]

    model, kappas = build(**setting), (0.05, 0.5, 2)
    ours, theirs = [g(model, k) for k in kappas], [printed_g(k) for k in kappas]
    yield hv.equal(ours, theirs, r"The library's $g$ at 0.05, 0.5 and 2, and (15)", error=ERROR)
    star = hv.threshold(model)
    yield hv.equal(printed_g(star), star, r"$g(\kappa_\star)$, and $\kappa_\star$", error=ERROR)


@hv.batched(floats=lambda n, **_: 2 * n * n)
def features_needed(draws: hv.Draws, n: int, model: str, r: float, **rule: float) -> Any:
    """The least p for which the first p features separate one data set, by bisection.

    The first p entries of eta_0 have the norm s(p/n), and its last stands for all beyond n.
    """
    X, chance = draws.normal(n, n + 1), draws.uniform(n)
    squares = printed.strength(r, np.arange(n + 1) / n, **rule) ** 2
    eta_0 = X.new_tensor(np.sqrt(np.diff([*squares, r**2])))
    y = 2 * (chance < (0.5 if model == "gm" else (X @ eta_0).sigmoid())).double() - 1
    if model == "gm":
        X += y[..., None] * eta_0
    too_few, enough = X.new_zeros(len(X)), X.new_full((len(X),), n)
    while (unsettled := enough - too_few > 1).any():
        middle = (too_few + enough) // 2
        for p in middle[unsettled].unique().tolist():
            at = unsettled & (middle == p)
            found = hv.solvers.separability(X[at, :, : int(p)], y[at])
            too_few[at] = too_few[at].where(found.separable, p)
            enough[at] = enough[at].where(~found.separable, p).where(found.solved, math.nan)
    return enough


@hv.claim(
    "dd/prop-3.1",
    r"As $n$ grows, the data are separable for $\kappa \gt \kappa_\star$ and not for $\kappa \lt "
    r"\kappa_\star$, where $g(\kappa_\star) = \kappa_\star$. Checked on the least number $p$ of "
    r"features that separate a data set: the mean of $p/n$ tends to $\kappa_\star$, and its mean "
    r"squared distance from $\kappa_\star$ to 0.",
    paper=PAPER,
    source="Proposition 3.1",
    kind="result",
    cases=[SAMPLED[1], SAMPLED[2]],
    note=r"The settings are from Figures 3 and 4. The signal is spread over the features as the "
    r"rule says, so $s$ grows with $p$. The thresholds are 0.383 and 0.368, where $s = r$ would "
    r"give 0.099 and 0.048. The transition is put at $p - 1/2$, between the last number that "
    "fails and the first that separates.",
)
def prop_3_1(run: hv.Run, **setting: Any) -> Findings:
    size, trials = run.pick(quick=(64, 3000), paper=(128, 10000))
    error, spread = run.pick(quick=(0.025, 0.0016), paper=(0.01, 0.0005))
    n, star = run.size(size), hv.threshold(build(**setting))
    kappa = (run.sample(features_needed, trials=trials, n=n, **setting) - 0.5) / n
    centre, distance = hv.mean(kappa), hv.mean((kappa - star) ** 2)
    label = f"The transition in the {NAMES[setting['model']]}"
    yield hv.tends_to(centre, star, label, n=n, tolerance=error, allowance=error / 6, rate=1)
    label = r"Its mean squared distance from $\kappa_\star$"
    yield hv.tends_to(distance, 0, label, n=n, tolerance=spread, allowance=spread / 5, rate=1)


@hv.claim(
    "dd/training-error-below",
    "Below the threshold the training error does not vanish. That of the ML estimate tends to "
    r"$P(\mu V + \alpha H \lt -\lambda/2)$, which is positive, for the solution of (17).",
    paper=PAPER,
    source="After Proposition 3.1",
    cases=BELOW[1:3],
    note="The paper gives no value, so this one is ours: a fitted margin behaves like the prox of "
    r"$\mu V + \alpha H$, which is negative below $\lambda\ell'(0) = -\lambda/2$.",
)
def training_error_below(run: hv.Run, kappa: float, **setting: Any) -> hv.Evidence:
    model, n = build(**setting), run.size(400)
    fit, (v, masses) = hv.predict(model, kappa), Setting(kappa=kappa, **setting).V
    limit = masses @ printed.Q((fit.mu * v + fit.lam / 2) / fit.alpha)
    errors = hv.mean(run.simulate(model, kappa, n=n, trials=128).training_error)
    return hv.tends_to(errors, limit, "The training error", n=n, tolerance=0.06, rate=1)


eq_16 = hv.formula(
    "dd/eq-16",
    "E[neg(H + t*(G + s))^2] == E[neg(G*sqrt(1 + t^2) + t*s)^2]"
    " == (1 + t^2 + t^2*s^2)*Q(z) - t*s*sqrt(1 + t^2)*phi(-z)",
    where={"t": REAL, "s": NONNEGATIVE},
    normal=["G", "H"],
    let={"z": "t*s/sqrt(1 + t^2)"},
    words="For the Gaussian mixture, the objective of (15) has a closed form:",
    paper=PAPER,
    source="(16)",
    expect="proved",
)
