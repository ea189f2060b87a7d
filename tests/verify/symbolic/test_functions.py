import mpmath
import pytest
import sympy as sp
from scipy import special

from hdverify.symbolic.special_functions import Phi, Q, owens_t, phi, sigmoid, softplus

x, y = sp.symbols("x y", real=True)


@pytest.mark.parametrize("value", [-1000, -9, sp.Rational(1, 3), 40, 10**6])
@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (Q, lambda z: mpmath.ncdf(-z)),
        (Phi, mpmath.ncdf),
        (phi, mpmath.npdf),
        (sigmoid, mpmath.sigmoid),
        (softplus, lambda z: mpmath.log1p(mpmath.exp(z))),
    ],
)
def test_values_keep_their_relative_accuracy_in_the_tails(function, reference, value):
    with mpmath.workdps(60):
        found = mpmath.mpf(function(sp.S(value)).evalf(30))
        assert abs(found / reference(mpmath.mpf(sp.N(value, 60))) - 1) < 1e-28


@pytest.mark.parametrize("h", [-2, 0, 0.25, 6])
@pytest.mark.parametrize("a", [-1e4, -0.5, 0, 3])
def test_owens_t_matches_scipy(h, a):
    value = owens_t(sp.Rational(h), sp.Rational(a)).evalf()
    assert float(value) == pytest.approx(special.owens_t(h, a), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    "call", [Q(x), phi(x), sigmoid(x), softplus(x), owens_t(x, y), owens_t(y, x)]
)
def test_derivatives_match_difference_quotients(call):
    call, at, step = call.subs(y, sp.Rational(-3, 2)), sp.Rational(7, 10), sp.Rational(1, 10**8)
    rise = call.subs(x, at + step).evalf(30) - call.subs(x, at - step).evalf(30)
    assert float(call.diff(x).subs(x, at)) == pytest.approx(float(rise / (2 * step)), rel=1e-12)


p = sp.Symbol("p", positive=True)


@pytest.mark.parametrize(
    ("expression", "point", "expected"),
    [
        (phi(p) / (p * Q(p)), sp.oo, 1),
        (Q(p), sp.oo, 0),
        (Phi(p), sp.oo, 1),
        (p**3 * phi(p), sp.oo, 0),
        (sp.log(Q(p)) / p**2, sp.oo, -sp.S.Half),
        (p * (phi(p) / Q(p) - p), sp.oo, 1),
        (softplus(p) - p, sp.oo, 0),
        (softplus(p) / p, sp.oo, 1),
        (sp.exp(p) * softplus(-p), sp.oo, 1),
        (sp.exp(p) * sigmoid(-p), sp.oo, 1),
        (1 / Q(p), sp.oo, sp.oo),
        (Q(1 / p) / (p * phi(1 / p)), 0, 1),
        ((Phi(p) - sp.S.Half) / p, 0, 1 / sp.sqrt(2 * sp.pi)),
        ((softplus(p) - sp.log(2) - p / 2) / p**2, 0, sp.Rational(1, 8)),
        (sigmoid(1 / p), 0, 1),
        (owens_t(1, p) / p, 0, sp.exp(-sp.S.Half) / (2 * sp.pi)),
        (owens_t(p, 2), sp.oo, 0),
        (owens_t(1, p), sp.oo, Q(sp.S.One) / 2),
    ],
    ids=str,
)
def test_limits(expression, point, expected):
    found = sp.limit(expression, p, point)
    assert found == expected or abs((found - expected).evalf(30)) < 1e-25


@pytest.mark.parametrize(
    ("expression", "point", "near", "error"),
    [
        (Q(x), 0, 0.01, 1e-9),
        (phi(x), 1, 1.01, 1e-7),
        (softplus(x), 0, 0.01, 1e-9),
        (sigmoid(2 * x + 1), 0, 0.01, 1e-7),
        (owens_t(1, x), 0, 0.01, 1e-9),
        ((Q(p) / phi(p)).rewrite(sp.erfc), sp.oo, 100, 1e-9),
        (softplus(p), sp.oo, 100, 1e-9),
    ],
    ids=str,
)
def test_series(expression, point, near, error):
    (symbol,) = expression.free_symbols
    polynomial = sp.series(expression, symbol, point, 4).removeO()
    assert abs(float(polynomial.subs(symbol, near) - expression.subs(symbol, near))) < error


def test_digits_survive_an_argument_that_sympy_rounds_to_zero():
    argument = sp.exp(50) * sp.log(1 + sp.exp(-50))  # 1, to 21 digits
    assert float(Q(argument).evalf(15)) == pytest.approx(special.ndtr(-1), rel=1e-14)
    assert Q(sp.Float(0.5)) == pytest.approx(special.ndtr(-0.5), rel=1e-14)
