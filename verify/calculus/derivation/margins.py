"""The Gaussian means of Deng et al., Propositions 3.1 and 3.3, for `mean_given_w` to close.

`SHORTFALL`, `ETA` and `MISTAKE` are the integrands, in H and V, of the threshold (15), of the
function eta (19) and of the risk (91). `hv.MarginLaw` defines H, V, W and R.
"""

import sympy as sp

from hdverify.calculus.derivation.laws import law
from hdverify.calculus.derivation.stationarity import hard_margin
from hdverify.calculus.gaussian import Derivation, E, Step, close
from hdverify.models.data import Model
from hdverify.models.symbols import H, R, V, kappa, rho
from hdverify.symbolic.special_functions import neg

ETA = hard_margin()[-2].lines[0]  # (19)
SHORTFALL = hard_margin()[-1].lines[0] + kappa  # (15)
MISTAKE = sp.Heaviside(-rho * V - sp.sqrt(1 - rho**2) * H)  # (91)


def mean_given_w(integrand: sp.Expr, model: type[Model]) -> Derivation:
    """The derivation of the mean over H and R of an `integrand` in H and V, for a class of `model`.

    If V does not involve W, that is the whole mean.
    """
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
