"""Proofs along one variable: a function that rises is least where it starts.

Applied to derivatives in turn, this proves bounds that touch at a point, along a curve or at
infinity.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hdverify.arithmetic.rational_functions import expanded
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.spelling import text
from hdverify.language.statements import Sign, domain
from hdverify.language.terms import ZERO, Term, derivative, number, substituted, variable
from hdverify.prover.algebra import factored_first
from hdverify.prover.boxes import product_form
from hdverify.prover.forms import Form, forms, kernels
from hdverify.prover.goals import Goal, Reduction, Step, plausible
from hdverify.prover.limits import limit
from hdverify.prover.regions import linear
from hdverify.prover.smoothness import interior

BY_CALCULUS = "since the derivative of the difference"
MAX_SIZE = 250  # of a function that is differentiated
MAX_FORMS = 3  # that are followed up, for one variable


class End(NamedTuple):
    """The variable lies on this `side` of `value`, as `fact` says. None is infinitely far."""

    side: int
    value: Term | None
    fact: Sign | None = None
    open: bool = True


def monotone(goal: Goal) -> Iterator[Reduction]:
    for attempt in (_from_an_end, _between_the_ends):
        for name, form in ways_to_move(goal):
            positive = [goal.that(term, ">") for term in form.positive]
            inner = goal.that(form.function, goal.sign.relation)
            for reduction in attempt(inner, name) if plausible(*positive) else ():
                yield form.reduction(goal, Step(inner, *reduction))


@lru_cache(maxsize=256)
def ways_to_move(goal: Goal) -> list[tuple[str, Form]]:
    """Variables to move, each with a function to follow, the most promising first."""
    gap, relation = goal.sign
    if relation == "!=" or not gap.free <= goal.box.keys() or not goal.region.has_samples:
        return []
    names = (name for name in sorted(gap.free) if _can_move(goal, name))
    found = [(name, form) for name in names for form in _simplest(goal, name)]
    return sorted(found, key=lambda way: _difficulty(way[1].function, way[0]))


def _can_move(goal: Goal, name: str) -> bool:
    parts = goal.sign.gap.holding(name)
    return (
        name in goal.box
        and goal.box[name].width != 0
        and not any(p.bound or p.op == "diff" for p in parts)
        and not any(FUNCTIONS[p.op].jumps or FUNCTIONS[p.op].branches for p in parts
                    if p.op in FUNCTIONS)
    )  # fmt: skip


def _simplest(goal: Goal, name: str) -> list[Form]:
    distinct = {form.function: form for form in reversed(list(forms(goal, name)))}.values()
    usable = [
        form
        for form in distinct
        if form.function.size <= MAX_SIZE
        and _can_move(goal.that(form.function, ">="), name)
        and not derivative(form.function, name).has("diff")
    ]
    return sorted(usable, key=lambda form: _difficulty(form.function, name))[:MAX_FORMS]


def _difficulty(f: Term, name: str) -> tuple[int, int]:
    """That of the sign of its derivative: the kernels in the factors that are sums, and size."""
    sums = [
        base
        for base, k in map(Term.powered, product_form(derivative(f, name)).parts("mul"))
        if base.op == "add" and k > 0 and k.q == 1 and k.p % 2
    ]
    return len({part for s in sums for part in kernels(s, name)}), sum(s.size for s in sums)


def _from_an_end(goal: Goal, name: str) -> Iterator[Reduction]:
    f, relation = goal.sign
    for end in ends_of(goal, name):
        path, slope = _path(goal, name, end), end.side * derivative(f, name)
        if not path.that(slope, "==" if relation == "==" else ">=").plausible:
            continue
        smooth = _smoothness(goal, path, name)
        if not plausible(*smooth) or (start := _start(goal, name, end)) is None:
            continue
        *needs, value = start
        kinds = [(relation, "==" if relation == "==" else ">=")]
        if relation == ">" and end.open:
            kinds.insert(0 if value.region.seems(value.sign.gap) <= {0} else 1, (">=", ">"))
        sense = (
            "zero" if relation == "==" else "not " + ("negative" if end.side > 0 else "positive")
        )
        reason = f"{BY_CALCULUS} in {name} is {sense}, and it holds {_at(name, end)}"
        for at_end, along in kinds:
            rising = factored_first(path.that(slope, along))
            yield Reduction(reason, [*smooth, *needs, value.that(value.sign.gap, at_end), rising])


def _between_the_ends(goal: Goal, name: str) -> Iterator[Reduction]:
    """A concave function is least at one of its ends."""
    ends = {end.side: end for end in ends_of(goal, name) if end.value is not None}
    if len(ends) < 2 or goal.sign.relation == "==":
        return
    path = _path(goal, name, *ends.values())
    bends = path.that(-derivative(derivative(goal.sign.gap, name), name), ">=")
    if bends.plausible and all(starts := [_start(goal, name, end) for end in ends.values()]):
        values = [premise for start in starts for premise in start or ()]
        premises = [*_smoothness(goal, path, name), *values, factored_first(bends)]
        yield Reduction(f"{BY_CALCULUS} in {name} falls, and it holds at both ends", premises)


def _at(name: str, end: End) -> str:
    far = "-inf" if end.side > 0 else "inf"
    return f"as {name} tends to {far}" if end.value is None else f"at {name} = {text(end.value)}"


def ends_of(goal: Goal, name: str) -> list[End]:
    """Those of the variable's range, and then those that the facts give it."""
    span, x = goal.box[name], variable(name)
    ends = []
    for side, end, is_open in ((1, span.low, span.open_low), (-1, span.high, span.open_high)):
        if end is None:
            ends.append(End(side, None))
        else:
            ends.append(End(side, number(end), Sign(side * (x - end), ">="), is_open))
    for fact in goal.facts:
        line = linear(fact.gap, name) if name in fact.gap.free and ">" in fact.relation else None
        if line and (sides := goal.signs.of(line.slope)) in ({1}, {-1}):
            side, value = min(sides), expanded(line.root)
            ends.append(End(side, value, Sign(side * (x - value), ">="), fact.relation == ">"))
    return ends


def _path(goal: Goal, name: str, *starts: End) -> Goal:
    """Every point that lies strictly between a point of the goal and one of these ends.

    It lies within any end on the other side, and within one on the same side that is further out.
    """
    facts = [fact for fact in goal.facts if name not in fact.gap.free]
    kept, others = list(starts), Goal(goal.sign, goal.box, tuple(facts))
    for end in ends_of(goal, name):
        near = [start.value for start in starts if start.side == end.side]
        if end.value is not None and all(
            value is not None and others.signs.shows(end.side * (value - end.value), ">=")
            for value in near
        ):
            kept.append(end)
    inside = [Sign(end.fact.gap, ">") for end in kept if end.fact]
    return Goal(goal.sign, {**goal.box, name: Range(None, None)}).given(*facts, *inside)


def _start(goal: Goal, name: str, end: End) -> list[Goal] | None:
    """The goal at an end, after what it needs to be continuous there. Or else for its limit."""
    f, relation = goal.sign
    x, box = variable(name), {other: span for other, span in goal.box.items() if other != name}
    facts = [fact for fact in goal.facts if name not in fact.gap.free]
    if end.value is not None:
        facts += [
            Sign(end.side * (other.value - end.value), ">" if end.open or other.open else ">=")
            for other in ends_of(goal, name)
            if other.side != end.side and other.value is not None
        ]
    face = Goal(goal.sign, box).given(*facts)
    if end.value is not None:
        needs = [face.that(*need) for need in _continuity(f, name, end.value)]
        if plausible(*needs) or not end.open:
            return [*needs, face.that(_value(f, name, end.value), relation)]
    approach = -end.side * x if end.value is None else end.value + end.side * x**-1
    far = (
        None
        if face.region.empty
        else _limit(substituted(f, {x: approach}), name, *face.box.items())
    )
    return None if far is None else [face.that(far, relation)]


@lru_cache(maxsize=256)
def _limit(f: Term, name: str, *box: tuple[str, Range]) -> Term | None:
    return limit(f, name, dict(box))


def _value(f: Term, name: str, at: Term) -> Term:
    """A power of zero is zero, since its exponent is shown to be positive."""
    vanishing = {
        part: ZERO
        for part in f.walk(into_binders=False)
        if part.op == "pow" and part.args[1].value is None and name in part.free
        if _value(part.args[0], name, at) is ZERO
    }
    return substituted(f, {variable(name): at, **vanishing})


def _continuity(f: Term, name: str, at: Term) -> Iterator[Sign]:
    """What f needs at an end of a path on which it is smooth. What is >= 0 there stays so."""
    for part in f.holding(name):
        if part.op == "pow":
            (base, exponent), k = (_value(a, name, at) for a in part.args), part.args[1].value
            if k is None:
                yield Sign(exponent if base is ZERO else base, ">")
            elif k < 0:
                yield Sign(base, "!=")
        elif part.op in FUNCTIONS:
            needs = (options[0] for options in domain(part.op, *part.args))
            strict = (need for need in needs if name in need.gap.free and need.relation != ">=")
            yield from (Sign(_value(gap, name, at), relation) for gap, relation in strict)


def _smoothness(goal: Goal, path: Goal, name: str) -> list[Goal]:
    """The gap has a derivative on the path, and is continuous up to the goal's own points."""
    parts = goal.sign.gap.holding(name)
    powers = [p.args[0] for p in parts if p.op == "pow" and all(name in a.free for a in p.args)]
    return [
        *(path.that(*need) for part in parts for need in interior(part, name)),
        *(goal.that(base, ">") for base in powers),
    ]
