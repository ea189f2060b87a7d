"""A group of samples in the form that the solvers work on: t = target + Z w."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import column_squares, combine, empty, margins, single
from hdverify.solvers.core.operators import Matrix, Operator


class Signed(Operator):
    """The rows sign_i x_i. With an intercept, each x_i ends in a 1."""

    def __init__(self, X: Matrix, signs: Tensor, intercept: bool) -> None:
        self.shape, self.device = (*X.shape[:2], X.shape[2] + intercept), X.device
        self.X, self.signs, self._intercept = X, signs, intercept

    def times(self, w: Tensor) -> Tensor:
        t = margins(self.X, w[:, : self.X.shape[2]])
        return (t + w[:, -1:] if self._intercept else t) * self.signs

    def transposed_times(self, a: Tensor) -> Tensor:
        s = combine(a := a * self.signs, self.X)
        return torch.cat([s, a.sum(-1, keepdim=True)], -1) if self._intercept else s


def unsigned(Z: Matrix) -> Tensor:
    """A tensor, or the one behind a view that `Samples` made: its rows are right up to sign."""
    X = Z.X if isinstance(Z, Signed) else Z
    assert isinstance(X, Tensor)
    return X


def dense(Z: Matrix) -> Tensor:
    X = unsigned(Z)
    if not isinstance(Z, Signed):
        return X
    return torch.mul(X, Z.signs[..., None], out=empty(X.shape, X.dtype, X))


def rough(Z: Matrix) -> Matrix:
    """In float32."""
    X = single(unsigned(Z))
    return Signed(X, Z.signs, False) if isinstance(Z, Signed) else X


class Samples:
    """Z has the rows y_i x_i / scale, or -x_i / scale in regression, where the target is y.

    `scale`, of shape (group, 1), is a power of two that brings the largest column's entries near 1
    without rounding. For an intercept the features and the target are centred, and each x_i gains
    a last entry equal to `scale`. Samples of weight zero give their place to copies of the
    heaviest, which share its weight, so every weight that a solver sees is positive.

    If the solver can do with a `view`, a large X that needs only its signs is not copied.
    """

    matrix: Matrix
    """Z, which may be such a view."""

    def __init__(
        self,
        X: Tensor,
        y: Tensor,
        weights: Tensor | None,
        intercept: bool,
        regression: bool,
        view: bool = False,
    ) -> None:
        X, self._source = X.double(), None
        self._centre: Tensor | None = None
        self.fewest = y.shape[1] if weights is None else int((weights > 0).sum(-1).min())
        """The least number of samples that count in any instance."""
        if weights is not None and self.fewest < y.shape[1]:
            own = torch.arange(y.shape[1], device=y.device)
            self._source = source = torch.where(weights > 0, own, weights.argmax(-1, keepdim=True))
            copies = torch.zeros_like(y).scatter_add_(1, source, torch.ones_like(y))
            X, y = X.take_along_dim(source[..., None], 1), y.gather(1, source)
            weights = (weights / copies).gather(1, source)
        self.intercept = intercept
        self._offset = _mean(y[..., None]) if intercept and regression else y.new_zeros(())
        self.target, self.weights = y - self._offset if regression else None, weights
        signs = -torch.ones_like(y) if regression else y
        view = view and not intercept and len(X) == 1 and X.numel() > 3e5 and X.is_contiguous()
        if view and _near_one(squares := column_squares(X), X.shape[1]):
            self.matrix, self.scale = Signed(X, signs, False), X.new_ones(1, 1)
        else:
            squares = self._copy(X, signs, regression)
        self.columns = squares.masked_fill_(squares.logical_not(), 1).sqrt_()
        """As `column_norms(Z)`."""

    @property
    def Z(self) -> Tensor:
        return dense(self.matrix)

    def _copy(self, X: Tensor, signs: Tensor, regression: bool) -> Tensor:
        """Make Z and `scale`, and return the squares of the columns."""
        self.matrix = empty((*signs.shape, X.shape[2] + self.intercept), X.dtype, X)
        features = self.Z[..., : X.shape[2]]
        if self.intercept:
            self._centre = _mean(X)
            torch.sub(self._centre[:, None], X, out=features)
            if not regression:
                features.mul_(-signs[..., None])
        else:
            torch.mul(X, signs[..., None], out=features)
        self.scale, squares = _rescale(features)
        if not self.intercept:
            return squares
        self.Z[..., -1] = signs
        return torch.cat([squares, torch.full_like(self.scale, X.shape[1])], -1)

    def restore(self, result: Any) -> Any:
        """The result for the samples as they were given."""
        w, dual, b = result.weights, result.dual, torch.zeros_like(self.scale)
        if self._centre is not None:
            w, b = w[:, :-1], w[:, -1:] * self.scale + self._offset
            b = b - (w * self._centre).sum(-1, keepdim=True)
        if self._source is not None:
            dual = torch.zeros_like(dual).scatter_add_(1, self._source, dual)
        dual = dual if self.target is None else -dual
        return replace(result, weights=w, dual=dual, intercept=b[:, 0])


def _mean(X: Tensor) -> Tensor:
    """Exact for a constant column, whose rounding would otherwise pass for a feature."""
    mean = combine(X.new_full(X.shape[:2], 1 / X.shape[1]), X)
    return torch.where((mean - X[:, 0]).abs() <= 1e-15 * X.shape[1] * mean.abs(), X[:, 0], mean)


def _near_one(squares: Tensor, n: int) -> bool:
    return all(1 / 16 < largest / n < 16 for largest in squares.amax(-1).tolist())


def _rescale(Z: Tensor) -> tuple[Tensor, Tensor]:
    """Divide Z by a power of 16, which is usually 1. Return it and the columns' new squares."""
    squares = column_squares(Z)
    if _near_one(squares, Z.shape[1]):
        return Z.new_ones(len(Z), 1), squares
    size = (squares.amax(-1, keepdim=True) / Z.shape[1]).sqrt()
    if extreme := not ((size > 1e-30) & (size < 1e30)).all():
        size = Z.abs().amax((1, 2))[:, None]
        if not size.isfinite().all():
            raise ValueError("X holds NaN or infinite values")
    scale = (4 * (size.log2().nan_to_num(neginf=0) / 4).round().clamp(-250, 250)).exp2()
    Z.mul_(1 / scale[..., None])
    return scale, column_squares(Z) if extreme else squares / scale.square()
