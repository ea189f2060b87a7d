"""A matrix G of independent standard normals, drawn one product at a time.

Given G V and G^T U for orthonormal V and U, the rest of G is (I - U U^T) G' (I - V V^T) for a
fresh G'. So a unit vector v orthogonal to V has the image U (G^T U)^T v + (I - U U^T) noise. This
is exact in law, however each vector depends on the earlier products (Bolthausen's conditioning; see
also Y. M. Lu's Householder Dice). T products take O((n + p) T^2) time and O((n + p) T) memory.
"""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import TINY, combine, margins, norm
from hdverify.solvers.core.memory import require_memory
from hdverify.solvers.core.operators import Operator

_BLOCK = 32  # vectors that are allocated together
_ROUNDING = 1e-12  # a smaller part of a vector is no new direction


class Noise(Protocol):
    """Standard normals for each instance, from a stream of its own."""

    device: str

    def __len__(self) -> int: ...
    def normal(self, *shape: int, among: Sequence[int] | None = None) -> Tensor: ...


class _Vectors:
    """The rows of a growing matrix, for each instance. They are never copied."""

    def __init__(self) -> None:
        self._filled: list[Tensor] = []
        self._last: Tensor | None = None
        self.count = 0

    def append(self, v: Tensor) -> None:
        if not (row := self.count % _BLOCK) or self._last is None:
            if (size := 8 * _BLOCK * v.numel()) > 2**26:
                require_memory(size, v.device, f"going beyond {self.count} lazy products")
            with torch.inference_mode(False):
                self._last = v.new_empty(len(v), _BLOCK, v.shape[1])
            self._filled.append(self._last)
        self._last[:, row] = v
        self._filled[-1], self.count = self._last[:, : row + 1], self.count + 1

    def inner(self, v: Tensor) -> Tensor:
        """The inner product of v with each row."""
        return torch.cat([v[:, :0], *(margins(block, v) for block in self._filled)], -1)

    def add_to(self, v: Tensor, coefficients: Tensor) -> Tensor:
        """Add a combination of the rows to v, in place."""
        for block, part in zip(self._filled, coefficients.split(_BLOCK, -1), strict=False):
            v += combine(part, block)
        return v

    def of(self, instance: int, empty: Tensor) -> Tensor:
        return torch.cat([empty, *(block[instance] for block in self._filled)])


class _Side:
    """An orthonormal basis of the vectors multiplied on one side, and its images.

    Where one instance meets a new direction and another does not, the latter gets a zero row.
    """

    def __init__(self) -> None:
        self.basis, self.images = _Vectors(), _Vectors()

    def image(self, v: Tensor, noise: Tensor) -> Tensor:
        """Of a new unit vector on the other side: known along this basis, and else the noise."""
        return self.basis.add_to(noise, self.images.inner(v) - self.basis.inner(noise))


class Gaussian(Operator):
    def __init__(self, noise: Noise, n: int, p: int) -> None:
        self.shape, self.device = (len(noise), n, p), torch.device(noise.device)
        self._noise, self._right, self._left = noise, _Side(), _Side()
        self._complete: dict[int, Tensor] = {}

    @property
    def directions(self) -> int:
        return self._right.basis.count + self._left.basis.count

    def times(self, w: Tensor) -> Tensor:
        return self._product(w, transposed=False)

    def transposed_times(self, a: Tensor) -> Tensor:
        return self._product(a, transposed=True)

    def _product(self, x: Tensor, *, transposed: bool) -> Tensor:
        own, other = (self._left, self._right) if transposed else (self._right, self._left)
        size = x.abs().amax(-1, keepdim=True).clamp(min=TINY)
        rest = x / size
        if self._complete:
            rest[list(self._complete)] = 0
        # Once is not enough: the error of one pass grows as the iterates of a solver settle.
        known = own.basis.inner(rest)
        again = own.basis.inner(own.basis.add_to(rest, -known))
        length = norm(own.basis.add_to(rest, -again))
        known, result = known + again, x.new_zeros(len(x), self.shape[1 + transposed])
        new = length > _ROUNDING * norm(known)
        if among := new.nonzero()[:, 0].tolist():
            v, noise = torch.where(new, rest / length, 0), torch.zeros_like(result)
            noise[among] = self._noise.normal(noise.shape[1], among=among)
            own.basis.append(v)
            own.images.append(other.image(v, noise))
            known = torch.cat([known, length], -1)
        result = own.images.add_to(result, known).mul_(size)
        for i, G in self._complete.items():
            result[i] = x[i] @ G if transposed else G @ x[i]
        return result

    def entries(self, instance: int) -> Tensor:
        """Draw the rest of one matrix. It agrees with all its products, before and after."""
        if instance not in self._complete:
            (G,) = self._noise.normal(*self.shape[1:], among=[instance])
            for side, M in ((self._right, G), (self._left, G.T)):
                basis, images = side.basis.of(instance, M[:0]), side.images.of(instance, M.T[:0])
                M.addmm_(images.T - M @ basis.T, basis)
            self._complete[instance] = G
        return self._complete[instance]
