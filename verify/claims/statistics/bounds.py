"""Tests of a bound on an estimate."""

import math
from typing import Any

from hdverify.claims.evidence import Basis, Evidence, Finding, compared
from hdverify.claims.statistics.estimates import LEVEL, SURE, Estimate

ROUNDING = 1e-12  # relative: a median of 0.1 + 0.2 does not exceed 0.3


def compare_estimates(
    left: Any, relation: str, right: Any, label: str, error: float, tolerance: float
) -> Evidence:
    if relation == "==" and not tolerance:
        raise ValueError("no test can show an estimate equal to a number: state a `tolerance`")
    sides = _as_estimate(left), _as_estimate(right)
    small, large = sides[::-1] if ">" in relation else sides
    strict_tolerance = min(tolerance, _room(small, relation, large))
    finding = _test(small, relation, large, error, strict_tolerance)
    summary = compared(show(left), relation, show(right), finding)
    if tolerance:
        summary += f" (tolerance {tolerance:.3g})"
    sensitivity = None
    if finding == Finding.AGREES and all(side.value for side in sides if not side.trials):
        shift = _caught(small, relation, large, error, strict_tolerance)
        sensitivity = (
            shift / abs(sides[1].value) if sides[1].value and math.isfinite(shift) else None
        )
    if finding == Finding.UNDECIDED and _too_rare(small, relation, large, error, tolerance):
        finding, sensitivity = Finding.AGREES, math.inf
        summary += ", but the event is too rare for these trials to test"
    return Evidence(
        finding=finding,
        basis=Basis.STATISTICAL,
        summary=f"{label}: {summary}" if label else summary,
        values={**fields("left", left), "relation": relation, **fields("right", right)},
        slack=_slack(small.value, relation, large.value),
        sensitivity=sensitivity,
    )


def _test(
    small: Estimate, relation: str, large: Estimate, error: float, tolerance: float
) -> Finding:
    most, least = small.possible[1], large.possible[0]
    if relation != "==" and (most < least or (most == least and "=" in relation)):
        return Finding.EMPTY  # true whatever the data, as is a probability of at most 1.5
    low, high = large.low - small.high - error, large.high - small.low + error
    rounding = _rounding(small, large)
    if high < -rounding or (relation == "==" and low > rounding):
        return Finding.CONTRADICTS
    margin = tolerance + (rounding if "=" in relation else -rounding)
    within = low >= -margin if "=" in relation else low > -margin
    return Finding.AGREES if within and (relation != "==" or high < margin) else Finding.UNDECIDED


def _room(small: Estimate, relation: str, large: Estimate) -> float:
    """The size of the chance that a bound allows, which a tolerance may not exceed.

    A bound of exactly 0 or 1 has no size, so its tolerance stands as stated.
    """
    rooms = [large.low - small.possible[0]] if small.trials else []
    rooms += [large.possible[1] - small.high] if large.trials else []
    if relation == "==":
        rooms += [small.possible[1] - large.high] if small.trials else []
        rooms += [small.low - large.possible[0]] if large.trials else []
    if small.trials and large.trials:
        return max(0.0, min(rooms))
    return min((room for room in rooms if room > 0), default=math.inf)


def _too_rare(
    small: Estimate, relation: str, large: Estimate, error: float, tolerance: float
) -> bool:
    """Whether an undecided test of a chance should end, for want of events to count."""
    room = _room(small, relation, large)
    estimates = [side for side in (small, large) if side.trials]
    trials = min(side.trials * side.spare for side in estimates)
    hopeless = room + min(room, tolerance) < -math.log(LEVEL / 2) / trials  # even with no event
    tolerated = _test(small, relation, large, error, tolerance) == Finding.AGREES
    if all(side.spare <= 1 for side in estimates):
        return tolerated or (hopeless and not any(side.failed for side in estimates))
    return tolerated and hopeless and len(estimates) == 1 and _no_event(estimates[0])


def _no_event(chance: Estimate) -> bool:
    return chance.value in chance.possible


def _caught(
    small: Estimate, relation: str, large: Estimate, error: float, tolerance: float
) -> float:
    """How far the bound would have to move for the engine to refute it, 99 times in 100."""
    below, above = small.value - small.low, large.high - large.value
    gap = large.value - small.value
    if relation == "==":
        below, above = (max(e.value - e.low, e.high - e.value) for e in (small, large))
        gap = abs(gap)
    narrowest = below * small.narrowing + above * large.narrowing
    # A violation within the tolerance may be accepted before the trials have been doubled.
    shift = gap + (SURE - 1) * (below + above) + error + max(tolerance, SURE * narrowest)
    impossible = large.possible[1] - small.possible[0] + error
    if relation != "==":
        shift = min(shift, 1.01 * impossible)
    return shift + 2 * _rounding(small, large)


def _slack(small: float, relation: str, large: float) -> float | None:
    slack = (large - small) / (abs(small) + abs(large) or 1)
    return None if math.isnan(slack) else -abs(slack) if relation == "==" else slack


def _rounding(*sides: Estimate) -> float:
    return ROUNDING * max((abs(e.value) for e in sides if math.isfinite(e.value)), default=0)


def _as_estimate(number: Any) -> Estimate:
    """A number is an estimate from no trials, with no doubt in it."""
    if isinstance(number, Estimate):
        return number
    x = float(number)
    return Estimate(value=x, low=x, high=x, trials=0, possible=(x, x))


def show(number: Any) -> str:
    if not isinstance(number, Estimate):
        return f"{float(number):.6g}"
    failed = f", {number.failed} unsolved" if number.failed else ""
    ends = number.value, number.low, number.high
    digits = next((k for k in range(4, 11) if len({f"{x:.{k}g}" for x in ends}) > 1), 4)
    value, low, high = (f"{x:.{digits}g}" for x in ends)
    return f"{value} [{low}, {high}] in {number.trials} trials{failed}"


def fields(name: str, number: Any) -> dict[str, Any]:
    if not isinstance(number, Estimate):
        return {name: float(number)}
    parts = ("low", "high", "trials", "failed")
    return {name: number.value, **{f"{name}_{part}": getattr(number, part) for part in parts}}
