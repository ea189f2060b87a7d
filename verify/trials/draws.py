"""The random numbers of a trial: a function of its sample's entropy, its number and the device."""

from __future__ import annotations

import dataclasses
import hashlib
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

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
    """Random tensors for a range of trials, which form the first axis.

    Each trial has a generator of its own, so its draws do not depend on the rest of the range.
    """

    def __init__(self, entropy: int, trials: range, device: str) -> None:
        require_whole("entropy", entropy, least=0)
        require_kind(range, trials=trials)
        self.device = device
        self._seeds = [np.random.SeedSequence(entropy, spawn_key=(trial,)) for trial in trials]

    def __len__(self) -> int:
        return len(self._seeds)

    @cached_property
    def generators(self) -> list[np.random.Generator]:
        """One numpy generator a trial. Torch's CPU generator would keep only 32 bits of a seed."""
        return [np.random.Generator(np.random.SFC64(seed)) for seed in self._seeds]

    @cached_property
    def _device_generators(self) -> list[torch.Generator]:
        import torch

        states = (int(seed.generate_state(1, np.uint64)[0]) for seed in self._seeds)
        return [torch.Generator(self.device).manual_seed(state) for state in states]

    def untouched(self) -> bool:
        """Whether no trial has drawn a number, or spawned a generator."""
        return "_device_generators" not in vars(self) and all(
            not seed.n_children_spawned
            and generator.bit_generator.random_raw() == np.random.SFC64(seed).random_raw()
            for seed, generator in zip(self._seeds, self.generators, strict=True)
        )

    def normal(self, *shape: int, among: Sequence[int] | None = None) -> torch.Tensor:
        """Standard normals. If `among` holds positions in the range, only those trials draw."""
        return self._fill(shape, among, np.random.Generator.standard_normal, "normal_")

    def uniform(self, *shape: int, among: Sequence[int] | None = None) -> torch.Tensor:
        return self._fill(shape, among, np.random.Generator.random, "uniform_")

    def _fill(
        self, shape: tuple[int, ...], among: Sequence[int] | None, on_cpu: Any, on_device: str
    ) -> torch.Tensor:
        import torch

        among = range(len(self)) if among is None else among
        tensor = torch.empty(len(among), *shape, dtype=torch.float64, device=self.device)
        rows = tensor.view(len(among), math.prod(shape))
        if self.device == "cpu":
            for position, row in zip(among, rows.numpy(), strict=True):
                on_cpu(self.generators[position], out=row)
        else:
            for position, row in zip(among, rows, strict=True):
                getattr(row, on_device)(generator=self._device_generators[position])
        return tensor
