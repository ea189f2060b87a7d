"""Conjugate gradients on products: with an operator, and in float32."""

from dataclasses import dataclass, field

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

from hdverify.solvers import LogisticLoss, minimize_loss
from hdverify.solvers.core.operators import Operator
from hdverify.solvers.core.samples import Samples
from hdverify.solvers.empirical_risk.losses import read_loss
from hdverify.solvers.empirical_risk.newton import minimise_by_products, minimise_quickly
from hdverify.solvers.empirical_risk.objective import Objective


@dataclass
class Wrapped(Operator):
    Z: torch.Tensor
    calls: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.shape, self.device = self.Z.shape, self.Z.device

    def times(self, w):
        self.calls.append("Z")
        return torch.einsum("bij,bj->bi", self.Z, w)

    def transposed_times(self, a):
        self.calls.append("Z^T")
        return torch.einsum("bij,bi->bj", self.Z, a)

    def index_select(self, dim, index):
        return Wrapped(self.Z[index], self.calls)


def descend(X, y, ridge, limit=200):
    group = Samples(torch.from_numpy(X), torch.from_numpy(y), None, False, False)
    Z, f = Wrapped(group.Z), Objective.of(group, LogisticLoss, 1e-7, ridge)
    w, _ = minimise_by_products(Z, f, limit)
    return w, f.certify(group.Z, w, None)[0], Z.calls


@pytest.mark.parametrize(("p", "ridge"), [(80, 0), (600, 20), (600, 1)])
def test_it_needs_about_as_many_products_as_lbfgs(draw, p, ridge):
    X, y = draw(1, 400, p, r=2)
    w, error, calls = descend(X, y, ridge)
    Z = X[0] * y[0, :, None]

    def objective(w):
        value = np.logaddexp(0, -Z @ w).sum() + ridge * w @ w / 2
        return value, ridge * w - expit(-Z @ w) @ Z

    steps = len(calls) // 2
    options = {"ftol": 0, "gtol": 0}
    exact, rival = (
        minimize(objective, np.zeros(p), jac=True, method="L-BFGS-B", options=options | more).x
        for more in ({}, {"maxfun": int(0.8 * steps)})
    )
    assert error <= 1e-7 and calls == ["Z^T", *["Z", "Z^T"] * steps]
    assert np.linalg.norm(w[0].numpy() - exact) <= np.linalg.norm(rival - exact)


@pytest.mark.parametrize("limit", [4, 200])
def test_the_steps_do_not_depend_on_the_batch(draw, limit):
    X, y = draw(3, 200, 30, r=2)
    X[1, :, 1] += 5 * X[1, :, 0]
    together = descend(X, y, 0.1, limit)[0]
    for i in range(3):
        alone = descend(X[i : i + 1], y[i : i + 1], 0.1, limit)[0]
        assert_allclose(together[i], alone[0], rtol=0, atol=1e-10)


@pytest.mark.parametrize("tol", [1e-6, 1e-9])
@pytest.mark.parametrize("shape", [(1, 20000, 20), (2, 300, 900), (6, 600, 100)])
@pytest.mark.parametrize("twins", [False, True])
def test_products_in_float32_still_reach_the_tolerance(draw, shape, tol, twins):
    X, _ = draw(*shape)
    if twins:
        X[..., 1] = X[..., 0] + 1e-3 * X[..., 1]
    y = X[..., 0] + 1e-2 * draw(*shape[:2], 1, seed=1)[0][..., 0]
    group = Samples(torch.from_numpy(X), torch.from_numpy(y), None, False, True)
    f = Objective.of(group, read_loss("square", True), tol, 0.02)
    w, _ = minimise_quickly(group.Z, f)
    assert (f.certify(group.Z, w, None)[0] <= f.tol).all()
    exact = np.linalg.solve(X.mT @ X + 0.01 * np.eye(shape[2]), X.mT @ y[..., None])
    assert_allclose(X @ w.numpy()[..., None], X @ exact, rtol=0, atol=10 * f.tol)


@pytest.mark.parametrize(
    ("n", "p", "ridge"), [(9000, 120, 0.1), (200, 5500, 0.1), (600, 1700, 1e-7)]
)
def test_a_large_matrix_is_fitted_where_it_lies(draw, n, p, ridge):
    X, y = draw(n, p)
    X[:, 1:] += (ridge < 1e-3) * X[:, :-1] * np.geomspace(1e-3, 3, n)[:, None]
    X.flags.writeable = False
    fit = minimize_loss(X, y, "logistic", ridge=ridge)
    w = fit.weights.numpy()
    dual = expit(-y * (X @ w))
    assert fit.solved
    assert_allclose(fit.dual, dual, rtol=1e-9)
    assert np.linalg.norm((dual * y) @ X / (n * ridge) - w) <= 1e-6 * np.linalg.norm(w)


@pytest.mark.parametrize("tol", [1e-3, 1e-4, 1e-5, 1e-6, 1e-7])
@pytest.mark.parametrize("ridge", [5, 1e5])
def test_rounding_is_seen_whether_the_slopes_fade_or_hardly_move(draw, ridge, tol):
    X, y = map(torch.from_numpy, draw(1, 100, 10000, r=2))
    group = Samples(X, y, None, False, False, view=True)
    f = Objective.of(group, LogisticLoss, tol, ridge)
    assert f.certify(group.Z, minimise_quickly(group.matrix, f)[0], None)[0] <= tol
