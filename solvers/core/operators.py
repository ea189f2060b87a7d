"""Matrices that are known only by their products, which is all that a first-order method needs."""

from abc import ABC, abstractmethod
from typing import TypeVar

import torch
from torch import Tensor


class Operator(ABC):
    """A batch of n by p matrices. It leaves a loop as a tensor does, by `index_select`."""

    shape: tuple[int, ...]
    device: torch.device

    def __len__(self) -> int:
        return self.shape[0]

    @abstractmethod
    def times(self, w: Tensor) -> Tensor:
        """Z w, from shape (batch, p) to (batch, n)."""

    @abstractmethod
    def transposed_times(self, a: Tensor) -> Tensor:
        """Z^T a."""

    def index_select(self, dim: int, index: Tensor) -> "Operator":
        """The same matrices, for the instances at `index`. `dim` is 0."""
        return _Some(self, index)


Matrix = Tensor | Operator
AnyMatrix = TypeVar("AnyMatrix", bound=Matrix)


class _Some(Operator):
    """A view, since an operator may remember its products. The other instances multiply zero."""

    def __init__(self, whole: Operator, index: Tensor) -> None:
        self.shape, self.device = (len(index), *whole.shape[1:]), whole.device
        self._whole, self._index = whole, index

    def times(self, w: Tensor) -> Tensor:
        return self._whole.times(self._padded(w))[self._index]

    def transposed_times(self, a: Tensor) -> Tensor:
        return self._whole.transposed_times(self._padded(a))[self._index]

    def index_select(self, dim: int, index: Tensor) -> Operator:
        return _Some(self._whole, self._index[index])

    def _padded(self, v: Tensor) -> Tensor:
        return v.new_zeros(len(self._whole), v.shape[1]).index_copy_(0, self._index, v)
