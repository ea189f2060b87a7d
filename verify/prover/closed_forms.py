"""Closed forms of integrals and sums that are known to converge. Every side condition is proved."""

from collections.abc import Callable, Iterable, Iterator

from flint import fmpz

from hdverify.arithmetic.improper import exponential
from hdverify.arithmetic.normal_forms import vanishes
from hdverify.arithmetic.rational_functions import factored
from hdverify.arithmetic.signs import Signs
from hdverify.arithmetic.summation import ratio
from hdverify.calculus.means import ClosedForm, Mean
from hdverify.language.binders import BINDER_TABLE
from hdverify.language.dependence import line, spread
from hdverify.language.statements import Clause, Sign, kinks
from hdverify.language.terms import (
    BINDERS,
    INFINITY,
    ONE,
    ZERO,
    Term,
    call,
    derivative,
    mean,
    mul,
    rewritten,
    substituted,
    variable,
    written,
)
from hdverify.prover.convergence import is_summable
from hdverify.prover.domains import Domain
from hdverify.prover.limits import limit
from hdverify.prover.primitives import Guesser, degree, with_exponentials
from hdverify.prover.scopes import apart, at, needs_of, written_out
from hdverify.prover.smoothness import smoothness
from hdverify.symbolic.conversion import shown
from hdverify.symbolic.printing import latex

MAX_SIZE = 200  # of a body
MAX_KINKS = 3
MAX_EXACT = 2000  # terms that are better added up as fractions than written with polygamma


def closed_form(binder: Term, domain: Domain, *, everywhere: bool) -> ClosedForm | None:
    """Unless it must hold `everywhere`, it may have conditions that something is not zero."""
    own = apart(binder, domain.box)
    if own.op == "integral" and not any(end.op == "infinity" for end in own.args):
        body, a, b = own.args
        own = own.rebuilt(-body, b, a) if domain.signs.shows(a - b, ">=") else own
    inner = any(part.bound and own.data[0] in part.free for part in own.args[0].walk())
    for rule, method in _METHODS.get(binder.op, ()):
        if method is not _Attempt.written_out and (inner or own.args[0].size > MAX_SIZE):
            break
        attempt = _Attempt(own, domain, everywhere)
        if (result := method(attempt)) is not None and attempt.admits(needs_of(result, domain.box)):
            conditions = tuple(
                Clause((sign,), f"the closed form needs {shown(sign.gap)} != 0")
                for sign in attempt.domain.facts[len(domain.facts) :]
            )
            return ClosedForm(binder, result, conditions, lambda: _steps(rule, binder, result))  # noqa: B023
    return None


def _steps(rule: str, binder: Term, result: Term) -> Iterator[tuple[str, str]]:
    f, t, a, b = (
        latex(shown(x)) for x in (binder.args[0], variable(*binder.bound), *binder.args[1:])
    )
    f = rf"\left({f}\right)" if binder.args[0].op == "add" else f
    left = BINDER_TABLE[binder.op].tex % {"f": f, "t": t, "a": a, "b": b}
    yield rule, f"{left} = {latex(shown(result))}"


class _Attempt:
    """Its `domain` gains a fact with each condition that it makes."""

    def __init__(self, binder: Term, domain: Domain, everywhere: bool) -> None:
        self.binder, self.domain, self.everywhere = binder, domain, everywhere
        (self.name,), (self.body, self.a, self.b) = binder.bound, binder.args
        self.t, self.finite = variable(self.name), "infinity" not in (self.a.op, self.b.op)

    def admits(self, needs: Iterable[Clause]) -> bool:
        for need in needs:
            if self.domain.meets([need]):
                continue
            signs = (Sign(gap, "!=") for gap, _ in need.options if gap.free and not self.everywhere)
            usable = (
                s for s in signs if not s.gap.has(*BINDERS) and self.domain.signs.of(s.gap) != {0}
            )
            if not (sign := next((s for s in usable if self.domain.given(s).meets([need])), None)):
                return False
            self.domain = self.domain.given(sign)
        return True

    @property
    def _inner(self) -> Signs:
        return self.domain.inside(self.binder).signs

    def _holds(self, gap: Term, relation: str) -> bool:
        return self.domain.shows(gap, relation)

    def _length_is(self, relation: str) -> bool:
        """Whether the length of its range, or its number of terms, so compares with zero."""
        length = self.b - self.a + int(self.binder.op == "sum") if self.finite else ONE
        return self._holds(length, relation)

    def _varies(self, term: Term) -> bool:
        return self.name in term.free

    def _sound(self, primitive: Term, over: Term, more: Iterable[Clause] = ()) -> bool:
        """Whether it is defined all over the range of a binder."""
        needs = [*needs_of(primitive, self.domain.inside(over).box), *more]
        fixed = [need for need in needs if self.name not in need.free]
        return self.admits(fixed) and self.domain.inside(over).meets(needs)

    def _far(self, f: Term) -> Term | None:
        return limit(f, self.name, self.domain.box, self.domain.facts)

    def by_antiderivative(self) -> Term | None:
        guess = Guesser(self.name, self._inner).antiderivative(self.body)
        if guess is None or not self._sound(guess, self.binder, smoothness(guess, self.name, ())):
            return None
        if not vanishes(derivative(guess, self.name) - self.body, self._inner):
            return None
        low, high = (self._at_end(guess, end, side) for end, side in ((self.a, 1), (self.b, -1)))
        return None if low is None or high is None else high - low

    def _at_end(self, f: Term, end: Term, side: int) -> Term | None:
        """The limit from within. f is continuous wherever it is defined, as it has no jump."""
        if end.op == "infinity":
            return self._far(at(f, self.name, -side * self.t))
        needs = needs_of(f, self.domain.box, self.name, end)
        if any(self._varies(p) and p.op in ("sign", "floor") for p in f.walk()):
            return None
        if self.domain.meets(needs):
            return rewritten(at(f, self.name, end), self._without_powers_of_zero)
        before = self.domain
        ordered = not self.finite or self.admits([Clause((Sign(self.b - self.a, ">"),))])
        if ordered and (value := self._far(at(f, self.name, end + self.t**-1 * side))):
            return value
        self.domain = before
        return at(f, self.name, end) if self.admits(needs) else None

    def _without_powers_of_zero(self, term: Term) -> Term:
        is_zero = term.op == "pow" and term.args[0] is ZERO and term.free <= self.domain.box.keys()
        return ZERO if is_zero and self._holds(term.args[1], ">") else term

    def by_pieces(self) -> Term | None:
        """At a kink along a line, or at the end that lies nearest to it."""
        corners = [kink for kink in kinks(self.body) if self._varies(kink.switch)]
        if not (0 < len(corners) <= MAX_KINKS and self._length_is(">=")):
            return None
        kink = corners[0]
        switch = line(kink.switch, self.name)
        if not switch or not self.admits([Clause((Sign(switch.slope, "!="),))]):
            return None
        if len(sides := self.domain.signs.of(switch.slope)) != 1:
            return None
        cut = factored(switch.root)
        for end, side, clip in ((self.a, 1, "max"), (self.b, -1, "min")):
            if end.op != "infinity" and not self._holds(side * (cut - end), ">="):
                cut = end if self._holds(side * (end - cut), ">=") else call(clip, cut, end)
        branches, total = (kink.below, kink.above)[:: min(sides)], ZERO
        for branch, (low, high) in zip(branches, ((self.a, cut), (cut, self.b)), strict=True):
            if low is not high:
                piece = self.binder.rebuilt(substituted(self.body, {kink.term: branch}), low, high)
                ordered = [] if piece.has("infinity") else [Sign(high - low, ">=")]
                if (value := self._closed(piece, *ordered)) is None:
                    return None
                total += value
        return total

    def _closed(self, other: Term, *facts: Sign) -> Term | None:
        form = closed_form(other, self.domain.given(*facts), everywhere=self.everywhere)
        return form.result if form and self.admits(form.conditions) else None

    def by_logarithm(self) -> Term | None:
        """For a body such as the lognormal density. What is left may still be an integral."""
        tails = (part for part in self.body.walk() if part.op in ("exp", "phi", "Q"))
        if not any(call("log", self.t) in part.walk() for part in tails):
            return None
        low = INFINITY[-1] if self.a is ZERO else self._logarithm(self.a)
        high = self.b if self.b is INFINITY[1] else self._logarithm(self.b)
        if low is None or high is None:
            return None
        t = call("exp", self.t)
        body = rewritten(at(self.body, self.name, t) * t, exponential)
        other = self.binder.rebuilt(body, low, high)
        return self._closed(other) or other

    def _logarithm(self, end: Term) -> Term | None:
        return call("log", end) if end.op != "infinity" and self._holds(end, ">") else None

    def by_euler(self) -> Term | None:
        """Term by term, as gamma integrals up to infinity or as beta integrals."""
        if self.a.op == "infinity" or not self._length_is(">"):
            return None
        length = self.b - self.a if self.finite else ONE
        body = with_exponentials(at(self.body, self.name, self.a + length * self.t))
        if body.op != "add" and (value := self._euler(body)):
            return length * value
        return self._termwise(length * body, self._euler)

    def _termwise(self, body: Term, method: Callable[[Term], Term | None]) -> Term | None:
        total = ZERO
        for product, c in spread(body, self._varies).items():
            if (value := method(product)) is None:
                return None
            total += c * value
        return total

    def _euler(self, product: Term) -> Term | None:
        """For c t^(p - 1) (1 - t)^(q - 1) over (0, 1), and c t^(p - 1) exp(-r t^k) over t > 0."""
        t, c, p, q, decay = self.t, ONE, ONE, ONE, dict[Term, Term]()
        for factor in product.parts("mul"):
            base, k = factor.args if factor.op == "pow" else (factor, ONE)
            if not self._varies(factor):
                c *= factor
            elif factor.op == "exp":
                decay = spread(factor.args[0], self._varies)
                c *= call("exp", decay.pop(ONE, ZERO))
            elif self._varies(k):
                return None
            else:
                for i, j in ((1, 0), (0, 1), (1, 1))[: 3 if self.finite else 1]:
                    if scale := self._positive_constant(base / t**i / (ONE - t) ** j):
                        c, p, q = c * scale**k, p + i * k, q + j * k
                        break
                else:
                    return None
        if len(decay) != (not self.finite) or not (self._holds(p, ">") and self._holds(q, ">")):
            return None
        for power, rate in decay.items():
            base, k = power.args if power.op == "pow" else (power, ONE)
            if base is not t or not (self._positive_constant(k) and self._positive_constant(-rate)):
                return None
            return c * written("gamma(x/k)/(k*y^(x/k))", p, -rate, k=k)
        return c * written("gamma(x)*gamma(y)/gamma(x + y)", p, q)

    def _positive_constant(self, term: Term) -> Term | None:
        term = factored(term)
        return term if not self._varies(term) and self._holds(term, ">") else None

    def by_gaussian_rules(self) -> Term | None:
        if (density := call("phi", self.t)) not in [f.powered()[0] for f in self.body.parts("mul")]:
            return None
        low, high = (
            -end.data * ONE if end.op == "infinity" else call("sign", self.t - end)
            for end in (self.a, self.b)
        )
        term = mean(self.body / density * (low - high) / 2, (self.name,))
        form = Mean(term, self.domain.signs.of).closed_form() if term.op == "mean" else None
        return form.result if form and self.admits(form.conditions) else None

    def written_out(self) -> Term | None:
        result = written_out(self.binder)
        return None if result is self.binder else result

    def by_antidifference(self) -> Term | None:
        if self.a.op == "infinity" or not self._length_is(">="):
            return None
        guess = Guesser(self.name, self._inner).antidifference(self.body)
        further = self.binder.rebuilt(self.body, self.a, self.b + 1 if self.finite else self.b)
        short = self.finite and self.domain.signs.shows(self.a + MAX_EXACT - self.b, ">")
        if guess is None or (short and guess.has("polygamma")) or not self._sound(guess, further):
            return None
        change = at(guess, self.name, self.t + 1) - guess
        if not vanishes(change - self.body, self._inner):
            return None
        last = at(guess, self.name, self.b + 1) if self.finite else self._far(guess)
        if last is None:  # the terms of a series that converges tend to zero
            parts = spread(guess, self._varies).items()
            fading = all(g is ONE or is_summable(g, self.name, self.domain) for g, _ in parts)
            last = dict(parts).get(ONE, ZERO) if fading else None
        return last and last - at(guess, self.name, self.a)

    def from_zero(self) -> Term | None:
        """Algebra cannot split x^(k - 1) where x may be 0."""
        exponents = [f.args[1] for f in self.body.parts("mul") if f.op == "pow"]
        if self.a is ZERO or self.t - self.a not in exponents:
            return None
        body = at(self.body, self.name, self.t + self.a)
        return self._closed(
            self.binder.rebuilt(body, ZERO, self.b - self.a if self.finite else self.b)
        )

    def by_ratio(self) -> Term | None:
        """Term by term, as exponential series or by the binomial theorem."""
        if ZERO ** (self.b - self.t) in self.body.parts("mul") and self._length_is(">"):  # p = 1
            return at(self.body, self.name, self.b)
        return self._hypergeometric(self.body) or self._termwise(self.body, self._moment)

    def _moment(self, g: Term) -> Term | None:
        """With its factor k^m in falling factorials."""
        m, total = min(degree(g, self.name), 3), ZERO
        for j in range(m > 0, m + 1):
            falling = mul(*(self.t - i for i in range(j)))
            if (value := self._hypergeometric(g / self.t**m * falling)) is None:
                return None
            total += value * int(fmpz.stirling_s2(m, j))
        return total

    def _hypergeometric(self, g: Term) -> Term | None:
        if self.a.op == "infinity":
            return None
        rate, first = ratio(g, self.name), self.a
        while at(g, self.name, first) is ZERO and (first - self.a).value in range(3):
            first += 1
        z = factored(rate * (self.t + 1 - first) / (self.b - self.t if self.finite else ONE))
        if self._varies(z) or not self.admits(needs_of(z, self.domain.box)):
            return None
        if self.finite and not self.admits([Clause((Sign(self.b + 1 - first, ">"),))]):
            return None
        steps = self.binder.rebuilt(g, first, self.b - 1 if self.finite else self.b)
        if not self._sound(rate, steps):
            return None
        lead = at(g, self.name, first)
        if not self.finite:
            return lead * call("exp", z)
        n = self.b - first  # y^n (1 + x/y)^n is written as (x + y)^n
        bases = [f.args[0] for f in lead.parts("mul") if f.op == "pow" and f.args[1] is n]
        return lead / mul(*(y**n for y in bases)) * factored(mul(z + 1, *bases)) ** n


_METHODS = {
    "integral": [
        ("An antiderivative, checked by differentiating it", _Attempt.by_antiderivative),
        ("The gamma and beta integrals", _Attempt.by_euler),
        ("Split at the kink", _Attempt.by_pieces),
        ("Gaussian calculus", _Attempt.by_gaussian_rules),
        ("In the logarithm of the variable", _Attempt.by_logarithm),
    ],
    "sum": [
        ("Term by term", _Attempt.written_out),
        ("An antidifference, checked by telescoping", _Attempt.by_antidifference),
        ("With its index counted from zero", _Attempt.from_zero),
        ("The exponential series and the binomial theorem", _Attempt.by_ratio),
    ],
}
