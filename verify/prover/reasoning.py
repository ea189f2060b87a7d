"""The search for a proof by rules, to ever greater depths.

A premise that fails at one of a few points is never taken up, so little work goes on false ones.
"""

from collections.abc import Iterator
from copy import copy
from functools import partial
from itertools import tee

from hdverify.prover import algebra
from hdverify.prover.branching import BranchAndBound
from hdverify.prover.cuts import cut
from hdverify.prover.goals import Goal, Reduction, Rule, Step, completed, plausible
from hdverify.prover.monotonicity import monotone
from hdverify.prover.polynomials import polynomials
from hdverify.prover.stirling import stirling

MAX_SIZE = 400  # of a term that is rewritten
SHALLOW, DEEP = (1, 2), (3, 4, 6, 9)
AT_A_GLANCE = "by the signs of its parts"
NO_POINT = "since there is no such point"
BY_INTERVALS = "by interval arithmetic"
_GLANCE = 4000  # operations of interval arithmetic for a premise


class Reasoner:
    """`work` is what remains of a budget, in operations of interval arithmetic or their like."""

    def __init__(self, work: int = 100_000) -> None:
        self.work = work
        self._proofs: dict[Goal, Step] = {}
        self._failures: dict[Goal, int] = {}  # the greatest depth that was tried
        self._reductions: dict[tuple[Goal, int], Iterator[Reduction]] = {}
        self._open: set[Goal] = set()

    def prove(self, goal: Goal, depths: tuple[int, ...] = SHALLOW + DEEP) -> Step | None:
        return next(filter(None, (self._prove(goal.given(), depth) for depth in depths)), None)

    def _prove(self, goal: Goal, depth: int) -> Step | None:
        if goal not in self._failures and goal not in self._proofs:
            self._failures[goal] = 0
            if reason := self._at_a_glance(goal):
                self._proofs[goal] = Step(goal, reason)
        if goal in self._proofs or goal in self._open or depth <= self._failures[goal]:
            return self._proofs.get(goal)
        self._open.add(goal)
        deeper = partial(self._prove, depth=depth - 1)
        steps = (Step(goal, *reduction) for reduction in self._attempts(goal, depth))
        proof = next(filter(None, (completed(step, deeper) for step in steps)), None)
        self._open.remove(goal)
        if proof:
            self._proofs[goal] = proof
        elif self.work > 0:
            self._failures[goal] = depth
        return proof

    def _at_a_glance(self, goal: Goal) -> str:
        self.work -= 100 + 10 * goal.sign.gap.size
        if goal.region.empty:
            return NO_POINT
        if goal.signs.shows(*goal.sign):
            return AT_A_GLANCE
        return BY_INTERVALS if BranchAndBound((), 0).proves(goal.sign, goal.box) else ""

    def _attempts(self, goal: Goal, depth: int) -> Iterator[Reduction]:
        """What the rules propose. Each rule runs once on a goal, and only as far as is needed."""
        for index, (rule, least, cost) in enumerate(_RULES):
            small = goal.sign.gap.size <= MAX_SIZE or rule is algebra.identities
            if depth >= least and small and self.work > 0 and goal.plausible:
                if (goal, index) not in self._reductions:
                    self.work -= cost * (20 + goal.sign.gap.size)
                    proposed = (r for r in rule(goal) if plausible(*r.premises))
                    self._reductions[goal, index] = tee(proposed, 1)[0]
                proposals = copy(self._reductions[goal, index])
                if rule in _DECISIVE and (first := next(proposals, None)):
                    yield first
                    return
                yield from proposals


def _intervals(goal: Goal) -> Iterator[Reduction]:
    if len(goal.sign.gap.free) == 1 and BranchAndBound((), _GLANCE).proves(goal.sign, goal.box):
        yield Reduction(BY_INTERVALS)


_DECISIVE = (algebra.values, cut)  # these lose nothing, so no other rule need follow
# Each rule, the depth that must remain for it to be tried, and its cost for one part of a gap.
_RULES: list[tuple[Rule, int, int]] = [
    (algebra.identities, 1, 0),
    (algebra.values, 1, 0),
    (algebra.smaller_factors, 1, 5),
    (algebra.sides, 1, 0),
    (algebra.cases_at_a_kink, 1, 2),
    (algebra.spellings, 1, 5),
    (algebra.hypotheses, 1, 2),
    (polynomials, 2, 35),
    (algebra.squares, 2, 10),
    (algebra.quadratics, 3, 3),
    (stirling, 3, 0),
    (monotone, 3, 130),
    (_intervals, 2, 30),
    (cut, 3, 40),
]
