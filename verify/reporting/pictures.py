"""Figures as PNG."""

import io
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
from matplotlib import figure as canvas
from matplotlib import rcsetup

from hdverify.claims.claim import Figure
from hdverify.claims.run import Run
from hdverify.errors import explain

STYLE: Any = {
    "axes.prop_cycle": rcsetup.cycler(  # Okabe-Ito colours, for colour-blind readers too
        color=["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#56B4E9", "#E69F00"]
    ),
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "grid.alpha": 0.25,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "legend.handlelength": 3,
    "lines.linewidth": 1.3,
    "savefig.dpi": 130,
}


@dataclass(frozen=True)
class Picture:
    """A drawn figure, or the error that drawing it raised."""

    png: bytes = b""
    note: str = ""
    error: str | None = None


def draw(figure: Figure, run: Run) -> Picture:
    png = io.BytesIO()
    try:
        with mpl.rc_context(STYLE):
            drawing = canvas.Figure(figsize=figure.size)
            note = figure.draw(replace(run), drawing)  # with a ledger of its own
            drawing.savefig(png, format="png", metadata={"Software": None})
    except Exception as error:
        return Picture(error=explain(error))
    return Picture(png.getvalue(), note or "")
