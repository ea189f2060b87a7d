"""Whether a minimum or a prox exists, and its closed form where a slope shows one."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from flint import arb, fmpq

from hdverify.arithmetic.asymptotics import approach, tends_to
from hdverify.arithmetic.extrema import is_steady
from hdverify.arithmetic.intervals import enclosure
from hdverify.arithmetic.normal_forms import normal_form
from hdverify.arithmetic.rational_functions import factors
from hdverify.language.dependence import inverse, separated
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.statements import Clause, Sign, kinks
from hdverify.language.terms import (
    INFINITY,
    ONE,
    ZERO,
    Term,
    add,
    call,
    derivative,
    mul,
    substituted,
    variable,
)
from hdverify.prover.domains import Domain
from hdverify.prover.scopes import apart, at, between, needs_of

MAX_PIECES = 8


class NotShown(Exception):
    pass


class Piece(NamedTuple):
    """The function is `f` from `a` up to `b`."""

    f: Term
    a: Term
    b: Term


class Landscape:
    """What a binder minimises, on a domain of its parameters. It is defined between its ends."""

    def __init__(self, binder: Term, domain: Domain) -> None:
        binder = apart(binder, domain.box)
        (self.name,), (body, a, b) = binder.bound, binder.args
        self.op, self.t, self.domain = binder.op, variable(self.name), domain
        self.side = -1 if binder.op == "maximum" else 1
        self.whole = Piece(self.side * body, a, b)
        if binder.op == "prox":
            self.whole = Piece(b * body + (self.t - a) ** 2 / 2, INFINITY[-1], INFINITY[1])
        self.steady = is_steady(self.whole.f, self.name, self._on(self.whole).signs)

    def exists(self) -> bool:
        """Strict convexity is not enough for a prox, as exp(t) has no lowest point."""
        if self.op == "prox":
            rises = (self._limit(INFINITY[side], -side) is INFINITY[1] for side in (1, -1))
            return self.is_convex(ONE, ">=") or (self.is_convex(ZERO, ">") and all(rises))
        f, a, b = self.whole
        if arb(enclosure(f, self._on(self.whole).box)[0][0]).is_finite():
            return True
        if self.steady and self._is_bounded_near(a, 1) and self._is_bounded_near(b, -1):
            return True
        return self.closed_form() is not None or self._on(self.whole).shows(f, ">=")

    def is_convex(self, spare: Term, relation: str) -> bool:
        """Whether each kink bends upward, and the second derivative exceeds `spare` elsewhere."""
        try:
            return self.steady and all(
                self._on(piece).shows(derivative(self._slope(piece), self.name) - spare, relation)
                for piece in self._pieces(self.whole, convex=True)
            )
        except NotShown:
            return False

    def closed_form(self) -> Term | None:
        if not self.steady or (self.op == "prox" and not self.exists()):
            return None
        try:
            pieces = self._pieces(self.whole)
            points = [point for piece in pieces for point in self._lowest(piece)]
            if self.op == "prox":  # every piece but one is lowest at its end nearer to that one
                single = len(points) == len(pieces) and not add(*points).has("infinity")
                return add(*points, *(-piece.a for piece in pieces[1:])) if single else None
            values = [x for x in map(self._value, dict.fromkeys(points)) if x is not INFINITY[1]]
        except NotShown:
            return None
        if not values or INFINITY[-1] in values:
            return None
        return self.side * reduce(lambda x, y: self._extreme("min", x, y), values)

    def _on(self, piece: Piece) -> Domain:
        box, facts = self.domain.box, self.domain.facts
        return Domain(*between(self.name, piece.a, piece.b, box, facts, whole=False, strict=True))

    def _needs(self, f: Term, point: Term | None = None) -> list[Clause]:
        return needs_of(f, self.domain.box, self.name, point)

    def _is_defined_at(self, point: Term) -> bool:
        needs = self._needs(self.whole.f, point) if point.op != "infinity" else [Clause(())]
        return self.domain.meets(needs)

    def _is_bounded_near(self, end: Term, side: int) -> bool:
        box, facts = self.domain.box, self.domain.facts
        near, (f,) = approach([self.whole.f], self.name, end, side, box, facts)
        return near.bounded_below(f) or self._is_defined_at(end)

    def _limit(self, end: Term, side: int) -> Term | None:
        return tends_to(self.whole.f, self.name, end, side, self.domain.box, self.domain.facts)

    def _value(self, point: Term) -> Term:
        f, a, b = self.whole
        if self._is_defined_at(point):
            return at(f, self.name, point)
        if point in (a, b) and (value := self._limit(point, 1 if point is a else -1)):
            return value
        raise NotShown

    def _slope(self, piece: Piece) -> Term:
        slope = derivative(piece.f, self.name)
        if slope.has("diff") or not self._on(piece).meets(self._needs(slope)):
            raise NotShown
        return slope

    def _extreme(self, op: str, x: Term, y: Term) -> Term:
        """The min or max of the two. An infinite y is the one that loses."""
        order = (
            {1} if y is INFINITY[-1] else {-1} if y is INFINITY[1] else self.domain.signs.of(x - y)
        )
        if {-1, 1} <= order:
            order = {side for side in (1, -1) if not self.domain.shows(side * (y - x), ">=")}
        if {-1, 1} <= order:
            return call(op, x, y)
        return x if (-1 not in order) == (op == "max") else y

    def _clipped(self, x: Term, piece: Piece) -> Term:
        return self._extreme("min", self._extreme("max", x, piece.a), piece.b)

    def _pieces(self, piece: Piece, room: int = MAX_PIECES, *, convex: bool = False) -> list[Piece]:
        """Without kinks, from left to right. For some parameters, one may be a single point."""
        kink = next((k for k in kinks(piece.f) if self.name in k.switch.free), None)
        if kink is None:
            return [piece]
        right, left = (substituted(piece.f, {kink.term: x}) for x in (kink.above, kink.below))
        signs = self._on(piece).signs.of(kink.switch)
        if not {-1, 1} <= signs and not (convex and room < MAX_PIECES):  # kinks may coincide
            return self._pieces(
                piece._replace(f=left if -1 in signs else right), room, convex=convex
            )
        root, way = self._solved(kink.switch, ZERO, piece)
        if room < 2 or (direction := self.domain.signs.of(way)) not in ({1}, {-1}):
            raise NotShown
        left, right = (left, right) if 1 in direction else (right, left)
        if convex and not self._bends_up(right - left, root, piece):
            raise NotShown
        cut = self._clipped(root, piece)
        parts = Piece(left, piece.a, cut), Piece(right, cut, piece.b)
        return [p for part in parts for p in self._pieces(part, room // 2, convex=convex)]

    def _bends_up(self, change: Term, root: Term, piece: Piece) -> bool:
        """Whether the slope does not drop at the root, on whichever side of its other kinks."""
        jump = derivative(change, self.name)
        steps = [part for part in jump.walk() if part.op == "sign" and self.name in part.free]
        free = {step: variable(f"step {i}") for i, step in enumerate(steps)}
        box = {**self.domain.box, **{s.data: Range(fmpq(-1), fmpq(1)) for s in free.values()}}
        ends = (end for end in ((piece.a, 1), (piece.b, -1)) if end[0].op != "infinity")
        facts = (*self.domain.facts, *(Sign(side * (root - end), ">=") for end, side in ends))
        there = at(substituted(jump, free), self.name, root)
        near = Domain(box, facts)
        return near.meets(self._needs(jump, root)) and near.shows(there, ">=")

    def _lowest(self, piece: Piece) -> Sequence[Term]:
        """Points of which one is where it is least."""
        slope = self._slope(piece)
        if not {-1, 1} <= (signs := self._on(piece).signs.of(slope)):
            return [piece.b if -1 in signs else piece.a]
        for root, rest in self._crossings(slope, piece):
            if self._on(piece).shows(rest, ">="):
                return [self._clipped(root, piece)]
        for side, end in ((1, piece.a), (-1, piece.b)):
            if self._on(piece).shows(side * slope, ">="):
                return [end]
        if self._on(piece).shows(-derivative(slope, self.name), ">="):
            return [piece.a, piece.b]
        raise NotShown

    def _crossings(self, slope: Term, piece: Piece) -> Iterator[tuple[Term, Term]]:
        """Pairs of a root and a rest, such that the slope has the sign of (t - root) rest."""
        spelled = normal_form(slope, self._on(piece).signs)
        for coefficient, found in dict.fromkeys(
            [(fmpq(1), ((slope, 1),)), factors(slope), factors(spelled)]
        ):
            for factor, k in found:
                if k > 0 and self.name in factor.free:
                    try:
                        root, way = self._solved(factor, ZERO, piece)
                    except NotShown:
                        continue
                    yield root, mul(way, coefficient, *(f ** (j - (f is factor)) for f, j in found))

    def _solved(self, h: Term, y: Term, piece: Piece) -> tuple[Term, Term]:
        """A root and a way, such that h - y has the sign of (t - root) way. It undoes each step."""
        if h is self.t:
            return y, ONE
        groups: dict[Term, Term] = {ONE: ZERO}
        for part in h.parts("add"):
            fixed, moving = separated(part, [self.name])
            groups[moving] = groups.get(moving, ZERO) + fixed
        constant, (inner, way), *others = groups.pop(ONE), *groups.items()
        if not others and inner is not h:
            target, sound = (y - constant) / way, self.domain.shows(way, "!=")
        elif h.op == "pow" and self.name not in h.args[1].free:
            (inner, way), target = h.args, y ** (ONE / h.args[1])
            sound = self._on(piece).shows(inner, ">=") and self.domain.shows(way, "!=")
            sound &= self.domain.shows(y, ">=" if self.domain.shows(way, ">") else ">")
        elif h.op in FUNCTIONS and FUNCTIONS[h.op].inverse:
            inner, (target, margins) = h.args[0], inverse(h.op, y)
            way = ONE if FUNCTIONS[h.op].shape == "rises" else -ONE
            sound = all(self.domain.shows(margin, ">") for margin in margins)
        else:
            sound = False
        if not sound:
            raise NotShown
        root, further = self._solved(inner, target, piece)
        return root, way * further
