"""What the slack does on the way to a point that cannot be read: infinity, or one excluded."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from flint import fmpq

from hdverify.claims.search.sampling import TESTED, Point, Search
from hdverify.claims.search.spread import decade
from hdverify.language.ranges import rounded, written
from hdverify.prover.points import Reading, State

SLOWEST = 0.75  # ratio of two falls of the slack, beyond which it is not seen to converge


def follow_to_ends(search: Search, bases: Sequence[Reading]) -> None:
    """From each base: to every infinite end, alone and together, and to excluded landmarks."""
    for base in (reading.point for reading in bases):
        far: list[Point] = [{}, {}]
        for key, spread in search.spreads.items():
            unit = max(abs(spread.origin), fmpq(1))
            for side, (end, sign) in enumerate([(spread.span.low, -1), (spread.span.high, 1)]):
                if end is None:
                    follow(search, base | {key: sign * unit}, {key: None})
                    far[side][key] = sign * max(abs(base[key]), unit)
            for mark in spread.landmarks if not spread.span.whole else ():
                if not search.probe.admits(base | {key: mark}):
                    for sign in (1, -1):
                        start = mark + sign * min(spread.span.width or unit, fmpq(1))
                        follow(search, base | {key: start}, {key: mark})
        for ray in far:
            if len(ray) > 1:
                follow(search, base | ray, dict.fromkeys(ray))


def follow(search: Search, start: Point, target: Point) -> None:
    """Approach `target`, in which None is infinity, by 1, 2, 4, ... decades as far as can be read.

    If the slack may yet reach zero beyond, that is a doubt.
    """
    moving = {
        key: end for key, end in target.items() if key in search.spreads and end != start[key]
    }
    probe, reach = search.probe, search.probe.reach
    lost = [decade((start[key] - end) / end) for key, end in moving.items() if end]
    most = probe.digits + min(lost) if lost else reach
    readings = []
    for decades in [reach >> n for n in reversed(range(reach.bit_length())) if reach >> n <= most]:
        t = fmpq(10) ** decades
        point = {
            k: start[k] * t if e is None else e + (start[k] - e) / t for k, e in moving.items()
        }
        if not all(x in search.spreads[key].span for key, x in point.items()):
            return
        readings.append(search.visit(start | point))
        if readings[-1].state == State.OUTSIDE:
            return
    rows = [(r.dominance or r.slack, r.gap, *r.slacks) for r in readings if r.state in TESTED]
    rows = [row for row in rows if any(row)]  # a tie is where precision ran out
    falling = any(map(_may_cross, zip(*rows[-4:], strict=False)))
    if falling and (None in moving.values() or search.visit(start | moving).state not in TESTED):
        key, end = next(iter(moving.items()))
        goal = ("-inf", "inf")[start[key] > 0] if end is None else written(rounded(end, 10))
        _doubt(search, key, goal)


def doubt_a_pole(search: Search, low: Reading, steps: Mapping[Any, fmpq]) -> None:
    """Doubt a minimum, located to some 14 digits, if the slack does not converge toward it.

    Toward a pole it falls at every scale, and toward a jump or a narrow peak at one only.
    """
    for (key, step), sign in itertools.product(steps.items(), (1, -1)):
        values = [low.point[key] + sign * step / 10**decades for decades in (1, 3, 7)]
        if all(x in search.spreads[key].span for x in values):
            readings = [*(search.visit(low.point | {key: x}) for x in values), low]
            slacks = [r.dominance or r.slack for r in readings if r.state in TESTED]
            falls = [a - b for a, b in itertools.pairwise(slacks)]
            steady = all(b > a / 2 > 1e-4 * slacks[-1] for a, b in itertools.pairwise(falls))
            if steady and len(falls) == len(values):
                _doubt(search, key, written(rounded(low.point[key], 10)))
                return


def doubt_a_zero(search: Search, low: Reading, steps: Mapping[Any, fmpq]) -> None:
    """Doubt the zero of a switch inside the domain, if the slack does not converge toward it."""
    for key, step in steps.items():
        x = low.point[key]
        values = [x + step / divisor for divisor in (10**7, 10**9, -(10**7), -(10**9))]
        inside = (value for value in values if value in search.spreads[key].span)
        readings = (search.visit(low.point | {key: value}) for value in inside)
        slacks = [reading.slack for reading in readings if reading.state in TESTED]
        for far, near in (slacks[:2], slacks[2:]) if len(slacks) == len(values) else ():
            if near - low.slack > (far - near) / 2 > 1e-7 * abs(far):
                _doubt(search, key, written(rounded(x, 10)))
                return


def _doubt(search: Search, key: Any, goal: object) -> None:
    search.doubts.append(
        f"The slack keeps falling as {key} tends to {goal}: the statement may fail beyond the "
        "numbers that can be tried."
    )


def _may_cross(values: Sequence[float]) -> bool:
    """Whether four falling values fail to converge, or converge to less than zero (by Aitken)."""
    falls = [a - b for a, b in itertools.pairwise(values)]
    if len(values) < 4 or not all(fall > 1e-6 * values[-1] > 0 for fall in falls):
        return False
    ratios = [b / a for a, b in itertools.pairwise(falls)]
    if max(ratios) > SLOWEST:
        return ratios[-1] > SLOWEST
    early, late = (values[n + 2] - falls[n + 1] * r / (1 - r) for n, r in enumerate(ratios))
    return late < -1e-3 * values[-1] and abs(late - early) < -late / 4


def is_pinched(search: Search, low: Reading, steps: Mapping[Any, fmpq]) -> bool:
    """Whether the slack rises on both sides of a point that no strict hypothesis borders."""
    rises = False
    for key, step in steps.items():
        span = search.spreads[key].span
        values = [span.clip(low.point[key] + step / sign) for sign in (1000, -1000)]
        sides = [search.visit(low.point | {key: x}) for x in values]
        if any(side.state == State.OUTSIDE and side.strict for side in sides):
            return False
        rises |= all(s.state == State.OUTSIDE or s.gap > 100 * low.gap for s in sides)
    return rises
