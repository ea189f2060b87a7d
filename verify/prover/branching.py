"""Proof by branch and bound: split the box until interval arithmetic settles every piece."""

import heapq
import itertools
from collections.abc import Callable, Sequence

from flint import arb, ctx, fmpq

from hdverify.arithmetic.intervals import Box, Intervals
from hdverify.arithmetic.scalars import decides
from hdverify.language.ranges import Point, Range, simplest
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import BINDERS, Term, derivative
from hdverify.prover.boxes import BoxTests, thin

BITS = 128
_FINEST = fmpq(1, 2**70)  # width, relative to its ends, of a box that may be split
_EXTREME = fmpq(2**120)  # no box is split beyond this, or nearer to zero than its reciprocal


class BranchAndBound:
    """Proves signs on the part of a box where the hypotheses hold.

    `suspect` is told of points where the sign seems to fail. `boxes` counts the pieces,
    and `stuck` is a point of a piece left unsettled. `pinch` is a point
    where the sign may fail by equality alone, and which no fraction can hit, such as sqrt(2).
    `specialist` is offered each box at which splitting would never end, and may settle it.
    """

    def __init__(
        self,
        hypotheses: Sequence[Clause],
        work: int,
        suspect: Callable[[Point], object] = lambda _: None,
        specialist: Callable[[Box], bool] | None = None,
    ) -> None:
        self.specialist = specialist
        self.hypotheses, self.suspect, self.tests = hypotheses, suspect, BoxTests(work)
        self.boxes = 0
        self.stuck: Point = {}
        self.pinch: Point = {}
        self._suspicions = 30

    def proves(self, sign: Sign, ranges: Box) -> bool:
        names, self._clauses = connected(sign.gap.free, self.hypotheses)
        with ctx.workprec(BITS):
            return self._branch(
                sign, {name: span for name, span in ranges.items() if name in names}
            )

    def _branch(self, sign: Sign, whole: Box) -> bool:
        """Take the oldest and the worst box in turn, so that one hard spot cannot hide another."""
        numbers = itertools.count(1)
        pending = {0: whole}
        worst: list[tuple[float, int]] = [(0.0, 0)]
        complete = True
        for turn in itertools.count():
            while worst and worst[0][1] not in pending:
                heapq.heappop(worst)
            if not pending:
                break
            box = pending.pop(worst[0][1] if turn % 2 else next(iter(pending)))
            self.boxes += 1
            if self._excluded(box) or self.tests.settles(sign, box):
                continue
            if sign.relation in (">", ">=") and not self._straddles(box):
                box = self.tests.face
            point = {name: _simple_point(span) for name, span in box.items()}
            self._probe(sign, point)
            if self.specialist and self.tests.is_singular(sign.gap, box) and self.specialist(box):
                continue
            name = self._direction(sign.gap, box)
            if complete and (turn % 2 or name is None):
                self.stuck = point
            complete &= name is not None
            if name is None and self._is_pinched(sign, box):
                self.pinch = point
                return False
            if self.tests.work < 0:
                return False
            low = float(arb(self.tests.enclose(sign.gap, box)[0][0]))
            for half in [{**box, name: part} for part in box[name].halves()] if name else ():
                pending[number := next(numbers)] = half
                heapq.heappush(worst, (low, number))
        return complete

    def _excluded(self, box: Box) -> bool:
        return any(
            all(decides(self.tests.enclose(gap, box)[0], r) is False for gap, r in clause.options)
            for clause in self._clauses
        )

    def _is_pinched(self, sign: Sign, box: Box) -> bool:
        """Whether a box that is too small to split lies at no simple point, in the hypotheses."""
        around = {}
        for name, span in box.items():
            if span.low is None or span.high is None:
                return False
            margin = 2**20 * (span.high - span.low)
            around[name] = Range(span.low - margin, span.high + margin)
        centre = {name: simplest(span.low, span.high) for name, span in around.items()}
        return (
            (sign.relation == ">" or sign.gap.has("sign", "floor"))
            and any(x.height_bits() > 16 and 1e-6 < abs(arb(x)) < 1e6 for x in centre.values())
            and not self._straddles(around)
        )

    def _straddles(self, box: Box) -> bool:
        """Whether some hypothesis may fail in the box."""
        return any(
            not any(decides(self.tests.enclose(gap, box)[0], r) for gap, r in clause.options)
            for clause in self._clauses
        )

    def _probe(self, sign: Sign, point: Point) -> None:
        box = thin(point)
        holds = decides(self.tests.enclose(sign.gap, box)[0], sign.relation)
        if holds is False and self._suspicions > 0 and not self._excluded(box):
            self._suspicions -= 1
            self.suspect(point)

    def _direction(self, f: Term, box: Box) -> str | None:
        """The variable to split: the one whose width costs most, or else the widest."""
        spans = {s: span for s, span in box.items() if _can_split(span)}
        if len(spans) < 2:
            return next(iter(spans), None)

        def relative(name: str) -> float:
            span = spans[name]
            if span.low is None or span.high is None:
                return 8 / (1 + span.middle().height_bits()) ** 2
            width = span.high - span.low
            return float(width / (1 + min(abs(span.low), abs(span.high)) + width / 99))

        def smear(name: str) -> float:
            size = Intervals().absolute(self.tests.enclose(derivative(f, name), box)[0])[1]
            return float(arb(size) * spans[name].width)

        widest = max(spans, key=relative)
        if (
            f.has(*BINDERS)
            or self.boxes % 4 == 0
            or any(span.width is None for span in spans.values())
        ):
            return widest
        smears = {name: smear(name) for name in spans}
        if self._straddles(box) or not 0 < sum(smears.values()) < float("inf"):
            return widest
        return max(smears, key=smears.__getitem__)


def connected(
    names: frozenset[str], hypotheses: Sequence[Clause]
) -> tuple[frozenset[str], list[Clause]]:
    """The hypotheses that bear on these variables (all of them, on none), and their variables."""
    names = names or names.union(*(clause.free for clause in hypotheses))
    for _ in hypotheses:
        names = names.union(*(clause.free for clause in hypotheses if clause.free & names))
    return names, [clause for clause in hypotheses if clause.free <= names]


def _can_split(span: Range) -> bool:
    size = max((abs(end) for end in (span.low, span.high) if end is not None), default=fmpq(0))
    if span.width is None:
        return size < _EXTREME
    return span.width > _FINEST * size and (size > 1 / _EXTREME or span.low != 0 != span.high)


def _simple_point(span: Range) -> fmpq:
    if not span.width:
        return span.clip(span.middle())
    return span.clip(simplest(span.low + span.width / 64, span.high - span.width / 64))
