import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special

from hdverify.calculus.gaussian import E, NoClosedForm, expectation
from hdverify.symbolic.special_functions import Q, elementary, neg, phi, pos, sigmoid

G, H, R, c, m, s, t = sp.symbols("G H R c m s t", real=True)
a, b, r = sp.symbols("a b r", positive=True)

NORMALS = [G, H, R]


def vanishes(expression):
    return sp.simplify(elementary(expression).rewrite(sp.erf)) == 0


def numbers(sign):
    return {c: sign * 0.6, m: 0.7, s: -sign * 0.5, t: sign * 0.3, a: 0.9, b: 1.1, r: 2}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "integrand",
    [
        pos(1 - t * G),
        pos(1 - c * abs(G)),
        abs(m + t * G) ** 3,
        sp.Max(sp.Min(G, a), m) ** 2,
        sp.Max(G, -G / 2, s),
        pos(abs(G) - a) ** 2,
        G**3 * sp.sign(c * G - m),
        sp.exp(t * G**2 + c * G) * pos(G - s),
        G**2 * Q(m + c * G),
        phi(m + c * G) * G * sp.Heaviside(s - G),
        sp.erf(m + t * G) ** 2,
        Q(m + c * G) * sp.Heaviside(-G),
    ],
    ids=str,
)
def test_closed_forms_match_quadrature_for_either_sign(integrand, sign):
    values = numbers(sign)
    f = sp.lambdify(G, elementary(integrand * phi(G)).subs(values), "scipy")
    kinks = [0, 0.5, 0.7, 0.9, 1, 0.7 / 0.6, 1 / 0.6, 0.7 / 0.3, 1 / 0.3]
    reference = integrate.quad(f, -20, 20, points=[*kinks, *-np.array(kinks)], limit=200)[0]
    derivation = expectation(integrand, NORMALS)
    assert all(condition.subs(values) for condition in derivation.conditions)
    assert float(derivation.result.subs(values)) == pytest.approx(reference, rel=1e-9)


@pytest.mark.parametrize(
    ("integrand", "expected"),
    [
        (sp.Max(G, H), 1 / sp.sqrt(sp.pi)),
        (sp.Max(G, H, R), 3 / (2 * sp.sqrt(sp.pi))),
        ((m + G + H) ** 4, m**4 + 12 * m**2 + 12),
        (sp.exp(8 * G), sp.exp(32)),
        (sp.exp(-(G**2) / 2 - 4 * G) * sp.sqrt(2 * sp.pi), sp.sqrt(sp.pi) * sp.exp(4)),
        (sp.sign(G) * sp.sign(G + a * H), 2 * sp.atan(1 / a) / sp.pi),
        (sp.Heaviside(-(m + a * H + b * R)), Q(m / sp.sqrt(a**2 + b**2))),
        (
            neg(t * (G + s) + sp.sqrt(1 - t**2) * H - m) ** 2,
            (1 + (t * s - m) ** 2) * Q(t * s - m) - (t * s - m) * phi(t * s - m),
        ),
    ],
    ids=str,
)
def test_known_means(integrand, expected):
    assert vanishes(expectation(integrand, NORMALS).result - expected)


@pytest.mark.parametrize(
    ("cosine", "scale", "loss"), [(0.6, 1, 0.672729429717), (-0.6, 2, 2.069636892712)]
)
def test_expected_hinge_loss(cosine, scale, loss):
    derivation = expectation(pos(1 - c * r * abs(G) - b * r * H), NORMALS)
    assert derivation.conditions == ()
    value = derivation.result.subs({c: cosine, b: 0.8, r: scale})
    assert float(value) == pytest.approx(loss, abs=1e-12)


def test_result_is_accurate_far_in_the_tail():
    result = expectation(neg(m + G) ** 2, NORMALS).result
    f = sp.lambdify(
        m,
        result,
        [
            {
                "Q": lambda x: special.ndtr(-x),
                "phi": lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi),
            }
        ],
    )
    reference = integrate.quad(lambda u: u * u * np.exp(-((u + 20) ** 2) / 2), 0, 3, epsabs=0)[0]
    assert f(20.0) == pytest.approx(reference / np.sqrt(2 * np.pi), rel=1e-8, abs=0)


def test_every_step_has_the_same_value():
    derivation = expectation(neg(H + t * (G + s)) ** 2, NORMALS)
    assert [step.rule for step in derivation.steps][:3] == [
        "Start",
        "Merge independent Gaussians",
        "Split at the kink",
    ]
    assert derivation.steps[-1].expression == derivation.result
    for step in derivation.steps:
        closed = step.expression.replace(E, lambda f, *normals: expectation(f, normals).result)
        assert vanishes(closed - derivation.result)


def test_states_what_the_result_needs():
    assert expectation(sp.exp(t * G**2), NORMALS).conditions == (1 - 2 * t > 0,)
    assert expectation(pos(m + t * G), NORMALS).conditions == (sp.Ne(t, 0),)


@pytest.mark.parametrize(
    "integrand", [sigmoid(G + m), H / G, H * sp.exp(G**2), H / (H**2 + G**4), sp.exp(G**3)], ids=str
)
def test_refuses_what_has_no_closed_form_or_no_mean(integrand):
    with pytest.raises(NoClosedForm):
        expectation(integrand, NORMALS)
