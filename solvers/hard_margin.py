"""The hard-margin SVM of Deng, Kammoun and Thrampoulidis."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from hdverify.solvers.batching import iterate, retry, rows_at, solve_in_groups, take
from hdverify.solvers.certificates import margin_gap
from hdverify.solvers.inputs import Array, tolerance
from hdverify.solvers.interior import Margins, mehrotra
from hdverify.solvers.linalg import RowSpace, dot, gram, margins
from hdverify.solvers.results import Fit, Status, status_of
from hdverify.solvers.separation import decide
from hdverify.solvers.support import Candidate, guess_dual, pivot


def hard_margin_svm(X: Array, y: Array, *, tol: float = 1e-9) -> Fit:
    """Minimise |w|^2 / 2 subject to y_i <x_i, w> >= 1.

    `gap` is the relative duality gap, and `dual` >= 0 has w = sum of dual_i y_i x_i. Where the
    status is NOT_SEPARABLE, `dual` is the witness of `separability` and the weights are NaN.
    """
    return solve_in_groups(X, y, partial(_fit, tol=tolerance(tol)))


def _fit(Z: Tensor, scale: Tensor, tol: float) -> Fit:
    n, p = Z.shape[1:]
    if n > 3 * p:
        return _fit_carefully(Z, scale, tol)
    K = gram(Z.float().mT)
    fit = _report(Z, scale, pivot(Z, K, guess_dual(K, p), tol, rounds=6), tol)
    return retry(fit, ~fit.solved, lambda i: _fit_carefully(rows_at(Z, i), scale[i], tol))


def _report(Z: Tensor, scale: Tensor, found: Candidate, tol: float) -> Fit:
    least = margins(Z, found.w).amin(-1, keepdim=True)
    w = found.w / torch.where(least > 0, least, 1) / scale
    dual = found.dual.clamp(min=0) / scale / scale
    return Fit(w, status_of(found.gap, tol), found.gap, dot(w, w)[:, 0] / 2, dual)


def _fit_carefully(Z: Tensor, scale: Tensor, tol: float) -> Fit:
    """Settle separability first, and start an interior-point method from the witness."""
    found = decide(Z)
    status = torch.where(found.solved, Status.NOT_SEPARABLE, Status.NOT_CONVERGED)
    infinite = torch.full_like(scale[:, 0], torch.inf)

    def fit_separable(index: Tensor) -> Fit:
        rows = rows_at(Z, index)
        return _report(rows, scale[index], _from_witness(rows, found.weights[index], tol), tol)

    return retry(
        Fit(found.weights, status, infinite, infinite, found.dual), found.separable, fit_separable
    )


@dataclass(frozen=True)
class _Point:
    w: Tensor
    x: Tensor
    z: Tensor


def _from_witness(Z: Tensor, witness: Tensor, tol: float) -> Candidate:
    space = RowSpace(Z)
    w = 2 * space.restrict(witness)
    x = margins(space.rows, w) - 1
    start = _Point(w, x, dot(w, w) / Z.shape[1] / x)

    def attempt(index: Tensor, dtype: torch.dtype, target: float) -> Candidate:
        point = _Point(*(v[index].to(dtype) for v in (start.w, start.x, start.z)))
        advance = partial(_advance, target=target)
        reduced, rows = rows_at(space.rows, index).to(dtype), rows_at(Z, index)
        end = iterate(reduced, point, advance, limit=80, keep=("w", "x", "z"))
        w, x, z = (v.double() for v in end)
        score = (z / z.mean(-1, keepdim=True) / x - 1).nan_to_num(0)
        exact = pivot(rows, None, score, tol, rounds=3)
        # With dependent support vectors pivoting can fail, and the interior point is the answer.
        w = space.lift(w, index)
        inner = Candidate(w, z, margin_gap(rows, w, z))
        return retry(exact, (exact.gap > tol) & (inner.gap < exact.gap), partial(take, inner))

    found = attempt(torch.arange(len(Z), device=Z.device), torch.float32, 1e-3)
    return retry(found, found.gap > tol, lambda i: attempt(i, torch.float64, tol / 100))


def _advance(Z: Tensor, point: _Point, target: float) -> tuple[_Point, Tensor]:
    w, x, z = point.w, point.x, point.z
    d, step = mehrotra(x, z, Margins(Z, w, x, z, Z.new_ones(()), 1).direction)
    w, x, z = torch.addcmul(w, step, d.w), torch.addcmul(x, step, d.x), torch.addcmul(z, step, d.z)
    return _Point(w, x, z), ~(dot(x, z) > target * dot(w, w))[:, 0]
