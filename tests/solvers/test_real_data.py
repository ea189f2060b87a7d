"""The data sets that ship with scikit-learn, unstandardised."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn import datasets
from sklearn.linear_model import LogisticRegression

from hdverify import solvers
from hdverify.solvers import Status

DATA = {
    "cancer": (datasets.load_breast_cancer, 1, slice(None), Status.SEPARABLE),
    "cancer means": (datasets.load_breast_cancer, 1, slice(10), Status.SOLVED),
    "digit 8": (datasets.load_digits, 8, slice(None), Status.QUASI_SEPARABLE),
    "wine": (datasets.load_wine, 1, slice(None), Status.SEPARABLE),
}


@pytest.fixture(params=DATA, scope="module")
def data(request):
    """The signed rows, and the status that logistic regression should have."""
    loader, positive, columns, regime = DATA[request.param]
    X, y = loader(return_X_y=True)
    return X[:, columns] * np.where(y == positive, 1, -1)[:, None], regime


def test_the_regime_comes_with_a_witness(data):
    Z, regime = data
    y = np.ones(len(Z))
    ml, svm = solvers.logistic_ml(Z, y), solvers.hard_margin_svm(Z, y)
    assert ml.status == regime
    t, w, dual = Z @ ml.weights.numpy(), svm.weights.numpy(), svm.dual.numpy()
    if regime == Status.SEPARABLE:
        assert t.min() > 0 and svm.solved and (Z @ w).min() == pytest.approx(1, abs=1e-8)
        assert dual.sum() - np.sum((dual @ Z) ** 2) / 2 == pytest.approx(w @ w / 2, rel=1e-8)
        return
    assert svm.status == Status.NOT_SEPARABLE
    assert dual.min() >= 0 and np.abs(dual @ Z).max() < 1e-9 * dual.sum()
    if regime == Status.QUASI_SEPARABLE:
        assert t.min() > -1e-10 * t.max()
    else:
        assert (np.abs(expit(-t) @ Z) < 1e-8 * (expit(-t) @ np.abs(Z))).all()


@pytest.mark.parametrize(("svm", "order"), [(solvers.l1_svm, 1), (solvers.l2_svm, 2)])
def test_hinge_loss_on_a_ball(data, svm, order):
    Z, _ = data
    w = cp.Variable(Z.shape[1])
    problem = cp.Problem(cp.Minimize(cp.sum(cp.pos(1 - Z @ w))), [cp.norm(w, order) <= 0.5])
    fit = svm(Z, np.ones(len(Z)), radius=0.5)
    assert fit.solved
    assert fit.objective.item() == pytest.approx(problem.solve(cp.CLARABEL) / len(Z), rel=1e-6)


def test_ridge_logistic_regression(data):
    Z, _ = data
    y = np.resize([1, -1], len(Z))
    fit = solvers.minimize_loss(Z * y[:, None], y, solvers.LogisticLoss(), ridge=1 / len(Z))
    peer = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    assert fit.solved
    assert_allclose(fit.weights, peer.fit(Z * y[:, None], y).coef_[0], atol=1e-6)
