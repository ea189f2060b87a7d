import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import hdverify as hv
from hdverify.theory.sparse_weights import NoisySignal

ENTRIES = [1, -1, 0.5, -0.5, 0.3]


def test_section_v_against_a_separate_implementation():
    assert hv.predict_sparse(ENTRIES, d=1000, m=math.inf).error == pytest.approx(0.32510, abs=5e-5)
    assert hv.predict_sparse(ENTRIES, d=1000).error == pytest.approx(0.348, rel=0.03)


@pytest.mark.parametrize(
    "setting",
    [
        {"estimator": "l1", "radius": 1.5},
        {"estimator": "l1", "radius": 3},
        {"estimator": "l1l2", "radius": 50},
        {"estimator": "one-bit", "radius": 3},
        {"estimator": "one-bit", "radius": 0.5},
    ],
)
def test_every_field_at_other_radii_against_simulation(setting):
    a = np.pad(ENTRIES, (0, 45))
    predicted = hv.predict_sparse(a, m=200, **setting)
    simulated = hv.simulate_sparse(a, m=200, trials=128, **setting)
    for name, value in vars(predicted).items():
        sample = getattr(simulated, name)
        assert abs(sample.mean() - value) < 0.05 * value + 4 * stats.sem(sample), name


@pytest.mark.parametrize("l2", [False, True])
@pytest.mark.parametrize("shrink", [1e-9, 0.5, 30])
@pytest.mark.parametrize("radius", [0.5, 1, 1.7, 2, 10])
def test_projection_against_the_solvers(l2, shrink, radius):
    noisy = NoisySignal(np.full(4, 0.5), 60, radius=radius, l2=l2)
    counts = noisy.counts.astype(int)
    a, Z = noisy.signal.repeat(counts), noisy.noise.repeat(counts, axis=1)
    project = hv.solvers.project_l1l2_ball if l2 else hv.solvers.project_l1_ball
    w = project((a + 0.2 * Z) / shrink, radius).numpy()
    found = noisy.project(0.2, shrink)
    np.testing.assert_allclose(found.c, w @ a, atol=1e-5)
    np.testing.assert_allclose(found.c_perp**2, (w**2).sum(axis=1) - (w @ a) ** 2, atol=1e-4)
    np.testing.assert_allclose(found.overlap, (w * Z).sum(axis=1), atol=1e-4)


@pytest.mark.parametrize("zeros", [1, 1000, 10**12])
def test_thinned_noise_has_the_law_of_normals(zeros):
    noisy = NoisySignal(np.ones(1), zeros, radius=1, l2=False)
    squares = noisy.noise**2 @ noisy.counts
    assert abs(squares.mean() - zeros) < 0.01 * zeros + stats.sem(squares)
    uniform = np.exp(zeros * np.log1p(-2 * stats.norm.sf(noisy.noise[:, 1])))  # the largest's law
    assert stats.kstest(uniform, "uniform").pvalue > 0.01


def test_scale_order_signs_and_padding_do_not_matter():
    dense = np.zeros(300)
    dense[[7, 250, 3, 90, 11]] = -1e200 * np.array(ENTRIES)
    assert hv.predict_sparse(dense).error == pytest.approx(hv.predict_sparse(ENTRIES, d=300).error)


@pytest.mark.parametrize("estimator", ["l1", "l1l2", "one-bit"])
def test_one_entry_is_found_exactly(estimator):
    assert hv.predict_sparse([1], d=100, estimator=estimator).error < 1e-6


def test_large_r_converges_to_the_minimiser_of_the_expected_loss():
    errors = [hv.predict_sparse(ENTRIES, d=1000, m=m, r=60).error for m in (10**5, 10**9, math.inf)]
    assert errors[0] > errors[1] == pytest.approx(errors[2], rel=0.02)


def test_zero_loss_is_refused():
    with pytest.raises(hv.Refusal, match="loss reaches zero"):
        hv.predict_sparse(ENTRIES, d=1000, m=100, r=10)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"a": [0, 0]}, "not zero"),
        ({"a": [1, math.nan]}, "finite"),
        ({"a": [1j, 1]}, "real"),
        ({"a": np.ones(10**5 + 1)}, "limit"),
        ({"m": 0}, "m must"),
        ({"m": math.nan}, "m must"),
        ({"m": 10**400}, "m must .* too large"),
        ({"d": 3}, "d must"),
        ({"r": -1}, "r must"),
        ({"r": 1e300}, "r must"),
        ({"radius": 0}, "radius must"),
        ({"estimator": "l12"}, "did you mean"),
    ],
)
def test_bad_input(change, cause):
    with pytest.raises(ValueError, match=cause):
        hv.predict_sparse(**{"a": ENTRIES} | change)


def test_no_torch():
    code = "import sys, hdverify as hv; hv.predict_sparse([1, 2]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
