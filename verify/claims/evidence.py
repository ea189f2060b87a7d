"""What a check returns. Evidence says what was seen and how; `verdicts` decides what it earns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

SIGNS = {"<=": "≤", "<": "<", "==": "=", ">=": "≥", ">": ">"}


class Finding(StrEnum):
    AGREES = "agrees"
    CONTRADICTS = "contradicts"
    EMPTY = "empty"  # the statement says nothing here
    UNDECIDED = "undecided"
    CONTEXT = "context"  # shown in the report, with no bearing on the verdict


class Basis(StrEnum):
    PROOF = "proof"  # symbolic, exhaustive or interval, over the whole stated domain
    EXACT = "exact"  # at single points, in exact or high-precision arithmetic
    BOUNDED = "bounded"  # in floating point, beyond a stated bound on the numerical error
    FLOAT = "float"  # in floating point, with no such bound: a contradiction needs confirming
    STATISTICAL = "statistical"


@dataclass(frozen=True)
class Gap:
    """How far an estimate at size `n` lies from its claimed limit, and how far it may at most."""

    n: int
    observed: float
    at_most: float


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One observation about a claim.

    `summary` is a sentence of plain text, with LaTeX between dollar signs. `values` are the
    numbers behind it. `slack` is a scale-free distance from failure, which searches minimise.
    `point` holds the values of the variables at which it was seen, and `steps` a derivation as
    pairs of a rule's name and the LaTeX that it gave. `sensitivity` is the least relative error in
    the bound or limit that would have turned this agreement into a contradiction: infinite if
    none would have, and None if the statement has no magnitude.
    """

    finding: Finding
    basis: Basis
    summary: str
    values: Mapping[str, Any] = field(default_factory=dict)
    slack: float | None = None
    point: Mapping[str, Any] = field(default_factory=dict)
    steps: Sequence[tuple[str, str]] = ()
    gap: Gap | None = None
    sensitivity: float | None = None

    def has(self, basis: Basis, finding: Finding) -> bool:
        return self.basis == basis and self.finding == finding

    def doubted(self, reason: str) -> "Evidence":
        return replace(self, finding=Finding.UNDECIDED, summary=f"{self.summary}; {reason}")


def context(summary: str, /, **values: Any) -> Evidence:
    """Something for the report to show, with no bearing on the verdict."""
    return Evidence(finding=Finding.CONTEXT, basis=Basis.FLOAT, summary=summary, values=values)


def undecided(summary: str, /, **values: Any) -> Evidence:
    """The check could not tell, as when a solver did not converge."""
    return Evidence(finding=Finding.UNDECIDED, basis=Basis.BOUNDED, summary=summary, values=values)


def says_nothing(summary: str, /, **values: Any) -> Evidence:
    """The statement is trivial at these values, as a bound above the trivial one is."""
    return Evidence(finding=Finding.EMPTY, basis=Basis.BOUNDED, summary=summary, values=values)


def exactly(condition: bool, summary: str, /, **values: Any) -> Evidence:
    """A condition that was decided without rounding: by counting, or from a certificate."""
    finding = Finding.AGREES if condition else Finding.CONTRADICTS
    return Evidence(finding=finding, basis=Basis.EXACT, summary=summary, values=values)
