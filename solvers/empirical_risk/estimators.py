"""Minimise the mean of a convex margin loss: (5) of Deng, Kammoun and Thrampoulidis."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from hdverify.solvers.core.batching import retry, rows_at, solve_in_groups, take, where_true
from hdverify.solvers.core.certificates import attains_minimum, separates
from hdverify.solvers.core.inputs import Array, non_negative, tolerance
from hdverify.solvers.core.linalg import column_norms
from hdverify.solvers.core.results import Fit, Status, status_of
from hdverify.solvers.core.row_space import RowSpace
from hdverify.solvers.empirical_risk.interior_point import minimise_kinked
from hdverify.solvers.empirical_risk.losses import LogisticLoss, Loss, outline
from hdverify.solvers.empirical_risk.newton import minimise_carefully, minimise_quickly
from hdverify.solvers.empirical_risk.objective import Objective
from hdverify.solvers.max_margin.separability import decide, quasi_separation


def logistic_ml(X: Array, y: Array, *, tol: float = 1e-9) -> Fit:
    """The maximum-likelihood estimate: `minimize_loss` with the logistic loss and no ridge."""
    return minimize_loss(X, y, LogisticLoss(), tol=tol)


def minimize_loss(X: Array, y: Array, loss: Loss, *, ridge: float = 0.0, tol: float = 1e-9) -> Fit:
    """Minimise mean(loss(y_i <x_i, w>)) + ridge / 2 * |w|^2.

    `gap` is the larger of the relative KKT residual and the relative duality gap, and `dual` is
    minus the loss's slope at each sample. Without ridge, `solved` also needs proof that a
    minimiser exists. For a strictly decreasing loss, the statuses SEPARABLE and QUASI_SEPARABLE
    prove that none does, with `weights` as the witness.
    """
    ridge = non_negative(ridge, "ridge")
    objective = Objective(loss, outline(loss), ridge > 0, tolerance(tol))
    return solve_in_groups(X, y, partial(_fit, ridge=ridge, objective=objective))


def _fit(Z: Tensor, scale: Tensor, ridge: float, objective: Objective) -> Fit:
    penalty = Z.shape[1] * ridge / scale / scale
    fit = _attempt(Z, penalty, objective, careful=False)
    if not objective.loss.kinks:
        fit = retry(
            fit,
            fit.status == Status.NOT_CONVERGED,
            lambda i: _attempt(rows_at(Z, i), penalty[i], objective, careful=True),
        )
    if objective.outline.strictly_decreasing and not objective.ridged:
        fit = retry(
            fit, fit.status == Status.NOT_CONVERGED, lambda i: _explain(rows_at(Z, i), take(fit, i))
        )
    return replace(fit, weights=fit.weights / scale)


def _attempt(Z: Tensor, ridge: Tensor, objective: Objective, *, careful: bool) -> Fit:
    space = RowSpace(Z)
    columns = column_norms(Z)
    reduced = columns if space.rows is Z else column_norms(space.rows)
    if objective.loss.kinks:
        w, alpha = minimise_kinked(space.rows, ridge, reduced, objective)
    else:
        minimise = minimise_carefully if careful else minimise_quickly
        w = minimise(space.rows, ridge, reduced, objective)
        alpha = Z.new_zeros(len(Z), 0, Z.shape[1])
    return certified_fit(Z, space.lift(w), alpha, ridge, columns, objective)


def certified_fit(
    Z: Tensor, w: Tensor, alpha: Tensor, ridge: Tensor, columns: Tensor, objective: Objective
) -> Fit:
    """Judge the weights w, with multipliers alpha at the kinks, however they were found."""
    gap, slopes, t = objective.certify(Z, w, alpha, ridge, columns)
    status = status_of(gap, objective.tol)
    shape = objective.outline
    if not objective.ridged and shape.minimum is None:
        slack = shape.highest_slope - slopes
        if shape.highest_slope != 0:
            slack = torch.minimum(slack, slopes - shape.lowest_slope)
        if len(i := where_true(status == Status.SOLVED)):
            exists = attains_minimum(rows_at(Z, i), columns[i], slopes[i], slack[i].clamp(min=0))
            status[i[~exists]] = Status.NOT_CONVERGED
        if shape.strictly_decreasing and len(i := where_true(t.amin(-1) > 0)):
            status[i[separates(rows_at(Z, i), w[i])]] = Status.SEPARABLE
    gap = gap.masked_fill(status == Status.SEPARABLE, torch.inf)
    return Fit(w, status, gap, objective.value(w, t, ridge)[:, 0] / Z.shape[1], -slopes)


def _explain(Z: Tensor, fit: Fit) -> Fit:
    """Look for a direction in which a strictly decreasing loss falls for ever."""
    found = decide(Z)
    quasi, direction = quasi_separation(Z)
    status = fit.status.masked_fill(quasi & found.solved, Status.QUASI_SEPARABLE)
    status = status.masked_fill(found.separable, Status.SEPARABLE)
    explained = status != Status.NOT_CONVERGED
    witness = torch.where(found.separable[:, None], found.weights, direction)
    return replace(
        fit,
        weights=torch.where(explained[:, None], witness, fit.weights),
        status=status,
        gap=fit.gap.masked_fill(explained, torch.inf),
    )
