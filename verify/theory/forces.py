"""The force g(t) = (prox(t) - t) / lam with which a sample pulls, and its derivative g'(t)."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hdverify.calculus.numeric import Loss
from hdverify.theory.proximal import graph, prox_and_slope
from hdverify.theory.quadrature import GRADED, Floats

_SCALES = (1.5, 3, 5, 7.5, 10, 13, 17, 22, 28, 36, 64, 128, 256, 1024, 4096)
_FINE_SCALES = (*GRADED, *np.arange(0.125, 5, 0.125), *_SCALES)


class Force(Protocol):
    def breaks(self, lam: float, *, fine: bool) -> Floats:
        """The values of t between which g is smooth, and turns gently."""

    def __call__(self, t: Floats, lam: float) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True)
class Proximal:
    """That of a convex loss."""

    loss: Loss

    def breaks(self, lam: float, *, fine: bool) -> Floats:
        return graph(self.loss, lam, _FINE_SCALES if fine else _SCALES)[1]

    def __call__(self, t: Floats, lam: float) -> tuple[Floats, Floats]:
        _, slope, curvature = prox_and_slope(self.loss, t, lam)
        return -slope, -1 / (lam + 1 / curvature)


@dataclass(frozen=True)
class Constraint:
    """That of the constraint low <= t <= high, whose prox is a projection."""

    low: float
    high: float

    def breaks(self, lam: float, *, fine: bool) -> Floats:
        return np.array([self.low, self.high])

    def __call__(self, t: Floats, lam: float) -> tuple[Floats, Floats]:
        inside = (self.low < t) & (t < self.high)
        return (t.clip(self.low, self.high) - t) / lam, np.where(inside, 0, -1 / lam)


@dataclass(frozen=True)
class Corner:
    """That of a loss with the slope `left` up to `place`, and `right` from there."""

    place: float
    left: float
    right: float

    def breaks(self, lam: float, *, fine: bool) -> Floats:
        return self.place + lam * np.array([self.left, self.right])

    def __call__(self, t: Floats, lam: float) -> tuple[Floats, Floats]:
        slope = (t - self.place) / lam
        stuck = (self.left < slope) & (slope < self.right)
        return -slope.clip(self.left, self.right), np.where(stuck, -1 / lam, 0)
