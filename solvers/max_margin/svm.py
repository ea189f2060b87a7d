"""The hard-margin SVM of Deng, Kammoun and Thrampoulidis."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import pad

from hdverify.solvers.core.batching import iterate, retry, rows_at, solve_in_groups, take
from hdverify.solvers.core.certificates import margin_gap
from hdverify.solvers.core.inputs import Array, flag, tolerance
from hdverify.solvers.core.linalg import dot, gram, margins
from hdverify.solvers.core.predictor_corrector import Margins, mehrotra
from hdverify.solvers.core.results import Fit, Status, status_of
from hdverify.solvers.core.row_space import RowSpace
from hdverify.solvers.max_margin.separability import decide
from hdverify.solvers.max_margin.support_vectors import Candidate, guess_dual, pivot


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
    labels = Z[..., -1] if intercept else None
    if labels is not None and not (mixed := labels.amin(-1) < labels.amax(-1)).all():
        # One class needs only the intercept.
        alone = Candidate(pad(labels[:, :1], (p - 1, 0)), labels * 0, scale[:, 0] * 0)
        fit = _report(Z, scale, alone, tol, intercept)
        return retry(fit, mixed, lambda i: fit_margin(Z[i], scale[i], tol, intercept))
    if n > 3 * p:
        return _fit_carefully(Z, None, scale, tol, intercept)
    K = gram(Z.float().mT)
    found = pivot(Z, K, guess_dual(K, p, labels), tol, intercept, rounds=6)
    return retry(
        fit := _report(Z, scale, found, tol, intercept),
        ~fit.solved,
        lambda i: _fit_carefully(rows_at(Z, i), rows_at(K, i), scale[i], tol, intercept),
    )


def _report(Z: Tensor, scale: Tensor, found: Candidate, tol: float, intercept: bool) -> Fit:
    least = margins(Z, found.w).amin(-1, keepdim=True)
    w = found.w / torch.where(least > 0, least, 1) / scale
    dual = found.dual.clamp(min=0) / scale / scale
    objective = w[:, : Z.shape[2] - intercept].square().sum(-1) / 2
    return Fit(w, status_of(found.gap, tol), found.gap, objective, dual)


def _fit_carefully(Z: Tensor, K: Tensor | None, scale: Tensor, tol: float, intercept: bool) -> Fit:
    """Settle separability first, and start an interior-point method from the witness."""
    found = decide(Z)
    status = torch.where(found.solved, Status.NOT_SEPARABLE, Status.NOT_CONVERGED)
    infinite = torch.full_like(scale[:, 0], torch.inf)

    def fit_separable(i: Tensor) -> Fit:
        rows, part = rows_at(Z, i), None if K is None else rows_at(K, i)
        best = _from_witness(rows, part, found.weights[i], tol, intercept)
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


def _from_witness(
    Z: Tensor, K: Tensor | None, witness: Tensor, tol: float, intercept: bool
) -> Candidate:
    space = RowSpace(Z, intercept)
    w = 1.1 * space.restrict(witness)
    x = margins(space.rows, w) - 1
    start = _Point(w, x, dot(w, w) / Z.shape[1] / x, 0 * x)

    # A few float32 steps usually show the support, and otherwise give float64 steps a start.
    rough = _descend(space.rows.float(), start, 1e-3, intercept)
    found = pivot(Z, K, rough.score, tol, intercept, rounds=4)
    inside = torch.minimum(rough.x, rough.z).amin(-1) > 0
    sound = inside & (margins(space.rows, rough.w).amin(-1) > 0.5)
    start = retry(start, sound, partial(take, rough))

    def finish(index: Tensor) -> Candidate:
        rows = rows_at(Z, index)
        point = _descend(rows_at(space.rows, index), take(start, index), tol / 10, intercept)
        exact = pivot(rows, None, point.score, tol, intercept, rounds=2)
        # With dependent support vectors pivoting can fail, and the interior point is the answer.
        w = space.lift(start.w.index_copy(0, index, point.w))[index]
        inner = Candidate(w, point.z, margin_gap(rows, w, point.z, intercept))
        return retry(exact, (exact.gap > tol) & (inner.gap < exact.gap), partial(take, inner))

    return retry(found, found.gap > tol, finish)


def _descend(Z: Tensor, start: _Point, target: float, intercept: bool) -> _Point:
    """Interior-point steps in the precision of Z, down to a relative gap near `target`."""
    start = _Point(*(v.to(Z.dtype) for v in (start.w, start.x, start.z, start.score)))
    limit = 25 if Z.dtype == torch.float32 else 80
    ridge = pad(Z.new_ones(Z.shape[2] - intercept), (0, int(intercept)))
    advance = partial(_advance, ridge=ridge, target=target)
    end = iterate(Z, start, advance, limit=limit, keep=("w", "x", "z", "score"))
    return _Point(*(v.double() for v in end))


def _advance(Z: Tensor, point: _Point, ridge: Tensor, target: float) -> tuple[_Point, Tensor]:
    w, x, z = point.w, point.x, point.z
    d, step = mehrotra(x, z, Margins(Z, w, x, z, ridge, 1).direction)
    score = (d.z / z - d.x / x).nan_to_num(0)
    w, x, z = torch.addcmul(w, step, d.w), torch.addcmul(x, step, d.x), torch.addcmul(z, step, d.z)
    return _Point(w, x, z, score), ~(dot(x, z) > target * dot(ridge * w, w))[:, 0]
