"""The least d^T H d / 2 + sum of max(low * (d - kink), high * (d - kink)), in float32.

This is the lasso in the change d of its weights. Accelerated proximal gradient steps find the
signs, and Newton's step finishes once they have settled.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate, retry, rows_at, take
from hdverify.solvers.core.linalg import cholesky, diagonal, dot, norm, solve

_STEPS_A_ROUND = 10


def precondition(H: Tensor) -> Tensor:
    """Turn H into I - S H S in place, and return S. It brings the largest eigenvalue near 1."""
    entries = diagonal(H)
    S = entries.masked_fill_(entries == 0, 1).rsqrt()[:, None]
    H.mul_(S).mul_(S.mT)
    # Power iteration, on the part off the diagonal.
    entries.zero_()
    v = torch.arange(1, H.shape[1] + 1, dtype=H.dtype, device=H.device).sin().expand_as(S)
    for _ in range(7):
        previous, v = v, torch.bmm(v, H)
    largest = 1 + 1.1 * (norm(v) / norm(previous)).nan_to_num(0)
    H.div_(-largest)
    entries.copy_(1 - 1 / largest[:, 0])
    return (S * largest.rsqrt())[:, 0]


@dataclass(frozen=True)
class _State:
    """Each field has shape (batch, 1, k), or (batch, 1, 1)."""

    d: Tensor
    ahead: Tensor
    kink: Tensor
    low: Tensor
    high: Tensor
    goal: Tensor
    error: Tensor
    age: Tensor
    """It sets the momentum, and is halved when that leads uphill."""

    def descend(self, M: Tensor, d: Tensor) -> Tensor:
        d = torch.bmm(d, M)
        return self.kink.clamp(d - self.high, d - self.low)


def minimise_model(
    M: Tensor, kink: Tensor, low: Tensor, high: Tensor, accuracy: Tensor, rank: int
) -> tuple[Tensor, Tensor]:
    """d, for H = I - M, and whether its residual fell to about `accuracy` times that at d = 0.

    Newton's step is not tried on a support larger than `rank`, where H is all but singular.
    """

    def advance(M: Tensor, s: _State) -> tuple[_State, Tensor]:
        d, ahead, momentum = s.d, s.ahead, 3 / s.age - 1
        for _ in range(_STEPS_A_ROUND):
            previous, start, d = d, ahead, s.descend(M, ahead)
            ahead = torch.lerp(d, previous, momentum)
        uphill = dot(start - d, d - previous) > 0
        age = torch.where(uphill, (s.age / 2).clamp(min=7), s.age + _STEPS_A_ROUND)
        settled = ((d == s.kink) != (s.d == s.kink)).sum((1, 2)) <= 1
        s = replace(s, d=d, ahead=torch.where(uphill, d, ahead), age=age, error=norm(d - start))
        settled &= (s.error > s.goal).flatten() & ((d != s.kink).sum((1, 2)) <= rank)
        s = retry(s, settled, lambda i: _on_support(rows_at(M, i), take(s, i)))
        return s, ~(s.error > s.goal).flatten()

    kink, low, high = kink[:, None], low[:, None], high[:, None]
    d = kink.clamp(-high, -low)
    start = _State(d, d, kink, low, high, accuracy[:, None] * norm(d), norm(d), 0 * norm(d) + 9)
    d, error = iterate(M, start, advance, limit=30, keep=("d", "error"))
    return d[:, 0], (error <= 10 * start.goal)[:, 0]


def _on_support(M: Tensor, s: _State) -> _State:
    """Newton's step with the signs held, as far as they hold."""
    away = s.d - s.kink
    support = away != 0
    downhill = (torch.bmm(s.d, M) - s.d - torch.where(away > 0, s.high, s.low)) * support
    H = -M
    # A huge diagonal entry takes a column out of the system.
    diagonal(H).add_(1).masked_fill_(~support[:, 0], 1e12)
    change = solve(cholesky(H), downhill[:, 0])[:, None] * support
    crossing = (-change / away).nan_to_num(0)
    furthest = crossing.amax(-1, keepdim=True).clamp(min=1)
    d = torch.where(crossing == furthest, s.kink, s.d + change / furthest)
    return replace(s, d=d, ahead=d, error=norm(s.descend(M, d) - d))
