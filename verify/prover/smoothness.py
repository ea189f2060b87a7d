"""Where the chain rule applies."""

from hdverify.language.binders import BINDER_TABLE
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Clause, Sign, kinks
from hdverify.language.terms import ZERO, Term, add, derivative, written
from hdverify.symbolic.conversion import shown


def smoothness(term: Term, name: str, normals: tuple[str, ...]) -> list[Clause]:
    """Conditions under which the chain rule applies: no kink and no root is met at zero."""
    if name not in term.free or term.op in BINDER_TABLE:
        return []
    inner, zeros, (base, k) = term, [], term.powered()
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
        else:
            zeros = [switch]
    needs = [need for part in inner.args for need in smoothness(part, name, normals)]
    return needs + [
        Clause((Sign(x, "!="),), f"{shown(term)} may have no derivative") for x in zeros
    ]
