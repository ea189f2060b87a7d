"""A certificate must reject a point that is slightly wrong, whichever method found it."""

import numpy as np
import pytest
import torch

from hdverify import solvers
from hdverify.solvers.core.certificates import attains_minimum, balances, margin_gap, separates
from hdverify.solvers.core.linalg import cholesky, column_norms, solve, try_cholesky
from hdverify.solvers.core.samples import Samples
from hdverify.solvers.empirical_risk import fitting
from hdverify.solvers.empirical_risk.losses import Constraint, read_loss
from hdverify.solvers.empirical_risk.objective import Objective
from hdverify.solvers.sparse.feasible_sets import Ball, certify


def batch(values):
    return torch.tensor([values], dtype=torch.float64)


@pytest.fixture
def rows(draw):
    def rows(n, p):
        X, y = draw(1, n, p)
        return torch.tensor(X * y[..., None]), np.ones((1, n))

    return rows


def nudged(w):
    return w * (1 - 1e-4 * (torch.arange(w.shape[-1]) % 2))


def test_a_margin_within_rounding_does_not_separate():
    assert separates(batch([[1, -1]]), batch([1 + 1e-12, 1]))
    assert not separates(batch([[1, -1]]), batch([1 + 2**-52, 1]))


def test_a_balance_must_be_exact_in_every_column_and_non_negative():
    assert balances(batch([[1, 0], [-1, 0]]), batch([1, 1]))
    assert not balances(batch([[1, 1e-30], [-1, 1e-30]]), batch([1, 1]))
    assert not balances(batch([[1], [1]]), batch([1, -1]))
    assert not balances(batch([[1], [1]]), batch([0, 0]))


def test_the_hard_margin_gap(rows):
    Z, y = rows(20, 30)
    fit = solvers.hard_margin_svm(Z, y)
    assert margin_gap(Z, fit.weights, fit.dual) < 1e-9
    assert margin_gap(Z, nudged(fit.weights), fit.dual) > 1e-6
    assert margin_gap(Z, -fit.weights, fit.dual) >= 1
    assert margin_gap(Z, 0 * fit.weights, 0 * fit.dual) >= 1


def test_the_gap_on_a_ball(rows):
    Z, y = rows(40, 6)
    fit, ball = solvers.l1_svm(Z, y, radius=1), Ball(1.0, False)
    assert certify(Z, fit.weights, fit.dual, ball).gap < 1e-7
    assert certify(Z, fit.weights * 0.9999, fit.dual, ball).gap > 1e-6
    assert certify(Z, 2 * fit.weights, fit.dual, ball).w.abs().sum() <= 1 + 1e-15
    assert certify(Z, fit.weights * torch.nan, fit.dual, ball).gap == torch.inf


@pytest.mark.parametrize("loss", [solvers.LogisticLoss(), solvers.HingeLoss()])
@pytest.mark.parametrize("ridge", [0, 0.1])
@pytest.mark.parametrize("lasso", [0, 0.05])
def test_the_error_of_a_loss(rows, loss, ridge, lasso):
    Z, y = rows(40, 6)
    fit = solvers.minimize_loss(Z, y, loss, ridge=ridge, lasso=lasso)
    group = Samples(Z, torch.tensor(y), None, intercept=False, regression=False)
    assert group.scale == 1
    objective = Objective.of(group, loss, 1e-9, 40 * ridge, 40 * lasso / 6**0.5)
    alpha = fit.dual[:, None] if loss.kinks else None
    assert objective.certify(Z, fit.weights, alpha)[0] <= 1e-9
    assert objective.certify(Z, nudged(fit.weights), alpha)[0] > 1e-7


@pytest.mark.parametrize("loss", ["logistic", "hinge", "hard-margin", "interpolate"])
def test_a_lasso_is_certified_only_with_exact_zeros_and_the_right_intercept(draw, loss):
    X, y = map(torch.from_numpy, draw(1, 20, 40))
    X -= X.mean(1)
    fit = solvers.minimize_loss(X, y, loss, lasso=0.3, intercept=True)
    group, code = Samples(X, y, None, intercept=True, regression=False), read_loss(loss, False)
    count = 1 if isinstance(code, Constraint) else 20
    objective = Objective.of(group, code, 1e-9, lasso=count * 0.3 / 40**0.5)
    w, alpha = torch.cat([fit.weights, fit.intercept[:, None]], 1), fit.dual[:, None]

    def error(w):
        return objective.certify(group.Z, w, alpha if code.kinks else None)[0]

    assert error(w) <= 1e-9
    assert error(w.masked_fill(w == 0, 1e-30)) > 1e-3
    assert error(w + 1e-4 * (torch.arange(41) == 40)) > 1e-7


def test_a_tiny_gradient_does_not_prove_that_a_minimiser_exists():
    Z, slopes = batch([[1, 0], [0, 1], [0, -1]]), batch([-1e-20, -0.5, -0.5])
    assert not attains_minimum(Z, column_norms(Z), slopes, -slopes)
    Z, slopes = batch([[1, 0], [0, 1], [-1, -1]]), batch([-0.5, -0.5, -0.5])
    assert attains_minimum(Z, column_norms(Z), slopes, -slopes)


@pytest.mark.parametrize("p", [3, 60])
def test_a_failed_factorisation_does_not_reach_its_neighbours(p):
    H = torch.stack([torch.ones(p, p), torch.full((p, p), torch.nan), 4 * torch.eye(p)]).double()
    assert try_cholesky(H)[1][[0, 2]].tolist() == [True, False]
    x = solve(cholesky(H), torch.ones(3, p, dtype=torch.float64))
    assert x[0].sum().item() == pytest.approx(1) and x[2].tolist() == pytest.approx([0.25] * p)


@pytest.mark.parametrize("tol", [0.5, 1e-3, 1e-6])
@pytest.mark.parametrize("shape", [(1, 2000, 400), (1, 20000, 20), (8, 150, 30)])
@pytest.mark.parametrize(
    "options",
    [
        {"loss": "logistic"},
        {"loss": "exponential", "intercept": True},
        {"loss": "logistic", "intercept": True, "ridge": 0.01},
        {"loss": "logistic", "intercept": True, "lasso": 0.01},
    ],
)
def test_a_loose_tolerance_needs_no_slower_method(draw, shape, options, tol, monkeypatch):
    X, y = draw(*shape, r=2)
    X[..., 1:] += 0.9 * X[..., :-1]
    for slow in ("minimise_carefully", "minimise_inside", "_explain"):
        monkeypatch.setattr(fitting, slow, None)
    monkeypatch.setattr(torch.linalg, "svd", None)
    assert solvers.minimize_loss(X, y, tol=tol, **options).solved.all()


@pytest.mark.parametrize("tol", [0.5, 1e-9])
@pytest.mark.parametrize("shape", [(300, 6), (8000, 50)])
def test_one_sample_with_its_own_feature_leaves_no_minimiser(draw, shape, tol):
    X, y = draw(*shape)
    X[1:, -1] = 0
    X[:, -1] += X[:, 0]
    assert not solvers.logistic_ml(X, y, tol=tol).solved
