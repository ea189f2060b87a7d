"""Brent's method. Importing `scipy.optimize` for it would take longer than most predictions."""

import math
from collections.abc import Callable


def root_between(
    f: Callable[[float], float], a: float, b: float, *, xtol: float, rtol: float = 1e-15
) -> float:
    """A point x within xtol + rtol |x| of one where f changes sign, as it must from a to b."""

    def at(x: float) -> tuple[float, float]:
        if math.isnan(value := float(f(x))):
            raise ValueError(f"the search for a root met NaN at {x:g}")
        return float(x), value

    (a, fa), (b, fb) = at(a), at(b)
    if min(fa, fb) > 0 or max(fa, fb) < 0:
        raise ValueError(f"the search for a root found no change of sign from {a:g} to {b:g}")
    c, fc = a, fa  # b is the best point, a the one before it, and the root lies between b and c
    step = earlier = b - a
    while True:
        if abs(fc) < abs(fb):
            (a, fa), (b, fb), (c, fc) = (b, fb), (c, fc), (b, fb)
        least, half = max((xtol + rtol * abs(b)) / 2, math.ulp(b)), (c - b) / 2
        if fb == 0 or abs(half) < least:
            return b
        guess = math.inf
        if abs(earlier) > least and abs(fb) < abs(fa):
            guess = fb / (fb - fa) * (a - b)  # the secant, and with three points a parabola in f
            if fa != fc:
                guess += fa / (fa - fc) * (fb / (fb - fc) * (c - b) - guess)
        trusted = guess / half >= 0 and 2 * abs(guess) < min(abs(earlier), 3 * abs(half) - least)
        earlier, step = (step, guess) if trusted else (half, half)
        (a, fa), (b, fb) = (b, fb), at(b + math.copysign(max(abs(step), least), half))
        if (fb > 0) == (fc > 0):
            c, fc = a, fa
            step = earlier = b - a
