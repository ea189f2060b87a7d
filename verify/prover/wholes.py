"""Whole statements: what each means at a few points, and the criteria that prove it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from hdverify.arithmetic.asymptotics import Asymptotics
from hdverify.calculus.means import OutOfReach
from hdverify.language.binders import BINDER_TABLE
from hdverify.language.ranges import Point
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import ONE, ZERO, Term, number, variable
from hdverify.prover.courses import Course, given, stating
from hdverify.prover.equations import cases
from hdverify.prover.goals import Goal, Rule, Step
from hdverify.prover.problem import Problem, Whole
from hdverify.prover.proofs import Prover
from hdverify.prover.scopes import at
from hdverify.prover.unfolding import integrate

Criterion = list[Problem]  # whose claims are all to be proved
Suspect = Callable[[Problem, Point], object]


def meaning(problem: Problem, whole: Whole) -> Problem:
    """A statement of shape, as a relation between the values at two or three rising points."""
    xs = [variable(name) for name in whole.points]
    copies = [problem.map(partial(at, name=whole.name, value=x)) for x in xs]
    fs, texts = [c.claims[0].sides[0] for c in copies], [f"f({x})" for x in xs]
    if whole.shape.order == 1:
        sides, relation = (fs[0], fs[1]), "<" if whole.shape.side > 0 else ">"
        text = f"{texts[0]} {relation} {texts[1]}"
    else:
        chord = (fs[0] * (xs[2] - xs[1]) + fs[2] * (xs[1] - xs[0])) / (xs[2] - xs[0])
        sides, relation = (fs[1], chord), "<=" if whole.shape.side > 0 else ">="
        text = f"{texts[1]} {relation} the chord from {xs[0]} to {xs[2]}"
    claim = Clause(
        (Sign.between(sides[0], relation, sides[1]),), f"{whole.text}, or {text},", sides
    )
    ranges = {
        new: span
        for name, span in problem.ranges.items()
        for new in (whole.points if name == whole.name else [name])
    }
    groups: dict[str, Any] = {
        group: tuple(dict.fromkeys(item for copy in copies for item in getattr(copy, group)))
        for group in ("hypotheses", "requirements", "operators")
    }
    result = replace(problem, ranges=ranges, claims=(claim,), whole=None, **groups)
    return given(result, *(Sign(b - a, ">") for a, b in pairwise(xs)))


def shape_criteria(problem: Problem, whole: Whole) -> Iterator[Criterion]:
    """For whole numbers, a difference comes before a derivative."""
    (order, side, _), name, (f,) = whole.shape, whole.name, problem.claims[0].sides
    with suppress(OutOfReach):
        course, span, x = Course(problem, f, name), problem.ranges[name], variable(name)
        if span.whole and course.exact:
            step = partial(at, name=name, value=x + order)
            start = span if span.high is None else replace(span, high=span.high - order)
            both = (*problem.hypotheses, *(clause.map(step) for clause in problem.hypotheses))
            difference = f
            for _ in range(order):
                difference = at(difference, name, x + 1) - difference
            steps = replace(course.hull, ranges={**problem.ranges, name: start}, hypotheses=both)
            yield [stating(steps, Sign(side * difference, ">" if order == 1 else ">="))]
        yield course.continuous() + (course.monotone if order == 1 else course.convex)(side)


class Roots:
    """The proof that a continuous f has just one root between its ends, for all `parameters`."""

    def __init__(self, course: Course, parameters: Problem, ends: Sequence[Term]) -> None:
        self.course, self.parameters, self.ends = course, parameters, ends

    def proof(self, shown: Callable[[Iterable[Criterion]], list[Step] | None]) -> list[Step] | None:
        """`shown` proves one of some criteria."""
        a, b = self.ends
        order = [] if "infinity" in (a.op, b.op) else [stating(self.parameters, Sign(b - a, ">"))]
        steps: list[Step] = []
        for criteria in ([order], self._some(), self._at_most_one()):
            if (more := shown(criteria)) is None:
                return None
            steps += more
        return steps

    def telltales(self) -> list[Criterion]:
        """Claims that may fail at values for which there is no root, or more than one."""
        ends = [
            Sign(s * value, ">") for end in (0, 1) for value, _ in self._near(end) for s in (1, -1)
        ]
        found = [[stating(self.parameters, sign)] for sign in dict.fromkeys(ends)]
        with suppress(OutOfReach):
            found += [
                way(s)[-1:] for way in (self.course.monotone, self.course.crossing) for s in (1, -1)
            ]
        return found

    def _some(self) -> Iterator[Criterion]:
        """f takes both signs: near its ends, or near one of them and at a simple point."""
        first, last = (list(self._near(end)) for end in (0, 1))
        inside = list(self._inside())
        for (u, needs), (v, more) in (
            (x, y) for xs, ys in ((first, last), (first + last, inside)) for x in xs for y in ys
        ):
            signs = [[Sign(side * u, ">"), Sign(-side * v, ">")] for side in (1, -1)]
            for claims in (*signs, [Sign(-u * v, ">")]):
                yield [stating(self.parameters, *needs, *more), stating(self.parameters, *claims)]
        yield from ([stating(self.parameters, *needs, Sign(v, "=="))] for v, needs in inside)

    def _at_most_one(self) -> Iterator[Criterion]:
        """A strictly convex f with two roots would be positive at both ends."""
        with suppress(OutOfReach):
            for way in (self.course.monotone, self.course.crossing):
                yield from map(way, (1, -1))
            for side in (1, -1):
                for value, needs in (*self._near(0), *self._near(1)):
                    at_end = stating(self.parameters, *needs, Sign(-side * value, ">="))
                    yield [at_end, *self.course.convex(side, strict=True)]

    def _near(self, index: int) -> Iterator[tuple[Term, list[Clause]]]:
        """Terms with the sign of the limit of f at an end, or of f near it, with their needs."""
        end, course, side = self.ends[index], self.course, 2 * index - 1
        x, at_end = variable(course.name), partial(at, name=course.name, value=end)
        if end.op != "infinity" and not course.f.has("average", *BINDER_TABLE):
            with suppress(OutOfReach):
                needs = [need.map(at_end) for need in course.continuity(course.f)]
                if all(need.free <= self.parameters.ranges.keys() for need in needs):
                    yield at_end(course.f), needs
        far = at(course.f, course.name, side * x if end.op == "infinity" else end - ONE / x * side)
        facts = self.parameters.facts
        for k in range(4):
            value = Asymptotics(course.name, self.parameters.ranges, facts).tendency(far * x**k)
            if value is not ZERO:
                if value is not None:
                    yield number(value.data) if value.op == "infinity" else value, []
                return

    def _inside(self) -> Iterator[tuple[Term, list[Clause]]]:
        finite = [
            (end, side)
            for end, side in zip(self.ends, (1, -1), strict=True)
            if end.op != "infinity"
        ]
        places = [*map(number, (0, 1, -1)), *(end + side for end, side in finite)]
        places += [(self.ends[0] + self.ends[1]) / 2] * (len(finite) == 2)
        for x in dict.fromkeys([*places, *map(variable, self.parameters.ranges)]):
            needs = [Clause((Sign(side * (x - end), ">"),)) for end, side in finite]
            yield at(self.course.f, self.course.name, x), needs


def closed_cases(part: Problem) -> Iterator[Problem]:
    """Its cases, with closed forms for the means, and the conditions of those among the claims."""
    for case in cases(part):
        gaps = tuple(gap for claim in case.claims for gap, _ in claim.options)
        closed, _ = integrate(replace(case, hypotheses=(), operators=gaps))
        claims = closed.unsettled(*closed.provisos) + closed.claims
        yield replace(case, claims=claims)


def first_proof(
    criteria: Iterable[Criterion], work: int, rules: Sequence[Rule], suspect: Suspect
) -> list[Step] | None:
    """The steps of the first criterion that is proved."""
    for criterion in criteria:
        with suppress(OutOfReach):
            parts = [case for part in criterion for case in closed_cases(part)]
            if all(_seems(part, claim) for part in parts for claim in part.claims):
                steps: list[Step] = []
                for part in parts:
                    prover = Prover(part.ranges, part.hypotheses, partial(suspect, part), (), rules)
                    if not all(prover.proves(claim, work=work) for claim in part.claims):
                        break
                    steps += prover.proofs
                else:
                    return steps
    return None


def _seems(part: Problem, claim: Clause) -> bool:
    signs = claim.options
    return len(signs) > 1 or any(Goal(s, part.ranges, part.facts).plausible for s in signs)
