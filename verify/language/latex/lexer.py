"""From TeX's tokens to the symbols on the page: numbers, names, brackets and operators."""

import re
from collections.abc import Collection
from dataclasses import replace

from hdverify.language.functions import FUNCTIONS
from hdverify.language.latex import vocabulary as tex
from hdverify.language.latex.symbols import (
    Doubts,
    Symbol,
    dotted,
    extend,
    label_of,
    letter_of,
    named,
    owner_of,
)
from hdverify.language.latex.tokens import Stream, Token, located, spelled
from hdverify.language.syntax import MAX_DEPTH

_STARS = ("*", r"\ast", r"\star")
_MARKS = {"+": "+", "-": "-", r"\prime": "'"}
_INNER = re.compile(r"aligned(at)?|split|gathered|multlined|(equation|align|gather|multline)\*?")
_WORDS = tex.WORDS | {name for name in FUNCTIONS if len(name) > 2} | {"sqrt"}
_BARE = re.compile(r"(exp|log|ln|sin|cos|tan|min|max|sqrt|erf|abs)$")


class Lexer:
    """Braces that are no argument leave no mark on the page, and so none here."""

    def __init__(self, declared: Collection[str], doubts: Doubts) -> None:
        self.declared, self.doubts, self.depth = declared, doubts, 0

    def read(self, tokens: list[Token]) -> list[Symbol]:
        self.depth += 1
        stream, symbols, spaced = Stream(_prefixed(tokens)), list[Symbol](), 0
        if self.depth > MAX_DEPTH:
            raise located(tokens[0].place, f"the formula is nested more than {MAX_DEPTH} deep")
        while stream.left:
            token = stream.next()
            if token.text in tex.SPACES:
                spaced += 1 if token.text == r"\," else 2
            elif new := self._symbols(token, stream, symbols):
                symbols += [Symbol("GAP", "_", token.place)] * (spaced > 3)
                symbols += [replace(new[0], spaced=bool(spaced) or new[0].spaced), *new[1:]]
                spaced = 0
        self.depth -= 1
        return symbols

    def _group(self, tokens: list[Token], place: str) -> list[Symbol]:
        return [Symbol("_BEGIN", "{", place), *self.read(tokens), Symbol("_END", "}", place)]

    def _symbols(self, token: Token, stream: Stream, before: list[Symbol]) -> list[Symbol]:
        word, place = token.text, token.place
        if token.doubt:
            raise located(place, f"{word} cannot be read: {token.doubt}")
        if word in tex.DIGITS or (word == "." and stream.peek() in tex.DIGITS):
            return [Symbol("NUMBER", self._number(token, stream), place)]
        if word == "{":
            return self.read(stream.until("}"))
        if word in ("^", "_"):
            return self._script(token, self._argument(stream), before)
        if word in tex.PAIRS or word == r"\sqrt":
            degree = stream.optional() if word == r"\sqrt" else None
            first = stream.argument() if word in tex.PAIRS else degree or [Token("2", place)]
            groups = self._group(first, place) + self._group(self._argument(stream), place)
            return [Symbol("PAIR", tex.PAIRS.get(word, "root"), place), *groups]
        if word in tex.ACCENTS or word in tex.UPRIGHT or word in tex.TEXTS:
            stream.take("*")
            return self._styled(token, stream.argument())
        if word in tex.COMMANDS:
            return [Symbol("WORD", word[1:], place)]
        if word in tex.TERMINALS:
            return self._terminal(token, stream, before)
        if letter := letter_of(word):
            return self._letters(token, stream) if word.isascii() else [named(letter, place)]
        return self._decoration(token, stream)

    def _terminal(self, token: Token, stream: Stream, before: list[Symbol]) -> list[Symbol]:
        kind, value = tex.TERMINALS[token.text].split()
        if kind == "ROW":
            stream.take("*")
            if stream.peek() == "[" and not stream.left[-1].spaced:
                stream.optional()
        elif token.text == r"\hspace":
            stream.take("*")
            if spelled(stream.argument()).startswith("-"):
                return []
        elif token.text + stream.peek() in (":=", "=:"):
            kind, value = "REL", token.text + stream.next().text
        elif token.text == stream.peek() == ".":
            raise located(token.place, "dots stand for something that is not written")
        elif value == "'" and before and before[-1].kind == "NAME":
            return extend(before, "prime", "_")
        return [Symbol(kind, value, token.place)]

    def _decoration(self, token: Token, stream: Stream) -> list[Symbol]:
        """What changes only the look of a formula."""
        word = token.text
        if word in tex.SIZES:
            if stream.peek() == "{":
                stream.push(stream.argument())
            stream.take(".")
            if stream.peek() in ("|", r"\vert") and word.endswith(("left", "right", "l", "r")):
                stream.next()
                kind = "OPEN" if word.endswith(("left", "l")) else "CLOSE"
                return [Symbol(kind, "|", token.place)]
        elif word in (r"\smash", r"\displaybreak"):
            stream.optional()
        elif word == r"\tag":
            stream.take("*")
            _require_remark(token, stream.argument())
        elif word in tex.SILENT_WITH_ARGUMENT:
            stream.take("*"), stream.argument()
        elif word in tex.STACKS:
            _require_remark(token, stream.argument())
            symbols = self.read(stream.argument())
            if [symbol.kind for symbol in symbols] != ["REL"]:
                raise located(token.place, f"{word} is read only around a relation")
            return symbols
        elif word in tex.BRACES:
            symbols = self.read(stream.argument())
            if stream.take("_" if word == r"\underbrace" else "^"):
                self._argument(stream)
            return symbols
        elif word in (r"\begin", r"\end"):
            if (name := spelled(stream.argument())) in ("cases", "dcases"):
                return [Symbol("OPEN" if word == r"\begin" else "CLOSE", "cases", token.place)]
            if not _INNER.fullmatch(name):
                raise located(token.place, f"the environment {name:.40} cannot be read")
            if word == r"\begin" and spelled(stream.left[-3:]) in ("]t[", "]b[", "]c["):
                stream.optional()
            if word == r"\begin" and name == "alignedat":
                stream.argument()
        elif word not in tex.SILENT:
            hint = "is not defined in this file, or is" if word[1:].isalpha() else "is"
            raise located(token.place, f"{word:.40} {hint} outside the language of formulas")
        return []

    def _number(self, first: Token, stream: Stream) -> str:
        text = first.text
        while True:
            ahead = spelled(stream.left[:-8:-1])
            if (ahead[:1] in tex.DIGITS and not stream.left[-1].spaced) or (
                re.match(r"\.\d", ahead) and "." not in text
            ):
                text += stream.next().text
            elif gap := re.match(r"(\\,|\{,\})\d{3}(?!\d)", ahead):
                if gap[1] == "{,}" and text == "0":
                    raise located(first.place, "write a decimal with a point")
                del stream.left[-1 if gap[1] == r"\," else -3 :]
            elif re.match(r"e-?\d", ahead) and not any(t.spaced for t in stream.left[-3:]):
                if not self.doubts.other_way(first.place, "a number with e in it"):
                    return text
                text += stream.next().text + stream.next().text
            else:
                return text

    def _argument(self, stream: Stream) -> list[Token]:
        """Of a script or a root. TeX takes one token, where its author may have meant more."""
        braced, tokens = stream.peek() == "{", stream.argument()
        if braced:
            return tokens
        word = tokens[0].text
        if word in tex.DIGITS and stream.peek() in tex.DIGITS and not stream.left[-1].spaced:
            if self.doubts.other_way(tokens[0].place, "several digits without braces"):
                tokens.append(stream.next())
            else:
                stream.push([tokens[0]._replace(text="*")])
        styled = word in tex.ACCENTS or word in tex.UPRIGHT or word in tex.TEXTS
        for _ in range(2 if word in tex.PAIRS else styled):
            tokens += [Token("{"), *stream.argument(), Token("}")]
        return tokens

    def _script(self, token: Token, inside: list[Token], before: list[Symbol]) -> list[Symbol]:
        text, owner = spelled(inside).strip("{}"), owner_of(before)
        if owner is not None and before[owner].look != r"\mathrm e":
            name = before[owner]
            if text in _STARS:
                return extend(before, "star", token.text, owner)
            if primes := re.fullmatch(r"(\\prime)+", text) and text.count("prime"):
                return extend(before, "_".join(["prime"] * primes), "_", owner)
            if text in ("+", "-"):
                label = "plus" if text == "+" else "minus"
                if f"{name.value}_{label}" in self.declared:
                    return extend(before, label, token.text, owner)
            elif token.text == "_" and name.value not in ("E", "P"):
                label, indices = label_of(inside, token.place)
                before[owner] = replace(name, indices=name.indices | indices)
                return extend(before, label, "_", owner)
        if token.text == "_" and before and (before[-1].kind, before[-1].value) == ("NUMBER", "1"):
            before[-1] = replace(before[-1], kind="WORD", value="indicator")
        if before and (before[-1].kind, before[-1].value) == ("WORD", "prox"):
            return [Symbol("SCRIPT", "_", token.place), *dotted(self._group(inside, token.place))]
        if text in _MARKS:
            return [Symbol("MARK", _MARKS[text], token.place)]
        return [Symbol("SCRIPT", token.text, token.place), *self._group(inside, token.place)]

    def _styled(self, command: Token, inside: list[Token]) -> list[Symbol]:
        style, place = tex.ACCENTS.get(command.text, ""), command.place
        words = (" " if t.text in tex.SPACES else " " * t.spaced + t.text for t in inside)
        text = re.sub(r"^\{(\w+)\}$", r"\1", "".join(words).strip())
        if style in ("", "bb", "bf") and (
            text in ("E", "P") or text + style in ("1bb", "1bf", "Ibb")
        ):
            return [Symbol("WORD", text if text in "EP" else "indicator", place)]
        if style:
            symbols = self.read(inside)
            if [symbol.kind for symbol in symbols] != ["NAME"]:
                raise located(place, f"{command.text} is read only around a name")
            return extend(symbols, style, "") + symbols
        text = text.replace(r"\_", "_")
        if re.fullmatch("arg *m(in|ax)", text):
            raise located(place, f"{text} is not read: state it as a prox, or by the least value")
        if text in _WORDS and text not in self.declared:
            return [Symbol("WORD", text, place)]
        textual = command.text in tex.TEXTS
        if text in ("d", "e"):
            return [replace(named(text, place), look=rf"\mathrm {text}")]
        if re.fullmatch("d[a-z]", text) and not textual and text not in self.declared:
            return [replace(named("d", place), look=r"\mathrm d"), named(text[1], place)]
        if text in self.declared or (text.isalnum() and text[0].isalpha() and not textual):
            return [named(text, place)]
        if not textual:
            return self.read(inside)
        parts, symbols = Stream(inside), []
        while parts.left:  # words, and mathematics between dollar signs
            if parts.take("$"):
                symbols += self.read(parts.until("$"))
            else:
                symbols.append(Symbol("TEXT", _prose(parts), place))
        return symbols

    def _letters(self, first: Token, stream: Stream) -> list[Symbol]:
        """Letters side by side are a product, unless they spell a declared name."""
        if len(first.text) > 1:
            return [named(first.text[1:], first.place)]
        run = first.text
        while re.fullmatch("[A-Za-z]", stream.peek()) and not stream.left[-1].spaced:
            run += stream.next().text
        if run in self.declared and len(run) > 1 and run not in tex.LETTERS:
            known = all(letter in self.declared for letter in run)
            if not known or self.doubts.other_way(first.place, f"the word {run}"):
                return [named(run, first.place)]
        elif bare := _BARE.search(run):
            raise located(first.place, rf"{bare[0]} is a product of letters: write \{bare[0]}")
        return [named(letter, first.place) for letter in run]


def _require_remark(command: Token, note: list[Token]) -> None:
    """A note that is passed over must not be a hypothesis."""
    text = "".join(" " * token.spaced + token.text for token in note)
    if tex.CONDITIONAL.search(text) or any("REL" in tex.TERMINALS.get(t.text, "") for t in note):
        raise located(command.place, rf"a condition in {command.text} is not read: use \text{{if}}")


def _prose(stream: Stream) -> str:
    text = ""
    while stream.peek() not in ("", "$"):
        token = stream.next()
        text += " " if token.text in (*tex.SPACES, r"\quad") else " " * token.spaced + token.text
    return " ".join(text.split())


def _prefixed(tokens: list[Token]) -> list[Token]:
    """With {a \\over b} as \\frac{a}{b}, and {\\rm e} as \\mathrm{e}."""
    depth = 0
    for index, token in enumerate(tokens):
        depth += (token.text in ("{", r"\left")) - (token.text in ("}", r"\right"))
        if not depth and (command := (tex.INFIXES | tex.SWITCHES).get(token.text)):
            head, left, right = token._replace(text=command), tokens[:index], tokens[index + 1 :]
            last = [Token("{"), *right, Token("}")]
            if token.text in tex.SWITCHES:
                return [*left, head, *last]
            return [head, Token("{"), *left, Token("}"), *last]
    return tokens
