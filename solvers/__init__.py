"""Batched, certified solvers for linear classifiers without an intercept.

X has shape (..., n, p) and y has shape (..., n), with labels in {-1, +1} or {0, 1}. Both may be
numpy arrays or tensors, and are left unchanged. Results are float64 tensors on the device of X.
"""

from hdverify.solvers.descent import gradient_descent
from hdverify.solvers.empirical_risk import logistic_ml, minimize_loss
from hdverify.solvers.hard_margin import hard_margin_svm
from hdverify.solvers.losses import HingeLoss, LogisticLoss, Loss
from hdverify.solvers.memory import require_memory
from hdverify.solvers.projections import project_l1_ball, project_l1l2_ball
from hdverify.solvers.results import DescentFit, Fit, Separability, Status
from hdverify.solvers.separation import separability
from hdverify.solvers.sparse_svm import l1_svm, l1l2_svm, l2_svm, one_bit_cs

__all__ = [
    "DescentFit",
    "Fit",
    "HingeLoss",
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
]
