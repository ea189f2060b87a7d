"""The mean of a user's function of one normal variable."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hdverify.errors import Refusal, require_real
from hdverify.special import phi
from hdverify.theory.quadrature import Floats, normal_rule, panels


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
