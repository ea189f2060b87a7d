import json
from fractions import Fraction

import numpy as np
import pytest

import hdverify as hv
from hdverify.claims.planting import planting

UNIT = {"x": hv.reals(0.1, 1)}


def claim(check, **fields):
    return hv.Claim(id="a", statement="", check=check, examples=10, **fields)


def two_bounds(run, x):
    yield hv.at_most(x, 1.25)
    yield hv.at_least(x, 0.099)


@pytest.mark.parametrize(
    ("check", "fields", "expected"),
    [
        (lambda run, x: hv.at_most(x * x, 2), {"over": UNIT}, 0.5),
        (lambda run, x: hv.greater(-x, -4), {"over": UNIT}, 0.75),
        (lambda run, x: hv.equal(x, x, error=0.01), {"over": UNIT}, 0.01),
        (lambda run, k: hv.at_most(k, 10), {"cases": [{"k": 2}, {"k": 9}]}, 0.1),
        (lambda run: hv.at_most(np.array([1.0, 3.0]), [2, 4], error=0), {}, 0.25),
        (lambda run: hv.either(hv.at_most(1, 2), hv.at_most(9, 10)), {}, 0.5),
    ],
)
def test_the_sensitivity_is_the_least_error_that_is_refuted(check, fields, expected):
    checked = claim(check, **fields)
    assert hv.run_claim(checked).sensitivity == pytest.approx(expected)
    for factor, verdict in ((1.01, "refuted"), (0.99, "supported")):
        with planting(Fraction(factor * expected)):
            assert hv.run_claim(checked).verdict == verdict
    assert [found.verdict for _, found in hv.run_controls(checked)] == ["refuted"]


def test_a_claim_is_as_strong_as_its_weakest_statement():
    assert hv.run_claim(claim(two_bounds, over=UNIT)).sensitivity == pytest.approx(0.2)


def test_a_bound_of_zero_has_no_magnitude_and_nothing_to_plant():
    positive = claim(lambda run, x: hv.greater(x, 0), over=UNIT)
    found = hv.run_claim(positive)
    assert (found.verdict, found.sensitivity) == ("supported", None)
    assert hv.run_controls(positive) == []


SOURCE = """
import math
import hdverify as hv

@hv.claim("tail", "", cases=[{"x": 1.0}, {"x": 50.0}])
def tail(run, x):
    return hv.at_most(0.9 * math.exp(-x), math.exp(-x), error=1e-15)

@hv.claim("sign", "")
def sign(run):
    return hv.greater(1, 0)
"""


def test_strength_is_stated_everywhere(cli, tmp_path):
    (file := tmp_path / "strength_claims.py").write_text(SOURCE)
    done = cli("report", str(file), "--out", str(tmp_path / "out"), "--jobs", "1")
    page = (tmp_path / "out" / "claims.md").read_text()
    for text in (done.out, page):
        assert "sensitivity 11%" in text and "no magnitude" in text and "1 of the 2 cases" in text
    records = json.loads((tmp_path / "out" / "results.json").read_text())["claims"]
    assert [record["sensitivity"] for record in records] == [pytest.approx(0.1), None]
    planted = json.loads(cli("check", str(file), "--controls", "--json", "--jobs", "1").out)
    assert [(record["id"], record["verdict"]) for record in planted["claims"]] == [
        ("tail", "refuted")
    ]
