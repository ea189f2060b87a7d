"""The quick methods for support vector machines, which should seldom need the slow ones."""

import cvxpy as cp
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from hdverify.solvers import hard_margin_svm, minimize_loss, separability
from hdverify.solvers.core.rounded import Rounded
from hdverify.solvers.empirical_risk import fitting
from hdverify.solvers.max_margin import svm
from hdverify.solvers.max_margin.splitting import Box
from hdverify.solvers.max_margin.support_vectors import pivot

TIGHT = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}
FEATURES = {
    "plain": lambda X: X,
    "correlated": lambda X: X.cumsum(-1),
    "shifted": lambda X: X + 2,
    "uneven columns": lambda X: X * np.logspace(-1, 1, X.shape[-1]),
    "uneven rows": lambda X: X * np.logspace(-1, 1, X.shape[-2])[:, None],
}


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(("n", "p"), [(40, 90), (90, 40)])
@pytest.mark.parametrize("loss", ["hinge", "absolute"])
def test_two_linear_pieces_agree_with_cvxpy(draw, loss, n, p, intercept, features, monkeypatch):
    monkeypatch.setattr(fitting, "minimise_inside", lambda *_: pytest.fail("left unsolved"))
    X, y = draw(n, p)
    regression, costs = loss == "absolute", np.linspace(0.2, 3, n)
    X, y = FEATURES[features](X), 5 * y + X[:, 1] if regression else y
    fit = minimize_loss(
        X, y, loss, ridge=0.3, intercept=intercept, sample_weights=costs, regression=regression
    )
    w, b = cp.Variable(p), cp.Variable() if intercept else 0
    terms = cp.abs(y - X @ w - b) if regression else cp.pos(1 - cp.multiply(y, X @ w + b))
    problem = cp.Problem(cp.Minimize(costs @ terms / n + 0.15 * cp.sum_squares(w)))
    assert fit.solved
    assert fit.objective.item() == pytest.approx(problem.solve(cp.CLARABEL, **TIGHT), rel=1e-8)
    assert np.linalg.norm(fit.weights.numpy() - w.value) < 1e-6 * np.linalg.norm(w.value)


@pytest.mark.parametrize("intercept", [False, True])
def test_hard_margins_at_the_threshold_agree_with_cvxpy(draw, intercept, monkeypatch):
    slow, careful = [], svm._fit_carefully
    monkeypatch.setattr(svm, "_fit_carefully", lambda Z, *a: slow.extend(Z) or careful(Z, *a))
    monkeypatch.setattr(svm, "is_small", lambda *_, **__: False)
    X, y = draw(12, 100, 45)
    kept = separability(X, y, intercept=intercept).separable.numpy()
    fit = hard_margin_svm(X[kept], y[kept], intercept=intercept)
    assert 3 <= kept.sum() < 12 and fit.solved.all() and len(slow) <= kept.sum() / 3
    for rows, labels, found in zip(X[kept], y[kept], fit.weights.numpy(), strict=True):
        w, b = cp.Variable(45), cp.Variable() if intercept else 0
        cp.Problem(cp.Minimize(cp.norm(w)), [cp.multiply(labels, rows @ w + b) >= 1]).solve()
        assert np.linalg.norm(found - w.value) < 1e-4 * np.linalg.norm(w.value)


@pytest.mark.parametrize("fault", ["wrong", "gives up"])
def test_a_bad_proposal_changes_no_answer(draw, fault, monkeypatch):
    def nnls(system, goal):
        if fault == "gives up":
            raise RuntimeError
        return np.ones(system.shape[1]), 0

    X, y = draw(8, 40, 18)
    fit, found = hard_margin_svm(X, y), separability(X, y)
    monkeypatch.setattr("scipy.optimize.nnls", nnls)
    again = hard_margin_svm(X, y)
    assert 0 < found.separable.sum() < 8 and again.status.equal(fit.status)
    assert separability(X, y).separable.equal(found.separable)
    assert_allclose(again.weights, fit.weights, rtol=1e-7)
    assert_allclose(again.dual[fit.solved], fit.dual[fit.solved], rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("features", ["plain", "correlated", "uneven rows"])
@pytest.mark.parametrize(("ridge", "intercept"), [(1e-4, True), (0.05, False), (1e3, False)])
def test_a_tall_hinge_is_solved_near_its_kink(draw, features, ridge, intercept, monkeypatch):
    sizes, inside = [], fitting.minimise_inside
    monkeypatch.setattr(
        fitting, "minimise_inside", lambda Z, f: sizes.append(Z.shape[1]) or inside(Z, f)
    )
    X, y = draw(2, 6000, 8)
    X, costs = FEATURES[features](X), np.linspace(0, 3, 6000)
    fit = minimize_loss(X, y, "hinge", ridge=ridge, intercept=intercept, sample_weights=costs)
    assert fit.solved.all() and max(sizes) < 300
    answers = fit.weights.numpy(), fit.intercept.numpy(), fit.dual.numpy()
    for rows, labels, w, b, dual in zip(X, y, *answers, strict=True):
        primal = (costs * (1 - labels * (rows @ w + b)).clip(min=0)).mean() + ridge * w @ w / 2
        bound = dual.mean() - np.sum((dual * labels @ rows / 6000) ** 2) / (2 * ridge)
        assert dual.min() >= 0 and (dual <= costs + 1e-12).all()
        assert primal - bound < 1e-9 * primal and intercept * abs(dual @ labels) < 1e-7


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize(("n", "p"), [(20, 6), (15, 15), (10, 30)])
def test_mirrored_rows_with_a_margin_of_a_billionth(draw, count, n, p):
    # Each row has a mirror image in the first axis, so only that axis helps.
    half = draw(count, n, p)[0]
    half[..., 0] = 1e-9 * (1 + np.abs(half[..., 0]))
    Z = np.concatenate([half, half * np.where(np.arange(p), -1, 1)], 1)
    fit = hard_margin_svm(Z, np.ones(Z.shape[:2]))
    assert fit.solved.all()
    assert_allclose(fit.weights[:, 0], 1 / half[..., 0].min(-1), rtol=1e-8)
    assert_allclose((fit.dual.numpy() * Z[..., 0]).sum(-1), fit.weights[:, 0], rtol=1e-8)


def test_at_a_vertex_a_violated_row_takes_the_place_of_another():
    # The first two rows meet at (1, 1), which breaks the third. It must replace the second.
    Z = torch.tensor([[[1, 0], [0, 1], [0.1, 0.6]]], dtype=torch.float64)
    ones, guess = torch.ones_like(Z[..., 0]), Z.new_tensor([[1, 1, -1]])
    box = Box(ones, 0 * ones, torch.inf * ones, intercept=False)
    assert_allclose(pivot(Z, None, box, guess, guess, 1e-11, rounds=2).w, [[1, 1.5]])


def test_rounded_products_are_as_good_as_the_steps_are_small(draw):
    Z = torch.from_numpy(draw(2, 30, 50)[0])
    rounded, steps = Rounded(Z), draw(60, 2, 50, seed=1)[0] * 0.6 ** np.arange(60)[:, None, None]
    errors = []
    for step, w in zip(steps, torch.from_numpy(steps.cumsum(0)), strict=True):
        errors.append((rounded.times(w) - (Z * w[:, None]).sum(-1)).abs().max())
        assert errors[-1] < 1e-13 + 0.05 * np.abs(step).max()
    assert max(errors) > 1e-9  # so float32 was used


@pytest.mark.parametrize("correlated", [False, True])
def test_a_large_fit_goes_by_products_where_that_converges(draw, correlated, monkeypatch):
    X, y = draw(1001, 3000)
    X, factored, box = X.cumsum(1) if correlated else X, [], fitting.minimise_in_box
    monkeypatch.setattr(fitting, "minimise_in_box", lambda *a: factored.append(1) or box(*a))
    fit = minimize_loss(X, y, "hinge", ridge=1, tol=1e-5)
    w, dual, Z = fit.weights.numpy(), fit.dual.numpy(), X * y[:, None]
    primal = (1 - Z @ w).clip(min=0).mean() + w @ w / 2
    assert fit.solved and bool(factored) == correlated and 0 <= dual.min() <= dual.max() <= 1
    assert primal - (dual.mean() - np.sum((dual @ Z / 1001) ** 2) / 2) < 1e-5 * primal
