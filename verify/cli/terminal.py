"""Results as lines for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from hdverify.reporting.records import Record

T = TypeVar("T")
_INDENT = " " * 14
_DECISIVE = {"refuted": "contradicts", "vacuous": "empty", "inconclusive": "undecided"}


def progress(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """The items, behind a progress bar on stderr if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.file.isatty()
    ) as bar:
        yield from bar.track(items, total, description=description)


def describe(record: Record, *, everything: bool = False) -> str:
    """A claim's verdict, with the reason for any that is not a pass."""
    from hdverify.reporting.records import assignments, blind_spots, margin, strength

    surprise = "" if record["as_expected"] else f"NOT AS EXPECTED ({record['expected']})"
    head = f"{record['verdict']:<13} {record['id']}  ({record['seconds']:.1f} s)"
    head += "".join(f"  {words}" for words in (margin(record), surprise) if words)
    lines = [f"Read as {record['reading']}"] if "reading" in record else []
    lines += [
        f"{'caught' if c['verdict'] == 'refuted' else 'MISSED'}: {c['description']}"
        for c in record["controls"]
        if everything or c["verdict"] != "refuted"
    ]
    if record["verdict"] == "supported" and not everything:
        lines += blind_spots(record)
    decisive = [e for e in record["evidence"] if e["finding"] == _DECISIVE.get(record["verdict"])]
    for item in record["evidence"] if everything and not record["controls"] else decisive[:1]:
        place = f"at {', '.join(assignments(item['point']))}: " if item["point"] else ""
        if item["summary"] not in blind_spots(record) or not margin(record):
            lines.append(place + item["summary"])
        lines += [f"  {sentence}" for sentence, tex in item["steps"] if not tex]
    replay = record["replay"] and f"replay: {record['replay']}"
    lines += filter(None, [strength(record) if everything else None, record["error"], replay])
    return "\n".join([head, *(textwrap.indent(line.rstrip(), _INDENT) for line in lines)])


def summary(records: Sequence[Record], reused: int) -> str:
    passed = sum(record["as_expected"] for record in records)
    stored = f" (results from the store: {reused})" if reused else ""
    return f"{passed} as expected, {len(records) - passed} not{stored}"
