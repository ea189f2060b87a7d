"""The search for a counterexample: corners, tails and magnitudes, and then the least slack."""

import itertools
import math
import random
from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp
from flint import fmpq
from scipy.optimize import minimize

from hdverify.language.integrands import KINKS, switches
from hdverify.language.ranges import Point, Range, from_float, rounded
from hdverify.prover.points import Judge, Reading, State

PATIENT_POINTS = 25  # ties that are taken to the highest precision
_TESTED = (State.HOLDS, State.TIED)


class Found(Exception):
    """The search has met a counterexample."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading


class Search:
    """Keeps every reading, and raises `Found` at the first failure."""

    def __init__(self, judge: Judge, seed: int) -> None:
        self.judge = judge
        self.ranges = judge.problem.ranges
        self.readings: dict[tuple[fmpq, ...], Reading] = {}
        self._random = random.Random(seed)
        self._landmarks = {symbol: self._landmarks_of(symbol) for symbol in self.ranges}
        self._corners = self._corner_points()
        self._patience = PATIENT_POINTS

    def having(self, *states: State) -> list[Reading]:
        return [reading for reading in self.readings.values() if reading.state in states]

    def visit(self, point: Point) -> Reading:
        """Read a point. Variables that it lacks are filled in from a point that was valid."""
        if len(point) < len(self.ranges):
            valid = next((r.point for r in self.readings.values() if r.state in _TESTED), {})
            point = {s: span.clip(span.middle()) for s, span in self.ranges.items()} | valid | point
        point = {symbol: point[symbol] for symbol in self.ranges}
        key = tuple(point.values())
        if key not in self.readings:
            reading = self.judge.read(point)
            # A strict relation may fail by equality at any simple point, so those get more tries.
            simple = reading.state == State.UNKNOWN and all(x.height_bits() < 12 for x in key)
            if reading.state in (State.TIED, State.UNKNOWN) and self._patience > -25 * simple:
                self._patience -= 1
                reading = self.judge.read(point, patient=True)
            self.readings[key] = reading
            if reading.state == State.FAILS:
                raise Found(self.shortened(self._clearest(reading)))
        return self.readings[key]

    def _clearest(self, reading: Reading) -> Reading:
        """A failure by a part in 10^100 is hard to believe, so look briefly for a plainer one."""
        limit, best = self.judge.work + 50_000, self.judge.contrast(reading)
        for turn in range(400 if self.ranges and reading.slack < 0 else 0):
            if best > 1e-3 or self.judge.work > limit:
                break
            point = self._random_point()
            if turn % 2:
                symbol = self._random.choice(list(point))
                factor = fmpq(10) ** self._random.choice([-1, 1, 3, 10])
                point = reading.point | {symbol: reading.point[symbol] * factor}
            other = self.judge.read(point)
            if other.state == State.FAILS and (contrast := self.judge.contrast(other)) > 9 * best:
                reading, best = other, contrast
        return reading

    def shortened(self, reading: Reading) -> Reading:
        """The same finding at values with as few digits as still show it."""
        for symbol in self.ranges:
            value = reading.point[symbol]
            for short in dict.fromkeys(rounded(value, digits) for digits in range(1, 41)):
                if short == value:
                    break
                other = self.judge.read(reading.point | {symbol: short})
                if other.state == reading.state:
                    reading = other
                    break
        return reading

    def sample(self, count: int, work: int) -> None:
        """Visit `count` more points, corners and random ones in turn, within `work` operations."""
        limit = self.judge.work + work
        for turn in range(count):
            if self.judge.work > limit and turn >= 30:
                break
            corner = next(self._corners, None) if turn % 2 == 0 else None
            self.visit(self._random_point() if corner is None else corner)

    def descend(self, work: int, starts: list[Point]) -> None:
        """Minimise the slack, and then the gap itself, from the points that came closest."""
        for measure in (lambda r: r.slack, lambda r: math.asinh(1e9 * r.gap) / 800):
            ranked = sorted(
                self.having(State.HOLDS) or self.having(State.OUTSIDE), key=_cost(measure)
            )
            ordinary = [r for r in ranked if all(_is_moderate(x) for x in r.point.values())]
            chosen = ranked[:1] + ordinary[:1] + ordinary[1 :: len(ordinary) // 12 + 1][:4]
            points = starts + [reading.point for reading in chosen]
            for start in points if self.ranges else ():
                self._descend_from(start, _cost(measure), work // (2 * len(points)))

    def _descend_from(self, start: Point, cost: Callable[[Reading], float], work: int) -> None:
        start = self.visit(start).point
        limit = self.judge.work + work
        scales = [self._scale(symbol, x) for symbol, x in start.items()]

        def objective(steps: np.ndarray) -> float:
            moves = zip(start.items(), scales, np.clip(steps, -1e12, 1e12), strict=True)
            point = {s: self.ranges[s].clip(x + k * from_float(z)) for (s, x), k, z in moves}
            return cost(self.visit(point))

        def stop(_: np.ndarray) -> None:
            if self.judge.work > limit:
                raise StopIteration

        size = len(start)
        signs = [-1 if x == self.ranges[symbol].high else 1 for symbol, x in start.items()]
        simplex = np.vstack([np.zeros(size), np.diag(signs)])
        options = {"initial_simplex": simplex, "maxfev": 120 * size, "xatol": 1e-12, "fatol": 0}
        minimize(objective, simplex[0], method="Nelder-Mead", callback=stop, options=options)

    def _scale(self, symbol: sp.Symbol, x: fmpq) -> fmpq:
        span = self.ranges[symbol]
        scale = abs(x) / 4 if x != 0 else fmpq(1, 10)
        scale = scale if span.width is None else min(scale, span.width / 10)
        return max(scale, fmpq(1)) if span.whole else scale

    def _landmarks_of(self, symbol: sp.Symbol) -> list[fmpq]:
        """The ends, the simplest numbers, and the zeros of the formula's linear parts."""
        problem, span = self.judge.problem, self.ranges[symbol]
        clauses = problem.hypotheses + problem.requirements + problem.provisos + problem.claims
        gaps = [gap for clause in clauses for gap, _ in clause.options]
        parts = {part for gap in gaps for part in gap.atoms(sp.Add)}
        parts |= {s for gap in gaps for kink in gap.atoms(*KINKS) for s in switches(kink)}
        values = [span.low, span.high, fmpq(0), fmpq(1), fmpq(-1), fmpq(2), fmpq(1, 2)]
        for part in sp.ordered(parts):
            constant, term = part.as_coeff_Add()
            slope, rest = term.as_coeff_Mul()
            if rest == symbol:
                values.append(fmpq(-(root := constant / slope).p, root.q))
        values.append(span.middle())
        return list(dict.fromkeys(span.clip(x) for x in values if x is not None))

    def _corner_points(self) -> Iterator[Point]:
        """Every combination of landmarks, those of the ranges' ends first."""
        lists = list(self._landmarks.values())
        for depth in (2, 4, None):
            for values in itertools.product(*(landmarks[:depth] for landmarks in lists)):
                if values not in self.readings:
                    yield dict(zip(self.ranges, values, strict=True))

    def _random_point(self) -> Point:
        wild = self._random.random() < 0.6
        point = {symbol: self._draw(symbol, wild=wild) for symbol in self.ranges}
        if len(point) > 1 and self._random.random() < 0.15:  # on or near a diagonal
            a, b = self._random.sample(list(point), 2)
            offset = self._random.choice([0, 1, -1]) * self._magnitude(-9, 0)
            point[a] = self.ranges[a].clip(self._random.choice([1, 1, -1]) * point[b] + offset)
        return point

    def _draw(self, symbol: sp.Symbol, *, wild: bool) -> fmpq:
        span, kind = self.ranges[symbol], self._random.random() if wild else 0
        landmark = self._random.choice(self._landmarks[symbol])
        if kind < 0.25 and span.width is not None:
            return span.clip(span.low + span.width * fmpq(self._random.randrange(10**6), 10**6))
        if kind > 0.85:
            return landmark
        top = _decades(span)
        if kind < 0.25:
            low, high = -1, 2
        elif kind < 0.7:
            low, high = min(top, 0) - 9, min(top, 9)
        elif kind < 0.75:
            low, high = min(top, 0) - 100, min(top, 0) - 9
        else:
            low, high = min(top, 0) - 3, top if kind < 0.8 else min(top, 3)
        offset = self._random.choice([1, -1]) * self._magnitude(low, high)
        return span.clip(landmark + offset if landmark + offset in span else landmark - offset)

    def _magnitude(self, low: int, high: int) -> fmpq:
        """A number of three digits between 10^low and 10^high, with a uniform logarithm."""
        exponent = self._random.uniform(low, high)
        return round(10 ** (2 + exponent % 1)) * fmpq(10) ** (math.floor(exponent) - 2)


def _decades(span: Range) -> int:
    width = span.width
    if width is None:
        return 400
    return math.ceil(math.log10(int(width.p) or 1) - math.log10(int(width.q)))


def _is_moderate(x: fmpq) -> bool:
    return x == 0 or fmpq(1, 1000) < abs(x) < 1000


def _cost(measure: Callable[[Reading], float]) -> Callable[[Reading], float]:
    """Valid points cost at most 1. Others cost more, and less as they near the hypotheses."""

    def cost(reading: Reading) -> float:
        value = max(-1.0, min(1.0, measure(reading)))
        if reading.state in _TESTED:
            return value
        return 3 - value if reading.state == State.OUTSIDE and reading.clause else 5

    return cost
