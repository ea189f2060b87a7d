"""Limits, minima and proxes: verdicts, and enclosures and closed forms against scipy."""

import random
from math import inf

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from scipy import optimize

import hdverify as hv
from hdverify.arithmetic.integrals import Values
from hdverify.arithmetic.intervals import enclosure
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.quadrature import Floats
from hdverify.language.ranges import Range
from hdverify.language.reading import Reader
from hdverify.language.syntax import read_expression
from hdverify.prover.domains import Domain
from hdverify.prover.extrema import Landscape
from hdverify.prover.posing import pose
from hdverify.prover.proofs import Prover

LINE, STEP = (-inf, inf), (0.1, 10)
ODDS = (0.01, 0.99)
VERDICTS = {
    "proved": [
        ("limit(sin(a*x)/x, x, 0) == a", {"a": LINE}),
        ("limit(p*log(p), p, 0) == 0", {}),
        ("limit((1 + a/n)^n, n, inf) == exp(a)", {"a": LINE}),
        ("limit((sqrt(x) - sqrt(a))/(x - a), x, a) == 1/(2*sqrt(a))", {"a": (1e-9, inf)}),
        ("limit(softplus(b*x)/b, b, inf) == pos(x)", {"x": LINE}),
        ("limit(log(x), x, 0) == -inf", {}),
        ("limit(limit(x/(x + y), x, inf), y, inf) == 1", {}),
        ("limit(E[pos(s*G + m)]/s, s, inf) == phi(0)", {"m": (-1, 2)}),
        ("minimum(t^2 - 2*a*t, t, -inf, inf) == -a^2", {"a": LINE}),
        ("minimum(exp(s^2/2 - s*x), s, 0, inf) == exp(-x^2/2)", {"x": (0, inf)}),
        ("minimum(a/t + t, t, 0, inf) == 2*sqrt(a)", {"a": STEP}),
        ("maximum(t/(1 + t), t, 0, inf) == 1", {}),
        ("minimum(softplus(t) - p*t, t, -inf, inf) == -p*log(p/(1 - p)) - log(1 - p)", {"p": ODDS}),
        ("minimum(E[(G - t)^2], t, -inf, inf) == 1", {}),
        ("diff(minimum(t^2 + (t - x)^2, t, -inf, inf), x) == x", {"x": (-1, 1)}),
        ("prox(abs(t), t, x, lam) == sign(x)*pos(abs(x) - lam)", {"x": LINE, "lam": STEP}),
        ("prox(pos(1 - t), t, x, lam) == max(x, min(x + lam, 1))", {"x": LINE, "lam": STEP}),
        ("prox(exp(t) - t^2/2, t, x, 1) == log(x)", {"x": (1, 3)}),
        ("E[prox(abs(t), t, G, a)^2] == 2*(1 + a^2)*Q(a) - 2*a*phi(a)", {"a": STEP}),
        ("minimum(t^4 - x*t^3 + sin(t - x), t, -inf, inf) <= 0", {"x": LINE}),
        ("x - lam < prox(softplus(t), t, x, lam) < x", {"x": LINE, "lam": STEP}),
        ("prox(exp(t), t, x, 2) + 2*exp(prox(exp(t), t, x, 2)) == x", {"x": LINE}),
    ],
    "refuted": [
        ("limit((1 + a/n)^n, n, inf) == 1 + a", {"a": (0, 1e-9)}),
        ("limit(x^a, x, 0) == 0", {"a": (0, 1)}),
        ("limit(x/(1 + x), x, inf) == inf", {}),
        ("minimum(exp(s^2/2 - s*x), s, 0, inf) == exp(-x^2/2)", {"x": (-1e-9, inf)}),
        ("minimum(t^2 - 2000*exp(-1e12*(t - 37.3)^2), t, -inf, inf) >= -1", {}),
        ("minimum(t^4 - 2*a*t^2 + 1e-9*t, t, -inf, inf) == -a^2", {"a": STEP}),
        ("prox(softplus(t), t, x, lam) > x - 0.999*lam", {"x": LINE, "lam": STEP}),
        ("E[prox(softplus(t), t, a*G, lam)^2] <= a^2", {"a": STEP, "lam": STEP}),
    ],
    "inconclusive": [
        ("limit(abs(x)/x, x, 0) == 1", {}),
        ("limit(sin(pi*n), n, inf) == 0", {}),
        ("limit(1/x, x, 0) == inf", {}),
        ("0*limit(log(x), x, 0) == 0", {}),
        ("limit(x^a, x, 0) <= 1", {"a": (-1, 1)}),
        ("limit(sqrt(-x^2), x, 0) == 0", {}),
        ("limit(abs(x)/sqrt(x)^2, x, 0) + limit(-abs(x)/sqrt(-x)^2, x, 0) == 0", {}),
        ("minimum(a*t, t, 0, inf) <= 0", {"a": (-1e-9, 1)}),
        ("minimum(log(t), t, 0, 1) <= 0", {}),
        ("minimum(1/t^2, t, -1, 1) == 1", {}),
        ("maximum(1/(1 + floor(t) - t), t, 0, 2) >= 1", {}),
        ("diff(minimum(x*t, t, 0, 1), x) == 0", {"x": (0, 1)}),
        ("prox(-abs(t), t, x, 1) >= x - 1", {"x": (-1, 1)}),
        ("prox(-sqrt(t^2), t, x, 1) >= x - 1", {"x": (-1, 1)}),
        ("prox(abs(t) - 3*pos(t), t, x, 1) >= x - 9", {"x": (-3, 1)}),
        ("prox(exp(t) - t^2/2, t, x, 1) < 0", {"x": (-2, -1)}),
        ("prox(t^2, t, 1, lam) <= 1", {"lam": (0, 1)}),
        ("E[exp(prox(softplus(t), t, G, 1)^2)] >= 1", {}),
    ],
}


@pytest.mark.parametrize(
    ("statement", "where", "verdict"),
    [(*case, verdict) for verdict, cases in VERDICTS.items() for case in cases],
)
def test_verdicts(statement, where, verdict):
    claim = hv.formula("claim", statement, where=where, normal=["G"] * ("G" in statement))
    assert hv.run_claim(claim, hv.Run(seed=0)).verdict == verdict


@pytest.mark.parametrize(
    "statement",
    [
        "minimum(exp(t) + sin(t), t, 1, 2) <= 1 + x^2",  # the witness 0 is out of range
        "maximum(sin(t + x) + t, t, 0, 1) <= sin(x)",
        "x*minimum(cos(t) + t^2/9, t, 0, 5) <= x",
        "prox(softplus(t), t, x, 1) >= x",
        "x*prox(softplus(t), t, x, 1) <= x^2",
        "prox(softplus(t), t, x, 1) + 1/2 >= x",
        "prox(exp(t), t, x + 1, 1) + exp(prox(exp(t), t, x + 1, 1)) == x",
    ],
)
def test_no_rule_proves_what_is_false_with_no_search_to_guard_it(statement):
    problem = pose(statement, where={"x": (-1, 3)})
    assert not Prover(problem.ranges, ()).proves(problem.claims[0], work=2000)


@pytest.mark.parametrize(("body", "value"), [("1e30 + 1/x", "1.00000e+30"), ("-log(x)", "-inf")])
def test_a_limit_that_is_not_infinite_is_printed(body, value):
    assert f"the limit is {value}," in hv.decide(f"limit({body}, x, inf) == inf").summary


def read(text):
    return Reader(["x", "lam"]).read(read_expression(text))


def ball(term, bits=64, **point):
    with ctx.workprec(bits):
        return arb(compiled(term).run(Values(), point)[0])


def lowest(binder, x, low, high):
    """The least value and its place, from a fine grid and then Brent's method."""

    def f(t):
        return compiled(binder.args[0]).run(Floats(), {"t": t, "x": x})[0] + 0 * t

    grid = np.linspace(low, high, 20_001)
    best = np.argmin(f(grid))
    around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = optimize.minimize_scalar(f, bounds=around, options={"xatol": 1e-12})
    return min((found.fun, found.x), (f(grid[best]), grid[best]))


CONVEX = ["abs(t - 1)", "pos(x - 2*t)", "t^2", "(t - x)^2", "x*t", "pos(t)^2", "max(t, -2*t - 1)"]
OTHERS = ["sin(3*t)", "softplus(x*t)", "exp(-t^2)", "-abs(t + x)", "Q(t)", "-t^2/9", "cosh(t - x)"]
DOMAIN = Domain({"x": Range(fmpq(-3), fmpq(3))})


@pytest.mark.parametrize("seed", range(2))
def test_minima_are_enclosed_and_closed_forms_agree(seed):
    rng, closed = random.Random(seed), 0
    for _ in range(10):
        body = " + ".join(rng.sample(CONVEX + OTHERS * rng.randrange(2), 2)) + " + t^2/4"
        low, high = rng.choice([("-inf", "inf"), ("0", "inf"), ("-1", "2"), ("x - 1", "sqrt(5)")])
        binder = read(f"minimum({body}, t, {low}, {high})")
        form = Landscape(binder, DOMAIN).closed_form()
        closed += form is not None
        for x in (fmpq(rng.randint(-30, 30), 10) for _ in range(3)):
            ends = {"-inf": -40, "inf": 40, "x - 1": float(x) - 1, "sqrt(5)": 5**0.5}
            least, _ = lowest(binder, float(x), *(float(ends.get(e, e)) for e in (low, high)))
            for term in (binder, form or binder):
                assert abs(ball(term, x=x) - least) < 1e-6, (binder, x)
            with ctx.workprec(64):
                below, above = map(arb, enclosure(binder, {"x": Range(x - fmpq(1, 9), x)})[0])
            assert below < least + 1e-6 and above > least - 1e-6, (binder, x)
    assert closed >= 2


@pytest.mark.parametrize("seed", range(2))
def test_proxes_are_enclosed_and_closed_forms_agree(seed):
    rng, closed = random.Random(seed), 0
    for _ in range(10):
        body = " + ".join(rng.sample([*CONVEX, "softplus(t)", "abs(t)^1.5"], 2))
        binder = read(f"prox({body}, t, 2*x, 1/2)")
        landscape = Landscape(binder, DOMAIN)
        form = landscape.closed_form()
        closed += form is not None
        assert landscape.exists(), binder
        for x in (fmpq(rng.randint(-30, 30), 10) for _ in range(3)):
            _, place = lowest(read(f"minimum({body} + (t - 2*x)^2, t, 0, 1)"), float(x), -20, 20)
            for term in (binder, form or binder):
                assert abs(ball(term, x=x) - place) < 1e-6, (binder, x)
            with ctx.workprec(64):
                below, above = map(arb, enclosure(binder, {"x": Range(x - fmpq(1, 9), x)})[0])
            assert place - 3 < below < place + 1e-6 and place + 3 > above > place - 1e-6
    assert closed >= 2


def test_the_prox_is_that_of_the_theory():
    program, points = compiled(read("prox(softplus(-t), t, x, lam)")), np.linspace(-800, 800, 41)
    expected = hv.prox(points, 2.5, loss="logistic")
    assert program.run(Floats(), {"x": points, "lam": 2.5})[0] == pytest.approx(expected, rel=1e-13)


def test_more_precision_gives_more_digits():
    with ctx.workprec(256):
        omega = arb(1).lambertw()
        assert abs(ball(read("prox(exp(t), t, 0, 1)"), 256) + omega) < 1e-60
        least = ball(read("minimum(exp(t) + t^2/2, t, -inf, inf)"), 256)
        assert abs(least - omega - omega**2 / 2) < 1e-30
