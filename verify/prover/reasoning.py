"""Symbolic proofs of signs: identities, factors, hypotheses, cases and squares.

Everything here may take for granted that the expression is defined, since that is proved first.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from hdverify.arithmetic.intervals import Box
from hdverify.calculus.equality import is_zero
from hdverify.language.integrands import JUMPS, branches, outer_kinks
from hdverify.language.operators import E
from hdverify.prover.branching import BranchAndBound
from hdverify.prover.forms import MAX_SIZE, factored, reflected, replaced, tails
from hdverify.prover.problem import Clause, Sign, is_evident

MAX_GOALS = 400
MAX_DEPTH = 5
_GLANCE = 1500  # operations of interval arithmetic for a side goal

Facts = tuple[Sign, ...]


class Reasoner:
    """Shows signs on `ranges` under the hypotheses, within a fixed number of goals."""

    def __init__(self, ranges: Box, hypotheses: Sequence[Clause]) -> None:
        self.ranges = ranges
        self.facts: Facts = tuple(c.options[0] for c in hypotheses if len(c.options) == 1)
        self.used_intervals = False
        self._goals = MAX_GOALS
        self._known: dict[tuple[Sign, Facts, int], bool] = {}

    def shows(self, sign: Sign) -> bool:
        if sign.relation == "==":
            return self._vanishes(sign.gap, self.facts, MAX_DEPTH)
        depths = (1, 2, MAX_DEPTH)
        return any(self._shows(sign, self.facts, depth) for depth in depths)

    def residue(self, sign: Sign) -> Sign:
        """A simpler sign that implies this one: the gap without its factors of known sign."""
        rest = [sp.S.One]
        for factor in sp.Mul.make_args(factored(sign.gap)):
            side = self._side(factor, sign.relation != ">=", self.facts, 0)
            rest.append(factor if side is None else sp.Integer(side))
        return Sign(sp.Mul(*rest), sign.relation)

    def _vanishes(self, gap: sp.Expr, facts: Facts, depth: int) -> bool:
        self._goals -= 20
        names = {mean: sp.Dummy(real=True) for mean in gap.atoms(E)}
        for kink in outer_kinks(gap)[:1] if depth and self._goals > 0 else ():
            cases = self._cases(gap, kink, facts)
            if cases and all(self._vanishes(part, more, depth - 1) for part, more in cases):
                return True
        if is_zero(gap.xreplace(names), seconds=5):
            return True
        return len(facts) > 0 and all(
            self._shows(Sign(side * gap, ">="), facts, 2) for side in (1, -1)
        )

    def _shows(self, sign: Sign, facts: Facts, depth: int) -> bool:
        key = (sign, facts, depth)
        if key not in self._known:
            self._goals -= 1
            self._known[key] = self._goals > 0 and (
                self._at_a_glance(sign, facts)
                or (
                    depth > 0
                    and sp.count_ops(sign.gap) <= MAX_SIZE
                    and any(self._attempts(sign, facts, depth - 1))
                )
            )
        return self._known[key]

    def _at_a_glance(self, sign: Sign, facts: Facts) -> bool:
        gap, relation = sign
        if is_evident(Clause((sign,))) or sign in facts or Sign(gap, ">") in facts:
            return True
        if relation == "!=" and (Sign(-gap, "!=") in facts or Sign(-gap, ">") in facts):
            return True
        return self._by_intervals(sign, 0)

    def _by_intervals(self, sign: Sign, work: int) -> bool:
        proved = BranchAndBound((), work, lambda _: None).proves(sign, self.ranges)
        self.used_intervals |= proved
        return proved

    def _attempts(self, sign: Sign, facts: Facts, depth: int) -> Iterator[bool]:
        gap, relation = sign
        strict = relation != ">="
        product = factored(gap)
        if not product.is_Add:
            sides = [self._side(f, strict, facts, depth) for f in sp.Mul.make_args(product)]
            yield None not in sides and sides.count(-1) % 2 == 0
        if relation == "!=":
            bases = [factor.as_base_exp() for factor in sp.Mul.make_args(product)]
            if bases != [(gap, 1)]:
                yield all(
                    k.is_negative or self._shows(Sign(b, "!="), facts, depth) for b, k in bases
                )
            yield any(self._shows(Sign(side * gap, ">"), facts, depth + 1) for side in (1, -1))
            return
        for kink in outer_kinks(gap)[:1]:
            cases = self._cases(gap, kink, facts)
            yield bool(cases) and all(
                self._shows(Sign(part, relation), more, depth + (len(cases) == 1))
                for part, more in cases
            )
        form, calls = tails(gap)
        if calls:
            yield self._at_a_glance(Sign(reflected(form, *calls), relation), facts)
        for needs in self._reductions(Sign(sp.expand_mul(gap), relation), facts):
            yield all(self._shows(need, facts, depth) for need in needs)

    def _side(self, factor: sp.Expr, strict: bool, facts: Facts, depth: int) -> int | None:
        """1 or -1 if the factor keeps that sign, and is never zero if `strict`."""
        base, power = factor.as_base_exp()
        if power.is_Rational and power != 1:
            strict = strict and power > 0  # a denominator is not zero
            if power.q > 1 or power.is_even:
                return 1 if not strict or self._shows(Sign(base, "!="), facts, depth) else None
            factor = base
        for side in (1, -1):
            sign = Sign(side * factor, ">" if strict else ">=")
            if self._shows(sign, facts, 0) or (
                len(factor.free_symbols) == 1 and self._by_intervals(sign, _GLANCE)
            ):
                return side
        for side in (1, -1):
            if self._shows(Sign(side * factor, ">" if strict else ">="), facts, depth):
                return side
        return None

    def _cases(self, gap: sp.Expr, kink: sp.Expr, facts: Facts) -> list[tuple[sp.Expr, Facts]]:
        """The gap on each side of a kink, with the facts that hold there."""
        switch, above, below = branches(kink)
        jump = isinstance(kink, JUMPS)
        relation = ">" if jump else ">="
        sides = [(above, Sign(switch, relation)), (below, Sign(-switch, relation))]
        known = [side for side in sides if self._shows(side[1], facts, 1 if facts else 0)]
        if jump and not known:
            sides.append(((above + below) / 2, Sign(switch, "==")))
        cases = [(replaced(gap, {kink: x}), (*facts, fact)) for x, fact in known[:1] or sides]
        return [] if any(part.has(sp.zoo, sp.nan, sp.I) for part, _ in cases) else cases

    def _reductions(self, sign: Sign, facts: Facts) -> Iterator[list[Sign]]:
        """Lists of signs, each of which implies this one."""
        gap, relation = sign
        terms = gap.as_coefficients_dict()
        for fact, kind in facts:  # gap = k fact + rest, with k chosen to cancel a term
            shared = sp.expand_mul(fact).as_coefficients_dict()
            for k in dict.fromkeys(terms[t] / shared[t] for t in shared if t in terms and t != 1):
                if kind == "==" or (kind != "!=" and k > 0):
                    rest = sp.expand_mul(gap - k * fact)
                    yield [Sign(rest, ">=" if kind == ">" else relation)]
        for root in sp.ordered(p for p in gap.atoms(sp.Pow) if p.exp == sp.S.Half):
            a, negative = gap.as_independent(root, as_Add=True)
            if root.free_symbols and not (b := sp.expand_mul(-negative / root)).has(root):
                square = sp.expand(a**2 - b**2 * root.base, power_exp=False, log=False)
                yield [Sign(a, ">="), Sign(square, relation)]  # a >= |b| root
                yield [Sign(-b, ">="), Sign(-square, relation)]  # -b root >= |a|
        for symbol in sp.ordered(gap.free_symbols):
            if gap.is_polynomial(symbol) and (slope := gap.diff(symbol, 2)).is_number and slope > 0:
                vertex = sp.expand(symbol - gap.diff(symbol) / slope)
                yield [Sign(sp.expand(gap.xreplace({symbol: vertex})), relation)]
                break


def negation(clause: Clause) -> list[Clause]:
    """Clauses that all hold exactly where this one fails."""
    opposite = {">": ">=", ">=": ">", "==": "!=", "!=": "=="}
    return [replace(clause, options=(Sign(-gap, opposite[r]),)) for gap, r in clause.options]
