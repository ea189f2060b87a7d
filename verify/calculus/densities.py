"""The mean over one gamma or uniform variable: cut at its kinks, and integrate each piece."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING

from hdverify.arithmetic.normal_forms import normal_form
from hdverify.arithmetic.signs import Signs
from hdverify.calculus.means import OutOfReach
from hdverify.language.dependence import Line, line, separated, spread
from hdverify.language.laws import DENSITIES
from hdverify.language.ranges import Range
from hdverify.language.statements import kinks
from hdverify.language.terms import (
    INFINITY,
    ONE,
    ZERO,
    Term,
    add,
    call,
    derivative,
    mul,
    substituted,
    variable,
    written,
)

if TYPE_CHECKING:
    from hdverify.calculus.averages import Averager

MAX_STEPS = 40  # of a recurrence
_CURVATURES = {"exp": 1, "sinh": 1, "cosh": 1, "sin": -1, "cos": -1}  # f'' / f
_FREE = variable("a free variable")


def products(term: Term, names: Collection[str]) -> dict[Term, Term]:
    """Multiply out what holds these variables, and map each product to its coefficient."""
    return spread(term, lambda part: not part.free.isdisjoint(names), MAX_STEPS)


def rising(shape: Term, p: Term) -> Term:
    """The mean of the power p of a gamma variable."""
    if p.value is None or p.value.q > 1 or abs(p.value) > MAX_STEPS:
        return call("gamma", shape + p) / call("gamma", shape)
    n = int(p.value.p)
    return mul(*(shape + j for j in range(n))) / mul(*(shape + j for j in range(n, 0)))


@dataclass(frozen=True)
class Monomial:
    """x^power log(x)^logs exp(rate x) times the rest."""

    power: Term
    logs: int
    rate: Term
    rest: Term

    @classmethod
    def of(cls, product: Term, name: str) -> "Monomial":
        x, power, logs, rate, rest = variable(name), ZERO, 0, ZERO, ONE
        for factor in product.parts("mul"):
            base, k = factor.args if factor.op == "pow" else (factor, ONE)
            if base is x and name not in k.free:
                power += k
            elif base is call("log", x) and k.value in range(9):
                logs = int(k.data.p)
            elif factor.op == "exp" and (found := line(factor.args[0], name)):
                rate, rest = found.slope, rest * call("exp", found.start)
            else:
                rest *= factor
        return cls(power, logs, rate, rest)


Parts = list[tuple[Monomial, Term]]  # each with its coefficient


@dataclass(frozen=True)
class Piece:
    """From `low` up to `high`, within the support of a gamma variable of this `shape`.

    Without a shape the density is 1. `finite` says that the whole mean is known to be finite.
    """

    work: "Averager"
    name: str
    shape: Term | None
    low: Term
    high: Term
    finite: bool

    def integral(self, body: Term) -> Term:
        work, name = self.work, self.name
        if body is ZERO or self.low is self.high:
            return ZERO
        body = work.solved(body, [name])
        for kink in kinks(body):
            if name in kink.switch.free and (found := line(kink.switch, name)):
                upper, lower = (substituted(body, {kink.term: x}) for x in (kink.above, kink.below))
                return self._cut(found, upper, lower)
        parts = _monomials(work.with_plain_powers(body), name)
        if self.shape is None and (value := _total(self._uniform, parts)):
            return value
        for part, _ in () if self.finite else parts:
            self._require_finite(part)
        if self.shape and (value := _total(self._gamma, parts)):
            return value
        work.require_total(substituted(body, {variable(name): self._inside()}))
        work.note("An integral against the density")
        density = written(DENSITIES["gamma"], variable(name), self.shape) if self.shape else ONE
        return Term("integral", (body * density, self.low, self.high), (name,))

    def _inside(self) -> Term:
        """It runs over this piece, as the variable does over its support."""
        x = variable(self.name)
        if self.high is INFINITY[1]:
            return self.low + x
        return self.low + (self.high - self.low) * (call("tanh", x) if self.shape else x)

    def _cut(self, switch: Line, upper: Term, lower: Term) -> Term:
        """`upper` is the integrand where the switch is positive, and `lower` elsewhere."""
        work, slope = self.work, switch.slope
        work.note("Split at the kink")
        work.require(slope, "!=")
        cut = work.extreme("max", self.low, switch.root)
        cut = cut if self.high is INFINITY[1] else work.extreme("min", cut, self.high)
        left, right = replace(self, high=cut), replace(self, low=cut)
        sides = work.signs(slope) - {0}
        return add(
            *(
                ((1 + side * call("sign", slope)) / 2 if len(sides) > 1 else ONE)
                * (left.integral(before) + right.integral(after))
                for side, before, after in ((1, lower, upper), (-1, upper, lower))
                if side in sides
            )
        )

    def _require_finite(self, part: Monomial) -> None:
        work, shape = self.work, (self.shape or ONE) + part.power
        if not work.is_tame(part.rest) and not self._is_proper(part.rest):
            raise OutOfReach("could not be shown to be finite")
        if self.high is INFINITY[1]:
            work.require(ONE - part.rate, ">")
        if work.signs(shape) != {1}:
            work.require(shape if self.low is ZERO else self.low, ">")

    def _is_proper(self, rest: Term) -> bool:
        """Whether it is a product of powers and logarithms of lines that stay above zero."""
        for factor in rest.parts("mul"):
            base = factor.powered()[0]
            found = line(base.args[0] if base.op in ("log", "pow") else base, self.name)
            constant = base.op != "pow" or self.name not in base.args[1].free
            if not self.work.is_tame(factor):
                if not found or not constant or (base.op == "log" and factor.powered()[1] < 0):
                    return False
                self.work.require(found.start + found.slope * self.low, ">")
                if self.high is INFINITY[1]:
                    self.work.require(found.slope, ">=")
                else:
                    self.work.require(found.start + found.slope * self.high, ">")
        return True

    def _gamma(self, part: Monomial) -> Term | None:
        assert self.shape
        work, shape, rate = self.work, self.shape + part.power, ONE - part.rate
        whole = self.low is ZERO and self.high is INFINITY[1]
        if self.name in part.rest.free or (part.logs and not whole):
            return None
        if not (work.knows(shape, ">") and work.knows(rate, ">")):
            return None
        work.note("Moments of a gamma law" if whole else "The incomplete gamma function")
        if part.logs:
            moment = rising(self.shape, _FREE) / rate ** (self.shape + _FREE)
            return part.rest * _with_logs(moment, part.logs, part.power)
        low, high = (rate * end for end in (self.low, self.high))
        if self.high is INFINITY[1]:
            share = ONE if whole else _tail("gammaincc", shape, low)
        else:
            share = _tail("gammainc", shape, high) - _tail("gammainc", shape, low)
        return part.rest * rising(self.shape, part.power) * rate**-shape * share

    def _uniform(self, part: Monomial) -> Term | None:
        work, name, x = self.work, self.name, variable(self.name)
        work.note("An antiderivative")
        fixed, wave = separated(part.rest * call("exp", part.rate * x), [name])
        if wave is ONE:
            ends = [self._of_power(part, end) for end in (self.high, self.low)]
            return fixed * (ends[0] - ends[1]) if ends[0] and ends[1] else None
        inner = wave.powered()[0] if wave.powered()[0].op == "log" else wave
        found = line(inner.args[0], name) if inner.op in ("log", "pow", *_CURVATURES) else None
        if not found or part.logs or part.power.value not in range(MAX_STEPS):
            return None
        (start, slope), n = found, int(part.power.data.p)
        work.require(slope, "!=")
        if inner.op not in _CURVATURES:  # then the line is the new variable
            low, high = (start + slope * end for end in (self.low, self.high))
            if not (work.knows(low, ">=") and work.knows(high, ">=")):
                return None
            body = ((x - start) / slope) ** n * substituted(wave, {inner.args[0]: x})
            moved = replace(self, low=low, high=high)
            parts = _monomials(body, name)
            plain = not any(name in p.rest.free for p, _ in parts)
            value = _total(moved._uniform, parts) if plain else None
            return value and fixed * value / slope
        total, polynomial = ZERO, x**n
        for _ in range(n + 1):  # by parts
            wave = derivative(wave, name) / (_CURVATURES[inner.op] * slope**2)
            total, polynomial = total + polynomial * wave, -derivative(polynomial, name)
        return fixed * (substituted(total, {x: self.high}) - substituted(total, {x: self.low}))

    def _of_power(self, part: Monomial, end: Term) -> Term | None:
        """An antiderivative of x^power log(x)^logs, at an end."""
        work, above = self.work, part.power + 1
        if not self.finite and not work.knows(above, ">"):
            work.require(above if end is ZERO else end, ">")
        if end is ZERO:
            return ZERO if work.knows(above, ">") else None
        if part.logs or not work.knows(above, ">"):
            work.require(end, "!=")
        if above is ZERO:
            return call("log", end) ** (part.logs + 1) / (part.logs + 1)
        work.require(above, "!=")
        return _with_logs(end ** (_FREE + 1) / (_FREE + 1), part.logs, part.power)


def _monomials(term: Term, name: str) -> Parts:
    return [(Monomial.of(product, name), c) for product, c in products(term, [name]).items()]


def _total(integral: Callable[[Monomial], Term | None], parts: Parts) -> Term | None:
    total = ZERO
    for part, weight in parts:
        if (value := integral(part)) is None:
            return None
        total += weight * value
    return total


def _with_logs(integral: Term, logs: int, power: Term) -> Term:
    """Each derivative in the power of x brings down a factor log(x)."""
    integral = reduce(derivative, [_FREE.data] * logs, integral)
    return substituted(integral, {_FREE: power})


def _tail(name: str, shape: Term, x: Term) -> Term:
    """In elementary functions, for a few degrees of freedom."""
    if x is ZERO:
        return ZERO if name == "gammainc" else ONE
    if shape.value is None or 2 * shape.value not in range(9):
        return call(name, shape, x)
    plain = normal_form(call(name, shape, _FREE), Signs({_FREE.data: Range(ZERO.data, None)}))
    return substituted(plain, {_FREE: x})
