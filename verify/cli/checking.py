"""`hdverify check`, `report` and `list`."""

from __future__ import annotations

import contextlib
import re
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from hdverify.cli import options, terminal

if TYPE_CHECKING:
    from hdverify.claims.discovery import Item, Selection
    from hdverify.cli.session import Session
    from hdverify.cli.tasks import Task
    from hdverify.reporting.records import Record

Repeated = list[str] | None
_ASSIGNMENT = re.compile(r"\w+=")


def check(
    selectors: options.Selectors = None,
    controls: Annotated[bool, typer.Option("--controls", help="Run the planted errors.")] = False,
    at: Annotated[Repeated, typer.Option(metavar="NAME=VALUE", help="Replay one point.")] = None,
    formula: Annotated[str | None, typer.Option(help="Check this one statement.")] = None,
    latex: Annotated[str | None, typer.Option(help="The same, in LaTeX.")] = None,
    where: Annotated[Repeated, typer.Option(metavar="NAME=LOW:HIGH", help="A range.")] = None,
    normal: options.Normal = None,
    random: options.Random = None,
    assume: Annotated[Repeated, typer.Option(help="A hypothesis of the formula.")] = None,
    integer: Annotated[Repeated, typer.Option(metavar="NAME", help="A whole variable.")] = None,
    profile: options.Profile = "quick",
    seed: options.Seed = 0,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    cache: options.Cache = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
) -> None:
    """Run claims. Exits 0 when every verdict is the expected one, and 1 when not."""
    from hdverify.cli.session import Plan, Session

    names, at, where = list(selectors or []), list(at or []), list(where or [])
    if at or where:  # one --at or --where may be followed by several values
        for word in filter(_ASSIGNMENT.match, names[:]):
            (where if where and ":" in word else at).append(word)
            names.remove(word)
    parts = {
        "where": where,
        "normal": normal or [],
        "random": random or [],
        "assume": assume or [],
        "integer": integer or [],
    }
    typed = {"formula": formula, "latex": latex}
    plan = Plan(
        select=partial(_select, names, {k: v for k, v in typed.items() if v is not None}, parts),
        seed=seed,
        profile=profile,
        device=device,
        cache=options.store_folder(cache, no_cache or bool(at)),
        jobs=jobs,
        scheduler=scheduler,
    )
    # What claims print must not spoil the JSON.
    with contextlib.redirect_stdout(sys.stderr), Session(plan) as session:
        from hdverify.cli import tasks

        claims = session.selection.claims
        if at and (controls or len(claims) != 1):
            raise ValueError("--at replays one claim: give its id, and leave out --controls")
        if at:
            records = [session.replay(claims[0], _point(at))]
        elif controls:
            records = _perform(session, [(tasks.plant, claim) for claim in claims])
            records = [record for record in records if record["controls"]]
        else:
            records = _perform(session, [(tasks.check, claim) for claim in claims])
    if not records:
        raise ValueError(f"the selection has no {'controls' if controls else 'claims'}")
    from hdverify.reporting.records import run_record

    results = run_record(session.run, "controls" if controls else "claims", records)
    _finish(results, as_json, session.reused, everything=controls or len(records) == 1)


def report(
    selectors: options.Selectors = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to write. For HTML, it may name the file.")
    ] = Path("hdverify-report"),
    form: Annotated[
        str, typer.Option("--format", metavar="markdown|html", help="A folder, or one file.")
    ] = "markdown",
    profile: options.Profile = "quick",
    seed: options.Seed = 0,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    cache: options.Cache = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
) -> None:
    """Run claims, their planted errors and the figures, and write a report."""
    from hdverify.cli.session import Plan, Session

    plan = Plan(
        select=partial(_select, list(selectors or []), {}, {}),
        seed=seed,
        profile=profile,
        device=device,
        cache=options.store_folder(cache, no_cache),
        jobs=jobs,
        scheduler=scheduler,
    )
    with contextlib.redirect_stdout(sys.stderr), Session(plan) as session:
        from hdverify.cli import tasks
        from hdverify.errors import require_choice
        from hdverify.reporting import formats, pages
        from hdverify.reporting.records import run_record

        selection, figures = session.selection, session.selection.figures
        require_choice("format", form, formats.FORMATS)
        destination = formats.FORMATS[form](out, selection)
        work: list[tuple[Task, Item]] = [
            (tasks.draw, figure) for figure in figures
        ]  # slowest first
        work += [(tasks.check_and_plant, claim) for claim in selection.claims]
        records = _perform(session, work)
    drawn = {f.id: tasks.picture(record) for f, record in zip(figures, records, strict=False)}
    results = run_record(session.run, "claims", records[len(figures) :])
    destination.write(pages.Report(selection, results, drawn))
    broken = {name: picture.error for name, picture in drawn.items() if picture.error}
    for name, error in broken.items():
        print(f"The figure {name} could not be drawn:\n{error}", file=sys.stderr)
    closing = f"Report: {destination.start}"
    _finish(results, as_json, session.reused, closing=closing, failed=bool(broken))


def list_claims(selectors: options.Selectors = None, as_json: options.Json = False) -> None:
    """Show ids, expected verdicts and statements."""
    from hdverify import discover
    from hdverify.reporting.strict_json import dumps

    claims = discover(*selectors or []).claims
    if as_json:
        rows = [
            {"id": c.id, "expected": c.expect, "statement": c.statement}
            | ({"reading": c.reading} if c.reading else {})
            for c in claims
        ]
        print(dumps(rows), end="")
        return
    width = max((len(claim.id) for claim in claims), default=0)
    for claim in claims:
        text = f"Read as {claim.reading}" if claim.reading else " ".join(claim.statement.split())
        print(f"{claim.id:<{width}}  {claim.expect:<8}  {text}")


def _select(names: list[str], typed: dict[str, str], parts: dict[str, list[str]]) -> Selection:
    from hdverify.claims.discovery import Selection, discover

    if not typed:
        if stray := next((name for name, values in parts.items() if values), None):
            raise ValueError(f"--{stray} goes with --formula or --latex")
        return discover(*names)
    from hdverify.claims.formulas import from_options

    if len(typed) > 1:
        raise ValueError("give --formula or --latex, not both")
    ((option, text),) = typed.items()
    claim = from_options(typed.get("formula"), **parts, latex=typed.get("latex"))
    if set(names) - {claim.id}:
        raise ValueError(f"give --{option} or selectors, not both")
    origin = [f"--{name}={value}" for name, values in parts.items() for value in values]
    return Selection((claim,), (), {claim.id: [f"--{option}={text}", *origin]})


def _perform(session: Session, work: list[tuple[Task, Item]]) -> list[Record]:
    records = dict(terminal.progress(session.perform(work), len(work), "Checking"))
    return [records[index] for index in range(len(work))]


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
    reused: int,
    *,
    everything: bool = False,
    closing: str = "",
    failed: bool = False,
) -> NoReturn:
    from hdverify.reporting.strict_json import dumps

    records = results["claims"]
    if as_json:
        print(dumps(results), end="")
    else:
        lines = [terminal.describe(record, everything=everything) for record in records]
        print(*lines, *filter(None, [terminal.summary(records, reused), closing]), sep="\n")
    raise typer.Exit(int(failed or not all(record["as_expected"] for record in records)))
