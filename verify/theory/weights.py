"""The weights' half of the fixed point: from the field (M, A, sigma) to (mu, alpha, lam)."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from hdverify.generated import penalties
from hdverify.models.data import Model
from hdverify.theory.quadrature import Floats

TINY = 1e-100  # alpha and lam are kept above this, where a lasso would make them underflow


@lru_cache(maxsize=128)
def white_signal(model: Model) -> tuple[Floats, float]:
    """theta, of mean square 1, for each kind that varies; and the signal's white norm over r."""
    variances, signal, shares = _varying(model)
    white = signal * variances**model.whitening
    norm = np.sqrt(shares @ white**2)
    # r is already the white norm, unless the signal is a mean.
    return white / norm, float(norm / np.sqrt(shares @ signal**2)) if model.whitening < 0 else 1.0


def _varying(model: Model) -> Floats:
    table = model.coordinates.table
    return table[:, table[0] > 0]


class Estimate(NamedTuple):
    mu: float
    alpha: float
    lam: float
    nonzero: float  # the share of weights
    drag: float  # the penalty's along the signal, which is M - mu A


@dataclass(frozen=True)
class Weights:
    """Each kind of coordinate, in white coordinates, under a penalty.

    A weight is `base` theta plus what `penalties` gives for it, when its field is less by `pull`
    and its curvature more by `stiffness`. Those three are 0, unless `fixed_point` or `degenerate`
    has changed the problem.
    """

    theta: Floats
    variances: Floats
    shares: Floats
    kappa: float
    ridge: float
    lasso: Any  # a number, or one for each kind
    base: float = 0.0
    pull: Any = 0.0
    stiffness: float = 0.0

    @classmethod
    def of(cls, model: Model, kappa: float, ridge: float, lasso: float) -> Self:
        variances, _, shares = _varying(model)
        return cls(white_signal(model)[0], variances, shares, kappa, ridge, lasso)

    @cached_property
    def floor(self) -> float:
        """The least curvature that the penalty gives any kind."""
        return self.stiffness + self.ridge / float(self.variances.max())

    @cached_property
    def rank(self) -> float:
        return float(self.shares.sum())

    def normalised(self, size: float) -> Self:
        """The multiple of this penalty whose slope is about 1 at weights of this size."""
        typical = float(self.shares @ self.variances)
        slope = self.ridge * size / typical + self.lasso / np.sqrt(typical)
        return replace(self, ridge=self.ridge / slope, lasso=self.lasso / slope)

    def respond(self, M: float, A: float, sigma: float) -> Estimate:
        theta, given = self._given(M, A, sigma)
        mu, lam, nonzero, drag = map(self._mean, self._code.means(theta, self.kappa, *given))
        alpha = math.sqrt(max(self._mean(self._code.scatter(mu, theta, *given)), TINY**2))
        drag += self.stiffness * mu + self._mean(self.theta * self.pull)
        return Estimate(self.base + mu, alpha, max(lam, TINY), nonzero, drag)

    def norm(self, M: float, A: float, sigma: float) -> float:
        """q, the Euclidean norm of the weights before whitening."""
        theta, given = self._given(M, A, sigma)
        return float(np.sqrt(self._mean(self._code.scatter(0, theta, *given) / self.variances)))

    def _given(self, M: float, A: float, sigma: float) -> tuple[Floats, tuple[Any, ...]]:
        """A weight is odd in its field, so signs are changed to make each centre positive."""
        centre = (M - self.base * A) * self.theta - self.pull
        given = np.abs(centre), sigma, A + self.stiffness, self.variances, self.ridge, self.lasso
        return np.where(centre < 0, -self.theta, self.theta), given

    @cached_property
    def _code(self) -> Any:
        return penalties.ElasticNet if np.any(self.lasso) else penalties.Ridge

    def _mean(self, terms: Any) -> float:
        return float(self.shares.dot(terms) if isinstance(terms, np.ndarray) else self.rank * terms)
