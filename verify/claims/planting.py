"""Errors that the engine plants in a check, to show that the check can catch them.

A planted error is relative, and tightens the right side of every comparison: `at_most(a, b)`
becomes a <= b - error |b|, `at_least(a, b)` becomes a >= b + error |b|, and in an equality or a
limit the right side b becomes b + error |b|. A limit law's distribution function F becomes
F - error F.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction

_planted: ContextVar[Fraction] = ContextVar("planted", default=Fraction(0))


def planted_error() -> Fraction:
    """The relative error that the check now running must put in its bounds: 0 if none."""
    return _planted.get()


def planted_shift(relation: str) -> Fraction:
    """The multiple of its own size by which the right side of this relation moves."""
    return -planted_error() if "<" in relation else planted_error()


@contextmanager
def planting(error: Fraction) -> Iterator[None]:
    """Plant `error` in every comparison that is made inside the block."""
    token = _planted.set(error)
    try:
        yield
    finally:
        _planted.reset(token)
