import contextlib
import math

import numpy as np
import pytest
from scipy import special, stats

import hdverify as hv

PLACES = [1.37, 0.0, -3.2109, 0.5]
ABS_SHIFTED = 0.3 * special.erf(0.3 / 2**0.5) + 2 * stats.norm.pdf(0.3)


def bump_mean(place, width, mean=0.0, sd=1.0):
    """E exp(-((X - place) / width)^2), a convolution of two normal densities."""
    return width * math.pi**0.5 * stats.norm.pdf(place, mean, math.hypot(sd, width / 2**0.5))


def close(expected):
    return pytest.approx(expected, rel=2e-11, abs=0)


def in_place(x):
    x -= 0.3
    x[x < 0] *= -1
    return x


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: np.maximum(x, 0), (2 * math.pi) ** -0.5),
        (lambda x: np.exp(8 * x), math.exp(32)),
        (lambda x: x > 0.5001, special.ndtr(-0.5001)),
        (lambda x: x > 30, special.ndtr(-30)),
        (lambda x: np.abs(x - 0.3), ABS_SHIFTED),
        (in_place, ABS_SHIFTED),
        (np.vectorize(lambda x: abs(x - 0.3)), ABS_SHIFTED),
        (lambda x: np.sin(50 * x) ** 2, 0.5),
        (lambda x: np.stack([x, 2 * x]).sum(axis=0) ** 2, 9),
        (lambda x: 3, 3),
        ("3", 3),
        ("abs(t - 0.3)", ABS_SHIFTED),
        ("exp(G^2/40)", 0.95**-0.5),
        ("Q(x)^2", 1 / 3),
        ("sqrt(abs(x))", 2**0.25 * special.gamma(0.75) / math.pi**0.5),
    ],
)
def test_kinks_and_far_mass(function, expected):
    assert hv.normal_mean(function) == close(expected)


@pytest.mark.parametrize("place", PLACES)
def test_a_removable_singularity(place):
    expected = (math.pi / 2) ** 0.5 * special.erf(2**-0.5)
    assert hv.normal_mean(lambda x: np.sin(x - place) / (x - place), mean=place) == close(expected)


@pytest.mark.parametrize("background", [0, 1])
@pytest.mark.parametrize("width", [1e-2, 1e-3, 1e-4])
@pytest.mark.parametrize("place", PLACES)
def test_a_narrow_bump(place, width, background):
    expected = bump_mean(place, width, 0.2, 1.5) + background * (0.2**2 + 1.5**2)
    formula = f"{background}*x^2 + exp(-((x - {place})/{width})^2)"
    for function in (formula, lambda x: background * x**2 + np.exp(-(((x - place) / width) ** 2))):
        assert hv.normal_mean(function, mean=0.2, sd=1.5) == close(expected)


@pytest.mark.parametrize("place", PLACES)
def test_a_bump_near_the_spacing_of_floats(place):
    expected = bump_mean(place, 1e-12)
    assert hv.normal_mean(f"exp(-((x - {place})/1e-12)^2)") == close(expected)
    with contextlib.suppress(hv.Refusal):
        found = hv.normal_mean(lambda x: np.exp(-(((x - place) / 1e-12) ** 2)))
        assert found == close(expected)


@pytest.mark.parametrize(
    ("spike", "expected"),
    [
        (lambda x: (x > 1.37) & (x < 1.37001), special.ndtr(-1.37) - special.ndtr(-1.37001)),
        (lambda x: np.where(abs(x + 2.1) < 1e-5, 1, 0), 2e-5 * stats.norm.pdf(2.1)),
        (lambda x: np.clip(1 - 1e6 * abs(x - 0.7), 0, 1), 1e-6 * stats.norm.pdf(0.7)),
        (lambda x: np.exp(-1e12 * (x**3 - 1) ** 2), bump_mean(1, 1e-6 / 3)),
        (lambda x: ((x - 1.37) * 1e6) ** 2 * np.exp(-(((x - 1.37) * 1e6) ** 2)),
         bump_mean(1.37, 1e-6) / 2),
    ],
)  # fmt: skip
def test_other_spikes_on_a_background(spike, expected):
    assert hv.normal_mean(lambda x: 1 + spike(x)) == close(1 + expected)


@pytest.mark.parametrize("place", PLACES)
def test_a_bump_computed_out_of_sight(place):
    def bump(width):
        return lambda x: stats.norm.pdf(x, place, width)

    assert hv.normal_mean(bump(1e-4)) == close(stats.norm.pdf(place, 0, math.hypot(1, 1e-4)))
    expected = stats.norm.pdf(place)
    assert hv.normal_mean(lambda x: 1 + bump(1e-6)(x), kinks=[place]) == close(1 + expected)
    with contextlib.suppress(hv.Refusal):
        assert hv.normal_mean(bump(1e-9)) == close(expected)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 0 * x,
        np.zeros_like,
        lambda x: (x > 50).astype(float),
        lambda x: np.sign(x) * np.maximum(abs(x) - 40, 0),
        "x^3",
        "pos(x - 50)",
    ],
)
def test_a_zero_that_can_be_shown(function):
    assert hv.normal_mean(function) == 0


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: np.exp(x**2 / 2), "grows too fast"),
        (lambda x: np.ma.log(x), "undefined"),
        (lambda x: np.exp(-1e20 * (np.asarray(x) - 1.37) ** 2), "0 at every node"),
        ("exp(x^2/2)", "infinite"),
        ("exp(x^4/1e9)", "infinite"),
        ("1/x", "singular"),
        ("log(x)", "undefined"),
        ("sqrt(x)^2", "undefined"),
    ],
)
def test_refusals(function, cause):
    with pytest.raises(hv.Refusal, match=cause):
        hv.normal_mean(function)


def test_a_formula_has_one_variable():
    with pytest.raises(ValueError, match="one variable, not a, x"):
        hv.normal_mean("a*x")
