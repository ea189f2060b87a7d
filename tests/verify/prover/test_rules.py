"""The rules of proof, alone: no search guards them, and no sample turns a false premise away."""

import importlib
import math
from fractions import Fraction
from math import inf
from pathlib import Path
from random import Random

import mpmath
import pytest
from flint import arb, ctx, fmpq

from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars
from hdverify.arithmetic.series import taylor_enclosure
from hdverify.claims.formulas import decide
from hdverify.language.reading import Reader
from hdverify.language.spelling import text
from hdverify.language.syntax import read_expression
from hdverify.prover.goals import Goal
from hdverify.prover.posing import pose
from hdverify.prover.proofs import Prover

LINE, HALF, UNIT = (-inf, inf), (0, inf), (0, 1)
FAMILIES = ["at_a_point", "at_infinity", "along_a_curve", "approximations", "polynomials"]


def proves(statement, where, assume=(), work=60_000, **options):
    problem = pose(statement, where=where, assume=assume, **options)
    prover = Prover(problem.ranges, problem.hypotheses, known=problem.requirements)
    return all(prover.proves(claim, work=work) for claim in problem.claims)


@pytest.fixture
def unguarded(monkeypatch):
    monkeypatch.setattr(Goal, "plausible", True)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_bound_is_proved_only_if_it_is_not_too_sharp(family, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    make = getattr(importlib.import_module("benchmarks.known_truth.touching"), family)
    made = [make(Random(seed), "formula") for seed in range(6)]
    assert {s.true for s in made} == {True, False}
    for s in made:
        with monkeypatch.context() as patch:
            if not s.true:
                patch.setattr(Goal, "plausible", True)
            work = 400_000 if s.true else 20_000
            assert proves(f"{s.left} {s.relation} {s.right}", s.where, s.assume, work) == s.true, s


@pytest.mark.parametrize(
    ("statement", "where", "assume"),
    [
        # The derivative has the right sign, but the path crosses a pole, a hole or a jump.
        ("-1/x >= 1", {"x": (-1, 1)}, ["x != 0"]),
        ("tan(x) >= 0", {"x": (0, 3)}, ["cos(x) != 0"]),
        ("atan(x) + atan(1/x) == pi/2", {"x": LINE}, ["x != 0"]),
        ("x - 2*floor(x) >= 0", {"x": (0, 2)}, []),
        ("sin(x) >= 0", {"x": (0, 7)}, ["cos(x) > 0"]),
        ("sin(pi*x) >= x/100", {"x": (0, 9)}, []),
        # The value at the end is not the limit there.
        ("x*log(x) + x*exp(x) >= 0", {"x": UNIT}, ["x > 0"]),
        ("x^y <= x + y", {"x": UNIT, "y": UNIT}, []),
        ("x^x >= 1 - x^2", {"x": UNIT}, []),
        ("(exp(x) - 1)/x <= 2*x + 0.99", {"x": UNIT}, ["x > 0"]),
        # Strictness is lost at a closed end, or on a face.
        ("log(1 + x) < x", {"x": HALF}, []),
        ("exp(x) - exp(y) > 0", {"x": LINE, "y": LINE}, ["x >= y"]),
        ("y*(exp(x) - 1 - x) > 0", {"x": HALF, "y": UNIT}, ["x > 0"]),
        ("(x - y)*(log(x) - log(y)) > 0", {"x": HALF, "y": HALF}, ["x > 0", "y > 0"]),
        # An end lies outside the range, or a divisor changes its sign.
        ("x^3/3 - x >= y^3/3 - y", {"x": (1, 2), "y": (-1, 1)}, ["x >= y"]),
        ("x*cos(x) <= y*cos(y)", {"x": (1, 3), "y": (0, 3)}, ["x >= y"]),
        ("x*log(1 + x) <= x^2", {"x": (-1, 1)}, ["x > -1"]),
        ("Q(x)*x <= phi(x) - 1e-300", {"x": HALF}, []),
        # z3 must know which root is meant, and no more of a function than is true.
        ("sqrt(x^2) <= x", {"x": LINE}, []),
        ("x^(1/3) >= x^(1/2)", {"x": (0, 1.001)}, []),
        ("exp(x)*y >= y", {"x": (-1e-30, 1), "y": UNIT}, []),
        ("max(x, y)*min(x, y) >= y^2", {"x": HALF, "y": HALF}, []),
        ("x/(y - 1) >= 0", {"x": UNIT, "y": (0, 2)}, ["y != 1"]),
        # Stirling's series bounds each derivative from its own side.
        ("digamma(x) >= log(x) - 1/(2*x) - 1/(12*x^2) + 1/(120*x^4)", {"x": (9, inf)}, []),
        ("polygamma(1, x) <= 1/x + 1/(2*x^2) + 1/(6*x^3) - 1/(30*x^5)", {"x": (9, inf)}, []),
        ("gamma(x) >= 0", {"x": (-1, 0)}, ["-1 < x < 0"]),
        ("Q(x)^2 + x*phi(x)*Q(x) >= 1.000001*phi(x)^2", {"x": HALF}, []),
    ],
)
def test_false_statements_that_tempt_a_rule(statement, where, assume, unguarded):
    assert not proves(statement, where, assume, work=15_000)


@pytest.mark.parametrize(
    ("formula", "reference"),
    [
        ("exp(x)*sin(3*x) - x^-3", lambda x: mpmath.exp(x) * mpmath.sin(3 * x) - x**-3),
        ("Q(x)/phi(x) + erf(x)", lambda x: mpmath.ncdf(-x) / mpmath.npdf(x) + mpmath.erf(x)),
        ("sigmoid(5*x)*atan(x)", lambda x: mpmath.sigmoid(5 * x) * mpmath.atan(x)),
        ("x^x - sqrt(x)*tanh(x)", lambda x: x**x - mpmath.sqrt(x) * mpmath.tanh(x)),
        ("gamma(x) + loggamma(2*x)", lambda x: mpmath.gamma(x) + mpmath.loggamma(2 * x)),
        ("digamma(x)*asin(x/9)", lambda x: mpmath.digamma(x) * mpmath.asin(x / 9)),
    ],
)  # fmt: skip
@pytest.mark.parametrize("width", [Fraction(1, 4), Fraction(1, 100)])
def test_a_taylor_model_holds_every_value_and_on_a_short_range_little_more(
    formula, reference, width
):
    f, low = Reader("x").read(read_expression(formula)), Fraction(6, 5)
    ends = (fmpq(*x.as_integer_ratio()) for x in (low, low + width))
    with ctx.workprec(128):
        below, above = map(float, taylor_enclosure(f, "x", *ends, {}))
    values = [float(reference(mpmath.mpf(float(low + width * k / 20)))) for k in range(21)]
    assert below - 1e-14 <= min(values) and max(values) <= above + 1e-14
    assert width > 0.1 or above - below < 1.1 * (max(values) - min(values))


@pytest.mark.parametrize("formula", ["abs(x)", "sqrt(x^2)", "floor(x)", "max(x, x^2)"])
def test_a_taylor_model_says_nothing_across_a_kink(formula):
    f = Reader("x").read(read_expression(formula))
    assert tuple(map(float, taylor_enclosure(f, "x", fmpq(-1), fmpq(2), {}))) == (-inf, inf)


@pytest.mark.parametrize(
    "formula",
    ["-x/(2*y) + 0.125*x^-2", "(-2)^3*x - (x - y)/(3*(x + y))", "x^(y - 1/3)/sqrt(2*x)",
     "(x*y)^(1/3) - 1/x^y", "1e-30*(x^y)^x/7 - exp(-x)/1.234567", "2^-x*(1/3)^y/(x/y)^1.5"],
)  # fmt: skip
def test_a_step_spells_a_formula_that_reads_back(formula):
    term = Reader("xy").read(read_expression(formula))
    again = Reader("xy").read(read_expression(text(term)))
    values = compiled(term, again).run(Scalars(), {"x": fmpq(3, 7), "y": fmpq(5, 2)})
    assert math.isclose(*(float(arb(value)) for value in values), rel_tol=1e-12)


def test_a_proof_shows_its_steps_and_each_rests_on_earlier_ones():
    evidence = decide("Q(x) > phi(x)*2/(x + sqrt(x^2 + 4))", where={"x": HALF})
    sentences = [sentence for sentence, _ in evidence.steps]
    assert evidence.summary.startswith("Proved by calculus")
    assert any("derivative" in s and "as x tends to inf" in s for s in sentences)
    assert sentences[-1].startswith(f"({len(sentences)}) For x in [0, inf): Q(x) > ")
    assert f"({len(sentences) - 1})" in sentences[-1].rpartition("from")[2]


def test_a_proof_by_cancellation_says_so():
    ((sentence, _),) = decide("x + x <= 2*x + 0.5", where={"x": LINE}).steps
    assert sentence.endswith("the difference comes to 0.5.")


def test_z3_leads_the_search_into_a_thin_violation():
    where = dict.fromkeys("xyz", HALF)
    evidence = decide("x + 49*y >= 14*z*(1 + 1e-40)", where=where, assume=["x*y >= z^2"])
    x, y, z = (Fraction(str(evidence.point[name])) for name in "xyz")
    assert x * y >= z * z and x + 49 * y < 14 * z * (1 + Fraction(1, 10**40))
