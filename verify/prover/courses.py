"""What derivatives tell of a function of one variable, while the others stay fixed.

Each answer is a list of problems, whose claims together imply it. A function that is continuous
on an interval rises if its derivative is positive, save at isolated points. It is convex if its
second derivative is not negative, and no kink bends it down.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from flint import fmpq

from hdverify.arithmetic.rational_functions import factors
from hdverify.arithmetic.signs import Signs
from hdverify.calculus.means import Mean, OutOfReach
from hdverify.language.dependence import is_polynomial
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Clause, Sign, as_clauses, kinks
from hdverify.language.terms import (
    ZERO,
    Term,
    derivative,
    evaluated_at,
    substituted,
    variable,
    written,
)
from hdverify.prover.problem import Problem
from hdverify.prover.scopes import needs_of
from hdverify.prover.smoothness import corner
from hdverify.prover.unfolding import differentiate, integrate

MAX_ORDER = 5  # of the derivatives that may show a function not to be constant
_BENDS = {"abs": 2, "max": 1, "min": -1}  # the jump in the slope, where that of the switch is 1
_KINK = variable("the kink")  # no declared name has a space


class Course:
    """f along one variable. It raises `OutOfReach` where it meets what it cannot differentiate.

    `hull` has only the hypotheses that leave the variable an interval, and is `exact` if no
    others are lost. `interior` is the same without its ends.
    """

    def __init__(self, problem: Problem, f: Term, name: str) -> None:
        self.name, span = name, problem.ranges[name]
        signs, hypotheses = Signs(problem.ranges), problem.unsettled(*problem.hypotheses)
        kept = [c for c in hypotheses if name not in c.free or self._leaves_interval(c, signs)]
        self.exact = len(kept) == len(hypotheses)
        self._is_domain = self.exact and not span.whole
        ranges = {**problem.ranges, name: replace(span, whole=False)}
        bare = Problem(ranges=ranges, normals=problem.normals)
        self.hull = replace(bare, hypotheses=tuple(kept))
        inner = replace(
            ranges[name], open_low=span.low is not None, open_high=span.high is not None
        )
        self.interior = replace(self.hull, ranges={**ranges, name: inner})
        self._signs = Signs(self.interior.ranges, self.hull.facts)
        ends = [c.options[0].gap for c in kept if name in c.free]
        self.interior = given(self.interior, *(Sign(g, ">") for g in ends if self.is_rare(g)))
        closed, _ = integrate(replace(bare, operators=(f,)))
        self.g, self._provisos = closed.operators[0], closed.provisos
        self.f = f if self._provisos else self.g  # on all of the hull, where g may not be

    def _leaves_interval(self, clause: Clause, signs: Signs) -> bool:
        if len(clause.options) != 1:
            return False
        ((gap, relation),) = clause.options
        bend = derivative(derivative(gap, self.name), self.name)
        return ">" in relation and is_polynomial(gap, self.name) and signs.shows(-bend, ">=")

    def continuous(self) -> list[Problem]:
        return [stating(replace(self.hull, ranges=self.hull.space), *self.continuity(self.f))]

    def continuity(self, term: Term) -> Iterator[Clause]:
        """Where these hold, the term is defined and continuous along the variable."""
        yield from needs_of(term, self.hull.ranges, self.name)
        for part in term.holding(self.name):
            if part.op == "pow" and self.name in part.args[1].free:
                yield Clause(tuple(Sign(x, ">") for x in part.args))
            elif part.op in FUNCTIONS and FUNCTIONS[part.op].jumps:
                yield Clause((Sign(written(FUNCTIONS[part.op].switch, *part.args), "!="),))
            elif part.op == "mean" and Mean(part, Signs(self.hull.space).of).is_tame():
                yield from self.continuity(part.args[0])
            elif part.bound:
                yield from self._differentiated(part, 1, self.hull)[1]

    def monotone(self, side: int) -> list[Problem]:
        """That side * f rises strictly, if it is continuous."""
        return self._signed(1, side, strict=True)

    def convex(self, side: int, *, strict: bool = False) -> list[Problem]:
        """That side * f is convex, if it is continuous."""
        found, jumps = self._signed(2, side, strict=strict), defaultdict[Term, Term](lambda: ZERO)
        for kink in kinks(self.g):
            if self.name in kink.switch.free and not kink.jumps:
                weight = derivative(substituted(self.g, {kink.term: _KINK}), _KINK.data)
                k = kink.switch.parts("add")[-1].scaled()[0]  # multiples of a switch kink together
                bend = side * abs(k) * _BENDS[kink.term.op]
                jumps[kink.switch / k] += bend * substituted(weight, {_KINK: kink.term})
        for switch, jump in jumps.items():
            flat = [] if kinks(switch) else [Sign(derivative(switch, self.name), "==")]
            options = (Sign(jump, ">="), *(sign for sign in flat if sign.gap.value is None))
            found.append(stating(given(self.interior, Sign(switch, "==")), Clause(options)))
        return found

    def crossing(self, side: int) -> list[Problem]:
        """That side * f is smooth and rises through each of its roots, so that it has only one."""
        slope, needs = self._differentiated(self.g, 1, self.interior)
        needs += [*self._provisos, *self.continuity(self.g)]
        smooth = [Sign(x, "!=") for x in self._switches(self.g)]
        at_root = given(self.interior, Sign(self.g, "=="))
        return [stating(self.interior, *needs, *smooth), stating(at_root, Sign(side * slope, ">"))]

    def _signed(self, order: int, side: int, *, strict: bool) -> list[Problem]:
        """The derivative of this order has that sign, save at isolated points."""
        slope, needs = self._differentiated(self.g, order, self.interior)
        zeros = [kink.switch for kink in kinks(self.g) if self.is_rare(kink.switch)]
        apart = []  # where a closed form does not apply
        for proviso in self._provisos:
            (gap, relation), *_ = proviso.options
            if order == 1 and relation == "!=" and self.is_rare(gap):
                apart.append(Sign(gap, "!="))
            else:
                needs.append(proviso)
        needs += self.continuity(self.g) if self._provisos else ()
        for base, exponent in self._roots(self.g):
            options = [Sign(base, "!=")]
            if rare := self.is_rare(base):
                zeros.append(base)
                options.append(Sign(exponent - 1, ">"))  # then the first derivative is continuous
            needs += [Clause(tuple(options))] * (order == 2 or not rare)
        relation = ">" if strict and not self.is_rare(slope) else ">="
        if relation == ">":
            zeros += [factor for factor, _ in factors(slope)[1] if self.is_rare(factor)]
        region = given(self.interior, *apart)
        off_zeros = given(region, *(Sign(x, "!=") for x in zeros if self.name in x.free))
        space = replace(region, ranges=region.space)
        return [stating(space, *needs), stating(off_zeros, Sign(side * slope, relation))]

    def _differentiated(self, f: Term, order: int, on: Problem) -> tuple[Term, list[Clause]]:
        """The derivative wherever no switch is zero, and what its binders need for that."""
        binders = [part.op for part in f.holding(self.name) if part.bound]
        if not binders:
            for _ in range(order):
                f = derivative(f, self.name)
            if f.has("diff"):
                raise OutOfReach("a derivative is not known")
            return f, []
        if not self._is_domain and set(binders) != {"mean"}:
            raise OutOfReach("a binder is known to have a value only on the domain")
        for _ in range(order):
            f = Term("diff", (f,), self.name)
        result = differentiate(replace(on, operators=(f,)))
        return result.operators[0], list(result.requirements)

    def _roots(self, term: Term) -> Iterator[tuple[Term, Term]]:
        """Bases with their exponents, at whose zeros the term may cease to be analytic."""
        kinked = {kink.term for kink in kinks(term)}
        for part in term.holding(self.name):
            if (base := corner(part)) and part not in kinked:
                yield base, part.args[1] if part.op == "pow" else ZERO

    def _switches(self, term: Term) -> list[Term]:
        return list(filter(None, map(corner, term.holding(self.name))))

    def is_rare(self, term: Term) -> bool:
        """Whether its zeros in the interior are isolated, as it is analytic and not always zero."""
        if self.name not in term.free:
            return self._signs.shows(term, "!=")
        if term.op in ("abs", "mul") or term.powered()[1] != 1:
            return all(map(self.is_rare, term.args))
        if any(part.bound for part in term.holding(self.name)):
            return False
        smooth = (Clause((Sign(x, "!="),)) for x in self._switches(term))
        if not all(map(self._signs.settles, [*self.continuity(term), *smooth])):
            return False
        for _ in range(MAX_ORDER):
            if term.size > 2000 or term.has("diff"):
                break
            values = [term, *(evaluated_at(term, {self.name: x}) for x in self._places)]
            if any(self._signs.shows(value, "!=") for value in values):
                return True
            term = derivative(term, self.name)
        return False

    @cached_property
    def _places(self) -> list[fmpq]:
        """Points that are in the interior for all values of the other variables."""
        span = self.interior.ranges[self.name]
        if span.empty or any(self.name in clause.free for clause in self.hull.hypotheses):
            return []
        return [x for part in (span, *span.halves()) if (x := part.middle()) in span]


def given(problem: Problem, *facts: Sign) -> Problem:
    return replace(problem, hypotheses=(*problem.hypotheses, *as_clauses(facts)))


def stating(problem: Problem, *claims: Clause | Sign) -> Problem:
    clauses = (Clause((claim,)) if isinstance(claim, Sign) else claim for claim in claims)
    return replace(problem, claims=tuple(dict.fromkeys(clauses)))
