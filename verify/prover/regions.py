"""The part of a box on which some facts hold, and a glance at a term's signs there."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np
from flint import ctx, fmpq

from hdverify.arithmetic.intervals import Box
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.quadrature import Floats
from hdverify.arithmetic.rational_functions import expanded
from hdverify.arithmetic.scalars import Scalars
from hdverify.arithmetic.signs import Signs
from hdverify.language.dependence import Line, line
from hdverify.language.functions import fraction
from hdverify.language.ranges import Point, Range
from hdverify.language.statements import ALLOWED, Sign
from hdverify.language.terms import BINDERS, Term, add

SAMPLES = 160
_BITS = 192


class Region:
    """A fact that compares one variable with a number is taken into the box."""

    def __init__(self, box: Box, facts: Iterable[Sign]) -> None:
        self.box, kept = dict(box), []
        for fact in sorted(dict.fromkeys(facts), key=lambda fact: fact.relation == "!="):
            if (narrower := narrowed(self.box, fact)) is None:
                kept.append(fact)
            self.box = narrower or self.box
        self.facts = tuple(kept)
        self._seen: dict[Term, frozenset[int]] = {}

    @cached_property
    def signs(self) -> Signs:
        return Signs(self.box, self.facts)

    @cached_property
    def empty(self) -> bool:
        """Whether it plainly has no point."""
        if any(span.empty for span in self.box.values()):
            return True
        alone = Signs(self.box)
        return any(
            alone.shows(*fact.negated()) or not self.signs.of(fact.gap) for fact in self.facts
        )

    @property
    def has_samples(self) -> bool:
        return bool(self._inside.size)

    def seems(self, term: Term) -> frozenset[int]:
        """The signs that the term has at a few points. This only steers the search for a proof."""
        if term not in self._seen:
            self._seen[term] = frozenset(self._sampled_signs(term))
        return self._seen[term]

    def _sampled_signs(self, term: Term) -> Iterable[int]:
        """Floats pick the points at which the term is least and greatest, and balls read them."""
        if term.has(*BINDERS, "diff") or not term.free <= self.box.keys() or not self.has_samples:
            return
        with np.errstate(all="ignore"):
            parts = compiled(*term.parts("add")).run(Floats(), self._floats)
            relative = np.broadcast_to(sum(parts) / sum(map(np.abs, parts)), SAMPLES)[self._inside]
        order = self._inside[np.argsort(np.nan_to_num(relative), kind="stable")]
        picks = dict.fromkeys([*order[:2], *order[-2:], *self._inside[:2]])
        for index in list(picks)[: None if term.free else 1]:
            with ctx.workprec(_BITS):
                (x,) = compiled(term).run(Scalars(), self._point(index, term.free))
            yield from (sign for sign, has in ((1, x > 0), (-1, x < 0), (0, x == 0)) if has)

    def _point(self, index: int, names: Iterable[str]) -> Point:
        starts = {name: self._offsets[name] for name in names}
        return {name: start + fraction(float(x[index])) for name, (start, x) in starts.items()}

    @cached_property
    def _offsets(self) -> dict[str, tuple[fmpq, np.ndarray]]:
        return {name: _spread(span, axis) for axis, (name, span) in enumerate(self.box.items())}

    @cached_property
    def _floats(self) -> dict[str, np.ndarray]:
        return {name: Floats().number(start) + x for name, (start, x) in self._offsets.items()}

    @cached_property
    def _inside(self) -> np.ndarray:
        inside = np.full(SAMPLES, not any(span.empty for span in self.box.values()))
        for gap, relation in self.facts:
            if gap.has(*BINDERS, "diff") or not gap.free <= self.box.keys():
                return np.flatnonzero([])
            with np.errstate(all="ignore"):
                parts = compiled(*gap.parts("add")).run(Floats(), self._floats)
                total, noise = sum(parts), 1e-9 * sum(map(np.abs, parts))
            inside &= np.isin(np.sign(total), list(ALLOWED[relation])) & (abs(total) > noise)
        return np.flatnonzero(inside)


@lru_cache(maxsize=512)
def region(box: tuple[tuple[str, Range], ...], facts: tuple[Sign, ...]) -> Region:
    return Region(dict(box), facts)


@lru_cache(maxsize=512)
def _spread(span: Range, axis: int) -> tuple[fmpq, np.ndarray]:
    """A start, and offsets from it: some even, and some of many magnitudes near each end."""
    u, kind = np.random.default_rng(axis).random((2, SAMPLES))
    if span.low is None and span.high is not None:
        start, offsets = _spread(-span, axis)
        return -start, -offsets
    start = span.low or fmpq(0)
    if span.low is None:
        offsets = np.where(kind < 0.5, 1, -1) * 10 ** (4.5 * u - 2.5)
    elif span.width is None or span.width > 10**4:
        reach = float(min(span.width or abs(start) * 100 + 300, fmpq(10**100)))
        offsets = np.where(kind < 0.6, 10 ** (4 * u - 3), reach**u)
    else:
        near = 10 ** (-4 * u)
        offsets = float(span.width) * np.select([kind < 0.6, kind < 0.8], [u, near], 1 - near)
    return start, np.round(offsets) if span.whole else offsets


def narrowed(box: Box, fact: Sign) -> dict[str, Range] | None:
    """The box where the fact holds, if that is a box."""
    name, *others = fact.gap.free or [""]
    found = None if others or name not in box else linear(fact.gap, name)
    if not found or not (slope := found.slope.value) or found.start.value is None:
        return None
    bound, relation, span = found.root.data, fact.relation, box[name]
    if relation == "!=":
        span = span.above(bound, strict=True) if bound == span.low else span
        span = span.below(bound, strict=True) if bound == span.high else span
        return None if bound in span else {**box, name: span}
    if relation == "==" or slope > 0:
        span = span.above(bound, strict=relation == ">")
    if relation == "==" or slope < 0:
        span = span.below(bound, strict=relation == ">")
    return {**box, name: span}


def within(value: Term, span: Range) -> Iterator[Sign]:
    """That the value lies between the ends of the range."""
    for side, end, is_open in ((1, span.low, span.open_low), (-1, span.high, span.open_high)):
        if end is not None:
            yield Sign(side * (value - end), ">" if is_open else ">=")


def linear(term: Term, name: str) -> Line | None:
    """The term as a line in this variable, if it is one once multiplied out."""
    return line(spread(term), name)


def spread(term: Term) -> Term:
    """The term with its products multiplied out, one term at a time."""
    return add(*map(expanded, term.parts("add")))
