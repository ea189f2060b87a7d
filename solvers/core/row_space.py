"""Coordinates in which a wide Z becomes square, keeping margins and Euclidean norms."""

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import (
    EPS,
    column_squares,
    combine,
    diagonal,
    gram,
    margins,
    norm,
    solve,
)

_WELL_CONDITIONED = 1e4


class RowSpace:
    """Z = rows @ basis, where the basis has orthonormal rows. A tall Z is left as it is.

    An intercept's column is kept apart. The other columns are then centred, so the last row
    depends on the rest.
    """

    def __init__(self, Z: Tensor, intercept: bool = False) -> None:
        self.rows, self._free = Z, int(intercept)
        self._span: Tensor | None = None
        self._factor: Tensor | None = None
        n, p = Z.shape[1] - self._free, Z.shape[2] - self._free
        if p <= n or n == 0:
            return
        span = Z[:, :n, :p].contiguous()
        K = gram(span.mT)
        factor, info = torch.linalg.cholesky_ex(K)
        if not info.any() and (_condition(K, factor) < _WELL_CONDITIONED).all():
            # The basis is factor^-1 Z, at a quarter of the cost of Householder's QR.
            self.rows, self._span, self._factor = factor.contiguous(), span, factor
        else:
            self.rows, self._span = _householder(span)
        if intercept:
            last = -Z[:, n, p:] * combine(Z[:, :n, p], self.rows)
            self.rows = torch.cat([torch.cat([self.rows, last[:, None]], 1), Z[..., p:]], 2)

    def restrict(self, w: Tensor) -> Tensor:
        """From weights for Z to weights for `rows` with the same margins."""
        if self._span is None:
            return w
        w, b = w.tensor_split([w.shape[1] - self._free], -1)
        v = margins(self._span, w)
        if self._factor is not None:
            v = torch.linalg.solve_triangular(self._factor, v[..., None], upper=False)[..., 0]
        return torch.cat([v, b], -1)

    def lift(self, v: Tensor) -> Tensor:
        """From weights for `rows` to weights for Z."""
        if self._span is None:
            return v
        v, b = v.tensor_split([v.shape[1] - self._free], -1)
        if self._factor is not None:
            v = torch.linalg.solve_triangular(self._factor.mT, v[..., None], upper=True)[..., 0]
        return torch.cat([combine(v, self._span), b], -1)


def _condition(K: Tensor, factor: Tensor) -> Tensor:
    """The mean eigenvalue of K over its least, which inverse iteration estimates."""
    v = torch.arange(1, K.shape[1] + 1, dtype=K.dtype, device=K.device).sin().expand(len(K), -1)
    for _ in range(3):
        v = solve(factor, v / norm(v))
    return diagonal(K).mean(-1, keepdim=True) * norm(v)


def _householder(Z: Tensor) -> tuple[Tensor, Tensor]:
    # Taking the large columns first keeps the small ones accurate (Cox and Higham).
    order = column_squares(Z).argsort(descending=True)[:, None].expand_as(Z)
    Q, R = torch.linalg.qr(Z.gather(2, order).mT)
    rows = R.mT.contiguous()
    # A dependent row leaves rounding noise on the diagonal, which would pass for a feature.
    rows.masked_fill_(rows.abs() <= 8 * EPS * norm(Z), 0)
    return rows, torch.empty_like(Z).scatter_(2, order, Q.mT)
