"""The certificate for sum(loss(Z w)) + ridge / 2 * |w|^2."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import TINY, combine, dot, margins, norm
from hdverify.solvers.empirical_risk.losses import Loss, Outline

OBJECTIVE_FLOOR = 1e-4
"""A gap is relative to the objective, or to this fraction of the loss's unit if that is more."""


@dataclass(frozen=True)
class Objective:
    loss: Loss
    outline: Outline
    ridged: bool
    tol: float

    def value(self, w: Tensor, t: Tensor, ridge: Tensor) -> Tensor:
        return self.loss.value(t).sum(-1, keepdim=True) + ridge * dot(w, w) / 2

    def residual(self, gradient: Tensor, slopes: Tensor, columns: Tensor) -> Tensor:
        """The KKT residual: the largest cosine between the slopes and a column, without ridge.

        If the loss has a minimum, all the slopes can vanish together, so their norm gets a floor.
        """
        floor = TINY
        if self.outline.minimum is not None:
            floor += OBJECTIVE_FLOOR * self.outline.unit * slopes.shape[-1] ** 0.5
        return (gradient / columns).abs().amax(-1, keepdim=True) / (norm(slopes) + floor)

    def gap(
        self, w: Tensor, t: Tensor, gradient: Tensor, ridge: Tensor, at_kinks: Tensor | float
    ) -> Tensor:
        """The relative duality gap. Without ridge, it omits the part that `residual` measures."""
        gap = at_kinks + (dot(gradient, gradient) / (2 * ridge) if self.ridged else 0)
        return gap / self.gap_scale(w, t, ridge)

    def gap_scale(self, w: Tensor, t: Tensor, ridge: Tensor) -> Tensor:
        floor = OBJECTIVE_FLOOR * t.shape[-1] * self.outline.unit + TINY
        return self.value(w, t, ridge).abs().clamp(min=floor)

    def kink_table(self, like: Tensor) -> tuple[Tensor, Tensor]:
        """The location and the jump of each kink, with shape (kinks, 1)."""
        table = like.new_tensor(self.loss.kinks).reshape(-1, 3)
        return table[:, :1], table[:, 2:] - table[:, 1:2]

    def smooth_slopes(self, t: Tensor) -> Tensor:
        """The derivative of the loss less its terms jump * max(location - t, 0)."""
        slopes = self.loss.derivative(t)
        for location, _, right in self.loss.kinks:
            # The loss's own formula may put its kink a rounding away from the stated location.
            near = (t - location).abs() <= 1e-14 * (1 + abs(location))
            slopes, t = slopes.masked_fill(near, right), t.masked_fill(near, location)
        for location, left, right in self.loss.kinks:
            slopes = slopes + (right - left) * (t < location).to(t.dtype)
        return slopes

    def certify(
        self, Z: Tensor, w: Tensor, alpha: Tensor, ridge: Tensor, columns: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The error, slopes and margins at w, given multipliers of shape (batch, kinks, n).

        For 0 <= alpha <= jump, each term jump * max(location - t, 0) lies above the line
        alpha * (location - t), and the smooth rest lies above its tangent. Minimising the sum of
        these lines and the ridge gives the dual bound.
        """
        t = margins(Z, w)
        locations, jumps = self.kink_table(t)
        alpha = torch.minimum(alpha.clamp(min=0), jumps)
        shortfall = locations - t[:, None]
        at_kinks = (jumps * shortfall.clamp(min=0) - alpha * shortfall).sum((1, 2))[:, None]
        slopes = self.smooth_slopes(t) - alpha.sum(1)
        gradient = combine(slopes, Z) + ridge * w
        error = torch.maximum(
            self.residual(gradient, slopes, columns), self.gap(w, t, gradient, ridge, at_kinks)
        )
        if self.outline.minimum is not None and not self.ridged:
            # The least value of the loss is a dual bound too, and the best one at a perfect fit.
            excess = self.value(w, t, ridge) - t.shape[-1] * self.outline.minimum
            error = torch.minimum(error, excess.abs() / self.gap_scale(w, t, ridge))
        return error.nan_to_num(torch.inf, torch.inf)[:, 0], slopes, t
