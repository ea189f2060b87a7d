"""Your own fixed point against your own estimator: run `pytest own_fixed_point.py`.

Robust regression with standard normal noise. The error's norm tends to the alpha of the system of
El Karoui, Bean, Bickel, Lim and Yu (2013), which is written here after integration by parts.
"""

import numpy as np
from scipy import optimize

import hdverify as hv

SYSTEM = hv.System(
    ["E[pull^2] == kappa*alpha^2", "E[x*pull] == kappa*(1 + alpha^2)"],
    unknowns=["alpha", "lam"],
    normal=["G"],
    where={"alpha": [0, np.inf], "lam": [0, np.inf]},
    let={"x": "sqrt(1 + alpha^2)*G", "pull": "x - prox(sqrt(1 + t^2), t, x, lam)"},
)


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
    limit = SYSTEM.solve(start={"alpha": 1, "lam": 1}, kappa=kappa)["alpha"]
    return hv.tends_to(hv.median(errors), limit, n=n, tolerance=0.05, allowance=0.015, rate=1)
