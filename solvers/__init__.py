"""Batched, certified solvers for linear classification and regression.

`X` has shape (..., n, p) and `y` has shape (..., n), with labels in {-1, +1} or {0, 1}, or in
regression any real numbers. Both may be numpy arrays or tensors, and are left unchanged. Results
are float64 tensors on the device of X, and a solver returns a `Fit` unless it says otherwise. A fit
is solved once the relative error of its certificate is at most `tol`.

Z is the matrix of signed rows y_i x_i, so Z w holds the margins. `LogisticLoss` and `HingeLoss` are
the losses "logistic" and "hinge" as objects that follow `Loss`.
"""

from hdverify.solvers.core.memory import require_memory
from hdverify.solvers.core.results import DescentFit, Fit, Separability, Status
from hdverify.solvers.empirical_risk.estimators import logistic_ml, minimize_loss, solve
from hdverify.solvers.empirical_risk.gradient_descent import gradient_descent
from hdverify.solvers.empirical_risk.losses import HingeLoss, LogisticLoss, Loss
from hdverify.solvers.lazy.matrix import LazyMatrix
from hdverify.solvers.max_margin.separability import separability
from hdverify.solvers.max_margin.svm import hard_margin_svm
from hdverify.solvers.sparse.estimators import l1_svm, l1l2_svm, l2_svm, one_bit_cs
from hdverify.solvers.sparse.projections import project_l1_ball, project_l1l2_ball

__all__ = [
    "DescentFit",
    "Fit",
    "HingeLoss",
    "LazyMatrix",
    "LogisticLoss",
    "Loss",
    "Separability",
    "Status",
    "gradient_descent",
    "hard_margin_svm",
    "l1_svm",
    "l1l2_svm",
    "l2_svm",
    "logistic_ml",
    "minimize_loss",
    "one_bit_cs",
    "project_l1_ball",
    "project_l1l2_ball",
    "require_memory",
    "separability",
    "solve",
]
