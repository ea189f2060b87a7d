"""Any loss and penalty, by products alone: approximate message passing (Rangan), damped.

With the forces g = -c loss'(t), a step is

    w <- the prox of the penalty at w + Z^T g / a, with the step 1/a and a = A |column|^2
    g <- (prox of V c loss at omega - omega) / V,  where omega = t - V g

Its fixed points are the minimisers, whatever A and V are. The values that make it fast on a matrix
of independent entries are the mean stiffness of the rows, and the compliance of the weights.
Signed rows also share a mean, whose response is far above V, and is solved for within each step.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate, rows_at, take, where_true
from hdverify.solvers.core.linalg import TINY, combine, dot, norm
from hdverify.solvers.core.operators import Matrix
from hdverify.solvers.empirical_risk.objective import Objective

_SETTLED = 30  # steps, after which crowding is taken to be that of the solution


@dataclass(frozen=True)
class _State:
    f: Objective
    mean_row: Tensor
    w: Tensor
    g: Tensor
    pull: Tensor
    """Z^T g."""
    A: Tensor
    rigidity: Tensor
    """The mean of -dg / d omega."""
    crowding: Tensor
    """Rows held at a kink for each free weight, or 1 if more. Stability needs V raised by this."""
    damping: Tensor
    move: Tensor
    """The last change in g, before damping."""
    aim: Tensor
    """The change in a step at which the certificate is next tried."""
    proposal: Tensor
    alpha: Tensor


class _Response(NamedTuple):
    t: Tensor
    alpha: Tensor
    stiffness: Tensor


def pass_messages(
    Z: Matrix, f: Objective, limit: int, hurried: bool = False
) -> tuple[Tensor, Tensor]:
    """The weights and the kinks' multipliers, after at most `limit` steps.

    If `hurried`, an instance stops once it falls well behind the pace that would end in time.
    """
    n, p = Z.shape[1:]
    w, g = torch.zeros_like(f.columns), f.reach.new_zeros(len(Z), n)
    force = f.weigh(f.loss.derivative(g if f.target is None else f.target)).abs()
    lasso = w if f.lasso is None else f.lasso / f.columns * (p / n) ** 0.5
    A = _mean(f.ridge / f.columns.square()) + (_mean(force) + _mean(lasso)) / f.reach + TINY**0.25
    alpha, one = g.new_zeros(len(Z), len(f.loss.kinks), n), torch.ones_like(A)
    steps = 0

    def advance(Z: Matrix, s: _State) -> tuple[_State, Tensor]:
        nonlocal steps
        s, change = _step(Z, s, steps)
        steps += 1
        done = ~(change <= (200 * f.tol ** (steps / limit) if hurried else torch.inf))[:, 0]
        if len(i := where_true((change <= s.aim)[:, 0])):
            gap = take(s.f, i).certify(rows_at(Z, i), s.proposal[i], s.alpha[i])[0]
            done[i] = gap <= 0.99 * f.tol
            s.aim[i] = change[i] * (f.tol / gap[:, None]).clamp(0.1, 0.8)
        return s, done

    start = _State(f, combine(g + 1 / n, Z), w, g, w, A, A, one, one, g, f.tol * one, w, alpha)
    w, alpha = iterate(Z, start, advance, limit=limit, keep=("proposal", "alpha"))
    return w, alpha


def _step(Z: Matrix, s: _State, steps: int) -> tuple[_State, Tensor]:
    f, (n, p), squares = s.f, Z.shape[1:], s.f.columns.square()
    stiffness = s.A * squares + f.ridge
    if f.intercept:  # which has no ridge to hold it where A is kept down
        stiffness[:, -1:] = n * s.A.maximum(s.rigidity)
    field = torch.addcmul(s.pull, stiffness - f.ridge, s.w)
    compliance = 1 / stiffness
    if f.lasso is not None:
        field = field - field.clamp(-f.lasso, f.lasso)
        # Weights that are about to leave zero count a little, and most at the start.
        waking = 0.3 * min(1, n / p) / 2.0 ** min(steps, 60) + 1 / p
        compliance = torch.where((field != 0) | (f.lasso == 0), compliance, waking * compliance)
    w = field / stiffness
    V = s.crowding * dot(squares, compliance) / n
    K = dot(s.mean_row.square(), compliance)

    t = f.margins(Z, w)
    omega, near = t - V * s.g, t
    if f.curvature(t).any():
        near = _root(lambda x: _prox(f, x, V)(omega).t, t)
    respond = _prox(f, near, V)

    def shifted(shift: Tensor) -> Tensor:
        """A Newton step on shift = K (sum of the new g - sum of the old)."""
        response = respond(omega + shift)
        excess = shift - K * (response.t - t - shift).sum(-1, keepdim=True) / V
        return shift - excess / (1 + K * response.stiffness.sum(-1, keepdim=True))

    omega = omega + _root(shifted, torch.zeros_like(V))
    response = respond(omega)
    g = (response.t - omega) / V
    pull = combine(g, Z)
    change = f.residual(f.subgradient(w, f.ridge * w - pull), g)
    change = change.maximum((response.t - t).abs().amax(-1, keepdim=True) / f.reach)

    rigidity = _mean(response.stiffness)
    crowding = (n * V * rigidity / dot(stiffness, compliance)).clamp(min=1)
    A = _tuned(f, s.A, (s.crowding * rigidity).maximum(s.A / 2), crowding, steps)
    move = g - s.g
    swinging = dot(move, s.move) < -0.5 * norm(move) * norm(s.move)
    # Near the vertex of a linear program, undamped steps would circle for ever.
    most = 0.75 if f.loss.kinks and not f.ridged else 0.9
    damping = (s.damping * torch.where(swinging, 0.8, 1.02)).clamp(0.05, most)
    s = replace(
        s, A=A, rigidity=rigidity, crowding=crowding, damping=damping, move=move, proposal=w
    )
    w, g, pull = (old.lerp(new, damping) for old, new in ((s.w, w), (s.g, g), (s.pull, pull)))
    return replace(s, w=w, g=g, pull=pull, alpha=response.alpha), change


def _tuned(f: Objective, A: Tensor, wanted: Tensor, crowding: Tensor, steps: int) -> Tensor:
    """The next A. While the rows are crowded, `wanted` grows without end, and w would overshoot.

    With a ridge, A / (A + ridge) is the momentum of an ascent on the dual. It rises no faster than
    Nesterov's, and if the solution itself is crowded, it is best at 1 / crowding.
    """
    ridge = _mean(f.ridge / f.columns.square())
    wanted = wanted.minimum(A.maximum(ridge * (1 + steps / 3)) * (1 + 1 / (steps + 3)))
    if not f.ridged or steps < _SETTLED:
        return wanted
    return torch.where(crowding > 1.1, (ridge / (crowding - 1)).maximum(A / 2), wanted)


def _prox(f: Objective, near: Tensor, V: Tensor) -> Callable[[Tensor], _Response]:
    """The prox of V c loss, with the smooth part of the loss taken to second order at `near`."""
    locations, jumps = f.kink_table()
    give = 1 / (1 + V * f.curvature(near))
    start, step = near - give * (near + V * f.slopes(near)), give * V
    later = 0 if f.constrained else jumps.sum(-2, keepdim=True) - jumps.cumsum(-2)

    def respond(omega: Tensor) -> _Response:
        free = torch.addcmul(start, give, omega)
        needed = (locations - free[:, None]) / step[:, None] - later
        alpha = needed if f.pinned else needed.clamp(min=0).minimum(jumps)
        stiffness = (1 - give * ~(alpha == needed).any(1)) / V
        return _Response(torch.addcmul(free, step, alpha.sum(1)), alpha, stiffness)

    return respond


def _root(newton: Callable[[Tensor], Tensor], start: Tensor) -> Tensor:
    """The rough root of an increasing function in each entry, from its Newton step, bracketed."""
    x, low, high = start, torch.full_like(start, -torch.inf), torch.full_like(start, torch.inf)
    for _ in range(40):
        new = newton(x)
        moving = (new - x).abs() > 1e-2 * (x - start).abs() + 1e-14 * x.abs()
        if not moving.any():
            break
        low, high = torch.where(new > x, x, low), torch.where(new < x, x, high)
        new = torch.where((low < new) & (new < high), new, (low + high) / 2)
        x = torch.where(moving, new, x)
    return x


def _mean(values: Tensor) -> Tensor:
    return values.mean(-1, keepdim=True)
