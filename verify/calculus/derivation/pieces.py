"""A function of one variable as smooth pieces, whose derivatives hold no deltas."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import mpmath
import sympy as sp

from hdverify.calculus.generation.stability import in_mpmath, stable
from hdverify.symbolic.special_functions import UNDEFINED, elementary

_SWITCHES = (sp.Max, sp.Min, sp.Abs, sp.sign)


@dataclass(frozen=True)
class Pieces:
    """`forms[i]` holds from `joints[i - 1]` up to, but not at, `joints[i]`."""

    variable: sp.Symbol
    joints: tuple[sp.Expr, ...]
    forms: tuple[sp.Expr, ...]

    def diff(self) -> "Pieces":
        forms = tuple(form.diff(self.variable) for form in self.forms)
        return Pieces(self.variable, self.joints, forms)

    def sides(self) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr]]:
        """Each joint, with the limits from its left and from its right."""
        for joint, pair in zip(self.joints, itertools.pairwise(self.forms), strict=True):
            left, right = (elementary(form).limit(self.variable, joint, side)
                           for form, side in zip(pair, "-+", strict=True))  # fmt: skip
            yield joint, left, right

    def expression(self) -> sp.Expr:
        conditions = [*(self.variable < joint for joint in self.joints), True]
        return sp.Piecewise(*zip(self.forms, conditions, strict=True))

    def in_mpmath(self) -> Callable[[mpmath.mpf], mpmath.mpf]:
        return in_mpmath(self.expression(), self.variable)


def split(expression: sp.Expr, variable: sp.Symbol) -> Pieces:
    start = sp.S.Zero if variable.is_positive else -sp.oo
    found = _split(stable(expression), variable, start, sp.oo)
    runs = (list(run)[-1] for _, run in itertools.groupby(found, key=lambda piece: piece[1]))
    ends, forms = zip(*runs, strict=True)
    return Pieces(variable, ends[:-1], forms)


def _split(
    expression: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr
) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """(right end, form) for each piece between `low` and `high`."""
    nodes = (e for e in sp.postorder_traversal(expression) if isinstance(e, _SWITCHES))
    switch = next(nodes, None)
    if expression.has(*UNDEFINED):
        raise ValueError(f"it is undefined at {x} = {float(_between(low, high)):g}")
    if switch is None:
        yield high, expression
        return
    rivals = switch.args if len(switch.args) > 1 else (switch.args[0], sp.S.Zero)
    crossings = sp.Union(
        *(
            sp.solveset(elementary(a - b), x, sp.Interval.open(low, high))
            for a, b in itertools.combinations(rivals, 2)
        )
    )
    if not (crossings.is_empty or isinstance(crossings, sp.FiniteSet)):
        raise ValueError(f"cannot find exactly where {switch} changes branch")
    for left, right in itertools.pairwise([low, *sorted(crossings), high]):
        branch = _branch(switch, {x: _between(left, right)})
        yield from _split(expression.xreplace({switch: branch}), x, left, right)


def _between(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    if left.is_finite:
        return (left + right) / 2 if right.is_finite else left + 1
    return right - 1 if right.is_finite else sp.S.Zero


def _branch(switch: sp.Expr, at: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """What `switch` equals near a point where it does not change."""
    values = {argument: argument.subs(at).evalf(30) for argument in switch.args}
    if not all(value.is_real for value in values.values()):
        raise ValueError(f"{switch} is undefined at {', '.join(f'{k} = {at[k]}' for k in at)}")
    if isinstance(switch, sp.Max | sp.Min):
        return (max if isinstance(switch, sp.Max) else min)(values, key=values.__getitem__)
    sign = sp.sign(values[switch.args[0]])
    return sign * switch.args[0] if isinstance(switch, sp.Abs) else sign
