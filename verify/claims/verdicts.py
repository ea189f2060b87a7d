"""From evidence to a verdict. No other code decides one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from hdverify import display
from hdverify.claims import showing
from hdverify.claims.claim import Claim, Control, Point
from hdverify.claims.evidence import Basis, Evidence, Finding
from hdverify.claims.strength import sensitivity

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Verdict(StrEnum):
    """What a claim earned, as a string. Where two fit, the first of these wins.

    ERROR: the check raised.
    REFUTED: there is a counterexample inside the hypotheses.
    VACUOUS: the statement says nothing on its whole domain.
    PROVED: it is shown on the whole domain, without sampling.
    SUPPORTED: a search or a statistical test found nothing, and could have.
    INCONCLUSIVE: the check could not tell.
    """

    ERROR = "error"
    REFUTED = "refuted"
    VACUOUS = "vacuous"
    PROVED = "proved"
    SUPPORTED = "supported"
    INCONCLUSIVE = "inconclusive"

    def meets(self, expectation: str) -> bool:
        if expectation == "holds":
            return self in (Verdict.PROVED, Verdict.SUPPORTED)
        return self == expectation


def verdict(evidence: Sequence[Evidence], *, sampled: bool) -> Verdict:
    """The verdict that `evidence` earns. `sampled` says that it covers only part of the domain."""
    evidence = [item for item in evidence if item.finding != Finding.CONTEXT]
    findings = {item.finding for item in evidence}
    if any(refutes(item) for item in evidence):
        return Verdict.REFUTED
    if findings == {Finding.EMPTY} and not sampled:
        return Verdict.VACUOUS
    if findings - {Finding.EMPTY} != {Finding.AGREES}:
        return Verdict.INCONCLUSIVE
    if not sampled and all(item.basis == Basis.PROOF for item in evidence):
        return Verdict.PROVED
    return Verdict.INCONCLUSIVE if sensitivity(evidence) == math.inf else Verdict.SUPPORTED


def refutes(item: Evidence) -> bool:
    """A contradiction counts unless rounding alone could have caused it."""
    return item.finding == Finding.CONTRADICTS and item.basis != Basis.FLOAT


@dataclass(frozen=True, kw_only=True, repr=False)
class Outcome(display.Tabular):
    """What one execution of a check earned.

    verdict: a `Verdict`, whose strength is `sensitivity`.
    evidence: each piece of `Evidence` that the check gave.
    counterexample: the values of the variables at which the claim fails, or None.
    error: the error that the check raised, or None.
    seconds: the time that it took.
    """

    verdict: Verdict
    evidence: Sequence[Evidence] = ()
    counterexample: Point | None = None
    error: str | None = None
    seconds: float = 0.0

    _PROSE = True

    @property
    def sensitivity(self) -> float | None:
        """Of a supported claim: the relative error in a bound or limit that would have shown."""
        return sensitivity(self.evidence) if self.verdict == Verdict.SUPPORTED else None

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Each gap from a limit, or else each slack, or else the count of each finding."""
        ax = showing.draw(ax, self.evidence, **style)
        ax.set_title(self.verdict)
        return ax

    def _columns(self) -> display.Columns:
        return showing.columns(self.evidence)

    def _summary(self) -> display.Summary:
        notes = {
            "counterexample": showing.assigned(self.counterexample or {}),  # with every digit
            "sensitivity": self.sensitivity and f"{100 * self.sensitivity:.3g}%",
            "error": self.error,
        }
        lines = [f"{name}: {text}" for name, text in notes.items() if text]
        return display.Summary(
            f"Outcome: {self.verdict}", showing.worst_first(self.evidence), lines
        )


@dataclass(frozen=True)
class Result:
    """A claim with its own outcome, and the outcome of each planted error that was run."""

    claim: Claim
    outcome: Outcome
    controls: Sequence[tuple[Control, Outcome]] = ()

    @property
    def as_expected(self) -> bool:
        caught = all(outcome.verdict == Verdict.REFUTED for _, outcome in self.controls)
        return caught and self.outcome.verdict.meets(self.claim.expect)
