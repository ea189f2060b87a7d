import cvxpy as cp
import numpy as np
import pytest

import hdverify as hv

A = np.array([3.0, 0, -4, 0, 0, 0])


@hv.batched(floats=lambda a, m, **_: m * len(a), paired=("r", "radius", "estimator"))
def signed_rows(draws, a, m, r, radius, estimator):
    X, y = hv.draw_sparse_data(draws, a, m=m, r=r)
    return X * y[..., None]


@pytest.mark.parametrize("estimator", ["l1", "l1l2", "one-bit"])
def test_fields_against_cvxpy_on_the_same_data(estimator):
    run, setting = hv.Run(seed=3), {"m": 40, "r": 0.6, "radius": 1.4, "estimator": estimator}
    found, a = run.simulate_sparse(A, trials=2, **setting), A / 5
    for trial, Z in enumerate(hv.Run(seed=3).sample(signed_rows, trials=2, a=a, **setting)):
        w = cp.Variable(6)
        hinge = cp.mean(cp.pos(1 - Z @ w))
        ball = [cp.norm1(w) <= 1.4] + [cp.norm2(w) <= 1] * (estimator != "l1")
        cp.Problem(cp.Minimize(-cp.sum(Z @ w) if estimator == "one-bit" else hinge), ball).solve()
        c, length = a @ w.value, np.linalg.norm(w.value)
        expected = [np.sqrt(2 - 2 * c / length), c, np.sqrt(length**2 - c**2), hinge.value]
        fields = [found.error, found.c, found.c_perp, found.loss]
        np.testing.assert_allclose([field[trial] for field in fields], expected, atol=1e-3)


def test_law_of_the_signed_rows():
    Z = hv.Run().sample(signed_rows, trials=1, a=A / 5, m=40_000, r=2, radius=1, estimator="l1")[0]
    assert (Z @ A > 0).all()
    np.testing.assert_allclose(Z.mean(axis=0), 2 * np.sqrt(2 / np.pi) * A / 5, atol=0.05)
    np.testing.assert_allclose(Z.T @ Z / len(Z), 4 * np.eye(6), atol=0.15)


def test_trials_depend_on_the_seed_but_not_on_their_count_or_the_scale_of_a():
    few, more = (
        hv.simulate_sparse(A, m=30, trials=3),
        hv.simulate_sparse(A * 2**900, m=30, trials=9),
    )
    np.testing.assert_allclose(few.error, more.error[:3], atol=1e-5)
    assert not np.allclose(few.error, hv.simulate_sparse(A, m=30, trials=3, seed=1).error)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"a": [[1, 2]]}, "vector"),
        ({"a": []}, "not zero"),
        ({"m": 2.5}, "m must"),
        ({"r": 0}, "r must"),
        ({"radius": -1}, "radius must"),
        ({"estimator": "lasso"}, "unknown estimator"),
    ],
)
def test_bad_input(change, cause):
    with pytest.raises(ValueError, match=cause):
        hv.simulate_sparse(**{"a": A} | change)
