"""Simulation without the matrix has the law of simulation with it, and the same promises."""

import dataclasses
import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats

import hdverify as hv
from hdverify.solvers.empirical_risk.matrix_free import COMPLETABLE, MOST_STEPS
from hdverify.trials import fits, methods

KINDS = hv.Coordinates([0.25, 2], [1, 0.3])
SETTINGS = {
    "ml": (hv.Problem(hv.Logistic(1)), 0.125),
    "svm": (hv.Problem(hv.GaussianMixture(1.5, prior=0.7, coordinates=KINDS), intercept=True), 2),
    "hinge": (hv.Problem(hv.Logistic(2, features=hv.Linear(2)), loss="hinge", ridge=0.5), 0.5),
    "lasso": (hv.Problem(hv.LinearRegression(2, offset=1), lasso=3, intercept=True), 1),
}
FIELDS = "mu", "alpha", "risk", "training_error"


def least_p_value(name, trials=768):
    lazy, dense = (
        hv.simulate(*SETTINGS[name], n=32, trials=trials, seed=seed, method=method)
        for seed, method in enumerate(("lazy", "dense"))
    )
    assert lazy.lazy and not dense.lazy and lazy.solved.all()
    return min(stats.ks_2samp(getattr(lazy, f), getattr(dense, f)).pvalue for f in FIELDS)


@pytest.mark.filterwarnings("ignore:ks_2samp")
@pytest.mark.parametrize("name", SETTINGS)
def test_both_methods_have_the_same_law_at_a_small_n(name):
    assert least_p_value(name) > 1e-3


@pytest.mark.filterwarnings("ignore:ks_2samp")
def test_that_test_catches_a_fault_that_vanishes_as_n_grows(unprojected_noise):
    assert least_p_value("ml") < 1e-6


def test_least_squares_has_its_exact_law():
    """With normal noise, (n - p + 1) / p times the squared error has the F(p, n - p + 1) law."""
    found = hv.simulate(hv.LinearRegression(2), 0.25, n=16, trials=2000, method="lazy")
    assert stats.kstest(found.excess_risk * 13 / 4, stats.f(4, 13).cdf).pvalue > 1e-3


@pytest.mark.parametrize("ridge", [0, 0.3])
def test_random_labels_separate_as_cover_counted(ridge):
    n, p, trials = 20, 8, 512
    model = hv.SingleIndex(1, link="1/2")
    found = hv.simulate(model, p / n, n=n, trials=trials, method="lazy", ridge=ridge)
    exact = sum(math.comb(n - 1, k) for k in range(p)) / 2 ** (n - 1)
    assert found.solved.all()
    assert stats.binomtest(int(found.separable.sum()), trials, exact).pvalue > 1e-3


def test_a_lazy_trial_depends_on_neither_the_count_nor_the_other_kappas():
    few = hv.simulate(hv.Logistic(2), 2, n=300, trials=1, method="lazy")
    many = hv.simulate(hv.Logistic(2), [0.1, 2], n=300, trials=9, method="lazy")
    np.testing.assert_allclose(few.mu, many.mu[1, :1], rtol=1e-7)


@pytest.mark.parametrize(
    ("kappa", "n", "options", "lazy"),
    [
        (0.2, 200, {}, False),
        (0.2, 2000, {}, True),
        (3, 400, {}, False),
        (3, 2000, {}, True),
        (0.42, 2000, {}, False),  # near the threshold
        (0.42, 10_000, {}, True),
        (0.5, 10_000, {}, False),
        (0.42, 2000, {"ridge": 0.1}, True),
        (1.1, 2000, {"loss": "square"}, False),
        (0.1, 10_000, {"loss": "hinge"}, False),  # a linear program
        (0.1, 100_000, {"loss": "hinge"}, True),
    ],
)
def test_the_setting_chooses_the_method(kappa, n, options, lazy):
    problem, p = hv.Problem(hv.Logistic(1), **options), round(kappa * n)
    chosen = [methods.is_lazy(problem, n, p, method) for method in methods.METHODS]
    assert chosen == [lazy, False, True]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kappa": 0.44, "n": 10**5}, "within 15% of the threshold"),
        ({"kappa": 1.01, "n": 10**5, "loss": "square"}, "within 2% of the threshold"),
        ({"kappa": 0.2, "n": 10**8}, "at most 10,000,000"),
        ({"kappa": 0.2, "n": 10**6, "method": "dense"}, "memory"),
        ({"kappa": 0.2, "method": "lasy"}, "did you mean 'lazy'"),
    ],
)
def test_what_is_out_of_reach_is_refused_at_once(options, words):
    with pytest.raises(ValueError, match=words):
        hv.simulate(hv.Logistic(1), trials=1, **options)


def test_the_choice_knows_the_limits_of_the_solvers():
    assert (methods.MOST_ENTRIES, methods.MOST_STEPS) == (COMPLETABLE, MOST_STEPS)


def test_a_matrix_too_large_to_draw_meets_its_prediction():
    found = hv.simulate(hv.Logistic(1), 0.1, n=100_000, trials=1)
    limit = hv.predict(hv.Logistic(1), 0.1)
    assert found.lazy and found.solved.all() and not found.separable.any()
    np.testing.assert_allclose([found.mu[0], found.alpha[0]], [limit.mu, limit.alpha], rtol=0.04)


def test_separability_is_decided_only_when_it_is_read(monkeypatch):
    decide, calls = hv.solvers.separability, []
    monkeypatch.setattr(
        hv.solvers, "separability", lambda *a, **k: calls.append(1) or decide(*a, **k)
    )
    ridged, plain = (hv.simulate(hv.Logistic(1), [0.44], n=50, trials=40, ridge=r) for r in (1, 0))
    assert not calls and 5 < plain.separable.sum() < 35
    for copy in (ridged, pickle.loads(pickle.dumps(ridged)), dataclasses.replace(ridged)):
        np.testing.assert_array_equal(copy.separable, plain.separable, strict=True)
    assert dataclasses.asdict(ridged)["separable"].shape == (1, 40) and len(calls) == 1


def test_lazy_separability_is_that_of_the_matrix_that_was_fitted():
    model, draws = hv.Logistic(1), lambda: hv.Draws(0, range(40), "cpu")
    problem, population = hv.Problem(model, ridge=1), hv.Population(model, n=60, p=26)
    X, y = population.draw(draws(), lazy=True)
    hv.solvers.solve(problem, X, y, tol=methods.TOLERANCE)
    hv.solvers.logistic_ml(X, y, tol=methods.TOLERANCE)
    found = fits.separability(draws(), **vars(problem), n=60, p=26, lazy=True)
    assert found["separable"].tolist() == hv.solvers.separability(X.dense(), y).separable.tolist()


def test_calls_that_share_their_data_still_do_at_a_size_that_would_be_lazy():
    assert hv.simulate(hv.Logistic(1), 0.44, n=600, trials=1, ridge=1).lazy

    def check(run):
        plain, hinge = (
            run.simulate(hv.Logistic(1), 0.44, n=600, trials=12, ridge=1, loss=loss)
            for loss in ("logistic", "squared-hinge")
        )
        return hv.exactly(bool((plain.separable == hinge.separable).all()), "the same data")

    assert hv.run_claim(hv.Claim(id="a", statement="", check=check)).verdict == "supported"


def test_a_named_pairing_draws_the_matrix_outside_a_check_too():
    options = {"n": 300, "trials": 1, "ridge": 1}
    assert hv.Run().simulate(hv.Logistic(1), 1, **options).lazy
    assert not hv.Run().simulate(hv.Logistic(1), 1, pairing="data", **options).lazy


def test_sharing_a_matrix_too_large_to_draw_is_an_error_that_offers_both_methods():
    def check(run, **options):
        one, two = (
            run.simulate(hv.Logistic(1), 1, n=10_000, trials=1, ridge=ridge, **options).q[0]
            for ridge in (1, 2)
        )
        return hv.exactly(bool(two < one), "more ridge gives a smaller norm")

    outcome = hv.run_claim(hv.Claim(id="a", statement="", check=check))
    assert outcome.verdict == "error" and 'method="lazy"' in outcome.error
    claim = hv.Claim(id="a", statement="", check=check, cases=[{"method": "lazy"}])
    assert hv.run_claim(claim).verdict == "supported"


def test_the_command_leaves_out_only_the_separability_that_is_out_of_reach(cli):
    options = "--r 1 --ridge 1 --kappa 0.44,2 -n 13000 --trials 1 --json"
    done = cli("simulate", *options.split())
    points = json.loads(done.out)["points"]
    assert [(point["separable"], point["unsolved"]) for point in points] == [(None, 0), (1, 0)]
    assert done.code == 0 and "deciding separability" in done.err
