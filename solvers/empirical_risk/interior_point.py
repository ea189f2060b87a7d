"""An interior-point method for a smooth loss plus kinks, constraints and l1 terms.

The slacks x and multipliers z hold those of the samples first. Then come those of the weights,
since lasso |w| = lasso w + 2 lasso max(-w, 0) is a hinge too.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from hdverify.solvers.core.batching import iterate, put, retry, rows_at, take, where_true
from hdverify.solvers.core.linalg import combine, dot
from hdverify.solvers.core.predictor_corrector import Direction, Hinges, Pins, Walls, mehrotra
from hdverify.solvers.empirical_risk.faces import Springs, rigid, solve_on_face
from hdverify.solvers.empirical_risk.objective import Objective

_NEAR = 1e-6
"""The relative complementarity from which the face of the solution is guessed."""


@dataclass(frozen=True)
class _Point:
    f: Objective
    w: Tensor
    alpha: Tensor
    x: Tensor
    z: Tensor
    best_w: Tensor
    best_alpha: Tensor
    error: Tensor


def minimise_inside(Z: Tensor, f: Objective, w: Tensor) -> tuple[Tensor, Tensor]:
    """The weights and the kinks' multipliers, from a w that meets any constraint."""
    kinks, n = len(f.loss.kinks), Z.shape[1]
    first = 0 if f.pinned else n if f.constrained else 2 * kinks * n
    rows, columns, free = slice(first), slice(first, None), (0, int(f.intercept))

    def by_kink(v: Tensor) -> Tensor:
        return v.reshape(len(v), kinks, n)

    def advance(Z: Tensor, s: _Point) -> tuple[_Point, Tensor]:
        f, t = s.f, s.f.margins(Z, s.w)
        smooth, curvature = f.slopes(t), f.curvature(t)
        pull, stiffness = combine(s.alpha.sum(1) - smooth, Z) - f.ridge * s.w, f.ridge
        if f.lasso is not None:
            l1 = Hinges(-s.w[:, f.features], s.x[:, columns], s.z[:, columns])
            pull += pad((l1.alpha - l1.beta) / 2, free)
            least = 1e-13 * curvature.mean(-1, keepdim=True) * f.columns.square()
            stiffness = stiffness + pad(l1.stiffness, free) + least
        shortfall = (locations - t[:, None]).flatten(1)
        terms: Hinges | Walls | Pins
        if f.pinned:
            terms = Pins(shortfall, rigid(Z, f, stiffness))
        else:
            terms = (Walls if f.constrained else Hinges)(shortfall, s.x[:, rows], s.z[:, rows])
        springs = Springs(Z, f, curvature + by_kink(terms.stiffness).sum(1), stiffness)
        force = moved = t

        def direction(target: Tensor) -> Direction:
            nonlocal force, moved
            force = terms.force(target[:, rows])
            push = None if f.lasso is None else l1.force(target[:, columns])
            total = pull if push is None else pull + pad(push, free)
            dw, moved = springs.solve(by_kink(force).sum(1), total)
            dx, dz = terms.recover(target[:, rows], force, moved.repeat(1, kinks))
            if push is not None:
                more_x, more_z = l1.recover(target[:, columns], push, dw[:, f.features])
                dx, dz = dx + more_x, dz + more_z
            return Direction(dw, torch.cat(dx, -1), torch.cat(dz, -1))

        scale = f.gap_scale(s.w, t)
        floor = f.tol / 10 * scale
        if f.lasso is not None:
            # A face is guessed from slacks that still shrink, but they must wait for the slopes.
            floor = torch.minimum(dot(pull.abs(), s.w.abs()) / 10, dot(s.x, s.z))
        d, step = mehrotra(s.x, s.z, direction, floor)
        step = _shorten(f, t, moved, smooth, curvature, dot(s.x, s.z), step)
        w, x, z = (torch.addcmul(v, step, dv) for v, dv in zip((s.w, s.x, s.z), d, strict=True))
        if f.pinned:
            alpha = s.alpha + by_kink(step * (force - terms.stiffness * moved))
        else:
            alpha = by_kink(z[:, : kinks * n])
        s = _Point(f, w, alpha, x, z, s.best_w, s.best_alpha, s.error)
        left = (dot(x, z) / scale)[:, 0]
        near = ~(left > max(_NEAR, f.tol))
        if f.penalised and not near.any():
            return s, near

        error, _, t = f.certify(Z, w, alpha)
        s = replace(s, best_w=w, best_alpha=alpha, error=error) if f.lasso is None else s
        # Only a face has exact zeros: those of a lasso, or all the weights beside an intercept.
        if f.lasso is None:
            size = (w * f.columns)[:, f.features].abs().amax(-1) / f.reach[:, 0]
            near &= f.intercept & (size < 1e-3 * n**0.5)
        s = retry(s, near, lambda i: settle(rows_at(Z, i), take(s, i), (d.z / z - d.x / x)[i] > 0))
        done = (s.error <= f.tol / 2) | error.isinf() | (left < 1e-30)
        if f.outline.strictly_decreasing and not f.penalised:
            done |= t.amin(-1) > 0
        return s, done

    def settle(Z: Tensor, s: _Point, vanishing: Tensor) -> _Point:
        """Solve with the slacks at zero that shrink faster than their multipliers (Tapia)."""
        f, alpha, signs = s.f, s.alpha, None
        if f.constrained:
            held = torch.ones_like(alpha, dtype=torch.bool) if f.pinned else vanishing[:, None, :n]
            alpha = alpha * held
        else:
            over, under = (by_kink(part) for part in vanishing[:, rows].tensor_split(2, -1))
            held = over & under
            alpha = torch.where(held, alpha, over * f.kink_table()[1])
        if f.lasso is not None:
            signs = pad(s.w[:, f.features].sign(), free)
            signs[:, f.features] *= ~torch.logical_and(*vanishing[:, columns].chunk(2, -1))
        w, alpha = solve_on_face(Z, f, s.w, alpha, held, signs)
        error = f.certify(Z, w, alpha)[0]
        better = where_true(error <= s.error.clamp(min=f.tol / 2))
        return put(s, better, take(replace(s, best_w=w, best_alpha=alpha, error=error), better))

    locations, _ = f.kink_table()
    end = iterate(Z, _start(Z, f, w), advance, limit=200, keep=("best_w", "best_alpha"))
    return end[0], end[1]


def _start(Z: Tensor, f: Objective, w: Tensor) -> _Point:
    """A point at w where the products x * z are about one sample's share of the objective."""
    t = f.margins(Z, w)
    locations, jumps = f.kink_table()
    shortfall = locations - t[:, None]
    share = f.gap_scale(w, t) / t.shape[1]
    alpha, x, z = torch.zeros_like(shortfall), [], []
    if not f.constrained:
        alpha += jumps / 2
        c = f.weigh(torch.ones_like(t))
        x += [_slacks(shortfall, (f.reach * c.mean(-1, keepdim=True) / c)[:, None])]
        z += [alpha.flatten(1)] * 2
    elif not f.pinned:
        alpha = share[..., None] / -shortfall
        x, z = [-shortfall[:, 0]], [alpha[:, 0]]
    if f.lasso is not None:
        lasso = f.lasso[:, f.features]
        # Under a very weak lasso, more room than this would leave the weights no stiffness.
        most = 1e3 * t.shape[1] ** 0.5 * f.reach / f.columns[:, f.features]
        room = torch.minimum(share / lasso, most)
        x, z = [*x, _slacks(-w[:, f.features], room)], [*z, lasso, lasso]
    unknown = torch.full_like(t[:, 0], torch.inf)
    return _Point(f, w, alpha, torch.cat(x, -1), torch.cat(z, -1), w, alpha, unknown)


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
