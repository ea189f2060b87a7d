"""Asymptotic series in a variable x that grows, with a bound on what they leave out.

A scale is a product of powers of x, of its repeated logarithms, and of exponentials of scales
that grow. Exponents and coefficients are terms in the parameters. Each statement about a series
holds for every value of those, though not uniformly.
"""

from collections.abc import Iterable, Sequence
from functools import cache, cmp_to_key, reduce
from typing import NamedTuple, TypeAlias

from hdverify.arithmetic.normal_forms import normal_form
from hdverify.arithmetic.rational_functions import expanded
from hdverify.arithmetic.signs import Signs
from hdverify.language.terms import ONE, ZERO, Term, call

MAX_WORK = 30_000  # parts of coefficients, in all

# Pairs of a base and its exponent. The base k is log taken k times of x, and the base s is exp(s).
Scale: TypeAlias = frozenset[tuple["int | Scale", Term]]
UNIT: Scale = frozenset()


class Unknown(Exception):
    pass


class Series(NamedTuple):
    """The sum of `terms`, each of a smaller scale than the last, and O(`error`), smaller still."""

    terms: tuple[tuple[Scale, Term], ...] = ()
    error: Scale | None = None

    @property
    def size(self) -> Scale | None:
        """A scale that bounds it, unless it is exactly zero."""
        return self.terms[0][0] if self.terms else self.error


def single(base: int | Scale, exponent: Term = ONE) -> Scale:
    return frozenset({(base, exponent)})


def logarithm(base: int | Scale) -> Scale:
    return single(base + 1) if isinstance(base, int) else base


class Expansions:
    """Arithmetic on series of at most `length` terms. `cut` turns true once one had more."""

    def __init__(self, signs: Signs) -> None:
        self.signs, self.length, self.cut, self._work = signs, 1, False, 0
        self.doubts: list[Term] = []  # whose sign was asked in vain
        self.simple = cache(self._simple)
        self.product, self.trend = cache(self._product), cache(self._trend)

    def _simple(self, c: Term) -> Term:
        self._work += c.size
        c = c if c.op == "number" else expanded(normal_form(c, self.signs))
        return ZERO if self.signs.is_known_zero(c) else c

    def side(self, c: Term) -> int | None:
        """The sign of what is nowhere zero."""
        if (signs := self.signs.of(c)) in ({1}, {-1}):
            return min(signs)
        self.doubts.append(c)
        return None

    def _product(self, a: Scale, b: Scale, k: Term = ONE) -> Scale:
        """a b^k."""
        total = dict(a)
        for base, exponent in b:
            both = total.get(base, ZERO) + exponent * k
            total[base] = both if both.has("max", "min") else self.simple(both)  # as its sign shows
        return frozenset(pair for pair in total.items() if pair[1] is not ZERO)

    def _trend(self, a: Scale, b: Scale = UNIT) -> int | None:
        """1 if a / b grows, -1 if it tends to 0, and 0 if it is 1."""
        ratio = dict(self.product(a, b, -ONE))
        for base, exponent in ratio.items():
            others = (other for other in ratio if other != base)
            if all(self._outgrows(base, other) for other in others):
                return self.side(exponent)
        sides = set(map(self.side, ratio.values())) or {0}
        return sides.pop() if len(sides) == 1 else None

    def _outgrows(self, a: int | Scale, b: int | Scale) -> bool:
        if isinstance(a, int) and isinstance(b, int):
            return a < b
        return self.trend(logarithm(a), logarithm(b)) == 1

    def envelope(self, a: Scale | None, b: Scale | None) -> Scale | None:
        """A scale that bounds both."""
        if a is None or b is None:
            return b if a is None else a
        if (trend := self.trend(a, b)) is not None:
            return a if trend > 0 else b
        x, y = dict(a), dict(b)
        most = ((base, call("max", x.get(base, ZERO), y.get(base, ZERO))) for base in {*x, *y})
        return frozenset(pair for pair in most if pair[1] is not ZERO)

    def gathered(self, terms: Iterable[tuple[Scale, Term]], *errors: Scale | None) -> Series:
        total: dict[Scale, Term] = {}
        for scale, c in terms:
            total[scale] = total[scale] + c if scale in total else c
            self._work += 1
        if self._work > MAX_WORK:
            raise Unknown
        error, kept = reduce(self.envelope, errors, None), list[tuple[Scale, Term]]()
        for scale in sorted(total, key=cmp_to_key(lambda a, b: self.trend(b, a) or 0)):
            if error is not None and self.trend(scale, error) in (0, -1):
                continue
            if kept and self.trend(kept[-1][0], scale) == 0:  # the same scale, by a fact
                total[scale] += kept.pop()[1]
            if (c := self.simple(total[scale])) is not ZERO:
                self.cut |= len(kept) == self.length
                if len(kept) == self.length or (kept and self.trend(kept[-1][0], scale) != 1):
                    error = self.envelope(error, scale)
                else:
                    kept.append((scale, c))
        while kept and error is not None and self.trend(kept[-1][0], error) != 1:
            error = self.envelope(error, kept.pop()[0])
        return Series(tuple(kept), error)

    def constant(self, c: Term) -> Series:
        return self.gathered([(UNIT, c)])

    def add(self, *parts: Series) -> Series:
        return self.gathered((t for part in parts for t in part.terms), *(p.error for p in parts))

    def multiply(self, u: Series, v: Series) -> Series:
        pairs = (u.error, v.size), (v.error, u.size)
        errors = (self.product(a, b) for a, b in pairs if a is not None and b is not None)
        terms = ((self.product(a, b), c * d) for a, c in u.terms for b, d in v.terms)
        return self.gathered(terms, *errors)

    def split(self, u: Series) -> tuple[Series, Term, Series]:
        """What grows, the constant and what tends to 0."""
        parts: dict[int | None, list[tuple[Scale, Term]]] = {1: [], 0: [], -1: [], None: []}
        for term in u.terms:
            parts[self.trend(term[0])].append(term)
        if parts[None] or (u.error is not None and self.trend(u.error) != -1):
            raise Unknown
        c = parts[0][0][1] if parts[0] else ZERO
        return Series(tuple(parts[1])), c, Series(tuple(parts[-1]), u.error)

    def factored(self, u: Series) -> tuple[Term, Scale, Series]:
        """c, s and a d that tends to 0, with u = c s (1 + d) and c nowhere zero."""
        if not u.terms or not (self.side(u.terms[0][1]) or self.signs.shows(u.terms[0][1], "!=")):
            raise Unknown
        (scale, c), *rest = u.terms
        inverse = Series(((self.product(UNIT, scale, -ONE), c**-1),))
        return c, scale, self.multiply(Series(tuple(rest), u.error), inverse)

    def taylor(self, coefficients: Sequence[Term], d: Series) -> Series:
        """A smooth function with this Taylor series, at a d that tends to 0."""
        parts, power = [], self.constant(ONE)
        for c in coefficients:
            parts.append(self.multiply(self.constant(c), power))
            power = self.multiply(power, d)
        self.cut = True
        return self.add(*parts, Series((), power.size))
