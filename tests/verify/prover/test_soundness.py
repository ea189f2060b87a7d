"""Random formulas against mpmath. The provers are tested alone, with no search to guard them."""

import random
from fractions import Fraction
from math import inf

import mpmath
import pytest
import sympy as sp
from flint import arb, ctx, fmpq

from hdverify.arithmetic.integrals import Values
from hdverify.arithmetic.intervals import Intervals, intervals
from hdverify.arithmetic.programs import compiled
from hdverify.calculus import means
from hdverify.calculus.gaussian import Derivation, E
from hdverify.claims.formulas import decide
from hdverify.language.ranges import Range
from hdverify.prover.posing import pose
from hdverify.prover.proofs import Prover
from hdverify.symbolic.conversion import from_sympy
from hdverify.symbolic.special_functions import owens_t, pos, sigmoid

REFERENCE = {
    "exp": mpmath.exp,
    "log": mpmath.log,
    "sqrt": mpmath.sqrt,
    "abs": abs,
    "sign": mpmath.sign,
    "pos": lambda x: max(x, 0),
    "neg": lambda x: min(x, 0),
    "erf": mpmath.erf,
    "erfc": mpmath.erfc,
    "phi": mpmath.npdf,
    "Q": lambda x: mpmath.ncdf(-x),
    "sigmoid": mpmath.sigmoid,
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
}
RANGES = [(0, 1), (-1, 1), (-2, 0), (0.5, 3), (0, inf), (-inf, inf)]
G, H, K, h, a = sp.symbols("G H K h a", real=True)


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice(["x", "x", "y", "2"])
    first, second = (random_formula(rng, depth - 1) for _ in range(2))
    return rng.choice(
        [
            f"({first} {rng.choice('+-*/')} {second})",
            f"({first} {rng.choice('+-*')} {second})",
            f"({first})**{rng.choice(['2', '3', '(-1)', '1.5', 'y'])}",
            f"{rng.choice(list(REFERENCE))}({first})",
            f"{rng.choice(list(REFERENCE))}({first})",
        ]
    )


def tabulated(seed):
    """A formula, its ranges, and its values on a grid, on all of which it is defined."""
    rng = random.Random(seed)
    while True:
        text, where = random_formula(rng, 3), {name: rng.choice(RANGES) for name in "xy"}
        xs, ys = (
            {min(max(k / 2, low), high) for k in range(-6, 7)} for low, high in where.values()
        )
        try:
            with mpmath.workdps(40):
                table = {
                    (x, y): eval(text, {**REFERENCE, "x": mpmath.mpf(x), "y": mpmath.mpf(y)})
                    for x in xs
                    for y in ys
                }
            problem = pose(f"{text} >= 0", where=where)
        except (ValueError, TypeError, ZeroDivisionError, OverflowError):
            continue
        if all(isinstance(v, mpmath.mpf) and abs(v) < 1e6 for v in table.values()):
            return text, where, table, problem


@pytest.mark.parametrize("seed", range(60))
def test_values_enclosures_and_proofs_agree_with_mpmath(seed):
    text, where, table, problem = tabulated(seed)
    program = compiled(problem.claims[0].options[0].gap)
    with ctx.workprec(200):
        low, high = program.run(Intervals(), intervals(problem.ranges))[0]
        for point, expected in table.items():
            exact = [fmpq(*Fraction(x).as_integer_ratio()) for x in point]
            value = program.run(Values(), dict(zip(problem.ranges, exact, strict=True)))[0]
            assert not abs(arb(value) - float(expected)) > 1e-9
            assert arb(low) - 1e-9 <= float(expected) <= arb(high) + 1e-9
    false = pose(f"{text} >= {float(min(table.values())) + 1e-8:.10f}", where=where)
    assert not Prover(false.ranges, ()).proves(false.claims[0], work=10_000)


@pytest.mark.parametrize(
    ("statement", "where", "assume"),
    [
        ("exp(x) > 1 + x", {"x": (0, 1)}, []),
        ("x^2 > 0", {"x": (-1, 1)}, []),
        ("x*y > 0", {"x": (0, 1), "y": (0, 1)}, ["x > 0"]),
        ("x - y > 0", {"x": (0, 1), "y": (0, 1)}, ["x >= y"]),
        ("1/x >= 1", {"x": (-1, 1)}, ["x != 0"]),
        ("x - sign(x) >= 0", {"x": (-1, 1)}, []),
        ("sign(x) >= 1", {"x": (0, 1)}, []),
        ("exp(-x) >= 1e-999", {"x": (0, inf)}, []),
        ("sqrt(x) <= y", {"x": (0, 1), "y": (-2, -1)}, []),
        ("abs(x - y) == x - y", {"x": (0, 1), "y": (0, 1)}, ["x >= y - 1e-30"]),
    ],
)
def test_prover_rejects_what_fails_at_an_edge(statement, where, assume):
    problem = pose(statement, where=where, assume=assume)
    assert not Prover(problem.ranges, problem.hypotheses).proves(problem.claims[0], work=20_000)


@pytest.mark.parametrize("heights", [(-1, 2), (1, 3), (-3, -2)])
@pytest.mark.parametrize("slopes", [(-2, 1), (1, 5), (-4, -1)])
def test_enclosure_of_owens_t_is_its_range(heights, slopes):
    box = {"h": Range(*map(fmpq, heights)), "a": Range(*map(fmpq, slopes))}
    low, high = compiled(from_sympy(owens_t(h, a))).run(Intervals(), intervals(box))[0]
    values = [float(owens_t(x, y)) for x in range(heights[0], heights[1] + 1) for y in slopes]
    assert (float(low), float(high)) == pytest.approx((min(values), max(values)), rel=1e-9)


@pytest.mark.parametrize("bits", [64, 256])
@pytest.mark.parametrize(
    ("integrand", "mean", "accuracy"),
    [
        (pos(G), 1 / sp.sqrt(2 * sp.pi), 1e-10),
        (sp.exp(8 * G), sp.exp(32), 1e-10),
        (sigmoid(1000 * G), sp.S.Half, 1e-10),
        (
            sp.sqrt(abs(G)),
            2 ** sp.Rational(1, 4) * sp.gamma(sp.Rational(3, 4)) / sp.sqrt(sp.pi),
            1e-10,
        ),
        (sp.sign(G**2 + H**2 - 2), 2 / sp.E - 1, 1e-3),
        (pos(1 - 3 * abs(G) / 5 - 4 * H / 5), sp.Float(0.672729429717440695), 1e-6),
        (sp.Max(G, H, K), 3 / (2 * sp.sqrt(sp.pi)), 1e-2),
    ],
    ids=str,
)
def test_numerical_means_lie_within_their_stated_error(integrand, mean, accuracy, bits):
    with ctx.workprec(bits):
        ball = compiled(from_sympy(E(integrand, G, H, K))).run(Values(), {})[0]
    assert ball.overlaps(arb(float(mean), 1e-15 * abs(float(mean))))
    assert ball.rad() < accuracy * abs(float(mean))


def test_a_wrong_closed_form_gives_no_verdict(monkeypatch):
    right = means._derivation

    def doubled(mean):
        return Derivation(2 * right(mean).result, right(mean).steps)

    monkeypatch.setattr(means, "_derivation", doubled)
    evidence = decide("E[(a*G)^2] == 2*a^2", where={"a": (1, 2)}, normal=["G"])
    assert evidence.finding == "undecided"
    assert "quadrature" in evidence.summary
