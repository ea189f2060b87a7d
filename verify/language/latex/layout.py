"""From the rows and columns of a display to its statements and its conditions."""

import re
from dataclasses import dataclass, replace

from hdverify.language.latex.parsing import CLOSERS, OPENERS
from hdverify.language.latex.symbols import Doubts, Symbol
from hdverify.language.latex.tokens import located
from hdverify.language.latex.vocabulary import CONDITIONAL

_LAYOUT = ("ROW", "TAB", "GAP")
_JOINS = ("REL", "SIGN", "TIMES")
_CONDITION = re.compile(
    r"\(?((and )?for( all| any| every| each)?|if|when|whenever|where|with|provided( that)?"
    r"|as long as)"
)
_REMARK = re.compile(
    r"[(\[]?((by|using|from|see)\b.*|(Lemma|Theorem|Jensen|Markov|Chebyshev|Chernoff|Hoeffding"
    r"|Taylor|Stein|Cauchy|[A-Z][a-z]+'s)\b.*|\(([a-z]|[ivx]+|\d+)\))"
)


@dataclass
class Piece:
    """One chain of relations. Its `role` is condition, where or and, if words before it say so.

    `breaks` are the kinds of what parts it from the piece before.
    """

    symbols: list[Symbol]
    breaks: list[str]
    role: str = ""
    relations: int = 0


def _with_depths(symbols: list[Symbol]) -> list[tuple[Symbol, int]]:
    depths, depth = [], 0
    for symbol in symbols:
        depth -= symbol.kind in CLOSERS
        depths.append((symbol, depth))
        depth += symbol.kind in OPENERS
    return depths


def pieces(symbols: list[Symbol], doubts: Doubts) -> list[Piece]:
    found: list[Piece] = []
    for piece in _segments(symbols):
        if found and _continues(found, piece, doubts):
            again = found[-1].symbols[-1].kind == "REL" and "ROW" in piece.breaks
            again = again and found[-1].symbols[-1].value == piece.symbols[0].value
            found[-1].symbols += piece.symbols[again:]
            found[-1].relations += piece.relations
        else:
            found.append(piece)
    return found


def _segments(symbols: list[Symbol]) -> list[Piece]:
    """What stands between the breaks. Alignment next to a relation or an operator is no break."""
    found, piece = list[Piece](), Piece([], [])
    for index, (symbol, depth) in enumerate(_with_depths(symbols)):
        kind, words = symbol.kind, symbol.value.lower().strip(" ,.;:")
        if depth > 0 and kind == "TEXT" and words in ("and", "or"):
            piece.symbols.append(replace(symbol, kind="COMMA", value=words))
        elif depth > 0 or kind not in (*_LAYOUT, "COMMA", "STOP", "TEXT") or symbol.value == "|":
            if kind not in _LAYOUT and (kind, words) != ("TEXT", ""):
                piece.symbols.append(symbol)
                piece.relations += kind == "REL" and not depth
        elif kind in ("TAB", "GAP") and piece.symbols and _beside_join(piece, symbols, index):
            piece.breaks += ["aligned"] * (kind == "TAB")
        else:
            if piece.symbols:
                found.append(piece)
                piece = Piece([], [])
            if kind != "TEXT":
                piece.breaks.append(kind)
            elif _CONDITION.fullmatch(words):
                piece.role = "where" if words in ("where", "with") else "condition"
            elif words == "and":
                piece.role = piece.role or "and"
            elif _REMARK.fullmatch(symbol.value.strip(" ,.;:")) and not CONDITIONAL.search(words):
                piece.breaks.append("remark")
            elif words not in ("", ")"):
                advice = "a condition starts with `for` or `if`, and a remark with `by`"
                raise located(symbol.place, f"the text {symbol.value!r:.60} is not read: {advice}")
    if piece.role and not piece.symbols:
        raise located(symbols[-1].place, "the display ends before its condition")
    return found + [piece] * bool(piece.symbols)


def _beside_join(piece: Piece, symbols: list[Symbol], index: int) -> bool:
    """A sign after a gap is not enough: it may begin a condition such as -1 < x."""
    after = next((s.kind for s in symbols[index : index + 8] if s.kind not in ("TAB", "GAP")), "")
    return piece.symbols[-1].kind in _JOINS or after in ("REL", "TIMES")


def _continues(found: list[Piece], piece: Piece, doubts: Doubts) -> bool:
    last, first = found[-1], piece.symbols[0]
    if "remark" in piece.breaks and "ROW" not in piece.breaks[piece.breaks.index("remark") :]:
        raise located(first.place, "mathematics in a remark may be a condition: start it with `if`")
    if piece.role:
        return False
    punctuated = "COMMA" in piece.breaks or "STOP" in piece.breaks
    if first.kind not in ("REL", "TIMES") and last.symbols[-1].kind not in _JOINS:
        apart = last.relations or ("GAP" in piece.breaks and "ROW" not in piece.breaks)
        if punctuated or (apart and first.kind != "SIGN"):
            return False
        if last.relations and piece.relations and first.value == "-":
            if "aligned" in piece.breaks and piece.breaks[0] == "ROW" and "TAB" not in piece.breaks:
                return False
            if not doubts.other_way(first.place, "a minus after a break"):
                return False
    if (
        len(found) > 1
        and ("ROW" not in last.breaks or last.role not in ("", "and"))
        and ("ROW" in piece.breaks and last.symbols[-1].kind not in _JOINS)
    ):
        raise located(first.place, "this row follows one of several parts: which does it continue?")
    return True
