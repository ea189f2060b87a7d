"""An intercept, against simulation and a published table, and what it does under imbalance."""

import math
from functools import cache
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.new.agreement import (
    Findings,
    agreement,
    descents,
    misplaced,
    tied,
    transition,
)
from hdverify.properties.new.paper import NEW, extension

AWAY_FROM_ZERO = (
    "The domain keeps the intercept away from 0, where a relative error has no meaning."
)


@extension(
    "new/intercept",
    r"For the logistic model with an offset, at $\kappa = 1/4$, logistic regression with an "
    r"intercept and a ridge has a risk, $\mu$, $\alpha$ and intercept that tend to their "
    "predictions.",
    over={"r": hv.reals(2, 3), "offset": hv.reals(-3, -2), "ridge": hv.reals(0.05, 1)},
    examples=2,
    note=AWAY_FROM_ZERO,
)
def intercept(run: hv.Run, r: float, offset: float, ridge: float) -> Findings:
    problem = hv.Problem(hv.Logistic(r, offset=offset), ridge=ridge, intercept=True)
    return agreement(run, problem, 0.25, 192, risk=0.04, mu=0.07, alpha=0.07, intercept=0.07)


@extension(
    "new/class-weights",
    r"For an imbalanced mixture with $r = 0.7$, at $\kappa = 1/8$, logistic regression with an "
    r"intercept, a ridge and a weight on the rare class has a $\mu$, an $\alpha$ and a risk on "
    "each class that tend to their predictions.",
    over={"prior": hv.reals(0.2, 0.3), "weight": hv.reals(2.5, 3.5), "ridge": hv.reals(0.02, 0.1)},
    examples=2,
    note="These weights roughly balance the classes, so that neither risk is a far tail.",
)
def class_weights(run: hv.Run, prior: float, weight: float, ridge: float) -> Findings:
    model = hv.GaussianMixture(0.7, prior=prior)
    problem = hv.Problem(model, ridge=ridge, intercept=True, class_weights=(weight, 1))
    return agreement(run, problem, 1 / 8, 320, mu=0.07, alpha=0.07, risk_plus=0.07, risk_minus=0.07)


@extension(
    "new/hard-margin-intercept",
    r"For an imbalanced mixture, the hard-margin SVM with an intercept has a risk, a norm and an "
    r"intercept that tend to their predictions.",
    over={"r": hv.reals(0.5, 1), "prior": hv.reals(0.15, 0.2), "kappa": hv.reals(1, 2)},
    examples=2,
    note=r"No threshold is above $1/2$, so these data are separable. " + AWAY_FROM_ZERO,
)
def hard_margin(run: hv.Run, r: float, prior: float, kappa: float) -> Findings:
    problem = hv.Problem(hv.GaussianMixture(r, prior=prior), loss="hard-margin", intercept=True)
    return agreement(run, problem, kappa, 96, risk=0.07, q=0.07, intercept=0.07)


@hv.batched(floats=lambda n, **_: n * n)
def first_separable(draws: hv.Draws, model: hv.Model, n: int) -> Any:
    """p / n for the fewest features that separate n samples, by bisection. The first is signal."""
    import torch

    X, y = hv.draw_data(draws, model, n=n, p=n)
    fewer, enough = (X.new_full((len(X),), p) for p in (0, n))
    while (enough - fewer > 1).any():
        p = ((fewer + enough) / 2).ceil()
        used = torch.arange(int(p.nan_to_num().max()), device=X.device) < p[:, None, None]
        found = hv.solvers.separability(X[..., : used.shape[-1]] * used, y, intercept=True)
        fewer, enough = fewer.where(found.separable, p), p.where(found.separable, enough)
        enough = enough.where(found.solved, math.nan)
    return enough / n


@extension(
    "new/threshold-intercept",
    r"For the logistic model with an offset, the least $p/n$ at which a rule with an intercept "
    r"separates the data has a mean that tends to the predicted threshold.",
    over={"r": hv.reals(0.5, 2), "offset": hv.reals(1, 2)},
    examples=2,
    note="A larger offset would leave the smallest data sets with one class.",
)
def threshold(run: hv.Run, r: float, offset: float) -> Findings:
    model, n = hv.Logistic(r, offset=offset), run.size(96)
    least = hv.mean(run.sample(first_separable, trials=192, model=model, n=n))
    limit = hv.threshold(model, intercept=True)
    label = "Least separating $p/n$, and the threshold"
    yield hv.tends_to(least, limit, label, n=n, tolerance=0.07, allowance=0.01, rate=1)
    posed = hv.threshold(hv.Problem(model, intercept=True))
    yield tied(posed, limit, "The threshold of a problem with an intercept, and of its model")


@cache
def last_null(problem: hv.Problem) -> float:
    """The kappa up to which the prediction is w = 0, to within 0.001."""
    null, other = 0.0, 0.5
    while other - null > 0.002:
        kappa = (null + other) / 2
        try:
            null, other = (null, kappa) if hv.predict(problem, kappa).q else (kappa, other)
        except hv.Refusal:  # as it may be at the boundary, which the simulation then tests
            return kappa
    return (null + other) / 2


@extension(
    "new/hinge-null",
    r"On an imbalanced mixture with a weak signal, the soft-margin SVM with an intercept is "
    r"$w = 0$ and $b = -1$ up to a predicted $\kappa$. At $n = 320$ it is so for most data sets "
    r"10% below that $\kappa$, and for fewer than half 10% above it.",
    over={"r": hv.reals(0.1, 0.3), "prior": hv.reals(0.1, 0.2), "ridge": hv.reals(0.05, 1)},
    examples=2,
    controls=misplaced(0.2),
    note=r"A stronger signal, or more balance, takes that $\kappa$ to 0.",
)
def hinge_null(run: hv.Run, r: float, prior: float, ridge: float, moved: float = 1) -> Findings:
    model = hv.GaussianMixture(r, prior=prior)
    problem = hv.Problem(model, loss="hinge", ridge=ridge, intercept=True)

    def null(ratio: float) -> Any:
        fits = run.simulate(problem, ratio * moved * last_null(problem), n=320, trials=48)
        return np.hypot(fits.q, fits.intercept + 1) < 1e-6

    return transition("$w = 0$ and $b = -1$", null, 0.1)


@extension(
    "new/zhao-sur-candes",
    r"For logistic maximum likelihood with an intercept, at $\kappa = 0.2$ and $r^2 = 5$, the "
    r"predicted $\mu/r$ and intercept are within 0.5% of the published values.",
    source="On Zhao, Sur and Candès (2022), Table 13",
    cases=[
        {"offset": 1, "inflation": 1.56, "b": 1.559},
        {"offset": 2, "inflation": 1.83, "b": 3.68},
        {"offset": 2.5, "inflation": 2.31, "b": 5.8},
    ],
    note="The values are those that the tests of the R package brglm2 quote. Five agree to every "
    "printed digit. For 2.31 the prediction is 2.304.",
)
def zhao_sur_candes(run: hv.Run, offset: float, inflation: float, b: float) -> Findings:
    limits = hv.predict(hv.Logistic(5**0.5, offset=offset), 0.2, intercept=True)
    predicted, published = (
        np.array([limits.mu / 5**0.5, limits.intercept]),
        np.array([inflation, b]),
    )
    yield hv.at_most(predicted, 1.005 * published, r"$(\mu/r, b)$, and the table's plus 0.5%")
    yield hv.at_least(predicted, 0.995 * published, r"$(\mu/r, b)$, and the table's less 0.5%")


IMBALANCED = hv.GaussianMixture(2, prior=0.1, features=hv.Polynomial(gamma=2))
SETTING = (
    r" The mixture has $r = 2$, a prior of 0.1 and polynomial features with $\gamma = 2$, and "
    "the fit is the ML estimate below the threshold, and the hard-margin SVM above it."
)
SOURCE = "On Deng et al., after (18)"


@extension(
    "new/imbalance",
    r"An intercept lowers the threshold. At 60 values of $\kappa$ from 0.02 to 3, it lowers the "
    "predicted risk, and raises that on the rare class." + SETTING,
    source=SOURCE,
    controls=[hv.Control("the same of the common class", rare="risk_minus")],
    note="The authors leave the offset out to keep their exposition simple, and remark that this "
    "is why their limits do not depend on the prior.",
)
def imbalance(run: hv.Run, rare: str = "risk_plus") -> Findings:
    kappas = np.geomspace(0.02, 3, 60)
    without, fitted = (hv.predict(IMBALANCED, kappas, intercept=b) for b in (False, True))
    lowered, both = hv.threshold(IMBALANCED, intercept=True), ", with an intercept and without"
    yield hv.less(lowered, hv.threshold(IMBALANCED), "Threshold" + both)
    yield hv.less(fitted.risk, without.risk, "Risk" + both)
    yield hv.greater(getattr(fitted, rare), getattr(without, rare), "Risk on the rare class" + both)


@hv.figure(
    "new/figure-imbalance",
    r"Under imbalance, an intercept moves the peak of the risk to a smaller $\kappa$ and "
    r"lowers the risk at every $\kappa$ shown. The rare class pays: about half of it or more is "
    "then misclassified." + SETTING,
    paper=NEW,
    source=SOURCE,
    size=(9, 3.8),
)
def figure_imbalance(run: hv.Run, figure: Any) -> str:
    left, right = figure.subplots(1, 2)
    problems = {
        "no intercept": hv.Problem(IMBALANCED),
        "intercept": hv.Problem(IMBALANCED, intercept=True),
    }
    left.axhline(0.1, color="0.4", linestyle=":", label="always the common class")
    note = descents(run, {"risk": left, "risk_plus": right}, problems)
    left.set(ylabel="risk", ylim=(0, None))
    right.set(ylabel="risk on the rare class", ylim=(0, 1))
    return note
