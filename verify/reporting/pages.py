"""The pages of a report: an index, the errata, a page a paper, and the formulas."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import resources

from hdverify.claims.claim import Figure, Paper
from hdverify.claims.discovery import Item, Selection
from hdverify.claims.verdicts import Verdict
from hdverify.reporting import markdown as md
from hdverify.reporting import sections
from hdverify.reporting.pictures import Picture
from hdverify.reporting.records import Record
from hdverify.reporting.strict_json import dumps

_OWN = Paper(key="", title="Claims", authors="")
_FIXED = ("README.md", "errata.md", "formulas.md", "results.json")
_FAILURES: dict[str, Callable[[Record], bool]] = {
    "Statements that are false as printed": (
        lambda r: r["verdict"] == "refuted" and r["kind"] in ("result", "statement")
    ),
    "Faulty steps of proofs": lambda r: r["verdict"] == "refuted" and r["kind"] == "step",
    "Vacuous statements": lambda r: r["verdict"] == "vacuous" and r["kind"] != "extension",
    "Extensions that fail, and are not errata": (
        lambda r: r["verdict"] in ("refuted", "vacuous") and r["kind"] == "extension"
    ),
}
_MEANINGS = {
    Verdict.PROVED: "shown symbolically or by interval arithmetic, on the whole stated domain",
    Verdict.SUPPORTED: (
        "survived a search or a test that would have caught the stated relative error in a bound "
        "or limit. Where the statement has no magnitude, a planted error stands in"
    ),
    Verdict.REFUTED: "has a confirmed counterexample inside its hypotheses",
    Verdict.VACUOUS: "says nothing on its whole stated domain",
    Verdict.INCONCLUSIVE: "the check could not tell",
    Verdict.ERROR: "the check raised an error",
}


def file_names(selection: Selection) -> list[str]:
    return [*_FIXED, *map(_page, _papers(selection)), *map(_image, selection.figures)]


@dataclass(frozen=True)
class Report:
    selection: Selection
    results: Record
    pictures: Mapping[str, Picture]

    def files(self) -> dict[str, bytes]:
        pages = {
            "README.md": self._index(),
            "errata.md": self._errata(),
            **{_page(paper): self._paper(paper) for paper in _papers(self.selection)},
        }
        images = {_image(figure): self.pictures[figure.id].png for figure in self.selection.figures}
        return {
            **{name: png for name, png in images.items() if png},
            **{name: ("\n\n".join(blocks) + "\n").encode() for name, blocks in pages.items()},
            "formulas.md": (resources.files("hdverify.generated") / "formulas.md").read_bytes(),
            "results.json": dumps(self.results).encode(),
        }

    def _index(self) -> Iterator[str]:
        records = self.results["claims"]
        counts = Counter(record["verdict"] for record in records)
        tally = ", ".join(f"{counts[v]} {v}" for v in _MEANINGS if counts[v])
        yield "# Verification report"
        yield f"Claims checked: {len(records)}" + (f" ({tally})." if tally else ".")
        failures = {title: [*filter(test, records)] for title, test in _FAILURES.items()}
        yield "## Refuted or vacuous"
        if any(failures.values()):
            yield "The [errata](errata.md) give each counterexample and correction."
        else:
            yield "Nothing was refuted or found vacuous."
        for title, found in failures.items():
            yield from self._listing(f"### {title}", found)
        yield from self._listing("## Not as expected", [r for r in records if not r["as_expected"]])
        for figure in self.selection.figures:
            if self.pictures[figure.id].error:
                yield f"The figure {md.literal(figure.id)} **could not be drawn**: see its page."
        yield from self._main_results()
        yield "## Contents"
        contents = [
            f"[{md.text(paper.title)}]({_page(paper)})"
            + (f", {md.text(paper.authors)}" if paper.authors else "")
            for paper in _papers(self.selection)
        ]
        contents += [
            "[Formulas](formulas.md), derived step by step",
            "[results.json](results.json)",
        ]
        yield "\n".join(f"- {line}" for line in contents)
        yield "## Reading this report"
        yield md.table(["Verdict", "Meaning"], _MEANINGS.items())
        yield (
            "Square brackets after an estimate hold its 99.999% confidence interval. "
            "Error bars in figures are 95% intervals."
        )
        versions = ", ".join(" ".join(pair) for pair in self.results["versions"].items())
        run = "Profile {profile}, seed {seed}, device {device}".format_map(self.results)
        yield md.literal(f"{run}; {versions}.")

    def _errata(self) -> Iterator[str]:
        yield "# Errata"
        yield (
            "Each entry gives the statement as it was checked; other versions of a paper may "
            "differ. A faulty step does not make its theorem false, and a vacuous statement is "
            "true but says nothing. Each command replays a counterexample. [Index](README.md)"
        )
        yield from self._main_results()
        by_id = {record["id"]: record for record in self.results["claims"]}
        for title, test in _FAILURES.items():
            found = [record for record in by_id.values() if test(record)]
            yield from [f"## {title}"] if found else []
            for record in found:
                paper = self._paper_of(record)
                yield f"### {self._link(record)}"
                yield from filter(
                    None, [md.text(", ".join(filter(None, [paper.authors, record["source"]])))]
                )
                yield from sections.statement(record)
                yield from sections.witness(record)
                yield from (
                    [md.text(record["note"])] if record["note"] and record["as_expected"] else []
                )
                if corrected := by_id.get(f"{record['id']}-corrected"):
                    yield f"Corrected, as {self._link(corrected)} ({sections.verdict(corrected)}):"
                    yield from sections.statement(corrected)

    def _paper(self, paper: Paper) -> Iterator[str]:
        yield f"# {md.text(paper.title)}"
        yield " · ".join(filter(None, [md.text(paper.authors), "[Index](README.md)"]))
        yield from filter(None, [md.text(paper.summary)])
        records = [r for r in self.results["claims"] if self._paper_of(r) == paper]
        if records:
            rows = ([self._link(r), md.text(r["source"]), sections.verdict(r)] for r in records)
            yield md.table(["Claim", "Source", "Verdict"], rows)
        figures = [figure for figure in self.selection.figures if _source(figure) == paper]
        yield from ["## Figures"] if figures else []
        for figure in figures:
            picture = self.pictures[figure.id]
            yield f"### {md.text(figure.source) or md.literal(figure.id)}"
            if picture.error:
                yield md.fenced(picture.error, "text")
            else:
                yield f"![{md.literal(figure.id)}]({_image(figure)})"
            yield md.text(f"{figure.caption} {picture.note}")
        yield from ["## Claims"] if records else []
        for record in records:
            yield from sections.claim_section(record)
        if paper.not_checked:
            yield "## Not checked"
            reasons = ([md.text(what), md.text(why)] for what, why in paper.not_checked.items())
            yield md.table(["Statement", "Reason"], reasons)

    def _main_results(self) -> Iterator[str]:
        results = (record for record in self.results["claims"] if record["kind"] == "result")
        standing = [record for record in results if Verdict(record["verdict"]).meets("holds")]
        return self._listing("## Main results that stand", standing)

    def _listing(self, heading: str, records: Sequence[Record]) -> Iterator[str]:
        if records:
            yield heading
            yield md.table(
                ["Claim", "Source", "Statement", "Verdict"],
                (
                    [
                        self._link(r),
                        md.text(r["source"]),
                        md.text(r["statement"]),
                        sections.verdict(r),
                    ]
                    for r in records
                ),
            )

    @cached_property
    def _sources(self) -> dict[str, Paper]:
        return {claim.id: _source(claim) for claim in self.selection.claims}

    def _paper_of(self, record: Record) -> Paper:
        return self._sources[record["id"]]

    def _link(self, record: Record) -> str:
        target = f"{_page(self._paper_of(record))}#{md.slug(record['id'])}"
        return f"[{md.literal(record['id'])}]({target})"


def _source(item: Item) -> Paper:
    return item.paper or _OWN


def _papers(selection: Selection) -> Iterable[Paper]:
    papers: dict[str, Paper] = {}
    items: list[Item] = [*selection.claims, *selection.figures]
    for paper in map(_source, items):
        if papers.setdefault(paper.key, paper) != paper:
            raise ValueError(f"two different papers have the key {paper.key!r}")
    return papers.values()


def _page(paper: Paper) -> str:
    return f"paper-{md.slug(paper.key)}.md" if paper.key else "claims.md"


def _image(figure: Figure) -> str:
    return f"figures/{md.slug(figure.id)}.png"
