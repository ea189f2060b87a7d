"""`hdverify check`, `report` and `list`."""

from __future__ import annotations

import contextlib
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from hdverify.cli import options, terminal

if TYPE_CHECKING:
    from hdverify.discovery import Selection
    from hdverify.reporting.records import Record

Repeated = list[str] | None
_ASSIGNMENT = re.compile(r"\w+=")


def check(
    selectors: options.Selectors = None,
    controls: Annotated[bool, typer.Option("--controls", help="Run the planted errors.")] = False,
    at: Annotated[Repeated, typer.Option(metavar="NAME=VALUE", help="Replay one point.")] = None,
    formula: Annotated[str | None, typer.Option(help="Check this one statement.")] = None,
    where: Annotated[Repeated, typer.Option(metavar="NAME=LOW:HIGH", help="A range.")] = None,
    normal: options.Normal = None,
    assume: Annotated[Repeated, typer.Option(help="A hypothesis of the formula.")] = None,
    integer: Annotated[Repeated, typer.Option(metavar="NAME", help="A whole variable.")] = None,
    profile: options.Profile = "quick",
    seed: options.Seed = 0,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Run claims. Exits 0 when every verdict is the expected one, and 1 when not."""
    from hdverify import Run, Runner
    from hdverify.engine.execution import replay, run_claim, run_controls
    from hdverify.engine.verdicts import Result
    from hdverify.reporting.records import claim_record, controls_record, run_record

    run = Run(seed=seed, profile=profile, runner=Runner(device=device))
    names, at, where = list(selectors or []), list(at or []), list(where or [])
    if at or where:  # one --at or --where may be followed by several values
        for word in filter(_ASSIGNMENT.match, names[:]):
            (where if where and ":" in word else at).append(word)
            names.remove(word)
    parts = {
        "where": where,
        "normal": normal or [],
        "assume": assume or [],
        "integer": integer or [],
    }
    with contextlib.redirect_stdout(sys.stderr):  # what claims print must not spoil the JSON
        selection = _select(names, formula, parts)
        claims, origins = selection.claims, selection.origins
        if at and (controls or len(claims) != 1):
            raise ValueError("--at replays one claim: give its id, and leave out --controls")
        records = []
        for claim in terminal.progress(claims, "Checking"):
            if not controls:
                outcome = replay(claim, run, _point(at)) if at else run_claim(claim, run)
                records.append(claim_record(Result(claim, outcome), run, origins))
            elif planted := run_controls(claim, run):
                records.append(controls_record(claim, planted))
    if not records:
        raise ValueError(f"the selection has no {'controls' if controls else 'claims'}")
    results = run_record(run, "controls" if controls else "claims", records)
    _finish(results, as_json, everything=controls or len(records) == 1)


def report(
    selectors: options.Selectors = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path(
        "hdverify-report"
    ),
    profile: options.Profile = "quick",
    seed: options.Seed = 0,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Run claims, their planted errors and the figures, and write a Markdown report."""
    from hdverify import Run, Runner, discover
    from hdverify.engine.execution import run_claim, run_controls
    from hdverify.engine.verdicts import Result
    from hdverify.reporting import folder, pages, pictures
    from hdverify.reporting.records import claim_record, run_record

    run = Run(seed=seed, profile=profile, runner=Runner(device=device))
    with contextlib.redirect_stdout(sys.stderr):
        selection = discover(*selectors or [])
        folder.require_free(out, pages.file_names(selection))
        records = []
        for claim in terminal.progress(selection.claims, "Checking"):
            outcome = run_claim(claim, run)
            planted = run_controls(claim, run) if outcome.verdict.meets("holds") else []
            records.append(claim_record(Result(claim, outcome, planted), run, selection.origins))
        drawn = {
            figure.id: pictures.draw(figure, run)
            for figure in terminal.progress(selection.figures, "Drawing")
        }
    results = run_record(run, "claims", records)
    folder.publish(out, pages.Report(selection, results, drawn).files())
    broken = {name: picture.error for name, picture in drawn.items() if picture.error}
    for name, error in broken.items():
        print(f"The figure {name} could not be drawn:\n{error}", file=sys.stderr)
    _finish(results, as_json, closing=f"Report: {out / 'README.md'}", failed=bool(broken))


def list_claims(selectors: options.Selectors = None, as_json: options.Json = False) -> None:
    """Show ids, expected verdicts and statements."""
    from hdverify import discover
    from hdverify.reporting.records import dumps

    claims = discover(*selectors or []).claims
    if as_json:
        rows = [{"id": c.id, "expected": c.expect, "statement": c.statement} for c in claims]
        print(dumps(rows), end="")
        return
    width = max((len(claim.id) for claim in claims), default=0)
    for claim in claims:
        print(f"{claim.id:<{width}}  {claim.expect:<8}  {' '.join(claim.statement.split())}")


def _select(names: list[str], formula: str | None, parts: dict[str, list[str]]) -> Selection:
    from hdverify.discovery import Selection, discover

    if formula is None:
        if stray := next((name for name, values in parts.items() if values), None):
            raise ValueError(f"--{stray} goes with --formula")
        return discover(*names)
    from hdverify.formulas import from_options

    claim = from_options(formula, **parts)
    if set(names) - {claim.id}:
        raise ValueError("give --formula or selectors, not both")
    origin = [f"--{name}={value}" for name, values in parts.items() for value in values]
    return Selection((claim,), (), {claim.id: [f"--formula={formula}", *origin]})


def _point(assignments: list[str]) -> dict[str, str]:
    point: dict[str, str] = {}
    for assignment in assignments:
        name, _, value = (part.strip() for part in assignment.partition("="))
        if not value or name in point:
            raise ValueError(f"--at takes NAME=VALUE, once for each name, not {assignment!r}")
        point[name] = value
    return point


def _finish(
    results: Record,
    as_json: bool,
    *,
    everything: bool = False,
    closing: str = "",
    failed: bool = False,
) -> NoReturn:
    from hdverify.reporting.records import dumps

    records = results["claims"]
    if as_json:
        print(dumps(results), end="")
    else:
        lines = [terminal.describe(record, everything=everything) for record in records]
        print(*lines, *filter(None, [terminal.summary(records), closing]), sep="\n")
    raise typer.Exit(int(failed or not all(record["as_expected"] for record in records)))
