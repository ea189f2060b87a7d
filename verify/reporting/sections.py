"""One claim's record, as blocks of Markdown."""

from collections.abc import Iterator

from hdverify.claims.claim import Point
from hdverify.reporting import markdown as md
from hdverify.reporting.records import Record, assignments, margin, strength

_KINDS = {
    "result": "a main result",
    "step": "a step of a proof",
    "extension": "an extension that the paper does not claim",
}
_FINDINGS = {"contradicts": "**contradicts**", "empty": "says nothing", "context": ""}


def claim_section(record: Record) -> Iterator[str]:
    yield f'<a id="{md.slug(record["id"])}"></a>'
    yield f"### {md.literal(record['id'])}"
    about = [md.text(record["source"]), _KINDS.get(record["kind"], "")]
    yield " · ".join(filter(None, [verdict(record), *about]))
    yield from statement(record)
    if record["note"] and record["as_expected"]:
        yield md.text(record["note"])
    if record["searched"]:
        ranges = "; ".join(f"{name} in {domain}" for name, domain in record["searched"].items())
        yield f"Searched: {md.literal(ranges)}."
    yield from filter(None, [md.text(strength(record))])
    yield from _evidence(record["evidence"])
    if record["error"]:
        yield md.fenced(record["error"], "text")
    if record["replay"]:
        yield md.fenced(record["replay"], "sh")
    if record["controls"]:
        yield "Errors planted in the same check:"
        yield "\n".join(f"- {md.text(c['description'])}: {_caught(c)}" for c in record["controls"])


def statement(record: Record) -> Iterator[str]:
    yield f"> {md.text(record['statement'])}"
    if "reading" in record:
        yield f"Read as {md.literal(record['reading'])}"


def verdict(record: Record) -> str:
    missed = any(control["verdict"] != "refuted" for control in record["controls"])
    surprise = "a planted error was missed" if missed else f"expected: {record['expected']}"
    words = ", ".join(filter(None, [f"**{record['verdict']}**", margin(record)]))
    return words if record["as_expected"] else f"{words} ({surprise})"


def witness(record: Record) -> Iterator[str]:
    """What refuted the claim, or showed it to be vacuous."""
    wanted = "contradicts" if record["verdict"] == "refuted" else "empty"
    item = next(item for item in record["evidence"] if item["finding"] == wanted)
    place = f" at {values(item['point'])}" if item["point"] else ""
    lead = "Fails" if wanted == "contradicts" else "Says nothing"
    yield f"**{lead}**{place}. {md.text(item['summary'])}"
    if record["replay"]:
        yield md.fenced(record["replay"], "sh")


def values(point: Point) -> str:
    return md.literal(", ".join(pair.replace("=", " = ", 1) for pair in assignments(point)))


def _caught(control: Record) -> str:
    return "caught" if control["verdict"] == "refuted" else f"**missed** ({control['verdict']})"


def _evidence(evidence: list[Record]) -> Iterator[str]:
    places = [values(item["point"]) for item in evidence]
    rows = [
        [
            place if place != above else "",
            md.text(item["summary"]),
            _FINDINGS.get(item["finding"], str(item["finding"])),
        ]
        for item, place, above in zip(evidence, places, ["", *places], strict=False)
    ]
    first = 0 if any(places) else 1
    if rows:
        yield md.table(["At", "Evidence", "Finding"][first:], (row[first:] for row in rows))
    for steps in (item["steps"] for item in evidence if item["steps"]):
        yield "<details><summary>Derivation</summary>"
        if rules := [f"1. {md.text(rule)}: {md.math(tex)}" for rule, tex in steps if tex]:
            yield "\n".join(rules)
        yield from (md.text(sentence) for sentence, tex in steps if not tex)
        yield "</details>"
