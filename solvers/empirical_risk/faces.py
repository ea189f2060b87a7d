"""Newton's equations for a loss with kinks, and the exact solution on a guessed face."""

from dataclasses import replace

import torch
from torch import Tensor

from hdverify.solvers.core.linalg import (
    cholesky,
    combine,
    diagonal,
    margins,
    norm,
    solve,
    weighted_gram,
)
from hdverify.solvers.empirical_risk.losses import Constraint
from hdverify.solvers.empirical_risk.objective import OBJECTIVE_FLOOR, Objective
from hdverify.solvers.max_margin.splitting import Box, guess_dual
from hdverify.solvers.max_margin.support_vectors import pivot


class Springs:
    """(Z^T diag(rows) Z + diag(columns)) dw = Z^T force + pull, solved in the smaller dimension."""

    def __init__(self, Z: Tensor, f: Objective, rows: Tensor, columns: Tensor) -> None:
        n, p = Z.shape[1:]
        # Without a lasso or a constraint, a wide Z has already been made square.
        self.wide = n <= p and (f.lasso is not None or f.constrained)
        if self.wide:
            rows = rows.clamp(min=1e-100)
            if f.intercept:
                # It needs a stiffness to divide by. This one shortens its step by about 1e-4.
                felt = (1 / (1 / rows + _compliance(Z, f, columns))).sum(-1, keepdim=True)
                columns = torch.cat([columns[:, :-1], columns[:, -1:] + 1e-4 * felt], -1)
        H = weighted_gram(Z.mT, 1 / columns) if self.wide else weighted_gram(Z, rows)
        diagonal(H).add_(1 / rows if self.wide else columns)
        self.Z, self.rows, self.columns, self.factor = Z, rows, columns, cholesky(H)

    def solve(self, force: Tensor, pull: Tensor) -> tuple[Tensor, Tensor]:
        """dw and Z dw."""
        if not self.wide:
            dw = solve(self.factor, combine(force, self.Z) + pull)
            return dw, margins(self.Z, dw)
        change = solve(self.factor, force / self.rows - margins(self.Z, pull / self.columns))
        return (combine(change, self.Z) + pull) / self.columns, (force - change) / self.rows


def _compliance(Z: Tensor, f: Objective, columns: Tensor) -> Tensor:
    """The mean eigenvalue of Z diag(columns)^-1 Z^T."""
    return (f.columns.square() / columns)[:, f.features].sum(-1, keepdim=True) / min(Z.shape[1:])


def rigid(Z: Tensor, f: Objective, columns: Tensor) -> Tensor:
    """A stiffness that holds a row still against those of the columns, and can be factored."""
    return 1e13 / _compliance(Z, f, columns)


def solve_on_face(
    Z: Tensor, f: Objective, w: Tensor, alpha: Tensor, held: Tensor, signs: Tensor | None
) -> tuple[Tensor, Tensor]:
    """The weights and multipliers for which t is at the kinks that are `held`, and w has `signs`.

    These are steps of the proximal method of multipliers. What the face leaves undetermined, as
    at a degenerate vertex, therefore stays near the given w and alpha.
    """
    t, lasso = f.margins(Z, w), torch.zeros_like(w)
    curvature, (locations, _) = f.curvature(t), f.kink_table()
    unit = norm(f.slopes(t) - alpha.sum(1)) / t.shape[1] ** 0.5 / f.reach
    if f.lasso is not None and signs is not None:
        support = (signs != 0) | (f.lasso == 0)
        Z, w, lasso = Z * support[:, None], w * support, f.lasso * signs
        unit = unit + (f.lasso / f.columns).amin(-1, keepdim=True) / f.reach + 1e-100
    unit = unit + curvature.mean(-1, keepdim=True)
    columns = torch.maximum(f.ridge, 1e-7 * unit * f.columns.square())
    stiffness = held * rigid(Z, f, columns)[..., None]
    springs, start = Springs(Z, f, curvature + stiffness.sum(1), columns), w
    for _ in range(5):
        t = f.margins(Z, w)
        force = stiffness * (locations - t[:, None])
        pull = combine(alpha.sum(1) - f.slopes(t), Z) - f.ridge * w - lasso
        dw, moved = springs.solve(force.sum(1), pull)
        w, alpha = w + dw, alpha + (force - stiffness * moved[:, None])
    # A weight that collapses, or is mere rounding at a vertex, was on the border of the support.
    noise = torch.minimum(1e-11 * f.reach / f.columns, 1e-6 * lasso.abs() / f.ridge)
    border = torch.maximum(1e-3 * start.abs(), noise * held.any((1, 2))[:, None])
    return w.masked_fill((lasso != 0) & (w * lasso.sign() <= border), 0), alpha


def interpolation(f: Objective, level: float) -> Objective:
    """The least l2 norm for which t = level. A ridge alone keeps its size."""
    ridge = f.ridge.clone()
    if f.lasso is not None or not f.ridged:
        ridge[:, f.features] = 1
    return replace(f, loss=Constraint(level, level), ridged=True, ridge=ridge, lasso=None)


def least_norm(Z: Tensor, f: Objective, level: float) -> tuple[Tensor, Tensor]:
    """The solution of `interpolation`, and its multipliers."""
    f, alpha = interpolation(f, level), torch.zeros_like(Z[:, None, :, 0])
    return solve_on_face(Z, f, 0 * f.ridge, alpha, alpha == 0, None)


def minimise_in_box(Z: Tensor, f: Objective) -> tuple[Tensor, Tensor]:
    """For a ridge and a loss of two linear pieces, whose slopes bound the dual."""
    ((location, left, right),) = f.loss.kinks
    ones, ridge = Z.new_ones(Z.shape[:2]), f.ridge[:, :1]
    c, needed = f.weigh(ones) / ridge, location * ones - (0 if f.target is None else f.target)
    box = Box(needed / f.reach, -right * c / f.reach, -left * c / f.reach, f.intercept)
    guess, K = guess_dual(Z, box)
    found = pivot(Z, K, box, guess.s, box.depth(guess.s), OBJECTIVE_FLOOR * f.tol, rounds=6)
    return found.w * f.reach, ((found.dual - box.low) * (ridge * f.reach))[:, None]
