from dataclasses import replace

import numpy as np
import pytest
import sympy as sp

import hdverify as hv

X = sp.Symbol("x")


def outcome(check, **fields):
    return hv.run_claim(hv.Claim(id="a", statement="", check=check, **fields))


def returned(run):
    yield hv.equal(1, 1)
    return hv.equal(1, 2)


def forgotten(run):
    hv.equal(1, 2)
    return hv.equal(1, 1)


def nested(run):
    yield [hv.equal(1, 1)]


def inspected(run):
    first, second = hv.equal(1, 2), hv.equal(1, 1)
    yield hv.exactly(first.finding == "contradicts", "1 is not 2")
    yield replace(second, summary="reworded")


@pytest.mark.parametrize(
    ("check", "advice"),
    [
        (lambda run: hv.equal(1, 2) and hv.equal(1, 1), "`yield` each"),
        (lambda run: hv.equal(1, 2) or hv.equal(1, 1), "hv.either(a, b)"),
        (lambda run: hv.exactly(all(hv.equal(k, 2) for k in (1, 2)), ""), "no truth value"),
        (returned, "`yield` that too"),
        (forgotten, "hv.equal(1, 2)"),
        (nested, "`yield from`"),
        (lambda run: None, "no evidence"),
        (lambda run: 1 < 2, "such as hv.at_most"),
        (lambda run: hv.exactly([False], ""), "all(...)"),
        (lambda run: hv.exactly(np.array([True]), ""), "all(...)"),
        (lambda run: hv.exactly((k < 0 for k in (1, 2)), ""), "all(...)"),
        (lambda run: hv.exactly("1 > 2", ""), "hv.decide"),
        (lambda run: hv.exactly(0.5, ""), "write a comparison"),
        (lambda run: hv.exactly(sp.Eq(X, 1), ""), "hv.identical"),
        (lambda run: hv.exactly(hv.equal(1, 2), ""), "as it is"),
        (lambda run: hv.at_most(X, 1), "hv.identical"),
        (lambda run: hv.at_most(1, 2, 0), "each link"),
        (lambda run: hv.at_most("1", 2), "real numbers"),
        (lambda run: hv.at_most(1j, 2), "real numbers"),
        (lambda run: hv.at_most(None, 2), "NoneType"),
        (lambda run: hv.at_most([], 2), "no entries"),
        (lambda run: hv.at_most(np.ones((2, 1)), np.ones(2)), "shapes"),
        (lambda run: hv.at_most(hv.equal(1, 1), 2), "Evidence"),
        (lambda run: hv.either(True, hv.equal(1, 1)), "takes evidence"),
        (lambda run: hv.exactly(bool(hv.probability([False])), ""), "hv.at_most"),
        (lambda run: hv.at_most(2 * hv.median([1.0]), 1), ".times"),
    ],
)
def test_misuse_says_what_to_write_and_where(check, advice):
    found = outcome(check)
    assert found.verdict == "error" and advice in found.error
    assert "test_misuse.py:" in found.error and len(found.error.splitlines()) <= 5


def test_hypotheses_are_true_or_false():
    found = outcome(lambda run, k: hv.equal(k, 1), cases=[{"k": 2}], assume=lambda k: [k < 2])
    assert "`assume` needs True or False" in found.error
    with pytest.raises(ValueError, match="only the claim's variables"):
        outcome(lambda run, k: hv.equal(k, 1), cases=[{"k": 2}], assume=lambda n: n < 2)


def test_evidence_that_is_looked_at_is_not_dropped():
    assert outcome(inspected).verdict == "supported"


PARTS = {
    "true": lambda: hv.less(0.1, 0.2),
    "false": lambda: hv.less(0.1 + 0.2, 0.3),
    "unknown": lambda: hv.undecided(""),
    "blind": lambda: hv.at_most(2e-20, 1e-20, error=1e-9),
    "proved": lambda: hv.identical(X + X, 2 * X),
}


@pytest.mark.parametrize(
    ("parts", "verdict"),
    [
        ("false true", "supported"),
        ("unknown true", "supported"),
        ("blind true", "supported"),
        ("false false", "refuted"),
        ("false unknown", "inconclusive"),
        ("false blind", "inconclusive"),
        ("false proved", "proved"),
    ],
)
def test_either_is_the_disjunction_of_three_values(parts, verdict):
    for names in (parts.split(), parts.split()[::-1]):
        found = outcome(lambda run, names=names: hv.either(*(PARTS[name]() for name in names)))
        assert found.verdict == verdict
