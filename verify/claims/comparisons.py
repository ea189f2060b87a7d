"""Evidence from comparing two numbers, two arrays entry by entry, or estimates.

`error` bounds the numerical error of left - right. Without it, what floats show is provisional,
and the engine repeats the check in balls.

`tolerance` is the size of violation that a test on an estimate must rule out before it agrees.
"""

import math
from dataclasses import replace
from typing import Any

from hdverify.arithmetic.ball_numbers import Ball
from hdverify.claims.evidence import Basis, Evidence, Finding, states
from hdverify.claims.gaps import compare_numbers, paired, worst_entry
from hdverify.claims.planting import planted_shift
from hdverify.claims.statistics.bounds import compare_estimates
from hdverify.claims.statistics.estimates import Estimate, entries
from hdverify.errors import require_number

_FIRMEST_FIRST = [Basis.PROOF, Basis.EXACT, Basis.BOUNDED, Basis.STATISTICAL, Basis.FLOAT]


@states
def at_most(
    left: Any, right: Any, label: str = "", *, error: float | None = None, tolerance: float = 0.0
) -> Evidence:
    """The evidence on `left` <= `right`. Each side is a number, an array or an `Estimate`.

    Arrays are compared entry by entry, and the worst entry is named. Put the bound on the right,
    since the sensitivity is a relative error in that side.

    label: what is compared, in words for the report.
    error: a bound on the numerical error of left - right. Without it, the engine repeats the check
        in ball arithmetic.
    tolerance: for an estimate, the absolute violation that the test must rule out.
    """
    return _compare(left, "<=", right, label, error, tolerance)


@states
def at_least(
    left: Any, right: Any, label: str = "", *, error: float | None = None, tolerance: float = 0.0
) -> Evidence:
    """The evidence on `left` >= `right`. `label`, `error` and `tolerance` are as in `at_most`."""
    return _compare(left, ">=", right, label, error, tolerance)


@states
def equal(
    left: Any, right: Any, label: str = "", *, error: float | None = None, tolerance: float = 0.0
) -> Evidence:
    """The evidence on `left` == `right`. `label`, `error` and `tolerance` are as in `at_most`."""
    return _compare(left, "==", right, label, error, tolerance)


@states
def less(left: Any, right: Any, label: str = "", *, error: float | None = None) -> Evidence:
    """The evidence on `left` < `right`. `label` and `error` are as in `at_most`."""
    return _compare(left, "<", right, label, error, 0.0)


@states
def greater(left: Any, right: Any, label: str = "", *, error: float | None = None) -> Evidence:
    """The evidence on `left` > `right`. `label` and `error` are as in `at_most`."""
    return _compare(left, ">", right, label, error, 0.0)


def _compare(
    left: Any, relation: str, right: Any, label: str, error: Any, tolerance: Any
) -> Evidence:
    error = None if error is None else require_number("error", _plain(error))
    tolerance = require_number("tolerance", _plain(tolerance))
    if not isinstance(label, str):
        raise TypeError(
            "a comparison takes two sides and a label: give a numerical error as `error=`, and "
            "`yield` one comparison for each link of a chain"
        )
    if not (tolerance >= 0 and (error is None or error >= 0)):
        raise ValueError(f"error and tolerance must be at least 0, not {error} and {tolerance}")
    if isinstance(left, Estimate) or isinstance(right, Estimate):
        lefts, rights = paired(entries("left", _plain(left)), entries("right", _plain(right)))
        found = [
            compare_estimates(x, relation, _planted(y, relation), label, error or 0.0, tolerance)
            for x, y in zip(lefts.flat, rights.flat, strict=True)
        ]
        return _all_of(found, lefts.shape)
    if tolerance:
        raise ValueError("`tolerance` is for estimates; between numbers, state `error`")
    evidence = compare_numbers(left, relation, right, error)
    return replace(evidence, summary=f"{label}: {evidence.summary}") if label else evidence


def _plain(value: Any) -> Any:
    return value.nearest() if isinstance(value, Ball) else value


def _all_of(found: list[Evidence], shape: tuple[int, ...]) -> Evidence:
    """The worst entry, with the sensitivity of the weakest that could have caught anything."""
    worst = worst_entry(dict(enumerate(found)), shape)
    caught = [item.sensitivity for item in found if item.finding == Finding.AGREES]
    if not shape or worst.finding != Finding.AGREES:
        return worst
    finite = [x for x in caught if x is not None and x < math.inf]
    blind = f"; {caught.count(math.inf)} could have caught nothing" * (math.inf in caught)
    weakest = max(finite, default=None if None in caught else math.inf)
    return replace(worst, summary=worst.summary + blind, sensitivity=weakest)


def _planted(bound: Any, relation: str) -> Any:
    """The right side of a statistical test, with the error that the engine has planted."""
    error = float(planted_shift(relation))
    if not error:
        return bound
    if not isinstance(bound, Estimate):
        return bound + error * abs(bound)
    moved = [end + error * abs(bound.value) for end in (bound.value, bound.low, bound.high)]
    return replace(
        bound, value=moved[0], low=moved[1], high=moved[2], possible=(-math.inf, math.inf)
    )


@states
def either(*options: Evidence) -> Evidence:
    """The evidence that at least one of `options`, which are pieces of evidence, holds."""
    if not options or not all(isinstance(item, Evidence) for item in options):
        raise TypeError("hv.either takes evidence, as in hv.either(hv.less(a, b), hv.less(c, d))")
    if any(item.finding == Finding.CONTEXT for item in options):
        raise TypeError("hv.context states nothing, so hv.either cannot take it")
    ranked = sorted(options, key=lambda item: _FIRMEST_FIRST.index(item.basis))
    holding = [e for e in ranked if e.finding == Finding.AGREES and e.sensitivity != math.inf]
    holding += [e for e in ranked if e.finding == Finding.EMPTY]
    open_ = [e for e in ranked if e.finding != Finding.CONTRADICTS]
    if holding:
        chosen = holding[0]
    elif ranked[-1].basis == Basis.FLOAT:  # rounding has the last word until the recheck
        chosen = replace(ranked[-1], finding=Finding.UNDECIDED)
    else:  # a refutation is as firm as its weakest part
        chosen = (open_ or ranked)[-1]
    needed = [item.sensitivity for item in holding or open_ if item.finding == Finding.AGREES]
    slacks = [item.slack for item in options if item.slack is not None]
    return replace(
        chosen,
        summary="either " + ", or ".join(item.summary for item in options),
        slack=max(slacks, default=None),
        sensitivity=None if None in needed else max((x or 0.0 for x in needed), default=None),
    )
