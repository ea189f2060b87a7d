"""Minimise the slack, from each basin among the points seen, to any precision."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from flint import fmpq
from scipy.optimize import minimize

from hdverify.claims.search.limits import follow, follow_to_ends, is_pinched
from hdverify.claims.search.sampling import TESTED, Point, Search
from hdverify.language.ranges import describe, from_float, rounded, simplest
from hdverify.prover.points import Reading, State

WORST = 1e300  # the cost of a point that tells nothing
DIGITS = 100  # to which a minimum is located, where the probe allows
NEIGHBOURS = 1200  # points among which basins are sought
WAYS = (("slack", False), ("gap", False), ("slack", True))  # what to minimise, and how finely


def descend(search: Search, work: float, suspects: Sequence[Point] = (), count: int = 15) -> None:
    """Start up to `count` descents, and pursue those that head for zero, within `work`."""
    if not search.spreads:
        return
    probe, limit = search.probe, search.probe.work + work
    moderate = [reading for reading in search.tested if search.height(reading) < 64]
    follow_to_ends(search, basins(search, moderate, "slack")[: 1 + count // 7])
    seen = search.tested or search.having(State.OUTSIDE)
    first = [search.visit(point) for point in suspects]
    rows = zip(*(first + basins(search, seen, measure) for measure, _ in WAYS), strict=True)
    starts = [(start, way) for row in rows for start, way in zip(row, WAYS, strict=True)]
    descents = [Descent(search, start, *way, search.spreads) for start, way in starts[:count]]
    share = (limit - probe.work) / max(1, min(count, 4))
    pursued = []
    for descent in descents:
        if probe.work < limit - work / 3 and descent.advance(min(limit, probe.work + share)):
            pursued.append(descent)
    pursued.sort(key=lambda descent: abs(_cost(descent.best, descent.measure)))
    for index, descent in enumerate(pursued):
        if any(descent.may_reach(other.best.point) for other in pursued[:index]):
            continue
        end = limit if descent is pursued[-1] else (probe.work + 2 * limit) / 3
        descent.finish(end)
        if descent.vanishes and descent.best.strict and not search.doubts:
            _seek_equality(search, descent, work / 4)


def basins(search: Search, readings: list[Reading], measure: str) -> list[Reading]:
    """The best point, and then the others by their distance from any that is better.

    Distances are between ranks, so that all magnitudes count alike.
    """
    readings = sorted(readings, key=lambda reading: _cost(reading, measure))
    readings = readings[:: 1 + len(readings) // NEIGHBOURS]
    distances = np.zeros((len(readings), len(readings)), np.float32)
    for key in search.spreads:
        values = np.array([reading.point[key] for reading in readings], object)
        ranks = np.searchsorted(np.sort(values), values).astype(np.float32)
        distances += (ranks[:, None] - ranks) ** 2
    nearest = distances.min(axis=1, where=np.tri(len(readings), k=-1, dtype=bool), initial=np.inf)
    return [readings[index] for index in np.argsort(-nearest, kind="stable")]


class Descent:
    """Nelder-Mead in floats about an exact origin, which moves up to the best point each round.

    It `vanishes` if the slack was still heading for zero when precision or work ran out.
    """

    def __init__(
        self, search: Search, start: Reading, measure: str, fine: bool, keys: Iterable[Any]
    ) -> None:
        self.search, self.start, self.best, self.measure = search, start, start, measure
        self.origin, self.size, self.vanishes = start.point, 1.0, False
        self.steps = {key: search.spreads[key].step(start.point[key], fine=fine) for key in keys}
        self.simplex = np.eye(len(self.steps) + 1, len(self.steps), -1)
        self.anchor = self._anchor()

    def advance(self, limit: float) -> bool:
        """One round. Returns whether another is worth its work."""

        def stop(_: np.ndarray) -> None:
            if self.search.probe.work >= limit:
                raise StopIteration

        first, before = self.size == 1, _cost(self.best, self.measure)
        finest = 10.0 ** (1 - min(self.search.probe.digits, DIGITS))
        options: dict[str, Any] = {
            "xatol": max(self.size * (1e-2 if first else 1e-5), finest),
            "fatol": math.inf,
        }
        options |= {"initial_simplex": self.simplex, "maxfev": 100 * len(self.steps)}
        result = minimize(
            self._cost, self.simplex[0], (), "Nelder-Mead", callback=stop, options=options
        )
        simplex, costs = result.final_simplex
        self.origin, self.simplex = self._moved(simplex[0]), simplex - simplex[0]
        self.size = max(float(np.abs(self.simplex).max()), 1e-300)
        cost = _cost(self.best, self.measure)
        falling = costs[-1] - costs[0] > 1e-3 * abs(costs[0]) or cost == 0 < before
        self.vanishes = falling and self.size < 1e-6 and (self.vanishes or cost < before / 2)
        if falling and self.search.visit(self.snapped(), patient=True).slack == 0:
            self.vanishes = False  # the sides touch at a simple point
            follow(self.search, self.start.point, self.snapped())
            return False
        moving = first or before - cost > 1e-3 * abs(cost)
        return (falling or not result.success) and moving and finest < self.size < 1e9

    def finish(self, limit: float) -> None:
        while self.search.probe.work < limit and self.advance(limit):
            pass

    def may_reach(self, point: Point) -> bool:
        radius = from_float(min(3 * self.size, 0.1))
        return all(abs((point[k] - self.best.point[k]) / s) < radius for k, s in self.steps.items())

    def snapped(self, size: float | None = None) -> Point:
        """The simplest point that the descent cannot yet tell from its best."""
        point = dict(self.best.point)
        for key, step in self.steps.items():
            radius = abs(step) * from_float(size or min(30 * self.size, 1.0))
            simple = simplest(point[key] - radius, point[key] + radius)
            point[key] = self.search.spreads[key].span.clip(simple)
        return point

    def _moved(self, z: np.ndarray) -> Point:
        moves = zip(self.steps.items(), np.clip(z, -1e30, 1e30), strict=True)
        return self.origin | {k: self.origin[k] + step * from_float(t) for (k, step), t in moves}

    def _cost(self, z: np.ndarray) -> float:
        """A point beyond the domain stands for one on its boundary, at a slight penalty."""
        wanted = self._moved(z)
        point = self._between(wanted, wanted, fmpq(0))
        reading = self.search.visit(point, patient=self.size < 1e-15)
        if reading.state == State.OUTSIDE and self.anchor:
            outside, inside = fmpq(0), fmpq(1)
            for _ in range(min(20 - round(2 * math.log2(min(self.size, 1))), 100)):
                half = (outside + inside) / 2
                admitted = self.search.probe.admits(self._between(point, self.anchor, half))
                outside, inside = (outside, half) if admitted else (half, inside)
            reading = self.search.visit(self._between(point, self.anchor, inside))
        cost = _cost(reading, self.measure)
        if cost < _cost(self.best, self.measure):
            self.best = reading
        excess = sum(
            min(abs((wanted[key] - reading.point[key]) / step), 1)
            for key, step in self.steps.items()
            if not self.search.spreads[key].span.whole
        )
        return cost + (abs(cost) + 1e-300) * float(excess) / 100

    def _between(self, a: Point, b: Point, t: fmpq) -> Point:
        spreads = self.search.spreads
        return a | {k: spreads[k].span.clip(a[k] + t * (b[k] - a[k])) for k in self.steps}

    def _anchor(self) -> Point:
        """A point well inside the hypotheses, toward which those outside are pulled."""
        if self.start.state not in TESTED:
            return {}
        for size in (1, 1, 1, 1, 0.1, 0.1, 0.01, 0.001) * 2:
            wanted = self._moved(
                np.array([self.search.random.gauss(0, 3 * size) for _ in self.steps])
            )
            if self.search.probe.admits(self._between(wanted, wanted, fmpq(0))):
                point = self._between(wanted, self.origin, fmpq(1, 4))
                if self.search.probe.admits(point):
                    return point
        return self.origin


def _seek_equality(search: Search, descent: Descent, work: float) -> None:
    """A strict relation whose slack vanishes fails, unless that point is excluded.

    Where the sides meet along a curve, make all variables but one simple, and solve for that.
    """
    simple, limit = search.visit(descent.snapped(0.1)), search.probe.work + work
    ends = [descent]
    for key in search.spreads if len(search.spreads) > 1 else ():
        start = search.visit(simple.point | {key: descent.best.point[key]})
        ends.append(Descent(search, start, descent.measure, False, [key]))
        ends[-1].finish(min(limit, search.probe.work + work / len(search.spreads)))
    snaps = [search.visit(end.snapped()) for end in ends if end.vanishes]
    if any(snap.state == State.OUTSIDE and snap.strict for snap in snaps):
        return
    if is_pinched(search, descent.best, descent.steps):
        near = describe({key: rounded(descent.best.point[key], 10) for key in search.spreads})
        search.doubts.append(f"The sides seem to meet near {near}, which no fraction hits.")


def _cost(reading: Reading, measure: str) -> float:
    """Outside the hypotheses it is higher than anywhere inside, and falls toward them."""
    value = reading.gap if measure == "gap" else reading.dominance or reading.slack
    value = max(-1e100, min(value, 1e100))
    if reading.state in TESTED or (reading.state == State.UNKNOWN and value < 0):
        return value
    return 1e200 * max(-value, 1e-90) if reading.state == State.OUTSIDE and value <= 0 else WORST
