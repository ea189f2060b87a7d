"""Smooth losses: conjugate gradients on top of a Hessian that is formed only when it pays.

The iterates are always in float64. Whatever only shapes the steps can be rough.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import iterate, rows_at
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
from hdverify.solvers.core.operators import Matrix
from hdverify.solvers.core.row_space import RowSpace
from hdverify.solvers.core.samples import dense, rough, unsigned
from hdverify.solvers.empirical_risk.line_search import Point, line_search
from hdverify.solvers.empirical_risk.objective import OBJECTIVE_FLOOR, Objective


def minimise_quickly(Z: Matrix, f: Objective) -> tuple[Tensor, None]:
    """A wide Z is made square for its Hessians, but only once products alone prove too slow."""
    w, price = None, _price(Z, f)
    if Z.shape[2] <= Z.shape[1]:
        return _descend(Z, f, w, price, hessians=28)[0], None
    if price > 4:
        w, error = _descend(Z, f, w, 1.5 * price, hessians=0)
        if (error <= f.tol / 2).all():
            return w, None
    space = RowSpace(dense(Z), f.intercept)
    Z, w = space.rows, None if w is None else space.restrict(w)
    return space.lift(_descend(Z, f.on(Z), w, _price(Z, f), hessians=28)[0]), None


def minimise_by_products(Z: Matrix, f: Objective, limit: int) -> tuple[Tensor, None]:
    """Without a Hessian: Z^T multiplies once at the start, then Z and Z^T once in each step."""
    return _descend(Z, f, None, math.inf, hessians=0, exact=True, limit=limit)[0], None


def minimise_carefully(Z: Tensor, f: Objective) -> tuple[Tensor, None]:
    """Follow the minimiser as the ridge falls to its value, for ill-conditioned problems."""
    w = None
    unit = f.value_floor / (OBJECTIVE_FLOOR * Z.shape[1] * f.reach.square())
    heavier = f.columns.amax(-1, keepdim=True).square() * unit
    for _ in range(10):
        heavier = heavier / 10
        if (heavier > f.ridge[:, :1]).any():
            waypoint = replace(f, ridged=True, ridge=torch.maximum(heavier, f.ridge), tol=1e-3)
            w = _descend(Z, waypoint, w, 0, hessians=100, exact=True, limit=100)[0]
    return _descend(Z, f, w, 0, hessians=100, exact=True, limit=100)[0], None


def _price(Z: Matrix, f: Objective) -> float:
    """About how many steps cost as much as a Hessian.

    `calls` is the fixed cost of a step, in operations. On a GPU it is a guess, not a measurement.
    """
    batch, n, p = Z.shape
    k, calls = min(n, p), (1e6 if f.columns.is_cpu else 1e8) / batch
    hessian = k * k * (n + k + 3 * p * (p > n)) / 12 + 2 * n * p + calls / 2
    return hessian / (n * p + 150 * (n + p) + calls)


@dataclass
class _State:
    f: Objective
    index: Tensor
    w: Tensor
    t: Tensor
    slopes: Tensor
    gradient: Tensor
    error: Tensor
    """The KKT residual, or 0 once w separates the data."""
    curvature: Tensor
    metric: Tensor
    """The Hessian's factor, or before there is one, a guess at its diagonal."""
    squares: Tensor
    """The guess is the ridge, plus these times the mean curvature."""
    exact_w: Tensor
    exact_slopes: Tensor
    """These two date from the last `_evaluate`. The rest describe the last `Step`."""
    direction: Tensor
    gradient_change: Tensor
    length: Tensor
    initial: Tensor
    fall: Tensor
    missed: Tensor | bool = True


@dataclass
class _Schedule:
    """A Hessian is due if the curvature has changed and `price` more steps would not finish."""

    price: float
    patience: float
    """The steps to wait before the rate of convergence is judged."""
    errors: list[float]
    """The largest in the batch, at the last Hessian and after each step since."""
    changed: bool = True
    formed: int = 0

    def due(self, goal: float) -> bool:
        steps, last = len(self.errors) - 1, self.errors[-1]
        if not self.price or not self.changed or steps + 0.5 <= self.patience:
            return not self.price
        span = (steps + 1) // 2
        earlier = self.errors[-1 - span]
        return not last < earlier or last * (last / earlier) ** ((self.price + 1) / span) > goal

    def restart(self) -> None:
        self.errors, self.changed, self.formed = self.errors[-1:], False, self.formed + 1
        self.patience *= 2 / 3


def _descend(
    matrix: Matrix,
    f: Objective,
    w: Tensor | None,
    price: float,
    *,
    hessians: int,
    exact: bool = False,
    limit: int = 0,
) -> tuple[Tensor, ...]:
    """w and its error, once that is within tolerance, or one Hessian too many is due.

    Unless `exact`, the Hessians are in float32, and so are the products with a large matrix.
    These only update t and the gradient, so their rounding is relative to the distance moved.
    """
    rounded = not exact and math.prod(matrix.shape) > 3e5
    fast = rough(matrix) if rounded else matrix
    patience, goal = min(price, 10 + price / 5) if w is None else 0, f.tol / 2
    w, t, slopes, gradient, error = _evaluate(fast if (cold := w is None) else matrix, f, w)
    schedule = _Schedule(price, patience, max(error.tolist()))

    def advance(Z: Matrix, s: _State) -> tuple[_State, Tensor | None]:
        nonlocal cold
        f, due = s.f, schedule.due(goal)
        if due and schedule.formed == hessians:
            return s, s.index >= 0
        if due or s.missed is not False:
            fresh = damped_curvature(f, s.t, s.slopes, s.error)
            missed = due or s.missed
            s.curvature = fresh.where(missed, s.curvature) if isinstance(missed, Tensor) else fresh
            if due:
                H = weighted_gram(unsigned(Z if exact else rough(Z)), s.curvature)
                diagonal(H).add_(f.ridge)
                s.metric = cholesky(H)
                schedule.restart()
            elif not schedule.formed:
                s.metric = torch.addcmul(f.ridge, s.curvature.mean(-1, keepdim=True), s.squares)
        s.direction = _direction(s, conjugate=len(schedule.errors) > 1)

        at, moved = Point(s.w, s.t, s.slopes), margins(Z, s.direction)
        s.initial = dot(s.gradient, s.direction)
        step = line_search(f, at, s.direction, moved, s.initial, s.curvature)
        (s.w, s.t, s.slopes), s.length, s.fall, s.missed = step
        if rounded:
            s.gradient_change = combine(s.slopes - at.slopes, Z).addcmul_(f.ridge, s.w - at.w)
            s.gradient = s.gradient + s.gradient_change
        else:
            gradient = combine(s.slopes, Z).addcmul(f.ridge, s.w)
            s.gradient, s.gradient_change = gradient, gradient - s.gradient
        s.error = _error(f, s.t, s.slopes, s.gradient)

        errors = [error for (error,) in s.error.tolist()]
        schedule.errors.append(max(errors))
        going = all(error > goal for error in errors)
        if s.missed is not False:
            schedule.changed, going = True, going and bool(s.length.all())
            if due and schedule.patience > 0.5 and (s.length < 0.3).any():
                schedule.patience = 0
        if rounded and (not going or len(schedule.errors) % 3 == 2) and _drifted(s, cold):
            s.w, s.t, s.slopes, s.gradient, s.error = _evaluate(rows_at(matrix, s.index), f, s.w)
            s.exact_w, s.exact_slopes, cold = s.w, s.slopes, False
        if going:
            return s, None
        done = s.error <= goal
        if hessians:
            # Along a nearly flat direction a small gradient leaves w far off, so the step counts.
            done &= norm(s.t - at.t) <= 1e3 * f.tol * (f.reach + norm(s.t))
        if f.ridged and done.any():
            done &= f.gap(s.w, s.t, s.gradient) <= goal
        return s, (done | ~(s.error * s.length.abs() > 0))[:, 0]

    index, squares = torch.arange(len(w), device=w.device), _column_scales(f, t.shape[1])
    fields = t, w, squares, w, slopes, w, w, error, error, error
    start = _State(f, index, w, t, slopes, gradient, error, *fields)
    return iterate(fast, start, advance, limit=limit or int(40 + 3 * price), keep=("w", "error"))


def _evaluate(Z: Matrix, f: Objective, w: Tensor | None) -> tuple[Tensor, ...]:
    """w, t, the slopes, the gradient and the error. None stands for w = 0."""
    if w is None:
        w = torch.zeros_like(f.columns)
        t = w.new_zeros(Z.shape[:2]) if f.target is None else f.target
    else:
        t = f.margins(Z, w)
    slopes = f.slopes(t)
    gradient = combine(slopes, Z).addcmul(f.ridge, w)
    return w, t, slopes, gradient, _error(f, t, slopes, gradient)


def _error(f: Objective, t: Tensor, slopes: Tensor, gradient: Tensor) -> Tensor:
    error = f.residual(gradient, slopes)
    if f.outline.strictly_decreasing and not f.penalised:
        error.masked_fill_(t.amin(-1, keepdim=True) > 0, 0)
    return error


def _direction(s: _State, conjugate: bool) -> Tensor:
    """Shanno's conjugate gradient: one BFGS update, which also mends an inexact last step."""

    def inverse(b: Tensor) -> Tensor:
        return solve(s.metric, b) if s.metric.ndim == 3 else b / s.metric

    if not conjugate:
        return inverse(s.gradient)
    short = (s.initial - s.fall).div_(s.fall)
    direction = inverse(s.gradient.addcmul(short, s.gradient_change))
    beta = dot(direction, s.gradient_change).div_(s.fall).addcmul_(short, s.length)
    return direction.addcmul_(beta, s.direction)


def _drifted(s: _State, cold: bool) -> bool:
    """Whether the rounding in float32 may be as large as the error. If `cold`, all is in float32.

    A correction that large would spoil the conjugacy, so one that must come is made earlier.
    """
    through_t = s.curvature.mean(-1, keepdim=True) * norm((s.w - s.exact_w) * s.f.columns)
    travelled = through_t + norm(s.slopes - s.exact_slopes) + (norm(s.exact_slopes) if cold else 0)
    drift = 3e-8 * s.t.shape[1] ** 0.5 * travelled / (norm(s.slopes) + s.f.slope_floor)
    early = s.error if s.metric.ndim == 3 else (s.error / 30).clamp(min=s.f.tol / 2)
    return bool((drift > s.error.minimum(early)).any())


def _column_scales(f: Objective, n: int) -> Tensor:
    squares = f.columns.square()
    if squares.shape[1] > n:
        # Equal scales keep the steps in the row space, where the Hessian is better conditioned.
        # Only the columns that stand out, fewer than the rows, gain from a scale of their own.
        own = squares[:, f.features]
        own.copy_(own.kthvalue(own.shape[1] - n // 2, keepdim=True).values.maximum(own / 2))
    return squares


def damped_curvature(f: Objective, t: Tensor, slopes: Tensor, error: Tensor) -> Tensor:
    """The curvature, with a floor that fades with the error, for the linear pieces of a loss."""
    floor = (slopes / t.abs().add_(f.reach)).abs_().mul_(error.clamp(max=1).mul_(0.1))
    return torch.maximum(f.curvature(t), floor)
