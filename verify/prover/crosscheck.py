"""Closed forms are compared with quadrature before a verdict rests on them."""

from collections.abc import Sequence

from flint import arb, ctx, fmpq

from hdverify.arithmetic.integrals import QUICK_BITS, Values
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import satisfies
from hdverify.calculus.gaussian import Derivation
from hdverify.language.ranges import Point, describe
from hdverify.prover.unfolding import MAX_NORMALS


def disagreement(derivations: Sequence[Derivation], points: Sequence[Point]) -> str | None:
    """A sentence on a closed form that its integral contradicts at an ordinary point."""
    ordinary = [p for p in points if all(fmpq(1, 20) < abs(x) < 20 for x in p.values())]
    for derivation in derivations:
        mean = derivation.steps[0].expression
        if len(mean.normals) > MAX_NORMALS:
            continue
        for point in ordinary[len(mean.normals) - MAX_NORMALS - 1 :]:
            with ctx.workprec(QUICK_BITS):
                if not all(
                    satisfies(compiled(c.lhs - c.rhs).run(Values(), point)[0], c.rel_op)
                    for c in derivation.conditions
                ):
                    continue
                exact, numerical = map(arb, compiled(derivation.result, mean).run(Values(), point))
            if abs(exact - numerical) > 1e-3 * (abs(exact) + abs(numerical)) + 1e-6:
                return (
                    f"The closed form of {mean} gives {exact.str(6, radius=False)} and quadrature "
                    f"gives {numerical.str(6, radius=False)} at {describe(point)}."
                )
    return None
