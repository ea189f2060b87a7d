"""Expectations without a closed form, as balls.

A quick value comes from `quadrature`. To confirm it, one normal is integrated again with a
rigorous error by flint. With two or three, the error remains an estimate.
"""

import math

from flint import arb, ctx, fmpq

from hdverify.arithmetic.extrema import extremum_at
from hdverify.arithmetic.improper import QUICK_BITS, integrated
from hdverify.arithmetic.intervals import TOP, Intervals
from hdverify.arithmetic.programs import Integral
from hdverify.arithmetic.quadrature import Rule
from hdverify.arithmetic.scalars import Scalars, decides
from hdverify.arithmetic.summation import summed
from hdverify.language.functions import FUNCTIONS, Number

_REACHES = (9, 16, 36)  # beyond the last, the density underflows


class Values(Scalars):
    """`Scalars` with expectations. `estimated` turns true once an error is only an estimate."""

    integral, sum = integrated, summed
    minimum = maximum = prox = extremum_at

    def __init__(self) -> None:
        self.estimated = False
        self.work = 0

    def mean(self, integral: Integral, *parameters: Number) -> arb:
        values = dict(zip(integral.variables, parameters, strict=True))
        careful = ctx.prec > QUICK_BITS
        if careful and len(integral.normals) == 1:
            ball = self.enclosure(integral, values)
            if ball.rad() < 1e-15 * max(ball.abs_lower(), arb(1)):
                return ball
        self.estimated = True
        return self._estimate(integral, values, careful=careful)

    def _estimate(self, integral: Integral, values: dict, *, careful: bool) -> arb:
        floats = {name: float(arb(value)) for name, value in values.items()}
        if not all(_fits_a_float(value) for value in values.values()):
            return arb.nan()
        fineness = 2 if careful else 1
        for reach in _REACHES:
            rule = Rule(integral, floats, reach, fineness)
            outside = self._tail(integral, values, reach)
            self.work += 300 + rule.nodes * integral.integrand.cost // 250
            if outside < 1e-13 * rule.mass:
                break
        coarse = Rule(integral, floats, reach, 0.7 * fineness)
        floor = 1e-12 if len(integral.normals) == 1 else 1e-7
        error = 20 * abs(rule.value - coarse.value) + floor * rule.mass + 1e-280
        if not math.isfinite(error):
            return arb.nan()
        if careful and self._missed_a_kink(integral, values, rule):
            return arb.nan()
        return arb(rule.value, error) + arb(0, outside)

    def _missed_a_kink(self, integral: Integral, values: dict, rule: Rule) -> bool:
        """Whether a kink may enclose a region so small that no node fell in it."""
        spans = integral.kinks.run(Intervals(), _cube(integral, values, fmpq(_REACHES[0])))
        return any(
            len(rule.sides[index]) == 1 and not (decides(span, ">=") or span[1] <= 0)
            for index, span in enumerate(spans)
        )

    def enclosure(self, integral: Integral, values: dict) -> arb:
        """A mean over one normal, as an integral against its density."""
        line = integral.on_the_line
        return arb(integrated(self, line, *(values[name] for name in line.variables)))

    def _tail(self, integral: Integral, values: dict, reach: int) -> arb:
        """A bound on the integral outside a cube, summed over shells.

        The integrand is known to grow more slowly than the density falls, and the shells go on
        until both are far beyond the range of floats.
        """
        total, inner = arb(0), fmpq(reach)
        while inner < (2**40 if ctx.prec > QUICK_BITS else 200):
            outer = inner * (fmpq(4, 3) if inner < 50 else 4)
            span = integral.integrand.run(Intervals(), _cube(integral, values, outer))[0]
            size = Intervals().absolute(span)[1]
            if size is TOP:
                return TOP
            total += size * 2 * len(integral.normals) * FUNCTIONS["Q"].at(inner)
            self.work += 3 * integral.integrand.cost
            inner = outer
        return (total + FUNCTIONS["Q"].at(inner)).abs_upper()  # never exactly zero


def _fits_a_float(value: Number) -> bool:
    ball = arb(value)
    return ball == 0 or (1e-150 < abs(ball) < 1e150 and ball.rel_accuracy_bits() >= 36)


def _cube(integral: Integral, values: dict, reach: fmpq) -> dict:
    points = {name: (value, value) for name, value in values.items()}
    return points | dict.fromkeys(integral.normals, (-reach, reach))
