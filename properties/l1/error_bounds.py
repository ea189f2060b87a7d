"""Theorems II.3 and IV.1 by their deterministic cores, and the steps of their proofs.

Theorem II.1 and (II.8) make the excess loss of the minimiser at most eps. What remains is that
every w with so small an excess loss meets the bound. Both bounds grow with eps, and a smaller eps
is admissible whenever a larger one is, so each w is tried with its own excess loss as eps.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

import hdverify as hv
from hdverify.properties.l1.expected_loss import ROUNDING, excess
from hdverify.properties.l1.paper import L1
from hdverify.properties.l1.slack import THEOREMS, Theorem, fits

ANGLES, SCALES = hv.reals(1e-4, 3.14), hv.reals(4.4, 10_000)
CORE = (
    r"The search runs over the length of $w$ and its angle to $a$, with $\varepsilon$ the excess "
    "loss of $w$. Every hypothesis on $r$ and $\\varepsilon$ holds at the points searched."
)


def _parts(length: float, angle: float) -> tuple[float, float]:
    return length * math.cos(angle), length * math.sin(angle)


def _bound(theorem: Theorem, c: float, c_perp: float, r: float) -> hv.SparseBound:
    return theorem.bound(r, max(excess(c, c_perp, r), ROUNDING))


def _core(
    run: hv.Run, theorem: Theorem, c: float, c_perp: float, r: float
) -> Iterator[hv.Evidence]:
    """The bound at this w, and at the closest call among simulated minimisers."""
    bound = _bound(theorem, c, c_perp, r).error
    if bound >= theorem.trivial:
        yield hv.says_nothing(f"The bound is {bound:.3g}; no error exceeds {theorem.trivial:g}.")
    else:
        yield hv.at_most(theorem.error(c, c_perp), bound, "the error", error=ROUNDING)
    found = fits(run, theorem, m=400, r=10)
    minimisers = np.column_stack([found.c, found.c_perp])[found.solved]
    bounds = [(w, _bound(theorem, w[0], w[1], 10)) for w in minimisers]
    pairs = [(theorem.error(*w), b.error) for w, b in bounds if b.admissible]
    if not (pairs and found.solved.all()):
        yield hv.undecided(f"{(~found.solved).sum()} fits unsolved, and {len(pairs)} admissible.")
        return
    closest = max(pairs, key=lambda pair: pair[0] / pair[1])
    label = f"the closest of {len(pairs)} simulated minimizers with an admissible excess loss"
    yield hv.at_most(*closest, label, error=ROUNDING)


def _admissible(theorem: Theorem) -> Any:
    return lambda length, angle, r: _bound(theorem, *_parts(length, angle), r).admissible


@hv.claim(
    "l1/thm-ii.3",
    r"Let $0 < \varepsilon < 0.18$ and $r > \sqrt{2\pi}/(0.57 - \pi\varepsilon)$. If "
    r"$\mathbb{E}(f_a(w) - f_a(a)) \le \varepsilon$, then $u = w/\lVert w \rVert_2$ has "
    r"$\lVert a - u \rVert_2 / \langle a, u \rangle "
    r"\le 2 e^{1/2} (\pi\varepsilon + \sqrt{2\pi}/r)$.",
    paper=L1,
    source="Theorem II.3 and Remark II.4.2",
    kind="result",
    over={"length": hv.reals(1e-4, 100), "angle": ANGLES, "r": SCALES},
    assume=_admissible(THEOREMS["II.3"]),
    known=[{"length": 0.00125, "angle": 0.23, "r": 4000.0}],
    note=CORE,
)
def l1_error(run: hv.Run, length: float, angle: float, r: float) -> Iterator[hv.Evidence]:
    return _core(run, THEOREMS["II.3"], *_parts(length, angle), r)


@hv.claim(
    "l1/thm-iv.1",
    r"Let $0 < \varepsilon < 1/2$ and $r > 2\sqrt{2\pi}/(1 - 2\varepsilon)$. If "
    r"$\lVert w \rVert_2 \le 1$ and $\mathbb{E}(f_a(w) - f_a(a)) \le \varepsilon$, then "
    r"$\lVert a - w \rVert_2^2 \le \sqrt{\pi/2}\, \varepsilon / (r (1 - e^{-1/(2r^2)}))$.",
    paper=L1,
    source="Theorem IV.1 and Remark IV.2.1",
    kind="result",
    over={"length": hv.reals(0, 1), "angle": ANGLES, "r": SCALES},
    assume=_admissible(THEOREMS["IV.1"]),
    known=[{"length": 0.5, "angle": 1e-4, "r": 6.0}],
    note=CORE + " The printed constant holds, although the proof gives twice as much: see "
    "l1/remark-iv.2-constant. The bound exceeds the trivial 4 once $r \\varepsilon > 1.6$.",
)
def l1l2_error(run: hv.Run, length: float, angle: float, r: float) -> Iterator[hv.Evidence]:
    return _core(run, THEOREMS["IV.1"], *_parts(length, angle), r)


@hv.claim(
    "l1/step-ii.3-cases",
    r"For admissible $r$ and $\varepsilon$, an excess loss of at most $\varepsilon$ forces "
    "$c > 1/r$.",
    paper=L1,
    source="Proof of Theorem II.3, cases 1 and 2",
    kind="step",
    over={"length": hv.reals(1e-4, 100), "angle": ANGLES, "r": SCALES},
    assume=_admissible(THEOREMS["II.3"]),
    known=[{"length": 2.2e-4, "angle": 1e-4, "r": 10_000.0}],
)
def first_two_cases(run: hv.Run, length: float, angle: float, r: float) -> hv.Evidence:
    return hv.greater(length * math.cos(angle), 1 / r, error=1e-12)


@hv.claim(
    "l1/constant-0.57",
    r"$g(z) = \int_0^{1/z} (1 - zt) e^{-t^2/2} dt$ has the derivative "
    r"$-\int_0^{1/z} t e^{-t^2/2} dt < 0$ for $z > 0$, and $\sqrt{\pi/2}\, g(1) \ge 0.57$.",
    paper=L1,
    source="Proof of Theorem II.3, case 2",
    kind="step",
    expect="proved",
)
def constant(run: hv.Run) -> Iterator[hv.Evidence]:
    t, z = sp.symbols("t z", positive=True)
    g = sp.integrate((1 - z * t) * sp.exp(-(t**2) / 2), (t, 0, 1 / z))
    slope = -sp.integrate(t * sp.exp(-(t**2) / 2), (t, 0, 1 / z))
    yield hv.identical(g.diff(z), slope, "the derivative")
    yield hv.decide(f"{slope} < 0", where={"z": [0, "inf"]}, assume=["z > 0"])
    yield hv.decide(f"sqrt(pi/2)*({g.subs(z, 1)}) >= 0.57")


direction_error = hv.formula(
    "l1/eq-ii.13",
    "sqrt(1 - c)*sqrt(1 + c)/c >= 1/2 * sqrt(2 - 2*c)/c",
    where={"c": [0, 1]},
    assume=["c > 0"],
    paper=L1,
    source="(II.13)",
    kind="step",
    note=r"Neither side of (II.13) depends on the length of $\hat{a}$, so take it to be 1. Then "
    r"the left side is $c'/c$, and the last root is $\lVert a - \hat{a} \rVert_2$. The factor 1/2 "
    r"could be $1/\sqrt{2}$.",
)


@hv.claim(
    "l1/step-iv.1",
    r"For $\lVert w \rVert_2 \le 1$ and $c > 0$, $\pi \mathbb{E}(f_a(w) - f_a(a)) \ge "
    r"r (1 - c) \sqrt{2\pi} \int_0^{1/r} t e^{-t^2/2} dt$, and "
    r"$1 - c \ge \lVert a - w \rVert_2^2 / 2$.",
    paper=L1,
    source="Proof of Theorem IV.1",
    kind="step",
    over={"length": hv.reals(0.01, 1), "angle": hv.reals(0, 1.57), "r": hv.reals(0.05, 1000)},
    known=[{"length": 0.5, "angle": 1.0, "r": 0.1}],
)
def linear_growth(run: hv.Run, length: float, angle: float, r: float) -> Iterator[hv.Evidence]:
    c, c_perp = _parts(length, angle)
    bound = r * (1 - c) * math.sqrt(2 * math.pi) * -np.expm1(-0.5 / r**2)
    yield hv.at_least(math.pi * excess(c, c_perp, r), bound, error=ROUNDING)
    yield hv.at_least(1 - c, ((1 - c) ** 2 + c_perp**2) / 2, error=ROUNDING)
