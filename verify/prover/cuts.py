"""Where to cut a range, so that each part starts at a point where the bound touches or turns."""

from collections.abc import Iterator

from hdverify.language.spelling import text
from hdverify.language.statements import Sign
from hdverify.language.terms import ZERO, Term, derivative, number, substituted, variable
from hdverify.prover.boxes import product_form
from hdverify.prover.forms import Form
from hdverify.prover.goals import Goal, Reduction
from hdverify.prover.monotonicity import ends_of, ways_to_move
from hdverify.prover.smoothness import interior
from hdverify.prover.solving import solutions


def cut(goal: Goal) -> Iterator[Reduction]:
    for propose in (_touching, _degenerate, _turning):
        for name, form in ways_to_move(goal):
            yield from (_cases(goal, name, at) for at in propose(goal, name, form))


def _touching(goal: Goal, name: str, form: Form) -> Iterator[Term]:
    """Simple values at which the gap or its derivative seems to be zero."""
    x, gap = variable(name), goal.sign.gap
    others = [side * variable(y) for y in sorted(gap.free - {name}) for side in (1, -1)]
    for at in (*others, ZERO, number(1), number(1) / 2):
        if goal.region.seems(x - at) >= {-1, 1} and any(
            goal.region.seems(substituted(term, {x: at})) <= {0}
            for term in (gap, derivative(gap, name))
        ):
            yield at


def _degenerate(goal: Goal, name: str, form: Form) -> Iterator[Term]:
    """Closed ends at which a divisor is zero, or a side of a power such as x^p."""
    powers = (p for p in goal.sign.gap.walk() if p.op == "pow" and p.args[1].value is None)
    terms = [*form.positive, *(side for power in powers for side in power.args)]
    for end in ends_of(goal, name):
        if end.value is not None and not end.open:
            there = (substituted(term, {variable(name): end.value}) for term in terms)
            if any(term is ZERO or goal.region.seems(term) == {0} for term in there):
                yield end.value


def _turning(goal: Goal, name: str, form: Form) -> Iterator[Term]:
    """Where a divisor or the derivative changes sign."""
    x = variable(name)
    for term in (*form.positive, derivative(form.function, name)):
        for base, _ in map(Term.powered, product_form(term).parts("mul")):
            if name in base.free and goal.region.seems(base) >= {-1, 1}:
                ways = solutions(base, name, goal.signs) or ()
                zeros = (product_form(way.value) for way in ways if way.value is not None)
                yield from (at for at in zeros if goal.region.seems(x - at) >= {-1, 1})


def _cases(goal: Goal, name: str, cut: Term) -> Reduction:
    gap = variable(name) - cut
    needs = [goal.that(*need) for part in cut.walk(into_binders=False) for need in interior(part)]
    cases = [goal.given(Sign(side * gap, ">")) for side in (1, -1)]
    if not goal.signs.shows(gap, "!="):
        on = goal.given(Sign(gap, "=="))
        cases.insert(0, on)
    return Reduction(f"on each side of {name} = {text(cut)}", [*needs, *cases])
