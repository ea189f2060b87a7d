"""The function eta of Deng et al. (19) at its least, as the proof of Proposition 3.3 uses it."""

import math

from hdverify.errors import require_kind
from hdverify.roots import root_between
from hdverify.theory.margins import MarginLaw

EDGE = 1 - 1e-7  # of rho: nearer to 1, sqrt(1 - rho^2) has too few digits


def best_rho(law: MarginLaw, q: float, kappa: float) -> float:
    """The rho that minimises `law.eta(q, rho, kappa)`, which is unimodal though not convex."""
    require_kind(MarginLaw, law=law)
    law.eta(q, 0, kappa)  # names a bad q or kappa

    def slope(rho: float) -> float:
        return law.eta_drho(q, rho, kappa)

    at_zero = slope(0)
    end = -math.copysign(EDGE, at_zero)
    if at_zero * slope(end) > 0:
        return end
    return root_between(slope, 0, end, xtol=1e-16)


def eta_bar(law: MarginLaw, q: float, kappa: float) -> float:
    """The least value of `law.eta(q, rho, kappa)` over rho: Deng et al., Lemma E.1.

    Its root in q is the limit of the hard-margin SVM's norm.
    """
    return law.eta(q, best_rho(law, q, kappa), kappa)
