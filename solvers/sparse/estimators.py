"""The estimators of Kolleck and Vybiral."""

from functools import partial
from typing import Literal

import torch
from torch import Tensor

from hdverify.solvers.core.batching import SPARSE_GROUP_BYTES, retry, rows_at, solve_in_groups, take
from hdverify.solvers.core.inputs import Array, non_negative, tolerance
from hdverify.solvers.core.linalg import TINY, combine, dot
from hdverify.solvers.core.results import Fit, status_of
from hdverify.solvers.core.samples import Samples
from hdverify.solvers.empirical_risk.estimators import minimize_loss
from hdverify.solvers.empirical_risk.losses import HingeLoss
from hdverify.solvers.sparse.feasible_sets import Ball, Solution
from hdverify.solvers.sparse.projected_gradient import projected
from hdverify.solvers.sparse.projections import maximise_on_l1l2
from hdverify.solvers.sparse.working_sets import solve_hinge

Method = Literal["interior", "projected"]

_LARGEST_MARGIN = 1e100


def l1_svm(
    X: Array, y: Array, *, radius: float, method: Method = "interior", tol: float = 1e-7
) -> Fit:
    """Minimise the mean hinge loss subject to |w|_1 <= `radius`: Kolleck and Vybíral (II.5).

    `gap` is the relative duality gap, and `dual` in [0, 1] is minus the hinge's slope at each
    sample. Where the minimiser is not unique, as at zero loss, any one may be returned. The
    `method` is "interior", or "projected", which has the same certificate and is much slower.
    """
    return _svm(X, y, Ball(1.0, False), non_negative(radius, "radius"), method, tol)


def l2_svm(
    X: Array, y: Array, *, radius: float, method: Method = "interior", tol: float = 1e-7
) -> Fit:
    """Minimise the mean hinge loss subject to |w|_2 <= `radius`: Kolleck and Vybíral (I.2).

    `method` and the result are as in `l1_svm`.
    """
    return _svm(X, y, Ball(None, True), non_negative(radius, "radius"), method, tol)


def l1l2_svm(
    X: Array, y: Array, *, radius: float, method: Method = "interior", tol: float = 1e-7
) -> Fit:
    """Minimise the mean hinge loss subject to |w|_1 <= `radius` and |w|_2 <= 1.

    This is (IV.1) of Kolleck and Vybíral. `method` and the result are as in `l1_svm`.
    """
    if (radius := non_negative(radius, "radius")) <= 1:
        return l1_svm(X, y, radius=radius, method=method, tol=tol)
    return _svm(X, y, Ball(radius, True), 1.0, method, tol)


def _svm(X: Array, y: Array, ball: Ball, size: float, method: Method, tol: float) -> Fit:
    """Minimise over `size` times the ball."""
    if method not in ("interior", "projected"):
        raise ValueError(f"method must be 'interior' or 'projected', not {method!r}")
    solve, tol = solve_hinge if method == "interior" else projected, tolerance(tol)

    def fit(group: Samples) -> Fit:
        Z, scale = group.Z, group.scale
        m, d = Z.shape[1:]
        if not (size * scale < _LARGEST_MARGIN).all():
            raise ValueError(f"the entries of X times the radius must be below {_LARGEST_MARGIN:g}")
        # |w|_1 <= sqrt(d) |w|_2, so a large l1 ball holds the l2 ball.
        redundant = ball.l1 is not None and ball.l2 and ball.l1 >= d**0.5
        found = solve(Z.mul_(size * scale[..., None]), Ball(None, True) if redundant else ball, tol)
        if method == "interior":
            failed = found.gap > tol
            found = retry(
                found, failed, lambda i: _unconstrained(rows_at(Z, i), take(found, i), ball, tol)
            )
        return Fit(
            size * found.w, status_of(found.gap, tol), found.gap, found.loss / m, found.alpha
        )

    return solve_in_groups(X, y, fit, cpu_group_bytes=SPARSE_GROUP_BYTES)


def _unconstrained(Z: Tensor, found: Solution, ball: Ball, tol: float) -> Solution:
    """Replace `found` by an unconstrained minimiser, where that lies in the ball.

    The duality gap multiplies rounding errors by the radius, so a huge ball needs this instead.
    """
    free = minimize_loss(Z, torch.ones_like(found.alpha), HingeLoss(), tol=tol)
    inner = Solution(free.weights, free.dual, free.objective * Z.shape[1], free.gap)
    return retry(found, free.solved & (ball.excess(free.weights)[:, 0] == 1), partial(take, inner))


def one_bit_cs(X: Array, y: Array, *, radius: float, tol: float = 1e-9) -> Fit:
    """Maximise the mean margin subject to |w|_1 <= `radius` and |w|_2 <= 1.

    This is 1-bit compressed sensing, (V.1) of Kolleck and Vybíral. The solution is a
    soft-thresholded mean of the rows y_i x_i. `gap` is the relative duality gap. Every sample has
    the same slope, so `dual` is all ones.
    """
    radius, tol = non_negative(radius, "radius"), tolerance(tol)

    def fit(group: Samples) -> Fit:
        Z, scale = group.Z, group.scale
        mean = combine(torch.ones_like(Z[..., 0]), Z) / Z.shape[1]
        w, bound = maximise_on_l1l2(mean, radius)
        value = dot(mean, w)
        gap = ((bound - value).abs() / bound.clamp(min=TINY))[:, 0]
        return Fit(w, status_of(gap, tol), gap, (value * scale)[:, 0], torch.ones_like(Z[..., 0]))

    return solve_in_groups(X, y, fit)
