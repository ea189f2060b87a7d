"""Proposition 3.2's equations: Appendix F."""

import math
from typing import Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.dd.paper import MODELS, PAPER, Findings, build
from hdverify.special import sigmoid, softplus

BELOW = {"r": hv.reals(0.2, 5), "ratio": hv.reals(0.05, 0.95)}  # ratio is kappa over its threshold
NEAR = hv.reals(0.1, 10)


@hv.claim(
    "dd/ml-unique",
    "Below the threshold, (17) has one solution: Newton's method reaches the same from any start.",
    paper=PAPER,
    source="Proposition 3.2",
    over={"model": MODELS, **BELOW, "mu": hv.reals(-5, 10), "alpha": NEAR, "lam": NEAR},
    examples=25,
    note=r"Here $s = r$ and ratio is $\kappa/\kappa_\star$. The start is mu, alpha and lam times "
    r"the known solution.",
)
def ml_unique(run: hv.Run, model: str, r: float, ratio: float, **start: float) -> Findings:
    data = build(model, r)
    kappa = ratio * hv.threshold(data)
    known = vars(hv.predict(data, kappa))
    mu, alpha, lam = (start[name] * known[name] for name in ("mu", "alpha", "lam"))
    found = hv.fixed_point_from(hv.MarginLaw(data, r), kappa, (mu, alpha, lam))
    for name in start:
        yield hv.equal(getattr(found, name), known[name], name, error=2e-8 * known[name])


def profile(r: float, ratio: float, alpha: float) -> float:
    """H(alpha) of (143): the objective of (133), least in mu and greatest in lambda."""
    model = build("logistic", r)
    V, kappa = hv.MarginLaw(model, r), ratio * hv.threshold(model)
    known, knots = hv.predict(model, kappa), np.linspace(-36, 36, 25)

    def terms(u: Any) -> tuple[float, list[Any]]:
        mu, lam = alpha * u[0], math.exp(u[1])
        x, weights, v_given_x, _ = V.projected(mu, alpha, breaks=knots - lam * sigmoid(-knots))
        v = hv.prox(x, lam)
        pull = (v - x) / alpha
        value = weights @ ((x - v) ** 2 / (2 * lam) + softplus(-v)) - alpha**2 * kappa / (2 * lam)
        return value, [
            weights @ (v_given_x * pull) / (weights @ pull),
            math.log(weights @ pull**2 / kappa),
        ]

    slope = min(known.mu / known.alpha, known.mu / alpha + r / 2)
    start = [slope, math.log(known.lam * alpha / known.alpha)]
    value, residual = terms(scipy.optimize.root(lambda u: terms(u)[1], start, tol=1e-8).x)
    if not np.abs(residual).max() < 1e-7:  # the value is stationary: its error is the square
        raise hv.Refusal(f"the saddle point at alpha = {alpha:g} was not found")
    return value


@hv.claim(
    "dd/ml-convex",
    r"Below the threshold, $\mathcal{H}(\alpha)$ is strictly convex and tends to infinity.",
    paper=PAPER,
    source="(143) and (144)",
    over={**BELOW, "alpha": hv.reals(0.2, 10)},
    examples=5,
    note=r"A convex function that rises anywhere tends to infinity. Here $s = r$, ratio is "
    r"$\kappa/\kappa_\star$, and (143) is read without the last $\alpha$ of its display, which "
    "belongs to the words after it.",
)
def ml_convex(run: hv.Run, r: float, ratio: float, alpha: float) -> Findings:
    first, middle, last, far = (profile(r, ratio, a) for a in (alpha, 1.5 * alpha, 2 * alpha, 100))
    yield hv.less(middle, (first + last) / 2, "The midpoint, and the chord", error=1e-9)
    yield hv.greater(far, min(first, last), "At alpha = 100, and earlier", error=1e-9)


@hv.claim(
    "dd/step-139",
    r"If $\lvert x \rvert \le 1/(2\lambda)$, the prox of $u \mapsto \ell(\alpha u)/\alpha$ at $x$, "
    r"with the parameter $1/\lambda$, is not negative.",
    paper=PAPER,
    source="(139)",
    kind="step",
    over={"alpha": hv.reals(0.01, 100), "lam": hv.reals(0.01, 100), "part": hv.reals(-1, 1)},
    note=r"Here $x$ is part times $1/(2\lambda)$.",
    controls=[hv.Control("0.501 in place of 1/2", half=0.501)],
)
def step_139(run: hv.Run, alpha: float, lam: float, part: float, half: float = 0.5) -> hv.Evidence:
    value = hv.prox(alpha * part * half / lam, alpha / lam) / alpha
    return hv.at_least(value, 0, "The prox", error=1e-12 / lam)


@hv.claim(
    "dd/step-151",
    r"Below the threshold, $\sqrt\alpha (-\kappa + \min_\Upsilon \mathbb{E}[(H + \Upsilon YG)_-^2 "
    r"1(\lvert H \rvert + \lvert \Upsilon G \rvert \le \sqrt\alpha/2)])/2$ tends to infinity with "
    r"$\alpha$, and so is positive for large $\alpha$.",
    paper=PAPER,
    source="(151)",
    kind="step",
    expect="refuted",
    over={"kappa": hv.reals(0.01, 0.3), "alpha": hv.reals(100, 1e12)},
    known=[{"kappa": 0.1, "alpha": 1e6}],
    note=r"For every $\alpha$, a large $\Upsilon$ makes the event rare, so the minimum is 0. At "
    r"$\Upsilon = \alpha^2$ the square is at most $\alpha/4$, and the probability at most "
    r"$\alpha^{-3/2}/\sqrt{2\pi}$. The paper puts the minimum inside the mean, which is smaller "
    r"still. The proof needs a bound on $\Upsilon$ first. Its conclusion (144) stands.",
)
def step_151(run: hv.Run, kappa: float, alpha: float) -> hv.Evidence:
    above = np.sqrt(alpha) * (-kappa + alpha / 4 * alpha**-1.5 / np.sqrt(2 * np.pi)) / 2
    return hv.greater(above, 0, "An upper bound on that expression")


@hv.claim(
    "dd/step-151-corrected",
    r"Below the threshold, $\mathcal{H}(\alpha) \ge \sqrt\alpha (g - \kappa)/2$ for large "
    r"$\alpha$.",
    paper=PAPER,
    source="(151)",
    kind="step",
    over={**BELOW, "alpha": hv.reals(100, 1000)},
    examples=5,
    note=r"$\mathcal{H}$ in fact grows linearly. Here $s = r$, and ratio is $\kappa/\kappa_\star$.",
    controls=[hv.Control("the power 1.15 of alpha in place of its root", power=1.15)],
)
def corrected_151(
    run: hv.Run, r: float, ratio: float, alpha: float, power: float = 0.5
) -> hv.Evidence:
    bound = alpha**power * (1 - ratio) * hv.threshold(build("logistic", r)) / 2
    return hv.at_least(profile(r, ratio, alpha), bound, "H, and the bound", error=1e-6)


PAIRS = {
    "alpha": hv.reals(0.2, 5),
    "upsilon": hv.reals(-3, 3),
    "stretch": hv.reals(1, 3),
    "offset": hv.reals(-2, 2),
    "lam": hv.reals(0.1, 10),
}
SECOND_PAIR = r"The second pair is stretch times $\alpha$, and $\Upsilon$ plus offset."


def distinct(stretch: float, offset: float) -> bool:
    return stretch >= 1.01 or abs(offset) >= 0.01


def scaled_proxes(
    h: Any, x: Any, alpha: float, upsilon: float, stretch: float, offset: float, lam: float
) -> list[Any]:
    """p_i / alpha_i of (153), which is the prox of the loss itself at a scaled point."""
    pairs = (alpha, upsilon), (stretch * alpha, upsilon + offset)
    return [hv.prox((h + u * x) / a, lam / a) for a, u in pairs]


@hv.claim(
    "dd/lemma-f1",
    r"For two different pairs $(\alpha, \Upsilon)$, Jensen's inequality (154) is strict.",
    paper=PAPER,
    source="Lemma F.1",
    over={**PAIRS, "theta": hv.reals(0.05, 0.95), "r": hv.reals(0.5, 5)},
    assume=distinct,
    examples=30,
    note=SECOND_PAIR + " Half of the signal lies in the features.",
)
def lemma_f1(run: hv.Run, theta: float, r: float, **pairs: float) -> hv.Evidence:
    # The difference is nowhere negative, so a rule with positive weights gets its sign right.
    x, x_weights, _, _ = hv.MarginLaw(build("logistic", r), r / 2**0.5, order=3).projected(1, 0)
    h, h_weights = np.polynomial.hermite_e.hermegauss(12)
    weights = np.outer(h_weights / h_weights.sum(), x_weights)
    first, second = scaled_proxes(h[:, None], x, **pairs)
    left = softplus(-theta * first - (1 - theta) * second)
    right = theta * softplus(-first) + (1 - theta) * softplus(-second)
    return hv.less(np.sum(weights * left), np.sum(weights * right), "(154)", error=1e-12)


@hv.claim(
    "dd/lemma-f2",
    r"For two different pairs $(\alpha, \Upsilon)$, the scaled proximal operators "
    r"$p_i(h, x)/\alpha_i$ differ somewhere.",
    paper=PAPER,
    source="Lemma F.2",
    over=PAIRS,
    assume=distinct,
    examples=60,
    note=SECOND_PAIR + " The points tried are those with h and x in {-1, 0, 1}.",
    controls=[hv.Control("they always differ by more than 0.05", least=0.05)],
)
def lemma_f2(run: hv.Run, least: float = 0, **pairs: float) -> hv.Evidence:
    first, second = scaled_proxes(*np.mgrid[-1:2, -1:2], **pairs)
    return hv.greater(np.abs(first - second).max(), least, "The largest difference", error=1e-12)
