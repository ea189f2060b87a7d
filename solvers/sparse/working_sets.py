"""Solve a hinge problem on the few columns or rows that matter, and certify it on all of them.

The size of each working set depends only on its own instance, so where the minimiser is not unique
the one returned still does not depend on the rest of the batch.
"""

import torch
from torch import Tensor

from hdverify.solvers.core.batching import put, retry, rows_at, take, where_true
from hdverify.solvers.core.linalg import combine, gather_columns, margins
from hdverify.solvers.core.row_band import RowBand
from hdverify.solvers.core.row_space import RowSpace
from hdverify.solvers.sparse.feasible_sets import Ball, Solution, certify
from hdverify.solvers.sparse.interior_point import first_point, interior_point
from hdverify.solvers.sparse.projected_gradient import projected

_FIRST_COLUMNS = 32
_ROUGH_TOL = 1e-2


def solve_hinge(Z: Tensor, ball: Ball, tol: float) -> Solution:
    m, d = Z.shape[1:]
    if ball.l1 is not None and d > 1.5 * _FIRST_COLUMNS:
        score = combine(torch.ones_like(Z[..., 0]), Z).abs()
        return _on_columns(Z, score, _FIRST_COLUMNS, ball, tol)
    if m >= 2000 * (d + 5):
        size = round(m ** (2 / 3) * d**0.5 / 2)
        pilot = interior_point(Z[:, :: m // size].contiguous(), ball, _ROUGH_TOL / 10)
        return _on_rows(Z, pilot.w, 3 * size, ball, tol)
    return _on_all(Z, ball, tol)


def _on_all(Z: Tensor, ball: Ball, tol: float) -> Solution:
    if ball.l1 is not None:
        point = interior_point(Z, ball, tol / 2)
        return certify(Z, point.w, point.alpha, ball)
    space = RowSpace(Z)
    point = interior_point(space.rows, ball, tol / 2)
    return certify(Z, space.lift(point.w), point.alpha, ball)


def _on_columns(Z: Tensor, score: Tensor, size: int, ball: Ball, tol: float) -> Solution:
    """Use the `size` columns of highest score, and more where that is not enough.

    A column is needed if its entry of Z^T alpha exceeds the price of the l1 constraint. A rough
    solution shows whether many are missing, so only the promising instances are solved in full.
    """
    if Z.shape[2] <= 1.25 * size:
        return _on_all(Z, ball, tol)
    index = score.topk(size, sorted=False).indices
    part = gather_columns(Z, index)
    point = interior_point(part, ball, max(tol, _ROUGH_TOL))
    left_out = combine(point.alpha, Z).abs().scatter_(1, index, 0)
    missing = (left_out > point.l1_price).sum(-1)
    promising = (missing == 0) & (point.margins.amin(-1) < 1)
    point = retry(
        point, promising, lambda i: interior_point(rows_at(part, i), ball, tol / 2, take(point, i))
    )
    found = certify(Z, torch.zeros_like(score).scatter_(1, index, point.w), point.alpha, ball)

    failed = found.gap > tol
    dense = (missing > size) & (size == _FIRST_COLUMNS)
    score = combine(point.alpha, Z).abs().nan_to_num(0).scatter_(1, index, torch.inf)
    found = retry(
        found,
        failed & ~dense,
        lambda i: _on_columns(rows_at(Z, i), score[i], size + max(size // 3, 32), ball, tol),
    )
    return retry(found, failed & dense, lambda i: _after_survey(rows_at(Z, i), ball, tol))


def _after_survey(Z: Tensor, ball: Ball, tol: float) -> Solution:
    """When many columns matter, let float32 first-order steps on all of them say which."""
    survey = projected(Z.float(), ball, 0.15, rounds=5)
    found = certify(Z, survey.w.double(), survey.alpha.double(), ball)
    used = found.w != 0
    score = combine(found.alpha, Z).abs().nan_to_num(0).masked_fill(used, torch.inf)
    sizes = (used.sum(-1) * 1.3 / _FIRST_COLUMNS).floor().add(2).long() * _FIRST_COLUMNS
    for size in sizes.unique().tolist():
        if len(i := where_true((sizes == size) & (found.gap > tol))):
            found = put(found, i, _on_columns(rows_at(Z, i), score[i], size, ball, tol))
    return found


def _on_rows(Z: Tensor, w: Tensor, size: int, ball: Ball, tol: float) -> Solution:
    """Keep the `size` rows nearest to the hinge's kink at w, and more where that is not enough."""
    if 2 * size >= Z.shape[1]:
        return _on_all(Z, ball, tol)
    band = RowBand(Z, 1 - margins(Z, w), torch.ones_like(Z[..., 0]), size)
    point = interior_point(band.rows, ball, tol / 2, first_point(band.rows, ball, band.weights))
    found = certify(Z, point.w, band.spread(point.alpha), ball)
    # A band that is too narrow lets the solution wander far, so the next is centred on w again.
    return retry(
        found, found.gap > tol, lambda i: _on_rows(rows_at(Z, i), w[i], 2 * size, ball, tol)
    )
