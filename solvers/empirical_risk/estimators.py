"""Minimise a convex loss and a penalty: (5) of Deng, Kammoun and Thrampoulidis, generalised."""

from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from hdverify.solvers.core.batching import (
    CPU_GROUP_BYTES,
    SPARSE_GROUP_BYTES,
    retry,
    solve_in_groups,
)
from hdverify.solvers.core.inputs import Array, flag, non_negative, sample_costs, tolerance
from hdverify.solvers.core.results import Fit, Status
from hdverify.solvers.core.samples import Samples
from hdverify.solvers.empirical_risk.fitting import fit_constraint, fit_loss
from hdverify.solvers.empirical_risk.losses import (
    Constraint,
    LogisticLoss,
    Loss,
    generated,
    read_loss,
)
from hdverify.solvers.empirical_risk.matrix_free import COMPLETABLE, LazyObjective, fit_by_products
from hdverify.solvers.empirical_risk.objective import Objective
from hdverify.solvers.lazy.matrix import LazyMatrix
from hdverify.solvers.lazy.samples import LazySamples
from hdverify.solvers.max_margin.svm import fit_margin

if TYPE_CHECKING:
    from hdverify.models.problem import Problem


def logistic_ml(
    X: Array | LazyMatrix, y: Array, *, intercept: bool = False, tol: float = 1e-9
) -> Fit:
    """The maximum-likelihood estimate: `minimize_loss` with the logistic loss and no penalty.

    `intercept` says whether to fit one.
    """
    return minimize_loss(X, y, LogisticLoss, intercept=intercept, tol=tol)


def solve(
    problem: "Problem",
    X: Array | LazyMatrix,
    y: Array,
    *,
    sample_weights: Array | None = None,
    tol: float = 1e-9,
) -> Fit:
    """`minimize_loss` with the loss, penalties, intercept and class weights of a `problem`.

    That is an `hv.Problem`. `sample_weights` are passed on.
    """
    from hdverify.models.problem import Problem

    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be an hv.Problem, not {problem!r:.80}")
    return minimize_loss(
        *(X, y, problem.loss),
        ridge=problem.ridge,
        lasso=problem.lasso,
        intercept=problem.intercept,
        sample_weights=sample_weights,
        class_weights=None if problem.class_weights == (1, 1) else problem.class_weights,
        regression=problem.model.regression,
        tol=tol,
    )


def minimize_loss(
    X: Array | LazyMatrix,
    y: Array,
    loss: str | Loss,
    *,
    ridge: float = 0.0,
    lasso: float = 0.0,
    intercept: bool = False,
    sample_weights: Array | None = None,
    class_weights: tuple[float, float] | None = None,
    regression: bool = False,
    tol: float = 1e-9,
) -> Fit:
    """Minimise mean(c_i loss(t_i)) + `ridge` / 2 |w|_2^2 + `lasso` / sqrt(p) |w|_1.

    t is the margin y (X w + b), or in a regression the residual y - X w - b.

    loss: a name, a formula in t, or a `Loss`. "hard-margin" (t >= 1) and "interpolate" (t = 1, or t
        = 0 in a regression) are constraints on the samples of positive weight. Under them the
        penalty is minimised, or |w|_2^2 / 2 if there is none.
    intercept: whether to fit b, which has no penalty. Otherwise it is 0.
    sample_weights: shape (..., n) or (n,). Zeros are allowed.
    class_weights: for the labels +1 and -1. c_i is the product of the two weights, and is not
        normalised.
    regression: whether y is real. The named losses are then "square", "absolute" and "huber".

    `gap` is the largest of the relative KKT residual, duality gap and violation of a constraint.
    `solved` also needs proof that a minimiser exists. For a strictly decreasing loss, the statuses
    SEPARABLE and QUASI_SEPARABLE prove that none does, with `weights` and `intercept` as witness.
    """
    ridge, lasso, tol = non_negative(ridge, "ridge"), non_negative(lasso, "lasso"), tolerance(tol)
    intercept, regression = flag(intercept, "intercept"), flag(regression, "regression")
    code = read_loss(loss, regression)
    costs = sample_costs(y, sample_weights, class_weights, regression)
    constrained = isinstance(code, Constraint)
    autograd = not (constrained or generated(code))
    if constrained and not ridge + lasso:
        ridge = 1.0

    def pose(group: Samples, kind: type[Objective] = Objective) -> Objective:
        n, p = group.matrix.shape[1:]
        count = 1 if constrained else n
        return kind.of(group, code, tol, count * ridge, count * lasso / (p - intercept) ** 0.5)

    if isinstance(X, LazyMatrix):
        lazy = LazySamples(X, y, costs, intercept, regression)
        with torch.inference_mode(not autograd):
            found = lazy.restore(fit_by_products(lazy.matrix, pose(lazy, LazyObjective)))

        def densely(i: Tensor) -> Fit:
            return minimize_loss(
                *(lazy.X.entries(i.tolist()), lazy.y[i], loss),
                ridge=ridge,
                lasso=lasso,
                intercept=intercept,
                sample_weights=None if lazy.weights is None else lazy.weights[i],
                regression=regression,
                tol=min(tol, 1e-9),
            )

        small = X.shape[-2] * X.shape[-1] <= COMPLETABLE
        return lazy.shaped(retry(found, (found.status == Status.NOT_CONVERGED) & small, densely))

    def fit(group: Samples) -> Fit:
        if constrained and not lasso and code.kinks[0][2] == 0:
            found = fit_margin(group.Z, group.scale, tol, intercept)
            dual = torch.where(found.weights[:, :1].isnan(), found.dual, ridge * found.dual)
            return replace(found, objective=ridge * found.objective, dual=dual)
        f, Z = pose(group), group.matrix
        wide = group.fewest <= Z.shape[2]
        found = fit_constraint(group.Z, f) if constrained else fit_loss(Z, f, wide=wide)
        return replace(found, weights=found.weights / group.scale)

    plain = not (lasso or code.kinks)
    usual = CPU_GROUP_BYTES * (2 if plain else 1)  # then the steps read a copy in float32
    return solve_in_groups(
        X,
        y,
        fit,
        intercept=intercept,
        regression=regression,
        weights=costs,
        autograd=autograd,
        view=plain,
        cpu_group_bytes=SPARSE_GROUP_BYTES if lasso and not code.kinks else usual,
    )
