"""Smooth losses: conjugate gradients on top of a Hessian that is refreshed only when it pays.

The objective here is sum(loss(Z w)) + ridge / 2 * |w|^2. Gradients are always in float64; the
Hessian only shapes the steps, so it can be rough.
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
from hdverify.solvers.empirical_risk.losses import Loss
from hdverify.solvers.empirical_risk.objective import Objective


@dataclass(frozen=True)
class _State:
    w: Tensor
    margins: Tensor
    slopes: Tensor
    gradient: Tensor
    error: Tensor
    direction: Tensor
    gradient_change: Tensor
    factor: Tensor
    ridge: Tensor
    columns: Tensor


def minimise_quickly(Z: Tensor, ridge: Tensor, columns: Tensor, objective: Objective) -> Tensor:
    return _descend(Z, torch.zeros_like(columns), ridge, columns, objective, rough=True)


def minimise_carefully(Z: Tensor, ridge: Tensor, columns: Tensor, objective: Objective) -> Tensor:
    """Follow the minimiser as the ridge falls to its value, for ill-conditioned problems."""
    w = torch.zeros_like(columns)
    waypoint = replace(objective, ridged=True, tol=1e-3)
    heavier = columns.amax(-1, keepdim=True).square() * objective.outline.unit
    for _ in range(10):
        heavier = heavier / 10
        if (heavier > ridge).any():
            w = _descend(Z, w, torch.maximum(heavier, ridge), columns, waypoint, rough=False)
    return _descend(Z, w, ridge, columns, objective, rough=False)


def _descend(
    Z: Tensor, w: Tensor, ridge: Tensor, columns: Tensor, objective: Objective, *, rough: bool
) -> Tensor:
    """Descend from w until the error is within tolerance, or the iterate separates the data.

    A rough run uses stale float32 Hessians; the other kind is plain damped Newton in float64.
    """
    loss = objective.loss
    p = Z.shape[2]
    # About this many steps cost as much as one Hessian.
    patience = min(p // 30, 10) if rough else 0
    dtype = torch.float32 if rough else torch.float64
    age, rate, factored = 0, 0.0, False

    def advance(Z: Tensor, s: _State) -> tuple[_State, Tensor]:
        nonlocal age, rate, factored, patience
        stale = age >= patience and (not factored or patience == 0 or rate > 0.3)
        if stale:
            H = weighted_gram(Z.to(dtype), _damped_curvature(loss, s))
            diagonal(H).add_(s.ridge)
            s, age, factored = replace(s, factor=cholesky(H)), 0, True
        if factored:
            direction = -solve(s.factor, s.gradient)
        else:
            curvature = _damped_curvature(loss, s).mean(-1, keepdim=True)
            direction = -s.gradient / (curvature * s.columns.square() + s.ridge)
        if age:
            # Hestenes and Stiefel's conjugate direction.
            beta = -dot(direction, s.gradient_change) / dot(s.direction, s.gradient_change)
            conjugate = direction + beta * s.direction
            descends = dot(conjugate, s.gradient) < 0.1 * dot(direction, s.gradient)
            direction = torch.where(descends, conjugate, direction)
        age += 1

        moved = margins(Z, direction)
        step, slopes = _line_search(loss, s, direction, moved)
        if stale:
            patience = 0 if (step < 0.3).any() else patience * 2 // 3
        w, t = torch.addcmul(s.w, step, direction), torch.addcmul(s.margins, step, moved)
        gradient = torch.addcmul(combine(slopes, Z), s.ridge, w)
        error = objective.residual(gradient, slopes, s.columns)
        rate = float((error / s.error).log().nanmean().exp())
        # Along a nearly flat direction a small gradient leaves w far off, so the step counts too.
        still = norm(step * moved) <= 1e3 * objective.tol * (1 + norm(t))
        done = (error <= objective.tol / 2) & still
        if objective.ridged:
            if done.any():
                gap = objective.gap(w, t, gradient, s.ridge, 0)
                done &= gap <= objective.tol / 2
        elif objective.outline.strictly_decreasing:
            done |= t.amin(-1, keepdim=True) > 0
        done |= ~(step > 0) | error.isnan()
        change = gradient - s.gradient
        state = _State(
            w, t, slopes, gradient, error, direction, change, s.factor, s.ridge, s.columns
        )
        return state, done[:, 0]

    t = margins(Z, w)
    slopes = loss.derivative(t)
    gradient = combine(slopes, Z) + ridge * w
    error = objective.residual(gradient, slopes, columns)
    unused = Z.new_zeros(len(Z), 0)
    start = _State(w, t, slopes, gradient, error, w, w, unused, ridge, columns)
    return iterate(Z, start, advance, limit=35 if rough else 100, keep=("w",))[0]


def _damped_curvature(loss: Loss, s: _State) -> Tensor:
    """The curvature, with a floor that fades with the error, for the linear pieces of a loss."""
    floor = s.slopes.abs() / (1 + s.margins.abs()) * (0.1 * s.error.clamp(max=1))
    return torch.maximum(loss.curvature(s.margins).nan_to_num(0, 0), floor)


def _line_search(loss: Loss, s: _State, direction: Tensor, moved: Tensor) -> tuple[Tensor, Tensor]:
    """A step that nearly minimises along the direction, and the loss's slopes there.

    This is a safeguarded secant search for a zero of the derivative. Values of the objective are
    too flat near the minimum to guide it, and serve only to reject a long overshoot.
    """
    linear, quadratic = s.ridge * dot(s.w, direction), s.ridge * dot(direction, direction)
    initial = dot(s.gradient, direction)
    low, high = torch.zeros_like(initial), torch.full_like(initial, torch.inf)
    at_low, at_high = initial, high
    step = (initial < 0).to(initial.dtype)
    for attempt in range(60):
        t = torch.addcmul(s.margins, step, moved)
        slopes = loss.derivative(t)
        slope = dot(slopes, moved) + linear + step * quadratic
        good = slope.abs() <= -initial * (0.1 if attempt < 4 else 0.5)
        if (far := (step * moved.abs().amax(-1, keepdim=True) > 1) & good & (slope > 0)).any():
            rise = (loss.value(t) - loss.value(s.margins)).sum(-1, keepdim=True)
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
    return step, loss.derivative(torch.addcmul(s.margins, step, moved))
