"""Evidence that a function has exactly one root between two ends.

At given values of the parameters, its signs at many points show one root or two. Whether there is
none at all, or none besides, is a claim in one variable, for the prover and the search.
"""

import itertools
from dataclasses import replace
from functools import partial

from flint import fmpq

from hdverify.claims.evidence import Basis, Evidence, Finding, undecided
from hdverify.claims.formulas import findings
from hdverify.claims.formulas.decision import Aids, by_cases, doubt_of_domain, doubt_of_point
from hdverify.claims.formulas.shapes import completed, failures, proved
from hdverify.claims.search.sampling import Search
from hdverify.claims.search.spread import Spread
from hdverify.language.ranges import Point, Range, read_number, rounded, written
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import ONE, ZERO, evaluated_at, number, variable
from hdverify.prover.courses import Course, given, stating
from hdverify.prover.equations import cases
from hdverify.prover.goals import Step
from hdverify.prover.points import Judge, State
from hdverify.prover.problem import Problem, Whole
from hdverify.prover.proofs import WORK
from hdverify.prover.scopes import between
from hdverify.prover.unfolding import integrate
from hdverify.prover.wholes import Roots, first_proof

FIRST_VALUES, MORE_VALUES = 6, 60  # of the parameters
POINTS = 32  # of each of three kinds, at which the function's sign is read
HALVINGS = 40  # of the interval around a root
MOST_DOUBTS = 3  # values at which a search for a first root may be in vain


class _Settled(Exception):
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence


def of_root(problem: Problem, whole: Whole, seed: int, aids: Aids) -> Evidence:
    def on_case(case: Problem) -> Evidence:
        try:
            return _Count(case, whole).everywhere(seed, aids)
        except _Settled as settled:
            return settled.evidence

    return findings.worst(list(map(on_case, cases(without_ends(problem, whole)))))


def root_at(case: Problem, whole: Whole) -> Evidence | None:
    """The evidence where all parameters are fixed. None if they fail the hypotheses."""
    try:
        count = _Count(case, whole)
        if not count.parameters_judge.admits({}):
            return None
        count.require_continuity(0, Aids())
        count.at({}, thorough=True)
    except _Settled as settled:
        return settled.evidence
    return count.support(findings.at(case, {}))


def without_ends(problem: Problem, whole: Whole) -> Problem:
    return replace(
        problem, hypotheses=tuple(c for c in problem.hypotheses if whole.name not in c.free)
    )


class _Count:
    """It raises `_Settled` at a counterexample, or where the function may be undefined."""

    def __init__(self, case: Problem, whole: Whole) -> None:
        self.whole, self.name = whole, whole.name
        self.f, *self.ends = case.claims[0].sides
        x, (a, b) = variable(self.name), self.ends
        self.ranges = {name: span for name, span in case.ranges.items() if name != self.name}
        needs = tuple(need for need in case.requirements if self.name not in need.free)
        trivial = stating(replace(case, ranges=self.ranges, requirements=needs), Sign(ONE, ">"))
        self.parameters = replace(
            trivial, operators=tuple(c.options[0].gap for c in case.hypotheses)
        )
        self.parameters_judge = _judge(self.parameters)
        inside = [Sign(side * (x - e), ">") for e, side in ((a, 1), (b, -1)) if e.op != "infinity"]
        self.line = given(case, *inside)
        self.judges = {side: _judge(self._stating(side)) for side in (1, -1)}
        self.zero = _judge(self._stating(1, "=="))
        self.course, self.estimated = Course(self.line, self.f, self.name), False
        self.tried, self.doubts = set[tuple[fmpq, ...]](), list[str]()

    def _stating(self, side: int, relation: str = ">") -> Problem:
        return stating(self.line, Clause((Sign(side * self.f, relation),), "f", (self.f, ZERO)))

    def everywhere(self, seed: int, aids: Aids) -> Evidence:
        search = Search(self.ranges, self.parameters_judge, seed)
        if (doubt := doubt_of_point(search, self.parameters_judge)) is not None:
            return doubt
        self.require_continuity(seed, aids)
        values, suspects = [reading.point for reading in search.tested], list[Point]()
        roots = Roots(self.course, replace(self.parameters, requirements=()), self.ends)

        def proof(work: int) -> list[Step] | None:
            def note(part: Problem, point: Point) -> None:
                suspects.append(completed(part, point))

            return roots.proof(partial(first_proof, work=work, rules=aids.rules, suspect=note))

        for point in values[:FIRST_VALUES]:
            self.at(point)
        if (steps := proof(WORK // 15)) is None:
            suspects += failures(roots.telltales(), seed)
            for point in [*suspects[:MORE_VALUES], *values[FIRST_VALUES:MORE_VALUES]]:
                reading = search.visit({s: x for s, x in point.items() if s in self.ranges})
                if reading.state == State.HOLDS:
                    self.at(reading.point, near=point.get(self.name))
            steps = proof(WORK // 3)
        if steps is not None:
            return proved(self.parameters, self.whole, steps)
        self.at(values[len(values) // 2], thorough=True)
        return self.support(f" at each of {len(self.tried)} values" * bool(self.ranges))

    def support(self, where: str) -> Evidence:
        if self.doubts:
            return undecided(self.doubts[0])
        summary = f"No proof was found. One root was found{where}, and no other."
        values = {"points": len(self.tried)}
        return Evidence(finding=Finding.AGREES, basis=Basis.BOUNDED, summary=summary, values=values)

    def require_continuity(self, seed: int, aids: Aids) -> None:
        for problem in (self.parameters, self.line):
            if (doubt := doubt_of_domain(problem, seed)) is not None:
                raise _Settled(replace(doubt, point={}))
        if first_proof([self.course.continuous()], WORK // 5, aids.rules, lambda *_: None) is None:
            raise _Settled(undecided("The function could not be shown to be continuous."))

    def at(self, values: Point, *, thorough: bool = False, near: fmpq | None = None) -> None:
        """Look for a second root at these values, or for a first."""
        self.tried.add(tuple(values.values()))
        a, b = (evaluated_at(end, values) for end in self.ends)
        span = between(self.name, a, b, {}, (), whole=False, strict=True)[0][self.name]
        spread = Spread(span, [*self.zero.landmarks(self.name), *values.values()], Judge.reach)
        ways = (spread.even, spread.magnitudes, spread.wild)
        xs = [*spread.landmarks, *(way((k + 0.5) / POINTS) for way in ways for k in range(POINTS))]
        if near is not None:
            xs += [near + fmpq(side, 10**k) for k in range(12) for side in (0, 1, -1)]
        signs: dict[fmpq, int] = {}
        found = self._roots(values, signs, xs)
        if not found and len(self.doubts) < MOST_DOUBTS:
            side = next(iter(signs.values()), 1)
            evidence = self._keeps(values, signs, side)
            if evidence.finding == Finding.EMPTY:
                self._refute(values, "no point lies between its ends")
            if evidence.basis == Basis.PROOF:
                what = "positive" if side > 0 else "negative"
                self._refute(values, f"it has no root, as the function is provably {what}")
            if not (found := self._roots(values, signs, [])):
                at = findings.at(self.parameters, values)
                self.doubts.append(f"No root was found{at}, nor a proof that there is none.")
        edges = self._narrowed(values, signs, *found[0]) if thorough and found else ()
        for edge, way in zip(edges, (-1, 1), strict=False):
            for side in [sign for x, sign in signs.items() if way * (x - edge) > 0][:1]:
                beyond = Sign(way * (variable(self.name) - edge), ">")
                evidence = self._keeps(values, signs, side, beyond)
                if evidence.finding not in (Finding.AGREES, Finding.EMPTY):
                    self.doubts.append(f"There may be a second root. {evidence.summary}")

    def _keeps(self, values: Point, signs: dict[fmpq, int], side: int, *where: Sign) -> Evidence:
        """The evidence that f has this sign. A point where it does not joins the `signs`."""
        part = given(self._stating(side), *where).fix({s: number(x) for s, x in values.items()})
        evidence = by_cases(part.narrowed(), 0, Aids())
        if evidence.finding == Finding.CONTRADICTS:
            self._roots(values, signs, [read_number(evidence.point[self.name])])
        return evidence

    def _roots(
        self, values: Point, signs: dict[fmpq, int], xs: list[fmpq]
    ) -> list[tuple[fmpq, fmpq]]:
        """Intervals that hold a root, once the signs at these points are read too."""
        for x in dict.fromkeys(xs):
            if (sign := self._sign(values, signs, x, patient=len(xs) == 1)) is not None:
                signs[x] = sign
        found = [(a, b) for a, b in itertools.pairwise(sorted(signs)) if signs[a] * signs[b] < 0]
        found += [(x, x) for x in signs if not signs[x]]
        if len(found) > 1:
            found.sort(key=lambda ends: max(x.height_bits() for x in ends))
            first, second = (
                f"at {self.name} = {written(a)}" if a == b
                else f"where the sign changes between {written(a)} and {written(b)}"
                for a, b in sorted(self._narrowed(values, signs, *ends, 12) for ends in found[:2])
            )  # fmt: skip
            self._refute(values, f"there is a root {first}, and another {second}")
        return found

    def _narrowed(
        self, values: Point, signs: dict[fmpq, int], a: fmpq, b: fmpq, times: int = HALVINGS
    ) -> tuple[fmpq, fmpq]:
        """By bisection, at short decimals unless a simple fraction is the root."""
        side = signs[a]
        for _ in range(times if a < b else 0):
            simple = Range(a, b).middle()
            decimals = (rounded(simple, digits) for digits in itertools.count(1))
            short = next(x for x in decimals if 2 * abs(x - simple) < min(simple - a, b - simple))
            for x in (simple, short):
                if (sign := self._sign(values, signs, x, patient=False)) == 0:
                    return x, x
            a, b = (a, b) if sign is None else (short, b) if sign == side else (a, short)
        return a, b

    def _sign(self, values: Point, signs: dict[fmpq, int], x: fmpq, *, patient: bool) -> int | None:
        """The nearest known sign is tried, since a failure is dear to confirm.

        A simple point is always read with patience, since it may be a root.
        """
        point, patient = values | {self.name: x}, patient or x.height_bits() < 6
        side = signs.get(min(signs, key=lambda known: abs(known - x), default=x)) or 1
        reading = self.judges[side].read(point, patient=patient)
        self.estimated |= reading.estimated
        if reading.state != State.FAILS:
            return side if reading.state == State.HOLDS else None
        if reading.slack < 0:
            return -side
        return 0 if self.zero.read(point, patient=patient).state == State.HOLDS else None

    def _refute(self, values: Point, why: str) -> None:
        basis = Basis.BOUNDED if self.estimated else Basis.EXACT
        how = " The signs rest on quadrature at two resolutions." * self.estimated
        summary, point = f"{self.whole.text} fails: {why}.{how}", self.parameters.complete(values)
        raise _Settled(
            Evidence(finding=Finding.CONTRADICTS, basis=basis, summary=summary, point=point)
        )


def _judge(problem: Problem) -> Judge:
    return Judge(integrate(problem)[0], problem)
