import json
import shlex
from pathlib import Path

import pytest

import hdverify as hv

REPORTS = Path(__file__).parents[2] / "reports"
FOUND = hv.discover()


def test_every_claim_that_holds_has_a_planted_error_on_both_profiles():
    """The engine can plant its own in a proof, and wherever it has measured a sensitivity."""
    records = {r["id"]: r for r in json.loads((REPORTS / "results.json").read_text())["claims"]}
    for claim in FOUND.claims:
        record, profiles = records[claim.id], {control.profile for control in claim.controls}
        if profiles:
            assert None in profiles or profiles == {"quick", "paper"}, claim.id
        elif record["verdict"] == "supported":
            assert record["controls"] or record["sensitivity"] is not None, claim.id


@pytest.mark.parametrize("id", ["l1/remark-ii.4-sparse", "l1/eq-iii.9"])
def test_the_error_that_the_engine_plants_is_caught(id):
    [claim] = (claim for claim in FOUND.claims if claim.id == id and not claim.controls)
    assert [outcome.verdict for _, outcome in hv.run_controls(claim)] == ["refuted"]


def test_every_erratum_is_classified_explained_and_corrected():
    expected = {claim.id: claim.expect for claim in FOUND.claims}
    for claim in FOUND.claims:
        if claim.expect in ("refuted", "vacuous") and claim.kind != "extension":
            assert claim.fault or claim.expect == "vacuous", claim.id
            assert expected.get(f"{claim.id}-corrected") in ("holds", "proved", "supported")
        assert claim.note or not claim.fault, claim.id


def test_every_committed_counterexample_replays(cli):
    records = json.loads((REPORTS / "results.json").read_text())["claims"]
    refuted = [record for record in records if record["verdict"] == "refuted"]
    assert refuted
    for record in refuted:
        done = cli(*shlex.split(record["replay"])[1:], "--json")
        assert json.loads(done.out)["claims"][0]["verdict"] == "refuted", record["replay"]


def test_the_committed_report_agrees_with_the_code():
    """If this fails, run `make reports`."""
    results = json.loads((REPORTS / "results.json").read_text())
    records = {record["id"]: record for record in results["claims"]}
    assert results["profile"] == "paper"
    assert records.keys() == {claim.id for claim in FOUND.claims}
    for claim in FOUND.claims:
        record = records[claim.id]
        assert hv.Verdict(record["verdict"]).meets(claim.expect), claim.id
        assert record["as_expected"] and record["statement"] == claim.statement, claim.id
        assert (record["fault"], record["note"]) == (claim.fault, claim.note), claim.id
    assert len(list(REPORTS.glob("figures/*.png"))) == len(FOUND.figures)
    assert sum(path.stat().st_size for path in REPORTS.rglob("*")) < 5e6
