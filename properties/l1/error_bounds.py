"""The bound of Theorem II.1 in the library, and Theorems II.2 and II.3."""

import math
from collections.abc import Iterator

import hdverify as hv
from hdverify.properties.l1.notation import (
    ADMISSIBLE,
    BOUND,
    CONFIDENCE,
    COSINE,
    DEVIATION,
    DOWN,
    ENOUGH,
    EXCESS,
    INTEGRAL,
    LOSS,
    NOTATION,
    PROBABILITY,
    RANGES,
    SAMPLES,
    SETTINGS,
    SIZES,
    UP,
    as_printed,
    formula,
    on_the_loss,
)  # fmt: skip
from hdverify.properties.l1.paper import L1


@hv.claim(
    "l1/thm-ii.1-library",
    "The library's deviation bound and its probability are those that Theorem II.1 prints.",
    paper=L1,
    source="Theorem II.1",
    over=SETTINGS | {"m": hv.integers(1, 10**4), "u": hv.reals(0.01, 10)},
    examples=20,
    known=[{"d": 50, "R": R, "r": 1.5, "m": 100, "u": 1.2} for R in (0.99, 1.0, 2.0)],
)
def library_deviation(
    run: hv.Run, d: int, R: float, r: float, m: int, u: float
) -> Iterator[hv.Evidence]:
    mean = (8 * math.sqrt(8 * math.pi) + 18 * r * R * math.sqrt(2 * math.log(2 * d))) / math.sqrt(m)
    return as_printed(
        hv.deviation_bound(d=d, radius=R, r=r, m=m, u=u),
        error=mean + u,
        samples=m,
        failure=8 * (math.exp(-m * u**2 / 32) + math.exp(-m * u**2 / (32 * r**2 * R**2))),
        admissible=R >= 1,
    )


lower_bounds = on_the_loss(
    "l1/thm-ii.2",
    "pi*(L(c_1, c_perp) - L(1, 0)) >= pi/2 + c_perp*r*sqrt(pi/2) - sqrt(2*pi)/r;"
    "pi*(L(c_2, c_perp) - L(1, 0))"
    " >= sqrt(pi/2)*g(c_2*r) + c_perp/c_2*exp(-1/(2*c_2^2*r^2)) - sqrt(2*pi)/r",
    words=r"The excess loss has one lower bound at $c = c_1 \le 0$, and another at $c = c_2 > 0$. "
    f"{NOTATION}:",
    where={"c_1": DOWN, "c_2": UP, "c_perp": UP, "r": UP},
    assume=["c_2 > 0", "c_perp > 0", "r > 0"],
    let=LOSS | INTEGRAL,
    uses=["l1/step-ii.2-case-1", "l1/step-ii.2-case-2", "l1/eq-iii.15"],
    control="pi*(L(c_1, c_perp) - L(1, 0)) >= pi/2 + 1.01*c_perp*r*sqrt(pi/2) - sqrt(2*pi)/r",
    source="Theorem II.2",
    kind="result",
    note=r"$L(1, 0)$ is $\mathbb{E} f_a(a)$. The proof is about $L$: that this is the expected "
    "loss is l1/lemma-iii.11, which is simulated.",
)

core = on_the_loss(
    "l1/thm-ii.3",
    f"{EXCESS} > eps",
    words="The deterministic core, with no $m$ and no probability: any $w$ that misses the bound "
    rf"of Remark II.4.2 has an excess loss above $\varepsilon$. {NOTATION}:",
    where=RANGES,
    assume=[*ADMISSIBLE, f"sqrt(2 - 2*rho) > {BOUND}*rho"],
    let=LOSS | COSINE,
    uses=["l1/step-ii.3-cases", "l1/step-ii.3-last"],
    control="L(c, 0) - L(1, 0) > eps",
    source="Theorem II.3, its deterministic core",
    kind="result",
    note=r"For $v = w/\lVert w \rVert_2$, $\langle a, v \rangle$ is $\rho$ and "
    r"$\lVert a - v \rVert_2$ is $\sqrt{2 - 2\rho}$. A $w$ with $\rho \le 0$ counts as missing "
    "the bound, and l1/step-ii.3-cases covers $w = 0$. The theorem itself also needs Theorem "
    "II.1, which is not proved here. l1/thm-ii.3-assembled joins the two. The planted error "
    "ignores the part of $w$ across $a$.",
)

assembled = on_the_loss(
    "l1/thm-ii.3-assembled",
    f"{EXCESS} > 2*({DEVIATION}); {CONFIDENCE} == {PROBABILITY}",
    words=r"With $k \ge 1$ times the samples of Remark II.4.3, any $w$ that misses the error bound "
    "has an excess loss above twice the bound of Theorem II.1, whose probability is the remark's:",
    where=RANGES | SIZES,
    assume=[*ADMISSIBLE, "t > 0", f"sqrt(2 - 2*rho) > {BOUND}*rho"],
    let=LOSS | COSINE | ENOUGH,
    uses=[core],
    control=f"{EXCESS} > 1000*({DEVIATION})",
    source="Theorem II.3, from Theorem II.1 and (II.8)",
    note="By (II.8), the minimiser's excess loss is not that large on the event of Theorem II.1. "
    "So Theorem II.3, in the explicit form of Remark II.4, holds if Theorem II.1 does.",
)

constants = formula(
    "l1/thm-ii.3-constants",
    f"20000*r^2*R^2*log(d)/eps^2 >= {SAMPLES}; {BOUND} <= 11*(eps + 1/r);"
    f"{PROBABILITY} >= 1 - d^(-4)",
    words="The explicit form gives Theorem II.3 with $C = 20000$, $C' = 11$, $C'' = 4$ and "
    r"$\gamma = 1$:",
    where={"d": [2, "inf"], "R": [1, "inf"], "r": [4.39, "inf"], "eps": [0, 0.5]},
    assume=["eps > 0"],
    let={"t": "8"},
    control=f"15000*r^2*R^2*log(d)/eps^2 >= {SAMPLES}",
    source="Theorem II.3, its constants",
    note="Every admissible $r$ exceeds 4.39. The same $C$, $C''$ and $\\gamma$ serve Theorem IV.1.",
)
