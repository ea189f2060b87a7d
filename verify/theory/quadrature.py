"""Gauss-Legendre panels against the normal density, split wherever an integrand turns sharply.

Gauss-Hermite rules are poor at kinks and at features much narrower than the density.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.errors import Refusal, require_real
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


def normal_mean(
    function: Callable[[Floats], Any], *, mean: float = 0, sd: float = 1, kinks: ArrayLike = ()
) -> float:
    """E function(mean + sd G), for a standard normal G, to 1e-11 of the mean absolute value.

    `function` takes an array. Panels are halved until two rules agree, which finds kinks and
    jumps; naming them in `kinks` is faster, and the only way to point out a narrow spike.
    """
    require_real("sd", sd)
    require_real("the size of the mean", abs(mean), least=0)
    breaks = panels(37, 0.5, (np.asarray(kinks, dtype=float) - mean) / sd)
    for _ in range(60):
        ends = np.column_stack([breaks[:-1], breaks[1:]])
        # The second rule includes the ends, and so sees a kink that lies outside the nodes.
        with np.errstate(all="ignore"):
            z, weights = normal_rule(ends, 16)
            terms = weights * function(mean + sd * z)
            error = np.abs(terms.sum(axis=1) - _lobatto(function, mean, sd, ends))
        size = np.abs(terms).sum()
        if not np.isfinite(size) or np.abs(terms[[0, -1]]).sum() > 1e-13 * size:
            raise Refusal("the function is undefined somewhere, or grows too fast to integrate")
        if error.sum() <= 1e-12 * size:
            return float(terms.sum())
        if len(breaks) > 100_000:
            break
        breaks = np.union1d(breaks, ends[~(error <= 1e-12 * size / len(error))].mean(axis=1))
    raise Refusal("the mean does not converge: the function is too rough, or singular")


def _lobatto(function: Callable[[Floats], Any], mean: float, sd: float, ends: Floats) -> Floats:
    """Each panel's integral by the 13-point Gauss-Lobatto rule, taken just inside its ends."""
    nodes, weights = _lobatto_rule()
    half = np.diff(ends) / 2
    z = ends[:, :1] + half * (nodes * (1 - 1e-13) + 1)
    return np.asarray((half * weights * phi(z) * function(mean + sd * z)).sum(axis=1))


@cache
def _lobatto_rule(points: int = 13) -> tuple[Floats, Floats]:
    legendre = np.polynomial.Legendre.basis(points - 1)
    nodes = np.concatenate([[-1], legendre.deriv().roots(), [1]])
    return nodes, 2 / (points * (points - 1) * legendre(nodes) ** 2)
