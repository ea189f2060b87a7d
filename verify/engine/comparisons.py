"""Evidence from comparing two numbers, either of which may be an estimate.

`error` bounds the numerical error of left - right. Without it, a contradiction between floats
counts only after the engine has repeated the check in ball arithmetic.

`tolerance` is the size of violation that a test on an estimate must rule out before it agrees.
"""

import math
from numbers import Rational
from typing import Any

from hdverify.engine.balls import Ball, enclose
from hdverify.engine.estimates import Estimate
from hdverify.engine.evidence import Basis, Evidence, Finding, Gap

_SIGNS = {"<=": "≤", "<": "<", "==": "=", ">=": "≥", ">": ">"}


def at_most(
    left: Any, right: Any, label: str = "", *, error: float | None = None, tolerance: float = 0.0
) -> Evidence:
    return _compare(left, "<=", right, label, error, tolerance)


def at_least(
    left: Any, right: Any, label: str = "", *, error: float | None = None, tolerance: float = 0.0
) -> Evidence:
    return _compare(left, ">=", right, label, error, tolerance)


def equal(
    left: Any, right: Any, label: str = "", *, error: float | None = None, tolerance: float = 0.0
) -> Evidence:
    return _compare(left, "==", right, label, error, tolerance)


def less(left: Any, right: Any, label: str = "", *, error: float | None = None) -> Evidence:
    return _compare(left, "<", right, label, error, 0.0)


def greater(left: Any, right: Any, label: str = "", *, error: float | None = None) -> Evidence:
    return _compare(left, ">", right, label, error, 0.0)


def tends_to(
    estimate: Estimate, limit: float, label: str = "", *, n: int, tolerance: float, allowance: float
) -> Evidence:
    """An equivalence test of a limit as n grows. Both sizes are relative.

    At this n the estimated quantity is taken to be within `allowance` of its true limit. The
    test agrees once it has ruled out that `limit` is wrong by `tolerance`, of either sign.
    """
    if not 0 <= allowance < tolerance < 1:
        raise ValueError("tends_to needs 0 <= allowance < tolerance < 1")
    limit = float(limit)
    if limit == 0 or not math.isfinite(limit):
        raise ValueError(f"tends_to measures relative errors, so its limit cannot be {limit}")
    low, high = sorted((estimate.low / limit, estimate.high / limit))
    true_low, true_high = low / (1 + allowance), high / (1 - allowance)
    if true_low > 1 or true_high < 1:
        finding = Finding.CONTRADICTS
    elif true_low > 1 / (1 + tolerance) and true_high < 1 / (1 - tolerance):
        finding = Finding.AGREES
    else:
        finding = Finding.UNDECIDED
    distance = estimate.value / limit - 1
    return Evidence(
        finding=finding,
        basis=Basis.STATISTICAL,
        summary=f"{label or 'estimate'}: {_show(estimate)} at n = {n}, against the limit "
        f"{limit:.6g} ({distance:+.2%}; tolerance {100 * tolerance:g}%, "
        f"finite-size allowance {100 * allowance:g}%)",
        values={**_fields("estimate", estimate), "limit": limit, "n": n, "tolerance": tolerance},
        gap=Gap(n, abs(distance), max(high - 1, 1 - low)),
    )


def _compare(
    left: Any, relation: str, right: Any, label: str, error: float | None, tolerance: float
) -> Evidence:
    if not (tolerance >= 0 and (error is None or error >= 0)):
        raise ValueError(f"error and tolerance must be at least 0, not {error} and {tolerance}")
    small, large = (right, left) if ">" in relation else (left, right)
    slack = None
    if isinstance(left, Estimate) or isinstance(right, Estimate):
        basis = Basis.STATISTICAL
        finding = _test(small, relation, large, error or 0.0, tolerance)
    else:
        if tolerance:
            raise ValueError("`tolerance` is for estimates; between numbers, state `error`")
        basis, sign = _sign_of_difference(small, large, error)
        finding = _decide(sign, relation, basis)
        slack = _slack(_float(small), relation, _float(large))
    summary = f"{_show(left)} {_SIGNS[relation]} {_show(right)}"
    if finding == Finding.CONTRADICTS:
        summary += " is false"
    if tolerance:
        summary += f" (tolerance {tolerance:.3g})"
    return Evidence(
        finding=finding,
        basis=basis,
        summary=f"{label}: {summary}" if label else summary,
        values={**_fields("left", left), "relation": relation, **_fields("right", right)},
        slack=slack,
    )


def _sign_of_difference(small: Any, large: Any, error: float | None) -> tuple[Basis, float | None]:
    """The sign of large - small: None when it is within the error of zero, NaN when undefined."""
    if isinstance(small, Ball) or isinstance(large, Ball):
        ball = enclose(large) - enclose(small)
        if ball.is_nan():
            return Basis.EXACT, math.nan
        if ball.is_zero() and error is None:
            return Basis.EXACT, 0
        return Basis.EXACT, 1 if ball > (error or 0) else -1 if ball < -(error or 0) else None
    difference = large - small
    if isinstance(small, Rational) and isinstance(large, Rational) and not error:
        return Basis.EXACT, 1 if difference > 0 else -1 if difference < 0 else 0
    basis = Basis.FLOAT if error is None else Basis.BOUNDED
    if math.isnan(difference):
        return basis, math.nan
    return basis, None if abs(difference) <= (error or 0) else 1 if difference > 0 else -1


def _decide(sign: float | None, relation: str, basis: Basis) -> Finding:
    strict = "=" not in relation
    if sign is None:  # a tie between floats may be an underflow
        return Finding.UNDECIDED if strict or basis == Basis.FLOAT else Finding.AGREES
    if math.isnan(sign):
        return Finding.UNDECIDED
    holds = sign == 0 if relation == "==" else sign > 0 if strict else sign >= 0
    return Finding.AGREES if holds else Finding.CONTRADICTS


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


def _slack(small: float, relation: str, large: float) -> float | None:
    scale = abs(small) + abs(large) if small and large else 1.0
    slack = (large - small) / scale
    return None if math.isnan(slack) else -abs(slack) if relation == "==" else slack


def _interval(number: Any) -> tuple[float, float]:
    if isinstance(number, Estimate):
        return number.low, number.high
    return _float(number), _float(number)


def _float(number: Any) -> float:
    return float(number.value.mid() if isinstance(number, Ball) else number)


def _show(number: Any) -> str:
    if isinstance(number, Estimate):
        failed = f", {number.failed} unsolved" if number.failed else ""
        interval = f"[{number.low:.4g}, {number.high:.4g}]"
        return f"{number.value:.4g} {interval} in {number.trials} trials{failed}"
    if isinstance(number, Ball):
        rounded = _float(number)  # 0 or inf beyond the range of floats
        return (
            f"{rounded:.10g}"
            if 0 < abs(rounded) < math.inf
            else number.value.mid().str(10, radius=False)
        )
    if isinstance(number, Rational) and len(str(number)) <= 20:
        return str(number)
    return f"{float(number):.10g}"


def _fields(name: str, number: Any) -> dict[str, Any]:
    if not isinstance(number, Estimate):
        return {name: _float(number)}
    parts = ("low", "high", "trials", "failed")
    return {name: number.value, **{f"{name}_{part}": getattr(number, part) for part in parts}}
