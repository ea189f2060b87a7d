"""A set of points, and the side conditions that a short proof shows on it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from hdverify.arithmetic.intervals import Box
from hdverify.arithmetic.signs import Signs
from hdverify.language.dependence import is_polynomial
from hdverify.language.statements import Clause, Sign, as_clauses
from hdverify.language.terms import Term
from hdverify.prover.proofs import WORK, Prover
from hdverify.prover.scopes import NEAR, Facts, region


@dataclass(frozen=True)
class Domain:
    """The points of `box` at which the `facts` hold."""

    box: Box
    facts: Facts = ()

    @cached_property
    def signs(self) -> Signs:
        return Signs(self.box, self.facts)

    def given(self, *facts: Sign) -> "Domain":
        return Domain(self.box, (*self.facts, *facts))

    def inside(self, binder: Term) -> "Domain":
        return Domain(*region(binder, self.box, self.facts))

    def around(self, name: str) -> "Domain":
        """With a neighbourhood of each point along one variable."""
        span, ends = self.box[name], []
        for end, is_open, side in ((span.low, span.open_low, -1), (span.high, span.open_high, 1)):
            ends.append(
                end if end is None or is_open else end + side * NEAR * min(abs(end) or 1, 1)
            )
        facts = (
            fact
            for fact in self.facts
            if name not in fact.gap.free
            or (fact.relation in (">", "!=") and is_polynomial(fact.gap))
        )
        return Domain({**self.box, name: replace(span, low=ends[0], high=ends[1])}, tuple(facts))

    def shows(self, gap: Term, relation: str) -> bool:
        return self.meets([Clause((Sign(gap, relation),))])

    def meets(self, needs: Iterable[Clause]) -> bool:
        return all(self.signs.settles(need) or self._proves(need) for need in needs)

    def _proves(self, need: Clause) -> bool:
        possible = tuple(sign for sign in need.options if not self.signs.shows(*sign.negated()))
        prover = Prover(self.box, as_clauses(self.facts))
        return prover.proves(Clause(possible), work=WORK // 300)
