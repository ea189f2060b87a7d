import math
from collections.abc import Callable
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from hdverify.solvers import HingeLoss, LogisticLoss, Status, logistic_ml, minimize_loss


@dataclass(frozen=True)
class Formula:
    """A loss whose derivatives come from autograd."""

    value: Callable
    kinks: tuple = ()

    def derivative(self, t):
        return torch.func.grad(lambda t: self.value(t).sum())(t)

    def curvature(self, t):
        return torch.func.grad(lambda t: self.derivative(t).sum())(t)


LOGISTIC = LogisticLoss()
SQUARE = Formula(lambda t: (1 - t) ** 2)
EXPONENTIAL = Formula(lambda t: torch.exp(-t))
SMOOTH_PLUS_HINGE = Formula(lambda t: torch.exp(-t) + torch.relu(-t), ((0.0, -2.0, -1.0),))
LOSSES = {
    "logistic": (LOGISTIC, lambda t: cp.logistic(-t)),
    "exponential": (EXPONENTIAL, lambda t: cp.exp(-t)),
    "square": (SQUARE, lambda t: cp.square(1 - t)),
    "hinge": (HingeLoss(), lambda t: cp.pos(1 - t)),
    "squared hinge": (Formula(lambda t: torch.relu(1 - t) ** 2), lambda t: cp.pos(1 - t) ** 2),
    "huber": (
        Formula(lambda t: torch.relu(1 - t) ** 2 - torch.relu(0.5 - t) ** 2),
        lambda t: cp.huber(cp.pos(1 - t), 0.5),
    ),
    "smooth plus hinge": (SMOOTH_PLUS_HINGE, lambda t: cp.exp(-t) + cp.pos(-t)),
    "two kinks": (
        Formula(lambda t: (1 - t).abs() + torch.relu(-t), ((0.0, -2.0, -1.0), (1.0, -1.0, 1.0))),
        lambda t: cp.abs(1 - t) + cp.pos(-t),
    ),
}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize(
    ("n", "p", "ridge"), [(80, 10, 0), (80, 10, 0.3), (25, 40, 0.05), (25, 40, 1e-4)]
)
def test_every_loss_agrees_with_cvxpy(draw, name, n, p, ridge):
    loss, expression = LOSSES[name]
    X, y = draw(n, p)
    w = cp.Variable(p)
    objective = cp.sum(expression(cp.multiply(y, X @ w))) / n + ridge / 2 * cp.sum_squares(w)
    # Clarabel's gap is absolute for objectives below 1.
    best = cp.Problem(cp.Minimize(1e3 * objective)).solve(cp.CLARABEL) / 1e3
    fit = minimize_loss(X, y, loss, ridge=ridge)
    assert fit.solved and fit.gap <= 1e-9
    assert fit.objective.item() == pytest.approx(best, rel=1e-6)
    assert_allclose(fit.weights, w.value, atol=1e-3 * np.linalg.norm(w.value))
    assert_allclose((fit.dual.numpy() * y) @ X / n, ridge * fit.weights, atol=1e-8)


@pytest.mark.parametrize(("n", "p"), [(750, 150), (200, 75)])
def test_logistic_weights_agree_with_scikit_learn(draw, n, p):
    X, y = draw(3, n, p)
    fit = logistic_ml(X, y)
    assert fit.solved.all()
    peer = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    for i, w in enumerate(fit.weights.numpy()):
        assert np.linalg.norm(w - peer.fit(X[i], y[i]).coef_[0]) < 1e-7 * np.linalg.norm(w)


@pytest.mark.parametrize("p", [10, 29, 30, 31, 90])
def test_the_square_loss_gives_least_squares_of_least_norm(draw, p):
    X, y = draw(30, p)
    fit = minimize_loss(X, y, SQUARE)
    assert fit.solved
    assert_allclose(fit.weights, np.linalg.pinv(X) @ y, rtol=1e-6, atol=1e-8)


DECREASING = [
    LOGISTIC,
    EXPONENTIAL,
    SMOOTH_PLUS_HINGE,
    Formula(lambda t: torch.sqrt(1 + t * t) - t),
    Formula(lambda t: torch.logaddexp(0 * t, t) - t),
]


@pytest.mark.parametrize("loss", DECREASING)
def test_separable_data_has_no_minimiser(loss):
    fit = minimize_loss([[1], [3], [-2]], [1, 1, -1], loss)
    assert fit.status == Status.SEPARABLE and not fit.solved and fit.weights[0] > 0


@pytest.mark.parametrize("loss", DECREASING)
@pytest.mark.parametrize("angle", [0, 1])
def test_quasi_complete_separation_has_no_minimiser(loss, angle):
    rotation = [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]
    Z = np.array([[2, 0], [1, 0], [0, 1], [0, 1], [0, -1]]) @ rotation
    fit = minimize_loss(Z, np.ones(5), loss)
    assert fit.status == Status.QUASI_SEPARABLE
    assert_allclose(fit.weights / fit.weights.norm(), rotation[0], atol=1e-10)


@pytest.mark.parametrize("name", ["hinge", "squared hinge", "huber"])
def test_a_loss_that_turns_flat_has_a_minimiser_on_separable_data(draw, name):
    fit = minimize_loss(*draw(4, 30, 20, r=50), LOSSES[name][0])
    assert fit.solved.all() and fit.objective.max() < 1e-12


def test_a_loss_without_a_lower_bound_is_solved_only_where_its_mean_has_one():
    tilted = Formula(lambda t: LOGISTIC.value(t) - t)
    # Its slopes run from -2 to -1, so one sample can balance a weight of less than 2.
    assert minimize_loss([[1.5], [-1]], [1, 1], tilted).solved
    assert not minimize_loss([[2], [-1]], [1, 1], tilted).solved
    assert not minimize_loss([[3], [-1]], [1, 1], tilted).solved


def test_stopping_does_not_depend_on_scale():
    fit = logistic_ml([[1e-4]] * 3, [1, 1, -1])
    assert fit.solved and fit.weights.item() == pytest.approx(1e4 * math.log(2), rel=1e-9)


def test_the_prox_at_which_undamped_newton_diverges():
    fit = minimize_loss([[1]], [1], Formula(lambda t: 40 * LOGISTIC.value(t - 20)), ridge=1)
    assert fit.solved and fit.weights.item() - 20 == pytest.approx(0, abs=1e-8)


def test_the_logistic_loss_does_not_overflow():
    t = torch.tensor([-800.0, 800.0], dtype=torch.float64)
    assert LOGISTIC.value(t).tolist() == [800, 0]
    assert LOGISTIC.derivative(t).tolist() == [-1, 0]
    assert LOGISTIC.curvature(t).tolist() == [0, 0]


def test_duplicate_and_zero_columns_leave_the_margins_alone(draw):
    X, y = draw(60, 4)
    wider = np.hstack([X, X[:, :2], 0 * X[:, :1]])
    fit = logistic_ml(wider, y)
    assert fit.solved
    assert_allclose(wider @ fit.weights.numpy(), X @ logistic_ml(X, y).weights.numpy(), atol=1e-7)


def test_an_undeclared_kink_is_not_solved(draw):
    undeclared = HingeLoss()
    undeclared.kinks = ()
    assert not minimize_loss(*draw(30, 3), undeclared, ridge=0.01).solved


@pytest.mark.parametrize(
    ("loss", "cause"),
    [
        (Formula(lambda t: torch.sigmoid(-t)), "not convex"),
        (Formula(lambda t: -torch.log(t)), "finite at margin 0"),
        (Formula(HingeLoss().value, ((0.0, -1.0, 0.0),)), "kink at 0"),
        (Formula(HingeLoss().value, ((1.0, -2.0, 0.0),)), "kink at 1"),
    ],
)
def test_a_bad_loss_is_refused(draw, loss, cause):
    with pytest.raises(ValueError, match=cause):
        minimize_loss(*draw(5, 2), loss)
