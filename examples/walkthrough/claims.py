import numpy as np

import hdverify as hv

equations = hv.discover("draft.tex").claims


def squared_error(rng, n, p):
    X, noise = rng.standard_normal((n, p)), rng.standard_normal(n)
    return np.sum(np.linalg.solve(X.T @ X, X.T @ noise) ** 2)


@hv.claim(
    "least-squares",
    r"The squared error of least squares tends to $\kappa / (1 - \kappa)$.",
    cases=[{"kappa": 0.25}, {"kappa": 0.5}],
)
def least_squares(run, kappa):
    n = run.size(200)
    errors = run.sample(squared_error, trials=200, n=n, p=round(kappa * n))
    limit = kappa / (1 - kappa)
    return hv.tends_to(hv.median(errors), limit, "squared error", n=n, tolerance=0.1, rate=1)
