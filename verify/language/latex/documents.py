"""The marked displays of a .tex file, each with its macros expanded."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hdverify.language.latex.macros import DEFINERS, MAX_TOKENS, Macros
from hdverify.language.latex.tokens import (
    MARKER,
    VERBATIM,
    Stream,
    Token,
    located,
    spelled,
    tokenise,
)
from hdverify.language.latex.vocabulary import PAIRS
from hdverify.language.syntax import MAX_LENGTH, shorten

MAX_BYTES = 2_000_000  # of a file and all that it includes
MAX_FILES = 1000
MAX_WORK = 2_000_000  # tokens, in all the marked displays

_END = "%\n"  # of a file. No comment can be this.
_DISPLAY = re.compile(r"(equation|displaymath|(fl)?align(at)?|gather|multline|eqnarray|dmath)\*?")
_INPUTS = {r"\input", r"\include", r"\subfile"}
_PACKAGES = {r"\usepackage", r"\RequirePackage"}
_NO_DISPLAY = {r"\end", r"\]", VERBATIM, r"\iffalse", r"\section", r"\subsection", *_INPUTS}
_OPENING = re.compile(r"\\begin|\\\[|\$\$")
_KEY = re.compile(r"\w+\s*=")
_QUOTED = re.compile(r"""'[^']*'?|"(?:[^"\\]|\\.)*"?""")
_ROOT = re.compile(
    r"^%\s?!\s?TeX root ?= ?(.*\S)|^\\documentclass\[(.{1,200})\]\{subfiles\}", re.I | re.M
)


@dataclass(frozen=True)
class Display:
    """Tokens with no macro left. `missing` names the files that might have defined more."""

    tokens: list[Token]
    missing: tuple[str, ...] = ()


def display_of(text: str) -> Display:
    """One formula, with or without its dollar signs or its environment."""
    if not isinstance(text, str):
        raise ValueError(f"`latex` must be a string, not {shorten(str(text))}")
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
    if re.search("[\a\b\f\v]|\r(?!\n)|\t(?:frac|ext|an|imes|au|heta|ilde|o\\b)", text):
        raise ValueError("a backslash was lost: write r'...' in Python, and '...' in TOML")
    inner = re.fullmatch(r"\s*(?:\$\$?(.*?)\$\$?|\\[\[(](.*)\\[\])])\s*", text, re.S)
    text = (inner[1] or inner[2] or "") if inner else text
    tokens = tokenise(text, "line #" if "\n" in text.strip() else "")
    return Display([token for token in tokens if token.text[0] != "%"])


def marked_displays(path: Path) -> Iterator[tuple[str, str, Display]]:
    """The place of each marker, what it holds, and its display."""
    return _Document(path).scan()


class _Document:
    def __init__(self, path: Path) -> None:
        self.path, self.folder, self.macros = path.resolve(), path.parent, Macros()
        self.bytes = self.files = self.work = 0
        self.missing: dict[str, None] = {}
        self.packages: set[Path] = set()
        self.in_root = False
        text = self._text(path)
        self.stream = Stream([*tokenise(text, "line #"), Token(_END)])
        if root := _ROOT.search(text):
            self._preamble(path.parent / (root[1] or root[2]))

    def _text(self, path: Path) -> str:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        self.bytes, self.files = self.bytes + len(data), self.files + 1
        if self.bytes > MAX_BYTES or self.files > MAX_FILES:
            raise ValueError(f"with its inputs it exceeds {MAX_BYTES} bytes or {MAX_FILES} files")
        return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))

    def _preamble(self, root: Path) -> None:
        """Take the definitions that the main file makes before it includes this one."""
        if root.resolve() != self.path:
            own, self.stream, self.folder = self.stream, Stream([]), root.parent
            self.in_root = True
            self._include(root.name, ".tex")
            list(self.scan())
            self.stream, self.in_root = own, False

    def _include(self, name: str, suffix: str) -> None:
        path = self.folder / (name if name.endswith(suffix) else name + suffix)
        if not os.path.isfile(path):  # noqa: PTH113  # which takes a name of any length
            own = suffix == ".tex" and not self.stream.place.endswith(".sty")
            self.missing |= {name[:80]: None} if own and len(self.missing) < 5 else {}
        elif path.resolve() == self.path and self.in_root:
            self.stream.left.clear()  # the main file has reached this one
        elif path not in self.packages:
            self.packages |= {path} if suffix != ".tex" else set()
            tokens = tokenise(self._text(path), f"line # of {path.name}")
            self.stream.push([*tokens, Token(_END, path.name)])

    def scan(self) -> Iterator[tuple[str, str, Display]]:
        stream, in_dollars = self.stream, False
        while stream.left:
            token = stream.next()
            if token.text == "$" and stream.peek() == "$" and not stream.left[-1].spaced:
                in_dollars = stream.take("$") and not in_dollars
            elif token.text == r"\par":
                in_dollars = False
            elif (
                token.text[0] == "%"
                and not self.in_root
                and (keys := self._marker(token)) is not None
            ):
                if in_dollars:
                    raise located(token.place, "a marker goes before its display, not inside")
                yield token.place, keys, self._display(token, self._opening(token))
            elif token.text[0] in "\\{}":
                self._obey(token)

    def _obey(self, token: Token) -> None:
        """Follow what bears on the meaning of later formulas."""
        stream, word = self.stream, token.text
        if word in DEFINERS:
            self.macros.define(token, stream)
        elif word == r"\global" and stream.peek() in DEFINERS:
            self.macros.define(stream.next(), stream, everywhere=True)
        elif word in (r"\newenvironment", r"\renewenvironment"):
            stream.take("*"), stream.argument(), stream.optional(), stream.optional()
            self.macros.suspect(stream.argument() + stream.argument())
        elif word in (r"\begin", r"\end"):
            name = spelled(stream.argument())
            (self.macros.enter if word == r"\begin" else self.macros.leave)(f"begin {name}")
            if (word, name) == (r"\end", "document"):
                self._skip_file()
        elif word in ("{", r"\begingroup", r"\bgroup"):
            self.macros.enter("{" if word == "{" else "group")
        elif word in ("}", r"\endgroup", r"\egroup"):
            self.macros.leave("{" if word == "}" else "group")
        elif word in _INPUTS or word in _PACKAGES:
            stream.optional()
            for part in reversed(self._file_names()):
                self._include(part, ".sty" if word in _PACKAGES else ".tex")
        elif word == r"\endinput":
            self._skip_file()
        elif word == r"\newif":
            stream.next()
        elif word in (r"\else", r"\fi"):
            self.macros.leave("if")
            if word == r"\else":
                self.macros.enter("if")
        elif self._is_condition(word):
            never = word == r"\iffalse" or (word == r"\if" and stream.peek() == "0")
            if not never or self._skip_branch(token):
                self.macros.enter("if")

    def _file_names(self) -> list[str]:
        """TeX's own \\input takes a name without braces, up to a space."""
        stream, braced = self.stream, self.stream.peek() == "{"
        name = stream.argument()
        while not braced and re.fullmatch(r"[\w./-]", stream.peek()) and not stream.left[-1].spaced:
            name.append(stream.next())
        return spelled(token for token in name if token.text[0] != "%").split(",")

    def _is_condition(self, word: str) -> bool:
        braced = self.stream.peek() == "{" and word != r"\iffalse"
        return word.startswith(r"\if") and word != r"\iff" and not braced

    def _skip_file(self) -> None:
        while self.stream.left and self.stream.peek() != _END:
            self.stream.next()

    def _skip_branch(self, start: Token) -> bool:
        """Whether an \\else ends it."""
        depth = 0
        while self.stream.peek() not in ("", _END):
            word = self.stream.next().text
            if word in (r"\fi", r"\else") and not depth:
                return word == r"\else"
            depth += self._is_condition(word) - (word == r"\fi")
        raise located(start.place, rf"{start.text} has no \fi")

    def _marker(self, comment: Token) -> str | None:
        """What a marker holds, with the comment lines that continue it."""
        if not (found := MARKER.match(comment.text)):
            if _resembles_marker(comment.text):
                raise located(comment.place, "a marker starts with `% hdverify: id = ...`")
            return None
        keys = found[1].strip()
        while (line := self.stream.peek())[:1] == "%" and not MARKER.match(line):
            line, bare = line.lstrip("%").strip(), _QUOTED.sub("", keys)
            closed = sum(map(bare.count, "[{")) <= sum(map(bare.count, "]}"))
            complete = closed and keys[-1:] not in ",="
            if (complete and not _KEY.match(line)) or self.stream.peek() == _END:
                break
            keys += f"{',' if complete else ''} {line}"
            self.stream.next()
            if len(keys) > MAX_LENGTH:
                raise located(comment.place, f"a marker has at most {MAX_LENGTH} characters")
        return keys.removesuffix(",")

    def _opening(self, marker: Token) -> str:
        """Go to the start of the next display, within one paragraph, and say what ends it."""
        stream, in_text, start = self.stream, False, self.work
        while (word := stream.peek()) and word not in _NO_DISPLAY and word != _END:
            token = stream.next()
            if word == r"\[" or (word == "$" and stream.take("$")):
                return r"\]" if word == r"\[" else "$$"
            if word == r"\begin":
                name = spelled(stream.argument())
                if _DISPLAY.fullmatch(name):
                    if "alignat" in name:
                        stream.argument()
                    return rf"\end{{{name}}}"
                self.macros.enter(f"begin {name}")
            elif word[0] == "%":
                stray = _KEY.match(word.lstrip("% \t")) and not in_text
                if stray or _OPENING.search(word) or self._marker(token) is not None:
                    break
            elif word == r"\par":
                if in_text:
                    break
            elif (macro := self.macros.table.get(word)) and _OPENING.match(spelled(macro.body[:2])):
                self._expand(token, start)
            else:
                in_text = True
                self._obey(token)
        raise located(marker.place, "no displayed equation follows this marker in its paragraph")

    def _expand(self, token: Token, start: int) -> bool:
        moved = self.macros.expand(token, self.stream)
        self.work += moved or 1
        if self.work - start > MAX_TOKENS or self.work > MAX_WORK:
            limits = f"{MAX_TOKENS} tokens, and {MAX_WORK} for all"
            raise located(token.place, f"with its macros the display exceeds the limit of {limits}")
        return bool(moved)

    def _display(self, marker: Token, closer: str) -> Display:
        tokens, start, end = list[Token](), self.work, len(tokenise(closer, ""))
        while spelled(tokens[-end:]) != closer:
            if self.stream.peek() in ("", _END, r"\par"):
                raise located(marker.place, f"the display after this marker lacks its {closer}")
            token = self.stream.next()
            if token.text == closer or not self._expand(token, start):
                if token.text in PAIRS:  # it takes its arguments before they are expanded
                    parts = [[Token("{"), *self.stream.argument(), Token("}")] for _ in "ab"]
                    self.stream.push(parts[0] + parts[1])
                    self.work += sum(map(len, parts))
                if token.text[0] != "%":
                    tokens.append(token)
                elif self._marker(token) is not None:
                    raise located(token.place, "a marker goes before its display, not inside")
        if not end < len(tokens) <= MAX_LENGTH:
            raise located(marker.place, f"its display is empty, or exceeds {MAX_LENGTH} tokens")
        return Display(tokens[:-end], tuple(self.missing))


def _resembles_marker(comment: str) -> bool:
    """A near miss, but not a marker that is itself commented out, nor a remark on hdverify."""
    text = comment.lstrip("%").strip()[:200]
    if re.match(r"""(\S+\s+){0,2}?(\S*:)?id\s*=\s*["']""", text) and not text.startswith("%"):
        return True
    head = re.match(r"([\w!@ -]{5,12}?)\s*(:|;|\s\w+\s*=)", text)
    name = head[1].lower() if head else ""
    return "h" in name and difflib.SequenceMatcher(None, name, "hdverify").ratio() > 0.8
