"""Gauss-Legendre panels against the normal density, split wherever an integrand turns sharply.

Gauss-Hermite rules are poor at kinks and at features much narrower than the density.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.special import phi

Floats = NDArray[np.float64]

ORDERS = (10, 16, 32, 64)  # nodes a panel. Each answer is checked with the next order.
ACCURACY = 1e-8  # relative, of everything that the theory returns
GRADED = np.geomspace(4.0**-10, 1, 11)  # breaks that close in on a point


@cache
def _legendre(order: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(order)


def panel_rule(breaks: Floats, order: int) -> tuple[Floats, Floats]:
    """Nodes and weights on the panels between breaks, which are sorted along the last axis."""
    nodes, weights = _legendre(order)
    half = np.diff(breaks)[..., None] / 2
    shape = (*breaks.shape[:-1], -1)
    points = breaks[..., :-1, None] + half * (nodes + 1)
    return points.reshape(shape), (half * weights).reshape(shape)


def normal_rule(breaks: Floats, order: int) -> tuple[Floats, Floats]:
    """The same, against the standard normal density."""
    z, weights = panel_rule(breaks, order)
    return z, weights * phi(z)


def panels(reach: float, width: float, extra: ArrayLike) -> Floats:
    """Breaks at most `width` apart on [-reach, reach], and those of `extra` that lie inside."""
    even = np.linspace(-reach, reach, 2 * int(np.ceil(reach / width)) + 1)
    extra = np.ravel(extra)
    return np.unique(np.concatenate([even, extra[np.abs(extra) < reach]]))


def around(centres: Iterable[float], distances: Floats) -> Floats:
    """The centres, and the points at these distances on both sides of each."""
    return np.add.outer(list(centres), np.concatenate([-distances, [0], distances])).ravel()
