import re
from math import inf

import mpmath
import numpy as np
import pytest
from flint import arb, ctx, fmpq
from scipy import stats

from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars
from hdverify.calculus.averages import Averager
from hdverify.claims.evidence import Basis, Finding
from hdverify.claims.formulas import decide, derive_formula, formula, from_options, load_toml
from hdverify.language.functions import FUNCTIONS
from hdverify.prover.posing import pose
from hdverify.prover.unfolding import integrate
from hdverify.symbolic.printing import text

LAWS = {
    "X": "chi2(k)", "Y": "chi2(j)", "C": "chi2(1)", "Z": "exponential(r)", "L": "exponential(1)",
    "U": "uniform(0, 1)", "V": "uniform(0, 1)", "W": "uniform(m, m + s)", "N": "normal(m, s)",
    "S": "rademacher", "T": "rademacher", "B": "bernoulli(p)",
}  # fmt: skip
RANGES = {
    "k": (1, 50), "j": (1, 50), "r": (0.1, 10), "s": (0.1, 5), "p": (0, 1), "t": (0, inf),
    "a": (-5, 5), "b": (-5, 5), "m": (-5, 5),
}  # fmt: skip


def domain(statement):
    """The declarations of the names that it uses."""
    random = {name: law for name, law in LAWS.items() if re.search(rf"\b{name}\b", statement)}
    names = re.findall(r"\w+", " ".join([statement, *random.values()]))
    where = {name: ends for name, ends in RANGES.items() if name in names}
    return {"where": where, "random": random, "normal": [g for g in "GHK" if g in names]}


def decided(claim):
    statement, *assume = claim.split(";")
    return decide(statement, assume=assume, **domain(claim))


@pytest.mark.parametrize(
    "claim",
    [
        "P(a < G <= b) == Q(a) - Q(b); a <= b",
        "P[abs(G) > t] == 2*Q(t)",
        "P[G^2 > t] == 2*Q(sqrt(t))",
        "P[G^2 + H^2 > t] == exp(-t/2)",
        "P[a*G + b*H > t] == Q(t/sqrt(a^2 + b^2)); a^2 + b^2 > 0",
        "P[max(G, H) <= a] == Phi(a)^2",
        "P[G/H > 1] == 1/4",
        "P[exp(1/2 - G) < 1] == Q(1/2)",
        "P[(U^3 + U)/U > 1/2] == 1",
        "P[Phiinv(U) <= a] == Phi(a)",
        "P[G == 0] == 0",
        "P[S + T >= 0] - P[S + T > 0] == 1/2",
        "P[(G > 0 or H > 0) and S > 0 | T > 0] == 3/8",
        "P[X + Y > t] == gammaincc((k + j)/2, t/2)",
        "P[Z > t + s | Z > s] == exp(-r*t)",
        "E[G | G > a] == phi(a)/Q(a)",
        "E[1/(S + 1) | S > 0] == 1/2",
        "E[sqrt(G) | G > 0] == 2^(1/4)*gamma(3/4)/sqrt(pi)",
        "E[sqrt(L - 1)*U | L >= 1] == sqrt(pi)/4",
        "E[abs((exp(a) - 1)*G + b*H)] == sqrt(2/pi)*sqrt((exp(a) - 1)^2 + b^2)",
        "E[(L - 1)^14] == 32071101049",  # the derangements of 14 things
        "E[2^U] == 1/log(2)",
        "1/P[a*G > -1] >= 1",
        "E[cos(m + s*G)] == exp(-s^2/2)*cos(m)",
        "E[G*sin(a*G)] == a*exp(-a^2/2)",
        "E[sin(a*G)^2] == (1 - exp(-2*a^2))/2",
        "E[G^2*cosh(a*G) + sinh(G)] == (1 + a^2)*exp(a^2/2)",
        "E[sqrt(G^2 + H^2)] == sqrt(pi/2)",
        "E[G^2/(G^2 + H^2 + K^2)] == 1/3",
        "E[abs(G)^s] == 2^(s/2)*gamma((s + 1)/2)/sqrt(pi)",
        "E[log(abs(G))] == (digamma(1/2) + log(2))/2",
        "E[(X - E[X])^2] == 2*k",
        "E[exp(a*X)] == (1 - 2*a)^(-k/2); a < 1/2",
        "E[1/X] == 1/(k - 2); k > 2",
        "E[B*G^2 + S*X + log(U)] == p - 1",
        "E[(-1)^B] == 1 - 2*p",
        "E[G*P[G > 0]] == 0",
        "k > 4; E[sqrt(X)] > 2",
        "diff(P[X > t], t) < 0; t > 0",
    ],
)
def test_proved(claim):
    evidence = decided(claim)
    assert (evidence.finding, evidence.basis) == (Finding.AGREES, Basis.PROOF)


@pytest.mark.parametrize(
    "claim",
    [
        "P[a*G >= 0] == 1/2",
        "P[a*X > 0] + P[a*X < 0] == 1",
        "P[S >= a] == P[S > a]",
        "P[G > t] <= exp(-0.501*t^2)",
        "P[X - k >= 2*sqrt(k*t) + 1.9*t] <= exp(-t)",
        "P[X <= 1] >= 1.2e-33",
        "P[X > 700] >= 1e-153",
        "E[tanh(a*G)^2] <= 0.8",
        "P[G/sqrt(X/k) > 3] <= 0.1",  # Student's, at k = 1
        "P[G + C > 500] <= 1e-110",
        "E[log(G) | G > 1] >= 0.4",
        "E[sqrt(L - 1)*U | L >= 1] == 5",  # the two terms of its indicator must stay together
        "E[sqrt(Z - 1) | Z > 1] <= 0.5",
        "E[sqrt(G)*H^2 | G >= 0] <= 0.5",
        "E[2 + atan(1/pos(G)) | G > 0] >= 4",
    ],
)
def test_refuted(claim):
    evidence = decided(claim)
    assert (evidence.finding, evidence.basis) == (Finding.CONTRADICTS, Basis.EXACT)


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("E[exp(a*L)] >= 0", "needs 1 - a > 0"),
        ("0*E[1/C] == 0", "finite"),
        ("E[G/C] == 0", "finite"),
        ("E[G/H] == 0", "finite"),
        ("E[S/G] == 0", "finite"),
        ("E[1/U - 1/V] == 0", "finite"),
        ("E[1/U | U > p/2] >= 0", "undefined at p = 0"),
        ("diff(P[L > -t], t) == 0", "at t = 0"),
        ("E[sign(G)/G^2] == 0", "finite"),
        ("E[log(W)] <= 10", "not positive"),
        ("E[E[sqrt(G)] | G > 0] >= 0", "is negative"),
        ("E[G | B == 1] == 0", "has probability 0"),
        ("log(E[exp(p*C/2)]) >= 0", "needs 1 - p > 0"),
        ("integral(x/P[a*G > 0], x, 0, 1) >= 0", "closed form does not apply"),
        ("1/P[(a^2 - 2)*G > 0] >= 0", "closed form does not apply"),
    ],
)
def test_what_may_have_no_value_is_not_decided(claim, cause):
    evidence = decided(claim)
    assert evidence.finding not in (Finding.AGREES, Finding.CONTRADICTS)
    assert cause in evidence.summary


@pytest.mark.parametrize("statement", ["E[sqrt(X)] >= 0", "E[pos(Z - s)^2] >= 0", "E[N^2] >= 0"])
def test_quadrature_catches_a_wrong_closed_form(statement, monkeypatch):
    mean = Averager.mean
    monkeypatch.setattr(Averager, "mean", lambda *a, **k: mean(*a, **k) * fmpq(11, 10))
    evidence = decided(statement)
    assert evidence.finding == Finding.UNDECIDED and "quadrature gives" in evidence.summary


@pytest.mark.parametrize("statement", ["E[X] == k", "E[X - X] == 0", "P[X >= X] == 1"])
def test_a_law_needs_its_conditions(statement):
    evidence = decide(statement, where={"k": (0, 5)}, random={"X": "chi2(k)"})
    assert "k = 0: X is chi2(k), but chi2(k) needs k > 0" in evidence.summary


@pytest.mark.parametrize(
    ("statement", "random", "cause"),
    [
        ("P[X] == 1", {"X": "chi2(1)"}, "is not an event"),
        ("X - X == 0", {"X": "chi2(1)"}, "only inside E"),
        ("E[X > 0] == 1", {"X": "chi2(1)"}, "is an event"),
        ("X > 0", {"X": "chi2(1)"}, "only inside E"),
        ("E[X] == 1", {"X": "chi(1)"}, "chi2"),
        ("E[X] == 1", {"X": "normal(1)"}, r"write normal\(m, s\)"),
        ("E[X] == 1", {"X": "uniform(1, 1)"}, "needs a < b"),
        ("E[X] == 1", {"X": "chi2(X)"}, "in terms of itself"),
        ("E[X] == 1", {"X": "chi2(Y)", "Y": "chi2(1)"}, "cannot be random"),
        ("E[X] == 1", {"X": 3}, "a formula is a string"),
        ("E[1/(X + 1)] == 1", {"X": "rademacher"}, "divides by"),
        ("E[X | X > 1] == 1", {"X": "rademacher"}, "has probability 0"),
        (
            f"P[{' + '.join(f'{2**i}*S{i}' for i in range(30))} > 0.5] == 1/2",
            {f"S{i}": "rademacher" for i in range(30)},
            "over 1024 outcomes",
        ),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refuses_with_the_cause(statement, random, cause):
    with pytest.raises(ValueError, match=cause):
        decide(statement, random=random)


POINT = {"k": 3.5, "j": 2, "r": 0.75, "s": 1.5, "p": 0.25, "t": 1.25, "b": 0.5, "m": -0.5}
PEERS = {
    "G": stats.norm(), "X": stats.chi2(3.5), "Z": stats.expon(scale=1 / 0.75),
    "N": stats.norm(-0.5, 1.5),
    "L": stats.expon(), "U": stats.uniform(), "V": stats.uniform(), "W": stats.uniform(-0.5, 1.5),
}  # fmt: skip


@pytest.mark.parametrize(
    ("integrand", "f"),
    [
        ("pos(sign(a*X + 2))*X^s", lambda a, X: (a * X + 2 > 0) * X**1.5),
        ("abs(a*Z - 1)*exp(-Z)", lambda a, Z: abs(a * Z - 1) * np.exp(-Z)),
        ("sign(exp(a*N) - a)", lambda a, N: np.sign(np.exp(a * N) - a)),
        ("sign(a*G^2 + G - b)", lambda a, G: np.sign(a * G**2 + G - 0.5)),
        ("sign(G^3 - a)*G", lambda a, G: np.sign(G**3 - a) * G),
        ("sign(1/X - a)", lambda a, X: np.sign(1 / X - a)),
        ("sign(log(X) - a)", lambda a, X: np.sign(np.log(X) - a)),
        ("sign(Q(a*G) - p)", lambda a, G: np.sign(stats.norm.sf(a * G) - 0.25)),
        ("sign(tanh(G + a) - b/6)", lambda a, G: np.sign(np.tanh(G + a) - 0.5 / 6)),
        ("sign(sigmoid(a*G) - p)", lambda a, G: np.sign(a * G + np.log(3))),
        ("sign(softplus(G + a) - t)", lambda a, G: np.sign(np.logaddexp(0, G + a) - 1.25)),
        ("sign(atan(G + a) - b/6)", lambda a, G: np.sign(np.arctan(G + a) - 0.5 / 6)),
        ("sign(sinh(G) - a)", lambda a, G: np.sign(np.sinh(G) - a)),
        ("log(X)^2*exp(-a^2*X)", lambda a, X: np.log(X) ** 2 * np.exp(-(a**2) * X)),
        ("W^2*cos(a*W + 1)", lambda a, W: W**2 * np.cos(a * W + 1)),
        ("U*log(6 + a*U)", lambda a, U: U * np.log(6 + a * U)),
        ("max(W^2, a)", lambda a, W: np.maximum(W**2, a)),
        ("G*cos(a*G)^3*sin(G + b)", lambda a, G: G * np.cos(a * G) ** 3 * np.sin(G + 0.5)),
        ("abs(U - a*V)", lambda a, U, V: abs(U - a * V)),
        ("sign(L - Z - a)", lambda a, L, Z: np.sign(L - Z - a)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_closed_forms_match_scipy_for_either_sign(integrand, f):
    problem, _ = integrate(pose(f"E[{integrand}] == 0", **domain(integrand)))
    names = f.__code__.co_varnames[1:]
    count = 40_000 if len(names) == 1 else 700
    levels = (np.arange(count) + 0.5) / count
    grid = np.meshgrid(*(PEERS[name].ppf(levels) for name in names))
    for a in (0.625, -0.75):
        point = {name: fmpq(*x.as_integer_ratio()) for name, x in (POINT | {"a": a}).items()}
        (value,) = compiled(problem.claims[0].sides[0]).run(Scalars(), point)
        assert float(arb(value)) == pytest.approx(f(a, *grid).mean(), rel=2e-3, abs=1e-3)


@pytest.mark.parametrize("a", [0.001, 0.5, 7.25, 500, 3000])
@pytest.mark.parametrize("ratio", [1e-9, 0.5, 0.99, 1, 1.01, 2, 40])
def test_both_gamma_tails_keep_their_relative_accuracy(a, ratio):
    x = a * ratio
    for name, ends in [("gammainc", (0, x)), ("gammaincc", (x, inf))]:
        with ctx.workprec(64), mpmath.workdps(40):
            ball = FUNCTIONS[name].at(arb(a), arb(x))
            exact = str(mpmath.gammainc(a, *ends, regularized=True))
        with ctx.workprec(200):
            assert ball.overlaps(arb(exact) * arb(1, 1e-35))
            assert ball.rel_accuracy_bits() > 40


@pytest.mark.parametrize(
    "expression",
    [
        "E[Q(a*G)^2]",
        "E[pos(1 - a*G)]",
        "E[G | G > a]",
        "E[exp(a*G^2)]*a^b",
        "E[G*cos(a*G)*exp(G)]",
        "E[log(abs(G))^3]",
        "E[abs(G)^a]",
        "P[G^2 + H^2 > a]",
        "P[X > a]",
        "E[exp(a*Z) + B]",
        "ceil(a)*tan(a + pi/2)*E[U]",
    ],
)
def test_check_reads_what_derive_prints(expression):
    declared = domain(expression)
    laws = [f"{name}={law}" for name, law in declared["random"].items()]
    derivation = derive_formula(expression, declared["normal"], (), laws)
    declared["where"] = dict.fromkeys(declared["where"], (0.125, 0.375))
    assume = list(map(text, derivation.conditions))
    for step in derivation.steps:
        pose(f"{text(step.expression)} == 0", **declared)
    evidence = decide(f"{expression} == {text(derivation.result)}", assume=assume, **declared)
    assert evidence.finding == Finding.AGREES


def test_laws_reach_a_claim_from_a_file_and_from_options(tmp_path):
    file = tmp_path / "claims.toml"
    file.write_text(
        '[[claim]]\nid = "formula"\nstatement = "P[1 < X <= 2 | X > 0] < 1"\n'
        'random = { X = "normal(0, 1 + 1)" }'
    )
    claims = [
        *load_toml(file),
        from_options("P[1 < X <= 2 | X > 0] < 1", random=["X=normal(0, 1 + 1)"]),
        formula("formula", "P[1 < X <= 2 | X > 0] < 1", random={"X": "normal(0, 1 + 1)"}),
    ]
    assert {claim.statement for claim in claims} == {
        r"$\mathbb{P}\left[1 \lt X \le 2 \mid X \gt 0\right] \lt 1$ "
        r"where $X \sim N\left(0, {\left(1 + 1\right)}^{2}\right)$."
    }
