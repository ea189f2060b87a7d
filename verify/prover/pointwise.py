"""Rules of proof for binders: an inequality between bodies survives them, and induction."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from hdverify.arithmetic.intervals import enclosure
from hdverify.arithmetic.rational_functions import expanded, factored
from hdverify.arithmetic.summation import step
from hdverify.language.dependence import spread
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.statements import Sign
from hdverify.language.terms import (
    BINDERS,
    ONE,
    ZERO,
    Term,
    add,
    derivative,
    number,
    rewritten,
    substituted,
    unused,
    variable,
)
from hdverify.prover.goals import Goal, Reduction, plausible
from hdverify.prover.limits import limit
from hdverify.prover.scopes import at, needs_of, region, written_out
from hdverify.prover.smoothness import smoothness

MAX_PEELED = 4  # terms at one end of a sum
_KINDS = {
    "mean": "mean",
    "integral": "integral",
    "sum": "sum",
    "minimum": "extremum",
    "maximum": "extremum",
}


def pointwise(goal: Goal) -> Iterator[Reduction]:
    """The gap is a combination of binders over one range, and a rest."""
    gap, relation = goal.sign
    if relation == "!=" or not gap.has(*_KINDS):
        return
    parts = spread(gap, lambda term: term.has(*BINDERS))
    groups: dict[tuple[object, ...], dict[Term, Term]] = {}
    for binder, c in sorted(parts.items()):
        if binder.op in _KINDS:
            groups.setdefault((_KINDS[binder.op], *binder.args[1:]), {})[binder] = c
    for (kind, *_), group in list(groups.items())[:2]:
        rest = add(*(c * part for part, c in parts.items() if part not in group))
        rule = {"mean": _under_means, "extremum": _under_extrema}.get(str(kind), _accumulated)
        rules = (rule, _by_its_slope) if rule is _accumulated else (rule,)
        found = (reduction for way in rules for reduction in way(goal, group, rest))
        yield from (reduction for reduction in found if plausible(*reduction.premises))


def _under_means(goal: Goal, group: dict[Term, Term], rest: Term) -> Iterator[Reduction]:
    """The body may gain multiples of G and G^2 - 1, whose means are zero: those that flatten it."""
    normals: dict[str, str] = {}
    for name in sorted({name for binder in group for name in binder.bound}):
        normals[name] = unused(name, {*goal.box, *goal.sign.gap.free, *normals.values()})
    renamed = {variable(old): variable(new) for old, new in normals.items()}
    body = rest + add(
        *(
            c * substituted(m.args[0], {g: h for g, h in renamed.items() if g.data in m.bound})
            for m, c in group.items()
        )
    )
    box = {**goal.box, **dict.fromkeys(normals.values(), Range(None, None))}
    inner, origin = Goal(goal.sign, box, goal.facts), dict.fromkeys(renamed.values(), ZERO)
    bodies, slopes = [body], dict.fromkeys(renamed.values(), body)
    for order in (1, 2):
        slopes = {g: derivative(f, g.data) for g, f in slopes.items()}
        weights = {g: substituted(f, origin) for g, f in slopes.items()}
        if not all(enclosure(c, goal.box)[1] for c in weights.values()):
            break
        body -= add(*(c * (g if order == 1 else (g**2 - 1) / 2) for g, c in weights.items()))
        bodies.append(body)
    for index, body in enumerate(dict.fromkeys(bodies)):
        also = ", give or take a term of mean zero" * (index > 0)
        reason = f"because it does so under the mean{also}"
        yield Reduction(
            reason, [inner.that(reduce(_unscaled, renamed.values(), body), goal.sign.relation)]
        )


def _unscaled(body: Term, g: Term) -> Term:
    """A function of a G alone takes no value that the same function of G does not."""
    for part in (part for part in body.walk(into_binders=False) if part.op in FUNCTIONS):
        a = derivative(add(*part.args), g.data)
        if a.free and g.data not in a.free:
            other = substituted(body, {g: g / a})
            if other.free.isdisjoint(a.free) and substituted(other, {g: a * g}) is body:
                return other
    return body


def _joined(goal: Goal, group: dict[Term, Term]) -> Goal:
    """The goal for the combined bodies, in one variable and all over its range."""
    first = next(iter(group))
    taken = {*goal.box, *(name for b, c in group.items() for name in b.free | c.free)}
    name = unused(first.data[0], taken | goal.sign.gap.free)
    body = add(*(c * at(b.args[0], b.data[0], variable(name)) for b, c in group.items()))
    binder = Term(first.op, (body, *first.args[1:]), (name,))
    return Goal(Sign(body, goal.sign.relation), *region(binder, goal.box, goal.facts))


def _under_extrema(goal: Goal, group: dict[Term, Term], rest: Term) -> Iterator[Reduction]:
    """inf f + sup g >= inf (f + g), but two infima may be approached at different points."""
    infima = [
        binder
        for binder, c in group.items()
        if not goal.signs.shows(c if binder.op == "maximum" else -c, ">=")
    ]
    if len(infima) > 1 or goal.sign.relation == "==":
        return
    inner, reason = _joined(goal, group), "because it does so at each point of the range"
    body = inner.sign.gap
    if goal.sign.relation == ">=" or not infima:
        yield Reduction(reason, [inner.that(body + rest, goal.sign.relation)])
    else:
        yield Reduction(reason, [goal.that(rest, ">"), inner.that(body, ">=")])


def _accumulated(goal: Goal, group: dict[Term, Term], rest: Term) -> Iterator[Reduction]:
    """For integrals or sums. The rest has a sign of its own, or is shared out over the range."""
    first, relation = next(iter(group)), goal.sign.relation
    (_, a, b), word = first.args, "integrand" if first.op == "integral" else "summand"
    finite = "infinity" not in (a.op, b.op)
    length = b - a + int(first.op == "sum") if finite else ONE
    if first.op == "integral" and relation != "==" and not goal.signs.shows(length, ">="):
        if goal.signs.shows(-length, ">="):
            backward = {binder.rebuilt(binder.args[0], b, a): -c for binder, c in group.items()}
            yield from _accumulated(goal, backward, rest)
        else:
            cases = [goal.given(Sign(side * length, ">=")) for side in (1, -1)]
            if not any(fact.gap in (length, -length) for fact in goal.facts):
                yield Reduction("for either order of the ends", cases)
        return
    inner, reason = _joined(goal, group), f"because the {word} keeps that sign"
    body, weak = inner.sign.gap, relation.replace(">", ">=") if relation == ">" else relation
    yield Reduction(reason, [goal.that(rest, relation), inner.that(body, weak)])
    filled = [goal.that(length, ">")] * (relation == ">")
    if relation == ">":
        yield Reduction(reason, [goal.that(rest, weak), *filled, inner])
    if finite and rest is not ZERO and length is not ZERO:
        share = factored(rest / length)
        if not filled:
            defined = enclosure(share, goal.box)[1]
            filled = [goal.that(length, ">=" if defined else ">")]
        reason += ", with the rest shared out over the range"
        yield Reduction(reason, [*filled, inner.that(body + share, relation)])


def _by_its_slope(goal: Goal, group: dict[Term, Term], rest: Term) -> Iterator[Reduction]:
    """Where one end moves with a variable, the rest is its value at the other plus its changes."""
    first, t = next(iter(group)), unused("t", {*goal.box, *goal.sign.gap.free})
    (_, a, b), is_sum = first.args, first.op == "sum"
    if rest.has("sign", "floor", *BINDERS) or (is_sum and b.op != "infinity"):
        return
    for near, far, side in ((a, b, -1), (b, a, 1)):
        names = sorted(near.free & rest.free - far.free)
        if not (name := next((s for s in names if s not in (near - variable(s)).free), "")):
            continue
        f = at(rest, name, variable(t) + variable(name) - near)
        slope = at(f, t, variable(t) + 1) - f if is_sum else derivative(f, t)
        changes = Term(first.op, (slope, a, b), (t,))
        inner = Goal(goal.sign, *region(changes, goal.box, goal.facts))
        needs = [(inner, need) for need in needs_of(f, inner.box, t)]
        needs += [(inner, need) for need in smoothness(f, t, ()) if not is_sum]
        if far.op == "infinity":
            end = limit(at(f, t, far.data * variable(t)), t, goal.box, goal.facts)
        else:
            end = at(f, t, far)
            needs += [(goal, need) for need in needs_of(f, goal.box, t, far)]
        if end is None or slope.has("diff") or not all(need.options for _, need in needs):
            continue
        defined = [on.that(*need.options[0]) for on, need in needs if not on.signs.settles(need)]
        both = {**group, changes: group.get(changes, ZERO) + side}
        for reason, premises in _accumulated(goal, both, end):
            yield Reduction(f"{reason}, with the changes of the rest", [*defined, *premises])


def peeling(goal: Goal) -> Iterator[Reduction]:
    """Sums whose ends differ by a few terms are cut down to the range that they share."""
    gap, relation = goal.sign
    sums = [part for part in gap.walk(into_binders=False) if part.op == "sum"]
    a, b = (_innermost([s.args[i] for s in sums], side) for i, side in ((1, 1), (2, -1)))
    if a is None or b is None or all(s.args[1:] == (a, b) for s in sums):
        return
    cut = {}
    for s in sums:
        body, first, last = s.args
        before = [s.rebuilt(body, first, a - 1)] * (first is not a)
        after = [s.rebuilt(body, b + 1, last)] * (last is not b)
        cut[s] = add(s.rebuilt(body, a, b), *map(written_out, before + after))
    ordered = [] if "infinity" in (a.op, b.op) else [goal.that(b + 1 - a, ">=")]
    reason = "once the terms outside the range that the sums share are written out"
    yield Reduction(reason, [*ordered, goal.that(substituted(gap, cut), relation)])


def _innermost(ends: list[Term], side: int) -> Term | None:
    """The greatest or least of them, if they differ by small numbers."""
    shifts = {end: (side * (end - ends[0])).value for end in ends}
    if not ends or not all(j in range(-MAX_PEELED, MAX_PEELED + 1) for j in shifts.values()):
        return None
    return max(ends, key=lambda end: shifts[end] or 0)


def induction(goal: Goal) -> Iterator[Reduction]:
    """On a whole variable that moves only the upper ends of sums, from its least value on."""
    gap, relation = goal.sign
    if relation == "!=" or not gap.has("sum"):
        return
    binders = [part for part in gap.walk(into_binders=False) if part.bound]
    for name in sorted(gap.free):
        span, n = goal.box[name], variable(name)
        sums = [binder for binder in binders if name in binder.free]
        if not (span.whole and span.low is not None and span.width != 0 and sums):
            continue
        if not all(_grows_at_its_end(binder, name) for binder in sums):
            continue
        later, facts = {n: n + 1}, tuple(fact for fact in goal.facts if name not in fact.gap.free)
        for binder in sums:
            (body, _, b), count = binder.args, int(step(binder.args[2], name).data.p)
            later[binder] = add(
                binder, *(at(body, binder.data[0], b + j + 1) for j in range(count))
            )
        everywhere = Goal(goal.sign, goal.box, facts)
        needs = [
            need for need in needs_of(gap, goal.box, name) if not everywhere.signs.settles(need)
        ]
        if not all(need.options for need in needs):
            continue
        high = None if span.high is None else span.high - 1
        before = Goal(goal.sign, {**goal.box, name: replace(span, high=high)}, facts)
        start = rewritten(at(gap, name, number(span.low)), written_out, into_binders=False)
        change = substituted(gap, later) - gap
        yield Reduction(
            f"by induction on {name}",
            [
                *(everywhere.that(*need.options[0]) for need in needs),
                *(everywhere.that(s.args[2] + 1 - s.args[1], ">=") for s in sums),
                everywhere.that(start, relation),
                before.that(
                    expanded(change) if change.has("sum") else change,
                    "==" if relation == "==" else ">=",
                ),
            ],
        )


def _grows_at_its_end(binder: Term, name: str) -> bool:
    if binder.op != "sum" or any(name in part.free for part in binder.args[:2]):
        return False
    return step(binder.args[2], name).value in range(1, 5) and not binder.args[2].has(*BINDERS)
