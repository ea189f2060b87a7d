"""The record of a search, and the points that it takes without regard to the slack."""

import contextlib
import itertools
import math
import random
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import hypothesis
from flint import fmpq, fmpz
from hypothesis import configuration
from hypothesis import strategies as st

from hdverify.claims.domains import Choices
from hdverify.claims.search.spread import Spread, pick, shorter
from hdverify.language.ranges import Range, rounded, written
from hdverify.prover.points import Reading, State

Point = dict[Any, Any]
TESTED = (State.HOLDS, State.TIED)
_WAYS = (Spread.even, Spread.magnitudes, Spread.even, Spread.wild)
BITS = 24  # that Hypothesis draws for one variable
SHRINKS = 100  # attempts that Hypothesis gets to simplify a failure
PATIENT_POINTS = 25  # ties that are taken to the highest precision


class Probe(Protocol):
    """A statement, as a search sees it. `work` is what its readings have cost so far.

    It can be read up to 10^reach, at values with up to `digits` significant digits.
    """

    reach: int
    digits: int

    @property
    def work(self) -> float: ...
    def read(self, point: Point, *, patient: bool = False) -> Reading: ...
    def admits(self, point: Point) -> bool: ...
    def contrast(self, reading: Reading) -> float: ...
    def landmarks(self, key: Any) -> list[fmpq]: ...


class Found(Exception):
    """The search has met a counterexample."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading


class _Stop(BaseException):
    """Leaves Hypothesis at once, which would take an `Exception` for a failure to shrink."""


class Search:
    """Keeps every reading, and raises `Found` at the first failure, after simplifying it.

    A domain is a `Range`, `Choices` or a Hypothesis strategy. `polish` is the work that each
    simplification may take. `doubts` are sentences on where the statement may fail unseen.
    """

    def __init__(
        self, domains: Mapping[Any, Any], probe: Probe, seed: int, polish: float = 50_000
    ) -> None:
        self.domains, self.probe, self.seed, self.polish = domains, probe, seed, polish
        self.spreads = {
            key: Spread(span, probe.landmarks(key), probe.reach)
            for key, span in domains.items()
            if isinstance(span, Range)
        }
        self.readings: dict[str, Reading] = {}
        self.tested: list[Reading] = []
        self.doubts: list[str] = []
        self.random = random.Random(seed)
        self._corners, self._sweep = self.corners(2, 4, None), self._swept()
        self._patience = PATIENT_POINTS

    def having(self, *states: State) -> list[Reading]:
        return [reading for reading in self.readings.values() if reading.state in states]

    def visit(self, point: Point, *, patient: bool = False) -> Reading:
        reading = self._read(point, patient)
        if reading.state == State.FAILS:
            raise Found(self.shortened(self._plainest(reading)))
        return reading

    def sample(self, count: int, work: float, least: int = 30) -> None:
        """Visit from `least` to `count` more points: corners, and a sweep that leaves no gap."""
        limit = self.probe.work + work
        for turn in range(count):
            if self.probe.work >= limit and turn >= least:
                break
            self.visit((turn % 3 == 0 and next(self._corners, None)) or next(self._sweep))

    def draw(self, count: int, work: float) -> None:
        """Let Hypothesis draw up to `count` points, and shrink any failure."""
        limit, failures, shrinks = self.probe.work + work, list[Reading](), itertools.count()

        @hypothesis.seed(self.seed)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(st.tuples(*map(self._strategy, self.domains)))
        def holds(values: tuple[Any, ...]) -> None:
            nonlocal limit
            if (before := self.probe.work) >= limit or (failures and next(shrinks) > SHRINKS):
                raise _Stop
            try:
                reading = self._read(dict(zip(self.domains, values, strict=True)), False)
            except Exception as error:
                raise _Stop(error) from None
            if reading.state == State.FAILS:
                limit = limit if failures else self.probe.work + self.polish
                failures.append(reading)
                raise Found(reading)
            # A point that the hypotheses turn away at next to no cost is not counted.
            hypothesis.assume(reading.state != State.OUTSIDE or self.probe.work >= before + 1)

        errors: tuple[Exception, ...] = ()
        try:
            with _scratch_directory(), contextlib.suppress(Found, hypothesis.errors.Unsatisfiable):
                holds()
        except _Stop as stop:
            errors = stop.args
        if failures:
            self.visit(failures[-1].point)
        if errors:
            raise errors[0]

    def corners(self, *depths: int | None) -> Iterator[Point]:
        """Every combination of so many landmarks of each range. The first two are its ends."""
        for depth in depths:
            lists = [spread.landmarks[:depth] for spread in self.spreads.values()]
            for values in itertools.product(*lists):
                yield dict(zip(self.spreads, values, strict=True))

    def shortened(self, reading: Reading) -> Reading:
        """The same finding at values with as few digits as still show it."""
        limit = self.probe.work + self.polish
        for key, spread in self.spreads.items():
            for short in dict.fromkeys(shorter(reading.point[key])):
                if self.probe.work < limit and short in spread.span:
                    other = self._read(reading.point | {key: short}, False)
                    if other.state == reading.state:
                        reading = other
                        break
        return reading

    def blind_part(self) -> str:
        """Where the search could have caught nothing, in a sentence. Empty if nowhere."""
        blind = [r for r in self.tested if r.sensitivity == math.inf] + self.having(State.UNKNOWN)
        total = len(self.having(*TESTED, State.UNKNOWN))
        spans = []
        for key in self.spreads if blind else ():
            values = [reading.point[key] for reading in blind]
            low, high = (written(rounded(end(values), 4)) for end in (min, max))
            spans.append(f"{key} = {low}" if low == high else f"{key} from {low} to {high}")
        where = f": {', '.join(spans)}" if spans else ""
        return f"Nothing could be caught at {len(blind)} of {total} points{where}." * bool(blind)

    def _read(self, point: Point, patient: bool) -> Reading:
        """Variables that the point lacks are filled in from one that was tested."""
        if len(point) < len(self.domains):
            known = self.tested or list(self.readings.values())
            middle = {key: spread.landmarks[-1] for key, spread in self.spreads.items()}
            point = (self.random.choice(known).point if known else middle) | point
        point = {key: point[key] for key in self.domains}
        if (name := repr([*point.values()])) not in self.readings:
            reading = self.probe.read(point, patient=patient)
            # A strict relation may fail by equality at any simple point, so those get more tries.
            if not patient and reading.state in (State.TIED, State.UNKNOWN):
                simple = reading.state == State.UNKNOWN and self.height(reading) < 12
                if self._patience > -PATIENT_POINTS * simple:
                    self._patience -= 1
                    reading = self.probe.read(point, patient=True)
            self.readings[name] = reading
            self.tested += [reading] * (reading.state in TESTED)
        return self.readings[name]

    def height(self, reading: Reading) -> int:
        """The bits in the longest numerator or denominator of a point."""
        return max((reading.point[key].height_bits() for key in self.spreads), default=0)

    def _plainest(self, reading: Reading) -> Reading:
        """A failure by a part in 10^100 is hard to believe, so look briefly for a plainer one."""
        limit, best = self.probe.work + self.polish, self.probe.contrast(reading)
        for turn in range(300 if self.spreads and reading.slack < 0 else 0):
            if best > 1e-3 or self.probe.work >= limit:
                break
            point, key = next(self._sweep), self.random.choice([*self.spreads])
            if turn % 2:
                factor = fmpq(10) ** self.random.choice([-1, 1, 3, 10])
                point = reading.point | {key: reading.point[key] * factor}
            other = self.probe.read(point)
            if other.state == State.FAILS and (contrast := self.probe.contrast(other)) > 9 * best:
                reading, best = other, contrast
        return reading

    def _swept(self) -> Iterator[Point]:
        """Multiples of the roots of primes fill the cube evenly (Richtmyer), from any shift."""
        primes = (n for n in itertools.count(2) if fmpz(n).is_prime())
        axes = [(*item, math.sqrt(next(primes))) for item in self.spreads.items()]
        shifts = {key: self.random.random() for key in self.spreads}
        for n in itertools.count():
            for way, m in zip(_WAYS, (2 * n, n, 2 * n + 1, n), strict=True):
                yield {key: way(s, (shifts[key] + m * step) % 1) for key, s, step in axes}
            if len(axes) > 1 and n % 2:  # on or near a diagonal
                a, b = self.random.sample([*self.spreads], 2)
                point = {key: s.typical(self.random.random()) for key, s, _ in axes}
                offset = self.random.choice([0, 1, -1]) * fmpq(10) ** self.random.randint(-9, -1)
                value = self.random.choice([1, 1, -1]) * point[b] + offset
                yield point | {a: self.spreads[a].span.clip(value)}

    def _strategy(self, key: Any) -> st.SearchStrategy[Any]:
        """Ranges and choices are drawn as bits, which the seed alone decides.

        Into numbers, Hypothesis mixes the constants of whichever modules its process has loaded.
        """
        bits = st.tuples(*[st.booleans()] * BITS)
        unit = bits.map(lambda bits: sum(bit / 2**place for place, bit in enumerate(bits, 1)))
        if isinstance(domain := self.domains[key], Choices):
            return unit.map(lambda u: pick(domain.options, u)[0])
        return unit.map(self.spreads[key].typical) if key in self.spreads else domain


@contextlib.contextmanager
def _scratch_directory() -> Iterator[None]:
    """Hypothesis writes caches even without a database: keep them out of the user's folder."""
    home = configuration.storage_directory(intent_to_write=False).path
    with tempfile.TemporaryDirectory() as scratch:
        configuration.set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(home)
