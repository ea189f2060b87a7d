"""Theorem IV.1, Remark IV.2 and their proof."""

import math
from collections.abc import Iterator
from typing import Any

import hdverify as hv
from hdverify.properties.l1.notation import (
    CONFIDENCE,
    DEVIATION,
    DOWN,
    ENOUGH,
    EXCESS,
    LINE,
    LOSS,
    NOTATION,
    PROBABILITY,
    REMARK_SETTINGS,
    SIZES,
    UP,
    as_printed,
    formula,
    on_the_loss,
    remark_failure,
    remark_samples,
)  # fmt: skip
from hdverify.properties.l1.paper import L1

RANGES = {"c": [-1, 1], "c_perp": [0, 1], "r": [5, "inf"], "eps": [0, 0.5]}  # admissible r exceed 5
ADMISSIBLE = ["eps > 0", "r*(1 - 2*eps) > 2*sqrt(2*pi)"]
J = {"J": "1 - exp(-1/(2*r^2))"}
IN_THE_BALL, DISTANCE = "c^2 + c_perp^2 <= 1", "(1 - c)^2 + c_perp^2"
GROWTH = f"sqrt(2/pi)*r*J*({DISTANCE})"
MARGIN = {"X": "1 - c*r*abs(G) - c_perp*r*H"}
STRIP = "E[cases(r*abs(G) < 1, X, 0)]"
LAST_STEP: dict[str, Any] = {
    "where": RANGES | {"c": [0, 1]},
    "assume": [*ADMISSIBLE, "c > 0", "c_perp > 0", IN_THE_BALL, "r*(1 - c)*sqrt(2*pi)*J <= pi*eps"],
    "let": J,
    "source": "Remark IV.2.1, from the proof of Theorem IV.1",
    "kind": "step",
}

core = on_the_loss(
    "l1/thm-iv.1",
    f"{EXCESS} > eps",
    words="The deterministic core, with no $m$ and no probability: any $w$ in the unit ball that "
    rf"misses the bound of Remark IV.2.1 has an excess loss above $\varepsilon$. {NOTATION}:",
    where=RANGES,
    assume=[*ADMISSIBLE, IN_THE_BALL, f"{GROWTH} > eps"],
    let=LOSS | J,
    uses=["l1/step-iv.1-sign", "l1/step-iv.1-sharpened"],
    control="L(1/2, 0) - L(1, 0) > 5*sqrt(2/pi)*r*J*(1 - 1/2)^2",
    source="Theorem IV.1, its deterministic core",
    kind="result",
    note=r"The last hypothesis says that $\lVert a - w \rVert_2^2 = (1 - c)^2 + c_\perp^2$ exceeds "
    r"$\sqrt{\pi/2}\, \varepsilon/(rJ)$. Every admissible $r$ exceeds 5. This is the printed "
    "constant, where the printed proof gives twice as much: see l1/remark-iv.2-constant. The "
    "theorem itself also needs Theorem II.1, which is not proved here. l1/thm-iv.1-assembled joins "
    r"the two. The planted error asks for $5\varepsilon$ at $w = a/2$, near the tightest point, "
    r"where the excess loss is about $4\varepsilon$ for the largest $\varepsilon$ allowed.",
)

assembled = on_the_loss(
    "l1/thm-iv.1-assembled",
    f"{EXCESS} > 2*({DEVIATION}); {CONFIDENCE} == {PROBABILITY}",
    words=r"With $k \ge 1$ times the samples of Remark IV.2.1, any $w$ in the unit ball that "
    "misses the error bound has an excess loss above twice the bound of (IV.3), whose probability "
    "is the remark's:",
    where=RANGES | SIZES,
    assume=[*ADMISSIBLE, "t > 0", IN_THE_BALL, f"{GROWTH} > eps"],
    let=LOSS | J | ENOUGH,
    uses=[core],
    control=f"{EXCESS} > 1000*({DEVIATION})",
    source="Theorem IV.1, from (IV.3) and (IV.4)",
    note="By the corrected (IV.4), the minimiser's excess loss is not that large on the event of "
    "(IV.3). So Theorem IV.1, in the explicit form of Remark IV.2.1, holds if Theorem II.1 does.",
)


@hv.claim(
    "l1/remark-iv.2-library",
    r"The library's bound for the $\ell_{1,2}$-SVM has the error, sample size and probability that "
    "Remark IV.2.1 prints, and the hypotheses of Theorem IV.1.",
    paper=L1,
    source="Remark IV.2.1",
    over=REMARK_SETTINGS,
    examples=20,
    known=[
        {"d": 2, "R": 1.0, "r": 6.27, "eps": 0.1, "t": 1.0} | change
        for change in ({}, {"r": 6.26}, {"d": 1}, {"R": 0.99}, {"eps": 0.474, "r": 97.0, "t": 8.0})
    ],
)
def library_bound(
    run: hv.Run, d: int, R: float, r: float, eps: float, t: float
) -> Iterator[hv.Evidence]:
    root = math.sqrt(2 * math.pi)
    return as_printed(
        hv.l1l2_bound(d=d, radius=R, r=r, eps=eps, t=t),
        error=math.sqrt(math.pi / 2) * eps / (r * -math.expm1(-1 / (2 * r**2))),
        samples=remark_samples(d, R, r, eps, t),
        failure=remark_failure(d, R, r, t),
        admissible=d >= 2 and R >= 1 and eps < 1 / 2 and r > 2 * root / (1 - 2 * eps),
    )


printed_constant = formula(
    "l1/remark-iv.2-constant",
    f"{DISTANCE} <= sqrt(pi/2)*eps/(r*J)",
    words=r"The proof's bound on $1 - c$ gives the remark's bound on "
    r"$\lVert a - \hat{a} \rVert_2^2$:",
    expect="refuted",
    fault="misprint",
    affects=["Remark IV.2.1"],
    note=r"The remark gives the constant of the proof as $\sqrt{\pi/2}$, where the proof yields "
    r"$\sqrt{2\pi}$: it bounds $1 - c$ by the remark's right side, and "
    r"$\lVert a - \hat{a} \rVert_2^2$ by $2 (1 - c)$. No line of that proof is false, and "
    "Theorem IV.1 names no constant. The counterexample is to the inference, and not to the "
    "remark's bound, which survives: l1/thm-iv.1 gets its constant from a sharper estimate.",
    **LAST_STEP,
)

derived_constant = formula(
    "l1/remark-iv.2-constant-corrected",
    f"{DISTANCE} <= 2*(1 - c) <= sqrt(2*pi)*eps/(r*J)",
    words=r"The proof's bound on $1 - c$ gives the constant $\sqrt{2\pi}$:",
    control=f"{DISTANCE} <= 0.8*sqrt(2*pi)*eps/(r*J)",
    **LAST_STEP,
)

fixed_scale = formula(
    "l1/remark-iv.2-scale",
    "10 > 2*sqrt(2*pi)/(1 - 2*eps)",
    words=r"$r = 10$ is admissible for every $\varepsilon < 0.2$:",
    where={"eps": [0, 0.2]},
    control="8 > 2*sqrt(2*pi)/(1 - 2*eps)",
    source="Remark IV.2.2",
)

positive_cosine = on_the_loss(
    "l1/step-iv.1-sign",
    f"{EXCESS} > eps",
    words=r"An excess loss of at most $\varepsilon$ forces $c > 0$:",
    where=RANGES | {"c": DOWN},
    assume=ADMISSIBLE,
    uses=["l1/step-ii.2-case-1", "l1/eq-iii.15"],
    control=f"{EXCESS} > 3*eps",
    source="Proof of Theorem IV.1",
    kind="step",
)

linear_growth = on_the_loss(
    "l1/step-iv.1",
    f"pi*L(c, c_perp) >= pi*{STRIP} == pi*L(1, 0) + r*(1 - c)*sqrt(2*pi)*J",
    words=r"With $J$ the proof's $\int_0^{1/r} t e^{-t^2/2} dt$, the excess loss grows at least "
    "linearly in $1 - c$:",
    where={"c": LINE, "c_perp": UP, "r": UP},
    assume=["r > 0"],
    let=LOSS | MARGIN | J,
    source="Proof of Theorem IV.1",
    kind="step",
)

NEAR: dict[str, Any] = {
    "where": {"c": [0, 1], "c_perp": [0, 1], "r": [5, "inf"]},
    "source": "Proof of Theorem IV.1, sharpened",
    "kind": "extension",
}

band = on_the_loss(
    "l1/step-iv.1-band",
    f"L(c, c_perp) >= {STRIP} + B(X); B(X) >= B(-c_perp*(1 + r*H)) >= c_perp^2/6",
    words=r"A band beside the proof's strip $r \lvert G \rvert < 1$ adds a term in $c_\perp^2$:",
    let=LOSS | MARGIN | {"B(x)": "E[cases(H < 0 and 1 < r*abs(G) < 1 + c_perp, x, 0)]"},
    control="B(-c_perp*(1 + r*H)) >= c_perp^2/4",
    **NEAR,
)

quadratic_growth = on_the_loss(
    "l1/step-iv.1-sharpened",
    f"{EXCESS} >= {GROWTH}",
    words="The excess loss grows twice as fast in the squared distance as the proof shows:",
    let=LOSS | J,
    uses=[band, linear_growth],
    control=f"{EXCESS} >= 5*{GROWTH}",
    note="Every admissible $r$ exceeds 5.",
    **NEAR,
)
