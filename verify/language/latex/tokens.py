"""Text as TeX sees it: one token for each command and each character."""

import re
from collections.abc import Iterable
from typing import NamedTuple

VERBATIM = r"\verb"  # stands for any text that TeX does not read as commands
MARKER = re.compile(r"%+\s*hdverify:(.*)")
_TOKEN = re.compile(
    r"""(?P<space>\s+)
    | (?P<verbatim>
        \\begin\s*\{(?P<kind>[Vv]erbatim\*?|comment|lstlisting|minted|filecontents\*?)\}
        (?s:.*?)(?:\\end\{(?P=kind)\}|\Z)
      | \\(?:verb\*?|lstinline)(?P<fence>[^A-Za-z\s{[]).*?(?:(?P=fence)|$)
      | \\(?:url|href)\{[^}\n]*\}? )
    | %.* | \\[A-Za-z@]+ | \\(?s:.) | .""",
    re.VERBOSE | re.MULTILINE,
)


class Token(NamedTuple):
    """`place` names its line. One that is `final` is not expanded, and may say why it has none."""

    text: str
    place: str = ""
    spaced: bool = False
    final: bool = False
    doubt: str = ""


def located(place: str, message: str) -> ValueError:
    return ValueError(f"{place}: {message}" if place else message)


def tokenise(text: str, place: str) -> list[Token]:
    """A comment is one token, and a blank line is \\par. In `place`, # is the line's number."""
    tokens, line, spaced = [], 1, False
    here = place.replace("#", "1", 1)
    for match in _TOKEN.finditer(text):
        breaks = match[0].count("\n")
        if not match["space"]:
            word = r"\ " if match[0][1:].isspace() and match[0][0] == "\\" else match[0]
            tokens.append(Token(VERBATIM if match["verbatim"] else word, here, spaced))
        elif breaks > 1:
            tokens.append(Token(r"\par", here))
        spaced = bool(match["space"])
        if breaks:
            line += breaks
            here = place.replace("#", str(line), 1)
    return tokens


def spelled(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


class Stream:
    """Tokens that are yet to be read, to which more can be put in front."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.left = list(tokens)[::-1]
        self.place = ""

    def push(self, tokens: list[Token]) -> None:
        self.left += reversed(tokens)

    def peek(self, ahead: int = 0) -> str:
        return self.left[-1 - ahead].text if ahead < len(self.left) else ""

    def next(self) -> Token:
        if not self.left:
            raise located(self.place, "the text ends where an argument or a } should follow")
        self.place = self.left[-1].place
        return self.left.pop()

    def take(self, text: str) -> bool:
        return self.peek() == text and bool(self.next())

    def argument(self) -> list[Token]:
        """One token, or what a pair of braces holds."""
        self._skip_comments()
        token = self.next()
        if token.text == "}":
            raise located(token.place, "an argument is missing before }")
        return self.until("}") if token.text == "{" else [token]

    def optional(self) -> list[Token] | None:
        self._skip_comments()
        return self.until("]") if self.take("[") else None

    def _skip_comments(self) -> None:
        while self.peek()[:1] == "%" and "=" not in self.peek():  # a marker stays
            self.next()

    def until(self, closer: str) -> list[Token]:
        tokens, depth, start = [], 0, self.place
        while self.left and (depth or self.peek() != closer):
            tokens.append(self.next())
            depth += (tokens[-1].text == "{") - (tokens[-1].text == "}")
        if not self.take(closer):
            raise located(start, f"a {closer} is missing")
        return tokens
