import re

import pytest
import sympy as sp

from hdverify.calculus.gaussian import E
from hdverify.symbolic.printing import latex
from hdverify.symbolic.special_functions import neg, owens_t

x, G = sp.symbols("x G", real=True)


@pytest.mark.parametrize(
    "expression",
    [
        abs(x) + sp.erfc(x),
        x < 1,
        E(sp.Heaviside(G + x) * sp.sign(G), G),
        sp.Piecewise((x, x > 0), (0, True)),
        sp.Integral(owens_t(x, 2), x),
    ],
    ids=str,
)
def test_holds_nothing_that_markdown_would_break(expression):
    assert not re.search(r"[|<>]|\\operatorname|\\[^a-zA-Z]", latex(expression))


def test_prints_as_a_paper_would():
    assert latex(E(neg(G) ** 2, G)) == r"\mathbb{E}_{G}\left[\left(G\right)_{-}^{2}\right]"
    assert latex(abs(x)) == r"\left\lvert {x}\right\rvert"
