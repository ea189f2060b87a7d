"""The phase transition: Deng et al., Proposition 3.1, with an intercept if there is one."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from hdverify.calculus.numeric import share
from hdverify.errors import Refusal, require_kind
from hdverify.models.data import Model
from hdverify.models.problem import Problem, pose
from hdverify.roots import root_between
from hdverify.theory.margins import MarginLaw
from hdverify.theory.newton import newton
from hdverify.theory.quadrature import ORDERS, Floats
from hdverify.theory.quality import least_risk

SMALLEST = 1e-50  # threshold: below it the closed form (16) cancels too much
_STEEPEST = 2.0**18  # t: beyond it the integrand is narrower than the finest panel
ROOT = {"xtol": 1e-300, "rtol": 1e-14}


@lru_cache(maxsize=256)
def threshold_function(law: MarginLaw, *, intercept: bool = False) -> float:
    """The least value over t of E min(H + t V, 0)^2, for the V of `law`: g of Deng et al. (15).

    With an `intercept`, the label times b is added to H + t V, and the least is over b too.
    """
    require_kind(MarginLaw, law=law)
    if law.coefficients[2] == 0 and least_risk(law.model, intercept) < 1e-14:
        return 0.0  # a linear rule gives every label
    t, b, parts = minimiser(law, xtol=1e-9, rtol=1e-9), 0.0, (law,)
    if intercept and not law.symmetric:
        law.require_classes()
        parts = law.classes  # type: ignore[assignment]
        t, b = _with_intercept(law, t)
    value, finer = (
        sum(replace(part, order=order).shortfall(t, part.label * b) for part in parts)
        for order in (law.order, ORDERS[3])
    )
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
    return root_between(law.shortfall_dt, -far, far, **tolerances)


@np.errstate(all="ignore")
def _with_intercept(law: MarginLaw, t: float) -> tuple[float, float]:
    """(t, b), as (sinh x0, x1 cosh x0). The classes' pulls on b balance in their logarithms."""

    def point(x: Floats) -> tuple[float, float]:
        return np.sinh(x[0]), x[1] * np.cosh(x[0])

    def slopes(x: Floats) -> Floats:
        t, b = point(x)
        plus, minus = (part.shortfall_db(t, part.label * b) for part in law.classes)
        along = sum(part.shortfall_dt(t, part.label * b) for part in law.classes)
        return np.array([along * np.cosh(x[0]) / (plus + minus), np.log(np.divide(plus, minus))])

    found = newton(slopes, np.array([np.arcsinh(t), 0]), None, 1e-8)
    if found is None or abs(np.sinh(found[0][0])) > _STEEPEST:
        raise Refusal("the labels are too nearly noiseless for the threshold to be computed")
    return point(found[0])


def threshold(model: Model | Problem, *, intercept: bool | None = None) -> float:
    """The kappa above which the data of a `model` or a problem are separable, for large n.

    It is the root of g(kappa) = kappa, for the g of `threshold_function`. `intercept` says whether
    the separating rule may have one: by default as in the problem, and for a model not.
    """
    problem = pose(model) if intercept is None else pose(model, intercept=intercept)
    data = problem.model
    rank = data.coordinates.rank
    high = 0.5 / rank
    shares = np.array([share(data, kappa) for kappa in np.linspace(1e-9, 0.5, 200)])
    if not (shares[0] >= 0 and shares[-1] <= 1 + 1e-12 and (np.diff(shares) >= -1e-15).all()):
        raise ValueError("a threshold needs s^2/r^2 in [0, 1], not decreasing, up to kappa = 1/2")

    def excess(kappa: float) -> float:
        law = MarginLaw(data, data.r * math.sqrt(min(share(data, kappa), 1)))
        return threshold_function(law, intercept=problem.intercept) / rank - kappa

    if excess(high) >= 0:
        return high
    while (gap := excess(high / 4)) < 0:
        high /= 4
        if high < SMALLEST:
            if gap == -high and MarginLaw(data, data.r).coefficients[2] == 0:
                return 0.0
            raise Refusal(f"the threshold is below {SMALLEST:g}, too small to compute accurately")
    return root_between(excess, high / 4, high, **ROOT)
