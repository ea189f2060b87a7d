"""Evidence as the table and the plot of an `Outcome`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hdverify import display
from hdverify.claims.evidence import WORST_FIRST, Evidence, Finding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FINDINGS = [*WORST_FIRST, Finding.CONTEXT]


def columns(evidence: Sequence[Evidence]) -> dict[str, Any]:
    found: dict[str, Any] = {"point": [dict(item.point) for item in evidence]}
    for name in ("finding", "basis", "summary", "slack", "sensitivity"):
        kind = float if name in ("slack", "sensitivity") else str
        found[name] = np.array([getattr(item, name) for item in evidence], dtype=kind)
    return found


def worst_first(evidence: Sequence[Evidence]) -> dict[str, Any]:
    found = columns(sorted(evidence, key=lambda item: _FINDINGS.index(item.finding)))
    found["point"] = [assigned({k: display.cell(x) for k, x in p.items()}) for p in found["point"]]
    return {name: found[name] for name in ("finding", "basis", "point", "summary")}


def assigned(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items())


def draw(ax: Axes | None, evidence: Sequence[Evidence], **style: Any) -> Axes:
    gaps = [(k, e.finding, g.value, g.low, g.high) for k, e in enumerate(evidence) for g in e.gaps]
    slacks = [(k, e.finding, *[e.slack] * 3) for k, e in enumerate(evidence) if e.slack is not None]
    if not (gaps or slacks):
        ax = display.labelled(ax, "finding", "pieces of evidence")
        ax.bar(_FINDINGS, [sum(e.finding == x for e in evidence) for x in _FINDINGS], **style)
        ax.locator_params("y", integer=True)
        return ax
    relative = "relative " * all(gap.relative for item in evidence for gap in item.gaps)
    ax = display.labelled(ax, "evidence", f"{relative}gap from the limit" if gaps else "slack")
    ax.axhline(0, color="0.4", linewidth=0.8)
    for finding, shape in zip(_FINDINGS, "Xsov^", strict=True):
        if marks := [(k, *numbers) for k, found, *numbers in gaps or slacks if found == finding]:
            x, *intervals = np.array(marks).T
            display.bars(ax, x, intervals, **{"fmt": shape, "label": str(finding), **style})
    ax.locator_params("x", integer=True, min_n_ticks=1)
    return display.with_legend(ax)
