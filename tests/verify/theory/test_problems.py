"""The general theory against a separate implementation, closed forms, and its own equations."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special, stats

import hdverify as hv

REFERENCE = json.loads(Path(__file__).with_name("general.json").read_text())
SPARSE = hv.Coordinates(signal=[0, 1], shares=[0.9, 0.1])


def build(description):
    fields = dict(description)
    if "coordinates" in fields:
        fields["coordinates"] = hv.Coordinates(**fields["coordinates"])
    return getattr(hv, fields.pop("class"))(**fields)


@pytest.mark.parametrize("case", REFERENCE["predictions"], ids=lambda case: case["name"])
def test_reference_predictions(case):
    found = vars(hv.predict(build(case["model"]), case["kappa"], **case["fit"]))
    assert {name: found[name] for name in case["expect"]} == pytest.approx(case["expect"], rel=1e-9)


@pytest.mark.parametrize("case", REFERENCE["thresholds"])
def test_reference_thresholds(case):
    found = hv.threshold(build(case["model"]), intercept=True)
    assert found == pytest.approx(case["kappa_star"], rel=1e-10)


def test_a_problem_stands_for_its_options():
    model, options = hv.Logistic(2, offset=1), {"loss": "hinge", "lasso": 0.2, "intercept": True}
    problem = hv.Problem(model, **options)
    assert hv.predict(problem, 0.5).risk == hv.predict(model, 0.5, **options).risk
    assert hv.predict(problem, 0.5, lasso=0, ridge=1).regime == "ridge"
    assert hv.threshold(problem) == hv.threshold(model, intercept=True) < hv.threshold(model)


@pytest.mark.parametrize("noise", [1e-4, 0.5, 30])
def test_least_squares_descends_twice(noise):
    """Hastie, Montanari, Rosset and Tibshirani, Theorem 1, with the unseen signal as noise."""
    kappa = np.array([0.01, 0.5, 0.99, 1.01, 2, 4])
    model = hv.LinearRegression(3, noise, offset=-7, features=hv.Linear(4))
    seen = 9 * kappa / 4
    rest = noise**2 + 9 - seen
    error = np.where(
        kappa < 1, rest * kappa / (1 - kappa), seen * (1 - 1 / kappa) + rest / (kappa - 1)
    )
    p = hv.predict(model, kappa, intercept=True)
    assert p.excess_risk == pytest.approx(error + 9 - seen, rel=1e-9)
    assert p.risk - p.excess_risk == pytest.approx(noise**2, rel=1e-5)
    assert list(p.regime) == 3 * ["ml"] + 3 * ["interpolate"]
    assert p.intercept == pytest.approx(-7, rel=1e-9)


def test_little_noise_keeps_its_digits():
    p = hv.predict(hv.LinearRegression(1, noise=1e-5), 0.5)
    assert p.excess_risk == pytest.approx(1e-10, rel=1e-8, abs=0)


def test_the_best_ridge_is_the_ratio_of_noise_to_signal():
    best = hv.optimum(hv.LinearRegression(2, noise=1.5), 1e-3, 10, over="ridge", kappa=0.7)
    assert best.ridge == pytest.approx(2 * 0.7 * 1.5**2 / 2**2, rel=1e-5)


def test_the_best_lasso_beats_a_grid():
    model = hv.LinearRegression(2, coordinates=SPARSE)
    best = hv.optimum(model, 0.01, 100, over="lasso", kappa=2)
    grid = [hv.predict(model, 2, lasso=lasso).risk for lasso in np.geomspace(0.5, 8, 30)]
    assert 0 <= min(grid) - best.risk < 0.01


def test_the_optimum_goes_past_the_peak_and_names_what_it_skips():
    best = hv.optimum(hv.Logistic(10, features=hv.Linear(3)), 0.001, 3, loss="square")
    assert (best.kappa, best.skipped) == (3, ()) and best.risk == pytest.approx(0.366, abs=1e-3)
    with pytest.warns(UserWarning, match="kappa from 0.3.* to 2 .*not unique"):
        assert hv.optimum(hv.Logistic(2), 0.1, 2, loss="hinge").skipped


@pytest.mark.parametrize("loss", ["square", "abs(2 - t)", "(1 - t)^4"])
def test_a_loss_with_one_minimiser_ends_as_the_limit_of_a_small_ridge(loss):
    model = hv.GaussianMixture(1, prior=0.3, coordinates=hv.Coordinates([0.5, 2], [1, 2]))
    limit, near = (hv.predict(model, 2, loss=loss, ridge=r, intercept=True) for r in (0, 1e-14))
    assert (limit.q, limit.intercept) == pytest.approx((near.q, near.intercept), rel=1e-3)


@pytest.mark.parametrize("options", [{"ridge": 0.1}, {}, {"lasso": 0.05}])
def test_the_hinge_gives_up_on_a_rare_class(options):
    p = hv.predict(
        hv.GaussianMixture(0.3, prior=0.05), 0.01, loss="hinge", intercept=True, **options
    )
    assert (p.q, p.intercept, p.nonzero, p.risk_plus, p.risk_minus) == (0, -1, 0, 1, 0)
    assert p.risk == pytest.approx(0.05)


def test_the_weights_reach_zero_continuously():
    def norm(kappa):
        model = hv.GaussianMixture(0.3, prior=0.05)
        return hv.predict(model, kappa, loss="hinge", ridge=0.1, intercept=True).q

    q = norm(np.geomspace(0.01, 1, 200))
    assert q[0] == 0 and 0 < q[q > 0][0] < 0.03 * q[-1] and (np.diff(q[:150]) >= 0).all()


@pytest.mark.parametrize("lasso", [30, 1e9])
def test_a_strong_lasso_leaves_only_the_intercept(lasso):
    p = hv.predict(hv.GaussianMixture(1, prior=0.2), 0.5, lasso=lasso, intercept=True)
    assert (p.q, p.risk, p.intercept) == pytest.approx((0, 0.2, math.log(1 / 4)), abs=1e-12)
    guess = hv.predict(hv.Logistic(2), 0.5, loss="hinge", lasso=lasso)
    assert (guess.q, guess.risk) == pytest.approx((0, 0.5))
    median = hv.predict(
        hv.LinearRegression(3, 4), 0.5, loss="max(0.9*t, -0.1*t)", lasso=lasso, intercept=True
    )
    assert (median.q, median.intercept) == pytest.approx((0, 5 * special.ndtri(0.9)), rel=1e-9)


def test_a_small_share_of_very_many_weights_is_not_nothing():
    p = hv.predict(hv.LinearRegression(1), 1e19, lasso=6e10)
    assert 0.1 < 1e19 * p.nonzero < 1 and p.q > 0.05


@pytest.mark.parametrize(("factor", "exact"), [(0.999, True), (1.001, False)])
def test_basis_pursuit_recovers_up_to_donoho_and_tanners_curve(factor, exact):
    share = factor * 0.3856897 / 2
    kinds = hv.Coordinates(signal=[0, 1], shares=[1 - share, share])
    p = hv.predict(hv.LinearRegression(2, 0, coordinates=kinds), 2, loss="interpolate", lasso=1)
    assert (p.risk == 0) == exact
    assert p.nonzero == pytest.approx(share if exact else 0.5)


def test_a_very_sparse_signal_is_recovered_from_few_samples():
    kinds = hv.Coordinates(signal=[1, 0], shares=[0.001, 0.999])
    model = hv.LinearRegression(1, 0, coordinates=kinds)
    assert hv.predict(model, 20, loss="interpolate", lasso=1).risk == 0


@pytest.mark.parametrize(("kappa", "loss"), [(0.9, "square"), (0.5, "huber"), (0.2, "absolute")])
def test_without_noise_few_features_give_the_signal(kappa, loss):
    ridge = 0.01 * (loss == "absolute")
    model = hv.LinearRegression(2, 0, offset=3)
    p = hv.predict(model, kappa, loss=loss, ridge=ridge, intercept=True)
    assert (p.risk, p.q, p.intercept) == (0, 2, 3)


def test_a_covariance_is_its_eigenvalues():
    axes = stats.special_ortho_group.rvs(4, random_state=0)
    variances, signal = np.array([0.0, 0.5, 2, 9]), np.array([0.0, 1, -2, 0.5])
    rotated = hv.Coordinates.from_covariance(axes * variances @ axes.T, axes @ signal)
    for family in (hv.Logistic, hv.GaussianMixture, hv.LinearRegression):
        first, second = (
            hv.predict(family(1.5, coordinates=kinds), 0.8, ridge=0.1)
            for kinds in (rotated, hv.Coordinates(variances, signal))
        )
        assert (first.risk, first.q) == pytest.approx((second.risk, second.q), rel=1e-9)


def test_features_that_never_vary_do_not_count():
    half = hv.Logistic(2, coordinates=hv.Coordinates([0, 3]))
    assert hv.threshold(half) == pytest.approx(2 * hv.threshold(hv.Logistic(2)), rel=1e-10)
    assert hv.predict(half, [0.4, 3]).risk == pytest.approx(
        hv.predict(hv.Logistic(2), [0.2, 1.5]).risk
    )


def test_the_excess_risk_is_over_the_best_linear_rule():
    plain, reversed_ = (hv.predict(hv.SingleIndex(2, link=f), 0.1) for f in ("probit", "Q(t)"))
    assert reversed_.excess_risk == pytest.approx(plain.excess_risk) and plain.excess_risk > 0
    p = hv.predict(hv.GaussianMixture(1, prior=0.1), 0.1, intercept=True)
    bayes = optimize.minimize_scalar(
        lambda b: 0.1 * special.ndtr(-1 - b) + 0.9 * special.ndtr(b - 1)
    )
    assert p.risk - p.excess_risk == pytest.approx(bayes.fun, rel=1e-9)
    band = hv.predict(hv.SingleIndex(2, link="exp(-(t - 1)^2)"), 0.1, intercept=True)
    assert np.isnan(band.excess_risk) and band.risk > 0


KINDS = hv.Coordinates([1, 2])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: hv.Coordinates([1, -1]), "variances cannot be negative"),
        (lambda: hv.Coordinates(1, [0, 1], [1.5, -0.5]), "shares cannot be negative"),
        (lambda: hv.Coordinates(1, [0, 1], [0.5, 0.4]), "add up to 1"),
        (lambda: hv.Coordinates([1, 2], [1, 2, 3]), "variances has 2 and signal has 3"),
        (lambda: hv.Coordinates([]), "variances has 0"),
        (lambda: hv.Coordinates(np.eye(2)), "from_covariance"),
        (lambda: hv.Coordinates([0, 1], [1, 0]), "signal is zero"),
        (lambda: hv.Coordinates([1, math.nan]), "variances must hold finite"),
        (lambda: hv.Coordinates(signal=10**400), "signal must hold finite"),
        (lambda: hv.Coordinates("1"), "variances must hold finite"),
        (lambda: hv.Coordinates.from_covariance([[1, 2], [2, 1]], 1), "positive semidefinite"),
        (lambda: hv.Coordinates.from_covariance([[1, 1], [0, 1]], 1), "not symmetric"),
        (lambda: hv.Coordinates.from_covariance(np.eye(3), [1, 2]), "needs 3 entries"),
        (lambda: hv.Coordinates.from_covariance([1, 2], 1), "square"),
        (lambda: hv.Logistic(1, coordinates=[1, 2]), "coordinates must be"),
        (lambda: hv.Logistic(1, offset=1e300), "offset"),
        (lambda: hv.GaussianMixture(1, offset=1), "prior"),
        (lambda: hv.GaussianMixture(1, coordinates=hv.Coordinates([0, 1])), "gives the label"),
        (lambda: hv.LinearRegression(1, noise=-1), "noise"),
        (lambda: hv.predict(hv.LinearRegression(1), 1, loss="hinge"), "classification loss"),
        (lambda: hv.predict(hv.LinearRegression(1), 2, loss="hard-margin"), "classification loss"),
        (lambda: hv.predict(hv.LinearRegression(1), 2, loss="exp(-t)"), "classification loss"),
        (lambda: hv.predict(hv.Logistic(1), 1, loss="huber"), "regression loss"),
        (lambda: hv.predict(hv.LinearRegression(1), 2, class_weights=(1, 2)), "has none"),
        (lambda: hv.predict(hv.Logistic(1), 1, class_weights=(1, 0)), "class_weights"),
        (lambda: hv.predict(hv.Logistic(1), 1, class_weights="balanced"), "class_weights"),
        (lambda: hv.predict(hv.Logistic(1), 1, class_weights={1: 2, -1: 1}), "class_weights"),
        (lambda: hv.predict(hv.Logistic(1), 1, intercept=0.5), "True or False"),
        (lambda: hv.predict(hv.Logistic(1), 1, lasso=1e300), "lasso"),
        (lambda: hv.predict(hv.Logistic(1), 1, ridge=10**400), "ridge"),
        (lambda: hv.predict(hv.Logistic(1), 10**400), "kappa"),
        (lambda: hv.predict(hv.Logistic(1), 1e300), "kappa"),
        (lambda: hv.predict(hv.GaussianMixture(1, prior=0), 1, intercept=True), "one class"),
        (
            lambda: hv.predict(
                hv.GaussianMixture(1, prior=0.3), 1, loss="pos(-t) - 3*t", ridge=1, intercept=True
            ),
            "for ever",
        ),
        (lambda: hv.predict(hv.Logistic(1), 1, loss="hard_margin"), "hard-margin"),
        (lambda: hv.MarginLaw(hv.Logistic(1), 1).shortfall(1e300), "t must be"),
        (lambda: hv.MarginLaw(hv.Logistic(1), 1).risk([0, 2]), "rho must be"),
        (lambda: hv.MarginLaw(hv.Logistic(1), 1).projected("1", 1), "mu must be"),
        (lambda: hv.eta_bar(hv.MarginLaw(hv.Logistic(1), 1), 0, 1), "q must be"),
        (lambda: hv.plots.curve(hv.Logistic(1), 2, 1), "in order"),
        (lambda: hv.predict(hv.Logistic(1), 1, loss="-t", ridge=1, intercept=True), "linear loss"),
        (lambda: hv.threshold(hv.LinearRegression(1)), "no separability"),
        (lambda: hv.optimum(hv.Logistic(1), 1, 2, over="rigde", kappa=1), "did you mean"),
        (lambda: hv.optimum(hv.Logistic(1), 1, 2, over="ridge"), "one kappa"),
        (lambda: hv.optimum(hv.Logistic(1), 0, 2, over="ridge", kappa=1), "lowest ridge"),
        (lambda: hv.optimum(hv.Logistic(1), 1, 2, over="ridge", kappa=1, ridge=1), "no value"),
        (lambda: hv.certify_threshold(hv.Logistic(1, offset=1)), "offset"),
        (lambda: hv.certify_threshold(hv.Problem(hv.Logistic(1), intercept=True)), "intercept"),
        (lambda: hv.certify_svm(hv.GaussianMixture(1, coordinates=KINDS), 1), "covariance"),
        (
            lambda: hv.Problem(
                hv.Logistic(1, coordinates=hv.Coordinates.from_covariance(np.eye(2), 1)), lasso=1
            ),
            "rotation",
        ),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_mixture_whose_classes_lie_far_apart():
    model = hv.GaussianMixture(100)
    theory, fits = hv.predict(model, 1), hv.simulate(model, 1, n=200, trials=10)
    law = hv.MarginLaw(model, 100)
    assert hv.eta_bar(law, theory.q * (1 - 1e-7), 1) > 0 > hv.eta_bar(law, theory.q * (1 + 1e-7), 1)
    assert fits.mu.mean() == pytest.approx(theory.mu, rel=0.01)

    kinds = hv.Coordinates([0.00532705, 1], shares=[0.9, 0.1])
    model = hv.GaussianMixture(4.385, prior=0.05, coordinates=kinds)
    assert (
        hv.predict(model, 64, loss="squared-hinge", lasso=0.00147, intercept=True).residual < 1e-8
    )
