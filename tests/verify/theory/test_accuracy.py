"""The promised 1e-8 at the corners of its range, against the equations as printed.

Each test evaluates them with a fine rule of its own, and takes one Newton step from the prediction.
The size of that step is the prediction's error.
"""

import mpmath
import numpy as np
import pytest
from scipy import optimize, special, stats

import hdverify as hv

MODELS = [
    hv.Logistic(0.05, features=hv.Linear(20)),
    hv.Logistic(100),
    hv.Logistic(100, features=hv.Polynomial(5)),
    hv.GaussianMixture(0.05),
    hv.GaussianMixture(6),
]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)
density = stats.norm.pdf


def rule(*breaks):
    breaks = np.unique(np.concatenate(breaks))
    half = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + half * (NODES + 1)).ravel(), (half * WEIGHTS).ravel()


def mixture(model, s):
    """V is A + b R: the values of A, their weights, and b."""
    if isinstance(model, hv.GaussianMixture):
        return np.array([s]), np.ones(1), 1.0
    w, weights = rule(np.linspace(-9, 9, 73), np.linspace(-0.5, 0.5, 301))
    weights *= 2 * density(w) * special.expit(model.r * w)
    return s / model.r * w, weights, np.sqrt(1 - (s / model.r) ** 2)


def newton_step(equations, point):
    point = np.array(point, dtype=float)
    value = equations(*point)
    jacobian = np.array([equations(*point * (1 + e)) - value for e in 1e-6 * np.eye(len(point))])
    return np.abs(np.linalg.solve(jacobian.T / 1e-6, value)).max()


@pytest.mark.parametrize("ratio", [0.01, 0.995])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_maximum_likelihood(model, ratio):
    p = hv.predict(model, ratio * hv.threshold(model))
    A, weights, b = mixture(model, p.s)
    sd = np.hypot(p.alpha, p.mu * b)
    v, dv = rule(np.arange(-45, 45, min(1, sd)), -45 - sd * np.arange(30))
    slope, curvature = -special.expit(-v), special.expit(v) * special.expit(-v)

    def equations(mu, alpha, lam):  # (17), integrated over v = prox(x)
        sd = np.hypot(alpha, mu * b)
        kernel = density(v + lam * slope, mu * A[:, None], sd) * weights[:, None]
        mass = kernel.sum(axis=0) * dv
        stretch = 1 + lam * curvature
        return np.array(
            [
                (A @ kernel * dv) @ (slope * stretch) + mu * b**2 * mass @ curvature,
                lam**2 * mass @ (slope**2 * stretch) - alpha**2 * p.kappa,
                lam * mass @ curvature - p.kappa,
            ]
        )

    assert newton_step(equations, [p.mu, p.alpha, p.lam]) < 1e-8


def negative_moments(m, sd):
    """P(u < 0), E u_- and E u_-^2 for a normal u."""
    tail, peak = special.ndtr(-m / sd), sd * density(m / sd)
    return tail, m * tail - peak, (m**2 + sd**2) * tail - m * peak


@pytest.mark.parametrize("ratio", [1.005, None])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_support_vector_machine(model, ratio):
    p = hv.predict(model, ratio * hv.threshold(model) if ratio else 20)
    A, weights, b = mixture(model, p.s)

    def equations(mu, alpha):  # L-bar = 0, with its gradient parallel to (mu, alpha)
        tail, first, second = negative_moments(mu * A - 1, np.hypot(alpha, mu * b))
        d_mu = weights @ (A * first + mu * b**2 * tail)
        d_alpha = alpha * (weights @ tail - p.kappa)
        return np.array([weights @ second / alpha**2 - p.kappa, d_mu / mu - d_alpha / alpha])

    assert newton_step(equations, [p.mu, p.alpha]) < 1e-8
    risk = weights @ negative_moments(p.mu * A, np.hypot(p.alpha, p.mu * b))[0]
    assert p.risk == pytest.approx(risk, rel=1e-9, abs=0)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_threshold(model):
    star = hv.threshold(model)
    A, weights, b = mixture(model, hv.signal(model, star))
    least = optimize.minimize_scalar(
        lambda t: weights @ negative_moments(t * A, np.hypot(1, t * b))[2], bounds=(0, 100)
    )
    assert least.fun == pytest.approx(star, rel=1e-9, abs=0)


@pytest.mark.parametrize("s", [1e-3, 0.5, 6])
@pytest.mark.parametrize("t", [-20, 1e-4, 3])
def test_closed_form_16_against_mpmath(t, s):
    with mpmath.workdps(30):
        sd = mpmath.sqrt(1 + mpmath.mpf(t) ** 2)
        cuts = [-mpmath.inf, *(k * sd for k in range(-16, 1, 2))]
        exact = mpmath.quad(lambda u: u**2 * mpmath.npdf(u, t * s, sd), cuts)
    found = hv.MarginLaw(hv.GaussianMixture(6), s).shortfall(t)
    assert found == pytest.approx(float(exact), rel=1e-11, abs=0)


@pytest.mark.parametrize("r", [1, 5, 6, 10])
@pytest.mark.parametrize("gap", [2e-5, 1e-4, 1e-3, 1e-2])
def test_near_the_threshold_the_svm_is_right_or_refused(r, gap):
    model = hv.GaussianMixture(r)
    kappa = hv.threshold(model) * (1 + gap)
    try:
        q = hv.predict(model, kappa).q
    except hv.Refusal:
        assert gap < 0.005 or r > 6
    else:
        assert q == pytest.approx(hv.certify_svm(model, kappa).q[0], rel=1e-8)
