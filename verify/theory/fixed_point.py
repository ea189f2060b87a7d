"""Empirical risk minimisation: Deng et al., Proposition 3.2, for any convex loss and a ridge."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from hdverify.calculus.numeric import Loss, loss_code
from hdverify.errors import Refusal
from hdverify.generated import equations
from hdverify.theory.margins import MarginLaw
from hdverify.theory.proximal import graph, prox_and_slope
from hdverify.theory.quadrature import ACCURACY, GRADED, ORDERS, Floats, around

_LOSS_SCALES = np.array([1.5, 3, 5, 7.5, 10, 13, 17, 22, 28, 36, 64, 128, 256, 1024, 4096])
_FINE_SCALES = np.concatenate([GRADED, np.arange(0.125, 5, 0.125), _LOSS_SCALES])
_NUDGE = 1e-6


@dataclass(frozen=True)
class FixedPoint:
    mu: float
    alpha: float
    lam: float
    residual: float = np.nan
    inverse_jacobian: Floats | None = field(default=None, repr=False)


@dataclass(frozen=True)
class System:
    """The stationarity conditions of (133), which for a smooth loss and no ridge are (17).

    mu, alpha and lambda diverge at the threshold, so the unknowns are their logarithms:
    u = (arsinh(mu / alpha), log alpha, log lambda).
    """

    law: MarginLaw
    loss: Loss
    kappa: float
    ridge: float

    def imbalance(self, u: Floats, order: int = ORDERS[0]) -> Floats:
        """The first equation over the size of its terms, and the others as log(left / right)."""
        mu, alpha, lam = _from_logarithms(np.clip(u, -60, 60))
        scales = _LOSS_SCALES if order < ORDERS[2] else _FINE_SCALES
        _, breaks = graph(self.loss, lam, around({0.0, *self.loss.joints}, scales))
        x, weights, v, h = replace(self.law, order=order).projected(mu, alpha, breaks)
        _, slope = prox_and_slope(self.loss, x, lam)
        random = np.array(equations.random_terms(slope, v, h)) @ weights
        fixed = np.array(equations.fixed_terms(mu, alpha, lam, self.kappa, 0))
        penalty = np.array(equations.fixed_terms(mu, alpha, lam, 0, self.ridge))
        size = np.abs(slope) @ weights + self.ridge * np.hypot(mu, alpha)
        first = (random + penalty + fixed)[0] / size
        return np.array([first, *np.log((random + penalty)[1:] / -fixed[1:])])

    def root_from(self, start: FixedPoint) -> FixedPoint | None:
        """The solution that Newton's method reaches from `start`, if it is good to ACCURACY."""
        u = np.array([np.arcsinh(start.mu / start.alpha), np.log(start.alpha), np.log(start.lam)])
        inverse = start.inverse_jacobian
        for order, finer in itertools.pairwise(ORDERS):
            with np.errstate(all="ignore"):
                found = _newton(partial(self.imbalance, order=order), u, inverse)
            if found is None:
                return None
            u, inverse = found
            residual = self.imbalance(u, finer)
            error = np.abs(inverse @ residual) + 1e-15 * np.abs(inverse).sum(axis=1)
            error[0] /= np.clip(abs(u[0]), 1e-4, 1)
            if error.max() < ACCURACY / 10:
                return FixedPoint(*_from_logarithms(u), float(np.abs(residual).max()), inverse)
        return None

    def solve(self, start: FixedPoint | None = None) -> FixedPoint:
        """The solution: from a neighbour's if given, or else by continuation in the ridge."""
        for guess in filter(None, (start, FixedPoint(1, 1, 1))):
            if found := self.root_from(guess):
                return found
        added, ratio = 1.0, 10.0
        found = replace(self, ridge=self.ridge + added).root_from(FixedPoint(0.3, 0.3, self.kappa))
        while found and added > 1e-70 and ratio > 1.1:
            if solution := self.root_from(found):
                return solution
            if nearer := replace(self, ridge=self.ridge + added / ratio).root_from(found):
                found, added = nearer, added / ratio
            else:
                ratio = np.sqrt(ratio)
        raise Refusal(f"(17) cannot be solved to {ACCURACY:g} at kappa = {self.kappa:g}")


def fixed_point_from(
    law: MarginLaw, kappa: float, start: tuple[float, float, float], *, loss: str = "logistic"
) -> FixedPoint:
    """The root of (17) that Newton's method reaches from (mu, alpha, lambda) = `start`.

    Far out the equations are flat. If it stalls there, it starts again nearer to (0, 0, 0).
    """
    system = System(law, loss_code(loss), kappa, 0.0)
    mu, alpha, lam = map(float, start)
    for shrink in 3.0 ** np.arange(8):
        if found := system.root_from(FixedPoint(mu / shrink**2, alpha / shrink, lam / shrink)):
            return found
    raise Refusal(f"Newton's method reaches no root of (17) from {(mu, alpha, lam)}")


def _from_logarithms(u: Floats) -> tuple[float, float, float]:
    alpha, lam = np.exp(u[1:])
    return float(alpha * np.sinh(u[0])), float(alpha), float(lam)


def _newton(
    f: Callable[[Floats], Floats], u: Floats, inverse: Floats | None
) -> tuple[Floats, Floats] | None:
    """A root of f and the inverse Jacobian near it, by damped Newton steps.

    Broyden's update stands in for a new Jacobian for as long as each step gains a factor of 3,
    so that along a curve one Jacobian serves many kappas.
    """
    value = f(u)
    for _ in range(60):
        fresh = inverse is None
        if inverse is None:
            jacobian = np.array([f(u + step) - value for step in _NUDGE * np.eye(3)]).T / _NUDGE
            if not np.isfinite(jacobian).all() or np.linalg.cond(jacobian) > 1e14:
                return None
            inverse = np.linalg.inv(jacobian)
        step = -inverse @ value
        size = np.abs(step).max()
        if size < 1e-11 * np.clip(abs(u[0]), 1e-3, 1) or np.abs(value).max() < 2e-15:
            return u + step, inverse
        for damping in min(1, 2 / size) / 2.0 ** np.arange(8 if fresh else 1):
            trial = f(u + damping * step)
            if (gain := size / np.abs(inverse @ trial).max()) > 1:
                break
        else:
            if fresh:
                return (u, inverse) if np.abs(value).max() < 1e-12 else None
            inverse = None
            continue
        step, change = damping * step, inverse @ (trial - value)
        u, value = u + step, trial
        inverse = inverse + np.outer(step - change, step @ inverse) / (step @ change)
        if gain < 3:
            inverse = None
    return None
