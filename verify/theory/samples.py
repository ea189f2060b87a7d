"""The samples' half of the fixed point: from (mu, alpha, lam, b) to the field (M, A, sigma)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hdverify.calculus.numeric import family_code
from hdverify.theory.forces import Force
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import ORDERS


class Part(NamedTuple):
    """A class, or all samples where the classes need not be told apart."""

    law: MarginLaw
    weight: float
    force: Force


class Field(NamedTuple):
    M: float
    A: float
    sigma: float
    drive: float  # E[V g], which is M - mu A
    balance: float  # E[Y g], which an intercept makes zero
    size: float  # E |g|, about


@dataclass(frozen=True)
class Samples:
    """With `smoothing`, each loss is replaced by its Moreau envelope of that parameter."""

    parts: tuple[Part, ...]
    kappa: float
    smoothing: float = 0.0

    def respond(
        self, mu: float, alpha: float, lam: float, b: float, order: int = ORDERS[0]
    ) -> Field:
        total = np.zeros(5)
        for law, weight, force in self.parts:
            model, code = law.model, family_code(law.model)
            given = *law.strengths, model.offset, model.noise
            centre, c, *normal = code.argument(law.label, b, mu, alpha, *given)
            step = weight * (lam + self.smoothing)  # c loss has the prox of the loss at c lam
            nodes, w, g, square, slope = force.rule(
                law, centre, c, math.hypot(*normal), step, order
            )
            terms = code.samples(
                weight * g,
                weight**2 * square,
                weight * slope,
                law.label,
                w,
                mu,
                self.kappa,
                *law.strengths,
            )
            total += np.array([*terms, weight * np.abs(square) ** 0.5]) @ nodes
        A, variance, drive, balance, size = total
        return Field(drive + mu * A, A, np.sqrt(variance), drive, balance, size)
