"""Confidence intervals for what a simulation measured.

A NaN is a trial that a solver failed. It is counted, and takes whichever value widens the interval.
Where a check has dropped or overwritten such trials, as many of its values are taken to be unknown.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from hdverify import display
from hdverify.errors import require_between, require_number, require_real, require_whole, shown
from hdverify.medians import bounded_median, middle
from hdverify.trials import ledger

LEVEL = 1e-5  # the chance that an interval misses its target
SIGMAS = -float(special.ndtri(LEVEL / 2))  # the standard errors on either side of an interval
SURE = 1.6  # half-widths from the truth, at which an interval excludes a value 99 times in 100
MAX_ENTRIES = 10_000  # of an array of estimates
_BY_ENTRY = ("value", "low", "high", "failed")


@dataclass(frozen=True, kw_only=True, repr=False)
class Estimate(display.Tabular):
    """A confidence interval for a number, or for an array, whose intervals all hold at once.

    `mean`, `median` and `probability` make one, and comparisons and `tends_to` take it. It has no
    arithmetic but `times`.

    value, low, high: the point estimate, and the ends of its interval.
    trials, failed: how many trials there were, and how many of them held NaN.
    possible: the range in which the quantity must lie.
    spare: the factor by which the engine could still multiply the trials.
    """

    value: Any
    low: Any
    high: Any
    trials: int
    failed: Any = 0
    possible: tuple[float, float] = (-math.inf, math.inf)
    spare: float = field(default=1.0, compare=False, repr=False)

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(
            "an estimate is an interval, not a number: compare it with hv.at_most, hv.equal and "
            "the like, scale it with .times(factor), or do the arithmetic on the trials first"
        )

    __bool__ = __float__ = __lt__ = __le__ = __gt__ = __ge__ = __truediv__ = __pow__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse

    def _columns(self) -> display.Columns:
        place = {f"index_{k}": i for k, i in enumerate(np.indices(np.shape(self.value)))}
        return place | {name: getattr(self, name) for name in (*_BY_ENTRY, "trials")}

    def times(self, factor: float) -> "Estimate":
        """The estimate of the same quantity times a positive `factor`."""
        factor = require_real("factor", factor)
        ends = self.value, self.low, self.high, *self.possible
        value, low, high, least, most = (factor * end for end in ends)
        return replace(self, value=value, low=low, high=high, possible=(least, most))

    def entries(self) -> NDArray[np.object_]:
        """The estimate of each entry."""

        def entry(*numbers: Any) -> Estimate:
            return replace(self, **dict(zip(_BY_ENTRY, numbers, strict=True)))

        return np.asarray(np.frompyfunc(entry, 4, 1)(*(getattr(self, x) for x in _BY_ENTRY)))

    @property
    def narrowing(self) -> float:
        """The share of the interval that the spare trials would leave. Failures do not thin out."""
        lasting = min(1, 2 * self.failed / (SIGMAS * self.trials**0.5)) if self.failed else 0
        return float(lasting + (1 - lasting) * self.spare**-0.5)


def entries(name: str, side: Any) -> NDArray[np.object_]:
    """An estimate, or what it is compared with, as an array of single estimates or of floats."""
    if isinstance(side, Estimate):
        return side.entries()
    array = np.asarray(side.tolist() if hasattr(side, "tolist") else side, dtype=object)
    return np.asarray(np.frompyfunc(lambda x: require_number(name, x), 1, 1)(array), dtype=object)


def median(values: ArrayLike, *, level: float = LEVEL, axis: int | None = None) -> Estimate:
    """The `Estimate` of the median, between two order statistics. It is exact for any law.

    values: one for each trial. NaN marks a failed trial, and infinite values are fine.
    level: the chance that the interval misses.
    axis: where the trials lie in an array, each of whose entries then gets an estimate.
    """
    if axis is not None:
        return _by_entry(median, values, level, axis)
    sample, trials, failed = read_trials("values", values, level)
    value, low, high = bounded_median(sample, trials, failed, level)
    spare = spare_trials()
    return Estimate(value=value, low=low, high=high, trials=trials, failed=failed, spare=spare)


def probability(events: ArrayLike, *, level: float = LEVEL, axis: int | None = None) -> Estimate:
    """The `Estimate` of a probability, with the exact interval of Clopper and Pearson.

    `events` holds True or False for each trial. `level` and `axis` are as in `median`.
    """
    if axis is not None:
        return _by_entry(probability, events, level, axis)
    sample, trials, failed = read_trials("events", events, level)
    if not np.isin(sample, (0, 1)).all():
        raise ValueError("a probability needs events: each trial must give True or False")
    hits, hidden = int(sample.sum()), failed - (trials - len(sample))
    return Estimate(
        value=hits / len(sample) if len(sample) else math.nan,
        low=_least_chance(hits - hidden, trials, level / 2),
        high=1 - _least_chance(trials - hits - failed, trials, level / 2),
        trials=trials,
        failed=failed,
        possible=(0.0, 1.0),
        spare=spare_trials(),
    )


def mean(values: ArrayLike, *, level: float = LEVEL, axis: int | None = None) -> Estimate:
    """The `Estimate` of the mean of `values`: Student's, lengthened toward the longer tail.

    That interval rests on the central limit theorem, so it is infinite where the sample gives
    reason to doubt it: a failed or infinite trial, no spread, fewer trials than Cochran's rule, 30
    + 25 skewness^2, asks for, or a tail too heavy for a variance. `level` and `axis` are as in
    `median`.
    """
    if axis is not None:
        return _by_entry(mean, values, level, axis)
    sample, trials, failed = read_trials("values", values, level)
    centre = float(sample.mean()) if len(sample) else math.nan
    low, high = -math.inf, math.inf
    if not failed and math.isfinite(centre) and (extent := np.ptp(sample)) > 0:
        centred = (sample - centre) / extent  # whose powers neither overflow nor underflow
        skewness = float(np.mean(centred * centred**2) / centred.std() ** 3)
        if trials >= 30 + 25 * skewness**2 and not _heavy_tailed(sample):
            t = -special.stdtrit(trials - 1, level / 2)
            lean = skewness * (2 * t**2 + 1) / (6 * trials**0.5)  # Cornish and Fisher's first term
            error = extent * centred.std(ddof=1) / trials**0.5
            low, high = centre - error * (t - min(lean, 0)), centre + error * (t + max(lean, 0))
    return Estimate(
        value=centre,
        low=float(low),
        high=float(high),
        trials=trials,
        failed=failed,
        spare=spare_trials(),
    )


def _by_entry(
    kind: Callable[..., Estimate], values: ArrayLike, level: float, axis: int
) -> Estimate:
    """The trials lie along `axis`. The entries share the chance of a miss, as Bonferroni has it."""
    level = require_between("level", level, 1e-90, 1)
    if require_whole("axis", axis, least=-np.ndim(values)) >= np.ndim(values):
        raise ValueError(f"values of shape {np.shape(values)} have no axis {shown(axis)}")
    rows = np.moveaxis(np.asanyarray(values), axis, -1)
    shape, count = rows.shape[:-1], math.prod(rows.shape[:-1])
    if not 0 < count <= MAX_ENTRIES:
        raise ValueError(f"an estimate has 1 to {MAX_ENTRIES:,} entries, not {count:,}")
    found = [kind(rows[index], level=level / count) for index in np.ndindex(shape)]
    arrays: dict[str, Any] = {
        x: np.reshape([getattr(entry, x) for entry in found], shape)[()] for x in _BY_ENTRY
    }
    return replace(found[0], **arrays)


def _heavy_tailed(sample: NDArray[np.float64]) -> bool:
    """Whether Hill's estimate of the tail's index, from the outermost values, is below 2."""
    outer = np.sort(np.abs(sample - middle(np.sort(sample))))[-math.isqrt(len(sample)) - 1 :]
    return bool(outer[0] == 0 or np.mean(np.log(outer[1:] / outer[0])) > 1 / 2)


def _least_chance(hits: int, trials: int, level: float) -> float:
    """The chance at which this many hits or more have the probability `level`."""
    return float(special.betaincinv(hits, trials - hits + 1, level)) if hits > 0 else 0.0


def read_trials(name: str, values: ArrayLike, level: float) -> tuple[NDArray[np.float64], int, int]:
    """The values that are not NaN, the count of all, and how many of all may have failed."""
    require_between("level", level, 1e-100, 1)
    try:
        if np.asarray(values).dtype.kind not in "biufO":
            raise TypeError
        numbers: NDArray[np.float64] = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must hold real numbers, not {shown(values)}") from None
    calls = ledger.current.get()
    if numbers.shape == (0,) and calls and calls.failures:  # all were dropped
        numbers = np.full(calls.failures, np.nan)
    if numbers.ndim != 1 or not len(numbers):
        raise ValueError(
            f"an estimate needs one number a trial, not {name} of shape {numbers.shape}"
            + ". For the median, mean or probability of each entry, name the trials' `axis`"
            * (numbers.ndim > 1)
        )
    lost = np.isnan(numbers)
    failed = int(lost.sum()) + (calls.hidden_in(numbers) if calls else 0)
    return numbers[~lost], len(numbers), min(failed, len(numbers))


def spare_trials() -> float:
    calls = ledger.current.get()
    return calls.spare if calls and calls.sampled else 1.0
