"""The samples' half of the fixed point: from (mu, alpha, lam, b) to the field (M, A, sigma)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hdverify.calculus.numeric import family_code
from hdverify.theory.forces import Force
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import ORDERS

_WIDE = 1e-3  # a standard deviation of t above which g varies by much more than its rounding


class Part(NamedTuple):
    """A class, or all samples where the classes need not be told apart."""

    law: MarginLaw
    weight: float
    force: Force


@dataclass(frozen=True)
class Samples:
    """With `smoothing`, each loss is replaced by its Moreau envelope of that parameter."""

    parts: tuple[Part, ...]
    kappa: float
    smoothing: float = 0.0

    def respond(
        self, mu: float, alpha: float, lam: float, b: float, order: int = ORDERS[0]
    ) -> tuple[float, float, float, float]:
        """(M, A, sigma, and E[Y g], which an intercept makes zero)."""
        total = np.zeros(4)
        for law, weight, force in self.parts:
            model, step = law.model, weight * (lam + self.smoothing)
            code, noise = family_code(model), getattr(model, "noise", 0)
            centre, c, *normal = code.argument(
                law.label, b, mu, alpha, *law.strengths, model.offset, noise
            )
            breaks, sd = force.breaks(step, fine=order >= ORDERS[2]), math.hypot(*normal)
            t, weights, w, n = law.rule(centre, c, sd, breaks, order)
            g, dg = force(t, step)
            if sd > _WIDE:
                # The same mean, by parts. It sees a sharp turn of the loss between two nodes.
                dg = (g - g[weights.argmax()]) * n / sd
            terms = code.samples(weight * g, weight * dg, law.label, w, mu, self.kappa, *law.strengths)
            total += np.array(terms) @ weights
        A, variance, M, balance = total
        return M, A, np.sqrt(variance), balance
