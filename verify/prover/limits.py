"""Limits, at infinity and at a point, from asymptotic series."""

from collections.abc import Iterable, Sequence

from hdverify.arithmetic.asymptotics import Asymptotics, approach
from hdverify.arithmetic.intervals import Box
from hdverify.arithmetic.normal_forms import vanishes
from hdverify.arithmetic.signs import Signs
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import Term, add, written
from hdverify.prover.scopes import Facts, needs_of

MAX_SPLITS = 2  # into cases, one within another


def limit(f: Term, name: str, box: Box, facts: Iterable[Sign] = ()) -> Term | None:
    """The finite limit of f as this variable grows, for all values of the others in the box.

    f must be defined from some point on. None means only that no limit was found.
    """
    value = Asymptotics(name, box, facts).tendency(f)
    return None if value is None or value.op == "infinity" else value


def limit_of(
    binder: Term, needs: Sequence[Clause], box: Box, facts: Facts, splits: int = MAX_SPLITS
) -> Term | None:
    """The value of a limit(...), which may be infinite, on the sides where its `needs` hold.

    Where it turns on a sign among the parameters, each case gives a part of the value.
    """
    value, doubts = _on_both_sides(binder, needs, box, facts)
    signs = Signs(box, facts)

    def is_defined(term: Term) -> bool:
        return term.op != "infinity" and all(map(signs.settles, needs_of(term, box)))

    switch = next((c for c in doubts if len(signs.of(c)) > 1 and is_defined(c)), None)
    if value is not None or switch is None or not splits:
        return value
    parts = []
    for side in sorted(signs.of(switch)):
        case = Sign(side * switch, ">") if side else Sign(switch, "==")
        part = limit_of(binder, needs, box, (*facts, case), splits - 1)
        if part is None or not is_defined(part):
            return None
        parts.append(part * written("pos(sign(x))" if side else "1 - sign(x)^2", case.gap))
    return add(*parts)


def _on_both_sides(
    binder: Term, needs: Sequence[Clause], box: Box, facts: Facts
) -> tuple[Term | None, list[Term]]:
    """The limit, or else terms whose signs may have been wanting."""
    (name,), (body, end) = binder.bound, binder.args
    found, gaps = [], [gap for need in needs for gap, _ in need.options]
    for side in (1,) if end.op == "infinity" else (1, -1):
        near, (f, *moved) = approach([body, *gaps], name, end, side, box, facts)
        there = dict(zip(gaps, moved, strict=True))
        for need in needs:
            answers = {near.holds(there[gap], relation) for gap, relation in need.options}
            if answers == {False}:
                break
            if True not in answers:
                return None, near.doubts
        else:
            if (value := near.tendency(f)) is None:
                return None, near.doubts
            found.append(value)
    agree = found and vanishes(found[0] - found[-1], Signs(box, facts))
    return found[0] if agree else None, []
