"""What every solver promises about its input and its batch."""

from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hdverify import solvers
from hdverify.solvers import Status
from hdverify.solvers.core.batching import solve_in_groups

quick = settings(derandomize=True, deadline=None, database=None, max_examples=8)
shapes = st.tuples(st.integers(1, 30), st.integers(1, 12))
seeds = st.integers(0, 1000)


def assert_same(fit, other, index=...):
    assert_array_equal(fit.status[index], other.status)
    unwitnessed = (other.status == Status.SOLVED) | (other.status == Status.NOT_CONVERGED)
    ours, theirs = fit.weights[index][unwitnessed].cpu(), other.weights[unwitnessed].cpu()
    assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6)


@quick
@given(shape=shapes, seed=seeds)
def test_batched_equals_single(any_fit, draw, shape, seed):
    X, y = draw(3, *shape, seed=seed)
    fit = any_fit(X, y)
    for i in range(3):
        assert_same(fit, any_fit(X[i], y[i]), i)


def test_a_batch_size_equal_to_a_dimension(any_fit, draw):
    X, y = draw(3, 3, 3, 3)
    fit = any_fit(X, y)
    assert fit.weights.shape == fit.dual.shape == (3, 3, 3)
    assert fit.solved.shape == fit.status.shape == fit.gap.shape == fit.objective.shape == (3, 3)
    for i in np.ndindex(3, 3):
        assert_same(fit, any_fit(X[i], y[i]), i)


def test_an_empty_batch(any_fit):
    fit = any_fit(np.zeros((0, 4, 2)), np.zeros((0, 4)))
    assert fit.weights.shape == (0, 2) and fit.solved.shape == (0,)


def test_groups_are_joined_in_order(draw):
    X, y = draw(7, 5, 2)
    X *= 10.0 ** np.arange(7)[:, None, None]

    def echo(group):
        assert len(group.Z) <= 3
        return solvers.Fit(group.Z * group.scale[..., None], *[group.scale] * 4)

    assert_array_equal(solve_in_groups(X, y, echo, cpu_group_bytes=1600).weights, X * y[..., None])


@pytest.mark.parametrize("p", [4, 40])
def test_a_singular_instance_does_not_spoil_its_batch(any_fit, draw, p):
    X, y = draw(4, 25, p)
    X[1], X[2] = np.outer(X[1, :, 0], X[1, 0]), 0
    fit = any_fit(X, y)
    for i in 0, 3:
        assert_same(fit, any_fit(X[i], y[i]), i)


@pytest.mark.parametrize("solve", [solvers.hard_margin_svm, solvers.logistic_ml])
def test_the_thread_count_does_not_matter(draw, solve):
    X, y = draw(2, 200 if solve is solvers.hard_margin_svm else 600, 200)
    before, fits = torch.get_num_threads(), []
    try:
        for threads in 1, 2:
            torch.set_num_threads(threads)
            fits.append(solve(X, y))
    finally:
        torch.set_num_threads(before)
    assert fits[0].solved.all()
    assert_same(*fits)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("p", [10, 150])
def test_cuda_agrees_with_the_cpu(any_fit, draw, p):
    X, y = draw(8, 100, p)
    on_cpu, on_gpu = any_fit(X, y), any_fit(torch.tensor(X, device="cuda"), y)
    assert on_gpu.weights.is_cuda
    assert_array_equal(on_gpu.status.cpu(), on_cpu.status)
    solved = on_cpu.solved
    assert_allclose(on_gpu.objective.cpu()[solved], on_cpu.objective[solved], 2e-7, 1e-10)


@pytest.mark.parametrize(
    "at_scale",
    [
        lambda c: solvers.logistic_ml,
        lambda c: solvers.hard_margin_svm,
        lambda c: partial(solvers.minimize_loss, loss=solvers.HingeLoss(), ridge=0.1 * c * c),
        lambda c: partial(solvers.l1_svm, radius=1 / c),
        lambda c: partial(solvers.l2_svm, radius=1 / c),
    ],
)
@quick
@given(shape=shapes, seed=seeds, exponent=st.sampled_from([-6, 6]) | st.floats(-6, 6))
def test_scaling_the_features_scales_the_weights(draw, at_scale, shape, seed, exponent):
    (X, y), c = draw(4, *shape, seed=seed), 10.0**exponent
    fit, scaled = at_scale(1)(X, y), at_scale(c)(c * X, y)
    assert (fit.status != Status.NOT_CONVERGED).all()
    assert_array_equal(scaled.status, fit.status)
    assert_allclose(c * scaled.weights[fit.solved], fit.weights[fit.solved], rtol=1e-5, atol=1e-6)


@settings(quick, max_examples=15)
@given(
    shape=shapes, seed=seeds, flaws=st.sets(st.integers(0, 4)), exponent=st.sampled_from([-6, 0, 6])
)
def test_degenerate_data_is_decided(any_fit, draw, shape, seed, flaws, exponent):
    X, y = draw(*shape, seed=seed)
    if 0 in flaws:
        X, y = np.vstack([X, X[:2]]), np.append(y, y[:2])
    if 1 in flaws:
        X, y = np.vstack([X, 0 * X[0]]), np.append(y, 1)
    if 2 in flaws:
        X = np.hstack([X, X[:, :2]])
    if 3 in flaws:
        X = np.hstack([X, 0 * X[:, :1]])
    if 4 in flaws:
        y = np.ones_like(y)
    fit = any_fit(10.0**exponent * X, y)
    if isinstance(fit, solvers.DescentFit):
        assert fit.weights.isfinite().all()
    else:
        assert fit.status != Status.NOT_CONVERGED


@pytest.mark.parametrize(
    ("solve", "expected"),
    [
        (solvers.hard_margin_svm, -0.5),
        (partial(solvers.l1_svm, radius=0.25), -0.25),
        (partial(solvers.l2_svm, radius=0.25), -0.25),
        (partial(solvers.one_bit_cs, radius=3), -1),
    ],
)
def test_one_sample_with_one_feature(solve, expected):
    fit = solve([[2]], [0])
    assert fit.solved and fit.weights.item() == pytest.approx(expected, rel=1e-6)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "convert",
    [
        np.int8,
        np.float32,
        np.longdouble,
        np.ndarray.tolist,
        np.asfortranarray,
        read_only,
        lambda a: a.astype(">f8"),
        lambda a: a[::-1].copy()[::-1],
        lambda a: torch.tensor(a, dtype=torch.float32, requires_grad=True),
    ],
)
def test_any_real_array_will_do(draw, convert):
    X, y = draw(30, 3)
    X = np.round(3 * X)
    fit = solvers.logistic_ml(convert(X), convert(y))
    assert fit.weights.dtype == torch.float64 and not fit.weights.requires_grad
    assert_same(fit, solvers.logistic_ml(X, y))


@pytest.mark.parametrize("p", [3, 30])
def test_inputs_are_left_unchanged_and_labels_may_be_boolean(any_fit, draw, p):
    X, y = draw(20, p)
    copies = X.copy(), y.copy()
    assert_same(any_fit(X, y), any_fit(X, y > 0))
    assert_array_equal(X, copies[0])
    assert_array_equal(y, copies[1])


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[np.nan]], [1], "NaN"),
        ([[1, -np.inf]], [1], "infinite"),
        ([[1], [2]], [1, 2], "labels must be binary"),
        ([[1], [2]], [0, -1], "labels must be binary"),
        ([[1]], [np.nan], "labels must be binary"),
        ([[1], [2]], [1], "mismatched shapes"),
        ([[1], [2]], [[1], [1]], "mismatched shapes"),
        ([1, 2], [1, 1], r"shape \(\.\.\., n, p\)"),
        (np.zeros((0, 2)), [], "at least one sample"),
        ([[1j]], [1], "real numbers"),
        ([[1]], ["yes"], "real numbers"),
    ],
)
def test_bad_input_names_its_cause(any_fit, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        any_fit(X, y)


@pytest.mark.parametrize("tol", [0, 1, np.nan])
def test_a_bad_tolerance(any_fit, tol):
    with pytest.raises(ValueError, match="tol"):
        any_fit([[1]], [1], tol=tol)


def test_a_negative_ridge():
    with pytest.raises(ValueError, match="ridge"):
        solvers.minimize_loss([[1]], [1], solvers.HingeLoss(), ridge=-1)


@pytest.mark.parametrize("shape", [(10**7, 10**7), (10**12, 10, 10)])
def test_a_request_beyond_memory_is_refused_with_the_estimate(any_fit, shape):
    with pytest.raises(ValueError, match=r"needs about [\d,.]+ GiB"):
        any_fit(np.broadcast_to(1.0, shape), np.broadcast_to(1.0, shape[:-1]))


class LargestTensor(torch.overrides.TorchFunctionMode):
    """Counts the entries of the largest floating-point tensor that a torch function is given."""

    entries = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        sizes = [a.numel() for a in args if isinstance(a, torch.Tensor) and a.is_floating_point()]
        self.entries = max([self.entries, *sizes])
        return func(*args, **(kwargs or {}))


def test_a_tall_problem_forms_no_n_by_n_matrix(any_fit, draw):
    X, _ = draw(4000, 2)
    with LargestTensor() as watch:
        any_fit(X, np.sign(X[:, 0]))
    assert 4000 <= watch.entries < 20 * 4000
