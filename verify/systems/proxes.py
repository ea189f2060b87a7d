"""The prox of a term: where it sticks at a kink, its derivative, and its value in floats."""

import math
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from hdverify.arithmetic.programs import Binding, compiled
from hdverify.arithmetic.quadrature import Floats
from hdverify.errors import Refusal
from hdverify.language.functions import Function
from hdverify.language.statements import kinks
from hdverify.language.terms import ONE, ZERO, Term, call, derivative, rewritten, substituted
from hdverify.language.terms import mean as averaged
from hdverify.language.terms import variable as named

MAX_PIECES = 256  # of a switch that has kinks of its own
_BESIDE = fmpq(1, 10**14)  # how far from a kink the slopes on its two sides are taken
_PLAIN = 8  # steps
_PROBES = np.sinh(np.linspace(-16, 16, 1000))[:, None] / 1000


class Corner(NamedTuple):
    """The prox is `place` for each point from `low` to `high`."""

    place: Term
    low: Term
    high: Term


def zeros(switch: Term, name: str) -> list[Term] | None:
    """Values of a variable among which are the switch's zeros, if it is piecewise linear."""
    pieces, found = [switch], set()
    for piece in pieces:
        if inner := next((k for k in kinks(piece) if name in k.switch.free), None):
            sides = {substituted(piece, {inner.term: side}) for side in (inner.above, inner.below)}
            pieces += sorted(sides - {*pieces})
            continue
        rate = derivative(piece, name)
        if name in rate.free or len(pieces) > MAX_PIECES:
            return None
        if rate is not ZERO:
            found.add(-substituted(piece, {named(name): ZERO}) / rate)
    return sorted(found)


@lru_cache(maxsize=256)
def corners(prox: Term) -> list[Corner]:
    body, (name,) = prox.args[0], prox.bound
    places = [zeros(kink.switch, name) for kink in kinks(body)]
    if None in places or body.has("prox", "mean", "average", "floor", "sign"):
        raise ValueError(
            f"the function of a prox must be continuous, hold no prox or mean, and kink only where "
            f"something piecewise linear in {name} is zero, as abs({name}) - 1 is"
        )

    return [_corner(prox, x) for x in sorted({x for some in places for x in some or ()})]


def _corner(prox: Term, place: Term) -> Corner:
    (body, _, step), t = prox.args, named(prox.bound[0])
    gap, slope = _BESIDE * (call("abs", place) + _BESIDE), derivative(body, t.data)
    low, high = (place + step * substituted(slope, {t: x}) for x in (place - gap, place + gap))
    return Corner(place, low, high)


def switches_of(term: Term) -> set[Term]:
    """Terms that change sign at its kinks. One in the value of a prox becomes one in its point."""
    proxes, value = [x for x in term.walk() if x.op == "prox"], named("the prox")
    marks = [(prox, corner) for prox in proxes for corner in corners(prox)]
    parts = [term, *(argument for prox in proxes for argument in prox.args[1:])]
    found = {kink.switch for part in parts for kink in kinks(part)}
    for switch, prox in product(sorted(found), proxes):
        if prox in switch.walk() and (
            places := zeros(substituted(switch, {prox: value}), value.data)
        ):
            found.discard(switch)
            marks += [(prox, _corner(prox, place)) for place in places]
    return found | {prox.args[1] - end for prox, corner in marks for end in corner[1:]}


def differentiated(term: Term) -> Term:
    """The term with each `diff` worked out."""

    def change(part: Term) -> Term:
        if part.op != "diff":
            return part
        inner, name = part.args[0], part.data
        if inner.op == "prox":
            return differentiated(_slope_of_prox(inner, name))
        slope = derivative(inner, name)
        means = (x for x in inner.walk() if x.op == "mean" and name in x.free)
        if part in slope.walk() or any(mean.has("sign", "floor") for mean in means):
            raise ValueError("a system cannot take this diff: it has no rule, or a mean has a jump")
        return differentiated(slope)

    return rewritten(term, change)


def _slope_of_prox(prox: Term, name: str) -> Term:
    """From prox + step f'(prox) = point, except where it sticks."""
    (body, point, step), t = prox.args, named(prox.bound[0])
    force = t + step * derivative(body, t.data)
    slope = -derivative(force - point, name) / derivative(force, t.data)
    slope = substituted(slope, {t: prox})
    for place, low, high in corners(prox):
        stuck = (call("sign", point - low) - call("sign", point - high)) / 2
        slope = stuck * derivative(place, name) + (ONE - stuck) * slope
    return slope


def turned(mean: Term) -> Term:
    """The same mean, in normals so rotated that its proxes depend on the first alone, if they can.

    A prox is then computed along a line of nodes, and not across a plane.
    """
    body, normals, point = mean.args[0], mean.bound, named("the point")

    def slopes(term: Term) -> dict[Term, Term]:
        """Along the normals on which it depends. None at all, unless it is linear in them."""
        found = {named(name): derivative(term, name) for name in normals if name in term.free}
        return found if all(x.free.isdisjoint(normals) for x in found.values()) else {}

    points = sorted(x.args[1] for x in body.walk() if x.op == "prox")
    if not points or not (along := slopes(points[0])) or body.has("mean"):
        return mean
    (first, size), *others = along.items()

    def aligned(part: Term) -> Term:
        if part.op != "add" or not others or (own := slopes(part)).keys() != along.keys():
            return part
        if any(own[G] * size is not own[first] * slope for G, slope in others):
            return part
        return substituted(part, dict.fromkeys(along, ZERO)) + own[first] / size * point

    body = rewritten(body, aligned)
    if others and any(not x.free.isdisjoint(normals) for x in switches_of(body)):
        return mean  # a kink that lay along an axis would cross the rule at a slant
    for other, b in others:  # Givens's rotations. The tiny shift keeps 0/0 out.
        a = size + fmpq(1, 10**100)
        size = (a**2 + b**2) ** fmpq(1, 2)
        cos, sin = a / size, b / size
        body = substituted(
            body, {first: cos * first - sin * other, other: sin * first + cos * other}
        )
    order = sorted(normals, key=lambda name: name != first.data)
    return averaged(substituted(body, {point: size * first}), tuple(order))


class Arrays(Floats):
    """Floats with a prox that takes a few steps of Newton's method. `wary` tests its convexity."""

    def __init__(self, *, wary: bool = False) -> None:
        self._wary = wary

    def number(self, value: fmpq) -> np.float64:
        small = value.height_bits() < 1000
        return np.float64(int(value.p) / int(value.q)) if small else super().number(value)

    def rational_power(self, k: fmpq, x: Any) -> Any:
        """numpy's general power costs as much as ten products."""
        if (top := int(k.p)) not in range(-4, 5) or (bottom := int(k.q)) > 2:
            return super().rational_power(k, x)
        result = math.prod([x] * (abs(top) // bottom - 1), start=x) if abs(top) >= bottom else 1
        result = result * np.sqrt(x) if bottom == 2 else result
        return result if top > 0 else np.reciprocal(result, dtype=float)

    def call(self, function: Function, *arguments: Any) -> Any:
        if function.name == "sigmoid":  # as accurate as scipy's, and with numpy's vectorised exp
            return 1 / (1 + np.exp(-arguments[0]))
        return super().call(function, *arguments)

    def prox(self, binding: Binding, *parameters: Any) -> Any:
        """Plain steps from 0, where most losses bend most. If they fail, steps in a bracket."""
        values, (x, lam) = binding.at(self, parameters)
        slope = derivative(binding.term.args[0], binding.name)
        curvature = derivative(slope, binding.name)
        low: Any = -1e300
        high: Any = 1e300
        for corner in (kinked := corners(binding.term)):
            place, first, last = compiled(*corner).run(self, values)
            gap = float(_BESIDE) * (np.abs(place) + float(_BESIDE))
            low = np.where(x >= first, np.maximum(low, place + gap * (x > last)), low)
            high = np.where(x <= last, np.minimum(high, place - gap * (x < first)), high)
        if self._wary:
            self._require_convex(binding, slope, values, lam)
        t = start = np.minimum(np.maximum(low, 0), high)
        small = np.where(stuck := low >= high, np.inf, 1e-7 * np.abs(x) + 1e-15)
        for turn in range(200):
            first, second = compiled(slope, curvature).run(self, values | {binding.name: t})
            excess = t + lam * first - x
            following = t - excess / (1 + lam * second)
            if kinked:
                following = np.where(stuck, start, np.minimum(np.maximum(following, low), high))
            if binding.name not in curvature.free or (done := np.abs(excess) < small).all():
                return following
            if turn >= _PLAIN:
                low, high = np.where(excess < 0, t, low), np.where(excess > 0, t, high)
                done |= high - low < 1e-14 * np.abs(t) + 1e-30
                lost = ~((low <= following) & (following <= high)) | ~done & (turn % 2 == 0)
                middle = np.sinh((np.arcsinh(low) + np.arcsinh(high)) / 2)
                following = np.where(lost, np.where(done, t, middle), following)
                if (done | np.isnan(excess) & (turn > _PLAIN)).all():
                    break
            t = following
        return np.where(done, following, np.nan)

    def _require_convex(self, binding: Binding, slope: Term, values: dict, lam: Any) -> None:
        """That the prox's objective has one stationary point, as far as samples can show."""
        names = sorted(slope.free - {binding.name})
        columns = np.broadcast_arrays(lam, *(values[name] for name in names))
        lam, *others = (np.ravel(x)[:: 1 + x.size // 25] for x in columns)
        [seen] = compiled(slope).run(
            self, {binding.name: _PROBES, **dict(zip(names, others, strict=True))}
        )
        force = _PROBES + lam * seen
        if (np.diff(force, axis=0) < -1e-9 * np.abs(force[1:])).any():
            raise Refusal("the objective of a prox is not convex, so its minimum may be missed")
