"""Experiments, and the chunks of trials in which they run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdverify.trials.draws import Draws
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

    `floats(**setting)` is how many numbers one trial holds, which sets the size of a chunk.
    Settings named in `paired` do not affect the draws, so their values meet the same data.
    """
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
            from hdverify.solvers import require_memory

            floats = self.experiment.floats(**self.setting)
            require_memory(8 * WORKSPACE * floats, self.device, "one trial")
        with one_thread():
            return self._columns()

    def _columns(self) -> Columns:
        draws = Draws(self.entropy, self.trials, self.device)
        if not isinstance(self.experiment, Batched):
            rows = [_named(self.experiment(rng, **self.setting)) for rng in draws.generators]
            return {name: np.array([_array(row[name]) for row in rows]) for name in rows[0]}
        result = _named(self.experiment(draws, **self.setting))
        columns = {name: _array(column) for name, column in result.items()}
        if any(column.shape[:1] != (len(draws),) for column in columns.values()):
            raise ValueError("a batched experiment must return one row a trial")
        return columns


def ranges(
    experiment: Callable[..., Any], setting: Mapping[str, Any], trials: int, device: str
) -> Iterator[range]:
    """Split the trials at multiples of a size that does not depend on their count."""
    size = SINGLY_CHUNK
    if isinstance(experiment, Batched):
        floats = max(1, int(experiment.floats(**setting)))
        fitting = min(max(1, CHUNK_FLOATS[device] // floats), MAX_CHUNK[device])
        size = 1 << (fitting.bit_length() - 1)
    return (range(start, min(start + size, trials)) for start in range(0, trials, size))


def _named(result: Any) -> Mapping[str, Any]:
    return result if isinstance(result, Mapping) else {UNNAMED: result}


def _array(value: Any) -> NDArray[Any]:
    array = np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"an experiment must return real numbers, not {value!r:.80}")
    return array
