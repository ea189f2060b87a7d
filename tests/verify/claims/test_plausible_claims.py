"""Whole claims, as a researcher would write them, of kinds that invite a wrong verdict."""

import math

import numpy as np
import pytest
import sympy as sp

import hdverify as hv
from hdverify.calculus import Phi, Q, phi

HOLDS, REFUTED = {"proved", "supported"}, {"refuted"}
TRUE, FALSE = HOLDS | {"inconclusive"}, REFUTED | {"inconclusive"}


def verdict(check, **fields):
    return hv.run_claim(hv.Claim(id="a", statement="", check=check, **fields)).verdict


def arrival(rng):
    return rng.exponential(1)


def service(rng):
    return rng.exponential(3)


@pytest.mark.parametrize(("product", "allowed"), [(3, HOLDS), (6, REFUTED)])
def test_two_experiments_are_independent(product, allowed):
    def check(run):
        both = run.sample(arrival, trials=1500) * run.sample(service, trials=1500)
        return hv.equal(hv.mean(both), product, tolerance=1.5)

    assert verdict(check) in allowed


def longest_wait(rng, n):
    """log(n) and a Gumbel variable, over log(n)."""
    return rng.exponential(size=n).max() / math.log(n)


def records(rng, n):
    """About log(n) and Euler's constant, over log(n)."""
    values = rng.random(n)
    return np.sum(values == np.maximum.accumulate(values)) / math.log(n)


def spread(rng, n):
    return 12 * rng.random(n).var()


@pytest.mark.parametrize(
    ("experiment", "limit", "allowed"),
    [
        (longest_wait, 1, TRUE),
        (longest_wait, 1.2, FALSE),
        (records, 1, TRUE),
        (spread, 1, HOLDS),
        (spread, 0.86, REFUTED),
    ],
)
def test_limits_of_real_experiments(experiment, limit, allowed):
    def check(run):
        n = run.size(150)
        median = hv.median(run.sample(experiment, trials=60, n=n))
        return hv.tends_to(median, limit, n=n, tolerance=0.1, allowance=0.02)

    assert verdict(check) in allowed


def test_an_experiment_in_a_loop_sees_each_value():
    def check(run):
        def wait(rng):
            return rng.exponential(scale)

        for scale in (0.5, 8):  # noqa: B007
            yield hv.at_most(hv.median(run.sample(wait, trials=200)), 1)

    assert verdict(check) == "refuted"


@pytest.mark.parametrize(
    ("check", "span"),
    [
        (lambda run, x: hv.at_most(np.sqrt(x), x), (0, 1e7)),
        (lambda run, x: hv.at_most(x / (1 + x**3), 0.5), (0, 1e5)),
        (lambda run, x: hv.at_most(np.arcsin(x), 1.57 * x), (0, 1)),
        (lambda run, x: hv.at_least(np.arccos(x), 1.39 * (1 - x)), (-1, 1)),
    ],
)
def test_a_violation_in_a_small_part_of_the_range(check, span):
    assert verdict(check, over={"x": hv.reals(*span)}) == "refuted"


@pytest.mark.parametrize(("value", "allowed"), [(1, HOLDS), (0, REFUTED)])
def test_a_limit_that_sympy_takes_of_a_tail(value, allowed):
    t = sp.Symbol("t", positive=True)
    for ratio in (2 * t * Q(2 * t) / phi(2 * t), t * Phi(-t) / phi(t)):
        limit = sp.limit(ratio, t, sp.oo)
        assert verdict(lambda run, limit=limit: hv.identical(limit, value)) in allowed


@pytest.mark.parametrize(
    ("statement", "fields", "allowed"),
    [
        ("abs(log(1 + exp(-70)) - exp(-71)) < 0", {}, REFUTED),
        ("abs(log(1 + exp(-70)) - exp(-71)) > 0", {}, HOLDS),
        ("min(log(1 + exp(-40)), exp(-42)) < exp(-42)", {}, REFUTED),
        ("sqrt(log(sigmoid(40)) + 1e-19) >= 0", {}, FALSE),
        ("abs(sign(erf(log(35) - log(5) - log(7)))) == 1", {}, FALSE),
        (
            "neg(exp(-t)/3 - log(1 + exp(-t))) == 0",
            {"where": {"t": (1, 90)}, "assume": ["t == 60"]},
            REFUTED,
        ),
        (
            "abs(a^3 + b^3 - c^3 - d^3) > 0",  # 9^3 + 15^3 = 2^3 + 16^3
            {
                "where": dict.fromkeys("abcd", (2, 25)),
                "integer": list("abcd"),
                "assume": ["a > c", "b > c"],
            },
            REFUTED,
        ),
    ],
)
def test_signs_that_floats_mistake_and_a_needle_among_integers(statement, fields, allowed):
    assert hv.run_claim(hv.formula("a", statement, **fields)).verdict in allowed
