"""A display in the plain syntax, or an error that shows its two readings."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from hdverify.language.latex.documents import Display, display_of
from hdverify.language.latex.events import condition, unwrapped
from hdverify.language.latex.layout import Piece, pieces, with_cases
from hdverify.language.latex.lexer import Lexer
from hdverify.language.latex.operators import Operators
from hdverify.language.latex.parsing import Relation, parse
from hdverify.language.latex.plain import PRODUCT, SUM, Names, Plain
from hdverify.language.latex.symbols import Doubts
from hdverify.language.latex.tokens import located
from hdverify.language.ranges import Range
from hdverify.language.syntax import MAX_LENGTH, NAME

T = TypeVar("T")
DISPLAY = "display"
_BOUND = re.compile(r"abs\(\w+\)|[-\d./*() ]*(pi|exp\(1\))?[\d./]*")


class Translation(NamedTuple):
    """`places` has one entry for each link of each of the statements."""

    statements: list[str]
    conditions: list[str]
    places: list[str]
    missing: tuple[str, ...] = ()

    def __str__(self) -> str:
        text = "; ".join(self.statements)
        text += f", if {' and '.join(self.conditions)}" if self.conditions else ""
        return text + "".join(f" (the input {name} was not found)" for name in self.missing)


def translate(display: Display, names: Names, about: str = "") -> Translation:
    """`about` is a plain statement in which the word `display` stands for a displayed function."""
    return _only_reading(lambda doubts: _Translator(names, doubts, about).read(display))


def translate_expression(latex: str, random: Sequence[str], others: Sequence[str]) -> str:
    """One side alone, in which a name need not be declared."""
    names = Names(dict.fromkeys(others, Range(None, None)), dict.fromkeys(random, ""))

    def read(doubts: Doubts) -> str:
        if not (symbols := Lexer(names.values, doubts).read(display_of(latex).tokens)):
            raise ValueError("the formula is empty")
        return Operators(names, doubts).single(parse(with_cases(symbols), doubts)).text

    return _only_reading(read)


def _only_reading(read: Callable[[Doubts], T]) -> T:
    first = read(doubts := Doubts())
    if not doubts.found:
        return first
    place, what = doubts.found[0]
    try:
        second = str(read(Doubts(turned=0)))
    except ValueError:
        second = "one that is no formula"
    raise located(
        place, f"{what} has two readings. Write it so that it has one:\n    {first}\n    {second}"
    )


class _Translator:
    def __init__(self, names: Names, doubts: Doubts, about: str) -> None:
        self.names, self.doubts, self.meaning = names, doubts, Operators(names, doubts)
        self.about, self.result = about, Translation([], [], [])

    def read(self, display: Display) -> Translation:
        lexer = Lexer({*self.names.values, *self.names.functions}, self.doubts)
        found = pieces(with_cases(lexer.read(display.tokens)), self.doubts)
        roles, before = "", Relation([], [])  # s for each statement, and c for each condition
        listed: list[Relation] = []  # the x of x, y > 0
        for index, piece in enumerate(found):
            relation, place = self._relation(piece), piece.symbols[0].place
            if self.about and "s" not in roles and not piece.role:
                roles += "s"
                self._state_about(relation, place)
                continue
            if listed and (piece.role == "condition" or "ROW" in piece.breaks):
                raise located(place, "the name before this states nothing")
            if not relation.signs:
                if self.meaning.variable(relation.sides[0]) not in self.names.ranges:
                    raise located(place, "this states nothing: it has no relation")
                listed.append(relation)
            if listed or self._is_condition(piece, relation, roles, found[index + 1 :]):
                roles += "c"
                if self._shares_range(before, relation, piece):
                    self._assume(Relation([before.sides[0], relation.sides[0]], before.signs))
                    self._assume(Relation([before.sides[1], relation.sides[1]], relation.signs))
                listed = listed if self.meaning.variable(relation.sides[0]) else []
                for other in [*listed, relation] if relation.signs else ():
                    self._assume(Relation(other.sides[:1] + relation.sides[1:], relation.signs))
                before, listed = relation, [] if relation.signs else listed
            else:
                roles, before = roles + "s" * (piece.role != "where"), Relation([], [])
                self._state(relation)
            if len(str(self.result)) > MAX_LENGTH:
                raise located(place, f"written out, it has more than {MAX_LENGTH} characters")
        place = display.tokens[0].place if display.tokens else ""
        if not self.result.statements or (listed and not any(piece.role for piece in found)):
            raise located(place, "the display, or a part of it, states nothing")
        if re.search("sc+s", roles):
            raise located(place, "a condition must stand last, where it covers the whole display")
        for place, name in self.meaning.undeclared if not self.doubts.found else ():
            advice = "give it a range in `where`, or define it by `let`"
            raise located(place, f"undeclared name {name!r}: {advice}")
        return self.result._replace(missing=display.missing)

    def _shares_range(self, before: Relation, relation: Relation, piece: Piece) -> bool:
        """0 < x, y < 1 may bound both on both sides."""
        if piece.breaks != ["COMMA"] or len(before.signs) != 1 or len(relation.signs) != 1:
            return False
        low, x, y = (self.meaning.variable(side) for side in (*before.sides, relation.sides[0]))
        ranges, place = self.names.ranges, piece.symbols[0].place
        listed = x in ranges and y in ranges and low not in ranges
        return listed and self.doubts.other_way(place, "a comma between two bounds")

    def _relation(self, piece: Piece) -> Relation:
        """The piece's chain. One in brackets, as in (x > 0), is a condition."""
        symbols = piece.symbols
        items = parse(symbols, self.doubts)
        if (inside := unwrapped(items)) is not items:
            items, piece.role = inside, "condition"
        if items.commas:
            raise located(symbols[0].place, "a bar or a comma stands outside E[...] or P[...]")
        return items.relations[0]

    def _is_condition(
        self, piece: Piece, relation: Relation, roles: str, later: list[Piece]
    ) -> bool:
        names, sign, first = self.names, relation.signs[0].value, relation.sides[0][0].head
        defined = self.meaning.name(first) in {*names.let, *names.functions}
        if defined and sign in ("==", ":=") and piece.role != "condition" and roles[-1:] != "c":
            return False  # where z = ..., which must agree with `let`
        if piece.role in ("condition", "where") or sign == "in":
            return True
        if not roles or ("s" not in roles and ("STOP" in piece.breaks or not later)):
            return False
        sides = [self.meaning.sum(side).text for side in relation.sides]
        varying = [side for side in sides if side in names.ranges or "abs" in side]
        new_row, aligned = "ROW" in piece.breaks, "aligned" in piece.breaks
        bounds = varying and all(s in names.ranges or _BOUND.fullmatch(s) for s in sides)
        bounds = bounds and not (aligned and sign == "==")
        if roles[-1] == "c":
            close = set(piece.breaks) <= {"COMMA"} and not any(p.role == "condition" for p in later)
            if close or (bounds and not new_row):
                return True
        elif piece.role == "and":
            return False
        elif bounds and len(varying) == 1 and not (new_row or aligned):
            return True
        fixed = names.behind(NAME.findall(" ".join(sides))).isdisjoint(names.ranges)
        if not bounds and piece.role != "and" and (new_row or aligned or fixed):
            return False
        what = "a relation that may be a statement or a condition"
        return self.doubts.other_way(piece.symbols[0].place, what)

    def _state_about(self, relation: Relation, place: str) -> None:
        """The function f of f, of t \\mapsto f, or of g(t) = f. An equation has a root."""
        signs, (first, *bracket) = [sign.value for sign in relation.signs], relation.sides[0]
        function = self.meaning.sum(relation.sides[-1])
        named = first.has("NAME") and not first.before and len(bracket) < 2
        named = named and all(f.bracket and not f.before for f in bracket)
        named = named and self.meaning.name(first.head) not in self.names.ranges
        if signs == ["=="] and "unique_root" in self.about:
            left = self.meaning.sum(relation.sides[0])
            function = Plain(f"{left.text} - {function.within(PRODUCT)}", SUM)
        elif signs not in ([], ["mapsto"]) and not (named and signs in (["=="], [":="])):
            forms = r"a function: f, t \mapsto f, or g(t) = f"
            raise located(place, f"with a `statement`, the display is {forms}")
        self.result.statements.append(Plain(self.about).replacing(DISPLAY, function).text)
        self.result.places.append(place)

    def _state(self, relation: Relation) -> None:
        signs = list(relation.signs)
        if self.about:
            raise located(signs[0].place, "with a `statement`, only conditions may follow")
        for index, sign in enumerate(signs):
            if sign.value in (":=", "=:"):
                name = self.meaning.name(relation.sides[index + (sign.value == "=:")][0].head)
                if name not in self.names.let and name not in self.names.functions:
                    raise located(sign.place, f"this defines {name}: define it by `let` as well")
                signs[index] = replace(sign, value="==")
        self.result.statements.append(" ".join(self.meaning.chain(Relation(relation.sides, signs))))
        self.result.places.extend(sign.place for sign in signs)

    def _assume(self, relation: Relation) -> None:
        (first, *_), last = relation.sides[0], relation.sides[-1][-1]
        name = self.meaning.name(first.head)
        if relation.signs[0].value == "in" and last.has("NAME", "Z_bb", "N_bb") and last.simple:
            span = self.names.ranges.get(name)
            counts = last.has("NAME", "Z_bb") or (span and span.low is not None and span.low >= 0)
            if not (span and span.whole and counts):
                raise located(first.head.place, f"declare {name} as integer, with such a range")
        elif (parts := condition(self.meaning, relation))[1:]:
            self.result.conditions.append(" ".join(parts))
