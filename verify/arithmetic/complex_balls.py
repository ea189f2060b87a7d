"""The arithmetic in which flint's integrator runs an integrand."""

import operator

from flint import acb, arb, ctx, fmpq

from hdverify.arithmetic.programs import Binding
from hdverify.language.functions import Function

MAX_INNER = 300  # evaluations of the body of an inner binder


class ComplexBalls:
    """Each function's continuation off the real line, as flint's integrator needs it.

    When `analytic` is set, a ball that touches a kink or a branch cut must give NaN.
    `evaluations` counts those of the bodies of inner binders.
    """

    add = staticmethod(operator.add)
    multiply = staticmethod(operator.mul)
    number = acb

    def __init__(self, analytic: bool) -> None:
        self.analytic, self.evaluations = analytic, 0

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

    def integral(self, binding: Binding, *parameters: acb) -> acb:
        """It is analytic in its ends and parameters if its body is, all along a finite path."""
        values, ends = binding.at(self, parameters)

        def body(z: acb, analytic: bool) -> acb:
            inner = ComplexBalls(analytic or self.analytic)
            value = binding.body.run(inner, values | {binding.name: z})[0]
            self.evaluations += 1 + inner.evaluations
            return value

        if any(end is None for end in ends) or binding.term.args[0].has("integral", "sum"):
            return self.unknown()
        goal = arb(2) ** (10 - ctx.prec // 2)
        return acb.integral(body, *ends, rel_tol=goal, abs_tol=0, eval_limit=MAX_INNER)

    def sum(self, binding: Binding, *parameters: acb) -> acb:
        values, ends = binding.at(self, parameters)
        known = all(end is not None and end.is_exact() and abs(end) < MAX_INNER for end in ends)
        if not known or binding.term.args[0].has("integral", "sum"):
            return self.unknown()
        a, b = (int(end.real.unique_fmpz()) for end in ends)
        total = acb(0)
        for k in range(a, b + 1):
            self.evaluations += 1
            total += binding.body.run(self, values | {binding.name: acb(k)})[0]
        return total
