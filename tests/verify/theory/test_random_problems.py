"""The promised 1e-8 on random problems, against the equations in the features' own coordinates.

Here each mean is a plain product rule, each prox a bisection, and nothing is integrated by parts
but M. From the predicted state, one Newton step on these equations measures its error.
"""

import numpy as np
import pytest
from scipy import optimize, special

import hdverify as hv

NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)
SLOPES = {
    "logistic": (lambda t: -special.expit(-t), []),
    "hinge": (lambda t: -1.0 * (t < 1), [(1, -1), (1, 0)]),
    "squared-hinge": (lambda t: 2 * np.minimum(t - 1, 0), [(1, 0)]),
    "absolute": (np.sign, [(0, -1), (0, 1)]),
    "huber": (lambda t: t.clip(-1, 1), [(-1, -1), (1, 1)]),
}


def normal_rule(kinks=(), panels=60):
    breaks = np.union1d(np.linspace(-9, 9, panels + 1), np.clip(kinks, -9, 9))
    half = np.diff(breaks)[:, None] / 2
    z = (breaks[:-1, None] + half * (NODES + 1)).ravel()
    return z, (half * WEIGHTS).ravel() * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def pull(loss, mean, sd, step):
    """A rule for t = mean + sd z, and at each node prox(t) - t."""
    slope, corners = SLOPES[loss]
    corners = corners or [(v, slope(v)) for v in range(-30, 31, 2)]
    z, weights = normal_rule([(v + step * s - mean) / sd for v, s in corners])
    t = mean + sd * z
    low, high = -step * (2 + 2 * abs(t)), step * (2 + 2 * abs(t))
    for _ in range(62):
        middle = (low + high) / 2
        above = middle + step * slope(t + middle) > 0
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return z, weights, low


def samples(problem, m, q, V, b):
    """(A, Q, M, E[g]), where q is the variance of the score and m its overlap with the signal."""
    model, total = problem.model, np.zeros(4)
    if model.regression:
        sd = np.sqrt(model.noise**2 + q - 2 * m + model.r**2)
        z, weights, move = pull(problem.loss, model.offset - b, sd, V)
        A = -weights @ (z * move) / (V * sd)
        return A, weights @ (move / V) ** 2, A, weights @ move / V
    mixture, sd = isinstance(model, hv.GaussianMixture), np.sqrt(q)
    for y, c in zip((1, -1), problem.class_weights, strict=True):
        z, weights, move = pull(problem.loss, y * b + mixture * m, sd, c * V)
        if mixture:
            chance = rise = model.prior if y > 0 else 1 - model.prior
            lean = z * chance
        else:
            other, inner = normal_rule(panels=18)
            index = y * model.offset + m / sd * z[:, None] + np.sqrt(model.r**2 - m * m / q) * other
            f = special.expit(index)
            chance, rise = f @ inner, f * (1 - f) @ inner
            lean = z * chance - m / sd * rise
        g = move / V
        total += np.array([-g * lean / sd, g * g * chance, g * rise, y * g * chance]) @ weights
    return total


def weights_half(problem, kappa, A, Q, M):
    """(m, q, V, the Euclidean norm, the share of nonzeros)."""
    kinds, total = problem.model.coordinates, np.zeros(5)
    s, B, shares = map(np.array, (kinds.variances, kinds.signal, kinds.shares))
    v = B if isinstance(problem.model, hv.GaussianMixture) else s * B
    for s_j, v_j, share in zip(
        s, problem.model.r * v / np.sqrt(shares @ (v * B)), shares, strict=True
    ):
        sd = np.sqrt(kappa * Q * s_j)
        z, weights = normal_rule((np.array([-1, 1]) * problem.lasso - M * v_j) / sd)
        h, curvature = M * v_j + sd * z, problem.ridge + A * s_j
        u = np.sign(h) * np.maximum(abs(h) - problem.lasso, 0) / curvature
        terms = [v_j * u, s_j * u * u, kappa * s_j * (u != 0) / curvature, u * u, u != 0]
        total += share * np.array(terms) @ weights
    return *total[:3], np.sqrt(total[3]), total[4]


def draw(seed):
    rng = np.random.default_rng(seed)

    def size(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high)))

    kinds = hv.Coordinates(
        [size(0.1, 10) for _ in range(3)], [1, rng.normal(), 0], rng.dirichlet([2] * 3)
    )
    model = [
        hv.Logistic(size(0.5, 3), offset=rng.normal(), coordinates=kinds),
        hv.GaussianMixture(size(0.3, 1), prior=rng.uniform(0.2, 0.8), coordinates=kinds),
        hv.LinearRegression(size(0.5, 5), size(0.1, 2), offset=rng.normal(), coordinates=kinds),
    ][seed % 3]
    ridge, lasso = [(size(0.01, 1), 0), (0, size(0.05, 0.5)), (size(0.01, 1), size(0.01, 0.5))][
        rng.integers(3)
    ]
    return size(0.2, 4), hv.Problem(
        model,
        loss=str(rng.choice(list(SLOPES)[3:] if model.regression else list(SLOPES)[:3])),
        ridge=ridge,
        lasso=lasso,
        intercept=rng.random() < 0.7,
        class_weights=(1, 1) if model.regression else (size(0.5, 3), 1),
    )


def error(seed):
    kappa, problem = draw(seed)
    p, model = hv.predict(problem, kappa), problem.model
    if p.q == 0:  # there is no root, so ask a fit
        fit = hv.simulate(problem, kappa, n=1000, trials=1)
        return fit.q[0] + abs(fit.intercept[0] - p.intercept)
    kinds = model.coordinates
    s, B, shares = map(np.array, (kinds.variances, kinds.signal, kinds.shares))
    mixture = isinstance(model, hv.GaussianMixture)
    strength = model.r * np.sqrt(shares @ (B * B / s) / (shares @ (B * B))) if mixture else model.r
    scale = np.array([strength * p.mu, p.mu**2 + p.alpha**2, p.lam, np.hypot(p.mu, p.alpha)])
    start = np.array([1, 1, 1, p.intercept / scale[3]])

    def equations(x):
        A, Q, M, balance = samples(problem, *(x * scale))
        back = weights_half(problem, kappa, A, Q, M)[:3]
        return np.append(back / scale[:3] - x[:3], balance if problem.intercept else x[3])

    step = np.linalg.solve(optimize.approx_fprime(start, equations, 1e-7), equations(start))
    norm, nonzero = weights_half(problem, kappa, *samples(problem, *(start * scale))[:3])[3:]
    return max(*abs(step), abs(norm / p.q - 1), abs(nonzero / p.nonzero - 1))


@pytest.mark.parametrize("seed", range(24))
def test_the_prediction_solves_the_equations(seed):
    assert error(seed) < 1e-8
