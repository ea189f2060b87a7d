"""The theory, at the problems whose answer is known by other means."""

import math
from typing import Any

import numpy as np
import scipy
from scipy.special import expit, ndtr

import hdverify as hv
from hdverify.properties.new.agreement import Findings, tied
from hdverify.properties.new.paper import extension

LINKS = {"logistic": expit, "probit": ndtr, "sign": lambda t: float(t > 0)}


def phi(x: float) -> float:
    return math.exp(-(x**2) / 2) / math.sqrt(2 * math.pi)


def marchenko_pastur(r: float, noise: float, kappa: float, ridge: float) -> tuple[float, float]:
    """mu and alpha of ridge regression. m is the mean of 1 / (x + lam) over that law."""
    if not ridge:  # the interpolant of least norm, for kappa > 1
        return r / kappa, math.sqrt(r**2 * (kappa - 1) / kappa**2 + noise**2 / (kappa - 1))
    lam = ridge / 2
    root = math.sqrt((1 - kappa + lam) ** 2 + 4 * kappa * lam)
    m = 2 / (1 - kappa + lam + root)
    squares = m * (1 + kappa * m) / root  # the mean of 1 / (x + lam)^2
    variance = r**2 * lam**2 * (squares - m**2) + noise**2 * kappa * (m - lam * squares)
    return r * (1 - lam * m), math.sqrt(variance)


@extension(
    "new/ridge-closed-form",
    r"For linear regression with noise $\sigma$, the square loss and the ridge $2\lambda$, the "
    r"prediction is $\mu = r (1 - \lambda m_1)$ and $\alpha^2 = r^2 \lambda^2 (m_2 - m_1^2) + "
    r"\sigma^2 \kappa (m_1 - \lambda m_2)$, with the risk $(r - \mu)^2 + \alpha^2 + \sigma^2$. "
    r"Here $m_k$ is the mean of $(x + \lambda)^{-k}$ under the Marchenko-Pastur law of ratio "
    r"$\kappa$.",
    over={
        "r": hv.reals(0.5, 3),
        "sigma": hv.reals(0.1, 2),
        "kappa": hv.reals(0.1, 4),
        "ridge": hv.reals(0.01, 3),
    },
    examples=8,
)
def ridge_regression(run: hv.Run, r: float, sigma: float, kappa: float, ridge: float) -> Findings:
    limits = hv.predict(hv.LinearRegression(r, noise=sigma), kappa, ridge=ridge)
    mu, alpha = marchenko_pastur(r, sigma, kappa, ridge)
    yield tied(limits.mu, mu, r"Predicted $\mu$ and closed form")
    yield tied(limits.alpha, alpha, r"Predicted $\alpha$ and closed form")
    yield tied(limits.risk, (r - mu) ** 2 + alpha**2 + sigma**2, "Predicted risk and closed form")


@extension(
    "new/best-ridge",
    r"For linear regression with $r = 2$, noise $\sigma$ and the square loss, the search for the "
    r"least predicted risk finds the ridge $2 \kappa \sigma^2 / r^2$, to within $10^{-4}$ of it.",
    cases=[{"sigma": 1, "kappa": 0.5}, {"sigma": 1.5, "kappa": 2}],
    note="With that ridge the estimate is the posterior mean, under a Gaussian prior.",
)
def best_ridge(run: hv.Run, sigma: float, kappa: float) -> hv.Evidence:
    best = hv.optimum(hv.LinearRegression(2, noise=sigma), 0.01, 10, over="ridge", kappa=kappa)
    return tied(best.ridge, 2 * kappa * sigma**2 / 2**2, "Best ridge and closed form", 1e-4)


@extension(
    "new/square-loss-closed-form",
    r"With the square loss and an intercept, a classifier is predicted to be the ridge regression "
    r"of its labels $Y$, whose signal is $a = \mathbb{E}[Y G]$, whose intercept is "
    r"$b = \mathbb{E} Y$, and whose noise has the variance $1 - a^2 - b^2$. Here $G$ is the "
    r"feature along the signal. The model has $r = 2$, the offset $-1/2$, a tenth of its labels "
    r"flipped, and $s^2/r^2 = \kappa/3$.",
    cases=[
        {"link": link, "kappa": kappa, "ridge": ridge}
        for link in LINKS
        for kappa, ridge in ((0.5, 0.3), (2, 0))
    ],
    note="Both means are integrated from the link's own formula. Without a ridge, the estimate is "
    "the interpolant of least norm.",
)
def square_loss(run: hv.Run, link: str, kappa: float, ridge: float) -> Findings:
    def mean(power: int) -> float:
        def term(u: float) -> Any:
            label = 0.8 * (2 * LINKS[link](2 * u - 0.5) - 1)
            return u**power * label * phi(u)

        return float(scipy.integrate.quad(term, -10, 10, points=[0.25], epsabs=1e-12)[0])

    a, b = math.sqrt(kappa / 3) * mean(1), mean(0)
    mu, alpha = marchenko_pastur(a, math.sqrt(1 - a**2 - b**2), kappa, ridge)
    model = hv.SingleIndex(2, link=link, offset=-0.5, flip=0.1, features="kappa/3")
    limits = hv.predict(model, kappa, loss="square", ridge=ridge, intercept=True)
    yield tied(limits.mu, mu, r"Predicted $\mu$ and closed form")
    yield tied(limits.alpha, alpha, r"Predicted $\alpha$ and closed form")
    yield tied(limits.intercept, b, "Predicted intercept and closed form")


@extension(
    "new/null-intercept",
    r"Let the label $+1$ of a mixture have the probability $\pi$ and the class weight $c$. Under a "
    r"lasso that leaves no weights, logistic regression is predicted to have the intercept "
    r"$\log(c \pi / (1 - \pi))$. Here $r = 1$, $\kappa = 1/2$ and the lasso is 100.",
    cases=[{"pi": 0.2, "c": 1}, {"pi": 0.2, "c": 2}, {"pi": 0.7, "c": 3}],
)
def null_intercept(run: hv.Run, pi: float, c: float) -> hv.Evidence:
    model = hv.GaussianMixture(1, prior=pi)
    limits = hv.predict(model, 0.5, lasso=100, intercept=True, class_weights=(c, 1))
    return tied(limits.intercept, math.log(c * pi / (1 - pi)), "Predicted intercept and log odds")


@extension(
    "new/whitening",
    r"Let the features of a mixture be in three equal groups, with the variances $v$, 1 and 0, and "
    r"let each of the first two hold half of $r^2$. Its threshold is $3/2$ times that of the "
    r"mixture with unit variances and the strength $r \sqrt{(1 + 1/v)/2}$.",
    cases=[{"r": 1, "v": 4}, {"r": 2, "v": 0.5}],
    note="Separability does not change under a linear map of the features, nor with features that "
    "are always zero.",
)
def whitening(run: hv.Run, r: float, v: float) -> hv.Evidence:
    kinds = hv.Coordinates(variances=[v, 1, 0], signal=[1, 1, 0])
    white = hv.threshold(hv.GaussianMixture(r * math.sqrt((1 + 1 / v) / 2)))
    found = hv.threshold(hv.GaussianMixture(r, coordinates=kinds))
    return tied(found, 3 / 2 * white, "Threshold, and that of the white mixture times 3/2")


@extension(
    "new/best-risk",
    r"For a mixture whose label $+1$ has the probability $\pi$, and a fit with an intercept, "
    r"theory and simulation both measure the excess risk from "
    r"$\min_b \pi Q(r + b) + (1 - \pi) Q(r - b)$.",
    cases=[{"r": 1, "pi": 0.2}, {"r": 0.5, "pi": 0.6}],
)
def best_risk(run: hv.Run, r: float, pi: float) -> Findings:
    def risk(b: float) -> Any:
        return pi * ndtr(-r - b) + (1 - pi) * ndtr(b - r)

    least = scipy.optimize.minimize_scalar(risk, bounds=(-5, 5), options={"xatol": 1e-8}).fun
    model = hv.GaussianMixture(r, prior=pi)
    limits = hv.predict(model, 0.5, ridge=1, intercept=True)
    fit = hv.Population(model, n=8, p=4).measure([1, 0, 2, -1], 0.3)
    yield tied(limits.risk - limits.excess_risk, least, "The theory's best risk and the minimum")
    yield tied(fit["risk"] - fit["excess_risk"], least, "A simulation's best risk and the minimum")


def class_risks(model: hv.Model, s: float, mu: float, alpha: float, b: float) -> list[float]:
    """P(label +1), and the chance of a mistake given the label +1, and given -1."""
    if isinstance(model, hv.GaussianMixture):
        return [0.3, *(ndtr(-(mu * s + y * b) / math.hypot(mu, alpha)) for y in (1, -1))]
    spread = math.sqrt(1 + 2**2 - s**2)  # of the probit link's noise and the unseen signal

    def joint(g: float, y: int) -> Any:
        return phi(g) * ndtr(y * (s * g - 1) / spread) * ndtr(-y * (mu * g + b) / alpha)

    plus, minus = (scipy.integrate.quad(joint, -9, 9, (y,), epsabs=1e-12)[0] for y in (1, -1))
    prior = ndtr(-1 / math.sqrt(1 + 2**2))
    return [prior, plus / prior, minus / (1 - prior)]


@extension(
    "new/class-risks",
    r"A prediction and a simulated fit both have the risk, risk on each class and cosine of the "
    r"score $\mu G + \alpha H + b$, where $G$ is the feature along the signal. The prediction also "
    r"has its $\rho$ and norm. The models are a mixture with the prior 0.3, and the probit model "
    r"with the offset $-1$. Both have $r = 2$, $s^2/r^2 = \kappa/3$ and $\kappa = 1/2$, and "
    "the fit has an intercept and the ridge $1/2$.",
    cases=[{"model": "mixture"}, {"model": "probit"}],
    note="The risks are integrated from each model's own formula.",
)
def risks(run: hv.Run, model: str) -> Findings:
    data = {
        "mixture": hv.GaussianMixture(2, prior=0.3, features="kappa/3"),
        "probit": hv.SingleIndex(2, link="probit", offset=-1, features="kappa/3"),
    }[model]
    problem, s = hv.Problem(data, ridge=0.5, intercept=True), 2 * math.sqrt(0.5 / 3)
    limits = hv.predict(problem, 0.5)
    for name, x in ("Predicted", limits), ("Simulated", run.simulate(problem, 0.5, n=80, trials=2)):
        rules = np.column_stack([x.mu, x.alpha, x.intercept])
        prior, plus, minus = np.transpose([class_risks(data, s, *rule) for rule in rules])
        found = np.vstack([x.risk, x.risk_plus, x.risk_minus])
        known = np.vstack([prior * plus + (1 - prior) * minus, plus, minus])
        yield tied(found, known, f"{name} risks and their integrals")
        yield tied(x.cosine, s / 2 * x.mu / np.hypot(x.mu, x.alpha), f"{name} cosine and formula")
    q = math.hypot(limits.mu, limits.alpha)
    found = np.array([limits.s, limits.rho, limits.q])
    yield tied(found, np.array([s, limits.mu / q, q]), r"Predicted $s$, $\rho$, norm and formulas")


@extension(
    "new/conditional-means",
    r"For the logistic model, the quadrature over $X = \alpha H + \mu V$ gives "
    r"$\mathbb{E}[X\, \mathbb{E}(V \mid X)] = \mu$ and $\mathbb{E}[X\, \mathbb{E}(H \mid X)] = "
    r"\alpha$, as $\mathbb{E} V^2 = 1$ requires. Here $r = 3$.",
    cases=[{"s": 2, "mu": 1.5, "alpha": 0.5}, {"s": 1, "mu": 0.5, "alpha": 2}],
)
def conditional_means(run: hv.Run, s: float, mu: float, alpha: float) -> Findings:
    x, weights, v, h = hv.MarginLaw(hv.Logistic(3), s).projected(mu, alpha)
    yield tied(np.sum(weights * x * v), mu, r"$\mathbb{E}[X V]$ and $\mu$")
    yield tied(np.sum(weights * x * h), alpha, r"$\mathbb{E}[X H]$ and $\alpha$")


@extension(
    "new/derived-hinge",
    r"The closed form that hdverify derives for $\mathbb{E}[1 - r (c \lvert G \rvert + c' H)]_+$ "
    "equals that mean, found by quadrature over $G$.",
    source="On Kolleck and Vybíral, Lemma III.11",
    cases=[{"c": 0.6, "c_perp": 0.8, "r": 2}, {"c": -1.5, "c_perp": 0.3, "r": 0.5}],
)
def derived_hinge(run: hv.Run, c: float, c_perp: float, r: float) -> hv.Evidence:
    def given(g: float) -> Any:
        z = (1 - r * c * g) / (r * c_perp)
        return 2 * phi(g) * r * c_perp * (z * ndtr(z) + phi(z))

    derived, point = hv.calculus.hinge.off_signal().result, {"c": c, "c_perp": c_perp, "r": r}
    value = float(derived.subs({x: point[x.name] for x in derived.free_symbols}))
    return tied(value, scipy.integrate.quad(given, 0, 10)[0], "Closed form and quadrature")
