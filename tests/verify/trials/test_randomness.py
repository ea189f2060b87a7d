"""Where the random numbers of a sample come from, and when its trials are used again."""

import random
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats

import hdverify as hv

OUTSIDE = np.random.default_rng(0)
LAW = stats.norm()
LEVEL = 0.5


def gauss(rng):
    return rng.standard_normal()


def doubled(rng):
    return rng.normal(0, 2)


def test_calls_are_independent_unless_they_are_paired():
    run = hv.Run()
    samples = [run.sample(f, trials=400) for f in (gauss, gauss, doubled)]
    pair = [run.sample(f, trials=400, pairing="data") for f in (gauss, doubled)]
    other = run.sample(gauss, trials=400, pairing="test")
    assert np.array_equal(2 * pair[0], pair[1])
    assert np.abs(np.corrcoef([*samples, pair[0], other]) - np.eye(5)).max() < 0.2


def test_paired_settings_meet_the_same_data_even_when_equal():
    @hv.batched(floats=lambda scale: 1, paired=["scale"])
    def scaled(draws, scale):
        return scale * draws.normal()

    run = hv.Run()
    assert np.ptp([run.sample(scaled, trials=5, scale=s) / s for s in (1, 2, 1)], axis=0).max() == 0


def test_numbers_do_not_depend_on_earlier_claims():
    seen, run = [], hv.Run()

    def check(run):
        seen.append(run.sample(gauss, trials=3))
        return hv.undecided("")

    for _ in range(2):
        hv.run_claim(hv.Claim(id="a", statement="", check=check), run)
    assert np.array_equal(seen[0], seen[-1])


def test_doubling_uses_the_earlier_trials_again():
    run, computed = hv.Run(), []

    def counted(rng):
        computed.append(1)
        return rng.random()

    few, more = (replace(run, effort=effort).sample(counted, trials=70) for effort in (1, 2))
    assert np.array_equal(few, more[:70]) and len(computed) == 141


def test_memory_follows_whatever_the_experiment_refers_to(monkeypatch, tmp_path):
    run, weights, scale, file = hv.Run(), np.ones(2), 1, tmp_path / "shift"
    file.write_text("0")

    def experiment(rng):
        return (rng.random() < LEVEL) * scale * weights.sum() + int(file.read_text())

    def require_fresh():
        remembered = replace(run).sample(experiment, trials=60)
        assert np.array_equal(remembered, hv.Run().sample(experiment, trials=60))

    require_fresh()
    scale = 3
    require_fresh()
    weights[0] = 5
    require_fresh()
    monkeypatch.setattr(sys.modules[__name__], "LEVEL", 0.4)
    require_fresh()
    file.write_text("1")
    require_fresh()


def reseeded(rng):
    np.random.seed(1)
    return np.random.rand() + rng.random()


@pytest.mark.parametrize(
    ("experiment", "cause"),
    [
        (lambda rng: np.random.randn(), "global generator of np.random"),
        (lambda rng: LAW.rvs(), "global generator of np.random"),
        (reseeded, "global generator of np.random"),
        (lambda rng: random.random(), "global generator of random"),
        (lambda rng: torch.randn(2), "global generator of torch"),
        (lambda rng: np.random.default_rng(3).random(), "of its own"),
        (lambda rng: np.random.default_rng().random(), "of its own"),
        (lambda rng: LAW.rvs(random_state=0), "of its own"),
        (lambda rng: OUTSIDE.random() + rng.random(), "made outside it"),
    ],
)
def test_foreign_randomness_is_an_error_every_time(experiment, cause):
    for _ in range(2):
        with pytest.raises(ValueError, match=cause):
            hv.Run().sample(experiment, trials=3)


@pytest.mark.parametrize(
    "experiment",
    [
        lambda rng: LAW.rvs(random_state=rng),
        lambda rng: np.random.default_rng(rng.integers(2**32)).random(),
        lambda rng: np.random.default_rng(rng.spawn(1)[0]).random(),
        lambda rng: np.random.default_rng(0).random() + rng.random(),  # a fixed design
    ],
)
def test_randomness_that_comes_from_the_argument_is_taken(experiment):
    assert len(set(hv.Run().sample(experiment, trials=3))) == 3


def test_an_experiment_may_be_constant_or_fill_one_buffer():
    buffer = np.empty(1)
    assert list(hv.Run().sample(lambda rng: rng.permutation(1)[0], trials=2)) == [0, 0]
    assert np.ptp(hv.Run().sample(lambda rng: rng.random(out=buffer), trials=2)) > 0
