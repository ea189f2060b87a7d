"""Lemmas III.7 to III.9: the joint law of two projections of a normal vector, in every dimension.

A moment generating function that is finite everywhere fixes a law. That of (<x, a>, <x, w>)
depends only on A = |a|^2, C = <a, w> and W = |w|^2, so each lemma is an identity in these.
"""

from typing import Any

import hdverify as hv
from hdverify.properties.l1.notation import LINE, UP
from hdverify.properties.l1.paper import L1

FIXES = "That a moment generating function fixes a law is standard, and is not proved here."
ARGUMENTS = {"s": LINE, "t": LINE, "r": UP}
LEMMA: dict[str, Any] = {
    "let": {"M(s, t, A, C, W)": "exp(r^2*(s^2*A + 2*s*t*C + t^2*W)/2)"},
    "expect": "proved",
    "paper": L1,
}

two_stability = hv.formula(
    "l1/lemma-iii.7",
    "M(s, t, 0, 0, 0) == 1;"
    "M(s, t, A, C, W)*E[exp(s*r*G*a_j + t*r*G*w_j)]"
    " == M(s, t, A + a_j^2, C + a_j*w_j, W + w_j^2)",
    words="The start and the step of an induction on $d$, for the moment generating function $M$ "
    r"of $(\langle x, a \rangle, \langle x, w \rangle)$. Here $A = \lVert a \rVert_2^2$, "
    r"$C = \langle a, w \rangle$ and $W = \lVert w \rVert_2^2$. The step adds a coordinate $rG$ to "
    "$x$, and the entries $a_j$ and $w_j$ to the two vectors:",
    where={**ARGUMENTS, "A": UP, "C": LINE, "W": UP, "a_j": LINE, "w_j": LINE},
    normal=["G"],
    source="Lemma III.7, its algebra",
    note="$M$ is the function of a centred normal pair with the variances $r^2 A$ and $r^2 W$ and "
    f"the covariance $r^2 C$, which is the lemma. {FIXES}",
    **LEMMA,
)

independence = hv.formula(
    "l1/lemma-iii.8",
    "M(s, t, A, 0, B) == E[exp(s*r*sqrt(A)*G + t*r*sqrt(B)*H)]",
    words=r"For $\langle a, b \rangle = 0$, the moment generating function of "
    r"$(\langle x, a \rangle, \langle x, b \rangle)$ is that of two independent normals. It is the "
    r"$M$ of l1/lemma-iii.7, with $A = \lVert a \rVert_2^2$ and $B = \lVert b \rVert_2^2$:",
    where={**ARGUMENTS, "A": UP, "B": UP},
    normal=["G", "H"],
    source="Lemma III.8, its algebra",
    note=f"The paper quotes the lemma from its reference 14, for $r = 1$. {FIXES}",
    **LEMMA,
)

decomposition = hv.formula(
    "l1/lemma-iii.9",
    "M(s - c*t, t, 1, c, W) == E[exp(s*r*G + t*sqrt(W - c^2)*r*H)]",
    words=r"For $c = \langle a, w \rangle$ and $W = \lVert w \rVert_2^2$, the moment generating "
    r"function of $(\langle x, a \rangle, \langle x, w \rangle - c \langle x, a \rangle)$ is that "
    r"of $(rG, c' r H)$, with $c' = \sqrt{W - c^2}$. It comes from the $M$ of l1/lemma-iii.7:",
    where={**ARGUMENTS, "c": LINE, "W": UP},
    assume=["c^2 <= W"],
    normal=["G", "H"],
    source="Lemma III.9, its algebra",
    note="The lemma's $Z$ is $rH$. The hypothesis is Remark III.10, which is the Cauchy-Schwarz "
    f"inequality. {FIXES}",
    **LEMMA,
)
