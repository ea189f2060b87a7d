"""Appendix F.1: the equations of Proposition 3.2 have one solution."""

import itertools
import math
from typing import Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.dd.paper import ERROR, NONNEGATIVE, PAPER, REAL, Findings, build
from hdverify.special import sigmoid, softplus

BELOW = {"r": hv.reals(0.2, 5), "ratio": hv.reals(0.05, 0.95)}  # ratio is kappa over its threshold
KNOTS = np.linspace(-36, 36, 25)  # values of the prox at which a quadrature rule is split

step_radius = hv.formula(
    "dd/step-133-radius",
    "alpha^2 + mu^2 < B^2",
    words=r"The radius $B$ that the paper chooses after (133) holds the minimiser $(\alpha, \mu)$ "
    "strictly inside, as Lemma G.3 needs:",
    where={"alpha": NONNEGATIVE, "mu": REAL, "B": NONNEGATIVE},
    assume=["B > 2*(alpha^2 + mu^2)", "B >= sqrt(2)"],
    paper=PAPER,
    source="After (133)",
    kind="step",
    note=r"The first condition probably lacks a square root, which Remark 4 has. The second is "
    "assumed for (131), and makes up for it.",
)


@hv.claim(
    "dd/step-133-radius-alone",
    r"Any $B \gt 2(\alpha^2 + \mu^2)$ exceeds the norm of the solution of (17), even without "
    r"$B \ge \sqrt{2}$. Checked for the logistic model with $r = 2$, under (21) with $\zeta = 3$.",
    paper=PAPER,
    source="After (133)",
    kind="extension",
    expect="refuted",
    cases=[{"kappa": 0.02, "B": 0.2}],
    note=r"The paper offers $B \gt 2(\alpha^2 + \mu^2)$ as large enough, probably for twice the "
    r"norm. Alone, that can fail where the norm is below 1/2. But the proof has assumed "
    r"$B \ge \sqrt{2}$ by then, and the two conditions suffice: see dd/step-133-radius.",
)
def radius_alone(run: hv.Run, kappa: float, B: float) -> hv.Evidence:
    star = hv.predict(build("logistic", 2, zeta=3), kappa)
    norm = math.hypot(star.alpha, star.mu)
    if 2 * norm**2 >= B:
        return hv.says_nothing("The radius does not meet the condition")
    return hv.less(norm, B, "The norm, and the radius", error=ERROR)


def residuals(V: hv.MarginLaw, kappa: float, mu: float, alpha: float, lam: float) -> list[float]:
    """(17), with each equation divided by a term that keeps it from vanishing at infinity."""
    x, weights, v_given_x, _ = V.projected(mu, alpha, breaks=KNOTS - lam * sigmoid(-KNOTS))
    prox = hv.prox(x, lam)
    first, second = -sigmoid(-prox), sigmoid(prox) * sigmoid(-prox)
    return [
        weights @ (v_given_x * first) / (weights @ first),
        math.log(lam**2 * weights @ first**2 / (alpha**2 * kappa)),
        math.log(lam * weights @ (second / (1 + lam * second)) / kappa),
    ]


@hv.claim(
    "dd/ml-unique",
    r"Below the threshold, (17) has one solution with $\alpha, \lambda \gt 0$. A general root "
    r"finder is started at the eight corners of $[-1, 4] \times [0.3, 4] \times [0.2, 10]$ in "
    r"$(\mu, \alpha, \lambda)$. At least six lead to a root, and each root is the predicted one.",
    paper=PAPER,
    source="Proposition 3.2 and Appendix F.1",
    cases=[
        {"model": model, "r": r, "ratio": ratio}
        for model, r, ratio in [
            ("logistic", 1, 0.2),
            ("logistic", 5, 0.8),
            ("gm", 1, 0.8),
            ("gm", 2, 0.3),
        ]
    ],
    note=r"Here $s = r$, and ratio is $\kappa/\kappa_\star$. A solution that attracts none of the "
    "starts would be missed.",
    controls=[hv.Control("alpha may be negative, where (17) has a second solution", signs=(1, -1))],
)
def ml_unique(
    run: hv.Run, model: str, r: float, ratio: float, signs: tuple[int, ...] = (1,)
) -> Findings:
    data = build(model, r)
    V, kappa = hv.MarginLaw(data, r), ratio * hv.threshold(data)
    found = []
    for sign, mu, alpha, lam in itertools.product(signs, (-1, 4), (0.3, 4), (0.2, 10)):
        search = scipy.optimize.least_squares(
            lambda u, sign=sign: residuals(V, kappa, u[0], sign * math.exp(u[1]), math.exp(u[2])),
            [mu, math.log(alpha), math.log(lam)],
            gtol=1e-13,
            max_nfev=40,
        )
        if np.abs(search.fun).max() < 1e-9:
            found.append([search.x[0], sign * math.exp(search.x[1]), math.exp(search.x[2])])
    if len(found) < 6:
        yield hv.undecided(f"Only {len(found)} starts led to a root")
        return
    star = hv.predict(data, kappa)
    predicted = {r"\mu": star.mu, r"\alpha": star.alpha, r"\lambda": star.lam}
    for roots, (name, value) in zip(np.transpose(found), predicted.items(), strict=True):
        furthest = roots[np.abs(roots - value).argmax()]
        label = f"The furthest ${name}$ that was found, and the predicted one"
        yield hv.equal(furthest, value, label, error=1e-7 * float(value))


step_139 = hv.formula(
    "dd/step-139",
    "prox(softplus(-alpha*u)/alpha, u, x, 1/lam) >= 0",
    words=r"At each value $x$ of $H + \Upsilon YG$ that the event of (139) allows:",
    where={"alpha": NONNEGATIVE, "lam": NONNEGATIVE, "x": REAL},
    assume=["alpha > 0", "lam > 0", "abs(x) <= 1/(2*lam)"],
    control="prox(softplus(-alpha*u)/alpha, u, 1.001*x, 1/lam) >= 0",
    paper=PAPER,
    source="(139)",
    kind="step",
)


def profile(r: float, ratio: float, alpha: float) -> float:
    """H(alpha) of (143): the objective of (133), least in mu and greatest in lambda."""
    model = build("logistic", r)
    V, kappa = hv.MarginLaw(model, r), ratio * hv.threshold(model)
    known = hv.predict(model, kappa)

    def terms(u: Any) -> tuple[float, list[Any]]:
        mu, lam = alpha * u[0], math.exp(u[1])
        x, weights, v_given_x, _ = V.projected(mu, alpha, breaks=KNOTS - lam * sigmoid(-KNOTS))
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
    r"Below the threshold, $\mathcal{H}$ is strictly convex, and rises in the end: at "
    r"$1.5\alpha$ it is under its chord from $\alpha$ to $2\alpha$, and at 100 it is above one of "
    r"the chord's ends. Checked for the logistic model with $s = r$.",
    paper=PAPER,
    source="(143) and (144)",
    over={**BELOW, "alpha": hv.reals(0.2, 10)},
    examples=5,
    note=r"A convex function that rises anywhere tends to infinity, which is (144). Here ratio is "
    r"$\kappa/\kappa_\star$.",
)
def ml_convex(run: hv.Run, r: float, ratio: float, alpha: float) -> Findings:
    first, middle, last, far = (profile(r, ratio, a) for a in (alpha, 1.5 * alpha, 2 * alpha, 100))
    yield hv.less(middle, (first + last) / 2, "The value midway, and the chord", error=1e-9)
    yield hv.greater(far, min(first, last), "The value at 100, and the lower end", error=1e-9)


step_151 = hv.formula(
    "dd/step-151",
    "limit(sqrt(alpha)*(alpha/4*P[abs(alpha^2*G) <= sqrt(alpha)/2] - kappa)/2, alpha, inf) == inf",
    words=r"Below the threshold, the right side of (151) tends to infinity. So then does this "
    r"upper bound on it, which takes $\Upsilon = \alpha^2$, bounds the square by $\alpha/4$, and "
    "drops $H$ from the event. Every $\\kappa$ here is below the threshold of a weak signal:",
    where={"kappa": [0.1, 0.3]},
    normal=["G"],
    paper=PAPER,
    source="(151)",
    kind="step",
    expect="refuted",
    fault="faulty step",
    affects=["Proposition 3.2"],
    note=r"A large $\Upsilon$ makes the event in (151) rare, so the minimum over $\Upsilon$ is 0, "
    r"inside the mean or outside it, and the right side is $-\kappa\sqrt\alpha/2$. The proof needs "
    r"a bound on $\Upsilon$ first. Its conclusion (144), which gives Proposition 3.2 its "
    "minimiser, holds wherever it was checked.",
)


@hv.claim(
    "dd/step-151-corrected",
    r"Below the threshold, $\mathcal{H}(\alpha) \ge \sqrt\alpha (g - \kappa)/2$ for large "
    r"$\alpha$. Checked for the logistic model with $s = r$ and $100 \le \alpha \le 1000$.",
    paper=PAPER,
    source="(151)",
    kind="step",
    over={**BELOW, "alpha": hv.reals(100, 1000)},
    examples=5,
    note=r"$\mathcal{H}$ in fact grows linearly. Here ratio is $\kappa/\kappa_\star$.",
    controls=[hv.Control("the power 1.15 of alpha in place of its root", power=1.15)],
)
def corrected_151(
    run: hv.Run, r: float, ratio: float, alpha: float, power: float = 0.5
) -> hv.Evidence:
    bound = alpha**power * (1 - ratio) * hv.threshold(build("logistic", r)) / 2
    return hv.at_least(profile(r, ratio, alpha), bound, r"$\mathcal{H}$, and its bound", error=1e-6)
