"""The feasible sets of Kolleck and Vybiral, and the certificate for a hinge loss on them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import combine, margins, norm
from hdverify.solvers.empirical_risk.objective import OBJECTIVE_FLOOR
from hdverify.solvers.sparse.projections import maximise_on_l1l2, onto_l1, onto_l1l2


@dataclass(frozen=True)
class Ball:
    """The points with |w|_1 <= l1 and |w|_2 <= 1. `None` and `False` drop a constraint."""

    l1: float | None
    l2: bool

    def excess(self, w: Tensor) -> Tensor:
        """The least factor of at least 1 by which w can be divided to lie in the set."""
        excess = norm(w) if self.l2 else torch.zeros_like(w[:, :1])
        if self.l1 is not None:
            excess = torch.maximum(excess, w.abs().sum(-1, keepdim=True) / self.l1)
        return excess.clamp(min=1)

    def project(self, w: Tensor) -> Tensor:
        if self.l1 is None:
            return w / self.excess(w)
        return onto_l1l2(w, self.l1) if self.l2 else onto_l1(w, self.l1)

    def support(self, g: Tensor) -> Tensor:
        """The maximum of <g, w> over the set."""
        if self.l1 is None:
            return norm(g)
        if self.l2:
            return maximise_on_l1l2(g, self.l1)[1]
        return self.l1 * g.abs().amax(-1, keepdim=True)


@dataclass(frozen=True)
class Solution:
    """Feasible weights and multipliers in [0, 1], with their summed hinge loss and relative gap."""

    w: Tensor
    alpha: Tensor
    loss: Tensor
    gap: Tensor


def hinge_loss(t: Tensor, counts: Tensor | float = 1) -> Tensor:
    return (1 - t).clamp_(min=0).mul_(counts).sum(-1)


def gap_scale(loss: Tensor, m: int) -> Tensor:
    return loss.clamp(min=OBJECTIVE_FLOOR * m)


def relative_gap(loss: Tensor, bound: Tensor, m: int) -> Tensor:
    """The gap between a summed hinge loss and a lower bound. Zero is a lower bound too."""
    gap = (loss - bound.clamp(min=0)).abs() / gap_scale(loss, m)
    return gap.nan_to_num(torch.inf, torch.inf)


def certify(Z: Tensor, w: Tensor, alpha: Tensor, ball: Ball) -> Solution:
    """For alpha in [0, 1], the loss on the ball is at least sum(alpha) - max <Z^T alpha, w>."""
    w, alpha = w / ball.excess(w), alpha.clamp(0, 1)
    loss = hinge_loss(margins(Z, w))
    bound = alpha.sum(-1) - ball.support(combine(alpha, Z))[:, 0]
    return Solution(w, alpha * (loss > 0)[:, None], loss, relative_gap(loss, bound, Z.shape[1]))
