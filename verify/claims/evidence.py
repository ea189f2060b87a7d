"""What a check returns. Evidence says what was seen and how; `verdicts` decides what it earns."""

import functools
import itertools
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, ParamSpec

import numpy as np

from hdverify.errors import require_kind

P = ParamSpec("P")
SIGNS = {"<=": "≤", "<": "<", "==": "=", ">=": "≥", ">": ">"}
_DENIALS = {"<=": "exceeds", "<": "is not below", "==": "differs from"}
_DENIALS |= {">=": "is below", ">": "is not above"}


class Finding(StrEnum):
    AGREES = "agrees"
    CONTRADICTS = "contradicts"
    EMPTY = "empty"  # the statement says nothing here
    UNDECIDED = "undecided"
    CONTEXT = "context"  # shown in the report, with no bearing on the verdict


WORST_FIRST = [Finding.CONTRADICTS, Finding.UNDECIDED, Finding.AGREES, Finding.EMPTY]


class Basis(StrEnum):
    PROOF = "proof"  # symbolic, exhaustive or interval, over the whole stated domain
    EXACT = "exact"  # at single points, in exact or high-precision arithmetic
    BOUNDED = "bounded"  # in floating point, beyond a stated bound on the numerical error
    FLOAT = "float"  # in floating point, with no such bound: a contradiction needs confirming
    STATISTICAL = "statistical"


@dataclass(frozen=True, kw_only=True)
class Gap:
    """An estimate at size `n` less its claimed limit, with the terms of `tends_to`.

    An array has one for each entry, and a law one for each of many values of its distribution
    function. `place` then says which.
    """

    n: float
    value: float
    low: float
    high: float
    narrowing: float  # the share of the interval that the engine's spare trials would leave
    relative: bool  # whether all of these are shares of the limit
    tolerance: float
    allowance: float
    rate: float | None
    place: str = ""
    of_law: bool = False

    def show(self, size: float, sign: str = "") -> str:
        return f"{100 * size:{sign}.3g}%" if self.relative else f"{size:{sign}.3g}"


class Origin(NamedTuple):
    """Which statement of a check some evidence is about: a call, and its label without numbers."""

    function: str
    file: str
    line: int
    column: int
    label: str


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One observation about a claim. A check gets it from `at_most`, `tends_to` and the like.

    finding: `agrees`, `contradicts`, `empty` (the statement says nothing here), `undecided`, or
        `context` (shown, with no bearing on the verdict).
    basis: `proof` (over the whole domain), `exact` (at single points), `bounded` (in floats, beyond
        a bound on their error), `float` (with no such bound) or `statistical`.
    summary: a sentence of plain text, with LaTeX between dollar signs.
    values: the numbers behind it.
    slack: a scale-free distance from failure, which searches minimise.
    point: the values of the variables at which it was seen.
    steps: a derivation, as pairs of a rule's name and the LaTeX that it gave, or of a proof's
        sentence and no LaTeX.
    sensitivity: the least relative error in the bound or limit that would have turned this
        agreement into a contradiction. It is infinite if none would have, and None if the statement
        has no magnitude.
    gaps, origin: the engine's record of a limit's gaps, and of the line that made the evidence.
    """

    finding: Finding
    basis: Basis
    summary: str
    values: Mapping[str, Any] = field(default_factory=dict)
    slack: float | None = None
    point: Mapping[str, Any] = field(default_factory=dict)
    steps: Sequence[tuple[str, str]] = ()
    gaps: Sequence[Gap] = field(default=(), repr=False)
    sensitivity: float | None = None
    origin: Origin | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        require_kind(str, summary=self.summary)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "evidence has no truth value, so `and`, `or`, `not`, `if`, `assert`, `all` and `any` "
            "cannot take it. To state several things, `yield` each. To state one or the other, "
            "write hv.either(a, b)"
        )

    if not TYPE_CHECKING:

        def __getattribute__(self, name):
            if unread := _unread.get(None):
                unread.pop(id(self), None)
            return object.__getattribute__(self, name)

    def has(self, basis: Basis, finding: Finding) -> bool:
        return self.basis == basis and self.finding == finding

    def doubted(self, reason: str) -> "Evidence":
        return replace(self, finding=Finding.UNDECIDED, summary=f"{self.summary}; {reason}")


_unread: ContextVar[dict[int, Evidence]] = ContextVar("unread")


@contextmanager
def watching() -> Iterator[dict[int, Evidence]]:
    """Collects the evidence that is stated inside the block, until something looks at it."""
    token = _unread.set({})
    try:
        yield _unread.get()
    finally:
        _unread.reset(token)


def states(function: Callable[P, Evidence]) -> Callable[P, Evidence]:
    """Marks a function by which a check states something, so that its evidence has an origin."""

    @functools.wraps(function)
    def stating(*arguments: P.args, **options: P.kwargs) -> Evidence:
        caller = sys._getframe(1)
        label = next((x for x in (*arguments, options.get("label")) if isinstance(x, str)), "")
        # The column, unlike the instruction, is the same when a check is rewritten for balls.
        place = next(itertools.islice(caller.f_code.co_positions(), caller.f_lasti // 2, None))
        call = caller.f_code.co_filename, caller.f_lineno, place[2] or caller.f_lasti
        origin = Origin(function.__name__, *call, _NUMBER.sub("", label))
        evidence = replace(function(*arguments, **options), origin=origin)
        _unread.get({})[id(evidence)] = evidence
        return evidence

    return stating


_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?")


def compared(left: str, relation: str, right: str, finding: Finding) -> str:
    """The relation between two sides, or in words how it fails."""
    return f"{left} {(_DENIALS if finding == Finding.CONTRADICTS else SIGNS)[relation]} {right}"


def context(summary: str, /, **values: Any) -> Evidence:
    """A `summary` and `values` for the report to show, with no bearing on the verdict."""
    return Evidence(finding=Finding.CONTEXT, basis=Basis.FLOAT, summary=summary, values=values)


@states
def undecided(summary: str, /, **values: Any) -> Evidence:
    """The check could not tell, as when a solver did not converge, so the claim is inconclusive.

    `summary` says why, and `values` are the numbers behind it.
    """
    return Evidence(finding=Finding.UNDECIDED, basis=Basis.BOUNDED, summary=summary, values=values)


@states
def says_nothing(summary: str, /, **values: Any) -> Evidence:
    """The statement is trivial here, as a bound above 1 on a probability is.

    `summary` says why, and `values` are the numbers behind it. A claim that says nothing anywhere
    is vacuous.
    """
    return Evidence(finding=Finding.EMPTY, basis=Basis.BOUNDED, summary=summary, values=values)


@states
def exactly(condition: bool, summary: str, /, **values: Any) -> Evidence:
    """The evidence of a `condition` decided without rounding: by counting, or from a certificate.

    `summary` says in a sentence what was seen, and `values` are the numbers behind it.
    """
    finding = Finding.AGREES if truth(condition, "hv.exactly") else Finding.CONTRADICTS
    return Evidence(finding=finding, basis=Basis.EXACT, summary=summary, values=values)


def truth(value: Any, taker: str) -> bool:
    """`value`, which must be True or False: a list or a string would pass for True."""
    plain = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(plain, bool):
        return plain
    kind = type(value)
    if isinstance(value, Evidence):
        advice = "evidence is returned or yielded as it is, and a hypothesis is written a <= b"
    elif kind.__module__.startswith("sympy"):
        advice = "state a relation between formulas with hv.identical(a, b) or hv.decide(text)"
    elif isinstance(value, str):
        advice = "write the condition in Python, or state a formula with hv.decide(text)"
    elif np.iterable(value):
        advice = "write all(...) or any(...) around it"
    else:
        advice = "write a comparison, such as k > 0"
    raise TypeError(f"{taker} needs True or False, not a value of type {kind.__name__}: {advice}")
