"""What the theory needs of a loss, a link or a feature rule, tested in high precision."""

from collections.abc import Iterable
from fractions import Fraction

import mpmath
import sympy as sp

from hdverify.calculus.derivation.pieces import Pieces
from hdverify.symbolic.special_functions import elementary

DIGITS = 80
NOISE = mpmath.mpf("1e-50")
COARSE = [Fraction(k) for k in range(-10, 11)]
FINE = [Fraction(k, 50) for k in range(-500, 501)] + [
    sign * Fraction(digit) * Fraction(10) ** power
    for sign in (-1, 1)
    for power in (-6, -5, -4, -3, 1, 2)
    for digit in range(1, 10)
]


def require_convex(loss: Pieces) -> None:
    """Refuse the loss, with a witness, if some point of a grid lies above a chord."""
    with mpmath.workdps(DIGITS):
        for grid in (COARSE, FINE):
            points = _tabulate(loss, grid)
            for (a, fa), (b, fb), (c, fc) in zip(points, points[1:], points[2:], strict=False):
                chord = fa + (fc - fa) * (b - a) / (c - a)
                if fb - chord > NOISE * (1 + abs(fb)):
                    raise ValueError(
                        f"it is not convex: at t = {float(b):g} it is {mpmath.nstr(fb, 12)}, above "
                        f"the {mpmath.nstr(chord, 12)} of its chord from t = {float(a):g} to "
                        f"{float(c):g}"
                    )


def require_probability(link: Pieces) -> None:
    with mpmath.workdps(DIGITS):
        for x, value in _tabulate(link, COARSE) + _tabulate(link, FINE):
            if not -NOISE <= value <= 1 + NOISE:
                raise ValueError(f"it is no probability: {mpmath.nstr(value, 6)} at t = {x}")


def tail(loss: Pieces) -> str:
    """How a convex loss behaves at large margins, which decides the fit without a ridge.

    rising: it grows again. flat: it reaches its minimum and stays there.
    light: it falls for ever, but faster than any power, so that descent on separable data
    tends to the maximum margin. heavy: it falls more slowly towards a bound.
    useless: it does not reward a positive margin, or has no lower bound.
    """
    t, form = loss.variable, elementary(loss.forms[-1])
    with mpmath.workdps(DIGITS):
        if loss.diff().in_mpmath()(NOISE) >= 0:
            return "useless"
    slope = form.diff(t)
    if slope.equals(0):
        return "flat"
    final_slope = slope.limit(t, sp.oo)
    if final_slope.is_extended_positive:
        return "rising"
    if final_slope != 0 or not form.limit(t, sp.oo).is_finite:
        return "useless"
    return "light" if (-t * slope.diff(t) / slope).limit(t, sp.oo) == sp.oo else "heavy"


def bottom(slope: Pieces) -> tuple[sp.Expr, sp.Expr] | None:
    """The ends of the interval on which a convex loss with this derivative is least, if it is."""
    ends = [-sp.oo, *slope.joints, sp.oo]
    if flat := [i for i, form in enumerate(slope.forms) if elementary(form).equals(0)]:
        return ends[flat[0]], ends[flat[-1] + 1]
    first, last = (elementary(slope.forms[i]).limit(slope.variable, ends[i]) for i in (0, -1))
    if not (first.is_extended_negative and last.is_extended_positive):
        return None
    with mpmath.workdps(DIGITS):
        at, low, high = slope.in_mpmath(), -mpmath.e, +mpmath.pi
        while at(low) > 0 or at(high) < 0:
            low, high = 2 * low, 2 * high
        while high - low > NOISE * (1 + abs(low)):
            middle = low + (high - low) / mpmath.phi  # never a joint, where a form may be singular
            low, high = (middle, high) if at(middle) < 0 else (low, middle)
        least = sp.Float(mpmath.chop(low, 1e-40))
    return least, least


def _tabulate(function: Pieces, grid: Iterable[Fraction]) -> list[tuple[mpmath.mpf, mpmath.mpf]]:
    points = {mpmath.mpf(x.numerator) / x.denominator for x in grid}
    for joint in function.joints:
        points |= {mpmath.mpf(joint.evalf(20)) + step * mpmath.mpf(2) ** -12 for step in (-1, 1)}
    evaluate, table = function.in_mpmath(), []
    for x in sorted(points):
        try:
            value = mpmath.mpmathify(evaluate(x))
        except (ZeroDivisionError, TypeError):  # mpmath's Q refuses a complex argument
            value = mpmath.nan
        if not (isinstance(value, mpmath.mpf) and mpmath.isfinite(value)):
            raise ValueError(f"it is undefined at t = {float(x):g}")
        table.append((x, value))
    return table
