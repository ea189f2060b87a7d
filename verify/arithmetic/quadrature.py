"""Expectations over up to three normals in floating point, with an estimate of the error.

Each axis is cut where the integrand kinks or turns, and each piece gets the tanh-sinh rule
(Takahasi and Mori, 1974), whose nodes crowd toward the cuts.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from flint import fmpq
from scipy import special

from hdverify.arithmetic.programs import Binding, Integral, Program, compiled
from hdverify.language.functions import Function

Array = np.ndarray
Values = Mapping[str, Any]

_STEPS = {1: 1 / 32, 2: 1 / 10, 3: 1 / 4}  # of the rule, by dimension
_GRID = 128  # cells in which a sign change is looked for
_CHUNK = 400  # lines that are integrated at once


class Floats:
    add, multiply, power = np.add, np.multiply, np.power

    def number(self, value: fmpq) -> np.float64:
        return np.float64(float(value) if abs(value) < 2**1000 else np.nan)

    def unknown(self) -> float:
        return np.nan

    def rational_power(self, k: fmpq, x: Array) -> Array:
        return np.asarray(x) ** (int(k.p) if k.q == 1 and abs(k) < 2**53 else self.number(k))

    def call(self, function: Function, *arguments: Array) -> Array:
        assert function.floats
        return function.floats(*arguments)

    def prox(self, binding: Binding, *parameters: Any) -> Array:
        """By bisection on the bits of a float. Far out, where the slope overflows, it points in."""
        with np.errstate(all="ignore"):
            values, (x, lam) = binding.at(self, parameters)
            values, slope = values | {"the point": x, "the step": lam}, compiled(binding.optimality)
            side = np.where(slope.run(self, values | {binding.name: 5e-324})[0] < 0, 1.0, -1.0)
            bits = np.zeros(side.shape, np.int64)
            for place in reversed(range(63)):
                t = side * np.asarray(bits + (1 << place)).view(np.float64)
                bits += (side * slope.run(self, values | {binding.name: t})[0] <= 0) << np.int64(
                    place
                )
            return side * bits.view(np.float64) + 0 * (x + lam)


class Rule:
    """One pass over the cube [-reach, reach]^d.

    It leaves the integral in `value`, that of the absolute value in `mass`, the number of
    nodes in `nodes`, and for each kink the signs that its switch took in `sides`.
    """

    def __init__(self, integral: Integral, values: Values, reach: float, fineness: float) -> None:
        self._integral, self._values, self._reach = integral, values, reach
        step = _STEPS[len(integral.normals)] / fineness
        t = step * np.arange(-int(3.1 / step), int(3.1 / step) + 1)
        self._positions = special.expit(np.pi * np.sinh(t))
        self._weights = step * np.pi * np.cosh(t) * self._positions * self._positions[::-1]
        self.value, self.mass, self.nodes = 0.0, 0.0, 0
        self.sides: dict[int, set[bool]] = {}
        with np.errstate(all="ignore"):
            self._add([], np.ones((1, 1)))

    def _run(self, program: Program, coordinates: list[Array]) -> list[Array]:
        """Normals beyond the given coordinates are held at zero."""
        normals = self._integral.normals
        values = {**self._values, **dict.fromkeys(normals, np.float64(0))}
        return program.run(Floats(), values | dict(zip(normals, coordinates, strict=False)))

    def _add(self, outer: list[Array], weight: Array) -> None:
        """Integrate along the next axis, on each line that the columns `outer` fix."""
        x, weights = self._nodes(self._edges(outer, len(weight)))
        weight = weight * weights
        if len(outer) + 1 < len(self._integral.normals):
            keep = weight > 0
            columns = [np.broadcast_to(c, x.shape)[keep][:, None] for c in (*outer, x, weight)]
            for start in range(0, len(columns[0]), _CHUNK):
                *coordinates, part = (column[start : start + _CHUNK] for column in columns)
                self._add(coordinates, part)
            return
        terms = weight * self._run(self._integral.integrand, [*outer, x])[0]
        self.value += float(terms.sum())
        self.mass += float(np.abs(terms).sum())
        self.nodes += terms.size
        for index, switch in enumerate(self._run(self._integral.kinks, [*outer, x])):
            self.sides.setdefault(index, set()).update([np.max(switch) > 0, np.min(switch) >= 0])

    def _nodes(self, edges: Array) -> tuple[Array, Array]:
        """The rule in the variable v = Q(|x| / spread), which takes up most of the density."""
        spread = self._reach / 7
        tails = special.ndtr(-np.abs(edges) / spread)[:, :, None]
        left, right = tails[:, :-1], tails[:, 1:]
        z = special.ndtri(left * self._positions[::-1] + right * self._positions)
        x = np.where(edges[:, 1:, None] > 0, -spread, spread) * z
        weights = np.abs(right - left) * self._weights * spread * np.exp((z * z - x * x) / 2)
        return x.reshape(len(edges), -1), weights.reshape(len(edges), -1)

    def _edges(self, outer: list[Array], lines: int) -> Array:
        fixed = [-self._reach, 0, self._reach]
        if self._reach > 10:
            fixed += [-4, 4, -self._reach / 2, self._reach / 2]
        edges = [np.tile(fixed, (lines, 1))]
        edges += [self._zeros(s, outer, lines) for s in self._integral.switches[len(outer)]]
        return np.sort(np.hstack(edges))

    def _zeros(self, switch: Program, outer: list[Array], lines: int) -> Array:
        def along(x: Array) -> Array:
            return self._run(switch, [*outer, x])[0]

        return sign_changes(along, self._reach, (lines,), _GRID if lines == 1 else _GRID // 4)


def sign_changes(
    along: Callable[[Array], Array], reach: float, lines: tuple[int, ...], count: int = _GRID
) -> Array:
    """Those on each line, by bisection in `count` cells. One with fewer is padded with an end."""
    grid = np.linspace(-reach, reach, count + 1)
    positive = np.broadcast_to(along(grid) > 0, (*lines, len(grid)))
    changes = positive[..., 1:] != positive[..., :-1]
    cells = np.argsort(~changes, kind="stable")[..., : changes.sum(axis=-1).max()]
    low, width = grid[cells], grid[1] - grid[0]
    side = np.take_along_axis(positive, cells, axis=-1)
    for _ in range(50 if cells.size else 0):
        width /= 2
        low = low + width * ((along(low + width) > 0) == side)
    return np.where(np.take_along_axis(changes, cells, axis=-1), low, reach)
