"""The signs that a term can take, at a glance: by its form, by intervals and by known facts."""

import itertools
import math
from collections.abc import Iterable

from flint import ctx, fmpq

from hdverify.arithmetic.intervals import Box, enclosure
from hdverify.arithmetic.rational_functions import factored, factors
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import ALLOWED, Clause, Sign, is_whole, sign_of
from hdverify.language.terms import ONE, Term, variable, written

ANY = frozenset({-1, 0, 1})
BITS = 128, 2048  # the second only for a constant


class Signs:
    """Of terms on the part of `box` where the facts hold, and where the term is defined."""

    def __init__(self, box: Box, facts: Iterable[Sign] = ()) -> None:
        self.box = box
        self._facts: dict[Term, frozenset[int]] = {}
        self._shifts: dict[Term, set[fmpq]] = {}  # c for each fact about primitive + c
        self._known: dict[Term, frozenset[int]] = {}
        for name, span in box.items():
            if span.open_low:
                self._learn(variable(name) - span.low, {1})
            if span.open_high:
                self._learn(variable(name) - span.high, {-1})
        facts = list(facts)
        for gap, relation in facts:
            self._learn(gap, ALLOWED[relation])
        for gap, relation in facts:
            self._learn_of_factors(gap, ALLOWED[relation])

    def _learn(self, term: Term, signs: Iterable[int]) -> None:
        side, primitive = _primitive(term)
        self._facts[primitive] = self._facts.get(primitive, ANY) & {side * s for s in signs}
        shift = primitive.coefficients().get(ONE, fmpq(0))
        self._shifts.setdefault(primitive - shift, set()).add(shift)
        self._known.clear()

    def _by_facts(self, primitive: Term) -> frozenset[int]:
        """Also by those that differ in a constant: n - k >= 0 shows that n - k + 1 > 0."""
        signs, own = self._facts.get(primitive, ANY), primitive.coefficients().get(ONE, fmpq(0))
        for shift in self._shifts.get(primitive - own, ()):
            side = sign_of(own - shift)
            if side and -side not in self._facts.get(primitive - own + shift, ANY):
                signs &= {side}
        return signs

    def _learn_of_factors(self, term: Term, signs: set[int]) -> None:
        """No factor of what is not zero is zero, and the last one of unknown sign has the rest."""
        coefficient, found = factors(term)
        for factor, _ in found if 0 not in signs else ():
            self._learn(factor, {-1, 1})
        unsure = [(factor, k) for factor, k in found if self.of(factor**k) not in ({1}, {-1})]
        if coefficient and len(unsure) == 1 and unsure[0][1] % 2:
            others = (min(self.of(factor**k)) for factor, k in found if factor is not unsure[0][0])
            side = sign_of(coefficient) * math.prod(others)
            self._learn(unsure[0][0], {side * s for s in signs})

    def shows(self, term: Term, relation: str) -> bool:
        return self.of(term) <= ALLOWED[relation]

    def is_known_zero(self, term: Term) -> bool:
        """By a fact about itself, a multiple or a factor."""
        zeros = {fact for fact, signs in self._facts.items() if signs == {0}}
        parts = (term, *(base for base, k in map(Term.powered, term.parts("mul")) if k > 0))
        return bool(zeros) and any(_primitive(part)[1] in zeros for part in parts)

    def settles(self, clause: Clause) -> bool:
        if any(self.shows(*option) for option in clause.options):
            return True
        others = [option.negated() for option in clause.options[1:]]
        return bool(others) and Signs(self.box, others).shows(*clause.options[0])

    def is_whole(self, term: Term) -> bool:
        return is_whole(term, [name for name, span in self.box.items() if span.whole])

    def of(self, term: Term) -> frozenset[int]:
        if term.op == "number":
            return frozenset({sign_of(term.data)})
        if term not in self._known:
            side, primitive = _primitive(term)
            signs = frozenset(side * s for s in self._by_facts(primitive))
            signs = signs.intersection(self._by_form(term))
            self._known[term] = signs & self._by_intervals(term) if len(signs) > 1 else signs
        return self._known[term]

    def _by_intervals(self, term: Term) -> set[int]:
        for bits in BITS[: 1 + (not term.free)]:
            with ctx.workprec(bits):
                low, high = enclosure(term, self.box)[0]
                possible = {-1: not low >= 0, 0: not (low > 0 or high < 0), 1: not high <= 0}
            if sum(possible.values()) == 1:
                break
        return {sign for sign in possible if possible[sign]}

    def _by_form(self, term: Term) -> Iterable[int]:
        if term.bound or term.op in ("variable", "diff"):
            return ANY
        inner = [self.of(argument) for argument in term.args]
        if term.op == "add":
            signs = frozenset().union(*inner)
            return (
                ANY
                if {-1, 1} <= signs
                else signs - {0}
                if any(0 not in s for s in inner)
                else signs
            )
        if term.op == "mul":
            signs = frozenset({1})
            for factor in inner:
                signs = frozenset(a * b for a in signs for b in factor)
            return signs
        if term.op == "pow":
            k = term.args[1].value
            if k is None:
                return ANY if -1 in inner[0] else inner[0] | {1}
            odd = k.q == 1 and k.p % 2
            return frozenset(s if odd else abs(s) for s in inner[0] if s or k > 0)
        function = FUNCTIONS[term.op]
        if function.branches:  # then it commutes with scaling
            points = itertools.product(*inner)
            return frozenset(sign_of(function.at(*map(fmpq, point))) for point in points)
        wanted = (written(text, *term.args) for text in function.signed_if)
        if function.signed and all(self.shows(gap, ">") for gap in wanted):
            like = written(function.signed, *term.args)
            return self.of(like) & self.of(factored(like)) if self._facts else self.of(like)
        if term.op == "gamma":
            return {-1, 1}
        if term.op == "binomial" and all(map(self.is_whole, term.args)):
            return {0, 1}
        return frozenset({1}) if function.open and function.span[0] == "0" else ANY


def _primitive(term: Term) -> tuple[int, Term]:
    """The same for all multiples of a term, with the sign of the multiple."""
    k = max(term.parts("add"), key=lambda part: part.op != "number").scaled()[0] or fmpq(1)
    return sign_of(k), term if k == 1 else term / k
