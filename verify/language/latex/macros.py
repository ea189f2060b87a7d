"""A file's own commands, expanded token by token as TeX would."""

import itertools
from collections import Counter
from typing import NamedTuple

from hdverify.language.latex.tokens import MARKER, Stream, Token, located, spelled, tokenise
from hdverify.language.latex.vocabulary import LAYOUT, STANDARD

MAX_TOKENS = 20_000  # in one display, counting each that a macro puts in

_COMMANDS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
_DEFS = {r"\def", r"\gdef"}
_UNREAD = r"""\edef \xdef \NewDocumentCommand \RenewDocumentCommand \DeclareDocumentCommand
    \ProvideDocumentCommand \DeclareMathSymbol \DeclarePairedDelimiterX \DeclarePairedDelimiterXPP
    \newrobustcmd \renewrobustcmd \newcommandx \renewcommandx \mathchardef \NewCommandCopy
    \RenewCommandCopy \LetLtxMacro""".split()  # noqa: SIM905
DEFINERS = {*_COMMANDS, *_DEFS, *_UNREAD, r"\let", r"\DeclareMathOperator"}
DEFINERS |= {r"\DeclarePairedDelimiter"}


class Macro(NamedTuple):
    """`default` is that of an optional first argument. One with a `doubt` cannot be used."""

    body: list[Token]
    arity: int = 0
    default: list[Token] | None = None
    starred: bool = False
    doubt: str = ""


def _unread(token: Token) -> Macro:
    return Macro([], doubt=f"its definition on {token.place} is too intricate to follow")


class Macros:
    """The commands in force. Those of an environment end with it.

    Braces may be a group or an argument, and a condition may hold or not. What is defined in
    either is in doubt afterwards, unless it had no other meaning.
    """

    def __init__(self) -> None:
        self.table: dict[str, Macro | None] = {}
        self._scopes: list[tuple[str, dict[str, tuple[Token, Macro | None]]]] = []
        self._open: Counter[str] = Counter()

    def enter(self, kind: str) -> None:
        self._scopes.append((kind, {}))
        self._open[kind] += 1

    def leave(self, kind: str) -> None:
        while self._open[kind]:
            left, changes = self._scopes.pop()
            self._open[left] -= 1
            for name, (token, old) in changes.items():
                if left not in ("{", "if") and token.text not in (r"\gdef", r"\global"):
                    self.table[name] = old
                elif old or name in STANDARD:
                    self.table[name] = _unread(token)
            if left == kind:
                return

    def define(self, definer: Token, stream: Stream, *, everywhere: bool = False) -> None:
        """Take one definition from the stream."""
        kind = definer.text
        stream.take("*")
        name = spelled(stream.argument())
        if kind in _COMMANDS:
            count, default = spelled(stream.optional() or []).strip() or "0", stream.optional()
            macro = Macro(stream.argument(), int(count) if count in "0123456789" else 0, default)
        elif kind in _DEFS:
            pattern = spelled(stream.until("{"))
            macro = Macro(stream.until("}"), len(pattern) // 2)
            if pattern != "#1#2#3#4#5#6#7#8#9"[: 2 * macro.arity]:
                macro = macro._replace(doubt=_unread(definer).doubt)
        elif kind == r"\let":
            stream.take("=")
            other = stream.next()
            macro = self.table.get(other.text) or Macro([other._replace(final=True)])
        elif kind == r"\DeclareMathOperator":
            macro = Macro([Token(r"\operatorname"), Token("{"), *stream.argument(), Token("}")])
        elif kind == r"\DeclarePairedDelimiter":
            left, inside, right = (tokenise(text, "") for text in (r"\left", r"#2\right", ""))
            macro = Macro([*left, *stream.argument(), *inside, *stream.argument()], 2, right, True)
        else:
            macro = _unread(definer)
        taken = self.table.get(name) or name in STANDARD
        if name[:1] != "\\" or (kind == r"\providecommand" and taken):
            return
        self._set(name, definer._replace(text=r"\global") if everywhere else definer, macro)
        self.suspect(macro.body)

    def suspect(self, body: list[Token]) -> None:
        """What a body would redefine, if it were used, is in doubt from now on."""
        for token in body:
            if MARKER.match(token.text):
                raise located(token.place, "a marker cannot stand in a definition")
        words = [token for token in body if token.text not in ("{", "*")]
        for definer, target in itertools.pairwise(words):
            known = self.table.get(target.text) or target.text in STANDARD
            if definer.text in DEFINERS and known and target.text[0] == "\\":
                self.table[target.text] = _unread(definer)

    def _set(self, name: str, definer: Token, macro: Macro) -> None:
        if self._scopes:
            self._scopes[-1][1].setdefault(name, (definer, self.table.get(name)))
        self.table[name] = macro

    def expand(self, token: Token, stream: Stream) -> int:
        """Put a macro's meaning in front of the stream. The count of tokens moved, or 0."""
        if token.final or token.text in LAYOUT or not (macro := self.table.get(token.text)):
            return 0
        if macro.doubt:
            stream.push([token._replace(final=True, doubt=macro.doubt)])
            return 1
        if macro.starred:
            stream.take("*")
        given = None if macro.default is None else stream.optional()
        arguments = [] if macro.default is None else [macro.default if given is None else given]
        arguments += [stream.argument() for _ in range(macro.arity - len(arguments))]
        slots = {str(number): argument for number, argument in enumerate(arguments, 1)}
        body, tokens = Stream(macro.body), list[Token]()
        while body.left and len(tokens) <= MAX_TOKENS:
            part = body.next()
            if part.text == "#" and body.peek() in slots:
                tokens += slots[body.next().text]
            else:
                tokens.append(part._replace(place=token.place))
        stream.push([part._replace(spaced=True) for part in tokens[:1]] + tokens[1:])
        return 1 + len(tokens) + len(macro.body) + sum(map(len, arguments))
