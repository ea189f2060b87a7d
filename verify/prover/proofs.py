"""Proofs of clauses over a whole domain, symbolic where possible and by intervals otherwise."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import sympy as sp

from hdverify.arithmetic.intervals import Box
from hdverify.language.operators import E
from hdverify.language.ranges import Point
from hdverify.prover.branching import BranchAndBound
from hdverify.prover.problem import Clause, Sign
from hdverify.prover.reasoning import Reasoner, negation
from hdverify.timeouts import time_limit

WORK = 1_500_000  # operations of interval arithmetic for one clause
SYMBOLIC_SECONDS = 15


class Prover:
    """`suspect`, `stuck` and `pinch` are as in `BranchAndBound`."""

    def __init__(
        self,
        ranges: Box,
        hypotheses: Sequence[Clause],
        suspect: Callable[[Point], object] = lambda _: None,
    ) -> None:
        self.ranges, self.hypotheses, self.suspect = ranges, tuple(hypotheses), suspect
        self.used_intervals = False
        self.stuck: Point = {}
        self.pinch: Point = {}

    def proves(self, clause: Clause, *, work: int = WORK) -> bool:
        """One option is proved under the hypothesis that the others fail."""
        for sign in clause.options:
            others = Clause(tuple(option for option in clause.options if option != sign))
            if self._proves(sign, (*self.hypotheses, *negation(others)), work):
                return True
        return False

    def _proves(self, sign: Sign, hypotheses: Sequence[Clause], work: int) -> bool:
        attempts = [(sign, work // 5 if sign.relation == "==" else work)]
        with suppress(TimeoutError), time_limit(SYMBOLIC_SECONDS):
            reasoner = Reasoner(self.ranges, hypotheses)
            if reasoner.shows(sign):
                self.used_intervals |= reasoner.used_intervals
                return True
            if sign.relation != "==":
                residue = Reasoner(self.ranges, hypotheses).residue(sign)
                if sp.count_ops(residue.gap) < sp.count_ops(sign.gap):
                    attempts.insert(0, (residue, work // 5))
        for goal, budget in attempts:
            search = BranchAndBound(
                hypotheses, budget // (50 if goal.gap.has(E) else 1), self.suspect
            )
            if search.proves(goal, self.ranges):
                self.used_intervals = True
                return True
            self.stuck, self.pinch = search.pinch or search.stuck, search.pinch or self.pinch
        return False

    def finds_no_point(self) -> bool:
        """Whether the hypotheses provably exclude every point."""
        for clause in self.hypotheses:
            others = [other for other in self.hypotheses if other is not clause]
            # A hypothesis is defined only given those before it, which all stay among the others.
            with suppress(TimeoutError), time_limit(SYMBOLIC_SECONDS):
                if all(Reasoner(self.ranges, others).shows(c.options[0]) for c in negation(clause)):
                    return True
        search = BranchAndBound(self.hypotheses, WORK // 3, self.suspect)
        return search.proves(Sign(sp.S.NegativeOne, ">="), self.ranges)


def zeros(gap: sp.Expr) -> list[dict[sp.Symbol, sp.Expr]] | None:
    """Values of single variables that cover every zero of the gap, if there are such."""
    if gap.is_nonzero:
        return []
    if gap.is_Mul:
        parts = [zeros(factor) for factor in gap.args]
        return None if None in parts else [case for part in parts for case in part or ()]
    if gap.is_Pow and gap.exp.is_number:
        return zeros(gap.base) if gap.exp > 0 else []
    if isinstance(gap, sp.Abs):
        return zeros(gap.args[0])
    if gap.is_Add and all(term.is_nonnegative for term in gap.args):
        return zeros(gap.args[0])
    for symbol in sp.ordered(gap.free_symbols):
        if (
            gap.is_polynomial()
            and (slope := gap.diff(symbol)).is_Rational
            and not symbol.is_integer
        ):
            return [{symbol: sp.expand(symbol - gap / slope)}]
    if len(gap.free_symbols) == 1 and gap.is_polynomial() and (product := sp.factor(gap)) != gap:
        return None if product.is_Add else zeros(product)
    return None
