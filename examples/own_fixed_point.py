"""Your own fixed point against your own estimator: run `pytest own_fixed_point.py`.

Robust regression with standard normal noise. The error's norm tends to the alpha for which,
with x ~ N(0, 1 + alpha^2) and the pull x - prox(x; lam),

    E[pull^2] = kappa alpha^2    and    E[x pull] = kappa (1 + alpha^2).

The system is that of El Karoui, Bean, Bickel, Lim and Yu (2013), after integration by parts.
"""

import numpy as np
from scipy import optimize

import hdverify as hv

LOSS = "sqrt(1 + t^2)"


def predicted_error(kappa):
    def equations(logarithms):
        alpha, lam = np.exp(logarithms)
        sd = np.hypot(1, alpha)

        def pull(x):
            return x - hv.prox(x, lam, loss=LOSS)

        return [
            hv.normal_mean(lambda x: pull(x) ** 2, sd=sd) / (kappa * alpha**2) - 1,
            hv.normal_mean(lambda x: x * pull(x), sd=sd) / (kappa * sd**2) - 1,
        ]

    root = optimize.root(equations, [0, 0])
    if np.abs(root.fun).max() > 1e-8:
        raise hv.Refusal("the system was not solved")
    return np.exp(root.x[0])


def error(rng, n, p):
    X, noise = rng.standard_normal((n, p)), rng.standard_normal(n)

    def objective(beta):
        residual = X @ beta - noise
        losses = np.hypot(1, residual)
        return losses.mean(), X.T @ (residual / losses) / n

    fit = optimize.minimize(objective, np.zeros(p), jac=True, method="L-BFGS-B")
    return np.linalg.norm(fit.x) if fit.success else np.nan


@hv.claim(
    "robust-regression",
    r"The error of the estimator with the loss $\sqrt{1 + t^2}$ tends to $\alpha$.",
    cases=[{"kappa": 0.2}, {"kappa": 0.5}],
)
def robust_regression(run, kappa):
    n = run.size(300)
    errors = run.sample(error, trials=200, n=n, p=round(kappa * n))
    limit = predicted_error(kappa)
    return hv.tends_to(hv.median(errors), limit, n=n, tolerance=0.05, allowance=0.015, rate=1)
