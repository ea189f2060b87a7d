"""The one place where trials run. It owns the seeds, the device and the chunks."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hdverify.errors import require_choice, require_whole
from hdverify.trials.chunks import UNNAMED, Batched, Chunk, Columns, joined, ranges
from hdverify.trials.draws import describe, entropy
from hdverify.trials.ledger import Ledger
from hdverify.trials.randomness import require_unmoved
from hdverify.trials.snapshots import Snapshot

Key = tuple[Hashable, range]  # a sample, and some of its trials

DEVICES = ("auto", "cpu", "cuda")
MAX_TRIALS = 10**8
MEMO_BYTES = 2**28
ENTRY_BYTES = 2**12  # what a remembered chunk is taken to cost beside its arrays
_DRIVERS = ("/dev/nvidiactl", "/dev/nvmap", "/dev/dxg", "/dev/kfd")  # CUDA, Jetson, WSL, ROCm


class Runner:
    """Computes the trials of a `Run` in this process, and remembers those that were used last.

    `device` is "cpu", "cuda" or "auto", as in `hv.Run(runner=hv.Runner(device="cuda"))`.
    """

    def __init__(self, *, device: str = "cpu") -> None:
        require_choice("device", device, DEVICES)
        self._wanted = device
        self._memo: OrderedDict[Key, Columns] = OrderedDict()
        self._memo_bytes = 0
        if device == "cuda" and (fault := self.gpu_fault()):
            raise ValueError(f"device 'cuda' was asked for, but {fault}")

    @cached_property
    def device(self) -> str:
        if self._wanted == "auto":
            return "cpu" if self.gpu_fault() else "cuda"
        return self._wanted

    def gpu_fault(self) -> str | None:
        return gpu_fault()

    def compute(self, chunks: Sequence[Chunk]) -> list[Columns]:
        keys = _keys(chunks)
        found = {i: self._memo[key] for i, key in enumerate(keys) if key in self._memo}
        for index in [i for i in found if chunks[i].trials.start == 0 and not chunks[i].trusted]:
            if not self._recurs(chunks[index], found[index]):
                self._forget(keys[index][0])
        found = {index: columns for index, columns in found.items() if keys[index] in self._memo}
        missing = [index for index in range(len(chunks)) if index not in found]
        found |= zip(missing, self.produce([chunks[index] for index in missing]), strict=True)
        if missing and not chunks[0].trusted:  # it may have filled a cache of its own
            keys = _keys(chunks)
        for index in sorted(found, reverse=True):  # a sample's first chunk is the last to go
            self._remember(keys[index], found[index])
        return [found[index] for index in range(len(chunks))]

    def produce(self, chunks: Sequence[Chunk]) -> list[Columns]:
        """The results of chunks that are not in memory."""
        return [chunk.compute() for chunk in chunks]

    def _recurs(self, chunk: Chunk, columns: Columns) -> bool:
        """Whether the first trial comes out as it did: the experiment may read a file."""
        (again,) = self.produce([replace(chunk, trials=range(1))])
        return again.keys() == columns.keys() and all(
            row.shape[1:] == columns[name].shape[1:]
            and np.allclose(row, columns[name][:1], rtol=1e-9, atol=0, equal_nan=True)
            for name, row in again.items()
        )

    def _remember(self, key: Key, columns: Columns) -> None:
        if self._memo.pop(key, None) is None:
            self._memo_bytes += _size(columns)
        self._memo[key] = columns
        while self._memo_bytes > MEMO_BYTES:
            self._memo_bytes -= _size(self._memo.popitem(last=False)[1])

    def _forget(self, sample: Hashable) -> None:
        for key in [key for key in self._memo if key[0] == sample]:
            self._memo_bytes -= _size(self._memo.pop(key))


@dataclass(frozen=True)
class Sampler:
    """A number of trials under one seed, ready for any experiment.

    `earlier` holds the smaller numbers that the engine has tried, whose chunks are used again.
    """

    runner: Runner
    seed: int
    trials: int
    repeat: int = 0
    earlier: Sequence[int] = ()
    pairing: str | None = None
    ledger: Ledger = field(default_factory=Ledger)

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, least=0)
        if require_whole("trials", self.trials) > MAX_TRIALS:
            raise ValueError(f"trials must be at most {MAX_TRIALS:,}, not {self.trials:,}")

    def __call__(self, experiment: Callable[..., Any], /, **setting: Any) -> Any:
        return self.each(experiment, [setting])[0]

    def each(self, experiment: Callable[..., Any], settings: Sequence[dict[str, Any]]) -> list[Any]:
        """The results at several settings, whose chunks all run together."""
        return self.results([self.chunks(experiment, setting) for setting in settings])

    def results(self, groups: Sequence[Sequence[Chunk]]) -> list[Any]:
        results = iter(self.runner.compute([chunk for group in groups for chunk in group]))
        samples = [joined([next(results) for _ in group]) for group in groups]
        for columns in samples:
            self.ledger.record(columns)
        return [columns.get(UNNAMED, columns) for columns in samples]

    def chunks(self, experiment: Callable[..., Any], setting: dict[str, Any]) -> list[Chunk]:
        stream, device = self._entropy(experiment, setting), self.runner.device
        self.ledger.streams.setdefault(stream, []).append((experiment, setting))
        return [
            Chunk(experiment, setting, stream, trials, device)
            for trials in ranges(experiment, setting, [*self.earlier, self.trials], device)
        ]

    def _entropy(self, experiment: Callable[..., Any], setting: dict[str, Any]) -> int:
        if self.pairing is not None:
            return entropy(self.seed, self.repeat, self.pairing)
        paired = experiment.paired if isinstance(experiment, Batched) else ()
        seeded = {name: value for name, value in setting.items() if name not in paired}
        turn = self.ledger.turn(experiment, describe(seeded), paired=bool(paired))
        return entropy(self.seed, self.repeat, seeded, *([turn] if turn else []))


def _keys(chunks: Sequence[Chunk]) -> list[Key]:
    samples = {id(chunk.setting): chunk for chunk in chunks}  # many chunks share each setting
    names = {identity: _name(chunk) for identity, chunk in samples.items()}
    return [((names[id(c.setting)], c.entropy), c.trials) for c in chunks]


def _name(chunk: Chunk) -> Hashable:
    """The experiment and its setting: a user's by value, with all the data that it refers to."""
    if chunk.trusted:
        return chunk.experiment, entropy(chunk.setting)
    held = Snapshot(chunk.experiment, chunk.setting)
    if held.generators:
        require_unmoved(chunk.experiment, held.generators, replace(chunk, trials=range(1)).compute)
    return held.digest


def _size(columns: Columns) -> int:
    return ENTRY_BYTES + sum(column.nbytes for column in columns.values())


def gpu_fault() -> str | None:
    """Why no GPU can be used, if none can. Importing torch is slow, so look for a driver first."""
    if not any(Path(driver).exists() for driver in _DRIVERS):
        return "torch finds no GPU"
    import torch

    if not torch.cuda.is_available():
        return "torch finds no GPU"
    try:  # a card counts as available even if this build of torch has no kernels for it
        torch.ones(1, dtype=torch.float64, device="cuda").item()
    except Exception as error:
        return "torch cannot run on this GPU: " + str(error).partition("\n")[0]
    return None
