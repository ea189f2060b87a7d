"""Solve an l1-constrained problem on the few columns that matter, and check it on all."""

import torch
from torch import Tensor

from hdverify.solvers.ball import Ball, Solution, certify
from hdverify.solvers.ball_interior import interior_point
from hdverify.solvers.batching import retry, rows_at
from hdverify.solvers.linalg import combine

_FIRST_SIZE = 32


def working_set(Z: Tensor, ball: Ball, tol: float) -> Solution:
    return _solve(Z, combine(torch.ones_like(Z[..., 0]), Z).abs(), _FIRST_SIZE, ball, tol, 0)


def _solve(Z: Tensor, score: Tensor, size: int, ball: Ball, tol: float, depth: int) -> Solution:
    m, d = Z.shape[1:]
    if 4 * size >= 3 * d:
        return certify(Z, *interior_point(Z, ball, tol / 2), ball)
    index = score.topk(size, sorted=False).indices
    part, alpha = interior_point(Z.gather(2, index[:, None].expand(-1, m, -1)), ball, tol / 2)
    found = certify(Z, torch.zeros_like(score).scatter_(1, index, part), alpha, ball)
    score = combine(found.alpha, Z).abs().nan_to_num(0)
    used = found.w.abs() > 1e-5 * found.w.abs().amax(-1, keepdim=True)
    score = score.masked_fill(used, torch.inf)
    return retry(
        found,
        found.gap > tol,
        lambda i: _solve(rows_at(Z, i), score[i], size * 3 // 2, ball, tol, depth + 1),
    )
