"""The domains of a Python claim's variables. Those of numbers are the ranges of formulas."""

import math
from dataclasses import dataclass
from typing import Any

from hdverify.errors import require_number, shown
from hdverify.language.ranges import Range, read_number


@dataclass(frozen=True)
class Choices:
    options: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return value in self.options

    def __str__(self) -> str:
        return "{" + ", ".join(map(str, self.options)) + "}"


def reals(low: float, high: float) -> Range:
    """A domain for `over`: the floats from `low` to `high`. Either end may be infinite."""
    return Range.read(_ends(low, high), whole=False)


def integers(low: float, high: float) -> Range:
    """A domain for `over`: the ints from `low` to `high`. Either end may be infinite."""
    pairs = zip((low, high), _ends(low, high), strict=True)
    return Range.read([end if isinstance(end, int) else near for end, near in pairs], whole=True)


def choices(*options: Any) -> Choices:
    """A domain for the `over` of a claim: one of `options`, which are numbers or strings."""
    if not options:
        raise ValueError("choices needs at least one option")
    return Choices(options)


def contains(domain: Any, value: Any) -> bool:
    """Whether a check could be given this value. A Hypothesis strategy cannot tell, so yes."""
    if not isinstance(domain, Range):
        return not isinstance(domain, Choices) or value in domain
    kinds = (int,) if domain.whole else (int, float)
    return type(value) in kinds and abs(value) < math.inf and read_number(value) in domain


def _ends(low: Any, high: Any) -> tuple[float, float]:
    ends = require_number("low", low), require_number("high", high)
    if not low < high:
        raise ValueError(f"a range needs low and high in order, not {shown(low)} and {shown(high)}")
    return ends
