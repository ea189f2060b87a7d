"""Matrices that are known only by their products, which is all that a first-order method needs."""

from abc import ABC, abstractmethod
from typing import Self, TypeVar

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

    @abstractmethod
    def index_select(self, dim: int, index: Tensor) -> Self:
        """The same matrices, for the instances at `index`. `dim` is 0."""


Matrix = Tensor | Operator
AnyMatrix = TypeVar("AnyMatrix", bound=Matrix)
