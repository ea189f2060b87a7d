"""The numeric code of a loss, a link or a feature rule, whether it is named or a user's formula."""

import sympy as sp

from hdverify.calculus.derivation import shapes
from hdverify.calculus.derivation.losses import derive_loss
from hdverify.calculus.derivation.pieces import split
from hdverify.calculus.generation import python
from hdverify.models.symbols import kappa, t


def loss(name: str, definition: sp.Expr) -> str:
    derived = derive_loss(definition)
    attributes = {
        "joints": python.floats(derived.value.joints),
        "kinks": repr(tuple(tuple(map(float, kink)) for kink in derived.kinks)),
        "tail": f'"{derived.tail}"',
        "bottom": python.floats(derived.bottom) if derived.bottom else "None",
    }
    parts = ("value", "derivative", "curvature")
    functions = [python.function(part, [t], getattr(derived, part)) for part in parts]
    return python.namespace(name, str(definition), attributes, functions)


def link(name: str, definition: sp.Expr) -> str:
    pieces = split(definition, t)
    shapes.require_probability(pieces)
    attributes = {"joints": python.floats(pieces.joints)}
    return python.namespace(
        name, str(definition), attributes, [python.function("probability", [t], pieces)]
    )


def feature_rule(name: str, share: sp.Expr, parameters: tuple[str, ...] = ()) -> str:
    symbols = [sp.Symbol(parameter, positive=True) for parameter in parameters]
    function = python.function("share", [kappa, *symbols], split(share, kappa))
    return python.namespace(name, f"s^2 / r^2 = {share}", {}, [function])
