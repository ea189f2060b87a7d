"""Where the chain rule applies."""

from collections.abc import Iterator

from hdverify.language.binders import BINDER_TABLE
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Clause, Sign, kinks
from hdverify.language.terms import ZERO, Term, add, derivative, substituted, written
from hdverify.symbolic.conversion import shown

MAX_KINKS = 4  # within a switch that is taken piece by piece


def smoothness(
    term: Term, name: str, normals: tuple[str, ...], *, flat: bool = False
) -> list[Clause]:
    """Conditions under which the chain rule applies: no kink and no root is met at zero.

    With `flat`, a kink may be met where its switch has a derivative of zero.
    """
    if name not in term.free or term.op in BINDER_TABLE:
        return []
    inner, zeros, (base, k) = term, [], term.powered()
    ways: list[tuple[Sign, ...]] = []
    if k > 1:
        if base.op == "abs" or (base.op in ("max", "min") and ZERO in base.args):
            inner = base  # a power such as pos(x)^2 smooths its kink
    elif term.op == "pow" and (term.args[1].op != "number" or k.q > 1):
        zeros = [term.args[0]]
    elif term.op in FUNCTIONS and (function := FUNCTIONS[term.op]).switch:
        switch = written(function.switch, *term.args)
        slopes = [derivative(switch, normal) for normal in normals if normal in switch.free]
        affine = slopes and not kinks(switch) and all(s.free.isdisjoint(normals) for s in slopes)
        if affine and function.branches and not function.jumps:  # met with probability zero
            zeros = [add(*(s**2 for s in slopes))]
        elif flat and function.branches and not (function.jumps or slopes):
            ways = list(_unless_flat(switch, name))
        else:
            zeros = [switch]
    ways += [(Sign(x, "!="),) for x in zeros]
    needs = [need for part in inner.args for need in smoothness(part, name, normals, flat=flat)]
    return needs + [Clause(options, f"{shown(term)} may have no derivative") for options in ways]


def _unless_flat(switch: Term, name: str) -> Iterator[tuple[Sign, ...]]:
    """For each piece of the switch: the point lies outside it, or it is not zero, or it is flat."""
    inner = [kink for kink in kinks(switch) if name in kink.term.free]
    if 0 < len(inner) <= MAX_KINKS and not (kink := inner[0]).jumps:
        for side, branch in ((1, kink.above), (-1, kink.below)):
            for options in _unless_flat(substituted(switch, {kink.term: branch}), name):
                yield *options, Sign(-side * kink.switch, ">")
    elif (slope := derivative(switch, name)) is not ZERO:
        plain = slope.value is not None or slope.has("diff")
        yield Sign(switch, "!="), *([] if plain else [Sign(slope, "==")])
