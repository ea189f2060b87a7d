"""The statements that are about a function as a whole, one record each."""

import re
from collections.abc import Collection
from typing import NamedTuple

from hdverify.language.syntax import Node, read_expression, read_statement, shorten


class Shape(NamedTuple):
    """The differences of this `order` have the sign `side`, and those of order 1 strictly.

    Order 0 stands for a single root. `words` are in the fields f, x, a and b.
    """

    order: int
    side: int
    words: str


SHAPES = {
    "increasing": Shape(1, 1, "$%(f)s$ is strictly increasing in $%(x)s$"),
    "decreasing": Shape(1, -1, "$%(f)s$ is strictly decreasing in $%(x)s$"),
    "convex": Shape(2, 1, "$%(f)s$ is convex in $%(x)s$"),
    "concave": Shape(2, -1, "$%(f)s$ is concave in $%(x)s$"),
    "unique_root": Shape(0, 1, r"$%(f)s = 0$ has exactly one root $%(x)s \in (%(a)s, %(b)s)$"),
}


def read_whole(text: str, declared: Collection[str]) -> Node | None:
    """The call that a statement is, if it is one of `SHAPES`."""
    called = re.findall(rf"\b({'|'.join(SHAPES)})\s*\(", str(text))
    if not (name := next((name for name in called if name not in declared), None)):
        return None
    try:
        node = read_expression(text)
    except ValueError:
        read_statement(text)  # which names the typo, if there is one
        node = Node("relation", text)
    if node.function != name:
        raise ValueError(f"{name}(...) is a whole statement, and stands alone")
    ends = 2 * (SHAPES[name].order == 0)
    if len(node.children) != 2 + ends or node.children[1].kind != "name":
        wanted = (
            "an expression, a variable and two ends" if ends else "an expression and a variable"
        )
        raise ValueError(f"{shorten(text)}: {name} takes {wanted}")
    return node
