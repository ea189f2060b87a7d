"""Limits against known values, and series against the functions that they stand for."""

import math
import random

import pytest
from flint import arb, ctx, fmpq

from hdverify.arithmetic.asymptotics import Asymptotics
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars
from hdverify.language.ranges import Range
from hdverify.language.reading import Reader
from hdverify.language.syntax import read_expression

BOX = {"a": Range(None, None), "b": Range(fmpq(0), None, open_low=True), "r": Range(0, fmpq(9, 10))}
POINT = {"a": fmpq(-3, 7), "b": fmpq(5, 3), "r": fmpq(1, 2)}


def read(text):
    return Reader("xabr").read(read_expression(text))


def value(term, **more):
    return arb(compiled(term).run(Scalars(), POINT | more)[0])


LIMITS = {
    "x*Q(x)/phi(x)": "1",
    "x*(phi(x)/Q(x) - x)": "1",
    "x^3*(phi(x)/Q(x) - x - 1/x)": "-2",
    "x*exp(x^2)*erfc(x)": "1/sqrt(pi)",
    "log(Q(x))/x^2": "-1/2",
    "Q(x + a/x)/Q(x)": "exp(-a)",
    "Q(a - x)": "1",
    "exp(-x^2/2 + x)/phi(x - 1)": "sqrt(2*pi*exp(1))",
    "(1 + a/x)^x": "exp(a)",
    "x*((1 + 1/x)^x - exp(1))": "-exp(1)/2",
    "x*(b^(1/x) - 1)": "log(b)",
    "cos(a/sqrt(x))^x": "exp(-a^2/2)",
    "sqrt(x^2 + a*x) - x": "a/2",
    "(3*x^2 + 1)/(2*x^2 - x)": "3/2",
    "x^a/2^x": "0",
    "x/2^floor(x)": "0",
    "x^9*r^x": "0",
    "4^x/2^(2*x)": "1",
    "(2^x + 3^x)^(1/x)": "3",
    "log(x)^5/x^b": "0",
    "1 + x^(-b) + 1/x": "1",
    "x^(1/x)": "1",
    "x*(1 - 1/x)*log(1 - 1/x)": "-1",
    "x^7*(sin(tan(1/x)) - tan(sin(1/x)))": "-1/30",
    "x*(pi/2 - atan(x))": "1",
    "sqrt(x)*acos(1 - 1/x)": "sqrt(2)",
    "exp(x)*softplus(-x)": "1",
    "softplus(b*x)/x": "b",
    "log(cosh(x)) - x": "-log(2)",
    "exp(2*x)*(1 - tanh(x))": "2",
    "sinh(x + a)/cosh(x)": "exp(a)",
    "factorial(x)/(sqrt(x)*(x/exp(1))^x)": "sqrt(2*pi)",
    "x*(loggamma(x) - (x - 1/2)*log(x) + x - log(2*pi)/2)": "1/12",
    "gamma(x + a)/(gamma(x)*x^a)": "1",
    "binomial(2*x, x)*sqrt(x)/4^x": "1/sqrt(pi)",
    "log(binomial(3*x, x))/x": "log(27/4)",
    "x*(log(x) - digamma(x))": "1/2",
    "x^2*(polygamma(1, x) - 1/x)": "1/2",
    "gamma(1/x) - x": "digamma(1)",
    "Phiinv(1/x)/sqrt(log(x))": "-sqrt(2)",
    "Phiinv(1 - 1/x)^2 - 2*log(x) + log(log(x))": "-log(4*pi)",
    "x*Phiinv(1/2 + 1/x)": "sqrt(2*pi)",
    "x*sin(x)*exp(-x)": "0",
    "(x + cos(x))/(x - sin(x))": "1",
    "exp(sin(x) - x)": "0",
    "abs(a*x + 1)/x": "abs(a)",
    "max(a, 1/x)": "max(a, 0)",
    "min(x, log(x))/log(x)": "1",
    "sqrt(r + 1/x)": "sqrt(r)",
    "sign(1/x)": "1",
    "floor(2 - 1/x)": "1",
    "floor(b*x)/x": "b",
    "log(log(x))": math.inf,
    "x/log(x)": math.inf,
    "x^2 - exp(b*x)": -math.inf,
    "Phiinv(1/x)": -math.inf,
    "x + sin(x)": math.inf,
    **dict.fromkeys(["sin(x)", "sin(pi*x)", "x*sin(x)", "x - floor(x)", "a*x", "x^a", "x^(-r)"]),
    **dict.fromkeys(["sign(a + 1/x)", "tanh(a*x)", "floor(a - 1/x)", "b^x", "1/(1 + r*x)"]),
    **dict.fromkeys(["exp(x*sin(x))", "binomial(x, floor(a))/x^floor(a)", "r^(1/x)"]),
}


@pytest.mark.parametrize("text", LIMITS)
def test_limits_are_right_or_not_given(text):
    found, expected = Asymptotics("x", BOX).tendency(read(text)), LIMITS[text]
    if isinstance(expected, str):
        assert abs(value(found) - value(read(expected))) < 1e-12
    else:
        assert (found and found.op == "infinity" and found.data * math.inf) == expected


def formula(rng, depth):
    """One that is defined for a large x."""
    if depth == 0:
        return rng.choice(["x", "(1/x)", "(1/x)", "(a/x)", "(b + 1/x)", "(-x)", "(1 - 2/x)", "a"])
    u, v = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    smooth = rng.choice(["exp", "Q", "atan", "tanh", "softplus", "erf", "sin", "abs", "cosh"])
    partial = rng.choice(["log", "sqrt", "loggamma", "digamma", "gamma"])
    return rng.choice(
        [f"({u} {op} {v})" for op in "+-**"]
        + [f"{smooth}({u})"] * 3
        + [f"{partial}(1/x + ({u})^2)", f"({u}/(1/x + ({v})^2))", f"max({u}, {v})"]
    )


@pytest.mark.parametrize("seed", range(2))
def test_limits_of_random_formulas_are_neared(seed):
    rng, compared = random.Random(seed), 0
    for _ in range(40):
        f = read(formula(rng, 3))
        for _ in range(2):  # and then the next coefficient
            if (found := Asymptotics("x", BOX).tendency(f)) is None:
                break
            with ctx.workprec(1000):
                far = value(f, x=fmpq(10**40))
                compared += far.is_finite()
                if found.op == "infinity":
                    assert not found.data * far < 3, f
                    break
                assert not abs(far - value(found)) > 1e-9, f
            f = (f - found) * read("x")
    assert compared > 35
