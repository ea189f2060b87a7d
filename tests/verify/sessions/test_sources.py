"""Edits to hdverify itself."""

import pytest

from hdverify.trials import sources

BUILT_IN = """
import hdverify as hv

@hv.claim("risk", "A risk.")
def risk(run):
    fits = run.simulate(hv.Logistic(r=1), 0.1, n=40, trials=2, ridge=0.1)
    return hv.exactly(True, "Fitted.", mu=fits.mu)
"""
TALKATIVE = """
def solve(problem, X, y, tol):
    print("solving")
    return minimize_loss(X, y, problem.loss, ridge=problem.ridge * FACTOR)

FACTOR = 1
"""


def append(path, text):
    path.write_text(path.read_text() + text)


def test_a_claim_keeps_its_trials_until_the_solver_is_edited(project, installed):
    copy = installed.copy(project.folder / "copy")
    module, solvers = copy.package / "properties" / "own.py", copy.package / "solvers/__init__.py"
    module.write_text(BUILT_IN)
    append(solvers, TALKATIVE)
    first = copy("check", "--json")
    assert "solving" in first.err

    module.write_text(BUILT_IN.replace("Fitted.", "Fitted anew."))
    second = copy("check", "--json")
    assert "Fitted anew." in second.out
    assert "solving" not in second.err
    assert second.values == first.values

    append(solvers, "FACTOR = 2\n")
    assert copy("check", "--json").values != first.values


@pytest.mark.parametrize(
    ("name", "trials"),
    [
        ("generated/losses.py", True),
        ("generated/penalties.py", True),
        ("models/losses.py", True),
        ("claims/verdicts.py", True),
        ("solvers/core/linalg.py", True),
        ("properties/__init__.py", False),
        ("reporting/records.py", False),
        ("cli/tasks.py", False),
    ],
)
def test_what_an_edit_invalidates(installed, tmp_path, monkeypatch, name, trials):
    package = installed.copy(tmp_path).package
    moved = (package / "generated").rename(tmp_path / "linked")
    (package / "generated").symlink_to(moved)
    monkeypatch.setattr(sources, "_PACKAGE", package)
    monkeypatch.setattr(sources, "_folder", lambda name: package / name)
    before = sources.Library()
    append(package / name, "edited = True\n")
    after = sources.Library()
    assert (after.engine != before.engine) == trials
    assert after.source != before.source
    assert not before.unchanged()


def test_a_package_from_a_folder_counts_by_its_files(tmp_path, monkeypatch):
    info = tmp_path / "site-packages" / "mine-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "direct_url.json").touch()
    monkeypatch.syspath_prepend(info.parent)
    versions = set()
    for record in ("mine.py,sha256=a", "mine.py,sha256=bb"):
        (info / "RECORD").write_text(record)
        versions.add(sources.Library().versions)
    assert len(versions) == 2


def test_nothing_is_stored_once_the_source_has_changed_under_a_run(cli, monkeypatch):
    monkeypatch.setattr(sources.Library, "unchanged", lambda self: False)
    assert "source has changed" in cli("check", "--formula", "1 < 2").err
    assert "from the store" not in cli("check", "--formula", "1 < 2").out
