"""Columns of numbers as a table, JSON, CSV or a plot."""

from __future__ import annotations

import contextlib
import csv
import sys
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hdverify.models.problem import Problem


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
        from hdverify import display
        from hdverify.reporting.strict_json import dumps

        rows = display.rows(columns)
        if self.as_json:
            points = [dict(zip(columns, row, strict=True)) for row in rows]
            print(dumps({**about, "points": points}), end="")
        elif self.as_csv:
            csv.writer(sys.stdout, lineterminator="\n").writerows([list(columns), *rows])
        else:
            print(*(f"{name}: {value}" for name, value in about.items()), "", sep="\n")
            print(*display.aligned(display.written(columns, digits=6)), sep="\n")

    @contextlib.contextmanager
    def axes(self, problem: Problem) -> Iterator[Axes | None]:
        """Axes for the risk against kappa, saved on leaving. None without --plot."""
        if self.plot is None:
            yield None
            return
        import matplotlib as mpl
        from matplotlib.figure import Figure

        from hdverify.plots import mark_threshold, thresholds
        from hdverify.reporting.pictures import STYLE

        with mpl.rc_context(STYLE):
            figure = Figure(figsize=(7, 4.2))
            axes = figure.subplots()
            yield axes
            limits = axes.get_xlim()
            for (name, kappa), line in zip(thresholds(problem).items(), ("--", ":"), strict=False):
                if limits[0] <= kappa <= limits[1]:
                    mark_threshold(axes, kappa, label=f"{name} threshold", linestyle=line)
            least, most = axes.dataLim.intervaly
            scale = "log" if problem.model.regression and 0 < 20 * least < most else "linear"
            axes.set_yscale(scale)
            title = textwrap.fill(f"{problem.model}, loss {problem.loss}", 100)
            axes.set_title(title, parse_math=False, size=9)
            axes.legend()
            figure.savefig(self.plot)
