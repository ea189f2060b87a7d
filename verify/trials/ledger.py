"""What one call of a check has sampled: which random numbers are spent, and which trials failed."""

import math
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Ledger:
    """`spare` is the factor by which the engine could still multiply the trials.

    A lazy matrix depends on what multiplies it, so different fits cannot share one. Where `auto`
    chose one for calls that were to share their data, the check is called again with `paired` set.
    """

    def __init__(self) -> None:
        self.spare, self.paired = 1.0, False
        self.streams: dict[int, list[tuple[Any, Any]]] = {}  # the experiments and settings of each
        self.unshareable: dict[int, tuple[Any, Any]] = {}  # the lazy one among them
        self._calls: dict[str, list[Any]] = {}  # the experiments that have met each setting
        self._failed: dict[int, NDArray[np.bool_]] = {}  # among the samples of each length
        self._untouched: set[int] = set()

    def turn(self, experiment: Any, setting: str, *, paired: bool) -> int:
        """A number that no other call at this setting gets, unless its experiment is paired."""
        calls = self._calls.setdefault(setting, [])
        if paired and experiment in calls:
            return calls.index(experiment)
        calls.append(experiment)
        return len(calls) - 1

    def record(self, columns: Mapping[str, NDArray[Any]]) -> None:
        """Note the trials of a sample that hold a NaN anywhere."""
        for column in columns.values():
            failed = np.isnan(column).any(axis=tuple(range(1, column.ndim)))
            self._failed[len(column)] = self._failed.get(len(column), False) | failed
            # Events, unlike real numbers, could equal those made from another sample by chance.
            if column.ndim == 1 and column.dtype.kind == "f" and (column[~failed] % 1).any():
                self._untouched.add(hash(column.astype(float).tobytes()))

    @property
    def unpaired(self) -> bool:
        """Whether calls that were to share their data have not."""
        return any(use != lazy for at, lazy in self.unshareable.items() for use in self.streams[at])

    @property
    def sampled(self) -> bool:
        return bool(self._failed)

    @property
    def failures(self) -> int:
        return sum(int(failed.sum()) for failed in self._failed.values())

    def hidden_in(self, values: NDArray[np.float64]) -> int:
        """How many of these values may stand for a failed trial, though they are not NaN."""
        if not self.failures or hash(values.tobytes()) in self._untouched:
            return 0
        shown, hidden = np.isnan(values), 0
        for trials, failed in self._failed.items():
            if trials == len(values):
                hidden += int((failed & ~shown).sum())
            else:  # some were dropped, or each trial has given several values
                hidden += math.ceil(int(failed.sum()) * max(1, len(values) / trials))
        excused = 0 if len(values) in self._failed else int(shown.sum())
        return max(0, hidden - excused)


current: ContextVar[Ledger | None] = ContextVar("ledger", default=None)
