"""The ranges that a search draws from.

Each maps [0, 1] onto its values, so the search can visit corners and minimise the slack as
well as sample. Values are short decimals, which keeps counterexamples easy to read and type.
"""

import decimal
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

BITS = 10
STEPS = 2**BITS - 1  # positions that sampling distinguishes; minimisation goes between them


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    whole: bool

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"a range needs finite ends in order, not {self.low} and {self.high}")

    @property
    def logarithmic(self) -> bool:
        return self.low > 0 and self.high >= 20 * self.low

    def position(self, value: float) -> float:
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def value(self, position: float, resolution: float = 0.5 / STEPS) -> float:
        """The shortest decimal whose position is within `resolution` of the one given."""
        if self.logarithmic:
            exact = self.low * (self.high / self.low) ** position
        else:
            exact = self.low + (self.high - self.low) * position
        exact = self.low if position <= 0 else self.high if position >= 1 else exact
        if self.whole:
            return round(exact)
        if 0 < position < 1:
            for short in (0.0, *(float(f"{exact:.{digits}g}") for digits in range(1, 16))):
                if short in self and abs(self.position(short) - position) <= resolution:
                    return short
        return float(exact)

    def rounder(self, value: float) -> Iterator[float]:
        """Values on both sides of this one with fewer digits, the shortest first."""
        for digits, rounding in itertools.product(
            (1, 2, 3), (decimal.ROUND_UP, decimal.ROUND_DOWN)
        ):
            short = type(value)(decimal.Context(digits, rounding).create_decimal(repr(value)))
            if short == value:
                return
            if short in self:
                yield short

    def __contains__(self, value: Any) -> bool:
        kinds = int if self.whole else int | float
        return isinstance(value, kinds) and self.low <= value <= self.high

    def __str__(self) -> str:
        return f"{'whole numbers ' if self.whole else ''}[{self.low:g}, {self.high:g}]"


@dataclass(frozen=True)
class Choices:
    options: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return value in self.options

    def __str__(self) -> str:
        return "{" + ", ".join(map(str, self.options)) + "}"


def reals(low: float, high: float) -> Interval:
    """Numbers from `low` to `high`, spread over the magnitudes if those differ twentyfold."""
    return Interval(low, high, whole=False)


def integers(low: int, high: int) -> Interval:
    """Whole numbers from `low` to `high`, spread like `reals`."""
    return Interval(low, high, whole=True)


def choices(*options: Any) -> Choices:
    """One of these numbers or strings."""
    if not 1 <= len(options) <= STEPS:
        raise ValueError(f"choices needs from 1 to {STEPS} options")
    return Choices(options)
