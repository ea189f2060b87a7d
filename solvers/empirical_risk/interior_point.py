"""Losses with kinks: an interior-point method for a smooth part plus one hinge at each kink."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate
from hdverify.solvers.core.linalg import (
    cholesky,
    combine,
    diagonal,
    dot,
    margins,
    solve,
    weighted_gram,
)
from hdverify.solvers.core.predictor_corrector import Direction, Hinges, mehrotra
from hdverify.solvers.empirical_risk.objective import Objective


@dataclass(frozen=True)
class _Point:
    w: Tensor
    x: Tensor
    z: Tensor
    ridge: Tensor
    columns: Tensor


def minimise_kinked(
    Z: Tensor, ridge: Tensor, columns: Tensor, objective: Objective
) -> tuple[Tensor, Tensor]:
    """The weights, and the kinks' multipliers with shape (batch, kinks, n)."""
    size, n, _ = Z.shape
    locations, jumps = objective.kink_table(Z)
    kinks = len(locations)

    def by_kink(v: Tensor) -> Tensor:
        return v[:, : kinks * n].unflatten(1, (kinks, n))

    def advance(Z: Tensor, s: _Point) -> tuple[_Point, Tensor]:
        t = margins(Z, s.w)
        hinges = Hinges((locations - t[:, None]).flatten(1), s.x, s.z)
        smooth = objective.smooth_slopes(t)
        curvature = objective.loss.curvature(t).nan_to_num(0, 0).clamp(min=0)
        H = weighted_gram(Z, curvature + by_kink(hinges.stiffness).sum(1))
        diagonal(H).add_(s.ridge)
        factor = cholesky(H)

        def direction(target: Tensor) -> Direction:
            force = hinges.force(target)
            pull = by_kink(hinges.alpha + force).sum(1) - smooth
            dw = solve(factor, combine(pull, Z) - s.ridge * s.w)
            dx, dz = hinges.recover(target, force, margins(Z, dw).repeat(1, kinks))
            return Direction(dw, torch.cat(dx, -1), torch.cat(dz, -1))

        floor = objective.tol / 10 * objective.gap_scale(s.w, t, s.ridge)
        d, step = mehrotra(s.x, s.z, direction, floor)
        step = _shorten(objective, t, margins(Z, d.w), smooth, curvature, dot(s.x, s.z), step)
        w, x, z = s.w + step * d.w, s.x + step * d.x, s.z + step * d.z
        error, _, t = objective.certify(Z, w, by_kink(z), s.ridge, s.columns)
        done = (error <= objective.tol / 2) | error.isinf()
        if objective.outline.strictly_decreasing and not objective.ridged:
            done |= t.amin(-1) > 0
        return _Point(w, x, z, s.ridge, s.columns), done

    shortfall = locations.expand(size, -1, n).flatten(1)
    x = torch.cat([(-shortfall).clamp(min=0), shortfall.clamp(min=0)], -1) + 1
    z = (jumps / 2).expand(size, -1, n).flatten(1).repeat(1, 2)
    start = _Point(torch.zeros_like(columns), x, z, ridge, columns)
    w, z = iterate(Z, start, advance, limit=200, keep=("w", "z"))
    return w, by_kink(z)


def _shorten(
    objective: Objective,
    t: Tensor,
    moved: Tensor,
    smooth: Tensor,
    curvature: Tensor,
    complementarity: Tensor,
    step: Tensor,
) -> Tensor:
    """Halve the step while the smooth part bends much more than its quadratic model said."""
    modelled = dot(curvature, moved.square())
    for _ in range(40):
        bend = dot(objective.smooth_slopes(t + step * moved) - smooth, moved)
        noise = 1e-14 * dot(smooth.abs() + 1, moved.abs())
        good = bend <= 1.5 * modelled + complementarity / 2 + noise
        if (good | step.isnan()).all():
            break
        step = torch.where(good, step, step / 2)
    return step
