"""Which first-order method an objective on a lazy matrix gets, and the status of the result."""

from dataclasses import replace

import torch
from torch import Tensor

from hdverify.solvers.core.batching import retry, rows_at, take
from hdverify.solvers.core.linalg import norm
from hdverify.solvers.core.operators import Matrix, Operator
from hdverify.solvers.core.results import Fit, Status, status_of
from hdverify.solvers.empirical_risk.faces import interpolation
from hdverify.solvers.empirical_risk.message_passing import pass_messages
from hdverify.solvers.empirical_risk.newton import minimise_by_products
from hdverify.solvers.empirical_risk.objective import Objective

COMPLETABLE = 2**26
"""The most entries of a matrix that is drawn in full, for the dense solvers, if its fit fails."""
MOST_STEPS, MOST_BYTES = 1000, 2**33


class LazyObjective(Objective):
    def residual(self, subgradient: Tensor, slopes: Tensor) -> Tensor:
        """Times sqrt(n), since any slopes have cosines of about 1/sqrt(n) with Gaussian columns."""
        return super().residual(subgradient, slopes) * slopes.shape[1] ** 0.5


def fit_by_products(Z: Operator, f: Objective) -> Fit:
    n, p = Z.shape[1:]
    # By half the smaller dimension, the steps have cost about as much as a dense fit.
    limit = min(max(min(n, p) // 2, 200), MOST_STEPS, MOST_BYTES // (16 * (n + p)))
    low, high = getattr(f.loss, "bottom", None) or (0, 1)
    if low == high and n <= p and not f.penalised:  # the interpolant of least norm
        pinned = interpolation(f, low)
        fit = certified_by_products(Z, pinned, *pass_messages(Z, pinned, limit))
        value = f.value(fit.weights, f.margins(Z, fit.weights))
        return replace(fit, objective=value[:, 0] / n, dual=0 * fit.dual)
    method = minimise_by_products if f.lasso is None and not f.loss.kinks else pass_messages
    w, alpha = method(Z, f, limit)
    fit = certified_by_products(Z, f, w, alpha)
    # Weights that may be zero must be shown to be, or their error would pass for a direction.
    faint = (f.size(w) > 0) & (f.size(w) < min(100 * f.tol, 0.1))
    if faint.any():
        faint &= _without_features(Z, f, w, alpha).gap <= min(100 * f.tol, 0.1)

    def null(i: Tensor) -> Fit:
        rows, part = rows_at(Z, i), take(f, i)
        closer = method(rows, replace(part, tol=f.tol / 30), limit)
        return _without_features(rows, part, *closer)

    return retry(fit, faint, null)


def _without_features(Z: Operator, f: Objective, w: Tensor, alpha: Tensor | None) -> Fit:
    w = w.clone()
    w[:, f.features] = 0
    return certified_by_products(Z, f, w, alpha)


def certified_by_products(Z: Matrix, f: Objective, w: Tensor, alpha: Tensor | None) -> Fit:
    """As for a dense Z, but for the proof that a minimiser exists, which needs singular values.

    A residual within `tol` makes w the exact minimiser for a Z that is that near in spectral norm.
    """
    gap, slopes, t = f.certify(Z, w, alpha)
    status = status_of(gap, f.tol)
    if f.outline.strictly_decreasing and not f.penalised:
        separable = t.amin(-1) > 1e-12 * norm(t)[:, 0]
        status, gap = (
            status.masked_fill(separable, Status.SEPARABLE),
            gap.masked_fill(separable, torch.inf),
        )
    return Fit(w, status, gap, f.value(w, t)[:, 0] / (1 if f.constrained else t.shape[1]), -slopes)
