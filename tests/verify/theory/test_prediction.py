import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, special, stats

import hdverify as hv

# From a separate implementation, good to 1e-9.
REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


@pytest.mark.parametrize("case", REFERENCE, ids=lambda c: f"{c['model']}-{c['features']}")
def test_reference_values(case):
    rule = hv.AllFeatures()
    if case["features"] != "all":
        rule = hv.Linear(case["zeta"]) if "zeta" in case else hv.Polynomial(case["gamma"])
    family = hv.Logistic if case["model"] == "logistic" else hv.GaussianMixture
    model = family(case["r"], features=rule)
    assert hv.threshold(model) == pytest.approx(case["kappa_star"], rel=1e-9)
    found = vars(hv.predict(model, [point["kappa"] for point in case["points"]]))
    found["lambda"] = found["lam"]
    for index, point in enumerate(case["points"]):
        assert found["regime"][index] == point["regime"]
        for name in point.keys() - {"regime"}:
            value = point[name]
            expected = math.nan if value is None else value
            assert found[name][index] == pytest.approx(expected, rel=1e-9, nan_ok=True), name


def test_sur_and_candes():
    p = hv.predict(hv.Logistic(5**0.5), 0.2)
    assert (p.mu / 5**0.5, p.alpha, p.lam) == pytest.approx((1.499, 2.1214, 3.027), rel=5e-4)


@pytest.mark.parametrize("kappa", [0.01, 0.5, 0.99])
@pytest.mark.parametrize(
    ("model", "first", "second"),
    [
        (hv.GaussianMixture(2), 2, 5),
        (hv.SingleIndex(3, link="sign", flip=0.1), 0.8 * (2 / math.pi) ** 0.5, 1),
        (hv.SingleIndex(3, link="probit"), 3 * (2 / math.pi / 10) ** 0.5, 1),
        (hv.SingleIndex(3, link="Phi(t - 1)"), 6 * stats.norm.pdf(10**-0.5) / 10**0.5, 1),
    ],
)
def test_square_loss_has_a_closed_form(model, first, second, kappa):
    """In terms of the first two moments of V."""
    p = hv.predict(model, kappa, loss="square")
    alpha = math.sqrt(kappa / (1 - kappa) * (1 - first**2 / second))
    expected = (first / second, alpha, kappa / (1 - kappa) / 2)
    assert (p.mu, p.alpha, p.lam) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("kappa", "ridge"), [(0.3, 0.5), (1, 1e-3), (20, 2)])
def test_ridge_regression_has_a_closed_form(kappa, ridge):
    p = hv.predict(hv.GaussianMixture(2), kappa, loss="square", ridge=ridge)
    lam = max(np.roots([2 * ridge, 2 + ridge - 2 * kappa, -kappa]))
    shrink = 2 / (1 + 2 * lam)
    mu = 2 * shrink / (5 * shrink + ridge)
    gain = (lam * shrink) ** 2
    alpha = math.sqrt(gain * ((1 - 2 * mu) ** 2 + mu**2) / (kappa - gain))
    assert p.regime == "ridge"
    assert (p.mu, p.alpha, p.lam) == pytest.approx((mu, alpha, lam), rel=1e-9)


def test_hinge_loss_solves_its_equations():
    kappa, ridge = 0.7, 0.2
    p = hv.predict(hv.GaussianMixture(1.5), kappa, loss="hinge", ridge=ridge)
    x = stats.norm(1.5 * p.mu, p.q)

    def moment(k):
        ramp = integrate.quad(lambda u: ((1 - u) / p.lam) ** k * x.pdf(u), 1 - p.lam, 1)[0]
        return x.cdf(1 - p.lam) + ramp

    assert p.mu * kappa == pytest.approx(1.5 * p.lam * moment(1), rel=1e-8)
    assert p.alpha**2 * kappa == pytest.approx(p.lam**2 * moment(2), rel=1e-8)
    assert kappa == pytest.approx(x.cdf(1) - x.cdf(1 - p.lam) + ridge * p.lam, rel=1e-8)


@pytest.mark.parametrize(
    ("formula", "name"), [("log(1 + exp(-t))", "logistic"), ("max(0, 1 - t)", "hinge")]
)
def test_a_formula_gives_what_its_name_gives(formula, name):
    spelled = hv.SingleIndex(2, link="1/(1 + exp(-t))", features="kappa/3")
    first = hv.predict(spelled, [0.2, 2], loss=formula, ridge=0.1)
    second = hv.predict(hv.Logistic(2, features=hv.Linear(3)), [0.2, 2], loss=name, ridge=0.1)
    assert first.mu == pytest.approx(second.mu, rel=1e-9)


@pytest.mark.parametrize("power", [1.2, 4])
def test_powers_solve_their_equations(power):
    """Their prox is not analytic near a margin of 1. Here (18) is integrated over it."""
    kappa, ridge = 1, 0.1
    p = hv.predict(hv.GaussianMixture(1), kappa, loss=f"abs(1 - t)^{power}", ridge=ridge)

    def moment(k):
        def integrand(u, side):  # v = 1 + side u^5, which smooths the power
            size = power * u ** (5 * power - 5)
            stretch = 5 * u**4 + p.lam * power * (5 * power - 5) * u ** (5 * power - 6)
            x = 1 + side * (u**5 + p.lam * size)
            return (side * size) ** k * stretch * stats.norm.pdf(x, p.mu, p.q)

        return sum(integrate.quad(integrand, 0, 2, (side,), limit=200)[0] for side in (-1, 1))

    assert p.mu * kappa == pytest.approx(-p.lam * moment(1), rel=1e-7)
    assert p.alpha**2 * kappa == pytest.approx(p.lam**2 * moment(2), rel=1e-7)


def test_scaling_the_margin_scales_the_estimate():
    plain = hv.predict(hv.Logistic(2), 0.2)
    steep = hv.predict(hv.Logistic(2), 0.2, loss="log(1 + exp(-20*t))")
    assert (20 * steep.mu, steep.risk) == pytest.approx((plain.mu, plain.risk), rel=1e-8)


def test_random_labels_have_covers_threshold():
    assert hv.threshold(hv.SingleIndex(1, link="1/2")) == pytest.approx(0.5, abs=1e-12)


def test_noiseless_labels_are_always_separable():
    model = hv.SingleIndex(1, link="sign")
    p = hv.predict(model, 0.1)
    assert (hv.threshold(model), p.regime) == (0, "svm")
    assert p.excess_risk == pytest.approx(math.acos(p.rho) / math.pi, rel=1e-9)


def test_a_scalar_kappa_drops_the_axis_and_a_list_keeps_its_order():
    model = hv.GaussianMixture(1, features=hv.Linear(1))
    many = hv.predict(model, [1, 0.1, 1])
    assert np.shape(hv.predict(model, 1).risk) == ()
    assert list(many.regime) == ["svm", "ml", "svm"]
    assert many.risk[0] == hv.predict(model, 1).risk


def test_the_optimum_beats_a_fine_grid():
    model = hv.GaussianMixture(1, features=hv.Polynomial(5))
    best, grid = hv.optimum(model, 0.01, 3), hv.predict(model, np.linspace(0.01, 3, 300))
    assert best.regime == "ml"
    assert 0 <= grid.risk.min() - best.risk < 1e-4


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: hv.Logistic(-1), "r must be"),
        (lambda: hv.GaussianMixture(math.nan), "r must be"),
        (lambda: hv.Linear(0.5), "zeta"),
        (lambda: hv.SingleIndex(1, flip=0.5), "flip"),
        (lambda: hv.SingleIndex(1, link="probbit"), "probit"),
        (lambda: hv.threshold(hv.SingleIndex(1, link="t")), "no probability"),
        (lambda: hv.threshold(hv.Logistic(1, features="1 - kappa")), "not decreasing"),
        (lambda: hv.predict(hv.Logistic(1, features="kappa"), 2), "between 0 and 1"),
        (lambda: hv.predict(hv.Logistic(1, features=hv.Linear(2)), 3), "above zeta"),
        (lambda: hv.predict(hv.Logistic(1), [0.1, math.nan]), "kappa"),
        (lambda: hv.predict(hv.Logistic(1), []), "kappa"),
        (lambda: hv.Logistic(1e300), "r must be from"),
        (lambda: hv.GaussianMixture(1e-300), "r must be from"),
        (lambda: hv.predict("logistic", 1), "model"),
        (lambda: hv.predict(hv.Logistic(1), 1, ridge=-1), "ridge"),
        (lambda: hv.predict(hv.Logistic(1), 0.1, loss="sigmoid(-t)"), "not convex: at t ="),
        (lambda: hv.predict(hv.Logistic(1), 0.1, loss="min(1, pos(1 - t))"), "not convex"),
        (lambda: hv.predict(hv.Logistic(1), 0.1, loss="-log(t)"), "undefined at t ="),
        (lambda: hv.predict(hv.Logistic(1), 0.1, loss="1/pos(t)"), "undefined at t = -1"),
        (lambda: hv.predict(hv.Logistic(1), 0.1, loss="Q(sqrt(t))"), "undefined at t = -10"),
        (lambda: hv.predict(hv.SingleIndex(1, link="Phi(log(t))"), 0.1), "undefined at t ="),
        (lambda: hv.signal(hv.Logistic(1, features="sqrt(sign(1 - kappa))"), 2), "kappa = 2"),
        (lambda: hv.predict(hv.Logistic(1), 0.1, loss="t^2", ridge=1), "least at t = 0"),
        (lambda: hv.predict(hv.Logistic(1), 0.1, loss="2", ridge=1), "least at t = 0"),
        (lambda: hv.simulate(hv.Logistic(1), 0.1, loss="pos(-t)", ridge=1), "least at t = 0"),
        (lambda: hv.predict(hv.Logistic(1), 0.1, loss="exp(-x)"), "'x'"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize(
    ("kappa", "loss", "cause"),
    [
        (1, "hinge", "many points"),
        (1, "square", "at the threshold"),
        (0.8, "pos(abs(t - 1) - 0.9)", "not unique"),
        (0.1, "hard-margin", "no hard margin"),
        (0.9, "interpolate", "no weights fit"),
        (1, "sqrt(1 + t^2) - t", "too heavy"),
        (0.1, "softplus(t)", "does not fall"),
        (0.1, "exp(-t) - t", "no lower bound"),
        (None, "logistic", "at the threshold"),
        (1e-12, "logistic", "rounding|cannot be solved"),
    ],
)
def test_refusals(kappa, loss, cause):
    model = hv.Logistic(2)
    with pytest.raises(hv.Refusal, match=cause):
        hv.predict(model, kappa or hv.threshold(model), loss=loss)


def test_equations_17_have_no_root_above_the_threshold():
    with pytest.raises(hv.Refusal):
        hv.fixed_point_from(hv.MarginLaw(hv.GaussianMixture(1), 1), 0.5, (1, 1, 1))


def test_prox():
    assert hv.prox(-20, 40) == pytest.approx(0, abs=1e-14)
    assert hv.prox([-3, 0.5, 2], 1, loss="hinge") == pytest.approx([-2, 1, 2])
    x = np.array([-1e6, -30, 0, 30])
    lambert = x + special.wrightomega(np.log(0.1) - x)
    assert hv.prox(x, 0.1, loss="exponential") == pytest.approx(lambert, rel=1e-9)


@pytest.mark.parametrize("loss", ["cosh(1 - t)", "t^2 - owens_t(t, 1)", "pos(1 - t) + floor(t)"])
def test_a_function_without_numeric_code_is_refused(loss):
    with pytest.raises(ValueError, match="no numeric code"):
        hv.predict(hv.Logistic(2), 0.1, loss=loss, ridge=0.1)
