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

from hdverify.engine.claim import Claim, Point
from hdverify.engine.domains import STEPS, Choices, Interval
from hdverify.engine.evidence import Basis, Evidence, Finding, context
from hdverify.engine.run import Run
from hdverify.engine.settling import settle
from hdverify.engine.verdicts import refutes

PAPER_EXAMPLES = 3  # times as many as on the quick profile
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
        hunt.minimise_slack()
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
            start = self.closest()[0].point
            ends = [(domain.value(0), domain.value(1)) for domain in self.ranges.values()]
            for corner in itertools.islice(itertools.product(*ends), self.budget):
                self.visit(self.moved(start, corner))

    def minimise_slack(self) -> None:
        if not (self.seen and self.ranges and _slack(self.closest()) < math.inf):
            return
        start = self.closest()[0].point

        def slack(positions: Sequence[float]) -> float:
            pairs = zip(self.ranges.values(), positions, strict=True)
            values = [domain.value(float(position), 1e-9) for domain, position in pairs]
            return min(self.visit(self.moved(start, values)), 1e100)

        origin = [domain.position(start[name]) for name, domain in self.ranges.items()]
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

    def closest(self) -> list[Evidence]:
        """The evidence at the point with the least slack, among those that say something."""
        return min(self.seen.values(), key=lambda e: (_finding(e) != Finding.AGREES, _slack(e)))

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
        yield context(summary + " The closest call follows.", points=len(self.seen))
        closest = self.closest()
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
    if isinstance(domain, Interval):
        return st.sampled_from(range(STEPS + 1)).map(lambda step: domain.value(step / STEPS))
    return st.sampled_from(domain.options) if isinstance(domain, Choices) else domain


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
