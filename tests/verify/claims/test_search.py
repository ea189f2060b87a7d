"""The search, on statements whose violations are known in closed form."""

import math
import runpy
import sys
import types
from fractions import Fraction
from math import inf

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import special

import hdverify as hv
from hdverify.claims.claim import BadPoint
from hdverify.claims.execution import replay
from hdverify.claims.search.descent import descend
from hdverify.claims.search.sampling import Found, Search
from hdverify.prover.points import Judge
from hdverify.prover.posing import pose

UNIT = hv.reals(0, 1)


def claim(check, assume=None, examples=100, **over):
    fields = {"over": over, "assume": assume, "examples": examples}
    return hv.Claim(id="a", statement="", check=lambda run, **at: check(**at), **fields)


def outcome(check, seed=0, **fields):
    return hv.run_claim(claim(check, **fields), hv.Run(seed=seed))


def visited(seed=0, check=lambda **_: hv.at_most(0.0, 1.0, error=0.1), **fields):
    """The points at which a check was run. With a stated error, none is repeated in balls."""
    points = []
    outcome(lambda **at: points.append(at) or check(**at), seed, **fields)
    return points


def test_points_cover_the_magnitudes_the_ends_and_the_middle():
    values = [point["x"] for point in visited(x=hv.reals(-1, 1e6))]
    assert all(type(x) is float and -1 <= x <= 1e6 for x in values)
    assert {math.floor(math.log10(x)) for x in values if x > 0} >= set(range(-3, 7))
    assert {x // 1e5 for x in values} == set(range(-1, 11))
    for mark in (-1, 0, 1):
        assert mark in values
        assert any(0 < abs(x - mark) < 1e-4 for x in values)


def test_points_depend_on_the_seed_and_not_on_loaded_modules(tmp_path, monkeypatch):
    over = {"x": UNIT, "n": hv.integers(0, 10**6), "k": hv.choices(*range(50)), "examples": 24}
    before = visited(3, **over)
    module = types.ModuleType("constants")
    module.__file__ = str(tmp_path / "constants.py")
    (tmp_path / "constants.py").write_text(f"NUMBERS = {[*range(101, 9000, 7), 0.123, 0.77]}")
    vars(module).update(runpy.run_path(module.__file__))
    monkeypatch.setitem(sys.modules, "constants", module)
    assert visited(3, **over) == before != visited(4, **over)


@pytest.mark.parametrize("examples", [5, 30])
@pytest.mark.parametrize("compare", [hv.at_least, hv.greater])
def test_examples_bound_the_evaluations(examples, compare):
    def check(x, y):
        return compare((x * x - 0.5) ** 2 + (y * y - x) ** 2, -1e-12, error=1e-15)

    points = visited(check=check, examples=examples, x=UNIT, y=UNIT)
    assert examples < len(points) <= examples * (2 + examples // 25) + 4


def test_a_small_domain_is_enumerated():
    points = visited(n=hv.integers(-3, 20), word=hv.choices("a", "b"))
    expected = [(n, word) for n in range(-3, 21) for word in "ab"]
    assert [(point["n"], point["word"]) for point in points] == expected
    found = outcome(lambda n: hv.exactly(n * n % 1009 != 2, ""), n=hv.integers(1, 500))
    assert found.counterexample == {"n": 439}


@pytest.mark.parametrize(
    ("ratio", "fields"),
    [
        (lambda x: x**2 * np.exp(-x) / 0.5413, {"x": hv.reals(0, 1e8)}),
        (lambda x: 1.01 - (np.log(x) + 90) ** 2, {"x": hv.reals(1e-80, 1)}),
        (lambda x: 2 * np.exp(-((x - 612.3) ** 2)), {"x": hv.reals(0, 1000)}),
        (lambda x: np.maximum(0, 1 - 80 * abs(x - 0.637)) * 2, {"x": UNIT}),
        (lambda x: np.log(x) / 400, {"x": hv.reals(1, inf)}),
        (lambda n: 10**7 - abs(n * n - 3 * 10**13), {"n": hv.integers(1, 10**9)}),
        (
            lambda x, y: (x + 2 * y) / 2.23606,
            {"x": UNIT, "y": UNIT, "assume": lambda x, y: x * x + y * y <= 1},
        ),
    ],
)
def test_a_narrow_violation_is_found(ratio, fields):
    found = outcome(lambda **at: hv.at_most(ratio(**at), 1), **fields)
    assert ratio(**found.counterexample) > 1


def test_a_tight_comparison_does_not_hide_another():
    def check(x):
        return [hv.at_most(x, x + 1e-9), hv.at_least((x - 0.6543) ** 2 + 1, 1 + 1e-11)]

    assert outcome(check, x=UNIT).counterexample == {"x": 0.6543}


def test_a_strict_bound_fails_where_its_sides_meet_along_a_curve():
    def check(x, y):
        return hv.greater(np.exp(x - y**2), 1 + x - y**2)

    point = outcome(check, x=hv.reals(2, 3), y=hv.reals(1.1, 1.9)).counterexample
    assert Fraction(str(point["x"])) == Fraction(str(point["y"])) ** 2


@pytest.mark.parametrize(
    ("check", "fields", "verdict"),
    [
        (lambda x: hv.at_most(np.log(x), 2000), {"x": hv.reals(1, inf)}, "inconclusive"),
        (lambda x: hv.at_most(-np.log(x), 900), {"assume": lambda x: x > 0}, "inconclusive"),
        (lambda x: hv.at_most(-np.log(x), 900), {"assume": lambda x: x > 1e-20}, "supported"),
        (lambda x: hv.less(x / (1 + x), 1), {"x": hv.reals(0, inf)}, "supported"),
        (lambda x: hv.less(np.log1p(x), x), {"assume": lambda x: x > 0}, "supported"),
        (lambda x: hv.greater((2 * x * x - 1) ** 2, 0), {}, "inconclusive"),
    ],
)
def test_a_slack_that_falls_out_of_sight(check, fields, verdict):
    assert outcome(check, **{"x": UNIT, "examples": 50} | fields).verdict == verdict


@pytest.mark.parametrize(
    ("shape", "verdict"),
    [
        (lambda t: -np.log(abs(t)), "inconclusive"),
        (lambda t: abs(t) ** -0.2, "inconclusive"),
        (lambda t: 1 / (t * t + 1e-5), "supported"),
        (lambda t: 2 - abs(t) ** 0.5, "supported"),
        (lambda t: 1 - abs(t) + (t > 0), "supported"),
    ],
)
def test_a_pole_is_told_from_a_peak_a_cusp_and_a_jump(shape, verdict):
    assert outcome(lambda x: hv.at_most(shape(x * x - 0.3), 1e9), x=UNIT).verdict == verdict


@pytest.mark.parametrize(
    ("spike", "verdict"),
    [
        (lambda t: 1e-5 / abs(t), "refuted"),
        (lambda t: -1e-3 * np.log(abs(t)), "inconclusive"),
        (lambda t: 40 * np.maximum(0, 1 - 1e4 * abs(t)), "refuted"),
        (lambda t: 40 * np.exp(-1e8 * t * t), "refuted"),
        (lambda t: np.sin(t) / t, "supported"),
        (lambda t: -np.sqrt(abs(t)), "supported"),
    ],
)
def test_a_spike_is_found_from_its_switch(spike, verdict):
    assert outcome(lambda x: hv.at_most(x + spike(x**3 - 0.3), 30), x=UNIT).verdict == verdict


def test_a_tie_at_a_typed_end_counts_however_small_that_is():
    def check(x):
        return hv.less(np.log(1 + x) / x, np.log(1 + 1e-80) / 1e-80)

    assert outcome(check, x=hv.reals(1e-80, 1)).verdict == "inconclusive"


def test_blind_points_are_named_and_the_best_test_is_kept():
    def check(x):
        return hv.at_most(x, 4, error=1e-9) if x < 2 else hv.says_nothing("")

    found = outcome(check, x=hv.reals(1, 3))
    (blind,) = (item.values["blind"] for item in found.evidence if "blind" in item.values)
    assert found.verdict == "supported"
    assert blind.endswith("x from 2 to 3.")
    assert found.sensitivity == pytest.approx(0.5, abs=0.01)


def test_a_comparison_is_the_same_one_where_floats_overflow():
    def check(run, x):
        return hv.at_least(math.exp(x), 1 + x)

    found = hv.run_claim(hv.Claim(id="a", statement="", check=check, over={"x": hv.reals(0, 1e4)}))
    assert found.sensitivity < 1e-9


def test_one_doubtful_point_is_not_dropped():
    found = outcome(lambda x: hv.undecided("") if x == 1 else hv.at_most(x, 2), examples=5, x=UNIT)
    assert found.verdict == "inconclusive"


def test_hypothesis_shrinks_a_strategy_beside_a_range():
    found = outcome(
        lambda items, x: hv.at_most(sum(items), 9 + x), items=st.lists(st.integers(0, 9)), x=UNIT
    )
    assert (sum(found.counterexample["items"]), found.counterexample["x"]) == (10, 0)


@pytest.mark.parametrize("typed", ["0.5", "11", "inf", "a", "true"])
def test_a_replay_stays_in_the_domain(typed):
    with pytest.raises(BadPoint, match="outside its domain"):
        replay(claim(lambda n: hv.at_most(n, 5), n=hv.integers(0, 10)), hv.Run(), {"n": typed})


@pytest.mark.parametrize(
    ("ends", "cause"),
    [
        ((1, 0), "in order"),
        ((0, math.nan), "in order"),
        (("0", 1), "low must be a real number"),
        ((0, 10**400), "high must be a real number"),
        ((None, 1), "low must be a real number"),
    ],
)
def test_a_malformed_range_is_refused(ends, cause):
    with pytest.raises(ValueError, match=cause):
        hv.reals(*ends)


@pytest.mark.parametrize(
    ("statement", "where"),
    [
        ("log(x) <= 2000", {"x": (1, inf)}),
        ("x^2*(1 - x^2)^2 <= 4/27 - 1e-70", {"x": (0, 1)}),
    ],
)
def test_a_formula_is_refuted_at_a_point_that_replays(statement, where):
    formula = hv.formula("a", statement, where=where)
    typed = {name: str(x) for name, x in hv.run_claim(formula).counterexample.items()}
    assert replay(formula, hv.Run(), typed).verdict == "refuted"


@pytest.mark.parametrize(
    ("statement", "fails"),
    [
        ("x*y*exp(-x^2 - y^2) <= exp(-1)/2 - 1e-40", lambda x, y: abs(2 * x * y - 1) < 1e-19),
        ("log(3*x + y^2) < 3*x + y^2 - 1", lambda x, y: 3 * x + y * y == 1),
    ],
)
def test_descents_alone_refine_in_two_variables(statement, fails):
    problem = pose(statement, where={"x": (0.1, 0.9), "y": (0.51, 0.9)})
    search = Search(problem.ranges, Judge(problem, problem), seed=0)
    search.sample(200, inf)
    with pytest.raises(Found) as found:
        descend(search, 400_000)
    point = found.value.reading.point
    assert fails(*(Fraction(str(point[name])) for name in "xy"))


@pytest.mark.parametrize("statement", ["log(log(x)) <= 12", "1/log(x) >= 1e-5"])
def test_a_formula_that_fails_beyond_reach_is_not_supported(statement):
    assert hv.decide(statement, where={"x": (3, inf)}).finding == "undecided"


def test_switches_are_not_sought_without_a_range():
    def check(items):
        return hv.at_least(abs(sum(items) + 0.5), 0.25)

    assert outcome(check, items=st.lists(st.integers(-50, 50))).verdict == "supported"


def test_a_tail_that_cancels_thousands_of_bits_is_still_compared():
    def check(x):
        return hv.at_least(1 - special.ndtr(x), 1.001 * (1 - special.ndtr(70)))

    assert outcome(check, x=hv.reals(40, 70)).verdict == "refuted"


def test_a_descent_into_a_pole_is_no_error_of_the_check():
    found = outcome(lambda x: hv.at_most(1 / (x**2 - 3.05) ** 2, 1e40), x=hv.reals(0, 2))
    assert found.verdict == "inconclusive"
