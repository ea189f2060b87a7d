"""The units of a run that are stored whole: a claim, its planted errors, both, or a figure."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hdverify.claims.claim import Claim, Figure
from hdverify.claims.execution import run_claim, run_controls, written_controls
from hdverify.claims.run import Run
from hdverify.claims.verdicts import Result
from hdverify.reporting.records import Origins, Record, claim_record, controls_record

if TYPE_CHECKING:
    from hdverify.reporting.pictures import Picture

Task = Callable[[Any, Run, Origins], Record]


def check(claim: Claim, run: Run, origins: Origins) -> Record:
    return claim_record(Result(claim, run_claim(claim, run)), run, origins)


def plant(claim: Claim, run: Run, origins: Origins) -> Record:
    return controls_record(claim, run_controls(claim, run))


def check_and_plant(claim: Claim, run: Run, origins: Origins) -> Record:
    outcome = run_claim(claim, run)
    planted = written_controls(claim, run) if outcome.verdict.meets("holds") else []
    return claim_record(Result(claim, outcome, planted), run, origins)


def draw(figure: Figure, run: Run, origins: Origins) -> Record:
    from hdverify.reporting import pictures

    drawn = pictures.draw(figure, run)
    return {"png": base64.b64encode(drawn.png).decode(), "note": drawn.note, "error": drawn.error}


def picture(record: Record) -> Picture:
    from hdverify.reporting.pictures import Picture

    return Picture(base64.b64decode(record["png"]), record["note"], record["error"])


def succeeded(record: Record) -> bool:
    """Only such a record is stored: a failure may come of a time limit, or of a full memory."""
    return not record["error"] and record.get("as_expected", True)
