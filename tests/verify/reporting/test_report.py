import json
import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from hdverify.reporting import folder, markdown

HOSTILE = "../../x | <script>alert(1)</script> [a](b) *c* `d` www.e.org\\"
CLAIMS = f"""
import hdverify as hv

@hv.claim("true", r"$|x| + \\operatorname{{erfc}}(x) < 9$", over={{"x": hv.reals(0, 1)}},
          controls=[hv.Control("a bound of one half", bound=0.5)], kind="result")
def true(run, x, bound=9):
    return hv.at_most(x, bound)

@hv.claim({HOSTILE!r}, {HOSTILE!r}, over={{"x": hv.reals(0, 9)}}, expect="refuted")
def false(run, x):
    print("noise")
    return hv.at_most(x, 3)

@hv.figure({HOSTILE + "2"!r}, "A line")
def line(run, figure):
    figure.subplots().plot([0, 1])
"""
RENDERER = MarkdownIt("commonmark").enable("table")
OUT = Path("hdverify-report")


@pytest.fixture
def report(cli):
    Path("mine.py").write_text(CLAIMS)
    return lambda *more: cli("report", "mine.py", "--device", "cpu", *more)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_results_are_strict_json_and_their_counterexample_replays(report, cli):
    done = report("--json", "--seed", 3)
    results = json.loads(done.out, parse_constant=pytest.fail)
    assert done.code == 0 and results == json.loads((OUT / "results.json").read_text())
    assert (results["schema"], results["seed"], results["device"]) == (1, 3, "cpu")
    true, false = results["claims"]
    assert true["controls"][0]["verdict"] == "refuted" and true["counterexample"] is None
    again = json.loads(cli(*shlex.split(false["replay"])[1:], "--json").out)["claims"][0]
    assert (again["verdict"], again["counterexample"]) == ("refuted", false["counterexample"])


def test_text_stays_text_and_every_link_resolves(report):
    report()
    assert {path.parts[0] for path in contents()} == {"mine.py", OUT.name}
    for page in OUT.glob("*.md"):
        html = RENDERER.render(page.read_text())
        assert "<script" not in html and "<em>c" not in html and "operatorname" not in html
        for target, anchor in re.findall(r'(?:href|src)="([^"#]+)#?([^"]*)"', html):
            assert not anchor or f'id="{anchor}"' in (OUT / target).read_text()
            assert (OUT / target).is_file()
    index = RENDERER.render((OUT / "README.md").read_text())
    assert index.index("What stands") < index.index("1 refuted claim") < index.index("Main result")
    assert r"<td>$<code>\vert x\vert + \mathrm{erfc}(x) \lt 9</code>$</td>" in index


@pytest.mark.parametrize("words", [HOSTILE, "# a", "- a", "1. a", "a_b_ &amp; $5 and $6", "~~a~~"])
def test_escaped_text_renders_as_itself(words):
    (_, inline, _) = RENDERER.parse(markdown.text(words))
    assert [(token.type, token.content) for token in inline.children] == [("text", words)]


def test_a_users_files_are_never_replaced_or_removed(report):
    OUT.mkdir()
    (OUT / "README.md").write_text("mine")
    before = contents()
    refused = report()
    assert refused.code == 2 and "README.md" in refused.err and contents() == before

    (OUT / "README.md").rename(OUT / "notes.md")
    assert report().code == 0 and report("true").code == 0
    assert (OUT / "notes.md").read_text() == "mine" and not list(OUT.rglob("*.png"))

    (OUT / "errata.md").write_text("edited")
    assert report().code == 2 and (OUT / "errata.md").read_text() == "edited"


def test_an_interrupted_run_leaves_the_previous_report(report):
    report()
    Path("mine.py").write_text(CLAIMS.replace('print("noise")', "raise KeyboardInterrupt"))
    before = contents()
    assert report().code != 0 and contents() == before


def test_a_full_disk_leaves_the_previous_report(tmp_path, monkeypatch):
    folder.publish(tmp_path, {"a": b"old", "b": b"old"})
    write = Path.write_bytes

    def until_full(path, content):
        if content == b"too much":
            raise OSError("no space left")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_full)
    with pytest.raises(OSError, match="no space"):
        folder.publish(tmp_path, {"a": b"new", "b": b"too much"})
    assert {path.name for path in tmp_path.iterdir()} == {"a", "b", folder.MANIFEST}
    assert (tmp_path / "a").read_bytes() == b"old"


def test_links_out_of_the_folder_are_not_followed(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "figures").symlink_to(tmp_path)
    with pytest.raises(ValueError, match="outside"):
        folder.publish(tmp_path / "out", {"figures/a.png": b""})


def test_a_missed_control_or_a_broken_figure_fails_the_report(report):
    for old, new, sign in [("bound=0.5", "bound=5", "missed"), (".plot(", ".plt(", "not be drawn")]:
        Path("mine.py").write_text(CLAIMS.replace(old, new))
        assert report().code == 1 and sign in (OUT / "README.md").read_text()
