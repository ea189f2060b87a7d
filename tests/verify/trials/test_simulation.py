import math

import numpy as np
import pytest
import torch
from scipy import stats

import hdverify as hv
from hdverify.trials import chunks

MODEL = hv.Logistic(2, features=hv.Linear(3))


def test_draws_depend_on_neither_the_trial_count_nor_the_other_kappas():
    few = hv.simulate(MODEL, 0.8, n=40, trials=8, seed=7)
    many = hv.simulate(MODEL, [0.1, 0.8], n=40, trials=32, seed=7)
    assert few.mu.shape == (8,) and many.mu.shape == (2, 32)
    np.testing.assert_allclose(few.mu, many.mu[1, :8], rtol=1e-7)


def test_draws_do_not_depend_on_the_chunks(monkeypatch):
    whole = hv.simulate(MODEL, [0.1, 0.8], n=40, trials=12)
    monkeypatch.setitem(chunks.MAX_CHUNK, "cpu", 2)
    np.testing.assert_allclose(hv.simulate(MODEL, [0.1, 0.8], n=40, trials=12).mu, whole.mu, 1e-6)


def test_seeds_keep_more_than_32_bits():
    first, second = (hv.simulate(MODEL, 0.8, n=20, trials=2, seed=s).mu for s in (7, 7 + 2**32))
    assert not np.allclose(first, second)


def test_equal_settings_draw_alike_however_they_are_typed():
    def draw(rng, x):
        return rng.random()

    same = [hv.Run().sample(draw, trials=2, x=x) for x in (2, 2.0, np.int64(2), np.float32(2))]
    assert np.ptp(same, axis=0).max() == 0
    assert (hv.Run().sample(draw, trials=2, x=3) != same[0]).all()


def test_random_labels_separate_as_cover_counted():
    n, p, trials = 20, 8, 3000
    fits = hv.simulate(hv.SingleIndex(1, link="1/2"), p / n, n=n, trials=trials)
    exact = sum(math.comb(n - 1, k) for k in range(p)) / 2 ** (n - 1)
    assert fits.solved.all()
    assert stats.binomtest(int(fits.separable.sum()), trials, exact).pvalue > 1e-4
    assert ((fits.training_error == 0) == fits.separable).all()


def test_least_squares_has_its_exact_mean_error():
    """With random labels, E |beta|^2 = p / (n - p - 1)."""
    fits = hv.simulate(hv.SingleIndex(1, link="1/2"), 0.25, n=40, trials=2000, loss="square")
    assert stats.ttest_1samp(fits.mu**2 + fits.alpha**2, 10 / 29).pvalue > 1e-4


def test_a_trial_with_no_single_estimate_is_unsolved_and_holds_nan():
    fits = hv.simulate(hv.Logistic(1), 0.4, n=30, trials=60, loss="hinge")
    assert 0 < fits.separable.sum() < 60
    assert (fits.solved == ~fits.separable).all()
    assert (np.isnan(fits.risk) == ~fits.solved).all()


def test_kappa_is_rounded_within_the_feature_rule():
    fits = hv.simulate(hv.Logistic(1, features=hv.Linear(1.5)), [0.33, 1.5], n=25, trials=1)
    assert list(fits.p) == [8, 37] and list(fits.kappa) == [8 / 25, 37 / 25]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n": 0}, "n must"),
        ({"n": 2.5}, "n must"),
        ({"trials": 0}, "trials"),
        ({"seed": -1}, "seed"),
        ({"device": "gpu"}, "device"),
        ({"kappa": 0.001}, "no features"),
        ({"kappa": 4}, "above zeta"),
        ({"loss": "hinge"}, "ridge"),
        ({"n": 10**7}, "memory"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        hv.simulate(MODEL, **{"kappa": 1, "n": 20, "trials": 2, **options})


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_draws_are_stable_and_meet_the_theory():
    few, many = (hv.simulate(MODEL, [0.2, 1], trials=t, device="cuda") for t in (8, 256))
    np.testing.assert_allclose(few.mu, many.mu[:, :8], rtol=1e-6)
    np.testing.assert_allclose(many.risk.mean(axis=1), hv.predict(MODEL, [0.2, 1]).risk, 0.02)
