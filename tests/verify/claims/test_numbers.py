"""Rounding must neither refute nor support. Each truth here is known by hand."""

import math
from fractions import Fraction
from functools import cache
from math import exp

import mpmath
import numpy as np
import pytest
import torch
from scipy import integrate, special, stats

import hdverify as hv
from hdverify.arithmetic import ball_numbers as balls
from hdverify.arithmetic.ball_functions import FUNCTIONS
from hdverify.special import Q, phi

SMALL, UNIT = {"x": hv.reals(1e-12, 1)}, {"x": hv.reals(0.1, 1)}
TAIL, HUGE = {"x": hv.reals(9, 30)}, {"x": hv.reals(800, 900)}
WHOLE, FEW = {"n": hv.integers(2, 10**13)}, {"n": hv.integers(2, 12)}
ROOT_TWO, COMPUTED = np.sqrt(2), math.log(3)
GRID = np.linspace(0.1, 1, 6000)
SQUARES = np.arange(10**4, 10**5)
SQUARES = SQUARES[[len(repr(math.sqrt(k))) == 13 for k in SQUARES]]
BY_CHANCE = np.sqrt(SQUARES)  # irrational, and yet their floats have only 12 digits


def outcome(check, over=None, **fields):
    claim = hv.Claim(id="a", statement="", check=check, over=over or {}, examples=8, **fields)
    return hv.run_claim(claim)


def versine(x):
    return 1 - math.cos(x)


def hilbert(n):
    return np.array([[1 / (i + j + 1) for i in range(n)] for j in range(n)])


def filled(run, n):
    shares = np.zeros(n)
    for k in range(n):
        shares[k] += 1
    shares /= n
    return hv.equal(shares.sum(), 1)


def cauchy_schwarz(run, n):
    a, b = np.random.default_rng(n).standard_normal((2, n - 1))
    return hv.at_most((a @ b) ** 2, (a @ a) * (b @ b))


def gauss(x):
    return integrate.quad(lambda t: math.exp(-t * t), 0, x)[0]


TRUE = [
    (lambda run: hv.equal(0.1 + 0.2, 0.3), None),
    (lambda run: hv.at_most(math.sqrt(2) ** 2, 2), None),
    (lambda run: hv.exactly(0.1 + 0.2 <= 0.3, ""), None),
    (lambda run: hv.equal(math.ceil(math.log(125, 5)), 3), None),
    (lambda run: hv.less(1, 1 + 1e-30), None),
    (lambda run, x: hv.equal((1 - 0.999999999999) * x, 1e-12 * x), UNIT),
    (lambda run, x: hv.equal(ROOT_TWO**2 * x, 2 * x), UNIT),
    (lambda run, x: hv.equal(np.sin(x + math.pi), -np.sin(x)), UNIT),
    (lambda run, x: hv.at_least(versine(x) / x**2, 0.4), SMALL),
    (lambda run, x: hv.exactly(np.log(1 + x) <= x, ""), SMALL),
    (lambda run, x: hv.at_most(max(np.sqrt(x) ** 2, x), x), UNIT),
    (lambda run, x: hv.equal(1 if np.exp(np.log(x)) == x else 0, 1), UNIT),
    (lambda run, x: hv.at_least(1 - stats.norm.cdf(x), x / (1 + x * x) * phi(x)), TAIL),
    (lambda run, x: hv.less(Q(x), phi(x) / x), HUGE),
    (lambda run, x: hv.less(exp(x), exp(x + 1)), HUGE),
    (lambda run, x: hv.at_most(stats.chi2.sf(x, 3), exp(-x / 4)), TAIL),
    (lambda run, x: hv.at_most(gauss(x), 1.01 * x), UNIT),
    (lambda run, x: hv.at_most(np.sin(x * GRID), 1.01 * x * GRID), UNIT),
    (lambda run, x: hv.at_most(np.exp(-1 / np.float64(x)), 1), {"x": hv.reals(0, 1)}),
    (lambda run, x: hv.at_least(3 * x, 1), {"x": hv.reals(1 / 3, 1)}),
    (lambda run, x: hv.equal(np.linalg.norm([3 * x, 4 * x]), 5 * x), UNIT),
    (lambda run, x: hv.equal(np.diff(np.linspace(0, x, 11)), x / 10), UNIT),
    (lambda run, n: hv.less((1 + 1 / n) ** n, math.e), WHOLE),
    (lambda run, n: hv.equal(sum(1 / (k * (k + 1)) for k in range(1, n)), 1 - 1 / n), FEW),
    (lambda run, n: hv.equal(np.arange(n).mean(), (n - 1) / 2), FEW),
    (lambda run, n: hv.at_most(np.linalg.eigvalsh(hilbert(n))[-1], np.pi), FEW),
    (lambda run, n: hv.at_least(np.prod(np.arange(1, 3 * n)), 1), FEW),
    (lambda run, x: hv.equal(Fraction(x) * 2, 2 * x), UNIT),
    (lambda run, x: hv.at_least(cache(versine)(x) / x**2, 0.4), SMALL),
    (filled, FEW),
    (cauchy_schwarz, FEW),
]
FALSE = [
    (lambda run: hv.at_most(np.linalg.norm(np.ones((200, 200)) / 2, 2), 99), None),
    (lambda run: hv.at_most(1 + 1e-30, 1), None),
    (lambda run: hv.equal(math.pi, 355 / 113), None),
    (lambda run: hv.exactly(1 + 1e-20 <= 1, ""), None),
    (lambda run, x: hv.at_most(1 - stats.norm.cdf(x), exp(-x * x)), TAIL),
    (lambda run, x: hv.at_most(np.exp(-x), np.exp(-2 * x)), HUGE),
    (lambda run, x: hv.at_least(np.exp(x), np.exp(2 * x)), HUGE),
    (lambda run, x: hv.at_most(1 + np.exp(-x), 1), HUGE),
    (lambda run, x: hv.at_most(stats.t.sf(x, 3), 0.4), UNIT),
    (lambda run, x: hv.at_least(gauss(x), x), UNIT),
    (lambda run, x: hv.at_most(np.linalg.det(np.array([[2, x], [x, 2]])), 3.5), UNIT),
    (lambda run, x: hv.at_most(np.float32(x) * 2, 1), UNIT),
    (lambda run, n: hv.at_most((1 + 1 / n) ** (n + 1), math.e), {"n": hv.integers(10**17, 10**18)}),
]
TRUE_BUT_CLOSE = [
    (lambda run: hv.equal(np.sqrt(SQUARES), BY_CHANCE), None),
    (lambda run: hv.at_least(((1 - np.cos(1e-9 * GRID)) / GRID**2).max(), 1e-19), None),
    (lambda run: hv.at_least((1 - torch.tensor(1e-9).cos()) * 1e18, 0.4), None),
    (lambda run: hv.equal(np.linalg.det([[1, 2, 3], [4, 5, 6], [7, 8, 9.0]]), 0), None),
    (lambda run: hv.greater(np.linalg.eigvalsh(hilbert(16))[0], 0), None),
    (lambda run: hv.at_most(np.abs(np.linalg.inv(hilbert(13)) @ hilbert(13)).max(), 1.001), None),
    (lambda run, x: hv.equal(np.exp(COMPUTED) * x, 3 * x), UNIT),
    (lambda run, x: hv.equal(np.float32(x) * 3, 3 * x), UNIT),
    (lambda run, x: hv.exactly(np.exp(COMPUTED) * x <= 3 * x, ""), UNIT),
    (lambda run, x: hv.at_least((1 - stats.t.cdf(x, 1e6)) / phi(x), 0.01), TAIL),
    (lambda run, x: hv.at_least(np.exp(x), 5), {"x": hv.reals(math.log(5), 2)}),
    (eval("lambda run, x: hv.at_least((1 - math.cos(x)) / x**2, 0.4)"), SMALL),
]


@pytest.mark.parametrize(("check", "over"), TRUE)
def test_a_true_claim_is_supported(check, over):
    found = outcome(check, over)
    assert found.verdict == "supported", found


@pytest.mark.parametrize(("check", "over"), FALSE)
def test_a_false_claim_is_refuted(check, over):
    found = outcome(check, over)
    assert found.verdict == "refuted", found


@pytest.mark.parametrize(("check", "over"), TRUE_BUT_CLOSE)
def test_a_float_of_unknown_error_refutes_nothing_close(check, over):
    found = outcome(check, over)
    assert found.verdict in ("inconclusive", "supported"), found


def test_a_float_of_unknown_error_supports_nothing_close_and_says_what_to_write():
    found = outcome(lambda run: hv.at_most(math.log(3) + 1e-17, COMPUTED))
    assert found.verdict == "inconclusive" and "`error=`" in found.evidence[0].summary


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
def test_a_routine_that_warns_of_its_failure_refutes_nothing():
    def check(run):
        return hv.at_least(integrate.quad(lambda t: exp(-t / 10**7), 0, math.inf)[0], 10**6)

    assert outcome(check).verdict == "inconclusive"


def test_an_underflow_is_no_error_of_the_check_even_where_balls_tie():
    assert outcome(lambda run, x: hv.less(exp(-x) / exp(-x), 1), HUGE).verdict == "inconclusive"
    assert outcome(lambda run, x: hv.less(math.log(-x), 1), HUGE).verdict == "error"


def test_a_condition_that_balls_cannot_tell_is_undecided():
    assert outcome(lambda run: hv.exactly(np.sqrt(-1.0) <= 1, "")).verdict == "inconclusive"
    lost = outcome(lambda run: hv.exactly(1 - special.ndtr(100) <= np.exp(-1e4), ""))
    assert lost.verdict == "inconclusive"


def test_a_check_without_source_still_runs_in_balls():
    euler = eval("lambda run, n: hv.less((1 + 1 / n) ** n, np.e)")
    assert outcome(euler, WHOLE).verdict == "supported"
    assert (
        outcome(eval("lambda run, x: hv.at_most(special.ndtr(-x), 0)"), HUGE).verdict == "refuted"
    )


def test_hypotheses_that_hold_only_by_rounding_give_no_counterexample():
    found = outcome(
        lambda run, x: hv.at_most(1 + x, 1), cases=[{"x": 1e-20}], assume=lambda x: 1 + x <= 1
    )
    assert found.verdict == "vacuous"


def test_an_error_that_swamps_both_sides_supports_nothing():
    def check(run, x):
        yield hv.at_most(x, 100)
        yield hv.at_most(exp(-x), exp(-2 * x), error=1e-3)

    assert outcome(check, TAIL).verdict == "inconclusive"
    assert outcome(lambda run, x: hv.equal(x - x, 0, error=1e-9), UNIT).verdict == "supported"


@pytest.mark.parametrize("error", [None, 1e-9])
def test_arrays_are_compared_entry_by_entry(error):
    left = np.array([[0.0, 1.5, 3.0], [2.5, 9.0, 0.5]])
    found = outcome(lambda run: hv.at_most(left, [2, 2, 4], error=error))
    assert found.verdict == "refuted" and found.evidence[0].values["entry"] == [1, 1]
    found = outcome(lambda run: hv.at_most(left, 10, error=error))
    assert found.sensitivity == pytest.approx(0.1)
    assert outcome(lambda run: hv.at_most([1, math.nan], 2, error=error)).verdict == "inconclusive"


def test_the_recheck_repeats_no_simulation(monkeypatch):
    calls = []
    monkeypatch.setattr(hv.Run, "sample", lambda *_, **__: calls.append(1) or np.array([0.25, 3]))
    found = outcome(lambda run: hv.at_most(run.sample(exp, trials=2).max(), math.e))
    assert found.verdict == "refuted" and len(calls) == 1


def test_slack_is_free_of_scale_and_falls_as_the_sides_close():
    lefts = [-100, -1, 0.001, 0.1, 1.9, 2.1, 500]
    slacks = [hv.at_most(left, 2, error=0).slack for left in lefts]
    assert slacks == sorted(set(slacks), reverse=True)
    assert [hv.at_most(1e-99 * x, 2e-99, error=0).slack for x in lefts] == pytest.approx(slacks)


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_each_function_agrees_with_its_namesake(name):
    homes = [stats.norm] if "." in name else [np, special, math]
    function = next(
        getattr(h, name.split(".")[-1]) for h in homes if hasattr(h, name.split(".")[-1])
    )
    arguments = [1.3 if name.endswith("cosh") else 0.3, 1.7, 0.6][: getattr(function, "nin", 1)]
    arguments = [0.3, 0.5, 1.7] if name == "clip" else arguments
    with balls.Pass(128, 10).running():
        assert balls.apply(name, *arguments).nearest() == pytest.approx(function(*arguments), 1e-12)


def test_the_tails_keep_their_digits():
    with balls.Pass(256, 10).running(), mpmath.workdps(400):
        expected = mpmath.log(mpmath.ncdf(30))
        assert balls.apply("log_ndtr", Fraction(30)).nearest() / expected == pytest.approx(1)
