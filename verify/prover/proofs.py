"""Proofs of clauses over a whole domain: by rules where possible, and by intervals otherwise."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from hdverify.arithmetic.intervals import Box
from hdverify.language.ranges import Point
from hdverify.language.statements import Clause, Sign, as_clauses, as_facts
from hdverify.language.terms import BINDERS, ONE
from hdverify.prover.algebra import factored_first
from hdverify.prover.branching import BranchAndBound
from hdverify.prover.goals import Goal, Rule, Step, completed, leaves
from hdverify.prover.optimality import by_a_witness, by_the_first_order_condition
from hdverify.prover.pointwise import induction, peeling, pointwise
from hdverify.prover.polynomials import counterexample
from hdverify.prover.reasoning import BY_INTERVALS, DEEP, SHALLOW, Reasoner

WORK = 1_500_000  # operations of interval arithmetic for one clause
# The premises of these get the whole prover.
RULES = pointwise, peeling, induction, by_a_witness, by_the_first_order_condition
_ALGEBRA = 60_000  # that a clause gets whatever its budget
_SEARCH = 300_000  # the most for the rules
_GLANCE = 250_000  # for intervals, before the rules
_PATIENCE = 12  # boxes that splitting cannot settle, which they may meet
_ONE_END = 100_000  # for a box that splitting cannot settle


class Prover:
    """`suspect`, `stuck` and `pinch` are as in `BranchAndBound`. `proofs` are those found so far.

    `known` are clauses that follow from the hypotheses, and so exclude no point. `rules` are
    offered besides the usual ones, `depth` times in a row.
    """

    def __init__(
        self,
        ranges: Box,
        hypotheses: Sequence[Clause],
        suspect: Callable[[Point], object] = lambda _: None,
        known: Sequence[Clause] = (),
        rules: Sequence[Rule] = (),
        depth: int = 4,
    ) -> None:
        self.ranges, self.hypotheses, self.suspect = ranges, tuple(hypotheses), suspect
        self._known = [clause for clause in known if clause.free <= ranges.keys()]
        self._rules, self._depth, self._reasoner = tuple(rules), depth, Reasoner()
        self.proofs: list[Step] = []
        self.stuck: Point = {}
        self.pinch: Point = {}

    def proves(self, clause: Clause, *, work: int = WORK) -> bool:
        """One option is proved under the hypothesis that the others fail."""
        for sign in clause.options:
            others = [Clause((other.negated(),)) for other in clause.options if other != sign]
            for proof in filter(None, self._tries(sign, (*self.hypotheses, *others), work)):
                self.proofs.append(proof)
                return True
        return False

    def _tries(self, sign: Sign, hypotheses: Sequence[Clause], work: int) -> Iterator[Step | None]:
        """The cheap ones first."""
        goal = Goal(sign, self.ranges, as_facts([*hypotheses, *self._known]))
        yield self._by_rules(goal, _ALGEBRA, SHALLOW)
        for rule in (*self._rules, *RULES) if self._depth else ():
            for reduction in rule(goal):
                yield completed(Step(goal, *reduction), partial(self._afresh, work=work // 4))
        if sign.gap.has(*BINDERS):
            yield self._by_rules(goal, _ALGEBRA, DEEP)
            yield self._by_intervals(goal, hypotheses, work // 50)
            return
        if work and (point := counterexample(goal)):
            self.suspect(point)
        bounded = all(self.ranges[name].width is not None for name in sign.gap.free)
        glance = min(work, _GLANCE if bounded else _GLANCE // 6)
        yield self._by_intervals(goal, hypotheses, glance, patience=_PATIENCE)
        yield self._by_rules(goal, min(2 * work, _SEARCH), DEEP)
        work //= 10 if sign.relation == "==" else 2
        product = factored_first(goal)
        if isinstance(product, Step) and all(
            p.sign.gap.size < 2 * sign.gap.size for p in leaves(product)
        ):
            yield completed(product, partial(self._factor, work=work // 3))
        yield self._by_intervals(goal, hypotheses, work, with_rules=True)

    def _by_rules(self, goal: Goal, work: int, depths: tuple[int, ...]) -> Step | None:
        self._reasoner.work = work
        return self._reasoner.prove(goal, depths)

    def _by_intervals(
        self,
        goal: Goal,
        hypotheses: Sequence[Clause],
        work: int,
        *,
        with_rules: bool = False,
        patience: float = math.inf,
    ) -> Step | None:
        """The rules may take half as much work again, at infinity and where it touches."""
        ends, spare = list[Step](), work // 2 * with_rules

        def by_rules(box: Box) -> bool:
            nonlocal spare, patience
            part = Goal(goal.sign, {**goal.box, **box}, goal.facts)
            if (patience := patience - 1) < 0:
                search.tests.work = -1
            if spare <= 0 or part == goal:
                return False
            proof = self._by_rules(part, _ONE_END, SHALLOW + DEEP)
            spare -= _ONE_END - self._reasoner.work
            ends.extend([proof] if proof else [])
            return bool(proof)

        search = BranchAndBound(hypotheses, work, self.suspect, by_rules)
        if search.proves(goal.sign, goal.box):
            pieces = f" on {(search.boxes + 1) // 2} boxes" * (search.boxes > 1)
            order = search.tests.order
            touching = f", with derivatives up to order {order} where it touches" * bool(order)
            return Step(goal, BY_INTERVALS + pieces + touching, ends)
        self.stuck, self.pinch = search.pinch or search.stuck, search.pinch or self.pinch
        return None

    def _factor(self, goal: Goal, work: int) -> Step | None:
        plain = self._by_rules(goal, _ALGEBRA, SHALLOW)
        return plain or self._by_intervals(goal, as_clauses(goal.facts), work, with_rules=True)

    def _afresh(self, goal: Goal, work: int) -> Step | None:
        prover = Prover(goal.box, as_clauses(goal.facts), rules=self._rules, depth=self._depth - 1)
        return prover.proofs[-1] if prover.proves(Clause((goal.sign,)), work=work) else None

    def finds_no_point(self) -> bool:
        """Whether the hypotheses provably exclude every point."""
        for clause in self.hypotheses:
            others = as_facts([other for other in self.hypotheses if other is not clause])
            denials = [Goal(sign.negated(), self.ranges, others) for sign in clause.options]
            if denials and all(self._by_rules(goal, _ALGEBRA, SHALLOW + DEEP) for goal in denials):
                return True
        search = BranchAndBound(self.hypotheses, WORK // 3, self.suspect)
        return search.proves(Sign(-ONE, ">="), self.ranges)
