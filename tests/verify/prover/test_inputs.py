"""Formulas from Python, from TOML files and from options."""

from math import inf
from pathlib import Path

import pytest
import sympy as sp

from hdverify.calculus.gaussian import NoClosedForm
from hdverify.claims.claim import BadPoint
from hdverify.claims.execution import replay, run_claim, run_controls
from hdverify.claims.formulas import derive_formula, formula, from_options, load_toml
from hdverify.claims.run import Run

DRAFT = Path(__file__).parents[3] / "examples" / "draft.toml"
GOOD = '[[claim]]\nid = "a"\nstatement = "x <= 0.3"\nwhere = { x = [0, 0.3] }\n'


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "claims.toml"
    path.write_bytes(text.encode(encoding))
    return load_toml(path)


@pytest.mark.parametrize("claim", load_toml(DRAFT), ids=lambda claim: claim.id)
def test_example_has_its_expected_verdicts(claim):
    assert run_claim(claim).verdict.meets(claim.expect)
    assert all(outcome.verdict == "refuted" for _, outcome in run_controls(claim))


def test_byte_order_mark_and_crlf(tmp_path):
    (claim,) = load(tmp_path, GOOD.replace("\n", "\r\n"), "utf-8-sig")
    assert run_claim(claim).verdict == "proved"


def test_decimals_in_ranges_are_exact(tmp_path):
    (claim,) = load(tmp_path, GOOD.replace("0.3]", "0.300000000000000000001]"))
    assert run_claim(claim).counterexample == {"x": "0.300000000000000000001"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOD.replace("where", "were"), "claim 'a': unknown key 'were'; did you mean 'where'"),
        (
            GOOD.replace("x <=", "exxp(x) <="),
            "claim 'a': unknown function 'exxp'; did you mean 'exp'",
        ),
        (GOOD.replace("x <=", "y <="), "claim 'a': undeclared name 'y'"),
        (GOOD.replace("<=", "="), "write == for equality"),
        (GOOD.replace("<=", "+"), "states nothing"),
        (GOOD.replace("<=", "!="), "only in a hypothesis"),
        (GOOD.replace("[0, 0.3]", "[1, 0]"), "range of x: its ends, 1 and 0, are out of order"),
        (GOOD.replace("[0, 0.3]", "[0, nan]"), "not NaN"),
        (GOOD.replace("[0, 0.3]", "[0, true]"), "expected a number"),
        (GOOD.replace("[0, 0.3]", "[0, 1e99999999]"), "too large"),
        (GOOD.replace("[0, 0.3]", "[0, 1e9999999999999999999999]"), "too large"),
        (GOOD.replace("[0, 0.3]", "[inf, inf]"), "from -inf at the least"),
        (GOOD.replace("[0, 0.3]", "3"), "a pair of numbers"),
        (GOOD.replace("[0,", "[0.1,") + 'integer = ["x"]', "no whole number"),
        (GOOD + 'integer = ["n"]', "unknown integer variable 'n'"),
        (GOOD + 'assume = "x > 0"', "`assume` must be a list of strings"),
        (GOOD + 'assume = ["x > z"]', "hypothesis 'x > z': undeclared name 'z'"),
        (GOOD + 'normal = ["x"]', "'x' is declared twice"),
        (GOOD.replace("x <=", "G <=") + 'normal = ["G"]', "only inside E"),
        (GOOD + 'let = { a = "b", b = "a" }', "in terms of itself"),
        (GOOD + "let = { a = 1 }", "let a: a formula is a string"),
        (GOOD + 'expect = "refute"', "did you mean 'refuted'"),
        (GOOD + 'control = "x <"', "claim 'a': control: "),
        (GOOD.replace('"a"', "7"), "`id` must be a string"),
        (GOOD.replace('id = "a"', ""), "claim number 1: it has no `id`"),
        (GOOD + GOOD, "two claims have the id 'a'"),
        (GOOD.replace("[[claim]]", "[claim]"), r"start each with \[\[claim\]\]"),
        (GOOD.replace("[[claim]]", "[[claims]]"), "did you mean 'claim'"),
        (GOOD + "oops", r"\(at "),
        ("", "no claims"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_typo_gets_the_file_the_claim_and_the_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=rf"claims\.toml: .*{cause}"):
        load(tmp_path, text)


def test_unreadable_files(tmp_path):
    with pytest.raises(ValueError, match="not UTF-8"):
        load(tmp_path, GOOD, "utf-16")
    with pytest.raises(ValueError, match=r"missing\.toml: No such file"):
        load_toml(tmp_path / "missing.toml")


def test_abbreviations_cannot_double_without_end():
    let = {f"a{k}": f"exp(a{k + 1}) + a{k + 1}" for k in range(30)} | {"a30": "x"}
    with pytest.raises(ValueError, match="too large"):
        formula("x", "a0 > 0", where={"x": (0, 1)}, let=let)


def test_statement_is_shown_as_typed():
    claim = formula(
        "x", "x/x - (lambda - 1e-3) < abs(x)^2", where={"x": (1, inf), "lambda": (0, 0.5)}
    )
    assert claim.statement == (
        r"$\frac{x}{x} - \left(\lambda - 10^{-3}\right) \lt \left\lvert x\right\rvert^{2}$ "
        r"for $x \in [1, \infty)$, $\lambda \in [0, 0.5]$."
    )


def test_replay():
    claim = from_options("3*x < n", ["x=0:1", "n = 1 : inf"], [], ["x != 0.5"], ["n"])
    assert replay(claim, Run(), {"x": "1/3", "n": "1"}).verdict == "refuted"
    assert replay(claim, Run(), {"x": "0.33333333333333333333", "n": "1"}).verdict == "supported"
    for typed, cause in [
        ({"x": "2", "n": "1"}, "outside its domain"),
        ({"x": "1", "n": "1.5"}, "outside its domain"),
        ({"x": "0.5", "n": "1"}, "hypotheses"),
        ({"x": "0.5"}, "n is missing"),
        ({"x": "half", "n": "1"}, "x: "),
    ]:
        with pytest.raises(BadPoint, match=cause):
            replay(claim, Run(), typed)


@pytest.mark.parametrize("where", [["x"], ["x=0:"], ["x=0:1:2"], ["x=0:1", "x=2:3"], ["x=a:b"]])
def test_bad_ranges_in_options(where):
    with pytest.raises(ValueError, match=r"NAME=LOW:HIGH|twice|range of x"):
        from_options("x > 0", where)


def test_derived_formula_holds_for_both_signs_and_states_its_conditions():
    derivation = derive_formula("E[pos(1 - a*G)]", ["G"])
    (a,) = derivation.result.free_symbols
    assert derivation.conditions == (sp.Ne(a, 0),)
    for value in (1, -1):  # Phi(1) + phi(1)
        assert float(derivation.result.subs(a, value)) == pytest.approx(1.0833154705876864)
    assert derive_formula("E[pos(1 - a*G)]", ["G"], ["a"]).conditions == ()
    assert derive_formula("E[(sqrt(a)*G)^2]", ["G"]).conditions == (a >= 0,)


@pytest.mark.parametrize("text", ["E[sigmoid(G)^3]", "E[sqrt(G)^2]", "0*E[exp(G^2)]"])
def test_derive_refuses_what_it_cannot_reach(text):
    with pytest.raises(NoClosedForm):
        derive_formula(text, ["G"])
