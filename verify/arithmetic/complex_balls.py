"""The arithmetic in which flint's integrator runs an integrand."""

import operator

from flint import acb, arb, fmpq

from hdverify.language.functions import Function


class ComplexBalls:
    """Each function's continuation off the real line, as flint's integrator needs it.

    When `analytic` is set, a ball that touches a kink or a branch cut must give NaN.
    """

    add = staticmethod(operator.add)
    multiply = staticmethod(operator.mul)
    number = acb

    def __init__(self, analytic: bool) -> None:
        self.analytic = analytic

    def unknown(self) -> acb:
        return acb(arb.nan())

    def rational_power(self, k: fmpq, x: acb) -> acb:
        return x**k.p if k.q == 1 else self.power(x, acb(k))

    def power(self, x: acb, y: acb) -> acb:
        if not self.analytic and x.contains(0) and y.imag == 0 and y.real > 0:
            size = x.abs_upper() ** y.real
            return acb(arb(0, size.abs_upper()), arb(0, size.abs_upper()))
        return x.pow(y, analytic=self.analytic)

    def call(self, function: Function, *arguments: acb) -> acb:
        if function.name in ("sigmoid", "softplus") and arguments[0].imag == 0:
            x = arguments[0].real  # by its ends, as the formula is of no use on a wide ball
            return acb(arb(function.at(x.lower())).union(arb(function.at(x.upper()))))
        if function.analytic == "ball":
            assert function.ball
            return acb(function.ball(*arguments))
        return function.analytic(*arguments, self.analytic) if function.analytic else self.unknown()
