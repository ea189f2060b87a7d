"""The engine writes its evidence in plain text. A page shows it with its symbols typeset."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hdverify.claims.claim import Point
from hdverify.language import typesetting
from hdverify.language.functions import FUNCTIONS
from hdverify.reporting import markdown as md

DIGITS = 4  # of a value that was not typed, but found by a search or computed
_TYPED_DIGITS, _MOST_DIGITS = 7, 10

_RELATIONS = {"=", "==", "!=", "<", "<=", ">", ">="}
_OPERATORS = {"+", "-", "*", "/", "^", *_RELATIONS}
_NAME = re.compile(r"(?<![\w.])[A-Za-z]\w*(?![\w(\[])")
_EXPONENT = re.compile(r"(?<![\w./-])(-?\d+(?:\.\d+)?)e([-+]?\d+)(?![\w/])")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_WORDS = {"Alpha", "Beta", "Gamma", "Delta", "Eta", "Kappa", "Mu", "Nu", "Rho", "Tau", "Chi"}
_DOUBTFUL = re.compile(r"\d/\d+/\d|\bgamma\(")  # a list, and what need not be Euler's function
_INTERVAL = re.compile(r"([\[(])(-?inf|[-+\d./e]+), (-?inf|[-+\d./e]+)([\])])")


def sentence(words: str) -> str:
    """Markdown for a sentence of evidence."""
    return md.text(words, _typeset)


def place(point: Point) -> str:
    """Markdown for the values of the variables. The command that replays them has every digit."""
    pairs = []
    for name, value in point.items():
        short = _rounded(value)
        shown = " ".join((value if isinstance(value, str) else _written(short)).split())
        pairs.append(f"{variable(name)} {'=' if short == value else '≈'} {md.escaped(shown)}")
    return ", ".join(pairs)


def variable(name: str) -> str:
    return md.math(typesetting.symbol(name)) if typesetting.is_symbol(name) else md.literal(name)


def powers(words: str) -> str:
    """With 2e-07 written as a power of ten."""

    def power(found: re.Match[str]) -> str:
        factor = {"1": "", "-1": "-"}.get(found[1], f"{found[1]}\N{MULTIPLICATION SIGN}")
        return f"{factor}10{str(int(found[2])).translate(_RAISED)}"

    return _EXPONENT.sub(power, words)


def _written(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, float):
        return powers(str(value).removesuffix(".0"))
    return json.dumps(value, ensure_ascii=False)


def _rounded(value: Any) -> Any:
    """A value next to a round one, such as the end of a range, is not rounded to it."""
    if isinstance(value, list):
        return [_rounded(entry) for entry in value]
    if not isinstance(value, float) or _cut(value, _TYPED_DIGITS) == value:
        return value
    shorts = (_cut(value, digits) for digits in range(DIGITS, _MOST_DIGITS + 1))
    return next((short for short in shorts if short != _cut(value, 1)), _cut(value, 1))


def _cut(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _typeset(words: str) -> str:
    """With each relation, range and named symbol as mathematics."""
    pieces = []
    for before, phrase in itertools.pairwise(["", *_phrases(words)]):
        body = phrase.rstrip(".,:;")
        tex = None
        if not (before in FUNCTIONS and "/" in phrase):  # log n / n is not the log of a fraction
            with suppress(Exception):  # anyone's words, which need not be a formula
                tex = _tex(body)
        pieces.append(md.math(tex) + phrase[len(body) :] if tex else md.escaped(powers(phrase)))
    return " ".join(pieces)


def _tex(phrase: str) -> str | None:
    name, _, span = phrase.partition(" in ")
    if typesetting.is_symbol(name):
        if ends := _INTERVAL.fullmatch(span):
            low, high = map(typesetting.expression, ends.group(2, 3))
            return rf"{typesetting.symbol(name)} \in {ends[1]}{low}, {high}{ends[4]}"
        if not span and len(name) > 1 and name not in _WORDS:
            return typesetting.symbol(name)
    names = set(_NAME.findall(phrase)) - {"inf", "pi"}
    formula = _RELATIONS & set(phrase.split()) and (names or "(" in phrase)
    if formula and all(map(typesetting.is_symbol, names)) and not _DOUBTFUL.search(phrase):
        return typesetting.chain(phrase.replace(" = ", " == "))
    return None


def _phrases(words: str) -> Iterator[str]:
    """The words, of which those stay together that brackets or operators join."""
    tokens, phrase, depth = words.split(" "), list[str](), 0
    for token, *ahead in zip(tokens, [*tokens[1:], ""], [*tokens[2:], "", ""], strict=False):
        phrase.append(token)
        depth += sum(map(token.count, "([")) - sum(map(token.count, ")]"))
        ranged = (ahead[0] == "in" and ahead[1][:1] in ("[", "(")) or (token == "in" and phrase[1:])
        if not (depth > 0 or ranged or {token, ahead[0]} & _OPERATORS):
            yield " ".join(phrase)
            phrase, depth = [], 0
    yield from [" ".join(phrase)] if phrase else []
