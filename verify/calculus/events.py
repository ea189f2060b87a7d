"""Solving inequalities for the random variables, so that each kink lies along a linear form."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from hdverify.arithmetic.rational_functions import expanded, factors
from hdverify.language.dependence import inverse, is_polynomial, line, separated
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import kinks
from hdverify.language.terms import (
    ONE,
    ZERO,
    Term,
    call,
    derivative,
    mul,
    number,
    rewritten,
    substituted,
    variable,
)

MAX_STEPS = 150


@dataclass
class Solver:
    """Rewrites the kinks in `names`. Each step is exact wherever all given to `nonzero` are."""

    names: Collection[str]
    signs: Callable[[Term], frozenset[int]]
    nonzero: Callable[[Term], None]
    steps: int = 0

    def solved(self, body: Term) -> Term:
        return rewritten(body, self._kink, into_binders=False)

    def _kink(self, term: Term) -> Term:
        if term.free.isdisjoint(self.names) or term.op not in ("abs", "sign", "max", "min"):
            return term
        _, switch, above, below, jumps = kinks(term)[-1]
        signs = self.signs(switch)
        if jumps:
            return self.sign(switch)
        if not {-1, 1} <= signs:
            return below if -1 in signs else above
        if kinks(switch) or (side := self.sign(switch)) is call("sign", switch):
            return term
        return above * ((1 + side) / 2) + below * ((ONE - side) / 2)

    def sign(self, gap: Term) -> Term:
        if len(signs := self.signs(gap)) == 1:
            return number(min(signs))
        self.steps += 1
        if self._is_affine(gap) or self.steps > MAX_STEPS:
            return call("sign", gap)
        base, k = gap.powered()
        if gap.op == "mul":
            return mul(*map(self.sign, gap.args))
        if k != 1:
            return self.sign(base) ** (2 if k.q == 1 and k.p % 2 == 0 else 1)
        parts: dict[Term, Term] = {}
        for term in gap.parts("add"):
            weight, part = separated(term, self.names)
            parts[part] = parts.get(part, ZERO) + weight
        level = -parts.pop(ONE, ZERO)
        if len(parts) == 1:
            ((part, weight),) = parts.items()
            if (side := self._compared(part, level / weight)) is not None:
                self.nonzero(weight)
                return self.sign(weight) * side
        coefficient, found = factors(gap)
        random = [j for factor, j in found if not factor.free.isdisjoint(self.names)]
        if len(random) > 1 or any(j != 1 for j in random):
            return mul(self.sign(number(coefficient)), *(self.sign(f**j) for f, j in found))
        return self._by_square(gap)

    def _is_affine(self, gap: Term) -> bool:
        lines = (line(gap, name) for name in self.names)
        return all(found and found.slope.free.isdisjoint(self.names) for found in lines)

    def _compared(self, part: Term, y: Term) -> Term | None:
        """The sign of part - y."""
        if part.op == "add":
            return self.sign(part - y)
        if part.op in ("abs", "max", "min"):
            sides = (part.args[0], -part.args[0]) if part.op == "abs" else part.args
            return call("min" if part.op == "min" else "max", *(self.sign(x - y) for x in sides))
        if part.op == "pow":
            x, k = part.args
            whole = k.value is not None and k.value.q == 1
            if not k.free.isdisjoint(self.names) or self.signs(k) != {1}:
                return None
            if k.value is None and -1 in self.signs(x):
                return None
            root = y ** (ONE / k)
            if -1 in self.signs(y):
                root = self.sign(y) * call("abs", y) ** (ONE / k)
            even = whole and k.data.p % 2 == 0 and -1 in self.signs(x)
            return self.sign((call("abs", x) if even else x) - root)
        if part.op == "exp":
            if 1 not in self.signs(y):
                return ONE
            self.nonzero(y)
            if -1 not in self.signs(y):
                return self.sign(part.args[0] - (y.args[0] if y.op == "exp" else call("log", y)))
            side = self.sign(part.args[0] - call("log", call("abs", y)))
            return call("max", side, -call("sign", y))
        if part.op in FUNCTIONS and FUNCTIONS[part.op].inverse:
            x, margins = inverse(part.op, y)
            if not any(-1 in self.signs(margin) for margin in margins):
                for margin in margins:
                    self.nonzero(margin)
                way = 1 if FUNCTIONS[part.op].shape == "rises" else -1
                return way * self.sign(part.args[0] - x)
        return None

    def _by_square(self, gap: Term) -> Term:
        """The sign of a quadratic in one variable, by completing the square."""
        (name, *others), polynomial = gap.free.intersection(self.names), expanded(gap)
        plain = not others and is_polynomial(polynomial, name)
        slope = line(derivative(polynomial, name), name) if plain else None
        if not slope:
            return call("sign", gap)
        (b, a), c = slope, substituted(polynomial, {variable(name): ZERO})
        if a is ZERO:
            return call("sign", polynomial)
        self.nonzero(a)
        return self.sign(a) * self.sign((variable(name) + b / a) ** 2 - (b * b - 2 * a * c) / a**2)
