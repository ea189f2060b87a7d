"""Linear separability, with a witness either way.

By Goldman and Tucker's theorem there are w and z >= 0 with Z w >= 0, Z^T z = 0 and Z w + z > 0.
An interior-point method heads for such a pair. Each of its full Newton steps meets the two linear
equations, so it can stop as soon as one leaves either Z w or z positive.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import pad

from hdverify.solvers.core.batching import iterate, retry, rows_at, solve_in_groups, where_true
from hdverify.solvers.core.certificates import WITNESS_TOL, balances, cancels, separates
from hdverify.solvers.core.inputs import Array, flag, tolerance
from hdverify.solvers.core.linalg import (
    cholesky,
    combine,
    dot,
    gram,
    margins,
    norm,
    solve,
    weighted_gram,
)
from hdverify.solvers.core.predictor_corrector import Margins, mehrotra
from hdverify.solvers.core.results import Separability
from hdverify.solvers.core.row_space import RowSpace
from hdverify.solvers.core.samples import Samples


def separability(
    X: Array, y: Array, *, intercept: bool = False, tol: float = WITNESS_TOL
) -> Separability:
    """The `Separability` of the data: whether some w has y_i (<x_i, w> + b) > 0 for every sample.

    Without `intercept`, b = 0. If there is such a w, `weights` is one, checked against rounding
    error. If not, `dual` is a convex combination of the rows y_i x_i that is exactly zero once each
    entry of X is moved by at most `tol` of itself.
    """
    tol = tolerance(tol)

    def solve_group(group: Samples) -> Separability:
        found = (_decide_small if is_small(group.Z) else decide)(group.Z, tol)
        return replace(found, weights=found.weights / group.scale)

    return solve_in_groups(X, y, solve_group, intercept=flag(intercept, "intercept"))


def is_small(Z: Tensor, allowance: float = 0) -> bool:
    """Whether `least_distance` takes about a millisecond, beyond some work allowed an instance."""
    count, n, p = Z.shape
    return Z.is_cpu and count * (n * min(n, p) * (p + 150) + 15_000 - allowance) < 2e6


def least_distance(Z: Tensor) -> Tensor:
    """A guess at u >= 0 with Z^T u along the hard margin's weights, or 0 (Lawson and Hanson)."""
    from scipy.optimize import nnls

    systems, u = pad(Z, (0, 1), value=1).numpy().mT, torch.zeros_like(Z[..., 0])
    goal = pad(Z.new_ones(1), (Z.shape[2], 0)).numpy()
    for system, row in zip(systems, u.numpy(), strict=True):
        with suppress(RuntimeError):  # too many steps
            row[:] = nnls(system, goal)[0]
    return u


def _decide_small(Z: Tensor, tol: float) -> Separability:
    w = combine(u := least_distance(Z), Z)
    found = _judge(Z, w, separates(Z, w), u, tol)
    return retry(found, ~found.solved, lambda i: decide(rows_at(Z, i), tol))


@dataclass(frozen=True)
class _Point:
    w: Tensor
    x: Tensor
    z: Tensor
    stiffness: Tensor


class _Equilibrated:
    """Z with columns, then rows, of size 1, and no more columns than rows."""

    def __init__(self, Z: Tensor) -> None:
        columns = torch.maximum(Z.amax(1), -Z.amin(1))
        self._columns = columns.masked_fill(columns == 0, 1)
        Z = Z / self._columns[:, None]
        lengths = norm(Z)
        self.lengths = lengths.masked_fill(lengths == 0, 1)[..., 0]
        self._space = RowSpace(Z.div_(self.lengths[..., None]))
        self.rows = self._space.rows

    def lift(self, w: Tensor) -> Tensor:
        return self._space.lift(w) / self._columns


def decide(Z: Tensor, tol: float = WITNESS_TOL) -> Separability:
    """Try float32 steps, then float64 steps, then the full partition for degenerate data."""
    found = _search(Z, tol, torch.float32, limit=25)
    found = retry(found, ~found.solved, lambda i: _search(rows_at(Z, i), tol, Z.dtype, limit=60))
    return retry(found, ~found.solved, lambda i: _decide_by_partition(rows_at(Z, i), tol))


def _search(Z: Tensor, tol: float, dtype: torch.dtype, *, limit: int) -> Separability:
    scaled = _Equilibrated(Z)
    rounded = scaled.rows.to(dtype)
    point = _follow(rounded, early=True, limit=limit)
    w = scaled.lift(point.w.double())
    separable = separates(Z, w)
    z = point.z.double()
    if len(index := where_true(~separable)):
        rows, stiffness = rows_at(scaled.rows, index), point.stiffness[index].double()
        factor = cholesky(weighted_gram(rows_at(rounded, index), stiffness))
        z[index] = _balance(rows, z[index], stiffness, factor)
    return _judge(Z, w, separable, z / scaled.lengths, tol)


def _judge(Z: Tensor, w: Tensor, separable: Tensor, z: Tensor, tol: float) -> Separability:
    dual = z / z.sum(-1, keepdim=True)
    balanced = ~separable & balances(Z, dual, tol)
    w = w / margins(Z, w).amin(-1, keepdim=True)
    return Separability(
        separable,
        separable | balanced,
        w.masked_fill(~separable[:, None], torch.nan),
        dual.masked_fill(~balanced[:, None], torch.nan),
    )


def _follow(Z: Tensor, *, early: bool, limit: int) -> _Point:
    ones = torch.ones_like(Z[..., 0])
    start = _Point(torch.zeros_like(Z[:, 0]), ones, ones, ones)
    advance = partial(_advance, early=early)
    return _Point(*iterate(Z, start, advance, limit=limit, keep=("w", "x", "z", "stiffness")))


def _advance(Z: Tensor, point: _Point, *, early: bool) -> tuple[_Point, Tensor]:
    w, x, z = point.w, point.x, point.z
    system = Margins(Z, w, x, z, Z.new_zeros(()), 0)
    d, step = mehrotra(x, z, system.direction)
    found = ((x + d.x).amin(-1) > 0) | ((z + d.z).amin(-1) > 0) if early else step[:, 0] > 1
    step = step.masked_fill(found[:, None], 1)
    x, z = torch.addcmul(x, step, d.x), torch.addcmul(z, step, d.z)
    exhausted = ~(dot(x, z)[:, 0] > 10 * torch.finfo(Z.dtype).eps * Z.shape[1])
    return _Point(torch.addcmul(w, step, d.w), x, z, system.walls.stiffness), found | exhausted


def _balance(Z: Tensor, z: Tensor, stiffness: Tensor, factor: Tensor) -> Tensor:
    """Project z onto Z^T z = 0, moving each entry in proportion to its stiffness."""
    for _ in range(12):
        change = stiffness * margins(Z, solve(factor, combine(z, Z)))
        z = z - change
        if not (norm(change) > 1e-13 * norm(z)).any():
            break
    return z


def _partition(scaled: _Equilibrated) -> tuple[Tensor, Tensor]:
    """Goldman and Tucker's pair: z is zero on the rows that w separates, and Z w on the rest."""
    Z = scaled.rows
    point = _follow(Z, early=False, limit=100)
    z = point.z * (point.z > point.x)
    factor = cholesky(weighted_gram(Z, z))
    w = point.w
    for _ in range(3):
        w = w - solve(factor, combine(z * margins(Z, w), Z))
    return w, _balance(Z, z, z, factor)


def _decide_by_partition(Z: Tensor, tol: float) -> Separability:
    scaled = _Equilibrated(Z)
    w, z = _partition(scaled)
    w = scaled.lift(w)
    return _judge(Z, w, separates(Z, w), z / scaled.lengths, tol)


def contradiction(Z: Tensor, needed: Tensor) -> Tensor:
    """A dual with Z^T dual = 0 and <dual, needed> > 0, so that no w has Z w = needed. Or NaN."""
    scaled = _Equilibrated(Z)
    z, factor = needed / scaled.lengths, cholesky(gram(scaled.rows))
    z = _balance(scaled.rows, z, torch.ones_like(z), factor)
    dual = z * (z.abs() > 1e-14 * norm(z)) / scaled.lengths
    dual = dual / dual.abs().sum(-1, keepdim=True)
    positive = dot(dual, needed) > WITNESS_TOL * dot(dual.abs(), needed.abs())
    return dual.masked_fill(~(positive & cancels(Z, dual)[:, None]), torch.nan)


def quasi_separation(Z: Tensor) -> tuple[Tensor, Tensor]:
    """Whether some w gives some margins that are positive and the rest zero, and that w."""
    scaled = _Equilibrated(Z)
    w, _ = _partition(scaled)
    cosines = margins(scaled.rows, w) / norm(w)
    return (cosines.amin(-1) >= -WITNESS_TOL) & (cosines.amax(-1) > 1e-6), scaled.lift(w)
