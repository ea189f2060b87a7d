"""Taylor models in one variable: a polynomial about the centre, and Lagrange's remainder.

The same program runs on power series twice: at the centre for the polynomial, and on the whole
range for the last coefficient.
"""

import operator

from flint import arb, arb_series, fmpq

from hdverify.arithmetic.intervals import LINE, Interval
from hdverify.arithmetic.programs import compiled, of_formula
from hdverify.language.functions import Function
from hdverify.language.ranges import Point
from hdverify.language.terms import Term

ORDER = 8  # flint's series have at most 10 terms, unless its `cap` is raised


class _NotSmooth(Exception):
    pass


class Series:
    """Truncated power series with balls for coefficients."""

    add = staticmethod(operator.add)
    multiply = staticmethod(operator.mul)

    def __init__(self, length: int) -> None:
        self.length = length

    def __getattr__(self, name: str) -> None:
        raise _NotSmooth  # binders and unknown derivatives

    def number(self, value: fmpq | arb) -> arb_series:
        return arb_series([value], prec=self.length)

    def rational_power(self, k: fmpq, x: arb_series) -> arb_series:
        if k.q > 1 or abs(k) > 64:
            return self.power(x, self.number(k))
        if k < 0 and not abs(x[0]) > 0:
            raise _NotSmooth
        result = x = x.inv() if k < 0 else x
        for bit in bin(abs(int(k.p)))[3:]:
            result = result * result * x if bit == "1" else result * result
        return result

    def power(self, x: arb_series, y: arb_series) -> arb_series:
        if not x[0] > 0:
            raise _NotSmooth
        return (y * x.log()).exp()

    def call(self, function: Function, *arguments: arb_series) -> arb_series:
        """f(u) is f(u(0)) plus the integral of f'(u) u', or else what f means."""
        if all(len(u) <= 1 for u in arguments) or self.length == 1:
            return self.number(function.at(*(u[0] for u in arguments)))
        moving = [(u, f) for u, f in zip(arguments, function.slopes, strict=True) if len(u) > 1]
        if function.branches or not all(slope for _, slope in moving):
            raise _NotSmooth
        if function.switch and not abs(_run(function.switch, arguments, 1)[0]) > 0:
            raise _NotSmooth
        if function.series:
            return getattr(arguments[0], function.series)()
        if function.meaning and function.name in function.slopes[0]:
            rest = _run(function.meaning, arguments, self.length).derivative()
        else:
            rest = sum(_run(f, arguments, self.length - 1) * u.derivative() for u, f in moving)
        return rest.integral() + self.number(function.at(*(u[0] for u in arguments)))


def _run(formula: str, arguments: tuple[arb_series, ...], length: int) -> arb_series:
    shorter = (arb_series(u.coeffs()[:length], prec=length) for u in arguments)
    return of_formula(formula).run(Series(length), dict(zip("xy", shorter, strict=False)))[0]


def taylor_enclosure(f: Term, name: str, low: fmpq, high: fmpq, others: Point) -> Interval:
    """The values of f as one variable runs over a range on which f is defined and continuous."""
    centre, radius = arb((low + high) / 2), arb((high - low) / 2)

    def coefficients(x: arb, length: int) -> arb_series:
        series = Series(length)
        values = {other: series.number(value) for other, value in others.items()}
        return compiled(f).run(series, values | {name: arb_series([x, 1], prec=length)})[0]

    try:
        whole = coefficients(centre + arb(0, radius.abs_upper()), ORDER + 1)
        near = coefficients(centre, ORDER)
    except _NotSmooth:
        return LINE
    terms = [near[k] * radius**k for k in range(ORDER)] + [whole[ORDER] * radius**ORDER]
    if whole.prec <= ORDER or near.prec < ORDER or not all(term.is_finite() for term in terms):
        return LINE
    below = sum(c.min(0) if k % 2 == 0 else -abs(c) for k, c in enumerate(terms) if k)
    above = sum(c.max(0) if k % 2 == 0 else abs(c) for k, c in enumerate(terms) if k)
    return (terms[0] + below).lower(), (terms[0] + above).upper()
