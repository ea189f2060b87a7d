"""The hard-margin SVM by way of its support vectors: guess them cheaply, then solve exactly."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate, retry, rows_at
from hdverify.solvers.core.certificates import margin_gap
from hdverify.solvers.core.linalg import (
    cholesky,
    combine,
    diagonal,
    dot,
    gather_rows,
    gram,
    margins,
    norm,
    solve,
)

_STEPS_A_ROUND = 12


@dataclass(frozen=True)
class Candidate:
    w: Tensor
    dual: Tensor
    gap: Tensor


@dataclass(frozen=True)
class _Descent:
    dual: Tensor
    lookahead: Tensor
    step: Tensor


def guess_dual(K: Tensor, rank: int) -> Tensor:
    """Accelerated projected gradient for min a^T K a on the simplex, until the support settles.

    K = Z Z^T, so this seeks the point of the rows' convex hull that is nearest to the origin. It
    returns zeros where the support stays larger than `rank`, as it does near the threshold.
    """
    n = K.shape[1]
    # The mean row gives K one large eigenvalue, which moves within the simplex do not feel.
    v = K[:, 0]
    for _ in range(5):
        v = v - v.mean(-1, keepdim=True)
        v = combine(v / norm(v), K)
    uniform = torch.full_like(v, 1 / n)
    taken = 0

    def advance(K: Tensor, state: _Descent) -> tuple[_Descent, Tensor]:
        nonlocal taken
        a, ahead = state.dual, state.lookahead
        for k in range(taken, taken + _STEPS_A_ROUND):
            moved = torch.addcmul(ahead, state.step, combine(ahead, K), value=-1)
            # One Newton step on the projection's threshold, from the last support.
            support = a.sign()
            moved -= (dot(moved, support) - 1) / support.sum(-1, keepdim=True)
            previous, a = a, moved.clamp_(min=0)
            ahead = torch.lerp(a, previous, -(k + 4) / (k + 11))
        taken += _STEPS_A_ROUND
        changes = (a.sign() - state.dual.sign()).abs().sum(-1)
        size = a.sign().sum(-1)
        settled = (changes <= 150 / taken - 1) if taken < 60 else (changes == 0)
        hopeless = size > rank * (1 + 6 / taken)
        return _Descent(a, ahead, state.step), (settled & (size <= rank)) | hopeless | size.isnan()

    step = 1 / norm(v - v.mean(-1, keepdim=True))
    (dual,) = iterate(K, _Descent(uniform, uniform, step), advance, limit=20, keep=("dual",))
    return dual.nan_to_num(0, 0, 0) * ((dual > 0).sum(-1, keepdim=True) <= rank)


def pivot(Z: Tensor, K: Tensor | None, score: Tensor, tol: float, *, rounds: int) -> Candidate:
    """Solve with the rows of positive score as support vectors, and mend that guess a few times.

    On the right support S the dual solves Z_S Z_S^T alpha = 1, is positive, and leaves no margin
    below 1. Rows that break this change sides (block principal pivoting). K is Z Z^T in any
    precision, if it is at hand.
    """
    size = int((score > 0).sum(-1).max().clamp(1, Z.shape[2]))
    score, index = score.topk(size, sorted=False)
    member = score > 0
    if K is None:
        H = gram(gather_rows(Z, index).mT)
    else:
        H = gather_rows(K, index).gather(2, index[:, None].expand(-1, size, -1))
    # A huge diagonal entry takes a padding row out of the system.
    diagonal(H).masked_fill_(~member, torch.finfo(H.dtype).max ** 0.5)
    factor = cholesky(H)

    dual, w = torch.zeros_like(Z[..., 0]), torch.zeros_like(Z[:, 0])
    residual, error = member.double(), torch.full_like(w[:, 0], torch.inf)
    for _ in range(8):
        change = torch.zeros_like(dual).scatter_(1, index, solve(factor, residual) * member)
        dual, w = dual + change, w + combine(change, Z)
        shortfall = 1 - margins(Z, w)
        residual = shortfall.gather(1, index) * member
        previous, error = error, residual.abs().amax(-1)
        right = (dual.amin(-1) >= 0) & (shortfall.amax(-1) <= 10 * error + tol)
        if not (right & (error > tol / 100) & (error < previous / 2)).any():
            break

    # A negative multiplier moves w in proportion, but the duality gap only by its square.
    found = Candidate(
        w,
        dual,
        torch.maximum(margin_gap(Z, w, dual), (-dual.amin(-1) / dual.amax(-1)).nan_to_num(0)),
    )
    if rounds == 1:
        return found
    # Should there be more candidates than dimensions, the present members come first.
    score = torch.where(dual != 0, dual.sign(), shortfall / (1 + shortfall.abs()))
    # Pivoting converges only from nearby.
    nearby = ((score > 0) != (dual != 0)).sum(-1) <= 3 + member.sum(-1) / 8
    return retry(
        found,
        (found.gap > tol) & ~right & nearby & (error < 0.1),
        lambda i: pivot(
            rows_at(Z, i), None if K is None else rows_at(K, i), score[i], tol, rounds=rounds - 1
        ),
    )
