"""Coordinates in which a wide Z becomes square, keeping margins and Euclidean norms."""

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import (
    EPS,
    column_norms,
    combine,
    diagonal,
    gram,
    margins,
    norm,
    solve,
)

_WELL_CONDITIONED = 1e4


class RowSpace:
    """Z = rows @ basis, where the basis has orthonormal rows. A tall Z is left as it is."""

    def __init__(self, Z: Tensor) -> None:
        self.rows = Z
        self._span: Tensor | None = None
        self._factor: Tensor | None = None
        if Z.shape[2] <= Z.shape[1]:
            return
        K = gram(Z.mT)
        factor, info = torch.linalg.cholesky_ex(K)
        if not info.any() and (_condition(K, factor) < _WELL_CONDITIONED).all():
            # The basis is factor^-1 Z, at a quarter of the cost of Householder's QR.
            self.rows, self._span, self._factor = factor.contiguous(), Z, factor
        else:
            self.rows, self._span = _householder(Z)

    def restrict(self, w: Tensor) -> Tensor:
        """From weights for Z to weights for `rows` with the same margins."""
        if self._span is None:
            return w
        v = margins(self._span, w)
        if self._factor is None:
            return v
        return torch.linalg.solve_triangular(self._factor, v[..., None], upper=False)[..., 0]

    def lift(self, v: Tensor) -> Tensor:
        """From weights for `rows` to weights for Z."""
        if self._factor is not None:
            v = torch.linalg.solve_triangular(self._factor.mT, v[..., None], upper=True)[..., 0]
        return v if self._span is None else combine(v, self._span)


def _condition(K: Tensor, factor: Tensor) -> Tensor:
    """The mean eigenvalue of K over its least, which inverse iteration estimates."""
    v = torch.arange(1, K.shape[1] + 1, dtype=K.dtype, device=K.device).sin().expand(len(K), -1)
    for _ in range(3):
        v = solve(factor, v / norm(v))
    return diagonal(K).mean(-1, keepdim=True) * norm(v)


def _householder(Z: Tensor) -> tuple[Tensor, Tensor]:
    # Taking the large columns first keeps the small ones accurate (Cox and Higham).
    order = column_norms(Z).argsort(descending=True)[:, None].expand_as(Z)
    Q, R = torch.linalg.qr(Z.gather(2, order).mT)
    rows = R.mT.contiguous()
    # A dependent row leaves rounding noise on the diagonal, which would pass for a feature.
    rows.masked_fill_(rows.abs() <= 8 * EPS * norm(Z), 0)
    return rows, torch.empty_like(Z).scatter_(2, order, Q.mT)
