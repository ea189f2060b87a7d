"""The numeric code of a loss, a link or a feature rule, whether it is named or a user's formula."""

from collections.abc import Callable, Mapping

import sympy as sp

from hdverify import special
from hdverify.calculus.derivation import shapes
from hdverify.calculus.derivation.losses import derive_loss
from hdverify.calculus.derivation.pieces import split
from hdverify.calculus.generation import python
from hdverify.models.formulas import read
from hdverify.models.links import LINKS
from hdverify.models.losses import CONSTRAINTS, LOSSES, REGRESSION_LOSSES
from hdverify.models.symbols import kappa, t
from hdverify.timeouts import time_limit

DERIVATION_SECONDS = 30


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


_KINDS: dict[str, tuple[Mapping[str, sp.Expr], str, Callable[..., str]]] = {
    "loss": (LOSSES, "t", loss),
    "regression loss": (REGRESSION_LOSSES, "t", loss),
    "link": (LINKS, "t", link),
    "feature rule": ({}, "kappa", feature_rule),
}


def derived_code(kind: str, text: str) -> object:
    """The class that `hdverify derive` would write for this formula, made on the spot."""
    named, variable, write = _KINDS[kind]
    names = [*named, *(name for name, loss in CONSTRAINTS.items() if loss in named)]
    definition = read(
        kind, text, {name: named[CONSTRAINTS.get(name, name)] for name in names}, variable
    )
    try:
        with time_limit(DERIVATION_SECONDS):
            source = write("Derived", definition)
    except (ValueError, TimeoutError, NotImplementedError, OverflowError) as error:
        raise ValueError(f"the {kind} {text!r:.80} is refused: {error}") from None
    # The source is printed from a parsed expression, and holds none of the user's text.
    namespace = dict(vars(special))
    exec(source, namespace)
    return namespace["Derived"]
