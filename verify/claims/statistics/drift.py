"""What the gaps from a claimed limit, at two or three sizes, say of the gap as n goes to infinity.

Every test here is on a weighted sum of the gaps. docs/statistics.md states what they assume.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hdverify.claims.evidence import WORST_FIRST, Finding, Gap
from hdverify.claims.statistics.estimates import SIGMAS, SURE

Shape = Callable[[float], float]

LIKELY, FIRM = 2.5, 3.5  # standard errors, for what supports and for what refutes
ROUNDING = 1e-12
SLOW = 12  # how much more noise the test of persistence has, without a rate, than that of one gap
STEP = 0.1  # a law's mass between two of its gaps, as a share of the tolerance


def logarithmic(n: float) -> float:
    return 1 / math.log(n)


def slowest(n: float) -> float:
    return math.log(math.log(n)) / math.log(n)


def root(n: float) -> float:
    return 1 / math.sqrt(n)


def inverse(n: float) -> float:
    return 1 / n


class Sum(NamedTuple):
    """A weighted sum of independent gaps, with its standard errors downwards and upwards."""

    value: float
    down: float
    up: float

    def ends(self, sigmas: float) -> tuple[float, float]:
        low, high = self.value - sigmas * self.down, self.value + sigmas * self.up
        return low - ROUNDING, high + ROUNDING

    def sign(self, sigmas: float, beyond: float = 0) -> int:
        """1 or -1 if the sum is shown to lie that far from zero, and otherwise 0."""
        low, high = self.ends(sigmas)
        return (low > beyond) - (high < -beyond)


class Reading(NamedTuple):
    """`final` says that more trials at these sizes would leave it undecided."""

    finding: Finding
    reason: str = ""
    final: bool = False


def at_one_size(gap: Gap) -> Finding:
    """The finding, if the quantity is within the allowance of its true limit."""
    if max(gap.low, -gap.high) > gap.allowance + ROUNDING:
        return Finding.CONTRADICTS
    within = _tolerated(gap, gap.low - gap.allowance, gap.high + gap.allowance)
    return Finding.AGREES if within else Finding.UNDECIDED


def read(sizes: Sequence[Sequence[Gap]], *, last: bool) -> tuple[Reading, Sequence[Gap]]:
    """The reading of the worst entry, and its gaps. `sizes` holds all entries, at rising sizes."""

    def reading(gaps: Sequence[Gap]) -> Reading:
        return at_rate(gaps) if gaps[-1].rate else at_any_rate(gaps, last=last)

    def order(pair: tuple[Reading, Sequence[Gap]]) -> tuple[int, bool, float]:
        """Of the undecided, one that a larger n would help, or else one that more trials would."""
        return WORST_FIRST.index(pair[0].finding), pair[0].final == last, -abs(pair[1][-1].value)

    gaps: Sequence[Gap]
    series = dict.fromkeys(zip(*sizes, strict=True))  # a discrete law repeats its atoms
    worst, gaps = min(((reading(gaps), gaps) for gaps in series), key=order)
    if not (gaps[-1].of_law and worst.finding == Finding.CONTRADICTS):
        return worst, gaps
    # At a fixed x the gap need not fall evenly, as on a lattice. Only the distance refutes a law.
    gaps = [replace(distance(entries), place="in distance") for entries in sizes]
    worst, top = reading(gaps), gaps[-1]
    overshoots = top.rate and extrapolate(gaps[-2:], _power(top)).value < 0
    if overshoots or worst.finding == Finding.AGREES:
        reason = "the distance falls, but the distribution function is not shown to settle"
        return Reading(Finding.UNDECIDED, reason, final=True), gaps
    return worst, gaps


def distance(entries: Sequence[Gap]) -> Gap:
    """The largest of these gaps in size."""
    far = max(entries, key=lambda gap: abs(gap.value))
    low = max(max(gap.low, -gap.high) for gap in entries)
    high = max(max(gap.high, -gap.low) for gap in entries)
    return replace(far, value=abs(far.value), low=low, high=high)


def at_rate(gaps: Sequence[Gap]) -> Reading:
    """The reading of gaps, at rising sizes, that fall like n^-rate."""
    top, limit = gaps[-1], extrapolate(gaps[-2:], _power(gaps[-1]))
    reason = f"at the rate {top.rate:g} the gap goes to {top.show(limit.value, '+')}"
    low, high = limit.ends(SIGMAS)
    plain = _sum([top], [1]).sign(SIGMAS, top.allowance)
    if limit.sign(SIGMAS, top.allowance) or (
        plain and limit.sign(FIRM, top.allowance / 2) == plain
    ):
        return Reading(Finding.CONTRADICTS, reason)
    near = at_one_size(top) == Finding.AGREES and _tolerated(top, *limit.ends(LIKELY))
    if near or _tolerated(top, low - top.allowance, high + top.allowance):
        return Reading(Finding.AGREES, reason)
    return Reading(Finding.UNDECIDED, reason)


def at_any_rate(gaps: Sequence[Gap], *, last: bool) -> Reading:
    """The reading of gaps at rising sizes. `last` says that no larger size is to be had."""
    top, pair = gaps[-1], gaps[-2:]
    drift, level = _sum(pair, [-1, 1]).sign(LIKELY), at_one_size(top)
    if not last and (drift or level == Finding.CONTRADICTS):
        return Reading(Finding.UNDECIDED, "a larger n is needed", final=True)
    side = _sum([top], [1]).sign(FIRM)
    limits = [extrapolate(pair, logarithmic)]
    limits += [extrapolate(gaps, logarithmic, inverse)] if len(gaps) == 3 else []
    if level == Finding.CONTRADICTS:
        if _persists(gaps, side):
            return Reading(Finding.CONTRADICTS, "the gap persists")
        most = max(side * end for limit in limits for end in limit.ends(FIRM))
        fading = most < 0.6 * abs(top.value)  # about what the slowest rate would leave
        reason = "the gap is not shown to persist, and may be one of finite n: take a larger n"
        return Reading(Finding.UNDECIDED, f"{reason}, or state its `rate`", final=fading)
    if drift and drift == side and limits[0].sign(LIKELY, top.allowance):
        return Reading(Finding.UNDECIDED, "the estimate is drifting away", final=True)
    near = any(_tolerated(top, *limit.ends(2)) for limit in limits)
    if level == Finding.AGREES and near and not _may_creep(gaps):
        return Reading(Finding.AGREES, "it is not drifting away")
    reason = "a drift is not ruled out: take more trials or a larger n, or state the gap's `rate`"
    return Reading(Finding.UNDECIDED, reason if level == Finding.AGREES else "")


def _may_creep(gaps: Sequence[Gap]) -> bool:
    """Whether the slowest rate fits the gaps, and could carry them beyond the tolerance."""
    pairs = [gaps[-2:], gaps[::2]] if len(gaps) == 3 else [gaps]
    if any(_tolerated(gaps[-1], *extrapolate(pair, slowest).ends(2)) for pair in pairs):
        return False
    if len(gaps) == 2:
        return True
    early, late = [*_weights(gaps[:2], slowest), 0], [0, *_weights(gaps[1:], slowest)]
    return not _sum(gaps, list(np.subtract(late, early))).sign(LIKELY)


def _persists(gaps: Sequence[Gap], side: int) -> bool:
    """Whether no bias that vanishes, however slowly, accounts for a significant gap."""
    top, pair = gaps[-1], gaps[-2:]
    size = abs(top.value)

    def remains(some: Sequence[Gap], *shapes: Shape, share: float = 0) -> bool:
        return extrapolate(some, *shapes).sign(FIRM, share * size) == side

    shrinking = _sum(pair, [1, -1]).sign(LIKELY) == side
    large = size > (top.tolerance + top.allowance) / 2  # a bias that changes sign has a low hump
    if large and not shrinking and remains(pair, slowest):
        return True
    if len(gaps) < 3 or not (remains(gaps, logarithmic, inverse) and remains(pair, root)):
        return False
    if remains(gaps, slowest, inverse, share=0.1):
        return True
    # A gap of about the tolerance would need too many trials for that. It is enough that nothing
    # slower than 1/n is seen to shrink it, and that the slowest rate alone does not fit.
    slow_part = _sum(gaps, list(np.array([0, 0, 1]) - _weights(gaps, logarithmic, inverse)))
    misfit = any(extrapolate(two, slowest).sign(FIRM) for two in (gaps[:2], gaps[::2], pair))
    return size < 2 * top.tolerance and misfit and slow_part.sign(3) != side


def has_shrunk(before: Sequence[Gap], after: Sequence[Gap]) -> bool:
    """Whether the gap that a stated rate leaves has itself shrunk, as if the rate were too high."""
    first, second = (extrapolate(gaps[-2:], _power(gaps[-1])) for gaps in (before, after))
    error = math.hypot(max(first.down, first.up), max(second.down, second.up))
    return abs(second.value) < min(0.9 * abs(first.value), abs(first.value) - LIKELY * error)


def sensitivity(gaps: Sequence[Gap]) -> float | None:
    """The relative error in a limit that agrees with these gaps, which the engine would refute.

    For a law it is an error in the distribution function, relative to the whole mass.
    """
    top, pair = gaps[-1], gaps[-2:]
    if not (top.relative or top.of_law):
        return None
    seen = extrapolate(pair, _power(top)) if top.rate else _sum([top], [1])
    width = SIGMAS * max(seen.down, seen.up)
    narrowest = width * top.narrowing
    needed = [top.tolerance, (top.allowance + SURE * narrowest) / (1 - top.allowance)]
    if not top.rate:
        drift = _sum(pair, [-1, 1])
        needed += [SLOW * (narrowest + abs(drift.value * drift.sign(LIKELY)))]
    between = top.of_law * top.tolerance * STEP / (1 - STEP)
    return abs(seen.value) + (SURE - 1) * width + max(needed) + between


def extrapolate(gaps: Sequence[Gap], *shapes: Shape) -> Sum:
    """The gap at infinite n, if the rest of it is a combination of these shapes."""
    return _sum(gaps, _weights(gaps, *shapes))


def _weights(gaps: Sequence[Gap], *shapes: Shape) -> Sequence[float]:
    rows = [[1.0] * len(gaps), *([shape(gap.n) for gap in gaps] for shape in shapes)]
    return list(np.linalg.inv(rows)[:, 0])


def _sum(gaps: Sequence[Gap], weights: Sequence[float]) -> Sum:
    terms = [
        [float(weight) * end for end in (gap.value, gap.low, gap.high)]
        for gap, weight in zip(gaps, weights, strict=True)
    ]
    down = math.hypot(*(value - min(ends) for value, *ends in terms))
    up = math.hypot(*(max(ends) - value for value, *ends in terms))
    return Sum(sum(value for value, *_ in terms), down / SIGMAS, up / SIGMAS)


def _power(gap: Gap) -> Shape:
    return lambda n: float((n / gap.n) ** -(gap.rate or 0))


def _tolerated(gap: Gap, low: float, high: float) -> bool:
    """Whether a true limit in this range leaves the claimed one less than the tolerance wrong."""
    t = gap.tolerance
    least, most = (1 / (1 + t) - 1, 1 / (1 - t) - 1) if gap.relative else (-t, t)
    return least < low and high < most
