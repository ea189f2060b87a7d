"""Limits in law. Trials are drawn in bulk, for speed."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import hdverify as hv
from hdverify.claims.planting import planting

NORMAL = stats.norm()


def claim(draw, law, **options):
    def check(run):
        n = run.size(200)
        rng = np.random.default_rng([run.seed, run.repeat, n])
        values = draw(rng, n, math.ceil(4000 * run.effort))
        return hv.tends_in_law(values, law, n=n, **{"tolerance": 0.1, **options})

    return hv.Claim(id="law", statement="", check=check)


def verdict(draw, law=NORMAL, **options):
    return str(hv.run_claim(claim(draw, law, **options)).verdict)


def shifted(bias):
    return lambda rng, n, m: rng.normal(bias(n), size=m)


def test_the_distance_and_its_band_are_kolmogorovs_and_massarts():
    values = np.random.default_rng(0).standard_t(3, 5000)
    seen = hv.tends_in_law(values, NORMAL, n=10, tolerance=0.01).values
    exact = stats.kstest(values, NORMAL.cdf).statistic
    assert exact - 0.001 <= seen["distance"] <= exact
    band = stats.kstwo.isf(1e-5, 5000)
    assert seen["distance"] - seen["distance_low"] == pytest.approx(band, rel=0.01)
    assert exact + band <= seen["distance_high"] <= exact + band + 0.0015


@pytest.mark.parametrize("rate", [None, 0.5])
def test_the_central_limit_theorem_and_its_neighbours(rate):
    def standardised(rng, n, m):
        return (rng.gamma(n, size=m) - n) / n**0.5

    assert verdict(standardised, rate=rate) == "supported"
    for law in (stats.norm(0.3), stats.norm(0, 1.6), stats.cauchy()):
        assert verdict(standardised, law, rate=rate) == "refuted"


def test_a_stated_rate_sees_through_a_gap_beyond_the_tolerance():
    assert verdict(shifted(lambda n: 5 * n**-0.5), rate=0.5) == "supported"


@pytest.mark.parametrize(
    ("draw", "rate"),
    [
        (shifted(lambda n: 8 * n**-0.5), None),
        (shifted(lambda n: 3 / math.log(n)), None),
        (shifted(lambda n: 80 / n), 0.5),
        (lambda rng, n, m: (2 * rng.binomial(n // 25, 0.5, m) - n // 25) / (n // 25) ** 0.5, 0.5),
    ],
    ids=["root", "logarithm", "faster than stated", "coarse lattice"],
)
def test_a_gap_of_finite_n_refutes_no_true_law(draw, rate):
    assert verdict(draw, rate=rate, allowance=0.01) in ("supported", "inconclusive")


def test_a_distance_that_halves_while_the_gap_changes_sign_supports_nothing():
    assert verdict(shifted(lambda n: 0.6 - 0.45 * (200 / n) ** 0.5), rate=0.5) != "supported"


@pytest.mark.parametrize(
    ("law", "other"),
    [
        (stats.poisson(2), stats.poisson(2.7)),
        (stats.bernoulli(0.5), stats.bernoulli(0.65)),
        (stats.hypergeom(20, 7, 12), stats.hypergeom(20, 8, 12)),
        (stats.binom(5, 0.5, loc=0.1), stats.binom(5, 0.6, loc=0.1)),
        (stats.rv_discrete(values=([-0.3, 0.1, 7], [0.2, 0.5, 0.3])), stats.randint(0, 2, 3)),
        (stats.binom(4, 0.5), stats.norm(2)),
    ],
)
def test_atoms(law, other):
    def draw(rng, n, m):
        return law.ppf(rng.random(m))

    assert (verdict(draw, law, rate=1), verdict(draw, other, rate=1)) == ("supported", "refuted")


@pytest.mark.parametrize("blur", [lambda n: 1 / n, lambda n: 0.4])
def test_values_beside_the_atoms_decide_nothing(blur):
    def draw(rng, n, m):
        return rng.poisson(2, m) + blur(n) * rng.uniform(-1, 1, m)

    assert verdict(draw, stats.poisson(2), rate=1) == "inconclusive"


@pytest.mark.parametrize("hide", [lambda x: x, lambda x: x[~np.isnan(x)], np.nan_to_num])
def test_failed_trials_take_the_worst_value_even_if_hidden(hide):
    def censored(rng):
        return x if (x := rng.normal()) < 0.7 else math.nan

    def check(run):
        values = hide(run.sample(censored, trials=800))
        found = hv.tends_in_law(values, NORMAL, n=10, tolerance=0.1)
        assert found.finding == "undecided" and found.values["distance_failed"] > 150
        return hv.exactly(True, "")

    assert hv.run_claim(hv.Claim(id="law", statement="", check=check)).error is None


def test_a_law_as_far_off_as_the_sensitivity_is_refuted():
    true = claim(shifted(lambda n: 0), NORMAL, rate=1)
    size = hv.run_claim(true).sensitivity
    assert 0.1 <= size < 0.2
    assert verdict(shifted(lambda n: 2 * NORMAL.ppf((1 + size) / 2)), rate=1) == "refuted"
    with planting(Fraction(size)):
        assert hv.run_claim(true).verdict == "refuted"


@pytest.mark.parametrize(
    ("values", "law", "options", "message"),
    [
        ([1.0], "norm", {}, "frozen one of scipy.stats"),
        ([1.0], stats.chi2, {}, "frozen one of scipy.stats"),
        ([1.0], stats.multivariate_normal([0, 0]), {}, "frozen one of scipy.stats"),
        ([1.0], stats.norm(0, -1), {}, r"parameters of norm\(0, -1\)"),
        ([1.0], stats.norm([0, 1]), {}, "single numbers"),
        ([[1.0, 2.0]], NORMAL, {}, "one number a trial"),
        ([1.0], NORMAL, {"tolerance": 1e-4}, "tolerance"),
        ([1.0], NORMAL, {"allowance": 0.095}, "allowance"),
    ],
)
def test_misuse(values, law, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        hv.tends_in_law(values, law, **{"n": 10, "tolerance": 0.1, **options})


def test_the_likelihood_ratios_factor_is_the_published_one():
    """Sur and Candès (2019) give the first; Sur, Chen and Candès (2019) the second."""
    for r, kappa, factor, error in [(5**0.5, 0.1, 1.166, 5e-4), (0.05, 0.3, 1.5, 0.05)]:
        limits = hv.predict(hv.Logistic(r), kappa)
        assert limits.alpha**2 / limits.lam == pytest.approx(factor, abs=error)
