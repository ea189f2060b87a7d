"""What a run of factors means: sums, products, names and scripts."""

import re
from collections import deque
from collections.abc import Callable, Iterable

from hdverify.language.latex.parsing import Factor, Items, Relation
from hdverify.language.latex.plain import ATOM, PRODUCT, SUM, Names, Plain, called
from hdverify.language.latex.symbols import Doubts, Symbol
from hdverify.language.latex.tokens import located
from hdverify.language.latex.vocabulary import LETTERS
from hdverify.language.syntax import MAX_DEPTH, RELATIONS

Run = deque[Factor]
SIGNS = ("+", "-")

_BRACKETS = {"|": "abs", "floor": "floor", "ceil": "ceil"}
_SHORT = {"epsilon": "eps", "lambda": "lam"}


def template(text: str, x: Plain) -> Plain:
    level = SUM if text.startswith(("-", "1 ")) else PRODUCT if "/" in text else ATOM
    return Plain(text, level).replacing("x", x)


def take(rest: Run, stops: Callable[[Factor], bool]) -> list[Factor]:
    """The first factor, and those after it up to one that `stops`."""
    taken: list[Factor] = []
    while rest and not (taken and stops(rest[0])):
        taken.append(rest.popleft())
    return taken


class Expressions:
    """Each method takes what it needs from the front of a run."""

    def __init__(self, names: Names, doubts: Doubts) -> None:
        self.names, self.doubts = names, doubts
        self.bound: list[str] = []
        self.undeclared: list[tuple[str, str]] = []  # each with its place
        self._looks: dict[str, str] = {}
        self._depth = 0

    def operator(self, factor: Factor, rest: Run, leading: bool) -> Plain | None:
        """A function or another operator with its operand, if this factor is one."""
        raise NotImplementedError

    def operand(self, rest: Run) -> Plain:
        """A divisor or a bare argument, to which it matters where the factor ends."""
        raise NotImplementedError

    def chain(self, relation: Relation) -> list[str]:
        """Its sides, with the signs between them."""
        parts = [self.sum(relation.sides[0]).text]
        for sign, side in zip(relation.signs, relation.sides[1:], strict=True):
            if sign.value not in RELATIONS:
                raise located(sign.place, f"the relation {sign.value!r} cannot stand here")
            if side is not relation.sides[-1] and any(f.before in ("min", "max") for f in side):
                advice = r"write \text{and} or \text{or}, or put brackets around it"
                raise located(sign.place, rf"\wedge or \vee may join two relations: {advice}")
            parts += [sign.value, self.sum(side).text]
        return parts

    def single(self, items: Items) -> Plain:
        if not items.run:
            place = items.relations[0].sides[0][0].head.place
            raise located(place, "a list or a relation stands where a number should")
        return self.sum(items.run)

    def sum(self, factors: Iterable[Factor]) -> Plain:
        rest, text = deque(factors), ""
        while rest:
            sign = rest[0].before
            if sign not in ("", *SIGNS):
                raise located(rest[0].head.place, f"an operand is missing before {sign}")
            term = self.term(rest, leading=sign != "-")
            if not text and sign != "-" and not rest:
                return term
            text += (f" {sign} " if text else sign.strip("+")) + term.within(PRODUCT)
        return Plain(text, SUM)

    def term(self, rest: Run, *, leading: bool = False) -> Plain:
        last, count = rest[0], 1
        alone, term = not last.before, self.factor(rest, leading=leading)
        while rest and (operator := rest[0].before) not in SIGNS:
            place, digits, last = rest[0].head.place, last.has("NUMBER") and last.simple, rest[0]
            if not operator and last.has("NUMBER") and (digits or last.simple):
                raise located(place, rf"write \cdot before the number {rest[0].head.value:.20}")
            mixed = not operator and term.text.isdigit() and rest[0].has("PAIR", "/")
            other, count = (self.operand if operator == "/" else self.factor)(rest), count + 1
            if operator in ("max", "min"):
                if count > 2 or not alone or (rest and rest[0].before != operator):
                    raise located(place, r"put brackets around \vee or \wedge, and each operand")
                term, count = called(operator, term, other), 1
            elif operator == "/":
                joined = rest and not rest[0].before
                if joined and self.doubts.other_way(place, "a product after /"):
                    other = other.times(self.term(rest))
                term = term.over(other)
            elif mixed and re.fullmatch(r"\d+/\d+", other.text):
                added = self.doubts.other_way(place, "a number before a fraction")
                term = Plain(f"{term.text} + {other.text}", SUM) if added else term.times(other)
            else:
                term = term.times(other)
        return term

    def factor(self, rest: Run, *, leading: bool = False) -> Plain:
        factor, self._depth = rest.popleft(), self._depth + 1
        if self._depth > MAX_DEPTH:
            raise located(factor.head.place, f"the formula is nested more than {MAX_DEPTH} deep")
        value = self.operator(factor, rest, leading) or self.scripted(self._atom(factor), factor)
        self._depth -= 1
        return value

    def name(self, symbol: Symbol) -> str:
        """The plain spelling, which is a declared one if any fits."""
        known = {*self.names.values, *self.names.functions, *self.bound}
        usual = re.sub("^var(?=phi|epsilon|theta|rho|kappa)", "", symbol.value)
        stem, joined = usual.partition("_")[0], usual.replace("_", "")
        options = [symbol.value, usual, usual.replace(stem, _SHORT.get(stem, stem), 1)]
        options += [joined] * (joined not in LETTERS)
        return next((option for option in options if option in known), usual)

    def used(self, symbol: Symbol) -> str:
        name = self.name(symbol)
        if (other := self._looks.setdefault(name, symbol.look)) != symbol.look:
            advice = f"{other} and {symbol.look} would both be {name}: declare each, or use one"
            raise located(symbol.place, advice)
        if running := symbol.indices.intersection(self.bound):
            raise located(symbol.place, f"{name} is one name, and cannot vary with {min(running)}")
        return name

    def is_value(self, name: str) -> bool:
        return name in self.bound or name in self.names.values

    def variable(self, run: list[Factor]) -> str:
        alone = len(run) == 1 and run[0].has("NAME") and run[0].simple and not run[0].before
        return self.name(run[0].head) if alone and run[0].head.value != "infty" else ""

    def mentions(self, factors: Iterable[Factor], name: str) -> bool:
        return name in self.names.behind([self.name(s) for factor in factors for s in factor.names])

    def require_end(self, operator: Factor, last: Factor, names: Iterable[str]) -> None:
        """In log E e^X / t, the last factor may be outside the mean, and so the logarithm."""
        if not any(self.mentions([last], name) for name in names):
            advice = "put brackets around it, or move its last factor to the front"
            word = "the derivative" if operator.has("PAIR") else operator.head.value
            raise located(operator.head.place, f"the reach of {word} is open: {advice}")

    def binding(self, name: str, body: Iterable[Factor], place: str) -> Plain:
        if not (body := list(body)):
            raise located(place, "an operator lacks its operand")
        self.bound.append(name)
        value = self.sum(body)
        self.bound.pop()
        return value

    def _atom(self, factor: Factor) -> Plain:
        head = factor.head
        if head.kind == "NUMBER":
            return Plain(head.value)
        if head.kind == "NAME":
            if head.look == r"\mathrm e" or (head.value == "e" and not self.is_value("e")):
                return Plain("exp(1)")
            name = "inf" if head.value == "infty" else self.used(head)
            if not self.is_value(name) and name not in ("pi", "inf"):
                self.undeclared.append((head.place, name))
            return Plain(name)
        first, *second = map(self.single, factor.inside)
        if head.kind == "OPEN":
            self.require_closed(factor)
            if head.value == "{" and re.fullmatch(r"\w+", first.text) and "+" not in factor.scripts:
                raise located(head.place, "braces around one name may be its fractional part")
            return called(_BRACKETS[head.value], first) if head.value in _BRACKETS else first
        if head.value == "/":
            return first.over(second[0])
        if head.value == "C":
            return called("binomial", first, *second)
        root = second[0].to_the(Plain("1").over(first))
        return called("sqrt", *second) if first.text == "2" else root

    def require_closed(self, bracket: Factor) -> None:
        if bracket.closer != bracket.head.value:
            raise located(bracket.head.place, "a bracket is closed by one of another kind")

    def scripted(self, value: Plain, factor: Factor) -> Plain:
        """The value with the factor's power and marks. A part is taken before a power."""
        scripts, place = factor.scripts, factor.head.place
        for mark in sorted(scripts, key=lambda mark: mark not in SIGNS):
            if mark == "^":
                power, run = self.single(scripts[mark]), scripts[mark].run
                if len(run) == 1 and run[0].bracket and re.fullmatch(r"\w+", power.text):
                    raise located(place, f"^{{({power.text})}} may be a derivative or an index")
                value = called("exp", power) if value.text == "exp(1)" else value.to_the(power)
            elif mark in ("+", "!"):
                value = called("pos" if mark == "+" else "factorial", value)
            elif mark == "-" and "negative_part" in self.names.functions:
                value = called("negative_part", value)
            elif mark == "-":
                square = "^" in scripts and [f.head.value for f in scripts["^"].run] == ["2"]
                what = 'a negative part, unless `let` defines "negative_part(t)",'
                turned = not square and self.doubts.other_way(place, what)
                value = template("-neg(x)" if turned else "neg(x)", value)
            else:
                raise located(place, f"{value.text:.40} cannot take a subscript or a prime")
        return value

    def arguments(self, bracket: Factor) -> list[Plain]:
        self.require_closed(bracket)
        if set(bracket.inside[0].commas) - {",", ";"}:
            raise located(bracket.head.place, "a function takes its arguments between commas")
        return list(map(self.single, bracket.inside[0].parts))
