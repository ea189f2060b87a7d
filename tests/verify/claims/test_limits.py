"""Limits, on quantities whose bias is known. Trials are drawn in bulk, for speed."""

import math
from fractions import Fraction

import numpy as np
import pytest

import hdverify as hv
from hdverify.claims.planting import planting

SLOW = {
    "root": lambda n: 2 * n**-0.5,
    "fourth root": lambda n: -(n**-0.25),
    "log": lambda n: 0.8 / math.log(n),
    "log and skew": lambda n: 0.5 / math.log(n) - 1 / n,
    "loglog": lambda n: -0.5 * math.log(math.log(n)) / math.log(n),
    "changing sign": lambda n: 2 * n**-0.5 - 12 / n,
}


def outcome(bias, limit=1.0, *, seed=0, noise=1.0, truth=1.0, sized=True, **options):
    def check(run):
        n = run.size(100) if sized else 100
        rng = np.random.default_rng([run.seed, run.repeat, n])
        values = truth + bias(n) + noise * rng.normal(size=math.ceil(200 * run.effort)) / n**0.5
        return hv.tends_to(hv.median(values), limit, n=n, **{"tolerance": 0.1, **options})

    return hv.run_claim(hv.Claim(id="limit", statement="", check=check), hv.Run(seed=seed))


def verdicts(bias, limit=1.0, **options):
    runs = enumerate([0, 0.1, 0.5, 1, 1])
    return {str(outcome(bias, limit, seed=s, noise=x, **options).verdict) for s, x in runs}


@pytest.mark.parametrize("rate", [None, 1])
@pytest.mark.parametrize("size", [-1.5, 0, 1.5])
def test_ordinary_limits_are_decided(size, rate):
    assert verdicts(lambda n: size / n, rate=rate) == {"supported"}
    for limit in (0.9, 1.1, -1):
        assert verdicts(lambda n: size / n, limit, rate=rate) == {"refuted"}


@pytest.mark.parametrize("bias", SLOW.values(), ids=SLOW)
def test_a_slow_bias_refutes_nothing(bias):
    assert verdicts(bias) <= {"inconclusive", "supported"}


@pytest.mark.parametrize("name", ["root", "fourth root", "log", "loglog"])
def test_a_value_that_is_passed_on_the_way_is_not_supported(name):
    assert verdicts(SLOW[name], 1 + SLOW[name](100)) <= {"inconclusive", "refuted"}


def test_a_rate_extrapolates_through_a_large_bias():
    assert verdicts(SLOW["root"], rate=0.5) == {"supported"}
    assert verdicts(SLOW["root"], 1.2, rate=0.5) == {"refuted"}
    assert outcome(SLOW["root"], noise=0.01, rate=1).verdict == "inconclusive"  # a wrong rate


def test_a_limit_of_zero_has_an_absolute_tolerance():
    found = outcome(lambda n: 50 / n**0.5, 0, truth=0, tolerance=2, rate=0.5)
    assert (found.verdict, found.sensitivity) == ("supported", None)
    assert outcome(lambda n: 0, 0, truth=0.1).verdict == "refuted"


@pytest.mark.parametrize("limit", [1, 2])
def test_a_limit_is_not_judged_at_one_n(limit):
    found = outcome(lambda n: 0, limit, sized=False)
    assert found.verdict == "inconclusive" and "run.size" in found.evidence[0].summary


@pytest.mark.parametrize("rate", [None, 1])
def test_a_check_that_fails_at_a_smaller_n_is_judged_at_a_larger(rate):
    assert outcome(lambda n: 0 * math.sqrt(n - 50), rate=rate).verdict == "supported"


@pytest.mark.parametrize("rate", [None, 1])
@pytest.mark.parametrize("sign", [-1, 1])
def test_an_error_of_the_stated_sensitivity_is_refuted(sign, rate):
    for seed in range(5):
        sensitivity = outcome(lambda n: 1 / n, seed=seed, rate=rate).sensitivity
        assert sensitivity < 0.5
        with planting(sign * Fraction(sensitivity)):
            assert outcome(lambda n: 1 / n, seed=seed + 5, rate=rate).verdict == "refuted"
