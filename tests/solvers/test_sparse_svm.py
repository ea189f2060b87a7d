import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from hdverify.solvers import l1_svm, l1l2_svm, l2_svm, one_bit_cs

SVMS = [l1_svm, l1l2_svm, l2_svm]
RADIUS = 1.6


def sparse_data(*shape, r):
    X = np.random.default_rng(0).normal(scale=r, size=shape)
    return X, np.sign(X[..., :3] @ [0.7, -0.6, 0.4])


def sizes(svm, w, radius, norm):
    """The norms that the solver keeps at or below 1."""
    return {
        l1_svm: [norm(w, 1) / radius],
        l2_svm: [norm(w, 2) / radius],
        l1l2_svm: [norm(w, 1) / radius, norm(w, 2)],
    }[svm]


def assert_optimal(svm, X, y, radius, **options):
    w = cp.Variable(X.shape[1])
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w)))
    problem = cp.Problem(cp.Minimize(loss), [s <= 1 for s in sizes(svm, w, radius, cp.norm)])
    best = problem.solve(cp.CLARABEL) / len(y)
    fit = svm(X, y, radius=radius, **options)
    found = fit.weights.numpy()
    assert fit.solved and max(sizes(svm, found, radius, np.linalg.norm)) <= 1 + 1e-12
    assert np.maximum(1 - y * (X @ found), 0).mean() == pytest.approx(best, rel=1e-6, abs=1e-9)
    assert fit.objective.item() == pytest.approx(best, rel=1e-6, abs=1e-9)
    if best > 1e-6:
        assert_allclose(found, w.value, atol=1e-3)


@pytest.mark.parametrize("svm", SVMS)
@pytest.mark.parametrize("method", ["interior", "projected"])
@pytest.mark.parametrize(
    ("m", "d", "r"), [(40, 100, 0.01), (40, 100, 0.75), (60, 8, 3), (20, 50, 20)]
)
def test_agreement_with_cvxpy(svm, method, m, d, r):
    assert_optimal(svm, *sparse_data(m, d, r=r), RADIUS, method=method)


@pytest.mark.parametrize("svm", [l1_svm, l1l2_svm])
def test_a_solution_with_many_nonzeros(svm):
    assert_optimal(svm, *sparse_data(120, 400, r=2), RADIUS)


@pytest.mark.parametrize("radius", [0.5, 1, 20])
def test_l1l2_with_one_constraint_redundant(radius):
    assert_optimal(l1l2_svm, *sparse_data(40, 10, r=0.5), radius)


@pytest.mark.parametrize(("svm", "dual_norm"), [(l1_svm, np.inf), (l2_svm, 2)])
@pytest.mark.parametrize(("m", "d", "r"), [(400, 1000, 0.1), (30_000, 3, 0.1), (30_000, 5, 20)])
def test_the_dual_closes_the_gap_on_large_problems(svm, dual_norm, m, d, r):
    X, y = sparse_data(m, d, r=r)
    fit = svm(X, y, radius=1)
    dual, loss = fit.dual.numpy(), np.maximum(1 - y * (X @ fit.weights.numpy()), 0).sum()
    assert fit.solved and 0 <= dual.min() <= dual.max() <= 1
    assert dual.sum() - np.linalg.norm((dual * y) @ X, dual_norm) == pytest.approx(loss, rel=1e-7)


@pytest.mark.parametrize("svm", [l1_svm, l2_svm])
@pytest.mark.parametrize("radius", [1e2, 1e6, 1e12])
def test_a_radius_that_does_not_bind(draw, svm, radius):
    X, y = draw(50, 4)
    w = cp.Variable(4)
    best = cp.Problem(cp.Minimize(cp.sum(cp.pos(1 - cp.multiply(y, X @ w))) / 50)).solve(
        cp.CLARABEL
    )
    fit = svm(X, y, radius=radius)
    assert fit.solved and fit.objective.item() == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("svm", SVMS)
def test_zero_hinge_loss_is_exact_and_does_not_depend_on_the_batch(svm):
    X, y = sparse_data(4, 60, 200, r=6)
    fit = svm(X, y, radius=RADIUS)
    assert fit.solved.all() and (fit.objective == 0).all()
    assert_allclose(fit.weights[2], svm(X[2], y[2], radius=RADIUS).weights, atol=1e-7)


@pytest.mark.parametrize("solve", [*SVMS, one_bit_cs])
def test_radius_zero(solve):
    fit = solve(*sparse_data(10, 60, r=1), radius=0)
    assert fit.solved and not fit.weights.any()


def test_one_bit_cs_does_not_depend_on_the_scale_of_the_features():
    X, y = sparse_data(50, 200, r=1)
    assert_allclose(one_bit_cs(X, y, radius=2).weights, one_bit_cs(0.01 * X, y, radius=2).weights)


@pytest.mark.parametrize("solve", [*SVMS, one_bit_cs])
@pytest.mark.parametrize("radius", [-1, np.nan, np.inf, "2"])
def test_a_bad_radius(solve, radius):
    with pytest.raises(ValueError, match="radius"):
        solve([[1]], [1], radius=radius)


def test_an_unknown_method_and_margins_out_of_range():
    with pytest.raises(ValueError, match="'interior' or 'projected'"):
        l1_svm([[1]], [1], radius=1, method="simplex")
    with pytest.raises(ValueError, match="times the radius"):
        l1_svm([[1e200]], [1], radius=1e200)
