"""Checks of the arguments that the solvers share."""

import math
import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from hdverify.errors import require_real, require_whole, shown
from hdverify.solvers.core.memory import require_memory

Array = Tensor | ArrayLike

_NUMBERS = (Real, Decimal, np.bool_)


def as_real_tensor(values: Array, name: str) -> Tensor:
    """View `values` as a dense tensor, without a copy where torch allows one. Never write to it."""
    values = _unwrapped(values, name)
    if isinstance(values, Tensor):
        if values.is_complex():
            raise ValueError(f"{name} must hold real numbers, not {values.dtype}")
        return values
    try:
        array = np.asarray(values)
        if array.dtype == object and _only_numbers(array.flat):
            array = array.astype(np.float64)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} is not an array of floats: {error}") from None
    if array.dtype.kind not in "biuf":
        others = (x for x in array.flat if not isinstance(x, _NUMBERS))
        found = next(others, array.dtype) if array.dtype == object else array.dtype
        text = isinstance(found, str) or array.dtype.kind in "SUT"
        raise ValueError(f"{name} must hold real numbers, not {'text' if text else shown(found)}")
    # torch shares no reversed, packed or foreign-endian memory, and has no long double.
    uneven = any(stride < 0 or stride % array.itemsize for stride in array.strides)
    if uneven or not array.dtype.isnative or array.itemsize > 8:
        array = array.astype(np.float64, order="C")
    # Unlike from_numpy, DLPack takes read-only arrays.
    return torch.from_dlpack(array)


def _unwrapped(values: Any, name: str) -> Any:
    """The numbers inside what numpy would misread: masks, sparse storage and data frames."""
    if isinstance(values, list | tuple):
        return values if _only_numbers(values) else [_unwrapped(part, name) for part in values]
    if isinstance(values, torch.masked.MaskedTensor):  # whose mask marks what is present
        masked, values = not values.get_mask().to_dense().all(), values.get_data()
    else:
        masked = np.ma.is_masked(values)
    if masked:
        raise ValueError(f"{name} has masked entries: drop those samples, or fill them in")
    if isinstance(values, Tensor):
        values = values.detach()
        if values.layout == torch.strided:
            return values
        _require_room(values.shape, values.device, name)
        return values.to_dense()
    # Neither library need be imported to know that an object is not one of theirs.
    sparse, pandas = sys.modules.get("scipy.sparse"), sys.modules.get("pandas")
    if sparse and sparse.issparse(values):
        _require_room(values.shape, torch.device("cpu"), name)
        return values.toarray()
    if pandas and isinstance(values, pandas.DataFrame | pandas.Series):
        frame = pandas.DataFrame(values)
        for label in frame.columns[frame.isna().any().to_numpy()]:
            raise ValueError(f"{name} has missing values (NA or NaN) in column {label!r}")
        for label, column in frame.loc[:, [t.kind not in "biuf" for t in frame.dtypes]].items():
            as_real_tensor(column.to_numpy(), f"column {label!r} of {name}")
        return values.to_numpy(dtype=np.float64)
    return values


def _only_numbers(entries: Any) -> bool:
    return all(issubclass(kind, _NUMBERS) for kind in set(map(type, entries)))


def _require_room(shape: tuple[int, ...], device: torch.device, name: str) -> None:
    require_memory(8 * math.prod(shape), device, f"a dense copy of the sparse {name}")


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
    if (y.abs() == 1).all():
        return y
    if not ((y == 1) | (y == 0)).all():
        found = ", ".join(f"{label:g}" for label in y.unique()[:6].tolist())
        raise ValueError(
            f"labels must be binary, in {{-1, +1}} or {{0, 1}}; y holds {found}. "
            "A real-valued y needs minimize_loss with regression=True"
        )
    return 2 * y - 1


def responses(y: Tensor) -> Tensor:
    if not y.isfinite().all():
        raise ValueError("y holds NaN or infinite values")
    return y.double()


def sample_costs(
    y: Array, sample_weights: Array | None, class_weights: Array | None, regression: bool
) -> Tensor | None:
    """Each sample's weight times that of its class, with the shape of y."""
    if sample_weights is None and class_weights is None:
        return None
    y = as_real_tensor(y, "y")
    require_memory(32 * y.numel(), y.device, f"weighing y of shape {(*y.shape,)}")
    costs = torch.ones_like(y, dtype=torch.float64)
    if sample_weights is not None:
        given = _weights(sample_weights, "sample_weights").to(y.device)
        if given.shape not in (y.shape, y.shape[-1:]):
            raise ValueError(
                f"sample_weights must have the shape of y, {(*y.shape,)}, not {(*given.shape,)}"
            )
        costs *= given
    if class_weights is not None:
        if regression:
            raise ValueError("class_weights need classes, and a regression has none")
        if (pair := _weights(class_weights, "class_weights").to(y.device)).shape != (2,):
            raise ValueError(f"class_weights must be a pair, for +1 and -1, not {pair.tolist()}")
        costs *= torch.where(signs(y) > 0, pair[0], pair[1])
    if y.numel() and not (costs > 0).any(-1).all():
        raise ValueError("every sample of an instance has weight 0")
    return costs


def _weights(values: Array, name: str) -> Tensor:
    weights = as_real_tensor(values, name).double()
    if not ((weights >= 0) & (weights <= 1e100)).all():
        raise ValueError(f"{name} must be finite numbers from 0 to 1e100")
    return weights


def flag(value: bool, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r:.80}")
    return bool(value)


def non_negative(value: float, name: str) -> float:
    return require_real(name, value, least=0)


def positive(value: float, name: str) -> float:
    return require_real(name, value)


def tolerance(tol: float) -> float:
    if require_real("tol", tol) >= 1:
        raise ValueError(f"tol is a relative error and must be below 1, not {tol!r}")
    return float(tol)


def count(value: int, name: str) -> int:
    return require_whole(name, value, least=0)
