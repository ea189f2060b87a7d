"""Marks that figures share, as `hv.plots`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hdverify.claims.statistics.estimates import Estimate, mean
from hdverify.errors import Refusal
from hdverify.models.data import Model
from hdverify.theory.prediction import Prediction, predict
from hdverify.theory.separation import threshold

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL = 0.05  # bars are 95% intervals


def error_bars(
    axes: Axes,
    x: ArrayLike,
    samples: Iterable[ArrayLike],
    *,
    estimate: Callable[..., Estimate] | None = None,
    **style: Any,
) -> int:
    """Draw one row of trials at each x, and return how many trials were unsolved.

    By default a mark is the mean of the solved trials, and its bar 1.96 standard errors.
    With `estimate=hv.median` or `hv.probability`, the bar is that estimate's 95% interval.
    """
    rows = [np.asarray(sample, dtype=float) for sample in samples]
    if estimate is None:
        centres = np.array([mean(row).value for row in rows])
        below = above = [
            1.96 * np.nanstd(row, ddof=1) / np.isfinite(row).sum() ** 0.5 for row in rows
        ]
    else:
        estimates = [estimate(row, level=LEVEL) for row in rows]
        centres = np.array([e.value for e in estimates])
        below, above = [e.value - e.low for e in estimates], [e.high - e.value for e in estimates]
    style = {"fmt": "o", "markersize": 3.5, "elinewidth": 1, "capsize": 2, **style}
    axes.errorbar(x, centres, yerr=np.array([below, above]), **style)
    return sum(int(np.isnan(row).sum()) for row in rows)


def curve(model: Model, low: float, high: float, *, points: int = 80, **options: Any) -> Prediction:
    """The prediction from kappa = `low` to `high`, on a grid that closes in on the threshold."""
    star = threshold(model)
    near = star * (1 + np.outer([-1, 1], np.geomspace(0.001, 0.3, 10)))
    even = np.linspace(low**0.5, high**0.5, points) ** 2
    grid = np.union1d(near, even[np.abs(even - star) > 0.001 * star].clip(low, high))
    grid = grid[(low <= grid) & (grid <= high)]
    try:
        return predict(model, grid, **options)
    except Refusal:
        return predict(
            model, [k for k in grid if _predictable(model, k, options)] or low, **options
        )


def mark_threshold(axes: Axes, kappa: float, **style: Any) -> None:
    style = {"linestyle": "--", "linewidth": 0.8, "color": "0.4", **style}
    axes.axvline(kappa, **style)


def _predictable(model: Model, kappa: float, options: dict[str, Any]) -> bool:
    try:
        predict(model, kappa, **options)
    except Refusal:
        return False
    return True
