"""The machinery behind the l1/ claims. The claims themselves run under `pytest properties`."""

import itertools
import math

import numpy as np
import pytest

import hdverify as hv
from hdverify.properties.l1.maxima import expected_maximum
from hdverify.properties.l1.signs import signed_suprema
from hdverify.properties.l1.suprema import bracket, tilted


def points_of_the_ball(rng, d, radius):
    sizes = rng.dirichlet(np.full(d + 1, 0.3), 20_000)[:, :d]
    return radius * (sizes * rng.choice([-1, 1], sizes.shape)).T


@pytest.mark.parametrize(("d", "m", "r"), list(itertools.product((2, 3), (1, 8, 150), (0.3, 5))))
@pytest.mark.parametrize("symmetrised", [False, True])
def test_bracket_holds_a_dense_search(d, m, r, symmetrised):
    rng, a = np.random.default_rng([d, m]), tilted(d, 1.3)
    X, w = r * rng.standard_normal((m, d)), points_of_the_ball(rng, d, 1.3)
    Z, signs = X * np.sign(X @ a)[:, None], rng.choice([-1, 1], m) if symmetrised else None
    losses = np.maximum(1 - Z @ w, 0)
    expected = hv.expected_hinge(a @ w, np.linalg.norm(w - np.outer(a, a @ w), axis=0), r)
    largest = np.abs(signs @ losses / m if symmetrised else losses.mean(axis=0) - expected).max()
    low, high = bracket(Z, a, r, 1.3, signs)
    assert low <= 1.03 * largest
    assert largest <= high + 1e-12


@pytest.mark.parametrize("radius", [1, 1.2, 3])
def test_tilted_meets_the_standing_assumptions(radius):
    assert np.linalg.norm(tilted(4, radius)) == pytest.approx(1)
    assert np.abs(tilted(4, radius)).sum() == pytest.approx(min(radius, math.sqrt(2)))


@pytest.mark.parametrize("seed", range(4))
def test_exact_suprema_against_a_dense_search(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers([1, -4], 5, (4, 2))
    values = 1 - rows @ points_of_the_ball(rng, 2, 2)
    signs = np.array(list(itertools.product((-1, 1), repeat=4)))
    for exact, terms in zip(
        signed_suprema(rows.tolist(), 2), (values.clip(0), values), strict=True
    ):
        searched = np.abs(signs @ terms).max(axis=1)
        assert (searched <= exact + 1e-12).all()
        np.testing.assert_allclose(searched, exact, atol=0.1)


def test_expected_maximum_against_closed_forms():
    assert expected_maximum(1) == pytest.approx(math.sqrt(2 / math.pi), abs=1e-10)
    assert expected_maximum(2) == pytest.approx(2 / math.sqrt(math.pi), abs=1e-10)
