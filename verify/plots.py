"""Curves, marks and styles for figures, which draw on matplotlib `axes`.

The keywords in `style` go to matplotlib.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hdverify.claims.statistics.estimates import Estimate, mean
from hdverify.display import LEVEL, bars
from hdverify.errors import Refusal, require_between, require_real, require_whole
from hdverify.models.data import Model
from hdverify.models.problem import Options, Problem, pose
from hdverify.theory.prediction import Prediction, survey
from hdverify.theory.quadrature import Floats
from hdverify.theory.regimes import MAX_KAPPAS, read_loss
from hdverify.theory.separation import threshold

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DASHES = ("-", (0, (5, 1.5)), (0, (6, 1.5, 1, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1, 1, 1)))
_SHAPES = "os^Dv"


def line(number: int, *, marked: bool = False) -> dict[str, Any]:
    """The colour and dashes of a figure's line with this number, which tell it apart in grey too.

    With `marked`, its legend shows the shape of `marks(number)` on it.
    """
    style = {"color": f"C{number}", "linestyle": _DASHES[number % len(_DASHES)]}
    return style | ({"marker": marks(number)["fmt"], "ms": 4, "markevery": []} if marked else {})


def marks(number: int) -> dict[str, Any]:
    """The colour and shape, for `error_bars`, that go with `line(number)`."""
    return {"color": f"C{number}", "fmt": _SHAPES[number % len(_SHAPES)]}


def error_bars(
    axes: Axes,
    x: ArrayLike,
    samples: Iterable[ArrayLike],
    *,
    estimate: Callable[..., Estimate] | None = None,
    **style: Any,
) -> int:
    """Draw one row of `samples` at each `x`, and return how many trials were unsolved.

    By default a mark is the mean of the solved trials, and its bar 1.96 standard errors. With
    `estimate=hv.median` or `hv.probability`, the bar is that estimate's 95% interval.
    """
    rows = [np.asarray(sample, dtype=float) for sample in samples]
    if estimate is None:
        centres = np.array([mean(row).value for row in rows])
        errors = np.array([np.nanstd(row, ddof=1) / np.isfinite(row).sum() ** 0.5 for row in rows])
        intervals = np.array([centres, centres - 1.96 * errors, centres + 1.96 * errors])
    else:
        estimates = [estimate(row, level=LEVEL) for row in rows]
        intervals = np.transpose([(e.value, e.low, e.high) for e in estimates])
    bars(axes, x, intervals, **style)
    return sum(int(np.isnan(row).sum()) for row in rows)


def curve(
    model: Model | Problem, low: float, high: float, *, points: int = 80, **options: Unpack[Options]
) -> Prediction:
    """The `Prediction` from kappa = `low` to `high`, on the `grid` of `points`, where there is one.

    `model` and `options` are as in `hv.predict`.
    """
    problem = pose(model, **options)
    found, reasons = survey(problem, grid(problem, low, high, points=points))
    if len(reasons) == len(found.kappa):
        raise Refusal(next(iter(reasons.values())))
    return Prediction(**{name: x[found.regime != ""] for name, x in vars(found).items()})


def grid(problem: Problem, low: float, high: float, *, points: int = 80) -> Floats:
    """About `points` kappas from `low` to `high`, and more near the `thresholds` of a `problem`."""
    start, end = require_real("low", low) ** 0.5, require_real("high", high) ** 0.5
    if start > end:
        raise ValueError(f"the range of kappa must be in order, not {low:g} to {high:g}")
    require_between("points", require_whole("points", points), 1, MAX_KAPPAS)
    kappas = (np.linspace(start, end, points) ** 2).clip(low, high)
    for star in thresholds(problem).values():
        near = star * (1 + np.outer([-1, 1], np.geomspace(0.001, 0.3, 10)))
        kappas = np.union1d(near, kappas[np.abs(kappas - star) > 0.001 * star])
    return np.unique(kappas[(low <= kappas) & (kappas <= high)])


def thresholds(problem: Problem) -> dict[str, float]:
    """The kappas at which this problem's risk may peak, by name."""
    found, bottom = {}, read_loss(problem).bottom
    with contextlib.suppress(ValueError):  # a regression has none, and nor have some feature rules
        found["separability"] = threshold(problem)
    if bottom and bottom[0] == bottom[1]:
        found["interpolation"] = 1 / problem.model.coordinates.rank
    return found


def mark_threshold(axes: Axes, kappa: float, **style: Any) -> None:
    """Draw a dashed vertical line at `kappa`."""
    style = {"linestyle": "--", "linewidth": 0.8, "color": "0.4", **style}
    axes.axvline(kappa, **style)
