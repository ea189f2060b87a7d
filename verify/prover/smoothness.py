"""Where the chain rule applies."""

from collections.abc import Iterator

from hdverify.language.binders import BINDER_TABLE
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Clause, Sign, domain, kinks
from hdverify.language.terms import ZERO, Term, add, derivative, substituted, written
from hdverify.symbolic.conversion import shown

MAX_KINKS = 4  # within a switch that is taken piece by piece


def corner(part: Term) -> Term | None:
    """At its zeros one operation may be defined and have no derivative: a root, kink or jump."""
    if part.op == "pow":
        k = part.args[1].value
        return part.args[0] if k is None or k.q > 1 else None
    function = FUNCTIONS.get(part.op)
    return written(function.switch, *part.args) if function and function.switch else None


def interior(part: Term, name: str = "") -> Iterator[Sign]:
    """What makes one operation defined and smooth: as this variable moves, if one is named."""
    if part.powered()[1] < 0 and not corner(part):
        yield Sign(part.args[0], "!=")
    for (gap, relation), *_ in domain(part.op, *part.args) if part.op in FUNCTIONS else ():
        if not name or name in gap.free:
            yield Sign(gap, relation.replace(">=", ">"))
    if edge := corner(part):
        yield Sign(edge, ">" if part.op == "pow" else "!=")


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
    elif switch := corner(term):
        bends = any(kink.term is term and not kink.jumps for kink in kinks(term))
        slopes = [derivative(switch, normal) for normal in normals if normal in switch.free]
        affine = slopes and not kinks(switch) and all(s.free.isdisjoint(normals) for s in slopes)
        if affine and bends:  # met with probability zero
            zeros = [add(*(s**2 for s in slopes))]
        elif flat and bends and not slopes:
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
