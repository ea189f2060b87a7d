"""The parts of a check that stay in floats, and the error that their results are given."""

import math
import operator
import warnings
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np
from flint import arb

from hdverify.arithmetic import floats
from hdverify.arithmetic.ball_numbers import (
    FLOATS,
    Ball,
    TooCostly,
    as_balls,
    as_typed,
    current,
    each,
    rough,
)

Function = Callable[..., Any]

SOLVING = 2500  # the operations that a call to a solver or an integrator counts for
DATA = {  # functions whose floats are exact, since any others would do as well
    *("zeros", "ones", "eye", "identity", "zeros_like", "ones_like", "geomspace", "logspace"),
    *("standard_normal", "normal", "uniform", "random", "randn", "rand"),
}


def in_floats(function: Function, arguments: Any, options: Any, home: str = "") -> Any:
    """Call with floats. A second call, with each moved by its error, shows what that error does."""
    given = (arguments, options)
    iterates = any(isinstance(x, FunctionType) for x in (*arguments, *options.values()))
    current.get().spend(SOLVING if iterates or home.startswith(("hdverify", "torch")) else 20)
    first = lowered(given)
    result, failed = _called(function, *first)
    if getattr(function, "__name__", "") in DATA:
        return result if is_large(result) else as_typed(result)
    if "random" in home or is_large(result):  # a second call would draw other numbers
        return result if is_large(result) else as_balls(result)
    values = _floats_in(result)
    if not values:
        return result
    errors = floats.noise(np.array(values)) * (1000 if iterates else 1)
    if home.startswith(("scipy.stats", "scipy.special", "math")) and not iterates:
        errors = np.minimum(errors, floats.ACCURACY * np.abs(values) + 1e-300)  # good in the tails
    else:  # a result near zero may be all that is left of far larger numbers
        inputs = [np.abs(x).max() if is_large(x) else x for x in first[0]]
        sizes = np.abs([1.0, *values, *_floats_in(inputs)])
        errors += (1e-7 if iterates else 1e-12) * sizes[np.isfinite(sizes)].max()
    if first is not given:
        signs = np.random.default_rng(0)
        second = lowered(given, lambda ball: _moved(ball, signs.choice([-1, 1])))
        try:
            errors += 16 * np.abs(np.subtract(_floats_in(_called(function, *second)[0]), values))
        except ValueError:  # moved out of the function's domain
            errors *= 1000
    widths = iter(errors + math.inf if failed else errors)
    return each(lambda x: Ball(rough(x, next(widths))), FLOATS, result)


def _called(function: Function, arguments: Any, options: Any) -> tuple[Any, bool]:
    """The result, and whether scipy warned that it may be wrong, as `quad` does when it fails."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = function(*arguments, **options)
    return result, any(w.category.__module__.startswith("scipy") for w in caught)


def on_large_arrays(function: Function, *arguments: Any) -> Any:
    """The result in floats, if no cancellation has left it less accurate than any other float."""
    given = lowered(arguments)
    result, moved = function(*given), function(*lowered(arguments, lambda x: _moved(x, 1)))
    lost = np.abs(moved - result) if has_floats(result) else 0
    if function in (operator.add, operator.sub) and has_floats(result):
        lost += 1e-14 * np.abs(given[0])
    if np.any(lost > 2 * floats.ACCURACY * np.abs(result)):
        raise TooCostly
    return result


def is_large(value: Any) -> bool:
    """Whether it is an array that this pass cannot afford in balls, and leaves in floats."""
    return isinstance(value, np.ndarray) and value.size > current.get().largest


def _moved(ball: Ball, sign: int) -> float:
    """A float at the edge of the ball. One that is the ball exactly stays where it is."""
    value = ball.nearest()
    if arb(value) == arb(ball.value):
        return value
    return value + sign * (float(arb(ball.value).rad()) + math.ulp(value))


def lowered(value: Any, to_float: Callable[[Ball], float] = Ball.nearest) -> Any:
    """`value` with floats for its balls, also where the functions in it return them."""

    def lower(x: Any) -> Any:
        if isinstance(x, Ball):
            return to_float(x)
        return lambda *arguments: each(to_float, Ball, x(*arguments))

    return each(lower, (Ball, FunctionType), value)


def _floats_in(value: Any) -> list[float]:
    found: list[float] = []
    each(lambda x: found.append(x) or x, FLOATS, value)  # type: ignore[func-returns-value]
    return found


def has_floats(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind == "f"
    return isinstance(value, FLOATS) or (isinstance(value, tuple) and any(map(has_floats, value)))
