"""How many samples bring the normalised estimate within a given distance of a."""

import math
from dataclasses import dataclass
from typing import Any

import scipy
from numpy.typing import ArrayLike

from hdverify.errors import Refusal, require_choice, require_real
from hdverify.roots import root_between
from hdverify.theory.sparse_bounds import l1_bound, l1l2_bound
from hdverify.theory.sparse_prediction import MAX_SIZE, predict_sparse

LEAST_ERROR = 1e-4
LEAST_SAMPLES = 16
THEOREMS = {"l1": l1_bound, "l1l2": l1l2_bound}
INSIDE = 1 - 1e-9  # the theorems' hypotheses are strict inequalities


@dataclass(frozen=True)
class SampleSize:
    """`m` samples are enough at this `r`. It is infinite if no number is; `remark` says more."""

    m: float
    r: float
    remark: str = ""


def samples_by_theorem(
    estimator: str, *, error: float, d: int, radius: float, probability: float
) -> SampleSize:
    """The fewest samples for which Kolleck and Vybíral guarantee an error, with a probability.

    It is the least m of their Remark II.4.3 for the estimator "l1", or of Remark IV.2.1 for "l1l2",
    over all admissible r, eps and t. `error` is the distance from a to the normalised estimate,
    `d` the dimension and `radius` the l1 radius. The result has that `m`, and its `r`.
    """
    cosine = 1 - _require_error(error) ** 2 / 2
    require_choice("estimator with a theorem", estimator, THEOREMS)
    if require_real("probability", probability) >= 1:
        raise ValueError(f"probability must be below 1, not {probability:g}")
    if d < 2 or radius < 1:
        raise ValueError("the theorems need d of at least 2, and a radius of at least 1")

    def largest_eps(r: float) -> float:
        loss = math.sqrt(2 * math.pi) / r
        if estimator == "l1":  # the bound is on the distance divided by the cosine
            allowed = min(error / cosine / (2 * math.exp(0.5)), 0.57)
            return INSIDE * min((allowed - loss) / math.pi, 0.18)
        # A point within sin(angle) of a makes at most that angle with it.
        at_one = l1l2_bound(d=d, radius=radius, r=r, eps=1).error
        return INSIDE * min((error**2 - error**4 / 4) / at_one, 0.5 - loss)

    def needed(log_r: float) -> float:
        setting: dict[str, Any] = {"d": d, "radius": radius, "r": math.exp(log_r)}
        setting["eps"], bound = largest_eps(setting["r"]), THEOREMS[estimator]
        t = root_between(
            lambda t: bound(t=t, **setting).probability - probability, 1e-9, 100, xtol=2e-12
        )
        return bound(t=t, **setting).samples

    least = root_between(lambda log_r: largest_eps(math.exp(log_r)), 1, 15, xtol=1e-14)
    best = scipy.optimize.minimize_scalar(
        needed, bounds=(least + 1e-12, least + 3), options={"xatol": 1e-9}
    )
    r = math.exp(best.x)
    return SampleSize(math.ceil(best.fun), r, f"eps = {largest_eps(r):.3g}")


def by_prediction(estimator: str, a: ArrayLike, *, error: float, d: int, r: float) -> SampleSize:
    """The m, to within 1%, at which the predicted mean error falls to `error`."""
    _require_error(error)

    def predicted(m: float) -> float:
        try:
            return predict_sparse(a, d=d, m=m, r=r, estimator=estimator).error
        except Refusal:
            return math.inf

    if error <= (limit := predicted(math.inf)) < math.inf:
        return SampleSize(math.inf, r, f"the error levels off at {limit:.3g}: raise r")
    low, high = LEAST_SAMPLES, LEAST_SAMPLES
    while predicted(high) > error:
        low, high = high, 8 * high
        if high > MAX_SIZE:
            return SampleSize(math.inf, r, f"not reached by m = {low:.0e}")
    if high == LEAST_SAMPLES:
        return SampleSize(high, r, "fewer may do")
    while high > 1.01 * low + 1:
        middle = round(math.sqrt(low * high))
        low, high = (middle, high) if predicted(middle) > error else (low, middle)
    refused = predicted(low) == math.inf
    return SampleSize(high, r, "fewer may do, but reach zero loss: lower r" if refused else "")


def _require_error(error: float) -> float:
    if require_real("error", error, least=LEAST_ERROR) >= math.sqrt(2):
        raise ValueError(f"error must be below sqrt(2), that of a random guess, not {error:g}")
    return error
