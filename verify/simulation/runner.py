"""The one place where trials run. It owns the seeds, the device and the chunks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hdverify.errors import require_whole, unknown
from hdverify.simulation.chunks import UNNAMED, Batched, Chunk, Columns, ranges
from hdverify.simulation.draws import describe, entropy

DEVICES = ("auto", "cpu", "cuda")
MAX_TRIALS = 10**8


class Runner:
    """Computes chunks, and remembers them for as long as it lives."""

    def __init__(self, *, device: str = "cpu") -> None:
        if device not in DEVICES:
            raise unknown("device", device, DEVICES)
        if device == "cuda" and not _has_gpu():
            raise ValueError("device 'cuda' was asked for, but torch finds no GPU")
        self._wanted = device
        self._done: dict[Any, Columns] = {}

    @cached_property
    def device(self) -> str:
        if self._wanted == "auto":
            return "cuda" if _has_gpu() else "cpu"
        return self._wanted

    def compute(self, chunks: Sequence[Chunk]) -> list[Columns]:
        keys = [(c.experiment, describe(c.setting), c.entropy, c.trials) for c in chunks]
        for key, chunk in zip(keys, chunks, strict=True):
            if key not in self._done:
                self._done[key] = chunk.compute()
        return [self._done[key] for key in keys]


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


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()
