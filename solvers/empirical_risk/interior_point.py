"""An interior-point method for a smooth loss plus kinks, constraints and l1 terms.

The slacks x and multipliers z hold those of the samples first. Then come those of the weights,
since lasso |w| = lasso w + 2 lasso max(-w, 0) is a hinge too.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from hdverify.solvers.core.batching import iterate, retry, rows_at, take
from hdverify.solvers.core.linalg import combine, dot
from hdverify.solvers.core.predictor_corrector import Direction, Hinges, Pins, Walls, mehrotra
from hdverify.solvers.empirical_risk.faces import Springs, rigid, solve_on_face
from hdverify.solvers.empirical_risk.losses import Loss, Ramps
from hdverify.solvers.empirical_risk.objective import Objective

_NEAR = 1e-6
"""The relative complementarity from which the face of the solution is guessed."""


@dataclass(frozen=True)
class _Point:
    f: Objective
    """With `Ramps`, if they can stand in for the loss."""
    w: Tensor
    alpha: Tensor
    x: Tensor
    z: Tensor
    surprise: Tensor
    """The error of the last step's quadratic model. The products x * z do not run ahead of it."""
    bends: Tensor
    """A fading memory of the curvature that steps have met, for a smooth loss's linear pieces."""
    best_w: Tensor
    best_alpha: Tensor
    error: Tensor


def minimise_inside(Z: Tensor, f: Objective, w: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The weights and the kinks' multipliers. A constraint needs a w that meets it."""
    loss, ramps = f.loss, Ramps.of(f.loss, 1e3 * float(f.reach.max()))
    # Only a face has exact zeros, or the exact slopes of a loss that ramps stand in for.
    exact = f.lasso is not None or ramps is not None

    def advance(Z: Tensor, s: _Point) -> tuple[_Point, Tensor]:
        t = s.f.margins(Z, s.w)
        scale = (f := replace(s.f, loss=loss)).gap_scale(s.w, t)
        # To show the face, the slacks must go on shrinking.
        floor = s.surprise.minimum(dot(s.x, s.z)) if exact else f.tol / 10 * scale
        new = _step(Z, s, t, floor)
        left = (dot(new.x, new.z) / scale)[:, 0]
        near, done = ~(left > max(_NEAR, f.tol)), ~(left > 1e-30)
        if not exact and (near.any() or not f.penalised):
            error, _, t = f.certify(Z, new.w, new.alpha)
            new = replace(new, best_w=new.w, best_alpha=new.alpha, error=error)
            done |= error.isinf()
            if f.outline.strictly_decreasing and not f.penalised:
                done |= t.amin(-1) > 0
            near &= f.intercept and f.size(new.w) < 1e-3 * t.shape[1] ** 0.5  # w may be 0

        def settle(i: Tensor) -> _Point:
            # Tapia's indicator: a slack is going to zero if it shrinks faster than its multiplier.
            vanishing = (new.x / s.x < new.z / s.z)[i]
            return _settle(rows_at(Z, i), take(new, i), loss, vanishing)

        new = retry(new, near, settle)
        return new, done | (new.error <= f.tol / 2)

    start = _start(
        Z, replace(f, loss=ramps or loss), torch.zeros_like(f.columns) if w is None else w
    )
    w, alpha = iterate(Z, start, advance, limit=200, keep=("best_w", "best_alpha"))
    return w, alpha[:, : len(loss.kinks)]


def _split(f: Objective, v: Tensor) -> tuple[Tensor, ...]:
    """The samples' part of x or z, and the weights'."""
    count = 0 if f.lasso is None else 2 * (f.lasso.shape[1] - f.intercept)
    return v.tensor_split([v.shape[1] - count], -1)


def _softness(f: Objective, t: Tensor) -> Tensor | None:
    if not isinstance(f.loss, Ramps):
        return None
    c = f.weigh(torch.ones_like(t))
    return 1 / torch.cat([c * curvature for curvature in f.loss.curvatures], -1)


def _step(Z: Tensor, s: _Point, t: Tensor, floor: Tensor) -> _Point:
    f, shape, free = s.f, s.alpha.shape, (0, int(s.f.intercept))
    (x, l1_x), (z, l1_z) = _split(f, s.x), _split(f, s.z)
    smooth, curvature = f.slopes(t), f.curvature(t)
    if not f.loss.kinks:
        curvature = torch.where(curvature > 0, curvature, s.bends)
    pull, stiffness = combine(s.alpha.sum(1) - smooth, Z) - f.ridge * s.w, f.ridge
    if f.lasso is not None:
        l1 = Hinges(-s.w[:, f.features], l1_x, l1_z)
        pull += pad((l1.alpha - l1.beta) / 2, free)
        least = 1e-13 * curvature.mean(-1, keepdim=True) * f.columns.square()
        stiffness = stiffness + pad(l1.stiffness, free) + least
    shortfall = (f.kink_table()[0] - t[:, None]).flatten(1)
    terms: Hinges | Walls | Pins
    if f.constrained:
        terms = Pins(shortfall, rigid(Z, f, stiffness)) if f.pinned else Walls(shortfall, x, z)
    else:
        terms = Hinges(shortfall, x, z, _softness(f, t))
    springs = Springs(Z, f, curvature + terms.stiffness.reshape(shape).sum(1), stiffness)
    force = moved = t

    def direction(target: Tensor) -> Direction:
        nonlocal force, moved
        target, l1_target = _split(f, target)
        force, push = terms.force(target), None if f.lasso is None else l1.force(l1_target)
        total = pull if push is None else pull + pad(push, free)
        dw, moved = springs.solve(force.reshape(shape).sum(1), total)
        dx, dz = terms.recover(target, force, moved.repeat(1, shape[1]))
        if push is not None:
            more_x, more_z = l1.recover(l1_target, push, dw[:, f.features])
            dx, dz = dx + more_x, dz + more_z
        return Direction(dw, torch.cat(dx, -1), torch.cat(dz, -1))

    d, step = mehrotra(s.x, s.z, direction, floor)
    if not f.loss.kinks:
        change = f.slopes(t + (trial := step * moved)) - smooth
        surprise = dot((change - curvature * trial).abs(), trial.abs())
        s = replace(s, surprise=surprise, bends=(change / trial).nan_to_num(0).maximum(s.bends / 4))
    step = _shorten(f, t, moved, smooth, curvature, dot(s.x, s.z), step)
    w, x, z = (torch.addcmul(v, step, dv) for v, dv in zip((s.w, s.x, s.z), d, strict=True))
    alpha = z[:, : shape[1] * shape[2]]
    if f.pinned:
        alpha = s.alpha[:, 0] + step * (force - terms.stiffness * moved)
    return replace(s, w=w, alpha=alpha.reshape(shape), x=x, z=z)


def _settle(Z: Tensor, s: _Point, loss: Loss, vanishing: Tensor) -> _Point:
    """Solve on the face where these slacks are zero, and keep the result if it is the best yet."""
    f, signs = replace(s.f, loss=loss), None
    alpha, (rows, columns) = s.alpha[:, : len(loss.kinks)], _split(f, vanishing)
    if f.constrained:
        held = torch.ones_like(alpha, dtype=torch.bool) if f.pinned else rows[:, None]
        alpha = alpha * held
    else:
        over, under = (
            v.reshape(s.alpha.shape)[:, : len(loss.kinks)] for v in rows.tensor_split(2, -1)
        )
        held = over & under
        alpha = torch.where(held, alpha, over * f.kink_table()[1])
    if f.lasso is not None:
        zero = torch.logical_and(*columns.chunk(2, -1))
        signs = pad(s.w[:, f.features].sign() * ~zero, (0, int(f.intercept)))
    w, alpha = solve_on_face(Z, f, s.w, alpha, held, signs)
    error = f.certify(Z, w, alpha)[0]
    found = replace(s, best_w=w, best_alpha=alpha if loss.kinks else s.alpha, error=error)
    return retry(s, error <= s.error.clamp(min=f.tol / 2), lambda i: take(found, i))


def _start(Z: Tensor, f: Objective, w: Tensor) -> _Point:
    """A point at w where the products x * z are about one sample's share of the objective."""
    t = f.margins(Z, w)
    locations, jumps = f.kink_table()
    shortfall = locations - t[:, None]
    share = f.gap_scale(w, t) / t.shape[1]
    alpha, x, z = torch.zeros_like(shortfall), [], []
    if not f.constrained:
        alpha, c = alpha + jumps / 2, f.weigh(torch.ones_like(t))
        room = (f.reach * c.mean(-1, keepdim=True) / c)[:, None]
        if (softness := _softness(f, t)) is not None:
            shortfall -= alpha * softness.view_as(alpha)
        x, z = [_slacks(shortfall, room)], [alpha.flatten(1)] * 2
    elif not f.pinned:
        alpha = share[..., None] / -shortfall
        x, z = [-shortfall[:, 0]], [alpha[:, 0]]
    if f.lasso is not None:
        lasso = f.lasso[:, f.features]
        # Under a very weak lasso, more room than this would leave the weights no stiffness.
        most = 1e3 * t.shape[1] ** 0.5 * f.reach / f.columns[:, f.features]
        x, z = [*x, _slacks(-w[:, f.features], most.minimum(share / lasso))], [*z, lasso, lasso]
    bends, unknown = f.slopes(t).abs() / (f.reach + t.abs()), torch.full_like(t[:, 0], torch.inf)
    return _Point(
        f, w, alpha, torch.cat(x, 1), torch.cat(z, 1), 0 * share, bends, w, alpha, unknown
    )


def _slacks(shortfall: Tensor, room: Tensor) -> Tensor:
    return torch.cat([(part.clamp(min=0) + room).flatten(1) for part in (-shortfall, shortfall)], 1)


def _shorten(
    f: Objective,
    t: Tensor,
    moved: Tensor,
    smooth: Tensor,
    curvature: Tensor,
    complementarity: Tensor,
    step: Tensor,
) -> Tensor:
    """Halve the step while the smooth part bends much more than its quadratic model said."""
    noise = 1e-14 * dot(smooth.abs() + f.weigh(torch.ones_like(t)), moved.abs())
    allowed = 1.5 * dot(curvature, moved.square()) + complementarity / 2 + noise
    for _ in range(40):
        good = dot(f.slopes(torch.addcmul(t, step, moved)) - smooth, moved) <= allowed
        if (good | step.isnan()).all():
            break
        step = torch.where(good, step, step / 2)
    return step
