import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from scipy import optimize

import hdverify as hv
from hdverify.solvers.tall import streaming
from hdverify.solvers.tall.band import Band
from hdverify.solvers.tall.ellipsoid import Feasible, minimise


def hinge(rows, w):
    return np.maximum(1 - rows @ w, 0).sum()


def signed_rows(m, d, r):
    X = np.random.default_rng(0).standard_normal((m, d))
    return r * X * np.sign(X @ np.arange(1, d + 1))[:, None]


def test_a_band_is_exact_within_its_reach_and_a_lower_bound_beyond():
    rows, centre, reach = signed_rows(5000, 3, 2), np.array([0.3, 0.5, 0.8]), 0.05
    band = Band.joined([Band.of(part).narrowed(centre, reach) for part in np.split(rows, 5)])
    assert len(band.rows) < len(rows) / 5
    for direction in np.random.default_rng(1).standard_normal((20, 3)):
        near, far = (centre + k * reach * direction / np.linalg.norm(direction) for k in (1, 20))
        count, total = band.tangent(near)
        assert count - total @ near == pytest.approx(hinge(rows, near), rel=1e-12)
        assert count - total @ far < hinge(rows, far)


@pytest.mark.parametrize("unit", [False, True])
@pytest.mark.parametrize(("d", "r", "radius"), [(2, 6, 1.2), (3, 0.5, 1.5), (5, 2, 3)])
def test_the_minimum_against_cvxpy(d, r, radius, unit):
    rows, w = signed_rows(600, d, r), cp.Variable(d)
    constraints = [cp.norm1(w) <= radius, *[cp.norm2(w) <= 1] * unit]
    least = cp.Problem(cp.Minimize(cp.sum(cp.pos(1 - rows @ w))), constraints).solve("CLARABEL")
    feasible = Feasible(radius, unit)
    found = minimise(Band.of(rows), feasible, np.zeros(d), radius)
    assert feasible.violated(found.w) is None
    assert found.value == pytest.approx(hinge(rows, found.w), rel=1e-12)
    assert (found.value, found.bound) == pytest.approx((least, least), rel=1e-7)

    # From a ball that misses the minimiser, the bound stays valid and the gap stays open.
    stuck = minimise(Band.of(rows), feasible, np.zeros(d), 0.01)
    assert stuck.bound <= least * (1 + 1e-7) < stuck.value


@pytest.mark.parametrize("estimator", ["l1", "l1l2"])
@pytest.mark.parametrize(
    ("a", "m", "r"),
    [([5, 1], 9000, 9.17), ([1, 0, -0.5], 5000, 2), ([1, 1], 5000, 0.3), ([1, 0], 1, 1)],
)
def test_streaming_matches_a_solver_that_holds_every_sample(monkeypatch, a, m, r, estimator):
    monkeypatch.setattr(streaming, "BLOCK", 256)
    setting = {"m": m, "r": r, "estimator": estimator, "trials": 2, "seed": 3}
    streamed, whole = hv.simulate_tall(a, **setting), hv.simulate_sparse(a, **setting)
    assert streamed.solved.all()
    assert (streamed.gap <= 1e-10).all()
    assert streamed.loss == pytest.approx(whole.loss, rel=2e-7, abs=1e-9)
    if m > 1:
        assert streamed.error == pytest.approx(whole.error, abs=1e-3)


def test_too_narrow_a_band_is_retried_on_the_same_samples_or_left_unsolved(monkeypatch):
    setting = {"m": 100_000, "r": 3, "estimator": "l1l2", "radius": 2, "trials": 3}
    usual = hv.simulate_tall([2, 1], **setting)
    monkeypatch.setattr(streaming, "SPREADS", (1e-3, 20))
    assert hv.simulate_tall([2, 1], **setting).loss == pytest.approx(usual.loss, rel=1e-10)
    monkeypatch.setattr(streaming, "SPREADS", (1e-3,))
    failed = hv.simulate_tall([2, 1], **setting)
    assert not failed.solved.any()
    assert np.isnan([failed.error, failed.loss, failed.gap]).all()


def test_a_band_beyond_its_memory_is_unsolved(monkeypatch):
    monkeypatch.setattr(streaming, "KEPT_FLOATS", 100)
    assert not hv.simulate_tall([2, 1], m=50_000, r=3).solved.any()


def test_ten_million_samples_fit_in_little_memory_and_reach_the_population_minimiser():
    a = np.array([5, 1]) / 26**0.5

    def expected(x):
        w = np.array([1.2 - x, x])
        return hv.expected_hinge(w @ a, np.linalg.norm(w - (w @ a) * a), 9.17)

    best = optimize.minimize_scalar(expected, bounds=(0.1, 0.3), options={"xatol": 1e-9})
    hv.simulate_tall(a, m=10, r=1)  # so that imports are not counted
    tracemalloc.start()
    found = hv.simulate_tall(a, m=10**7, r=9.17, radius=1.2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16e6  # a tenth of the samples
    assert found.weights[0] == pytest.approx([1.2 - best.x, best.x], abs=6e-4)
    assert found.loss[0] == pytest.approx(best.fun, rel=1e-2)


def test_trials_do_not_depend_on_their_count():
    few, many = (hv.simulate_tall([2, 1], m=100, r=2, trials=n, seed=5).error for n in (2, 4))
    assert list(few) == list(many[:2])
    assert len(set(many)) == 4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"a": [0, 0]}, "not zero"),
        ({"a": [1]}, "2 to 8 entries"),
        ({"a": [1] * 9}, "2 to 8 entries"),
        ({"m": 0}, "m must be"),
        ({"m": 10**11}, "at most"),
        ({"r": 1e200}, "r must be"),
        ({"radius": -1}, "radius must be"),
        ({"estimator": "one-bit"}, "unknown estimator"),
    ],
)
def test_bad_input_is_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        hv.simulate_tall(**{"a": [2, 1], "m": 100, "r": 1} | change)
