"""An interior-point method for the summed hinge loss on a `Ball`.

The slacks x and multipliers z hold the hinges' first, then those of each constraint. Eliminating
a constraint adds a diagonal and a rank-one term to the p by p Newton system.
"""

from dataclasses import dataclass, replace
from functools import partial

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
from hdverify.solvers.core.predictor_corrector import Direction, Hinges, Parts, mehrotra
from hdverify.solvers.sparse.feasible_sets import Ball, gap_scale, hinge_loss, relative_gap


class _L1:
    """|w| <= u and sum(u) <= radius: slacks (u - w, u + w, room), multipliers (a, b, price)."""

    def __init__(self, x: Tensor, z: Tensor) -> None:
        self.sizes = [(x.shape[1] - 1) // 2] * 2 + [1]
        self.x = x
        a, b, self.price = z.split(self.sizes, -1)
        self.A, self.B, stiffness = (z / x).split(self.sizes, -1)
        self.compliance = 1 / (self.A + self.B)
        self.imbalance = a + b - self.price
        self.gradient = a - b
        self.diagonal = 4 * self.A * self.B * self.compliance
        self.vector = (self.A - self.B) * self.compliance
        self.weight = 1 / (1 / stiffness + self.compliance.sum(-1, keepdim=True))

    def force(self, target: Tensor) -> Tensor:
        """The change in the gradient if w does not move."""
        self.a, self.b, _ = (target / self.x).split(self.sizes, -1)
        self.room = target[:, -1:] / self.price
        self.push = self.a + self.b + self.imbalance
        self.rise = self.weight * (self.room + dot(self.compliance, self.push))
        return self.a - self.b - self.vector * (self.push - self.rise)

    def recover(self, dw: Tensor) -> Parts:
        rise = self.rise + self.weight * dot(self.vector, dw)
        push = self.push - rise
        below = self.compliance * torch.addcmul(push, self.B, dw, value=-2)
        above = self.compliance * torch.addcmul(push, self.A, dw, value=2)
        room = self.room - self.x[:, -1:] * rise / self.price
        return [below, above, room], [self.a - self.A * below, self.b - self.B * above, rise]


class _L2:
    """room = (1 - |w|^2) / 2, with multiplier `price`."""

    def __init__(self, w: Tensor, room: Tensor, price: Tensor) -> None:
        self.room = room
        self.residual = (1 - dot(w, w)) / 2 - room
        self.gradient = price * w
        self.diagonal = price
        self.vector = w
        self.weight = price / room

    def force(self, target: Tensor) -> Tensor:
        """The change in the gradient if w does not move."""
        self.rise = target / self.room - self.weight * self.residual
        return self.rise * self.vector

    def recover(self, dw: Tensor) -> Parts:
        outward = dot(self.vector, dw)
        return [self.residual - outward], [self.rise + self.weight * outward]


@dataclass(frozen=True)
class Point:
    w: Tensor
    x: Tensor
    z: Tensor
    margins: Tensor
    counts: Tensor
    """How many samples each row stands for."""

    @property
    def alpha(self) -> Tensor:
        return self.z[:, : self.counts.shape[1]]

    @property
    def l1_price(self) -> Tensor:
        return self.z[:, 2 * (self.counts.shape[1] + self.w.shape[1]), None]


def interior_point(Z: Tensor, ball: Ball, tol: float, start: Point | None = None) -> Point:
    """Advance from `start` until the relative duality gap is at most `tol`."""
    start = start or first_point(Z, ball, torch.ones_like(Z[..., 0]))
    advance = partial(_advance, ball=ball, tol=tol)
    end = iterate(Z, start, advance, limit=150, keep=("w", "x", "z", "margins"))
    return replace(start, w=end[0], x=end[1], z=end[2], margins=end[3])


def first_point(Z: Tensor, ball: Ball, counts: Tensor) -> Point:
    """A point at w = 0 that meets the linear equations and lies well inside the bounds."""
    p = Z.shape[2]
    half = counts / 2
    g = combine(half, Z)
    largest = g.abs().amax(-1, keepdim=True)
    x, z = [1 / counts, 1 + 1 / counts], [half, half]
    if ball.l1 is not None:
        price = 1.5 * largest + p / ball.l1
        x += [g.new_full((len(Z), 2 * p + 1), ball.l1 / (p + 1))]
        z += [(price + g) / 2, (price - g) / 2, price]
    if ball.l2:
        x += [torch.full_like(largest, 0.5)]
        z += [1 + (norm(g) if ball.l1 is None else largest)]
    return Point(torch.zeros_like(g), torch.cat(x, -1), torch.cat(z, -1), 0 * counts, counts)


def _advance(Z: Tensor, s: Point, ball: Ball, tol: float) -> tuple[Point, Tensor]:
    m, p = Z.shape[1:]
    hinges = Hinges(1 - s.margins, s.x[:, : 2 * m], s.z[:, : 2 * m])
    constraints: list[tuple[_L1 | _L2, slice]] = []
    if ball.l1 is not None:
        part = slice(2 * m, 2 * (m + p) + 1)
        constraints.append((_L1(s.x[:, part], s.z[:, part]), part))
    if ball.l2:
        constraints.append((_L2(s.w, s.x[:, -1:], s.z[:, -1:]), slice(-1, None)))
    H = weighted_gram(Z, hinges.stiffness)
    for constraint, _ in constraints:
        diagonal(H).add_(constraint.diagonal)
        H.addcmul_((constraint.weight * constraint.vector)[:, :, None], constraint.vector[:, None])
    factor = cholesky(H)

    def direction(target: Tensor) -> Direction:
        force = hinges.force(target[:, : 2 * m])
        pull = combine(hinges.alpha + force, Z)
        for constraint, part in constraints:
            pull -= constraint.gradient + constraint.force(target[:, part])
        dw = solve(factor, pull)
        dx, dz = hinges.recover(target[:, : 2 * m], force, margins(Z, dw))
        for constraint, _ in constraints:
            more_x, more_z = constraint.recover(dw)
            dx, dz = dx + more_x, dz + more_z
        return Direction(dw, torch.cat(dx, -1), torch.cat(dz, -1))

    d, step = mehrotra(
        s.x, s.z, direction, tol / 10 * gap_scale(hinge_loss(s.margins, s.counts), m)[:, None]
    )
    w, x, z = (torch.addcmul(v, step, dv) for v, dv in zip((s.w, s.x, s.z), d, strict=True))
    t = margins(Z, w)

    loss = hinge_loss(t / ball.excess(w), s.counts)
    alpha = z[:, :m]
    gap = relative_gap(loss, alpha.sum(-1) - ball.support(combine(alpha, Z))[:, 0], m)
    return Point(w, x, z, t, s.counts), (gap <= tol) | gap.isinf()
