import doctest

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hdverify.solvers import one_bit_cs, project_l1_ball, project_l1l2_ball
from hdverify.solvers.sparse import projections

vectors = st.lists(st.integers(-3, 3) | st.floats(-50, 50), min_size=1, max_size=8)


@pytest.mark.parametrize(
    ("v", "radius", "expected"),
    [
        ([0.2, -0.3], 1, [0.2, -0.3]),
        ([3, -3, 1], 2, [1, -1, 0]),
        ([1e17, 0], 1, [1, 0]),
        ([1, 2], 0, [0, 0]),
        ([0, 0], 1, [0, 0]),
    ],
)
def test_l1_projection_of_hard_cases(v, radius, expected):
    assert project_l1_ball(v, radius).tolist() == expected


@pytest.mark.parametrize(
    ("v", "radius", "expected"),
    [
        ([1e17, 0], 2, [1, 0]),
        ([1e300, -1e300], 2, [0.5**0.5, -(0.5**0.5)]),
        ([5, 5, 5, 5], 1.5, [0.375] * 4),
        ([5, 5, 5, 5], 2, [0.5] * 4),
        ([1, 2], 0, [0, 0]),
    ],
)
def test_l1l2_projection_of_hard_cases(v, radius, expected):
    assert_allclose(project_l1l2_ball(v, radius), expected, atol=1e-15)


def test_docstring_examples():
    outcome = doctest.testmod(projections)
    assert outcome.attempted == 2 and outcome.failed == 0


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(vectors, st.floats(0, 10))
def test_no_vertex_of_the_l1_ball_is_nearer(v, radius):
    w = project_l1_ball(v, radius).numpy()
    assert np.abs(w).sum() <= radius + 1e-12
    assert radius * np.abs(v - w).max() <= (v - w) @ w + 1e-10


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(vectors, st.sampled_from([0.5, 1, 2**0.5, 2]) | st.floats(0.1, 3))
def test_l1l2_projection_and_one_bit_cs_agree_with_cvxpy(v, radius):
    v, w = np.array(v, float), cp.Variable(len(v))
    ball = [cp.norm1(w) <= radius, cp.norm2(w) <= 1]
    nearest = project_l1l2_ball(v, radius).numpy()
    fit = one_bit_cs(v[None], [1], radius=radius)
    for point in nearest, fit.weights.numpy():
        assert np.abs(point).sum() <= radius + 1e-12 and np.linalg.norm(point) <= 1 + 1e-12
    distance = cp.Problem(cp.Minimize(cp.norm2(w - v)), ball).solve(cp.CLARABEL)
    assert np.linalg.norm(nearest - v) == pytest.approx(distance, rel=1e-6, abs=1e-7)
    most = cp.Problem(cp.Maximize(v @ w), ball).solve(cp.CLARABEL)
    assert fit.solved
    assert v @ fit.weights.numpy() == pytest.approx(most, rel=1e-6, abs=1e-7)
    assert fit.objective.item() == pytest.approx(most, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("project", [project_l1_ball, project_l1l2_ball])
def test_the_last_axis_is_projected(project):
    v = np.random.default_rng(0).standard_normal((3, 3, 3))
    singly = [[project(row, 1.2).numpy() for row in block] for block in v]
    assert_allclose(project(v, 1.2), singly, atol=1e-15)


@pytest.mark.parametrize("project", [project_l1_ball, project_l1l2_ball])
@pytest.mark.parametrize(
    ("v", "radius", "cause"),
    [([1, np.nan], 1, "NaN"), ([1], -1, "radius"), (1.0, 1, "last axis"), ([], 1, "last axis")],
)
def test_bad_input(project, v, radius, cause):
    with pytest.raises(ValueError, match=cause):
        project(v, radius)
