import pytest
import sympy as sp

from hdverify.calculus.equality import is_zero
from hdverify.language.special_functions import Q, neg, phi, pos, sigmoid, softplus

x, y = sp.symbols("x y", real=True)
p = sp.Symbol("p", positive=True)


@pytest.mark.parametrize(
    "expression",
    [
        Q(x) + Q(-x) - 1,
        Q((x + 1) * y) - (1 - sp.erf((x * y + y) / sp.sqrt(2))) / 2,
        phi(x) * phi(y) - phi(x + y) * sp.exp(x * y) / sp.sqrt(2 * sp.pi),
        sigmoid(x) + sigmoid(-x) - 1,
        softplus(x) - softplus(-x) - x,
        pos(x) - neg(x) - abs(x),
        sp.sqrt(p**2 + p**2 * x**2) - p * sp.sqrt(1 + x**2),
        Q(x) * sp.exp(10**12 * x) + (Q(-x) - 1) * sp.exp(10**12 * x),
    ],
    ids=str,
)
def test_identities(expression):
    assert is_zero(expression)


@pytest.mark.parametrize(
    "expression",
    [
        sp.sqrt(x**2) - x,
        sp.sqrt(y**2 + y**2 * x**2) - y * sp.sqrt(1 + x**2),
        Q(x) + Q(-x) - 1 + Q(40),
        sp.sign(x) ** 2 - 1,
        sp.exp(1001 * x) - sp.exp(1002 * x),
    ],
    ids=str,
)
def test_near_identities(expression):
    assert not is_zero(expression)
