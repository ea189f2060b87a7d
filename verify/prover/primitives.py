"""Guesses at antiderivatives and antidifferences. They only propose, and are checked elsewhere.

Each step guesses a G for one product, and goes on with what the change of G leaves over.
"""

from collections.abc import Callable

import sympy as sp

from hdverify.arithmetic.improper import exponential
from hdverify.arithmetic.normal_forms import normal_form, vanishes
from hdverify.arithmetic.rational_functions import expanded, factored, is_zero
from hdverify.arithmetic.signs import Signs
from hdverify.arithmetic.summation import ratio
from hdverify.language.dependence import is_polynomial, spread
from hdverify.language.functions import FUNCTIONS
from hdverify.language.terms import (
    ONE,
    ZERO,
    Term,
    add,
    call,
    derivative,
    number,
    rewritten,
    variable,
    written,
)
from hdverify.symbolic.conversion import Unsupported, from_sympy, shown

MAX_STEPS = 60
MAX_SIZE = 400  # of what is left over

# fmt: off
_KNOWN = {
    "exp(x)": "exp(x)", "sin(x)": "-cos(x)", "cos(x)": "sin(x)", "sinh(x)": "cosh(x)",
    "cosh(x)": "sinh(x)", "tanh(x)": "log(cosh(x))", "sigmoid(x)": "softplus(x)",
    "sin(x)^2": "(x - sin(x)*cos(x))/2", "cos(x)^2": "(x + sin(x)*cos(x))/2",
    "cos(x)^-2": "sin(x)/cos(x)", "cosh(x)^-2": "tanh(x)", "cosh(x)^-1": "2*atan(exp(x))",
}
# fmt: on
_SIMPLER_SLOPE = ("log", "atan", "asin", "Q", "erf", "erfc")

Guess = tuple[Term, Term]  # G, and what it leaves over


class Guesser:
    """For terms in the variable `name`, which with the others can take these `signs`."""

    def __init__(self, name: str, signs: Signs) -> None:
        self._name, self._t, self._signs = name, variable(name), signs
        self._steps = MAX_STEPS

    def antiderivative(self, f: Term) -> Term | None:
        return self._peeled(with_exponentials(f), self._integrated)

    def antidifference(self, f: Term) -> Term | None:
        total = self._peeled(f, self._summed)
        return total and (normal_form(total, self._signs) if total.has("polygamma") else total)

    def _varies(self, term: Term) -> bool:
        return self._name in term.free

    def _peeled(self, f: Term, guess: Callable[[Term], Guess | None]) -> Term | None:
        total = ZERO
        while parts := {g: c for g, c in spread(f, self._varies).items() if not is_zero(c)}:
            self._steps -= 1
            g = max(parts, key=lambda g: (degree(g, self._name), g))
            if self._steps < 0 or f.size > MAX_SIZE or not (found := guess(g) or self._apart(g)):
                return None
            c = factored(parts.pop(g))
            total += c * found[0]
            f = add(c * found[1], *(factored(c) * g for g, c in parts.items()))
        return total

    def _slope(self, term: Term) -> Term:
        return derivative(term, self._name)

    def _integrated(self, g: Term) -> Guess | None:
        if g is ONE:
            return self._t, ZERO
        outers = [(h, u, outer) for h in g.parts("mul") for u, outer in self._outers(h)]
        for h, u, outer in outers:  # substitution
            slope = self._slope(u)
            if not is_zero(slope) and not self._varies(c := factored(g / h / slope)):
                return c * outer, ZERO
        if not (guess := self._by_parts(g, outers) or self._of_a_quadratic(g)):
            return None
        rest = g - with_exponentials(self._slope(guess))
        return guess, ZERO if vanishes(rest, self._signs) else rest

    def _outers(self, h: Term) -> list[tuple[Term, Term]]:
        """Each way to see a factor as a function of some u, with its integral along u."""
        u, k = h.args if h.op == "pow" else (h, ONE)
        if self._varies(k):
            return []
        sizes = (x for x in (u, -u) if self._signs.shows(x, ">="))
        size = next(sizes, call("abs", u))
        found = [(u, call("log", size) if k.value == -1 else u ** (k + 1) / (k + 1))]
        if u.op in FUNCTIONS:
            x = u.args[0]
            found += [(x, written(outer, x)) for f, outer in _KNOWN.items() if written(f, x) is h]
        return found

    def _by_parts(self, g: Term, outers: list[tuple[Term, Term, Term]]) -> Term | None:
        for h in g.parts("mul"):
            base, k = h.powered()
            if base.op in _SIMPLER_SLOPE and k.q == 1 and k > 0:
                other = self._peeled(g / h, self._integrated)
                return other and other * h
        power = self._t ** degree(g, self._name)
        for h, u, outer in outers:
            slope, k = self._slope(u), h.powered()[1]
            fraction = k.q == 1 and k < 0
            if power is not ONE and g is h * power and not self._varies(slope) and not fraction:
                return power * outer / slope
        waves = [h for h in g.parts("mul") if h.op in ("sin", "cos")]
        if len(waves) == 1 and (growth := g / waves[0]).op == "exp":
            a, b = (self._slope(h.args[0]) for h in (growth, waves[0]))
            return growth * (a * waves[0] - self._slope(waves[0])) / (a**2 + b**2)
        return None

    def _of_a_quadratic(self, g: Term) -> Term | None:
        """A power of the variable times exp(q), 1/q or 1/sqrt(q)."""
        n = degree(g, self._name)
        h = g / self._t**n
        if h.op not in ("exp", "pow"):
            return None
        q = h.args[0]
        slope = self._slope(q)
        if self._varies(bend := expanded(self._slope(slope))) or bend is ZERO:
            return None
        vertex = factored(q - slope**2 / (2 * bend))
        if h.op == "exp" and n:
            return g / self._t / bend
        if h.op == "exp" and self._signs.shows(-bend, ">="):
            return call("exp", vertex) * written(
                "-sqrt(2)*sqrt(pi)/sqrt(y)*Q(-x/sqrt(y))", slope, -bend
            )
        width = factored(2 * bend * vertex)
        if h is q**-1 and n < 2 and self._signs.shows(width, ">="):
            return (
                call("log", q) / bend if n else written("2*atan(x/sqrt(y))/sqrt(y)", slope, width)
            )
        if n == 0 and self._signs.shows(-bend, ">") and h is written("1/sqrt(x)", q):
            return written("-asin(x/sqrt(-y))*sqrt(2/z)", slope, width, z=-bend)
        return None

    def _summed(self, g: Term) -> Guess | None:
        n, (base, k) = degree(g, self._name), g.powered()
        if k.q == 1 and -20 < k < 0 and not self._varies(slope := self._slope(base)):
            order = number(-k - 1)
            weight = written("(-1)^x/factorial(x)", order) * slope**k
            return weight * call("polygamma", order, expanded(base / slope)), ZERO
        t, h = self._t, g / self._t**n
        if self._varies(r := factored(ratio(h, self._name))):
            return None
        if r is ONE:
            return g * t / (n + 1), g - h * ((t + 1) ** (n + 1) - t ** (n + 1)) / (n + 1)
        return g / (r - 1), h * (t**n - (t + 1) ** n) * ((r - 1) ** -1 + 1)

    def _apart(self, g: Term) -> Guess | None:
        """Partial fractions, by sympy."""
        powers = [factor.powered() for factor in g.parts("mul")]
        rational = all(k in range(-6, 7) and is_polynomial(base) for base, k in powers)
        if not rational or g.size > 30 or len(g.free) > 3 or min(k for _, k in powers) > 0:
            return None
        try:
            parts = from_sympy(sp.apart(shown(g), shown(self._t)))
        except (Unsupported, sp.polys.polyerrors.BasePolynomialError, NotImplementedError):
            return None
        return None if g in spread(parts, self._varies) else (ZERO, parts)


def with_exponentials(f: Term) -> Term:
    """With each density, and each power of a constant, as an exponential."""

    def spelled(part: Term) -> Term:
        if part.op == "pow" and part.args[1].free and (part.args[0].value or 0) > 0:
            return call("exp", part.args[1] * call("log", part.args[0]))
        return exponential(part)

    return rewritten(f, spelled, into_binders=False)


def degree(product: Term, name: str) -> int:
    """Of its factor that is a positive whole power of the variable."""
    powers = (k for base, k in map(Term.powered, product.parts("mul")) if base is variable(name))
    return next((int(k.p) for k in powers if k.q == 1 and k > 0), 0)
