"""The manual's examples run, its links lead somewhere, and its reference is current."""

import doctest
import re
import runpy
import shlex
import shutil
from dataclasses import is_dataclass
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import hdverify as hv

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
REFERENCE = sorted((DOCS / "reference").glob("*.md"))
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


def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def links(page):
    inline = (child for token in parsed(page) for child in token.children or ())
    targets = (token.attrGet("href") or token.attrGet("src") for token in inline)
    return [target for target in targets if target and not target.startswith("https:")]


def anchors(page):
    """Those that GitHub gives the headings, and any that the page sets itself."""
    tokens = parsed(page)
    titles = (tokens[i + 1].content for i, x in enumerate(tokens) if x.type == "heading_open")
    slugs = {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
    return slugs | set(re.findall(r'<a (?:id|name)="(.*?)"', page.read_text()))


def test_links():
    broken = []
    for page in [*PAGES, *REFERENCE, ROOT / "CHANGELOG.md"]:
        for link in links(page):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_index_lists_every_page():
    assert {page.name for page in PAGES} - {"README.md", *links(DOCS / "README.md")} == set()


def test_the_claims_that_pages_name_exist():
    text = " ".join(page.read_text() for page in PAGES)
    named = set(re.findall(r"`((?:dd|l1|new)/[\w.-]+)`", text))
    found = hv.discover()
    assert named and named - {item.id for item in (*found.claims, *found.figures)} == set()


def test_walkthrough(cli):
    """Follow the page from top to bottom: its files, its edit, its commands and their output."""
    shutil.copytree(ROOT / "examples" / "walkthrough", ".", dirs_exist_ok=True)
    draft, loosely = Path("draft.tex"), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for block in (x for x in parsed(DOCS / "walkthrough.md") if x.type == "fence"):
        if block.info == "diff":
            old, new = (line[1:] for line in block.content.splitlines())
            draft.write_text(draft.read_text().replace(old, new))
        elif block.info != "console":
            assert (
                block.content in {"latex": draft, "py": Path("claims.py")}[block.info].read_text()
            )
        for line, shown in re.findall(r"^\$ hdverify (.*)\n((?:[^$].*\n)*)", block.content, re.M):
            command, _, file = line.partition(" > ")
            done = cli(*shlex.split(command, comments=True))
            assert done.code == line.endswith("# exits 1"), done.out + done.err
            if file:
                Path(file).write_text(done.out)
            else:
                assert doctest.OutputChecker().check_output(shown, done.out, loosely), done.out
    assert Path("hdverify-report/README.md").exists() and Path("results.json").exists()


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(DOCS / "make_reference.py"))


def test_the_reference_is_current(generator):
    committed = {page.name: page.read_text(encoding="utf-8") for page in REFERENCE}
    assert committed == generator["pages"](), "run `make docs`"


def _docstring(thing):
    """What its author wrote, and not the signature that a dataclass puts in its place."""
    text = thing.__doc__ or ""
    return "" if is_dataclass(thing) and text.startswith(f"{thing.__name__}(") else text


@pytest.mark.parametrize("prefix", ["hv", "hv.solvers", "hv.calculus", "hv.plots", "hv.special"])
def test_the_reference_describes_every_name_and_argument(prefix, generator):
    module = getattr(hv, prefix[3:], hv)
    text = "".join(page.read_text(encoding="utf-8") for page in REFERENCE)
    missing = []
    for name, thing in generator["public"](module).items():
        if f"# `{prefix}.{name}`\n" not in text:
            missing += [name] * (f"`{name}`" not in module.__doc__)
        elif not (written := _docstring(thing)):
            missing.append(name)
        else:
            inherited = map(_docstring, [module, *getattr(thing, "__mro__", [])])
            words = re.findall(r"\w+", " ".join([written, *inherited]))
            given = generator["parameters"](thing)
            missing += [f"{name}: {p.name}" for p in given if p.name not in words]
    assert missing == []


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
