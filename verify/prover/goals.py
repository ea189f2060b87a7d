"""What is to be proved, and the shape of a rule of proof."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from hdverify.arithmetic.intervals import Box
from hdverify.arithmetic.signs import Signs
from hdverify.language.statements import ALLOWED, Sign
from hdverify.language.terms import Term
from hdverify.prover.regions import Region, region


@dataclass(frozen=True)
class Goal:
    """`sign` holds at each point of `box` at which the `facts` hold and its gap is defined."""

    sign: Sign
    box: Box
    facts: tuple[Sign, ...] = ()

    def __hash__(self) -> int:
        return hash((self.sign, self.facts))

    def that(self, gap: Term, relation: str) -> "Goal":
        """Another goal on the same points."""
        return replace(self, sign=Sign(gap, relation))

    def given(self, *facts: Sign) -> "Goal":
        """The same goal where these hold too."""
        part = region(tuple(self.box.items()), (*self.facts, *facts))
        return Goal(self.sign, part.box, part.facts)

    @cached_property
    def region(self) -> Region:
        return region(tuple(self.box.items()), self.facts)

    @property
    def signs(self) -> Signs:
        return self.region.signs

    @property
    def plausible(self) -> bool:
        """Whether it holds at a few points."""
        return self.region.seems(self.sign.gap) <= ALLOWED[self.sign.relation]


class Reduction(NamedTuple):
    """The `premises` together imply a goal. `reason` says why, and follows "It holds ..."."""

    reason: str
    premises: Sequence["Goal | Step"] = ()


class Step(NamedTuple):
    """A goal with its reduction. It is a proof once every premise is a proof."""

    goal: Goal
    reason: str
    premises: Sequence["Goal | Step"] = ()


Rule: TypeAlias = Callable[[Goal], Iterator[Reduction]]


def leaves(*premises: Goal | Step) -> Iterator[Goal]:
    """The goals that are still open."""
    for premise in premises:
        yield from [premise] if isinstance(premise, Goal) else leaves(*premise.premises)


def plausible(*premises: Goal | Step) -> bool:
    return all(goal.plausible for goal in leaves(*premises))


def completed(step: Step, prove: Callable[[Goal], Step | None]) -> Step | None:
    """The step with a proof for each open goal, if all of them get one."""
    proofs = []
    for premise in step.premises:
        proofs.append(prove(premise) if isinstance(premise, Goal) else completed(premise, prove))
        if not proofs[-1]:
            return None
    return step._replace(premises=list(filter(None, proofs)))
