"""Evidence that a function is monotone or convex.

Only values at two or three points refute it. Derivatives prove it, and say where to look.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from flint import fmpq

from hdverify.calculus.means import OutOfReach
from hdverify.claims.evidence import Evidence, Finding
from hdverify.claims.formulas import findings
from hdverify.claims.formulas.decision import FIRST_POINTS, SEARCH_WORK, Aids, by_cases
from hdverify.claims.search.descent import descend
from hdverify.claims.search.sampling import Found, Search
from hdverify.language.ranges import Point, read_number
from hdverify.language.statements import Clause, Sign
from hdverify.prover.goals import Step
from hdverify.prover.points import Judge
from hdverify.prover.problem import ABOUT, Problem, Whole
from hdverify.prover.proofs import WORK
from hdverify.prover.wholes import Criterion, closed_cases, first_proof, meaning, shape_criteria

_DECADES = (*range(13), 16, 20, 30, 50, 100)  # by which points lie closer together
_BECAUSE = (  # for each order of a shape
    "the function is continuous, reaches zero between its ends, and can do so only once",
    "its steps keep that sign, or it is continuous and its slope does, save at isolated points",
    "its second differences keep that sign, or it is continuous and its bends and kinks do",
)


def of_shape(problem: Problem, whole: Whole, seed: int, aids: Aids) -> Evidence:
    criteria = list(shape_criteria(problem, whole))

    def by_derivatives(search: Search, work: int) -> Evidence | None:
        def look(point: Point) -> None:
            for near in _around(point, whole, problem.ranges[whole.name].whole):
                search.visit({name: x for name, x in near.items() if name in search.domains})

        steps = first_proof(criteria, work, aids.rules, lambda p, at: look(completed(p, at)))
        if steps is not None:
            return proved(problem, whole, steps)
        for point in failures(criteria, seed) if work < WORK else ():
            look(point)
        return None

    evidence = by_cases(
        meaning(problem, whole), seed, replace(aids, route=by_derivatives, direct=False)
    )
    if evidence.finding == Finding.AGREES and "points" in evidence.values:
        count, kind = evidence.values["points"], ("pairs", "triples")[whole.shape.order - 1]
        summary = f"No proof was found, and no counterexample at {count} {kind} of points."
        values = {key: value for key, value in evidence.values.items() if key != "blind"}
        evidence = replace(evidence, summary=summary, values=values, slack=None)
    return replace(evidence, sensitivity=None)


def proved(problem: Problem, whole: Whole, steps: Sequence[Step]) -> Evidence:
    """With a last step that says what the others are for."""
    telling = [step for step in steps if step.goal.sign.gap.value is None]
    evidence = findings.proof(problem, telling or steps)
    last = f"Hence {whole.text}, since {_BECAUSE[whole.shape.order]}."
    return replace(evidence, steps=[*evidence.steps, (last, "")])


def failures(criteria: Sequence[Criterion], seed: int) -> Iterator[Point]:
    """Points at which a search finds a criterion to fail, by equality or by more."""
    for part in (part for criterion in criteria for part in criterion if part.claims):
        with suppress(OutOfReach):
            for case in closed_cases(part):
                weak = tuple(
                    Clause(tuple(Sign(gap, r.replace("=", "") + "=") for gap, r in claim.options))
                    for claim in case.claims
                    if claim.options and all(">" in r for _, r in claim.options)
                )
                for claims in dict.fromkeys(filter(None, (weak, case.claims))):
                    posed = replace(case, claims=tuple(c for c in claims if c.options))
                    search = Search(case.ranges, Judge(posed, posed), seed, polish=0)
                    try:
                        if posed.claims:
                            search.sample(2 * FIRST_POINTS, SEARCH_WORK // 8)
                            descend(search, SEARCH_WORK // 4)
                    except Found as found:
                        yield completed(case, found.reading.point)


def completed(case: Problem, point: Point) -> Point:
    """With the first digits of what its equations fix."""
    return {s: read_number(str(x).removesuffix(ABOUT)) for s, x in case.complete(point).items()}


def _around(point: Point, whole: Whole, is_whole: bool) -> Iterator[Point]:
    """Evenly spaced points about this one and on each side of it, at many scales."""
    if (x := point.get(whole.name)) is not None:
        scales = [
            size / 10**k for k in _DECADES for size in dict.fromkeys([fmpq(1), abs(x)]) if size
        ]
        for h in [fmpq(1)] if is_whole else scales:
            for start in range(len(whole.points)):
                middle = fmpq(x.round()) if is_whole else x
                yield point | {s: middle + (k - start) * h for k, s in enumerate(whole.points)}
