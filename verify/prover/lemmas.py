"""The rule of proof that applies lemmas, with their ranges and hypotheses as premises."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from hdverify.arithmetic.rational_functions import expanded
from hdverify.language.dependence import Line, is_polynomial, line
from hdverify.language.functions import FUNCTIONS
from hdverify.language.needs import needs_of_part
from hdverify.language.spelling import text
from hdverify.language.statements import Clause, Sign, as_clauses
from hdverify.language.terms import BINDERS, ONE, ZERO, Term, mul, substituted, variable, written
from hdverify.prover.goals import Goal, Reduction, Step
from hdverify.prover.matching import MARK, Values, matches, same, unknowns
from hdverify.prover.problem import Problem
from hdverify.prover.regions import spread, within

MAX_GOALS = 24  # to which lemmas are applied, in search of a chain of them
MAX_CHAINS = 6  # whose ends are handed to the prover
MAX_MATCHES = 12  # of one part of a lemma with one part of a goal
MAX_SIZE = 600  # of a goal

_PIVOT = variable("the pivot")  # no declared name has a space


class Citation(str):
    """A step's reason, which names a `lemma`."""

    __slots__ = ("lemma",)
    lemma: str


class _Use(NamedTuple):
    """One application. With the `premises`, `rest` implies the goal."""

    reason: str
    premises: list[Goal]
    rest: Goal


class _Link:
    """One relation of a lemma, which is linear in each of its `pivots`."""

    def __init__(self, name: str, problem: Problem, claim: Clause) -> None:
        clauses = (claim, *problem.hypotheses, *problem.provisos)
        used = [s for s in problem.ranges if any(s in clause.free for clause in clauses)]
        marked = {variable(s): variable(MARK + s) for s in used}
        claim, *self.hypotheses = (c.map(lambda t: substituted(t, marked)) for c in clauses)
        self.name, (self.gap, self.relation) = name, claim.options[0]
        self.ranges = {variable(MARK + s): problem.ranges[s] for s in used}
        self.parts = _parts(self.gap)
        self.pivots = {part: found for part in self.parts if (found := _line(self.gap, part))}

    def completions(self, values: Values, goal: Goal) -> Iterator[Values]:
        """The other variables match other parts of the goal, or its facts, or its variables."""
        if not (missing := [x for x in self.ranges if x not in values]):
            yield values
            return
        pairs = [(p, t) for p in self.parts for t in _parts(goal.sign.gap) if p.op == t.op]
        pairs += [(p, t) for p in self.gap.parts("add") for t in goal.sign.gap.parts("add")]
        pairs += [(c.options[0].gap, fact.gap) for c in self.hypotheses for fact in goal.facts]
        pairs.sort(key=lambda pair: pair[0].op in ("mul", "variable"))
        own = missing[0].data.removeprefix(MARK)
        pairs[:0] = [(missing[0], variable(own))] * (own in goal.box)
        for pattern, term in (*pairs, *((missing[0], variable(name)) for name in goal.box)):
            for more in matches(pattern, term, values) if unknowns(pattern, values) else ():
                yield from self.completions(more, goal)

    def conditions(self, values: Values) -> Iterator[Clause]:
        for x, span in self.ranges.items():
            yield from as_clauses(within(values[x], span))
        yield from (clause.map(lambda t: substituted(t, values)) for clause in self.hypotheses)


class Lemmas:
    """A `Rule`. Each lemma is a problem whose claims are known, with its means worked out."""

    def __init__(self, lemmas: Iterable[tuple[str, Problem]]) -> None:
        self._links = [_Link(name, p, claim) for name, p in lemmas for claim in p.claims]
        self._chains: dict[tuple[Goal, bool], list[Reduction]] = {}

    def __call__(self, goal: Goal) -> Iterator[Reduction]:
        """A binder matches few parts of a lemma, so the uses that remove binders come first."""
        for narrow in (False,) if _is_closed(goal) else (True, False):
            if (goal, narrow) not in self._chains:
                self._chains[goal, narrow] = self._search(goal, narrow)
            yield from self._chains[goal, narrow]

    def _search(self, goal: Goal, narrow: bool) -> list[Reduction]:
        """Chains of uses, with those first that leave the simplest goal, and then cases."""
        gap, relation = goal.sign
        starts = [goal.that(s * gap, ">") for s in (1, -1)] if relation == "!=" else [goal]
        turn, seen = count(), set(starts)
        found: list[tuple[tuple[int, int], int, Goal, list[_Use]]] = []
        pending = [(_weight(g), next(turn), g, list[_Use]()) for g in starts if g.plausible]
        cases: list[Reduction] = []
        for _ in range(MAX_GOALS):
            if not pending or any(_is_closed(e[2]) if narrow else e[0] == (0, 0) for e in found):
                break
            *_, last, chain = heapq.heappop(pending)
            uses = self._uses(last, narrow) if last.sign.gap.size <= MAX_SIZE else ()
            for use in sorted(uses, key=lambda use: len(use.premises)) if narrow else uses:
                if use.rest not in seen and all(p.plausible for p in (*use.premises, use.rest)):
                    seen.add(use.rest)
                    found.append((_weight(use.rest), next(turn), use.rest, [*chain, use]))
                    heapq.heappush(pending, found[-1])
                elif not (chain or cases):
                    cases += _cases(goal, use)
        found = [entry for entry in found if not narrow or _is_closed(entry[2])]
        best = sorted(found)[: MAX_CHAINS // 2]
        best += [entry for entry in found if entry not in best][: MAX_CHAINS - len(best)]
        for _, _, end, _ in best:
            for way in (True, False):
                self._chains.setdefault((end, way), [])  # it has been searched from already
        return [*(_nested(chain) for *_, chain in best), *cases]

    def _uses(self, goal: Goal, narrow: bool) -> Iterator[_Use]:
        for gap in dict.fromkeys([goal.sign.gap, *_mirrored(goal.sign.gap)]):
            for link in self._links:
                if goal.sign.relation == "==" and link.relation != "==":
                    continue
                if link.gap.has("owens_t") and not gap.has("owens_t"):  # no rule would remove it
                    continue
                for pivot in (p for p in link.pivots if p.bound or not narrow):
                    for target in (part for part in _parts(gap) if part.op == pivot.op):
                        spelled = goal.that(gap, goal.sign.relation)
                        yield from _at(link, pivot, target, spelled)


def _at(link: _Link, pivot: Term, target: Term, goal: Goal) -> Iterator[_Use]:
    """The uses of a lemma in which this part of it is that part of the goal."""
    proposed = islice(matches(pivot, target, {}), MAX_MATCHES ** (2 if pivot.bound else 1))
    starts = (v for v in proposed if same(substituted(pivot, v), target))
    for values in islice(
        (v for start in starts for v in link.completions(start, goal)), MAX_MATCHES
    ):
        known = set(goal.sign.gap.walk(into_binders=False))
        whole = all(goal.signs.is_whole(values[x]) for x, span in link.ranges.items() if span.whole)
        if not whole or not all(x.free <= goal.box.keys() for x in values.values()):
            continue
        needs = [*_defined(values.values(), known), *link.conditions(values)]
        lemma = Line(*(substituted(term, values) for term in link.pivots[pivot]))
        known |= {part for term in lemma for part in term.walk(into_binders=False)}
        at = ", ".join(f"{x.data.removeprefix(MARK)} = {text(values[x])}" for x in link.ranges)
        reason = Citation(f"by the lemma {link.name}" + f" at {at}" * bool(at))
        reason.lemma = link.name
        weaker = goal.sign.relation == link.relation == ">"
        for strict in (True, False) if weaker else (False,):
            for more, rest in _rests(goal, target, lemma, link.relation, strict, known):
                if all(clause.options for clause in (*needs, *more)):
                    premises = [
                        _premise(goal, c) for c in needs + more if not goal.signs.settles(c)
                    ]
                    yield _Use(
                        reason, premises, goal.that(rest, ">=" if strict else goal.sign.relation)
                    )


def _is_closed(goal: Goal) -> bool:
    return not goal.sign.gap.has(*BINDERS)


def _cases(goal: Goal, use: _Use) -> Iterator[Reduction]:
    """Where the one premise in doubt holds, and where not. A polynomial is defined everywhere."""
    doubts = {premise.sign for premise in use.premises if not premise.plausible}
    for sign in doubts if len(doubts) == 1 else ():
        sides = [goal.given(sign), goal.given(sign.negated())]
        if is_polynomial(sign.gap) and all(side.region.has_samples for side in sides):
            yield Reduction(f"for each sign of {text(sign.gap)}", sides)


def _rests(
    goal: Goal, target: Term, lemma: Line, relation: str, strict: bool, known: set[Term]
) -> Iterator[tuple[list[Clause], Term]]:
    """Terms that are at most the gap, or below it if `strict`, with what that needs.

    The lemma is a line in the target, and stands in `relation` to zero. A multiple of it is taken
    from the gap, or else the target gives way to its bound.
    """
    gap, slope, sign = goal.sign.gap, lemma.slope, ">" if strict else ">="
    if slope is ZERO:
        return
    if own := _line(gap, target):
        k = expanded(own.slope / slope)
        needs = [*_defined([k], known), *[Clause((Sign(k, sign),))] * (relation != "==")]
        rest = expanded(own.slope - k * slope) * target + own.start - k * lemma.start
        cancels = target.bound and rest.has(*BINDERS) and not spread(rest).has(*BINDERS)
        yield needs, spread(rest) if cancels else rest
    elif relation == "==":
        yield [Clause((Sign(slope, "!="),))], substituted(gap, {target: lemma.root})
    else:
        side = _side(goal, slope)
        mover = _Mover(goal, target, lemma.root, -side, sign)
        if (rest := mover.moved(gap, -1)) is not gap:
            yield [Clause((Sign(side * slope, ">"),)), *mover.needs], rest


class _Mover:
    """Puts in a `bound` that lies on this `side` of the `target`, wherever that is monotone."""

    def __init__(self, goal: Goal, target: Term, bound: Term, side: int, sign: str) -> None:
        self.goal, self.target, self.bound, self.side, self.sign = goal, target, bound, side, sign
        self.needs: list[Clause] = []

    def moved(self, term: Term, way: int) -> Term:
        """A term that lies on this side of the given one, if the `needs` hold."""
        if term is self.target:
            return self.bound if way == self.side else term
        if term.bound or self.target not in term.walk(into_binders=False):
            return term
        args = list(term.args)
        for index, old in enumerate(term.args):
            others = args[:index] + args[index + 1 :]
            if (trend := self._trend(term, index, others)) is None:
                continue
            side, fixed, half = trend
            if (new := self.moved(old, way * side)) is not old:
                args[index] = new
                kept = [*fixed, *(half * x for x in (old, new) if half)]
                self.needs += [Clause((Sign(x, self.sign),)) for x in kept]
                self.needs += needs_of_part(Term(term.op, tuple(args)))
        return term.rebuilt(*args)

    def _trend(
        self, term: Term, index: int, others: list[Term]
    ) -> tuple[int, list[Term], int] | None:
        """Whether it rises or falls in one argument, while some terms are not negative, and while
        that argument keeps a sign, if one is given."""
        argument, k = term.args[index], term.args[-1].value
        if term.op in ("add", "mul"):
            factor = mul(*others) if term.op == "mul" else ONE
            return (side := _side(self.goal, factor)), [side * factor], 0
        if term.op == "pow" and k is not None and k.q == 1:
            half = 0 if k > 0 and k.p % 2 else _side(self.goal, argument)
            return (1 if k > 0 else -1) * (1 if k.p % 2 else half), [], half
        if term.op == "pow" and index == 0:
            return (side := _side(self.goal, others[0])), [side * others[0]], 1
        if term.op == "pow":
            side = _side(self.goal, others[0] - 1)
            self.needs.append(Clause((Sign(others[0], ">"),)))
            return side, [side * (others[0] - 1)], 0
        function = FUNCTIONS.get(term.op)
        if not (function and function.shape) or (self.sign == ">" and function.switch):
            return None
        shape = function.shape.split(", ")[index]
        half = _side(self.goal, argument) if shape.endswith("in size") else 0
        return (1 if shape.startswith("rises") else -1) * (half or 1), [], half


def _side(goal: Goal, term: Term) -> int:
    """The sign that it seems to have."""
    signs = goal.signs.of(term)
    return -1 if 1 not in signs or (-1 in signs and -1 in goal.region.seems(term)) else 1


def _parts(gap: Term) -> list[Term]:
    """Those that may match, with the calls before the products."""
    parts = (part.scaled()[1] for part in gap.walk(into_binders=False))
    found = dict.fromkeys(part for part in parts if part.args and part.op != "add")
    return sorted(found, key=lambda part: part.op in ("mul", "pow"))


def _line(gap: Term, part: Term) -> Line | None:
    """The gap as a line in this part of it, if it is one that is not flat."""
    multiples = {p: p.scaled()[0] * _PIVOT for p in gap.walk() if p.scaled()[1] is part}
    found = line(substituted(gap, multiples), _PIVOT.data)
    return found if found and found.slope is not ZERO else None


def _mirrored(gap: Term) -> Iterator[Term]:
    """The same with one call written by way of the opposite argument, as Phi(x) is 1 - Q(x)."""
    for part in _parts(gap):
        if (
            part.op in FUNCTIONS
            and FUNCTIONS[part.op].mirror
            and part.args[0].parts("add")[-1].scaled()[0] < 0
        ):
            yield substituted(gap, {part: written(FUNCTIONS[part.op].mirror, -part.args[0])})


def _defined(terms: Iterable[Term], known: set[Term]) -> Iterator[Clause]:
    """What they need, if the `known` terms are defined. A clause with no options cannot be met."""
    for part in (part for term in terms for part in term.walk(into_binders=False)):
        if part not in known:
            yield from [Clause(())] if part.bound else needs_of_part(part)


def _premise(goal: Goal, clause: Clause) -> Goal:
    *others, last = clause.options
    return (goal.given(*(sign.negated() for sign in others)) if others else goal).that(*last)


def _weight(goal: Goal) -> tuple[int, int]:
    if goal.signs.shows(*goal.sign) or expanded(goal.sign.gap) is ZERO:
        return 0, 0
    calls = [part for part in _parts(goal.sign.gap) if part.op not in ("mul", "pow")]
    return len(calls), goal.sign.gap.size


def _nested(chain: Sequence[_Use]) -> Reduction:
    first, *later = chain
    rest = Step(first.rest, *_nested(later)) if later else first.rest
    return Reduction(first.reason, [*first.premises, rest])
