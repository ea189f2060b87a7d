"""Lemmas III.7 to III.9: the joint law of two projections of a normal vector, in every dimension.

A moment generating function that is finite everywhere fixes a law. That of (<x, a>, <x, w>)
depends only on A = |a|^2, C = <a, w> and W = |w|^2, so each lemma is an identity in these.
"""

from typing import Any

import hdverify as hv
from hdverify.properties.l1.paper import L1

REAL, SIZE = ["-inf", "inf"], [0, "inf"]
ARGUMENTS = {"s": REAL, "t": REAL, "r": SIZE}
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
    words=r"The pair $(\langle x, a \rangle, \langle x, w \rangle)$ is centred normal, with "
    r"variances $r^2 A$ and $r^2 W$ and covariance $r^2 C$, for $A = \lVert a \rVert_2^2$, "
    r"$W = \lVert w \rVert_2^2$ and $C = \langle a, w \rangle$. What is proved is the start and "
    "the step of an induction on $d$, for that law's moment generating function $M$. The step adds "
    "an independent coordinate $rG$, at which the two vectors have the entries $a_j$ and $w_j$:",
    where={**ARGUMENTS, "A": SIZE, "C": REAL, "W": SIZE, "a_j": REAL, "w_j": REAL},
    normal=["G"],
    source="Lemma III.7",
    **LEMMA,
)

independence = hv.formula(
    "l1/lemma-iii.8",
    "M(s, t, A, 0, B) == E[exp(s*r*sqrt(A)*G + t*r*sqrt(B)*H)]",
    words=r"If $\langle a, b \rangle = 0$, then $\langle x, a \rangle$ and $\langle x, b \rangle$ "
    "are independent. What is proved is that their moment generating function, the $M$ of "
    r"l1/lemma-iii.7 with $A = \lVert a \rVert_2^2$ and $B = \lVert b \rVert_2^2$, is that of two "
    "independent normals:",
    where={**ARGUMENTS, "A": SIZE, "B": SIZE},
    normal=["G", "H"],
    source="Lemma III.8",
    note="The paper quotes this from its reference 14, for $r = 1$.",
    **LEMMA,
)

decomposition = hv.formula(
    "l1/lemma-iii.9",
    "M(s - c*t, t, 1, c, W) == E[exp(s*r*G + t*sqrt(W - c^2)*r*H)]",
    words=r"$\langle x, w \rangle = c \langle x, a \rangle + c' Z$, with $Z \sim N(0, r^2)$ "
    r"independent of $\langle x, a \rangle$, $c = \langle a, w \rangle$, $c' = \sqrt{W - c^2}$ and "
    r"$W = \lVert w \rVert_2^2$. What is proved is that the moment generating function of "
    r"$\langle x, a \rangle$ and $\langle x, w \rangle - c \langle x, a \rangle$, by the $M$ of "
    "l1/lemma-iii.7, is that of $rG$ and $c' r H$:",
    where={**ARGUMENTS, "c": REAL, "W": SIZE},
    assume=["c^2 <= W"],
    normal=["G", "H"],
    source="Lemma III.9",
    note="The hypothesis is Remark III.10, which is the Cauchy-Schwarz inequality.",
    **LEMMA,
)
