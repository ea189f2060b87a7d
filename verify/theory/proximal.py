"""The proximal operator of a convex loss."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from hdverify.calculus.numeric import Loss, loss_code
from hdverify.errors import Refusal, require_array, require_real
from hdverify.models.losses import CONSTRAINTS, LOSSES, REGRESSION_LOSSES
from hdverify.theory.quadrature import Floats, around

_BLOCK = 8192  # points whose Newton steps stay in the cache
_DISTANCES = (
    *(16.0**k for k in range(-13, 0)),  # else tiny roots are bisected
    *(k / 2 for k in range(1, 96)),
    *(2.0**k for k in range(6, 64)),
    1e100,
    1e300,
)


def prox(x: ArrayLike, lam: float, *, loss: str = "logistic") -> Floats:
    """The v that minimises (x - v)^2 / (2 `lam`) + loss(v), for each entry of `x`.

    `loss` is a name or a convex formula in t. "square" is the loss of a margin, (1 - t)^2.
    """
    points = require_array("x", x)
    if not (np.abs(points) < 1e299).all():
        raise ValueError("x must be below 1e299 in size")
    if isinstance(loss, str) and loss in CONSTRAINTS:
        raise ValueError(f"{loss!r} is a constraint, whose prox is a projection: use numpy.clip")
    code = loss_code(loss, regression=str(loss) in REGRESSION_LOSSES.keys() - LOSSES.keys())
    lam, blocks = (
        require_real("lam", lam),
        np.array_split(points.ravel(), 1 + points.size // _BLOCK),
    )
    v = np.concatenate([prox_and_slope(code, block, lam)[0] for block in blocks])
    return v.reshape(points.shape)[()]


def graph(loss: Loss, lam: float, distances: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Points (v, x) with prox(x) = v, in order, at these distances from where the loss turns."""
    v, slopes = _slopes(loss, distances)
    with np.errstate(over="ignore"):
        return v, v + lam * slopes


@lru_cache(maxsize=256)
def _slopes(loss: Loss, distances: tuple[float, ...]) -> tuple[Floats, Floats]:
    """A kink comes twice, with the slope on each side."""
    centres = {0.0, *loss.joints, *filter(np.isfinite, loss.bottom or ())}
    v = np.setdiff1d(around(centres, np.array(distances)), [place for place, _, _ in loss.kinks])
    with np.errstate(all="ignore"):
        slopes = loss.derivative(v)
    for place, left, right in loss.kinks:
        at = np.searchsorted(v, place)
        v, slopes = np.insert(v, at, [place, place]), np.insert(slopes, at, [left, right])
    return v[~np.isnan(slopes)], slopes[~np.isnan(slopes)]


def prox_and_slope(loss: Loss, x: Floats, lam: float) -> tuple[Floats, Floats, Floats]:
    """v = prox(x), and the loss's slope (x - v) / lam and curvature there, infinite at a kink.

    Newton's method on v + lam loss'(v) = x, inside a bracket: undamped, it can diverge.
    """
    table_v, table_x = graph(loss, lam, _DISTANCES)
    above = np.searchsorted(table_x, x).clip(1, len(table_x) - 1)
    low, high = table_v[above - 1], table_v[above]
    if (x < table_x[0]).any() or (x > table_x[-1]).any():
        raise Refusal("the loss's derivative overflows where its prox is needed")
    stuck = low == high  # at a kink
    done = stuck.copy()
    with np.errstate(all="ignore"):
        v, last = np.interp(x, table_x, table_v), high - low
        v = np.where((low < v) & (v < high), v, (low + high) / 2)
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
                curvature = np.where(stuck, np.inf, loss.curvature(v))
                gentle = lam * curvature < 1  # else v's rounding is magnified
                return v, np.where(gentle, loss.derivative(v), (x - v) / lam), curvature
    raise Refusal("the prox of this loss cannot be computed: its derivative overflows")
