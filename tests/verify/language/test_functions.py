import mpmath
import pytest
import sympy as sp
from scipy import special

from hdverify.language.special_functions import Phi, Q, owens_t, phi, sigmoid, softplus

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
