"""The content of a report: an index, the errata, a page a paper, and the formulas."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import resources

from hdverify.claims.claim import Figure, Paper
from hdverify.claims.discovery import Item, Selection, built_in
from hdverify.claims.verdicts import Verdict
from hdverify.reporting import errata, sections
from hdverify.reporting import markdown as md
from hdverify.reporting.opening import opening
from hdverify.reporting.pictures import Picture
from hdverify.reporting.records import Record

MAX_STATED = 30  # rows of a table that has room for statements

_OWN = Paper(key="", title="Claims", authors="")
_MEANINGS = {
    Verdict.PROVED: "shown by exact algebra or interval arithmetic, on the whole stated domain",
    Verdict.SUPPORTED: (
        "survived a search or a test. Its sensitivity is the relative error in a bound or limit "
        "that would have been caught: one near 100% or above means a loose bound, and a weak "
        "check. Where the statement has no magnitude, a planted error stands in"
    ),
    Verdict.REFUTED: "has a confirmed counterexample inside its hypotheses",
    Verdict.VACUOUS: "says nothing on its whole stated domain",
    Verdict.INCONCLUSIVE: "the check could not tell",
    Verdict.ERROR: "the check raised an error",
}


def page_names(selection: Selection) -> list[str]:
    derived = ["formulas"] * _has_built_in(selection)
    return ["README", "errata", *map(_page, _papers(selection)), *derived]


def image_name(figure: Figure) -> str:
    return f"figures/{md.slug(figure.id)}.png"


@dataclass(frozen=True)
class Report:
    selection: Selection
    results: Record
    pictures: Mapping[str, Picture]

    def pages(self) -> list[md.Page]:
        return [
            md.Page("README", "Verification report", [list(part) for part in self._index()]),
            errata.page(self._records, self._sources),
            *map(self._paper, _papers(self.selection)),
            *([_formulas()] if _has_built_in(self.selection) else []),
        ]

    def images(self) -> dict[str, bytes]:
        drawn = ((figure, self.pictures[figure.id].png) for figure in self.selection.figures)
        return {image_name(figure): png for figure, png in drawn if png}

    def _index(self) -> Iterator[Iterable[str]]:
        yield opening(self._records, self._sources)
        for figure in self.selection.figures:
            if self.pictures[figure.id].error:
                yield [f"The figure {md.literal(figure.id)} **could not be drawn**: see its page."]
        if surprises := [record for record in self._records if not record["as_expected"]]:
            yield ["## Not as expected", _listing(surprises, statements=True)]
        yield from map(self._overview, _papers(self.selection))
        yield self._errata()
        yield self._key()

    def _overview(self, paper: Paper) -> Iterator[str]:
        records = self._of(paper)
        yield f"## {md.link(md.text(paper.title), md.top(_page(paper)))}"
        yield from filter(None, [md.text(paper.authors), md.text(self._summary(paper))])
        main = [record for record in records if record["kind"] == "result"]
        if shown := main or (records if paper is _OWN else []):
            yield _listing(shown, "Main result" if main else "Claim", statements=True)
        if not main or len(main) < len(records):
            counts = {"claim": len(records), "figure": len(self._figures_of(paper))}
            held = md.series([md.count(number, noun) for noun, number in counts.items() if number])
            yield f"{md.link('Its page', md.top(_page(paper)))} has {held}."

    def _summary(self, paper: Paper) -> str:
        """It was written beforehand, so it needs the whole paper checked, and all as expected."""
        claims = [claim for claim in self.selection.claims if claim.paper == paper]
        if any(claim.id not in self.selection.origins for claim in claims):
            ours = (x for x in built_in() if x.paper == paper and not isinstance(x, Figure))
            if not set(ours) <= set(claims):
                return ""
        return paper.summary * (bool(claims) and all(r["as_expected"] for r in self._of(paper)))

    def _errata(self) -> Iterator[str]:
        rows = [
            [
                md.link(errata.title(record, self._sources[record["id"]]), errata.anchor(record)),
                sections.link(record) * bool(record["source"]),
                errata.GROUPS[name].one,
                errata.affected(record),
            ]
            for name, found in errata.ranked(self._records).items()
            for record in found
        ]
        if rows:
            yield f"## {md.link('Errata', md.top('errata'))}"
            yield md.table(["Where", "Claim", "Fault", "Affects"], rows)

    def _key(self) -> Iterator[str]:
        yield "## Reading this report"
        earned = {record["verdict"] for record in self._records}
        if meanings := [row for row in _MEANINGS.items() if row[0] in earned]:
            yield md.table(["Verdict", "Meaning"], meanings)
        bases = {item["basis"] for record in self._records for item in record["evidence"]}
        if "statistical" in bases:
            yield "Square brackets after an estimate hold its 99.999% confidence interval."
        if _has_built_in(self.selection):
            yield (
                "Error bars in the papers' figures are 95% intervals. The "
                f"{md.link('formulas', md.top('formulas'))} of the theory are derived step by step."
            )
        versions = ", ".join(" ".join(pair) for pair in self.results["versions"].items())
        run = "Profile {profile}, seed {seed}, device {device}".format_map(self.results)
        yield md.literal(f"{run}; {versions}.")

    def _paper(self, paper: Paper) -> md.Page:
        records = self._of(paper)
        head = [md.text(paper.authors), md.text(self._summary(paper))]
        parts = [[*filter(None, head), *([_listing(records)] if records else [])]]
        if paper.not_checked:
            reasons = ([md.text(what), md.text(why)] for what, why in paper.not_checked.items())
            parts.append(["## Not checked", md.table(["Statement", "Reason"], reasons)])
        parts += md.headed(["## Figures"], [[*self._figure(f)] for f in self._figures_of(paper)])
        parts += md.headed(["## Evidence"], [[*sections.claim_section(r)] for r in records])
        return md.Page(_page(paper), md.text(paper.title), parts)

    def _figure(self, figure: Figure) -> Iterator[str]:
        picture = self.pictures[figure.id]
        yield f"### {md.text(figure.source) or md.literal(figure.id)}"
        if picture.error:
            yield md.fenced(picture.error, "text")
        else:
            yield f"![{md.literal(figure.id)}]({image_name(figure)})"
        yield md.text(f"{figure.caption} {picture.note}")

    @cached_property
    def _records(self) -> list[Record]:
        return list(self.results["claims"])

    @cached_property
    def _sources(self) -> dict[str, Paper]:
        return {claim.id: _source(claim) for claim in self.selection.claims}

    def _of(self, paper: Paper) -> list[Record]:
        return [record for record in self._records if self._sources[record["id"]] == paper]

    def _figures_of(self, paper: Paper) -> list[Figure]:
        return [figure for figure in self.selection.figures if _source(figure) == paper]


def _listing(records: Sequence[Record], name: str = "Claim", *, statements: bool = False) -> str:
    rows = (
        [
            sections.link(record),
            md.text(record["source"]),
            md.text(record["statement"]) if statements and len(records) <= MAX_STATED else "",
            sections.verdict(record),
        ]
        for record in records
    )
    return md.table([name, "Source", "What was checked", "Verdict"], rows)


def _formulas() -> md.Page:
    text = (resources.files("hdverify.generated") / "formulas.md").read_text(encoding="utf-8")
    _, *blocks = re.split("\n\n", text.strip())  # the first holds the title
    return md.Page("formulas", "Formulas", [blocks])


def _has_built_in(selection: Selection) -> bool:
    return any(item.id not in selection.origins for item in _items(selection))


def _items(selection: Selection) -> list[Item]:
    return [*selection.claims, *selection.figures]


def _source(item: Item) -> Paper:
    return item.paper or _OWN


def _papers(selection: Selection) -> Iterable[Paper]:
    papers: dict[str, Paper] = {}
    for paper in map(_source, _items(selection)):
        if papers.setdefault(paper.key, paper) != paper:
            raise ValueError(f"two different papers have the key {paper.key!r}")
    return papers.values()


def _page(paper: Paper) -> str:
    return f"paper-{md.slug(paper.key)}" if paper.key else "claims"
