"""Which estimate a problem defines at each kappa, or why it defines none."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from hdverify.calculus.numeric import Loss, loss_code
from hdverify.errors import Refusal, require_array
from hdverify.models.problem import Problem
from hdverify.theory.forces import Constraint
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import Floats
from hdverify.theory.samples import Part, Samples
from hdverify.theory.separation import threshold_function

MAX_KAPPAS = 100_000
NEAREST = 1e-5  # relative distance from a threshold, within which the equations are refused
_RIDGE = ". Use a ridge above 0"
_SEPARABLE = {
    "flat": "reaches its minimum at many points, and the minimiser is not unique",
    "heavy": "has no minimiser, and its tail is too heavy for descent to reach the maximum margin",
}


class Regime(NamedTuple):
    """With `bounds`, the estimate has the least penalty among those that keep t within them.

    The penalty is then the l2 norm, if the problem has no other.
    """

    name: str
    bounds: tuple[float, float] | None = None


def read_kappas(kappa: ArrayLike) -> Floats:
    kappas = require_array("kappa", kappa)
    if kappas.ndim > 1 or not 1 <= kappas.size <= MAX_KAPPAS:
        raise ValueError(f"kappa must be a number or a list of 1 to {MAX_KAPPAS:,} of them")
    return kappas


def read_loss(problem: Problem) -> Loss:
    """A loss whose estimate can have a direction."""
    loss = loss_code(problem.loss, regression=problem.model.regression)
    left, right = slopes(loss, 0.0)
    if left <= 0 <= right and not problem.model.regression:
        raise ValueError(
            f"the loss {problem.loss!r:.80} is least at t = 0, so the zero vector minimises it on "
            "any data. Ask for a positive margin, as in (1 - t)^2 or pos(1 - t)"
        )
    return loss


def slopes(loss: Loss, t: float) -> tuple[float, float]:
    """The loss's derivatives from the left and from the right."""
    with np.errstate(all="ignore"):  # every piece is evaluated, also where it does not apply
        smooth = float(loss.derivative(np.array(t, dtype=float)))
    return next(((a, b) for place, a, b in loss.kinks if place == t), (smooth, smooth))


def noiseless(law: MarginLaw) -> bool:
    """Whether the features give the response of a regression exactly."""
    return law.model.regression and law.model.noise == 0 and law.s == law.model.r


def regime(problem: Problem, law: MarginLaw, kappa: float, nearest: float = NEAREST) -> Regime:
    """An unpenalised loss with many minimisers, or none, gives the limit of a vanishing ridge."""
    loss, regression = read_loss(problem), problem.model.regression
    rank = kappa * problem.model.coordinates.rank

    def above(threshold: float) -> bool:
        if abs(rank - threshold) < nearest * threshold:
            raise Refusal(
                f"kappa = {kappa:g} is at the threshold, where the estimate's norm diverges"
            )
        return rank >= threshold

    def separable() -> bool:  # no threshold is above 1/2
        return rank > 0.51 or above(threshold_function(law, intercept=problem.intercept))

    def refusal(reason: str) -> Refusal:
        return Refusal(f"no estimate at kappa = {kappa:g}: {reason}")

    if loss.tail == "useless" and not (regression or problem.ridge):
        raise refusal(f"this loss has no lower bound, or does not fall at a margin of zero{_RIDGE}")
    if problem.intercept and slopes(loss, -1e9) == slopes(loss, 1e9):
        raise refusal("a linear loss falls for ever as the intercept grows")
    if problem.penalised and not problem.constrained:
        alone = "lasso" if problem.lasso else "ridge"
        return Regime("elastic-net" if problem.ridge and problem.lasso else alone)
    low, high = loss.bottom or (1.0, math.inf)
    if low == high:
        exact = noiseless(law) and (problem.intercept or problem.model.offset == low)
        if exact or above(1):
            return Regime("interpolate", (low, high))
        if problem.constrained:
            raise refusal("with fewer features than samples, no weights fit every sample")
    elif high < math.inf:
        if rank >= _capacity(law, Constraint(low, high), problem.intercept):
            raise refusal(
                f"the loss can be least at every sample, so the fit is not unique{_RIDGE}"
            )
    elif separable():
        if problem.constrained or loss.tail == "light":
            return Regime("svm", (1.0, math.inf))
        raise refusal(f"the data are separable, so this loss {_SEPARABLE[loss.tail]}{_RIDGE}")
    elif problem.constrained:
        raise refusal("that is not above the threshold, so the data have no hard margin")
    return Regime("ml")


@lru_cache(maxsize=128)
def _capacity(law: MarginLaw, tube: Constraint, intercept: bool) -> float:
    """The kappa above which every t can lie in the tube: the least E distance(t)^2 / alpha^2."""
    laws = law.classes if intercept and not law.model.regression else (law,)
    samples = Samples(tuple(Part(part, 1.0, tube) for part in laws), kappa=1)
    mu, b = (law.s, law.model.offset) if law.model.regression else (0, 0)

    def spread(x: Floats) -> float:
        alpha = (tube.high - tube.low) * math.exp(min(max(x[0], -30), 30))
        field = samples.respond(mu + alpha * x[1], alpha, 1, intercept * (b + alpha * x[2]))
        return float(field.sigma / alpha)

    starts = ([0, 0, 0], [0, 1, 1], [0, 1, -1])[: 3 if intercept else 1]
    with np.errstate(all="ignore"):
        least = min(scipy.optimize.minimize(spread, x, method="Nelder-Mead").fun for x in starts)
    return min(least, 1) ** 2
