"""The values of those functions that flint lacks, or computes too roughly.

A function whose name ends in `corners` takes an interval for each argument. It gives values whose
hull holds all others, or none if it knows of none.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from flint import acb, arb, ctx, fmpq, fmpz

Number: TypeAlias = fmpq | arb
Interval: TypeAlias = tuple[Number, Number]

TOP, BOTTOM = arb.pos_inf(), arb.neg_inf()  # told apart by identity, and never computed with
MAX_ORDER = 1000  # of polygamma
MAX_TERMS = 2000  # of a series
EXACT_BITS = 3300  # of a binomial coefficient that is worked out


def exact_if_possible(x: arb) -> Number:
    """A ball of no radius, such as exp(0), as a fraction."""
    return x.fmpq() if x.is_exact() and (x.is_zero() or 1e-9 < abs(x) < 1e18) else x


def maximum(x: Number, y: Number) -> Number:
    return x if x >= y else y if y >= x else arb(x).max(y)


def minimum(x: Number, y: Number) -> Number:
    return x if x <= y else y if y <= x else arb(x).min(y)


def floor(x: Number) -> Number:
    return fmpq(x.floor()) if isinstance(x, fmpq) else exact_if_possible(x.floor())


def gamma(x: Number) -> Number:
    if isinstance(x, fmpq) and x.q == 1 and 0 < x <= 1000:
        return fmpq(fmpz.fac_ui(int(x.p) - 1))
    return arb(x).gamma()


def erfc(x: Any) -> Any:
    """Far out, arb gives only a bound. The asymptotic series errs by less than its next term."""
    if not (isinstance(x, arb) and x > 2**16):
        return x.erfc()
    total, term, k = arb(0), arb(1), 0
    while term.abs_upper() > arb(2) ** -ctx.prec and k < 1000:
        total, term, k = total + term, -term * (2 * k + 1) / (2 * x * x), k + 1
    return (total + arb(0, term.abs_upper())) * (-x * x).exp() / (x * arb.pi().sqrt())


def sigmoid(x: Any) -> Any:
    """Either form is exact. A wide ball stays finite in the one whose exponential is small."""
    if x.real.mid() >= 0:
        return 1 / (1 + (-x).exp())
    small = x.exp()
    return small / (1 + small)


def softplus(x: Any, log1p: Callable[[Any], Any] = arb.log1p) -> Any:
    return x + log1p((-x).exp()) if x.real.mid() > 0 else log1p(x.exp())


def owens_t(h: arb, a: arb) -> arb:
    with ctx.workprec(min(ctx.prec, 256)):
        decay = -h * h / 2
        area = acb.integral(lambda x, _: (decay * x * x).exp() / (1 + x * x), 0, a, eval_limit=3000)
        return area.real * decay.exp() / (2 * arb.pi())


def owens_t_corners(h: Interval, a: Interval) -> list[Number]:
    """T rises with a, and shrinks toward zero as |h| grows."""
    if not all(arb(end).is_finite() for end in (*h, *a)):
        return []
    sizes = [*h] if h[0] >= 0 or h[1] <= 0 else [*h, fmpq(0)]
    return [exact_if_possible(owens_t(arb(x), arb(y))) for x in sizes for y in a]


def valley_corners(f: Callable[[Number], Number], x: Interval) -> list[Number]:
    """Of gamma or its logarithm, which fall from infinity at 0 and rise after digamma's zero."""
    if not x[0] >= 0:
        return []
    turn = arb("1.46163214496836234126265954232572132846819620400644635", "1e-50")
    ends = [f(x[0]) if x[0] > 0 else TOP, TOP if x[1] is TOP else f(x[1])]
    ends += [] if x[1] < turn or x[0] > turn else [f(turn)]
    return [exact_if_possible(end) if isinstance(end, arb) else end for end in ends]


def loggamma(x: Number) -> arb:
    return arb(x).lgamma()


def polygamma(n: Any, x: Any) -> Any:
    if not (n.real.is_integer() and 0 <= n.real <= MAX_ORDER and x.real > -MAX_ORDER):
        return arb.nan()
    if n == 0:
        return x.digamma()
    return x.polygamma(n) if isinstance(x, acb) else acb(x).polygamma(n).real


def polygamma_corners(n: Interval, x: Interval) -> list[Number]:
    """It is monotone to the right of its poles."""
    if not (isinstance(n[0], fmpq) and n[0] == n[1] and x[0] >= 0):
        return []
    at_zero, far = TOP if n[0].p % 2 else BOTTOM, fmpq(0) if n[0] else TOP
    low, high = (polygamma(arb(n[0]), arb(end)) for end in x)
    return [low if x[0] > 0 else at_zero, far if x[1] is TOP else high]


def binomial(n: Any, k: Any) -> Any:
    """gamma(n + 1) / (gamma(k + 1) gamma(n - k + 1)), which is 0 at a pole of the divisor."""
    if isinstance(n, fmpq) and n.q == 1 and n < 0:
        return arb.nan()
    if (
        isinstance(n, fmpq)
        and isinstance(k, fmpq)
        and (whole := [j for j in (k, n - k) if j.q == 1])
    ):
        j = int(min(whole).p)
        if j < 0 or min(j * n.height_bits(), n if n.q == 1 else TOP) <= EXACT_BITS:
            return math.prod(((n - i) / (i + 1) for i in range(j)), start=fmpq(int(j >= 0)))
    a, b, c = (arb(x) if isinstance(x, fmpq) else x for x in (n + 1, k + 1, n - k + 1))
    return a.gamma() * b.rgamma() * c.rgamma()


def quantile(p: Number) -> Number:
    """Of the standard normal law, by way of the smaller tail."""
    side, tail = (1, 1 - p) if 2 * p > 1 else (-1, p)
    if not 0 < tail < 1:
        return arb.nan()
    return exact_if_possible(side * arb(2).sqrt() * arb(2 * tail).erfcinv())


def incomplete_gamma(a: arb, x: arb, *, upper: bool) -> arb:
    """The regularised function, by way of the smaller tail.

    For the lower tail or a large shape, flint may take minutes. The series are cut short, with
    the rest bounded by a geometric series.
    """
    if not (a > 0 and x >= 0 and a.is_finite() and x.is_finite()):
        return arb.nan()
    if x == 0:
        return arb(int(upper))
    beyond = x > a
    if beyond and a < 1000:
        tail = x.gamma_upper(a, regularized=1)
    else:
        total, term, small = arb(0), arb(1), arb(2) ** -ctx.prec
        for n in range(1, MAX_TERMS):
            ratio = (a - n) / x if beyond else x / (a + n)
            if abs(term) < small or n == MAX_TERMS - 1 or (a > 1e6 and abs(ratio) > 0.99):
                break
            total, term = total + term, term * ratio
        if not abs(ratio) < 1:
            return arb(0.5, 0.5)
        total += term.union(term / (1 - abs(ratio))).union(arb(0))
        power = a - 1 if beyond else a
        tail = total * (power * x.log() - x - (power + 1).lgamma()).exp()
    return tail if beyond == upper else 1 - tail


def complex_gamma_tail(a: acb, z: acb, _: bool, *, upper: bool) -> acb:
    """Right of its branch cut, and for a shape at which flint is quick."""
    if not (z.real > 0 and 0 < a.real < 500):
        return acb(arb.nan())
    return (z.gamma_upper if upper else z.gamma_lower)(a, regularized=1)
