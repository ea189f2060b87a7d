"""Systems against published values, closed forms, scipy and the library's own fixed point."""

from math import exp, inf, pi, sqrt

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import hdverify as hv

POSITIVE = [0, inf]
Q, phi = stats.norm.sf, stats.norm.pdf
SUR_CANDES = {
    "equations": [
        "kappa^2*sigma^2 == E[2*sigmoid(Q1)*(lam*sigmoid(p))^2]",
        "0 == E[sigmoid(Q1)*Q1*lam*sigmoid(p)]",
        "1 - kappa == E[2*sigmoid(Q1)/(1 + lam*sigmoid(p)*sigmoid(-p))]",
    ],
    "unknowns": ["alpha", "sigma", "lam"],
    "normal": ["G", "H"],
    "let": {"Q1": "gamma*G", "p": "prox(softplus(t), t, sqrt(kappa)*sigma*H - alpha*Q1, lam)"},
}
START = {"alpha": 1, "sigma": 3, "lam": 1}


def single(equation, **options):
    return hv.System([equation], unknowns=["x"], normal=["G", "H", "K"], **options)


def test_sur_and_candes_as_published_with_a_word_on_the_mirror_image():
    with pytest.warns(UserWarning, match=r"2 roots were found .* sigma = -3.3465"):
        found = hv.System(**SUR_CANDES).solve(START, kappa=0.1, gamma=sqrt(5))
    assert found == pytest.approx({"alpha": 1.1678, "sigma": 3.3466, "lam": 0.9605}, abs=5e-5)
    assert all(isinstance(x, float) for x in found.values())


def test_sur_and_candes_follow_predict_up_to_the_threshold_and_stop_there():
    kappa, model = np.array([0.2, 0.01, 0.05, 0.1, 0.3, 0.2]), hv.Logistic(sqrt(5))
    system = hv.System(**SUR_CANDES, where={"sigma": POSITIVE})
    found = system.roots(START, kappa=[*kappa, 1.1 * hv.threshold(model)], gamma=model.r)
    limits = hv.predict(model, kappa)
    expected = [limits.mu / model.r, limits.alpha / kappa**0.5, limits.lam]
    for values, wanted in zip(found.values(), expected, strict=True):
        assert values.shape == (7, 1) and np.isnan(values[-1])
        assert values[:-1, 0] == pytest.approx(wanted, rel=2e-8)


@pytest.mark.parametrize(
    "loss", ["sqrt(1 + t^2)", "abs(t)", "min(abs(t), 1)*(abs(t) - min(abs(t), 1)/2)"]
)
def test_el_karoui_with_the_derivative_of_a_prox(loss):
    system = hv.System(
        ["E[diff(p, W)] == 1 - kappa", "E[(W + r*G - p)^2] == kappa*r^2"],
        unknowns=["r", "c"],
        normal=["W", "G"],
        where={"r": POSITIVE, "c": POSITIVE},
        let={"p": f"prox({loss}, t, W + r*G, c)"},
    )
    kappa = np.linspace(0.1, 0.8, 8)
    name = "huber" if "min" in loss else loss
    wanted = hv.predict(hv.LinearRegression(1), kappa, loss=name).excess_risk
    assert system.solve({"r": 1, "c": 1}, kappa=kappa)["r"] ** 2 == pytest.approx(wanted, rel=4e-8)


def test_least_absolute_deviations_under_laplace_noise():
    system = hv.System(
        ["P[abs(z) < c] == kappa", "E[min(abs(z), c)^2] == kappa*r^2"],
        unknowns=["r", "c"],
        normal=["G"],
        random={"S": "rademacher", "W": "exponential(1)"},
        where={"r": POSITIVE, "c": POSITIVE},
        let={"z": "S*W + r*G"},
    )
    r, c = system.solve({"r": 1, "c": 1}, kappa=0.3).values()
    law = stats.exponnorm(1 / r, scale=r)  # of W + r G
    assert law.cdf(c) - law.cdf(-c) == pytest.approx(0.3, rel=2e-8)
    inside = law.expect(lambda z: z * z, lb=-c, ub=c)
    assert inside + 0.7 * c * c == pytest.approx(0.3 * r * r, rel=4e-8)


@pytest.mark.parametrize("soft", ["prox(abs(t), t, y, a*tau)", "sign(y)*pos(abs(y) - a*tau)"])
def test_the_state_evolution_of_the_lasso(soft):
    def risk(m, a):  # of soft thresholding at unit noise, by Donoho and Johnstone
        inside = 1 - Q(a - m) - Q(a + m)
        return (
            1 + a * a + (m * m - a * a - 1) * inside - (a - m) * phi(a + m) - (a + m) * phi(a - m)
        )

    def excess(tau, kappa):
        return 0.04 + kappa * tau**2 * (0.1 * risk(1 / tau, 1.3) + 0.9 * risk(0, 1.3)) - tau**2

    system = hv.System(
        [f"tau^2 == 0.04 + kappa*E[({soft} - X)^2]"],
        unknowns=["tau"],
        normal=["G"],
        random={"X": "bernoulli(0.1)"},
        where={"tau": POSITIVE},
        let={"y": "X + tau*G"},
    )
    kappa = np.linspace(0.1, 4, 30)
    wanted = [optimize.brentq(excess, 0.1, 10, (k,)) for k in kappa]
    assert system.solve({"tau": 1}, kappa=kappa, a=1.3)["tau"] == pytest.approx(wanted, rel=1e-8)


def test_ridge_on_a_grid_of_two_parameters():
    system = single("1/x == ridge + E[diff(prox(t^2/2, t, G, kappa*x), G)]", where={"x": POSITIVE})
    kappa, ridge = np.linspace(0.1, 5, 12)[:, None], np.geomspace(1e-4, 10, 7)
    b = 1 - kappa + ridge  # Marchenko and Pastur's Stieltjes transform
    wanted = (np.sqrt(b * b + 4 * kappa * ridge) - b) / (2 * kappa * ridge)
    assert system.solve({"x": 1}, kappa=kappa, ridge=ridge)["x"] == pytest.approx(wanted, rel=1e-8)


def mean_square_of_prox(loss, sd):
    def integrand(g):
        return hv.prox(sd * g, 1, loss=loss) ** 2 * phi(g)

    return integrate.quad(integrand, -9, 9, epsabs=1e-10)[0]


@pytest.mark.parametrize(
    ("equation", "wanted"),
    [
        ("P[G > x] == 1e-15", stats.norm.isf(1e-15)),
        ("P[G^2 < x] == 0.95", stats.chi2.ppf(0.95, 1)),
        ("E[exp(x*G) + x] == exp(12.5) + 5", 5),
        ("E[sqrt(abs(G))] == x", stats.chi(1).expect(sqrt, epsabs=1e-12)),
        ("E[max(G, H, K)] == x", 1.5 / sqrt(pi)),
        ("E[Phi(x + G + H + K)] == 0.7", 2 * stats.norm.ppf(0.7)),
        ("E[(x*G + 1 - E[x*G + 1])^2] == 4", 2),
        ("P[prox(abs(t), t, G, 1) != 0] == x", 2 * Q(1)),
        ("E[prox(abs(t - H), t, G, 1)*G] == x", 2 * Q(sqrt(0.5))),
        ("E[sign(G)*prox(t^2/2, t, 3*G + 4*H + K, 1)] == x", 1.5 * sqrt(2 / pi)),
        ("E[prox(exp(-t), t, 30*G, 1)^2] == 100*x", mean_square_of_prox("exponential", 30) / 100),
        ("E[(G + H)*prox(t^2/2, t, x*G + 4*H + K + 1, 1)] == 2*x", 4 / 3),
        ("diff(prox(abs(t - x), t, 1, 5), x) == x/2", 2),
        ("P[U < x] + P[T < x] == 1.5 - exp(-2)", 1),
        ("exp(-x) == exp(-30)", 30),
    ],
)
def test_means_and_proxes(equation, wanted):
    laws = {"U": "uniform(0, 2)", "T": "exponential(2)"}
    system = single(equation, where={"x": [0, 40]}, random=laws)
    assert system.solve({"x": 3})["x"] == pytest.approx(wanted, rel=1e-8)


@pytest.mark.parametrize(
    "equation",
    [
        "x^2 + 1 == 0",
        "exp(-x) == 0",
        "x + sign(x) == 0.5",
        "(x - 1)^2 == 0",
        "pos(x) == 0",
        "sqrt(x)^2 == -1",
        "x == E[1/G]",
        "x == E[exp(G^2)]",
    ],
)
def test_what_is_not_an_isolated_root_is_refused(equation):
    with pytest.raises(hv.Refusal, match="no root was found"):
        single(equation).solve({"x": 0})


def test_a_curve_of_roots_is_refused():
    with pytest.raises(hv.Refusal):
        hv.System(["x*y == 1", "exp(x*y) == exp(1)"], unknowns=["x", "y"]).solve({"x": 1, "y": 1})


def test_a_trivial_root_is_listed_or_kept_out_and_never_chosen():
    with pytest.raises(hv.Refusal, match=r"3 roots were found at b = 1.5: x = -0.858"):
        single("x == tanh(b*x)").solve({"x": 0.01}, b=[0.5, 1.5])
    found = single("x == tanh(b*x)", where={"x": POSITIVE}).roots({"x": 0.01}, b=[0.5, 1, 1.5])
    assert found["x"][:, 0] == pytest.approx([np.nan, np.nan, 0.85855964], nan_ok=True)


@pytest.mark.parametrize("width", [1, 0.3, 0.05])
def test_a_fold_between_the_searched_points_shows_as_several_roots(width):
    system, grid = single(f"x^3 - {width}*x == k"), np.linspace(-3, 5, 81)
    with pytest.raises(hv.Refusal, match="roots were found"):
        system.solve({"x": -2}, k=grid)
    for k, found in zip(grid, system.roots({"x": -2}, k=grid)["x"], strict=True):
        real = sorted(x.real for x in np.roots([1, 0, -width, -k]) if not x.imag)
        assert found[~np.isnan(found)] == pytest.approx(real, abs=1e-8)


@pytest.mark.parametrize("f", ["-3*cos(t)", "min(abs(t), 1)"])
def test_a_prox_with_several_stationary_points_is_refused(f):
    with pytest.raises(hv.Refusal, match="not convex"):
        single(f"E[prox({f}, t, 3*G, 1)^2] == x").solve({"x": 1})


@pytest.mark.parametrize(
    ("equation", "options", "arguments", "message"),
    [
        ("x <= 1", {}, {}, "no equation"),
        ("x == 1 == x^2", {}, {}, "as many equations as unknowns"),
        ("x == kappa", {}, {}, "undeclared name 'kappa'"),
        ("x == 1", {}, {"kappa": 1}, "'kappa' does not occur"),
        ("x == 1", {}, {"x": 1}, "declared twice"),
        ("x == G", {}, {}, "only inside E"),
        ("x == a + b", {}, {"a": [1, 2], "b": [1, 2, 3]}, r"a \(2,\), b \(3,\)"),
        ("x == a", {}, {"a": [exp(1), np.nan]}, "a must"),
        ("x == 1", {}, {"start": {"y": 1}}, "a value to each of x"),
        ("x == 1", {"where": {"x": [1, 2]}}, {}, "strictly between 1 and 2"),
        ("x == 1", {"where": {"y": [1, 2]}}, {}, "`where`"),
        ("x == integral(t, t, 0, 1)", {}, {}, "no integral"),
        ("diff(P[G < x], x) == 0.2", {}, {}, "a mean has a jump"),
        ("x == prox(pos(t^2 - 1), t, 2, 1)", {}, {}, "piecewise linear"),
    ],
)
def test_misuse(equation, options, arguments, message):
    with pytest.raises(ValueError, match=message):
        single(equation, **options).solve(**{"start": {"x": 1}, **arguments})


@pytest.mark.parametrize(
    "spike",
    ["1e4*exp(-((G - 1.37)/1e-4)^2)", "1e3*phi(3e3*(G + a))", "1e4/(1 + (1e4*(G - 1.37))^8)"],
)
def test_a_narrow_spike_is_not_stepped_over(spike):
    system = hv.System([f"a == 1 + E[{spike}]"], unknowns=["a"], normal=["G"])
    with pytest.raises(hv.Refusal, match="too sharply"):
        system.solve(start={"a": 1})


def test_a_steep_integrand_that_is_resolved_is_solved():
    system = hv.System(["a == E[phi(s*G)]"], unknowns=["a"], normal=["G"])
    found = system.solve(start={"a": 0.1}, s=25)["a"]
    assert found == pytest.approx((2 * np.pi * 626) ** -0.5, rel=1e-7)
