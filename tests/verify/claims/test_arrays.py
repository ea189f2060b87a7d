"""Comparisons of arrays, and of arrays of estimates."""

import math

import numpy as np
import pytest
import torch
from scipy import stats

import hdverify as hv

SIGMA = np.array([[2, 1, 0], [1, 2, 0], [0, 0, 1.0]])
VALUES = np.random.default_rng(0).normal(SIGMA, 1, (4000, 3, 3))


def moved(entry, by):
    matrix = SIGMA.copy()
    matrix[entry] += by
    return matrix


def bfloat(matrix):
    return torch.tensor(matrix, dtype=torch.bfloat16, requires_grad=True)


@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, torch.tensor, bfloat])
def test_the_worst_entry_of_a_matrix_is_named(kind):
    found = hv.equal(kind(SIGMA), kind(moved((2, 1), 0.5)), error=1e-9)
    assert (found.finding, found.values["entry"]) == ("contradicts", [2, 1])
    assert "at [2, 1], the worst of 9 entries" in found.summary


def test_a_nan_is_not_lost_and_hides_no_violation():
    found = hv.at_most([0, 1, math.nan], [math.inf, 2, 2], error=1e-9)
    assert (found.finding, found.values["entry"]) == ("undecided", [2])
    found = hv.at_most([0, 0, 1], [math.inf, -math.inf, 2], error=1e-9)
    assert (found.finding, found.values["entry"]) == ("contradicts", [1])
    found = hv.at_most([math.nan, 1, 3], 2, error=1e-9)
    assert (found.finding, found.values["entry"]) == ("contradicts", [2])


@pytest.mark.parametrize("left", [np.ones(2), np.ones((3, 1)), hv.mean(VALUES[:, :2, 0], axis=0)])
def test_shapes_that_do_not_pair_are_named(left):
    with pytest.raises(ValueError, match=r"and \(3,\) have no entries to pair"):
        hv.at_most(left, np.ones(3))


def test_the_entries_of_an_estimate_share_its_level():
    found = hv.probability(np.moveaxis(VALUES, 0, -1) > 1, axis=-1)
    hits = int((VALUES[:, 0, 1] > 1).sum())
    exact = stats.binomtest(hits, 4000).proportion_ci(1 - 1e-5 / 9)
    assert (found.low[0, 1], found.high[0, 1]) == pytest.approx(exact)
    assert found.times(2).value[0, 1] == hits / 2000


@pytest.mark.parametrize("estimate", [hv.mean, hv.median])
def test_an_array_of_estimates_is_compared_entry_by_entry(estimate):
    seen = estimate(VALUES, axis=0)
    assert hv.equal(seen, torch.tensor(SIGMA), tolerance=0.2).finding == "agrees"
    assert hv.less(seen, 3).finding == "agrees"
    found = hv.at_most(seen, moved((1, 2), -0.3), tolerance=0.2)
    assert (found.finding, found.values["entry"]) == ("contradicts", [1, 2])


def test_an_entry_that_failed_keeps_the_array_undecided():
    values = VALUES.copy()
    values[:2000, 2, 0] = math.nan
    found = hv.equal(hv.median(values, axis=0), SIGMA, tolerance=0.2)
    assert (found.finding, found.values["entry"]) == ("undecided", [2, 0])


def test_the_axis_of_the_trials_is_never_guessed():
    with pytest.raises(ValueError, match="name the trials' `axis`"):
        hv.mean(VALUES)


def covariance(rng, n):
    return np.cov(np.linalg.cholesky(SIGMA) @ rng.standard_normal((3, n)), bias=True)


@pytest.mark.parametrize(
    ("limit", "verdict"), [(SIGMA, "supported"), (moved((1, 0), 0.15), "refuted")]
)
def test_a_covariance_matrix_against_its_limit(limit, verdict):
    def check(run):
        n = run.size(200)
        matrices = run.sample(covariance, trials=200, n=n)
        return hv.tends_to(hv.mean(matrices, axis=0), limit, n=n, tolerance=0.1, rate=1)

    claim = hv.Claim(id="covariance", statement="", check=check)
    outcome = hv.run_claim(claim)
    assert outcome.verdict == verdict
    if verdict == "refuted":
        assert "the gap at [1, 0] is" in outcome.evidence[0].summary
    else:
        assert [o.verdict for _, o in hv.run_controls(claim, outcome=outcome)] == ["refuted"]
