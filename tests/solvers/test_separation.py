import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.stats import binomtest

from hdverify.solvers import Status, hard_margin_svm, logistic_ml, separability

pytestmark = pytest.mark.usefixtures("either_method")


def assert_witnessed(Z, separable, weights, dual):
    if separable:
        assert (Z @ weights).min() == pytest.approx(1, rel=1e-6)
    else:
        assert dual.min() >= 0 and dual.sum() == pytest.approx(1)
        assert (np.abs(dual @ Z) <= 1e-11 * (dual @ np.abs(Z))).all()


@pytest.mark.parametrize(
    ("Z", "separable"),
    [
        ([[1, 1e-5], [-1, 1e-5]], True),
        ([[1, 1e-30], [-1, 1e-30]], True),
        ([[1, 1 + 1e-8], [-1, -1]], True),
        ([[1, 0], [0, 1], [-1, -1]], False),
        ([[2, 0], [1, 0], [0, 1], [0, 1], [0, -1]], False),
        ([[1, 1], [0, 0]], False),
        ([[1e-20], [-1]], False),
    ],
)
def test_hard_cases(Z, separable):
    found = separability(Z, np.ones(len(Z)))
    assert found.solved and found.separable == separable
    assert_witnessed(np.array(Z), separable, found.weights.numpy(), found.dual.numpy())


def test_a_margin_below_rounding_is_never_called_inseparable():
    found = separability([[1, 1e-20], [-1, 1e-20], [0, 1]], np.ones(3))
    assert found.separable or not found.solved


def test_every_instance_at_the_threshold_gets_a_witness(draw):
    X, y = draw(200, 100, 44)
    found = separability(X, y)
    assert found.solved.all() and 50 < found.separable.sum() < 150
    answers = found.separable, found.weights.numpy(), found.dual.numpy()
    for answer in zip(X * y[..., None], *answers, strict=True):
        assert_witnessed(*answer)


def test_covers_probability(draw):
    n, p, trials = 24, 11, 2000
    found = separability(*draw(trials, n, p, r=0))
    exact = sum(math.comb(n - 1, k) for k in range(p)) / 2 ** (n - 1)
    assert found.solved.all()
    assert binomtest(int(found.separable.sum()), trials, exact).pvalue > 1e-3


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    arrays(
        int,
        array_shapes(min_dims=2, max_dims=2, max_side=6),
        elements=st.integers(-2, 2),
        fill=st.nothing(),
    )
)
def test_degenerate_data_falls_in_the_regime_that_linear_programs_say(Z):
    n = len(Z)
    free = {"bounds": (None, None)}
    separable = linprog(0 * Z[0], A_ub=-Z, b_ub=-np.ones(n), **free).success
    weakly = linprog(-Z.sum(0), np.vstack([Z, -Z]), np.repeat([1, 0], n), **free).fun < -0.5

    found = separability(Z, np.ones(n))
    assert found.solved and found.separable == separable
    assert_witnessed(Z, separable, found.weights.numpy(), found.dual.numpy())
    svm, ml = hard_margin_svm(Z, np.ones(n)), logistic_ml(Z, np.ones(n))
    assert svm.status == (Status.SOLVED if separable else Status.NOT_SEPARABLE)
    assert ml.status == (
        Status.SEPARABLE if separable else Status.QUASI_SEPARABLE if weakly else Status.SOLVED
    )


def test_the_solvers_agree_at_the_threshold(draw):
    X, y = draw(60, 100, 44, seed=1)
    separable = separability(X, y).separable
    svm, ml = hard_margin_svm(X, y), logistic_ml(X, y)
    assert_allclose(svm.status, np.where(separable, Status.SOLVED, Status.NOT_SEPARABLE))
    assert_allclose(ml.status, np.where(separable, Status.SEPARABLE, Status.SOLVED))
