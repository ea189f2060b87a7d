"""The random numbers of a trial: a function of its sample's entropy, its number and CPU or GPU."""

from __future__ import annotations

import dataclasses
import hashlib
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hdverify.errors import require_kind, require_whole

if TYPE_CHECKING:
    import torch


def describe(value: Any) -> str:
    """Text that names a setting, and is the same for equal values however they were typed."""
    if value is None or isinstance(value, str | bool):
        return repr(value)
    if isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer()):
        return str(int(value))  # type: ignore[call-overload]
    if isinstance(value, Real):
        return repr(float(value))
    if isinstance(value, np.ndarray | np.generic):
        return describe(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {describe(value[key])}" for key in sorted(value)) + "}"
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return type(value).__name__ + describe(fields)
    raise ValueError(
        "a setting holds numbers, strings, arrays, and lists or dataclasses of them, "
        f"not {type(value).__name__}"
    )


def entropy(*parts: Any) -> int:
    return int.from_bytes(hashlib.sha256(describe(parts).encode()).digest())


class Draws:
    """The random numbers of a batched experiment. `normal` and `uniform` give a row a trial.

    The engine makes it from a seed, `entropy`, a range of `trials` and a `device`. Each trial has a
    generator of its own, so its draws do not depend on the rest of the range.
    """

    def __init__(self, entropy: int, trials: range, device: str) -> None:
        require_whole("entropy", entropy, least=0)
        require_kind(range, trials=trials)
        self.device, self._entropy, self._trials = device, entropy, trials

    def __len__(self) -> int:
        return len(self._trials)

    @cached_property
    def _seeds(self) -> list[np.random.SeedSequence]:
        return [np.random.SeedSequence(self._entropy, spawn_key=(trial,)) for trial in self._trials]

    @cached_property
    def generators(self) -> list[np.random.Generator]:
        """One numpy generator a trial. Torch's CPU generator would keep only 32 bits of a seed."""
        return [np.random.Generator(np.random.SFC64(seed)) for seed in self._seeds]

    @cached_property
    def _states(self) -> NDArray[np.int64]:
        """Where each trial's stream on a GPU stands. They start at the outputs of one stream."""
        from hdverify.trials.splitmix import outputs

        root = np.random.SeedSequence(self._entropy).generate_state(1, np.uint64).view(np.int64)
        return outputs(root, self._trials, "cpu")[0].numpy()

    def untouched(self) -> bool:
        """Whether no trial has drawn a number, or spawned a generator."""
        return "_states" not in vars(self) and all(
            not seed.n_children_spawned
            and generator.bit_generator.random_raw() == np.random.SFC64(seed).random_raw()
            for seed, generator in zip(self._seeds, self.generators, strict=True)
        )

    def normal(self, *shape: int, among: Sequence[int] | None = None) -> torch.Tensor:
        """Standard normals, as a float64 tensor that has this `shape` for each trial.

        If `among` holds distinct positions in the range of trials, only those draw.
        """
        if self.device == "cpu":
            return self._by_numpy(shape, among, np.random.Generator.standard_normal)
        return self._symmetric(shape, among).erfinv_().mul_(math.sqrt(2))

    def uniform(self, *shape: int, among: Sequence[int] | None = None) -> torch.Tensor:
        """Uniform numbers between 0 and 1. `shape` and `among` are as in `normal`."""
        if self.device == "cpu":
            return self._by_numpy(shape, among, np.random.Generator.random)
        return self._symmetric(shape, among).add_(1).div_(2)

    def _by_numpy(
        self, shape: tuple[int, ...], among: Sequence[int] | None, fill: Any
    ) -> torch.Tensor:
        import torch

        among = range(len(self)) if among is None else among
        tensor = torch.empty(len(among), *shape, dtype=torch.float64, device="cpu")
        rows = tensor.view(len(among), math.prod(shape)).numpy()
        for position, row in zip(among, rows, strict=True):
            fill(self.generators[position], out=row)
        return tensor

    def _symmetric(self, shape: tuple[int, ...], among: Sequence[int] | None) -> torch.Tensor:
        from hdverify.trials.splitmix import GAMMA, outputs, symmetric

        index = np.arange(len(self)) if among is None else np.array(among, dtype=int)
        count = math.prod(shape)
        bits = outputs(self._states[index], range(count), self.device)
        self._states[index] += np.array([count]) * GAMMA
        return symmetric(bits).view(len(index), *shape)
