"""One claim's record, as blocks of Markdown."""

import itertools
from collections.abc import Iterator, Sequence

from hdverify.claims.verdicts import Verdict
from hdverify.reporting import markdown as md
from hdverify.reporting import notation
from hdverify.reporting.records import Record, margin, missed_control, strength

SHORT = 700  # characters of evidence that are not folded away
MAX_DERIVATION = 6000  # characters of steps on a page

_KINDS = {
    "result": "a main result",
    "step": "a step of a proof",
    "extension": "an extension that the paper does not claim",
}
_FINDINGS = {"contradicts": "**contradicts**", "empty": "says nothing", "context": ""}


def claim_section(record: Record) -> Iterator[str]:
    yield md.anchor(md.slug(record["id"]))
    yield f"### {md.literal(record['id'])}"
    about = [md.text(record["source"]), _KINDS.get(record["kind"], "")]
    yield " · ".join(filter(None, [verdict(record), *about]))
    yield from statement(record)
    yield from note(record)
    if record["searched"]:
        ranges = (f"{name} in {domain}" for name, domain in record["searched"].items())
        yield notation.sentence(f"Searched: {'; '.join(ranges)}.")
    yield from filter(None, [notation.sentence(strength(record))])
    yield from _evidence(record["evidence"])
    if record["error"]:
        yield md.fenced(record["error"], "text")
    if record["replay"]:
        yield md.fenced(record["replay"], "sh")
    if record["controls"]:
        yield "Errors planted in the same check:"
        yield "\n".join(map(_control, record["controls"]))


def link(record: Record) -> str:
    return md.link(md.literal(record["id"]), md.slug(record["id"]))


def statement(record: Record, lead: str = "**Checked:**") -> Iterator[str]:
    """Never as a quotation, since the words are the checker's."""
    yield f"{lead} {md.text(record['statement'])}"
    if "reading" in record:
        yield f"Read as {md.literal(record['reading'])}"


def note(record: Record) -> list[str]:
    return [md.text(record["note"])] if record["note"] and record["as_expected"] else []


def verdict(record: Record) -> str:
    missed = missed_control(record)
    wrong = not Verdict(record["verdict"]).meets(record["expected"])
    reasons = [f"expected: {record['expected']}" * wrong, "a planted error was missed" * missed]
    surprise = "; ".join(filter(None, reasons))
    size = "compared exactly" if record["sensitivity"] == 0 else notation.powers(margin(record))
    words = ", ".join(filter(None, [f"**{record['verdict']}**", size]))
    return words if record["as_expected"] else f"{words} ({surprise})"


def witness(record: Record) -> Iterator[str]:
    """What refuted the claim, or showed it to be vacuous."""
    wanted = "contradicts" if record["verdict"] == "refuted" else "empty"
    item = next(item for item in record["evidence"] if item["finding"] == wanted)
    place = f" at {notation.place(item['point'])}" if item["point"] else ""
    lead = "Counterexample" if wanted == "contradicts" else "Says nothing"
    yield f"**{lead}**{place}. {notation.sentence(item['summary'])}"
    if record["replay"]:
        yield md.fenced(record["replay"], "sh")


def _control(control: Record) -> str:
    caught = "caught" if control["verdict"] == "refuted" else f"**missed** ({control['verdict']})"
    return f"- {notation.sentence(control['description'])}: {caught}"


def _evidence(evidence: Sequence[Record]) -> Iterator[str]:
    places = [notation.place(item["point"]) for item in evidence]
    rows = [
        [
            place if place != above else "",
            notation.sentence(item["summary"]) or " ",
            _FINDINGS.get(item["finding"], str(item["finding"])),
        ]
        for item, place, above in zip(evidence, places, ["", *places], strict=False)
    ]
    if rows:
        table = md.table(["At", "Evidence", "Finding"], rows)
        yield from md.folded("Evidence", [table]) if len(table) > SHORT else [table]
    for steps in (item["steps"] for item in evidence if item["steps"]):
        yield from md.folded("Derivation", _derivation(steps))


def _derivation(steps: Sequence[Sequence[str]]) -> Iterator[str]:
    """As many of the last steps as fit."""
    lengths = itertools.accumulate(len(words) + len(tex) for words, tex in reversed(steps))
    hidden = sum(length > MAX_DERIVATION for length in lengths)
    if hidden:
        yield f"Only the results in JSON hold the first {md.count(hidden, 'step')}."
    for words, tex in steps[hidden:]:
        yield f"{md.text(words)}: {md.math(tex)}" if tex else notation.sentence(words)
