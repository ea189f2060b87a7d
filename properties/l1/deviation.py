"""Theorem II.1: the empirical loss is uniformly close to its mean."""

from collections.abc import Iterator
from math import exp, log, pi, sqrt

import hdverify as hv
from hdverify.properties.l1.paper import L1
from hdverify.properties.l1.suprema import SETTINGS, SIDES, SUP, TAILS, quantile, suprema


@hv.claim(
    "l1/thm-ii.1",
    rf"For $u > 0$, ${SUP} \le (8\sqrt{{8\pi}} + 18 r R \sqrt{{2 \log 2d}})/\sqrt{{m}} + u$ with "
    rf"probability at least $1 - {TAILS}$. Checked at five settings, for two values of $u$ that "
    "put this probability between 0.29 and 0.94.",
    paper=L1,
    source="Theorem II.1",
    kind="result",
    cases=[
        *SETTINGS,
        {"d": 2, "m": 1000, "r": 0.3, "R": 1.2},
        {"d": 1000, "m": 100, "r": 0.75, "R": 2},
    ],
    note="Every hypothesis holds in these runs, but the bound is tens of times the quantile that "
    "it bounds. They would catch a bound that is some 35 times too small, but no slip in a "
    "constant. The printed proof has a gap, which known results close: see "
    f"l1/step-iii.4-sup. {SIDES}",
)
def uniform_deviation(run: hv.Run, d: int, m: int, r: float, R: float) -> Iterator[hv.Evidence]:
    ends = suprema(run, d, m, r, R)
    for u in (k * max(1, r * R) / sqrt(m) for k in (10, 12.5)):
        bound = (8 * sqrt(8 * pi) + 18 * r * R * sqrt(2 * log(2 * d))) / sqrt(m) + u
        p = 1 - 8 * (exp(-m * u**2 / 32) + exp(-m * u**2 / (32 * r**2 * R**2)))
        reached = quantile(ends, p)
        yield hv.at_most(reached, bound, f"the supremum's {p:.2f} quantile, against the bound")
        yield hv.context(
            f"The bound is {bound / reached.high:.0f} to {bound / reached.low:.0f} times that "
            "quantile."
        )
