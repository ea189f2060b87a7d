"""Working inside a binder: where its variable runs, and what its body needs and consists of."""

from collections.abc import Collection
from dataclasses import replace

from flint import ctx, fmpq

from hdverify.arithmetic.extrema import fraction_beside
from hdverify.arithmetic.intervals import Box, enclosure
from hdverify.arithmetic.signs import Signs
from hdverify.language.binders import BINDER_TABLE
from hdverify.language.needs import needs_of_part
from hdverify.language.ranges import Range
from hdverify.language.statements import Clause, Sign, as_clauses
from hdverify.language.terms import (
    INFINITY,
    ONE,
    ZERO,
    Term,
    add,
    number,
    substituted,
    unused,
    variable,
)
from hdverify.prover.problem import Problem

NEAR = fmpq(1, 2**20)  # the radius of a neighbourhood, and its reciprocal that of one of infinity
MAX_WRITTEN = 600  # parts of a sum that is written out

Facts = tuple[Sign, ...]


def apart(binder: Term, taken: Collection[str]) -> Term:
    """The same binder, with a variable whose name is not taken."""
    (name,), (body, *ends) = binder.bound, binder.args
    if name not in taken:
        return binder
    new = unused(name, {*taken, *body.free})
    return Term(binder.op, (substituted(body, {variable(name): variable(new)}), *ends), (new,))


def region(binder: Term, box: Box, facts: Facts = ()) -> tuple[Box, Facts]:
    """The box and the facts, with the variable of a binder that is `apart` from the box."""
    (name,), ends, kind = binder.bound, binder.args[1:], BINDER_TABLE[binder.op].region
    assert name not in box
    t, a, b = variable(name), ends[0], ends[-1]
    if kind == "line":
        return {**box, name: Range(None, None)}, facts
    if kind == "near" and a.op == "infinity":
        a, b = (number(1 / NEAR), a) if a.data > 0 else (a, number(-1 / NEAR))
    elif kind == "near":
        a, b, facts = a - NEAR, a + NEAR, (*facts, Sign(t - a, "!="))
    elif kind == "open" and not any(end.op == "infinity" for end in ends):
        order = Signs(box, facts).of(b - a)
        if {-1, 1} <= order:
            lows, highs = zip(*(_bounds(end, box) for end in ends), strict=True)
            hull = Range(None if None in lows else min(lows), None if None in highs else max(highs))
            return {**box, name: hull}, (*facts, Sign((t - a) * (b - t), ">"))
        a, b = (b, a) if -1 in order else (a, b)
    return between(name, a, b, box, facts, whole=kind == "whole", strict=kind == "open")


def between(
    name: str, a: Term, b: Term, box: Box, facts: Facts, *, whole: bool, strict: bool
) -> tuple[Box, Facts]:
    """The box and the facts, with a new variable that runs from a up to b."""
    span = Range(None, None, whole).above(_bounds(a, box)[0], strict=strict)
    span = span.below(_bounds(b, box)[1], strict=strict)
    loose = [(end, side) for end, side in ((a, 1), (b, -1)) if end not in INFINITY.values()]
    if span.empty:
        span = Range(None, None, whole)
    else:
        loose = [(end, side) for end, side in loose if end.value is None]
    more = (Sign(side * (variable(name) - end), ">" if strict else ">=") for end, side in loose)
    return {**box, name: span}, (*facts, *more)


def _bounds(end: Term, box: Box) -> tuple[fmpq | None, fmpq | None]:
    """Fractions below and above it."""
    if end.op == "infinity":
        return None, None
    with ctx.workprec(30):
        low, high = enclosure(end, box)[0]
        return fraction_beside(low, -1), fraction_beside(high, 1)


def at(term: Term, name: str, value: Term) -> Term:
    return substituted(term, {variable(name): value})


def needs_of(term: Term, box: Box, name: str = "", place: Term | None = None) -> list[Clause]:
    """What the term needs in order to be defined, innermost first, outside its binders.

    With a `name`, only the parts with that variable count, and `place` is then put in for it.
    """
    integers = [other for other, span in box.items() if span.whole]
    needs = [
        need
        for part in term.walk(into_binders=False)
        if not part.bound and (not name or name in part.free)
        for need in needs_of_part(part, integers)
    ]
    return [need.map(lambda gap: at(gap, name, place)) for need in needs] if place else needs


def written_out(term: Term) -> Term:
    """A sum of a known small number of terms, term by term, or the integral of a constant."""
    if term.op not in ("integral", "sum") or term.has("infinity"):
        return term
    body, a, b = term.args
    if term.op == "integral":
        return term if term.data[0] in body.free else body * (b - a)
    count = (b - a + 1).value
    if count is None or count * body.size > MAX_WRITTEN:
        return term
    return add(*(at(body, term.data[0], a + j) for j in range(int(count.p))))


def upward(series: Term) -> list[Term]:
    """A sum from minus infinity, as sums from finite ends."""
    (name,), (body, _, b) = series.bound, series.args
    mirrored = at(body, name, -variable(name))
    if b.op != "infinity":
        return [series.rebuilt(mirrored, -b, INFINITY[1])]
    return [series.rebuilt(body, ZERO, b), series.rebuilt(mirrored, ONE, b)]


def inside(problem: Problem, binder: Term) -> Problem:
    """A problem that states nothing yet, over the variables of both. Normals count as variables."""
    outer = {s: r for s, r in problem.space.items() if s in problem.ranges or s in binder.free}
    known = problem.facts
    box, facts = region(binder, outer, known)
    hypotheses = (*problem.hypotheses, *as_clauses(facts[len(known) :]))
    empty = replace(problem, requirements=(), claims=(), operators=(), provisos=(), solved={})
    return replace(empty, ranges=box, hypotheses=hypotheses)
