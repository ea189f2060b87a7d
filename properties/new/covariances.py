"""Features with a covariance, and how its alignment with the signal changes double descent."""

import math
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.new.agreement import Findings, agreement, descents, medians_tend
from hdverify.properties.new.paper import NEW, extension


def spiked(variance: float, alignment: float) -> hv.Coordinates:
    """A quarter of the features have this variance, and this share of r^2. The rest have 1."""
    variances, shares = np.array([variance, 1]), np.array([0.25, 0.75])
    signal = np.sqrt(np.array([alignment, 1 - alignment]) / (variances * shares))
    return hv.Coordinates(variances, signal, shares)


@extension(
    "new/covariance-kinds",
    r"In the logistic model with $r = 3$ and $\kappa = 1/2$, let a quarter of the features have a "
    r"larger variance and hold any share of the signal. The risk, $\mu$, $\alpha$ and norm of "
    "logistic regression with a ridge tend to their predictions.",
    over={"variance": hv.reals(2, 10), "alignment": hv.reals(0, 1), "ridge": hv.reals(0.1, 1)},
    examples=3,
    note="Without a penalty, the risk of maximum likelihood would not depend on the covariance.",
)
def kinds(run: hv.Run, variance: float, alignment: float, ridge: float) -> Findings:
    problem = hv.Problem(hv.Logistic(3, coordinates=spiked(variance, alignment)), ridge=ridge)
    return agreement(run, problem, 0.5, 192, risk=0.04, mu=0.07, alpha=0.07, q=0.06)


def autoregressive(p: int, correlation: float, frequency: float) -> tuple[Any, Any]:
    """The covariance, and a signal of strength r = 3."""
    j = np.arange(p)
    Sigma, wave = correlation ** np.abs(j[:, None] - j), np.cos(frequency * j)
    return Sigma, 3 * wave / math.sqrt(wave @ Sigma @ wave)


@hv.batched(floats=lambda n, Sigma, **_: n * len(Sigma))
def correlated_fit(draws: hv.Draws, n: int, Sigma: Any, signal: Any, ridge: float) -> Any:
    """Draw, fit and measure in the features' own coordinates, with no eigenvectors."""
    white = draws.normal(n, len(Sigma))
    X = white @ white.new_tensor(np.linalg.cholesky(Sigma).T)
    y = draws.uniform(n) < (X @ X.new_tensor(signal)).sigmoid()
    fit = hv.solvers.minimize_loss(X, y, "logistic", ridge=ridge)
    w = fit.weights.where(fit.solved[:, None], math.nan).cpu().numpy()
    mu = w @ Sigma @ signal / math.sqrt(signal @ Sigma @ signal)
    alpha = np.sqrt((w @ Sigma * w).sum(axis=1) - mu**2)
    return {"mu": mu, "alpha": alpha, "q": np.linalg.norm(w, axis=1)}


@extension(
    "new/covariance-matrix",
    r"In the logistic model with $r = 3$ and $\kappa = 1/2$, let the features have the covariance "
    r"$\Sigma_{ij} = c^{|i - j|}$, and the signal lie along $\cos(\omega j)$. The $\mu$, $\alpha$ "
    "and norm of logistic regression with a ridge tend to their predictions.",
    over={"c": hv.reals(0.3, 0.7), "omega": hv.reals(0, 3), "ridge": hv.reals(0.05, 0.5)},
    examples=3,
    note=r"As $\omega$ grows, the signal moves from the top of the spectrum to the bottom. The "
    "bias at a finite $n$ grows with $c$, since fewer directions then hold the variance.",
)
def matrix(run: hv.Run, c: float, omega: float, ridge: float) -> Findings:
    n = run.size(224)
    Sigma, signal = autoregressive(n // 2, c, omega)
    fits = run.sample(correlated_fit, trials=128, n=n, Sigma=Sigma, signal=signal, ridge=ridge)
    model = hv.Logistic(3, coordinates=hv.Coordinates.from_covariance(Sigma, signal))
    return medians_tend(fits, hv.predict(model, 0.5, ridge=ridge), n, mu=0.07, alpha=0.07, q=0.06)


MODELS = {
    label: hv.Logistic(5, features=hv.Polynomial(gamma=2), coordinates=coordinates)
    for label, coordinates in {
        "signal on the strong features": spiked(8, 1),
        "equal variances": hv.Coordinates(),
        "signal on the weak features": spiked(8, 0),
    }.items()
}
SETTING = (
    r" The logistic model has $r = 5$ and polynomial features with $\gamma = 2$. A quarter of "
    "them are strong, with 8 times the variance of the rest. The fit is the limit of gradient "
    "descent."
)
SOURCE = "On Deng et al., Section 5"


@extension(
    "new/alignment",
    r"Below the threshold, the predicted risk does not depend on the covariance. Above it, a "
    "signal on the strong features has less risk than with equal variances, and one on the weak "
    "features more. The second descent falls below the first for the former, and not for the "
    r"latter. All this is at 30 values of $\kappa$ on each side, from 0.02 to 3." + SETTING,
    source=SOURCE,
    note="The authors name the effect of correlation on double descent as future work. The first "
    "sentence holds because maximum likelihood is equivariant under linear maps of the features, "
    "which the Euclidean margin is not.",
)
def alignment(run: hv.Run) -> Findings:
    star = hv.threshold(MODELS["equal variances"])
    sides = np.linspace(0.02, 0.99 * star, 30), np.geomspace(1.01 * star, 3, 30)
    first, second = ([hv.predict(m, kappas).risk for m in MODELS.values()] for kappas in sides)
    yield hv.equal(np.array(first[::2]), first[1], "risks below the threshold", error=1e-8)
    strong, equal, weak = second
    yield hv.less(strong, equal, "risk with the signal on strong features, and on equal ones")
    yield hv.greater(weak, equal, "risk with the signal on weak features, and on equal ones")
    yield hv.less(strong.min(), first[1].min(), "least risks of the two descents, if strong")
    yield hv.greater(weak.min(), first[1].min(), "least risks of the two descents, if weak")


@hv.figure(
    "new/figure-alignment",
    "The covariance changes neither the first descent nor the place of the peak. Its alignment "
    "with the signal decides the second descent, which is much the deeper of the two if the signal "
    "is on the strong features, and the shallower if it is on the weak ones." + SETTING,
    paper=NEW,
    source=SOURCE,
    size=(9, 3.8),
)
def figure_alignment(run: hv.Run, figure: Any) -> str:
    left, right = figure.subplots(1, 2)
    left.set(ylabel="risk")
    right.set(ylabel="cosine similarity")
    problems = {label: hv.Problem(model) for label, model in MODELS.items()}
    return descents(run, {"risk": left, "cosine": right}, problems)
