"""Samples whose features are a lazy matrix, in the form that the solvers work on."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from hdverify.solvers.core.inputs import Array, as_real_tensor, responses, signs
from hdverify.solvers.core.operators import Operator
from hdverify.solvers.core.samples import Samples, Signed
from hdverify.solvers.lazy.matrix import LazyMatrix


class LazySamples(Samples):
    """The whole batch is one group. `columns` holds the norms that the columns have on average."""

    def __init__(
        self, X: LazyMatrix, y: Array, weights: Tensor | None, intercept: bool, regression: bool
    ) -> None:
        if X.transposed:
            raise ValueError("the solvers take a lazy matrix with a row a sample, not transposed")
        self.X, (size, n, _) = X.features, X.features.shape
        if (y := as_real_tensor(y, "y").to(self.X.device)).shape != X.shape[:-1]:
            raise ValueError(
                f"mismatched shapes: X is {X.shape}, so y must be {X.shape[:-1]}, not {(*y.shape,)}"
            )
        if weights is not None and not (weights > 0).all():
            raise ValueError("with a lazy matrix, every sample needs a positive weight")
        self.y = y = (responses if regression else signs)(y).reshape(size, n)
        self.weights = None if weights is None else weights.to(y.device).reshape(size, n)
        self.intercept, self.scale, self._batch = intercept, y.new_ones(size, 1), X.shape[:-2]
        self.matrix: Operator = Signed(self.X, -torch.ones_like(y) if regression else y, intercept)
        self._offset = y.mean(-1, keepdim=True) * (intercept and regression)
        self.target = y - self._offset if regression else None
        deviations = torch.cat([self.X.deviations.abs(), y.new_ones(int(intercept))])
        self.columns = (deviations.masked_fill(deviations == 0, 1) * n**0.5).expand(size, -1)

    def restore(self, result: Any) -> Any:
        w, b = result.weights.tensor_split([self.X.shape[2]], -1)
        dual = result.dual if self.target is None else -result.dual
        return replace(result, weights=w, dual=dual, intercept=b.sum(-1) + self._offset[:, 0])

    def shaped(self, result: Any) -> Any:
        """With the batch axes of X. The copy turns an inference tensor into an ordinary one."""
        fields = {
            k: v.clone().reshape((*self._batch, *v.shape[1:])) for k, v in vars(result).items()
        }
        return replace(result, **fields)
