"""Remarks II.4 and IV.2: the explicit constants and probabilities."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp
from hypothesis import strategies as st

import hdverify as hv
from hdverify.properties.l1.paper import L1

PROBABILITY = "1 - 8*(exp(-{t}^2*r^2*R^2*log(2*d)/16) + exp(-{t}^2*log(2*d)/16))"
LAST_STEP: dict[str, Any] = {
    "where": {"r": [5, 100], "epsilon": [0.001, 0.5]},
    "let": {"J": "1 - exp(-1/(2*r^2))"},
    "paper": L1,
    "source": "Remark IV.2.1 and the proof of Theorem IV.1",
    "kind": "step",
}


@hv.claim(
    "l1/remark-ii.4-sparse",
    r"An $s$-sparse $a$ has $\lVert a \rVert_1^2 \le s \lVert a \rVert_2^2$.",
    paper=L1,
    source="Remark II.4.1",
    over={"a": st.lists(st.integers(-9, 9), min_size=1, max_size=20)},
    known=[{"a": [1, 0, -1]}],
)
def sparse_vectors(run: hv.Run, a: list[int]) -> hv.Evidence:
    s = sum(entry != 0 for entry in a)
    return hv.at_most(sum(map(abs, a)) ** 2, s * sum(entry**2 for entry in a))


@hv.claim(
    "l1/remark-ii.4-probability",
    r"The estimate of Remark II.4.2 holds with probability at least "
    r"$1 - 8 (e^{-r^2 R^2 \log(2d)/16} + e^{-\log(2d)/16})$. Taken for $2 \le d \le 10^{12}$.",
    paper=L1,
    source="Remark II.4.2",
    expect="vacuous",
    note=r"The last term alone is $8 (2d)^{-1/16}$, which is at least 1 up to $d = 2^{47}$, about "
    r"$1.4 \cdot 10^{14}$. The statement is true, but promises nothing below that. The parameter "
    "$t$ of Remark II.4.3 repairs it: $t = 8$ costs under twice the samples.",
)
def printed_probability(run: hv.Run) -> hv.Evidence:
    where = {"d": [2, 10**12], "r": [0, "inf"], "R": [1, "inf"]}
    negative = hv.decide(PROBABILITY.format(t=1) + " < 0", where=where)
    if negative.finding != "agrees":
        return hv.undecided(f"The probability is not known to be negative. {negative.summary}")
    example = hv.l1_bound(d=1000, radius=2, r=10, eps=0.1).probability
    summary = f"The probability is negative throughout; at d = 1000 it is {example:.2f}. "
    return replace(hv.says_nothing(summary + negative.summary), basis=negative.basis)


useful_probability = hv.formula(
    "l1/remark-ii.4-probability-corrected",
    PROBABILITY.format(t=8) + " >= 0.95",
    words="With $t = 8$, the probability of Remark II.4.3 is at least 0.95:",
    where={"d": [2, "inf"], "r": [4.39, "inf"], "R": [1, "inf"]},
    control=PROBABILITY.format(t=7.6) + " >= 0.95",
    paper=L1,
    source="Remark II.4.3",
    note="Every admissible $r$ exceeds 4.39.",
)


@hv.claim(
    "l1/remark-ii.4-samples",
    r"At $m = 4 \varepsilon^{-2} (8\sqrt{8\pi} + (18 + t) r R \sqrt{2 \log 2d})^2$ and "
    r"$u = t r R \sqrt{2 \log(2d)/m}$, Theorem II.1 bounds the deviation by $\varepsilon/2$, and "
    r"its exponents are $t^2 r^2 R^2 \log(2d)/16$ and $t^2 \log(2d)/16$.",
    paper=L1,
    source="Remark II.4.3 and the proof of Theorem II.3",
    kind="step",
    expect="proved",
    controls=[hv.Control("17 + t in place of 18 + t", base=17)],
)
def sample_size(run: hv.Run, base: int = 18) -> Iterator[hv.Evidence]:
    t, r, R, eps, L = sp.symbols("t r R epsilon L", positive=True)
    width = r * R * sp.sqrt(2 * L)
    root_m = 2 * (8 * sp.sqrt(8 * sp.pi) + (base + t) * width) / eps
    u = t * width / root_m
    deviation = (8 * sp.sqrt(8 * sp.pi) + 18 * width) / root_m + u
    yield hv.identical(deviation, eps / 2, r"the deviation, with $L = \log 2d$")
    yield hv.identical((root_m * u) ** 2 / 32, t**2 * r**2 * R**2 * L / 16, "the first exponent")
    yield hv.identical((root_m * u / (r * R)) ** 2 / 32, t**2 * L / 16, "the second exponent")


printed_constant = hv.formula(
    "l1/remark-iv.2-constant",
    "2*pi*epsilon/(r*sqrt(2*pi)*J) <= sqrt(pi/2)*epsilon/(r*J)",
    words="The bound that the proof yields is at most the printed one:",
    expect="refuted",
    note=r"The proof ends with $\pi\varepsilon \ge r \sqrt{2\pi} J (1 - c)$ and "
    r"$1 - c \ge \lVert a - \hat{a} \rVert_2^2/2$, which bound the squared distance by "
    r"the left side. Its constant is $\sqrt{2\pi}$, twice the printed $\sqrt{\pi/2}$. "
    "Theorem IV.1 leaves the constant open, and the search of l1/thm-iv.1 finds no "
    "counterexample to the printed one.",
    **LAST_STEP,
)

derived_constant = hv.formula(
    "l1/remark-iv.2-constant-corrected",
    "2*pi*epsilon/(r*sqrt(2*pi)*J) == sqrt(2*pi)*epsilon/(r*J)",
    words=r"The bound that the proof yields has the constant $\sqrt{2\pi}$:",
    **LAST_STEP,
)

fixed_scale = hv.formula(
    "l1/remark-iv.2-scale",
    "10 > 2*sqrt(2*pi)/(1 - 2*epsilon)",
    where={"epsilon": [0, 0.2]},
    paper=L1,
    source="Remark IV.2.2",
    note=r"So $r = 10$ is admissible for every $\varepsilon < 0.2$, as the remark says.",
)
