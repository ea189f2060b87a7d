"""Errors that every layer shares."""

import contextlib
import difflib
import linecache
import math
import os
import reprlib
import sysconfig
import traceback
from collections.abc import Collection, Iterable
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FRAMES = 4  # of the user's own, that an error shows


class Refusal(ValueError):
    """A `ValueError`: the input is valid, but the answer cannot be had to the promised accuracy."""


@cache
def is_users(file: str) -> bool:
    """Whether this source file holds claims or their helpers, and not the engine or a library."""
    path, engine = Path(file).resolve(), Path(__file__).resolve().parent
    if path.is_relative_to(engine) or path.is_relative_to(engine.with_name("solvers")):
        return path.is_relative_to(engine / "properties")
    installed = {"site-packages", "dist-packages"} & set(path.parts) or path.suffix == ".pyx"
    python = file.startswith("<frozen") or path.is_relative_to(sysconfig.get_path("stdlib"))
    return not (installed or python)


def explain(error: BaseException) -> str:
    """The error, after the lines of the user's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    shown = [frame for frame in frames if is_users(frame.filename)][-FRAMES:]
    places = (place(frame.filename, frame.lineno or 0) for frame in shown)
    return "".join([*places, *traceback.format_exception_only(error)])


def place(file: str, line: int) -> str:
    """A file's name and a line's number, and that line."""
    source = linecache.getline(file, line).strip()
    return f"{file.removeprefix(f'{Path.cwd()}{os.sep}')}:{line}\n" + (source and f"    {source}\n")


def unknown(kind: str, name: str, known: Iterable[str]) -> ValueError:
    """The error for a name that does not exist, with the nearest one that does."""
    known = list(known)
    text = isinstance(name, str)
    if text and (nearest := difflib.get_close_matches(name, known, n=1)):
        return ValueError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    choices = f"; choose from {', '.join(known)}" if 0 < len(known) <= 12 else ""
    return ValueError(f"unknown {kind} {repr(name) if text else shown(name)}{choices}")


def require_real(name: str, value: object, *, least: float | None = None) -> float:
    """`value` as a finite float: at least `least`, or else positive."""
    number = _finite(value)
    if number > 0 if least is None else number >= least:
        return number
    wanted = "a positive, finite number" if least is None else f"finite and at least {least:g}"
    raise ValueError(f"{name} must be {wanted}, not {shown(value)}")


def require_between(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float in this closed range."""
    if low <= (number := _finite(value)) <= high:
        return number
    raise ValueError(f"{name} must be from {low:g} to {high:g}, not {shown(value)}")


def require_number(name: str, value: Any) -> float:
    """`value` as a float, finite or not. It may also come as a 0-d array, or from sympy."""
    if not isinstance(value, str | bytes | complex):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return float(value)
    raise ValueError(f"{name} must be a real number, not {shown(value)}")


def require_kind(kind: Any, /, **values: object) -> None:
    """Each of these arguments is an instance of `kind`, a class or a union."""
    for name, value in values.items():
        if not isinstance(value, kind):
            wanted = " or ".join(option.__name__ for option in get_args(kind) or [kind])
            raise TypeError(f"{name} must be of type {wanted}, not {shown(value)}")


def require_choice(kind: str, name: Any, known: Collection[str]) -> None:
    if not (isinstance(name, str) and name in known):
        raise unknown(kind, name, known)


def _finite(value: object) -> float:
    """A real number as a float. NaN for anything else, and for what no float can hold."""
    if isinstance(value, Real) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            return float(value) if math.isfinite(value) else math.nan
    return math.nan


def require_array(name: str, values: object) -> "NDArray[np.float64]":
    """`values` as a new array of finite floats."""
    import numpy as np

    with contextlib.suppress(TypeError, ValueError, OverflowError):
        array = np.asarray(values)
        numeric = array.dtype.kind in "biufO" and not np.ma.is_masked(values)
        if numeric and np.isfinite(array := array.astype(float)).all():
            return array
    raise ValueError(f"{name} must hold finite real numbers, not {shown(values)}")


class _Short(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:  # Python refuses to print the longest
        huge = x.bit_length() > 1024
        return "a number too large for a float" if huge else super().repr_int(x, level)


def shown(value: object) -> str:
    """A value for an error's message, cut short."""
    return _Short().repr(value)


def require_whole(name: str, value: object, *, least: int = 1) -> int:
    """`value` as an int of at least `least`, and within the range of floats."""
    if isinstance(value, Integral) and math.isfinite(_finite(value)) and int(value) >= least:
        return int(value)
    raise ValueError(f"{name} must be a whole number of at least {least}, not {shown(value)}")


def require_text(kind: str, value: object) -> None:
    if not isinstance(value, str):
        raise ValueError(f"a {kind} is a name or a formula, not {shown(value)}")
