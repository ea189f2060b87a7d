"""The fixed point of the two halves, and the check of its accuracy."""

import itertools
import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from hdverify.theory.newton import newton
from hdverify.theory.quadrature import ACCURACY, ORDERS, Floats
from hdverify.theory.samples import Samples
from hdverify.theory.weights import Weights

_NEGLIGIBLE = 1e-18
_ROUNDING = 1e-15  # in each equation
_LIMITS = (60, 300, 300, 60)  # of the unknowns


@dataclass(frozen=True)
class FixedPoint:
    mu: float
    alpha: float
    lam: float
    intercept: float
    nonzero: float
    q: float
    residual: float
    unknowns: Floats = field(repr=False)
    inverse_jacobian: Floats = field(repr=False)


@dataclass(frozen=True)
class System:
    """Both halves, with what Newton's method must know of the solution's place and size.

    `origin` is a (mu, b) that the solution may come very close to, and `unit` the size of t.
    With D the curvature of the softest weight, the unknowns are

        arsinh((M - origin A) / sigma),   log D,   log sigma,   arsinh((b - origin) D / sigma).

    They stay finite when a lasso takes the weights to 0, and are nearly linear in one another
    where mu, alpha, lam and b diverge together, at a threshold.
    """

    samples: Samples
    weights: Weights
    intercept: bool = False
    origin: tuple[float, float] = (0.0, 0.0)
    unit: float = 1.0
    constrained: bool = False
    accuracy: float = ACCURACY

    def field(self, unknowns: Floats) -> tuple[float, float, float, float]:
        """(M, A, sigma, b)."""
        x = [
            min(max(y, -limit), limit) for y, limit in zip(unknowns.tolist(), _LIMITS, strict=False)
        ]
        D, sigma = math.exp(x[1]), math.exp(x[2])
        A = D - self.weights.floor
        b = self.origin[1] + sigma / D * math.sinh(x[3]) if self.intercept else 0.0
        return self.origin[0] * A + sigma * math.sinh(x[0]), A, sigma, b

    @np.errstate(all="ignore")
    def unknowns(self, M: float, A: float, sigma: float, b: float) -> Floats:
        D, (mu, origin) = A + self.weights.floor, self.origin
        drive, lift = np.arcsinh(np.divide([M - mu * A, (b - origin) * D], sigma))
        return np.array([drive, np.log(D), np.log(sigma), lift][: 3 + self.intercept])

    def state(self, x: Floats) -> Floats:
        """(mu, alpha, lam, b, nonzero)."""
        *given, b = self.field(x)
        mu, alpha, lam, nonzero, _ = self.weights.respond(*given)
        return np.array([mu, alpha, lam, b, nonzero])

    def vanishes(self, nonzero: float) -> bool:
        """Whether this share of nonzero weights leaves none, at any n and p that can be fitted."""
        return nonzero * max(1, self.samples.kappa) < _NEGLIGIBLE

    def imbalance(self, x: Floats, order: int = ORDERS[0]) -> Floats:
        """How far the samples' field is from the weights', and the intercept's equation."""
        M, A, sigma, b = self.field(x)
        mu, alpha, lam, _, drag = self.weights.respond(M, A, sigma)
        try:
            found = self.samples.respond(mu, alpha, lam, b, order)
        except (ValueError, ArithmeticError):  # far from the root, a prox or a rule may fail
            return np.full_like(x, np.nan)
        equations = [
            np.arcsinh(found.drive / found.size) - np.arcsinh(drag / found.size),
            np.log(found.A + self.weights.floor) - x[1],
            np.log(found.sigma) - x[2],
            found.balance / found.size,
        ]
        return np.array(equations[: len(x)])

    @np.errstate(all="ignore")
    def root_from(self, x: Floats, inverse: Floats | None = None) -> FixedPoint | None:
        """The solution that Newton's method reaches from x, if a finer rule confirms it."""
        for order, finer in itertools.pairwise(ORDERS):
            tolerance = self.accuracy / 100 * min(max(abs(x[0]), 1e-2), 1)
            if not (found := newton(partial(self.imbalance, order=order), x, inverse, tolerance)):
                return None
            x, inverse = found
            residual = self.imbalance(x, finer)
            step = -inverse @ residual
            if self._error(x, np.vstack([step, _ROUNDING * inverse.T])) < self.accuracy / 10:
                mu, alpha, lam, b, nonzero = self.state(x + step).tolist()
                q = self.weights.norm(*self.field(x + step)[:3])
                if self.vanishes(nonzero):
                    mu = alpha = lam = nonzero = q = 0.0
                worst = float(np.abs(residual).max())
                return FixedPoint(mu, alpha, lam, b, nonzero, q, worst, x + step, inverse)
        return None

    def _error(self, x: Floats, doubts: Floats) -> float:
        """The largest relative error in the state, if the unknowns are off by all of these rows."""
        mu, alpha, lam, b, nonzero = state = self.state(x)
        if not np.abs(doubts).max() < 1e-3:
            return math.inf
        error = np.abs([self.state(x + doubt) - state for doubt in doubts]).sum(axis=0)
        if self.vanishes(nonzero):
            return float(error[3] / (abs(b) + self.unit))
        spread = math.hypot(mu - self.origin[0], alpha)
        lam = math.inf if self.constrained else lam  # a multiplier then, and not reported
        sizes = [min(abs(mu) + 1e-4 * alpha, spread), alpha, lam, abs(b) + spread, nonzero]
        return float((error / sizes).max())
