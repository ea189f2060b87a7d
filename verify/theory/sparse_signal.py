"""The classifier, radius and estimator of a sparse problem, as theory and simulation read them."""

import numpy as np
from numpy.typing import ArrayLike

from hdverify.errors import require_between, require_real, unknown
from hdverify.theory.quadrature import Floats

SOLVERS = {"l1": "l1_svm", "l1l2": "l1l2_svm", "one-bit": "one_bit_cs"}
SCALES = (1e-6, 1e6)  # of r and the radius, for the prediction and for tall problems


def read_problem(a: ArrayLike, radius: float | None, estimator: str) -> tuple[Floats, float]:
    """`a` at unit length, and the radius, which defaults to its l1 norm then."""
    signal = np.asarray(a)
    if signal.dtype.kind not in "biuf" or signal.ndim != 1 or not np.isfinite(signal).all():
        raise ValueError("a must be a vector of finite, real numbers")
    if not signal.any():
        raise ValueError("a must have an entry that is not zero")
    if estimator not in SOLVERS:
        raise unknown("estimator", estimator, SOLVERS)
    signal = signal.astype(float)
    signal /= np.abs(signal).max()
    signal /= np.linalg.norm(signal)
    return signal, float(np.abs(signal).sum()) if radius is None else require_real("radius", radius)


def require_scales(r: float, radius: float) -> None:
    require_between("r", r, *SCALES)
    require_between("radius", radius, *SCALES)
