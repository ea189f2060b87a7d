"""Claims that use other claims."""

from math import inf

import pytest

import hdverify as hv
from hdverify.claims.definitions import text_of
from hdverify.claims.formulas import uses as module
from hdverify.language.statements import Clause
from hdverify.prover.goals import Goal, Step, leaves
from hdverify.prover.lemmas import Lemmas
from hdverify.prover.posing import pose
from hdverify.prover.proofs import Prover

LINE, HALF, ONE_UP = (-inf, inf), (0, inf), (1, inf)


def domain(statement, assume="", integer="", **where):
    lists = {"assume": assume.split(";") if assume else [], "integer": list(integer)}
    return {"statement": statement, "where": where, "normal": ["G", "Z"], **lists}


def claim(id, *arguments, uses=(), **where):
    return hv.formula(id, uses=uses, **domain(*arguments, **where))


MILLS = claim("mills", "Q(x) < phi(x)/x", "x > 0", x=HALF)
TAIL = claim("tail", "Q(x) <= exp(-x^2/2)/2", x=HALF)
COSH = claim("cosh", "cosh(x) <= exp(x^2/2)", x=LINE)
ANGLES = claim("angles", "atan(x) + atan(1/x) == pi/2", "x > 0", x=HALF)
RISING = claim("rising", "increasing(x - sin(x), x)", x=LINE)


def case(lemmas, statement, *arguments, **where):
    return pytest.param(claim("c", statement, *arguments, uses=lemmas, **where), id=statement)


@pytest.mark.parametrize(
    "theorem",
    [
        case([MILLS], "Q(t/s) < s*phi(t/s)/t", t=ONE_UP, s=ONE_UP),
        case([MILLS], "n*Q(sqrt(2*log(n))) <= 1/sqrt(4*pi*log(n))", "", "n", n=(2, inf)),
        case([MILLS], "log(Q(a*b)) < log(phi(a*b)/(a*b))", a=ONE_UP, b=ONE_UP),
        case([TAIL], "Phi(a*b) >= 1 - exp(-a^2*b^2/2)/2", a=HALF, b=HALF),
        case([TAIL], "Q(a)*Q(b)^2 <= exp(-a^2/2 - b^2)/8", a=HALF, b=HALF),
        case([COSH], "cosh(a/sqrt(n))^n <= exp(a^2/2)", "", "n", a=LINE, n=ONE_UP),
        case(
            [COSH],
            "integral(cosh(a*sin(t)), t, 0, 1) <= integral(exp(a^2*sin(t)^2/2), t, 0, 1)",
            a=(0, 2),
        ),
        case([COSH, TAIL], "cosh(a*b)*Q(a*b + c) <= exp(-a*b*c - c^2/2)/2", a=HALF, b=HALF, c=HALF),
        case([ANGLES], "exp(atan(a*b)) == exp(pi/2 - atan(1/(a*b)))", a=(1, 5), b=(1, 5)),
        case([RISING], "sin(a*b + c) - sin(a*b) < c", "c > 0", a=LINE, b=LINE, c=HALF),
    ],
)
def test_proved_by_the_lemmas_that_the_evidence_names(theorem):
    outcome = hv.run_claim(theorem)
    (evidence,) = outcome.evidence
    assert outcome.verdict == "proved"
    assert sorted(evidence.values["uses"]) == [lemma.id for lemma in theorem.uses]
    assert all(lemma.id in evidence.summary for lemma in theorem.uses)


@pytest.mark.parametrize(
    ("lemma", "false"),
    [
        (TAIL.problem, domain("Q(a) <= exp(-a^2/2)/2", a=(-1e-9, 1))),
        (TAIL.problem, domain("Q(a) < exp(-a^2/2)/2", a=(0, 1))),
        (TAIL.problem, domain("b*Q(a) <= b*exp(-a^2/2)/2", a=(0, 1), b=(-1e-9, 1))),
        (TAIL.problem, domain("1/Q(a) <= 2*exp(a^2/2)", a=(0, 1))),
        (TAIL.problem, domain("(Q(a) - 1/2)^2 <= (exp(-a^2/2)/2 - 1/2)^2", a=(0, 1))),
        (TAIL.problem, domain("phi(Q(a)) <= phi(exp(-a^2/2)/2)", a=(0, 1))),
        (TAIL.problem, domain("b^Q(a) <= b^(exp(-a^2/2)/2)", a=(0, 1), b=(0.99, 2))),
        (TAIL.problem, domain("exp(b*Q(a)) >= exp(b*exp(-a^2/2)/2)", a=(0, 1), b=(-1, 1))),
        (TAIL.problem, domain("exp(b*Q(a)) <= exp(b*exp(-a^2/2)/2)", a=(0, 1), b=(-1e-9, 1))),
        (TAIL.problem, domain("abs(Q(a) - 0.25) <= abs(exp(-a^2/2)/2 - 0.25)", a=(0, 1))),
        (MILLS.problem, domain("b*Q(a) < b*phi(a)/a", a=(1, 2), b=(0, 1))),
        (MILLS.problem, domain("max(Q(a), 0.1) < max(phi(a)/a, 0.1)", a=(1, 2))),
        (ANGLES.problem, domain("atan(a) + atan(1/a) == pi/2", a=(-2, -1))),
        (pose(**domain("sin(pi*n) == 0", "", "n", n=HALF)), domain("sin(pi*a) == 0", a=(0, 1))),
        (
            pose(**domain("exp(x) <= exp(y)", "x <= y", x=LINE, y=LINE)),
            domain("exp(a) <= exp(b)", "a <= b + 1e-9", a=(0, 1), b=(0, 1)),
        ),
        (
            pose(**domain("E[softplus(m + G)] >= softplus(m)", m=LINE)),
            domain("E[softplus(-Z^2 + Z)] >= softplus(0)"),
        ),
    ],
)
def test_a_lemma_proves_nothing_false_even_without_a_search(lemma, false, monkeypatch):
    monkeypatch.setattr(Goal, "plausible", True)
    problem = pose(**false)
    facts = tuple(clause.options[0] for clause in problem.hypotheses)
    goal = Goal(problem.claims[0].options[0], problem.ranges, facts)
    reductions = list(Lemmas([("lemma", lemma)])(goal))
    monkeypatch.undo()
    for reduction in reductions:
        assert not all(map(provable, leaves(Step(goal, *reduction))))


def provable(goal):
    facts = [Clause((x,)) for x in goal.facts]
    return Prover(goal.box, facts).proves(Clause((goal.sign,)), work=5000)


def test_a_lemma_that_is_not_true_is_never_used():
    false = claim("false", "Q(x) <= exp(-x^2/2)/3", x=HALF)
    empty = claim("empty", "Q(x) <= 0", "x > 2", x=(0, 1))
    outcome = hv.run_claim(claim("c", "Q(a) <= exp(-a^2/2)/2", uses=[false, empty], a=HALF))
    assert outcome.verdict == "proved" and "uses" not in outcome.evidence[0].values
    assert "false is refuted, so it was not used" in outcome.evidence[0].summary
    assert "empty is vacuous" in outcome.evidence[0].summary


def test_a_hypothesis_on_a_mean_is_met_only_where_that_is_finite():
    lemma = pose(**domain("exp(t) + E[G^2] < 3", "E[exp(t*G^2)] > 0", t=(0, 9)))
    (known,) = module._known(lemma)
    assert known.provisos and not any(clause.has_binder for clause in known.hypotheses)


HINGE = "E[pos(1 - c*abs(G) - s*Z)]"
SCALE = {"c": LINE, "s": HALF}


def test_lemmas_on_either_side_of_a_polynomial_prove_the_whole_even_at_no_variance():
    left = claim("left", f"{HINGE} >= E[cases(Z < 0, 1 - s*Z, 0)] >= 1/2", "c <= 0", **SCALE)
    corner = "E[cases(Z < 0 and abs(G) < 1/2, 1/2, 0)]"
    right = claim("right", f"{HINGE} >= {corner} >= 0.09", c=(0, 1), s=HALF)
    theorem = claim("c", f"{HINGE} >= 0.09", uses=[left, right], c=(-inf, 1), s=HALF)
    outcome = hv.run_claim(theorem)
    assert outcome.verdict == "proved"
    assert sorted(outcome.evidence[0].values["uses"]) == ["left", "right"]


def test_cases_leave_no_point_out():
    lemma = pose(**domain("Q(x) <= exp(-x^2/2)/2", x=HALF))
    problem = pose(**domain("Q(a*b) <= exp(-(a*b)^2/2)/2 + 1", a=(-1, 1), b=(1, 2)))
    goal = Goal(problem.claims[0].options[0], problem.ranges)
    (cases,) = [r for r in Lemmas([("tail", lemma)])(goal) if "each sign" in r.reason]
    (first,), (second,) = (side.facts for side in cases.premises)
    assert (first.gap + second.gap).value == 0
    assert {first.relation, second.relation} == {">", ">="}


def test_a_strict_bound_that_fails_only_at_no_variance_is_refuted():
    theorem = claim("c", f"{HINGE} > E[pos(1 - c*abs(G))]", c=(1, 2), s=(0, 1))
    assert hv.run_claim(theorem).verdict == "refuted"


def test_built_in_claims_are_found_by_their_ids():
    uses = ["l1/eq-ii.13", "l1/remark-iv.2-constant"]
    theorem = claim("c", "a^2 >= 0", uses=uses, a=LINE)
    (evidence,) = hv.run_claim(theorem).evidence
    assert [lemma.id for lemma in theorem.lemmas] == uses
    assert evidence.summary.endswith(f"The lemma {uses[1]} is refuted, so it was not used.")
    with pytest.raises(ValueError, match="is not a formula"):
        module.resolved([claim("c", "a^2 >= 0", uses=["l1/lemma-iii.11"], a=LINE)])


@pytest.fixture
def judged(monkeypatch):
    """The problems that are decided, in turn."""
    problems, decided = [], module.decided

    def noting(problem, *arguments):
        problems.append(problem)
        return decided(problem, *arguments)

    monkeypatch.setattr(module, "decided", noting)
    return problems


def test_what_rests_on_a_supported_lemma_is_only_supported(monkeypatch):
    monkeypatch.setattr("hdverify.claims.formulas.decision.WORK", 15_000)
    monkeypatch.setattr("hdverify.claims.formulas.decision.SEARCH_WORK", 20_000)
    weak = claim("weak", "sin(n)^2 >= 1/n^20", "", "n", n=(2, inf))
    rests = claim("rests", "2*sin(3*k)^2 >= 1/(3*k)^20", "", "k", uses=[weak], k=ONE_UP)
    outcome = hv.run_claim(rests)
    assert outcome.verdict == "supported" and outcome.sensitivity > 0
    assert "only supported: weak" in outcome.evidence[0].summary
    further = claim("further", "3*sin(3*k)^2 >= 1/(3*k)^20", "", "k", uses=[rests], k=ONE_UP)
    assert hv.run_claim(further).verdict == "supported"
    free = claim("free", "sin(k)^2 >= -1/k^20", "", "k", uses=[weak], k=(2, inf))
    assert hv.run_claim(free).verdict == "proved"


def test_a_planted_error_stays_out_of_the_lemmas():
    lemma = claim("lemma", "Q(x) <= exp(-x^2/2)/2", x=HALF)
    theorem = claim("c", "Q(a*b) <= exp(-a^2*b^2/2)/2", uses=[lemma], a=HALF, b=HALF)
    proved = hv.run_claim(claim("other", "0 < 1"))
    assert [o.verdict for _, o in hv.run_controls(theorem, outcome=proved)] == ["refuted"]
    assert hv.run_claim(theorem).evidence[0].values["uses"] == ["lemma"]


def test_diamonds_of_lemmas_are_each_judged_once(judged):
    level = []
    for k in range(550):
        level = [hv.formula(f"{side}{k}", "0 < 1", uses=level) for side in "ab"]
    assert hv.run_claim(level[0]).verdict == "proved" and len(judged) == 1099


def toml(*claims):
    return "\n".join(
        f"[[claim]]\nid = {id!r}\nstatement = {statement!r}\nuses = {uses.split()}"
        for id, statement, uses in claims
    )


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ([("a", "0 < 1", "a")], "a uses a"),
        ([("a", "0 < 1", "b"), ("b", "0 < 1", "c"), ("c", "0 < 1", "b")], "b uses c uses b"),
        ([("a", "0 < 1", "lema"), ("lemma", "0 < 1", "")], "lema.*lemma"),
        ([("a", "0 < 1", "b"), ("b", "0 < (1", "")], "claim 'b'"),
    ],
)
def test_an_error_matters_to_the_claims_that_use_it_and_to_no_other(tmp_path, claims, cause):
    (file := tmp_path / "f.toml").write_text(toml(*claims, ("good", "1 < 2", "")))
    for selectors in ([], ["a"]):
        with pytest.raises(ValueError, match=f"f.toml.*{cause}"):
            hv.discover(str(file), *selectors)
    assert [item.id for item in hv.discover(str(file), "good").claims] == ["good"]


def test_a_marked_equation_uses_one_that_comes_later(tmp_path):
    (file := tmp_path / "f.tex").write_text(r"""
        % hdverify: id = "c", where = { a = [1, inf], b = [1, inf] }, uses = ["mills"]
        \[ Q(ab) \le \frac{\varphi(ab)}{ab} \]
        % hdverify: id = "mills", where = { x = [0.1, inf] }, expect = "refuted"
        \[ Q(x) \le \frac{\varphi(x)}{x} \]
        """)
    (theorem,) = hv.discover(str(file), "c").claims
    assert hv.run_claim(theorem).evidence[0].values["uses"] == ["mills"]


def test_bad_uses():
    for uses in ("mills", [1], {"mills": 1}):
        with pytest.raises(ValueError, match="must be a list of ids or claims"):
            hv.formula("c", "0 < 1", uses=uses)
    python = hv.claim("python", "")(lambda run: hv.less(0, 1))
    assert "is not a formula" in hv.run_claim(hv.formula("c", "0 < 1", uses=[python])).error


def test_an_id_is_looked_up_in_the_module():
    theorem = hv.formula(
        "c", "Q(a*b) <= phi(a*b)", where={"a": ONE_UP, "b": ONE_UP}, uses=["mills"]
    )
    assert hv.run_claim(theorem).verdict == "proved" and theorem.lemmas == [MILLS]


def test_the_text_of_a_claim_changes_with_that_of_a_lemma_far_below(tmp_path):
    def text(last, unused):
        claims = [("a", "0 < 1", "b"), ("b", "0 < 1", "c"), ("c", last, ""), ("d", unused, "")]
        (file := tmp_path / "f.toml").write_text(toml(*claims))
        return text_of(hv.discover(str(file), "a").claims[0])

    assert text("0 < 1", "0 < 1") == text("0 < 1", "0 < 2") != text("0 < 2", "0 < 1")
