"""Minimise the slack, from each basin among the points seen, to any precision."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy
from flint import fmpq

from hdverify.claims.search.limits import (
    doubt_a_pole,
    doubt_a_zero,
    follow,
    follow_to_ends,
    is_pinched,
)
from hdverify.claims.search.sampling import TESTED, Point, Search
from hdverify.claims.search.spread import on_grid, simple_near
from hdverify.language.functions import fraction
from hdverify.language.ranges import describe, rounded
from hdverify.prover.points import Reading, State

DIGITS = 100  # to which a minimum is located, where the probe allows
NOTHING = 1e301  # the cost of a point that tells nothing
NEIGHBOURS = 1200  # points among which basins are sought
Measure = str | int  # "slack", "gap", the number of a link of a chain, or ~k for the switch k


def descend(search: Search, work: float, suspects: Sequence[Point] = (), count: int = 15) -> None:
    """Start up to `count` descents, and pursue those that head for zero, within `work`."""
    if not search.spreads:
        return
    probe, limit = search.probe, search.probe.work + work
    moderate = [reading for reading in search.tested if search.height(reading) < 64]
    follow_to_ends(search, basins(search, moderate, "slack", True)[: 1 + count // 7])
    seen = search.tested or search.having(State.OUTSIDE)
    links = range(min(max((len(reading.slacks) for reading in seen), default=0), count // 2))
    ways: list[tuple[Measure, bool]] = [
        ("slack", False),
        *((link, False) for link in links),
        ("gap", False),
        ("slack", True),
    ]
    ranked = [[*map(search.visit, suspects), *basins(search, seen, *way)] for way in ways]
    if any(reading.strict for reading in search.tested):
        work, limit = work * 3 / 4, limit - work / 4  # the rest is for `_seek_equality`
    pursued: list[Descent] = []
    begun: list[Descent] = []
    starts = (pair for row in zip(*ranked, strict=True) for pair in zip(row, ways, strict=True))
    for start, way in itertools.islice(starts, count):
        begun.append(descent := Descent(search, start, *way, search.spreads))
        end = min(limit, probe.work + work / min(count, 4))
        if probe.work < limit - work / 2 and descent.advance(end):
            pursued.append(descent)
    pursued.sort(key=lambda descent: (descent.touching, abs(descent.cost)))
    for index, descent in enumerate(pursued):
        known = any(descent.may_reach(other.best.point) for other in pursued[:index])
        if not known and probe.work < limit:
            descent.finish(limit if descent is pursued[-1] else (probe.work + 2 * limit) / 3)
            if descent.falling and descent.vanishes and descent.best.strict and not search.doubts:
                _seek_equality(search, descent, work / 3)
    lowest = min(begun, key=lambda descent: _cost(descent.best, "slack"), default=None)
    if lowest and not lowest.vanishes and lowest.diverges(limit):
        doubt_a_pole(search, lowest.best, lowest.steps)


def seek_switches(search: Search, work: float) -> None:
    """Go to the zeros of the switches: the slack may give no hint of a pole or spike there."""
    limit, found = search.probe.work + work, []
    counts = (len(reading.switches) for reading in search.tested if search.spreads)
    for k in range(max(counts, default=0)):
        seen = sorted((r for r in search.tested if r.switches[k:]), key=lambda r: r.switches[k])
        start, typical = seen[0], seen[len(seen) // 2]
        if not 0 < start.switches[k] < typical.switches[k] / 4 or start.point in found:
            continue
        descent = Descent(search, start, ~k, False, search.spreads)
        descent.finish(limit)
        found += [start.point, descent.best.point]
        if descent.cost < 1e-9 * typical.switches[k]:
            doubt_a_zero(search, descent.best, descent.steps)


def basins(search: Search, readings: list[Reading], measure: Measure, fine: bool) -> list[Reading]:
    """The best point, and then the others by their distance from any that is better.

    Distances are between ranks, so that all magnitudes count alike. Unless `fine`, points
    beside an end count for less: bounds touch there, and would take up every start.
    """
    readings = sorted(readings, key=lambda reading: _cost(reading, measure))
    readings = readings[:: 1 + len(readings) // NEIGHBOURS]
    distances = np.zeros((len(readings), len(readings)), np.float32)
    for key in search.spreads:
        values = np.array([reading.point[key] for reading in readings], object)
        ranks = np.searchsorted(np.sort(values), values).astype(np.float32)
        distances += (ranks[:, None] - ranks) ** 2
    nearest = distances.min(axis=1, where=np.tri(len(readings), k=-1, dtype=bool), initial=np.inf)
    for key, spread in () if fine else search.spreads.items():
        nearest *= [0.1 if spread.is_beside_end(r.point[key]) else 1 for r in readings]
    return [readings[index] for index in np.argsort(-nearest, kind="stable")]


class _Spent(Exception):
    """A descent has used its share of the work."""


class Descent:
    """Nelder-Mead in floats about an exact origin, which moves up to the best point each round.

    It is `falling` while it cannot tell the minimum from zero.
    """

    def __init__(
        self, search: Search, start: Reading, measure: Measure, fine: bool, keys: Iterable[Any]
    ) -> None:
        self.search, self.start, self.measure = search, start.point, measure
        self.best, self.cost = start, _cost(start, measure)
        self.origin, self.size, self.falling, self.highest = start.point, 1.0, True, 0.0
        self.touching = False  # whether the sides are equal at the simplest point nearby
        self.steps = {key: search.spreads[key].step(start.point[key], fine=fine) for key in keys}
        self.simplex = np.eye(len(self.steps) + 1, len(self.steps), -1)
        self.anchor: Point = {}
        self.rise = math.inf  # of the cost across the simplex

    @property
    def vanishes(self) -> bool:
        return self.cost < 1e-8 * self.highest

    def advance(self, limit: float) -> bool:
        """One round. Returns whether another is worth its work."""
        before, rise = self.cost, self.rise
        finest = 10.0 ** (1 - min(self.search.probe.digits, DIGITS))
        options = {
            "initial_simplex": self.simplex,
            "maxfev": 100 * len(self.steps),
            "xatol": max(self.size * (1e-2 if rise == math.inf else 1e-5), finest),
            "fatol": math.inf,
        }
        try:
            result = scipy.optimize.minimize(
                self._read, self.simplex[0], (limit,), "Nelder-Mead", options=options
            )
        except _Spent:
            self.origin = self.best.point
            return self.cost < before
        simplex, costs = result.final_simplex
        self.origin, self.simplex = self._moved(simplex[0]), simplex - simplex[0]
        self.size = max(float(np.abs(self.simplex).max()), 1e-300)
        self.rise = costs[-1] - costs[0]
        self.falling = self.rise > 1e-3 * abs(costs[0]) or self.cost == 0 < before
        simple = self.search.visit(self.snapped(), patient=True) if self.falling else None
        self.touching = simple is not None and _slack(simple, self.measure) == 0
        if simple and self.touching and self.size < 1e-6:
            self.falling = False  # the sides touch at a simple point, and may cross beside it
            follow(self.search, self.start, simple.point)
            return False
        moving = self.rise < rise / 10 or before - self.cost > 1e-3 * abs(self.cost)
        return (self.falling or not result.success) and moving and finest < self.size < 1e9

    def finish(self, limit: float) -> None:
        while self.search.probe.work < limit and self.advance(limit):
            pass

    def diverges(self, limit: float) -> bool:
        """Whether the cost still varies across a simplex too small for any but a pole or a jump."""
        while self.size > 1e-13 and self.rise > 1e-9 * abs(self.cost):
            size = self.size
            self.advance(limit)
            if self.size >= size:
                return False
        return self.rise > 1e-9 * abs(self.cost)

    def may_reach(self, point: Point) -> bool:
        radius = fraction(min(3 * self.size, 0.1))
        return all(abs((point[k] - self.best.point[k]) / s) < radius for k, s in self.steps.items())

    def snapped(self) -> Point:
        """The simplest point that the descent cannot yet tell from its best."""
        point, size = self.best.point, fraction(min(30 * self.size, 1.0))
        simple = {key: simple_near(point[key], abs(s) * size) for key, s in self.steps.items()}
        return self._clipped(point | simple)

    def _moved(self, z: np.ndarray) -> Point:
        moves = zip(self.steps.items(), z.clip(-1e30, 1e30).tolist(), strict=True)
        return self.origin | {k: self.origin[k] + step * fraction(t) for (k, step), t in moves}

    def _clipped(self, point: Point) -> Point:
        return point | {key: self.search.spreads[key].span.clip(point[key]) for key in self.steps}

    def _between(self, a: Point, b: Point, t: fmpq) -> Point:
        return self._clipped(a | {key: a[key] + t * (b[key] - a[key]) for key in self.steps})

    def _read(self, z: np.ndarray, limit: float) -> float:
        """A point beyond the domain stands for one on its boundary, at a slight penalty."""
        if self.search.probe.work >= limit:
            raise _Spent
        wanted = self._moved(z)
        reading = self.search.visit(self._clipped(wanted), patient=self.size < 1e-15)
        if reading.state == State.OUTSIDE and self.best.state in TESTED:
            reading = self.search.visit(self._pulled_inside(reading.point))
        cost = _cost(reading, self.measure)
        if cost == 0 < self.cost and reading.point != wanted:
            return NOTHING  # a tie on the boundary must not lure the descent from its basin
        if cost < self.cost:
            self.best, self.cost = reading, cost
        self.highest = max(self.highest, cost if reading.state in TESTED else 0)
        real = [key for key in self.steps if not self.search.spreads[key].span.whole]
        excess = sum(min(abs((wanted[k] - reading.point[k]) / self.steps[k]), 1) for k in real)
        return cost + (abs(cost) + 1e-300) * float(excess) / 100

    def _pulled_inside(self, point: Point) -> Point:
        """Where the hypotheses begin to hold, on the way to an anchor that is well inside them."""
        admits, best = self.search.probe.admits, self.best.point
        if not self.anchor:
            others = (self.search.random.choice(self.search.tested).point for _ in range(20))
            self.anchor = next(
                filter(admits, (self._between(best, p, fmpq(1, 2)) for p in others)), best
            )
        outside, inside = fmpq(0), fmpq(1)
        for _ in range(min(14 - round(2 * math.log2(min(self.size, 1))), 100)):
            half = (outside + inside) / 2
            admitted = admits(self._between(point, self.anchor, half))
            outside, inside = (outside, half) if admitted else (half, inside)
        return self._between(point, self.anchor, inside)


def _seek_equality(search: Search, descent: Descent, work: float) -> None:
    """A strict relation whose slack vanishes fails, unless that point is excluded.

    Where the sides meet along a curve, round all variables but one, and solve for that.
    """
    best, ends = descent.best.point, [descent]
    short = {k: search.spreads[k].span.clip(on_grid(best[k], s)) for k, s in descent.steps.items()}
    for key in short if len(short) > 1 else ():
        start = search.visit(best | short | {key: best[key]})
        ends.append(Descent(search, start, descent.measure, False, [key]))
        ends[-1].finish(search.probe.work + work / len(short))
    snaps = [search.visit(end.snapped()) for end in ends if end.vanishes]
    excluded = any(snap.state == State.OUTSIDE and snap.strict for snap in snaps)
    if not excluded and is_pinched(search, descent.best, descent.steps):
        near = describe({key: rounded(best[key], 10) for key in short})
        search.doubts.append(f"The sides seem to meet near {near}, but at no fraction tried.")


def _slack(reading: Reading, measure: Measure) -> float:
    if isinstance(measure, int) and measure < 0:
        return reading.switches[~measure] if ~measure < len(reading.switches) else math.inf
    if isinstance(measure, int) and measure < len(reading.slacks):
        return reading.slacks[measure]
    return reading.dominance or reading.slack


def _cost(reading: Reading, measure: Measure) -> float:
    """Outside the hypotheses it is higher than anywhere inside, and falls toward them."""
    value = reading.gap if measure == "gap" else _slack(reading, measure)
    value = max(-1e100, min(value, 1e100))
    if reading.state in TESTED or (reading.state == State.UNKNOWN and value < 0):
        return value
    return 1e200 * max(-value, 1e-90) if reading.state == State.OUTSIDE and value <= 0 else NOTHING
