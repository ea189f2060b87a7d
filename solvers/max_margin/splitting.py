"""A cheap guess at the dual of a support vector machine, by Peaceman-Rachford splitting.

The dual is to minimise |Z^T a|^2 / 2 - <needed, a> over a box. Then w = Z^T a, and the shortfall
needed - Z w is zero where a is inside the box, at most zero where a is lowest, and at least zero
where it is highest. An intercept, in the last column, adds the constraint (Z^T a)[-1] = 0.

The iterate s tends to a + shortfall / rho. A step reflects it in the box, and then in the minimiser
of the quadratic plus rho |a - s|^2 / 2. That takes one factorisation, in the smaller dimension,
after which correlated features cost few extra steps.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import PerInstance, iterate, where_true
from hdverify.solvers.core.linalg import (
    cholesky,
    combine,
    diagonal,
    dot,
    gram,
    margins,
    norm,
    single,
    solve,
    weighted_gram,
)

_STEPS_A_ROUND = 11


@dataclass(frozen=True)
class Box(PerInstance):
    needed: Tensor
    low: Tensor
    high: Tensor
    intercept: bool

    def depth(self, a: Tensor) -> Tensor:
        """The distance to the nearer bound, which is negative outside."""
        return torch.minimum(a - self.low, self.high - a)


@dataclass(frozen=True)
class Guess:
    s: Tensor
    rho: Tensor
    doubt: Tensor
    """Up to 1, pivoting should finish the work. Infinite if there seems to be no solution."""


@dataclass(frozen=True)
class _State(Guess):
    box: Box
    place: Tensor
    """In the whole batch."""
    first_rho: Tensor
    factor: Tensor
    """Of Z Z^T + diag(rho), or for a tall Z of its counterpart in Woodbury's identity."""


def guess_dual(Z: Tensor, box: Box, *, patience: float = torch.inf) -> tuple[Guess, Tensor | None]:
    """The guess, and Z Z^T in float32 unless Z is tall.

    After `patience` rounds of steps, only the instances that have almost settled go on.
    """
    Z, (n, p) = single(Z), Z.shape[1:]
    box = Box(box.needed.float(), box.low.float(), box.high.float(), box.intercept)
    K = gram(Z.mT) if n <= 1.5 * p else None
    squares = norm(Z)[..., 0].square() if K is None else diagonal(K)
    rho = (0.7 / (box.high - box.low)).add_(squares, alpha=0.45 * (p / (n + p)) ** 1.5)
    H, ridge = (weighted_gram(Z, 1 / rho), torch.ones_like(Z[:, 0])) if K is None else (K, rho)
    if K is None and box.intercept:
        ridge[:, -1] = 0
    rounds = 0

    def advance(Z: Tensor, state: _State) -> tuple[_State, Tensor]:
        nonlocal rounds
        rounds += 1
        s, change = _round(Z, state, tall=K is None)
        a, root = s.clamp(state.box.low, state.box.high), state.rho.sqrt()
        size = (a == s).sum(-1)
        # Pivoting mends fewer mistakes where the support vectors leave it little freedom.
        room = (p - size).minimum(size) if box.intercept else p - size
        doubt = (norm(root * change) / norm(root * s))[:, 0] * n * (1 + 100 / room.clamp(1))
        # Without an upper bound, too many support vectors mean that the multipliers are diverging.
        crowded = state.box.high[:, 0].isinf() & (size > p * (1 + 0.6 / rounds))
        doubt = doubt.masked_fill_(crowded, torch.inf).nan_to_num_(torch.inf, torch.inf)
        state = replace(state, s=s, doubt=doubt)
        done = (doubt <= 1) | (doubt >= (torch.inf if rounds < patience else 10))
        if not (far := ~done & (doubt > 3)).any():
            return state, done
        # The steps are fastest when the two parts of s have about the same size.
        ratio = (_typical(root * (s - a)) / _typical(root * a)).clamp_(1 / 30, 30)
        if len(i := where_true(far & (ratio[:, 0].log().abs() > 1.2))):
            ratio = torch.ones_like(ratio).index_copy_(0, i, ratio[i])
            state = replace(state, s=torch.lerp(a, s, 1 / ratio), rho=state.rho * ratio)
            place, growth = state.place[i], (state.rho / state.first_rho)[i, :1]
            state.factor[i] = _factor(H[place], growth * ridge[place])
        return state, done

    places = torch.arange(len(Z), device=Z.device)
    start = _State(0 * rho, rho, rho[:, 0], box, places, rho, _factor(H.clone(), ridge))
    rows, limit = Z if K is None else Z[..., -1:], 12 + min(n, p) // 25
    s, rho, doubt = iterate(rows, start, advance, limit=limit, keep=("s", "rho", "doubt"))
    return Guess(s.double(), rho.double(), doubt), K


def _typical(v: Tensor) -> Tensor:
    """The root mean square of the nonzero entries."""
    return norm(v) / norm(v.sign())


def _factor(H: Tensor, ridge: Tensor) -> Tensor:
    diagonal(H).add_(ridge)
    return cholesky(H)


def _round(Z: Tensor, state: _State, *, tall: bool) -> tuple[Tensor, Tensor]:
    """The new s and its last change. It ends in half steps, which stop what oscillates."""
    box, s, rho, factor, labels = state.box, state.s, state.rho, state.factor, Z[..., -1]
    lever = solve(factor, labels) if box.intercept and not tall else None
    for step in range(_STEPS_A_ROUND):
        previous, reflected = s, torch.lerp(s, s.clamp(box.low, box.high), 2)
        if tall:
            a = torch.addcdiv(reflected, box.needed, rho)
            a.addcdiv_(margins(Z, solve(factor, combine(a, Z))), state.first_rho, value=-1)
        else:
            a = solve(factor, torch.addcmul(box.needed, rho, reflected))
        if lever is not None:
            a -= dot(a, labels) / dot(lever, labels) * lever
        s = reflected.lerp_(a, 2)
        if step >= _STEPS_A_ROUND - 2:
            s.lerp_(previous, 0.5)
    return s, s - previous
