"""A formula with its domain, as signs of sympy expressions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq

from hdverify.language.operators import E
from hdverify.language.ranges import Point, Range, as_sympy
from hdverify.prover.forms import replaced


class Sign(NamedTuple):
    """`gap` stands in `relation` to zero, which is one of >, >=, == and !=."""

    gap: sp.Expr
    relation: str


@dataclass(frozen=True)
class Clause:
    """At least one of `options` holds. `text` is the relation as typed, or what its failure means.

    `sides` are those of a relation in the statement.
    """

    options: tuple[Sign, ...]
    text: str = ""
    sides: tuple[sp.Expr, ...] = ()

    @cached_property
    def symbols(self) -> set[sp.Symbol]:
        return set().union(*(gap.free_symbols for gap, _ in self.options))

    @cached_property
    def has_mean(self) -> bool:
        return any(gap.has(E) for gap, _ in self.options)

    def map(self, change: Callable[[sp.Expr], sp.Expr]) -> "Clause":
        options = tuple(Sign(change(gap), relation) for gap, relation in self.options)
        return Clause(options, self.text, tuple(map(change, self.sides)))


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Wherever the `hypotheses` hold within `ranges`, the `requirements` and `claims` hold.

    requirements: what makes the formula defined, innermost first.
    operators: every E[...] and diff(...), even one that cancelled.
    provisos: the conditions of the closed forms that have replaced expectations.
    solved: variables that an equation among the hypotheses fixes, in terms of the others.
    """

    ranges: Mapping[sp.Symbol, Range]
    normals: tuple[sp.Symbol, ...]
    hypotheses: tuple[Clause, ...]
    requirements: tuple[Clause, ...]
    claims: tuple[Clause, ...]
    operators: tuple[sp.Expr, ...]
    provisos: tuple[Clause, ...] = ()
    solved: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)

    def map(self, change: Callable[[sp.Expr], sp.Expr]) -> "Problem":
        groups: dict[str, Any] = {
            name: tuple(clause.map(change) for clause in getattr(self, name))
            for name in ("hypotheses", "requirements", "claims", "provisos")
        }
        return replace(self, operators=tuple(map(change, self.operators)), **groups)

    def fix(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Problem":
        """The part of the problem where these variables have these values."""
        bounds = [
            Clause((Sign(side * (value - as_sympy(end)), ">" if is_open else ">="),))
            for symbol, value in values.items()
            for span in [self.ranges[symbol]]
            for side, end, is_open in [
                (1, span.low, span.open_low),
                (-1, span.high, span.open_high),
            ]
            if end is not None
        ]
        fixed = self.map(lambda expression: replaced(expression, values))
        return replace(
            fixed,
            ranges={symbol: span for symbol, span in self.ranges.items() if symbol not in values},
            hypotheses=(*bounds, *fixed.hypotheses),
            solved={**{s: e.xreplace(values) for s, e in self.solved.items()}, **values},
        )

    def with_equations_solved(self) -> "Problem":
        """Use each hypothesis such as a + b == 1 to remove a variable, since no search hits it."""
        for clause in self.hypotheses:
            (gap, relation), *others = clause.options
            if others or relation != "==" or not _has_rational_values(gap):
                continue
            for symbol, span in reversed(list(self.ranges.items())):
                slope = gap.diff(symbol)
                if slope.is_Rational and slope != 0 and not span.whole:
                    value = sp.expand(symbol - gap / slope)
                    return self.fix({symbol: value}).with_equations_solved()
        return self

    def complete(self, point: Point) -> Point:
        """The point, with the values of the solved variables."""
        values = {symbol: as_sympy(value) for symbol, value in point.items()}
        rest = {symbol: value.xreplace(values) for symbol, value in self.solved.items()}
        return point | {symbol: fmpq(value.p, value.q) for symbol, value in rest.items()}


def _has_rational_values(gap: sp.Expr) -> bool:
    return all(
        node.is_Add or node.is_Mul or node.is_Symbol or node.is_Rational
        or (node.is_Pow and node.exp in range(13))
        for node in sp.preorder_traversal(gap)
    )  # fmt: skip


def is_evident(clause: Clause) -> bool:
    """Whether the symbols' assumptions alone settle the clause."""
    facts = {">": "is_positive", ">=": "is_nonnegative", "==": "is_zero", "!=": "is_nonzero"}
    return any(getattr(gap, facts[relation]) for gap, relation in clause.options)
