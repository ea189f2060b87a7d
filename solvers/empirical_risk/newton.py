"""Smooth losses: conjugate gradients on top of a Hessian that is refreshed only when it pays.

Gradients are always in float64. The Hessian only shapes the steps, so it can be rough.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate
from hdverify.solvers.core.linalg import (
    cholesky,
    combine,
    diagonal,
    dot,
    margins,
    norm,
    solve,
    weighted_gram,
)
from hdverify.solvers.core.operators import Matrix
from hdverify.solvers.empirical_risk.objective import OBJECTIVE_FLOOR, Objective


@dataclass(frozen=True)
class _State:
    f: Objective
    w: Tensor
    margins: Tensor
    slopes: Tensor
    gradient: Tensor
    error: Tensor
    direction: Tensor
    gradient_change: Tensor
    factor: Tensor


def minimise_quickly(Z: Tensor, f: Objective) -> tuple[Tensor, None]:
    return _descend(Z, f, None, 35, torch.float32), None


def minimise_by_products(Z: Matrix, f: Objective, limit: int) -> tuple[Tensor, None]:
    """Without a Hessian: Z^T multiplies once at the start, then Z and Z^T once in each step."""
    return _descend(Z, f, None, limit, None), None


def minimise_carefully(Z: Tensor, f: Objective) -> tuple[Tensor, None]:
    """Follow the minimiser as the ridge falls to its value, for ill-conditioned problems."""
    w = torch.zeros_like(f.columns)
    unit = f.value_floor / (OBJECTIVE_FLOOR * Z.shape[1] * f.reach.square())
    heavier = f.columns.amax(-1, keepdim=True).square() * unit
    for _ in range(10):
        heavier = heavier / 10
        if (heavier > f.ridge[:, :1]).any():
            waypoint = replace(f, ridged=True, ridge=torch.maximum(heavier, f.ridge), tol=1e-3)
            w = _descend(Z, waypoint, w, 100, torch.float64)
    return _descend(Z, f, w, 100, torch.float64), None


def _descend(
    Z: Matrix, f: Objective, w: Tensor | None, limit: int, dtype: torch.dtype | None
) -> Tensor:
    """Descend from w until the error is within tolerance, or the iterate separates the data.

    `dtype` is that of the Hessians: in float32 they may be stale, and in float64 they never are.
    """
    p = Z.shape[2]
    # About this many steps cost as much as one Hessian.
    patience = min(p // 30, 10) if dtype == torch.float32 else 0
    age, rate, factored = 0, 0.0, False

    def advance(Z: Matrix, s: _State) -> tuple[_State, Tensor]:
        nonlocal age, rate, factored, patience
        f = s.f
        curvature = damped_curvature(f, s.margins, s.slopes, s.error)
        stale = dtype is not None and age >= patience
        stale = stale and (not factored or patience == 0 or rate > 0.3)
        if stale:
            assert isinstance(Z, Tensor)
            H = weighted_gram(Z.to(dtype), curvature)
            diagonal(H).add_(f.ridge)
            s, age, factored = replace(s, factor=cholesky(H)), 0, True
        if factored:
            direction = -solve(s.factor, s.gradient)
        else:
            mean = curvature.mean(-1, keepdim=True)
            direction = -s.gradient / (mean * f.columns.square() + f.ridge)
        if age:
            # Hestenes and Stiefel's conjugate direction.
            beta = -dot(direction, s.gradient_change) / dot(s.direction, s.gradient_change)
            conjugate = direction + beta * s.direction
            descends = dot(conjugate, s.gradient) < 0.1 * dot(direction, s.gradient)
            direction = torch.where(descends, conjugate, direction)
        age += 1

        moved = margins(Z, direction)
        step, slopes = _line_search(s, direction, moved, curvature)
        if stale:
            patience = 0 if (step < 0.3).any() else patience * 2 // 3
        w, t = torch.addcmul(s.w, step, direction), torch.addcmul(s.margins, step, moved)
        gradient = torch.addcmul(combine(slopes, Z), f.ridge, w)
        error = f.residual(gradient, slopes)
        rate = float((error / s.error).log().nanmean().exp())
        # Along a nearly flat direction a small gradient leaves w far off, so the step counts too.
        still = norm(step * moved) <= 1e3 * f.tol * (f.reach + norm(t))
        done = (error <= f.tol / 2) & (still | (dtype is None))
        if f.penalised:
            if done.any():
                done &= f.gap(w, t, gradient) <= f.tol / 2
        elif f.outline.strictly_decreasing:
            done |= t.amin(-1, keepdim=True) > 0
        done |= ~(step > 0) | error.isnan()
        change = gradient - s.gradient
        return _State(f, w, t, slopes, gradient, error, direction, change, s.factor), done[:, 0]

    if w is None:
        w = torch.zeros_like(f.columns)
        t = w.new_zeros(Z.shape[:2]) if f.target is None else f.target
    else:
        t = f.margins(Z, w)
    slopes = f.slopes(t)
    gradient = combine(slopes, Z) + f.ridge * w
    error = f.residual(gradient, slopes)
    unused = w[:, :0]
    start = _State(f, w, t, slopes, gradient, error, w, w, unused)
    return iterate(Z, start, advance, limit=limit, keep=("w",))[0]


def damped_curvature(f: Objective, t: Tensor, slopes: Tensor, error: Tensor) -> Tensor:
    """The curvature, with a floor that fades with the error, for the linear pieces of a loss."""
    floor = slopes.abs() / (f.reach + t.abs()) * (0.1 * error.clamp(max=1))
    return torch.maximum(f.curvature(t), floor)


def _line_search(
    s: _State, direction: Tensor, moved: Tensor, curvature: Tensor
) -> tuple[Tensor, Tensor]:
    """A step that nearly minimises along the direction, and the loss's slopes there.

    This is a safeguarded secant search for a zero of the derivative. Values of the objective are
    too flat near the minimum to guide it, and serve only to reject a long overshoot.
    """
    f, stretch = s.f, s.f.ridge * direction
    linear, quadratic = dot(s.w, stretch), dot(direction, stretch)
    initial = dot(s.gradient, direction)
    low, high = torch.zeros_like(initial), torch.full_like(initial, torch.inf)
    at_low, at_high = initial, high
    step = (-initial / (dot(curvature * moved, moved) + quadratic)).nan_to_num(0, 1).clamp(min=0)
    for attempt in range(60):
        t = torch.addcmul(s.margins, step, moved)
        slopes = f.slopes(t)
        slope = dot(slopes, moved) + linear + step * quadratic
        good = slope.abs() <= -initial * (0.1 if attempt < 4 else 0.5)
        if (far := (step * moved.abs().amax(-1, keepdim=True) > 1) & good & (slope > 0)).any():
            rise = f.weigh(f.loss.value(t) - f.loss.value(s.margins)).sum(-1, keepdim=True)
            good &= ~far | (rise + step * (linear + step * quadratic / 2) <= 0)
        good |= step == 0
        if good.all():
            return step, slopes
        short = slope < 0
        extrapolated = (step * initial / (initial - slope)).nan_to_num(torch.inf).abs()
        low, at_low = torch.where(short, step, low), torch.where(short, slope, at_low)
        high, at_high = torch.where(short, high, step), torch.where(short, at_high, slope)
        share = (at_low / (at_low - at_high)).nan_to_num(0).clamp(0.1, 0.9)
        if attempt % 3 == 2:
            share = torch.full_like(share, 0.5)
        onward = torch.minimum(extrapolated * (1 + attempt / 4), 10 * step)
        step = torch.where(
            good, step, torch.where(high.isinf(), onward, low + share * (high - low))
        )
    step = torch.where(good, step, low)
    return step, f.slopes(torch.addcmul(s.margins, step, moved))
