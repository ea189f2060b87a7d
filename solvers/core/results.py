"""What the solvers return."""

from dataclasses import dataclass, field
from enum import IntEnum

import torch
from torch import Tensor


class Status(IntEnum):
    """The outcome of one instance. Each code but NOT_CONVERGED rests on a checked certificate.

    SOLVED: the certificate holds, for `weights` and `dual`.
    SEPARABLE: no minimiser exists. The loss is strictly decreasing, and the data are separable
        without a penalty, or by the intercept alone. The weights have Z w > 0.
    QUASI_SEPARABLE: the same, with some margins at zero: Z w >= 0, and not all are zero.
    NOT_SEPARABLE: the hard margin's constraints cannot be met. `dual` >= 0 has the sum 1 and Z'
        dual = 0. The weights are NaN.
    NOT_CONVERGED: nothing was certified. The weights are an iterate, or NaN.
    INFEASIBLE: no weights interpolate, so they are NaN. `dual` has Z' dual = 0 and a positive sum,
        or in a regression X' dual = 0 and <dual, y> > 0.
    """

    SOLVED = 0
    SEPARABLE = 1
    QUASI_SEPARABLE = 2
    NOT_SEPARABLE = 3
    NOT_CONVERGED = 4
    INFEASIBLE = 5


@dataclass(frozen=True)
class Fit:
    """One fit for each instance of a batch. Every field starts with the batch axes of X.

    weights: shape (..., p). They are a solution only where the fit is `solved`.
    intercept: 0 without one.
    status: a `Status` code.
    gap: the certificate's relative error.
    objective: the value of the solver's problem at the weights.
    dual: shape (..., n), one multiplier a sample. For a loss it is -c_i loss'(t_i), so in [0, c_i]
        for the hinge, and Z' dual / n is a subgradient of the penalty. For a constraint Z' dual is
        one. In a regression it is +c_i loss'(t_i), and X stands for Z.
    """

    weights: Tensor
    status: Tensor
    gap: Tensor
    objective: Tensor
    dual: Tensor
    intercept: Tensor = field(default=None, kw_only=True)  # type: ignore[assignment]
    """Within the solvers it is the last weight, and this field is empty."""

    @property
    def solved(self) -> Tensor:
        """Whether the certificate meets the solver's `tol`."""
        return self.status == Status.SOLVED


@dataclass(frozen=True)
class DescentFit(Fit):
    """A `Fit` with the iterates on the way to it: `path` has the shape (..., len(record), p)."""

    path: Tensor


@dataclass(frozen=True)
class Separability:
    """Gordan's alternative for each instance. A witness that does not apply holds NaN.

    separable: whether some rule gives every sample a positive margin.
    solved: whether one of the two witnesses was certified. If not, `separable` says nothing.
    weights, intercept: where separable, a rule whose smallest margin is 1.
    dual: where not, a convex combination of the signed rows that is zero.
    """

    separable: Tensor
    solved: Tensor
    weights: Tensor
    dual: Tensor
    intercept: Tensor = field(default=None, kw_only=True)  # type: ignore[assignment]


def status_of(gap: Tensor, tol: float) -> Tensor:
    """SOLVED where the certificate meets the tolerance, which NaN never does."""
    return torch.where(gap <= tol, Status.SOLVED, Status.NOT_CONVERGED)
