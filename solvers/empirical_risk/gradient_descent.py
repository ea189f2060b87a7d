"""Gradient descent on the logistic loss: Section 2.3 of Deng, Kammoun and Thrampoulidis."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor

from hdverify.solvers.core.batching import solve_in_groups
from hdverify.solvers.core.certificates import margin_gap
from hdverify.solvers.core.inputs import Array, count, positive, tolerance
from hdverify.solvers.core.linalg import TINY, combine, gram, margins, norm
from hdverify.solvers.core.results import DescentFit, Status
from hdverify.solvers.core.samples import Samples
from hdverify.solvers.empirical_risk.fitting import certified_fit
from hdverify.solvers.empirical_risk.losses import LogisticLoss
from hdverify.solvers.empirical_risk.matrix_free import LazyObjective, certified_by_products
from hdverify.solvers.empirical_risk.objective import Objective
from hdverify.solvers.lazy.matrix import LazyMatrix
from hdverify.solvers.lazy.samples import LazySamples

_LOSS = LogisticLoss()


def gradient_descent(
    X: Array | LazyMatrix,
    y: Array,
    *,
    steps: int,
    step: Literal["fixed", "normalised"] = "fixed",
    step_size: float | None = None,
    record: Sequence[int] | None = None,
    tol: float = 1e-6,
) -> DescentFit:
    """The `DescentFit` after exactly `steps` steps from zero on the mean logistic loss R.

    `solved` means that the last iterate passes the certificate of `logistic_ml` at `tol`, so it is
    never true for separable data. If the last iterate separates, the status is SEPARABLE, and `gap`
    is the duality gap of its direction as a hard-margin SVM. That bounds the squared sine of its
    angle to the max-margin direction.

    step: a "fixed" step is `step_size` times the gradient, and a "normalised" one is divided by
        R(w) as well.
    step_size: by default 4 n / |X|_2^2 for fixed steps. For normalised ones it is 1 / max |x_i|^2,
        for which R falls at every step, but which is cautious in high dimension.
    record: the numbers of the iterates to keep in `path`, 0 being the start.
    """
    steps = count(steps, "steps")
    if step not in ("fixed", "normalised"):
        raise ValueError(f"step must be 'fixed' or 'normalised', not {step!r}")
    if step_size is not None:
        step_size = positive(step_size, "step_size")
    numbers = [] if record is None else [count(k, "each entry of record") for k in record]
    if max(numbers, default=0) > steps:
        raise ValueError(f"record asks for iterate {max(numbers)}, but there are {steps} steps")
    tol, normalised = tolerance(tol), step == "normalised"

    def descend(group: Samples) -> DescentFit:
        Z, scale = group.matrix, group.scale
        rate = step_size * scale * scale if step_size else _safe_rate(group.Z, normalised)
        w = torch.zeros_like(group.columns)
        kept = dict.fromkeys(numbers, w)
        for k in range(1, steps + 1):
            w = torch.addcmul(w, rate, combine(_pull(margins(Z, w), normalised), Z))
            if k in kept:
                kept[k] = w
        path = torch.stack([*(kept[k] for k in numbers), w], 1)[:, :-1]

        if isinstance(group, LazySamples):
            fit = certified_by_products(Z, LazyObjective.of(group, _LOSS, tol), w, None)
        else:
            fit = certified_fit(Z, Objective.of(group, _LOSS, tol), w)
        as_svm = margin_gap(Z, w, _pull(margins(Z, w), True))
        gap = torch.where(fit.status == Status.SEPARABLE, as_svm, fit.gap)
        return DescentFit(
            w / scale, fit.status, gap, fit.objective, fit.dual, path / scale[..., None]
        )

    if isinstance(X, LazyMatrix):
        if step_size is None:
            raise ValueError("a lazy matrix needs a step_size: the default depends on its entries")
        lazy = LazySamples(X, y, None, intercept=False, regression=False)
        return lazy.shaped(lazy.restore(descend(lazy)))
    return solve_in_groups(X, y, descend, extra_outputs=len(numbers))


def _safe_rate(Z: Tensor, normalised: bool) -> Tensor:
    n, p = Z.shape[1:]
    if normalised:
        smoothness = norm(Z).amax(1).square()
    else:
        smoothness = torch.linalg.eigvalsh(gram(Z if n >= p else Z.mT))[:, -1:] / (4 * n)
    return 1 / smoothness.clamp(min=TINY)


def _pull(t: Tensor, normalised: bool) -> Tensor:
    """Each sample's weight in minus the gradient of R, or of log R."""
    if not normalised:
        return torch.sigmoid(-t) / t.shape[-1]
    # Beyond 40 the loss and its slope are both exp(-t) to the last digit, so a common shift
    # cancels in their ratio and keeps them from underflowing.
    t = t - (t.amin(-1, keepdim=True) - 40).clamp(min=0)
    return torch.sigmoid(-t) / _LOSS.value(t).sum(-1, keepdim=True)
