"""Intercepts, weights, l1 penalties, regression and constraints, against cvxpy and scikit-learn."""

import subprocess
import sys

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import ElasticNet, LogisticRegression, QuantileRegressor
from sklearn.svm import SVC

import hdverify as hv
from hdverify import solvers
from hdverify.generated import losses
from hdverify.solvers import Status, minimize_loss
from hdverify.solvers.empirical_risk import fitting

LOSSES = {
    ("logistic", False): lambda t: cp.logistic(-t),
    ("square", False): lambda t: cp.square(1 - t),
    ("hinge", False): lambda t: cp.pos(1 - t),
    ("squared-hinge", False): lambda t: cp.pos(1 - t) ** 2,
    ("hard-margin", False): lambda t: t >= 1,
    ("interpolate", False): lambda t: t == 1,
    ("square", True): cp.square,
    ("absolute", True): cp.abs,
    ("huber", True): lambda t: cp.huber(t) / 2,
    ("pos(abs(t) - 1/2)", True): lambda t: cp.pos(cp.abs(t) - 0.5),
    ("interpolate", True): lambda t: t == 0,
}


def degenerate(seed, regression):
    """Small data with ties, repeats, zero and constant columns, mixed scales and zero weights."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(2, 16, 2)
    X, flaws = rng.standard_normal((n, p)), rng.random(7) < 0.3
    X = X.round() if flaws[0] else X
    X[-1] = X[0] if flaws[1] else X[-1]
    X[:, -1] = X[:, 0] if flaws[2] else X[:, -1]
    X[:, 1] = rng.choice([0, 0.3]) if flaws[3] else X[:, 1]
    y = X[:, 0] + rng.choice([0, 1]) + flaws[4] * rng.standard_normal(n)
    X *= 10 ** rng.uniform(-1.5, 1.5, p) if flaws[5] else 1
    c = np.append(1, rng.choice([0, 0.5, 2], n - 1)) if flaws[6] else np.ones(n)
    options = {
        "ridge": rng.choice([0, 0, 1e-3, 1]),
        "lasso": rng.choice([0, 1e-3, 0.1, 2]),
        "intercept": rng.random() < 0.5,
    }
    return X, y if regression else np.where(y > 0, 1, -1), c, options


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize(("loss", "regression"), LOSSES)
def test_degenerate_instances_agree_with_cvxpy(loss, regression, seed):
    X, y, c, options = degenerate([seed, list(LOSSES).index((loss, regression))], regression)
    fit = minimize_loss(X, y, loss, regression=regression, sample_weights=c, **options)
    (n, p), (ridge, lasso, intercept), dual = X.shape, options.values(), fit.dual.numpy()
    assert not dual[c == 0].any()
    w, b = cp.Variable(p), cp.Variable()
    z = X @ w + intercept * b
    t = (y - z if regression else cp.multiply(y, z))[c > 0]
    term = LOSSES[loss, regression](t)
    constraints = [term] if isinstance(term, cp.Constraint) else []
    ridge = 1 if constraints and not ridge + lasso else ridge
    objective = ridge / 2 * cp.sum_squares(w) + lasso / p**0.5 * cp.norm1(w)
    objective += 0 if constraints else c[c > 0] @ term / n
    best = cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)
    forces = dual if regression else dual * y
    if best == np.inf:
        assert fit.status == (Status.INFEASIBLE if loss == "interpolate" else Status.NOT_SEPARABLE)
        assert_allclose(np.append(forces @ X, intercept * forces.sum()), 0, atol=1e-10)
        assert forces @ y > 1e-6 and (loss == "interpolate" or dual.min() >= 0)
        return
    w.value, b.value = fit.weights.numpy(), fit.intercept.item()
    if fit.status in (Status.SEPARABLE, Status.QUASI_SEPARABLE):
        assert loss == "logistic" and t.value.min() > -1e-10 and t.value.max() > 1e-6
        assert not (ridge + lasso) * w.value.any()
        return
    assert fit.solved and all(np.max(part.violation()) < 1e-9 for part in constraints)
    assert fit.objective.item() == pytest.approx(objective.value, rel=1e-9, abs=1e-12)
    assert objective.value <= best + 1e-7 * (1 + best)
    pull = forces @ X / (1 if constraints else n) - ridge * w.value
    assert_allclose(pull[w.value != 0], lasso / p**0.5 * np.sign(w.value[w.value != 0]), atol=1e-6)
    assert np.abs(pull).max() <= lasso / p**0.5 + 1e-6 and abs(intercept * forces.sum()) < 1e-6


def sparse_regression(*shape, nonzeros=4, noise=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X, beta = rng.standard_normal(shape), np.zeros(shape[-1])
    beta[:nonzeros] = rng.choice([-1, 1], nonzeros) * rng.uniform(0.5, 2, nonzeros)
    return X, X @ beta + noise * rng.standard_normal(shape[:-1]), beta


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(("alpha", "share"), [(0.5, 1), (0.02, 1), (0.1, 0.5), (0.1, 0.02)])
@pytest.mark.parametrize("shape", [(3, 50, 100), (3, 100, 30)])
def test_both_methods_give_the_elastic_net_of_scikit_learn(shape, alpha, share, fast, monkeypatch):
    only = fitting.minimise_sparse if fast else fitting.minimise_inside
    monkeypatch.setattr(fitting, "minimise_sparse", only)
    monkeypatch.setattr(fitting, "minimise_inside", only)
    X, y, _ = sparse_regression(*shape)
    X, y, c = X + 5, y - 100, np.arange(shape[1]) % 3 / 1
    c /= c.mean()
    penalties = {"ridge": 2 * alpha * (1 - share), "lasso": 2 * alpha * share * shape[2] ** 0.5}
    fit = minimize_loss(
        X, y, "square", regression=True, intercept=True, sample_weights=c, **penalties
    )
    assert fit.solved.all()
    for i in range(3):
        peer = ElasticNet(alpha, l1_ratio=share, tol=1e-13, max_iter=10**6).fit(X[i], y[i], c)
        assert_allclose(fit.weights[i], peer.coef_, atol=1e-7)
        assert_array_equal(fit.weights[i] == 0, peer.coef_ == 0)
        assert fit.intercept[i].item() == pytest.approx(peer.intercept_, abs=1e-6)


def test_l1_logistic_regression_agrees_with_scikit_learn(draw):
    X, y = draw(80, 40)
    fit = minimize_loss(X, y, "logistic", lasso=0.3, intercept=True, class_weights=(3, 1))
    peer = LogisticRegression(
        C=40**0.5 / (80 * 0.3), l1_ratio=1, solver="saga", tol=1e-11, max_iter=10**5, random_state=0
    ).fit(X, y, np.where(y > 0, 3.0, 1.0))
    assert_allclose(fit.weights, peer.coef_[0], atol=1e-7)
    assert_array_equal(fit.weights == 0, peer.coef_[0] == 0)
    assert fit.intercept.item() == pytest.approx(peer.intercept_[0], abs=1e-7)


def test_a_kinked_loss_has_the_zeros_of_a_simplex_method():
    X, y, _ = sparse_regression(40, 70)
    fit = minimize_loss(X, y, "absolute", lasso=0.2 * 70**0.5, intercept=True, regression=True)
    peer = QuantileRegressor(alpha=0.1, solver="highs-ds").fit(X, y)
    assert_allclose(fit.weights, peer.coef_, atol=1e-9)
    assert_array_equal(fit.weights == 0, peer.coef_ == 0)


def test_the_hinge_with_an_intercept_under_imbalance():
    X, index, _ = sparse_regression(200, 5)
    y = np.sign(index - 3)
    fit = minimize_loss(X, y, "hinge", ridge=0.01, intercept=True)
    peer = SVC(kernel="linear", C=1 / (200 * 0.01), tol=1e-9).fit(X, y)
    assert fit.solved and (y > 0).mean() < 0.2 and fit.objective > 0.05
    assert_allclose(fit.weights, peer.coef_[0], atol=1e-5)
    assert fit.intercept.item() == pytest.approx(peer.intercept_[0], abs=1e-5)
    assert fit.dual.numpy() @ y == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("penalty", [{}, {"ridge": 0.1}, {"lasso": 0.1}])
def test_the_hinge_may_ignore_a_small_class(draw, penalty):
    X, _ = draw(5, 300, 8)
    y = np.broadcast_to(np.where(np.arange(300) < 20, 1, -1), (5, 300))
    fit = minimize_loss(X, y, "hinge", intercept=True, **penalty)
    assert fit.solved.all() and not fit.weights.any()
    assert_allclose(fit.intercept, -1, atol=1e-9)


@pytest.mark.parametrize("loss", ["logistic", "hinge", "square"])
@pytest.mark.parametrize("lasso", [20, 1e30])
def test_a_strong_lasso_leaves_only_the_intercept(draw, loss, lasso):
    X, y = draw(31, 50)
    fit = minimize_loss(X, y, loss, lasso=lasso, intercept=True)
    best = {"logistic": 2 * np.arctanh(y.mean()), "hinge": np.sign(y.mean()), "square": y.mean()}
    assert fit.solved and not fit.weights.any()
    assert fit.intercept.item() == pytest.approx(best[loss], abs=1e-8)


@pytest.mark.parametrize("shape", [(6, 60, 150), (6, 150, 60), (6, 60, 60)])
@pytest.mark.parametrize("offset", [0, 7])
def test_basis_pursuit_recovers_a_sparse_signal_exactly(shape, offset):
    X, y, beta = sparse_regression(*shape, noise=0)
    fit = minimize_loss(
        X, y + offset, "interpolate", lasso=1, intercept=offset > 0, regression=True
    )
    assert fit.solved.all() and ((fit.weights.numpy() != 0) == (beta != 0)).all()
    assert_allclose(fit.weights.numpy() - beta, 0, atol=1e-10)
    assert_allclose(fit.intercept, offset, atol=1e-10)


@pytest.mark.parametrize("loss", ["interpolate", "square", "absolute"])
def test_the_interpolant_of_least_norm_leaves_the_intercept_free(loss):
    X, y, _ = sparse_regression(40, 30)
    c = np.arange(40) % 2
    fit = minimize_loss(X + 3, y, loss, intercept=True, regression=True, sample_weights=c)
    X, y = X[c > 0], y[c > 0]
    assert fit.solved
    assert_allclose(fit.weights, np.linalg.pinv(X - X.mean(0), 1e-10) @ y, atol=1e-9)


@pytest.mark.parametrize(("n", "p"), [(40, 80), (100, 50), (200, 4)])
def test_the_hard_margin_with_an_intercept(draw, n, p):
    X, _ = draw(5, n, p)
    X, y = X + 20, np.sign(X[..., 0] - 0.7)
    fit = solvers.hard_margin_svm(X, y, intercept=True)
    assert fit.solved.all()
    for i in range(5):
        w, b = cp.Variable(p), cp.Variable()
        margins = cp.multiply(y[i], (X[i] - 20) @ w + b)
        best = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2), [margins >= 1]).solve(cp.CLARABEL)
        assert fit.objective[i].item() == pytest.approx(best, rel=1e-6)
        assert (y[i] * (X[i] @ fit.weights[i].numpy() + fit.intercept[i].item())).min() > 1 - 1e-9


def test_an_intercept_separates_what_the_origin_does_not():
    X, y = np.array([[1], [2], [3]]), np.array([-1, -1, 1])
    assert not solvers.separability(X, y).separable
    found = solvers.separability(X, y, intercept=True)
    assert (y * (X @ found.weights.numpy() + found.intercept.item())).min() == pytest.approx(1)
    assert solvers.logistic_ml(X, y).intercept == 0
    assert solvers.logistic_ml(X, y, intercept=True).status == Status.SEPARABLE
    tied = solvers.logistic_ml([[1], [2], [2], [3]], [0, 0, 1, 1], intercept=True)
    assert tied.status == Status.QUASI_SEPARABLE
    assert tied.intercept.item() == pytest.approx(-2 * tied.weights.item())


@pytest.mark.parametrize("penalty", [{"ridge": 1}, {"lasso": 1}])
def test_one_class_has_no_best_intercept(draw, penalty):
    X, y = draw(20, 3)
    fit = minimize_loss(X, y, "logistic", intercept=True, class_weights=(0, 1), **penalty)
    assert fit.status == Status.SEPARABLE and fit.intercept < 0 and not fit.weights.any()
    fit = minimize_loss(X, y, "hard-margin", intercept=True, class_weights=(0, 1), **penalty)
    assert fit.solved and fit.intercept <= -1 and not fit.weights.any()


@pytest.mark.parametrize("loss", ["logistic", "hinge", "squared-hinge", "hard-margin"])
@pytest.mark.parametrize("penalty", [{"ridge": 0.01}, {"lasso": 0.01}, {"lasso": 1e-4}])
def test_columns_of_mixed_scales(draw, loss, penalty):
    X, y = draw(3, 40, 70)
    X *= np.append(0, np.logspace(-1.5, 1.5, 69))
    fit = minimize_loss(X, y, loss, intercept=True, **penalty)
    assert fit.solved.all() and not fit.weights[:, 0].any()


@pytest.mark.parametrize(("loss", "degree"), [("square", 2), ("absolute", 1), ("interpolate", 1)])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_the_response_does_not_matter(loss, degree, unit):
    X, y, _ = sparse_regression(30, 50)
    fit, scaled = (
        minimize_loss(X, c * y, loss, lasso=c ** (degree - 1), intercept=True, regression=True)
        for c in (1, unit)
    )
    assert scaled.solved
    assert_allclose(scaled.weights / unit, fit.weights, atol=1e-8)


def test_a_problem_is_solved_with_its_own_fields(draw):
    X, y = draw(30, 10)
    options = {"ridge": 0.1, "lasso": 0.2, "intercept": True}
    for model, more in [
        (hv.Logistic(r=1), {"loss": "hinge", "class_weights": (3, 1)}),
        (hv.LinearRegression(r=1), {"loss": "huber"}),
    ]:
        fit = solvers.solve(hv.Problem(model, **options, **more), X, y)
        direct = minimize_loss(X, y, regression=model.regression, **options, **more)
        assert fit.solved and fit.weights.equal(direct.weights)


def test_a_named_loss_is_the_generated_one_and_needs_no_sympy():
    assert (solvers.LogisticLoss, solvers.HingeLoss) == (losses.Logistic, losses.Hinge)
    program = (
        "import sys; from hdverify import solvers; "
        "solvers.minimize_loss([[1]], [1], 'hinge'); sys.exit('sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("y", "loss", "options", "cause"),
    [
        ([0.5, 2], "square", {}, "regression=True"),
        ([1, 0], "huber", {}, "regression loss"),
        ([1, 2], "hinge", {"regression": True}, "classification loss"),
        ([1, 2], "hard-margin", {"regression": True}, "classification loss"),
        ([1, 2], "exp(-t)", {"regression": True}, "classification loss"),
        ([1, 2], solvers.HingeLoss(), {"regression": True}, "classification loss"),
        ([1, np.nan], "square", {"regression": True}, "y holds NaN"),
        ([1, 2], "square", {"regression": True, "class_weights": (1, 2)}, "need classes"),
        ([1, 0], "hinje", {}, "hinge"),
        ([1, 0], abs, {}, "name, a formula or"),
        ([1, 0], "hinge", {"lasso": -1}, "lasso"),
        ([1, 0], "hinge", {"intercept": 0.5}, "True or False"),
        ([1, 0], "hinge", {"sample_weights": [1, -1]}, "sample_weights"),
        ([1, 0], "hinge", {"sample_weights": [1, np.nan]}, "sample_weights"),
        ([1, 0], "hinge", {"sample_weights": [1, 1, 1]}, "shape of y"),
        ([1, 0], "hinge", {"sample_weights": [0, 0]}, "weight 0"),
        ([1, 0], "hinge", {"class_weights": (1, 2, 3)}, "pair"),
    ],
)
def test_bad_input_names_its_cause(y, loss, options, cause):
    with pytest.raises(ValueError, match=cause):
        minimize_loss([[1], [2]], y, loss, **options)
