"""Every field of every function's record, against mpmath."""

import itertools
from fractions import Fraction

import mpmath
import pytest
import sympy as sp
from flint import acb, arb, ctx, fmpq

import hdverify as hv
from hdverify.arithmetic.intervals import enclosure
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars, satisfies
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.statements import domain
from hdverify.language.terms import call, number, variable, written
from hdverify.language.typesetting import typeset
from hdverify.symbolic.conversion import from_sympy, parse_expression, shown


def within(condition, value):
    if not condition:
        raise ValueError
    return value()


REFERENCE = {
    **{name: getattr(mpmath, name) for name in FUNCTIONS if hasattr(mpmath, name)},
    "abs": abs,
    "max": max,
    "min": min,
    "pos": lambda x: max(x, 0),
    "neg": lambda x: min(x, 0),
    "phi": mpmath.npdf,
    "Phi": mpmath.ncdf,
    "Phiinv": lambda p: within(0 < p < 1, lambda: mpmath.sqrt(2) * mpmath.erfinv(2 * p - 1)),
    "Q": lambda x: mpmath.ncdf(-x),
    "owens_t": lambda h, a: mpmath.quad(
        lambda x: mpmath.npdf(h) * mpmath.npdf(h * x) / (1 + x * x), [0, a], method="gauss-legendre"
    ),
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "loggamma": lambda x: within(x > 0, lambda: mpmath.loggamma(x)),
    "polygamma": lambda n, x: within(n == int(n) >= 0, lambda: mpmath.polygamma(int(n), x)),
    "gammainc": lambda a, x: within(a > 0 <= x, lambda: mpmath.gammainc(a, 0, x, regularized=True)),
    "gammaincc": lambda a, x: within(a > 0 <= x, lambda: mpmath.gammainc(a, x, regularized=True)),
    "binomial": lambda n, k: within(not n == int(n) < 0, lambda: mpmath.binomial(n, k)),
}
LINE = [-2.75, -2, -1, -0.375, 0, 0.125, 0.5, 0.875, 1, 1.375, 1.5, 2, 3, 6.25]
PLANE = list(itertools.product([-1.5, -1, 0, 1, 2, 2.5], [-1, -0.375, 0, 0.75, 1, 3]))
records = pytest.mark.parametrize(
    "function", [f for f in FUNCTIONS.values() if f.arity], ids=lambda f: f.name
)


@pytest.fixture(autouse=True)
def _precision():
    with ctx.workprec(128), mpmath.workdps(20):
        yield


def exact(x):
    return fmpq(*Fraction(x).as_integer_ratio())


def value(term):
    return compiled(term).run(Scalars(), {})[0]


def at(text, point, **others):
    return written(text, *(number(exact(x)) for x in point), **others)


def expected(function, point):
    try:
        y = mpmath.mpf(REFERENCE[function.name](*map(mpmath.mpf, point)))
    except (ValueError, TypeError, ZeroDivisionError):
        return None
    return float(y) if mpmath.isfinite(y) else None


def points(function):
    return [(x,) for x in LINE] if function.arity == 1 else PLANE


def graph(function):
    return {p: y for p in points(function) if (y := expected(function, p)) is not None}


def near(y):
    return pytest.approx(y, rel=1e-11, abs=1e-14)


@records
def test_needs_hold_just_where_it_is_defined(function):
    for point in points(function):
        needs = domain(function.name, *(number(exact(x)) for x in point))
        holds = all(any(satisfies(value(gap), how) for gap, how in need) for need in needs)
        assert holds == (expected(function, point) is not None), point


@records
def test_values_and_laws(function):
    for point, y in graph(function).items():
        term = call(function.name, *(number(exact(x)) for x in point))
        assert float(value(term)) == near(y), point
        if function.ball:
            assert function.floats(*point) == near(y), point
        if function.analytic and not function.switch:
            z = list(map(acb, point))
            ball = function.ball(*z) if function.analytic == "ball" else function.analytic(*z, True)
            assert float(ball.real) == near(y), point
        if function.meaning:
            assert float(value(at(function.meaning, point))) == near(y), point
        if function.mirror:
            assert float(value(at(function.mirror, point))) == near(expected(function, [-point[0]]))
        if function.signed and all(value(at(gap, point)) > 0 for gap in function.signed_if):
            assert arb(value(at(function.signed, point))).sgn() == (y > 0) - (y < 0), point
        if function.branches and (switch := value(at(function.switch, point))):
            assert value(at(function.branches[switch < 0], point)) == exact(y), point
        for pair in function.implies.items():
            left, right = (float(value(at(text, point, f=term))) for text in pair)
            assert left == near(right), point
        if step := function.ratio or function.difference:
            step, after = float(value(at(step, point))), (*point[:-1], point[-1] + 1)
            assert expected(function, after) == near(y * step if function.ratio else y + step)
    for where, y in function.known.items():
        point = [float(value(written(x))) for x in where.split(",")]
        assert float(value(written(y))) == near(expected(function, point))


@records
def test_slopes(function):
    compared = 0
    for point, (index, slope) in itertools.product(graph(function), enumerate(function.slopes)):
        if slope and (not function.switch or abs(value(at(function.switch, point))) > 0):
            up, down = (
                expected(function, [x + h * (i == index) for i, x in enumerate(point)])
                for h in (2**-20, -(2**-20))
            )
            if None not in (up, down):
                compared += 1
                assert float(value(at(slope, point))) == pytest.approx(
                    (up - down) * 2**19, rel=1e-6, abs=1e-7
                ), point
    assert compared >= 3 or not function.ball


@records
def test_shape_span_and_corners_hold_every_value(function):
    term, values = call(function.name, *map(variable, "xy"[: function.arity])), graph(function)
    ends = [None, -2, -1, 0, 0.125, 1, 1.5, 3] if function.arity == 1 else [None, -1, 0, 1, 2]
    spans = [Range(*(x if x is None else exact(x) for x in pair))
             for pair in itertools.product(ends, ends)]  # fmt: skip
    for box in itertools.product([s for s in spans if not s.empty], repeat=function.arity):
        (low, high), continuous = enclosure(term, dict(zip("xy", box, strict=False)))
        for point in points(function):
            if all(exact(x) in span for x, span in zip(point, box, strict=True)):
                assert point in values or not continuous, (box, point)
                if (y := values.get(point)) is not None:
                    y = arb(y, 1e-12 * (1 + abs(y)))
                    assert not (y < low or y > high), (box, point)


@records
def test_sympy_has_the_same_function(function):
    term = call(function.name, *map(variable, "xy"[: function.arity]))
    point, y = list(graph(function).items())[-2]
    values = dict(zip("xy", map(exact, point), strict=False))
    assert float(compiled(from_sympy(shown(term))).run(Scalars(), values)[0]) == near(y)
    assert float(shown(term, dict(zip("xy", map(sp.Rational, point), strict=False)))) == near(y)


def test_a_class_made_from_a_record_has_its_slope_and_look():
    p = sp.Symbol("p", positive=True)
    quantile = parse_expression("Phiinv(p)", {"p": p})
    assert quantile.diff(p) == 1 / hv.calculus.phi(quantile)
    assert sp.latex(quantile) == r"\Phi^{-1}\left(p\right)"
    assert typeset("binomial(4, 2) == 6", {}, (), (), {}) == r"$\binom{4}{2} = 6$."


@pytest.mark.parametrize("side", [1, -1])
def test_the_quantile_keeps_its_digits_in_both_tails(side):
    tail = fmpq(1, 10**300)
    x = FUNCTIONS["Phiinv"].at(1 - tail if side > 0 else tail)
    assert abs(mpmath.ncdf(-side * mpmath.mpf(x.str(30, radius=False))) * 10**300 - 1) < 1e-16


UNIT = {"where": {"p": [0, 1]}, "assume": ["0 < p < 1"]}
WHOLE = {"where": {"n": [1, "inf"], "k": [0, "inf"]}, "integer": ["n", "k"], "assume": ["k < n"]}
POSITIVE = {"where": {"x": ["1/10", "inf"]}}


@pytest.mark.parametrize(
    ("statement", "options", "verdict"),
    [
        ("Phi(Phiinv(p)) == p", UNIT, "proved"),
        ("Q(Phiinv(p)) == 1 - p", UNIT, "proved"),
        ("Phiinv(1 - p) == -Phiinv(p)", UNIT, "proved"),
        ("Q(Phiinv(p)) == p", UNIT, "refuted"),
        ("Phi(Phiinv(p)) == p", {"where": {"p": [0, 1]}}, "inconclusive"),
        ("Phiinv(Phi(x)) == x", {"where": {"x": ["-inf", "inf"]}}, "proved"),
        ("Phiinv(Q(x)) == -x", POSITIVE, "proved"),
        ("binomial(n, k) + binomial(n, k + 1) == binomial(n + 1, k + 1)", WHOLE, "proved"),
        ("binomial(n, k) == binomial(n, n - k)", WHOLE, "proved"),
        ("binomial(n, n + k + 1) + binomial(n, -1 - k) == 0", WHOLE, "proved"),
        ("binomial(n, 2) == n*(n + 1)/2", WHOLE, "refuted"),
        ("binomial(100, 50) == 100891344545564193334812497256", {}, "proved"),
        ("binomial(x, 2) == x*(x - 1)/2", {"where": {"x": [-3, 0]}}, "inconclusive"),
        ("diff(gamma(x), x) == gamma(x)*digamma(x)", POSITIVE, "proved"),
        ("diff(loggamma(x), x, 2) > 0", POSITIVE, "proved"),
        ("digamma(x + 2) - digamma(x) == 1/x + 1/(x + 1)", POSITIVE, "proved"),
        ("loggamma(x + 1) == loggamma(x) + log(x)", POSITIVE, "proved"),
        ("gamma(x) > 0.8856", POSITIVE, "proved"),
        ("gamma(x) > 0.88561", POSITIVE, "refuted"),
        ("diff(polygamma(x, 2), x) == 0", {"where": {"x": [1, 1]}}, "inconclusive"),
    ],
)
def test_verdicts(statement, options, verdict):
    claim = hv.formula("claim", statement, **{"where": {}, **options})
    assert hv.run_claim(claim, hv.Run(seed=0)).verdict == verdict


@pytest.mark.parametrize("word", ["inv", "sinc", "Psi", "sec", "asinh", "coth", "log2", "expm1"])
def test_a_function_that_the_language_lacks_is_no_misspelling(word):
    with pytest.raises(ValueError, match=f"unknown function '{word}'; known: "):
        parse_expression(f"{word}(1)", {})


def test_a_variable_may_share_its_name_with_a_function():
    phi = sp.Symbol("phi")
    assert float(parse_expression("phi(0)^2*phi", {"phi": phi}) / phi) == pytest.approx(0.15915494)
    with pytest.raises(ValueError, match=r"write gamma\*\(...\) for a product, or rename"):
        parse_expression("gamma(1 + 2)", {"gamma": sp.Symbol("gamma")})
