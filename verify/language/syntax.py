"""The grammar of the formula language: text in, a tree out. Nothing is evaluated.

statement = sum (relation sum)+
sum       = product (("+" | "-") product)*
product   = signed (("*" | "/") signed)*
signed    = ("+" | "-") signed | atom [("^" | "**") signed]
atom      = number | name | name "(" sum ("," sum)* ")" | chance | "(" sum ")"
chance    = "E" "[" sum ["|" event] "]" | "P" "[" event ["|" event] "]", or with ( and )
            The arguments of cases(...) may be events too.
event     = both ("or" both)*
both      = (statement | "(" event ")") ("and" (statement | "(" event ")"))*
"""

import re
from dataclasses import dataclass
from typing import NoReturn

MAX_LENGTH = 5000
MAX_DEPTH = 40
RELATIONS = ("==", "<=", ">=", "!=", "<", ">")
EVENTS = ("relation", "and", "or")

NAME = re.compile(r"[^\W\d]\w*")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|{NAME.pattern}|\*\*|[=<>!]=|\S")
_HINTS = {
    "=": "write == for equality",
    "|": "write abs(x) for |x|",
    "\\": "a formula is plain text, not LaTeX, which goes in `latex` or --latex",
    "{": "group with ( and )",
    "\N{LESS-THAN OR EQUAL TO}": "write <=",
    "\N{GREATER-THAN OR EQUAL TO}": "write >=",
    "\N{MINUS SIGN}": "write a plain -",
    "\N{EN DASH}": "write a plain -",
}


@dataclass(frozen=True)
class Node:
    """A piece of a formula, with the text that it was read from.

    `kind` is number, name, call, sum, product, power, minus, reciprocal or one of `EVENTS`. A
    relation has its sides as children, and the signs between them in `function`, as in "< <=".
    A call of E or P has a second child if it has a condition.
    """

    kind: str
    text: str
    children: tuple["Node", ...] = ()
    function: str = ""


def read_expression(text: str) -> Node:
    reader = _Reader(text)
    tree = reader.sum()
    reader.finish()
    return tree


def read_statement(text: str) -> list[tuple[Node, str, Node]]:
    """The links of a chain such as `a <= b < c`, or of several with semicolons between them."""
    reader, links = _Reader(text), list[tuple[Node, str, Node]]()
    while not links or reader.take(";"):
        left, count = reader.sum(), len(links)
        while relation := reader.take(*RELATIONS):
            right = reader.sum()
            links.append((left, relation, right))
            left = right
        if len(links) == count:
            reader.finish()
            raise ValueError(f"{shorten(text)} states nothing: it needs one of == <= < >= >")
    reader.finish()
    return links


def signature(head: str) -> list[str]:
    """The name that a key of `let` defines, and its parameters if it reads f(x, y)."""
    call = re.fullmatch(r"(\w+)\((.+)\)", head)
    return [call[1], *map(str.strip, call[2].split(","))] if call else [head]


def shorten(text: str) -> str:
    """A user's text, quoted for a message."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


class _Reader:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise ValueError(f"a formula is a string, not {shorten(str(text))}")
        if len(text) > MAX_LENGTH:
            raise ValueError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
        self.text = text
        self.tokens = list(_TOKEN.finditer(text))
        self.position = 0
        self.depth = 0
        self.in_event = False

    def peek(self) -> str:
        return self.tokens[self.position][0] if self.position < len(self.tokens) else ""

    def take(self, *options: str) -> str:
        token = self.peek()
        if token not in options:
            return ""
        self.position += 1
        return token

    def fail(self, wanted: str) -> NoReturn:
        token = self.peek()
        if not token:
            raise ValueError(f"{shorten(self.text)} ends where {wanted} should follow")
        hint = _HINTS.get(token, f"expected {wanted}")
        if token == "(" or NAME.fullmatch(token) or _NUMBER.fullmatch(token):
            hint += "; write * for a product"
        column = self.tokens[self.position].start() + 1
        raise ValueError(
            f"unexpected {shorten(token)} at character {column} of {shorten(self.text)}: {hint}"
        )

    def finish(self) -> None:
        if self.peek():
            self.fail("an operator")

    def node(self, kind: str, start: int, *children: Node, function: str = "") -> Node:
        text = self.text[self.tokens[start].start() : self.tokens[self.position - 1].end()]
        return Node(kind, " ".join(text.split()), children, function)

    def event(self, word: str = "or") -> Node:
        start = self.position
        parts: list[Node] = []
        while not parts or self.take(word):
            parts.append(self.event("and") if word == "or" else self.relation())
        return parts[0] if len(parts) == 1 else self.node(word, start, *parts)

    def relation(self) -> Node:
        start, sides, signs = self.position, [self.sum()], []
        while sign := self.take(*RELATIONS):
            sides.append(self.sum())
            signs.append(sign)
        return self.node("relation", start, *sides, function=" ".join(signs)) if signs else sides[0]

    def sum(self) -> Node:
        start, terms = self.position, [self.product()]
        while operator := self.take("+", "-"):
            term = self.product()
            terms.append(term if operator == "+" else Node("minus", term.text, (term,)))
        return terms[0] if len(terms) == 1 else self.node("sum", start, *terms)

    def product(self) -> Node:
        start, factors = self.position, [self.signed()]
        while operator := self.take("*", "/"):
            factor = self.signed()
            factors.append(
                factor if operator == "*" else Node("reciprocal", factor.text, (factor,))
            )
        return factors[0] if len(factors) == 1 else self.node("product", start, *factors)

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise ValueError(f"the formula is nested more than {MAX_DEPTH} deep")
        start = self.position
        if operator := self.take("+", "-"):
            tree = self.signed()
            if operator == "-":
                tree = self.node("minus", start, tree)
        else:
            tree = self.atom()
            if self.take("^", "**"):
                tree = self.node("power", start, tree, self.signed())
        self.depth -= 1
        return tree

    def atom(self) -> Node:
        start, token = self.position, self.peek()
        if self.take("("):
            inner = self.event() if self.in_event else self.sum()
            self.close(")")
            return inner
        if _NUMBER.fullmatch(token):
            self.position += 1
            return self.node("number", start)
        if not NAME.fullmatch(token):
            self.fail("a number, a name or (")
        self.position += 1
        bracket = self.take("(", "[") if token in ("E", "P") else self.take("(")
        if not bracket:
            return self.node("name", start)
        argument = self.event if token == "cases" else self.sum
        before, self.in_event = self.in_event, self.in_event or token in ("E", "P", "cases")
        arguments = self.chance(token) if token in ("E", "P") else [argument()]
        while self.take(","):
            arguments.append(argument())
        self.in_event = before
        self.close(")" if bracket == "(" else "]")
        return self.node("call", start, *arguments, function=token)

    def chance(self, letter: str) -> list[Node]:
        arguments = [self.event()]
        if self.take("|"):
            arguments.append(self.event())
        if self.peek() == ",":
            self.fail("and, or, | or a closing bracket" if letter == "P" else "one argument")
        return arguments

    def close(self, bracket: str) -> None:
        if not self.take(bracket):
            self.fail(f"an operator or {bracket}")
