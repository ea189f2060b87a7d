"""Results as text, HTML, data frames and plots. pandas and matplotlib are imported on use."""

from __future__ import annotations

import html
import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.errors import require_choice, require_kind
from hdverify.medians import bounded_median

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Columns = Mapping[str, Any]

LEVEL = 0.05  # bars are 95% intervals
DIGITS, ENDS, WIDTH = 4, 6, 50  # of a number; rows kept at each end; of a cell, in characters
LABELS = {
    "kappa": r"$\kappa = p/n$",
    "cosine": "cosine similarity",
    "mu": r"$\mu$",
    "alpha": r"$\alpha$",
    "rho": r"$\rho$",
    "lam": r"$\lambda$",
    "c_perp": "$c'$",
    "risk_plus": "risk on the class $+1$",
    "risk_minus": "risk on the class $-1$",
}
_SPREAD: dict[str, Any] = {"mean": np.mean, "median": np.median, "least": np.min, "largest": np.max}


class Summary(NamedTuple):
    heading: str
    columns: Columns
    notes: Sequence[str] = ()


class Tabular:
    """A result that prints as a short table. A dataclass needs `repr=False` to keep that."""

    _PROSE = False  # whether the cells are sentences, which are set flush left

    def _columns(self) -> Columns:
        """All of the result, as arrays that broadcast to one entry a row."""
        return vars(self)

    def _summary(self) -> Summary:
        return Summary(type(self).__name__, self._columns())

    def to_pandas(self) -> Any:
        """All of the result as a `pandas.DataFrame`, with no rounding and no row left out."""
        try:
            import pandas as pd
        except ImportError:
            raise ImportError("to_pandas() needs pandas: pip install pandas") from None
        return pd.DataFrame(flat(self._columns()))

    def __repr__(self) -> str:
        heading, cells, notes = self._abridged()
        wrapped = ([textwrap.wrap(x, WIDTH, max_lines=4) for x in row] for row in cells)
        lines = [list(line) for row in wrapped for line in zip_longest(*row, fillvalue="")]
        return "\n".join([heading, *aligned(lines, left=self._PROSE), *notes])

    def _repr_html_(self) -> str:
        def tags(name: str, texts: Sequence[str], style: str = "") -> str:
            return "".join(f"<{name}{style}>{html.escape(text)}</{name}>" for text in texts)

        heading, cells, notes = self._abridged()
        style = ' style="text-align: left"' * self._PROSE
        lines = [f"<tr>{tags('td' if k else 'th', row, style)}</tr>" for k, row in enumerate(cells)]
        table = f"<table>{''.join(lines)}</table>" if cells else ""
        return f"<div><p>{tags('b', [heading])}</p>{table}{tags('pre', notes)}</div>"

    def _abridged(self) -> tuple[str, list[list[str]], Sequence[str]]:
        """The heading, the cells under their names, and the notes. Empty columns are left out."""
        heading, columns, notes = self._summary()
        filled = {name: x for name, x in flat(columns).items() if ((x == x) & (x != "")).any()}
        if (count := max(map(len, filled.values()), default=0)) <= 2 * ENDS + 1:
            return heading, written(filled, DIGITS) if filled else [], notes
        cells = written({name: x[np.r_[:ENDS, -ENDS:0]] for name, x in filled.items()}, DIGITS)
        cells.insert(ENDS + 1, ["..."] * len(filled))
        return heading, cells, [f"{count:,} rows: to_pandas() has them all", *notes]


class Recoveries(Tabular):
    """Trials of a sparse recovery, each with an `error`, `c`, `c_perp` and `loss`."""

    solved: NDArray[np.bool_]

    def _summary(self) -> Summary:
        names = [name for name, x in vars(self).items() if x.ndim == 1 and name != "solved"]
        kept = [getattr(self, name)[self.solved] for name in names]
        table = {word: [f(x) if len(x) else math.nan for x in kept] for word, f in _SPREAD.items()}
        counts = f"trials: {len(self.solved):,}, unsolved: {(~self.solved).sum():,}"
        return Summary(f"{type(self).__name__} ({counts})", {"field": names, **table})

    def plot(self, ax: Axes | None = None, *, field: str = "error", **style: Any) -> Axes:
        """A histogram of one field over the solved trials. `style` goes to `Axes.hist`."""
        require_choice("field", field, ("error", "c", "c_perp", "loss"))
        ax = labelled(ax, field, "trials")
        style = {"bins": "sqrt", "alpha": 0.6, "label": "simulation", **style}
        ax.hist(getattr(self, field)[self.solved], **style)
        return with_legend(ax)


def flat(columns: Columns) -> dict[str, NDArray[Any]]:
    arrays = np.broadcast_arrays(*map(np.asarray, columns.values()))
    return {name: x.ravel() for name, x in zip(columns, arrays, strict=True)}


def rows(columns: Columns) -> list[list[Any]]:
    """Plain values, with None for a NaN, which stands for no value."""
    lists = (np.asarray(column).tolist() for column in columns.values())
    return [[x if x == x else None for x in row] for row in zip(*lists, strict=True)]


def written(columns: Columns, digits: int) -> list[list[str]]:
    return [list(columns), *([cell(x, digits) for x in row] for row in rows(columns))]


def cell(value: Any, digits: int = DIGITS) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return "" if value is None else " ".join(str(value).split())


def aligned(cells: list[list[str]], *, left: bool = False) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust if left else str.rjust, row, widths)).rstrip() for row in cells]


def medians(trials: ArrayLike) -> NDArray[np.float64]:
    """Three rows: the median of each row of trials, NaN where unsolved, and its interval's ends."""
    found = [
        bounded_median(row[row == row], len(row), int(np.isnan(row).sum()), LEVEL)
        for row in np.atleast_2d(trials)
    ]
    return np.transpose(found)


def labelled(ax: Axes | None, x: str, y: str) -> Axes:
    """These axes, or those of a new pyplot figure, named for the fields that they show."""
    from matplotlib.axes import Axes

    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(layout="constrained").subplots()
    require_kind(Axes, ax=ax)
    ax.set(xlabel=label(x), ylabel=label(y))
    return ax


def label(name: str) -> str:
    return LABELS.get(name, name.replace("_", " "))


def with_legend(ax: Axes) -> Axes:
    if ax.get_legend_handles_labels()[0]:
        ax.legend()
    return ax


def line(ax: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """A curve in the order of x. A point that no line would reach gets a mark."""
    x, y = (np.ravel(z)[np.argsort(np.ravel(x))] for z in (x, y))
    missing = np.isnan([np.nan, *y, np.nan])
    alone = missing[:-2] & missing[2:] & ~missing[1:-1]
    if alone.any() and "marker" not in style:
        style = {"marker": "o", "markevery": alone, **style}
    ax.plot(x, y, **style)


def bars(ax: Axes, x: ArrayLike, intervals: ArrayLike, **style: Any) -> None:
    """Marks from three rows: values, low ends and high ends. An unbounded interval has no bar."""
    value, low, high = np.asarray(intervals, dtype=float)
    bounded = np.isfinite([value, low, high]).all(axis=0)
    centre, low, high = np.where(bounded, [value, low, high], np.nan)
    style = {"fmt": "o", "markersize": 3.5, "elinewidth": 1, "capsize": 2, **style}
    ax.errorbar(x, value, yerr=np.array([centre - low, high - centre]), **style)
