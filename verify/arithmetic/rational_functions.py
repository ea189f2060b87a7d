"""Terms as quotients of polynomials with exact coefficients, in flint.

Each variable, function call and root is an unknown. Powers of one base, and exponentials of
multiples of one term, share theirs. The value stays the same wherever the term is defined.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, reduce

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from hdverify.language.terms import ONE, Term, add, call, mul, number

MAX_TERMS = 20_000  # of a polynomial
MAX_PRODUCTS = 1_000_000  # of coefficients, in one multiplication
MAX_MULTIPLE = 200  # of the unit, among the exponents that share an unknown
MAX_FACTORED = 40, 1500  # the degree and the length of a polynomial that is factored

Quotient = tuple[fmpq_mpoly, fmpq_mpoly]


class TooLarge(ArithmeticError):
    """Multiplying out would take too long, or the term divides by zero everywhere."""


class Field:
    """The rational functions in the unknowns of these terms."""

    def __init__(self, *terms: Term) -> None:
        self._exponents: dict[Term, set[fmpq]] = defaultdict(set)
        self._seen: set[Term] = set()
        for term in terms:
            self._collect(term)
        self._units = {base: _units(base, ks) for base, ks in self._exponents.items()}
        pairs = {(base, unit) for base, units in self._units.items() for unit in units.values()}
        # In this order each relation, which holds only smaller terms, reduces its own unknown.
        self._unknowns = sorted(pairs, key=lambda p: (p[0].size, p[0].op == "cos", *p))[::-1]
        self._ring = fmpq_mpoly_ctx.get(("u", len(self._unknowns) or 1), "lex")
        self._generators = dict(zip(self._unknowns, self._ring.gens(), strict=False))
        self._one = self._ring.constant(1)
        self._quotients: dict[Term, Quotient] = {}
        self.relations: list[fmpq_mpoly] = []
        for (base, unit), generator in reversed(self._generators.items()):
            if relation := _relation(base, unit):
                top, bottom = self.quotient(relation[1])
                self.relations.insert(0, generator ** relation[0] * bottom - top)
        self._quotients.clear()

    def _collect(self, term: Term) -> None:
        if term in self._seen:
            return
        self._seen.add(term)
        if _is_rational_operation(term):
            for argument in term.args:
                self._collect(argument)
            return
        for base, k in _powers(term):
            self._exponents[base].add(k)
            for relation in filter(None, (_relation(base, k), _relation(base, fmpq(1, k.q)))):
                self._collect(relation[1])

    def quotient(self, term: Term) -> Quotient:
        """A numerator, and a monic denominator that is not zero where the term is defined."""
        if term not in self._quotients:
            top, bottom = map(self._reduced, self._of(term))
            if bottom.is_zero() or max(len(top), len(bottom)) > MAX_TERMS:
                raise TooLarge
            common = top.gcd(bottom) * bottom.leading_coefficient()
            self._quotients[term] = top / common, bottom / common
        return self._quotients[term]

    def _of(self, term: Term) -> Quotient:
        if term.op == "number":
            return self._ring.constant(term.data), self._one
        if term.op == "add":
            return reduce(_sum, map(self.quotient, term.args))
        if term.op == "mul":
            return reduce(_product, map(self.quotient, term.args))
        if _is_rational_operation(term):
            return _power(self.quotient(term.args[0]), int(term.args[1].data.p))
        powers = []
        for base, k in _powers(term):
            unit = self._units[base][k]
            powers.append(_power((self._generators[base, unit], self._one), int((k / unit).p)))
        return reduce(_product, powers)

    def numerators(self, *terms: Term) -> list[fmpq_mpoly]:
        """Those of the terms, over a common denominator."""
        quotients = list(map(self.quotient, terms))
        common = reduce(lambda a, b: _times(a, b / a.gcd(b)), (bottom for _, bottom in quotients))
        return [self._reduced(_times(top, common / bottom)) for top, bottom in quotients]

    def _reduced(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        return reduce(lambda rest, relation: rest % relation, self.relations, polynomial)

    @property
    def unknowns(self) -> list[Term]:
        return [base**unit for base, unit in self._unknowns]

    def term(self, polynomial: fmpq_mpoly) -> Term:
        return add(*(c * monomial for monomial, c in self.monomials(polynomial)))

    def monomials(self, polynomial: fmpq_mpoly) -> Iterator[tuple[Term, Term]]:
        for degrees, c in polynomial.terms():
            pairs = zip(self._unknowns, degrees, strict=False)
            yield mul(*(base ** (unit * k) for (base, unit), k in pairs if k)), number(c)


def _is_rational_operation(term: Term) -> bool:
    base, k = term.powered()
    return term.op in ("number", "add", "mul") or (k.q == 1 and base.op == "add")


def _powers(term: Term) -> list[tuple[Term, fmpq]]:
    if term.op != "exp":
        return [term.powered()]
    return [(call("exp", rest), k) for rest, k in term.args[0].coefficients().items()]


def _units(base: Term, exponents: set[fmpq]) -> dict[fmpq, fmpq]:
    """For each exponent, the one that it is a whole multiple of."""
    unit = reduce(fmpq.gcd, exponents, fmpq(0 if base.op == "exp" else 1))
    if max(map(abs, exponents)) <= MAX_MULTIPLE * unit:
        return dict.fromkeys(exponents, unit)
    small = {k for k in exponents if k.q == 1 and abs(k) <= MAX_MULTIPLE}
    return {k: fmpq(1) if k in small else abs(k) for k in exponents}


def _relation(base: Term, unit: fmpq) -> tuple[int, Term] | None:
    """A power of the unknown base^unit, and the simpler term that it equals."""
    q = int(unit.q)
    if q > MAX_MULTIPLE or (abs(unit.p) > MAX_MULTIPLE * q):
        return None
    if q > 1 and (base.op in ("add", "mul", "number") or base.powered()[1] != 1):
        return q, base ** abs(unit.p)
    if base.op == "abs":
        return 2 * q, base.args[0] ** abs(2 * unit.p)
    if base.op == "cos" and unit.q == 1:
        return 2, (ONE - call("sin", *base.args) ** 2) ** abs(unit.p)
    if base.op == "pow" and base.args[0].value == -1 and q == 1:
        return 2, ONE
    return None


def _times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    if len(a) * len(b) > MAX_PRODUCTS:
        raise TooLarge
    return a * b


def _product(x: Quotient, y: Quotient) -> Quotient:
    return _times(x[0], y[0]), _times(x[1], y[1])


def _sum(x: Quotient, y: Quotient) -> Quotient:
    common = x[1].gcd(y[1])
    a, b = y[1] / common, x[1] / common
    return _times(x[0], a) + _times(y[0], b), _times(x[1], a)


def _power(x: Quotient, k: int) -> Quotient:
    if k < 0:
        return _power((x[1], x[0]), -k)
    if k == 1:
        return x
    half = _power(x, k // 2)
    return _product(_product(half, half), x) if k % 2 else _product(half, half)


@lru_cache(maxsize=4096)
def is_zero(term: Term) -> bool:
    """Whether it cancels to nothing. False means only that this was not shown."""
    try:
        return Field(term).quotient(term)[0].is_zero()
    except TooLarge:
        return False


@lru_cache(maxsize=4096)
def expanded(term: Term) -> Term:
    """The term as one fraction, with its numerator multiplied out and spread over the rest."""
    try:
        field = Field(term)
        top, bottom = field.quotient(term)
    except TooLarge:
        return term
    below = field.term(bottom) ** -1
    return add(*(c * monomial * below for monomial, c in field.monomials(top)))


@lru_cache(maxsize=4096)
def factors(term: Term) -> tuple[fmpq, tuple[tuple[Term, int], ...]]:
    """A coefficient, and factors with their whole exponents."""
    try:
        field = Field(term)
        parts = field.quotient(term)
    except TooLarge:
        return fmpq(1), ((term, 1),)
    coefficient, found = fmpq(1), []
    for polynomial, side in zip(parts, (1, -1), strict=True):
        if all(map(int.__le__, (int(polynomial.total_degree()), len(polynomial)), MAX_FACTORED)):
            c, pieces = polynomial.factor()
        else:
            content = polynomial.term_content()
            c, pieces = fmpq(1), [*content.factor()[1], (polynomial / content, 1)]
        coefficient *= c**side
        found += [(field.term(piece), side * int(k)) for piece, k in pieces]
    return coefficient, tuple(found)


def factored(term: Term) -> Term:
    coefficient, found = factors(term)
    return mul(coefficient, *(factor**k for factor, k in found))
