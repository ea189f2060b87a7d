"""The objective sum(c loss(t)) + ridge / 2 |w|_2^2 + lasso |w|_1, and its certificate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import PerInstance
from hdverify.solvers.core.linalg import TINY, column_norms, combine, dot, margins, norm
from hdverify.solvers.core.operators import Matrix
from hdverify.solvers.core.samples import Samples
from hdverify.solvers.empirical_risk.losses import Constraint, Loss, Outline, outline

OBJECTIVE_FLOOR = 1e-4
"""A gap is relative to the objective, or to this fraction of its size at w = 0 if that is more."""


@dataclass(frozen=True)
class Objective(PerInstance):
    """A function of w, with t = target + Z w. The penalties are 0 on an intercept's column."""

    loss: Loss
    outline: Outline
    tol: float
    intercept: bool
    ridged: bool
    ridge: Tensor
    lasso: Tensor | None
    target: Tensor | None
    weights: Tensor | None
    columns: Tensor
    """The norms of the columns of Z."""
    reach: Tensor
    """The distance over which t moves."""
    value_floor: Tensor
    slope_floor: Tensor

    @classmethod
    def of(
        cls, group: Samples, loss: Loss, tol: float, ridge: float = 0, lasso: float = 0
    ) -> "Objective":
        """The penalties are those of the weights before they are scaled."""
        shape, target, weights = outline(loss), group.target, group.weights
        penalised, reach = torch.ones_like(group.columns), torch.ones_like(group.scale)
        if group.intercept:
            penalised[:, -1] = 0
        value = slope = OBJECTIVE_FLOOR * shape.unit * reach
        if target is not None:
            reach = target.abs().mean(-1, keepdim=True)
            reach = reach.masked_fill(reach == 0, 1)
            value, slope = _floor(loss.value, target, 1e-2), _floor(loss.derivative, target, 1e-4)
            if not loss.kinks:  # then rounding in t shows in the slopes, however they level off
                slope = slope.maximum(loss.derivative(1e-4 * target).abs().mean(-1, keepdim=True))
        n = group.matrix.shape[1]
        typical = 1 if weights is None else weights.log().mean(-1, keepdim=True).exp()
        # If the loss has a minimum, all the slopes can vanish together.
        slope = slope * (typical * n**0.5 * (shape.minimum is not None))
        return cls(
            loss,
            shape,
            tol,
            group.intercept,
            ridged=ridge > 0,
            ridge=penalised * (ridge / group.scale / group.scale),
            lasso=penalised * (lasso / group.scale) if lasso else None,
            target=target,
            weights=weights,
            columns=group.columns,
            reach=reach,
            value_floor=value * (typical * n) + TINY,
            slope_floor=slope + TINY,
        )

    def on(self, rows: Tensor) -> "Objective":
        """The same objective, without a lasso, in the coordinates of a `RowSpace`."""
        return replace(self, columns=column_norms(rows), ridge=self.ridge[:, -rows.shape[2] :])

    @property
    def penalised(self) -> bool:
        return self.ridged or self.lasso is not None

    @property
    def may_escape(self) -> bool:
        """Whether the loss might fall for ever, along weights that have no penalty."""
        return self.outline.minimum is None and (self.intercept or not self.penalised)

    @property
    def constrained(self) -> bool:
        return isinstance(self.loss, Constraint)

    @property
    def pinned(self) -> bool:
        """Whether the loss is a constraint that holds t at one value."""
        return self.constrained and self.loss.kinks[0][2] > 0

    @property
    def features(self) -> slice:
        return slice(-1 if self.intercept else None)

    def margins(self, Z: Matrix, w: Tensor) -> Tensor:
        return margins(Z, w) if self.target is None else margins(Z, w).add_(self.target)

    def size(self, w: Tensor) -> Tensor:
        """The most that one feature moves t, as a norm over the samples and relative to `reach`."""
        return (w * self.columns)[:, self.features].abs().amax(-1) / self.reach[:, 0]

    def weigh(self, values: Tensor) -> Tensor:
        return values if self.weights is None else values * self.weights

    def slopes(self, t: Tensor) -> Tensor:
        """The derivative of c loss, less its terms jump * max(location - t, 0)."""
        slopes = self.loss.derivative(t)
        kinks = () if self.constrained else self.loss.kinks
        for location, _, right in kinks:
            # The loss's own formula may put its kink a rounding away from the stated location.
            width = 1e-14 * (abs(location) + (self.target is None))
            near = (t - location).abs() <= width
            slopes, t = slopes.masked_fill(near, right), t.masked_fill(near, location)
        for location, left, right in kinks:
            slopes = slopes.add(t < location, alpha=right - left)
        return self.weigh(slopes)

    def curvature(self, t: Tensor) -> Tensor:
        return self.weigh(self.loss.curvature(t).nan_to_num(0, 0).clamp_(min=0))

    def kink_table(self) -> tuple[Tensor, Tensor]:
        """The location and the weighted jump of each kink, to broadcast with (batch, kinks, n)."""
        table = self.reach.new_tensor([(at, right - left) for at, left, right in self.loss.kinks])
        locations, jumps = table.reshape(-1, 2).split(1, -1)
        return locations, jumps if self.weights is None else jumps * self.weights[:, None]

    def value(self, w: Tensor, t: Tensor) -> Tensor:
        value = self.weigh(self.loss.value(t)).sum(-1, keepdim=True)
        if self.ridged:
            value = value + dot(self.ridge * w, w) / 2
        return value if self.lasso is None else value + dot(self.lasso, w.abs())

    def gap_scale(self, w: Tensor, t: Tensor) -> Tensor:
        return torch.maximum(self.value(w, t).abs(), self.value_floor)

    def subgradient(self, w: Tensor, gradient: Tensor) -> Tensor:
        """The least one, from Z^T slopes + ridge w. The lasso's slope is free only at exact 0."""
        if self.lasso is None:
            return gradient
        held = gradient.clamp(-self.lasso, self.lasso)
        return gradient - torch.where(w == 0, held, -self.lasso * w.sign())

    def residual(self, subgradient: Tensor, slopes: Tensor) -> Tensor:
        """The KKT residual: without a penalty, the largest cosine of the slopes with a column."""
        largest = (subgradient / self.columns).abs().amax(-1, keepdim=True)
        return largest / (norm(slopes) + self.slope_floor)

    def gap(self, w: Tensor, t: Tensor, subgradient: Tensor, gap: Tensor | float = 0) -> Tensor:
        """The relative duality gap, from its part at the kinks. `residual` covers the rest."""
        g, own = subgradient[:, self.features], w[:, self.features]
        if self.ridged:
            gap = gap + dot(g, g) / (2 * self.ridge[:, :1])
        elif self.lasso is not None and self.loss.kinks:
            gap = gap + g.abs().amax(-1, keepdim=True) * own.abs().sum(-1, keepdim=True)
        return gap / self.gap_scale(w, t)

    def certify(self, Z: Matrix, w: Tensor, alpha: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """The error, slopes and t at w, given the kinks' multipliers of shape (batch, kinks, n).

        For 0 <= alpha <= jump, each term jump * max(location - t, 0) lies above the line
        alpha * (location - t), and the smooth rest lies above its tangent. Minimising the sum of
        these lines and the penalty gives the dual bound. A constraint is a kink whose jump is
        infinite, so it must hold to the tolerance.
        """
        t = self.margins(Z, w)
        slopes, at_kinks = self.slopes(t), torch.zeros_like(self.reach)
        violation = at_kinks
        if alpha is not None:
            locations, jumps = self.kink_table()
            shortfall = locations - t[:, None]
            alpha = alpha if self.pinned else torch.minimum(alpha.clamp(min=0), jumps)
            owed = shortfall.abs() if self.pinned else shortfall.clamp(min=0)
            if self.constrained:
                violation, excess = owed.amax(-1) / self.reach, (alpha * shortfall).abs()
            else:
                excess = jumps * owed - alpha * shortfall
            slopes, at_kinks = slopes - alpha.sum(1), excess.sum((1, 2))[:, None]
        g = self.subgradient(w, torch.addcmul(combine(slopes, Z), self.ridge, w))
        error = self.residual(g, slopes).maximum(self.gap(w, t, g, at_kinks))
        if self.outline.minimum is not None and not self.penalised:
            # The least value of the loss is a dual bound too, and the best one at a perfect fit.
            excess = self.weigh(self.loss.value(t) - self.outline.minimum).sum(-1, keepdim=True)
            perfect = excess.abs() / self.gap_scale(w, t)
            error = torch.minimum(error, perfect)
            slopes = slopes.masked_fill(perfect <= self.tol, 0)
        return error.maximum(violation).nan_to_num(math.inf, math.inf)[:, 0], slopes, t


def _floor(function: Callable[[Tensor], Tensor], target: Tensor, shrink: float) -> Tensor:
    """A small part of the function's size at w = 0: less if it grows faster than the square."""
    far, near = (function(t).abs().mean(-1, keepdim=True) for t in (target, shrink * target))
    return torch.minimum(OBJECTIVE_FLOOR * far, near.masked_fill(near == 0, math.inf))
