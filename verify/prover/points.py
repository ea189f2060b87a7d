"""What a problem says at one point, in as much precision as it takes to tell."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

import sympy as sp
from flint import arb, ctx, fmpq

from hdverify.arithmetic.integrals import QUICK_BITS, Values
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Number, satisfies
from hdverify.calculus.equality import is_zero
from hdverify.language.integrands import KINKS, switches
from hdverify.language.operators import E
from hdverify.language.ranges import Point, as_sympy
from hdverify.language.special_functions import Q
from hdverify.prover.forms import reflected, replaced, tails
from hdverify.prover.problem import Clause, Problem, Sign
from hdverify.prover.unfolding import OutOfReach, integrate

PRECISIONS = (QUICK_BITS, 256, 2048)
SYMBOLIC_CALLS = 40  # of sympy, for points that balls cannot settle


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
        self._calls = SYMBOLIC_CALLS

    def read(self, point: Point, *, patient: bool = False) -> Reading:
        """A failure is always confirmed. Only a patient reading takes a tie to the last resort."""
        return replace(self._read(point, patient), point=point)

    def admits(self, point: Point) -> bool:
        """Whether the point lies in the ranges, and the hypotheses are seen to hold there."""
        problem = self.problem
        return all(point[symbol] in span for symbol, span in problem.ranges.items()) and all(
            self._clause(clause, point, False).state == State.HOLDS for clause in problem.hypotheses
        )

    def landmarks(self, symbol: sp.Symbol) -> list[fmpq]:
        """Simple numbers, and the zeros of the formula's linear parts."""
        problem = self.problem
        clauses = problem.hypotheses + problem.requirements + problem.provisos + problem.claims
        gaps = [gap for clause in clauses for gap, _ in clause.options]
        parts = {part for gap in gaps for part in gap.atoms(sp.Add)}
        parts |= {s for gap in gaps for kink in gap.atoms(*KINKS) for s in switches(kink)}
        values = [fmpq(2), fmpq(1, 2)]
        for part in sp.ordered(parts):
            constant, term = part.as_coeff_Add()
            slope, rest = term.as_coeff_Mul()
            if rest == symbol:
                values.append(fmpq(-(root := constant / slope).p, root.q))
        return values

    def _read(self, point: Point, patient: bool) -> Reading:
        problem = self.problem
        if any(point[symbol] not in span for symbol, span in problem.ranges.items()):
            return Reading(State.OUTSIDE)
        closed = all(self._clause(c, point, False).state == State.HOLDS for c in problem.provisos)
        premises = zip(
            problem.hypotheses + problem.requirements,
            self.original.hypotheses + self.original.requirements,
            strict=True,
        )
        for index, (clause, original) in enumerate(premises):
            if not closed and original.has_mean:
                break
            if not clause.symbols <= point.keys():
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
        return min(readings, key=lambda reading: (order.index(reading.state), reading.slack))

    def _degenerate(self, point: Point, patient: bool) -> Reading:
        """Where a closed form does not apply, put in the values and derive it again."""
        self._calls -= 1
        if self._calls < 0 or not _is_small(point):
            return Reading(State.UNKNOWN)
        try:
            fixed = self.original.fix({symbol: as_sympy(x) for symbol, x in point.items()})
            closed, _ = integrate(fixed)
        except OutOfReach:
            return Reading(State.UNKNOWN)
        if closed.provisos:
            return Reading(State.UNKNOWN)
        return Judge(closed, fixed).read({}, patient=patient)

    def _clause(self, clause: Clause, point: Point, patient: bool) -> Reading:
        order = [State.HOLDS, State.TIED, State.UNKNOWN, State.FAILS]
        readings = [self._sign(option, point, patient) for option in clause.options]
        reading = min(readings, key=lambda r: order.index(r.state))
        strict = clause.options[0].relation in (">", "!=")
        # The size of the terms is about twice that of the right side, where the two are close.
        margin = abs(reading.slack) + reading.accuracy
        sensitivity = 2 * margin / (1 - margin) if margin < 1 else None
        return replace(reading, clause=clause, strict=strict, sensitivity=sensitivity)

    def _sign(self, sign: Sign, point: Point, patient: bool) -> Reading:
        gap, relation = sign
        numerical = gap.has(E)
        for bits in PRECISIONS[: 1 + patient + (not numerical)]:
            reading = self._measure(Sign(gap, relation), point, bits)
            if reading.state == State.FAILS and reading.estimated and bits == QUICK_BITS:
                return self._measure(sign, point, PRECISIONS[1])
            sharp = numerical or reading.accuracy <= 1e-6 * reading.slack
            if reading.state == State.FAILS or (reading.state == State.HOLDS and sharp):
                return reading
            if not numerical and bits == QUICK_BITS:
                gap = self._small_tails(gap, point)
        if patient and reading.state != State.HOLDS and self._is_exactly_zero(sign, point):
            state = State.HOLDS if relation in ("==", ">=") else State.FAILS
            return Reading(state, slack=0.0)
        return reading

    def _measure(self, sign: Sign, point: Point, bits: int) -> Reading:
        arithmetic, program = Values(), compiled(*sp.Add.make_args(sign.gap))
        with ctx.workprec(bits):
            terms = program.run(arithmetic, point)
            value = sum(terms)
            holds = satisfies(value, sign.relation)
            scale = arb(sum(map(abs, terms)))
        self.work += (10 + program.cost) * max(1, bits // 128) + arithmetic.work
        value = arb(value)
        if holds is None:
            if not value.is_finite() or sign.relation in (">", "!="):
                return Reading(State.UNKNOWN, slack=0.0)
            accuracy = float(value.rad() / scale.lower() if scale > 0 else value.rad())
            sharp = accuracy < (1e-3 if arithmetic.estimated else 1e-15)
            state = State.TIED if sharp else State.UNKNOWN
            return Reading(state, slack=0.0, accuracy=accuracy, estimated=arithmetic.estimated)
        gap = {"==": -abs(value), "!=": abs(value)}.get(sign.relation, value).mid()
        against = -arb(sum(term for term in terms if term < 0)) if 2 * gap > scale else arb(0)
        return Reading(
            State.HOLDS if holds else State.FAILS,
            dominance=float((gap / against.mid()).log1p()) if against > 0 else 0.0,
            slack=float(gap / scale.mid()) if scale.mid() > 0 else 0.0,
            gap=float(gap),
            accuracy=float(value.rad() / scale.mid()) if scale.mid() > 0 else 0.0,
            estimated=arithmetic.estimated,
        )

    def _small_tails(self, gap: sp.Expr, point: Point) -> sp.Expr:
        """The gap with each function written by its small tail, so that 1 - Phi(1000) survives."""
        form, calls = tails(gap)
        arguments = compiled(*(call.args[0] for call in calls)).run(Values(), point)
        pairs = zip(calls, arguments, strict=True)
        large = [call for call, x in pairs if (x < 0 if call.func is Q else x > 0)]
        return reflected(form, *large) if large and reflected(form, *large) != sp.nan else gap

    def _is_exactly_zero(self, sign: Sign, point: Point) -> bool:
        self._calls -= 1
        if self._calls < 0 or not _is_small(point):
            return False
        value = replaced(sign.gap, {symbol: as_sympy(x) for symbol, x in point.items()})
        return not value.has(E) and is_zero(value, seconds=1)

    def contrast(self, reading: Reading) -> float:
        """The relative difference between the two sides of a relation that fails."""
        if reading.clause is None or not reading.clause.sides or reading.clause.has_mean:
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
            gap = left - right
            gap = gap if gap.has(E) else self._small_tails(gap, reading.point)
            return compiled(left, right, gap).run(Values(), reading.point)


def _is_small(point: Point) -> bool:
    """Whether sympy can be given these values: it computes 2^x exactly."""
    return all(x.height_bits() <= 64 and abs(x) <= 1000 for x in point.values())
