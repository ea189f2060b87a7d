import math

import numpy as np
import pytest
from scipy import optimize

from hdverify.roots import root_between
from hdverify.theory.newton import newton

SHAPES = [
    lambda x: x,
    math.expm1,
    lambda x: math.atan(1e6 * x),
    lambda x: x**9,
    lambda x: 1e-200 * math.sinh(x),
    lambda x: -math.copysign(1, x),
    lambda x: x if x < 1 else math.inf,
    math.cbrt,
]


@pytest.mark.parametrize("shape", SHAPES)
def test_roots_are_found_in_about_as_few_steps_as_scipy_takes(shape):
    calls = {root_between: 0, optimize.brentq: 0}
    for root, left, right in np.random.default_rng(0).lognormal(0, 1.5, (50, 3)).tolist():
        for solver, options in zip(calls, ({}, {"maxiter": 5000}), strict=True):

            def f(x, solver=solver, root=root):
                calls[solver] += 1
                return shape(x - root)

            found = solver(f, root - left, root + right, xtol=1e-300, rtol=1e-14, **options)
            assert found == pytest.approx(root, rel=1.1e-14, abs=0)
    assert calls[root_between] <= 1.2 * calls[optimize.brentq]


def test_an_end_may_be_the_root_and_a_jump_may_be_at_zero():
    assert root_between(math.sin, 0, 1, xtol=0) == 0 == root_between(math.sin, 1, 0, xtol=0)
    assert abs(root_between(lambda x: math.copysign(1, x), -1, 2, xtol=0)) < 1e-320


@pytest.mark.parametrize("f", [math.exp, lambda x: x if abs(x) == 1 else math.nan])
def test_no_root_is_made_up(f):
    with pytest.raises(ValueError, match="the search for a root"):
        root_between(f, -1, 1, xtol=1e-9)


def test_newton_gives_up_on_a_plateau_but_crosses_a_long_slope():
    calls = []

    def level(x):
        calls.append(x)
        return 1 + np.log1p(np.exp(-x)) + 1e-9 * np.exp(-x / 1e3)

    assert newton(level, np.zeros(1), None, 1e-9) is None and len(calls) < 15
    with np.errstate(divide="ignore"):
        root, _ = newton(lambda x: np.arctan(x - 50), np.zeros(1), None, 1e-9)
    assert root == pytest.approx(50)
