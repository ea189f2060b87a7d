"""The least hinge loss of a band in a few dimensions, with a certificate for the whole sum.

The ellipsoid method needs only tangents, which a band gives however many samples it stands for.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from hdverify.solvers.tall.band import Band, Floats

ACCURACY = 1e-13  # of the loss, relative, at which the cuts stop
_FEW_ROWS = 200  # below it, narrowing a band costs more than it saves


@dataclass(frozen=True)
class Feasible:
    """|w|_1 <= radius and, if `unit`, |w|_2 <= 1: (II.6) or (IV.2)."""

    radius: float
    unit: bool

    def violated(self, w: Floats) -> tuple[float, Floats] | None:
        """(b, v) such that <v, .> <= b on the set but not at w. None if w is in the set."""
        if np.abs(w).sum() > self.radius:
            return self.radius, np.sign(w)
        if self.unit and w @ w > 1:
            return 1.0, w / math.sqrt(w @ w)
        return None


@dataclass(frozen=True)
class Minimum:
    """A feasible w, the band's value there, and a lower bound of the whole sum on the whole set."""

    w: Floats
    value: float
    bound: float

    @property
    def gap(self) -> float:
        """The duality gap, relative to the value or to 1 if that is larger."""
        return abs(self.value - self.bound) / max(self.value, 1)


def minimise(band: Band, feasible: Feasible, centre: Floats, reach: float) -> Minimum:
    """Search within `reach` of a feasible `centre`. If that is too little, a gap remains."""
    d = len(centre)
    w, axes, local = centre, reach * np.eye(d), band
    best, least, cuts = centre, math.inf, []
    stretch, squeeze = d / math.sqrt(d * d - 1), 1 - math.sqrt((d - 1) / (d + 1))
    for step in range(100 * d * (d + 1)):
        if step % (2 * d) == 0 and len(local.rows) > _FEW_ROWS:
            local = local.narrowed(w, 2 * float(np.linalg.norm(axes)))
        # A cut is (1, n, S) for loss >= n - <S, w>, or (0, -b, -v) for 0 >= <v, w> - b.
        if (wall := feasible.violated(w)) is not None:
            offset, downhill = -wall[0], -wall[1]
        else:
            offset, downhill = local.tangent(w)
            if (value := float(offset - downhill @ w)) <= least:
                best, least = w, value
        cuts.append([wall is None, offset, *downhill])
        along = downhill @ axes
        fall = math.sqrt(along @ along)  # the most that this cut falls on the ellipsoid
        if fall == 0 or (wall is None and fall <= ACCURACY * max(least, 1)):
            break
        move = axes @ along / fall
        w = w + move / (d + 1)
        axes = stretch * (axes - squeeze * np.outer(move, along / fall))
    count, total = band.tangent(best)
    bound = _lower_bound(np.array(cuts), best, least, feasible.radius)
    return Minimum(best, float(count - total @ best), bound)


def _lower_bound(cuts: Floats, w: Floats, value: float, radius: float) -> float:
    """Weak duality, for multipliers that mix the cuts so that their slopes cancel near w.

    A tangent counts each sample 0 or 1 times, so a mean of tangents gives each sample of the
    whole problem a multiplier in [0, 1]. Any mixture gives a valid bound, and a good one is tight.
    """
    is_tangent, offsets, slopes = cuts[:, 0], cuts[:, 1], cuts[:, 2:]
    slack = is_tangent * value - offsets + slopes @ w
    system = np.vstack([is_tangent * max(value, 1), slack, radius * slopes.T])
    sizes = np.linalg.norm(system, axis=0)
    weights = optimize.nnls(system / sizes, np.eye(len(system))[0], maxiter=10**4)[0] / sizes
    weights /= weights @ is_tangent
    return max(float(weights @ offsets - radius * np.abs(weights @ slopes).max()), 0.0)
