"""Where a search looks in one range: evenly, at every magnitude, and near its landmarks."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from flint import fmpq

from hdverify.language.ranges import Range, simplest

T = TypeVar("T")


class Spread:
    """Maps from [0, 1) into a range. None goes beyond 10^reach, or as near to a landmark."""

    def __init__(self, span: Range, landmarks: Iterable[fmpq], reach: int) -> None:
        self.span, self.reach, self.origin = span, reach, span.clip(fmpq(0))
        self.ends = [end for end in (span.low, span.high) if end is not None]
        values = [*self.ends, fmpq(0), fmpq(1), fmpq(-1), *landmarks, span.middle()]
        self.landmarks = list(dict.fromkeys(span.clip(x) for x in values))

    def even(self, u: float) -> fmpq:
        low, width = self.span.low, self.span.width
        if low is None or width is None:
            return self._around(self.origin, u, -1, 2)
        return self.span.clip(low + width * fmpq(int(u * 10**7), 10**7))

    def magnitudes(self, u: float) -> fmpq:
        """With a uniform logarithm, over the whole range if it is bounded away from zero."""
        least = decade(self.origin) - 1 if self.origin != 0 else -3
        most = max(least, 0) + 6 if self.span.width is None else math.inf
        return self._around(self.origin, u, least, most)

    def near(self, u: float) -> fmpq:
        return self._around(*pick(self.landmarks, u), -9, 9)

    def extreme(self, u: float) -> fmpq:
        return self._around(*pick(self.landmarks, u), -self.reach // 8, self.reach // 2)

    def landmark(self, u: float) -> fmpq:
        return pick(self.landmarks, u)[0]

    def typical(self, u: float) -> fmpq:
        """The mix for a search that can afford few points. It is simplest at u = 0."""
        ways = [self.landmark, *[self.even] * 5, *[self.magnitudes] * 6, *[self.near] * 3]
        way, u = pick([*ways, self.extreme], u)
        return way(u)

    def wild(self, u: float) -> fmpq:
        ways = [self.landmark, self.even, self.magnitudes, self.near, self.near, self.extreme]
        way, u = pick(ways, u)
        return way(u)

    def step(self, x: fmpq, *, fine: bool) -> fmpq:
        """A first step away from x: on the scale of the range, or of the nearest landmark."""
        step = max(abs(x), fmpq(1)) / 4
        if fine or not self.is_beside_end(x):
            marks = self.landmarks if fine else self.ends
            step = min([step, *(abs(x - mark) / 3 for mark in marks if mark != x)])
        if self.span.width:
            step = min(step, self.span.width / 10)
        step = max(step, fmpq(1)) if self.span.whole else step
        return step if x + step in self.span else -step

    def is_beside_end(self, x: fmpq) -> bool:
        margin = (self.span.width or fmpq(1)) / 50
        return any(abs(x - end) < margin for end in self.ends)

    def _around(self, centre: fmpq, u: float, least: float, most: float) -> fmpq:
        """At a distance from 10^least to 10^most, or less where the range ends sooner."""
        ends = [(1, self.span.high), (-1, self.span.low)]
        if not (sides := [(sign, end) for sign, end in ends if end != centre]):
            return centre
        (sign, end), u = pick(sides, u)
        most = most if end is None else min(most, decade(end - centre))
        least = 0 if self.span.whole else min(least + min(most, 0), most - 2)
        whole, part = divmod(least + u * (most - least), 1)
        distance = round(10 ** (5 + part)) * fmpq(10) ** (int(whole) - 5)
        return self.span.clip(centre + sign * distance)


def pick(options: Sequence[T], u: float) -> tuple[T, float]:
    """The option in whose share of [0, 1) u lies, and where in that share."""
    index, rest = divmod(u * len(options), 1)
    return options[int(index)], rest


def decade(x: fmpq) -> float:
    """log10 |x|, also beyond the range of floats."""
    return math.log10(abs(int(x.p))) - math.log10(int(x.q))


def shorter(x: fmpq) -> Iterable[fmpq]:
    """Decimals on both sides of x that have fewer digits, the shortest first."""
    digits = 0
    while x != 0 and 3 * digits < x.height_bits():
        unit = fmpq(10) ** (math.floor(decade(x)) - digits)
        if (x / unit).q == 1 or (x.q < 100 and digits > 1):
            return
        yield from sorted(((x / unit).floor() * unit, (x / unit).ceil() * unit), key=abs)
        digits += 1 + digits // 8


def on_grid(x: fmpq, size: fmpq) -> fmpq:
    """x rounded to the greatest power of ten that is at most `size`."""
    unit = fmpq(10) ** math.floor(decade(size))
    return (x / unit).round() * unit


def simple_near(x: fmpq, radius: fmpq) -> fmpq:
    """A decimal too short to lie this near by chance, or else the simplest fraction that does."""
    short = on_grid(x, 300 * radius)
    return short if abs(short - x) <= radius else simplest(x - radius, x + radius)
