"""The model of Kolleck and Vybíral: x ~ N(0, r^2 Id), with the label sign(<x, a>)."""

import sympy as sp

from hdverify.models.losses import LOSSES
from hdverify.models.symbols import G, H, r, t

c = sp.Symbol("c", real=True)  # <a, w>, (III.14)
c_perp = sp.Symbol("c_perp", positive=True)  # the norm of the rest of w, which the paper calls c'

MARGIN = r * (c * sp.Abs(G) + c_perp * H)  # y <x, w>, by Lemma III.9
HINGE = LOSSES["hinge"].subs(t, MARGIN)
