"""The examples in the manual and in examples/ run, and their claims come out as expected."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import hdverify as hv

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a cluster or a reader's own file, or run every claim.
NOT_RUN = re.compile(r"--scheduler|my_claims\.py|^hdverify (check|report)( --\S+)*$")


def blocks(language):
    for page in PAGES:
        found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
        for number, code in enumerate(found, 1):
            yield pytest.param(code, id=f"{page.stem}-{number}")


def commands():
    lines = (line for block in blocks("sh") for line in block.values[0].splitlines())
    return sorted({x for x in lines if x.startswith("hdverify ") and not NOT_RUN.search(x)})


@pytest.mark.parametrize("code", list(blocks("python")))
def test_python(code, cli):
    Path("example.py").write_text(code)
    if "@hv.claim" in code:
        done = cli("report", "example.py")
        assert done.code == 0, done.out + done.err
    else:
        assert runpy.run_path("example.py").keys() & {"hv", "solvers"}


@pytest.mark.parametrize("code", list(blocks("toml")))
def test_toml(code, cli):
    Path("example.toml").write_text(code)
    assert cli("check", "example.toml").code == 0


@pytest.mark.parametrize("line", commands())
def test_command(line, cli):
    shutil.copytree(ROOT / "examples", "examples")
    done = cli(*shlex.split(line, comments=True)[1:])
    assert done.code == 0 and done.out, done.out + done.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "name", ["appendix.tex", "draft.toml", "own_fixed_point.py", "state_evolution.py"]
)
def test_example_claims(name, cli):
    done = cli("report", ROOT / "examples" / name)
    assert done.code == 0, done.out + done.err


def test_new_loss(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(ROOT / "examples" / "new_loss.py"))
    fits = names["fits"]
    theory = hv.predict(names["model"], fits.kappa, loss=names["LOSS"], ridge=names["RIDGE"])
    assert fits.risk.mean(axis=1) == pytest.approx(theory.risk, rel=0.04)
    assert Path("new_loss.png").read_bytes().startswith(b"\x89PNG")
