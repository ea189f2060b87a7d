"""The exact solution of a support vector machine, from a guess at its support vectors."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hdverify.solvers.core.batching import retry, rows_at, take
from hdverify.solvers.core.linalg import (
    cholesky,
    combine,
    diagonal,
    dot,
    gather_columns,
    gather_rows,
    gram,
    margins,
    solve,
)
from hdverify.solvers.max_margin.splitting import Box


@dataclass(frozen=True)
class Candidate:
    w: Tensor
    dual: Tensor


def pivot(
    Z: Tensor, K: Tensor | None, box: Box, dual: Tensor, depth: Tensor, accuracy: float, rounds: int
) -> Candidate:
    """Solve with the rows of positive depth as support vectors, and mend that guess a few times.

    The other multipliers stay at the bound nearer to `dual`. Rows that break the conditions for a
    solution change sides (block principal pivoting). K is Z Z^T in any precision, if it is at hand.
    """
    size = int((depth > 0).sum(-1).max().clamp(1, Z.shape[2]))
    depth, index = depth.topk(size, sorted=False)
    member = depth > 0
    if box.intercept:  # which some row must hold in place
        member |= depth == depth.amax(-1, keepdim=True)
    if K is None:
        H = gram(gather_rows(Z, index).mT)
    else:
        H = gather_columns(gather_rows(K, index), index)
    # A huge diagonal entry takes a padding row out of the system.
    diagonal(H).masked_fill_(~member, torch.finfo(H.dtype).max ** 0.5)
    factor = cholesky(H)

    def respond(load: Tensor) -> Tensor:
        change = solve(factor, load.gather(1, index)) * member
        return torch.zeros_like(load).scatter_(1, index, change)

    free = torch.zeros_like(dual, dtype=torch.bool).scatter_(1, index, member)
    lowest = dual - box.low < box.high - dual
    dual = torch.where(free, dual, torch.where(lowest, box.low, box.high))
    w, labels = combine(dual, Z), Z[..., -1]
    shortfall, error = box.needed - margins(Z, w), torch.full_like(w[:, 0], torch.inf)
    lever = respond(labels) if box.intercept else None
    for _ in range(8):
        change = respond(shortfall * free)
        if lever is not None:
            # The intercept moves so that the two classes keep the same sum of multipliers.
            shift = dot(dual + change, labels) / dot(lever, labels)
            change -= shift * lever
            w[:, -1:] += shift
        dual, w = dual + change, w + combine(change, Z)
        shortfall = box.needed - margins(Z, w)
        previous, error = error, (shortfall * free).abs().amax(-1)
        push, depth = torch.where(lowest, shortfall, -shortfall), box.depth(dual)
        inside = depth >= -accuracy * dual.abs().amax(-1, keepdim=True)
        right = inside.all(-1) & (push.amax(-1) <= 10 * error + 100 * accuracy)
        if not (right & (error > accuracy) & (error < previous / 2)).any():
            break

    found = Candidate(w, dual)
    if rounds == 1 or right.all():
        return found
    # Should there be more candidates than dimensions, the present members come first.
    depth = torch.where(free, depth.sign(), push / (1 + push.abs()))
    if size == Z.shape[2]:
        # At a vertex a row can only take the place of another, by the simplex method's ratio test.
        worst = push.argmax(-1, keepdim=True)
        move = respond(-margins(Z, gather_rows(Z, worst)[:, 0])) * shortfall.gather(1, worst)
        bound = torch.where(move < 0, box.low, box.high)
        first = (move / (bound - dual)).nan_to_num(0).argmax(-1, keepdim=True)
        full = (depth == 1).sum(-1, keepdim=True) == size
        leaving = torch.zeros_like(free).scatter_(1, first, full)
        dual, depth = torch.where(leaving, bound, dual), depth.masked_fill(leaving, -1)
    # Pivoting converges only from nearby.
    nearby = ((depth > 0) != free).sum(-1) <= 3 + member.sum(-1) / 8

    def again(i: Tensor) -> Candidate:
        part = None if K is None else rows_at(K, i)
        return pivot(rows_at(Z, i), part, take(box, i), dual[i], depth[i], accuracy, rounds - 1)

    return retry(found, ~right & nearby & (error < 0.1), again)
