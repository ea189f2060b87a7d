"""What Section V reads from its experiments."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.l1.duality import (
    ACCURACY,
    CERTIFIED,
    SIZES,
    data,
    feasible,
    solved,
    support,
)
from hdverify.properties.l1.paper import L1, SIGNAL, Floats, signal

TRIALS = 64
L1_SVM, L12_SVM = r"$\ell_1$-SVM", r"$\ell_{1,2}$-SVM"
GAIN = f"the mean gain of the {L12_SVM} on the same data"
CLASSIFIER = "The classifier is that of Section V, in $d = 1000$."
TALL = "The classifier is that of Section V, in $d = 1000$ (50 on the quick profile)."
SCALE_IN_FIGURE_3 = 1.0
OUR_SETTING = (
    f"The paper gives neither $r$ nor the law of $a$. We take $r = {SCALE_IN_FIGURE_3:g}$ and the "
    "five entries of Section V. Their places and signs do not affect the error's law."
)


def growing(m: int) -> float:
    """The r of Section V-B that depends on m."""
    return math.sqrt(m) / 30


def errors(run: hv.Run, estimator: str, m: int, r: float, trials: int = TRIALS) -> Floats:
    """Errors for the classifier of Section V. At one m, all estimators and r meet the same data."""
    r = 1 if estimator == "one-bit" else r  # see l1/one-bit-scale
    return run.simulate_sparse(SIGNAL, m=m, r=r, estimator=estimator, trials=trials).error


def errors_in_dimension(run: hv.Run, d: int, m: int, trials: int = TRIALS) -> Floats:
    return run.simulate_sparse(signal(d), m=m, r=SCALE_IN_FIGURE_3, trials=trials).error


def _gain(run: hv.Run, other: str, m: int, r: float, trials: int = TRIALS) -> hv.Estimate:
    """The mean error of another estimator less that of the l1,2-SVM, on the same data."""
    return hv.mean(errors(run, other, m, r, trials) - errors(run, "l1l2", m, r, trials))


@hv.claim(
    "l1/measured-error",
    r"The library's simulation takes $a = \tilde{a}/\lVert \tilde{a} \rVert_2$ and, unless it is "
    r"given another, $R = \lVert a \rVert_1$. For the solution $\hat{a}$ of (II.5), (IV.1) or "
    r"(V.1) it reports $\lVert a - \hat{a}/\lVert \hat{a} \rVert_2 \rVert_2$, the $c$ and $c'$ of "
    r"(III.14), and the $f_a(\hat{a})$ of (II.7). Checked on 3 data sets for each program and "
    "each kind of $R$, at $d = 40$, $m = 60$ and $r = 0.75$.",
    paper=L1,
    source="Section V",
    cases=[{"program": program} for program in ("(II.5)", "(IV.1)", "(V.1)")],
)
def measured_error(run: hv.Run, program: str) -> Iterator[hv.Evidence]:
    estimator, solver = {
        "(II.5)": ("l1", hv.solvers.l1_svm),
        "(IV.1)": ("l1l2", hv.solvers.l1l2_svm),
        "(V.1)": ("one-bit", hv.solvers.one_bit_cs),
    }[program]
    a_tilde = np.pad([1, -1, 0.5, -0.5, 0.3], (0, 35))
    a = a_tilde / np.linalg.norm(a_tilde)
    setting: dict[str, Any] = {"m": 60, "r": 0.75, "trials": 3, "pairing": "data"}
    drawn = run.sample(data, a=a, **setting)
    X, y = drawn["X"], drawn["y"]
    for given, R in ((None, np.abs(a).sum()), (3, 3)):
        reported = run.simulate_sparse(a_tilde, estimator=estimator, radius=given, **setting)
        w = solver(X, y, radius=R).weights.numpy()
        norm, c = np.linalg.norm(w, axis=1), w @ a
        loss = (1 - y * np.einsum("kid,kd->ki", X, w)).clip(0).mean(axis=1)
        yield hv.equal(reported.error, np.sqrt(2 - 2 * c / norm), "the error", error=ACCURACY)
        yield hv.equal(reported.c, c, "$c$", error=ACCURACY)
        yield hv.equal(reported.c_perp, np.sqrt(norm**2 - c**2), "$c'$", error=ACCURACY)
        yield hv.equal(reported.loss, loss, r"$f_a(\hat{a})$", error=ACCURACY)


@hv.claim(
    "l1/l2-constraint-helps",
    rf"For small $r$ the {L12_SVM} has a much lower mean error than the {L1_SVM}: lower by over "
    "0.05 at $m = 200$ with $r = 0.15$ and $0.3$, and at $m = 400$ with $r = 0.3$. " + CLASSIFIER,
    paper=L1,
    source="Section V-A",
    cases=[{"m": 200, "r": 0.15}, {"m": 200, "r": 0.3}, {"m": 400, "r": 0.3}],
    note="The values of $r$ and the margin of 0.05 are ours.",
)
def l2_constraint_helps(run: hv.Run, m: int, r: float) -> hv.Evidence:
    return hv.greater(_gain(run, "l1", m, r), 0.05, GAIN)


@hv.claim(
    "l1/eq-v.1",
    r"The library's 1-bit estimator maximises $\sum_i y_i \langle x_i, w \rangle$ subject to "
    rf"$\lVert w \rVert_1 \le R$ and $\lVert w \rVert_2 \le 1$. {CERTIFIED}",
    paper=L1,
    source="(V.1)",
    cases=SIZES,
)
def one_bit(run: hv.Run, d: int, m: int, r: float, R: float) -> Iterator[hv.Evidence]:
    Z, w, _ = solved(run, hv.solvers.one_bit_cs, d, m, r, R)
    yield from feasible(w, l1=R, l2=1)
    g, label = Z.mean(axis=1), "the mean margin, against the dual bound"
    yield hv.equal((g * w).sum(axis=1), support(g, l1=R, l2=1), label, error=ACCURACY)


@hv.claim(
    "l1/one-bit-scale",
    "The maximizer of (V.1) does not depend on $r$. Checked by its $c$ and $c'$, on 8 data sets "
    "with $d = 100$ and $m = 50$.",
    paper=L1,
    source="Section V-B",
    over={"r": hv.reals(0.001, 1000)},
    examples=10,
    known=[{"r": 0.5}],
    controls=[hv.Control(f"the same said of the {L12_SVM}", estimator="l1l2")],
)
def one_bit_scale(run: hv.Run, r: float, estimator: str = "one-bit") -> Iterator[hv.Evidence]:
    scaled, plain = (
        run.simulate_sparse(signal(100), m=50, r=scale, estimator=estimator, trials=8)
        for scale in (r, 1)
    )
    yield hv.equal(scaled.c, plain.c, "$c$, against that at $r = 1$", error=ACCURACY)
    yield hv.equal(scaled.c_perp, plain.c_perp, "$c'$, against that at $r = 1$", error=ACCURACY)


def _tall_errors(run: hv.Run, m: int, r: float, estimator: str = "l1") -> hv.Estimate:
    d = run.pick(quick=50, paper=1000)
    return hv.median(run.simulate_sparse(signal(d), m=m, r=r, estimator=estimator, trials=32).error)


@hv.claim(
    "l1/plateau",
    f"At $r = 0.75$ the error of the {L1_SVM} does not go to zero: its median is above 0.28 at "
    f"$m = 400$, $1600$ and $6400$. {TALL}",
    paper=L1,
    source="Section V-B",
    cases=[{"m": 400}, {"m": 1600}, {"m": 6400}],
    controls=[hv.Control(f"the same said of the {L12_SVM}", estimator="l1l2", at={"m": 1600})],
    note="The sizes and the level 0.28 are ours; new/sparse-plateau derives the limit. Theorem "
    "II.3 needs $r > 4.39$, so it does not apply here.",
)
def plateau(run: hv.Run, m: int, estimator: str = "l1") -> hv.Evidence:
    return hv.greater(_tall_errors(run, m, 0.75, estimator), 0.28, "the median error")


@hv.claim(
    "l1/growing-scale",
    rf"With $r = \sqrt{{m}}/30$ the plateau disappears: the median error of the {L1_SVM} at least "
    f"halves from $m = 400$ to $m = 1600$, and again by $m = 6400$. {TALL}",
    paper=L1,
    source="Section V-B",
    cases=[{"m": 400}, {"m": 1600}],
    controls=[hv.Control("$r = 0.75$ throughout", fixed=0.75, at={"m": 1600})],
    note="The sizes and the rate are ours.",
)
def growing_scale(run: hv.Run, m: int, fixed: float | None = None) -> hv.Evidence:
    before, after = (_tall_errors(run, size, fixed or growing(size)) for size in (m, 4 * m))
    label = "the median error at $4m$, against half of that at $m$"
    return hv.at_most(after, before.times(0.5), label)


@hv.claim(
    "l1/beats-l1",
    f"The {L12_SVM} has a lower mean error than the {L1_SVM}: at $r = 0.75$ for $m = 400$, and at "
    rf"$r = \sqrt{{m}}/30$ for $m = 100$, $200$ and $400$. {CLASSIFIER}",
    paper=L1,
    source="Section V-B",
    cases=[{"m": 400, "scale": "fixed"}, *({"m": m, "scale": "growing"} for m in (100, 200, 400))],
    controls=[hv.Control("lower by over 0.15", margin=0.15, at={"scale": "fixed"})],
    note="The paper reads this from its Figure 2, whose plot we did not have. Its text names no "
    "$m$, and does not claim this for every $m$, so the sizes are ours. At $r = 0.75$ the gain "
    "needs enough samples: see l1/level-with-l1.",
)
def beats_l1(run: hv.Run, m: int, scale: str, margin: float = 0) -> hv.Evidence:
    return hv.greater(_gain(run, "l1", m, growing(m) if scale == "growing" else 0.75), margin, GAIN)


@hv.claim(
    "l1/level-with-l1",
    f"At $r = 0.75$ and $m = 100$, the mean errors of the {L12_SVM} and the {L1_SVM} differ by "
    f"less than 0.03. {CLASSIFIER}",
    paper=L1,
    source="Section V-B",
    kind="extension",
    note=f"Both errors are near 0.5, and that of the {L1_SVM} is even the lower, by about 0.007. "
    "This bounds the range of l1/beats-l1, and contradicts nothing that the paper states.",
)
def level_with_l1(run: hv.Run) -> Iterator[hv.Evidence]:
    gain = _gain(run, "l1", 100, 0.75, trials=2 * TRIALS)
    yield hv.less(gain, 0.03, GAIN)
    yield hv.greater(gain, -0.03, GAIN)


@hv.claim(
    "l1/beats-one-bit",
    f"The {L12_SVM} has a lower mean error than 1-bit compressed sensing, at $r = 0.75$ and at "
    rf"$r = \sqrt{{m}}/30$, for $m = 200$ and $400$. {CLASSIFIER}",
    paper=L1,
    source="Section V-B",
    cases=[{"m": m, "scale": scale} for m in (200, 400) for scale in ("fixed", "growing")],
    controls=[hv.Control("lower by over 0.02", margin=0.02, at={"m": 200, "scale": "growing"})],
    note="The paper calls the gain slight, and its text names no $m$.",
)
def beats_one_bit(run: hv.Run, m: int, scale: str, margin: float = 0) -> hv.Evidence:
    r = growing(m) if scale == "growing" else 0.75
    return hv.greater(_gain(run, "one-bit", m, r), margin, GAIN)


@hv.claim(
    "l1/log-dimension",
    rf"With $m = m_i \log d$ for $m_i = 10$, $20$ and $40$, the error of the {L1_SVM} stays level "
    "in $d$: its mean at $d = 3000$ (1000 on the quick profile) is within a quarter of that at "
    "$d = 100$.",
    paper=L1,
    source="Section V-C",
    cases=[{"m_i": 10}, {"m_i": 20}, {"m_i": 40}],
    controls=[hv.Control("$m$ kept at its value for $d = 100$", grows=False, at={"m_i": 10})],
    note=OUR_SETTING + " The tolerance is ours too.",
)
def log_dimension(run: hv.Run, m_i: int, grows: bool = True) -> Iterator[hv.Evidence]:
    d = run.pick(quick=1000, paper=3000)
    small = errors_in_dimension(run, 100, round(m_i * math.log(100)))
    large = errors_in_dimension(run, d, round(m_i * math.log(d if grows else 100)))
    yield hv.less(hv.mean(large - 1.25 * small), 0, "the error less 5/4 of that at $d = 100$")
    yield hv.greater(hv.mean(large - 0.75 * small), 0, "the error less 3/4 of that at $d = 100$")
    yield hv.context(f"The mean error goes from {small.mean():.3f} to {large.mean():.3f}.")
