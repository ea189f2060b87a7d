import math

import mpmath
import numpy as np
import pytest

import hdverify as hv


def by_quadrature(c, c_perp, r):
    def given(t):
        mean, sd = 1 - c * r * t, c_perp * r
        return mean * mpmath.ncdf(mean / sd) + sd * mpmath.npdf(mean / sd) if sd else max(mean, 0)

    kink = 1 / (c * r) if c > 0 else 1
    breaks = sorted({0, 1, 4, 12, *(min(kink * k, 12) for k in (0.9, 1, 1.1, 10))})
    return float(2 * mpmath.quad(lambda t: given(t) * mpmath.npdf(t), breaks))


@pytest.mark.parametrize("c", [-2, 0, 1e-200, 0.01, 1])
@pytest.mark.parametrize("c_perp", [0, 0.01, 3])
@pytest.mark.parametrize("r", [0.05, 200])
def test_expected_hinge_against_mpmath(c, c_perp, r):
    assert hv.expected_hinge(c, c_perp, r) == pytest.approx(by_quadrature(c, c_perp, r), rel=1e-9)


def test_expected_hinge_broadcasts():
    c, c_perp = [-1, 0, 0.6], [0, 1e-300, 0.8]
    singly = [[hv.expected_hinge(x, y, 2) for x in c] for y in c_perp]
    np.testing.assert_array_equal(hv.expected_hinge(c, np.c_[c_perp], 2), singly)


@pytest.mark.parametrize("values", [(math.nan, 1, 1), (1, -1, 1), (1, math.inf, 1), (1, 1, 0)])
def test_expected_hinge_refuses(values):
    with pytest.raises(ValueError, match=r"must (be|hold)"):
        hv.expected_hinge(*values)


def test_bounds_against_values_worked_by_hand():
    width = 8 * 5.0132565 + 19 * 10 * 2 * 3.8989492  # sqrt(8 pi) and sqrt(2 log 2000)
    first = hv.l1_bound(d=1000, radius=2, r=10, eps=0.1)
    assert first.samples == pytest.approx(400 * width**2)
    assert first.error == pytest.approx(3.2974425 * (0.3141593 + 0.2506628))
    assert first.probability == pytest.approx(1 - 8 / 2000 ** (1 / 16))
    second = hv.l1l2_bound(d=1000, radius=2, r=10, eps=0.1)
    assert second.error == pytest.approx(0.12533141 / 0.04987521)
    deviation = hv.deviation_bound(d=1000, radius=2, r=1, m=400, u=1)
    assert deviation.error == pytest.approx((8 * 5.0132565 + 36 * 3.8989492) / 20 + 1)
    assert deviation.probability == pytest.approx(1 - 8 * (math.exp(-12.5) + math.exp(-3.125)))


@pytest.mark.parametrize(("bound", "least"), [(hv.l1_bound, 9.7976), (hv.l1l2_bound, 6.2666)])
def test_hypotheses_change_at_the_printed_r(bound, least):
    assert bound(d=2, radius=1, r=least + 1e-3, eps=0.1).admissible
    (unmet,) = bound(d=2, radius=1, r=least - 1e-3, eps=0.1).unmet
    assert unmet.startswith("r >")
    assert len(bound(d=1, radius=0.5, r=100, eps=0.6).unmet) == 4
