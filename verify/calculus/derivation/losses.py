"""What follows from one loss: its derivatives, kinks, tail and equations."""

from dataclasses import dataclass

import sympy as sp

from hdverify.arithmetic.normal_forms import vanishes
from hdverify.arithmetic.signs import Signs
from hdverify.calculus.derivation import shapes
from hdverify.calculus.derivation.pieces import Pieces, split
from hdverify.calculus.derivation.stationarity import (
    Stage,
    ell,
    general_system,
    mixture_system,
    prox,
)
from hdverify.models.symbols import lam, t
from hdverify.symbolic.conversion import from_sympy
from hdverify.symbolic.operators import E


@dataclass(frozen=True)
class DerivedLoss:
    value: Pieces
    derivative: Pieces
    curvature: Pieces
    kinks: tuple[tuple[sp.Expr, sp.Expr, sp.Expr], ...]  # place, left slope, right slope
    tail: str
    bottom: tuple[sp.Expr, sp.Expr] | None  # the ends of the interval on which it is least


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


def loss_equations(loss: DerivedLoss) -> list[Stage]:
    """The fixed-point equations with this loss written in, and v for the prox."""
    v, x = sp.symbols("v x", real=True)
    slope, curvature = (f.expression().subs(t, v) for f in (loss.derivative, loss.curvature))
    stages = [
        Stage("The loss", (sp.Eq(ell(0, t), loss.value.expression()),)),
        Stage("Its derivatives", (sp.Eq(ell(1, v), slope), sp.Eq(ell(2, v), curvature))),
        Stage("v = prox(x) solves", (sp.Eq(v + lam * slope, x),)),
    ]
    if loss.kinks:
        stages += [
            Stage(f"It stays at the kink {place} for x in",
                  (sp.Interval(place + lam * left, place + lam * right),))
            for place, left, right in loss.kinks
        ]  # fmt: skip
        systems = [("Any model", general_system()[2])]
        derivatives = {ell(1, v): (x - v) / lam}
    else:
        systems = [("Any model", general_system()[-1]), ("Gaussian mixture", mixture_system()[-1])]
        derivatives = {ell(1, v): slope, ell(2, v): curvature}
    for name, system in systems:
        argument = next(iter(system.lines[0].atoms(prox))).args[0]
        lines = [_with_prox_named(line, v, derivatives) for line in system.lines]
        stages.append(Stage(f"{name}, with a ridge delta", (sp.Eq(x, argument), *lines)))
    return stages


def _with_prox_named(line: sp.Basic, v: sp.Symbol, derivatives: dict[sp.Expr, sp.Expr]) -> sp.Basic:
    """The equation with v for the prox. Each mean is then over v, as far as it shows."""

    def named(integrand: sp.Expr, *_: sp.Symbol) -> sp.Expr:
        return E(integrand.replace(prox, lambda *_: v).xreplace(derivatives), v)

    return sp.Eq(line.lhs.replace(E, named), 0, evaluate=False)
