from dataclasses import dataclass

import mpmath
import pytest
from flint import arb, ctx

import hdverify as hv
from hdverify.models.features import FeatureRule
from hdverify.models.symbols import G, Y, kappa, s, t
from hdverify.theory.certified import separation
from hdverify.theory.certified.definitions import strengths, tilt

RULES = [hv.AllFeatures(), hv.Linear(3), hv.Polynomial(2)]


@pytest.mark.parametrize(
    ("model", "reference"),
    [  # from a separate implementation, good to 1e-9
        (hv.Logistic(10, features=hv.Polynomial(2)), 0.38331450154),
        (hv.Logistic(2, features=hv.Linear(3)), 0.48056166489),
        (hv.Logistic(5**0.5), 0.32558861085),
        (hv.GaussianMixture(2, features=hv.Linear(3)), 0.36801326524),
        (hv.GaussianMixture(1, features=hv.Polynomial(2)), 0.37285510093),
    ],
)
def test_reference_values(model, reference):
    assert hv.certify_threshold(model) == pytest.approx((reference, reference), rel=1e-9)


@pytest.mark.parametrize("features", RULES)
@pytest.mark.parametrize(
    ("family", "r"),
    [(hv.Logistic, 0.05), (hv.Logistic, 100), (hv.GaussianMixture, 0.05), (hv.GaussianMixture, 6)],
)
def test_the_width_at_the_ends_of_the_range(family, r, features):
    low, high = hv.certify_threshold(family(r, features=features))
    assert 0 < high - low <= 1e-10 * low


def clipped_square(mean):
    """E (H + mean)_-^2."""
    return (1 + mean**2) * mpmath.ncdf(-mean) - mean * mpmath.npdf(mean)


@pytest.mark.parametrize("r", [0.05, 2, 6, 12])
def test_the_mixture_against_mpmath(r):
    def objective(t):
        return (1 + t * t) * clipped_square(t * r / mpmath.sqrt(1 + t * t))

    def slope(t):
        return mpmath.diff(objective, t) / objective(t)

    with mpmath.workdps(50):
        start = mpmath.findroot(slope, (r / 2, 2 * r), "anderson")
        low, high = hv.certify_threshold(hv.GaussianMixture(r))
        assert low < objective(start) < high


@pytest.mark.parametrize(
    ("model", "link"),
    [
        (hv.Logistic(3), lambda w: 1 / (1 + mpmath.exp(-3 * w))),
        (hv.SingleIndex(2, link="probit"), lambda w: mpmath.ncdf(2 * w)),
        (hv.SingleIndex(1, link="sign", flip=0.125), lambda w: 0.875 if w > 0 else 0.125),
    ],
)
def test_links_against_mpmath(model, link):
    def objective(t):
        return mpmath.quad(
            lambda w: 2 * mpmath.npdf(w) * link(w) * clipped_square(t * w),
            [-11, -3, 0, 3, 11],
            method="gauss-legendre",
        )

    low, high = hv.certify_threshold(model)
    start = separation.minimiser(hv.MarginLaw(model, model.r), **separation.ROOT)
    with mpmath.workdps(22):
        left, centre, right = (objective(mpmath.mpf(start) + h) for h in (-1e-7, 0, 1e-7))
    assert left > centre < right
    assert low < centre < high


@pytest.mark.parametrize("reach", [1, 3])
def test_the_tail_bound_covers_what_a_short_integral_omits(monkeypatch, reach):
    model = hv.SingleIndex(2, flip=0.3, features=hv.Polynomial(2))
    with ctx.workprec(100):
        values = {**strengths(model, 0.4), t: arb(-3)}
        whole = separation.Shortfall(model).at(values, arb(1e-20))
        monkeypatch.setattr(separation, "REACH", reach)
        short = separation.Shortfall(model).at(values, arb(1e-20))
    assert short.contains(whole)
    assert short.rad() > 1e-3


@pytest.mark.parametrize("factor", [1 - 1e-10, 1 + 1e-10])
def test_a_wrong_floating_point_threshold_is_corrected_or_refused(monkeypatch, factor):
    right = hv.certify_threshold(hv.Logistic(2))
    monkeypatch.setattr(separation, "threshold", lambda model: factor * hv.threshold(model))
    assert hv.certify_threshold(hv.Logistic(2)) == pytest.approx(right, rel=1e-13, abs=0)
    monkeypatch.setattr(separation, "ATTEMPTS", 1)
    with pytest.raises(hv.Refusal, match="could not be enclosed"):
        hv.certify_threshold(hv.Logistic(2))


def test_an_edited_model_is_not_certified_from_stale_generated_code():
    class Edited(hv.GaussianMixture):
        feature = 2 * Y * s + G

    with pytest.raises(hv.Refusal):
        hv.certify_threshold(Edited(1))


@dataclass(frozen=True)
class Falling(FeatureRule):
    share = 1 - kappa


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (hv.SingleIndex(2, link="sigmoid(2*t)"), "link given as a formula"),
        (hv.Logistic(2, features="kappa/3"), "rule given as a formula"),
        (hv.Logistic(2, features=Falling()), "not to decrease"),
        (hv.SingleIndex(2, link="sign"), "zero"),
    ],
)
def test_refusals(model, reason):
    with pytest.raises(hv.Refusal, match=reason):
        hv.certify_threshold(model)


def test_what_is_no_model_is_named():
    with pytest.raises(ValueError, match="the model must be"):
        hv.certify_threshold("logistic")


def test_a_tiny_flip_is_not_rounded():
    assert tilt(hv.SingleIndex(1, link="sign", flip=2.0**-60), -s - 1) * 2**59 == 1
