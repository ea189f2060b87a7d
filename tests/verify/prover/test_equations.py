"""Equations among the hypotheses, and chains whose links are checked one by one."""

from math import inf

import pytest
import sympy as sp

import hdverify as hv
from hdverify.claims.claim import BadPoint
from hdverify.claims.execution import replay

LINE, HALF = (-inf, inf), (0, inf)


def claim(statement, assume, integer="", **where):
    return hv.formula("c", statement, where=where, assume=assume.split(";"), integer=list(integer))


def case(*arguments, **where):
    return pytest.param(claim(*arguments, **where), id=" if ".join(arguments))


@pytest.mark.parametrize(
    "true",
    [
        case("y < 1", "(x - 1)*y == x", x=(-inf, 1), y=LINE),
        case("x*y^2 == x", "x*y == x", x=LINE, y=LINE),
        case("1.414 < r < 1.415", "r^2 == 2", r=HALF),
        case("r < -1.414", "r^2 == 2", r=(-inf, 0)),
        case("p <= 1 + x/2", "p^2 == 1 + x", x=(0, 3), p=HALF),
        case("c*d <= 1/2", "c^2 + d^2 == 1", c=(-1, 1), d=(-1, 1)),
        case("y >= 1 + x", "y == exp(x)", x=LINE, y=LINE),
        case("y <= x - 1", "exp(y) == x", x=(0.1, 9), y=LINE),
        case("r*x >= 0", "r^3 == x", x=(-8, 8), r=(-2, 2)),
        case("abs(t - 1/2) > 1.118", "t^2 == t + 1", t=LINE),
        case("y == 3", "2^y == 8", y=LINE),
        case("x < 1", "x^p == 1/2; x > 0", x=HALF, p=(1, 9)),
        case("u > 1/2", "Phiinv(u) == x", u=(0, 1), x=(1, 2)),
        case("x < 0", "sigmoid(x) == 1/3", x=LINE),
        case("n^2 == 4*k^2", "n == 2*k", "nk", n=LINE, k=LINE),
    ],
)
def test_proved(true):
    assert hv.run_claim(true).verdict == "proved"


@pytest.mark.parametrize(
    "false",
    [
        case("y == 1", "x*y == x", x=LINE, y=LINE),  # only where the coefficient is zero
        case("x == 1", "x^p == 1; x > 0", x=HALF, p=(0, 1)),  # only where the exponent is zero
        case("r > 0", "r^2 == 2", r=LINE),
        case("c + d >= -1.414", "c^2 + d^2 == 1", c=(-1, 1), d=(-1, 1)),
        case("y > 0", "abs(y - 1) == x", x=(0, 1), y=LINE),
        case("r >= 0", "r^3 == 2*x", x=(-0.5, -0.25), r=LINE),
        case("y <= x - 1.001", "exp(y) == x", x=(1.01, 9), y=LINE),
        case("a*t > 0", "a*t^2 + t == 1; t > 0; a >= 0", a=(0, 1), t=(0.9, 2)),
        case("p + m > 1.9", "p^2 == 1 + x; m^2 == 1 - x", x=(0, 0.7), p=HALF, m=HALF),
    ],
)
def test_refuted_at_a_point_that_replays(false):
    outcome = hv.run_claim(false)
    assert outcome.verdict == "refuted" and outcome.counterexample.keys() == set(false.replays)
    typed = {name: str(value) for name, value in outcome.counterexample.items()}
    assert replay(false, hv.Run(), typed).verdict == "refuted"


@pytest.mark.parametrize("assume", ["r^2 == -1", "exp(r) == 0", "sqrt(r) == -1", "r/(1 + r) == 1"])
def test_an_equation_without_a_root_is_vacuous(assume):
    assert hv.run_claim(claim("r > 5", assume, r=LINE)).verdict == "vacuous"


def test_a_root_at_which_the_claim_is_undefined():
    assert hv.run_claim(claim("log(r) < 1", "r^2 == 2", r=LINE)).verdict == "inconclusive"


def test_the_typed_digits_choose_the_root():
    positive = claim("r > 0", "r^2 == x", x=(1, 3), r=LINE)
    assert hv.run_claim(claim("r > 0", "r^2 == 2", r=LINE)).counterexample == {
        "r": "-1.414213562..."
    }
    for r, verdict in [("1.414...", "supported"), ("-1.41...", "refuted")]:
        assert replay(positive, hv.Run(), {"x": "2", "r": r}).verdict == verdict
    assert replay(positive, hv.Run(), {"x": "2"}).verdict == "refuted"
    for r in ("1.5123...", "1.414", "root..."):
        with pytest.raises(BadPoint, match="do not satisfy"):
            replay(positive, hv.Run(), {"x": "2", "r": r})


def test_a_symbol_that_is_rational_is_never_an_irrational_root():
    for facts, finding in [({"real": True}, "contradicts"), ({"rational": True}, "undecided")]:
        r = sp.Symbol("r", **facts)
        found = hv.identical(r, 1, assume=[sp.Eq(r**2, 2)])
        assert (found.finding == "contradicts") == (finding == "contradicts")


def test_each_link_gets_its_own_evidence():
    chain = hv.formula("c", "x^2 <= x <= x^3 <= 1", where={"x": (0, 1)}, each_link=True)
    outcome = hv.run_claim(chain)
    assert [item.finding for item in outcome.evidence] == ["agrees", "contradicts", "agrees"]
    assert [item.summary[:8] for item in outcome.evidence] == ["x^2 <= x", "x <= x^3", "x^3 <= 1"]
    assert outcome.verdict == replay(chain, hv.Run(), {"x": "1/2"}).verdict == "refuted"


def test_the_few_rational_roots_of_an_unsolved_equation_support_nothing():
    """It fails for n = 3, where y is irrational."""
    where = {"x": (-1, 1), "y": (-1, 1), "n": (0, 4)}
    evidence = hv.decide("x^n >= 0", where=where, integer=["n"], assume=["n == y + y^5 + 2"])
    assert evidence.finding == "undecided"
    assert "could not be solved" in evidence.summary
