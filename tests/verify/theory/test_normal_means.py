import math

import numpy as np
import pytest
from scipy import special, stats

import hdverify as hv


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: np.maximum(x, 0), (2 * math.pi) ** -0.5),
        (lambda x: np.exp(8 * x), math.exp(32)),
        (lambda x: x > 0.5001, special.ndtr(-0.5001)),
        (lambda x: np.abs(x - 0.3), 0.3 * special.erf(0.3 / 2**0.5) + 2 * stats.norm.pdf(0.3)),
    ],
)
def test_normal_mean_finds_kinks_and_mass(function, expected):
    assert hv.normal_mean(function) == pytest.approx(expected, rel=1e-10)


def test_normal_mean_refuses_an_infinite_mean():
    with pytest.raises(hv.Refusal):
        hv.normal_mean(lambda x: np.exp(x**2 / 2))
