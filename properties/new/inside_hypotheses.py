"""Theorems II.3 and IV.1 of Kolleck and Vybíral, simulated at the m that they require."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.l1.slack import relative_distance, squared_distance
from hdverify.properties.new.paper import NEW

SIGNAL, RADIUS, T = (5, 1), 1.2, 7.66  # |a|_1 = 1.177, and this t makes the probability 0.9504
TRIALS = 20
RULED_OUT = 0.46  # the chance of failure that 20 trials without one exclude, at the engine's level
SHRINK = 1000  # of m, on the quick profile
FEW = 16  # samples that are enough


@dataclass(frozen=True)
class Theorem:
    """`error` is what it bounds, from the estimate's components along a and across it."""

    estimator: str
    r: float
    eps: float
    explicit: Callable[..., hv.SparseBound]
    error: Callable[[Any, Any], Any]
    error_tex: str

    @property
    def bound(self) -> hv.SparseBound:
        return self.explicit(d=len(SIGNAL), radius=RADIUS, r=self.r, eps=self.eps, t=T)

    @property
    def m(self) -> int:
        return math.ceil(self.bound.samples)

    @property
    def setting(self) -> dict[str, Any]:
        return {"estimator": self.estimator, "r": self.r, "radius": RADIUS}


THEOREMS = {
    "II.3": Theorem(
        "l1", 9.17, 0.0944, hv.l1_bound, relative_distance,
        r"$\|a - u\|_2 / \langle a, u \rangle$ (for $u = \hat a / \|\hat a\|_2$)",
    ),
    "IV.1": Theorem(
        "l1l2", 5.81, 0.068, hv.l1l2_bound, squared_distance,
        r"$\|a - \hat a\|_2^2$",
    ),
}  # fmt: skip


@hv.batched(floats=lambda m, **_: min(m * len(SIGNAL), 2**24))
def streamed(draws: hv.Draws, **setting: Any) -> dict[str, Any]:
    seeds = [int(rng.integers(2**63)) for rng in draws.generators]
    fits = [hv.simulate_tall(SIGNAL, seed=seed, **setting) for seed in seeds]
    return {name: [getattr(fit, name)[0] for fit in fits] for name in ("c", "c_perp", "gap")}


def _sample(run: hv.Run, theorem: Theorem, m: int, trials: int = TRIALS) -> tuple[Any, Any]:
    """Each trial's error and duality gap."""
    fits = run.sample(streamed, trials=trials, m=m, **theorem.setting)
    return theorem.error(fits["c"], fits["c_perp"]), fits["gap"]


def _exceeds(errors: Any, bound: float) -> hv.Estimate:
    return hv.probability(np.where(np.isnan(errors), np.nan, errors > bound))


def _slack(label: str, errors: Any, gaps: Any, bound: float) -> hv.Evidence:
    median, worst = float(np.nanmedian(errors)), float(np.nanmax(errors))
    seen = f"the median of {len(errors)} errors is {median:.3g} and the largest {worst:.3g}"
    if len(errors) == 1:
        seen = f"one trial has the error {worst:.3g}"
    return hv.context(
        f"{label}: {seen}. The bound, {bound:.4g}, is {bound / worst:.3g} times that. "
        f"No relative duality gap is above {np.nanmax(gaps):.0e}.",
        median=median,
        largest=worst,
        slack=bound / worst,
    )


def _inside(name: str, divisor: float, written: str) -> hv.Claim:
    theorem = THEOREMS[name]
    bound, failure = theorem.bound, 1 - theorem.bound.probability

    def check(run: hv.Run, divisor: float = 1.0) -> Iterator[hv.Evidence]:
        if not bound.admissible:
            yield hv.undecided(f"These values miss the hypotheses: {', '.join(bound.unmet)}.")
            return
        m = run.pick(quick=theorem.m // SHRINK, paper=theorem.m)
        inside, full = m >= bound.samples, f"Inside the hypotheses, with {theorem.m:,} samples"
        label = full if inside else f"Outside the hypotheses, with {m:,} samples"
        errors, gaps = _sample(run, theorem, m)
        chance = _exceeds(errors, bound.error / divisor)
        testable = failure if chance.low > failure else RULED_OUT  # too few trials to confirm more
        yield hv.at_most(chance, testable, f"{label}, the chance of exceeding the bound")
        yield _slack(label, errors, gaps, bound.error)
        if not inside:
            yield _slack(full, *_sample(run, theorem, theorem.m, trials=1), bound.error)

    return hv.Claim(
        id=f"new/thm-{name.lower()}-inside",
        statement=rf"At $d = 2$, $a \propto (5, 1)$, $R = {RADIUS}$, $r = {theorem.r}$, "
        rf"$\varepsilon = {theorem.eps}$ and $t = {T}$, the error {theorem.error_tex} exceeds the "
        f"bound of Theorem {name}, {bound.error:.4g}, with a chance below {RULED_OUT}; the theorem "
        f"says at most {failure:.4f}. The paper profile draws the {theorem.m:,} samples that it "
        f"requires, and the quick profile {SHRINK} times fewer, outside its hypotheses. The bound "
        "is so loose that this tests it only for gross errors: the one that is planted, and "
        f"caught, divides it by ${written}$.",
        check=check,
        paper=NEW,
        source=f"On Kolleck and Vybíral, Theorem {name}",
        kind="extension",
        controls=[hv.Control(f"a bound ${written}$ times smaller", divisor=divisor)],
        note="The sensitivity is that of the chance, and not of the bound. It is weak evidence: a "
        f"theorem that failed one time in ten would pass {TRIALS} trials with a chance of "
        f"{0.9**TRIALS:.0%}. What the trials do measure is the slack. Every sample is drawn, and "
        "each fit's duality gap covers them all.",
    )


inside = [_inside("II.3", 500, "500"), _inside("IV.1", 1e10, "10^{10}")]


def _few(run: hv.Run, theorem: Theorem, m: int, trials: int) -> Any:
    fits = run.simulate_sparse(SIGNAL, m=m, trials=trials, **theorem.setting)
    return theorem.error(fits.c, fits.c_perp)


@hv.claim(
    "new/few-samples-suffice",
    f"At the values of new/thm-ii.3-inside and new/thm-iv.1-inside, {FEW} samples meet each "
    "theorem's error bound with the theorem's probability.",
    paper=NEW,
    source="On Kolleck and Vybíral, Theorems II.3 and IV.1",
    kind="extension",
    cases=[{"theorem": name} for name in THEOREMS],
    controls=[hv.Control("2 samples", at={"theorem": "II.3"}, m=2)],
    note="Evidence at one signal, far outside the hypotheses: it measures the slack in $m$, and "
    "says nothing against the theorems. With so few samples the loss often reaches zero, and the "
    "estimate is then the minimiser that the solver returns. The bounds are weak at these values: "
    "they allow an angle of about 60 degrees.",
)
def few_samples_suffice(run: hv.Run, theorem: str, m: int = FEW) -> Iterator[hv.Evidence]:
    bound, errors = THEOREMS[theorem].bound, _few(run, THEOREMS[theorem], m, trials=512)
    label = f"The chance of exceeding the bound at $m = {m}$"
    yield hv.at_most(_exceeds(errors, bound.error), 1 - bound.probability, label)
    yield hv.context(f"The theorem requires {bound.samples / m:.2g} times as many samples.")
