"""From symbols to the tree of grammar.lark."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import resources
from typing import Any, NamedTuple

import lark

from hdverify.language.latex.symbols import Doubts, Symbol
from hdverify.language.latex.tokens import located
from hdverify.language.syntax import MAX_DEPTH

OPENERS, CLOSERS = ("OPEN", "_BEGIN"), ("CLOSE", "_END")
ENDS = ("NUMBER", "NAME", "MARK", *CLOSERS)  # of an operand


class Relation(NamedTuple):
    sides: list[list["Factor"]]
    signs: list[Symbol]


class Items(NamedTuple):
    relations: list[Relation]
    commas: list[str]

    @staticmethod
    def of(run: list["Factor"]) -> "Items":
        return Items([Relation([run], [])], [])

    @property
    def parts(self) -> list["Items"]:
        """What stands between its commas."""
        return [Items([relation], []) for relation in self.relations]

    @property
    def run(self) -> list["Factor"]:
        """Its factors, if it is one expression, and else none."""
        return [] if self.commas or self.relations[0].signs else self.relations[0].sides[0]


@dataclass(frozen=True)
class Factor:
    """`before` is the operator in front of it, and `closer` ends it if it is a bracket."""

    head: Symbol
    inside: tuple[Items, ...] = ()
    closer: str = ""
    scripts: dict[str, Any] = field(default_factory=dict)
    before: str = ""

    def has(self, kind: str, *values: str) -> bool:
        return self.head.kind == kind and (not values or self.head.value in values)

    @property
    def bracket(self) -> Items | None:
        return self.inside[0] if self.has("OPEN", "(", "[", "{") else None

    @property
    def simple(self) -> bool:
        return self.head.kind in ("NAME", "NUMBER") and not self.scripts

    @cached_property
    def names(self) -> frozenset[Symbol]:
        groups = (*self.inside, *filter(None, self.scripts.values()))
        parts = (f for items in groups for r in items.relations for side in r.sides for f in side)
        return frozenset([self.head] if self.has("NAME") else []).union(*(f.names for f in parts))


class _Builder(lark.Transformer[lark.Token, Items]):
    def items(self, parts: list[Any]) -> Items:
        return Items(parts[::2], [comma.value.value for comma in parts[1::2]])

    def relation(self, parts: list[Any]) -> Relation:
        return Relation(parts[::2], [sign.value for sign in parts[1::2]])

    def run(self, parts: list[Any]) -> list[Factor]:
        return [
            replace(part, before=last.value.value) if isinstance(last, lark.Token) else part
            for last, part in zip([None, *parts], parts, strict=False)
            if isinstance(part, Factor)
        ]

    def factor(self, parts: list[Any]) -> Factor:
        atom, *scripts = parts
        if len(dict(scripts)) < len(scripts):
            raise located(atom.head.place, "a double script or mark cannot be read")
        return replace(atom, scripts=dict(scripts))

    def atom(self, parts: list[Any]) -> Factor:
        head, *rest = parts
        closer = rest.pop().value.value if head.type == "OPEN" else ""
        return Factor(head.value, tuple(rest), closer)

    def script(self, parts: list[Any]) -> tuple[str, Items | None]:
        return parts[0].value.value, parts[1] if parts[1:] else None


@cache
def _parser() -> lark.Lark:
    grammar = (resources.files(__package__) / "grammar.lark").read_text()
    return lark.Lark(grammar, start="items", parser="lalr", transformer=_Builder())


def parse(symbols: list[Symbol], doubts: Doubts) -> Items:
    parser, last = _parser().parse_interactive(), symbols[0]
    for symbol in [*_with_bars_paired(symbols, doubts), Symbol("$END", "", symbols[-1].place)]:
        token = lark.Token(symbol.kind, "")
        token.value = symbol
        try:
            tree = parser.feed_token(token)
        except lark.UnexpectedToken:
            what = f"{symbol.value!r:.60} cannot follow" if symbol.value else "it cannot end with"
            what = f"{'it cannot start with' if symbol is last else what} {last.value!r:.60}"
            raise located(symbol.place, f"the formula is malformed: {what}") from None
        last = symbol
    return tree


def _with_bars_paired(symbols: list[Symbol], doubts: Doubts) -> list[Symbol]:
    """Each | opens, closes or conditions. The bars within one pair of brackets go together."""
    symbols, levels = list(symbols), [list[int]()]
    for index, symbol in enumerate([*symbols, Symbol("CLOSE", "", symbols[-1].place)]):
        if symbol.kind in OPENERS:
            levels.append([])
        elif not levels:
            raise located(symbol.place, "a bracket is closed that was never opened")
        elif symbol.kind in CLOSERS:
            if bars := levels.pop():
                for bar, kind in zip(bars, _roles(symbols, bars, doubts), strict=True):
                    symbols[bar] = replace(symbols[bar], kind=kind)
        elif symbol.kind == "BAR":
            levels[-1].append(index)
        if len(levels) > MAX_DEPTH:
            raise located(symbol.place, f"the formula is nested more than {MAX_DEPTH} deep")
    if levels:
        raise located(symbols[-1].place, "a bracket is never closed")
    return symbols


def _roles(symbols: list[Symbol], bars: list[int], doubts: Doubts) -> tuple[str, ...]:
    def moves(bar: int, depth: int, last: str, given: bool) -> Iterator[tuple[int, str, bool]]:
        before = symbols[bar - 1].kind if bar else ""
        ended = (last if before == "BAR" else before) in ENDS
        after = symbols[bar + 1].kind if bar + 1 < len(symbols) else "CLOSE"
        if ended and depth:
            yield depth - 1, "CLOSE", given
        if ended and not depth and not given and len(bars) % 2:
            yield 0, "COMMA", True
        stops = after in (*CLOSERS, "REL", "TIMES", "COMMA", "SCRIPT", "MARK")
        if not stops and not (ended and depth and after == "SIGN") and depth < MAX_DEPTH // 4:
            yield depth + 1, "OPEN", given

    place, ways = symbols[bars[0]].place, {(0, "", False): [tuple[str, ...]()]}
    for last, bar in zip([bars[0], *bars], bars, strict=False):
        parted = any(symbol.kind == "REL" for symbol in symbols[last:bar])
        earlier, ways = ways, {}
        for state, paths in earlier.items():
            for move in () if parted and state[0] else moves(bar, *state):
                ways[move] = [*ways.get(move, []), *((*path, move[1]) for path in paths)][:2]
    found = [path for state, paths in ways.items() if not state[0] for path in paths]
    if not found:
        raise located(place, r"the bars do not pair up: write \lvert and \rvert")
    return found[len(found) > 1 and doubts.other_way(place, "the pairing of the bars")]
