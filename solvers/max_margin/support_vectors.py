"""The hard-margin SVM by way of its support vectors: guess them cheaply, then solve exactly."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate, retry, rows_at
from hdverify.solvers.core.certificates import margin_gap
from hdverify.solvers.core.linalg import (
    cholesky,
    combine,
    diagonal,
    dot,
    gather_columns,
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
    labels: Tensor | None


def guess_dual(K: Tensor, rank: int, labels: Tensor | None) -> Tensor:
    """Accelerated projected gradient for min a^T K a on the simplex, until the support settles.

    K = Z Z^T, so this seeks the point of the rows' convex hull that is nearest to the origin. It
    returns zeros where the support stays larger than `rank`, as it does near the threshold.
    With an intercept, each class of `labels` has a simplex of its own.
    """
    labels = None if labels is None else labels.to(K.dtype)
    # The mean row gives K one large eigenvalue, which moves within the simplex do not feel.
    v, ones = K[:, 0], torch.ones_like(K[:, 0])
    for _ in range(5):
        v = _level(v, ones, labels, 0)
        v = combine(v / norm(v), K)
    uniform = _level(0 * ones, ones, labels, 1)
    taken = 0

    def advance(K: Tensor, state: _Descent) -> tuple[_Descent, Tensor]:
        nonlocal taken
        a, ahead = state.dual, state.lookahead
        for k in range(taken, taken + _STEPS_A_ROUND):
            moved = torch.addcmul(ahead, state.step, combine(ahead, K), value=-1)
            # One Newton step on the projection's threshold, from the last support.
            previous, a = a, _level(moved, a.sign(), state.labels, 1).clamp_(min=0)
            ahead = torch.lerp(a, previous, -(k + 4) / (k + 11))
        taken += _STEPS_A_ROUND
        changes = (a.sign() - state.dual.sign()).abs().sum(-1)
        size = a.sign().sum(-1)
        settled = (changes <= 150 / taken - 1) if taken < 60 else (changes == 0)
        hopeless = size > rank * (1 + 6 / taken)
        done = (settled & (size <= rank)) | hopeless | size.isnan()
        return replace(state, dual=a, lookahead=ahead), done

    step = 1 / norm(_level(v, ones, labels, 0))
    start = _Descent(uniform, uniform, step, labels)
    (dual,) = iterate(K, start, advance, limit=20, keep=("dual",))
    return dual.nan_to_num(0, 0, 0) * ((dual > 0).sum(-1, keepdim=True) <= rank)


def _level(v: Tensor, support: Tensor, labels: Tensor | None, total: float) -> Tensor:
    """Shift v, within each class if there are labels, to have this sum on the support."""
    if labels is None:
        return v - (dot(v, support) - total) / support.sum(-1, keepdim=True)
    plus, minus = (_level(v, support * (labels == c), None, total) for c in (1, -1))
    return torch.where(labels > 0, plus, minus)


def pivot(
    Z: Tensor, K: Tensor | None, score: Tensor, tol: float, intercept: bool = False, *, rounds: int
) -> Candidate:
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
        H = gather_columns(gather_rows(K, index), index)
    # A huge diagonal entry takes a padding row out of the system.
    diagonal(H).masked_fill_(~member, torch.finfo(H.dtype).max ** 0.5)
    factor = cholesky(H)

    dual, w = torch.zeros_like(Z[..., 0]), torch.zeros_like(Z[:, 0])
    residual, error = member.double(), torch.full_like(w[:, 0], torch.inf)

    def respond(load: Tensor) -> Tensor:
        return torch.zeros_like(dual).scatter_(1, index, solve(factor, load) * member)

    labels = Z[..., -1]
    lever = respond(labels.gather(1, index) * member) if intercept else None
    for _ in range(8):
        change = respond(residual)
        if lever is not None:
            # The intercept moves so that the two classes keep the same sum of multipliers.
            shift = dot(dual + change, labels) / dot(lever, labels)
            change -= shift * lever
            w[:, -1:] += shift
        dual, w = dual + change, w + combine(change, Z)
        shortfall = 1 - margins(Z, w)
        residual = shortfall.gather(1, index) * member
        previous, error = error, residual.abs().amax(-1)
        right = (dual.amin(-1) >= 0) & (shortfall.amax(-1) <= 10 * error + tol)
        if not (right & (error > tol / 100) & (error < previous / 2)).any():
            break

    # A negative multiplier moves w in proportion, but the duality gap only by its square.
    negative = (-dual.amin(-1) / dual.amax(-1)).nan_to_num(0)
    found = Candidate(w, dual, torch.maximum(margin_gap(Z, w, dual, intercept), negative))
    if rounds == 1:
        return found
    # Should there be more candidates than dimensions, the present members come first.
    score = torch.where(dual != 0, dual.sign(), shortfall / (1 + shortfall.abs()))
    # Pivoting converges only from nearby.
    nearby = ((score > 0) != (dual != 0)).sum(-1) <= 3 + member.sum(-1) / 8

    def again(i: Tensor) -> Candidate:
        part = None if K is None else rows_at(K, i)
        return pivot(rows_at(Z, i), part, score[i], tol, intercept, rounds=rounds - 1)

    return retry(found, (found.gap > tol) & ~right & nearby & (error < 0.1), again)
