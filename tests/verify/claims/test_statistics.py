"""The tests themselves, simulated: they keep their false-alarm rate, and they have power."""

import math

import numpy as np
import pytest
from scipy import stats

import hdverify as hv
from hdverify.claims.statistics.estimates import LEVEL

REPEATS = 1500


def misses(estimate, samples, truth, level):
    intervals = (estimate(sample, level=level) for sample in samples)
    return sum(not e.low <= truth <= e.high for e in intervals)


@pytest.mark.parametrize(
    ("estimate", "law", "truth"),
    [
        (hv.median, stats.cauchy(), 0),
        (hv.median, stats.pareto(0.5), 4),
        (hv.median, stats.poisson(2), 2),
        (hv.probability, stats.bernoulli(0.5), 0.5),
        (hv.probability, stats.bernoulli(0.01), 0.01),
        (hv.mean, stats.norm(), 0),
        (hv.mean, stats.expon(), 1),
        (hv.mean, stats.bernoulli(0.005), 0.005),
    ],
)
def test_intervals_keep_their_level(estimate, law, truth):
    samples = law.rvs((REPEATS, 200), random_state=0)
    assert misses(estimate, samples, truth, 0.05) <= stats.binom.isf(1e-4, REPEATS, 0.05)


@pytest.mark.parametrize("trials", [18, 19, 128, 1001])
def test_the_medians_ranks_are_the_tightest_that_keep_the_working_level(trials):
    found = hv.median(np.arange(1, trials + 1))
    assert found.high == trials + 1 - found.low
    assert 2 * stats.binom.cdf(found.low - 1, trials, 0.5) <= LEVEL
    assert 2 * stats.binom.cdf(found.low, trials, 0.5) > LEVEL


@pytest.mark.parametrize("hits", [0, 1, 37, 100])
def test_probabilities_have_the_exact_interval(hits):
    found = hv.probability(np.arange(100) < hits)
    exact = stats.binomtest(hits, 100).proportion_ci(1 - LEVEL)
    assert (found.low, found.high) == pytest.approx(exact, abs=1e-10)


def test_unsolved_trials_take_the_worst_value():
    values = np.arange(100.0)
    for worst in (-math.inf, math.inf):
        known, unknown = (hv.median([*values, *[x] * 10]) for x in (worst, math.nan))
        assert unknown.low <= known.low and known.high <= unknown.high
    assert hv.probability([1] * 50 + [math.nan] * 50).low < 0.5
    assert hv.mean([*values, math.nan]).high == math.inf
    assert hv.median([*values, math.nan]).failed == 1


@hv.batched(floats=lambda **_: 1)
def noisy(draws, n, bias):
    return np.array([1 + bias / n + rng.standard_t(2) / n**0.5 for rng in draws.generators])


def limit_claim(limit=1.0, bias=0.0, growing=True):
    def check(run):
        n = run.size(100) if growing else 100
        values = run.sample(noisy, trials=64, n=n, bias=bias)
        return hv.tends_to(hv.median(values), limit, n=n, tolerance=0.06, allowance=0.01)

    return hv.Claim(id="limit", statement="", check=check)


def verdicts(claim, seeds):
    return {str(hv.run_claim(claim, hv.Run(seed=seed)).verdict) for seed in range(seeds)}


@pytest.mark.parametrize("bias", [-1, 1])
def test_a_true_limit_passes_with_its_whole_allowance_used(bias):
    assert verdicts(limit_claim(bias=bias), 60) == {"supported"}


@pytest.mark.parametrize(("limit", "bias"), [(1.06, 1), (0.94, -1)])
def test_an_error_of_one_tolerance_is_caught_though_the_bias_hides_it(limit, bias):
    assert verdicts(limit_claim(limit, bias), 40) == {"refuted"}


def test_a_gap_that_shrinks_with_n_refutes_nothing():
    assert verdicts(limit_claim(bias=100), 20) == {"inconclusive"}


def test_a_limit_is_not_refuted_at_one_n():
    assert verdicts(limit_claim(limit=2, growing=False), 1) == {"inconclusive"}


def test_a_bound_that_holds_with_equality_passes_and_a_worse_one_fails():
    def bound(value):
        def check(run):
            events = run.sample(lambda rng: rng.random(), trials=100) < 0.2
            return hv.at_most(hv.probability(events), value, tolerance=0.1)

        return hv.Claim(id="bound", statement="", check=check)

    assert verdicts(bound(0.2), 40) == {"supported"}
    assert verdicts(bound(0.1), 20) == {"refuted"}
    assert verdicts(bound(1.5), 1) == {"vacuous"}


def test_one_significant_test_is_not_enough():
    def check(run):
        return hv.at_most(hv.probability([run.repeat == 0] * 100), 0.5)

    assert verdicts(hv.Claim(id="fluke", statement="", check=check), 1) == {"supported"}


def test_a_multiple_of_an_estimate_is_the_estimate_of_the_multiple():
    values = np.append(np.random.default_rng(0).exponential(size=99), math.nan)
    assert hv.median(values).times(4) == hv.median(4 * values)
    assert hv.probability(values > 1).times(2).possible == (0, 2)
    with pytest.raises(ValueError, match="factor"):
        hv.median(values).times(-1)
