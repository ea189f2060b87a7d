"""Tests of a bound on an estimate."""

from typing import Any

from hdverify.claims.evidence import SIGNS, Basis, Evidence, Finding
from hdverify.claims.statistics.estimates import Estimate


def compare_estimates(
    left: Any, relation: str, right: Any, label: str, error: float, tolerance: float
) -> Evidence:
    small, large = (right, left) if ">" in relation else (left, right)
    finding = _test(small, relation, large, error, tolerance)
    summary = f"{show(left)} {SIGNS[relation]} {show(right)}"
    if finding == Finding.CONTRADICTS:
        summary += " is false"
    if tolerance:
        summary += f" (tolerance {tolerance:.3g})"
    return Evidence(
        finding=finding,
        basis=Basis.STATISTICAL,
        summary=f"{label}: {summary}" if label else summary,
        values={**fields("left", left), "relation": relation, **fields("right", right)},
    )


def _test(small: Any, relation: str, large: Any, error: float, tolerance: float) -> Finding:
    if relation == "==" and not tolerance:
        raise ValueError("no test can show an estimate equal to a number: state a `tolerance`")
    if relation in ("<=", ">=") and _trivial(small, large):
        return Finding.EMPTY
    (small_low, small_high), (large_low, large_high) = _interval(small), _interval(large)
    low, high = large_low - small_high - error, large_high - small_low + error
    if high < 0 or (relation == "==" and low > 0):
        return Finding.CONTRADICTS
    if low > -tolerance and (relation != "==" or high < tolerance):
        return Finding.AGREES
    return Finding.UNDECIDED


def _trivial(small: Any, large: Any) -> bool:
    """Whether small <= large whatever the data, as for a probability and a negative bound."""
    most = small.possible[1] if isinstance(small, Estimate) else small
    least = large.possible[0] if isinstance(large, Estimate) else large
    return bool(most <= least)


def _interval(number: Any) -> tuple[float, float]:
    if isinstance(number, Estimate):
        return number.low, number.high
    return float(number), float(number)


def show(number: Any) -> str:
    if not isinstance(number, Estimate):
        return f"{float(number):.10g}"
    failed = f", {number.failed} unsolved" if number.failed else ""
    interval = f"[{number.low:.4g}, {number.high:.4g}]"
    return f"{number.value:.4g} {interval} in {number.trials} trials{failed}"


def fields(name: str, number: Any) -> dict[str, Any]:
    if not isinstance(number, Estimate):
        return {name: float(number)}
    parts = ("low", "high", "trials", "failed")
    return {name: number.value, **{f"{name}_{part}": getattr(number, part) for part in parts}}
