"""Which method an objective gets, and the status that its certificate gives the result."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import retry, rows_at, take, where_true
from hdverify.solvers.core.certificates import attains_minimum, separates
from hdverify.solvers.core.linalg import TINY
from hdverify.solvers.core.operators import Matrix
from hdverify.solvers.core.results import Fit, Status, status_of
from hdverify.solvers.core.rounded import Rounded
from hdverify.solvers.core.row_band import RowBand
from hdverify.solvers.core.row_space import RowSpace
from hdverify.solvers.core.samples import dense
from hdverify.solvers.empirical_risk.faces import least_norm, minimise_in_box
from hdverify.solvers.empirical_risk.interior_point import minimise_inside
from hdverify.solvers.empirical_risk.losses import LogisticLoss, Ramps, outline
from hdverify.solvers.empirical_risk.message_passing import pass_messages
from hdverify.solvers.empirical_risk.newton import minimise_carefully, minimise_quickly
from hdverify.solvers.empirical_risk.objective import Objective
from hdverify.solvers.empirical_risk.proximal_newton import minimise_sparse
from hdverify.solvers.max_margin.separability import contradiction, decide, quasi_separation

Proposal = tuple[Tensor, Tensor | None]
"""Weights, and the kinks' multipliers."""
Method = Callable[[Tensor, Objective], Proposal]


def fit_loss(Z: Matrix, f: Objective, *, wide: bool) -> Fit:
    """If `wide`, an instance may have few enough samples for a perfect fit."""
    smooth, bottom = not f.loss.kinks, getattr(f.loss, "bottom", None)
    one_class = f.intercept and f.target is None and (dense(Z)[..., -1].diff() == 0).all(-1).any()
    plain = smooth and f.lasso is None
    two_lines = [k[1:] for k in f.loss.kinks] == [(f.outline.lowest_slope, f.outline.highest_slope)]
    hinge = two_lines and f.outline.highest_slope == 0 and f.target is None
    n, p = Z.shape[1:]
    large = min(n, p) > 200 * max(5, -math.log10(f.tol))
    methods: list[tuple[Method, object]] = [
        (_intercept_alone, one_class or (f.value_floor <= TINY).any()),
        (_interpolant, wide and not f.penalised and bottom and bottom[0] == bottom[1]),
        (minimise_quickly if plain else minimise_sparse, smooth),
        (_by_products, large and f.ridged and not (smooth or f.intercept)),
        (minimise_in_box, two_lines and f.ridged and f.lasso is None and n <= 6 * p),
        (_near_kink, hinge and f.ridged and f.lasso is None and n > max(5000, 20 * p)),
        (minimise_inside, not plain or Ramps.of(f.loss, 1)),
        (minimise_carefully, plain),
    ]
    fit = _in_turn(Z, f, *(method for method, applies in methods if applies))
    if f.penalised or not f.outline.strictly_decreasing:
        return fit
    failed = fit.status == Status.NOT_CONVERGED
    return retry(fit, failed, lambda i: _explain(dense(rows_at(Z, i)), take(fit, i)))


def fit_constraint(Z: Tensor, f: Objective) -> Fit:
    w, _ = _intercept_alone(Z, f)
    fit = certified_fit(Z, f, w, torch.zeros_like(Z[:, None, :, 0]))
    return retry(fit, ~fit.solved, lambda i: _meet(rows_at(Z, i), take(f, i), take(fit, i)))


def _meet(Z: Tensor, f: Objective, unsolved: Fit) -> Fit:
    """Find a feasible point to start from, or a witness that there is none."""
    level = f.loss.kinks[0][0]
    if f.pinned:
        start, alpha = least_norm(Z, f, level)
        witness = torch.full_like(unsolved.dual, torch.nan)
        met = (f.margins(Z, start) - level).abs() <= 1e-13 * f.reach
        if len(i := where_true(~met.all(-1))):
            witness[i] = contradiction(rows_at(Z, i), (level - f.margins(Z, 0 * f.columns))[i])
    else:
        found = decide(Z)
        start, witness = 2 * found.weights, found.dual

    def descend(i: Tensor) -> Fit:
        rows, part = rows_at(Z, i), take(f, i)
        if f.pinned and f.lasso is None:
            return certified_fit(rows, part, start[i], alpha[i])
        return certified_fit(rows, part, *minimise_inside(rows, part, start[i]))

    status = torch.full_like(
        unsolved.status, Status.INFEASIBLE if f.pinned else Status.NOT_SEPARABLE
    )
    infinite = torch.full_like(unsolved.gap, torch.inf)
    refusal = Fit(start * torch.nan, status, infinite, infinite, witness)
    return retry(refusal, witness.isnan().any(-1), descend)


def _intercept_alone(Z: Tensor, f: Objective) -> Proposal:
    """The answer for one class, or for a response with nothing to fit."""
    w = torch.zeros_like(f.columns)
    if f.intercept and f.target is None:
        w[:, -1] = Z[:, 0, -1]
    return _at_rest(Z, f, w)


def _interpolant(Z: Tensor, f: Objective) -> Proposal:
    return _at_rest(Z, f, least_norm(Z, f, f.loss.bottom[0])[0])  # type: ignore[attr-defined]


def _by_products(Z: Tensor, f: Objective) -> Proposal:
    """Message passing suits nearly independent features. It gets the time of one Gram matrix."""
    return pass_messages(Rounded(Z), f, min(Z.shape[1:]) // 25, hurried=True)


def _near_kink(Z: Tensor, f: Objective) -> Proposal:
    """A logistic loss, made `sharp` enough to resemble the hinge, shows which rows matter."""
    ((location, slope, _),), (n, p), sharp = f.loss.kinks, Z.shape[1:], 30
    soft, ones = LogisticLoss(), torch.ones_like(Z[..., 0])
    pilot = replace(f, loss=soft, outline=outline(soft), target=-sharp * location * ones)
    pilot = replace(pilot, ridge=f.ridge / (sharp * -slope), tol=1e-3)
    shortfall = -pilot.margins(Z, minimise_quickly(Z, pilot)[0])
    band = RowBand(Z, shortfall, f.weigh(ones), p + round(0.7 * (n * p) ** 0.5))
    w, alpha = minimise_inside(band.rows, replace(f, weights=band.weights, tol=f.tol / 10))
    return w, band.spread(alpha[:, 0])[:, None]


def _at_rest(Z: Tensor, f: Objective, w: Tensor) -> Proposal:
    """w, with multipliers that make the slopes zero where the loss is least."""
    jumps = f.kink_table()[1]
    return w, f.slopes(f.margins(Z, w))[:, None] - jumps.sum(-2, keepdim=True) + jumps.cumsum(-2)


def _in_turn(Z: Matrix, f: Objective, method: Method, *others: Method) -> Fit:
    """Each method gets the instances that those before it left unsolved."""
    # The proof that a minimiser exists needs a small gradient, however loose the tolerance is.
    aim = replace(f, tol=min(f.tol, 1e-4 if f.penalised else 1e-6)) if f.may_escape else f
    as_it_is = (_interpolant, _by_products, minimise_in_box)
    alpha: Tensor | None
    if method is minimise_quickly:
        w, alpha = minimise_quickly(Z, aim)
    elif f.lasso is None and Z.shape[2] > Z.shape[1] and method not in as_it_is:
        space = RowSpace(dense(Z), f.intercept)
        w, alpha = method(space.rows, aim.on(space.rows))
        w = space.lift(w)
    else:
        w, alpha = method(dense(Z), aim)
    fit, size = certified_fit(Z, f, w, alpha), f.size(w)
    if any(0 < entry < 1e-6 for entry in size.tolist()):
        w, faint = w.clone(), (size > 0) & (size < 1e-6)
        w[:, f.features] = 0
        null = certified_fit(Z, f, w, alpha)
        fit = retry(fit, faint & null.solved, lambda i: take(null, i))
    if not others:
        return fit
    failed = fit.status == Status.NOT_CONVERGED
    return retry(fit, failed, lambda i: _in_turn(rows_at(Z, i), take(f, i), *others))


def certified_fit(Z: Matrix, f: Objective, w: Tensor, alpha: Tensor | None = None) -> Fit:
    """Judge the weights w, with multipliers alpha at the kinks, however they were found."""
    gap, slopes, t = f.certify(Z, w, alpha)
    status, shape = status_of(gap, f.tol), f.outline
    if f.may_escape:
        free = slice(Z.shape[2] - 1 if f.penalised else 0, None)
        c = f.weigh(torch.ones_like(t))
        slack = shape.highest_slope * c - slopes
        if shape.highest_slope != 0:
            slack = torch.minimum(slack, slopes - shape.lowest_slope * c)
        if len(i := where_true(status == Status.SOLVED)):
            rows = rows_at(dense(Z)[..., free].contiguous() if f.penalised else Z, i)
            exists = attains_minimum(rows, f.columns[i, free], slopes[i], slack[i].clamp(min=0))
            status[i[~exists]] = Status.NOT_CONVERGED
        positive = (t.amin(-1) > 0) & ~w[:, : free.start].any(-1)
        if shape.strictly_decreasing and len(i := where_true(positive)):
            status[i[separates(dense(rows_at(Z, i)), w[i])]] = Status.SEPARABLE
            gap = gap.masked_fill(status == Status.SEPARABLE, torch.inf)
    return Fit(w, status, gap, f.value(w, t)[:, 0] / (1 if f.constrained else t.shape[1]), -slopes)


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
