"""The search of a Python claim: its check as a probe, the plan, and the account of the outcome."""

import itertools
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpq

from hdverify.arithmetic.ball_numbers import switches
from hdverify.claims.claim import Claim
from hdverify.claims.domains import Choices
from hdverify.claims.evidence import Basis, Evidence, Finding, context, undecided
from hdverify.claims.planting import planted_error
from hdverify.claims.run import Run
from hdverify.claims.search.descent import descend, seek_switches
from hdverify.claims.search.sampling import TESTED, Found, Point, Search
from hdverify.claims.search.spread import decade
from hdverify.claims.settling import settle
from hdverify.claims.strength import sensitivity, strongest
from hdverify.claims.verdicts import refutes
from hdverify.language.ranges import Range, read_number
from hdverify.prover.points import Reading, State

PAPER_EXAMPLES = 3  # times as many as on the quick profile
POLISH = 40  # evaluations spent on shrinking a counterexample, and again on rounding it
SWITCHES = 32  # of a check, whose zeros are sought
_LARGEST = fmpq(int(sys.float_info.max))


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
        self.ranges = {key: span for key, span in claim.over.items() if isinstance(span, Range)}
        self.seen: dict[str, list[Evidence]] = {}
        self._switches: dict[str, tuple[float, ...]] = {}

    @property
    def work(self) -> int:
        return len(self.seen)

    def read(self, point: Point, *, patient: bool = False) -> Reading:
        if (name := repr(values := self._values(point))) not in self.seen:
            if not self.claim.admits(values):
                return Reading(State.OUTSIDE, point)
            token = switches.set(sizes := list[float]())
            try:
                self.seen[name] = settle(self.claim, self.run, values, self.change)
            except ArithmeticError as error:
                if self.is_extreme(point):
                    self.seen[name] = []
                elif any(point[key].height_bits() > 40 for key in self.ranges):  # by a descent
                    doubt = undecided(f"The check may have a pole here: {error}.")
                    self.seen[name] = [replace(doubt, point=values)]
                else:
                    raise
            finally:
                switches.reset(token)
            self._switches[name] = tuple(sizes[:SWITCHES])
        return replace(_reading(self.seen[name], point), switches=self._switches[name])

    def admits(self, point: Point) -> bool:
        return self.claim.admits(self._values(point))

    def evidence(self, reading: Reading) -> list[Evidence]:
        return self.seen[repr(self._values(reading.point))]

    def contrast(self, reading: Reading) -> float:
        return 1.0

    def landmarks(self, key: Any) -> list[fmpq]:
        return []

    def is_extreme(self, point: Point, *, typed: bool = True) -> bool:
        """Whether floats, and not the check, are to blame if nothing can be told here.

        Unless `typed`, the end of a range is not extreme, since the user asked for it.
        """
        return any(
            x != 0 and abs(decade(x)) > 30 and (typed or x not in (span.low, span.high))
            for key, span in self.ranges.items()
            for x in [point[key]]
        )

    def _values(self, point: Point) -> Point:
        return point | {k: _number(point[k], span) for k, span in self.ranges.items()}


def _number(x: fmpq, span: Range) -> float:
    return int(x.p) if span.whole else float(max(-_LARGEST, min(x, _LARGEST)))


def _reading(evidence: Sequence[Evidence], point: Point) -> Reading:
    findings = {item.finding for item in evidence} - {Finding.CONTEXT}
    state = State.HOLDS if {Finding.AGREES, Finding.EMPTY} >= findings != set() else State.UNKNOWN
    # An equation's slack is rounding noise, which would mask that of any inequality beside it.
    margins = [
        (e.slack, _gap(e), e.values.get("relation")) for e in evidence if e.slack is not None
    ]
    bounds = [margin for margin in margins if margin[2] != "=="]
    slack, _, relation = min(bounds or margins, key=lambda m: m[0], default=(math.inf, 0, None))
    return Reading(
        State.FAILS if any(map(refutes, evidence)) else state,
        point,
        slack=slack,
        gap=min((gap for _, gap, _ in bounds or margins), default=math.inf),
        slacks=tuple(slack for slack, _, _ in bounds) if len(bounds) > 1 else (),
        strict=relation in ("<", ">"),
        sensitivity=sensitivity(evidence) if Finding.AGREES in findings else math.inf,
    )


def _gap(item: Evidence) -> float:
    """The difference of the sides. If floats cannot resolve it, the slack may come from balls."""
    left, right, slack = item.values.get("left", 1), item.values.get("right", 1), item.slack or 0.0
    gap = slack * right if abs(slack) < 1e-6 and left and right else left - right
    return math.inf if math.isnan(gap) else math.copysign(gap, slack)


def _explore(hunt: Search, check: _Check, examples: int) -> None:
    """At most `examples` draws, as many corners, and as many again for each 25 examples begun."""
    options = [_options(domain, examples**2) for domain in hunt.domains.values()]
    size = math.prod(len(values) or math.inf for values in options)
    if size > examples:
        hunt.draw(examples, math.inf)
    bases = {item.basis for evidence in check.seen.values() for item in evidence}
    if size <= examples + (examples**2 // 4 if bases <= {Basis.EXACT, Basis.FLOAT} else 0):
        for values in itertools.product(*options):
            hunt.visit(dict(zip(hunt.domains, values, strict=True)))
    elif hunt.readings:
        for corner in itertools.islice(hunt.corners(2), examples):
            hunt.visit(corner)
        slacks = [reading.slack for reading in hunt.tested if reading.slack < math.inf]
        if Basis.STATISTICAL not in bases and (slacks or not hunt.tested):
            spare = examples * (check.claim.examples // 25)
            hunt.sample(10 * spare, spare // 4, least=0)
            seek_switches(hunt, spare // 2)
            limit = check.work + examples + spare - spare // 4
            descend(hunt, limit - check.work, count=1 + examples // 15)
            if len(set(slacks)) < len(slacks) / 2:  # a plateau, on which only more points help
                hunt.sample(10 * spare, limit - check.work, least=0)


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
    closest = min(
        readings, key=lambda r: (r.state not in TESTED, r.sensitivity == math.inf, r.slack)
    )
    summary = f"No counterexample among {check.work} points that satisfy the hypotheses."
    which = "The closest call" if closest.slack < math.inf else "One of them"
    yield context(f"{summary} {which} follows.", points=check.work)
    unsure = (
        r
        for r in readings
        if r.state not in TESTED and (r.slack < 0 or not check.is_extreme(r.point, typed=False))
    )
    shown = [
        *check.evidence(closest),
        *strongest(item for reading in hunt.tested for item in check.evidence(reading)),
        *next(map(check.evidence, unsure), []),
    ]
    yield from {id(item): item for item in shown}.values()
    if blind := hunt.blind_part():
        yield context(blind, blind=blind)
    yield from map(undecided, hunt.doubts[:1])
