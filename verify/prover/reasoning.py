"""Algebraic proofs of signs: identities, factors, hypotheses, cases and squares.

Everything here may take for granted that the term is defined, since that is proved first.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from hdverify.arithmetic.intervals import Box
from hdverify.arithmetic.normal_forms import normal_form, vanishes
from hdverify.arithmetic.rational_functions import expanded, factored
from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Clause, Kink, Sign, kinks
from hdverify.language.terms import (
    ZERO,
    Term,
    add,
    derivative,
    mul,
    rewritten,
    substituted,
    written,
)
from hdverify.prover.boxes import product_form
from hdverify.prover.branching import BranchAndBound

MAX_GOALS = 400
MAX_DEPTH = 5
MAX_SIZE = 400  # of a term that is rewritten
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
        self._signs = cache(lambda facts: Signs(ranges, facts))

    def shows(self, sign: Sign) -> bool:
        if sign.relation == "==":
            return self._vanishes(sign.gap, self.facts, MAX_DEPTH)
        return any(self._shows(sign, self.facts, depth) for depth in (1, 2, MAX_DEPTH))

    def residue(self, sign: Sign) -> Sign:
        """A simpler sign that implies this one: the gap without its factors of known sign."""
        factors = product_form(sign.gap).parts("mul")
        sides = (self._side(factor, sign.relation != ">=", self.facts, 0) for factor in factors)
        return Sign(
            mul(*(side or f for side, f in zip(sides, factors, strict=True))), sign.relation
        )

    def _vanishes(self, gap: Term, facts: Facts, depth: int) -> bool:
        self._goals -= 5
        if vanishes(gap, self._signs(facts)):
            return True
        if depth and self._goals > 0:
            for form in (gap, expanded(normal_form(gap, self._signs(facts)))):
                if found := kinks(form):
                    cases = self._cases(form, found[0], facts)
                    if all(self._vanishes(part, more, depth - 1) for part, more in cases):
                        return True
                    break
        return bool(facts) and all(self._shows(Sign(s * gap, ">="), facts, 2) for s in (1, -1))

    def _shows(self, sign: Sign, facts: Facts, depth: int) -> bool:
        key = (sign, facts, depth)
        if key not in self._known:
            self._goals -= 1
            self._known[key] = self._goals > 0 and (
                self._signs(facts).shows(*sign)
                or self._by_intervals(sign, 0)
                or (
                    depth > 0
                    and sign.gap.size <= MAX_SIZE
                    and any(self._attempts(sign, facts, depth - 1))
                )
            )
        return self._known[key]

    def _by_intervals(self, sign: Sign, work: int) -> bool:
        proved = BranchAndBound((), work, lambda _: None).proves(sign, self.ranges)
        self.used_intervals |= proved
        return proved

    def _attempts(self, sign: Sign, facts: Facts, depth: int) -> Iterator[bool]:
        gap, relation = sign
        product = product_form(gap)
        if product.op != "add":
            sides = [self._side(f, relation != ">=", facts, depth) for f in product.parts("mul")]
            yield None not in sides and sides.count(-1) % 2 == 0
        if relation == "!=":
            powers = [factor.powered() for factor in product.parts("mul")]
            if powers != [(gap, 1)]:
                yield all(k < 0 or self._shows(Sign(b, "!="), facts, depth) for b, k in powers)
            yield any(self._shows(Sign(side * gap, ">"), facts, depth + 1) for side in (1, -1))
            return
        for kink in kinks(gap)[:1]:
            cases = self._cases(gap, kink, facts)
            yield all(
                self._shows(Sign(part, relation), more, depth + (len(cases) == 1))
                for part, more in cases
            )
        for form in (factored(normal_form(gap, self._signs(facts))), _mirrored(gap)):
            yield self._shows(Sign(form, relation), facts, 0)
        for needs in self._reductions(Sign(_spread(gap), relation), facts):
            yield all(self._shows(need, facts, depth) for need in needs)

    def _side(self, factor: Term, strict: bool, facts: Facts, depth: int) -> int | None:
        """1 or -1 if the factor keeps that sign, and is never zero if `strict`."""
        base, power = factor.powered()
        strict = strict and power > 0  # a denominator is not zero
        if power.q > 1 or power.p % 2 == 0:
            return 1 if not strict or self._shows(Sign(base, "!="), facts, depth) else None
        signs = {side: Sign(side * base, ">" if strict else ">=") for side in (1, -1)}
        for side, sign in signs.items():
            if self._shows(sign, facts, 0):
                return side
        for side, sign in signs.items():
            if len(base.free) == 1 and self._by_intervals(sign, _GLANCE):
                return side
        return next((side for side in signs if self._shows(signs[side], facts, depth)), None)

    def _cases(self, gap: Term, kink: Kink, facts: Facts) -> list[tuple[Term, Facts]]:
        """The gap on each side of a kink, with the facts that hold there."""
        relation = ">" if kink.jumps else ">="
        sides = [
            (kink.above, Sign(kink.switch, relation)),
            (kink.below, Sign(-kink.switch, relation)),
        ]
        known = [side for side in sides if self._shows(side[1], facts, 1 if facts else 0)]
        if kink.jumps:
            sides.append(((kink.above + kink.below) / 2, Sign(kink.switch, "==")))
        possible = [s for s in sides if not self._signs(facts).shows(*s[1].negated())]
        return [
            (substituted(gap, {kink.term: x}), (*facts, fact)) for x, fact in known[:1] or possible
        ]

    def _reductions(self, sign: Sign, facts: Facts) -> Iterator[list[Sign]]:
        """Lists of signs, each of which implies this one."""
        gap, relation = sign
        terms = gap.coefficients()
        for fact, kind in facts:  # gap = k fact + rest, with k chosen to cancel a term
            shared = _spread(fact).coefficients()
            for k in dict.fromkeys(terms[t] / shared[t] for t in shared if t in terms and t.free):
                if kind == "==" or (kind != "!=" and k > 0):
                    yield [Sign(gap - k * _spread(fact), ">=" if kind == ">" else relation)]
        roots = (part for part in gap.walk(into_binders=False) if 2 * part.powered()[1] == 1)
        for root in (root for root in roots if root.args[0].op != "number"):
            b = -add(*(term / root for term in gap.parts("add") if root in term.parts("mul")))
            if b is not ZERO:
                a = add(*(term for term in gap.parts("add") if root not in term.parts("mul")))
                square = _spread(a**2 - b**2 * root.args[0])
                yield [Sign(a, ">="), Sign(square, relation)]  # a >= |b| root
                yield [Sign(-b, ">="), Sign(-square, relation)]  # -b root >= |a|
        for name in sorted(gap.free):  # a parabola is least at its vertex
            slope = derivative(gap, name)
            if (curvature := derivative(slope, name).value) and curvature > 0:
                rest = _spread(gap - slope**2 / (2 * curvature))
                yield [Sign(rest, relation)]
                break


def _spread(term: Term) -> Term:
    """The term with its products multiplied out, one term at a time."""
    return add(*map(expanded, term.parts("add")))


def _mirrored(term: Term) -> Term:
    """Each call such as Q(x) written by way of the opposite tail, as 1 - Q(-x)."""

    def mirror(part: Term) -> Term:
        if part.op in ("erf", "erfc"):
            return _mirrored(written(FUNCTIONS[part.op].meaning, *part.args))
        if part.op in FUNCTIONS and FUNCTIONS[part.op].mirror:
            return written(FUNCTIONS[part.op].mirror, -part.args[0])
        return part

    return rewritten(term, mirror, into_binders=False)
