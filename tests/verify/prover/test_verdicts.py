"""Statements as a researcher would write them, with the verdict that each has earned."""

from fractions import Fraction
from math import inf

import pytest

from hdverify.claims.evidence import Basis
from hdverify.claims.execution import replay, run_claim
from hdverify.claims.formulas import decide, formula
from hdverify.claims.run import Run

LINE, HALF = (-inf, inf), (0, inf)


def case(statement, /, normal="", assume="", integer="", **where):
    hypotheses = assume.split(";") if assume else []
    options = {"normal": list(normal), "assume": hypotheses, "integer": list(integer)}
    return pytest.param(formula("x", statement, where=where, **options), id=f"{statement} {assume}")


@pytest.mark.parametrize(
    "claim",
    [
        case("Q(x) <= phi(x)/x", x=(0.1, 30)),
        case("phi(x)*x/(1 + x^2) <= Q(x) < phi(x)/x", assume="x > 0", x=HALF),
        case("Q(x) <= exp(-x^2/2)/2", x=HALF),
        case("exp(x) >= 1 + x", x=LINE),
        case("exp(x) > 1 + x", assume="x > 0", x=HALF),
        case("log(1 + x) <= x", assume="x > -1", x=(-1, inf)),
        case("(exp(x) + exp(-x))/2 <= exp(x^2/2)", x=(-5, 5)),
        case("(1 + x)^r >= 1 + r*x", x=(0, 5), r=(1, 4)),
        case("pos(-t) <= softplus(-t) <= pos(-t) + log(2)", t=(-30, 30)),
        case("exp(-x*y) + z^2*x + sqrt(1 + y*z) >= 1 + 0.009*x", x=(0, 2), y=(0, 2), z=(0, 2)),
        case("x*log(x) >= x - 1", assume="x > 0", x=HALF),
        case("x*log(x) >= -0.37", x=(1e-300, 5)),
        case("abs(x + y) <= abs(x) + abs(y)", x=LINE, y=LINE),
        case("sqrt(x*y) <= (x + y)/2", x=HALF, y=HALF),
        case("x^2 + y^2 + z^2 >= x*y + y*z + z*x", x=LINE, y=LINE, z=LINE),
        case("sqrt(m - s) >= 0", assume="m >= s", m=LINE, s=LINE),
        case("a*b <= 1/4", assume="a + b == 1", a=(0, 1), b=(0, 1)),
        case("sqrt((x - 1)^2) == x - 1", x=(1, 5)),
        case("x/x == 1", assume="x != 0", x=(-1, 1)),
        case("(1 + 1/n)^n < exp(1)", integer="n", n=(1, 1000)),
        case("n^2 >= n", integer="n", n=LINE),
        case("0.1 + 0.2 == 0.3"),
        case("Q(40) > 0"),
        case("abs(log(1 + exp(-70)) - exp(-70)/3) > exp(-70)/2"),
        case("max(log(1 + exp(-40)), exp(-41)) > exp(-41)"),
        case("E[pos((log(1 + exp(-50)) - exp(-50)/2)*G)*sign(G)] > 0", "G"),
        case("abs(a^3 + b^3 - c^3) >= 1", integer="abc", a=(1, 70), b=(1, 70), c=(1, 70)),
        case("abs(a - sqrt(2)*b) >= 1/(3*b)", integer="ab", a=(1, 200), b=(1, 100)),
        case("1/(n^2 - 50)^2 <= 1", integer="n", n=(1, 100)),
        case("1/(n + 1) < log(1 + 1/n)", n=(1, inf)),
        case("sin(x) <= x", x=HALF),
        case("tanh(x) <= x", x=HALF),
        case("Phi(x) < 1", x=LINE),
        case("9^9^9^x > 0", x=(0, 9)),
        case("diff(softplus(x), x, 2) <= 1/4", x=LINE),
        case("diff(diff(exp(x), x), x) == exp(x)", x=LINE),
        case("diff(diff(exp(x*y), x), y) >= 1", x=(0, 1), y=(0, 1)),
        case("diff(pos(x)^2, x) == 2*pos(x)", x=LINE),
        case("diff(E[pos(m + G)], m) == Phi(m)", "G", m=LINE),
        case("diff(E[softplus(m + G)], m) == E[sigmoid(m + G)]", "G", m=LINE),
        case("E[exp(8*G)] == exp(32)", "G"),
        case("E[exp(t*G^2)] == 1/sqrt(1 - 2*t)", "G", t=(-5, 0.49)),
        case("E[(G - E[G^2])^2] == 2", "G"),
        case("E[pos(a*G + b*H)] == sqrt((a^2 + b^2)/(2*pi))", "GH", a=LINE, b=LINE),
        case("E[pos(1 - c*abs(G) - 0.8*H)] >= 0.5", "GH", c=(-1, 0.8)),
        case("E[pos(G*H)] == 1/pi", "GH"),
        case("E[sqrt(G^2 + H^2 + K^2)] == 2*sqrt(2/pi)", "GHK"),
        case("x >= 0", "G", assume="E[pos(x + G)] >= 0.5", x=(-1, 1)),
    ],
)
def test_proved(claim):
    assert run_claim(claim).verdict == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        case("Q(x) >= phi(x)*(1/x - 1/x^3 + 2.99/x^5)", x=(38.6, 100)),
        case("Q(x) < exp(-x^2/2)/2", x=HALF),
        case("exp(x) >= 1 + 1.000001*x", x=LINE),
        case("exp(x - 1/3) > x + 2/3", x=(0, 2)),
        case("phi(x) < 1/sqrt(2*pi)", x=LINE),
        case("sign(x - 0.3)^2 == 1", x=(0, 1)),
        case("sqrt(x^2) == x", x=(-1e-6, 1)),
        case("(x^2 - 2)^2 >= 1e-12", x=(0, 3)),
        case("x + pos(1e-12 - (x^2 - 2)^2) == x", x=(0, 3)),
        case("(x^2 - 2)^2 + (y^2 - 3)^2 + (z^2 - 5)^2 >= 1e-11", x=(0, 3), y=(0, 3), z=(0, 3)),
        case("x + y <= 1", assume="(x^2 - 0.5)^2 + (y^2 - 0.3)^2 <= 1e-10", x=(0, 1), y=(0, 1)),
        case("a*b < 2/9", assume="a + b == 1;a <= 1/3", a=(0, 1), b=(0, 1)),
        case(
            "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 2.001*(p - q)^2",
            p=(0.01, 0.99),
            q=(0.01, 0.99),
        ),
        case("diff(diff(exp(x*y), x), y) >= 1.001", x=(0, 1), y=(0, 1)),
        case("2^n >= n^2", integer="n", n=(1, inf)),
        case("log(x) <= 500", x=(3, inf)),
        case("Q(x) <= 0", x=(40, 50)),
        case("abs(log(1 + exp(-60)) - exp(-60)/3) < 0"),
        case("min(log(1 + exp(-30)), exp(-31)) > exp(-31)"),
        case("pos(log(1 + exp(-x)) - exp(-x)/4) == 0", assume="x == 40", x=(0, 50)),
        case("sign(atan(log(10) - log(2) - log(5)))^2 == 1"),
        case("x*Q(x)/phi(x) <= 1 - 1e-14", x=(5, inf)),
        case("log(1 + exp(-x)) <= 0", x=(1e5, 2e5)),
        case("sqrt(1 + exp(-100000)) == 1"),
        case("Q(x) + Q(-x) + Q(4000) == 1", x=(0, 1)),
        case("abs(a^2 - 13*b^2 - 1) >= 1", integer="ab", a=(2, 999), b=(1, 999)),
        case("Phi(x) >= 1", x=(1000, 2000)),
        case("Q(x) + Q(-x) + Q(40) == 1", x=(0, 1)),
        case("E[pos(1 - a*G)] == Phi(1/a) + a*phi(1/a)", "G", assume="a != 0", a=LINE),
        case("E[sign(a*G)^2] == 1", "G", a=(-1, 2)),
        case("E[softplus(a*G)] > log(2)", "G", a=(0, 1)),
        case("E[G*sigmoid(a*G)] == 1.00000001*a*E[sigmoid(a*G)*sigmoid(-a*G)]", "G", a=(0, 100)),
        case("E[pos(G - 40)*sigmoid(G)] <= a", "G", a=(0, 1)),
        case("E[sqrt(G^2 + H^2 + K^2)] <= a", "GHK", a=(1.595, 2)),
    ],
)
def test_refuted_at_a_point_that_replays(claim):
    outcome = run_claim(claim)
    assert outcome.verdict == "refuted"
    typed = {name: str(value) for name, value in outcome.counterexample.items()}
    assert replay(claim, Run(), typed).verdict == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        case("E[sigmoid(a*G)] == 1/2", "G", a=(-50, 50)),
        case("E[sigmoid(G*H)] == 1/2", "GH"),
        case("E[sigmoid(G*H*K)] == 1/2", "GHK"),
        case("E[sign(0.0001 - (G - 0.3)^2 - (H - 0.7)^2)] >= -1 + 1e-5", "GH"),
    ],
)
def test_true_but_unproved_is_supported(claim):
    assert run_claim(claim).verdict == "supported"


@pytest.mark.parametrize(
    "claim",
    [
        case("x < 0", assume="x > 2", x=(0, 1)),
        case("x < 0", assume="x < y;y < x", x=LINE, y=LINE),
        case("a < 0", assume="a^2 == 3*b^2", integer="ab", a=(1, 300), b=(1, 300)),
        case("x < 2", assume="x*y > 0.3;x + y < 1", x=(0, 1), y=(0, 1)),
        case("n < 2", assume="n > 0;n < 1", integer="n", n=(0, 1)),
    ],
)
def test_vacuous(claim):
    assert run_claim(claim).verdict == "vacuous"


@pytest.mark.parametrize(
    "claim",
    [
        case("E[1/G] == 0", "G"),
        case("sqrt(log(Phi(8)) + 1e-17) >= 0"),
        case("1/(n^2 - 49*m^2 - 15) <= 1", integer="nm", n=(1, 100), m=(1, 100)),
        case("E[sqrt(G)] == 0", "G"),
        case("E[sqrt(G)^2] == 0", "G"),
        case("E[exp(G^2)] - E[exp(G^2)] == 0", "G"),
        case("E[exp(t*G^2)] >= 0", "G", t=(0, 1)),
        case("E[sigmoid(a*G)] < 1/2", "G", a=(1, 2)),
        case("(x^2 - 2)^2 > 0", x=(0, 2)),
        case("sign(x^2 - 2)^2 == 1", x=(0, 2)),
        case("x < 2", assume="x + exp(x) == 2", x=(0, 2)),
    ],
)
def test_inconclusive(claim):
    assert run_claim(claim).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("statement", "point"),
    [
        ("x/x == 1", 0),
        ("sqrt(x)^2 == x", -1),
        ("exp(log(x + 1)) == x + 1", -1),
        ("(x^3)^(1/3) == x", -1),
        ("0*(1/(3*x - 1)) == 0", "1/3"),
        ("1/((x + 1)^2 - 2)^2 > 0", pytest.approx(2**0.5 - 1)),
        ("diff(abs(x), x) == sign(x)", 0),
        ("diff(max(x, 2*x, -x^2 - 9), x) >= 1", 0),
        ("x*diff(diff(abs(x)^1.5, x), x) >= -1", 0),
        ("1/E[sign(x*G)^2] == 1", 0),
    ],
)
def test_undefined_point_is_named_and_never_passes(statement, point):
    evidence = decide(statement, where={"x": (-1, 1)}, normal=["G"])
    assert (evidence.finding, evidence.point["x"]) == ("undecided", point)


def test_derivative_at_an_end_looks_beyond_it():
    assert decide("diff(abs(x), x) == 1", where={"x": (0, 1)}).finding == "undecided"


def test_a_derivative_of_a_derivative_must_exist():
    evidence = decide("x*diff(diff(x^1.5, x), x) == 0.75*x^0.5", where={"x": (0, 1)})
    assert (evidence.finding, evidence.point["x"]) == ("undecided", 0)


def test_counterexample_is_short_and_truly_one():
    evidence = decide("(x^2 - 2)^2 >= 1e-12", where={"x": (0, 3)})
    assert evidence.basis == Basis.EXACT
    assert len(str(evidence.point["x"])) <= 9
    assert (Fraction(str(evidence.point["x"])) ** 2 - 2) ** 2 < Fraction(1, 10**12)


def test_counterexample_from_quadrature_is_not_called_exact():
    assert decide("E[sigmoid(G*H)] == 0.50001", normal=["G", "H"]).basis == Basis.BOUNDED


def test_same_seed_gives_the_same_evidence():
    statement = "E[tanh(x*G)^2] + (x - 1)^2 >= 0.35"
    found = [decide(statement, where={"x": (0, 2)}, normal=["G"], seed=seed) for seed in (5, 5, 6)]
    assert found[0] == found[1] != found[2]
    assert "near x = 0.78" in found[0].summary  # by scipy, the minimum is 0.3547 at 0.7822
