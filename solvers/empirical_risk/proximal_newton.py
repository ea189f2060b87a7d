"""A smooth loss with a lasso: proximal Newton steps on a working set of columns.

Each step minimises a quadratic model plus the lasso in float32. The unknown there is the change
in w, so rounding is relative to the step, and the float64 gradients set the accuracy.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate
from hdverify.solvers.core.linalg import (
    TINY,
    combine,
    diagonal,
    gather_columns,
    gram,
    margins,
    norm,
    top_indices,
)
from hdverify.solvers.empirical_risk.newton import damped_curvature
from hdverify.solvers.empirical_risk.objective import Objective
from hdverify.solvers.empirical_risk.quadratic_lasso import minimise_model, precondition


@dataclass(frozen=True)
class _State:
    f: Objective
    w: Tensor
    t: Tensor
    value: Tensor
    slopes: Tensor
    gradient: Tensor
    error: Tensor
    room: Tensor
    """How far the slopes can move before a column outside the working set is wanted."""
    index: Tensor
    """The working set. The other fields hold its columns, and describe the Hessian on it."""
    part: Tensor
    curvature: Tensor
    model: Tensor
    scaling: Tensor


def minimise_sparse(Z: Tensor, f: Objective) -> tuple[Tensor, None]:
    w = torch.zeros_like(f.columns)
    t = torch.zeros_like(Z[..., 0]) if f.target is None else f.target
    slopes = f.slopes(t)
    gradient, none = combine(slopes, Z), w[:, :0]
    error = f.residual(f.subgradient(w, gradient), slopes)
    start = _State(
        f, w, t, f.value(w, t), slopes, gradient, error, -f.reach, none.long(), none, t, none, none
    )
    return iterate(Z, start, _advance, limit=40, keep=("w",))[0], None


def _advance(Z: Tensor, s: _State) -> tuple[_State, Tensor]:
    f, lasso, (n, p) = s.f, s.f.lasso, Z.shape[1:]
    assert lasso is not None
    curvature = damped_curvature(f, s.t, s.slopes, s.error)
    accuracy = s.error.maximum(f.tol / 30 / s.error).clamp(1e-4, 0.1)
    stale = norm(curvature - s.curvature) > accuracy.clamp(min=1e-3) * norm(curvature)
    if (stale | (s.room < 0)).any():
        s = _with_hessian(Z, s, curvature, lasso)

    # The model's units bring its curvature and its residual near 1.
    per_slope = s.scaling / (s.error * (norm(s.slopes) + f.slope_floor) + TINY**0.5)
    per_step = s.scaling.square() / (per_slope * s.curvature.mean(-1, keepdim=True))
    w, g, l1 = (v.gather(1, s.index) for v in (s.w, s.gradient, lasso))
    kink, low, high = (
        v.float() for v in (-w / per_step, (g - l1) * per_slope, (g + l1) * per_slope)
    )
    d, easy = minimise_model(s.model, kink, low, high, accuracy, n + f.ridged * n // 4)
    d = torch.where(d == kink, -w, d * per_step)

    moved = margins(s.part, d)
    for _ in range(30):
        w, t = s.w.scatter_add(1, s.index, d), s.t + moved
        value = f.value(w, t)
        if (good := value <= s.value + 1e-13 * s.value.abs()).all():
            break
        d, moved = torch.where(good, d, d / 2), torch.where(good, moved, moved / 2)
    slopes = f.slopes(t)
    if ((room := s.room - norm(slopes - s.slopes)) < 0).any():
        gradient = torch.addcmul(combine(slopes, Z), f.ridge, w)
        room = _room(_scores(f, gradient, lasso), s.index)
    else:
        inner = combine(slopes, s.part) + (f.ridge * w).gather(1, s.index)
        gradient = s.gradient.scatter(1, s.index, inner)
    error = f.residual(least := f.subgradient(w, gradient), slopes)
    if (done := error <= f.tol / 2).any() and f.ridged:
        done &= f.gap(w, t, least) <= f.tol / 2
    s = replace(s, w=w, t=t, value=value, slopes=slopes, gradient=gradient, error=error, room=room)
    # The interior-point method is better for a large support, if ill-conditioned or far above n.
    support = (w != 0).sum(-1, keepdim=True)
    hard = (~easy & (support > min(n, p) / 2)) | (support > 1.5 * (n * p) ** 0.5)
    # Leaving the batch copies the rest of it, which costs more than a step on the working set.
    return s, ((done & (done.double().mean() > 0.75)) | ~good | hard)[:, 0]


def _scores(f: Objective, gradient: Tensor, lasso: Tensor) -> Tensor:
    """Positive for a column whose weight would leave zero."""
    return (gradient.abs() - lasso) / f.columns


def _room(scores: Tensor, index: Tensor) -> Tensor:
    return -scores.scatter(1, index, -torch.inf).amax(-1, keepdim=True)


def _with_hessian(Z: Tensor, s: _State, curvature: Tensor, lasso: Tensor) -> _State:
    """The working set holds the support, and the columns that are nearest to joining it."""
    n, p = Z.shape[1:]
    kept = (s.w != 0) | (lasso == 0)
    scores, support = _scores(s.f, s.gradient, lasso).masked_fill(kept, torch.inf), kept.sum(-1)
    allowed = support + (support / 2).clamp(min=0.3 * min(n, p))
    size = torch.minimum((scores > 0).sum(-1) + 12, allowed).max().clamp(1, p)
    index = top_indices(scores, int(size))
    part, unit = gather_columns(Z, index), curvature.mean(-1, keepdim=True)
    H = gram(part.float().mul_((curvature / unit).sqrt().float()[..., None]))
    diagonal(H).add_(s.f.ridge.gather(1, index) / unit)
    scaling = precondition(H).double()
    room = _room(scores, index)
    return replace(
        s, room=room, index=index, part=part, curvature=curvature, model=H, scaling=scaling
    )
