"""What is to be proved, and the shape of a rule of proof."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from hdverify.arithmetic.intervals import Box
from hdverify.arithmetic.signs import Signs
from hdverify.language.statements import Sign
from hdverify.language.terms import Term


@dataclass(frozen=True)
class Goal:
    """`sign` holds at each point of `box` at which the `facts` hold and its gap is defined."""

    sign: Sign
    box: Box
    facts: tuple[Sign, ...] = ()

    def that(self, gap: Term, relation: str) -> "Goal":
        """Another goal on the same points."""
        return replace(self, sign=Sign(gap, relation))

    def given(self, *facts: Sign) -> "Goal":
        """The same goal where these hold too."""
        return replace(self, facts=(*self.facts, *facts))

    @cached_property
    def signs(self) -> Signs:
        return Signs(self.box, self.facts)


class Reduction(NamedTuple):
    """The `premises` together imply a goal. `reason` says why, and follows "It holds ..."."""

    reason: str
    premises: Sequence[Goal] = ()


Rule: TypeAlias = Callable[[Goal], Iterator[Reduction]]
