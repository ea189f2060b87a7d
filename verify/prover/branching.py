"""Proof by branch and bound: split the box until interval arithmetic settles every piece."""

import heapq
import itertools
from collections.abc import Callable, Sequence

import sympy as sp
from flint import arb, ctx, fmpq

from hdverify.arithmetic.intervals import Box, Intervals, decides
from hdverify.language.integrands import JUMPS
from hdverify.language.operators import E
from hdverify.language.ranges import Point, Range, simplest
from hdverify.prover.boxes import BoxTests, derivative, thin
from hdverify.prover.problem import Clause, Sign

BITS = 128
_FINEST = fmpq(1, 2**70)  # width, relative to its ends, of a box that may be split
_EXTREME = fmpq(2**120)  # no box is split beyond this, or nearer to zero than its reciprocal


class BranchAndBound:
    """Proves signs on the part of a box where the hypotheses hold.

    `suspect` is told of points where the sign seems to fail. `boxes` counts the pieces,
    and `stuck` is a point of a piece left unsettled. `pinch` is a point
    where the sign may fail by equality alone, and which no fraction can hit, such as sqrt(2).
    """

    def __init__(
        self, hypotheses: Sequence[Clause], work: int, suspect: Callable[[Point], object]
    ) -> None:
        self.hypotheses, self.suspect, self.tests = hypotheses, suspect, BoxTests(work)
        self.boxes = 0
        self.stuck: Point = {}
        self.pinch: Point = {}
        self._suspicions = 30

    def proves(self, sign: Sign, ranges: Box) -> bool:
        symbols, hypotheses = connected(sign.gap.free_symbols, self.hypotheses)
        # Faces and derivatives reach numbers that the symbols' assumptions exclude.
        plain = {s: sp.Symbol(s.name, real=True) for s in ranges if s in symbols}
        self._meaning = {new: old for old, new in plain.items()}
        self._clauses = [clause.map(lambda e: e.xreplace(plain)) for clause in hypotheses]
        box = {plain[symbol]: ranges[symbol] for symbol in plain}
        with ctx.workprec(BITS):
            return self._branch(Sign(sign.gap.xreplace(plain), sign.relation), box)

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
            point = {symbol: _simple_point(span) for symbol, span in box.items()}
            self._probe(sign, point)
            symbol = self._direction(sign.gap, box)
            if complete and (turn % 2 or symbol is None):
                self.stuck = {self._meaning[s]: x for s, x in point.items()}
            complete &= symbol is not None
            if symbol is None and self._is_pinched(sign, box):
                self.pinch = {self._meaning[s]: x for s, x in point.items()}
                return False
            if self.tests.work < 0:
                return False
            low = float(arb(self.tests.enclose(sign.gap, box)[0][0]))
            for half in box[symbol].halves() if symbol is not None else ():
                pending[number := next(numbers)] = {**box, symbol: half}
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
        for symbol, span in box.items():
            if span.low is None or span.high is None:
                return False
            margin = 2**20 * (span.high - span.low)
            around[symbol] = Range(span.low - margin, span.high + margin)
        centre = {symbol: simplest(span.low, span.high) for symbol, span in around.items()}
        return (
            (sign.relation == ">" or sign.gap.has(*JUMPS))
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
            self.suspect({self._meaning[symbol]: x for symbol, x in point.items()})

    def _direction(self, f: sp.Expr, box: Box) -> sp.Symbol | None:
        """The variable to split: the one whose width costs most, or else the widest."""
        spans = {s: span for s, span in box.items() if _can_split(span)}
        if len(spans) < 2:
            return next(iter(spans), None)

        def relative(symbol: sp.Symbol) -> float:
            span = spans[symbol]
            if span.low is None or span.high is None:
                return 8 / (1 + span.middle().height_bits()) ** 2
            width = span.high - span.low
            return float(width / (1 + min(abs(span.low), abs(span.high)) + width / 99))

        def smear(symbol: sp.Symbol) -> float:
            size = Intervals().absolute(self.tests.enclose(derivative(f, symbol), box)[0])[1]
            return float(arb(size) * spans[symbol].width)

        widest = max(spans, key=relative)
        if f.has(E) or self.boxes % 4 == 0 or any(span.width is None for span in spans.values()):
            return widest
        smears = {symbol: smear(symbol) for symbol in spans}
        if self._straddles(box) or not 0 < sum(smears.values()) < float("inf"):
            return widest
        return max(smears, key=smears.__getitem__)


def connected(
    symbols: set[sp.Symbol], hypotheses: Sequence[Clause]
) -> tuple[set[sp.Symbol], list[Clause]]:
    """The hypotheses that bear on these symbols (all of them, on none), and their symbols."""
    symbols = set(symbols) or set().union(*(clause.symbols for clause in hypotheses))
    for _ in hypotheses:
        symbols = symbols.union(*(c.symbols for c in hypotheses if c.symbols & symbols))
    return symbols, [clause for clause in hypotheses if clause.symbols <= symbols]


def _can_split(span: Range) -> bool:
    size = max((abs(end) for end in (span.low, span.high) if end is not None), default=fmpq(0))
    if span.width is None:
        return size < _EXTREME
    return span.width > _FINEST * size and (size > 1 / _EXTREME or span.low != 0 != span.high)


def _simple_point(span: Range) -> fmpq:
    if not span.width:
        return span.clip(span.middle())
    return span.clip(simplest(span.low + span.width / 64, span.high - span.width / 64))
