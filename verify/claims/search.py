"""Hunt for a counterexample: known points, then Hypothesis, the corners and the least slack."""

import contextlib
import itertools
import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import hypothesis
from hypothesis import configuration
from hypothesis import strategies as st
from scipy import optimize

from hdverify.claims.claim import Claim, Point
from hdverify.claims.domains import BITS, STEPS, Choices, Interval
from hdverify.claims.evidence import Basis, Evidence, Finding, context
from hdverify.claims.run import Run
from hdverify.claims.settling import settle
from hdverify.claims.verdicts import refutes

PAPER_EXAMPLES = 3  # times as many as on the quick profile
EXAMPLES_A_START = 25  # each so many pay for one more start of the minimisation
APART = 0.15  # the least distance between two starts, with each range as the unit
SHRINKS = 40  # evaluations spent on simplifying a counterexample


class _Counterexample(Exception):
    def __init__(self, evidence: list[Evidence]) -> None:
        self.evidence = evidence


def search(claim: Claim, run: Run, change: Point) -> list[Evidence]:
    """The evidence at a counterexample, or else an account of the search and its closest call."""
    hunt = _Hunt(claim, run, change)
    try:
        for point in claim.known:
            hunt.visit(point)
        hunt.sample()
        hunt.visit_corners()
        for start in itertools.islice(hunt.starts(), 1 + claim.examples // EXAMPLES_A_START):
            hunt.minimise_slack(start)
    except _Counterexample as found:
        return found.evidence if change else hunt.rounded(found.evidence)
    return list(hunt.account())


class _Hunt:
    def __init__(self, claim: Claim, run: Run, change: Point) -> None:
        self.claim, self.run, self.change = claim, run, change
        self.budget = claim.examples * run.pick(quick=1, paper=PAPER_EXAMPLES)
        self.ranges = {k: v for k, v in claim.over.items() if isinstance(v, Interval)}
        self.seen: dict[str, list[Evidence]] = {}
        self.shrinks_left = math.inf

    def visit(self, point: Point) -> float:
        """The least slack at `point`. Raises at a counterexample."""
        key = repr(sorted(point.items()))
        if key not in self.seen:
            if self.shrinks_left <= 0 or not self.claim.admits(point):
                return math.inf
            self.shrinks_left -= 1
            self.seen[key] = settle(self.claim, self.run, point, self.change)
        if any(map(refutes, self.seen[key])):
            self.shrinks_left = min(self.shrinks_left, 0 if self.change else SHRINKS)
            raise _Counterexample(self.seen[key])
        return _slack(self.seen[key])

    def sample(self) -> None:
        strategies = {name: _strategy(domain) for name, domain in self.claim.over.items()}

        @hypothesis.seed(self.run.seed)
        @hypothesis.settings(
            max_examples=self.budget,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(st.fixed_dictionaries(strategies))
        def holds(point: Point) -> None:
            hypothesis.assume(self.claim.admits(point))
            self.visit(point)

        with _scratch_directory(), contextlib.suppress(hypothesis.errors.Unsatisfiable):
            holds()

    def visit_corners(self) -> None:
        if self.seen:
            start = self.closest_calls()[0][0].point
            ends = [(domain.value(0), domain.value(1)) for domain in self.ranges.values()]
            for corner in itertools.islice(itertools.product(*ends), self.budget):
                self.visit(self.moved(start, corner))

    def starts(self) -> Iterator[Point]:
        """The closest calls so far, leaving out any that lies near an earlier one."""
        taken: list[list[float]] = []
        for evidence in self.closest_calls() if self.ranges else []:
            place = self.positions(evidence[0].point)
            if _slack(evidence) < math.inf and all(math.dist(place, p) > APART for p in taken):
                taken.append(place)
                yield evidence[0].point

    def positions(self, point: Point) -> list[float]:
        return [min(max(d.position(point[name]), 0), 1) for name, d in self.ranges.items()]

    def minimise_slack(self, start: Point) -> None:
        def slack(positions: Sequence[float]) -> float:
            pairs = zip(self.ranges.values(), positions, strict=True)
            values = [domain.value(float(position), 1e-9) for domain, position in pairs]
            return min(self.visit(self.moved(start, values)), 1e100)

        origin = self.positions(start)
        simplex = [origin] + [
            [u + math.copysign(0.05, 0.5 - u) * (i == axis) for i, u in enumerate(origin)]
            for axis in range(len(origin))
        ]
        optimize.minimize(
            slack,
            origin,
            method="Nelder-Mead",
            bounds=[(0, 1)] * len(origin),
            options={"maxfev": self.budget, "initial_simplex": simplex, "xatol": 1e-8},
        )

    def rounded(self, evidence: list[Evidence]) -> list[Evidence]:
        """A counterexample nearby with fewer digits, if there is one: it is easier to confirm."""
        self.shrinks_left = SHRINKS
        for name, domain in self.ranges.items():
            point = {key: evidence[0].point[key] for key in self.claim.over}
            try:
                for value in domain.rounder(point[name]):
                    self.visit(point | {name: value})
            except _Counterexample as found:
                evidence = found.evidence
        return evidence

    def moved(self, start: Point, values: Sequence[float]) -> Point:
        point = {name: start[name] for name in self.claim.over}
        return point | dict(zip(self.ranges, values, strict=True))

    def closest_calls(self) -> list[list[Evidence]]:
        """The evidence at each point by rising slack, with those that say nothing last."""
        return sorted(self.seen.values(), key=lambda e: (_finding(e) != Finding.AGREES, _slack(e)))

    def account(self) -> Iterator[Evidence]:
        if not self.seen:
            summary = "The search found no values that satisfy the hypotheses."
            yield Evidence(finding=Finding.UNDECIDED, basis=Basis.BOUNDED, summary=summary)
            return
        counts = Counter(map(_finding, self.seen.values()))
        summary = f"No counterexample among {len(self.seen)} points that satisfy the hypotheses."
        if counts[Finding.EMPTY]:
            summary += f" At {counts[Finding.EMPTY]} of them the statement says nothing."
        if counts[Finding.UNDECIDED]:
            summary += f" At {counts[Finding.UNDECIDED]} of them the check could not tell."
        closest = self.closest_calls()[0]
        shown = "The closest call" if _slack(closest) < math.inf else "One of them"
        yield context(f"{summary} {shown} follows.", points=len(self.seen))
        yield from closest
        for finding in {Finding.UNDECIDED, Finding.EMPTY} - {_finding(closest)}:
            yield from next((e for e in self.seen.values() if _finding(e) == finding), [])


def _finding(evidence: Sequence[Evidence]) -> Finding:
    findings = {item.finding for item in evidence}
    ranked = (Finding.UNDECIDED, Finding.AGREES, Finding.EMPTY)
    return next((finding for finding in ranked if finding in findings), Finding.CONTEXT)


def _slack(evidence: Sequence[Evidence]) -> float:
    return min((item.slack for item in evidence if item.slack is not None), default=math.inf)


def _strategy(domain: Any) -> st.SearchStrategy[Any]:
    """Ranges and choices are drawn as bits, which the seed alone decides.

    Into integers, Hypothesis mixes the constants of whichever modules its process has loaded.
    """
    bits = st.tuples(*[st.booleans()] * BITS)
    steps = bits.map(lambda digits: sum(digit << i for i, digit in enumerate(reversed(digits))))
    if isinstance(domain, Interval):
        return steps.map(lambda step: domain.value(step / STEPS))
    if isinstance(domain, Choices):
        return steps.map(lambda step: domain.options[step * len(domain.options) >> BITS])
    return domain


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
