"""Means over independent variables of any continuous laws, in closed form or as integrals.

Each variable is first made a standard normal, uniform or gamma one. Everything is done in terms,
and only the Gaussian rules run in sympy.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from hdverify.arithmetic.rational_functions import expanded
from hdverify.calculus.densities import Piece, products, rising
from hdverify.calculus.events import Solver
from hdverify.calculus.means import ClosedForm, Mean, OutOfReach
from hdverify.language.chance import STANDARD, nonzero_if
from hdverify.language.dependence import separated
from hdverify.language.laws import LAWS
from hdverify.language.needs import needs_of_part
from hdverify.language.statements import ALLOWED, Clause, Sign
from hdverify.language.terms import (
    BINDERS,
    INFINITY,
    ONE,
    ZERO,
    Term,
    add,
    call,
    mean,
    mul,
    rewritten,
    substituted,
    variable,
    written,
)
from hdverify.symbolic.conversion import shown
from hdverify.symbolic.printing import latex, text

MAX_STEPS = 600

# The family of each variable, and its shape.
Laws = dict[str, tuple[str, Term]]
SignsOf = Callable[[Term], frozenset[int]]


def averaged(term: Term, signs: SignsOf) -> ClosedForm | None:
    """A mean or an average, worked out. None if it is a mean that is best left to quadrature."""
    plain = Mean(term, signs) if term.op == "mean" else None
    if plain and (form := plain.closed_form()):
        return form
    body, laws = standardised(term)
    work = Averager(_Job(signs), laws, {})
    work.job.total = term.op == "mean" or not body.has("sign") or work.is_total(body)
    try:
        result = work.mean(body)
    except OutOfReach as error:
        if plain:
            return None
        raise OutOfReach(f"{text(shown(term))} has no closed form, and {error}") from None
    simpler = len(laws) > 1 and (body.has("sign") or result.has("integral"))
    if plain and _integrates(result, laws) and not simpler and plain.is_tame():
        return None

    def steps() -> Iterator[tuple[str, str]]:
        yield "Start", latex(shown(term))
        yield ". ".join(work.rules) or "Independence", latex(shown(result))

    needs = (
        Clause((sign,), f"the closed form needs {text(shown(sign.gap))} {sign.relation} 0")
        for sign in work.needs
    )
    return ClosedForm(term, result, tuple(needs), steps)


def standardised(term: Term) -> tuple[Term, Laws]:
    """The body of a mean or an average, in variables with standard laws."""
    body, laws = term.args[0], Laws()
    for name, law in zip(term.bound, term.args[1:] or [STANDARD] * len(term.bound), strict=True):
        record, z = LAWS[law.data], variable(name)
        shift, scale, shape = (
            written(x, *law.args) for x in (record.shift, record.scale, record.shape)
        )
        body, laws[name] = substituted(body, {z: shift + scale * z}), (record.family, shape)
    return body, laws


def _integrates(term: Term, names: Collection[str]) -> bool:
    return any(part.op in BINDERS and {*part.bound} <= {*names} for part in term.walk())


def _holds_an_integral(term: Term, names: Collection[str]) -> bool:
    return any(part.op == "integral" and not part.free.isdisjoint(names) for part in term.walk())


@dataclass
class _Job:
    """`total` says that the integrand is defined almost surely, and not just on an event."""

    signs: SignsOf
    total: bool = False
    steps: int = 0


class Averager:
    """Averages over `laws`. The variables of `outer` are averaged later, and are parameters here.

    Its result is right wherever its `needs` hold. Those that are not != make it finite.
    """

    def __init__(self, job: _Job, laws: Laws, outer: Laws) -> None:
        self.job, self.laws, self.outer, self._all = job, laws, outer, outer | laws
        self.needs: dict[Sign, None] = {}
        self.rules: dict[str, None] = {}

    def mean(self, body: Term, *, finite: bool = False) -> Term:
        """`finite` says that it is known to be."""
        names = [name for name in self.laws if name in body.free]
        normals = [name for name in names if self.laws[name][0] == "normal"]
        if not names:
            return body
        if len(names) > 1 and (merged := self._merged(body, names)) is not None:
            return merged
        plain = names == normals and not _holds_an_integral(body, names)
        if plain and (result := self._gaussian(body, names)) is not None:
            return result
        if len(names) > 1:
            return self._several(self.solved(body, names), names)
        (name,), (family, shape) = names, self.laws[names[0]]
        if family == "normal":
            return self._by_size(body, name, finite)
        top = INFINITY[1] if family == "gamma" else ONE
        piece = Piece(self, name, shape if family == "gamma" else None, ZERO, top, finite)
        return piece.integral(body)

    def _over(self, laws: Laws, outer: Laws | None = None) -> "Averager":
        """Another, whose needs count only once they are taken."""
        return Averager(self.job, laws, self.outer | (outer or {}))

    def _take(self, other: "Averager") -> None:
        self.needs |= other.needs
        self.rules |= other.rules

    def _gaussian(self, body: Term, names: list[str]) -> Term | None:
        work = self._over(self.laws)
        try:
            term = mean(work.solved(body, names), tuple(names))
            if term.op == "mean":
                if not (form := Mean(term, self.signs).closed_form()):
                    return None
                for condition in form.conditions:
                    work.require(*condition.options[0])
                work.note("The rules of Gaussian calculus")
                term = form.result
        except OutOfReach:
            return None
        self._take(work)
        return term

    def _squared(self, body: Term, name: str) -> tuple["Averager", list[Term]]:
        """G is sqrt(2 X) or its negative, for a gamma variable X of shape 1/2."""
        work, x = self._over(self.laws | {name: ("gamma", ONE / 2)}), variable(name)
        size = written("sqrt(2)*sqrt(x)", x)
        halves = (substituted(body, {x: side * size}) for side in (1, -1))
        return work, [rewritten(half, work._without_kink, into_binders=False) for half in halves]

    def _without_kink(self, term: Term) -> Term:
        if term.op == "abs" and not {-1, 1} <= (signs := self.signs(term.args[0])):
            return -term.args[0] if -1 in signs else term.args[0]
        return term

    def _by_size(self, body: Term, name: str, finite: bool) -> Term:
        work, halves = self._squared(body, name)
        try:
            result = add(*(work.mean(half, finite=finite) / 2 for half in halves))
        except OutOfReach:
            return self._by_quadrature(body, [name])
        if _integrates(result, [name]) and self.is_tame(body) and self.is_total(body):
            return self._by_quadrature(body, [name])
        self.note("The square of a normal has a gamma law")
        self._take(work)
        return result

    def _by_quadrature(self, body: Term, names: list[str]) -> Term:
        self.require_total(body)
        if not self.is_tame(body):
            raise OutOfReach("could not be shown to be finite")
        return Mean(mean(body, tuple(names)), self.signs).reduced()

    def _merged(self, body: Term, names: list[str]) -> Term | None:
        """Gamma variables, and squares of normals, that enter by their sum and by powers."""
        work = self._over(self.laws)
        for name in (name for name in names if self.laws[name][0] == "normal"):
            squared, (above, below) = work._squared(body, name)
            work, body = (squared, above) if above is below else (work, body)
        body = work.with_plain_powers(body)
        for pair in combinations((name for name in names if work.laws[name][0] == "gamma"), 2):
            (x, y), shapes = map(variable, pair), [work.laws[name][1] for name in pair]
            powers, rest = [ZERO, ZERO], ONE
            for factor in body.parts("mul"):
                base, k = factor.args if factor.op == "pow" else (factor, ONE)
                if base in (x, y) and k.free.isdisjoint(names):
                    powers[base is y] += k
                else:
                    rest *= factor
            if not rest.free.issuperset(pair):
                continue
            rest = rewritten(substituted(rest, {x: x - y}), partial(_without, y.data))
            if y.data not in rest.free:
                work = self._over(work.laws | {x.data: ("gamma", add(*shapes, *powers))})
                for shape, power in zip(shapes, powers, strict=True):
                    work.require(shape + power, ">")
                work.note("A sum of gamma variables, or of squares of normals, has a gamma law")
                result = mul(*map(rising, shapes, powers), work.mean(rest))
                self._take(work)
                return result
        return None

    def _several(self, body: Term, names: list[str]) -> Term:
        if self.is_total(body) and list(terms := products(body, names)) != [body]:
            return add(*(weight * self.mean(part) for part, weight in terms.items()))
        parts = [
            call("exp", term) if factor.op == "exp" else term
            for factor in body.parts("mul")
            for term in (factor.args[0].parts("add") if factor.op == "exp" else [factor])
        ]
        group = {names[0]}
        for _ in names:
            group = group.union(*(part.free & {*names} for part in parts if part.free & group))
        if len(group) < len(names):  # by independence
            own = mul(*(part for part in parts if part.free & group))
            return self.mean(own) * self.mean(mul(*(p for p in parts if not p.free & group)))
        return self._iterated(body, names)

    def _iterated(self, body: Term, names: list[str]) -> Term:
        """By Fubini's theorem for a tame integrand, and by Tonelli's for one that keeps a sign."""
        tame = self.is_tame(body)
        if not tame and {-1, 1} <= self.signs(body):
            raise OutOfReach("could not be shown to be finite")
        normals = [name for name in names if self.laws[name][0] == "normal"]
        groups = [normals] * (1 < len(normals) < len(names)) + [[name] for name in normals]
        groups += [[name] for name in names if name not in normals]
        found: list[tuple[int, int, Term, Averager, Averager]] = []
        failure = OutOfReach()
        for inner in groups:
            later = {name: self.laws[name] for name in names if name not in inner}
            first, second = self._over({x: self.laws[x] for x in inner}, later), self._over(later)
            try:
                result = second.mean(once := first.mean(body, finite=tame), finite=tame)
            except OutOfReach as error:
                failure = error
                continue
            cost = _integrates(once, inner) * 2 + _integrates(result, names)
            found.append((cost, len(found), result, first, second))
            if not cost:
                break
        if normals == names and (not found or min(found)[0] > 1):
            return self._by_quadrature(body, names)
        if not found:
            raise failure
        _, _, result, first, second = min(found)
        self.note("Integrate one variable at a time")
        self._take(first)
        self._take(second)
        return result

    def note(self, rule: str) -> None:
        self.rules[rule] = None

    def signs(self, term: Term) -> frozenset[int]:
        """On the supports, which are the ranges of exp and of Q."""
        return self.job.signs(self._put(term, gamma="exp(x)", uniform="Q(x)"))

    def is_tame(self, body: Term) -> bool:
        """A gamma variable has tails like the square of a normal, and Q of a normal is uniform."""
        laws = {name: law for name, law in self.laws.items() if name in body.free}
        if _holds_an_integral(body, laws):
            return False
        term = mean(self._over(laws)._put(body, gamma="x^2", uniform="Q(x)", own=True), tuple(laws))
        return not laws or Mean(term, self.signs).is_tame()

    def _put(self, term: Term, *, own: bool = False, **forms: str) -> Term:
        laws = self.laws if own else self._all
        pairs = ((variable(x), forms.get(law[0])) for x, law in laws.items() if x in term.free)
        return substituted(term, {x: written(form, x) for x, form in pairs if form})

    def knows(self, gap: Term, relation: str) -> bool:
        needed = Sign(gap, relation) in self.needs or Sign(gap, ">") in self.needs
        return needed or self.signs(gap) <= ALLOWED[relation]

    def require(self, gap: Term, relation: str) -> None:
        """It must hold for almost all values of the outer variables."""
        if relation == "!=":
            sure = (f for f in gap.parts("mul") if not self.knows(f, "!="))
            gap = nonzero_if(mul(*sure), self._all)
        if self.knows(gap, relation):
            return
        if not gap.free.isdisjoint(self._all) or not self.signs(gap) & ALLOWED[relation]:
            raise OutOfReach("could not be shown to be finite")
        self.needs[Sign(gap, relation)] = None

    def require_total(self, body: Term) -> None:
        if not self.is_total(body):
            raise OutOfReach("is defined only on an event that could not be solved")

    def is_total(self, body: Term) -> bool:
        """Whether it is defined almost surely, and not just where an indicator is 1."""
        parts = (p for p in body.walk(into_binders=False) if not p.free.isdisjoint(self.laws))
        return self.job.total or all(
            any(self._almost_surely(f, r) for g, r in need.options for f in (g, expanded(g)))
            for part in parts
            for need in needs_of_part(part)
        )

    def _almost_surely(self, gap: Term, relation: str) -> bool:
        nonzero = self.knows(gap, "!=") or self.knows(nonzero_if(gap, self._all), "!=")
        return (relation == ">=" or nonzero) and (relation == "!=" or self.knows(gap, ">="))

    def solved(self, body: Term, names: Collection[str]) -> Term:
        self.job.steps += 1
        if self.job.steps > MAX_STEPS:
            raise OutOfReach(f"the derivation needs more than {MAX_STEPS} steps")
        result = Solver(names, self.signs, lambda gap: self.require(gap, "!=")).solved(body)
        if result is not body:
            self.note("Solve the inequalities")
        return result

    def extreme(self, name: str, a: Term, b: Term) -> Term:
        """The max or min of two terms."""
        signs = self.signs(a - b if name == "max" else b - a)
        return call(name, a, b) if {-1, 1} <= signs else b if -1 in signs else a

    def with_plain_powers(self, body: Term) -> Term:
        """With each power and logarithm of c x^p taken apart, and c^x, cosh and sinh by exp."""

        def plain(term: Term) -> Term:
            if term.free.isdisjoint(self.laws) or term.op not in ("pow", "log", "sinh", "cosh"):
                return term
            if term.op in ("sinh", "cosh"):
                return written(
                    f"(exp(x) {'+' if term.op == 'cosh' else '-'} exp(-x))/2", *term.args
                )
            fixed, rest = separated(term.args[0], self.laws)
            if rest is ONE and self.signs(fixed) == {1}:
                return call("exp", term.args[1] * call("log", fixed))
            x, p = rest.args if rest.op == "pow" else (rest, ONE)
            if x.op != "variable" or self.signs(x) != {1} or self.signs(fixed) != {1}:
                return term
            if term.op == "log":
                return call("log", fixed) + p * call("log", x)
            return fixed ** term.args[1] * x ** (p * term.args[1])

        return rewritten(body, plain, into_binders=False)


def _without(name: str, term: Term) -> Term:
    """A sum from which a variable cancels, once it is multiplied out."""
    if term.op == "add" and name in term.free and name not in expanded(term).free:
        return expanded(term)
    return term
