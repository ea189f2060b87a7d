"""What a report says, and how each format lays it out."""

import base64
import html
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

import hdverify as hv
from hdverify.reporting import github, mathml, notation
from hdverify.reporting import markdown as md

OUT = Path("hdverify-report")
COMMITTED = Path(__file__).parents[3] / "reports"
AUDIT = """
import hdverify as hv

PAPER = hv.Paper(key="p", title="A <b>paper</b>", authors="A and B", summary="All is well.")

def made(id, statement, **fields):
    return hv.formula(id, statement, where={"lam": [0, 2]}, paper=PAPER, source=id, **fields)

CLAIMS = [
    made("slip", "lam <= 1", expect="refuted", fault="misprint", affects=["Theorem 1"]),
    made("slip-corrected", "lam <= 2"),
    made("aside", "lam <= 0.5", expect="refuted", fault="faulty step"),
    made("line", "lam <= 0.7", expect="refuted", fault="faulty step", affects=["Theorem 1"]),
    made("gap", "lam >= 0", fault="unjustified step", affects=["Theorem 2"]),
    made("guess", "lam <= 0.9", expect="refuted", kind="extension"),
    made("theorem", "lam^2 <= 2*lam", kind="result", words="The bound:"),
]

@hv.figure("curve", "A line", paper=PAPER)
def line(run, figure):
    figure.subplots().plot([0, 1])
"""


@pytest.fixture
def audit(cli):
    def report(*options, source=AUDIT):
        Path("audit.py").write_text(source)
        return cli("report", "audit.py", "--device", "cpu", *options)

    return report


def braces(page):
    formulas = re.findall(r"\$`(.*?)`\$|^```math\n(.*?)```", page, re.DOTALL | re.MULTILINE)
    return ["".join(formula).count("{") for formula in formulas]


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.words = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.words += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def test_errata_are_ranked_by_their_kind_and_by_what_rests_on_them(audit):
    assert audit().code == 0
    errata = (OUT / "errata.md").read_text()
    assert re.findall("### A and B, (.*)", errata) == ["gap", "line", "aside", "slip", "guess"]
    assert re.findall(r"Affects:\*\* (.*)\.", errata) == [
        "Theorem 2", "Theorem 1", "no other result", "Theorem 1",
    ]  # fmt: skip
    assert errata.index("## Not errata") < errata.index("A and B, guess")
    assert "slip-corrected" in errata and not re.search("^>", errata, re.MULTILINE)
    first = json.loads((OUT / "results.json").read_text())["claims"][0]
    assert (first["fault"], first["affects"]) == ("misprint", ["Theorem 1"])


def test_the_opening_follows_the_verdicts_and_not_the_expectations(audit):
    audit()
    index = (OUT / "README.md").read_text()
    assert "Every main result passed its check. Of all the claims, 3 of 7 are proved" in index
    assert "1 unjustified step, 2 faulty steps and 1 misprint" in index and "All is well" in index

    wrong = AUDIT.replace("<= 2*lam", "<= lam").replace('"lam <= 1"', '"lam <= 3"')
    assert audit(source=wrong.replace("lam >= 0", "lam >= 1")).code == 1
    index = (OUT / "README.md").read_text()
    assert "Of the main results, 0 of 1 are proved" in index and "All is well" not in index
    assert "list 2 refuted claims and 2 faulty steps." in index


def test_a_users_report_holds_nothing_of_the_built_in_papers(audit, cli):
    audit()
    pages = {path.name: path.read_text() for path in OUT.glob("*.md")}
    assert pages.keys() == {"README.md", "errata.md", "paper-p.md"}
    assert not re.search("Deng|Kolleck|formulas", "".join(pages.values()))

    assert cli("report", "dd/loss-derivative-corrected").code == 0
    assert (OUT / "formulas.md").exists()
    [claim] = hv.discover("dd/loss-derivative-corrected").claims
    assert md.text(claim.paper.summary) not in (OUT / "README.md").read_text()


@pytest.mark.parametrize(
    "fields",
    [
        {"fault": "typo"},
        {"fault": "misprint"},
        {"fault": "unjustified step", "expect": "refuted"},
        {"affects": ["Theorem 1"]},
        {"fault": "does not follow", "affects": {"Theorem": "1"}},
        {"fault": "does not follow", "affects": "Theorem 1"},
    ],
)
def test_a_fault_that_the_claim_cannot_have_is_refused(fields):
    with pytest.raises(ValueError, match=r"fault|affects"):
        hv.formula("a", "1 < 2", **fields)


def test_html_is_one_file_that_needs_no_other(audit):
    attack = r'"$\\href{https://e.org}{x} \\text{<script>}$ <img src=//e.org> [a](b)"'
    assert audit("--format", "html", source=AUDIT.replace('"The bound:"', attack)).code == 0
    assert [path.name for path in OUT.iterdir()] == ["report.html"]
    page = Parsed((OUT / "report.html").read_text())
    tags = {tag for tag, _ in page.tags}
    assert {"math", "msup", "table", "details"} <= tags and not tags & {"script", "link", "b"}
    assert {target.removeprefix("#") for target in page.values("href")} <= set(page.values("id"))
    [picture] = page.values("src")
    assert base64.b64decode(picture.removeprefix("data:image/png;base64,"))[:4] == b"\x89PNG"
    assert "A <b>paper</b>" in page.words and "<img src=//e.org> [a](b)" in page.words
    assert "λ" in page.words and "$" not in page.words


def test_html_replaces_only_a_report_that_nobody_has_edited(audit):
    mail, options = Path("to/mail.html"), ("--format", "html", "--out", "to/mail.html")
    assert audit(*options).code == 0 and audit(*options).code == 0
    for content in mail.read_text().replace("Errata", "Remarks"), "mine", "":
        mail.write_text(content)
        refused = audit(*options)
        assert refused.code == 2 and "mail.html" in refused.err and mail.read_text() == content
    assert "markdown" in audit("--format", "pdf").err


def test_a_long_page_goes_on_in_another_file_and_its_links_follow():
    formula = md.math(r"\frac{ab}{cd}" * 20)
    entries = [[md.anchor(f"c{k}"), formula] for k in range(120)]
    huge = [md.math(r"\frac{ab}{cd}" * 60), " ".join([formula] * 60)]
    pages = [
        md.Page("README", "Index", [[md.link("last", "c119")], huge]),
        md.Page("claims", "Claims", entries),
    ]
    files = {name: text.decode() for name, text in github.files(pages, {}).items()}
    assert all(max(braces(text)) < 100 and sum(braces(text)) < 2000 for text in files.values())
    assert sum(len(braces(text)) for name, text in files.items() if "claims" in name) == 120
    assert files["README.md"].count(r"\frac") == 60 + 20 * 60
    assert "(claims--3.md#c119)" in files["README.md"] and 'id="c119"' in files["claims--3.md"]
    assert "[Continued](claims--2.md)" in files["claims.md"]


@pytest.mark.parametrize("path", sorted(COMMITTED.glob("*.md")), ids=lambda path: path.name)
def test_the_committed_pages_are_within_githubs_limits_and_can_all_be_set(path):
    page = path.read_text()
    assert max(braces(page), default=0) < 100 and sum(braces(page)) < 2000
    for tex in md.MATH.findall(page) + re.findall("```math\n(.*?)```", page, re.DOTALL):
        assert not re.search(r"<code>|\\[A-Za-z]", "".join(mathml.pieces(tex))), tex


@pytest.mark.parametrize(
    ("plain", "shown"),
    [
        ("Proved, for lam in (0, inf).", r"Proved, for $`\lambda \in (0, \infty)`$."),
        ("x^2 <= c_perp fails: no", r"$`x^{2} \le c_{\perp}`$ fails: no"),
        ("(2) For all t: exp(t) > 0, so", r"(2) For all t: $`\exp\left(t\right) \gt 0`$, so"),
        ("0.5 [0.4, 0.6] in 32 trials < 1e-06", r"0.5 \[0.4, 0.6\] in 32 trials \< 10⁻⁶"),
        ("near eps = 2e-05.", r"near $`\varepsilon = 2 \cdot 10^{-5}`$."),
        ("A cost of $5 at n = 3", r"A cost of \$5 at $`n = 3`$"),
        ("diff(x) = 1 and *c*", r"diff(x) = 1 and \*c\*"),
        ("id 3e5a, (16) and a == ", "id 3e5a, (16) and a =="),
        ("Beta law, at n = 20/40/80", "Beta law, at n = 20/40/80"),
        ("log n / n = gamma(n)", "log n / n = gamma(n)"),
        ("sin x / x = 1", "sin x / x = 1"),
        ("-inf < x", r"$`-\infty \lt x`$"),
        (r"$$ a $$, \[b\] and \(c % d\)", r"$`a`$, $`b`$ and $`c \% d`$"),
    ],
)
def test_evidence_is_typeset_where_it_is_a_formula(plain, shown):
    assert notation.sentence(plain) == shown


@pytest.mark.parametrize(
    ("tex", "shown"),
    [
        (r"\mathbb E \mathbb{RP} \mathds{1}", "𝔼ℝℙ𝟙"),  # noqa: RUF001
        (r"\mathcal L \mathcal{AB} \mathfrak{gH}", "ℒ𝒜ℬ𝔤ℌ"),  # noqa: RUF001
        (r"\boldsymbol\beta \mathbf{Xw}", "𝜷𝐗𝐰"),
        (r"\bigl\{ \Big| \big\lVert", "{|‖"),
        (r"\operatorname*{argmin}_x a \not= b", "argminxa≠b"),
        (r"\begin{align} a &= b \\ &= c \end{align}", "a=b=c"),
        (r"\text{a<b} 5% \foo", r"a<b5%\foo"),
    ],
)
def test_mathml_shows_the_symbols_that_were_typed(tex, shown):
    [source] = md.MATH.findall(md.math(tex))
    assert html.unescape(re.sub("<.*?>", "", "".join(mathml.pieces(source)))) == shown


def test_text_inside_a_value_is_left_alone():
    assert notation.place({"tags": ["v1.0", "1e5"]}) == r'tags = \["v1.0", "1e5"\]'


def test_a_rounded_value_is_not_shown_as_exact():
    point = {"r": 10**0.5, "rho": 0.99999999, "part": 0.125, "rows": [[1.0, 2]], "model": "a_b"}
    shown = r"$`r`$ ≈ 3.162, $`\rho`$ = 0.99999999, part = 0.125, rows = \[\[1, 2\]\], model = a\_b"
    assert notation.place(point) == shown


@pytest.mark.parametrize(
    ("comparison", "summary"),
    [
        (lambda: hv.equal(0, 1), "0 differs from 1"),
        (lambda: hv.at_most(1 / 3, 0.5, error=1e-9), "0.333333 ≤ 0.5"),
        (lambda: hv.less(0.12345671, 0.12345672, error=1e-12), "0.12345671 < 0.12345672"),
        (lambda: hv.at_least(1.0, 1.001, error=0.01), "1 ≥ 1.001 to within 0.01"),
        (lambda: hv.at_most(1 + 1e-13, 1.0, error=1e-15), "1 exceeds 1, with a gap of 1e-13"),
    ],
)
def test_a_comparison_shows_the_digits_that_decide_it(comparison, summary):
    assert comparison().summary == summary


def test_a_hypothesis_that_excludes_an_end_is_shown_as_an_open_range():
    where, assume = {"x": [0, 1], "k": [0, 9]}, ["x > 0", "x < 1", "k > 0", "x > 0.5", "x > 0 + k"]
    claim = hv.formula("a", "x < 2", where=where, integer=["k"], assume=assume)
    domain = r"$x \in (0, 1)$, $k \in [1, 9] \cap \mathbb{Z}$ with $x \gt 0.5$, $x \gt 0 + k$."
    assert claim.statement.endswith(domain)
