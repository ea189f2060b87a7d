"""The error of the estimators of Kolleck and Vybíral, predicted. A heuristic, and not theirs.

The convex Gaussian min-max theorem suggests that the estimate w behaves like the projection of
(a + spread Z) / shrink onto its feasible set, for a standard normal Z. With the margin
omega = r (c |G| + c' H) of Lemma III.9, and the hinge's slope g = clip(1 - omega, 0, V) / V,

    drive = sqrt(2 / pi) E[g | G = 0]        spread = sqrt(E[g^2] / m) / drive
    V sqrt(m E[g^2]) = r E<Z, w>             shrink = r P(1 - V < omega < 1) / (V drive)

where c and c' are the means of (III.14) over Z. In 1-bit compressed sensing g is 1 and shrink 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hdverify import display
from hdverify.errors import Refusal, require_choice, require_number, require_whole
from hdverify.roots import root_between
from hdverify.special import phi
from hdverify.theory.quadrature import Floats, panel_rule
from hdverify.theory.sparse_signal import read_problem, require_scales
from hdverify.theory.sparse_weights import Estimates, NoisySignal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NONZEROS = 10**5
MAX_SIZE = 10**15  # of d and m
FLOOR = 1e-9  # of spread and shrink: below it the projection's direction no longer changes
TOLERANCE = 1e-3  # relative, of the fixed point
REACH = 200  # the longest step in a logarithm
MARKS = np.array([-9.0, -3, 0, 3, 6, 9])  # the ends of panels, in standard deviations


@dataclass(frozen=True, repr=False)
class SparsePrediction(display.Tabular):
    """The predicted means of `error`, `c` and `c_perp`, the fields of a `SparseSimulation`."""

    error: float
    c: float
    c_perp: float

    def plot(self, ax: "Axes | None" = None, *, field: str = "error", **style: Any) -> "Axes":
        """One field as a vertical line, to go on a simulation's histogram."""
        require_choice("field", field, list(vars(self)))
        ax = display.labelled(ax, field, "trials")
        ax.axvline(getattr(self, field), **{"color": "k", "label": "predicted mean", **style})
        return display.with_legend(ax)


def predict_sparse(
    a: ArrayLike,
    *,
    m: float = 400,
    r: float = 0.75,
    radius: float | None = None,
    estimator: str = "l1",
    d: int | None = None,
) -> SparsePrediction:
    """The `SparsePrediction`: a heuristic for the mean outcome of `simulate_sparse`.

    `Refusal` is raised where the hinge loss reaches zero, for the minimiser is not unique there.

    a, r, radius, estimator: as in `simulate_sparse`. `a` has up to 1e5 nonzero entries.
    m: the number of samples, up to 1e15, or `math.inf` for the limit.
    d: pads `a` with zeros to this dimension, up to 1e15.
    """
    signal, radius = read_problem(a, radius, estimator)
    support = np.sort(np.abs(signal[signal != 0]))
    d = len(signal) if d is None else require_whole("d", d, least=len(signal))
    if max(d, 1 if require_number("m", m) == math.inf else require_whole("m", m)) > MAX_SIZE:
        raise ValueError(f"d and m must be at most {MAX_SIZE:.0e}, or m infinite")
    if len(support) > MAX_NONZEROS:
        raise ValueError(f"a has {len(support):,} nonzero entries; the limit is {MAX_NONZEROS:,}")
    require_scales(r, radius)

    noisy = _noisy(support.tobytes(), d - len(support), radius, estimator != "l1")
    spread = max(math.sqrt(math.pi / (2 * m)), FLOOR)
    w = noisy.project(spread, FLOOR) if estimator == "one-bit" else _solve(noisy, spread, m, r)
    errors = 2 * np.sin(np.arctan2(w.c_perp, w.c) / 2)
    return SparsePrediction(float(errors.mean()), float(w.c.mean()), float(w.c_perp.mean()))


@lru_cache(maxsize=1)
def _noisy(support: bytes, zeros: int, radius: float, l2: bool) -> NoisySignal:
    """The draws are the same along a curve in m or r."""
    return NoisySignal(np.frombuffer(support), zeros, radius=radius, l2=l2)


def _solve(noisy: NoisySignal, spread: float, m: float, r: float) -> Estimates:
    """Solve for the logarithms of spread and shrink, by one bracketed search inside another.

    Plain iteration stalls at large r, where the loss barely depends on the length of w.
    """
    log_spread = math.log(spread)

    @cache
    def residuals(*logs: float) -> Floats:
        wanted, _ = _respond(noisy.project(*np.exp(logs)), m, r)
        return np.log(np.maximum(wanted, FLOOR)) - logs

    def shrink_residual(log_shrink: float) -> float:
        nonlocal log_spread
        log_spread = _root(lambda x: residuals(x, log_shrink)[0], log_spread, TOLERANCE / (1 + r))
        return residuals(log_spread, log_shrink)[1]

    log_shrink = _root(cache(shrink_residual), 0, TOLERANCE / (1 + r) ** 2)
    shrink_residual(log_shrink)
    w = noisy.project(math.exp(log_spread), math.exp(log_shrink))
    if _respond(w, m, r)[1]:
        raise Refusal(
            f"at m = {m} and r = {r:g} the hinge loss reaches zero, so the minimiser is not "
            "unique and has no prediction: raise m, or lower r or the radius"
        )
    return w


def _root(falling: Callable[[float], float], x: float, tolerance: float) -> float:
    """Step from x to where the function changes sign, then close in until it is small."""

    def rounded(x: float) -> float:
        return value if abs(value := falling(x)) > tolerance else 0.0

    step = rounded(x)
    while abs(step) < REACH:
        if step == 0:
            return x
        if rounded(x + step) * step <= 0:
            return root_between(rounded, x, x + step, xtol=1e-12)
        x, step = x + step, 3 * step
    raise Refusal("the fixed point that predicts the error has no solution here")


def _respond(w: Estimates, m: float, r: float) -> tuple[Floats, bool]:
    """The spread and shrink that these estimates call for, and whether they fit every sample."""
    along, across = r * w.c.mean(), r * max(w.c_perp.mean(), FLOOR * abs(w.c.mean()))
    target = (r * w.overlap.mean()) ** 2 / m

    def surplus(log_V: float) -> float:
        return math.exp(2 * log_V) * _slope(math.exp(log_V), along, across).square - target

    # No margin lies below 1 - V at the upper end, so a larger V would change nothing.
    low, high = -30, math.log(2 + MARKS[-1] * math.hypot(along, across))
    interpolates = surplus(high) < 0
    if interpolates or surplus(low) >= 0:
        log_V = high if interpolates else low
    else:
        log_V = root_between(surplus, low, high, xtol=1e-9)
    g = _slope(math.exp(log_V), along, across)
    drive = math.sqrt(2 / math.pi) * g.at_boundary
    return np.array([math.sqrt(g.square / m), r * g.density]) / drive, interpolates


class _Slope(NamedTuple):
    square: float  # E[g^2]
    at_boundary: float  # E[g | G = 0]
    density: float  # P(1 - V < omega < 1) / V


def _slope(V: float, along: float, across: float) -> _Slope:
    """Integrate over the values of g. The margin along |G| + across H is skew-normal."""
    scale, skew = math.hypot(along, across), along / across
    breaks = np.append((1 - np.outer([scale, across], MARKS)) / V, [0, 1])
    g, weights = panel_rule(np.unique(breaks.clip(0, 1)), 12)
    z, lowest = (1 - V * g) / scale, (1 - V) / scale
    density = 2 * phi(z) * special.ndtr(skew * z) / scale
    saturated = max(special.ndtr(lowest) - 2 * special.owens_t(lowest, skew), 0)
    return _Slope(
        square=saturated + V * weights @ (density * g**2),
        at_boundary=weights @ special.ndtr(z * scale / across),
        density=weights @ density,
    )
