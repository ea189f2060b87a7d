"""The definitions' expressions as balls: values, integrals, minima, and the way back to floats."""

import math
from collections.abc import Callable, Mapping

import sympy as sp
from flint import acb, arb

from hdverify.arithmetic.complex_balls import ComplexBalls
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars
from hdverify.errors import Refusal
from hdverify.symbolic.conversion import from_sympy

Values = Mapping[sp.Symbol, arb]
Enclosure = tuple[float, float]


def evaluate(expression: sp.Expr, values: Values) -> arb:
    """A ball that holds the expression's value at every point of the given balls.

    It is NaN, and so fails every comparison, where the expression is undefined or not real.
    """
    point = {symbol.name: ball for symbol, ball in values.items()}
    return arb(compiled(from_sympy(expression)).run(Scalars(), point)[0])


def integral(integrand: sp.Expr, variable: sp.Symbol, end: int, values: Values, goal: arb) -> arb:
    """A ball that holds the integral from 0 to `end`, at best with a radius near `goal`."""
    program = compiled(from_sympy(integrand))
    point = {symbol.name: acb(ball) for symbol, ball in values.items()}

    def function(z: acb, analytic: bool) -> acb:
        return program.run(ComplexBalls(analytic), point | {variable.name: z})[0]

    return acb.integral(function, 0, end, rel_tol=goal, abs_tol=goal).real


def convex_minimum(f: Callable[[arb], arb], near: arb, step: arb) -> arb:
    """A ball that holds the least value of a convex function, whose minimiser is `near`.

    If f is higher a step to either side, the minimiser lies between. On each half, f is above
    the continuation of the other half's chord, which falls by no more than that chord rose.
    """
    centre = f(near)
    left, right = f(near - step) - centre, f(near + step) - centre
    if not (left > 0 and right > 0):
        raise Refusal("a minimum could not be bracketed in ball arithmetic")
    return centre.union(centre - left.max(right))


def outward(ball: arb) -> Enclosure:
    """Floats on either side of a ball. `float` rounds to the nearest, which may be inward."""
    low, high = float(ball.lower()), float(ball.upper())
    return (
        low if low <= ball else math.nextafter(low, -math.inf),
        high if high >= ball else math.nextafter(high, math.inf),
    )
