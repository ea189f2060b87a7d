"""The phase transition: Deng et al., Proposition 3.1."""

import math
from dataclasses import replace

import numpy as np
from scipy import optimize

from hdverify.calculus.numeric import family_code, share
from hdverify.errors import Refusal
from hdverify.models.data import Model
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import ORDERS

SMALLEST = 1e-50  # threshold: below it the closed form (16) cancels too much
_STEEPEST = 2.0**18  # t: beyond it the integrand is narrower than the finest panel
ROOT = {"xtol": 1e-300, "rtol": 1e-14, "maxiter": 500}


def threshold_function(law: MarginLaw) -> float:
    """g of (15): the least value of a convex function of t."""
    shift, _, spread, _ = law.coefficients
    nodes, weights = law.w
    if spread == 0 and shift >= 0 and not weights[nodes < 0].any():
        return 0.0  # V is never negative
    t = minimiser(law, xtol=1e-9, rtol=1e-9)
    value, finer = law.shortfall(t), replace(law, order=ORDERS[3]).shortfall(t)
    if abs(value - finer) > 1e-11 * abs(finer):
        raise Refusal("the link turns too sharply, away from zero, to be integrated accurately")
    return max(finer, 0.0)


def minimiser(law: MarginLaw, **tolerances: float) -> float:
    """The t that attains g of (15), by Brent's method with these tolerances."""
    downhill = -math.copysign(1, law.shortfall_dt(0))
    far = downhill
    while downhill * law.shortfall_dt(far) < 0:
        far *= 4
        if abs(far) > _STEEPEST:
            raise Refusal("the labels are too nearly noiseless for the threshold to be computed")
    return float(optimize.brentq(law.shortfall_dt, -far, far, **tolerances))


def threshold(model: Model) -> float:
    """kappa_star: data are separable, for large n, when p / n is above it, and not below it."""
    family_code(model)
    shares = np.array([share(model, kappa) for kappa in np.linspace(1e-9, 0.5, 200)])
    if not (shares[0] >= 0 and shares[-1] <= 1 + 1e-12 and (np.diff(shares) >= -1e-15).all()):
        raise ValueError("a threshold needs s^2/r^2 in [0, 1], not decreasing, up to kappa = 1/2")

    def excess(kappa: float) -> float:
        s = model.r * math.sqrt(min(share(model, kappa), 1))
        return threshold_function(MarginLaw(model, s)) - kappa

    high = 0.5
    if excess(high) >= 0:
        return high
    while (gap := excess(high / 4)) < 0:
        high /= 4
        if high < SMALLEST:
            if gap == -high and MarginLaw(model, model.r).coefficients[2] == 0:
                return 0.0
            raise Refusal(f"the threshold is below {SMALLEST:g}, too small to compute accurately")
    return float(optimize.brentq(excess, high / 4, high, **ROOT))
