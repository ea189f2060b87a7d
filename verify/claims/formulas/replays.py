"""A formula at the values that a user typed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from hdverify.claims.claim import BadPoint
from hdverify.claims.evidence import Evidence
from hdverify.claims.formulas import findings
from hdverify.claims.formulas.decision import doubt_of_needs, prepared
from hdverify.language.ranges import Point, Range, read_number
from hdverify.language.terms import number
from hdverify.prover.equations import cases
from hdverify.prover.points import Judge, State
from hdverify.prover.posing import about
from hdverify.prover.problem import ABOUT, Problem
from hdverify.prover.unfolding import integrate


def settle_at(problem: Problem, typed: Mapping[str, Any]) -> Evidence:
    """The evidence at one point. An equation among the hypotheses may supply some of its values."""
    point = read_point(problem, typed)
    ranges = {**problem.ranges, **{name: Range(x, x) for name, x in point.items()}}

    def on(original: Problem, at: Point) -> Evidence | None:
        judge = Judge(integrate(original)[0], original)
        if (reading := judge.read(at, patient=True)).state == State.OUTSIDE:
            return None
        here = replace(judge.problem, ranges={name: ranges[name] for name in at})
        doubt = doubt_of_needs(here, 0, inside_means=True)
        return findings.at_point(judge, reading) if doubt is None else doubt

    def read(ready: Problem) -> Evidence:
        if point.keys() == ranges.keys():
            return worst_replay([on(ready, point)])
        return worst_replay([on(part, {}) for part in completions(ready, point, typed)])

    return prepared(problem, 0, read, within=ranges)


def worst_replay(found: Sequence[Evidence | None]) -> Evidence:
    """None stands for values that fail the hypotheses."""
    if not (inside := [evidence for evidence in found if evidence is not None]):
        raise BadPoint("these values do not satisfy the hypotheses")
    return findings.worst(inside)


def read_point(problem: Problem, typed: Mapping[str, Any]) -> Point:
    """The values that are typed exactly."""
    point = {}
    for name, span in problem.ranges.items():
        if not str(typed.get(name, ABOUT)).endswith(ABOUT):
            try:
                with about(name):
                    point[name] = read_number(typed[name])
            except ValueError as error:
                raise BadPoint(str(error)) from None
            if point[name] not in span:
                raise BadPoint(f"{name} = {typed[name]} is outside its domain, {span}")
    return point


def completions(
    problem: Problem, point: Point, typed: Mapping[str, Any], free: str = ""
) -> Iterator[Problem]:
    """Each solution of the equations for the other values, that has the digits which are typed."""
    for part in cases(problem.fix({name: number(x) for name, x in point.items()})):
        for name in (name for name in part.ranges if name != free):
            raise BadPoint(f"a{'n exact' * (name in typed)} value for {name} is missing")
        values = part.complete({})
        if all(_begins(values.get(s, ""), x) for s, x in typed.items() if s not in point):
            yield part


def _begins(value: object, typed: str) -> bool:
    """Whether the value is within one unit in the last place of what is typed."""
    try:
        short = Decimal(typed.removesuffix(ABOUT))
        top, _, bottom = str(value).removesuffix(ABOUT).partition("/")
        unit = Decimal(1).scaleb(max(int(short.as_tuple().exponent), short.adjusted() - 9))
        return abs(Decimal(top) / Decimal(bottom or 1) - short) <= unit
    except (ArithmeticError, ValueError):
        return False
