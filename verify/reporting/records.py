"""The results of a run as plain data: what `--json` prints and `results.json` stores."""

import json
import platform
import shlex
from collections.abc import Mapping, Sequence
from decimal import ROUND_UP, Context
from importlib import metadata
from typing import Any

from hdverify.claims.claim import Claim, Control, Point
from hdverify.claims.evidence import Evidence
from hdverify.claims.run import Run
from hdverify.claims.verdicts import Outcome, Result, Verdict
from hdverify.reporting.strict_json import plain

SCHEMA = 1
PACKAGES = ("hdverify", "sympy", "numpy", "scipy", "torch", "hypothesis", "python-flint")

Record = dict[str, Any]
Origins = Mapping[str, Sequence[str]]


def run_record(run: Run, mode: str, claims: Sequence[Record]) -> Record:
    versions = {name: metadata.version(name) for name in PACKAGES}
    return {
        "schema": SCHEMA,
        "mode": mode,
        "seed": run.seed,
        "profile": run.profile,
        "device": run.runner.device,
        "versions": {"python": platform.python_version(), **versions},
        "claims": list(claims),
    }


def claim_record(result: Result, run: Run, origins: Origins) -> Record:
    claim, outcome = result.claim, result.outcome
    record = _statement(claim) | _outcome(outcome)
    if outcome.counterexample is not None:
        record["replay"] = _replay(claim, outcome.counterexample, run, origins.get(claim.id, ()))
    return record | {"controls": _controls(result.controls), "as_expected": result.as_expected}


def controls_record(claim: Claim, controls: Sequence[tuple[Control, Outcome]]) -> Record:
    """A claim's planted errors. The verdict is that of the first one missed, if any was."""
    outcomes = [outcome for _, outcome in controls]
    first = outcomes[0] if outcomes else Outcome(verdict=Verdict.INCONCLUSIVE)
    worst = next((o for o in outcomes if o.verdict != Verdict.REFUTED), first)
    return (_statement(claim) | _outcome(worst)) | {
        "expected": "refuted",
        "seconds": round(sum(outcome.seconds for outcome in outcomes), 2),
        "controls": _controls(controls),
        "as_expected": worst.verdict == Verdict.REFUTED,
    }


def margin(record: Record) -> str:
    """A supported claim's sensitivity, rounded up, in a few words. Empty for any other verdict."""
    if record["verdict"] != "supported":
        return ""
    if (size := record["sensitivity"]) is None:
        return "no magnitude"
    return f"sensitivity {relative(size)}"


def relative(size: float) -> str:
    """A relative error, rounded up."""
    size = max(float(Context(2, ROUND_UP).create_decimal(repr(size))), 1e-30)
    return f"{100 * size:g}%" if 1e-4 <= size < 100 else f"{size:g}"


def strength(record: Record) -> str:
    """The same as a sentence, and where the check could have caught nothing."""
    if not (words := margin(record)):
        return ""
    if record["sensitivity"] is None:
        sentence = (
            "The statement has no magnitude, so only a control can show the check's strength."
        )
    else:
        size = words.removeprefix("sensitivity ")
        sentence = f"A relative error of {size} in a bound or limit would have been caught."
    return " ".join([sentence, *blind_spots(record)])


def missed_control(record: Record) -> bool:
    return any(control["verdict"] != "refuted" for control in record["controls"])


def blind_spots(record: Record) -> list[str]:
    notes = (item["values"] for item in record["evidence"] if item["finding"] == "context")
    return [str(values["blind"]) for values in notes if values.get("blind")]


def assignments(point: Point) -> list[str]:
    """NAME=VALUE for each variable, as `--at` reads it."""
    return [
        f"{name}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for name, value in plain(point).items()
    ]


def _statement(claim: Claim) -> Record:
    return {
        "id": claim.id,
        "paper": claim.paper.key if claim.paper else None,
        "source": claim.source,
        "kind": claim.kind,
        "statement": claim.statement,
        "searched": {
            name: str(domain)
            for name, domain in claim.over.items()
            if hasattr(domain, "__contains__")
        },
        "expected": claim.expect,
        "fault": claim.fault,
        "affects": list(claim.affects),
        "note": claim.note,
    } | ({"reading": claim.reading} if claim.reading else {})


def _outcome(outcome: Outcome) -> Record:
    return {
        "verdict": str(outcome.verdict),
        "sensitivity": outcome.sensitivity,
        "counterexample": plain(outcome.counterexample),
        "replay": None,
        "seconds": round(outcome.seconds, 2),
        "error": outcome.error,
        "evidence": [_evidence(item) for item in outcome.evidence],
    }


def _evidence(item: Evidence) -> Record:
    names = ("finding", "basis", "summary", "point", "values", "steps", "sensitivity")
    return {name: plain(getattr(item, name)) for name in names}


def _controls(controls: Sequence[tuple[Control, Outcome]]) -> list[Record]:
    return [
        {
            "description": control.description,
            "change": plain(control.change),
            "verdict": str(outcome.verdict),
            "counterexample": plain(outcome.counterexample),
            "seconds": round(outcome.seconds, 2),
        }
        for control, outcome in controls
    ]


def _replay(claim: Claim, point: Point, run: Run, origin: Sequence[str]) -> str:
    variables = {*claim.over, *claim.replays, *(name for case in claim.cases for name in case)}
    values = assignments({name: value for name, value in point.items() if name in variables})
    options = [word for value in values for word in ("--at", value)]
    options += ["--seed", str(run.seed)] if run.seed else []
    options += ["--profile", run.profile] if run.profile != "quick" else []
    options += ["--device", run.runner.device] if run.runner.device != "cpu" else []
    words = [*options, "--", claim.id] if claim.id.startswith("-") else [claim.id, *options]
    return shlex.join(["hdverify", "check", *origin, *words])
