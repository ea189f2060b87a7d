"""Functions for floats, numpy arrays and torch tensors alike, which generated code calls too.

`exp`, `expm1`, `log`, `log1p`, `sqrt`, `erf`, `erfc` and `sigmoid` act entry by entry, as those of
numpy and scipy do. `owens_t` is scipy's, and takes no tensor. `pi` and `inf` are floats.
"""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

Array = Any  # a float, a numpy array or a torch tensor
pi, inf = math.pi, math.inf
owens_t = special.owens_t


def _either(for_numpy: Callable[..., Array], method: str) -> Callable[[Array], Array]:
    return lambda x: getattr(x, method)() if _is_tensor(x) else for_numpy(x)


def _is_tensor(x: Array) -> bool:
    return hasattr(x, "new_full")


exp = _either(np.exp, "exp")
expm1 = _either(np.expm1, "expm1")
log = _either(np.log, "log")
log1p = _either(np.log1p, "log1p")
sqrt = _either(np.sqrt, "sqrt")
erf = _either(special.erf, "erf")
erfc = _either(special.erfc, "erfc")
sigmoid = _either(special.expit, "sigmoid")


def phi(x: Array) -> Array:
    """The standard normal density at x."""
    return exp(-0.5 * x * x) / math.sqrt(2 * pi)


def Q(x: Array) -> Array:
    """The standard normal tail P(G > x), with its relative accuracy kept far out."""
    return erfc(x / math.sqrt(2)) / 2  # torch's ndtr cancels in the tail


def log_Q(x: Array) -> Array:
    """log(Q(x)), even where Q(x) underflows."""
    return _special(x).log_ndtr(-x)


def hazard(x: Array) -> Array:
    """phi(x) / Q(x), even where both underflow."""
    return math.sqrt(2 / pi) / _special(x).erfcx(x / math.sqrt(2))


def _special(x: Array) -> Any:
    return sys.modules["torch"].special if _is_tensor(x) else special


def softplus(x: Array) -> Array:
    """log(1 + exp(x)), without overflow."""
    return x.logaddexp(x.new_zeros(())) if _is_tensor(x) else np.logaddexp(x, 0)


def constant(value: float, like: Array) -> Array:
    """An array or tensor of the shape of `like`, filled with `value`."""
    return like.new_full(like.shape, value) if _is_tensor(like) else np.full(np.shape(like), value)


def where(condition: Array, then: Array, otherwise: Array) -> Array:
    """`then` where the `condition` holds, and `otherwise` elsewhere."""
    if _is_tensor(then):
        return then.where(condition, otherwise)
    return np.where(condition, then, otherwise)
