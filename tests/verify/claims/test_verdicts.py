import math
import time
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import strategies as st
from scipy import special

import hdverify as hv

X = sp.Symbol("x", real=True)
UNIT = {"x": hv.reals(0, 1)}


def outcome(check, seed=0, **fields):
    return hv.run_claim(hv.Claim(id="a", statement="", check=check, **fields), hv.Run(seed=seed))


@pytest.mark.parametrize(
    ("check", "fields", "verdict"),
    [
        (lambda run: hv.identical((X + 1) ** 2, X**2 + 2 * X + 1), {}, "proved"),
        (lambda run: hv.identical(sp.sqrt(X**2), X), {}, "refuted"),
        (lambda run: hv.identical(X, 0), {}, "refuted"),
        (lambda run: hv.identical(sp.sin(X) ** 2 + sp.cos(X) ** 2 - 1, 0), {}, "proved"),
        (lambda run, x: hv.identical(X, X), {"over": UNIT, "examples": 3}, "supported"),
        (lambda run, x: hv.at_most(x * x, x), {"over": UNIT}, "supported"),
        (lambda run, x: hv.less(x * x, x), {"over": UNIT}, "refuted"),
        (
            lambda run, x: hv.at_most(x, 2),
            {"over": UNIT, "assume": lambda x: x > 5},
            "inconclusive",
        ),
        (lambda run, x: hv.says_nothing(""), {"over": UNIT}, "inconclusive"),
        (lambda run: hv.says_nothing(""), {}, "vacuous"),
        (lambda run: [hv.says_nothing(""), hv.equal(1, 1)], {}, "supported"),
        (lambda run: [hv.undecided(""), hv.equal(1, 1)], {}, "inconclusive"),
        (lambda run: [hv.undecided(""), hv.equal(1, Fraction(1, 2))], {}, "refuted"),
        (lambda run: hv.context("only this"), {}, "inconclusive"),
        (lambda run: hv.at_most(math.nan, 1, error=0), {}, "inconclusive"),
        (lambda run: hv.less(1.0, 1.0 + 1e-12, error=1e-9), {}, "inconclusive"),
        (lambda run: hv.predict(hv.Logistic(1), 1, loss="hinge"), {}, "inconclusive"),
        (lambda run: True, {}, "error"),
        (lambda run: [], {}, "error"),
        (lambda run, k: hv.equal(1 // k, 2), {"cases": [{"k": 1}, {"k": 0}]}, "error"),
    ],
)
def test_verdict(check, fields, verdict):
    assert outcome(check, **fields).verdict == verdict


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        (lambda run, x: hv.at_least((1 - np.cos(x)) / x**2, 0.4), "supported"),
        (lambda run, x: hv.equal((1 + x) - 1, x), "supported"),
        (lambda run, x: hv.equal(np.sqrt(2) ** 2 * x - 2 * x, 0), "supported"),
        (lambda run, x: hv.at_least((1 - math.cos(x)) / x**2, 0.4), "supported"),
        (lambda run, x: hv.at_most(special.ndtr(-40 - x), 0), "refuted"),
        (lambda run, x: hv.at_most(np.exp(np.array([x, x])).sum(), 2), "refuted"),
        (lambda run, x: hv.at_most(math.exp(x), 1, error=1e-12), "refuted"),
    ],
)
def test_rounding_neither_refutes_nor_hides(check, verdict):
    assert outcome(check, over={"x": hv.reals(1e-12, 1)}, examples=20).verdict == verdict


@pytest.mark.parametrize("seed", range(5))
def test_minimising_the_slack_finds_a_narrow_violation(seed):
    found = outcome(lambda run, x: hv.at_least((x - 0.31337) ** 2 + 1, 1 + 1e-10), seed, over=UNIT)
    assert abs(found.counterexample["x"] - 0.31337) < 1e-5


@pytest.mark.parametrize("seed", range(10))
def test_a_tie_in_a_corner_does_not_hide_a_sliver_along_the_hypotheses(seed):
    found = outcome(
        lambda run, x, y: hv.at_least(np.log1p(y), x - x**2 / 3),
        seed,
        over={"x": hv.reals(0, 10), "y": hv.reals(0, 10)},
        assume=lambda x, y: y >= x,
    )
    assert found.verdict == "refuted"


def test_counterexamples_are_shrunk_and_satisfy_the_hypotheses():
    found = outcome(
        lambda run, items, x: hv.at_most(len(items) * x, 1),
        over={"items": st.lists(st.integers(0, 9)), **UNIT},
        assume=lambda items: len(items) == 2,
    )
    assert found.counterexample["items"] == [0, 0]
    assert found.counterexample["x"] in (0.6, 0.7, 0.8, 0.9, 1)


def test_a_slow_first_call_passes_and_nothing_is_left_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    delays = iter([0.4])

    def check(run, x):
        time.sleep(next(delays, 0))
        return hv.at_most(x, 2)

    assert outcome(check, over=UNIT).verdict == "supported"
    assert not list(tmp_path.iterdir())


def test_a_control_that_changes_nothing_is_not_caught():
    controls = [hv.Control("real", bound=0.5), hv.Control("idle", bound=3)]
    claim = hv.Claim(
        id="a", statement="", check=lambda run, x, bound=2: hv.at_most(x, bound), over=UNIT,
        controls=controls,
    )  # fmt: skip
    assert [found.verdict for _, found in hv.run_controls(claim)] == ["refuted", "supported"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"expect": "hold"}, "did you mean 'holds'"),
        ({"over": UNIT}, "cannot take"),
        ({"controls": [hv.Control("", factor=2)]}, "factor"),
        ({"id": "two\nlines"}, "one line"),
    ],
)
def test_a_malformed_claim_names_its_fault(fields, cause):
    with pytest.raises(ValueError, match=cause):
        hv.Claim(**{"id": "a", "statement": "", "check": lambda run: [], **fields})
