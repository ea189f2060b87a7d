"""A projected first-order method for the summed hinge loss on a `Ball`.

The loss is the maximum of <alpha, 1 - Z w> over alpha in [0, 1]. Chambolle and Pock's method takes
projected gradient steps in w and in alpha; Halpern's anchoring, with restarts and a balance between
the two step sizes (Lu and Yang, 2024), makes it converge linearly on linear programs.
"""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate
from hdverify.solvers.core.linalg import combine, margins, norm
from hdverify.solvers.sparse.feasible_sets import Ball, Solution, certify

_STEPS_A_ROUND = 40


@dataclass(frozen=True)
class _State:
    w: Tensor
    alpha: Tensor
    anchor_w: Tensor
    anchor_alpha: Tensor
    anchor_error: Tensor
    age: Tensor
    total: Tensor
    step: Tensor
    balance: Tensor


def projected(Z: Tensor, ball: Ball, tol: float, *, rounds: int = 5000) -> Solution:
    m = Z.shape[1]
    step = 0.9 / _spectral_norm(Z)
    w, alpha, zero = torch.zeros_like(Z[:, 0]), torch.ones_like(Z[..., 0]), torch.zeros_like(step)
    start = _State(w, alpha, w, alpha, zero + torch.inf, zero, zero, step, zero + m**0.5)
    advance = partial(_advance, ball=ball, tol=tol)
    w, alpha = iterate(Z, start, advance, limit=rounds, keep=("w", "alpha"))
    return certify(Z, w, alpha, ball)


def _spectral_norm(Z: Tensor) -> Tensor:
    """A power-iteration estimate from below, which the step size allows for."""
    u = torch.arange(Z.shape[1], dtype=Z.dtype, device=Z.device).cos().add(0.5).expand(len(Z), -1)
    tiny = torch.finfo(Z.dtype).tiny
    for _ in range(12):
        v = combine(u / norm(u).clamp(min=tiny), Z)
        u = margins(Z, v / norm(v).clamp(min=tiny))
    return norm(u).clamp(min=tiny**0.5)


def _advance(Z: Tensor, s: _State, ball: Ball, tol: float) -> tuple[_State, Tensor]:
    w, alpha = s.w, s.alpha
    primal_step, dual_step = s.step / s.balance, s.step * s.balance
    for k in range(_STEPS_A_ROUND):
        new_w = ball.project(torch.addcmul(w, primal_step, combine(alpha, Z)))
        reflected = 2 * new_w - w
        new_alpha = torch.addcmul(alpha, dual_step, 1 - margins(Z, reflected)).clamp_(0, 1)
        moves = new_w - w, new_alpha - alpha
        share = 1 / (s.age + (k + 2))
        w = torch.lerp(reflected, s.anchor_w, share)
        alpha = torch.lerp(new_alpha + moves[1], s.anchor_alpha, share)

    done = certify(Z, new_w, new_alpha, ball).gap[:, None] <= tol / 2
    age, total = s.age + _STEPS_A_ROUND, s.total + _STEPS_A_ROUND
    error = (s.balance * norm(moves[0]).square() + norm(moves[1]).square() / s.balance).sqrt()
    restart = done | (error <= 0.2 * s.anchor_error) | (age >= 0.36 * total)
    ratio = norm(new_alpha - s.anchor_alpha) / norm(new_w - s.anchor_w)
    ratio = torch.where(ratio.isnan(), s.balance, ratio).clamp(s.balance / 100, s.balance * 100)
    state = _State(
        torch.where(restart, new_w, w),
        torch.where(restart, new_alpha, alpha),
        torch.where(restart, new_w, s.anchor_w),
        torch.where(restart, new_alpha, s.anchor_alpha),
        torch.where(restart, error, s.anchor_error),
        age * ~restart,
        total,
        s.step,
        torch.where(restart, (ratio * s.balance).sqrt(), s.balance),
    )
    return state, (done | error.isnan())[:, 0]
