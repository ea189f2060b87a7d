"""What follows from one loss: its derivatives, kinks and shape."""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from hdverify.arithmetic.normal_forms import vanishes
from hdverify.arithmetic.signs import Signs
from hdverify.calculus.derivation import shapes
from hdverify.calculus.derivation.pieces import Pieces, split
from hdverify.models.symbols import t
from hdverify.symbolic.conversion import from_sympy


@dataclass(frozen=True)
class DerivedLoss:
    value: Pieces
    derivative: Pieces
    curvature: Pieces
    kinks: tuple[tuple[sp.Expr, sp.Expr, sp.Expr], ...]  # place, left slope, right slope
    tail: str
    bottom: tuple[sp.Expr, sp.Expr] | None  # the ends of the interval on which it is least


@lru_cache(maxsize=32)
def derive_loss(definition: sp.Expr) -> DerivedLoss:
    value = split(definition, t)
    shapes.require_convex(value)
    derivative = value.diff()
    kinks = tuple(
        (place, left, right)
        for place, left, right in derivative.sides()
        if not vanishes(from_sympy(left - right), Signs({}))
    )
    shape = shapes.tail(value), shapes.bottom(derivative)
    return DerivedLoss(value, derivative, derivative.diff(), kinks, *shape)
