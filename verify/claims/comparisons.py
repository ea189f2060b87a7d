"""Evidence from comparing two numbers, either of which may be an estimate.

`error` bounds the numerical error of left - right. Without it, a contradiction between floats
counts only after the engine has repeated the check in ball arithmetic.

`tolerance` is the size of violation that a test on an estimate must rule out before it agrees.
"""

import math
from numbers import Rational
from typing import Any

from hdverify.arithmetic.ball_numbers import Ball, enclose
from hdverify.claims.evidence import SIGNS, Basis, Evidence, Finding
from hdverify.claims.statistics.bounds import compare_estimates
from hdverify.claims.statistics.estimates import Estimate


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


def _compare(
    left: Any, relation: str, right: Any, label: str, error: float | None, tolerance: float
) -> Evidence:
    if not (tolerance >= 0 and (error is None or error >= 0)):
        raise ValueError(f"error and tolerance must be at least 0, not {error} and {tolerance}")
    small, large = (right, left) if ">" in relation else (left, right)
    if isinstance(left, Estimate) or isinstance(right, Estimate):
        return compare_estimates(left, relation, right, label, error or 0.0, tolerance)
    if tolerance:
        raise ValueError("`tolerance` is for estimates; between numbers, state `error`")
    basis, sign = _sign_of_difference(small, large, error)
    finding = _decide(sign, relation, basis)
    slack = _slack(_float(small), relation, _float(large))
    summary = f"{_show(left)} {SIGNS[relation]} {_show(right)}"
    if finding == Finding.CONTRADICTS:
        summary += " is false"
    return Evidence(
        finding=finding,
        basis=basis,
        summary=f"{label}: {summary}" if label else summary,
        values={"left": _float(left), "relation": relation, "right": _float(right)},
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


def _slack(small: float, relation: str, large: float) -> float | None:
    scale = abs(small) + abs(large) if small and large else 1.0
    slack = (large - small) / scale
    return None if math.isnan(slack) else -abs(slack) if relation == "==" else slack


def _float(number: Any) -> float:
    return float(number.value.mid() if isinstance(number, Ball) else number)


def _show(number: Any) -> str:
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
