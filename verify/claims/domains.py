"""The domains of a Python claim's variables. Those of numbers are the ranges of formulas."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from flint import fmpq

from hdverify.language.ranges import Range, read_number


class Interval(Range):
    """A range whose values a check receives as floats, or as ints if it is whole."""

    def __contains__(self, x: Any) -> bool:
        if isinstance(x, int) or (isinstance(x, float) and math.isfinite(x) and not self.whole):
            x = read_number(x + 0)
        return isinstance(x, fmpq) and super().__contains__(x)


@dataclass(frozen=True)
class Choices:
    options: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return value in self.options

    def __str__(self) -> str:
        return "{" + ", ".join(map(str, self.options)) + "}"


def reals(low: float, high: float) -> Range:
    """The numbers from `low` to `high`, either of which may be infinite."""
    return _interval(low, high, whole=False)


def integers(low: float, high: float) -> Range:
    """The whole numbers from `low` to `high`, either of which may be infinite."""
    return _interval(low, high, whole=True)


def choices(*options: Any) -> Choices:
    """One of these numbers or strings."""
    if not options:
        raise ValueError("choices needs at least one option")
    return Choices(options)


def _interval(low: Any, high: Any, *, whole: bool) -> Range:
    if not (isinstance(low, Real) and isinstance(high, Real) and low < high):
        raise ValueError(f"a range needs two numbers in order, not {low!r:.40} and {high!r:.40}")
    return Interval.read((low, high) if whole else (float(low), float(high)), whole=whole)
