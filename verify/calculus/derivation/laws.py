"""What a data model makes of one sample: the law of V, Deng et al. (14), and that of t."""

from dataclasses import dataclass

import sympy as sp

from hdverify.calculus.gaussian import Derivation, Step
from hdverify.models.data import Model
from hdverify.models.symbols import G, H, N, R, T, V, W, Y, Z, alpha, b, mu

ARGUMENT = T + Y * b + mu * V + alpha * H  # t: a margin, or with Y = -1 a residual
NORMALS = (H, R, Z, N)  # given Y and W, t is a sum of these


@dataclass(frozen=True)
class Law:
    """V = shift + slope W + spread R, where W = Y U and the index is gain U, U standard normal.

    `meanings` gives T, Y and V in these variables.
    """

    shift: sp.Expr
    slope: sp.Expr
    spread: sp.Expr
    gain: sp.Expr
    derivation: Derivation
    meanings: dict[sp.Symbol, sp.Expr]


def law(model: type[Model]) -> Law:
    """The change of law behind Deng et al. (113), for any model."""
    U = sp.Symbol("U", real=True)
    gain = sp.sqrt(sp.expand(model.index.diff(G) ** 2 + model.index.diff(Z) ** 2))
    correlation = model.index.diff(G) / gain if gain != 0 else sp.S.Zero
    if sp.expand(model.index - model.index.diff(G) * G - model.index.diff(Z) * Z) != 0:
        raise ValueError(f"the index of {model.__name__} must be linear in G and Z")
    split = {G: correlation * U + sp.sqrt(1 - correlation**2) * R}
    defined = model.sign * model.feature
    projected = defined.subs(split)
    reduced = sp.expand(projected).subs(Y**2, 1).subs(Y * U, W).subs(Y * R, R)
    shift, slope, spread = reduced.subs({W: 0, R: 0}), reduced.diff(W), reduced.diff(R)
    if sp.Tuple(shift, slope, spread).has(Y, U, W, R, Z):
        raise ValueError(f"the feature of {model.__name__} must be linear in Y and G")
    steps = (
        Step("V is the label times the feature along the signal", defined),
        Step("Split G into its parts along the standardised index U, and across it", projected),
        Step("Y squared is 1. Y U is W. Y is independent of R, so Y R is normal too", reduced),
    )
    meanings = {T: model.target.subs(split), Y: model.sign, V: reduced}
    return Law(shift, slope, spread, gain, Derivation(reduced, steps), meanings)


def argument(model: type[Model]) -> tuple[sp.Expr, ...]:
    """t as its constant, its coefficient of W, and those of the NORMALS."""
    t = ARGUMENT.xreplace(law(model).meanings)
    return t.subs(dict.fromkeys((W, *NORMALS), 0)), *(t.diff(x) for x in (W, *NORMALS))
