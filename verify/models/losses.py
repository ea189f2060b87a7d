"""Losses, as functions of the margin t. A line here is a new named loss."""

import sympy as sp

from hdverify.models.symbols import t
from hdverify.symbolic.special_functions import pos

LOSSES: dict[str, sp.Expr] = {
    "logistic": sp.log(1 + sp.exp(-t)),
    "exponential": sp.exp(-t),
    "square": (1 - t) ** 2,
    "hinge": pos(1 - t),
    "squared-hinge": pos(1 - t) ** 2,
}
