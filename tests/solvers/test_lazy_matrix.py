"""The lazy matrix is one matrix, and a Gaussian one, whatever multiplies it."""

import copy
import pickle

import numpy as np
import pytest
import torch
from scipy import stats

import hdverify as hv


def lazy(n, p, trials=3, seed=0):
    return hv.LazyMatrix(hv.Draws(seed, range(trials), "cpu"), n, p)


@pytest.mark.parametrize(("n", "p"), [(1, 1), (7, 3), (3, 7), (90, 70)])
def test_every_product_is_that_of_the_matrix_that_is_drawn_afterwards(n, p):
    rng = np.random.default_rng(0)
    X, w, seen = hv.LazyMatrix(rng, n, p), rng.normal(size=p), []
    for step in range(45):  # the vectors settle, so that their new parts shrink to rounding
        a = np.tanh(X @ w)
        seen.append((w, X @ w, a, a @ X))
        w = w + 0.4**step * np.sin(X.T @ a)
    G = X.dense()
    for w, right, a, left in [*seen, (np.ones(p), X @ np.ones(p), np.ones(n), np.ones(n) @ X)]:
        np.testing.assert_allclose(right, G @ w, atol=1e-11 * np.linalg.norm(w))
        np.testing.assert_allclose(left, a @ G, atol=1e-11 * np.linalg.norm(a))
    np.testing.assert_array_equal(X.T.dense(), G.T)


def after_power_iteration(trials=4000):
    X = lazy(5, 4, trials)
    w = torch.ones(trials, 4)
    for _ in range(2):
        w = X.T @ (X @ w).sign()
    return X.dense().numpy()


def evidence_against_normality(G):
    """The least p-value, for one entry, a row's sum, and the squares of all."""
    return min(
        stats.kstest(G[:, 0, 0], "norm").pvalue,
        stats.kstest(G[:, 1].sum(-1) / 2, "norm").pvalue,
        stats.kstest((G.sum(-1) ** 2).sum(-1) / 4, stats.chi2(5).cdf).pvalue,
        stats.kstest((G**2).sum((1, 2)), stats.chi2(20).cdf).pvalue,
    )


def test_vectors_chosen_from_earlier_products_leave_the_entries_independent_normals():
    assert evidence_against_normality(after_power_iteration()) > 1e-3


def test_that_test_sees_a_planted_fault(unprojected_noise):
    assert evidence_against_normality(after_power_iteration()) < 1e-9


def test_a_vector_in_the_span_of_earlier_ones_draws_nothing():
    rng = np.random.default_rng(0)
    X, u, v = hv.LazyMatrix(rng, 50, 40), rng.normal(size=40), rng.normal(size=40)
    expected = 2 * (X @ u) - 3 * (X @ v)
    np.testing.assert_allclose(X @ (2 * u - 3 * v), expected, atol=1e-12)
    assert not (X @ np.zeros(40)).any()
    assert X.directions == 2


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_the_size_of_a_vector_does_not_matter(size):
    one, other = (hv.LazyMatrix(np.random.default_rng(1), 6, 5) for _ in range(2))
    np.testing.assert_allclose(one @ (size * np.arange(5.0)) / size, other @ np.arange(5.0))


def test_a_trial_does_not_depend_on_what_the_others_multiply():
    def products(trials):
        X, w = lazy(8, 6, trials), torch.eye(6)
        first = X @ w[0]
        X @ torch.stack([w[0], w[1], w[2]])[:trials]  # new to all but the first
        return X.T @ first.sign() + (X @ w[3])[:, :6]

    torch.testing.assert_close(products(1)[0], products(3)[0])


def test_scaling_keeps_the_matrix():
    X, c = hv.LazyMatrix(np.random.default_rng(0), 4, 3), np.array([1.0, 0.0, -2.0])
    scaled, w, a = np.float64(3) * (X * c) / 2, np.ones(3), np.ones(4)
    right, left = scaled @ w, scaled.T @ a
    np.testing.assert_allclose(scaled.dense(), 1.5 * X.dense() * c)
    np.testing.assert_allclose(right, 1.5 * X.dense() @ c)
    np.testing.assert_allclose(left, 1.5 * c * (a @ X.dense()))
    assert isinstance(torch.ones(4) @ X, torch.Tensor) and X.T.shape == (3, 4)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda X: X @ np.ones(4), r"of shape \(3,\), not \(4,\)"),
        (lambda X: X @ np.ones((3, 2)), "one vector at a time"),
        (lambda X: X.T @ X, "dense"),
        (lambda X: X @ [1, np.nan, 0], "NaN"),
        (lambda X: X * np.ones((4, 1)), "for each of its 3 columns"),
        (lambda X: X.T * np.ones(3), "before it is transposed"),
        (lambda X: X / 0, "infinite"),
        (np.linalg.svd, "dense"),
        (lambda X: hv.solvers.separability(X, np.ones(4)), "dense"),
        (lambda X: hv.solvers.logistic_ml(X, np.ones(3)), "mismatched"),
        (lambda X: hv.solvers.logistic_ml(X.T, np.ones(3)), "transposed"),
        (lambda X: hv.solvers.gradient_descent(X, np.ones(4), steps=2), "step_size"),
        (pickle.dumps, "another matrix"),
        (copy.deepcopy, "another matrix"),
        (lambda _: hv.LazyMatrix(0, 3, 3), "Generator"),
        (lambda _: hv.LazyMatrix(np.random.default_rng(), 0, 3), "n must"),
        (lambda _: hv.LazyMatrix(np.random.default_rng(), 10**13, 3), "memory"),
        (lambda _: hv.LazyMatrix(np.random.default_rng(), 10**6, 10**6).dense(), "memory"),
    ],
)
def test_misuse_is_named(misuse, words):
    with pytest.raises((TypeError, ValueError), match=words):
        misuse(hv.LazyMatrix(np.random.default_rng(0), 4, 3))
