"""The gamma function at its two ends, where no derivative gets rid of it.

For x > 0, loggamma(x) lies between two partial sums of Stirling's series, and each of its
derivatives between theirs (Alzer, 1997, Theorem 8).
"""

from collections.abc import Iterator

from hdverify.arithmetic.intervals import enclosure
from hdverify.language.functions import FUNCTIONS
from hdverify.language.terms import Term, call, derivative, substituted, variable, written
from hdverify.prover.algebra import factored_first
from hdverify.prover.forms import forms
from hdverify.prover.goals import Goal, Reduction, Step
from hdverify.prover.regions import linear

_BELOW = "(x - 1/2)*log(x) - x + log(2*pi)/2 + 1/(12*x) - 1/(360*x^3)"
_ABOVE = f"{_BELOW} + 1/(1260*x^5)"
MAX_ORDER = 4  # of a derivative of loggamma
_X, _CALL = variable("x"), variable("a call")


def stirling(goal: Goal) -> Iterator[Reduction]:
    gap, relation = goal.sign
    if relation not in (">", ">=") or not gap.has("gamma", "loggamma", "polygamma", "binomial"):
        return
    for form in (form for name in sorted(gap.free) for form in forms(goal, name)):
        inner = goal.that(form.function, relation)
        if premises := _bounded(inner):
            step = Step(
                inner, "by Stirling's series, which bounds loggamma on both sides", premises
            )
            yield form.reduction(goal, step)
            break
    if shifted := {p: _shifted(p) for p in gap.walk(into_binders=False) if _nears_a_pole(p, goal)}:
        rest = factored_first(goal.that(substituted(gap, shifted), relation))
        yield Reduction("by the recurrence of gamma, which takes it away from its pole", [rest])


def _nears_a_pole(part: Term, goal: Goal) -> bool:
    function = FUNCTIONS.get(part.op)
    recurs = function and (function.ratio or function.difference) and part.free <= goal.box.keys()
    return bool(recurs and enclosure(part.args[-1], goal.box)[0][0] == 0)


def _shifted(part: Term) -> Term:
    function, later = FUNCTIONS[part.op], call(part.op, *part.args[:-1], part.args[-1] + 1)
    if function.ratio:
        return later / written(function.ratio, *part.args)
    return later - written(function.difference, *part.args)


def _order(part: Term) -> int | None:
    """Which derivative of loggamma it is."""
    k = part.args[0].value if part.op == "polygamma" else None
    if k is not None and k.q == 1 and 0 <= k < MAX_ORDER:
        return int(k.p) + 1
    return 0 if part.op == "loggamma" else None


def _bounded(goal: Goal) -> list[Goal]:
    """Each call, which must enter linearly, gives way to the bound that lowers the gap."""
    (gap, relation), premises = goal.sign, []
    calls = [p for p in gap.walk(into_binders=False) if p.free and _order(p) is not None]
    for part in calls if not any(p.op == "gamma" and p.free for p in gap.walk()) else ():
        rest = substituted(gap, {part: _CALL})
        line = linear(rest, _CALL.data)
        if not line or not (sides := goal.region.seems(line.slope) - {0}) or len(sides) > 1:
            return []
        order, side = _order(part) or 0, min(sides)
        bound = written(_BELOW if side * (-1) ** order > 0 else _ABOVE, _X)
        for _ in range(order):
            bound = derivative(bound, "x")
        premises += [goal.that(part.args[-1], ">"), goal.that(side * line.slope, ">=")]
        gap = substituted(rest, {_CALL: substituted(bound, {_X: part.args[-1]})})
    return [*premises, goal.that(gap, relation)] if premises else []
