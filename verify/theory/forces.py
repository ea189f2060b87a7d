"""The force g(t) = (prox(t) - t) / lam with which a sample pulls, under the normal law of t."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from hdverify.calculus.numeric import Loss
from hdverify.generated.constraints import shortfalls
from hdverify.theory.margins import MarginLaw, w_rule
from hdverify.theory.proximal import graph, prox_and_slope
from hdverify.theory.quadrature import GRADED, ORDERS, Floats

_SCALES = (1.5, 3, 5, 7.5, 10, 13, 17, 22, 28, 36, 64, 128, 256, 1024, 4096)
_FINE_SCALES = (*GRADED, *np.arange(0.125, 5, 0.125), *_SCALES)
_WIDE = 1e-3  # a standard deviation of t above which g varies by much more than its rounding


class Rule(NamedTuple):
    """Weights of nodes, and at each the conditional means of W, g, g^2 and g'."""

    weights: Floats
    w: Floats
    g: Floats
    square: Floats
    slope: Floats


class Force(Protocol):
    def rule(
        self, law: MarginLaw, centre: float, c: float, sd: float, lam: float, order: int
    ) -> Rule:
        """For t = centre + c W + sd N."""


@dataclass(frozen=True)
class Constraint:
    """That of low <= t <= high. Its prox is a projection, so the means over N are closed forms."""

    low: float
    high: float

    def rule(
        self, law: MarginLaw, centre: float, c: float, sd: float, lam: float, order: int
    ) -> Rule:
        w, weights = w_rule(law.model, law.coefficients[3], order, law.label)
        outside, first, second = shortfalls(centre - self.low + c * w, sd)
        if self.high < math.inf:
            above = shortfalls(self.high - centre - c * w, sd)
            outside, first, second = outside + above[0], first - above[1], second + above[2]
        return Rule(weights, w, -first / lam, second / lam**2, -outside / lam)


class _Pointwise(ABC):
    """A force whose means are taken by quadrature over t."""

    @abstractmethod
    def breaks(self, lam: float, *, fine: bool) -> Floats:
        """The values of t between which g is smooth, and turns gently."""

    @abstractmethod
    def at(self, t: Floats, lam: float) -> tuple[Floats, Floats]:
        """g and g'."""

    def rule(
        self, law: MarginLaw, centre: float, c: float, sd: float, lam: float, order: int
    ) -> Rule:
        breaks = self.breaks(lam, fine=order >= ORDERS[2])
        t, weights, w, normal = law.rule(centre, c, sd, breaks, order)
        g, slope = self.at(t, lam)
        if sd > _WIDE:  # the same mean by parts, which sees a sharp turn between two nodes
            slope = (g - g[weights.argmax()]) * normal / sd
        return Rule(weights, w, g, g * g, slope)


@dataclass(frozen=True)
class Proximal(_Pointwise):
    """That of a convex loss."""

    loss: Loss

    def breaks(self, lam: float, *, fine: bool) -> Floats:
        return graph(self.loss, lam, _FINE_SCALES if fine else _SCALES)[1]

    def at(self, t: Floats, lam: float) -> tuple[Floats, Floats]:
        _, slope, curvature = prox_and_slope(self.loss, t, lam)
        return -slope, -1 / (lam + 1 / curvature)


@dataclass(frozen=True)
class Corner(_Pointwise):
    """That of a loss with the slope `left` up to `place`, and `right` from there."""

    place: float
    left: float
    right: float

    def breaks(self, lam: float, *, fine: bool) -> Floats:
        return self.place + lam * np.array([self.left, self.right])

    def at(self, t: Floats, lam: float) -> tuple[Floats, Floats]:
        slope = (t - self.place) / lam
        stuck = (self.left < slope) & (slope < self.right)
        return -slope.clip(self.left, self.right), np.where(stuck, -1 / lam, 0)
