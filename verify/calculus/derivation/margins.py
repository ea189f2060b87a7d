"""The law of V, (14), and the Gaussian means of Propositions 3.1 and 3.3 given W."""

from dataclasses import dataclass

import sympy as sp

from hdverify.calculus.gaussian import Derivation, E, Step, close
from hdverify.models.data import Model
from hdverify.models.symbols import G, H, R, V, W, Y, Z, kappa, q, rho, t
from hdverify.symbolic.special_functions import neg

SHORTFALL = neg(H + t * V) ** 2  # (15)
MARGIN = rho * V + sp.sqrt(1 - rho**2) * H
ETA = neg(MARGIN - 1 / q) ** 2 - (1 - rho**2) * kappa  # (19)
MISTAKE = sp.Heaviside(-MARGIN)  # (91)


@dataclass(frozen=True)
class Law:
    """V = shift + slope W + spread R, where W = Y U and the index is gain U, U standard normal."""

    shift: sp.Expr
    slope: sp.Expr
    spread: sp.Expr
    gain: sp.Expr
    derivation: Derivation


def law(model: type[Model]) -> Law:
    """The change of law behind Deng et al. (113), for any model."""
    U = sp.Symbol("U", real=True)
    gain = sp.sqrt(sp.expand(model.index.diff(G) ** 2 + model.index.diff(Z) ** 2))
    correlation = model.index.diff(G) / gain if gain != 0 else sp.S.Zero
    if sp.expand(model.index - model.index.diff(G) * G - model.index.diff(Z) * Z) != 0:
        raise ValueError(f"the index of {model.__name__} must be linear in G and Z")
    defined = Y * model.feature
    projected = defined.subs(G, correlation * U + sp.sqrt(1 - correlation**2) * R)
    reduced = sp.expand(projected).subs(Y**2, 1).subs(Y * U, W).subs(Y * R, R)
    shift, slope, spread = reduced.subs({W: 0, R: 0}), reduced.diff(W), reduced.diff(R)
    if sp.Tuple(shift, slope, spread).has(Y, U, W, R, Z):
        raise ValueError(f"the feature of {model.__name__} must be linear in Y and G")
    steps = (
        Step("V is the label times the feature along the signal", defined),
        Step("Split G into its parts along the standardised index U, and across it", projected),
        Step("Y squared is 1. Y U is W. Y is independent of R, so Y R is normal too", reduced),
    )
    return Law(shift, slope, spread, gain, Derivation(reduced, steps))


def mean_given_w(integrand: sp.Expr, model: type[Model]) -> Derivation:
    """The mean over H and R of a function of H and V. If V does not involve W, that is all."""
    fixed, random = integrand.as_independent(H, V, as_Add=True)
    derived = close(E(random.subs(V, law(model).derivation.result), H, R))
    steps = tuple(Step(step.rule, step.expression + fixed) for step in derived.steps)
    return Derivation(derived.result + fixed, steps)


def slope(integrand: sp.Expr, variable: sp.Symbol, model: type[Model]) -> sp.Expr:
    """An integrand for the derivative of the mean of neg(u)^2 plus a constant.

    Given W, u is normal with some mean m and variance v. Integration by parts then gives
    2 m' neg(u) + v' 1{u < 0}.
    """
    fixed, random = integrand.as_independent(H, V, as_Add=True)
    (u,) = (argument for argument in random.base.args if argument != 0)
    given = u.subs(V, law(model).derivation.result)
    m, v = given.subs({H: 0, R: 0}), sp.expand(given.diff(H) ** 2 + given.diff(R) ** 2)
    return (
        2 * m.diff(variable) * neg(u) + v.diff(variable) * sp.Heaviside(-u) + fixed.diff(variable)
    )
