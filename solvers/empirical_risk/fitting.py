"""Which method an objective gets, and the status that its certificate gives the result."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from hdverify.solvers.core.batching import retry, rows_at, take, where_true
from hdverify.solvers.core.certificates import attains_minimum, separates
from hdverify.solvers.core.linalg import TINY
from hdverify.solvers.core.results import Fit, Status, status_of
from hdverify.solvers.core.row_space import RowSpace
from hdverify.solvers.empirical_risk.faces import solve_on_face
from hdverify.solvers.empirical_risk.interior_point import minimise_inside
from hdverify.solvers.empirical_risk.losses import Constraint, Ramps, outline
from hdverify.solvers.empirical_risk.newton import minimise_carefully, minimise_quickly
from hdverify.solvers.empirical_risk.objective import Objective
from hdverify.solvers.empirical_risk.proximal_newton import minimise_sparse
from hdverify.solvers.max_margin.separability import contradiction, decide, quasi_separation

Method = Callable[[Tensor, Objective], tuple[Tensor, Tensor | None]]
"""It proposes weights and the kinks' multipliers."""


def fit_loss(Z: Tensor, f: Objective, *, wide: bool) -> Fit:
    """If `wide`, an instance may have few enough samples for a perfect fit."""
    methods: list[Method] = [minimise_inside]
    if not f.loss.kinks and f.lasso is not None:
        methods = [minimise_sparse, minimise_inside]
    elif not f.loss.kinks:
        methods = [minimise_quickly, *methods * bool(Ramps.of(f.loss, 1)), minimise_carefully]
    bottom = getattr(f.loss, "bottom", None)
    if wide and not f.penalised and bottom and bottom[0] == bottom[1]:
        methods.insert(0, _interpolant)
    if (f.value_floor <= TINY).any():  # there may be nothing to fit
        methods.insert(0, _at_rest)
    fit = _in_turn(Z, f, *methods)
    if f.outline.strictly_decreasing and (free := _free_columns(Z, f)).numel():
        failed = fit.status == Status.NOT_CONVERGED
        fit = retry(fit, failed, lambda i: _explain(free[i], take(fit, i)))
    return fit


def fit_constraint(Z: Tensor, f: Objective) -> Fit:
    """Try the intercept alone. Then find a feasible point to start from, or a witness of none."""
    w = torch.zeros_like(f.columns)
    needed = f.loss.kinks[0][0] - f.margins(Z, w)
    if f.intercept:
        w[:, -1] = (Z[..., -1] * needed).mean(-1)
    fit = certified_fit(Z, f, w, 0 * needed[:, None])
    return retry(fit, ~fit.solved, lambda i: _meet(rows_at(Z, i), take(f, i), needed[i]))


def _meet(Z: Tensor, f: Objective, needed: Tensor) -> Fit:
    if f.pinned:
        fit = certified_fit(Z, f, *_least_norm(Z, f, f.loss.kinks[0][0]))
        start, witness = fit.weights, torch.full_like(needed, torch.nan)
        missed = (f.margins(Z, start) - f.loss.kinks[0][0]).abs() > 1e-13 * f.reach
        if len(i := where_true(missed.any(-1) | fit.gap.isinf())):
            witness[i] = contradiction(rows_at(Z, i), needed[i])
    else:
        found = decide(Z)
        start, witness = 2 * found.weights, found.dual
        fit = certified_fit(Z, f, start, 0 * needed[:, None])
    possible = witness.isnan().any(-1)

    def descend(i: Tensor) -> Fit:
        rows, part = rows_at(Z, i), take(f, i)
        return certified_fit(rows, part, *minimise_inside(rows, part, start[i]))

    fit = retry(fit, possible & (f.lasso is not None), descend)
    status = torch.full_like(fit.status, Status.INFEASIBLE if f.pinned else Status.NOT_SEPARABLE)
    infinite = torch.full_like(fit.gap, torch.inf)
    refusal = Fit(start * torch.nan, status, infinite, infinite, witness)
    return retry(refusal, possible, lambda i: take(fit, i))


def _least_norm(Z: Tensor, f: Objective, level: float) -> tuple[Tensor, Tensor]:
    """The weights of least l2 norm for which t = level, and the multipliers for f's ridge."""
    loss, ridge = Constraint(level, level), f.ridge.clone()
    if f.lasso is not None or not f.ridged:
        ridge[:, f.features] = 1
    f = replace(f, loss=loss, outline=outline(loss), ridged=True, ridge=ridge, lasso=None)
    alpha = torch.zeros_like(Z[:, None, :, 0])
    return solve_on_face(Z, f, torch.zeros_like(ridge), alpha, alpha == 0, None)


def _interpolant(Z: Tensor, f: Objective) -> tuple[Tensor, Tensor | None]:
    return _at_rest(Z, f, _least_norm(Z, f, f.loss.bottom[0])[0])  # type: ignore[attr-defined]


def _at_rest(Z: Tensor, f: Objective, w: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
    """w, by default 0, with multipliers that make the slopes zero where the loss is least."""
    w = torch.zeros_like(f.columns) if w is None else w
    jumps = f.kink_table()[1]
    further = jumps.sum(-2, keepdim=True) - jumps.cumsum(-2)
    return w, f.slopes(f.margins(Z, w))[:, None] - further


def _in_turn(Z: Tensor, f: Objective, method: Method, *others: Method) -> Fit:
    """Each method gets the instances that those before it left unsolved."""
    fit = _attempt(Z, f, method)
    failed = (fit.status == Status.NOT_CONVERGED) & bool(others)
    return retry(fit, failed, lambda i: _in_turn(rows_at(Z, i), take(f, i), *others))


def _attempt(Z: Tensor, f: Objective, method: Method) -> Fit:
    if f.lasso is None and Z.shape[2] > Z.shape[1] and method is not _interpolant:
        space = RowSpace(Z, f.intercept)
        w, alpha = method(space.rows, f.on(space.rows))
        w = space.lift(w)
    else:
        w, alpha = method(Z, f)
    fit = certified_fit(Z, f, w, alpha)
    size = f.size(w)
    if not (faint := (size > 0) & (size < 1e-6)).any():
        return fit
    w = w.clone()
    w[:, f.features] = 0
    null = certified_fit(Z, f, w, alpha)
    return retry(fit, faint & null.solved, lambda i: take(null, i))


def certified_fit(Z: Tensor, f: Objective, w: Tensor, alpha: Tensor | None = None) -> Fit:
    """Judge the weights w, with multipliers alpha at the kinks, however they were found."""
    gap, slopes, t = f.certify(Z, w, alpha)
    status, shape = status_of(gap, f.tol), f.outline
    if shape.minimum is None and (free := _free_columns(Z, f)).numel():
        ones = f.weigh(torch.ones_like(t))
        slack = shape.highest_slope * ones - slopes
        if shape.highest_slope != 0:
            slack = torch.minimum(slack, slopes - shape.lowest_slope * ones)
        if len(i := where_true(status == Status.SOLVED)):
            columns = f.columns[i, -free.shape[2] :]
            exists = attains_minimum(rows_at(free, i), columns, slopes[i], slack[i].clamp(min=0))
            status[i[~exists]] = Status.NOT_CONVERGED
    if shape.strictly_decreasing and not f.penalised and len(i := where_true(t.amin(-1) > 0)):
        status[i[separates(rows_at(Z, i), w[i])]] = Status.SEPARABLE
    gap = gap.masked_fill(status == Status.SEPARABLE, torch.inf)
    return Fit(w, status, gap, f.value(w, t)[:, 0] / (1 if f.constrained else t.shape[1]), -slopes)


def _free_columns(Z: Tensor, f: Objective) -> Tensor:
    """Those without a penalty, along which alone a loss can fall for ever."""
    return Z[..., Z.shape[2] - f.intercept :].contiguous() if f.penalised else Z


def _explain(Z: Tensor, fit: Fit) -> Fit:
    """Look for a direction in which a strictly decreasing loss falls for ever."""
    found = decide(Z)
    quasi, direction = quasi_separation(Z)
    status = fit.status.masked_fill(quasi & found.solved, Status.QUASI_SEPARABLE)
    status = status.masked_fill(found.separable, Status.SEPARABLE)
    explained = status != Status.NOT_CONVERGED
    witness = torch.where(found.separable[:, None], found.weights, direction)
    witness = pad(witness, (fit.weights.shape[1] - Z.shape[2], 0))
    return replace(
        fit,
        weights=torch.where(explained[:, None], witness, fit.weights),
        status=status,
        gap=fit.gap.masked_fill(explained, torch.inf),
    )
