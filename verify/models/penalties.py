"""Penalties, as functions of one weight u = sqrt(p) w_j. Their mean over j enters the objective."""

import sympy as sp

from hdverify.models.symbols import lasso, ridge, u

ELASTIC_NET = ridge * u**2 / 2 + lasso * sp.Abs(u)

PENALTIES: dict[str, sp.Expr] = {"ridge": ELASTIC_NET.subs(lasso, 0), "elastic-net": ELASTIC_NET}
