"""A formula with its domain."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from flint import arb, ctx

from hdverify.arithmetic.integrals import Values
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.signs import Signs
from hdverify.language.dependence import is_polynomial
from hdverify.language.ranges import Point, Range, written
from hdverify.language.statements import Clause, Sign, as_facts
from hdverify.language.terms import BINDERS, Term, evaluated_at, substituted, variable
from hdverify.language.wholes import Shape
from hdverify.prover.regions import narrowed, within

ABOUT = "..."  # ends a value that is given only to its first digits


class Whole(NamedTuple):
    """A statement of this shape along the variable `name`, as typed in `text`.

    `points` are the names of the two or three values of the variable that can refute it.
    """

    shape: Shape
    name: str
    text: str
    points: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Wherever the `hypotheses` hold within `ranges`, the `requirements` and `claims` hold.

    normals: the names of the random variables, whose laws are in the means.
    requirements: what makes the formula defined, innermost first.
    operators: every E[...] and diff(...), even one that cancelled.
    provisos: the conditions of the closed forms that have replaced expectations.
    solved: variables that an equation among the hypotheses fixes, in terms of the others.
    whole: a whole statement. The one claim then has no options, and its sides are the function
        and any ends.
    advice: what its author can do about a point where it is undefined.
    """

    ranges: Mapping[str, Range]
    normals: tuple[str, ...] = ()
    hypotheses: tuple[Clause, ...] = ()
    requirements: tuple[Clause, ...] = ()
    claims: tuple[Clause, ...] = ()
    operators: tuple[Term, ...] = ()
    provisos: tuple[Clause, ...] = ()
    solved: Mapping[str, Term] = field(default_factory=dict)
    whole: Whole | None = None
    advice: str = "Narrow the range, or exclude the point with a hypothesis."

    @property
    def facts(self) -> tuple[Sign, ...]:
        return as_facts(self.hypotheses)

    @property
    def space(self) -> dict[str, Range]:
        """The ranges, with those of the normals."""
        return {**self.ranges, **dict.fromkeys(self.normals, Range(None, None))}

    @property
    def names(self) -> tuple[str, ...]:
        """The variables that a counterexample gives values to."""
        whole = self.whole
        return tuple(
            n for s in self.ranges for n in (whole.points if whole and s == whole.name else [s])
        )

    def map(self, change: Callable[[Term], Term]) -> "Problem":
        groups: dict[str, Any] = {
            name: tuple(clause.map(change) for clause in getattr(self, name))
            for name in ("hypotheses", "requirements", "claims", "provisos")
        }
        return replace(self, operators=tuple(map(change, self.operators)), **groups)

    def unsettled(self, *clauses: Clause) -> tuple[Clause, ...]:
        """Those that the ranges alone do not show at a glance."""
        signs = Signs(self.space)
        return tuple(clause for clause in dict.fromkeys(clauses) if not signs.settles(clause))

    def narrowed(self) -> "Problem":
        """With its ranges cut down by the hypotheses that compare one variable with a number."""
        ranges = dict(self.ranges)
        for fact in self.facts:
            if is_polynomial(fact.gap):
                ranges = narrowed(ranges, fact) or ranges
        problem = self if any(r.empty for r in ranges.values()) else replace(self, ranges=ranges)
        return replace(problem, requirements=problem.unsettled(*self.requirements))

    def fix(self, values: Mapping[str, Term]) -> "Problem":
        """The part of the problem where these variables have these values."""
        bounds = [Clause((s,)) for name, x in values.items() for s in within(x, self.ranges[name])]
        put = {variable(name): value for name, value in values.items()}
        fixed = self.map(lambda term: substituted(term, put))
        return replace(
            fixed,
            ranges={name: span for name, span in self.ranges.items() if name not in values},
            hypotheses=(*bounds, *fixed.hypotheses),
            solved={**{name: substituted(t, put) for name, t in self.solved.items()}, **values},
        )

    def complete(self, point: Point) -> dict[str, int | float | str]:
        """The point as it is written, with the values of the solved variables.

        One that is not a fraction is cut short, as in 1.414213562...
        """
        values = {name: written(x) for name, x in point.items()}
        for name, term in self.solved.items():
            if (value := evaluated_at(term, point)).value is not None:
                values[name] = written(value.value)
            elif not value.free:
                with ctx.workprec(256 if value.has(*BINDERS) else 2048):
                    ball = arb(compiled(value).run(Values(), {})[0])
                digits = "0" if ball.contains(0) else ball.str(10, radius=False)
                values |= {name: digits + ABOUT} if ball.is_finite() else {}
        return values
