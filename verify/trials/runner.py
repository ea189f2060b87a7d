"""The one place where trials run. It owns the seeds, the device and the chunks."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hdverify.errors import require_whole, unknown
from hdverify.trials.chunks import UNNAMED, Batched, Chunk, Columns, ranges
from hdverify.trials.draws import describe, entropy

DEVICES = ("auto", "cpu", "cuda")
MAX_TRIALS = 10**8
MEMO_BYTES = 2**28
ENTRY_BYTES = 2**12  # what a remembered chunk is taken to cost beside its arrays
_DRIVERS = ("/dev/nvidiactl", "/dev/nvmap", "/dev/dxg", "/dev/kfd")  # CUDA, Jetson, WSL, ROCm


class Runner:
    """Computes chunks in this process, and remembers those that were used last."""

    def __init__(self, *, device: str = "cpu") -> None:
        if device not in DEVICES:
            raise unknown("device", device, DEVICES)
        self._wanted = device
        self._memo: OrderedDict[Any, Columns] = OrderedDict()
        self._memo_bytes = 0
        if device == "cuda" and not self.has_gpu():
            raise ValueError("device 'cuda' was asked for, but torch finds no GPU")

    @cached_property
    def device(self) -> str:
        if self._wanted == "auto":
            return "cuda" if self.has_gpu() else "cpu"
        return self._wanted

    def has_gpu(self) -> bool:
        return gpu_available()

    def compute(self, chunks: Sequence[Chunk]) -> list[Columns]:
        settings = {id(c.setting): c.setting for c in chunks}  # many chunks share each
        names = {identity: describe(setting) for identity, setting in settings.items()}
        keys = [(c.experiment, names[id(c.setting)], c.entropy, c.trials) for c in chunks]
        found = {key: self._memo[key] for key in keys if key in self._memo}
        missing = {key: c for key, c in zip(keys, chunks, strict=True) if key not in found}
        found |= zip(missing, self.produce(list(missing.values())), strict=True)
        for key, columns in found.items():
            self._remember(key, columns)
        return [found[key] for key in keys]

    def produce(self, chunks: Sequence[Chunk]) -> list[Columns]:
        """The results of chunks that are not in memory."""
        return [chunk.compute() for chunk in chunks]

    def _remember(self, key: Any, columns: Columns) -> None:
        if self._memo.pop(key, None) is None:
            self._memo_bytes += _size(key, columns)
        self._memo[key] = columns
        while self._memo_bytes > MEMO_BYTES:
            self._memo_bytes -= _size(*self._memo.popitem(last=False))


@dataclass(frozen=True)
class Sampler:
    """A number of trials under one seed, ready for any experiment."""

    runner: Runner
    seed: int
    trials: int
    repeat: int = 0

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, least=0)
        if require_whole("trials", self.trials) > MAX_TRIALS:
            raise ValueError(f"trials must be at most {MAX_TRIALS:,}, not {self.trials:,}")

    def __call__(self, experiment: Callable[..., Any], /, **setting: Any) -> Any:
        return self.each(experiment, [setting])[0]

    def each(self, experiment: Callable[..., Any], settings: Sequence[dict[str, Any]]) -> list[Any]:
        """The results at several settings, whose chunks all run together."""
        groups = [self._chunks(experiment, setting) for setting in settings]
        results = iter(self.runner.compute([chunk for group in groups for chunk in group]))
        return [_joined([next(results) for _ in group]) for group in groups]

    def _chunks(self, experiment: Callable[..., Any], setting: dict[str, Any]) -> list[Chunk]:
        paired = experiment.paired if isinstance(experiment, Batched) else ()
        seeded = {name: value for name, value in setting.items() if name not in paired}
        stream, device = entropy(self.seed, self.repeat, seeded), self.runner.device
        return [
            Chunk(experiment, setting, stream, trials, device)
            for trials in ranges(experiment, setting, self.trials, device)
        ]


def _joined(parts: Sequence[Columns]) -> Any:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return columns.get(UNNAMED, columns)


def _size(key: Any, columns: Columns) -> int:
    return ENTRY_BYTES + len(key[1]) + sum(column.nbytes for column in columns.values())


def gpu_available() -> bool:
    """Whether torch finds a GPU. Importing it takes a second, so look for a driver first."""
    if not any(Path(driver).exists() for driver in _DRIVERS):
        return False
    import torch

    return torch.cuda.is_available()
