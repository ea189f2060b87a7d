"""The state evolution of your own algorithm, without its matrix: run `pytest state_evolution.py`.

Approximate message passing (Donoho, Maleki and Montanari, 2009) recovers a sparse x from
y = A x + noise, where A is n by p with entries of variance 1/n. At each step, what it thresholds
should look like x plus normal noise of the variance tau^2 = sigma^2 + kappa mse.
"""

import numpy as np

import hdverify as hv

KAPPA, NONZERO, SIGMA, THRESHOLD = 2, 0.1, 0.2, 1.3


def soft(v, level):
    return v - np.clip(v, -level, level)


def predicted_error(steps):
    def error_at(x, tau):
        return hv.normal_mean(lambda z: (soft(x + z, THRESHOLD * tau) - x) ** 2, sd=tau)

    mse = NONZERO
    for _ in range(steps):
        tau = np.sqrt(SIGMA**2 + KAPPA * mse)
        mse = NONZERO * error_at(1, tau) + (1 - NONZERO) * error_at(0, tau)
    return mse


def error(rng, n, steps, onsager):
    p = KAPPA * n
    A, x = hv.LazyMatrix(rng, n, p) / np.sqrt(n), np.arange(p) < NONZERO * p
    y = A @ x + SIGMA * rng.standard_normal(n)
    estimate, z = np.zeros(p), y
    for _ in range(steps):
        estimate = soft(estimate + A.T @ z, THRESHOLD * np.sqrt(np.mean(z**2)))
        z = y - A @ estimate + onsager * z * np.count_nonzero(estimate) / n
    return np.mean((estimate - x) ** 2)


@hv.claim(
    "state-evolution",
    "After each step, the mean squared error tends to that of the state evolution.",
    cases=[{"steps": 2}, {"steps": 5}],
    controls=[hv.Control("half of the Onsager term", onsager=0.5)],
)
def state_evolution(run, steps, onsager=1):
    n = run.size(20_000)
    errors = run.sample(error, trials=50, n=n, steps=steps, onsager=onsager)
    return hv.tends_to(hv.median(errors), predicted_error(steps), n=n, tolerance=0.04, rate=1)
