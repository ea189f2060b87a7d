"""A sum of very many hinge losses, summarised by the few whose kinks lie near one point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Band:
    """count - <total, w> + the sum of [1 - <z, w>]_+ over `rows`, where each z is a y_i x_i.

    `count` and `total` hold the samples whose hinge was taken to be linear, and those whose hinge
    was taken to be zero are gone. Neither choice exceeds the hinge, so a band is a lower bound of
    the whole sum everywhere. It equals the sum within the reach of every `narrowed` so far.
    """

    count: int
    total: Floats
    rows: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Band":
        return cls(0, np.zeros(rows.shape[1]), rows)

    @classmethod
    def joined(cls, bands: list["Band"]) -> "Band":
        totals = np.array([band.total for band in bands]).T.copy()  # numpy sums a row pairwise
        rows = np.concatenate([band.rows for band in bands])
        return cls(sum(band.count for band in bands), totals.sum(axis=1), rows)

    def narrowed(self, centre: Floats, reach: float) -> "Band":
        """Keep only the rows whose hinge may have a kink within `reach` of `centre`."""
        room = 1 - self.rows @ centre
        near = room * room <= np.square(self.rows) @ np.full(len(centre), reach**2)
        linear = (room > 0) & ~near
        return Band(
            self.count + int(np.count_nonzero(linear)),
            self.total + linear @ self.rows,
            self.rows.compress(near, axis=0),
        )

    def tangent(self, w: Floats) -> tuple[int, Floats]:
        """(n, S) such that n - <S, .> is never above the whole sum, and meets the band at w."""
        linear = self.rows @ w < 1
        return self.count + int(np.count_nonzero(linear)), self.total + linear @ self.rows
