"""The covariance of the features and the direction of the signal, as kinds of coordinate."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify.errors import require_array

MAX_KINDS = 100_000
_RANGES = {"variances": (1e-30, 1e30), "shares": (1e-12, 1)}
_ROUNDING = 1e-6  # allowed in the sum of the shares, and in a covariance's symmetry


@dataclass(frozen=True, init=False, repr=False)
class Coordinates:
    """Independent features of up to 100,000 kinds, for the `coordinates` of a model.

    variances: the variance of each kind.
    signal: each kind's entry of the signal, up to a common factor that the model's `r` sets.
    shares: the share of the p features that is of each kind. They add up to 1, and are equal by
        default.

    Numbers broadcast. For correlated features, use `from_covariance`.
    """

    variances: tuple[float, ...]
    signal: tuple[float, ...]
    shares: tuple[float, ...]
    rotated: bool = field(default=False)

    def __init__(
        self, variances: ArrayLike = 1, signal: ArrayLike = 1, shares: ArrayLike | None = None
    ) -> None:
        given = {"variances": variances, "signal": signal, "shares": shares}
        typed = list(given)[: 2 if shares is None else 3]
        columns = {name: require_array(name, given[name]) for name in typed}
        sizes = {name: x.size for name, x in columns.items() if x.ndim}
        kinds = max(sizes.values(), default=1)
        if any(x.ndim > 1 for x in columns.values()):
            raise ValueError(
                "variances, signal and shares are numbers or flat lists; "
                "for a matrix, use Coordinates.from_covariance"
            )
        if set(sizes.values()) - {1, kinds} or not 1 <= kinds <= MAX_KINDS:
            found = " and ".join(f"{name} has {size:,}" for name, size in sizes.items())
            raise ValueError(f"give one entry for each of 1 to {MAX_KINDS:,} kinds, but {found}")
        columns.setdefault("shares", np.array(1 / kinds))
        v, entries, parts = (np.broadcast_to(columns[name], kinds) for name in given)
        for name, values in (("variances", v), ("shares", parts)):
            low, high = _RANGES[name]
            if values.min() < 0:
                raise ValueError(f"{name} cannot be negative, but one is {values.min():g}")
            if values.max() > high * (1 + _ROUNDING) or (values[values > 0] < low).any():
                raise ValueError(f"{name} must be 0, or from {low:g} to {high:g}")
        if abs(parts.sum() - 1) > _ROUNDING:
            raise ValueError(f"shares must add up to 1, not {parts.sum():.8g}")
        if not entries[(v > 0) & (parts > 0)].any():
            raise ValueError("the signal is zero on every kind that has a variance and a share")
        for name, values in zip(given, (v, entries, parts / parts.sum()), strict=True):
            object.__setattr__(self, name, tuple(values.tolist()))

    @classmethod
    def from_covariance(cls, Sigma: ArrayLike, signal: ArrayLike) -> Self:
        """The kinds of a covariance matrix `Sigma`: its eigenvalues, and `signal` along its axes.

        A lasso is then refused, since it is not invariant under rotation.
        """
        matrix, entries = require_array("the covariance", Sigma), require_array("signal", signal)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
            raise ValueError(f"the covariance must be a square matrix, not of shape {matrix.shape}")
        if (entries := entries.squeeze()).shape not in ((), (len(matrix),)):
            raise ValueError(f"signal needs {len(matrix)} entries, not the shape {entries.shape}")
        if np.abs(matrix - matrix.T).max() > _ROUNDING * np.abs(matrix).max():
            raise ValueError("the covariance is not symmetric")
        variances, axes = np.linalg.eigh((matrix + matrix.T) / 2)
        rounding = len(matrix) * np.finfo(float).eps  # as in numpy's matrix_rank
        if variances[0] < -rounding * variances[-1]:
            raise ValueError(
                f"the covariance is not positive semidefinite: an eigenvalue is {variances[0]:g}"
            )
        along = np.broadcast_to(entries, len(matrix)) @ axes
        null = variances <= rounding * variances[-1]
        variances[null] = 0
        along[null & (np.abs(along) <= rounding**0.5 * np.abs(along).max())] = 0
        kinds = cls(variances, along)
        object.__setattr__(kinds, "rotated", True)
        return kinds

    @cached_property
    def table(self) -> NDArray[np.float64]:
        """The rows (variances, signal, shares), with the signal's largest entry scaled to 1."""
        table = np.array([self.variances, self.signal, self.shares])
        table = table[:, table[2] > 0]
        table[1] /= np.abs(table[1]).max()
        return table

    @property
    def rank(self) -> float:
        """The share of coordinates that vary. The others are zero in every sample."""
        return 1 - float(self.table[2, self.table[0] == 0].sum())

    def __hash__(self) -> int:
        """Of a sample of the kinds, since every cache of the theory asks for it."""
        step = 1 + len(self.shares) // 64
        return hash((self.variances[::step], self.signal[::step], self.shares[::step]))

    def __repr__(self) -> str:
        if self.rotated or len(self.shares) > 8:
            source = " of a covariance" if self.rotated else ""
            return f"Coordinates(<{len(self.shares):,} kinds{source}>)"
        columns = (
            ", ".join(f"{x:g}" for x in c) for c in (self.variances, self.signal, self.shares)
        )
        return "Coordinates(variances=[{}], signal=[{}], shares=[{}])".format(*columns)


ISOTROPIC = Coordinates()
