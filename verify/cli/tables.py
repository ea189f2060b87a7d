"""Columns of numbers as a table, JSON, CSV or a plot."""

from __future__ import annotations

import contextlib
import csv
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Output:
    as_json: bool
    as_csv: bool
    plot: Path | None = None

    def __post_init__(self) -> None:
        if self.as_json and self.as_csv:
            raise ValueError("give --json or --csv, not both")
        if self.plot and not self.plot.parent.is_dir():
            raise ValueError(f"--plot: there is no folder {self.plot.parent}")
        if self.plot and self.plot.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise ValueError(f"--plot writes .png, .pdf or .svg, not {self.plot.name}")

    def print(self, about: Mapping[str, Any], columns: Mapping[str, Any]) -> None:
        """A NaN, which stands for no value, is null in JSON and an empty cell elsewhere."""
        import numpy as np

        from hdverify.reporting.records import dumps

        rows = [
            [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in row]
            for row in zip(*(np.asarray(c).tolist() for c in columns.values()), strict=True)
        ]
        if self.as_json:
            points = [dict(zip(columns, row, strict=True)) for row in rows]
            print(dumps({**about, "points": points}), end="")
        elif self.as_csv:
            csv.writer(sys.stdout, lineterminator="\n").writerows([list(columns), *rows])
        else:
            cells = [list(columns), *([_cell(value) for value in row] for row in rows)]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            print(*(f"{name}: {value}" for name, value in about.items()), "", sep="\n")
            for line in cells:
                print("  ".join(map(str.rjust, line, widths)))

    @contextlib.contextmanager
    def axes(self, about: Mapping[str, Any]) -> Iterator[Axes | None]:
        """Axes for the risk against kappa, saved on leaving. None without --plot."""
        if self.plot is None:
            yield None
            return
        import matplotlib as mpl
        from matplotlib.figure import Figure

        from hdverify.plots import mark_threshold
        from hdverify.reporting.pictures import STYLE

        with mpl.rc_context(STYLE):
            figure = Figure(figsize=(7, 4.2))
            axes = figure.subplots()
            yield axes
            if about["threshold"] is not None:
                mark_threshold(axes, about["threshold"], label="separability threshold")
            axes.set(xlabel=r"$\kappa = p/n$", ylabel="risk")
            axes.set_title(f"{about['model']}, loss {about['loss']}", parse_math=False, size=9)
            axes.legend()
            figure.savefig(self.plot)


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
