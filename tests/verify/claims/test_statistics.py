"""The tests themselves, simulated: they keep their false-alarm rate, and they have power."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import hdverify as hv
from hdverify.claims.planting import planting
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


@pytest.mark.parametrize("law", [stats.pareto(1.1), stats.lognorm(3), stats.cauchy()])
def test_a_mean_is_withheld_where_the_tail_is_too_heavy(law):
    assert all(hv.mean(x).high == math.inf for x in law.rvs((100, 2000), random_state=0))


def test_the_mean_of_a_skewed_law_keeps_its_level_on_the_long_side():
    samples = stats.chi2(1).rvs((2000, 400), random_state=0)
    assert sum(hv.mean(x, level=2e-3).high < 1 for x in samples) <= 6  # 2 are due


def outcome(check, seed=0, **fields):
    return hv.run_claim(hv.Claim(id="a", statement="", check=check, **fields), hv.Run(seed=seed))


def verdicts(check, seeds=1):
    return {str(outcome(check, seed).verdict) for seed in range(seeds)}


def uniform(rng):
    return rng.random()


def chance_at_most(chance, bound, trials=100, **options):
    def check(run):
        events = run.sample(uniform, trials=trials) < chance
        return hv.at_most(hv.probability(events), bound, **options)

    return check


def test_a_bound_that_holds_with_equality_passes_and_a_worse_one_fails():
    assert verdicts(chance_at_most(0.2, 0.2, tolerance=0.1), 4) == {"supported"}
    assert verdicts(chance_at_most(0.2, 0.1, tolerance=0.1), 3) == {"refuted"}
    assert verdicts(chance_at_most(0.2, 1.5, tolerance=0.1)) == {"vacuous"}


def test_one_significant_test_is_not_enough():
    def check(run):
        return hv.at_most(hv.probability([run.repeat == 0] * 100), 0.5)

    assert verdicts(check) == {"supported"}


def test_a_tolerance_does_not_excuse_a_multiple_of_the_chance():
    assert verdicts(chance_at_most(0.04, 0.01, tolerance=0.3), 3) == {"refuted"}


def test_an_event_too_rare_for_the_trials_is_untested():
    def nearly_sure(run):
        events = run.sample(uniform, trials=100) > 1e-5
        return hv.at_least(hv.probability(events), 1 - 1e-8, tolerance=0.2)

    def two_rare(run):
        first, second = (hv.probability(run.sample(uniform, trials=20) < p) for p in (1e-5, 1e-9))
        return hv.at_most(first, second, tolerance=0.2)

    for check in (chance_at_most(1e-5, 1e-8, tolerance=0.2), nearly_sure, two_rare):
        found = outcome(check)
        assert (found.verdict, found.evidence[0].sensitivity) == ("inconclusive", math.inf)


def test_rare_events_do_not_spoil_a_claim_that_is_tested_elsewhere():
    def check(run, p):
        return chance_at_most(p / 2, p, tolerance=0.2)(run)

    assert outcome(check, cases=[{"p": 0.3}, {"p": 1e-9}]).verdict == "supported"


def test_a_bound_of_zero_has_no_sensitivity():
    found = outcome(chance_at_most(0, 0, tolerance=0.2))
    assert (found.verdict, found.sensitivity) == ("supported", None)


def test_ties_and_rounding_in_a_median():
    tied = hv.median([0.1 + 0.2] * 50)
    assert hv.at_most(tied, 0.3).finding == hv.at_least(tied, 0.3).finding == "agrees"
    assert hv.less(tied, 0.3).finding == hv.greater(tied, 0.3).finding == "undecided"


def normal(rng):
    return rng.normal(2, 1)


@pytest.mark.parametrize(
    "state",
    [
        lambda x: hv.at_most(hv.mean(x), 2.5),
        lambda x: hv.at_least(hv.median(x), 2, tolerance=0.4),
        lambda x: hv.equal(hv.probability(x > 2), 0.5, tolerance=0.2),
        lambda x: hv.less(hv.probability(x > 9), 0.3),
        lambda x: hv.at_most(hv.median(x), hv.median(x + 1)),
    ],
)
def test_an_error_of_the_stated_sensitivity_is_refuted(state):
    def check(run):
        return state(run.sample(normal, trials=64))

    for seed in range(2):
        sensitivity = outcome(check, seed).sensitivity
        assert sensitivity < 1.1
        with planting(Fraction(sensitivity)):
            assert outcome(check, seed + 2).verdict == "refuted"


def failing(rng):
    """Uniform, but the solver fails on the top fifth."""
    return {"x": math.nan if (u := rng.random()) > 0.8 else u, "other": u}


@pytest.mark.parametrize(
    "state",
    [
        lambda x: hv.at_most(hv.probability(x > 0.8), 0.1),
        lambda x: hv.at_most(hv.probability([value > 0.8 for value in sorted(x)]), 0.1),
        lambda x: hv.at_most(hv.probability(np.repeat(x, 5) > 0.8), 0.15),
        lambda x: hv.at_most(hv.median(np.where(x > 0, x, 0)), 0.45),
        lambda x: hv.at_most(hv.median(x[x < 2]), 0.48),
        lambda x: hv.at_most(hv.median(np.nan_to_num(x, copy=False)), 0.45),
        lambda x: hv.at_most(hv.mean(x[np.isfinite(x)]), 0.48),
        lambda x: hv.at_most(np.nanmean(x), 0.48, error=0),
        lambda x: hv.exactly(not (x > 0.8).any(), "none is above 0.8"),
        lambda x: hv.at_least(hv.probability(x > 0.5), 0.45),  # which is true
    ],
)
def test_failed_trials_count_however_the_sample_is_transformed(state):
    assert verdicts(lambda run: state(run.sample(failing, trials=20)["x"])) == {"inconclusive"}


def test_failed_trials_leave_what_they_cannot_change():
    def check(run):
        found = run.sample(failing, trials=100)
        yield hv.at_most(hv.probability(found["x"] > 0.7), 0.5)
        yield hv.equal(hv.mean(found["other"]), 0.5, tolerance=0.2)

    assert verdicts(check) == {"supported"}


def test_unsolved_fits_count_in_an_event():
    def check(run):
        fits = run.simulate(hv.Logistic(1), 0.4, n=30, trials=40, loss="hinge")
        assert hv.probability(fits.risk > 1).failed == (~fits.solved).sum() > 0
        return hv.undecided("")

    assert verdicts(check) == {"inconclusive"}


def test_a_multiple_of_an_estimate_is_the_estimate_of_the_multiple():
    values = np.append(np.random.default_rng(0).exponential(size=99), math.nan)
    assert hv.median(values).times(4) == hv.median(4 * values)
    assert hv.probability(values > 1).times(2).possible == (0, 2)
    with pytest.raises(ValueError, match="factor"):
        hv.median(values).times(-1)
