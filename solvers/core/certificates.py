"""Checks, in float64, of a returned point. None depends on how the point was found."""

import torch
from torch import Tensor

from hdverify.solvers.core.batching import rows_at, where_true
from hdverify.solvers.core.linalg import (
    EPS,
    TINY,
    combine,
    diagonal,
    dot,
    gather_rows,
    gram,
    margins,
    norm,
    try_cholesky,
)
from hdverify.solvers.core.operators import Matrix
from hdverify.solvers.core.samples import dense, unsigned

WITNESS_TOL = 1e-12


def separates(Z: Tensor, w: Tensor) -> Tensor:
    """Whether every margin is positive by more than its rounding error can be."""
    return (margins(Z, w) > Z.shape[2] * EPS * margins(Z.abs(), w.abs())).all(-1)


def cancels(Z: Tensor, dual: Tensor, tol: float = WITNESS_TOL) -> Tensor:
    """Whether Z^T dual = 0 holds exactly once each entry of Z is moved by at most `tol` of itself.

    The test is entrywise (Oettli and Prager), so no scaling of rows or columns can fool it.
    """
    within = combine(dual, Z).abs() <= tol * combine(dual.abs(), Z.abs())
    return within.all(-1) & dual.isfinite().all(-1)


def balances(Z: Tensor, dual: Tensor, tol: float = WITNESS_TOL) -> Tensor:
    """Whether a nonzero dual >= 0 cancels the rows, which rules out separation."""
    return cancels(Z, dual, tol) & (dual.amin(-1) >= 0) & (dual.amax(-1) > 0)


def margin_gap(Z: Matrix, w: Tensor, dual: Tensor, intercept: bool = False) -> Tensor:
    """The relative duality gap of min |w|^2 / 2 subject to Z w >= 1, at the best multiples of both.

    The margin of w is at most the best margin, and |Z^T dual| / sum(dual) is at least it. With an
    intercept in the last column, that needs the two classes to have the same sum.
    """
    dual = dual.clamp(min=0)
    if intercept:
        signs = dense(Z)[..., -1]
        dual = dual / (dual.sum(-1, keepdim=True) + signs * dot(dual, signs))
    lower = margins(Z, w).amin(-1).clamp(min=0) / norm(w[:, : Z.shape[2] - intercept])[:, 0]
    upper = norm(combine(dual, Z))[:, 0] / dual.sum(-1)
    return (1 - (lower / upper).square()).abs().nan_to_num(nan=torch.inf, posinf=torch.inf)


def attains_minimum(Z: Matrix, columns: Tensor, slopes: Tensor, slack: Tensor) -> Tensor:
    """Whether the loss grows in every direction that moves a margin, so that a minimiser exists.

    `slack` >= 0 is each slope's distance from the limiting slopes of the loss, and `columns` holds
    the column norms. Far along d, the loss has slope at least <g, d> + |slack * Z d|_1, where
    g = Z^T slopes. That is positive if Z^T diag(slack)^2 Z - g g^T is positive definite, which a
    few rows usually show. Their signs do not matter.
    """
    n, p = Z.shape[1:]
    g, rounding = combine(slopes, Z) / columns, n * p**0.5 * EPS * norm(slopes)
    few, index = slack.topk(min(n, p + p // 8 + 4), sorted=False)
    A = gather_rows(unsigned(Z), index).mul_(few[..., None])
    attained = _outweighs(A, columns, g, rounding)
    if len(i := where_true(~attained)):
        A = unsigned(rows_at(Z, i)) * slack[i, :, None]
        attained[i] = _outweighs(A, columns[i], g[i], rounding[i])
    if len(i := where_true(~attained)):
        rows = dense(rows_at(Z, i)) / columns[i, None]
        attained[i] = _attains_on_range(rows, slopes[i], slack[i])
    return attained


def _outweighs(A: Tensor, columns: Tensor, g: Tensor, rounding: Tensor) -> Tensor:
    """Whether |A (d / columns)| > |<g, d>| + rounding |d| for all d, by a shifted factorisation."""
    H = gram(A.div_(columns[:, None]))
    entries, slip = diagonal(H), 2 * (2 + sum(A.shape[1:])) * EPS
    entries -= 2 * rounding.square() + slip * entries.sum(-1, keepdim=True) + TINY
    H.addcmul_(g[:, None], g[..., None], value=-2)
    return ~try_cholesky(H)[1] & entries.isfinite().all(-1)


def _attains_on_range(Z: Tensor, slopes: Tensor, slack: Tensor) -> Tensor:
    """The same test in an orthonormal basis of the range of Z, for dependent columns."""
    n, p = Z.shape[1:]
    finite = (slopes + slack).isfinite().all(-1, keepdim=True)
    U, sizes, _ = torch.linalg.svd(Z, full_matrices=False)
    kept = sizes > (max(n, p) ** 0.5 + 4) * EPS * sizes[:, :1]
    U = U * kept[:, None]
    values = torch.linalg.svdvals(U * torch.where(finite, slack, 0)[..., None])
    least = values.masked_fill(~kept, torch.inf).amin(-1, keepdim=True)
    condition = sizes[:, :1] / sizes.masked_fill(~kept, torch.inf).amin(-1, keepdim=True)
    rounding = (n + p) * EPS * condition * (norm(slopes) + norm(slack))
    return (finite & (least > norm(combine(slopes, U)) + rounding))[:, 0]
