"""The mean of a user's function of one normal variable: proved for a formula, else sampled."""

import contextlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from flint import arb, ctx
from numpy.typing import ArrayLike

from hdverify.arithmetic.ball_numbers import Ball, Pass, TooCostly, enclose
from hdverify.arithmetic.integrals import Values
from hdverify.arithmetic.intervals import LINE, Intervals
from hdverify.arithmetic.programs import Integral, compiled
from hdverify.arithmetic.scalars import decides
from hdverify.errors import Refusal, require_array, require_between, require_number, shown
from hdverify.language.functions import fraction
from hdverify.language.reading import Reader
from hdverify.language.syntax import Node, read_expression
from hdverify.language.terms import Term, call, number, substituted, variable
from hdverify.special import phi
from hdverify.theory.quadrature import Floats, around

Function = Callable[[Any], Any]  # of an array

REACH = 37  # in standard deviations. Beyond it the density underflows.
MAX_PANELS = 100_000
_HALF = np.concatenate([2 * np.sinh(np.linspace(0, 2, 45)), np.linspace(9, 36.5, 12), [REACH]])
_BREAKS = np.union1d(-_HALF, _HALF)
_MAX_ZEROS, _MAX_STEPS = 64, 32
_GRADED = 1e-3 / 256.0 ** np.arange(4)  # distances of the breaks around a zero
_COMPARISONS = {np.less, np.less_equal, np.greater, np.greater_equal, np.maximum, np.minimum}


def normal_mean(
    function: Function | str, *, mean: float = 0, sd: float = 1, kinks: ArrayLike = ()
) -> float:
    """E `function`(`mean` + `sd` G), for a standard normal G, to 1e-11 of the mean absolute value.

    A formula in one variable is integrated in ball arithmetic: its accuracy is proved, for a
    function whose mass lies within 1e12 sd of the mean. Otherwise it is refused.

    A Python function takes an array, and is sampled on panels that are cut until two rules agree.
    They also close in on each point where a step of its numpy arithmetic changes sign, as x - c
    does in a spike at c. A feature narrower than sd / 100 can still hide beside other mass, if it
    has no such step or is computed out of sight, as in scipy.stats: name its place in `kinks`. A
    function that is zero at every node is refused, unless balls show that it is zero between.
    """
    mean = require_between("mean", require_number("mean", mean), -1e300, 1e300)
    sd = require_between("sd", sd, 1e-300, 1e300)
    with np.errstate(all="ignore"):
        named = (require_array("kinks", kinks).ravel() - mean) / sd
        if isinstance(function, str):
            return _proved(function, mean, sd)
        if not callable(function):
            raise TypeError(f"function must be callable, or a formula, not {shown(function)}")
        return _sampled(function, mean, sd, named)


def _proved(formula: str, mean: float, sd: float) -> float:
    tree = read_expression(formula)
    if len(names := sorted(_names(tree) - {"pi"})) > 1:
        raise ValueError(f"the function must have one variable, not {', '.join(names)}")
    reader, G = Reader(names), variable("the normal")
    x = number(fraction(mean)) + number(fraction(sd)) * G
    integrand = substituted(reader.read(tree), {variable(name): x for name in names})
    for need in reader.requirements:  # a pole is left to the integrator
        gaps, relations = zip(*need.options, strict=True)
        spans = compiled(*gaps).run(Intervals(), dict.fromkeys(names, LINE))
        if "!=" not in relations and not any(map(decides, spans, relations)):
            raise Refusal(f"the function may be undefined: nothing rules out that {need.text}")

    def enclosure(term: Term) -> arb:
        return Values().enclosure(Integral(Term("mean", (term,), (G.data,))), {})

    for bits in (80, 160):
        with ctx.workprec(bits):
            ball = enclosure(integrand)
            size = enclosure(call("abs", integrand)) if ball.rel_accuracy_bits() < 44 else ball
            if ball.rad() < 1e-12 * size.abs_lower() + 5e-324 and abs(ball) < 1e308:
                return 0.0 if ball.contains(0) else float(ball)
    raise Refusal(
        "no bound on this mean was proved: it may be infinite, or the formula singular or beyond "
        "the integrator. A Python function in its place is sampled, without proof"
    )


def _names(node: Node) -> set[str]:
    return {node.text} if node.kind == "name" else set().union(*map(_names, node.children))


def _sampled(function: Function, mean: float, sd: float, kinks: Floats) -> float:
    nodes, weights, misfit = _rules()
    zeros = {z for z in (-mean / sd, *kinks[:_MAX_ZEROS]) if abs(z) < 36}
    cuts = np.concatenate([_BREAKS, kinks, around(zeros, _GRADED)])
    breaks, table = _BREAKS[[0, -1]], np.empty((1, len(nodes)))  # the integrand on each panel
    for turn in range(100):
        before, breaks = breaks, np.union1d(breaks, cuts[np.abs(cuts) < REACH])
        if not len(before) < len(breaks) < MAX_PANELS:
            break
        left, width = breaks[:-1, None], np.diff(breaks)[:, None]
        parent = before.searchsorted(breaks[:-1], "right") - 1
        table, new = table[parent], np.bincount(parent)[parent] > 1
        z = left[new] + width[new] * nodes
        values, steps = _watch(function, mean + sd * z)
        terms = values * phi(z)
        ends = terms[:, :: len(nodes) - 1]  # may round to a point where the function is 0 / 0
        np.copyto(ends, terms[:, [1, -2]], where=~np.isfinite(ends))
        table[new] = terms
        (parts, error), mass = (width * (table @ weights)).T, width * np.abs(table) @ weights[:, 0]
        error, size = np.abs(error), mass.sum()
        if not np.isfinite(size) or mass @ (np.abs(left + width / 2)[:, 0] > 36.5) > 1e-13 * size:
            raise Refusal("the function is undefined somewhere, or grows too fast to integrate")
        found = _zeros(steps, z, zeros) if turn < 4 else []
        cuts = around(found, _GRADED)
        if error.sum() > 1e-12 * size:
            # The node that a polynomial fits worst becomes a break, so what it saw stays in sight.
            rough = error > 1e-12 * size / len(error)
            odd = nodes[1 + np.abs(table[rough] @ misfit).argmax(axis=1), None]
            cuts = np.append(cuts, left[rough] + width[rough] * np.insert(odd, 0, 0.5, axis=1))
        elif not found:
            if size or _vanishes(function, mean, sd):
                return float(parts.sum())
            cuts = np.linspace(-8, 8, 2**15)  # a million nodes
    cause = "is too rough or singular for floats" if table.any() else "is 0 at every node"
    raise Refusal(f"the mean is in doubt, as the function {cause}: give it as a formula")


@cache
def _rules(order: int = 16) -> tuple[Floats, Floats, Floats]:
    """Nodes in [0, 1]; Gauss's weights, and Lobatto's less those; a map to the misfit at each.

    Lobatto's nodes lie between Gauss's, and just inside the ends, where they see a kink.
    """
    legendre = np.polynomial.Legendre.basis(order)
    nodes, weights = np.empty(2 * order + 1), np.zeros((2 * order + 1, 2))
    nodes[1::2], weights[1::2, 0] = np.polynomial.legendre.leggauss(order)
    nodes[::2] = [-1, *legendre.deriv().roots(), 1]
    weights[:, 1] = -weights[:, 0]
    weights[::2, 1] = 2 / (order * (order + 1) * legendre(nodes[::2]) ** 2)
    nodes[[0, -1]] *= 1 - 1e-13
    basis = np.polynomial.legendre.legvander(nodes, order // 2)
    misfit = np.eye(len(nodes)) - basis @ np.linalg.pinv(basis)
    return (nodes + 1) / 2, weights / 2, misfit[:, 1:-1]


class _Watched(np.ndarray):
    """An array that keeps, in `steps`, the operands of the first ufuncs that depend on it alone."""

    steps: list[Floats]

    def __array_finalize__(self, source: Any) -> None:
        self.steps = getattr(source, "steps", [])

    def __array_wrap__(self, result: Any, context: Any = None, scalar: bool = False, /) -> Any:
        ufunc, operands = context[:2] if context else (np.add, ())
        arrays = [x for x in operands if getattr(x, "size", 1) > 1]
        watched = all(isinstance(x, _Watched) and x.shape == result.shape for x in arrays)
        if not (arrays and watched) or len(self.steps) >= _MAX_STEPS:
            return result[()] if scalar else result
        if all(x.dtype == float for x in arrays):
            first, *others = map(np.asarray, operands[: ufunc.nin])
            if ufunc in _COMPARISONS or ufunc.__name__ == "clip":
                self.steps += [first - other for other in others]
            elif ufunc not in (np.add, np.subtract, np.negative):
                self.steps += map(np.asarray, arrays)
        return super().__array_wrap__(result, context, scalar)


def _watch(function: Function, x: Floats) -> tuple[Floats, list[Floats]]:
    watched = x.view(_Watched)
    values = np.ma.filled(function(watched), np.nan)
    if values.dtype.kind not in "biufO" or values.shape not in ((), x.shape):
        raise TypeError("function must give a real number for each entry of an array")
    return np.asarray(values, dtype=float), [s.ravel() for s in watched.steps if s.shape == x.shape]


def _zeros(steps: list[Floats], z: Floats, known: set[float]) -> list[float]:
    """The new places where a step changes sign, by secants. They are added to those `known`."""
    found, points = [], z.ravel()
    for step in steps:
        changes = np.flatnonzero(np.diff(step > 0))
        for i in changes if len(changes) <= _MAX_ZEROS else ():  # else a wave, or rounding
            zero = points[i] + (points[i + 1] - points[i]) * step[i] / (step[i] - step[i + 1])
            if abs(zero) < 36 and all(abs(zero - other) > 1e-12 for other in known):
                known.add(zero)
                found.append(round(zero, 14))  # which leaves no sliver beside the break at 0
    return found


def _vanishes(function: Function, mean: float, sd: float) -> bool:
    """Whether the function, run on one ball that holds every node, is exactly zero."""
    ball = Ball(arb(mean, REACH * sd))
    for x in (ball, np.array([[ball]])):
        state = Pass(bits=64, operations=100_000)
        with state.running(), contextlib.suppress(Exception, TooCostly):
            if enclose(np.ravel(function(x))[0]) == 0 and not state.guessed:
                return True
    return False
