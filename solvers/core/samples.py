"""A group of samples in the form that the solvers work on: t = target + Z w."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor


class Samples:
    """Z has the rows y_i x_i / scale, or -x_i / scale in regression, where the target is y.

    `scale`, of shape (group, 1), is a power of two that brings the largest entry near 1 without
    rounding. For an intercept the features and the target are centred, and each x_i gains a last
    entry equal to `scale`. Samples of weight zero give their place to copies of the heaviest,
    which share its weight, so every weight that a solver sees is positive.
    """

    def __init__(
        self, X: Tensor, y: Tensor, weights: Tensor | None, intercept: bool, regression: bool
    ) -> None:
        X, self._source, self._centre, self._offset = X.double(), None, None, y[:, :1] * 0
        if weights is not None and not weights.all():
            own = torch.arange(y.shape[1], device=y.device)
            self._source = source = torch.where(weights > 0, own, weights.argmax(-1, keepdim=True))
            copies = torch.zeros_like(y).scatter_add_(1, source, torch.ones_like(y))
            X, y = X.take_along_dim(source[..., None], 1), y.gather(1, source)
            weights = (weights / copies).gather(1, source)
        Z = X.new_empty(*y.shape, X.shape[2] + intercept)
        if intercept:
            self._centre, Z[..., -1] = _mean(X), 0
            torch.sub(X, self._centre[:, None], out=Z[..., :-1])
            self._offset = _mean(y[..., None]) if regression else self._offset
            X = Z
        largest = torch.maximum(X.amax((1, 2)), -X.amin((1, 2)))
        if not largest.isfinite().all():
            raise ValueError("X holds NaN or infinite values")
        self.scale = torch.frexp(largest).exponent.clamp(-1000, 1000).double().exp2()[:, None]
        if intercept:
            Z[..., -1] = self.scale
        self.Z = torch.mul(X, ((-1 if regression else y) / self.scale)[..., None], out=Z)
        self.terms = {"target": y - self._offset} if regression else {}
        if weights is not None:
            self.terms["weights"] = weights

    def restore(self, result: Any) -> Any:
        """The result for the samples as they were given."""
        w, dual, b = result.weights, result.dual, torch.zeros_like(self.scale)
        if self._centre is not None:
            w, b = w[:, :-1], w[:, -1:] * self.scale + self._offset
            b = b - (w * self._centre).sum(-1, keepdim=True)
        if self._source is not None:
            dual = torch.zeros_like(dual).scatter_add_(1, self._source, dual)
        dual = -dual if "target" in self.terms else dual
        return replace(result, weights=w, dual=dual, intercept=b[:, 0])


def _mean(X: Tensor) -> Tensor:
    """Exact for a constant column, whose rounding would otherwise pass for a feature."""
    mean = torch.bmm(torch.full_like(X[:, None, :, 0], 1 / X.shape[1]), X)[:, 0]
    return torch.where((mean - X[:, 0]).abs() <= 1e-15 * X.shape[1] * mean.abs(), X[:, 0], mean)
