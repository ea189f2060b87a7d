"""Closed forms are compared with quadrature before a verdict rests on them."""

from collections.abc import Sequence

from flint import arb, ctx, fmpq

from hdverify.arithmetic.integrals import QUICK_BITS, Values
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import satisfies
from hdverify.calculus.averages import standardised
from hdverify.calculus.means import MAX_NORMALS, ClosedForm
from hdverify.language.laws import DENSITIES, SUPPORTS
from hdverify.language.ranges import Point, describe
from hdverify.language.terms import INFINITY, Term, number, variable, written
from hdverify.symbolic.conversion import shown


def disagreement(forms: Sequence[ClosedForm], points: Sequence[Point]) -> str | None:
    """A sentence on a closed form that its integral contradicts at an ordinary point."""
    ordinary = [p for p in points if all(fmpq(1, 20) < abs(x) < 20 for x in p.values())]
    for form in (form for form in forms if len(form.mean.data) <= MAX_NORMALS):
        if (integral := _for_quadrature(form.mean)) is None:
            continue
        conditions = [clause.options[0] for clause in form.conditions]
        for point in ordinary[len(form.mean.data) - MAX_NORMALS - 1 :]:
            with ctx.workprec(QUICK_BITS):
                if not all(
                    satisfies(compiled(g).run(Values(), point)[0], r) for g, r in conditions
                ):
                    continue
                exact, numerical = map(arb, compiled(form.result, integral).run(Values(), point))
            if abs(exact - numerical) > 1e-3 * (abs(exact) + abs(numerical)) + 1e-6:
                return (
                    f"The closed form of {shown(form.mean)} gives {exact.str(6, radius=False)} and "
                    f"quadrature gives {numerical.str(6, radius=False)} at {describe(point)}."
                )
    return None


def _for_quadrature(term: Term) -> Term | None:
    """An average has a numerical value only over one variable, as an integral."""
    if term.op != "average":
        return term
    body, laws = standardised(term)
    (name, (family, shape)), *others = laws.items()
    low, high = (
        INFINITY[side] if end is None else number(end)
        for side, end in zip((-1, 1), SUPPORTS[family], strict=True)
    )
    density = written(DENSITIES[family], variable(name), shape)
    return None if others else Term("integral", (body * density, low, high), (name,))
