"""Monotonicity, convexity and single roots."""

from math import inf

import pytest

import hdverify as hv
from hdverify.claims.claim import BadPoint
from hdverify.claims.execution import replay
from hdverify.prover.courses import Course
from hdverify.prover.posing import pose
from hdverify.prover.proofs import WORK
from hdverify.prover.wholes import Roots, first_proof, shape_criteria

LINE, HALF, UNIT = (-inf, inf), (0, inf), (-1, 1)


def domain(statement, assume="", integer="", **where):
    lists = {"assume": assume.split(";") if assume else [], "integer": list(integer)}
    return {"statement": statement, "where": where, "normal": ["G"], **lists}


def case(statement, *arguments, **where):
    return pytest.param(domain(statement, *arguments, **where), id=statement)


def verdict(given):
    return hv.run_claim(hv.formula("c", **given)).verdict


@pytest.mark.parametrize(
    "given",
    [
        case("increasing(x^3, x)", x=LINE),
        case("increasing(x - sin(x), x)", x=LINE),
        case("increasing(sqrt(x), x)", x=HALF),
        case("increasing(x*abs(x), x)", x=LINE),
        case("increasing(log(x - a), x)", "x > a", x=LINE, a=UNIT),
        case("increasing(E[pos(1 - a*G)], a)", a=HALF),
        case("increasing(n^2 - n/2, n)", "", "n", n=HALF),
        case("increasing(y*x, x)", "y^2 == 2", x=LINE, y=HALF),
        case("decreasing(diff(Q(-x), x), x)", x=HALF),
        case("convex(abs(x), x)", x=LINE),
        case("convex(pos(1 - x)^2, x)", x=LINE),
        case("convex(max(x, -2*x, x^2 - 1), x)", x=LINE),
        case("convex(abs(3*x) - 6*pos(-x), x)", x=LINE),
        case("convex(min(x^2, x^2 + x^3/10), x)", x=UNIT),
        case("convex(abs(x)^p, x)", x=UNIT, p=(1.1, 3)),
        case("concave(min(x, 1) + log(x), x)", "x > 0", x=HALF),
        case("unique_root(x - a*Q(x), x, -inf, inf)", a=HALF),
        case("unique_root(x^3 - x - 1, x, -inf, inf)"),
        case("unique_root(tanh(b*x) - x, x, 0, inf)", b=(1.1, 5)),
        case("unique_root(x^2 - a, x, 0, a + 1)", a=(0.1, 9)),
        case("unique_root(log(x) + c*x, x, 0, inf)", "c^2 == 2", c=HALF),
    ],
)
def test_proved(given):
    assert verdict(given) == "proved"


FALSE_SHAPES = [
    case("decreasing(1/x, x)", "x != 0", x=UNIT),
    case("increasing(x - sign(x), x)", "x != 0", x=UNIT),
    case("increasing(max(x, min(x + 0.0001, 0.3)), x)", x=UNIT),
    case("increasing(x^3 - x/10^12, x)", x=UNIT),
    case("increasing(a*x, x)", x=UNIT, a=(0, 1)),
    case("increasing(tan(x), x)", "cos(x) != 0", x=(0, 3)),
    case("increasing(x^2, x)", "x^2 >= 1", x=(-1, 5)),
    case("increasing(n^2 - n, n)", "", "n", n=HALF),
    case("increasing(n^2 - 4*n, n)", "n != 2", "n", n=(1, inf)),
    case("convex(x^2 - abs(x - 0.37)/10^9, x)", x=UNIT),
    case("convex(abs(3*x) - 6.001*pos(-x), x)", x=UNIT),
    case("convex(min(x^2, 1/4), x)", x=UNIT),
    case("convex(-sqrt(abs(x)), x)", x=UNIT),
    case("convex(x^2 + sign(x), x)", x=UNIT),
    case("convex(-E[abs(a*G)], a)", a=UNIT),
    case("convex(max(-abs(x), -2*abs(x)), x)", x=UNIT),
    case("concave(0^x, x)", x=(0, 1)),
]
FALSE_ROOTS = [
    case("unique_root(x^2 - 2, x, -2, 2)"),
    case("unique_root(x^2 + 1, x, -inf, inf)"),
    case("unique_root(x, x, 0, 1)"),
    case("unique_root(exp(-x), x, 0, inf)"),
    case("unique_root(pos(x) + neg(x + 0.001), x, -1, 1)"),
    case("unique_root(x - 1/2, x, a, 1 - a)", a=(0, 0.6)),
    case("unique_root(x - tanh(b*x), x, -inf, inf)", b=(0, 1.001)),
    case("unique_root(x^2 - a, x, 0, inf)", a=(0, 1)),
    case("unique_root(((x - 1.2345)^2 - 1e-12)*(x - 5), x, 0, 9)"),
    case("unique_root(x^2 - c, x, 0, inf)", "c^2 == 2", c=LINE),
]


@pytest.mark.parametrize("given", FALSE_SHAPES + FALSE_ROOTS)
def test_refuted_at_values_that_replay(given):
    claim = hv.formula("c", **given)
    outcome = hv.run_claim(claim)
    assert outcome.verdict == "refuted" and outcome.counterexample.keys() == set(claim.replays)
    if typed := {name: str(value) for name, value in outcome.counterexample.items()}:
        assert replay(claim, hv.Run(), typed).verdict == "refuted"


def shown(criteria):
    return first_proof(criteria, WORK // 100, (), lambda *_: None)


@pytest.mark.parametrize("given", FALSE_SHAPES + FALSE_ROOTS)
def test_no_criterion_proves_what_is_false_even_without_a_search(given, monkeypatch):
    monkeypatch.setattr("hdverify.prover.wholes._seems", lambda *_: True)
    problem = pose(**given)
    if problem.whole.points:
        assert shown(shape_criteria(problem, problem.whole)) is None
    else:
        f, *ends = problem.claims[0].sides
        parameters = pose("0 < 1", where=given["where"], assume=given["assume"])
        assert Roots(Course(problem, f, "x"), parameters, ends).proof(shown) is None


@pytest.mark.parametrize(
    "given",
    [
        case("increasing(log(x), x)", "", "x", x=(0, 5)),
        case("unique_root(1/x, x, -1, 1)"),
        case("unique_root(sign(x - 1/3) + 1/2, x, -1, 1)"),
        case("unique_root(x, x, log(a), 1)", a=(0, 0.5)),
    ],
)
def test_what_is_undefined_or_jumps_is_inconclusive(given):
    assert verdict(given) == "inconclusive"


def test_a_declared_function_wins():
    given = domain("convex(x) >= 0", x=UNIT)
    assert verdict(given | {"let": {"convex(t)": "t^2"}}) == "proved"


def test_a_single_point_is_vacuous():
    assert verdict(domain("increasing(-x, x)", x=(1, 1))) == "vacuous"


def test_a_whole_statement_has_no_magnitude_but_takes_a_control():
    double = hv.formula("c", "unique_root((x - 1)^2, x, -1, 3)")
    outcome = hv.run_claim(double)
    assert (outcome.verdict, outcome.sensitivity) == ("supported", None)
    assert hv.run_controls(double, outcome=outcome) == []
    cube = hv.formula("c", "increasing(x^3, x)", where={"x": UNIT}, control="increasing(x^2, x)")
    assert [outcome.verdict for _, outcome in hv.run_controls(cube)] == ["refuted"]


def test_the_points_avoid_declared_names_and_are_checked():
    claim = hv.formula("c", "increasing(x*x1, x)", where={"x": UNIT, "x1": (1, 2)})
    assert claim.replays == ("x_1", "x_2", "x1")
    assert claim.statement.startswith("$x x_{1}$ is strictly increasing in $x$ for")
    with pytest.raises(BadPoint, match="do not satisfy"):
        replay(claim, hv.Run(), {"x_1": "1", "x_2": "0", "x1": "1"})


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (domain("increasing(x, x) == 1", x=UNIT), "stands alone"),
        (domain("convex(x, x) + 1", x=UNIT), "stands alone"),
        (domain("convex(x)", x=UNIT), "takes an expression and a variable"),
        (domain("convex(x, y)", x=UNIT), "give one in `where`"),
        (domain("unique_root(x, x, -1, 1)", x=UNIT), "do not declare it"),
        (domain("unique_root(x, x, 1, -1)"), "out of order"),
        (domain("unique_root(x, x, inf, 1)"), "out of order"),
        (domain("unique_root(x, x, x - 1, 1)"), "cannot stand in an end"),
        (domain("unique_root(x, x, -1, 1)", "x > 0"), "cannot stand in an end or a hypothesis"),
        (domain("increasing(x + G, x)", x=UNIT), "only inside E"),
    ],
)
def test_errors(given, cause):
    with pytest.raises(ValueError, match=cause):
        hv.formula("c", **given)


SOFT = "abs(pos(x - lam) + neg(x + lam))"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            domain(f"abs(diff({SOFT}, x)) <= 1", "x != lam; x != -lam", x=LINE, lam=(0.1, 2)),
            "proved",
        ),
        (domain(f"diff({SOFT}, x) == 0", "-lam < x < lam", x=LINE, lam=(0.1, 2)), "proved"),
        (domain("diff(abs(x^3), x) == 3*x*abs(x)", x=UNIT), "proved"),
        (domain(f"abs(diff({SOFT}, x)) <= 1", "x != lam", x=LINE, lam=(1, 1)), "inconclusive"),
        (domain("diff(abs(x^2 - x), x) <= 3", x=(-0.5, 0.5)), "inconclusive"),
        (domain("diff(sign(x^2), x) == 0", x=UNIT), "inconclusive"),
    ],
)
def test_a_kink_has_a_derivative_where_its_switch_is_flat(given, expected):
    assert verdict(given) == expected
