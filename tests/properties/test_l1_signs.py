"""The counting and the order statistics behind the claims on Section III-A."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from hdverify.properties.l1.duality import support
from hdverify.properties.l1.maxima import signs_tail
from hdverify.properties.l1.signs import patterns, worst_set
from hdverify.properties.l1.suprema import quantile


@pytest.mark.parametrize(("seed", "t"), list(itertools.product(range(4), (2, 4, 5))))
def test_worst_set_against_every_subset(seed, t):
    vectors = np.random.default_rng(seed).integers(-4, 5, (8, 4))
    clipped, plain = (np.abs(x @ patterns(4).T) >= t for x in (vectors.clip(0), vectors))
    ratios = [
        Fraction(int(clipped[chosen].any(axis=0).sum()), int(plain[chosen].any(axis=0).sum()))
        for chosen in patterns(8) > 0
        if plain[chosen].any()
    ]
    left, right = worst_set(vectors, t)
    assert left / right == max(ratios)


@pytest.mark.parametrize(("m", "u"), [(1, 1), (4, 0.5), (5, 0.2), (10, 0.21), (3, 1.5)])
def test_signs_tail_against_counting(m, u):
    assert signs_tail(m, u) == pytest.approx(np.mean(np.abs(patterns(m).mean(axis=1)) >= u))


@pytest.mark.parametrize("p", [0.02, 0.5, 0.9, 0.99])
def test_quantile_covers_those_of_both_ends(p):
    uniform = np.random.default_rng(0).random(300)
    found = quantile(np.array([uniform, uniform + 1]), p)
    assert p - 0.2 < found.low < p
    assert found.high > 1 + p
    assert found.high < 1.25 + p or p == 0.99  # too few trials to bound that one


def test_support_against_a_dense_search():
    angles = np.linspace(0, 2 * np.pi, 200_001)
    circle = np.array([np.cos(angles), np.sin(angles)])
    boundary = circle / np.maximum(np.abs(circle).sum(axis=0) / 1.2, 1)
    g = np.random.default_rng(0).standard_normal((20, 2))
    np.testing.assert_allclose(support(g, 1.2, 1), (g @ boundary).max(axis=1), atol=1e-4)
