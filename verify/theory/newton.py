"""Newton's method for a few equations, each of which costs a quadrature."""

from collections.abc import Callable

import numpy as np

from hdverify.theory.quadrature import Floats

_NUDGE = 1e-6
_STALL = 1e-3


def newton(
    f: Callable[[Floats], Floats], x: Floats, inverse: Floats | None, tolerance: float
) -> tuple[Floats, Floats] | None:
    """A root of f and the inverse Jacobian near it, by damped steps, to about this tolerance.

    Broyden's update stands in for a new Jacobian for as long as each step gains a factor of 3,
    so that along a curve one Jacobian serves many points.
    """
    value, gain = f(x), 1.0
    for _ in range(60):
        if not np.isfinite(value).all():
            return None
        fresh, last = inverse is None, gain
        if inverse is None:
            jacobian = np.array([f(x + e) - value for e in _NUDGE * np.eye(len(x))]).T / _NUDGE
            if not np.isfinite(jacobian).all() or np.linalg.cond(jacobian) > 1e14:
                return None
            inverse = np.linalg.inv(jacobian)
        step = -inverse @ value
        size = np.abs(step).max()
        if size < tolerance * min(max(gain, 1), 30) or np.abs(value).max() < 2e-15:
            return x + step, inverse
        for damping in min(1, 2 / size) / 2.0 ** np.arange(8 if fresh else 1):
            trial = f(x + damping * step)
            if (gain := size / np.abs(inverse @ trial).max()) > 1:
                break
        else:
            if fresh:  # it may have reached the rounding of f
                return (x, inverse) if size < 1e-6 else None
            inverse = None
            continue
        if fresh and size > 2 and damping == 2 / size and gain - 1 < min(_STALL, (last - 1) / 4):
            return None  # the longest steps gain less and less: f levels off short of zero
        step, change = damping * step, inverse @ (trial - value)
        x, value = x + step, trial
        if size > _NUDGE / 10:  # over a shorter step, rounding would spoil the update
            inverse = inverse + np.outer(step - change, step @ inverse) / (step @ change)
        if gain < 3:
            inverse = None
    return None
