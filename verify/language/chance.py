"""From P[...] and E[...] to terms, with what they need in order to be defined.

An event becomes its indicator, written with `sign`, which tells > from >=. A mean over discrete
variables is a finite sum. One over standard normals is the binder `mean`, and any other is the
binder `average`, whose other arguments are the laws of its variables.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from hdverify.language.dependence import is_polynomial
from hdverify.language.laws import LAWS, SUPPORTS
from hdverify.language.statements import ALLOWED, Clause, Sign, sign_of
from hdverify.language.syntax import EVENTS, Node, shorten
from hdverify.language.terms import (
    ONE,
    ZERO,
    Term,
    add,
    derivative,
    mean,
    mul,
    substituted,
    variable,
    written,
)

if TYPE_CHECKING:
    from hdverify.language.reading import Reader

MAX_OUTCOMES = 1024  # of the discrete variables in one mean, with equal ones counted once
MAX_DERIVATIVES = 200  # that are taken to show that a polynomial is not zero
STANDARD = Term("law", (ZERO, ONE), "normal")
TRUTHS = {">": "pos(sign(x))", ">=": "1 + neg(sign(x))", "==": "1 - sign(x)^2", "!=": "sign(x)^2"}


class Chance:
    """Reads the means of one formula, and gives its `reader` what they need.

    Each integral is kept among the reader's operators, even one that then cancels. The reader notes
    each random variable in `unaveraged`, so that its law is checked even if it cancels.
    """

    def __init__(self, reader: "Reader", normals: Sequence[str], random: Mapping[str, Node]):
        self.names, self._random, self._reader = (*normals, *random), random, reader
        self.discrete = [name for name, node in random.items() if LAWS[node.function].atoms]
        self.unaveraged: set[str] = set()
        self._laws = dict.fromkeys(normals, STANDARD)
        self._averaged: set[Clause] = set()  # the requirements of the means read so far

    def read(self, node: Node, depth: int) -> Term:
        """The value of P[A], P[A | B], E[f] or E[f | B]."""
        if not self.names:
            raise ValueError(f"{shorten(node.text)} needs a variable declared as normal or random")
        (subject, *given), requirements = node.children, self._reader.requirements
        read, start = partial(self._reader.read, depth=depth), len(requirements)
        condition, outside = read_event(given[0], read) if given else (ONE, ())
        middle = len(requirements) - start
        body = read_event(subject, read)[0] if node.function == "P" else read(subject)
        needs, requirements[start:] = requirements[start:], []
        own = [need for need in needs if need not in self._averaged and need.options]
        used = body.free.union(condition.free, self.unaveraged, *(need.free for need in own))
        self.unaveraged.clear()
        self._laws |= {name: self.law(name, depth) for name in self._random if name in used}
        # With a parameter in the condition, f could be undefined in a term whose weight is zero.
        outside, excused = outside if condition.free <= {*self.names} else (), False
        for index, need in enumerate(needs):
            if need not in own or need.free.isdisjoint(self.names):
                requirements.append(need)
                continue
            excused |= bool(excuses := outside if index >= middle else ())
            for case in self._almost_surely(replace(need, options=need.options + excuses)):
                self.require(case, node)
        self._averaged.update(requirements[start:])
        if not given:
            return self._mean(body)
        chance, text = self._mean(condition), f"the condition {given[0].text} has probability 0"
        self.require(Clause((Sign(chance, ">"),), text), node)
        return self._mean(body * condition, excused=excused) / chance

    def law(self, name: str, depth: int = 0) -> Term:
        node, law = self._random[name], LAWS[self._random[name].function]
        parameters = tuple(self._reader.unfold(name, child, depth) for child in node.children)
        if any(not parameter.free.isdisjoint(self.names) for parameter in parameters):
            raise ValueError(f"the parameters of {shorten(node.text)} cannot be random")
        for left, relation, right in map(str.split, law.needs):
            a, b = written(left, *parameters), written(right, *parameters)
            words = dict(zip("xy", law.parameters, strict=False))
            rule = f"{words.get(left, left)} {relation} {words.get(right, right)}"
            text = f"{name} is {node.text}, but {law} needs {rule}"
            self.require(Clause((Sign.between(a, relation, b),), text), node)
        return Term("law", parameters, law.name)

    def require(self, need: Clause, node: Node) -> None:
        fixed = [sign for sign in need.options if sign.gap.op == "number"]
        if any(sign_of(gap.data) in ALLOWED[relation] for gap, relation in fixed):
            return
        if len(fixed) == len(need.options):
            raise ValueError(f"{shorten(node.text)} is undefined: {need.text}")
        options = tuple(sign for sign in need.options if sign not in fixed)
        self._reader.requirements.append(replace(need, options=options))

    def _outcomes(self, name: str) -> list[tuple[dict[Term, Term], Term]]:
        """Each value of a discrete variable, as a substitution, with its probability."""
        law = self._laws[name]
        atoms = [[written(x, *law.args) for x in atom] for atom in LAWS[law.data].atoms]
        return [({variable(name): value}, weight) for value, weight in atoms if weight is not ZERO]

    def _almost_surely(self, need: Clause) -> list[Clause]:
        """Requirements which ensure that this one holds with probability 1."""
        cases, continuous = [need], []
        for name in (name for name in self.names if name in need.free):
            if outcomes := self._outcomes(name):
                cases = list({_put(case, at): 0 for case in cases for at, _ in outcomes})
                _require_few(cases)
            else:
                continuous.append(name)
        found = []
        for case in cases:
            for options in _but_for_null_sets(case.options, continuous):
                free = Clause(options).free
                beyond = (s for x in continuous if x in free for s in _beyond(x, self._laws[x]))
                found.append(replace(case, options=(*options, *beyond)))
        return found

    def _mean(self, body: Term, *, excused: bool = False) -> Term:
        """`excused` says that a factor may be undefined where another is zero."""
        weights = {body: ONE}
        for name in (name for name in self.names if name in body.free):
            if outcomes := self._outcomes(name):
                before, weights = weights, {}
                for part, weight in before.items():
                    for at, share in outcomes:
                        value = substituted(part, at)
                        weights[value] = weights.get(value, ZERO) + weight * share
                _require_few(weights)
        parts = []
        for part, weight in weights.items():
            names = tuple(name for name in self.names if name in part.free)
            laws = [self._laws[name] for name in names]
            plain = not names or (set(laws) == {STANDARD} and not excused)
            integral = mean(part, names) if plain else Term("average", (part, *laws), names)
            self._reader.operators.append(integral)
            parts.append(weight * integral)
        return add(*parts)


def read_event(node: Node, read: Callable[[Node], Term]) -> tuple[Term, tuple[Sign, ...]]:
    """Its indicator, and signs of which each excludes the event."""
    if node.kind not in EVENTS:
        raise ValueError(f"{shorten(node.text)} is not an event: it needs one of == != <= < >= >")
    if node.kind == "relation":
        sides = list(map(read, node.children))
        signs = list(map(Sign.between, sides, node.function.split(), sides[1:]))
        truth = mul(*(written(TRUTHS[relation], gap) for gap, relation in signs))
        return truth, tuple(map(Sign.negated, signs))
    truths, outsides = zip(*(read_event(child, read) for child in node.children), strict=True)
    if node.kind == "and":
        return mul(*truths), sum(outsides, ())
    truth = ONE - mul(*(ONE - part for part in truths))
    return truth, (Sign(truth, "=="),)


def _put(need: Clause, values: Mapping[Term, Term]) -> Clause:
    return need.map(lambda term: substituted(term, values))


def _require_few(outcomes: Collection[object]) -> None:
    if len(outcomes) > MAX_OUTCOMES:
        raise ValueError(f"the discrete variables of a mean have over {MAX_OUTCOMES} outcomes")


def _beyond(name: str, law: Term) -> list[Sign]:
    """Signs of which each puts a variable outside its support."""
    record = LAWS[law.data]
    shift, scale = written(record.shift, *law.args), written(record.scale, *law.args)
    return [
        Sign(side * (variable(name) - shift - scale * end), ">=")
        for side, end in zip((-1, 1), SUPPORTS[record.family], strict=True)
        if end is not None
    ]


def _but_for_null_sets(options: tuple[Sign, ...], names: Sequence[str]) -> list[tuple[Sign, ...]]:
    """The options, each time with the first weakened. Together they ensure it almost surely."""
    (gap, relation), *others = options
    if relation not in ("!=", ">") or (witness := nonzero_if(gap, names)) is gap:
        return [options]
    firsts = [Sign(witness, "!="), *([Sign(gap, ">=")] if relation == ">" else [])]
    return [(first, *others) for first in firsts]


def nonzero_if(gap: Term, names: Collection[str]) -> Term:
    """A term such that, if it is not zero, the gap is zero only on a null set of these variables.

    For a polynomial it is the sum of squares of its derivatives at zero. At worst it is the gap.
    """
    if gap.free.isdisjoint(names):
        return gap
    if gap.op == "mul":
        return mul(*(nonzero_if(factor, names) for factor in gap.args))
    if gap.op == "abs" or (gap.powered()[1] > 0 and gap.powered()[1] != 1):
        return nonzero_if(gap.args[0], names)
    if not is_polynomial(gap, *names):
        return gap
    slopes = [gap]
    for slope in slopes:
        slopes += sorted({derivative(slope, name) for name in names} - {*slopes})
        if len(slopes) > MAX_DERIVATIVES:
            return gap
    origin = {variable(name): ZERO for name in names}
    values = {substituted(slope, origin) for slope in slopes} - {ZERO}
    if any(value.value for value in values):
        return ONE
    return min(values) if len(values) == 1 else add(*(value**2 for value in values))
