"""Limits, at infinity and at a point, from asymptotic series."""

from collections.abc import Iterable

from hdverify.arithmetic.asymptotics import Asymptotics
from hdverify.arithmetic.intervals import Box
from hdverify.language.statements import Sign
from hdverify.language.terms import Term


def limit(f: Term, name: str, box: Box, facts: Iterable[Sign] = ()) -> Term | None:
    """The finite limit of f as this variable grows, for all values of the others in the box.

    f must be defined from some point on. None means only that no limit was found.
    """
    value = Asymptotics(name, box, facts).tendency(f)
    return None if value is None or value.op == "infinity" else value
