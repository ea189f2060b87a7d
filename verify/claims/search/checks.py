"""The search of a Python claim: its check as a probe, the plan, and the account of the outcome."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq

from hdverify.claims.claim import Claim
from hdverify.claims.domains import Choices
from hdverify.claims.evidence import Basis, Evidence, Finding, context, undecided
from hdverify.claims.planting import planted_error
from hdverify.claims.run import Run
from hdverify.claims.search.descent import descend
from hdverify.claims.search.sampling import TESTED, Found, Point, Search
from hdverify.claims.search.spread import decade
from hdverify.claims.settling import settle
from hdverify.claims.strength import strongest
from hdverify.claims.verdicts import refutes
from hdverify.language.ranges import Range, read_number
from hdverify.prover.points import Reading, State

PAPER_EXAMPLES = 3  # times as many as on the quick profile
POLISH = 40  # evaluations spent on shrinking a counterexample, and again on rounding it
_NO_MARGIN = Reading(State.HOLDS, slack=math.inf, gap=math.inf, strict=False)


def search(claim: Claim, run: Run, change: Mapping[str, Any]) -> list[Evidence]:
    """The evidence at a counterexample, or else an account of the search and its closest call."""
    check = _Check(claim, run, change)
    hunt = Search(claim.over, check, run.seed, polish=0 if change or planted_error() else POLISH)
    try:
        for point in claim.known:
            hunt.visit({k: read_number(x) if k in hunt.spreads else x for k, x in point.items()})
        _explore(hunt, check, claim.examples * run.pick(quick=1, paper=PAPER_EXAMPLES))
    except Found as found:
        return check.evidence(found.reading)
    return list(_account(hunt, check))


class _Check:
    """A check as a probe. Its work is counted in evaluations."""

    reach, digits = 256, 15

    def __init__(self, claim: Claim, run: Run, change: Mapping[str, Any]) -> None:
        self.claim, self.run, self.change = claim, run, change
        self.seen: dict[str, list[Evidence]] = {}
        self.work = 0.0

    def read(self, point: Point, *, patient: bool = False) -> Reading:
        values = self._values(point)
        if repr(values) not in self.seen:
            if not self.admits(point):
                return Reading(State.OUTSIDE, point)
            self.work += 1
            try:
                self.seen[repr(values)] = settle(self.claim, self.run, values, self.change)
            except ArithmeticError:
                if not _is_extreme(point):
                    raise
                self.seen[repr(values)] = []
        return _reading(self.seen[repr(values)], point)

    def admits(self, point: Point) -> bool:
        return self.claim.admits(self._values(point))

    def evidence(self, reading: Reading) -> list[Evidence]:
        return self.seen[repr(self._values(reading.point))]

    def contrast(self, reading: Reading) -> float:
        return 1.0

    def landmarks(self, key: Any) -> list[fmpq]:
        return []

    def _values(self, point: Point) -> Point:
        spans = {key: span for key, span in self.claim.over.items() if isinstance(span, Range)}
        return point | {
            k: int(point[k].p) if s.whole else float(point[k]) for k, s in spans.items()
        }


def _is_extreme(point: Point) -> bool:
    """Whether floats, and not the check, are to blame if nothing can be told here."""
    return any(isinstance(x, fmpq) and x != 0 and abs(decade(x)) > 30 for x in point.values())


def _reading(evidence: Sequence[Evidence], point: Point) -> Reading:
    findings = {item.finding for item in evidence} - {Finding.CONTEXT}
    holds = findings and findings <= {Finding.AGREES, Finding.EMPTY}
    powers = [item.sensitivity for item in evidence if item.finding == Finding.AGREES]
    margins = [_margin(item) for item in evidence if item.slack is not None] or [_NO_MARGIN]
    return replace(
        min(margins, key=lambda margin: margin.dominance or margin.slack),
        state=State.FAILS
        if any(map(refutes, evidence))
        else State.HOLDS
        if holds
        else State.UNKNOWN,
        point=point,
        gap=min(margin.gap for margin in margins),
        sensitivity=min(
            (power for power in powers if power is not None and power < math.inf),
            default=None if None in powers else math.inf,
        ),
    )


def _margin(item: Evidence) -> Reading:
    """How near one comparison is to failing."""
    left, relation, right = (item.values.get(name) for name in ("left", "relation", "right"))
    margin = replace(_NO_MARGIN, slack=item.slack or 0.0, strict=relation in ("<", ">"))
    if not (isinstance(left, float) and isinstance(right, float)) or relation == "==":
        return margin
    if right and 0 <= left / right < math.inf and not 1 / 3 <= left / right <= 3:
        ratio = math.log(abs(left) or math.ulp(0)) - math.log(abs(right))
        margin = replace(margin, dominance=abs(ratio) * (margin.slack > 0))
    # Sides that are equal as floats may have been told apart in balls.
    gap = abs(left - right) or abs(margin.slack * (left + right))
    return margin if math.isnan(gap) else replace(margin, gap=math.copysign(gap, margin.slack))


def _explore(hunt: Search, check: _Check, examples: int) -> None:
    options = [_options(domain, examples**2 // 4 + examples) for domain in hunt.domains.values()]
    size = math.prod(len(values) or math.inf for values in options)
    hunt.draw(examples, math.inf) if size > examples else None
    bases = {item.basis for evidence in check.seen.values() for item in evidence}
    if size <= examples + (examples**2 // 4 if bases <= {Basis.EXACT, Basis.FLOAT} else 0):
        points = (dict(zip(hunt.domains, x, strict=True)) for x in itertools.product(*options))
        return hunt.visit_all(points, math.inf)
    if not hunt.readings:
        return None
    hunt.visit_all(itertools.islice(hunt.corners(2), examples), examples)
    slacks = [reading.slack for reading in hunt.tested if reading.slack < math.inf]
    if Basis.STATISTICAL in bases or (hunt.tested and not slacks):
        return None
    limit = check.work + examples * (1 + check.claim.examples // 25)
    spare = limit - check.work - examples
    if spare:
        hunt.sample(int(10 * spare), spare / 3)
    descend(hunt, limit - check.work, count=1 + examples // 12)
    if spare and len(set(slacks)) < len(slacks) / 2:  # a plateau, on which only more points help
        hunt.sample(int(10 * spare), limit - check.work)
    return None


def _options(domain: Any, most: int) -> Sequence[Any]:
    """All the values of a domain, or none if they are too many."""
    if isinstance(domain, Range) and domain.count <= most:
        return [fmpq(step) + domain.low for step in range(int(domain.count))]
    return domain.options if isinstance(domain, Choices) else ()


def _account(hunt: Search, check: _Check) -> Iterator[Evidence]:
    readings = [r for r in hunt.having(*TESTED, State.UNKNOWN) if check.evidence(r)]
    if not readings:
        yield undecided("The search found no values that satisfy the hypotheses.")
        return
    seeing = [reading for reading in hunt.tested if reading.sensitivity != math.inf]
    closest = min(seeing or readings, key=lambda reading: reading.slack)
    summary = f"No counterexample among {len(check.seen)} points that satisfy the hypotheses."
    which = "The closest call" if closest.slack < math.inf else "One of them"
    yield context(f"{summary} {which} follows.", points=len(check.seen))
    best = set(map(id, strongest(item for r in seeing for item in check.evidence(r))))
    shown = [closest, *(r for r in seeing if best & set(map(id, check.evidence(r))))]
    unknown = [reading for reading in readings if reading.state == State.UNKNOWN]
    shown += [r for r in unknown if r.slack < 0 or not _is_extreme(r.point)][:1]
    shown += [reading for reading in hunt.tested if reading.sensitivity == math.inf][:1]
    for evidence in {id(e): e for e in map(check.evidence, shown)}.values():
        yield from evidence
    if blind := hunt.blind_part():
        yield context(blind, blind=blind)
    if hunt.tested and not seeing:
        yield undecided("The check could have caught an error at none of the points.")
    yield from map(undecided, hunt.doubts[:1])
