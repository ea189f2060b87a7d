"""The values of terms with Gaussian means, at a batch of points and on rules of rising level.

Along a normal on which the integrands are smooth, the trapezoidal rule converges geometrically.
Along any other, Gauss-Legendre panels are cut at the kinks, afresh on each line.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from flint import arb, ctx

from hdverify.arithmetic.improper import QUICK_BITS
from hdverify.arithmetic.integrals import Values
from hdverify.arithmetic.programs import Program, compiled
from hdverify.arithmetic.quadrature import sign_changes
from hdverify.language.functions import FUNCTIONS, fraction
from hdverify.language.terms import ZERO, Term, mul, substituted, variable
from hdverify.special import phi
from hdverify.systems.proxes import Arrays, switches_of, zeros
from hdverify.theory.quadrature import GRADED, Floats, around, normal_rule

MAX_NODES = {1: 10**5, 2: 10**6, 3: 2 * 10**6}  # of one rule, by dimension
_BLOCK = 12_000  # nodes of one normal that are evaluated at once, so that they stay in the cache
_STEEP = 2  # a change in an argument, over a tenth of a standard deviation
_GROWTH = 1.4  # of the nodes along a normal, from one level to the next


class Terms:
    """Computes `outputs`. Means over the same normals share their nodes, and so their proxes."""

    def __init__(self, outputs: Sequence[Term]) -> None:
        self._stages: list[tuple[list[str], _Means]] = []
        self._means = sorted({x for term in outputs for x in term.walk() if x.op == "mean"})
        self.nodes = 0  # evaluated so far
        while means := [x for term in outputs for x in term.walk() if x.op == "mean"]:
            innermost = (x for x in means if not x.args[0].has("mean"))
            alike = sorted({x for x in innermost if x.data == means[0].data})
            names = [f"mean {len(self._stages)} {number}" for number in range(len(alike))]
            self._stages.append((names, _Means(means[0].data, [x.args[0] for x in alike])))
            put = dict(zip(alike, map(variable, names), strict=True))
            outputs = [substituted(term, put) for term in outputs]
        self._program = compiled(*outputs)

    def at(self, values: Mapping[str, Floats], level: int, *, wary: bool = False) -> Floats:
        """A row for each point, and a column for each output. NaN if the rule is too large."""
        values, arithmetic, rows = dict(values), Arrays(wary=wary), len(next(iter(values.values())))
        for names, means in self._stages:
            found, nodes = (
                np.full((len(names), rows), np.nan),
                math.prod(axis.nodes(level) for axis in means.axes),
            )
            block = max(1, _BLOCK * len(means.axes) ** 2 // nodes)
            for start in range(0, rows if nodes <= MAX_NODES[len(means.axes)] else 0, block):
                some = {name: column[start : start + block] for name, column in values.items()}
                means.add(found[:, start : start + block], some, level, arithmetic)
                self.nodes += nodes * min(block, rows - start)
            values |= dict(zip(names, found, strict=True))
        result = np.empty((len(outputs := self._program.run(arithmetic, values)), rows))
        for row, output in zip(result, outputs, strict=True):
            row[:] = output
        return result.T

    def missed_spike(self, values: Mapping[str, Floats], levels: Any) -> Term | None:
        """A mean on which the rule of these levels disagrees with one that cuts at every turn.

        That one is dear, so it is asked only at the point where the integrand is steepest.
        """
        for mean in (x for x in self._means if not x.args[0].has("mean") and len(levels)):
            if (steepness := _steepness(mean, values)).max() > _STEEP:
                row = slice(first := int(steepness.argmax()), first + 1)
                here = {name: column[row] for name, column in values.items()}
                ours = Terms([mean]).at(here, int(levels[first])).item()
                with ctx.workprec(QUICK_BITS):
                    point = {name: fraction(x.item()) for name, x in here.items()}
                    theirs = arb(compiled(mean).run(Values(), point)[0])
                if abs(theirs - ours) > 1e-7 * max(abs(ours), 1e-2):
                    return mean
        return None


def _steepness(mean: Term, values: Mapping[str, Floats]) -> Floats:
    """At each point, the most that the argument of a smooth function moves between two nodes."""
    smooth = (
        part.args[0]
        for part in mean.args[0].walk(into_binders=False)
        if (part.op in FUNCTIONS and part.args and not FUNCTIONS[part.op].branches)
        or (part.op == "pow" and part.powered()[1] < 1)
    )
    arguments = {x for x in smooth if x.free & {*mean.bound} and not x.has("prox")}
    columns = {name: column[:, None] for name, column in values.items()}
    most = np.zeros(len(next(iter(values.values()))))
    for name in mean.bound if arguments else ():
        line = columns | dict.fromkeys(mean.bound, np.ones(1)) | {name: np.linspace(-4, 4, 81)}
        for x in compiled(*sorted(arguments)).run(Arrays(), line):
            most = np.fmax(most, np.abs(np.diff(x + np.zeros(81))).max(axis=-1))
    return most


class _Means:
    """Factors that are free of the last normal are taken out of the sum along it."""

    def __init__(self, normals: tuple[str, ...], integrands: Sequence[Term]) -> None:
        if len(normals) not in MAX_NODES:
            raise ValueError(f"a mean may be over three normals at most, not {', '.join(normals)}")
        inner, outer = (
            [
                mul(*(x for x in f.parts("mul") if (normals[-1] in x.free) == side))
                for f in integrands
            ]
            for side in (True, False)
        )
        distinct = sorted({*inner})
        self._program, self._inner = compiled(*outer, *distinct), [*map(distinct.index, inner)]
        proxes = {x for term in integrands for x in term.walk() if x.op == "prox"}
        switches = {switch for term in integrands for switch in switches_of(term)}
        self.axes = []
        for axis, name in enumerate(normals):  # later normals smooth a kink, but maybe not much
            later = {variable(other): ZERO for other in normals[axis + 1 :]}
            own = sorted({substituted(switch, later) for switch in switches if name in switch.free})
            alone = len(normals) == 1 or all(
                x.free & {*normals} == {name} for x in proxes or [ZERO]
            )
            self.axes.append(_Axis(name, own, finer=alone))

    def add(self, out: Floats, values: Mapping[str, Any], level: int, arithmetic: Arrays) -> None:
        """Put the means at these points in the rows of `out`."""
        weights = []
        for axis in self.axes:
            values = {name: column[..., None] for name, column in values.items()}
            values[axis.name], weight = axis.rule(values, level, arithmetic)
            weights.append(weight)
        found = self._program.run(arithmetic, values)
        sums = [np.vecdot(factor, weights[-1])[..., None] for factor in found[len(out) :]]
        for row, factor, inner in zip(out, found, self._inner, strict=False):
            total = (factor * sums[inner])[..., 0]
            for weight in weights[-2::-1]:
                total = (total * weight).sum(axis=-1)
            row[:] = total


class _Axis:
    """One normal, with the switches of its kinks. If it is `finer`, its nodes are cheap."""

    def __init__(self, name: str, switches: Sequence[Term], *, finer: bool) -> None:
        places = {switch: zeros(switch, name) for switch in switches}
        self.name, self._finer = name, finer
        self._cuts = sorted({x for some in places.values() for x in some or ()})
        self._curved = [compiled(switch) for switch in switches if places[switch] is None]

    def nodes(self, level: int) -> int:
        """About how many its rule has."""
        if not (cuts := len(self._cuts) + 2 * len(self._curved)):
            return len(_trapezoids(level + self._finer)[0])
        even, graded, order = _panels(level + self._finer)
        return (len(even) + cuts * len(graded)) * order

    def rule(self, values: Mapping[str, Any], level: int, arithmetic: Arrays) -> tuple[Any, Any]:
        """Nodes and weights on each line that the values fix."""

        def along(switch: Program, x: Floats) -> Floats:
            return switch.run(arithmetic, {**values, self.name: x})[0]

        if not (self._cuts or self._curved):
            return _trapezoids(level + self._finer)
        even, graded, order = _panels(level + self._finer)
        lines = np.broadcast_shapes(*(column.shape for column in values.values()))[:-1]
        blank = np.zeros((*lines, 1))
        cuts = [blank + x for x in compiled(*self._cuts).run(arithmetic, values)]
        cuts += [sign_changes(partial(along, switch), even[-1], lines) for switch in self._curved]
        near = (np.concatenate(cuts, -1)[..., None] + graded).reshape(*lines, -1)
        near = np.fmax(np.fmin(near, even[-1]), even[0])
        return normal_rule(np.sort(np.concatenate([near, blank + even], -1)), order)


def _reach(level: int) -> float:
    return 5 + 1.2 * math.sqrt(level) + 2 * max(0, level - 8)


@lru_cache(maxsize=64)
def _trapezoids(level: int) -> tuple[Floats, Floats]:
    """Their offset alternates, or two rules would agree on a principal value at a pole."""
    step = 0.7 / _GROWTH**level
    count = round(_reach(level) / step)
    nodes = step * (np.arange(-count, count) + 0.25 + level % 2 / 2)
    return nodes, step * phi(nodes)


@lru_cache(maxsize=64)
def _panels(level: int) -> tuple[Floats, Floats, int]:
    """Even breaks, those about a cut, and the order. They close in on a cut that seems singular."""
    reach = _reach(level)
    even = np.linspace(-reach, reach, 1 + max(3, math.ceil(reach * _GROWTH**level / 3)))
    return even, around([0], GRADED if level > 6 else GRADED[:0]), 5 + 2 * level
