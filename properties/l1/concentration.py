"""Theorem II.1 and the lemmas of Section III-A on the supremum of |f_a - E f_a| over K."""

import math
from collections.abc import Iterator

import numpy as np

import hdverify as hv
from hdverify.properties.l1.maxima import expected_maximum
from hdverify.properties.l1.paper import L1
from hdverify.properties.l1.suprema import SIDES, mean, suprema, tail

SUP = r"\sup_{w \in K} \lvert f_a(w) - \mathbb{E} f_a(w) \rvert"
SIGNED_SUP = (
    r"\sup_{w \in K} \lvert \frac1m \sum_i \varepsilon_i [1 - y_i \langle x_i, w \rangle]_+ \rvert"
)
TAILS = r"8 (e^{-m u^2/32} + e^{-m u^2/(32 r^2 R^2)})"
FEW = {"d": 2, "m": 4, "r": 5, "R": 1.2}
PLANE = [FEW, {"d": 2, "m": 30, "r": 0.75, "R": 1.2}]
SPACE = {"d": 50, "m": 100, "r": 0.25, "R": 2}
TRIALS = 400


@hv.claim(
    "l1/thm-ii.1",
    rf"For $u > 0$, ${SUP} \le (8\sqrt{{8\pi}} + 18 r R \sqrt{{2 \log 2d}})/\sqrt{{m}} + u$ with "
    rf"probability at least $1 - {TAILS}$.",
    paper=L1,
    source="Theorem II.1",
    kind="result",
    over={
        "d": hv.integers(2, 12),
        "m": hv.integers(10, 3000),
        "r": hv.reals(0.1, 1.5),
        "R": hv.reals(1, 2),
        "k": hv.reals(9, 14),
    },
    examples=8,
    known=[{"d": 2, "m": 100, "r": 1.5, "R": 2.0, "k": 12.0}],
    controls=[hv.Control("the bound divided by 60", divisor=60)],
    note=r"The search takes $u = k \max(1, rR)/\sqrt{m}$: below $k = 8.1$ the probability is "
    f"negative. Every hypothesis holds in these runs. {SIDES}",
)
def uniform_deviation(
    run: hv.Run, d: int, m: int, r: float, R: float, k: float, divisor: float = 1
) -> Iterator[hv.Evidence]:
    bound = hv.deviation_bound(d=d, radius=R, r=r, m=m, u=k * max(1, r * R) / math.sqrt(m))
    ends = suprema(run, d, m, r, R, trials=100)
    failure = tail(ends, bound.error / divisor)
    yield hv.at_most(failure, 1 - bound.probability, "P(the bound fails)", tolerance=0.1)
    low, high = np.median(ends, axis=1)
    yield hv.context(
        f"The bound is {bound.error:.3g}: from {bound.error / high:.3g} to "
        f"{bound.error / low:.3g} times the median supremum."
    )


@hv.claim(
    "l1/lemma-iii.3",
    rf"$\mu = \mathbb{{E}} {SUP} \le 2\, \mathbb{{E}} {SIGNED_SUP}$.",
    paper=L1,
    source="Lemma III.3",
    cases=[*PLANE, SPACE],
    note=SIDES,
)
def symmetrisation(run: hv.Run, d: int, m: int, r: float, R: float) -> hv.Evidence:
    mu = mean(suprema(run, d, m, r, R, trials=TRIALS))
    signed = suprema(run, d, m, r, R, trials=TRIALS, symmetrised=True)
    return hv.at_most(mu, mean(signed, times=2))


@hv.claim(
    "l1/lemma-iii.4",
    rf"$\mu = \mathbb{{E}} {SUP} \le (4\sqrt{{8\pi}} + 8 r R \sqrt{{2 \log 2d}})/\sqrt{{m}}$.",
    paper=L1,
    source="Lemma III.4",
    cases=[*PLANE, SPACE],
    note=SIDES,
)
def mean_deviation(run: hv.Run, d: int, m: int, r: float, R: float) -> hv.Evidence:
    bound = (4 * math.sqrt(8 * math.pi) + 8 * r * R * math.sqrt(2 * math.log(2 * d))) / math.sqrt(m)
    return hv.at_most(mean(suprema(run, d, m, r, R, trials=TRIALS)), bound)


@hv.claim(
    "l1/lemma-iii.5",
    rf"For $t > 0$, $P({SUP} \ge 2\mu + t) \le 4 P({SIGNED_SUP} \ge t/2)$.",
    paper=L1,
    source="Lemma III.5",
    cases=[FEW | {"t": t} for t in (0.01, 12)] + [PLANE[1] | {"t": 1.2}],
    note="The lemma is loose: where its right side is below 1, the event on the left is too rare "
    f"to observe. So an error in it is caught only at small $t$. {SIDES}",
)
def deviation_inequality(run: hv.Run, d: int, m: int, r: float, R: float, t: float) -> hv.Evidence:
    ends = suprema(run, d, m, r, R, trials=TRIALS)
    signed = suprema(run, d, m, r, R, trials=TRIALS, symmetrised=True)
    mu, bound = mean(ends), tail(signed, t / 2, times=4)
    if bound.low >= 1:
        return hv.says_nothing(f"The right side is {bound.value:.3g}, which is above 1.")
    return hv.at_most(tail(ends, 2 * mu.low + t, 2 * mu.high + t), bound)


@hv.claim(
    "l1/lemma-iii.6",
    rf"For $u > 0$, $P({SUP} \ge 2\mu + 2\tilde\mu + u) \le {TAILS}$.",
    paper=L1,
    source="Lemma III.6",
    cases=[FEW | {"u": 35}, PLANE[1] | {"u": 2.2}, SPACE | {"u": 1.1}],
    controls=[hv.Control("the level divided by 20", divisor=20, at=FEW)],
    note="Two steps of its proof need repair, and l1/lemma-iii.6-sharpened avoids both. " + SIDES,
)
def tail_of_deviation(
    run: hv.Run, d: int, m: int, r: float, R: float, u: float, divisor: float = 1
) -> hv.Evidence:
    ends = suprema(run, d, m, r, R, trials=TRIALS)
    mu, mu_tilde = mean(ends), r * R * expected_maximum(d) / math.sqrt(m)
    levels = [(2 * end + 2 * mu_tilde + u) / divisor for end in (mu.low, mu.high)]
    bound = 8 * (math.exp(-m * u**2 / 32) + math.exp(-m * u**2 / (32 * r**2 * R**2)))
    return hv.at_most(tail(ends, *levels), bound)


@hv.claim(
    "l1/lemma-iii.6-sharpened",
    rf"For $u > 0$, $P({SUP} \ge \mu + u) \le e^{{-m u^2/(2 r^2 R^2)}}$.",
    paper=L1,
    source="Lemma III.6",
    kind="extension",
    cases=[FEW | {"u": 1.5}, FEW | {"u": 5}, PLANE[1] | {"u": 0.25}],
    controls=[hv.Control("30 times the exponent", rate=15, at={"u": 1.5})],
    note=r"Each $y_i x_i$ has the law of $r(\lvert G \rvert a + H)$, with $H$ standard normal "
    r"and orthogonal to $a$. So the supremum is an $rR/\sqrt{m}$-Lipschitz function of standard "
    "normals, and Gaussian concentration gives this bound. It implies Lemma III.6 as printed, "
    "without Lemma III.1 or III.5.",
)
def gaussian_concentration(
    run: hv.Run, d: int, m: int, r: float, R: float, u: float, rate: float = 0.5
) -> hv.Evidence:
    ends = suprema(run, d, m, r, R, trials=TRIALS)
    mu = mean(ends)
    return hv.at_most(tail(ends, mu.low + u, mu.high + u), math.exp(-rate * m * (u / (r * R)) ** 2))
