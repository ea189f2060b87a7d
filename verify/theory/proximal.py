"""The proximal operator of a convex loss."""

import numpy as np
from numpy.typing import ArrayLike

from hdverify.calculus.numeric import Loss, loss_code
from hdverify.errors import Refusal, require_real
from hdverify.theory.quadrature import Floats, around

_DISTANCES = np.concatenate([np.arange(0.5, 48, 0.5), 2.0 ** np.arange(6, 64), [1e100, 1e300]])
_DISTANCES = np.append(16.0 ** np.arange(-13, 0), _DISTANCES)  # else tiny roots are bisected


def prox(x: ArrayLike, lam: float, *, loss: str = "logistic") -> Floats:
    """The v that minimises (x - v)^2 / (2 lam) + loss(v), for each x."""
    points = np.asarray(x, dtype=float)
    if not (np.abs(points) < 1e299).all():
        raise ValueError("x must be finite")
    v, _ = prox_and_slope(loss_code(loss), points.ravel(), require_real("lam", lam))
    return v.reshape(points.shape)[()]


def graph(loss: Loss, lam: float, v: Floats) -> tuple[Floats, Floats]:
    """Points (v, x) with prox(x) = v, in order. A kink has two: the ends of its range of x."""
    v = np.setdiff1d(v, [place for place, _, _ in loss.kinks])
    with np.errstate(all="ignore"):
        x = v + lam * loss.derivative(v)
    for place, left, right in loss.kinks:
        at = np.searchsorted(v, place)
        v = np.insert(v, at, [place, place])
        x = np.insert(x, at, [place + lam * left, place + lam * right])
    return v[~np.isnan(x)], x[~np.isnan(x)]


def prox_and_slope(loss: Loss, x: Floats, lam: float) -> tuple[Floats, Floats]:
    """v = prox(x), and the slope (x - v) / lam of the loss there.

    Newton's method on v + lam loss'(v) = x, inside a bracket: undamped, it can diverge.
    """
    table_v, table_x = graph(loss, lam, around({0.0, *loss.joints}, _DISTANCES))
    above = np.searchsorted(table_x, x).clip(1, len(table_x) - 1)
    low, high = table_v[above - 1], table_v[above]
    if (x < table_x[0]).any() or (x > table_x[-1]).any():
        raise Refusal("the loss's derivative overflows where its prox is needed")
    stuck = low == high  # at a kink
    done = stuck.copy()
    v, last = (low + high) / 2, high - low
    with np.errstate(all="ignore"):
        for _ in range(2200):
            excess = v + lam * loss.derivative(v) - x
            low, high = np.where(excess < 0, v, low), np.where(excess > 0, v, high)
            step = np.where(done, 0, excess / (1 + lam * loss.curvature(v)))
            small = np.abs(step) <= 1e-14 * np.abs(v) + 1e-16
            small |= np.abs(excess) <= 4e-16 * np.abs(x)
            trusted = (low <= v - step) & (v - step <= high) & (np.abs(step) <= last / 2)
            step = np.where(trusted | small, step, v - (low + high) / 2)
            v, last = v - step, np.where(small, np.inf, np.abs(step))
            done |= small | (high - low <= 4e-16 * np.abs(v))
            if done.all():
                gentle = ~stuck & (lam * loss.curvature(v) < 1)  # else v's rounding is magnified
                return v, np.where(gentle, loss.derivative(v), (x - v) / lam)
    raise Refusal("the prox of this loss cannot be computed: its derivative overflows")
