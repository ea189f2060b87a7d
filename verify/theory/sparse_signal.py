"""The classifier, radius and estimator of a sparse problem, as theory and simulation read them."""

import numpy as np
from numpy.typing import ArrayLike

from hdverify.errors import require_array, require_between, require_choice, require_real
from hdverify.theory.quadrature import Floats

SOLVERS = {"l1": "l1_svm", "l1l2": "l1l2_svm", "one-bit": "one_bit_cs"}
SCALES = (1e-6, 1e6)  # of r and the radius


def read_problem(a: ArrayLike, radius: float | None, estimator: str) -> tuple[Floats, float]:
    """`a` at unit length, and the radius, which defaults to its l1 norm then."""
    signal = read_vector(a)
    if not signal.any():
        raise ValueError("a must have an entry that is not zero")
    require_choice("estimator", estimator, SOLVERS)
    signal /= np.abs(signal).max()
    signal /= np.linalg.norm(signal)
    return signal, float(np.abs(signal).sum()) if radius is None else require_real("radius", radius)


def read_vector(a: ArrayLike) -> Floats:
    if (vector := require_array("a", a)).ndim != 1:
        raise ValueError(f"a must be a vector, not an array of shape {vector.shape}")
    return vector


def require_scales(r: float, radius: float) -> None:
    require_between("r", r, *SCALES)
    require_between("radius", radius, *SCALES)
