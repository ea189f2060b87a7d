"""The symbols on the page, and how a name is put together from letters, accents and scripts."""

import re
import unicodedata
from dataclasses import dataclass, replace

from hdverify.language.latex import vocabulary as tex
from hdverify.language.latex.tokens import Token, located, spelled


@dataclass(frozen=True)
class Symbol:
    """`kind` is a terminal of the grammar, or one of ROW, TAB, GAP, STOP, TEXT and BAR.

    A name's `look` tells it from others of the same value, and `indices` stand in its subscript.
    """

    kind: str
    value: str
    place: str = ""
    spaced: bool = False
    look: str = ""
    indices: frozenset[str] = frozenset()


class Doubts:
    """Where a formula has two readings. Each is read the first way, but for the one `turned`."""

    def __init__(self, turned: int = -1) -> None:
        self.found: list[tuple[str, str]] = []
        self.turned = turned

    def other_way(self, place: str, what: str) -> bool:
        self.found.append((place, what))
        return len(self.found) - 1 == self.turned


def named(value: str, place: str) -> Symbol:
    return Symbol("NAME", value, place, look=value)


def letter_of(word: str) -> str:
    if word[0] == "\\":
        return word[1:] if word[1:] in tex.LETTERS else ""
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(word, "")):
        name = greek[2].lower().replace("lamda", "lambda")
        return name if greek[1] == "SMALL" else name.title()
    return word if word.isascii() and word.isalpha() else ""


def owner_of(symbols: list[Symbol]) -> int | None:
    """The index of the name that a script belongs to, which may have a power already."""
    index, depth = len(symbols) - 1, 0
    if symbols and symbols[-1].kind == "_END":
        while depth := depth + (symbols[index].kind == "_END") - (symbols[index].kind == "_BEGIN"):
            index -= 1
        index = index - 2 if symbols[index - 1].value == "^" else -1
    return index if index >= 0 and symbols[index].kind == "NAME" else None


def extend(symbols: list[Symbol], label: str, position: str, index: int = -1) -> list[Symbol]:
    name = symbols[index]
    look = f"{name.look}{position or ' '}{label}"
    symbols[index] = replace(name, value=f"{name.value}_{label}", look=look)
    return []


def label_of(tokens: list[Token], place: str) -> tuple[str, frozenset[str]]:
    """A name's subscript as part of the name, and the letters in it that may be variables."""
    label, indices, upright = "", set(), False
    for word, *_ in tokens:
        if word in tex.UPRIGHT or word in tex.TEXTS or word in tex.SWITCHES:
            upright = True
        elif letter := letter_of(word):
            label += letter
            indices |= set() if upright else {letter}
        elif word in tex.DIGITS or word in tex.COMMANDS or word == ",":
            label += word.lstrip("\\").replace(",", "_")
        elif word in tex.ACCENTS:
            label += tex.ACCENTS[word]
        elif word not in ("{", "}", "_", *tex.SPACES):
            raise located(place, f"the subscript {spelled(tokens):.40} cannot be part of a name")
    return label, frozenset(indices)


def dotted(symbols: list[Symbol]) -> list[Symbol]:
    """With the dot of |\\cdot| or f(\\cdot) as a name."""
    kinds = [symbol.kind for symbol in symbols]
    return [
        named("dot", s.place) if s.value == "*" and kinds[i - 1] in ("OPEN", "_BEGIN", "BAR") else s
        for i, s in enumerate(symbols)
    ]
