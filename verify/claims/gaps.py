"""Judge the gap between two numbers, given all that is known of its error."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from numbers import Rational, Real
from typing import Any

import numpy as np
from flint import arb, fmpq

from hdverify.arithmetic import ball_numbers as balls
from hdverify.arithmetic import floats
from hdverify.claims.evidence import WORST_FIRST, Basis, Evidence, Finding, compared
from hdverify.claims.planting import planted_shift
from hdverify.language.functions import Number, fraction

DIGITS = (6, 8, 10)  # of the sides in a summary: the fewest that tell them apart
APART = 50.0  # the slack of sides with opposite signs, which is above that of any ratio


def compare_numbers(left: Any, relation: str, right: Any, error: float | None) -> Evidence:
    """The evidence at the worst entry. An error in the bound is caught if any entry catches it."""
    sides = _numbers("left", left), _numbers("right", right)
    if not sides[0].shape and not sides[1].shape:
        return _judge(sides[0].item(), relation, sides[1].item(), error)
    lefts, rights = paired(*sides)
    found = {
        index: _judge(lefts.item(index), relation, rights.item(index), error)
        for index in _telling(lefts.ravel(), relation, rights.ravel(), error)
    }
    caught = [item.sensitivity for item in found.values()]
    finite = [x for x in caught if x is not None and x < math.inf]
    provisional = any(item.basis == Basis.FLOAT for item in found.values())
    return replace(
        worst := worst_entry(found, lefts.shape),
        basis=Basis.FLOAT if provisional else worst.basis,
        sensitivity=min(finite, default=None if None in caught else math.inf),
    )


def paired(left: Any, right: Any) -> tuple[Any, ...]:
    """Both arrays in the shape of one of them. A row against a column is taken for a slip."""
    with suppress(ValueError):
        both = np.broadcast_arrays(left, right)
        if both[0].size and both[0].shape in (left.shape, right.shape):
            return both
    raise ValueError(f"arrays of the shapes {left.shape} and {right.shape} have no entries to pair")


def worst_entry(found: Mapping[int, Evidence], shape: tuple[int, ...]) -> Evidence:
    """The worst of the evidence at these flat indices of an array, with its place named."""
    worst = min(found, key=lambda i: (WORST_FIRST.index(found[i].finding), found[i].slack or 0))
    item, entry = found[worst], [int(i) for i in np.unravel_index(worst, shape)]
    summary = f"{item.summary} at {entry}, the worst of {math.prod(shape)} entries"
    return replace(item, summary=summary, values={**item.values, "entry": entry}) if shape else item


def _numbers(name: str, side: Any) -> Any:
    """A side as an array of floats, or of objects that are exact or balls."""
    if np.ma.is_masked(side):
        raise TypeError("a comparison cannot take a masked array: pass its .compressed()")
    if hasattr(side, "detach"):
        side = side.detach().cpu()
        side = (side.double() if side.is_floating_point() else side).numpy()
        if balls.current.get(None) is not None:  # not even a zero was typed
            return np.asarray(balls.each(balls.computed, balls.FLOATS, side))
    array = np.asarray(side)
    if array.dtype.kind != "O":
        if array.dtype.kind not in "biuf":
            raise TypeError(f"a comparison takes real numbers, not {name}={side!r:.60}")
        state = balls.current.get(None)
        return (
            np.asarray(balls.as_balls(array)) if state and state.rewritten and array.ndim else array
        )
    for entry in array.flat:
        if getattr(entry, "free_symbols", None):
            raise TypeError("for formulas, write hv.identical(a, b) or hv.decide(text)")
        if not (isinstance(entry, balls.Ball | Real | Decimal) or hasattr(entry, "evalf")):
            raise TypeError(
                "a comparison takes numbers, arrays of numbers, or one estimate a side, "
                f"not a value of type {type(entry).__name__} on the {name}"
            )
    return array


def _telling(left: Any, relation: str, right: Any, error: float | None) -> list[int]:
    """The entries that settle the comparison: of floats, those with the extreme gaps."""
    if state := balls.current.get(None):
        state.spend(5 * left.size)
    if state or "f" not in left.dtype.kind + right.dtype.kind:
        return list(range(left.size))
    left, right = left.astype(float), right.astype(float)
    doubt = floats.noise(left) + floats.noise(right) if error is None else error
    with np.errstate(all="ignore"):
        bound = right * (1 + float(planted_shift(relation)) * np.sign(right))
        gap = bound - left if "<" in relation else left - bound
        gap = -np.abs(gap) if relation == "==" else gap
        seen = (np.abs(gap) + doubt) / np.abs(right)
        measures = [gap + doubt, gap / (np.abs(left) + np.abs(right)), seen, -np.abs(left)]
        ordered = (np.where(np.isnan(measure), np.inf, measure) for measure in measures)
        return sorted({int(np.argmin(measure)) for measure in (gap - doubt, *ordered)})


def _judge(left: Any, relation: str, right: Any, error: float | None) -> Evidence:
    basis, x, y = _enclosed(left, right, error)
    if planted := planted_shift(relation):
        y += fraction(planted) * abs(y)
    small, large = (y, x) if ">" in relation else (x, y)
    gap = fmpq(0) if small == large else large - small
    margin = floats.decimal(error or 0.0)
    finding, blind = _finding(x, relation, y, gap, margin, basis, stated=error is not None)
    show = partial(_show, left, x), partial(_show, None if planted else right, y)
    tied = finding == Finding.AGREES and not abs(gap) > margin
    digits = next((k for k in DIGITS if tied or show[0](k) != show[1](k)), DIGITS[0])
    shown = show[0](digits), show[1](digits)
    summary = compared(shown[0], relation, shown[1], finding)
    if shown[0] == shown[1] and abs(gap) > margin:
        summary += f", with a gap of {_show(None, abs(gap), 3)}"
    if blind:
        summary += ", but both are lost in the " + (f"error of {error:g}" if error else "rounding")
    elif tied and error:
        summary += f" to within {error:.2g}"
    sensitivity = None
    blind |= not (y == 0 or abs(y) > 0)  # the bound itself is lost in rounding
    if finding == Finding.AGREES and (blind or 0 < abs(y) < arb.pos_inf()):
        reach = arb(abs(gap) + margin).upper() / arb(y).abs_lower()
        sensitivity = math.inf if blind else float(reach)
    return Evidence(
        finding=finding,
        basis=basis,
        summary=summary,
        values={"left": float(arb(x)), "relation": relation, "right": float(arb(y))},
        slack=_slack(arb(small).mid(), relation, arb(large).mid(), arb(gap).mid()),
        sensitivity=sensitivity,
    )


def _enclosed(left: Any, right: Any, error: float | None) -> tuple[Basis, Number, Number]:
    """Both sides as fractions or balls, and how far those can be trusted."""
    state, sides = balls.current.get(None), (left, right)
    if all(isinstance(side, Rational) for side in sides):
        return Basis.BOUNDED if error else Basis.EXACT, balls.enclose(left), balls.enclose(right)
    if state and (state.rewritten or any(isinstance(side, balls.Ball) for side in sides)):
        x, y = map(balls.enclose, sides)
        return Basis.BOUNDED if state.rough or error else Basis.EXACT, x, y

    def enclose(side: Any) -> Number:
        if isinstance(side, Rational):
            return balls.enclose(side)
        if error is None:
            return arb(float(side), float(floats.noise(float(side))))
        return floats.decimal(float(side))

    x, y = map(enclose, sides)
    overflow = arb.pos_inf() in (abs(x), abs(y))  # which no stated error covers
    return Basis.FLOAT if error is None or overflow else Basis.BOUNDED, x, y


def _finding(
    x: Number, relation: str, y: Number, gap: Number, margin: Number, basis: Basis, *, stated: bool
) -> tuple[Finding, bool]:
    """The finding, and whether it is an agreement that no bound could have escaped."""
    strict = "=" not in relation
    if gap < -margin or (gap > margin and relation == "=="):
        return Finding.CONTRADICTS, False
    if gap > margin:
        return Finding.AGREES, False
    if gap == 0 and basis == Basis.EXACT and not stated:
        return Finding.CONTRADICTS if strict else Finding.AGREES, False
    state = balls.current.get(None)
    if state:
        state.tied = True
    if strict or basis == Basis.FLOAT or not arb(gap).is_finite():
        return Finding.UNDECIDED, False
    if stated:  # an equation with zero says just that a residual is within the error
        swamped = abs(x) <= margin and abs(y) <= margin
        return Finding.AGREES, bool(swamped and not (relation == "==" and y == 0))
    if state:
        residual = relation == "==" and y == 0
        state.lost |= not (balls.coincide(x, y) and (residual or abs(x) > 0 or abs(y) > 0))
        if balls.coincide(x, y):
            return Finding.AGREES, False
    return (Finding.AGREES, True) if basis == Basis.EXACT else (Finding.UNDECIDED, False)


def _slack(small: arb, relation: str, large: arb, gap: arb) -> float | None:
    """The relative gap near a tie, and a measure that goes on growing with the sides' ratio."""
    if small == 0 or large == 0 or not gap.is_finite():  # there is no scale
        slack = max(-APART, min(float(gap.asinh() if gap.is_finite() else gap), APART))
    elif small * large > 0:
        ratio = (abs(gap) / min(abs(small), abs(large))).log1p()
        slack = float(gap.sgn() * ratio.asinh())
    else:
        bound = small if ">" in relation else large
        slack = float(gap.sgn() * (APART + abs(gap / bound).log()))
    return None if gap.is_nan() else -abs(slack) if relation == "==" else slack


def _show(given: Any, number: Number, digits: int) -> str:
    if isinstance(given, Rational) and number.height_bits() <= 64:
        return str(number)
    middle = arb(number).mid()
    beyond_floats = middle.is_finite() and middle != 0 and not 1e-300 < abs(middle) < 1e300
    return middle.str(digits, radius=False) if beyond_floats else f"{float(middle):.{digits}g}"
