"""Bracket the suprema over K in Section III-A, which are not convex problems.

The lower end is the largest value at some points of K. The upper end is a bound on all of K.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.l1.paper import Floats

HALF_NORMAL_MEAN = math.sqrt(2 / math.pi)
SUP = r"\sup_{w \in K} \lvert f_a(w) - \mathbb{E} f_a(w) \rvert"
SIGNED_SUP = (
    r"\sup_{w \in K} \lvert \frac1m \sum_i \varepsilon_i [1 - y_i \langle x_i, w \rangle]_+ \rvert"
)
TAILS = r"8 (e^{-m u^2/32} + e^{-m u^2/(32 r^2 R^2)})"
SIDES = (
    "The supremum is bracketed in each trial. Agreement rests on the end that is unfavourable to "
    "the statement, and a refutation would rest on the other."
)
PLANE = [{"d": 2, "m": 4, "r": 5, "R": 1.2}, {"d": 2, "m": 30, "r": 0.75, "R": 1.2}]
SETTINGS = [*PLANE, {"d": 50, "m": 100, "r": 0.25, "R": 2}]


def tilted(d: int, radius: float) -> Floats:
    """A unit vector with two entries, on the boundary of K as far as two entries allow."""
    angle = math.asin(min(radius / math.sqrt(2), 1)) - math.pi / 4
    return np.pad([math.cos(angle), math.sin(angle)], (0, d - 2))


def bracket(
    Z: Floats, a: Floats, r: float, radius: float, signs: Floats | None = None
) -> tuple[float, float]:
    """Bounds on sup |f_a(w) - E f_a(w)| for the signed rows Z, or with `signs` on that in (III.11).

    A hinge [1 - t]_+ is 1 - t plus [t - 1]_+. The linear part has a known supremum, and the rest
    is a difference of convex functions, at least 0, which are largest at vertices. In the plane a
    grid and the Lipschitz constant do better.
    """
    m, d = Z.shape
    centred, weights = (1, np.full(m, 1 / m)) if signs is None else (0, signs / m)
    margins, c = radius * np.hstack([Z, -Z]), radius * np.concatenate([a, -a])
    expected = hv.expected_hinge(c, np.sqrt(np.maximum(radius**2 - c**2, 0)), r)
    drift = r * c * HALF_NORMAL_MEAN
    low = np.abs(weights @ np.maximum(1 - margins, 0) - centred * expected).max()
    excess = np.maximum(margins - 1, 0)
    added = np.maximum(weights, 0) @ excess
    taken = np.maximum(-weights, 0) @ excess + centred * (expected - 1 + drift)
    linear = abs(weights.sum() - centred) + np.abs(weights @ margins - centred * drift).max()
    high = linear + max(added.max(), taken.max())
    if d == 2:
        steps = 32 if m <= 100 else 8
        grid, expected = _grid(tuple(a), r, radius, steps)
        low = np.abs(weights @ np.maximum(1 - Z @ grid, 0) - centred * expected).max()
        slope = np.abs(Z).max(axis=1).mean() + centred * r * HALF_NORMAL_MEAN
        high = min(high, low + slope * radius / steps)
    return float(low), float(max(low, high))


@lru_cache(maxsize=8)
def _grid(a: tuple[float, float], r: float, radius: float, steps: int) -> tuple[Floats, Floats]:
    """Points within radius / steps, in l1 norm, of every point of K, and E f_a at each."""
    u, v = np.meshgrid(*[np.linspace(-radius, radius, steps + 1)] * 2)
    w = np.array([(u + v).ravel(), (u - v).ravel()]) / 2
    return w, hv.expected_hinge(a @ w, np.abs(a[0] * w[1] - a[1] * w[0]), r)


def _signed_rows(rng: np.random.Generator, a: Floats, m: int, r: float) -> Floats:
    X = r * rng.standard_normal((m, len(a)))
    return X * np.sign(X @ a)[:, None]


def _trial(
    rng: np.random.Generator, a: Floats, m: int, r: float, radius: float, symmetrised: bool
) -> tuple[float, float]:
    signs = rng.choice([-1.0, 1.0], m) if symmetrised else None
    return bracket(_signed_rows(rng, a, m, r), a, r, radius, signs)


def suprema(
    run: hv.Run, d: int, m: int, r: float, R: float, *, trials: int = 300, symmetrised: bool = False
) -> Floats:
    """The lower and the upper end of the bracket in each trial, as two rows."""
    setting: dict[str, Any] = {"a": tilted(d, R), "m": m, "r": r, "radius": R}
    return run.sample(_trial, trials=trials, symmetrised=symmetrised, **setting).T


def between(lower: hv.Estimate, upper: hv.Estimate) -> hv.Estimate:
    """An estimate of what lies between two others. Its value is the lower one's."""
    return replace(lower, high=upper.high)


def mean(ends: Floats) -> hv.Estimate:
    return between(hv.mean(ends[0]), hv.mean(ends[1]))


def quantile(ends: Floats, p: float) -> hv.Estimate:
    """The level below which the supremum stays with probability p, between order statistics."""
    lower, upper = (scipy.stats.quantile_test(x, p=p).confidence_interval(1 - 1e-5) for x in ends)
    low, high = np.nan_to_num(lower.low, nan=0), np.nan_to_num(upper.high, nan=math.inf)
    value = np.quantile(ends[0], p)
    return replace(hv.median(ends[0]), value=float(value), low=float(low), high=float(high))


def plus(a: hv.Estimate, b: hv.Estimate) -> hv.Estimate:
    return replace(a, value=a.value + b.value, low=a.low + b.low, high=a.high + b.high)
