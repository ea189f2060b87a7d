"""`hv.identical`, which goes through the prover and the search of formulas."""

import pytest
import sympy as sp

import hdverify as hv
from hdverify.calculus import E, Q, neg, phi, pos, sigmoid
from hdverify.symbolic.special_functions import softplus

x, y, G = sp.symbols("x y G", real=True)
z = sp.Symbol("z")
p, q = sp.symbols("p q", positive=True)
u = sp.Symbol("u", nonnegative=True)
n = sp.Symbol("n", integer=True, positive=True)
odd, prime = sp.Symbol("m", odd=True), sp.Symbol("k", prime=True)
steep = sp.exp(3 * p**2)


def verdict(left, right, **options):
    claim = hv.Claim(id="a", statement="", check=lambda run: hv.identical(left, right, **options))
    return hv.run_claim(claim).verdict


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Q(x) + Q(-x), 1),
        (Q((x + 1) * y), (1 - sp.erf((x * y + y) / sp.sqrt(2))) / 2),
        (Q(x / sp.sqrt(1 + y**2)), 1 - Q(-x * sp.sqrt(4 + 4 * y**2) / (2 + 2 * y**2))),
        (phi(x) * phi(y), phi(x + y) * sp.exp(x * y) / sp.sqrt(2 * sp.pi)),
        (sp.exp(1 / (1 + p)) * sp.exp(p / (1 + p)), sp.E),
        (sigmoid(x) + sigmoid(-x), 1),
        (2 * sigmoid(2 * x) - 1, sp.tanh(x)),
        (softplus(x) - softplus(-x), x),
        (steep * sp.log(1 + 1 / steep), steep * (sp.log(1 + steep) - 3 * p**2)),
        (pos(x) - neg(x), abs(x)),
        (x * sp.sign(x), abs(x)),
        (sp.Max(x, y) + sp.Min(x, y), x + y),
        (sp.Piecewise((x, x > 0), (0, True)), pos(x)),
        (sp.sqrt(p**2 + p**2 * x**2), p * sp.sqrt(1 + x**2)),
        (sp.sqrt(x**2 + 2 * x * y + y**2), abs(x + y)),
        (1 / (sp.sqrt(1 + p) - sp.sqrt(p)), sp.sqrt(1 + p) + sp.sqrt(p)),
        (Q(x) * sp.exp(10**12 * x), (1 - Q(-x)) * sp.exp(10**12 * x)),
        (sp.log(p**2 * q / 12), 2 * sp.log(p / 2) + sp.log(q) - sp.log(3)),
        (sp.log(sp.sqrt(p)), sp.log(p) / 2),
        (6**x, 2**x * sp.exp(x * sp.log(3))),
        (u ** (p + 1), u * u**p),
        ((-2) ** (2 * n + 1), -2 * 4**n),
        (sp.sin(z) ** 2 + sp.cos(z) ** 2, 1),
        (sp.sin(3 * x), 3 * sp.sin(x) - 4 * sp.sin(x) ** 3),
        (sp.cos(x + y + sp.pi / 3), sp.expand_trig(sp.cos(x + y + sp.pi / 3))),
        (1 - sp.cos(x), 2 * sp.sin(x / 2) ** 2),
        (1 + sp.tan(x) ** 2, sp.sec(x) ** 2),
        (sp.cosh(x) ** 2 - sp.sinh(x) ** 2, 1),
        (sp.asin(x) + sp.acos(x) + sp.asin(-x), sp.acos(x)),
        (sp.gamma(p + 2), p * (p + 1) * sp.gamma(p)),
        (sp.factorial(n + 1), (n + 1) * sp.factorial(n)),
        (sp.binomial(n + 1, 2), n * (n + 1) / 2),
        (sp.Derivative(Q(x), x), -phi(x)),
        (E(pos(x + G), G), x * Q(-x) + phi(x)),
        (1 / (x * (x + 1)), 1 / x - 1 / (x + 1)),
        (0.5 * x + 0.25 * x, 3 * x / 4),
    ],
    ids=str,
)
def test_proved(left, right):
    assert verdict(left, right) == "proved"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (sp.sqrt(x**2), x),
        (sp.sqrt(y**2 + y**2 * x**2), y * sp.sqrt(1 + x**2)),
        (Q(x) + Q(-x) + Q(400), 1),
        (sp.sign(x) ** 2, 1),
        (sp.exp(1001 * x), sp.exp(1002 * x)),
        (sp.Min(p, 10**7), p),
        (odd**3, odd),
        (sp.factorial(30) + 1, sp.factorial(30)),
        (sp.atan(x) + sp.atan(1 / x), sp.pi / 2),
        (sp.asin(sp.sin(x)), x),
        (u**p / u ** (p - 1), u + 1),
        (sp.sqrt(2.0) * x, 1.41 * x),
        (x, sp.Symbol("x", positive=True)),
    ],
    ids=str,
)
def test_refuted(left, right):
    assert verdict(left, right) == "refuted"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (sp.log(x**4), 4 * sp.log(x)),
        (4 * sp.log(x), sp.log(x**4)),
        ((x**2 - 1) / (x - 1), x + 1),
        (sp.sqrt(x * y), sp.sqrt(x) * sp.sqrt(y)),
        (sp.sqrt(2.0) * x, sp.sqrt(2) * x),
        (sp.sign(abs(prime - 4)), 1),
        (sp.besselj(0, x), 1),
        (sp.log(-1 - x**2), sp.log(-1 - x**2)),
    ],
    ids=str,
)
def test_undecided(left, right):
    assert verdict(left, right) == "inconclusive"


def test_hypotheses_narrow_the_domain():
    assert verdict((x**2 - 1) / (x - 1), x + 1, assume=[sp.Ne(x, 1)]) == "proved"
    assert verdict(sp.sqrt((x - y) ** 2), x - y, assume=[x >= y]) == "proved"


def test_what_sympy_worked_out_is_never_a_proof():
    assert verdict(sp.Sum(z, (z, 1, n)), n * (n + 1) / 2) == "supported"
    assert verdict(sp.expand((x - 0.3) ** 3 * (x - 0.7)), (x - 0.3) ** 3 * (x - 0.7)) != "refuted"


def test_our_functions_leave_the_sign_of_a_tiny_constant_to_the_core():
    tiny = sp.log(1 + sp.exp(-60)) - sp.exp(-60) / 3  # positive, and negative to sympy
    assert verdict(pos(tiny), 0) == "refuted"
    assert verdict(neg(p * tiny), 0) == "proved"
    mean = hv.calculus.expectation(pos(tiny * G), [G]).result
    assert verdict(mean, tiny / sp.sqrt(2 * sp.pi)) == "proved"
