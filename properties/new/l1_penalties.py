"""The lasso, the elastic net, the l1 margin, and Donoho and Tanner's transition."""

import math
from typing import Any

import scipy
from scipy.special import ndtr

import hdverify as hv
from hdverify.properties.new.agreement import (
    LABELS,
    Findings,
    agreement,
    misplaced,
    tied,
    transition,
)
from hdverify.properties.new.paper import extension


def sparse(share: float) -> hv.Coordinates:
    return hv.Coordinates(signal=[1, 0], shares=[share, 1 - share])


def state_evolution(kappa: float, lasso: float) -> dict[str, float]:
    """The moments of u, which is 1 + tau Z under the soft threshold theta, at the fixed point."""
    tau = theta = 1.0
    for _ in range(300):
        nonzero = mu = square = 0.0
        for side in (1, -1):
            z = (side - theta) / tau
            tail, density = ndtr(z), math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
            nonzero += tail
            mu += side * tau * (z * tail + density)
            square += tau**2 * ((1 + z**2) * tail + z * density)
        risk = 1 + (1 - 2 * mu + square)
        tau, theta = math.sqrt(kappa * risk), lasso / 2 + kappa * nonzero * theta
    alpha, q = math.sqrt(square - mu**2), math.sqrt(square)
    return {"mu": mu, "alpha": alpha, "q": q, "nonzero": nonzero, "risk": risk}


@extension(
    "new/lasso-fixed-point",
    r"For linear regression with $r = 1$, noise 1, the square loss and the lasso $\lambda$, the "
    r"predicted $\mu$, $\alpha$, norm, risk and share of nonzero weights are those of $u$, which "
    r"is $1 + \tau Z$ under the soft threshold $\theta$. Here $Z$ is standard normal, "
    r"$\tau^2 = \kappa (1 + \mathbb{E}(u - 1)^2)$ and "
    r"$\theta (1 - \kappa \mathbb{P}(u \ne 0)) = \lambda/2$. This is at the $\lambda$ that the "
    r"search for the least risk finds, which minimises the risk of $u$ to within $10^{-4}$ of it.",
    cases=[{"kappa": 0.5}, {"kappa": 0.8}],
    note="These are the equations of state evolution for the lasso, solved by iteration.",
)
def lasso_fixed_point(run: hv.Run, kappa: float) -> Findings:
    best = hv.optimum(hv.LinearRegression(1), 0.1, 5, over="lasso", kappa=kappa)
    least = scipy.optimize.minimize_scalar(
        lambda x: state_evolution(kappa, x)["risk"], bounds=(0.1, 5), options={"xatol": 1e-6}
    )
    yield tied(best.lasso, least.x, "Best lasso, and that of the equations", 1e-4)
    for name, known in state_evolution(kappa, float(best.lasso)).items():
        yield tied(getattr(best, name), known, f"Predicted {LABELS[name]}, and that of $u$")


@extension(
    "new/lasso",
    r"In the logistic model with a signal on an eighth of the features, at $\kappa = 1$, logistic "
    r"regression with a lasso, alone or with a ridge, has a risk, $\mu$, $\alpha$ and share of "
    "nonzero weights that tend to their predictions.",
    over={"r": hv.reals(3, 5), "lasso": hv.reals(0.1, 0.4), "ridge": hv.reals(0, 0.5)},
    examples=2,
    note="A much stronger lasso would leave the smallest data sets with no weights.",
)
def lasso(run: hv.Run, r: float, lasso: float, ridge: float) -> Findings:
    problem = hv.Problem(hv.Logistic(r, coordinates=sparse(1 / 8)), lasso=lasso, ridge=ridge)
    return agreement(run, problem, 1, 128, risk=0.05, mu=0.07, alpha=0.07, nonzero=0.07)


@extension(
    "new/l1-margin",
    r"For an imbalanced mixture with a signal on an eighth of the features, at $\kappa = 1$, the "
    r"weights of least $\ell_1$ norm with margins of at least 1 have a risk, a norm, a share of "
    "nonzeros and an intercept that tend to their predictions.",
    over={"r": hv.reals(0.4, 0.7), "prior": hv.reals(0.15, 0.18)},
    examples=2,
    note="No threshold is above $1/2$, so these data are separable.",
)
def l1_margin(run: hv.Run, r: float, prior: float) -> Findings:
    model = hv.GaussianMixture(r, prior=prior, coordinates=sparse(1 / 8))
    problem = hv.Problem(model, loss="hard-margin", lasso=1, intercept=True)
    return agreement(run, problem, 1, 96, risk=0.09, q=0.09, nonzero=0.09, intercept=0.09)


def donoho_tanner(delta: float) -> float:
    """The nonzeros for each sample that can be recovered at n/p = delta, from the closed form."""
    phi, Q = scipy.stats.norm.pdf, scipy.stats.norm.sf
    z = scipy.optimize.brentq(lambda z: 2 * phi(z) - delta * (z + 2 * (phi(z) - z * Q(z))), 0, 10)
    return float(1 - z * Q(z) / phi(z))


def basis_pursuit(share: float) -> hv.Problem:
    model = hv.LinearRegression(1, noise=0, coordinates=sparse(share))
    return hv.Problem(model, loss="interpolate", lasso=1)


@extension(
    "new/donoho-tanner",
    r"At $n = \delta p$, basis pursuit is predicted to recover a signal exactly if it has "
    r"$0.99999\, \rho n$ nonzeros, and not if it has $1.00001\, \rho n$. Here $\rho = 1 - z Q(z) / "
    r"\varphi(z)$, where $\delta = 2 \varphi(z) / (z + 2 \varphi(z) - 2 z Q(z))$, and "
    r"$\rho = 0.3856897$ at $\delta = 1/2$.",
    source="On Donoho and Tanner's weak transition",
    over={"delta": hv.reals(0.02, 0.98)},
    examples=4,
    known=[{"delta": 0.5}],
    controls=misplaced(2e-5),
)
def recovery_predicted(run: hv.Run, delta: float, moved: float = 1) -> Findings:
    edge = moved * donoho_tanner(float(delta)) * delta
    problems = (basis_pursuit(ratio * edge) for ratio in (0.99999, 1.00001))
    below, above = (float(hv.predict(problem, 1 / delta).excess_risk) for problem in problems)
    yield hv.exactly(below == 0, f"The squared error below the curve is {below:g}")
    yield hv.exactly(above > 0, f"The squared error above the curve is {above:g}")
    yield hv.exactly(f"{donoho_tanner(0.5):.7f}" == "0.3856897", "The curve's value at 1/2")


@extension(
    "new/donoho-tanner-simulated",
    r"At $n = \delta p$, basis pursuit recovers the signal from most data sets if it has 10% fewer "
    "nonzeros than Donoho and Tanner's curve allows, and from fewer than half if it has 10% more.",
    source="On Donoho and Tanner's weak transition",
    cases=[{"delta": 0.25}, {"delta": 0.5}, {"delta": 0.8}],
    controls=misplaced(0.2),
    note="Recovery is an error below $10^{-6}$. The quick profile has $n = 80$, and the other 200.",
)
def recovery_simulated(run: hv.Run, delta: float, moved: float = 1) -> Findings:
    n = run.pick(quick=80, paper=200)

    def recovered(ratio: float) -> Any:
        nonzeros = round(ratio * moved * donoho_tanner(delta) * n)
        fits = run.simulate(basis_pursuit(nonzeros * delta / n), 1 / delta, n=n, trials=48)
        return fits.excess_risk < 1e-12

    return transition("recovery", recovered, 0.1)
