"""Any argument, however wrong, gives a result or an error that names it."""

import inspect
import math
import re

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import hdverify as hv

SAMPLE = np.random.default_rng(0).normal(size=50)
ESTIMATE = hv.median(SAMPLE)
A = [1, 2, 0]
SIDES = {"left": 1, "right": 2}
BOUND = {"d": 5, "radius": 2, "r": 1}
STATEMENT = {"statement": "x < 2", "where": {"x": (0, 1)}}


def check(run, k=1):
    return hv.at_most(k, 2)


CLAIM = hv.claim("a", "b")(check)

# Each function, with arguments that it accepts.
CALLS = [
    *[(f, SIDES) for f in (hv.at_least, hv.at_most, hv.equal, hv.greater, hv.less)],
    (hv.at_most, {"left": ESTIMATE, "right": 2}),
    (hv.at_most, {"left": ESTIMATE, "right": ESTIMATE, "tolerance": 0.1}),
    (hv.identical, SIDES),
    (hv.exactly, {"condition": True, "summary": "a"}),
    *[(f, {"summary": "a"}) for f in (hv.context, hv.undecided, hv.says_nothing)],
    *[(f, {"low": 0, "high": 5}) for f in (hv.reals, hv.integers)],
    *[(f, {"values": SAMPLE}) for f in (hv.mean, hv.median)],
    (hv.probability, {"events": SAMPLE > 0}),
    (ESTIMATE.times, {"factor": 2}),
    (hv.tends_to, {"estimate": ESTIMATE, "limit": 1, "n": 10, "tolerance": 0.1}),
    (hv.tends_in_law, {"values": SAMPLE, "law": stats.norm(), "n": 10, "tolerance": 0.1}),
    (hv.Claim, {"id": "a", "statement": "b", "check": check}),
    (hv.Figure, {"id": "a", "caption": "b", "draw": check}),
    (hv.Paper, {"key": "a", "title": "b", "authors": "c"}),
    (hv.Control, {"description": "a", "k": 3}),
    (hv.formula, {"id": "a", **STATEMENT}),
    (hv.decide, STATEMENT),
    *[(f, {"claim": CLAIM}) for f in (hv.run_claim, hv.run_controls)],
    (lambda selector: hv.discover(selector), {"selector": "dd"}),
    (hv.Run, {}),
    (hv.Runner, {}),
    (hv.Run().size, {"n": 3}),
    (hv.Run().sample, {"experiment": lambda rng: rng.normal(), "trials": 2}),
    (hv.batched, {"floats": lambda: 1}),
    (hv.stored, {"inputs": []}),
    (lambda entropy, trials: hv.Draws(entropy, trials, "cpu"), {"entropy": 0, "trials": range(1)}),
    (hv.System, {"equations": ["x == 2"], "unknowns": ["x"]}),
    (hv.System(["x == 2"], unknowns=["x"]).solve, {"start": {"x": 1}}),
    (hv.normal_mean, {"function": np.tanh}),
    (hv.expected_hinge, {"c": 1, "c_perp": 1, "r": 1}),
    (hv.deviation_bound, {**BOUND, "m": 9, "u": 0.1}),
    *[(f, {**BOUND, "eps": 0.1}) for f in (hv.l1_bound, hv.l1l2_bound)],
    (hv.predict_sparse, {"a": A, "estimator": "one-bit"}),
    (hv.simulate_sparse, {"a": A, "m": 20, "trials": 1}),
    (hv.simulate_tall, {"a": A, "m": 20, "r": 1}),
    (hv.draw_sparse_data, {"draws": hv.Draws(0, range(1), "cpu"), "a": A, "m": 3, "r": 1}),
]
ODD = [10**400, 10**300, 1e300, 1e-300, -1, math.nan, "?", None, 1j, [10**400, 1], np.ones(2)]
NAMES = {"statement": "formula|statement", "condition": "True or False", "expect": "expectation"}


def arguments():
    for function, good in CALLS:
        for p in inspect.signature(function).parameters.values():
            if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL):
                yield pytest.param(function, good, p.name, id=f"{function.__name__}-{p.name}")


def error_of(function, options):
    parameters = inspect.signature(function).parameters.values()
    leading = [options.pop(p.name) for p in parameters if p.kind == p.POSITIONAL_ONLY]
    try:
        function(*leading, **options)
    except (ValueError, TypeError) as error:
        return str(error)
    return None


@pytest.mark.parametrize(("function", "good", "name"), list(arguments()))
def test_an_error_names_the_argument(function, good, name):
    assert error_of(function, dict(good)) is None
    named = re.compile(rf"\b({NAMES.get(name, name)})\b")
    assert named.search(error_of(function, {**good, name: object()}) or "")
    for value in ODD:
        error = error_of(function, {**good, name: value})
        unreadable = error and re.search("undeclared name 'x'|unexpected '\\?'", error)
        assert error is None or unreadable or named.search(error), value


def test_a_number_too_long_to_print():
    with pytest.raises(ValueError, match=r"values .* too large for a float"):
        hv.mean([1, 10**5000])


def test_numbers_from_other_libraries_still_serve():
    assert hv.tends_to(ESTIMATE, sp.pi, n=np.array(10), tolerance=0.1).values["limit"] == math.pi
    assert hv.at_most(2.0, 1.0, error=np.array(0.5)).finding == "contradicts"


@pytest.mark.parametrize(("eps", "t"), [(1e-300, 1), (1e100, 1e100), (1e-100, 1e-300)])
@pytest.mark.parametrize("r", [1e-75, 1, 1e75])
def test_bounds_at_extreme_arguments(r, eps, t):
    bound = hv.l1l2_bound(d=5, radius=2, r=r, eps=eps, t=t)
    r, eps, t = map(mpmath.mpf, (r, eps, t))
    width = 8 * mpmath.sqrt(8 * mpmath.pi) + (18 + t) * r * 2 * mpmath.sqrt(2 * mpmath.log(10))
    error = mpmath.sqrt(mpmath.pi / 2) * eps / (r * -mpmath.expm1(-1 / (2 * r**2)))
    assert bound.samples == pytest.approx(float(4 * (width / eps) ** 2))
    assert bound.error == pytest.approx(float(error), rel=1e-12, abs=1e-320)


@pytest.mark.parametrize("c", [9e3, 2e4, 1e8, 1e99])
@pytest.mark.parametrize("c_perp", [0, 0.5, 3])
def test_expected_hinge_far_along_the_signal(c, c_perp):
    def given(margin):
        u = (1 - margin) / (c_perp or 1e-30)
        return (1 - margin) * stats.norm.cdf(u) + c_perp * stats.norm.pdf(u)

    area, _ = integrate.quad(lambda v: given(v) * stats.norm.pdf(v / c), 0, 40, points=[1])
    assert hv.expected_hinge(c, c_perp, 1) == pytest.approx(2 * area / c, rel=1e-7, abs=0)


@pytest.mark.parametrize("scales", [{"r": 1e-20}, {"radius": 1e-300}, {"r": 1e-6, "radius": 1e-6}])
def test_scales_at_which_every_estimate_has_the_same_loss(scales):
    with pytest.raises(ValueError, match="must be from"):
        hv.simulate_sparse(A, m=20, trials=1, **scales)
