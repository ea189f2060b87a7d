"""The range of a variable, and the exact rational numbers that are drawn from it."""

import math
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from numbers import Real
from typing import Any

from flint import fmpq

from hdverify.language.functions import fraction
from hdverify.language.reading import Reader
from hdverify.language.syntax import read_expression

Point = dict[str, fmpq]


def read_number(value: Any) -> fmpq:
    """An exact number. A float stands for its shortest decimal, and a string for a fraction."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal | str):
        raise ValueError(f"expected a number, not {value!r:.80}")
    if str(value).strip().lower() == "nan":
        raise ValueError("expected a number, not NaN")
    number = Reader(()).read(read_expression(str(value))).value
    if number is None:
        raise ValueError(f"expected a decimal or a fraction, not {value!r:.80}")
    return number


def rounded(number: fmpq, digits: int) -> fmpq:
    """The nearest decimal with this many significant digits."""
    return fraction(_decimal(number, digits))


def _decimal(number: fmpq, digits: int) -> Decimal:
    return Context(prec=digits).divide(Decimal(int(number.p)), Decimal(int(number.q)))


def written(number: fmpq) -> int | float | str:
    """The number as results.json holds it, which `read_number` turns back without loss."""
    if number.q == 1 and abs(number) < 10**15:
        return int(number.p)
    decimal = _decimal(number, 60)
    if fraction(decimal) != number:
        return str(number)
    if Decimal(repr(float(decimal))) == decimal:
        return float(decimal)
    return f"{decimal.normalize(Context(prec=60)):g}"


def describe(point: Point) -> str:
    return ", ".join(f"{symbol} = {written(value)}" for symbol, value in point.items())


def simplest(low: fmpq, high: fmpq) -> fmpq:
    """The fraction of least height in a closed range, by continued fractions."""
    if low <= 0 <= high:
        return fmpq(0)
    if high < 0:
        return -simplest(-high, -low)
    wholes = []
    while low.ceil() > high:
        wholes.append(low.floor())
        low, high = 1 / (high - wholes[-1]), 1 / (low - wholes[-1])
    number = fmpq(low.ceil())
    for whole in reversed(wholes):
        number = whole + 1 / number
    return number


@dataclass(frozen=True)
class Range:
    """None is an infinite end. An end is open where a hypothesis such as x > 0 excludes it."""

    low: fmpq | None
    high: fmpq | None
    whole: bool = False
    open_low: bool = False
    open_high: bool = False

    @classmethod
    def read(cls, ends: Any, *, whole: bool) -> "Range":
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise ValueError("a range is a pair of numbers, [low, high]")
        infinite = [_infinity(end) for end in ends]
        if infinite[0] > 0 or infinite[1] < 0:
            raise ValueError("a range runs from -inf at the least to inf at the most")
        low, high = (None if i else read_number(end) for i, end in zip(infinite, ends, strict=True))
        if cls(low, high).empty:
            raise ValueError(f"its ends, {ends[0]} and {ends[1]}, are out of order")
        result = cls(None, None, whole).above(low, strict=False).below(high, strict=False)
        if result.empty:
            raise ValueError("it holds no whole number")
        return result

    def above(self, bound: fmpq | None, *, strict: bool) -> "Range":
        if bound is None or (self.low is not None and bound < self.low):
            return self
        if self.whole:
            return replace(self, low=fmpq(bound.floor() + 1 if strict else bound.ceil()))
        return replace(self, low=bound, open_low=strict or (self.open_low and bound == self.low))

    def below(self, bound: fmpq | None, *, strict: bool) -> "Range":
        return self if bound is None else -(-self).above(-bound, strict=strict)

    def __neg__(self) -> "Range":
        low, high = (None if end is None else -end for end in (self.high, self.low))
        return Range(low, high, self.whole, self.open_high, self.open_low)

    @property
    def width(self) -> fmpq | None:
        return None if self.low is None or self.high is None else self.high - self.low

    @property
    def empty(self) -> bool:
        width = self.width
        return width is not None and (width < 0 or (width == 0 and self.low not in self))

    @property
    def count(self) -> float:
        """How many numbers it holds."""
        width = self.width
        return int(width.p) + 1 if width is not None and (self.whole or width == 0) else math.inf

    def __contains__(self, x: fmpq) -> bool:
        return (
            (not self.whole or x.q == 1)
            and (self.low is None or (self.low < x if self.open_low else self.low <= x))
            and (self.high is None or (x < self.high if self.open_high else x <= self.high))
        )

    def clip(self, x: fmpq) -> fmpq:
        x = fmpq(x.round()) if self.whole else x
        x = x if self.low is None else max(x, self.low)
        return x if self.high is None else min(x, self.high)

    def middle(self) -> fmpq:
        """Where to split: at a simple fraction, since that is where bounds touch and poles lie."""
        low, high = self.low, self.high
        if (low is None or low < 0) and (high is None or high > 0):
            return fmpq(0)
        if low is None or (high is not None and low < 0):
            return -(-self).middle()
        if high is None:
            return fmpq(max(2 * low + 1, low * low).floor())
        if high > 100 * low > 0:  # halve the magnitudes
            centre = fmpq(2) ** ((_magnitude(low) + _magnitude(high)) // 2)
            return simplest(centre, 2 * centre)
        quarter = (high - low) / 4
        return simplest(low + quarter, high - quarter)

    def halves(self) -> tuple["Range", "Range"]:
        cut = self.middle()
        return self.below(cut, strict=False), self.above(cut, strict=self.whole)

    def __str__(self) -> str:
        left = "(-inf" if self.low is None else f"{'[('[self.open_low]}{written(self.low)}"
        right = "inf)" if self.high is None else f"{written(self.high)}{'])'[self.open_high]}"
        return f"{'the whole numbers of ' if self.whole else ''}{left}, {right}"


def _magnitude(x: fmpq) -> int:
    return x.p.bit_length() - x.q.bit_length()


def _infinity(end: Any) -> int:
    word = str(end).strip().lower()
    return 0 if word.lstrip("+-") not in ("inf", "infinity") else -1 if word[0] == "-" else 1
