"""The lazy matrix as users see it: Gaussian features, with a scale for each column and a mean."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np
import torch
from torch import Tensor

from hdverify.errors import require_whole, shown
from hdverify.solvers.core.inputs import Array, as_real_tensor
from hdverify.solvers.core.linalg import dot
from hdverify.solvers.core.memory import require_memory
from hdverify.solvers.core.operators import Operator
from hdverify.solvers.lazy.gaussian import Gaussian, Noise


class Features(Operator):
    """(G + shift axis^T) diag(deviations), where `mean` is (shift, axis) or None."""

    def __init__(self, G: Gaussian) -> None:
        self.shape, self.device, self.gaussian = G.shape, G.device, G
        self.deviations = torch.ones(G.shape[2], dtype=torch.float64, device=G.device)
        self.mean: tuple[Tensor, Tensor] | None = None

    def times(self, w: Tensor) -> Tensor:
        t = self.gaussian.times(w := w * self.deviations)
        return t if self.mean is None else t.addcmul_(self.mean[0], dot(w, self.mean[1]))

    def transposed_times(self, a: Tensor) -> Tensor:
        s = self.gaussian.transposed_times(a)
        if self.mean is not None:
            s.addcmul_(self.mean[1], dot(a, self.mean[0]))
        return s.mul_(self.deviations)

    def entries(self, instances: Sequence[int]) -> Tensor:
        _, n, p = self.shape
        require_memory(24 * len(instances) * n * p, self.device, f"a dense {n:,} by {p:,} matrix")
        X = torch.stack([self.gaussian.entries(i) for i in instances])
        if self.mean is not None:
            X.addcmul_(self.mean[0][list(instances), :, None], self.mean[1])
        return X.mul_(self.deviations)


@dataclass
class _Single:
    """One numpy generator, as the noise of a batch of one."""

    generator: np.random.Generator
    device: str = "cpu"

    def __len__(self) -> int:
        return 1

    def normal(self, *shape: int, among: Sequence[int] | None = None) -> Tensor:
        return torch.from_numpy(self.generator.standard_normal((1, *shape)))


class LazyMatrix:
    """An `n` by `p` matrix of independent standard normals, of which only products are ever drawn.

    `source` is a numpy generator, for one matrix, or `Draws`, for one a trial. Vectors are then
    tensors with a row a trial.

    It multiplies one vector at a time, as in `X @ w`, `X.T @ a` and `a @ X`, and all products have
    exactly the joint law that a drawn matrix would give them. `X * c` and `X / c` are the same
    matrix, scaled by a number or by one for each column. `directions` counts the work so far.
    Whatever needs the entries is an error, until `dense` draws them.
    """

    __array_ufunc__ = None  # so that numpy leaves `a @ X` and `c * X` to this class

    def __init__(self, source: np.random.Generator | Noise, n: int, p: int) -> None:
        n, p = require_whole("n", n), require_whole("p", p)
        single = isinstance(source, np.random.Generator)
        if not (single or hasattr(source, "generators")):
            raise TypeError(f"source must be a numpy Generator or hv.Draws, not {shown(source)}")
        noise: Noise = _Single(source) if isinstance(source, np.random.Generator) else source
        what = f"a lazy matrix of {n:,} by {p:,}"
        require_memory(8 * 32 * len(noise) * float(n + p), noise.device, what)
        self._batch = () if single else (len(noise),)
        self.features, self.transposed = Features(Gaussian(noise, n, p)), False

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self._batch, *self.features.shape[1:][:: -1 if self.transposed else 1])

    @property
    def directions(self) -> int:
        """How many products have needed new random numbers."""
        return self.features.gaussian.directions

    @property
    def T(self) -> Self:
        flipped = copy.copy(self)
        flipped.transposed = not self.transposed
        return flipped

    def dense(self) -> Any:
        """Draw the rest of the matrix: an array, or from `Draws` a tensor.

        Its entries agree with every product, before or after, to about 1e-12.
        """
        X = self.features.entries(range(len(self.features)))
        X = X.mT if self.transposed else X
        return X if self._batch else X[0].numpy()

    def __matmul__(self, vector: Array) -> Any:
        x, wanted = self._read(vector, "a vector"), (*self._batch, self.shape[-1])
        if x.shape not in (wanted, wanted[-1:]):
            raise ValueError(
                f"a lazy matrix of shape {self.shape} multiplies one vector at a time, of shape "
                f"{wanted}, not {(*x.shape,)}"
            )
        x = x.expand(len(self.features), -1)
        product = self.features.transposed_times(x) if self.transposed else self.features.times(x)
        product = product if self._batch else product[0]
        return product if isinstance(vector, Tensor) or self._batch else product.numpy()

    def __rmatmul__(self, vector: Array) -> Any:
        return self.T @ vector

    def __mul__(self, factor: Array) -> Self:
        c, p = self._read(factor, "a factor"), self.features.shape[2]
        if c.shape not in ((), (p,))[: 2 - self.transposed]:
            raise ValueError(
                f"a lazy matrix is scaled by a number, or before it is transposed by one for each "
                f"of its {p} columns, not by shape {(*c.shape,)}"
            )
        scaled = copy.copy(self)
        scaled.features = copy.copy(self.features)
        scaled.features.deviations = self.features.deviations * c
        return scaled

    __rmul__ = __mul__

    def __truediv__(self, divisor: Array) -> Self:
        return self * (1 / self._read(divisor, "a divisor"))

    def _read(self, values: Array, name: str) -> Tensor:
        x = as_real_tensor(values, name).to(self.features.device, torch.float64)
        if not x.isfinite().all():
            raise ValueError(f"{name} that meets a lazy matrix holds NaN or infinite values")
        return x

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("this needs the entries of a lazy matrix: call its .dense() to draw them")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a lazy matrix cannot be copied or sent: the copy would be another matrix")

    def __copy__(self) -> Self:
        view = object.__new__(type(self))
        vars(view).update(vars(self))
        return view

    def __repr__(self) -> str:
        return f"LazyMatrix(shape={self.shape})"
