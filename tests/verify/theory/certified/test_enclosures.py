import math
from fractions import Fraction

import mpmath
import pytest
import sympy as sp
from flint import arb, ctx, fmpq

import hdverify as hv
from hdverify.symbolic.special_functions import Q, phi, sigmoid
from hdverify.theory.certified.enclosures import convex_minimum, evaluate, integral, outward

x = sp.Symbol("x", real=True)


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(160), mpmath.workdps(45):
        yield


def near(ball, value, error):
    return abs(ball - arb(mpmath.nstr(value, 45))) < error


def test_an_integral_past_nearby_poles_matches_mpmath():
    ball = integral(sigmoid(-100 * x) * phi(x) * Q(x - 1), x, 14, {}, arb(1e-30))
    exact = mpmath.quad(
        lambda w: mpmath.npdf(w) * mpmath.ncdf(1 - w) / (1 + mpmath.exp(100 * w)),
        [0, 0.01, 0.05, 0.2, 1, 14],
    )
    assert near(ball, exact, 1e-26)


@pytest.mark.parametrize(
    ("integrand", "exact"),
    [(sp.sqrt(x + 1), "14/3"), (abs(x - 1), "5/2"), (sp.sign(x - 1), "1")],
)
def test_an_integral_across_a_kink_is_enclosed(integrand, exact):
    ball = integral(integrand, x, 3, {}, arb(1e-20))
    assert ball.contains(arb(fmpq(exact))) and ball.rad() < 1e-15


def test_a_pole_on_the_path_gives_no_finite_ball():
    assert not integral(1 / (3 * x - 1), x, 1, {}, arb(1e-10)).is_finite()


def test_the_square_of_a_ball_around_zero_is_finite():
    assert evaluate(x**2, {x: arb(0, 1)}).contains(arb(0.5, 0.49))


def test_an_undefined_value_fails_both_comparisons():
    value = evaluate(sp.sqrt(x), {x: arb(-1)})
    assert not value > 0
    assert not value <= 0


@pytest.mark.parametrize("offset", [-0.049, -0.02, 0, 0.03, 0.049])
@pytest.mark.parametrize("f", [abs, lambda t: t * t, lambda t: t.exp() - t - 1])
def test_the_minimum_is_enclosed_from_an_inexact_minimiser(f, offset):
    least = convex_minimum(f, arb(offset), arb(0.11))
    assert least.contains(0)
    assert least.rad() < 0.1


def test_a_minimiser_outside_the_bracket_is_refused():
    with pytest.raises(hv.Refusal, match="bracketed"):
        convex_minimum(lambda t: t * t, arb(1), arb(0.1))


@pytest.mark.parametrize("n", [3, 7, 10, -3, -10, 10**30 + 1])
def test_floats_are_rounded_outward_and_no_further(n):
    low, high = outward(1 / arb(n))
    assert Fraction(low) < Fraction(1, n) < Fraction(high)
    assert high == math.nextafter(low, math.inf)
