"""Sections 2.1 to 2.3: the two data models, and the measures of a classifier."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.dd.paper import ABOVE, BELOW, ERROR, PAPER, REAL, Findings, build
from hdverify.properties.dd.printed import Q, Setting, psi

N, P = 2000, 3
CORNERS = list(itertools.product((1, -1), (0.5, 9), (1, 9)))  # (label, a, b)
FEW_FEATURES = (
    r"Here $p = 3$ and $n = 2000$. A large $\gamma$ puts about half of $r^2$ in those features."
)
DRAWN = (
    r"With $u$ and $v$ the components of $w$ along $\beta_0$ and across it, checked on "
    r"$P(y = \pm 1, u \le a, v \le b)$ for $a$ = 0.5 and 9, and $b$ = 1 and 9."
)


@hv.batched(floats=lambda **_: N * (P + len(CORNERS)))
def frequencies(draws: hv.Draws, model: hv.Model) -> Any:
    """Of each of the events y = label, u <= a, v <= b, in the data that a simulation draws."""
    population = hv.Population(model, n=N, p=P)
    X, y = population.draw(draws)
    along = population.signal / np.linalg.norm(population.signal)
    u, v = (X @ X.new_tensor(axis) for axis in (along, scipy.linalg.null_space([along])[:, 0]))
    label, a, b = X.new_tensor(CORNERS).T[..., None]
    return ((y[:, None] == label) & (u[:, None] <= a) & (v[:, None] <= b)).double().mean(dim=2)


def has_law(run: hv.Run, model: hv.Model, chances: list[float]) -> hv.Evidence:
    seen = hv.mean(run.sample(frequencies, trials=1000, model=model), axis=0)
    return hv.equal(seen, chances, "The frequencies, and the probabilities", tolerance=0.0025)


@hv.claim(
    "dd/eq-1",
    r"The library draws the logistic model: $w \sim N(0, I)$, and $y = 1$ with probability "
    rf"$f(su + \sigma Z)$, where $\sigma^2 = r^2 - s^2$ and $Z$ is unseen. {DRAWN}",
    paper=PAPER,
    source="(1), (3) and (13)",
    cases=[{"r": 2, "gamma": 500}],
    note=FEW_FEATURES,
)
def eq_1(run: hv.Run, r: float, gamma: float) -> hv.Evidence:
    plus = Setting("logistic", r, P / N, gamma=gamma).chance_of_plus

    def chance(label: int, a: float, b: float) -> float:
        given_u = plus if label == 1 else lambda u: 1 - plus(u)
        return float(scipy.integrate.quad(lambda u: given_u(u) * psi(u), -9, a)[0] * Q(-b))

    return has_law(run, build("logistic", r, gamma=gamma), [chance(*c) for c in CORNERS])


@hv.claim(
    "dd/eq-2",
    r"The library draws the Gaussian mixture: $y = 1$ with the prior probability, and "
    rf"$w \sim N(y\beta_0, I)$ with $\Vert\beta_0\Vert = s$. {DRAWN}",
    paper=PAPER,
    source="(2) and (3)",
    cases=[{"r": 0.8, "gamma": 500, "prior": 0.6}],
    note=FEW_FEATURES,
)
def eq_2(run: hv.Run, r: float, gamma: float, prior: float) -> hv.Evidence:
    s = Setting("gm", r, P / N, gamma=gamma).s
    chances = [{1: prior, -1: 1 - prior}[y] * Q(y * s - a) * Q(-b) for y, a, b in CORNERS]
    return has_law(run, hv.GaussianMixture(r, features=hv.Polynomial(gamma), prior=prior), chances)


@hv.batched(floats=lambda **_: N * P)
def fresh_error(draws: hv.Draws, model: hv.Model, beta: list[float]) -> Any:
    X, y = hv.draw_data(draws, model, n=N, p=P)
    return ((X @ X.new_tensor(beta)).sign() != y).double().mean(dim=1)


@hv.claim(
    "dd/eq-90",
    r"The risk (6) of a fixed classifier $\beta$ is $P(\mu V + \alpha H \lt 0)$, where $\mu$ is "
    r"its component along $\beta_0$, the first feature, and $\alpha$ the norm of the rest.",
    paper=PAPER,
    source="(6) and (90)",
    cases=[
        {"model": "logistic", "r": 2, "gamma": 300, "beta": [2, 1, -1]},
        {"model": "logistic", "r": 10, "gamma": 1000, "beta": [-1, 0, 3]},
        {"model": "gm", "r": 1, "gamma": 600, "beta": [1, 1, 1]},
    ],
    note=FEW_FEATURES,
)
def eq_90(run: hv.Run, beta: list[float], **setting: Any) -> hv.Evidence:
    errors = run.sample(fresh_error, trials=500, model=build(**setting), beta=beta)
    risk = Setting(kappa=P / N, **setting).risk(beta[0], np.linalg.norm(beta[1:]))
    label = "The error on fresh samples, and the formula"
    return hv.equal(hv.mean(errors), risk, label, tolerance=0.003)


def estimates(run: hv.Run, kappa: float, **setting: Any) -> Iterator[tuple[str, Any]]:
    """The two places in which the library measures an estimate."""
    yield "predicted", hv.predict(build(**setting), kappa)
    yield "simulated", run.simulate(build(**setting), kappa, n=60, trials=4)


@hv.claim(
    "dd/eq-6",
    r"The risk that the library predicts, and that of each simulated fit, is "
    r"$P(\mu V + \alpha H \lt 0)$ at that estimate's $\mu$ and $\alpha$.",
    paper=PAPER,
    source="(6)",
    cases=BELOW + ABOVE,
)
def eq_6(run: hv.Run, **setting: Any) -> Findings:
    for name, fit in estimates(run, **setting):
        risk = Setting(**setting).risk(fit.mu, fit.alpha)
        yield hv.equal(fit.risk, risk, f"The {name} risk, and the formula", error=ERROR)


@hv.claim(
    "dd/eq-7",
    "The library's excess risk, predicted or simulated, is the risk less the best risk, "
    r"$P(y \ne \mathrm{sign}(x^T\eta_0))$.",
    paper=PAPER,
    source="(7)",
    cases=BELOW + ABOVE,
)
def eq_7(run: hv.Run, **setting: Any) -> Findings:
    for name, fit in estimates(run, **setting):
        excess = fit.risk - Setting(**setting).best_risk()
        yield hv.equal(fit.excess_risk, excess, f"The {name} excess risk, and (7)", error=ERROR)


@hv.claim(
    "dd/eq-8",
    r"The library's cosine, predicted or simulated, is $\langle\beta, \beta_0\rangle / "
    r"(\Vert\beta\Vert \Vert\eta_0\Vert) = s\mu/(r\sqrt{\mu^2 + \alpha^2})$.",
    paper=PAPER,
    source="(8)",
    cases=BELOW + ABOVE,
)
def eq_8(run: hv.Run, **setting: Any) -> Findings:
    s, r = Setting(**setting).s, setting["r"]
    for name, fit in estimates(run, **setting):
        cosine = s * fit.mu / (r * np.hypot(fit.mu, fit.alpha))
        yield hv.equal(fit.cosine, cosine, f"The {name} cosine, and (8)", error=ERROR)


ONE_SAMPLE: dict[str, Any] = {
    "where": {"x": REAL, "y": [-1, 1]},
    "integer": ["y"],
    "assume": ["x != 0", "y != 0"],
    "words": r"Each sample adds as much to either form of the training error. For the score "
    r"$x = w_i^T\beta$ and the label $y$:",
    "paper": PAPER,
    "source": "Section 2.3",
}

training_error = hv.formula(
    "dd/training-error",
    "cases(sign(x) != y, 1, 0) == cases(x*y > 0, 1, 0)",
    **ONE_SAMPLE,
    expect="refuted",
    fault="misprint",
    note="The second form of the training error counts the samples that are classified correctly: "
    r"$\gt$ stands for $\lt$. The rest of the paper fits the first form, so no result "
    "is affected.",
)

corrected_training_error = hv.formula(
    "dd/training-error-corrected",
    "cases(sign(x) != y, 1, 0) == cases(x*y < 0, 1, 0)",
    **ONE_SAMPLE,
)
