"""One margin of Kolleck and Vybíral's model, where x ~ N(0, r^2 Id) has the label sign(<x, a>).

`MARGIN` is y <x, w> in law, for weights w with the component `c` along a and the norm `c_perp`
across it. `HINGE` is its loss. Only the closed form of `hv.expected_hinge` is derived from them.
The sparse simulation draws whole vectors, so that it can test that form.
"""

import sympy as sp

from hdverify.models.losses import LOSSES
from hdverify.models.symbols import G, H, r, t

c = sp.Symbol("c", real=True)  # <a, w>, (III.14)
c_perp = sp.Symbol("c_perp", positive=True)  # the norm of the rest of w, which the paper calls c'

MARGIN = r * (c * sp.Abs(G) + c_perp * H)  # y <x, w>, by Lemma III.9
HINGE = LOSSES["hinge"].subs(t, MARGIN)
