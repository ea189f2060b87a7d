"""A function by cases, as a sum of its branches times their indicators."""

import itertools
import math
from collections.abc import Callable

from hdverify.language.chance import read_event
from hdverify.language.statements import Clause, Sign
from hdverify.language.syntax import Node, shorten
from hdverify.language.terms import ONE, Term

MAX_WAYS = 64  # in which every condition could fail


def read_cases(node: Node, read: Callable[[Node], Term]) -> tuple[Term, list[Clause]]:
    """The branch of the first condition that holds, and what ensures that there is one."""
    text, children = shorten(node.text), node.children
    if len(children) < 2:
        raise ValueError(f"{text}: cases takes a condition and a value, in turn, and a last value")
    events = [read_event(child, read) for child in children[:-1:2]]
    has_default = len(children) % 2
    *branches, value = map(read, children[1::2] + children[-1:] * has_default)
    for (truth, _), branch in reversed(list(zip(events, branches, strict=False))):
        value = truth * branch + (ONE - truth) * value
    if has_default:
        return value, []
    failures = [signs for _, signs in events]
    if math.prod(map(len, failures)) > MAX_WAYS:
        raise ValueError(f"{text} has too many conditions to do without a last value")
    gap = f"none of the conditions of {node.text} holds"
    ways = itertools.product(*failures)
    return value, [Clause(tuple(map(Sign.negated, way)), gap) for way in ways]
