"""What the calls and operations of a rewritten check do, so that it computes in balls.

The user's own functions are rewritten in turn, and known functions are evaluated in balls. Any
other is left to `float_calls`.
"""

import functools
import math
import operator
import sys
from collections.abc import Iterator
from fractions import Fraction
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from scipy import special

from hdverify.arithmetic.ball_numbers import (
    FLOATS,
    OPERATIONS,
    Ball,
    TooCostly,
    apply,
    as_balls,
    as_typed,
    current,
)
from hdverify.arithmetic.float_calls import (
    DATA,
    Function,
    has_floats,
    in_floats,
    is_large,
    lowered,
    on_large_arrays,
)
from hdverify.arithmetic.rewriting import rewritten
from hdverify.errors import is_users

_REALS = (*FLOATS, int, np.integer)
_EXACT = (*_REALS, Fraction)
_UNCHANGED = (
    "builtins",
    "itertools",
    "functools",
    "operator",
    "collections",
    "dataclasses",
    "copy",
)
_TAKE_BALLS = (
    "hdverify.claims.comparisons",
    "hdverify.claims.evidence",
    "hdverify.claims.settling",
)

literal = as_typed


def operand(divisor: bool, value: Any) -> Any:
    if isinstance(value, list | tuple | dict) or is_large(value):
        return value
    return as_balls(value, _REALS if divisor else FLOATS)


def operate(name: str, left: Any, right: Any) -> Any:
    current.get().spend(1)
    function = getattr(operator, name)
    if isinstance(left, str):
        return left % lowered(right) if name == "mod" else function(left, right)
    if is_large(left) or is_large(right):
        return on_large_arrays(function, left, right)
    left, right = operand(False, left), operand(name == "truediv", right)
    try:
        result = function(left, right)
    except TypeError:  # a ball has met a tensor or a complex number
        result = in_floats(function, (left, right), {})
    if name in ("add", "sub") and (hasattr(result, "detach") or np.iscomplexobj(result)):
        raise TypeError("tensors and complex numbers may cancel unseen")
    if has_floats(result):
        return function(operand(True, left), right)
    return _without_overflow(function, (left, right), result)


def _without_overflow(function: Function, arguments: Any, result: Any) -> Any:
    """numpy's whole numbers wrap around, and Python's do not."""
    if not (isinstance(result, np.ndarray | np.integer) and result.dtype.kind == "i"):
        return result
    exact = function(*(np.asarray(x).astype(object) for x in arguments))
    return result if np.array_equal(exact, result) else exact


def callee(function: Any) -> Function:
    """What to call in place of `function`."""
    if isinstance(function, functools.partial):
        return functools.partial(callee(function.func), *function.args, **function.keywords)
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    home = getattr(function, "__module__", None)
    if owner is not None and not isinstance(owner, ModuleType | type):
        home = type(owner).__module__
    home = home or type(function).__module__
    if isinstance(function, FunctionType | MethodType) and (
        is_users(function.__code__.co_filename) or home == "hdverify.special"
    ):
        return in_balls(function)
    if hasattr(function, "cache_info") and is_users(function.__wrapped__.__code__.co_filename):
        return in_balls(function.__wrapped__)
    if _is_users_class(type(function)):
        return callee(function.__call__)
    if isinstance(function, type | BuiltinFunctionType | FunctionType) and function in _BUILTINS:
        return _BUILTINS[function]
    if getattr(owner, "name", None) == "norm" and f"norm.{name}" in OPERATIONS:
        return functools.partial(_known, function, f"norm.{name}")
    if (isinstance(function, np.ufunc) or home == "math") and name in OPERATIONS:
        return functools.partial(_known, function, name)
    if home.startswith("hdverify.trials"):
        raise TooCostly  # a simulation is never repeated
    if home.lstrip("_").startswith(_UNCHANGED) or home in _TAKE_BALLS or _is_users_class(function):
        return function
    if isinstance(owner, np.ndarray) and name not in ("sort", "fill"):
        return functools.partial(_numpy, getattr(np.ndarray, name), owner)
    if home.startswith("numpy") and not home.startswith("numpy.random"):
        return functools.partial(_numpy, function)
    return lambda *arguments, **options: in_floats(function, arguments, options, home)


def in_balls(function: Any) -> Function:
    """One of the user's functions, as it runs in balls."""
    if isinstance(function, functools.partial):
        return functools.partial(in_balls(function.func), *function.args, **function.keywords)
    if isinstance(function, MethodType):
        return MethodType(in_balls(function.__func__), function.__self__)
    if isinstance(function, FunctionType) and (
        hooked := rewritten(function, sys.modules[__name__])
    ):
        return hooked
    current.get().rewritten = False  # so that 1/n is exact, whole numbers too must be balls
    return lambda *arguments, **options: function(
        *(as_balls(x, _REALS) for x in arguments), **as_balls(options, _REALS)
    )


def _is_users_class(function: Any) -> bool:
    module = sys.modules.get(function.__module__) if isinstance(function, type) else None
    return is_users(getattr(module, "__file__", None) or np.__file__)


def _known(function: Function, name: str, /, *arguments: Any, **options: Any) -> Any:
    if not isinstance(function, np.ufunc) and name in ("floor", "ceil"):
        return function(*as_balls(arguments))
    if any(map(is_large, arguments)) and not options:
        return on_large_arrays(function, *arguments)
    if options or (name.startswith("norm.") and len(arguments) > 1):
        return in_floats(function, arguments, options, "scipy.special")
    if isinstance(function, np.ufunc) and all(np.asarray(x).dtype.kind in "biu" for x in arguments):
        result = function(*arguments)
        if not has_floats(result):
            return _without_overflow(function, arguments, result)
    return apply(name, *arguments)


def _numpy(function: Function, /, *arguments: Any, **options: Any) -> Any:
    """Much of numpy works on arrays of objects."""
    name = getattr(function, "__name__", "")
    arguments = tuple(list(x) if isinstance(x, Iterator) else x for x in arguments)
    lengths = (x for x in arguments[2:3] if name == "linspace" and isinstance(x, int))
    if name in DATA or any(map(is_large, arguments)) or sum(lengths) > current.get().largest:
        return in_floats(function, arguments, options)
    kept = {key: x for key, x in options.items() if x is not float and x is not np.float64}
    try:
        result = function(*as_balls(arguments), **as_balls(kept))
        if arguments and (has_floats(result) or len(kept) < len(options)):
            result = function(as_balls(arguments[0], _REALS), *as_balls(arguments[1:]), **kept)
        if name in ("prod", "cumprod", "dot") and not options:
            result = _without_overflow(function, arguments, result)
        if not has_floats(result):
            return result[()] if isinstance(result, np.ndarray) and not result.shape else result
    except (TypeError, AttributeError):
        pass
    return in_floats(function, arguments, options)


def _extreme(builtin: Function, name: str) -> Function:
    """max or min, which need no branch."""

    def extreme(*arguments: Any, **options: Any) -> Any:
        items = as_balls(list(arguments[0] if len(arguments) == 1 else arguments))
        if options or not any(isinstance(x, Ball) for x in items):
            return builtin(items, **options)
        return functools.reduce(functools.partial(apply, name), items)

    return extreme


def _sum(terms: Any, start: Any = 0) -> Any:
    return functools.reduce(functools.partial(operate, "add"), terms, start)


def _logsumexp(terms: Any, **options: Any) -> Any:
    return apply("log", np.sum(apply("exp", terms), **options))


def _float(x: Any) -> Any:
    if isinstance(x, (Ball, str, *_EXACT)):
        return as_balls(float(x) if isinstance(x, str) else x, _EXACT)
    return in_floats(float, (x,), {})


_BUILTINS: dict[Any, Function] = {
    Fraction: lambda *x: x[0] if isinstance(x[0], Ball) else Fraction(*x),
    float: _float,
    np.float64: _float,
    int: lambda x, *base: (
        (math.floor(x) if x >= 0 else math.ceil(x)) if isinstance(x, Ball) else int(x, *base)
    ),
    isinstance: lambda x, kinds: isinstance(0.0 if isinstance(x, Ball) else x, kinds),
    map: lambda function, *items: map(callee(function), *items),
    max: _extreme(max, "maximum"),
    min: _extreme(min, "minimum"),
    pow: lambda x, y, *modulus: pow(x, y, *modulus) if modulus else operate("pow", x, y),
    special.logsumexp: _logsumexp,
    sum: _sum,
    math.fsum: _sum,
    math.prod: lambda terms, start=1: math.prod(as_balls(list(terms)), start=start),
}
