import json

import pytest


def results(verdict, expected="holds", control="refuted", mode="claims"):
    controls = [{"description": "a planted sign", "verdict": control}]
    claim = {"id": "c", "verdict": verdict, "expected": expected, "controls": controls}
    return json.dumps({"schema": 1, "mode": mode, "claims": [claim] if verdict else [], "new": 1})


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (["proved"], ["proved"], "Changes: 0."),
        (["proved"], ["refuted"], "REGRESSION  c: proved -> refuted (expected: holds)"),
        (["supported"], ["inconclusive"], "REGRESSION"),
        (["inconclusive"], ["error"], "REGRESSION"),
        (["refuted", "refuted"], ["supported", "refuted"], "REGRESSION"),
        (["proved", "proved"], ["supported", "proved"], "REGRESSION"),
        (["proved"], ["proved", "holds", "supported"], "REGRESSION  c: proved -> proved, missing"),
        ([None], ["error"], "REGRESSION"),
        (["proved"], ["supported"], "changed     c: proved -> supported"),
        (["error"], ["proved"], "changed"),
        (["proved"], ["refuted", "refuted"], "changed"),
        (["error"], ["error"], "Changes: 0."),
        ([None], ["proved"], "added       c: proved"),
        (["proved"], [None], "removed     c: proved"),
    ],
)
def test_changes(project, cli, old, new, line):
    project.write(results(*old), "old.json")
    project.write(results(*new), "new.json")
    finished = cli("diff", "old.json", "new.json")
    assert finished.out.startswith(line)
    assert finished.status == line.startswith("REGRESSION")


def test_real_runs(project, cli):
    for name, bound in (("old.json", 2), ("new.json", 0)):
        project.write(f"@hv.claim('c', 'C.')\ndef c(run): return hv.less(1, {bound})")
        project.write(cli("check", "claims.py", "--json").out, name)
    finished = cli("diff", "old.json", "new.json", "--json")
    change = {"id": "c", "old": "supported", "new": "refuted", "regression": True}
    assert (finished.status, json.loads(finished.out)["changes"]) == (1, [change])
    assert cli("diff", "new.json", "old.json").status == 0


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", "[" * 10**5, '{"schema": 2}', '{"schema": 1, "claims": []}', results("fine")],
    ids=lambda text: text[:20],
)
def test_other_files_are_refused(project, cli, text):
    project.write(results("proved"), "old.json")
    project.write(text, "new.json")
    finished = cli("diff", "old.json", "new.json")
    assert finished.status == 2
    assert finished.err.startswith("hdverify: new.json is not the result of a run")


def test_claims_are_not_compared_with_controls(project, cli):
    project.write(results("proved"), "old.json")
    project.write(results("refuted", mode="controls"), "new.json")
    assert cli("diff", "old.json", "new.json").status == 2
