"""Every rewriting, sign and limit of the core, on random formulas, against mpmath."""

import random
import re
from fractions import Fraction
from math import inf

import mpmath
import pytest
from flint import arb, ctx, fmpq

from hdverify.arithmetic.intervals import enclosure
from hdverify.arithmetic.normal_forms import normal_form
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.rational_functions import expanded, factored
from hdverify.arithmetic.scalars import Scalars
from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS
from hdverify.language.ranges import Range
from hdverify.language.reading import Reader
from hdverify.language.syntax import read_expression
from hdverify.prover.boxes import product_form
from tests.verify.arithmetic.test_records import REFERENCE

UNARY = sorted(name for name, function in FUNCTIONS.items() if function.arity == 1)
COMMON = ["exp", "log", "sqrt", "abs", "Q"]
RANGES = [(0, 2), (-2, 2), (-2, 0), (0.5, 3), (0, inf), (-inf, inf)]


def formula(rng, depth):
    if depth == 0:
        return rng.choice(["x", "x", "y", "-x", "(1 - x)", "(x*y)", "2", "(x/2)"])
    a, b = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    return rng.choice(
        [
            f"({a} {rng.choice('+-')} {b})",
            f"({a} {rng.choice('**/')} {b})",
            f"({a})**{rng.choice(['2', '3', '(-1)', '1.5', '(-0.5)', 'y', '(y + 1)', '(2*y)'])}",
            f"{rng.choice(UNARY)}({a})",
            f"{rng.choice(COMMON)}({a})",
            f"{rng.choice(COMMON)}({a} * {b})",
            f"{rng.choice(['max', 'min', 'binomial'])}({a}, {b})",
        ]
    )


def reference(text, point):
    """The value, or None where it is not real, or too large, or too near a jump to be trusted."""

    def checked(function):
        def call(*arguments):
            if not all(abs(x) < 1e3 for x in arguments):
                raise ValueError
            return function(*arguments)

        return call

    names = {name: checked(f) for name, f in REFERENCE.items()} | {"mpf": mpmath.mpf}
    text = re.sub(r"[\d.]+", r"mpf(\g<0>)", text)
    try:
        with mpmath.workdps(60):
            value = eval(text, names | {name: mpmath.mpf(x) for name, x in point.items()})
            return arb(mpmath.nstr(mpmath.mpf(value), 50)) if abs(value) < 1e6 else None
    except (ValueError, TypeError, ZeroDivisionError, OverflowError):
        return None


def value(term, point):
    exact = {name: fmpq(*Fraction(x).as_integer_ratio()) for name, x in point.items()}
    return arb(compiled(term).run(Scalars(), exact)[0])


def defined(reader, point):
    tests = {">": lambda x: x > 0, ">=": lambda x: x >= 0, "!=": lambda x: abs(x) > 0}
    return all(
        any(tests[relation](value(gap, point)) for gap, relation in need.options)
        for need in reader.requirements
    )


@pytest.mark.parametrize("seed", range(20))
def test_rewriting_keeps_the_value_wherever_the_formula_is_defined(seed):
    rng, compared = random.Random(seed), 0
    for _ in range(12):
        text, where, reader = formula(rng, 3), {v: rng.choice(RANGES) for v in "xy"}, Reader("xy")
        try:
            term = reader.read(read_expression(text))
        except ValueError:
            continue
        box = {name: Range.read(ends, whole=False) for name, ends in where.items()}
        signs = Signs(box, [n.options[0] for n in reader.requirements if len(n.options) == 1])
        normal = normal_form(term, signs)
        forms = [term, expanded(term), product_form(term), normal, factored(normal)]
        with ctx.workprec(200):
            low, high = map(arb, enclosure(term, box)[0])
            for _ in range(12):
                point = {v: min(max(rng.randint(-6, 6) / 2, a), b) for v, (a, b) in where.items()}
                if not defined(reader, point) or not value(term, point).rad() < 1e-30:
                    continue
                if (expected := reference(text, point)) is None:
                    continue
                compared += 1
                for form in forms:
                    assert not abs(value(form, point) - expected) > 1e-12, (text, point, form)
                assert not (expected < low - 1e-12 or expected > high + 1e-12), (text, point)
                exact = value(term, point)
                for sign, has in {1: exact > 0, 0: exact == 0, -1: exact < 0}.items():
                    assert not has or sign in signs.of(term), (text, point)
    assert compared > 20


@pytest.mark.parametrize("x", [10**5, 10**7, 10**20])
def test_the_far_tail_keeps_its_digits(x):
    with ctx.workprec(400), mpmath.workdps(120):
        ratio = value(Reader("x").read(read_expression("Q(x)/phi(x)")), {"x": x})
        assert abs(ratio / arb(str(mpmath.ncdf(-x) / mpmath.npdf(x))) - 1) < 1e-60
