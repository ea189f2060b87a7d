import cvxpy as cp
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from hdverify.solvers import Status, hard_margin_svm
from hdverify.solvers.max_margin.splitting import Box
from hdverify.solvers.max_margin.support_vectors import pivot

pytestmark = pytest.mark.usefixtures("either_method")


def least_distance(Z):
    """The solution by Lawson and Hanson's method, or None if there is none."""
    dual, residual = nnls(np.vstack([Z.T, np.ones(len(Z))]), np.eye(Z.shape[1] + 1)[-1])
    support = Z[dual > 0]
    return np.linalg.lstsq(support, np.ones(len(support)))[0] if residual > 1e-10 else None


@pytest.mark.parametrize(
    ("n", "p", "r"),
    [(200, 300, 1), (50, 51, 1), (40, 18, 1), (120, 70, 1), (200, 90, 1), (200, 20, 50)],
)
def test_weights_agree_with_nnls(draw, n, p, r):
    X, y = draw(12, n, p, r=r)
    fit = hard_margin_svm(X, y)
    assert fit.solved.any()
    answers = fit.weights.numpy(), fit.dual.numpy(), fit.status
    for Z, w, dual, status in zip(X * y[..., None], *answers, strict=True):
        exact = least_distance(Z)
        if exact is None:
            assert status == Status.NOT_SEPARABLE and np.isnan(w).all()
            assert dual.min() >= 0 and np.abs(dual @ Z).max() < 1e-11 * dual.sum()
        else:
            assert status == Status.SOLVED
            assert np.linalg.norm(w - exact) < 1e-8 * np.linalg.norm(exact)
            assert np.linalg.norm(dual @ Z - w) < 1e-7 * np.linalg.norm(w)


def test_objective_agrees_with_cvxpy(draw):
    X, y = draw(30, 40)
    w = cp.Variable(40)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2), [cp.multiply(y, X @ w) >= 1])
    assert hard_margin_svm(X, y).objective.item() == pytest.approx(problem.solve(cp.CLARABEL), 1e-6)


def test_a_row_that_is_almost_a_support_vector():
    # Taking it for one moves the weights by 1e-5, and the duality gap by only 1e-10.
    Z = torch.tensor([[[1, 0], [1 + 1e-5, 1]]], dtype=torch.float64)
    both = torch.ones(1, 2, dtype=torch.float64)
    box = Box(both, 0 * both, torch.inf * both, intercept=False)
    assert_allclose(pivot(Z, None, box, both, both, 1e-11, rounds=2).w, [[1, 0]], atol=1e-12)
    assert_allclose(hard_margin_svm(Z, both).weights, [[1, 0]], atol=1e-12)


def test_a_thin_margin():
    fit = hard_margin_svm([[1, 1e-5], [-1, 1e-5]], [1, 1])
    assert fit.solved
    assert_allclose(fit.weights, [0, 1e5], rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize("p", [12, 60])
def test_duplicate_rows_and_zero_columns_change_nothing(draw, p):
    X, y = draw(20, p, r=50)
    padded = hard_margin_svm(np.pad(np.vstack([X, X]), [(0, 0), (0, 2)]), np.tile(y, 2))
    assert padded.solved
    assert_allclose(padded.weights, [*least_distance(X * y[:, None]), 0, 0], atol=1e-7)


def test_an_unreachable_tolerance_is_not_solved(draw):
    fit = hard_margin_svm(*draw(8, 60, 35), tol=1e-30)
    assert (fit.status == Status.NOT_CONVERGED).any()
    assert (fit.gap[fit.solved] <= 1e-30).all()
