import math

import mpmath
import pytest

import hdverify as hv
from hdverify.theory.certified import max_margin

LINEAR = hv.GaussianMixture(2, features=hv.Linear(3))
POLYNOMIAL = hv.GaussianMixture(1, features=hv.Polynomial(2))


@pytest.mark.parametrize(
    ("model", "kappa", "mu", "alpha"),
    [  # from a separate implementation, good to 1e-9
        (LINEAR, 0.38641, 13.598902096, 24.441448314),
        (LINEAR, 0.8, 0.87283417623, 1.3027510372),
        (LINEAR, 3.0, 0.29900173096, 0.34006365429),
        (POLYNOMIAL, 0.3915, 14.676416787, 27.178349628),
        (POLYNOMIAL, 0.8, 0.91105104428, 1.6418368475),
        (POLYNOMIAL, 3.0, 0.25373608991, 0.55542891876),
    ],
)
def test_reference_values(model, kappa, mu, alpha):
    found, q = hv.certify_svm(model, kappa), math.hypot(mu, alpha)
    assert found.q == pytest.approx((q, q), rel=2e-9)
    assert found.rho == pytest.approx((mu / q, mu / q), rel=2e-9)


@pytest.mark.parametrize("r", [0.05, 1, 6])
@pytest.mark.parametrize("times_threshold", [1.01, 100])
def test_adjacent_floats_hold_the_root_that_mpmath_finds(r, times_threshold):
    model = hv.GaussianMixture(r)
    kappa = times_threshold * hv.threshold(model)
    found = hv.certify_svm(model, kappa)

    def equations(q, rho):
        x = rho * r - 1 / q
        tail, density = mpmath.ncdf(-x), mpmath.npdf(x)
        eta = (1 + x * x) * tail - x * density - (1 - rho**2) * kappa
        return eta, r * (x * tail - density) + rho * kappa

    with mpmath.workdps(60):
        roots = mpmath.findroot(equations, (found.q[0], found.rho[0]))
    for (low, high), root in zip(found, roots, strict=True):
        assert low < root < high == math.nextafter(low, math.inf)


def test_an_unpolished_guess_is_not_certified(monkeypatch):
    monkeypatch.setattr(max_margin, "NEWTON_STEPS", 0)
    with pytest.raises(hv.Refusal):
        hv.certify_svm(LINEAR, 0.8)


@pytest.mark.parametrize(
    ("model", "kappa", "reason"),
    [
        (hv.Logistic(2), 1, "convex"),
        (LINEAR, 0.3, "not above the threshold"),
        (hv.GaussianMixture(2, features="kappa/3"), 1, "formula"),
    ],
)
def test_refusals(model, kappa, reason):
    with pytest.raises(hv.Refusal, match=reason):
        hv.certify_svm(model, kappa)


@pytest.mark.parametrize("kappa", [0, math.nan, "1", 4])
def test_a_bad_kappa_is_named(kappa):
    with pytest.raises(ValueError, match="kappa"):
        hv.certify_svm(LINEAR, kappa)
