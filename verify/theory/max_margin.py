"""The hard-margin SVM: Deng et al., Proposition 3.3."""

import math
from dataclasses import replace

from scipy import optimize

from hdverify.errors import Refusal
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import ACCURACY, ORDERS
from hdverify.theory.separation import ROOT

EDGE = 1 - 1e-7  # of rho: nearer to 1, sqrt(1 - rho^2) has too few digits


def best_rho(law: MarginLaw, q: float, kappa: float) -> float:
    """The minimiser of eta(q, .), which is unimodal though not convex."""

    def slope(rho: float) -> float:
        return law.eta_drho(q, rho, kappa)

    at_zero = slope(0)
    end = -math.copysign(EDGE, at_zero)
    if at_zero * slope(end) > 0:
        return end
    return float(optimize.brentq(slope, 0, end, xtol=1e-16, rtol=1e-15, maxiter=500))


def eta_bar(law: MarginLaw, q: float, kappa: float) -> float:
    """The least value of eta(q, .), as in Lemma E.1."""
    return law.eta(q, best_rho(law, q, kappa), kappa)


def solve_svm(law: MarginLaw, kappa: float) -> tuple[float, float, float]:
    """(q_star, rho_star, residual)."""

    def least(margin: float) -> float:
        return eta_bar(law, 1 / margin, kappa)

    widest = 1.0
    while least(widest) < 0:
        widest *= 2
    if least(1e-100) >= 0:
        raise Refusal(
            f"q_star does not exist at kappa = {kappa:g}, which is not above the threshold"
        )
    q = 1 / optimize.brentq(least, 1e-100, widest, **ROOT)
    rho = best_rho(law, q, kappa)

    finer = replace(law, order=ORDERS[2])
    scale = (1 - rho**2) * kappa
    # eta is flat in rho here, so its values nearby also sample the rounding of its closed form.
    residual = max(abs(finer.eta(q, rho + k * 1e-13, kappa)) for k in range(-3, 4)) / scale
    sensitivity = abs(law.eta(1.001 * q, rho, kappa)) / scale / 0.001
    rho_error = abs(best_rho(finer, q, kappa) - rho) / (1 - rho**2)
    if abs(rho) == EDGE or max((residual + 1e-15) / sensitivity, rho_error) > ACCURACY / 4:
        raise Refusal(f"(19) cannot be solved to {ACCURACY:g} at kappa = {kappa:g}")
    return q, rho, residual
