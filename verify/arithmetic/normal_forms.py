"""One spelling for each function, so that an identity cancels as a rational function.

Every rewriting keeps the value wherever the term is defined. Where one needs a sign, `Signs`
must show it.
"""

from collections import defaultdict

from flint import fmpq, fmpq_mat, fmpz

from hdverify.arithmetic.rational_functions import Field, TooLarge, expanded, factors, is_zero
from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS
from hdverify.language.terms import ONE, PI, ZERO, Term, add, call, mul, number, rewritten, written

MAX_STEPS = 64  # of a recurrence, such as that from sin(x) to sin(64 x)
_SINES = {0: "0", 2: "1/2", 3: "sqrt(2)/2", 4: "sqrt(3)/2", 6: "1"}  # at twelfths of pi


def normal_form(term: Term, signs: Signs) -> Term:
    speller = _Speller(signs)
    try:
        result = speller.spell(term)
        return speller.spell(term) if speller.angles else result  # now with the angles' units
    except TooLarge:
        return term


def vanishes(term: Term, signs: Signs) -> bool:
    """Whether the term is zero wherever it is defined. False means only that this was not shown."""
    return is_zero(term) or is_zero(normal_form(term, signs))


class _Speller:
    """It remembers the arguments met so far, to know them again in any disguise."""

    def __init__(self, signs: Signs) -> None:
        self.signs = signs
        self.angles: dict[Term, fmpq] = {}
        self._calls: dict[str, dict[tuple[Term, ...], Term]] = {}
        self._basis: list[Term] = []

    def spell(self, term: Term) -> Term:
        return rewritten(term, self._spelled, into_binders=False)

    def _spelled(self, term: Term) -> Term:
        """The spelling of a term whose arguments have theirs."""
        if term.op == "pow":
            return self._power(*term.args)
        if term.op not in FUNCTIONS or not term.args:
            return term
        x = term.args[0]
        if meaning := FUNCTIONS[term.op].meaning:
            return self.spell(written(meaning, *term.args))
        match term.op:
            case "exp":
                return self._exp(x)
            case "log":
                return add(*(k * _log(f) for f, k in self._magnitudes(x, signed=True)))
            case "abs":
                return mul(*(f**k for f, k in self._magnitudes(x, signed=False, primes=False)))
            case "sin" | "cos":
                return self._sine_and_cosine(x)[term.op == "cos"]
            case "sign" if len(signs := self.signs.of(x)) == 1:
                return number(min(signs))
            case "floor" if self.signs.is_whole(expanded(x)):
                return x
            case "gammaincc" if (lower := self._incomplete_gamma(*term.args)) is not None:
                return self.spell(lower)
            case "binomial" if (quotient := self._binomial(*term.args)) is not None:
                return self.spell(quotient)
        return self._call(term.op, *map(expanded, term.args))

    def _incomplete_gamma(self, a: Term, x: Term) -> Term | None:
        """By the recurrence in its shape, down to exp or Q."""
        if a in (ONE / 2, ONE):
            return written("exp(-x)" if a is ONE else "2*Q(sqrt(2*x))", x)
        if 1 <= a.coefficients().get(ONE, 0) <= MAX_STEPS // 2 and self.signs.shows(a - 1, ">"):
            return written("gammaincc(x - 1, y) + y^(x - 1)*exp(-y)/gamma(x)", a, x)
        return None

    def _binomial(self, n: Term, k: Term) -> Term | None:
        for j in (k.value, expanded(n - k).value):
            if j is not None and j.q == 1 and j <= MAX_STEPS:
                return mul(int(j >= 0), *((n - i) / (i + 1) for i in range(int(j.p))))
        if self.signs.shows(k + 1, ">") and self.signs.shows(n - k + 1, ">"):
            return written("factorial(x)/(factorial(y)*factorial(x - y))", n, k)
        pole = any(self.signs.is_whole(j) and self.signs.shows(-j, ">") for j in (k, n - k))
        return ZERO if pole else None

    def _magnitudes(self, x: Term, *, signed: bool, primes: bool = True) -> list[tuple[Term, int]]:
        """Terms that are not negative, with the exponents that make their product |x|.

        If x is `signed`, as a radicand is, the factors of unknown sign may stay together.
        """
        coefficient, found = factors(x)
        if not coefficient:
            return [(ZERO, 1)]
        magnitudes = _primes(abs(coefficient)) if primes else [(number(abs(coefficient)), 1)]
        side, unsure = 1 if coefficient > 0 else -1, []
        for factor, k in found:
            signs = self.signs.of(factor)
            if {-1, 1} <= signs and k % 2:
                unsure.append((factor, k))
                continue
            signed &= 0 not in signs or k < 0
            side *= -1 if -1 in signs and k % 2 else 1
            size = call("abs", factor) if {-1, 1} <= signs else -factor if -1 in signs else factor
            magnitudes.append((size, k))
        if signed and unsure:
            magnitudes.append((expanded(mul(side, *(factor for factor, _ in unsure))), 1))
            unsure = [(factor, k - 1) for factor, k in unsure if k != 1]
        return magnitudes + [(call("abs", factor), k) for factor, k in unsure]

    def _power(self, x: Term, y: Term) -> Term:
        y = expanded(y)
        if y.value is not None and y.value.q == 1:
            return x**y
        if y.value is None and self.signs.shows(x, ">"):
            return self._exp(y * self._spelled(call("log", x)))
        if y.value is not None or self.signs.shows(x, ">="):
            return mul(*(self._split(f, k * y) for f, k in self._magnitudes(x, signed=True)))
        parts = y.coefficients().items()
        if self.signs.shows(-x, ">") and all(k.q == 1 and self.signs.is_whole(t) for t, k in parts):
            return mul(*(number(-1) ** t for t, k in parts if k.p % 2), self._power(-x, y))
        return self._split(expanded(x), y)

    def _split(self, x: Term, y: Term) -> Term:
        """x^(a + b) = x^a x^b, where each of these is defined."""
        if y.value is None and self.signs.shows(x, ">"):
            return self._exp(y * self._spelled(call("log", x)))
        parts = y.coefficients()
        whole = all(self.signs.is_whole(t) and k.q == 1 for t, k in parts.items())
        finite = self.signs.shows(x, "!=") or all(
            self.signs.shows(t, ">=") and k > 0 for t, k in parts.items()
        )
        if finite and (whole or self.signs.shows(x, ">=")) and x.value != -1:
            return mul(*((x**t) ** k for t, k in parts.items()))
        return x**y

    def _exp(self, x: Term) -> Term:
        for logarithm in (f for f in x.parts("mul") if f.op == "log"):
            self._combination(logarithm)  # so that x^(p/(p - 1)) is x times x^(1/(p - 1))
        parts = self._in_basis(x).items()
        return mul(*(t.args[0] ** k if t.op == "log" else call("exp", k * t) for t, k in parts))

    def _in_basis(self, x: Term) -> dict[Term, fmpq]:
        """x as a rational combination of terms that are independent over the rationals."""
        total: dict[Term, fmpq] = defaultdict(fmpq)
        for part, k in expanded(x).coefficients().items():
            for term, c in self._combination(part).items():
                total[term] += k * c
        return {term: k for term, k in total.items() if k}

    def _combination(self, part: Term) -> dict[Term, fmpq]:
        basis = self._basis
        if part in basis:
            return {part: fmpq(1)}
        if any(f.powered()[1] < 0 for term in (*basis, part) for f in term.parts("mul")):
            field = Field(*basis, part)
            columns = [p.to_dict() for p in field.numerators(*basis, part)]
            rows = [[c.get(m, 0) for c in columns] for m in sorted(set().union(*columns))]
            reduced, rank = fmpq_mat(rows).rref()
            if rank == len(basis) and all(reduced[i, i] == 1 for i in range(rank)):
                return {term: reduced[i, rank] for i, term in enumerate(basis)}
        basis.append(part)
        return {part: fmpq(1)}

    def _sine_and_cosine(self, x: Term) -> tuple[Term, Term]:
        """By the addition theorems, from those of one unit for each independent angle."""
        sine, cosine = ZERO, ONE
        for term, k in self._in_basis(x).items():
            if term is PI and (12 * k).q == 1 and (exact := _at_twelfths(int((12 * k).p))):
                (s, c), steps = exact, 1
            else:
                unit = self.angles[term] = k.gcd(self.angles.get(term, k))
                unit = unit if abs(k) <= MAX_STEPS * unit else abs(k)
                s, c = call("sin", unit * term) * (k / abs(k)), call("cos", unit * term)
                steps = int(abs(k / unit).p)
            for _ in range(steps):
                sine, cosine = expanded(sine * c + cosine * s), expanded(cosine * c - sine * s)
        return sine, cosine

    def _met(self, name: str) -> dict[tuple[Term, ...], Term]:
        if name not in self._calls:
            known = FUNCTIONS[name].known.items()
            self._calls[name] = {tuple(map(written, at.split(","))): written(y) for at, y in known}
        return self._calls[name]

    def _call(self, name: str, *arguments: Term) -> Term:
        function, x, met = FUNCTIONS[name], arguments[-1], self._met(name)
        for (*others, earlier), value in met.items():
            if not all(is_zero(a - b) for a, b in zip(arguments, others, strict=False)):
                continue
            if is_zero(x - earlier):
                return value
            if function.mirror and is_zero(x + earlier):
                return written(function.mirror.replace(f"{name}(x)", "f"), earlier, f=value)
            k = expanded(x - earlier).value if function.ratio or function.difference else None
            if k is not None and k.q == 1 and abs(k) <= MAX_STEPS:
                low, way = (earlier, 1) if k > 0 else (x, -1)
                step = function.ratio or function.difference
                steps = [written(step, *[*others, low + j]) for j in range(abs(int(k.p)))]
                return value * mul(*steps) ** way if function.ratio else value + way * add(*steps)
        if name == "Q" and self.signs.of(x) == {-1} != self.signs.of(-x):  # by the small tail
            return ONE - self._call(name, -x)
        value = met[arguments] = call(name, *arguments)
        for pair in function.implies.items():
            other, its_value = (written(text, *arguments, f=value) for text in pair)
            if other.op in FUNCTIONS:
                self._met(other.op).setdefault(other.args, its_value)
        return value


def _log(x: Term) -> Term:
    """Of a positive unknown or an irreducible polynomial."""
    base, k = x.powered()
    return x.args[0] if x.op == "exp" else k * call("log", base) if k.q > 1 else call("log", x)


def _at_twelfths(k: int) -> tuple[Term, Term] | None:
    """The sine and cosine of k pi / 12, if they are simple."""
    if k % 6 in (1, 5):
        return None
    sine, cosine = (
        written(_SINES[min(j % 12, -j % 12)]) * (1 if j % 24 < 12 else -1) for j in (k, k + 6)
    )
    return sine, cosine


def _primes(x: fmpq) -> list[tuple[Term, int]]:
    """Its factors, which are primes as far as a short search finds them."""
    parts = ((n, side) for n, side in ((x.p, 1), (x.q, -1)) if n != 1)
    return [
        (number(fmpq(p)), side * int(k))
        for n, side in parts
        for p, k in (fmpz.factor(n) if n.bit_length() <= 64 else n.factor(trial_limit=1000))
    ]
