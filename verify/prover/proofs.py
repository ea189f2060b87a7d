"""Proofs of clauses over a whole domain, by algebra where possible and by intervals otherwise."""

from collections.abc import Callable, Sequence
from functools import cache

from hdverify.arithmetic.intervals import Box
from hdverify.language.ranges import Point
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import BINDERS, ONE
from hdverify.prover.branching import BranchAndBound
from hdverify.prover.goals import Goal, Rule
from hdverify.prover.pointwise import induction, pointwise
from hdverify.prover.reasoning import Reasoner

WORK = 1_500_000  # operations of interval arithmetic for one clause
RULES: tuple[Rule, ...] = (pointwise, induction)  # that every proof may use


class Prover:
    """`suspect`, `stuck` and `pinch` are as in `BranchAndBound`.

    `known` are clauses that follow from the hypotheses, and so exclude no point. `rules` are
    offered besides the usual ones.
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
        self._rules, self._depth = tuple(rules), depth
        self.ranges, self.hypotheses, self.suspect = ranges, tuple(hypotheses), suspect
        self._known = [clause for clause in known if clause.free <= ranges.keys()]
        self._residue = cache(self._by_algebra)  # a clause may be tried again with more work
        self.used_intervals = False
        self.stuck: Point = {}
        self.pinch: Point = {}

    def proves(self, clause: Clause, *, work: int = WORK) -> bool:
        """One option is proved under the hypothesis that the others fail."""
        for sign in clause.options:
            others = [Clause((other.negated(),)) for other in clause.options if other != sign]
            if self._proves(sign, (*self.hypotheses, *others), work):
                return True
        return False

    def _by_algebra(self, sign: Sign, hypotheses: tuple[Clause, ...]) -> Sign | None:
        """What algebra leaves to be shown by intervals: None if nothing."""
        clauses = [*hypotheses, *self._known]
        reasoner = Reasoner(self.ranges, clauses)
        if reasoner.shows(sign):
            self.used_intervals |= reasoner.used_intervals
            return None
        return sign if sign.relation == "==" else Reasoner(self.ranges, clauses).residue(sign)

    def _proves(self, sign: Sign, hypotheses: tuple[Clause, ...], work: int) -> bool:
        if (residue := self._residue(sign, hypotheses)) is None:
            return True
        facts = tuple(c.options[0] for c in (*hypotheses, *self._known) if len(c.options) == 1)
        for rule in (*self._rules, *RULES) if self._depth else ():
            for _, premises in rule(Goal(sign, self.ranges, facts)):
                if all(self._proves_premise(premise, work // 4) for premise in premises):
                    return True
        attempts = [(sign, work // 5 if sign.relation == "==" else work)]
        if residue.gap.size < sign.gap.size:
            attempts.insert(0, (residue, work // 5))
        for goal, budget in attempts:
            budget //= 50 if goal.gap.has(*BINDERS) else 1
            search = BranchAndBound(hypotheses, budget, self.suspect)
            if search.proves(goal, self.ranges):
                self.used_intervals = True
                return True
            self.stuck, self.pinch = search.pinch or search.stuck, search.pinch or self.pinch
        return False

    def _proves_premise(self, goal: Goal, work: int) -> bool:
        facts = [Clause((fact,)) for fact in goal.facts]
        prover = Prover(goal.box, facts, rules=self._rules, depth=self._depth - 1)
        return prover.proves(Clause((goal.sign,)), work=work)

    def finds_no_point(self) -> bool:
        """Whether the hypotheses provably exclude every point."""
        for clause in self.hypotheses:
            others = [other for other in self.hypotheses if other is not clause]
            if all(Reasoner(self.ranges, others).shows(sign.negated()) for sign in clause.options):
                return True
        search = BranchAndBound(self.hypotheses, WORK // 3, self.suspect)
        return search.proves(Sign(-ONE, ">="), self.ranges)
