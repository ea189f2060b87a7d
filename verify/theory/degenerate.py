"""Answers at which the fixed point has no root: w = 0, and the exact recovery of a signal.

At both, many samples sit at a kink of the loss, where their slopes are free. The point is the
minimiser if some choice of those slopes balances the penalty. Replace loss and penalty by their
tangents there, and smooth the corner: the slopes at a root of that system are such a choice, and
without such a choice it has no root.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from hdverify.calculus.numeric import Loss, loss_code
from hdverify.errors import Refusal
from hdverify.models.problem import Problem
from hdverify.roots import root_between
from hdverify.theory.fixed_point import FixedPoint, System
from hdverify.theory.forces import Constraint, Corner, Force, Proximal
from hdverify.theory.margins import MarginLaw
from hdverify.theory.regimes import noiseless, slopes

_EXISTENCE = 1e-4  # the accuracy at which a root is known to be one


@lru_cache(maxsize=128)
def null_intercept(problem: Problem) -> float:
    """The intercept that is best for a classifier with w = 0. In a tie, 0."""
    loss: Loss = loss_code(problem.loss)
    classes = MarginLaw(problem.model, problem.model.r).classes
    plus, minus = (c * part.mass for c, part in zip(problem.class_weights, classes, strict=True))

    def slope(b: float, side: int = 0) -> float:
        return plus * slopes(loss, b)[side] - minus * slopes(loss, -b)[1 - side]

    if math.isclose(plus, minus, rel_tol=1e-13):
        return 0.0
    for b in (0.0, *(y * place for place, _, _ in loss.kinks for y in (1, -1))):
        if slope(b, 0) <= 0 <= slope(b, 1):
            return b
    for reach in 2.0 ** np.arange(50):
        if slope(-reach) < 0 < slope(reach):
            return root_between(slope, -reach, reach, xtol=1e-300)
    raise Refusal("with this loss the objective falls for ever as the intercept grows")


def tangent(system: System) -> System | None:
    """The system whose root shows that its origin is the minimiser, if samples sit at a kink."""
    mu, b = system.origin
    parts = []
    for part in system.samples.parts:
        law, model = part.law, part.law.model
        if model.regression and not noiseless(law):
            return None
        t = model.offset - b if model.regression else law.label * b
        if (corner := _corner(part.force, t, rounding=4 * math.ulp(b) * model.regression)) is None:
            return None
        parts.append(part._replace(force=corner))
    if all(part.force.left == part.force.right for part in parts):  # type: ignore[attr-defined]
        return None
    w = system.weights
    point = mu * w.theta
    pull = w.ridge * point / w.variances + w.lasso * np.sign(point) / np.sqrt(w.variances)
    return replace(
        system,
        samples=replace(system.samples, parts=tuple(parts), smoothing=system.unit),
        weights=replace(w, ridge=0.0, lasso=w.lasso * (point == 0), base=mu, pull=pull),
        constrained=False,
        accuracy=_EXISTENCE,
    )


def _corner(force: Force, t: float, rounding: float) -> Corner | None:
    """An intercept that was computed to put t at a kink may leave it a `rounding` away."""
    if isinstance(force, Proximal):
        t = next((place for place, *_ in force.loss.kinks if abs(t - place) <= rounding), t)
        return Corner(t, *slopes(force.loss, t))
    met = isinstance(force, Constraint) and max(t - force.low, force.high - t) <= rounding
    return Corner(t, -math.inf, math.inf) if met else None


def at_origin(system: System, root: FixedPoint) -> FixedPoint:
    """The answer that this root of the tangent system has shown to be right."""
    (mu, b), w = system.origin, system.weights
    point = mu * w.theta
    nonzero, q = w.shares @ (point != 0), math.sqrt(w.shares @ (point**2 / w.variances))
    return replace(root, mu=mu, alpha=0.0, lam=0.0, intercept=b, nonzero=nonzero, q=q)
