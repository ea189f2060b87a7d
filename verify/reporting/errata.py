"""The faults that were found, the gravest first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hdverify.claims.claim import FAULTS, Paper
from hdverify.claims.verdicts import Verdict
from hdverify.reporting import markdown as md
from hdverify.reporting import sections
from hdverify.reporting.records import Record


@dataclass(frozen=True)
class Group:
    one: str
    many: str
    meaning: str

    def count(self, number: int) -> str:
        return f"{number} {self.one if number == 1 else self.many}"


GROUPS = {
    "refuted": Group(
        "refuted claim", "refuted claims", "Each has a counterexample inside its hypotheses."
    ),
    "does not follow": Group(
        "conclusion that does not follow",
        "conclusions that do not follow",
        "The argument or the evidence that is offered does not give the conclusion.",
    ),
    "unjustified step": Group(
        "unjustified step",
        "unjustified steps",
        "The reason that is given does not cover the step. The step itself is not refuted.",
    ),
    "faulty step": Group(
        "faulty step",
        "faulty steps",
        "A line of a proof is false. That does not make its theorem false.",
    ),
    "missing hypothesis": Group(
        "missing hypothesis",
        "missing hypotheses",
        "The statement needs a condition that it does not name.",
    ),
    "misprint": Group("misprint", "misprints", "A slip in a symbol, a number or a reference."),
    "vacuous": Group("vacuous claim", "vacuous claims", "Each is true, but says nothing."),
}


def ranked(records: Sequence[Record]) -> dict[str, list[Record]]:
    """By the kind of fault, and within a kind by how many results rest on it."""
    records = sorted(records, key=lambda record: -len(record["affects"]))
    groups = {name: [r for r in records if _group(r) == name] for name in GROUPS}
    return {name: found for name, found in groups.items() if found}


def failed_extensions(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if _fails(record) and not _group(record)]


def _group(record: Record) -> str | None:
    """A declared fault counts only if the check bears it out."""
    if record["fault"] and Verdict(record["verdict"]).meets(record["expected"]):
        return str(record["fault"])
    return record["verdict"] if _fails(record) and record["kind"] != "extension" else None


def _fails(record: Record) -> bool:
    return record["verdict"] in ("refuted", "vacuous")


def anchor(record: Record) -> str:
    return f"_erratum-{md.slug(record['id'])}"


def title(record: Record, paper: Paper) -> str:
    """Where it stands in which paper, or else its id."""
    words = ", ".join(filter(None, [paper.authors, record["source"]]))
    return md.text(words) if record["source"] else md.literal(record["id"])


def affected(record: Record) -> str:
    if _group(record) not in FAULTS:
        return ""
    return md.series([md.text(result) for result in record["affects"]]) or "no other result"


def page(records: Sequence[Record], papers: Mapping[str, Paper]) -> md.Page:
    by_id = {record["id"]: record for record in records}
    groups = [(GROUPS[name].many.capitalize(), GROUPS[name].meaning, found)
              for name, found in ranked(records).items()]  # fmt: skip
    if extensions := failed_extensions(records):
        groups.append(("Not errata", "These fail, but no paper states them.", extensions))
    parts = [[_PREFACE if groups else "No claim was refuted or found vacuous."]]
    for heading, meaning, found in groups:
        entries = [[*_entry(r, papers[r["id"]], by_id.get(f"{r['id']}-corrected"))] for r in found]
        parts += md.headed([f"## {heading}", meaning], entries)
    return md.Page("errata", "Errata", parts)


_PREFACE = (
    "The gravest kind of fault comes first, and within a kind, the fault on which most rests. "
    "Statements are worded as they were checked, and are not quotations. Other versions of a "
    "paper may differ. Each command replays a counterexample."
)


def _entry(record: Record, paper: Paper, corrected: Record | None) -> Iterator[str]:
    yield md.anchor(anchor(record))
    yield f"### {title(record, paper)}"
    yield from sections.note(record)
    yield from [f"**Affects:** {affected(record)}."] if affected(record) else []
    yield from sections.statement(record, f"**Checked** as {sections.link(record)}:")
    if _fails(record):
        yield from sections.witness(record)
    else:
        yield f"That statement is {sections.verdict(record)}."
    if corrected:
        yield from sections.statement(corrected, f"**Corrected** as {sections.link(corrected)}:")
        yield f"The correction is {sections.verdict(corrected)}."
