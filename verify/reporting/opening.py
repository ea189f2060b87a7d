"""The first sentences of a report: what stands, what does not, and how strong the evidence is."""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from hdverify.claims.claim import Paper
from hdverify.claims.verdicts import Verdict
from hdverify.reporting import errata, notation, sections
from hdverify.reporting import markdown as md
from hdverify.reporting.records import Record, missed_control, relative

LOOSE = 0.5  # a sensitivity above which a check shows little


def opening(records: Sequence[Record], papers: Mapping[str, Paper]) -> Iterator[str]:
    paragraphs = {
        "What stands": _standing(records),
        "What does not": _failing(records, papers),
        "What is open": _open(records),
        "How strong the evidence is": _strength(records),
    }
    for lead, sentences in paragraphs.items() if records else ():
        if words := " ".join(sentences):
            yield f"**{lead}.** {words}"


def holds(record: Record) -> bool:
    return Verdict(record["verdict"]).meets("holds")


def _standing(records: Sequence[Record]) -> Iterator[str]:
    main = [record for record in records if record["kind"] == "result"]
    if main and all(map(holds, main)):
        yield "Every main result passed its check."
    elif main:
        yield f"Of the main results, {_share(sum(map(holds, main)), len(main))}."
    yield f"Of all the claims, {_share(sum(map(holds, records)), len(records))}."


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} {'is' if part == 1 else 'are'} proved or supported"


def _failing(records: Sequence[Record], papers: Mapping[str, Paper]) -> Iterator[str]:
    groups, extensions = errata.ranked(records), errata.failed_extensions(records)
    if groups:
        counts = [errata.GROUPS[name].count(len(found)) for name, found in groups.items()]
        yield f"The {md.link('errata', md.top('errata'))} list {md.series(counts)}."
    if refuted := groups.get("refuted"):
        yield f"A counterexample refutes {_named(refuted)}."
    for record in (r for r in groups.get("unjustified step", ()) if r["affects"]):
        step = md.link(errata.title(record, papers[record["id"]]), errata.anchor(record))
        mended = any(r["id"] == f"{record['id']}-corrected" and holds(r) for r in records)
        repair = ", for which a repair is offered" * mended
        yield f"As printed, the argument for {errata.affected(record)} has a gap ({step}){repair}."
    if extensions:
        yield f"Among extensions, which are not errata, the check rejects {_named(extensions)}."
    if not (groups or extensions):
        yield "No claim was refuted or found vacuous."


def _open(records: Sequence[Record]) -> Iterator[str]:
    for words, found in {
        "could not decide": [r for r in records if r["verdict"] == "inconclusive"],
        "raised an error on": [r for r in records if r["verdict"] == "error"],
        "missed a planted error in": [r for r in records if missed_control(r)],
    }.items():
        if found:
            yield f"The checks {words} {_named(found)}."


def _named(records: Sequence[Record]) -> str:
    return md.series([*map(sections.link, records)], 5)


def _strength(records: Sequence[Record]) -> Iterator[str]:
    counts = Counter(record["verdict"] for record in records)

    def subject(verdict: str) -> str:
        return f"{md.count(counts[verdict], 'claim')} {'is' if counts[verdict] == 1 else 'are'}"

    if counts["proved"]:
        yield f"{subject('proved')} proved, on the whole stated domain."
    if counts["supported"]:
        yield (
            f"{subject('supported')} only supported: a search or a simulation found nothing "
            "wrong, which is not a proof."
        )
    sizes = [record["sensitivity"] for record in records if record["sensitivity"] is not None]
    if sizes:
        median = statistics.median_high(sizes)
        typical = notation.powers(relative(median))
        whose = "The median check" if sizes[1:] else "The check"
        loose = sum(size > LOOSE for size in sizes) if median <= LOOSE else 0
        caveat = f", but {loose} would have missed one of {LOOSE:.0%}" if loose else ""
        yield f"{whose} of a number would have caught a relative error of {typical}{caveat}."
