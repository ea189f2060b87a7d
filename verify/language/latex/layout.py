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
    r"|Taylor|Stein|Cauchy|[A-Z][a-z]+'s)\b.*|\(([a-z]|[ivx]+|\d+)\)"
    r"|(?i:convexity|concavity|monotonicity|symmetry|independence|definition)[)\]]?)"
)
_OTHERWISE = re.compile(r"otherwise|else(where)?|o\.?/?w")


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


def with_cases(symbols: list[Symbol]) -> list[Symbol]:
    """With each `cases` as a list of its conditions and values, in the order of the plain form."""
    levels: list[list[Symbol]] = [[]]
    for symbol in symbols:
        if (symbol.kind, symbol.value) == ("CLOSE", "cases") and levels[1:]:
            rows = [row for row in _split(levels.pop(), "ROW") if _trimmed(row)]
            cells = [cell for row in rows for cell in _case(row, last=row is rows[-1])]
            opener, closer = (replace(symbol, kind=kind, value="(") for kind in ("OPEN", "CLOSE"))
            comma = replace(symbol, kind="COMMA", value=",")
            levels[-1] += [s for cell in cells for s in (comma, opener, *cell, closer)][1:]
        levels[-1].append(symbol)
        if (symbol.kind, symbol.value) == ("OPEN", "cases"):
            levels.append([])
    return [symbol for level in levels for symbol in level]


def _case(row: list[Symbol], *, last: bool) -> list[list[Symbol]]:
    """The condition and the value of a row, or the value alone if it says `otherwise`."""
    value, *rest = _split(row, "TAB")
    value, condition = _trimmed(value), _trimmed([symbol for cell in rest for symbol in cell])
    words = _words(condition[0]) if condition and condition[0].kind == "TEXT" else ""
    if last and len(condition) == 1 and _OTHERWISE.fullmatch(words):
        return [value]
    condition = _trimmed(condition[1:]) if _CONDITION.fullmatch(words) else condition
    if not value or not any(symbol.kind == "REL" for symbol in condition):
        advice = "value & condition, and only the last may read value & otherwise"
        raise located(row[0].place, f"a row of cases reads {advice}")
    return [condition, value]


def _split(symbols: list[Symbol], kind: str) -> list[list[Symbol]]:
    parts: list[list[Symbol]] = [[]]
    for symbol in symbols:
        if symbol.kind == kind:
            parts.append([])
        else:
            parts[-1].append(symbol)
    return parts


def _trimmed(symbols: list[Symbol]) -> list[Symbol]:
    """Without the space and the punctuation at its ends."""
    kept = [i for i, s in enumerate(symbols) if s.kind != "GAP" and _words(s)]
    return symbols[kept[0] : kept[-1] + 1] if kept else []


def _words(symbol: Symbol) -> str:
    return symbol.value.lower().strip(" ,.;:")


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
        kind, words = symbol.kind, _words(symbol)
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
                if re.match(r"(is|has)\b", words):
                    advice = 'leave it to the prose, and give statement = "convex(display, t)", say'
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
