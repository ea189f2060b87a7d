"""What Section V reads from its experiments."""

import math
from collections.abc import Iterator

import hdverify as hv
from hdverify.properties.l1.paper import L1, SIGNAL, Floats, signal

TRIALS = 64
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


def _gain(run: hv.Run, other: str, m: int, r: float, margin: float) -> hv.Evidence:
    gains = errors(run, other, m, r) - errors(run, "l1l2", m, r)
    return hv.greater(hv.mean(gains), margin, "the mean gain on the same data")


@hv.claim(
    "l1/l2-constraint-helps",
    "For small $r$ the l1,2-SVM has a much lower mean error than the l1-SVM: lower by over 0.05.",
    paper=L1,
    source="Section V-A",
    cases=[{"m": 200, "r": 0.15}, {"m": 200, "r": 0.3}, {"m": 400, "r": 0.3}],
    note="The margin of 0.05 is ours.",
)
def l2_constraint_helps(run: hv.Run, m: int, r: float) -> hv.Evidence:
    return _gain(run, "l1", m, r, margin=0.05)


@hv.claim(
    "l1/beats-l1",
    r"The l1,2-SVM has a lower mean error than the l1-SVM, at $r = 0.75$ and $r = \sqrt{m}/30$.",
    paper=L1,
    source="Section V-B",
    cases=[{"m": 400, "r": 0.75}, {"m": 200, "r": growing(200)}],
    controls=[hv.Control("lower by over 0.15", margin=0.15, at={"m": 400})],
    note="At $r = 0.75$ the gain is clear at $m = 400$, but small at $m = 200$: see Figure 2.",
)
def beats_l1(run: hv.Run, m: int, r: float, margin: float = 0) -> hv.Evidence:
    return _gain(run, "l1", m, r, margin)


@hv.claim(
    "l1/beats-one-bit",
    "The l1,2-SVM has a lower mean error than 1-bit compressed sensing, at $r = 0.75$ and "
    r"$r = \sqrt{m}/30$.",
    paper=L1,
    source="Section V-B",
    cases=[{"m": m, "r": r} for m in (200, 400) for r in (0.75, growing(m))],
    controls=[hv.Control("lower by over 0.02", margin=0.02, at={"r": growing(200)})],
)
def beats_one_bit(run: hv.Run, m: int, r: float, margin: float = 0) -> hv.Evidence:
    return _gain(run, "one-bit", m, r, margin)


def _tall_errors(run: hv.Run, m: int, r: float, estimator: str = "l1") -> hv.Estimate:
    d = run.pick(quick=50, paper=1000)
    return hv.median(run.simulate_sparse(signal(d), m=m, r=r, estimator=estimator, trials=32).error)


@hv.claim(
    "l1/plateau",
    "At $r = 0.75$ the error of the l1-SVM does not go to zero: its median stays above 0.28 as $m$ "
    "grows.",
    paper=L1,
    source="Section V-B",
    cases=[{"m": 400}, {"m": 1600}, {"m": 6400}],
    controls=[hv.Control("the same said of the l1,2-SVM", estimator="l1l2", at={"m": 1600})],
    note="The level 0.28 is ours; new/sparse-plateau derives the limit. The quick profile takes "
    "$d = 50$ for the paper's 1000. Theorem II.3 needs $r > 4.39$, so it does not apply here.",
)
def plateau(run: hv.Run, m: int, estimator: str = "l1") -> hv.Evidence:
    return hv.greater(_tall_errors(run, m, 0.75, estimator), 0.28, "the median error")


@hv.claim(
    "l1/growing-scale",
    r"With $r = \sqrt{m}/30$ the plateau disappears: the median error of the l1-SVM at least "
    "halves from $m = 400$ to $m = 1600$, and again by $m = 6400$.",
    paper=L1,
    source="Section V-B",
    cases=[{"m": 400}, {"m": 1600}],
    controls=[hv.Control("r = 0.75 throughout", fixed=0.75, at={"m": 1600})],
    note="The rate is ours. The quick profile takes $d = 50$ for the paper's 1000.",
)
def growing_scale(run: hv.Run, m: int, fixed: float | None = None) -> hv.Evidence:
    before, after = (_tall_errors(run, size, fixed or growing(size)) for size in (m, 4 * m))
    return hv.at_most(after, before.times(0.5), "the median error at 4m")


@hv.claim(
    "l1/log-dimension",
    r"With $m = m_i \log d$ the error stays level in $d$: from $d = 100$ to $d = 3000$, its mean "
    "changes by less than a quarter.",
    paper=L1,
    source="Section V-C",
    cases=[{"factor": 10}, {"factor": 20}, {"factor": 40}],
    controls=[hv.Control("m kept at its value for d = 100", grows=False, at={"factor": 10})],
    note=OUR_SETTING + " The tolerance is ours too. The quick profile stops at $d = 1000$.",
)
def log_dimension(run: hv.Run, factor: int, grows: bool = True) -> Iterator[hv.Evidence]:
    d = run.pick(quick=1000, paper=3000)
    small = errors_in_dimension(run, 100, round(factor * math.log(100)))
    large = errors_in_dimension(run, d, round(factor * math.log(d if grows else 100)))
    yield hv.less(hv.mean(large - 1.25 * small), 0, "the error less 5/4 of that at d = 100")
    yield hv.greater(hv.mean(large - 0.75 * small), 0, "the error less 3/4 of that at d = 100")
    yield hv.context(f"The mean error goes from {small.mean():.3f} to {large.mean():.3f}.")
