"""Integrals and sums in statements: how they are read, and the verdicts that they earn."""

from math import inf

import pytest

import hdverify as hv
from hdverify.claims.formulas.command_line import derive_formula
from hdverify.language.typesetting import typeset
from hdverify.prover.posing import pose
from hdverify.prover.proofs import WORK, Prover
from hdverify.symbolic.conversion import parse_expression

LINE, HALF, UNIT = (-inf, inf), (0, inf), (0, 1)


def case(statement, /, assume="", let=None, **where):
    """n and m are whole, and G is normal."""
    options = {
        "where": where,
        "assume": assume.split(";") if assume else [],
        "integer": [name for name in where if name in "nm"],
        "normal": ["G"],
        "let": let,
    }
    return pytest.param(statement, options, id=f"{statement} {assume}")


def cases(*params):
    return pytest.mark.parametrize(("statement", "options"), params)


@cases(
    case("integral(phi(t), t, x, inf) == Q(x)", x=LINE),
    case("integral(phi(x), x, inf, x) == -Q(x)", x=LINE),
    case("integral(z, t, 0, 1) == -1", let={"z": "log(t)"}),
    case("integral(x, x, 0, inf) == 2", inf=(2, 2)),
    case("integral(x^(n/2 - 1)*exp(-x/2), x, 0, inf) == 2^(n/2)*gamma(n/2)", n=(1, inf)),
    case("integral(abs(t - x), t, 0, 1) >= 1/4", x=(-3, 3)),
    case("integral(exp(x*t), t, 0, 1) >= 1", x=(0, 5)),
    case("integral(Q(x + t)*phi(t), t, -inf, inf) == Q(x/sqrt(2))", x=(-5, 5)),
    case("integral(integral(x*y, y, 0, x), x, 0, 1) == 1/8"),
    case("0.946 < integral(sin(x)/x, x, 0, 1) < 0.9461"),
    case("integral(exp(-t^4), t, x, inf) <= exp(-x^4)/(4*x^3)", x=(0.1, 10)),
    case("diff(integral(sin(x*t^2), t, 0, 1), x) == integral(u^2*cos(x*u^2), u, 0, 1)", x=UNIT),
    case("sum(k*x^k, k, 0, inf) == x/(1 - x)^2", x=(-0.9, 0.9)),
    case("sum(1/(k*(k + 1)), k, 1, n) == n/(n + 1)", n=HALF),
    case("sum(1/k^2, k, 1, inf) == pi^2/6"),
    case("sum(2^(-abs(k)), k, -inf, inf) > 2.99"),
    case("sum(k, k, 3, 1) == 0"),
    case("sum(1/k^2, k, 1, n) <= 2", n=HALF),
    case("sum(k*exp(-k*x), k, 1, inf) == exp(x)/(exp(x) - 1)^2", x=(0.01, inf)),
    case("sum(1/k, k, 1, 600) == sum(1/(2*k) + 1/(2*k - 1), k, 1, 300)"),
    case("sum(k*p*(1 - p)^(k - 1), k, 1, inf) == 1/p", p=(0.01, 1)),
    case("integral(t^2*sqrt(4 - t^2), t, -2, 2) == 2*pi"),
    case("sum(1/sqrt(k), k, 1, n + 1) > sum(1/sqrt(j), j, 1, n)", n=HALF),
    case("sum(exp(-k^2), k, n, inf) == exp(-n^2) + sum(exp(-k^2), k, n + 1, inf)", n=HALF),
    case("sum(k*binomial(n, k)*p^k*(1 - p)^(n - k), k, 0, n) == n*p", n=HALF, p=UNIT),
    case("sum(binomial(n, k)*x^k*y^(n - k), k, 0, n) == (x + y)^n", n=HALF, x=LINE, y=LINE),
    case("integral(phi((log(t) - x)/s)/s, t, 0, inf) == exp(x + s^2/2)", x=(-2, 2), s=(0.1, 3)),
    case("0.4999 < integral(phi(log(t))/(t + t^2), t, 0, inf) < 0.5001"),
    case("sum(binomial(n, k)^2, k, 0, n) == binomial(2*n, n)", n=(0, 12)),
    case("log(n + 1) <= sum(1/k, k, 1, n) <= 1 + log(n)", n=(1, inf)),
    case("sum(1/k^2, k, n + 1, inf) <= 1/n", n=(1, inf)),
    case("E[softplus(x*G)] >= E[pos(x*G)]", x=(-5, 5)),
    case("E[tanh(x*G)^2] <= x^2", x=LINE),
    case("E[sigmoid(x*G + y)] < 1", x=LINE, y=LINE),
)
def test_proved(statement, options):
    evidence = hv.decide(statement, **options)
    assert (evidence.finding, evidence.basis) == ("agrees", "proof"), evidence.summary


@cases(
    case("integral(exp(-t^4), t, x, inf) <= 0.9999*exp(-x^4)/(4*x^3)", x=(0.1, 10)),
    case("integral(exp(x^4), x, 0, y) > 0", y=UNIT),
    case("integral(x^2, x, y, z) >= 0", y=UNIT, z=UNIT),
    case("sum(k, k, 1, n) == n*(n + 1)/2", n=(-5, 5)),
    case("sum(1/k^2, k, 1, n) <= 1.6449", n=(1, inf)),
    case("integral(exp(-x*t^4), t, 0, 1.82) < 1.82", x=(0, 5)),
    case("sum(1/k^3, k, 1, n) < 9/8", n=(1, 2)),
    case("sum(k*(-1)^k*binomial(n, k), k, 0, n) == 0", n=(1, inf)),
    case("integral(sign(t - floor(t) - 1/2), t, 0, x) == x - 1", x=(2, 3)),
    case("limit(1/x, x, inf) == inf", let={"atan(y)": "pi/2"}),
    case("sum(x^k, k, 0, n) < n + 1", x=UNIT, n=(1, 9)),
)
def test_refuted(statement, options):
    evidence = hv.decide(statement, **options)
    assert (evidence.finding, evidence.basis) == ("contradicts", "exact"), evidence.summary


@cases(
    case("integral(1/x, x, 0, 1) - integral(1/x, x, 0, 1) == 0"),
    case("integral(0*integral(1/y, y, 0, x), x, 0, 1) == 0"),
    case("integral(1/x^2, x, -1, 1) == -2"),
    case("integral(x/x, x, -1, 1) == 2"),
    case("integral(x, x, -inf, inf) == 0"),
    case("integral(t^x, t, 0, 1) > 0", x=(-1, 3)),
    case("integral(exp(-x*t), t, 0, inf) > 0", x=HALF),
    case("integral(1/(x^2 + 1 - sign(x)^2), x, -1, 1) > 0"),
    case("sum(x^k, k, 0, inf) > 0", x=UNIT),
    case("sum((-1)^k, k, 0, inf) == 1/2"),
    case("0*sum((-1)^k*sign(cos(pi*k))/k, k, 1, inf) == 0"),
    case("diff(diff(integral(x*sign(t - y), t, 0, 1), x), y) == 0", x=UNIT, y=(1, 2)),
    case("diff(integral(diff(integral(t*sign(u - y), u, 0, 1), t), t, 0, 1), y) == 0", y=(1, 2)),
    case("sum(1/(k*log(k)), k, 2, inf) > 0"),
    case("sum(1/k^2, k, 0, n) > 0", n=HALF),
    case("x >= 0", assume="sum(1/k, k, 1, inf) > x", x=UNIT),
    case("diff(integral(sign(t), t, 0, x), x) == sign(x)", x=(-1, 1)),
    case("diff(integral(exp(-t^4)*x*sqrt(abs(t - x)), t, 0, 1), x) > -9", x=UNIT),
)
def test_what_may_have_no_value_is_undecided(statement, options):
    assert hv.decide(statement, **options).finding == "undecided"


@cases(
    case("integral(exp(t^4), t, 0, x) >= x", x=(-1, 1)),
    case("integral(exp(t^4), t, 0, x) > 0", x=UNIT),
    case("sum(1/k, k, 1, n) > 0", n=HALF),
    case("sum(exp(-k^2), k, 1, n + 1) > sum(exp(-k^2), k, 1, n)", n=(-1, 3)),
    case("sum(exp(-k^2), k, 0, n) <= sum(exp(-k^2), k, 1, n + 1)", n=HALF),
    case("sum(exp(-k^2), k, 1, n) <= n", n=(-3, 3)),
    case("sum(1/k^3, k, 1, n) + 1/(3 - n) >= 1.4", assume="n != 3", n=(1, inf)),
    case("integral(exp(-t^4), t, x, inf) <= 1/(x + 9)^2 - 1/(x - 3)^3/1e9", x=(0, 1)),
    case("minimum(t, t, 0, 1) + minimum(1 - t, t, 0, 1) >= 1"),
    case("minimum(exp(-t), t, 0, inf) > 0"),
    case("E[sigmoid(x*G)] > E[sigmoid(x*G)*exp(-x^2)]", x=UNIT),
)
def test_the_rules_prove_nothing_false(statement, options):
    """With no search to guard them."""
    problem = pose(statement, **options)
    assert not Prover(problem.ranges, problem.hypotheses).proves(*problem.claims, work=WORK // 300)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("integral(x, x, 0) > 0", "a lower end and an upper end"),
        ("integral(x, 2*x, 0, 1) > 0", "a variable"),
        ("integral(t, t, 0, t) > 0", "undeclared name 't'"),
        ("integral(z, x, 0, 1) > 0", "rename the bound variable"),
        ("sum(k, k, 1, x) > 0", "must be whole"),
        ("sum(k, k, inf, 1) > 0", "out of order"),
        ("minimum(t, t, 1, 0) > 0", "out of order"),
        ("prox(t^2, t, x, 0) > 0", "positive step"),
        ("x < inf", "end of a binder"),
    ],
)
def test_mistakes_are_named(statement, message):
    with pytest.raises(ValueError, match=message):
        pose(statement, where={"x": UNIT}, let={"z": "x^2"})


def test_only_statements_take_binders():
    for read in (derive_formula, lambda text: parse_expression(text, {})):
        with pytest.raises(ValueError, match="only in a statement"):
            read("integral(t, t, 0, 1)")


def test_typesetting():
    assert r"\int_{-\infty}^{x} \left(t + 1\right) \, dt" in typeset(
        "integral(t + 1, t, -inf, x) > 0", {}, [], [], {}
    )


def test_equal_means_that_refute_a_strict_inequality_are_not_said_to_differ():
    statement = "E[sigmoid(G + 1)*(1 + t)] > E[sigmoid(G + 1)]"
    found = hv.decide(statement, where={"t": [0, 1]}, normal=["G"])
    assert "both sides are 0.69" in found.summary
