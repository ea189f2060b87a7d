"""What `System.solve` returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hdverify import display
from hdverify.errors import require_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Solution(display.Tabular, dict[str, Any]):
    """A dict of each unknown's values, which shows them beside the parameters."""

    def __init__(self, unknowns: Any = (), parameters: Mapping[str, ArrayLike] | None = None):
        super().__init__(unknowns)
        self._parameters = {name: np.array(x, float) for name, x in (parameters or {}).items()}

    def _columns(self) -> display.Columns:
        return self._parameters | self

    def plot(self, ax: Axes | None = None, *, field: str | None = None, **style: Any) -> Axes:
        """Each unknown, or only `field`, against the one parameter that varies."""
        columns = display.flat(self._columns())
        varied = [name for name in self._parameters if np.ptp(columns[name]) > 0]
        if len(varied) != 1:
            raise ValueError(f"a plot needs one parameter that varies, not {len(varied)}")
        if field is not None:
            require_choice("field", field, list(self))
        ax = display.labelled(ax, varied[0], field or "")
        for name in [field] if field else self:
            display.line(ax, columns[varied[0]], columns[name], **{"label": name, **style})
        return display.with_legend(ax)
