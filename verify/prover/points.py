"""What a problem says at one point, in as much precision as it takes to tell."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial

from flint import arb, ctx, fmpq

from hdverify.arithmetic.integrals import QUICK_BITS, Values
from hdverify.arithmetic.normal_forms import normal_form
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.rational_functions import expanded
from hdverify.arithmetic.scalars import satisfies
from hdverify.arithmetic.signs import Signs
from hdverify.calculus.means import OutOfReach
from hdverify.language.functions import Number
from hdverify.language.ranges import Point
from hdverify.language.statements import ALLOWED, Clause, Sign, kinks
from hdverify.language.terms import (
    BINDERS,
    ONE,
    ZERO,
    Term,
    evaluated_at,
    number,
    rewritten,
    variable,
)
from hdverify.prover.goals import Goal
from hdverify.prover.problem import Problem
from hdverify.prover.reasoning import Reasoner
from hdverify.prover.scopes import written_out
from hdverify.prover.unfolding import integrate

PRECISIONS = (QUICK_BITS, 256, 2048)
LAST_BITS = 8192  # for what is left of a tie once algebra has cancelled all it can
PROOFS = 4  # of the sign of a tie that outlasts that
DERIVATIONS = 40  # of closed forms at single points, where the general one does not apply


class State(Enum):
    OUTSIDE = auto()  # a hypothesis fails
    UNDEFINED = auto()
    FAILS = auto()
    HOLDS = auto()
    TIED = auto()  # the sides of == or <= agree as far as they were computed
    UNKNOWN = auto()


@dataclass(frozen=True)
class Reading:
    """`slack` is the gap over the size of its terms, and `gap` the gap itself.

    Outside the hypotheses they are those of the one that fails. `accuracy` is the error of
    the slack, which is at most a millionth of it where the relation holds and precision allows.
    `strict` says that the relation excludes equality, and `sensitivity` is as in `Evidence`.
    Where the slack passes 1/2 and saturates, `dominance` is log(positive terms / negative terms).
    """

    state: State
    point: Point = field(default_factory=dict)
    clause: Clause | None = None
    slack: float = 1.0
    gap: float = 0.0
    accuracy: float = 0.0
    estimated: bool = False
    strict: bool = True
    slacks: tuple[float, ...] = ()  # of each link of a chain, lest a tight one hide the others
    switches: tuple[float, ...] = ()  # the sizes of those that a Python check met
    dominance: float = 0.0
    sensitivity: float | None = None


class Judge:
    """Reads `problem` at points. `original` is the same with its expectations left whole.

    `work` counts the operations spent. It is a probe for `claims.search`.
    """

    reach = digits = 960  # a constant may have 1,000 digits

    def __init__(self, problem: Problem, original: Problem) -> None:
        self.problem, self.original = problem, original
        self.work = 0
        self._calls, self._proofs = DERIVATIONS, PROOFS

    def read(self, point: Point, *, patient: bool = False) -> Reading:
        """A failure is always confirmed. Only a patient reading takes a tie to the last resort."""
        return replace(self._read(point, patient), point=point)

    def admits(self, point: Point) -> bool:
        """Whether the point lies in the ranges, and the hypotheses are seen to hold there."""
        problem = self.problem
        return all(point[name] in span for name, span in problem.ranges.items()) and all(
            self._clause(clause, point, False).state == State.HOLDS for clause in problem.hypotheses
        )

    def landmarks(self, name: str) -> list[fmpq]:
        """Simple numbers, and the zeros of the formula's linear parts."""
        problem, x = self.problem, variable(name)
        clauses = problem.hypotheses + problem.requirements + problem.provisos + problem.claims
        gaps = [gap for clause in clauses for gap, _ in clause.options]
        parts = {part for gap in gaps for part in gap.walk() if part.op == "add"}
        parts |= {kink.switch for gap in gaps for kink in kinks(gap)}
        lines = (line for line in map(Term.coefficients, sorted(parts)) if line.keys() == {ONE, x})
        return [fmpq(2), fmpq(1, 2), *(-line[ONE] / line[x] for line in lines)]

    def _read(self, point: Point, patient: bool) -> Reading:
        problem = self.problem
        if any(point[name] not in span for name, span in problem.ranges.items()):
            return Reading(State.OUTSIDE)
        closed = all(self._clause(c, point, False).state == State.HOLDS for c in problem.provisos)
        premises = zip(
            problem.hypotheses + problem.requirements,
            self.original.hypotheses + self.original.requirements,
            strict=True,
        )
        for index, (clause, original) in enumerate(premises):
            if not closed and original.has_binder:
                break
            if not clause.free <= point.keys():
                continue  # it concerns the normals, and has been proved beforehand
            reading = self._clause(clause, point, patient)
            if reading.state == State.FAILS:
                outside = index < len(problem.hypotheses)
                return replace(reading, state=State.OUTSIDE if outside else State.UNDEFINED)
            if reading.state != State.HOLDS:
                return replace(reading, state=State.UNKNOWN)
        if not closed:
            return self._degenerate(point, patient)
        order = [State.FAILS, State.UNKNOWN, State.TIED, State.HOLDS]
        readings = [self._clause(clause, point, patient) for clause in problem.claims]
        worst = min(readings, key=lambda reading: (order.index(reading.state), reading.slack))
        slacks = tuple(reading.dominance or reading.slack for reading in readings)
        return replace(worst, slacks=slacks) if len(slacks) > 1 else worst

    def _degenerate(self, point: Point, patient: bool) -> Reading:
        """Where a closed form does not apply, put in the values and derive it again."""
        self._calls -= 1
        if self._calls < 0:
            return Reading(State.UNKNOWN)
        try:
            fixed = self.original.fix({name: number(x) for name, x in point.items()})
            closed, _ = integrate(fixed)
        except OutOfReach:
            return Reading(State.UNKNOWN)
        if closed.provisos:
            return Reading(State.UNKNOWN)
        return Judge(closed, fixed).read({}, patient=patient)

    def _clause(self, clause: Clause, point: Point, patient: bool) -> Reading:
        order = [State.HOLDS, State.TIED, State.UNKNOWN, State.FAILS]
        readings = [self._sign(option, clause, point, patient) for option in clause.options]
        return min(readings, key=lambda reading: order.index(reading.state))

    def _sign(self, sign: Sign, clause: Clause, point: Point, patient: bool) -> Reading:
        numerical = clause.has_binder
        for bits in PRECISIONS[: 1 + patient + (not numerical)]:
            reading = self._measure(sign, clause, point, bits)
            if reading.state == State.FAILS and reading.estimated and bits == QUICK_BITS:
                return self._measure(sign, clause, point, PRECISIONS[1])
            sharp = numerical or reading.accuracy <= 1e-6 * reading.slack
            if reading.state == State.FAILS or (reading.state == State.HOLDS and sharp):
                return reading
        if patient and reading.state != State.HOLDS:
            gap = _cancelled(sign.gap, point)
            self.work += 1000
            if not gap.has(*BINDERS):
                reading = self._measure(Sign(gap, sign.relation), clause, point, LAST_BITS, reading)
                if reading.state in (State.TIED, State.UNKNOWN):
                    return self._by_proof(evaluated_at(sign.gap, point), sign.relation, reading)
        return reading

    def _by_proof(self, gap: Term, relation: str, tie: Reading) -> Reading:
        """A difference too small for any precision, as in sqrt(1 + exp(-10^5)) - 1, has a sign."""
        self._proofs -= 1
        for side in (1, -1) if self._proofs >= 0 else ():
            if Reasoner().prove(Goal(Sign(side * gap, ">"), {})):
                holds = side in ALLOWED[relation]
                return replace(tie, state=State.HOLDS if holds else State.FAILS)
        return tie

    def _measure(
        self, sign: Sign, clause: Clause, point: Point, bits: int, tie: Reading | None = None
    ) -> Reading:
        """`tie` is the reading before the gap's large terms cancelled, and then stays the slack."""
        arithmetic, strict = Values(), sign.relation in (">", "!=")
        program = compiled(*clause.sides[1:] or [ZERO], *sign.gap.parts("add"))
        with ctx.workprec(bits):
            bound, *terms = program.run(arithmetic, point)
            value = sum(terms)
            holds, scale = satisfies(value, sign.relation), arb(sum(map(abs, terms)))
        self.work += (10 + program.cost) * max(1, bits // 128) + arithmetic.work
        value = arb(value)
        if holds is None and tie:
            return tie
        reading = partial(Reading, clause=clause, strict=strict, estimated=arithmetic.estimated)
        sensitivity = None
        if clause.sides and clause.sides[1] is not ZERO:
            ratio = value.abs_upper() / abs(arb(bound)).lower()
            sensitivity = max(float(ratio), 1e-300) if 0 <= ratio < 1e300 else math.inf
        accuracy = float(value.rad() / scale.lower() if scale > 0 else value.rad())
        if holds is None:
            enough = 1e-9 if clause.has_binder else 1e-15
            sharp = scale > 0 and accuracy < (1e-3 if arithmetic.estimated else enough)
            state = State.TIED if sharp and value.is_finite() and not strict else State.UNKNOWN
            return reading(state, slack=0.0, accuracy=accuracy, sensitivity=sensitivity)
        gap = {"==": -abs(value), "!=": abs(value)}.get(sign.relation, value).mid()
        against = -arb(sum(term for term in terms if term < 0)) if 2 * gap > scale else arb(0)
        return reading(
            State.HOLDS if holds else State.FAILS,
            dominance=float((gap / against.mid()).log1p()) if against > 0 and not tie else 0.0,
            slack=float(gap / scale.mid()) if scale.mid() > 0 and not tie else 0.0,
            gap=float(gap),
            accuracy=0.0 if tie else accuracy,
            sensitivity=sensitivity,
        )

    def contrast(self, reading: Reading) -> float:
        """The relative difference between the two sides of a relation that fails."""
        if reading.clause is None or not reading.clause.sides or reading.clause.has_binder:
            return abs(reading.slack)
        left, right = reading.clause.sides
        with ctx.workprec(PRECISIONS[1]):
            a, b = map(arb, compiled(left, right).run(Values(), reading.point))
            return float(abs(a - b).lower() / (abs(a) + abs(b))) if abs(a - b) > 0 else 0.0

    def sides(self, reading: Reading) -> list[Number]:
        """The two sides of the relation that a reading concerns, and their difference."""
        assert reading.clause is not None
        left, right = reading.clause.sides
        with ctx.workprec(PRECISIONS[2]):
            a, b = compiled(left, right).run(Values(), reading.point)
            if abs(a - b) > 0 or (gap := _cancelled(left - right, reading.point)).has(*BINDERS):
                return [a, b, a - b]
        with ctx.workprec(LAST_BITS):
            return [a, b, *compiled(gap).run(Values(), {})]


def _cancelled(gap: Term, point: Point) -> Term:
    """The gap at a point, with all cancelled that algebra can, so that 1 - Phi(1000) survives."""
    there = rewritten(evaluated_at(gap, point), written_out, into_binders=False)
    return expanded(normal_form(there, Signs({})))
