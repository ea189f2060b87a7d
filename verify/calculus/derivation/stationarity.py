"""The equations of Deng et al. as special cases: white features, a ridge, and no intercept.

`scalar_problem` is the objective. `general_system`, `mixture_system` and `hard_margin` derive
equations from it in stages, each of which has a `rule` in words and its `lines` in sympy.
"""

from collections.abc import Mapping
from functools import cache

import sympy as sp

from hdverify.calculus.derivation import saddle
from hdverify.calculus.derivation.envelopes import (
    Stage,
    by_parts,
    ell,
    envelope,
    least,
    mean,
    prox,
    root,
    terms,
    vanishing,
    weight,
)
from hdverify.calculus.derivation.laws import ARGUMENT, law
from hdverify.calculus.derivation.weights import derive_penalty
from hdverify.models.data import GaussianMixture
from hdverify.models.penalties import PENALTIES
from hdverify.models.symbols import (
    A,
    G,
    H,
    M,
    R,
    T,
    V,
    alpha,
    b,
    h,
    lam,
    mu,
    q,
    rho,
    ridge,
    sigma,
    t,
    theta,
    u,
    v,
    xi,
)
from hdverify.symbolic.special_functions import neg

__all__ = ["ell", "general_system", "hard_margin", "mixture_system", "prox", "scalar_problem"]

_PLAIN = {T: 0, b: 0}


def _over_coordinates(integrand: sp.Expr) -> sp.Expr:
    """The mean over theta and xi, where a ridge makes u(h) linear. Each has the mean square 1."""
    (form,) = derive_penalty(PENALTIES["ridge"]).weight.forms
    explicit = integrand.replace(least, lambda *_: least.cost(u, h, A) + PENALTIES["ridge"])
    explicit = explicit.replace(weight, lambda k, *_: form.diff(h, k)).subs(u, form)
    given = sp.Poly(explicit.subs({h: saddle.FIELD, v: 1}), theta, xi)
    return sp.Add(*(given.coeff_monomial(part) for part in (1, theta**2, xi**2)))


@cache
def eliminated() -> dict[sp.Expr, sp.Expr]:
    """A, M and sigma^2, from the weights' half."""
    half = [_over_coordinates(saddle.gradient()[unknown]) for unknown in (sigma, M, A)]
    found: dict[sp.Expr, sp.Expr] = {}
    for equation, unknown in zip(half, (A, M, sigma**2), strict=True):
        found[unknown] = sp.expand(root(sp.numer(sp.together(equation.subs(found))), unknown))
    return found


@cache
def scalar_problem() -> sp.Expr:
    """The objective (133) with a ridge, under the mean. The paper's lambda is alpha / lam."""
    weights = _over_coordinates(least(saddle.FIELD, A)) + saddle.COUPLING
    return envelope(ARGUMENT.subs(_PLAIN), lam) + sp.expand(weights.subs(eliminated()))


def _cleared(gradient: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
    scales = {mu: 1, lam: 2 * lam**2, alpha: lam / alpha}
    return [sp.Add(*terms(by_parts(gradient[x], H) * scale)) for x, scale in scales.items()]


@cache
def _integrands() -> list[sp.Expr]:
    return _cleared({x: f.subs(_PLAIN).subs(eliminated()) for x, f in saddle.gradient().items()})


@cache
def general_system() -> tuple[Stage, ...]:
    """The stages from that objective to the equations. Without a ridge, the last two are (17)."""
    objective = scalar_problem()
    stationary = _cleared({x: objective.diff(x) for x in (mu, lam, alpha)})
    solutions = tuple(sp.Eq(*item) for item in eliminated().items())
    return (
        Stage("With white features and a ridge delta, the weights' half gives", solutions),
        Stage("The scalar problem becomes (133)", (mean(objective, H, V),)),
        Stage("Differentiate that, and integrate by parts in H", vanishing(stationary, H, V)),
        Stage("The samples' half becomes the same", vanishing(_integrands(), H, V)),
    )


@cache
def mixture_system() -> tuple[Stage, ...]:
    """The stages from (17) to the mixture's equations (18), whose means are over one Gaussian."""
    margin = law(GaussianMixture).derivation.result
    integrands = [f.subs(V, margin) for f in _integrands()]
    first, second, third = by_parts(integrands[0], R), *integrands[1:]
    combined = [sp.Add(*terms(lam * first - mu * third)), second, third]
    x = sp.expand(ARGUMENT.subs(_PLAIN).subs(V, margin))
    merged = x.subs({H: 0, R: 0}) + sp.sqrt(x.diff(H) ** 2 + x.diff(R) ** 2) * G
    single = [f.replace(prox, lambda _, step: prox(merged, step)) for f in combined]
    if any(f.has(H, R) for f in single):
        raise ValueError("the mixture's equations do not reduce to one Gaussian")
    return (
        Stage("Put the law of V into (17)", vanishing(integrands, H, R)),
        Stage("Integrate the first by parts in R", vanishing([first, second, third], H, R)),
        Stage("Multiply the first by lambda, and subtract mu times the third",
              vanishing(combined, H, R)),
        Stage("Merge the independent Gaussians H and R into one, G", vanishing(single, G)),
    )  # fmt: skip


@cache
def hard_margin() -> tuple[Stage, ...]:
    """The stages to the SVM. The last two hold the integrands of (19), and of (15) less kappa."""
    objective = scalar_problem().replace(envelope, lambda x, step: neg(x - 1) ** 2 / (2 * step))
    constraint = sp.expand_mul(2 * lam * objective.subs(ridge, 0), deep=False)
    eta = _in_units(constraint, q, {mu: q * rho, alpha: q * sp.sqrt(1 - rho**2)})
    limit = _in_units(constraint, alpha, {mu: t * alpha}).subs(1 / alpha, 0)
    return (
        Stage("The envelope of the constraint t >= 1 is a squared distance. Under the mean,",
              (objective,)),
        Stage("This is bounded as lambda falls to 0 only if the mean of this is not positive",
              (constraint,)),
        Stage("Put mu = q rho, where q is the norm, and divide by q^2: eta of (19)", (eta,)),
        Stage("Put mu = t alpha instead, and let alpha grow: the threshold (15)", (limit,)),
    )  # fmt: skip


def _in_units(square: sp.Expr, unit: sp.Symbol, new: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """neg(x)^2 plus a constant, in new variables and divided by the square of a positive unit."""
    fixed, random = square.as_independent(H, V, as_Add=True)
    x = sp.Add(*random.base.args).subs(new)
    return neg(sp.expand_mul(x / unit)) ** 2 + fixed.subs(new) / unit**2
