"""What the solvers return."""

from dataclasses import dataclass, field
from enum import IntEnum

import torch
from torch import Tensor


class Status(IntEnum):
    """The outcome of one instance. Each code but NOT_CONVERGED rests on a checked certificate."""

    SOLVED = 0
    SEPARABLE = 1
    """No minimiser exists: `weights` gives every sample a positive margin."""
    QUASI_SEPARABLE = 2
    """No minimiser exists: `weights` gives some samples a positive margin and the rest zero."""
    NOT_SEPARABLE = 3
    """The constraints cannot be met: `dual` is a convex combination of signed rows that is zero."""
    NOT_CONVERGED = 4
    """Nothing was certified."""
    INFEASIBLE = 5
    """No weights interpolate: `dual` combines the equations into 0 = a positive number."""


@dataclass(frozen=True)
class Fit:
    """One fit for each instance of a batch. Every field starts with the batch axes of X."""

    weights: Tensor
    status: Tensor
    gap: Tensor
    """The certificate's relative error: at most `tol` where solved."""
    objective: Tensor
    dual: Tensor
    """One multiplier a sample. Each solver's docstring says how it is scaled."""
    intercept: Tensor = field(default=None, kw_only=True)  # type: ignore[assignment]
    """0 without one. Within the solvers it is the last weight, and this field is empty."""

    @property
    def solved(self) -> Tensor:
        return self.status == Status.SOLVED


@dataclass(frozen=True)
class DescentFit(Fit):
    """A fit with the iterates on the way to it."""

    path: Tensor
    """Shape (..., len(record), p)."""


@dataclass(frozen=True)
class Separability:
    """Gordan's alternative for each instance. A witness that does not apply holds NaN."""

    separable: Tensor
    solved: Tensor
    """Whether one of the two witnesses was certified. If not, `separable` says nothing."""
    weights: Tensor
    """Where separable: weights whose smallest margin is 1."""
    dual: Tensor
    """Where not: a convex combination of the signed rows that is zero."""
    intercept: Tensor = field(default=None, kw_only=True)  # type: ignore[assignment]


def status_of(gap: Tensor, tol: float) -> Tensor:
    """SOLVED where the certificate meets the tolerance, which NaN never does."""
    return torch.where(gap <= tol, Status.SOLVED, Status.NOT_CONVERGED)
