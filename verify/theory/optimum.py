"""The kappa, ridge or lasso with the least risk."""

import itertools
import math
import warnings
from dataclasses import dataclass, replace
from functools import cache
from typing import Unpack

import numpy as np
import scipy

from hdverify.calculus.numeric import signal
from hdverify.display import Summary
from hdverify.errors import Refusal, require_choice, require_real
from hdverify.models.data import Model
from hdverify.models.problem import Options, Problem, pose
from hdverify.theory.prediction import Prediction, Row, limits, tabulate
from hdverify.theory.solving import Curve

PARAMETERS = ("kappa", "ridge", "lasso")
POINTS = 60


@dataclass(frozen=True, repr=False)
class Optimum(Prediction):
    """The `Prediction` at the best setting, which its kappa, ridge and lasso give.

    skipped: each stretch of the search that has no prediction, with the reason.
    """

    skipped: tuple[str, ...]

    def _summary(self) -> Summary:
        return super()._summary()._replace(notes=[f"left out: {x}" for x in self.skipped])


def optimum(
    model: Model | Problem,
    low: float,
    high: float,
    *,
    over: str = "kappa",
    kappa: float | None = None,
    **options: Unpack[Options],
) -> Optimum:
    """The `Optimum`: the prediction with the least risk, as one parameter varies.

    Each local minimum on a geometric grid of 60 points is refined. A stretch that has no prediction
    is passed over, with a warning.

    model, options: as in `predict`.
    low, high: the range of the parameter.
    over: the parameter, which is `kappa`, `ridge` or `lasso`.
    kappa: p / n, when a penalty is searched.
    """
    if over in options:
        raise ValueError(f"{over} is searched from low to high, so it takes no value")
    best = search(pose(model, **options), low, high, over, kappa)
    for stretch in best.skipped:
        warnings.warn(f"the optimum leaves out {stretch}", stacklevel=2)
    return best


def search(problem: Problem, low: float, high: float, over: str, kappa: float | None) -> Optimum:
    require_choice("parameter to search", over, PARAMETERS)
    if (over == "kappa") != (kappa is None):
        raise ValueError(
            "give one kappa to search the ridge or the lasso, and none to search kappa"
        )
    if not require_real(f"the lowest {over}", low) < require_real(f"the highest {over}", high):
        raise ValueError(f"the range of {over} must be in order, not {low:g} to {high:g}")
    for end in (low, high) if kappa is None else (kappa,):
        signal(problem.model, end)
    if kappa is not None:
        replace(problem, **{over: high})  # type: ignore[arg-type]  # refuses one that is too large
    curve = Curve()

    @cache
    def row(x: float) -> Row | Refusal:
        try:
            if kappa is None:
                return limits(problem, x, curve, x)
            return limits(replace(problem, **{over: x}), float(kappa), curve, x)  # type: ignore[arg-type]
        except Refusal as refusal:
            return refusal

    def risk(x: float) -> float:
        found = row(float(x))
        return math.inf if isinstance(found, Refusal) else float(found["risk"])

    grid = np.geomspace(low, high, POINTS).tolist()
    risks = np.array([math.inf, *map(risk, grid), math.inf])
    candidates, ceiling = [grid[0]], 2 * risks[np.isfinite(risks)].max(initial=0)
    for i in np.flatnonzero((risks[1:-1] < risks[:-2]) & (risks[1:-1] <= risks[2:])).tolist():
        inner = scipy.optimize.minimize_scalar(
            lambda x: min(risk(x), ceiling),
            bounds=(grid[max(i - 1, 0)], grid[min(i + 1, POINTS - 1)]),
            options={"xatol": 1e-6 * grid[i]},
        )
        candidates += [grid[i], inner.x]
    if isinstance(best := row(float(min(candidates, key=risk))), Refusal):
        raise best
    gaps = (list(xs) for lost, xs in itertools.groupby(grid, lambda x: risk(x) == math.inf) if lost)
    skipped = tuple(f"{over} from {xs[0]:g} to {xs[-1]:g} ({row(xs[0])})" for xs in gaps)
    return Optimum(**vars(tabulate([best], ())), skipped=skipped)
