"""Draws follow the model's law, and a fit's measures are those of a large test set."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import hdverify as hv

KINDS = hv.Coordinates([0.25, 4, 1, 0], [1, -0.5, 0, 0])
RULE = hv.Polynomial(gamma=1e5)
MODELS = [
    hv.Logistic(2, offset=-1, coordinates=KINDS, features=RULE),
    hv.SingleIndex(2, link="sign", flip=0.1, offset=0.5, coordinates=KINDS),
    hv.GaussianMixture(0.7, prior=0.2, coordinates=KINDS, features=RULE),
    hv.LinearRegression(2, 0.5, offset=3, coordinates=KINDS, features=RULE),
]
N = 400_000


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_the_measures_are_those_of_a_test_set(model):
    population = hv.Population(model, n=N, p=4)
    X, y = (part[0].numpy() for part in population.draw(hv.Draws(1, range(1), "cpu")))
    w, b = np.array([1.0, -0.2, 0.4, 0]), -0.3
    found, score = population.measure(w, b), X @ w + b
    if model.regression:
        observed = {"risk": (y - score) ** 2}
        assert np.linalg.lstsq(X, y - 3)[0] == pytest.approx(population.signal, abs=0.03)
    else:
        wrong = y * score < 0
        observed = {"risk": wrong, "risk_plus": wrong[y > 0], "risk_minus": wrong[y < 0]}
    for name, values in observed.items():
        assert abs(found[name] - values.mean()) < 4.5 * stats.sem(values), name
    mixture = isinstance(model, hv.GaussianMixture)
    assert (X - mixture * np.outer(y, population.signal)).var(axis=0) == pytest.approx(
        KINDS.variances, rel=0.02
    )
    norm = np.linalg.norm(population.signal * (1 if mixture else np.sqrt(KINDS.variances)))
    assert norm == pytest.approx(hv.signal(model, 4 / N))
    assert (found["q"], found["nonzero"]) == (np.linalg.norm(w), 0.75)


@pytest.mark.parametrize("r", [0.1, 3, 300])
@pytest.mark.parametrize("across", [1e-4, 1])
def test_the_risk_against_adaptive_quadrature(r, across):
    def mistake(u):
        chance, right = special.expit(0.7 + r * u), special.ndtr((0.4 + u) / across)
        return stats.norm.pdf(u) * (chance * (1 - right) + (1 - chance) * right)

    points = [c + d for c in (-0.4, -0.7 / r) for d in (-0.1, -1e-3, 0, 1e-3, 0.1)]
    exact = integrate.quad(mistake, -10, 10, points=points, limit=200, epsabs=1e-13)[0]
    w = np.array([1 + across, 1 - across]) / 2**0.5
    found = hv.Population(hv.Logistic(r, offset=0.7), n=1, p=2).measure(w, 0.4)
    assert found["risk"] == pytest.approx(exact, rel=1e-8)


@pytest.mark.parametrize("model", [*MODELS[:3], hv.SingleIndex(2, link="Q(t)")], ids=repr)
@pytest.mark.parametrize("intercept", [False, True])
def test_theory_and_simulation_find_the_same_best_rule(model, intercept):
    options = {"ridge": 0.1, "intercept": intercept}
    fit, limit = (
        hv.simulate(model, 0.5, n=16, trials=1, **options),
        hv.predict(model, 0.5, **options),
    )
    assert fit.risk - fit.excess_risk == pytest.approx(limit.risk - limit.excess_risk, rel=1e-8)


def test_a_covariance_keeps_its_signal_at_any_p():
    kinds = hv.Coordinates.from_covariance(np.diag(np.arange(1.0, 501)), np.eye(500)[499])
    population = hv.Population(hv.Logistic(2, coordinates=kinds), n=50, p=50)
    assert population.variances[population.signal != 0] > 490


def test_too_few_coordinates_for_a_rare_kind_are_refused():
    model = hv.Logistic(2, coordinates=hv.Coordinates(signal=[0, 1], shares=[0.99, 0.01]))
    with pytest.raises(ValueError, match="too few"):
        hv.simulate(model, 0.1, n=200, trials=1)


def test_a_fit_inside_a_flat_bottom_is_refused_or_unsolved():
    options = {"loss": "pos(abs(t - 1) - 0.9)", "n": 40, "trials": 60}
    with pytest.raises(hv.Refusal, match="not unique"):
        hv.simulate(hv.Logistic(2), 0.8, **options)
    near = hv.simulate(hv.Logistic(2), 0.4, **options)
    assert 0 < near.solved.sum() < 60


@pytest.mark.parametrize("loss", ["square", "abs(t - 2)"])
def test_least_norm_interpolation_has_its_exact_mean(loss):
    """With a response of pure noise and an intercept, E |w|^2 = (n - 1) / (p - n)."""
    model = hv.LinearRegression(1e-9, offset=5)
    fits = hv.simulate(model, 2, n=20, trials=1500, intercept=True, loss=loss)
    assert stats.ttest_1samp(fits.q**2, 19 / 20).pvalue > 1e-4
    assert fits.training_error == pytest.approx(0 if loss == "square" else 4, abs=1e-9)
    assert np.isnan(fits.risk_plus).all() and not fits.separable.any()


def test_what_a_model_does_not_define_is_no_failed_trial():
    run = hv.Run()
    run.simulate(hv.LinearRegression(1), 0.5, n=20, trials=4)
    assert run.ledger.sampled and not run.ledger.failures


def test_the_options_of_a_fit_meet_the_same_data():
    first, second = (
        hv.simulate(hv.Logistic(2), 0.2, n=50, trials=4, ridge=1, lasso=x) for x in (0, 1e-7)
    )
    assert first.mu == pytest.approx(second.mu, rel=1e-4)
