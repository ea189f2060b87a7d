"""What a run of factors means: sums, products, names and the reach of a function."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from hdverify.language.latex.parsing import Factor, Items, Relation
from hdverify.language.latex.plain import ATOM, PRODUCT, SUM, Names, Plain, called
from hdverify.language.latex.symbols import Doubts, Symbol
from hdverify.language.latex.tokens import located
from hdverify.language.latex.vocabulary import LETTERS, OPERATORS
from hdverify.language.syntax import MAX_DEPTH, RELATIONS

Run = deque[Factor]
SIGNS = ("+", "-")

_LETTER_FUNCTIONS = {"phi": "phi", "Phi": "Phi", "Q": "Q", "Phi_bar": "Q", "Gamma": "gamma"}
_LETTER_FUNCTIONS |= {"T": "owens_t"}  # only of two arguments
_INVERSES = {"Phi": "Phiinv(x)", "Q": "-Phiinv(x)"} | {f: f"a{f}(x)" for f in ("sin", "cos", "tan")}
_BRACKETS = {"|": "abs", "floor": "floor", "ceil": "ceil"}
_SHORT = {"epsilon": "eps", "lambda": "lam"}


def template(text: str, x: Plain) -> Plain:
    level = SUM if text.startswith(("-", "1 ")) else PRODUCT if "/" in text else ATOM
    return Plain(text, level).replacing("x", x)


class Expressions:
    """Each method takes what it needs from the front of a run."""

    def __init__(self, names: Names, doubts: Doubts) -> None:
        self.names, self.doubts = names, doubts
        self.bound: list[str] = []
        self.undeclared: list[tuple[str, str]] = []  # each with its place
        self._looks: dict[str, str] = {}
        self._depth = 0

    def operator(self, factor: Factor, rest: Run, leading: bool) -> Plain | None:
        """What binds a variable or takes an event, if this factor is such."""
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
        value = self.operator(factor, rest, leading) or self._function(factor, rest)
        value = value or self.scripted(self._atom(factor), factor)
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

    def _used(self, symbol: Symbol) -> str:
        name = self.name(symbol)
        if (other := self._looks.setdefault(name, symbol.look)) != symbol.look:
            advice = f"{other} and {symbol.look} would both be {name}: declare each, or use one"
            raise located(symbol.place, advice)
        if running := symbol.indices.intersection(self.bound):
            raise located(symbol.place, f"{name} is one name, and cannot vary with {min(running)}")
        return name

    def is_value(self, name: str) -> bool:
        return name in self.bound or name in self.names.values

    def _atom(self, factor: Factor) -> Plain:
        head = factor.head
        if head.kind == "NUMBER":
            return Plain(head.value)
        if head.kind == "NAME":
            if head.look == r"\mathrm e" or (head.value == "e" and not self.is_value("e")):
                return Plain("exp(1)")
            name = "inf" if head.value == "infty" else self._used(head)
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

    def _function(self, factor: Factor, rest: Run) -> Plain | None:
        """A function with its argument, if this factor is one."""
        head, following = factor.head, rest[0] if rest and not rest[0].before else None
        if head.kind == "WORD":
            if not following:
                raise located(head.place, f"{head.value} lacks its argument")
            return self._applied(head.value, factor, rest)
        if not (head.kind == "NAME" and following and following.bracket):
            return None
        name, inside = self.name(head), following.bracket
        stem = self.name(replace(head, value=head.value.replace("_prime", "")))
        standard = _LETTER_FUNCTIONS.keys() - ({"T"} if not inside.commas else set())
        if name in self.names.functions or (stem in standard and not self.is_value(name)):
            name = self._used(head)
            return self._applied(self._standing_for(name, head.place), factor, rest)
        if stem in self.names.functions and not self.is_value(name):
            return self._applied(name, factor, rest)
        if (name in standard or following.has("OPEN", "(")) and self._may_take(name, following):
            what = f"{name} before a bracket"
            what += "" if self.is_value(name) else ", with no declaration,"
            if self.doubts.other_way(head.place, what) or inside.commas:
                value = called(name, *self.arguments(rest.popleft()))
                return self.scripted(self.scripted(value, following), factor)
        return None

    def _standing_for(self, name: str, place: str) -> str:
        """The plain name of a function, unless `let` has given that to another."""
        plain = name if name in self.names.functions else _LETTER_FUNCTIONS.get(name, name)
        if plain != name and plain in self.names.functions:
            raise located(place, f"`let` has taken the name {plain}, so define {name} there too")
        return plain

    def _may_take(self, name: str, bracket: Factor) -> bool:
        """Whether a name could be a function of the bracket, as well as its coefficient."""
        run = bracket.inside[0].run
        if name in _LETTER_FUNCTIONS.keys() - {"T"} or not (
            self.is_value(name) or name in ("e", "pi")
        ):
            return True
        if bracket.scripts.keys() & {"+", "-", "!"} or name in map(self.name, bracket.names):
            return False
        if name in self.names.let:
            used = self.names.behind([name])
            return not used.isdisjoint(map(self.name, bracket.names)) or len(run) < 2
        minus_one = len(run) == 1 and run[0].before and run[0].has("NUMBER")
        return len(run) < 2 and all(factor.simple for factor in run) and not minus_one

    def arguments(self, bracket: Factor) -> list[Plain]:
        self.require_closed(bracket)
        relations, commas = bracket.inside[0]
        if set(commas) - {",", ";"}:
            raise located(bracket.head.place, "a function takes its arguments between commas")
        return [self.single(Items([relation], [])) for relation in relations]

    def _applied(self, name: str, function: Factor, rest: Run) -> Plain:
        place, scripts, bracket = function.head.place, dict(function.scripts), rest[0]
        base = self.single(scripts.pop("_")) if name == "log" and "_" in scripts else None
        power = self.single(scripts["^"]).text if "^" in scripts else ""
        form = OPERATORS.get(name, "")
        if power and (run := scripts["^"].run)[0].bracket and not run[1:]:
            raise located(place, f"^{{({power})}} may be a derivative of {name}")
        if power == "-1" and name in _INVERSES and name not in self.names.functions:
            form = _INVERSES[name]
            del scripts["^"]
        elif power[:1] == "-" and self.doubts.other_way(place, f"a negative power of {name}"):
            form = f"inverse_of_{name}(x)"
            del scripts["^"]

        def apply(*arguments: Plain) -> Plain:
            if form and len(arguments) > 1:
                raise located(place, f"{name} takes one argument")
            value = template(form, *arguments) if form else self._call(name, place, *arguments)
            value = value.over(called("log", base)) if base else value
            return self.scripted(value, replace(function, scripts=scripts))

        if not bracket.bracket:
            return apply(self._bare_argument(name, rest))
        arguments = self.arguments(rest.popleft())
        if name in OPERATORS and bracket.scripts:
            if self.doubts.other_way(place, f"a power or mark after the bracket of {name}"):
                return apply(self.scripted(arguments[0], bracket))
        elif name in ("log", "ln") and rest and rest[0].has("OPEN", "("):
            apart = rest[0].before or rest[0].head.spaced
            if not apart and self.doubts.other_way(place, f"the reach of {name}"):
                return apply(arguments[0].times(self.factor(rest)))
        return self.scripted(apply(*arguments), bracket)

    def _call(self, name: str, place: str, *arguments: Plain) -> Plain:
        stem, *primes = name.split("_prime")
        if primes and name not in self.names.functions:
            at = arguments[0].text
            if arguments[1:] or not self.is_value(at) or at in self.names.behind([stem]):
                raise located(place, f"a derivative is read only at a variable: define {name}(t)")
            value = self._call(self._standing_for(stem, place), place, *arguments)
            order = [Plain(str(len(primes)))] if primes[1:] else []
            return called("diff", value, *arguments, *order)
        if name == "gamma" and self.is_value(name):
            return called("factorial", Plain(f"{arguments[0].text} - 1"))
        return called(name, *arguments)

    def _bare_argument(self, name: str, rest: Run) -> Plain:
        """One factor, or a coefficient and a letter, as in \\sin 2\\pi x."""
        place, first = rest[0].head.place, rest[0]
        argument = self.operand(rest)
        while rest and not rest[0].before and rest[0].has("NAME") and not rest[0].head.spaced:
            calls = len(rest) > 1 and rest[1].bracket and not rest[1].before
            if calls or rest[0].head.value == "e" or not _COEFFICIENT.fullmatch(argument.text):
                break
            argument = argument.times(self.factor(rest))
        if not rest or rest[0].before not in ("", "/") or rest[0].has("WORD"):
            return argument
        divides = rest[0].before == "/"
        if divides and first.simple and rest[0].head.value == argument.text:
            return argument  # \log n / n
        inverts = divides and argument.text == "1" and name in ("log", "ln")
        if not (inverts or self.doubts.other_way(place, f"the reach of {name}")):
            return argument
        argument = (argument.over if divides else argument.times)(self.factor(rest))
        if inverts and rest and rest[0].before in ("", "/"):
            raise located(place, f"put the argument of {name} in brackets")
        return argument


_COEFFICIENT = re.compile(r"[\d.]+|([\d.]+\*)?pi")
