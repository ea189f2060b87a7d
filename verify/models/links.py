"""Links: the probability of the label +1, as a function of the index t."""

import sympy as sp

from hdverify.models.symbols import t
from hdverify.symbolic.special_functions import Phi, sigmoid

LINKS: dict[str, sp.Expr] = {
    "logistic": sigmoid(t),
    "probit": Phi(t),
    "sign": (1 + sp.sign(t)) / 2,
}
