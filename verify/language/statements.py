"""Signs of terms, which is all that a formula states, assumes or needs."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from flint import fmpq

from hdverify.language.functions import FUNCTIONS
from hdverify.language.terms import BINDERS, Term, written

ALLOWED = {">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}


def sign_of(x: fmpq) -> int:
    return (x > 0) - (x < 0)


class Sign(NamedTuple):
    """`gap` stands in `relation` to zero, which is one of >, >=, == and !=."""

    gap: Term
    relation: str

    @classmethod
    def between(cls, left: Term, relation: str, right: Term) -> "Sign":
        if "<" in relation:
            return cls(right - left, relation.replace("<", ">"))
        return cls(left - right, relation)

    def negated(self) -> "Sign":
        return Sign(-self.gap, {">": ">=", ">=": ">", "==": "!=", "!=": "=="}[self.relation])


@dataclass(frozen=True)
class Clause:
    """At least one of `options` holds. `text` is the relation as typed, or what its failure means.

    `sides` are those of a relation in the statement.
    """

    options: tuple[Sign, ...]
    text: str = ""
    sides: tuple[Term, ...] = ()

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset().union(*(gap.free for gap, _ in self.options))

    @cached_property
    def has_binder(self) -> bool:
        return any(gap.has(*BINDERS) for gap, _ in self.options)

    def map(self, change: Callable[[Term], Term]) -> "Clause":
        options = tuple(Sign(change(gap), relation) for gap, relation in self.options)
        return replace(self, options=options, sides=tuple(map(change, self.sides)))


@dataclass(frozen=True, kw_only=True)
class Scope(Clause):
    """The requirement that `binder` has a value. It has no options, so no glance settles it.

    `needs` and `operators` are those of its body, for each value of its variable.
    """

    binder: Term
    needs: tuple[Clause, ...]
    operators: tuple[Term, ...]

    @cached_property
    def free(self) -> frozenset[str]:
        """With its own variable, so that it is never read at a point."""
        return self.binder.free.union(self.binder.bound)

    def map(self, change: Callable[[Term], Term]) -> "Scope":
        return replace(
            self,
            binder=self.binder.rebuilt(*map(change, self.binder.args)),
            needs=tuple(need.map(change) for need in self.needs),
            operators=tuple(map(change, self.operators)),
        )


def as_facts(clauses: Iterable[Clause]) -> tuple[Sign, ...]:
    """What holds outright, if these clauses do."""
    return tuple(clause.options[0] for clause in clauses if len(clause.options) == 1)


def as_clauses(facts: Iterable[Sign]) -> tuple[Clause, ...]:
    return tuple(Clause((fact,)) for fact in facts)


def domain(name: str, *arguments: Term) -> list[tuple[Sign, ...]]:
    """The function is defined where one sign of each group holds."""

    def sign(condition: str) -> Sign:
        gap, relation, _ = condition.rsplit(" ", 2)
        return Sign(written(gap, *arguments), relation)

    return [tuple(map(sign, need.split(" or "))) for need in FUNCTIONS[name].needs]


def is_whole(term: Term, integers: Collection[str]) -> bool:
    """Whether its form shows that the term is a whole number, if these variables are."""
    if term.op == "number":
        return term.data.q == 1
    if term.op == "variable":
        return term.data in integers
    base, k = term.powered()
    if k.q == 1 and k > 1:
        return is_whole(base, integers)
    closed = term.op in ("add", "mul", "abs", "max", "min")
    return term.op in ("sign", "floor") or (
        closed and all(is_whole(a, integers) for a in term.args)
    )


class Kink(NamedTuple):
    """`term` is `above` where `switch` is positive, and `below` where it is negative.

    Where it is zero, the term is both, or their mean if it `jumps`.
    """

    term: Term
    switch: Term
    above: Term
    below: Term
    jumps: bool


@lru_cache(maxsize=2048)
def kinks(term: Term) -> list[Kink]:
    """Those that stand outside every binder, innermost first."""
    found = []
    for part in term.walk(into_binders=False):
        if (function := FUNCTIONS.get(part.op)) and function.branches:
            switch, above, below = (
                written(text, *part.args) for text in (function.switch, *function.branches)
            )
            found.append(Kink(part, switch, above, below, function.jumps))
    return found
