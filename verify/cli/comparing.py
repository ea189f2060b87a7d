"""`hdverify diff`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from hdverify.cli import options

Results = Annotated[Path, typer.Argument(help="A results.json, or the output of --json.")]

MAX_BYTES = 2**28
_SETTINGS = ("seed", "profile", "device")


@dataclass(frozen=True)
class _Standing:
    """`missed` describes the planted errors that the claim's check did not refute."""

    verdict: str
    expected: str
    met: bool
    missed: frozenset[str]

    def __str__(self) -> str:
        surprise = "" if self.met else f" (expected: {self.expected})"
        missed = f", missing {'; '.join(sorted(self.missed))}" if self.missed else ""
        return self.verdict + surprise + missed


def diff(old: Results, new: Results, as_json: options.Json = False) -> None:
    """List the verdicts that differ between two runs. Exits 1 if one is a regression."""
    (first, before), (second, after) = _read(old), _read(new)
    if first["mode"] != second["mode"]:
        raise ValueError(
            f"{old} holds {first['mode']} and {new} {second['mode']}: compare like runs"
        )
    changes = list(_changes(before, after))
    regressions = sum(change["regression"] for change in changes)
    if as_json:
        print(json.dumps({"schema": 1, "changes": changes}, indent=1, ensure_ascii=False))
        raise typer.Exit(int(regressions > 0))
    for name in _SETTINGS:
        if first.get(name) != second.get(name):
            print(f"The runs differ in {name}: {first.get(name)} and {second.get(name)}.")
    for change in changes:
        name = change["id"]
        kind = "added" if name not in before else "changed" if name in after else "removed"
        story = " -> ".join(str(run[name]) for run in (before, after) if name in run)
        print(f"{'REGRESSION' if change['regression'] else kind:<11} {name}: {story}")
    print(f"Changes: {len(changes)}. Regressions: {regressions}.")
    raise typer.Exit(int(regressions > 0))


def _changes(before: dict[str, _Standing], after: dict[str, _Standing]) -> Iterator[dict[str, Any]]:
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if str(old) != str(new):
            yield {
                "id": name,
                "old": old and old.verdict,
                "new": new and new.verdict,
                "regression": new is not None and _is_worse(old, new),
            }


def _is_worse(old: _Standing | None, new: _Standing) -> bool:
    """Whether the new run has a failure that the old one did not."""
    known = old is not None and not old.met and old.verdict == new.verdict
    return not (new.met or known) or bool(new.missed - (old.missed if old else frozenset()))


def _read(path: Path) -> tuple[dict[str, Any], dict[str, _Standing]]:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    try:
        if len(text) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        results = json.loads(text)
        if results["schema"] != 1:
            raise ValueError(f"its schema is {results['schema']!r:.20}, not 1")
        mode = results["mode"]
        claims = {str(c["id"]): _standing(c, mode) for c in results["claims"]}
        if len(claims) < len(results["claims"]):
            raise ValueError("two of its claims have the same id")
    except KeyError as error:
        raise ValueError(f"{path} is not the result of a run: it lacks the key {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{path} is not the result of a run: {error}") from None
    return results, claims


def _standing(record: dict[str, Any], mode: str) -> _Standing:
    from hdverify.claims.verdicts import Verdict

    verdict = Verdict(record["verdict"])
    expected = "refuted" if mode == "controls" else str(record["expected"])
    missed = (c["description"] for c in record.get("controls", ()) if c["verdict"] != "refuted")
    return _Standing(str(verdict), expected, verdict.meets(expected), frozenset(map(str, missed)))
