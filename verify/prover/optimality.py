"""Rules of proof for a minimum, a maximum and a prox that have no closed form."""

import itertools
from collections.abc import Iterator

from hdverify.language.dependence import Line, line
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.statements import Sign
from hdverify.language.terms import ONE, ZERO, Term, derivative, substituted, variable
from hdverify.prover.goals import Goal, Reduction, plausible
from hdverify.prover.scopes import apart, at, needs_of

MAX_WITNESSES = 40  # that are looked at


def by_a_witness(goal: Goal) -> Iterator[Reduction]:
    """A minimum is at most its body's value at any point between its ends."""
    gap, relation = goal.sign
    for binder, (_, weight) in _linear_in(goal, "minimum", "maximum"):
        side, (body, a, b) = 1 if binder.op == "minimum" else -1, binder.args
        if relation not in (">", ">=") or not goal.signs.shows(-side * weight, ">="):
            continue
        ends = [(end, way) for end, way in ((a, 1), (b, -1)) if end.op != "infinity"]
        (name,), names = binder.bound, list(map(variable, sorted(gap.free)))
        simple = [*names, *(x / y for x, y in itertools.permutations(names, 2)), ONE, ZERO]
        points = [*(end for end, _ in ends), *simple, *(-x for x in simple)]
        for point in list(dict.fromkeys(points))[:MAX_WITNESSES]:
            needs = needs_of(point, goal.box) + needs_of(body, goal.box, name, point)
            inside = (goal.that(way * (point - end), ">=") for end, way in ends)
            bound = goal.that(substituted(gap, {binder: at(body, name, point)}), relation)
            premises = [*inside, bound]
            if all(map(goal.signs.settles, needs)) and plausible(*premises):
                yield Reduction(
                    f"because the {binder.op} is bounded by the value at {point}", premises
                )


def by_the_first_order_condition(goal: Goal) -> Iterator[Reduction]:
    """The prox of a smooth f is the one zero of lam f'(t) + t - x, which rises."""
    gap, relation = goal.sign
    proxes = [p for p in gap.walk(into_binders=False) if p.op == "prox" and _is_smooth(p)]
    for prox, found in _linear_in(goal, "prox"):
        if prox in proxes and (sides := goal.signs.of(found.slope)) in ({1}, {-1}):
            (body, x, lam), y = prox.args, found.root
            slope = at(derivative(body, prox.bound[0]), prox.bound[0], y)
            premise = goal.that(min(sides) * (x - y - lam * slope), relation)
            yield Reduction("by the sign of the first-order condition of the prox", [premise])
    for prox in proxes[-1:]:
        (name,), (body, x, lam) = (new := apart(prox, goal.box)).bound, new.args
        source = variable(name) + lam * derivative(body, name)
        claim = Sign(substituted(gap, {prox: variable(name)}), relation)
        box = {**goal.box, name: Range(None, None)}
        if x.op != "variable" or x.data in source.free:
            premise = Goal(claim, box, (*goal.facts, Sign(source - x, "==")))
        else:
            span = box[x.data]
            ends = (span.low, 1, span.open_low), (span.high, -1, span.open_high)
            bounds = [
                Sign(s * (x - end), ">" if o else ">=") for end, s, o in ends if end is not None
            ]
            signs = [Sign(at(g, x.data, source), r) for g, r in (claim, *goal.facts, *bounds)]
            premise = Goal(signs[0], box, tuple(signs[1:]))
        yield Reduction(
            "for every value of the prox that meets its first-order condition", [premise]
        )


def _is_smooth(prox: Term) -> bool:
    parts = [part for part in prox.args[0].walk() if prox.bound[0] in part.free]
    return not any(p.bound or (p.op in FUNCTIONS and FUNCTIONS[p.op].switch) for p in parts)


def _linear_in(goal: Goal, *ops: str) -> Iterator[tuple[Term, Line]]:
    """Each binder in which the gap is linear, with that line."""
    gap, unknown = goal.sign.gap, variable("the binder")
    for binder in (part for part in gap.walk(into_binders=False) if part.op in ops):
        if found := line(substituted(gap, {binder: unknown}), unknown.data):
            yield binder, found
