"""From a problem to its system, and from one solution to the next along a curve."""

import bisect
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from hdverify.errors import Refusal, require_array, require_kind, require_real
from hdverify.models.problem import Problem
from hdverify.theory.continuation import attempts
from hdverify.theory.degenerate import at_origin, null_intercept, tangent
from hdverify.theory.fixed_point import FixedPoint, System
from hdverify.theory.forces import Constraint, Proximal
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import ACCURACY, Floats
from hdverify.theory.regimes import Regime, read_loss
from hdverify.theory.samples import Part, Samples
from hdverify.theory.weights import Weights

_POSITION = attrgetter("position")


def system_of(problem: Problem, law: MarginLaw, kappa: float, regime: Regime) -> System:
    model, loss, intercept = problem.model, read_loss(problem), problem.intercept
    force = Constraint(*regime.bounds) if regime.bounds else Proximal(loss)
    plus, minus = (1.0, 1.0) if regime.bounds else problem.class_weights
    parts: tuple[Part, ...] = (Part(law, plus, force),)
    origin, unit = (0.0, 0.0), 1.0
    if model.regression:
        least = sum(loss.bottom or ()) / 2
        origin = law.s, intercept * (model.offset - least)
        unit = math.hypot(model.r, model.noise, model.offset - origin[1] - least)
    elif plus == minus and (not intercept or law.symmetric):
        intercept = False  # it tends to 0
    else:
        law.require_classes()
        parts = Part(law.classes[0], plus, force), Part(law.classes[1], minus, force)
        origin = 0.0, null_intercept(problem) if intercept and not regime.bounds else 0.0
    weights = Weights.of(model, kappa, problem.ridge, problem.lasso)
    if regime.bounds:
        weights = (weights if problem.penalised else replace(weights, ridge=1.0)).normalised(unit)
    return System(Samples(parts, kappa), weights, intercept, origin, unit, bool(regime.bounds))


class _Known(NamedTuple):
    position: float
    kind: tuple[str, bool]  # the regime, and whether the root is the tangent system's
    root: FixedPoint


class Curve:
    """Solves problems that differ in one parameter, each from the roots of those nearest to it."""

    def __init__(self) -> None:
        self._known: list[_Known] = []

    def solve(self, system: System, regime: str, parameter: float) -> FixedPoint:
        position = math.log(parameter)
        systems = {(regime, False): system}
        if degenerate := tangent(system):
            systems[regime, True] = degenerate
        for kind, root in self._attempts(systems, position):
            if root:
                bisect.insort(self._known, _Known(position, kind, root), key=_POSITION)
                return at_origin(system, root) if kind[1] else root
        kappa = system.samples.kappa
        raise Refusal(f"the equations cannot be solved to {ACCURACY:g} at kappa = {kappa:g}")

    def _attempts(
        self, systems: dict[tuple[str, bool], System], position: float
    ) -> Iterator[tuple[tuple[str, bool], FixedPoint | None]]:
        at = bisect.bisect(self._known, position, key=_POSITION)
        near = sorted(
            self._known[max(at - 3, 0) : at + 3], key=lambda k: abs(k.position - position)
        )
        if near and (kind := near[0].kind) in systems:
            root = near[0].root
            for x in _extrapolated([k for k in near[:4] if k.kind == kind], position):
                yield kind, systems[kind].root_from(x, root.inverse_jacobian)
        # At most one of them has a root, and the other could search for long.
        for turn in itertools.zip_longest(*map(attempts, systems.values())):
            yield from zip(systems, turn, strict=True)


def _extrapolated(known: list[_Known], position: float) -> Iterator[Floats]:
    """Guesses: Lagrange's polynomial if the points are well spread, and then the nearest root."""
    places = [k.position for k in known]
    if len(set(places)) == len(places) > 1:
        factors = [math.prod((position - b) / (a - b) for b in places if b != a) for a in places]
        if max(map(abs, factors)) < 30:
            yield np.dot(factors, [k.root.unknowns for k in known])
    yield known[0].root.unknowns


def fixed_point_from(
    law: MarginLaw, kappa: float, start: tuple[float, float, float], *, loss: str = "logistic"
) -> FixedPoint:
    """The root of Deng et al. (17) that Newton's method reaches from (mu, alpha, lambda) = `start`.

    Those are the equations of the unpenalised fit of `loss`, for a `law` at this `kappa`. The
    result has `mu`, `alpha`, `lam` and `residual`, as a `Prediction` does. Far out the equations
    are flat. If it stalls there, it starts again nearer to (0, 0, 0).
    """
    require_kind(MarginLaw, law=law)
    system = system_of(
        Problem(law.model, loss=loss), law, require_real("kappa", kappa), Regime("ml")
    )
    point = require_array("start", start)
    if point.shape != (3,) or point[1:].min() <= 0:
        raise ValueError("start must be (mu, alpha, lambda), with alpha and lambda above 0")
    for shrink in 3.0 ** np.arange(8):
        mu, alpha, lam = point / shrink ** np.array([2, 1, 1])
        if found := system.root_from(system.unknowns(*kappa / lam * np.array([mu, 1, alpha, 0]))):
            return found
    raise Refusal(f"Newton's method reaches no fixed point from {tuple(point.tolist())}")
