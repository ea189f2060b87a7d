"""Claims from a draft: markers, macros and inputs, and what a verdict shows."""

import json
import re
from pathlib import Path

import pytest

import hdverify as hv

KEYS = "where = { x = [1, 2], y = [1, 2] }"
MARKER = f'% hdverify: id = "a", {KEYS}\n'
CLAIM = MARKER + "\\[ x \\le 2 \\]\n"


@pytest.fixture
def read(tmp_path):
    def readings(text, **others):
        for name, content in (others | {"draft": text}).items():
            (tmp_path / f"{name}.tex").write_text(content)
        return [claim.reading for claim in hv.discover(str(tmp_path / "draft.tex")).claims]

    return readings


@pytest.mark.parametrize(
    "display",
    [
        r"$$ x \le 2 $$",
        "Hence, for $x > 0$ and 5\\% of $y$,\n\\begin{equation*} x % y\n\\le 2 \\end{equation*}",
        r"\begin{lemma}\begin{subequations}\begin{alignat}{2} x &\le 2 \end{alignat}",
        r"\begin{equation}\begin{aligned}[b] x &\le 2 \\ \end{aligned}\end{equation}",
        "\n" + r"\begin{multline} x \\ \le 2 \end{multline}",
        r"\def\be{\begin{eqnarray}} \def\ee{\end{eqnarray}} \be x &\le& 2 \ee",
    ],
)
def test_kinds_of_display(read, display):
    assert read(MARKER + display) == ["x <= 2"]


@pytest.mark.parametrize(
    ("preamble", "latex", "plain"),
    [
        (r"\newcommand{\s}{x+y}", r"2\s^2", "2*x + y^2"),
        (r"\newcommand{\s}{x+y}", r"\frac1\s", "1/(x + y)"),
        (r"\newcommand*\f[2][3]{#1^{#2}}", r"\f x + \f[y]{2}", "3^x + y^2"),
        (r"\def\f#1#2{#2 - #1}", r"\f xy", "y - x"),
        ("\\newcommand{\\f}% why\n  [1]{% so\n #1^2}", r"\f x", "x^2"),
        (r"\newcommand{\f}{x} \renewcommand{\f}{y} \providecommand{\f}{2}", r"\f", "y"),
        (r"\let\old\log \renewcommand{\log}{\old_2}", r"\log x", "log(x)/log(2)"),
        (r"\renewcommand{\Phi}{Q} \providecommand{\exp}{y}", r"\Phi(x) \exp x", "Q(x)*exp(x)"),
        (r"\DeclareMathOperator*{\Erf}{erf}", r"\Erf(x)", "erf(x)"),
        (r"\DeclarePairedDelimiter\f||", r"\f{x} y \f*{y} \f[\big]{x}", "abs(x)*y*abs(y)*abs(x)"),
        (r"\def\f{x} \begin{proof} \def\f{y} \end{proof}", r"\f", "x"),
        (r"\def\f{x} \iffalse \ifx a b \fi \def\f{y} \fi % \def\f{2}", r"\f", "x"),
        (r"\def\f{x} \verb|\def\f{y}| \begin{comment} \def\f{y} \end{comment}", r"\f", "x"),
        ("\\def\\c{\\let\\\\\\cr} \\def\\]{$$}\n% end", r"x \\ + y", "x + y"),
        (r"\input{defs}", r"\Phi(x)", "Q(x)"),
        (r"\input defs ", r"\Phi(x)", "Q(x)"),
        ("% !TEX root = main.tex", r"\Phi(x)", "Q(x)"),
    ],
)
def test_macros(read, preamble, latex, plain):
    main = r"\input{defs} \begin{document} \input{draft} \def\Phi{y} \end{document}"
    text = f"{preamble}\n{MARKER}\\[ {latex} = 0 \\] \\def\\f{{5}}"
    assert read(text, defs=r"\renewcommand{\Phi}{Q}", main=main) == [f"{plain} == 0"]


@pytest.mark.parametrize(
    "preamble",
    [
        r"\def\Phi(#1){Q(#1)}",
        r"\RenewDocumentCommand{\Phi}{}{Q}",
        r"\AtBeginDocument{\renewcommand{\Phi}{Q}}",
        r"\ifdraft \def\Phi{Q} \fi",
        r"\newcommand{\setup}{\renewcommand{\Phi}{Q}} \setup",
        r"\begin{proof} \global\let\Phi Q \end{proof}",
    ],
)
def test_a_definition_that_cannot_be_followed_is_not_ignored(read, preamble):
    with pytest.raises(ValueError, match=r"line 3: \\Phi cannot be read: its definition on line 1"):
        read(f"{preamble}\n{MARKER}\\[ \\Phi(x) \\le 1 \\]")


@pytest.mark.parametrize(
    "preamble",
    [
        r"\def\f{\f}",
        r"\def\f{\f\f}",
        r"\def\g#1{\g{#1#1#1#1}} \def\f{\g x}",
        r"\def\a{}\def\b{\a\a\a\a\a\a\a\a}\def\c{\b\b\b\b\b\b\b\b}\def\d{\c\c\c\c\c\c\c\c}"
        r"\def\e{\d\d\d\d\d\d\d\d}\def\f{\e\e\e\e\e\e\e\e}",
        r"\input{draft}",
    ],
)
def test_endless_expansion_is_refused(read, preamble):
    with pytest.raises(ValueError, match="exceeds"):
        read(f"{preamble}\n{MARKER}\\[ \\f = 0 \\]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (CLAIM.replace("hdverify:", typo), "line 1: a marker starts with")
            for typo in ("hdverify", "HDVerify:", "hdverfy:", "hd-verify :", "verify:", "")
        ),
        (MARKER, "line 1: no displayed equation"),
        (MARKER + CLAIM, "line 1: no displayed equation"),
        (MARKER + "So $x \\le 2$.\n\n\\[ y = 0 \\]", "line 1: no displayed equation"),
        (MARKER + "% \\[ x \\le 2 \\]\n\\[ y = 0 \\]", "line 1: no displayed equation"),
        (MARKER + "\\begin{odd} x \\end{odd} \\[ y = 0 \\]", "line 1: no displayed equation"),
        (f"\\[\n{MARKER} x = 1 \\] \\[ y = 0 \\]", "line 2: no displayed equation"),
        (f"$$\n{MARKER} x = 1 $$ $$ y = 0 $$", "line 2: a marker goes before"),
        (f"{MARKER}\\[ x = 1\n{MARKER} \\]", "line 3: a marker goes before"),
        (f"\\newcommand{{\\f}}{{\n{CLAIM}}}\n{CLAIM}", "line 2: a marker"),
        (MARKER + "\\[ x = 1\n\nText", "line 1: the display after this marker lacks"),
        (CLAIM.replace('"a"', "a"), "line 1: the marker holds the inside of a TOML"),
        (CLAIM.replace("where", "were"), "line 1: claim 'a': unknown key 'were'"),
        (CLAIM.replace("[1, 2]", "[2, 1]"), "line 2: the range of x"),
        (CLAIM.replace('id = "a",', ""), "line 1: it has no `id`"),
        (CLAIM.replace('"a"', '"a", statement = "x > 0"'), "unless the word display stands for it"),
        (CLAIM + CLAIM, "line 3: two claims have the id 'a'"),
        (MARKER + "\\begin{align} x &= y \\\\\n &= 1/2x \\end{align}", "line 3: a product after"),
        ("\\[ x = 1 \\]", "holds no claims"),
    ],
)
def test_a_faulty_marker_is_an_error(read, text, message):
    with pytest.raises(ValueError, match=rf"draft\.tex: .*{re.escape(message)}"):
        read(text)


def test_what_is_not_typeset_holds_no_claim(read):
    other = CLAIM.replace('"a"', '"b"')
    hidden = [
        f"\\iffalse\n{other}\\fi",
        f"\\begin{{verbatim}}\n{other}\\end{{verbatim}}",
        "".join(f"% {line}\n" for line in other.splitlines()),
        "% hdverify checks this file. Run: hdverify check draft.tex",
    ]
    assert read("\n".join([*hidden, CLAIM, r"\end{document}", other])) == ["x <= 2"]


def test_a_marker_continues_over_comment_lines(read):
    marker = '% hdverify: id = "a", where = {\n%  x = [1, 2] }\n% let = { y = "x" }\n% A remark.\n'
    assert read(marker + r"\[ y \le 2 \]") == ["y <= 2"]


def test_inputs_hold_claims_and_a_missing_one_is_named(read):
    readings = read(r"\input{absent} \include{part}", part=CLAIM)
    assert readings == ["x <= 2 (the input absent was not found)"]


CHAIN = r"""% hdverify: id = "chain", where = { x = [-1, 1] }
\begin{align}
  1 + x &\le e^x \\
        &\le 1 + x + \tfrac12 x^2 \\
        &\le 3 \quad \text{for } x \ge 0.
\end{align}
"""


def test_each_link_has_its_evidence_and_each_verdict_its_reading(cli):
    Path("draft.tex").write_bytes(b"\xef\xbb\xbf% \xe9\r\n" + CHAIN.replace("\n", "\r\n").encode())
    done = cli("report", "draft.tex")
    reading = "1 + x <= exp(x) <= 1 + x + 1/2*x^2 <= 3, if x >= 0"
    assert done.code == 1 and f"Read as {reading}" in done.out
    (record,) = json.loads(Path("hdverify-report/results.json").read_text())["claims"]
    assert record["reading"] == reading and record["source"] == "draft.tex, line 2"
    links = [(e["finding"], re.search(r"line \d", e["summary"])[0]) for e in record["evidence"]]
    assert links == [("agrees", "line 4"), ("contradicts", "line 5"), ("agrees", "line 6")]
    assert "Read as 1 + x" in Path("hdverify-report/errata.md").read_text()
    assert "refuted" in cli(*record["replay"].split()[1:]).out
    assert reading in cli("list", "draft.tex").out


def test_an_edited_macro_is_not_answered_from_the_store(cli):
    for bound, code in [(2, 0), (1, 1)]:
        Path("defs.tex").write_text(rf"\def\b{{{bound}}}")
        Path("draft.tex").write_text(f"\\input{{defs}}\n{MARKER}\\[ x \\le \\b \\]")
        assert cli("check", "draft.tex").code == code


def test_a_typo_in_one_claim_spares_another(cli):
    Path("draft.tex").write_text(CLAIM + MARKER.replace('"a"', '"b"') + r"\[ 1/2x = \what \]")
    assert cli("check", "draft.tex", "a").code == 0 and cli("check", "draft.tex").code == 2


def test_latex_wherever_a_formula_is_taken(cli):
    Path("a.toml").write_text(f"[[claim]]\nid = 'a'\nlatex = '\\sqrt{{x}} \\le x'\n{KEYS}")
    assert "Read as sqrt(x) <= x" in cli("check", "a.toml").out
    done = cli("check", "--latex", r"\sqrt{x} \le x", "--where", "x=0:1")
    assert done.code == 1 and r"'--latex=\sqrt{x} \le x'" in done.out
    evidence = hv.decide(latex=r"\sqrt{x} \le x", where={"x": (1, 2)})
    assert evidence.summary.startswith("Read as sqrt(x) <= x. Proved")
    with pytest.raises(ValueError, match="a backslash was lost"):
        hv.formula("a", latex="\frac12 = 0.5")
    with pytest.raises(ValueError, match="not both"):
        hv.formula("a", "1 == 1", latex="1 = 1")


@pytest.mark.parametrize(
    "latex",
    [
        r"\mathbb{E}(1 - aG)_+^2",
        r"\mathbb{E}[\min(a + G, 0)] + \min(a, 0) + \log^2(1 + a^2)",
        r"\mathbb{E}[Q(aG)^2]",
        r"\mathbb{E}[\max(G, a)] \tanh^2 a + \frac{d}{da}(a)_+ + \Gamma(a)^2",
        r"\mathbb{E}[e^{aG} |G - a|]",
        r"\mathbb{E}[\Phi(a + G)^2]",
    ],
)
def test_what_derive_prints_is_read(cli, latex):
    done = cli("derive", "--latex", latex, "--normal", "G", "--positive", "a")
    result = re.search(r"Result:\n(.*)", done.out)[1]
    evidence = hv.decide(latex=f"{latex} = {result}", where={"a": (0.5, 2)}, normal=["G"])
    assert evidence.finding == "agrees", evidence.summary


@pytest.mark.parametrize(
    ("statement", "finding"),
    [
        ("f(f(x, 2), 1) == x^2 + y + y", "agrees"),
        ("f(y, 2) == y^2 + y", "agrees"),
        ("diff(f(x, 3), x) == 3*x^2", "agrees"),
        ("f(x, 2) == x^2 + x", "contradicts"),
    ],
)
def test_let_defines_functions(statement, finding):
    where, let = {"x": (1, 2), "y": (1, 2)}, {"f(x, k)": "x^k + y"}
    assert hv.decide(statement, where=where, let=let).finding == finding


@pytest.mark.parametrize(
    ("let", "message"),
    [
        ({"f(t)": "f(t)"}, "in terms of itself"),
        ({"f(s, t)": "s"}, "does not fit"),
        ({"f(t)": "t + w"}, "undeclared name 'w'"),
        ({"f(t)": "diff(t, t)"}, "cannot stand in a function's definition"),
        ({"f(t, t)": "t"}, "declared twice"),
    ],
)
def test_a_faulty_function(let, message):
    with pytest.raises(ValueError, match=message):
        hv.decide("f(1) == 1", let=let)


@pytest.mark.parametrize(
    ("statement", "display", "reading"),
    [
        ("convex(display, x)", r"x \mapsto x^2 + y", "convex(x^2 + y, x)"),
        ("concave(log(display), x)", r"g(x) := \Phi(x).", "concave(log(Phi(x)), x)"),
        ("increasing(display, x)", r"xy, \quad y > 1", "increasing(x*y, x), if y > 1"),
        ("unique_root(display, t, 0, 9)", r"e^t = x + y", "unique_root(exp(t) - (x + y), t, 0, 9)"),
        ("0 < -display < 9", r"g(x, y) = -x - y", "0 < -(-x - y) < 9"),
    ],
)
def test_a_statement_about_a_displayed_function(read, statement, display, reading):
    text = f'% hdverify: id = "a", statement = "{statement}", {KEYS}\n\\[ {display} \\]\n'
    assert read(text) == [reading]


@pytest.mark.parametrize("display", ["y = x^2", "g(x) + 1 = x^2", r"x^2 \le y", r"x^2 \\ Q(y) = 1"])
def test_a_displayed_relation_is_no_function(read, display):
    with pytest.raises(ValueError, match="with a `statement`"):
        read(f'% hdverify: id = "a", statement = "convex(display, x)", {KEYS}\n\\[ {display} \\]')


def test_every_faulty_claim_is_named_at_once(read):
    text = "".join(f'% hdverify: id = "c{k}", {KEYS}\n\\[ 1/2x < {k} \\]\n' for k in range(23))
    with pytest.raises(ValueError, match=r"(?s)'c0': line 2.*'c19': line 40.*\nand 3 more$"):
        read(text)
