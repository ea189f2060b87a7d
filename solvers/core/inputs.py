"""Checks of the arguments that the solvers share."""

import math
from numbers import Integral, Real

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

Array = Tensor | ArrayLike


def as_real_tensor(values: Array, name: str) -> Tensor:
    """View `values` as a tensor, without a copy where torch allows one. Never write to it."""
    if isinstance(values, Tensor):
        if values.is_complex():
            raise ValueError(f"{name} must hold real numbers, not {values.dtype}")
        return values.detach()
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    # torch shares neither reversed nor foreign-endian memory, and has no long double.
    if min(array.strides, default=0) < 0 or not array.dtype.isnative or array.itemsize > 8:
        array = array.astype(np.float64, order="C")
    # Unlike from_numpy, DLPack takes read-only arrays.
    return torch.from_dlpack(array)


def check_shapes(X: Tensor, y: Tensor) -> None:
    if X.ndim < 2:
        raise ValueError(f"X must have shape (..., n, p), not {tuple(X.shape)}")
    if y.shape != X.shape[:-1]:
        raise ValueError(
            f"mismatched shapes: X is {tuple(X.shape)}, so y must be {tuple(X.shape[:-1])}, "
            f"not {tuple(y.shape)}"
        )
    if 0 in X.shape[-2:]:
        raise ValueError(f"X needs at least one sample and one feature, not shape {tuple(X.shape)}")


def signs(y: Tensor) -> Tensor:
    """Labels in {-1, +1} or {0, 1} as float64 signs."""
    y = y.double()
    positive = y == 1
    if not ((positive | (y == -1)).all() or (positive | (y == 0)).all()):
        found = ", ".join(f"{label:g}" for label in y.unique()[:6].tolist())
        raise ValueError(f"labels must be binary, in {{-1, +1}} or {{0, 1}}; y holds {found}")
    return 2 * positive.double() - 1


def non_negative(value: float, name: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}")
    return float(value)


def positive(value: float, name: str) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def tolerance(tol: float) -> float:
    if positive(tol, "tol") >= 1:
        raise ValueError(f"tol is a relative error and must be below 1, not {tol!r}")
    return float(tol)


def count(value: int, name: str) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise ValueError(f"{name} must be a whole number of at least 0, not {value!r}")
    return int(value)
