"""Experiments, and the chunks of trials in which they run."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdverify.errors import require_kind
from hdverify.trials.draws import Draws
from hdverify.trials.randomness import SEEDING, foreign, without_globals
from hdverify.trials.threads import one_thread

Columns = dict[str, NDArray[Any]]

UNNAMED = ""  # the column of an experiment that returns no dict
MAX_CHUNK = {"cpu": 256, "cuda": 4096}  # trials
CHUNK_FLOATS = {"cpu": 2**22, "cuda": 2**27}  # drawn by one chunk, unless one trial needs more
SINGLY_CHUNK = 50  # trials of an experiment that takes them one at a time
WORKSPACE = 4  # the memory that a trial needs, as a multiple of what it draws


@dataclass(frozen=True)
class Batched:
    """An experiment that takes many trials at once: `function(draws, **setting)`."""

    function: Callable[..., Any]
    floats: Callable[..., int]
    paired: Sequence[str]

    def __call__(self, draws: Draws, /, **setting: Any) -> Any:
        return self.function(draws, **setting)


def batched(
    *, floats: Callable[..., int], paired: Sequence[str] = ()
) -> Callable[[Callable[..., Any]], Batched]:
    """Mark an experiment as taking `Draws` for many trials, in place of one numpy generator.

    It then returns torch tensors with a row for each trial, or a dict of them.

    floats: a function of the setting that says how many numbers one trial holds. It bounds the
        memory of the trials that run together.
    paired: the settings that do not affect the draws, so that their values meet the same data.
    """
    require_kind(Callable, floats=floats)
    require_kind(Iterable, paired=paired)
    return lambda function: Batched(function, floats, tuple(paired))


@dataclass(frozen=True)
class Chunk:
    """A range of trials. Its result is a pure function of these fields."""

    experiment: Callable[..., Any]
    setting: Mapping[str, Any]
    entropy: int
    trials: range
    device: str

    def compute(self) -> Columns:
        if isinstance(self.experiment, Batched):
            from hdverify.solvers.core.memory import require_memory, spare_memory

            each, count = 8 * WORKSPACE * self.experiment.floats(**self.setting), len(self.trials)
            require_memory(each, self.device, "one trial")
            if self.device != "cpu" and count > 1 and each * count > spare_memory(self.device):
                halves = self.trials[: count // 2], self.trials[count // 2 :]
                return joined([replace(self, trials=half).compute() for half in halves])
        with one_thread():
            draws, columns = (
                self._run() if self.trusted else without_globals(self.experiment, self._run)
            )
        if not self.trusted and draws.untouched():
            from hdverify.trials.snapshots import Snapshot

            if SEEDING.search(" ".join(Snapshot(self.experiment).words)):
                raise foreign(self.experiment, "makes a generator of its own")
        return columns

    @property
    def trusted(self) -> bool:
        """Whether the experiment is a plain function of hdverify's own."""
        function = getattr(self.experiment, "function", self.experiment)
        module = getattr(function, "__globals__", {}).get("__name__", "")
        return str(module).startswith("hdverify.") and not function.__closure__

    def _run(self) -> tuple[Draws, Columns]:
        draws = Draws(self.entropy, self.trials, self.device)
        return draws, self._columns(draws)

    def _columns(self, draws: Draws) -> Columns:
        if not isinstance(self.experiment, Batched):
            results = (_named(self.experiment(rng, **self.setting)) for rng in draws.generators)
            rows = [{name: _array(value) for name, value in row.items()} for row in results]
            return {name: np.array([row[name] for row in rows]) for name in rows[0]}
        result = _named(self.experiment(draws, **self.setting))
        columns = {name: _array(column) for name, column in result.items()}
        if any(column.shape[:1] != (len(draws),) for column in columns.values()):
            raise ValueError("a batched experiment must return one row a trial")
        return columns


def ranges(
    experiment: Callable[..., Any], setting: Mapping[str, Any], counts: Sequence[int], device: str
) -> Iterator[range]:
    """Split the trials at these counts, and at multiples of a size that fits the setting."""
    size = SINGLY_CHUNK
    if isinstance(experiment, Batched):
        floats = max(1, int(experiment.floats(**setting)))
        fitting = min(max(1, CHUNK_FLOATS[device] // floats), MAX_CHUNK[device])
        size = 1 << (fitting.bit_length() - 1)
    cuts = sorted({*counts, *range(0, max(counts), size)})
    return itertools.starmap(range, itertools.pairwise(cuts))


def joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _named(result: Any) -> Mapping[str, Any]:
    return result if isinstance(result, Mapping) else {UNNAMED: result}


def _array(value: Any) -> NDArray[Any]:
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(float), np.nan)
    array = np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"an experiment must return real numbers, not {value!r:.80}")
    return array
