"""The hard-margin SVM of Deng, Kammoun and Thrampoulidis."""

from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import pad

from hdverify.solvers.core.batching import iterate, retry, rows_at, solve_in_groups, take
from hdverify.solvers.core.certificates import balances, margin_gap
from hdverify.solvers.core.inputs import Array, flag, tolerance
from hdverify.solvers.core.linalg import TINY, combine, dot, gather_rows, margins, norm
from hdverify.solvers.core.predictor_corrector import Margins, mehrotra
from hdverify.solvers.core.results import Fit, Status, status_of
from hdverify.solvers.core.row_space import RowSpace
from hdverify.solvers.max_margin.separability import decide, is_small, least_distance
from hdverify.solvers.max_margin.splitting import Box, Guess, guess_dual
from hdverify.solvers.max_margin.support_vectors import pivot


def hard_margin_svm(X: Array, y: Array, *, intercept: bool = False, tol: float = 1e-9) -> Fit:
    """Minimise |w|^2 / 2 subject to y_i (<x_i, w> + b) >= 1. Without `intercept`, b = 0.

    `gap` is the relative duality gap, and `dual` >= 0 has w = sum of dual_i y_i x_i. Where the
    status is NOT_SEPARABLE, `dual` is the witness of `separability` and the weights are NaN.
    """
    intercept, tol = flag(intercept, "intercept"), tolerance(tol)
    return solve_in_groups(
        X, y, lambda group: fit_margin(group.Z, group.scale, tol, intercept), intercept=intercept
    )


def fit_margin(Z: Tensor, scale: Tensor, tol: float, intercept: bool) -> Fit:
    n, p = Z.shape[1:]
    labels = Z[..., -1]
    if intercept and not (mixed := labels.amin(-1) < labels.amax(-1)).all():
        # One class needs only the intercept.
        alone = _Answer(pad(labels[:, :1], (p - 1, 0)), labels * 0, scale[:, 0] * 0)
        fit = _report(Z, scale, alone, tol, intercept)
        return retry(fit, mixed, lambda i: fit_margin(Z[i], scale[i], tol, intercept))
    if intercept or not is_small(Z, allowance=1e8):
        return _fit_batched(Z, scale, tol, intercept)
    # Least distance suits few instances, those near the threshold, and very thin margins.
    methods = _fit_small, partial(_fit_batched, intercept=False)
    first, second = methods if is_small(Z, 4e5 * (1.7 * p < n <= 3 * p)) else methods[::-1]
    fit = first(Z, scale, tol)

    def again(i: Tensor) -> Fit:
        other = second(rows_at(Z, i), scale[i], tol)
        worse = (other.status == Status.NOT_CONVERGED) & (other.gap > fit.gap[i])
        return retry(other, worse, lambda j: take(fit, i[j]))

    return retry(fit, fit.status == Status.NOT_CONVERGED, again)


def _fit_small(Z: Tensor, scale: Tensor, tol: float) -> Fit:
    w = combine(u := least_distance(Z), Z)
    found = _Answer(w, u, margin_gap(Z, w, u))
    if (found.gap <= tol).all():
        return _report(Z, scale, found, tol, False)

    def on_support(i: Tensor) -> _Answer:
        # With a thin margin Z^T u is mostly rounding, and a Gram matrix is too ill-conditioned.
        rows, support, v = Z[i], (u[i] > 0).double(), 0 * w[i]
        inverse = torch.linalg.pinv(rows * support[..., None])
        for _ in range(3):
            v += margins(inverse, support * (1 - margins(rows, v)))
        return _Answer(v, u[i], margin_gap(rows, v, u[i]))

    refused = (found.gap > tol) & balances(Z, u)
    fit = _report(Z, scale, retry(found, (found.gap > tol) & ~refused, on_support), tol, False)
    status = torch.full_like(fit.status, Status.NOT_SEPARABLE)
    infinite = torch.full_like(fit.gap, torch.inf)
    refusal = Fit(w * torch.nan, status, infinite, infinite, u / u.sum(-1, keepdim=True))
    return retry(fit, refused, partial(take, refusal))


def _fit_batched(Z: Tensor, scale: Tensor, tol: float, intercept: bool) -> Fit:
    n, p = Z.shape[1:]
    if n > 3 * p:
        return _fit_carefully(Z, scale, tol, intercept)
    guess, K = guess_dual(Z, _orthant(Z, intercept), patience=max(3, min(n, p) // 50))
    found = _settle(Z, K, guess.s, guess.doubt <= 1, tol, intercept)
    found = retry(
        found,
        (found.gap > tol) & guess.doubt.isfinite(),
        lambda i: _from_guess(rows_at(Z, i), take(guess, i), tol, intercept),
    )
    fit = _report(Z, scale, found, tol, intercept)
    return retry(
        fit, ~fit.solved, lambda i: _fit_carefully(rows_at(Z, i), scale[i], tol, intercept)
    )


@dataclass(frozen=True)
class _Answer:
    w: Tensor
    dual: Tensor
    gap: Tensor


def _orthant(Z: Tensor, intercept: bool) -> Box:
    ones = Z.new_ones(Z.shape[:2])
    return Box(ones, 0 * ones, torch.inf * ones, intercept)


def _settle(
    Z: Tensor, K: Tensor | None, score: Tensor, ready: Tensor, tol: float, intercept: bool
) -> _Answer:
    """Where `ready`, pivot from the rows of positive score. With K, those are multipliers."""

    def part(i: Tensor) -> _Answer:
        return _settle(Z[i], None if K is None else K[i], score[i], ready[i], tol, intercept)

    if not ready.all():
        return retry(_Answer(0 * Z[:, 0], score, score.new_full((len(Z),), torch.inf)), ready, part)
    start = torch.zeros_like(score) if K is None else score
    found = pivot(Z, K, _orthant(Z, intercept), start, score, tol / 100, rounds=4)
    w, dual = found.w, found.dual
    # A negative multiplier moves w in proportion, but the duality gap only by its square.
    negative = (-dual.amin(-1) / dual.amax(-1)).nan_to_num(0)
    return _Answer(w, dual, torch.maximum(margin_gap(Z, w, dual, intercept), negative))


def _report(Z: Tensor, scale: Tensor, found: _Answer, tol: float, intercept: bool) -> Fit:
    least = margins(Z, found.w).amin(-1, keepdim=True)
    w = found.w / torch.where(least > 0, least, 1) / scale
    dual, square = found.dual.clamp(min=0), w[:, : Z.shape[2] - intercept].square().sum(-1)
    # The gap ignores the scale of the multipliers. At the solution they add up to |w|^2.
    dual = dual / dual.sum(-1, keepdim=True).clamp(min=TINY) * square[:, None]
    return Fit(w, status_of(found.gap, tol), found.gap, square / 2, dual)


def _fit_carefully(Z: Tensor, scale: Tensor, tol: float, intercept: bool) -> Fit:
    """Settle separability first, and start an interior-point method from the witness."""
    found = decide(Z)
    status = torch.where(found.solved, Status.NOT_SEPARABLE, Status.NOT_CONVERGED)
    infinite = torch.full_like(scale[:, 0], torch.inf)

    def fit_separable(i: Tensor) -> Fit:
        rows, w = rows_at(Z, i), 1.1 * found.weights[i]
        x = margins(rows, w) - 1
        best = _from_point(rows, _Point(w, x, dot(w, w) / x.shape[1] / x, x), tol, intercept)
        return _report(rows, scale[i], best, tol, intercept)

    return retry(
        Fit(found.weights, status, infinite, infinite, found.dual), found.separable, fit_separable
    )


@dataclass(frozen=True)
class _Point:
    w: Tensor
    x: Tensor
    z: Tensor
    score: Tensor
    """Tapia's indicator: positive where the slack x is shrinking faster than its multiplier z."""


def _from_guess(Z: Tensor, guess: Guess, tol: float, intercept: bool) -> _Answer:
    """Near the threshold, a few interior-point steps on the likeliest rows sharpen the guess."""
    n, p = Z.shape[1:]
    root = guess.rho.sqrt()
    s, index = (s := guess.s * root).topk(min(n, int(1.45 * p) + 8), sorted=False)
    rows, root = gather_rows(Z, index), root.gather(1, index)
    # s = z - x in these units. The start keeps that, and makes all the products x * z equal.
    z = (s + s.hypot(0.4 * norm(s) / n**0.5)) / 2
    part = _from_point(rows, _Point(0 * Z[:, 0], (z - s) * root, z / root, s), tol, intercept)
    dual = torch.zeros_like(guess.s).scatter_(1, index, part.dual)
    found = _Answer(part.w, dual, part.gap.maximum(margin_gap(Z, part.w, dual, intercept)))
    missed = (part.gap <= tol) & (found.gap > tol)
    return retry(found, missed, lambda i: _settle(Z[i], None, dual[i], missed[i], tol, intercept))


def _from_point(Z: Tensor, start: _Point, tol: float, intercept: bool) -> _Answer:
    space = RowSpace(Z, intercept)
    start = replace(start, w=space.restrict(start.w))

    def sound(point: _Point) -> Tensor:
        inside = torch.minimum(point.x, point.z).amin(-1) > 0
        return inside & (margins(space.rows, point.w).amin(-1) > 0.5)

    # A few float32 steps usually show the support, and otherwise give float64 steps a start.
    rough = _descend(space.rows.float(), start, 1e-3, intercept)
    found = _settle(Z, None, rough.score, usable := sound(rough), tol, intercept)
    start = retry(start, usable, partial(take, rough))

    def finish(index: Tensor) -> _Answer:
        rows = rows_at(Z, index)
        point = _descend(rows_at(space.rows, index), take(start, index), tol / 10, intercept)
        exact = _settle(rows, None, point.score, point.z.isfinite().all(-1), tol, intercept)
        # With dependent support vectors pivoting can fail, and the interior point is the answer.
        w = space.lift(start.w.index_copy(0, index, point.w))[index]
        inner = _Answer(w, point.z, margin_gap(rows, w, point.z, intercept))
        return retry(exact, (exact.gap > tol) & (inner.gap < exact.gap), partial(take, inner))

    return retry(found, (found.gap > tol) & sound(start), finish)


def _descend(Z: Tensor, start: _Point, target: float, intercept: bool) -> _Point:
    """Interior-point steps in the precision of Z, down to a relative gap near `target`.

    From w = 0, the margin to reach is one more unknown, and the sum of z is fixed instead. A thin
    margin then takes no more steps than a wide one, though it is found less precisely.
    """
    w, floating = start.w, not start.w.any()
    ridge = pad(Z.new_ones(Z.shape[2] - intercept), (0, int(intercept) + floating))
    if floating:
        Z, w = pad(Z, (0, 1), value=-1), pad(w, (0, 1), value=1)
    start = _Point(*(v.to(Z.dtype) for v in (w, start.x, start.z, start.score)))
    limit = 12 if floating else 25 if Z.dtype == torch.float32 else 80
    advance = partial(_advance, ridge=ridge, target=target, floating=floating)
    w, *rest = iterate(Z, start, advance, limit=limit, keep=("w", "x", "z", "score"))
    w, margin = (w[:, :-1], w[:, -1:]) if floating else (w, 1)
    return _Point(*(v.double() / margin for v in (w, *rest)))


def _advance(
    Z: Tensor, point: _Point, ridge: Tensor, target: float, floating: bool
) -> tuple[_Point, Tensor]:
    w, x, z = point.w, point.x, point.z
    system = Margins(Z, w, x, z, ridge, 0 if floating else 1)
    if floating:
        system.pull[:, -1] = -z.sum(-1)
    d, step = mehrotra(x, z, system.direction)
    score = (d.z / z - d.x / x).nan_to_num(0)
    w, x, z = torch.addcmul(w, step, d.w), torch.addcmul(x, step, d.x), torch.addcmul(z, step, d.z)
    return _Point(w, x, z, score), ~(dot(x, z) > target * dot(ridge * w, w))[:, 0]
