"""A fit by products is the fit of the matrix that is drawn afterwards."""

import numpy as np
import pytest
import torch

import hdverify as hv
from hdverify import solvers
from hdverify.solvers.empirical_risk import estimators

KINDS, SPARSE = hv.Coordinates([0.1, 4], [1, 0.3]), hv.Coordinates(1, [0, 1], [0.9, 0.1])
DEAD = hv.Coordinates([0, 1], [0, 1], [0.2, 0.8])
L, G, R = hv.Logistic, hv.GaussianMixture, hv.LinearRegression
PROBLEMS = {
    "ml": (L(2, offset=1, coordinates=KINDS), 0.1, {"intercept": True}),
    "ridge": (L(3, coordinates=DEAD), 1.5, {"ridge": 0.05}),
    "exponential": (G(4, prior=0.8), 0.5, {"loss": "exponential", "ridge": 0.1, "intercept": True}),
    "huber": (R(2, offset=100), 0.3, {"loss": "huber", "intercept": True}),
    "ridgeless": (R(2, coordinates=KINDS), 3, {}),
    "hard margin": (L(3), 2, {"loss": "hard-margin"}),
    "far classes": (G(10, prior=0.8), 1, {"loss": "hard-margin", "intercept": True, "ridge": 3}),
    "hinge": (G(4), 0.5, {"loss": "hinge", "ridge": 0.1, "class_weights": (1, 5)}),
    "null": (L(0.3, offset=2), 0.05, {"loss": "hinge", "ridge": 1, "intercept": True}),
    "lasso": (R(2, offset=1, coordinates=SPARSE), 2, {"lasso": 3, "intercept": True}),
    "strong lasso": (R(2), 2, {"lasso": 100, "intercept": True}),
    "elastic net": (G(3, coordinates=SPARSE), 1, {"lasso": 0.3, "ridge": 0.01}),
    "two kinks": (L(3), 0.7, {"loss": "pos(1 - t) + pos(-t) + exp(-t)", "ridge": 0.5}),
    "absolute": (R(2), 0.5, {"loss": "absolute", "ridge": 0.5}),
    "noiseless": (R(2, noise=0), 0.2, {"loss": "interpolate"}),
}
LINEAR_PROGRAMS = {
    "absolute": (R(2), 0.1, {"loss": "absolute"}),
    "l1-SVM": (L(3, coordinates=SPARSE), 1, {"loss": "hinge", "lasso": 0.7}),
}


@pytest.fixture
def products_only(monkeypatch):
    monkeypatch.setattr(estimators, "COMPLETABLE", 0)


def data(model, kappa, n=300, trials=2):
    population = hv.Population(model, n=n, p=round(kappa * n))
    return population.draw(hv.Draws(5, range(trials), "cpu"), lazy=True)


def both(model, kappa, options, tol, n=300):
    problem, (X, y) = hv.Problem(model, **options), data(model, kappa, n)
    fit = solvers.solve(problem, X, y, tol=tol)
    exact = solvers.solve(problem, X.dense(), y)
    assert fit.solved.all() and exact.solved.all() and (fit.gap <= tol).all()
    return fit, exact


@pytest.mark.parametrize("name", PROBLEMS)
def test_each_objective(name, products_only):
    fit, exact = both(*PROBLEMS[name], tol=1e-4 if name == "null" else 1e-6)
    assert (fit.weights - exact.weights).norm() <= 1e-4 * exact.weights.norm()
    assert ((fit.weights == 0) != (exact.weights == 0)).sum() <= 1
    torch.testing.assert_close(fit.intercept, exact.intercept, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        fit.objective, exact.objective, atol=1e-9, rtol=1e-4 if name == "null" else 1e-5
    )
    if name not in ("null", "noiseless"):  # whose multipliers are not unique
        assert (fit.dual - exact.dual).norm() <= 1e-3 * exact.dual.norm() + 1e-9


@pytest.mark.parametrize("name", LINEAR_PROGRAMS)
def test_a_linear_program_is_solved_roughly(name, products_only):
    fit, exact = both(*LINEAR_PROGRAMS[name], tol=1e-2, n=600)
    assert (fit.weights - exact.weights).norm() <= 0.05 * exact.weights.norm()
    torch.testing.assert_close(fit.objective, exact.objective, atol=0, rtol=1e-2)


def test_separable_data_have_no_minimiser_and_a_witness(products_only):
    X, y = data(L(1), 1)
    fit = solvers.logistic_ml(X, y)
    assert (fit.status == solvers.Status.SEPARABLE).all()
    assert (y * (X.dense() @ fit.weights[..., None])[..., 0] > 0).all()


@pytest.mark.parametrize("tol", [1e-2, 1e-4])
def test_near_the_threshold_nothing_false_is_certified(tol, products_only):
    X, y = data(L(1), 0.44, n=50, trials=100)
    ml, svm = (solvers.minimize_loss(X, y, loss, tol=tol) for loss in ("logistic", "hard-margin"))
    separable = solvers.separability(X.dense(), y).separable
    assert 20 < separable.sum() < 80 and ml.solved.sum() > 10
    assert separable[svm.solved | (ml.status == solvers.Status.SEPARABLE)].all()
    assert tol > 1e-4 or not separable[ml.solved].any()


def test_a_small_matrix_whose_fit_fails_is_drawn_in_full():
    X, y = data(L(1), 0.44, n=50, trials=20)
    fit = solvers.minimize_loss(X, y, "hard-margin")
    exact = solvers.hard_margin_svm(X.dense(), y)
    assert fit.status.tolist() == exact.status.tolist() and 0 < fit.solved.sum() < 20
    torch.testing.assert_close(fit.weights, exact.weights, rtol=1e-6, atol=1e-6, equal_nan=True)


def test_one_matrix_from_a_generator_gives_one_fit():
    rng = np.random.default_rng(0)
    X = hv.LazyMatrix(rng, 200, 20) * 1e-3
    y = X @ np.ones(20) + rng.normal(size=200)
    weights = rng.uniform(0.5, 2, 200)
    fit = solvers.minimize_loss(X, y, "square", regression=True, sample_weights=weights)
    exact = np.linalg.lstsq(X.dense() * weights[:, None] ** 0.5, y * weights**0.5)[0]
    assert fit.solved.shape == () and fit.solved
    np.testing.assert_allclose(fit.weights, exact, rtol=1e-6)


@pytest.mark.parametrize(("kappa", "step"), [(0.1, "fixed"), (2, "fixed"), (2, "normalised")])
def test_gradient_descent_takes_the_steps_of_the_drawn_matrix(kappa, step):
    X, y = data(G(1, coordinates=KINDS), kappa, n=400)
    options = {"steps": 400, "step": step, "step_size": 0.05, "record": [0, 3, 400]}
    fit = solvers.gradient_descent(X, y, **options)
    assert step != "fixed" or X.directions < 300  # a smooth path soon brings nothing new
    exact = solvers.gradient_descent(X.dense(), y, **options)
    torch.testing.assert_close(fit.path, exact.path, rtol=1e-9, atol=1e-11)
    assert fit.status.tolist() == exact.status.tolist()


@pytest.mark.parametrize("name", ["ml", "far classes", "lasso"])
def test_the_torch_branches_agree(name, products_only, monkeypatch):
    model, kappa, options = PROBLEMS[name]
    usual, (X, y) = both(*PROBLEMS[name], tol=1e-6)[0], data(model, kappa)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    with torch.device("meta"):
        neutral = solvers.solve(hv.Problem(model, **options), X, y, tol=1e-6)
    torch.testing.assert_close(neutral.weights, usual.weights, rtol=1e-4, atol=1e-5)


def test_a_few_huge_features_of_a_wide_matrix_need_few_more_products(products_only):
    def products(variances):
        X, y = data(L(3, coordinates=hv.Coordinates(variances, 1, [0.98, 0.02])), 2, 500, 1)
        assert solvers.minimize_loss(X, y, "logistic", ridge=0.01, tol=1e-4).solved.all()
        return X.directions

    assert products([1, 1e4]) <= 3 * products([1, 1])
