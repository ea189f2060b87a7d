"""Mehrotra's predictor-corrector step, and the linearised constraints that the solvers share.

An interior point is a vector w with positive slacks x and multipliers z, whose products x * z all
go to zero. A Newton direction solves the linearised equations with z dx + x dz = target.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import cholesky, combine, diagonal, margins, solve, weighted_gram

Parts = tuple[list[Tensor], list[Tensor]]


class Direction(NamedTuple):
    w: Tensor
    x: Tensor
    z: Tensor


def _reach(x: Tensor, z: Tensor, d: Direction) -> Tensor:
    """The reciprocal of the longest step that keeps x and z non-negative."""
    return -torch.minimum((d.x / x).amin(-1, keepdim=True), (d.z / z).amin(-1, keepdim=True))


def mehrotra(
    x: Tensor, z: Tensor, direction: Callable[[Tensor], Direction], floor: Tensor | float = 0
) -> tuple[Direction, Tensor]:
    """The corrected direction and its step. `direction` maps a target to a Newton direction.

    The step does not aim to bring sum(x * z) below `floor`: going further than the tolerance asks
    only makes the linear systems too ill-conditioned to clear the other residuals.
    """
    products = x * z
    total = products.sum(-1, keepdim=True)
    predictor = direction(-products)
    step = 1 / _reach(x, z, predictor).clamp(min=1)
    second_order = predictor.x * predictor.z
    left = (1 - step + step.square() * second_order.sum(-1, keepdim=True) / total).clamp(0, 1)
    centre = (left**3 * total).clamp(min=floor) / x.shape[-1]
    corrector = direction(centre - products - step * second_order)
    fraction = (1 - 0.1 * left).clamp(0.99, 0.9999)
    return corrector, (fraction / _reach(x, z, corrector).clamp(min=fraction))


class Margins:
    """The constraints Z w - x = offset, with ridge * w = Z^T z, linearised at one point.

    With offset = ridge = 1 these are the hard-margin SVM's optimality conditions. With both 0
    they are Goldman and Tucker's self-dual system, whose solution tells which rows separate.
    """

    def __init__(self, Z: Tensor, w: Tensor, x: Tensor, z: Tensor, ridge: Tensor, offset: float):
        self.Z, self.z, self.pull = Z, z, ridge * w
        self.walls = Walls(offset - margins(Z, w), x, z)
        H = weighted_gram(Z, self.walls.stiffness)
        diagonal(H).add_(ridge)
        self.factor = cholesky(H)

    def direction(self, target: Tensor) -> Direction:
        force = self.walls.force(target)
        dw = solve(self.factor, combine(self.z + force, self.Z) - self.pull)
        (dx,), (dz,) = self.walls.recover(target, force, margins(self.Z, dw))
        return Direction(dw, dx, dz)


class Hinges:
    """Terms jump * max(shortfall, 0), linearised at one point.

    The slacks are (over, under), with under - over = shortfall. Their multipliers (alpha, beta)
    add up to the jump, and -alpha is the term's slope in the margin. A `softness` rounds the
    kink into a parabola: it takes softness * alpha off the shortfall.
    """

    def __init__(self, shortfall: Tensor, x: Tensor, z: Tensor, softness: Tensor | None = None):
        self.over, self.under = x.tensor_split(2, -1)
        self.alpha, self.beta = z.tensor_split(2, -1)
        self.residual = shortfall - self.under + self.over
        compliance = self.under / self.beta + self.over / self.alpha
        if softness is not None:
            self.residual, compliance = self.residual - softness * self.alpha, compliance + softness
        self.stiffness = compliance.reciprocal()

    def force(self, target: Tensor) -> Tensor:
        """The change in alpha if no margin moves."""
        over, under = target.tensor_split(2, -1)
        return self.stiffness * (self.residual - under / self.beta + over / self.alpha)

    def recover(self, target: Tensor, force: Tensor, moved: Tensor) -> Parts:
        """The parts of dx and dz, once the margins are known to change by `moved`."""
        over, under = target.tensor_split(2, -1)
        change = torch.addcmul(force, self.stiffness, moved, value=-1)
        dx = [
            torch.addcmul(over, self.over, change, value=-1).div_(self.alpha),
            torch.addcmul(under, self.under, change).div_(self.beta),
        ]
        return dx, [change, -change]


class Walls:
    """Constraints shortfall <= 0, with slack x and multiplier z. Otherwise as `Hinges`."""

    def __init__(self, shortfall: Tensor, x: Tensor, z: Tensor) -> None:
        self.x, self.residual, self.stiffness = x, x + shortfall, z / x

    def force(self, target: Tensor) -> Tensor:
        return torch.addcmul(target / self.x, self.stiffness, self.residual)

    def recover(self, target: Tensor, force: Tensor, moved: Tensor) -> Parts:
        return [moved - self.residual], [torch.addcmul(force, self.stiffness, moved, value=-1)]


class Pins:
    """Constraints shortfall = 0, as very stiff springs. They have no slacks."""

    def __init__(self, shortfall: Tensor, stiffness: Tensor) -> None:
        self.residual, self.stiffness = shortfall, stiffness.expand_as(shortfall)

    def force(self, target: Tensor) -> Tensor:
        return self.stiffness * self.residual

    def recover(self, target: Tensor, force: Tensor, moved: Tensor) -> Parts:
        return [], []
