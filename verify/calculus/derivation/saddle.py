"""The one scalar problem behind every prediction, and the two halves of its saddle point.

It is what the convex Gaussian min-max theorem leaves of a fit, in coordinates that make the
features white. The samples see the weights only through (mu, alpha, lam) and the intercept b, and
a weight sees the samples only through (M, A, sigma).
"""

from functools import cache

import sympy as sp

from hdverify.calculus.derivation.envelopes import (
    Stage,
    by_parts,
    ell,
    envelope,
    force,
    least,
    mean,
    prox,
    root,
    terms,
    vanishing,
    weight,
)
from hdverify.calculus.derivation.laws import ARGUMENT, law
from hdverify.models.data import Model
from hdverify.models.symbols import (
    A,
    H,
    M,
    R,
    T,
    V,
    Y,
    alpha,
    b,
    h,
    kappa,
    lam,
    mu,
    sigma,
    t,
    theta,
    xi,
)

FIELD = M * theta + sigma * xi
COUPLING = M * mu - A * (mu**2 + alpha**2) / 2 + lam * sigma**2 / (2 * kappa)
SCALAR_PROBLEM = envelope(ARGUMENT, lam) + least(FIELD, A) + COUPLING  # under the mean
RANDOM = (T, Y, V, H, theta, xi)

# Each derivative is solved for one unknown of the other half. That in b has none.
PARTNERS = {alpha: A, lam: sigma**2, mu: M, b: None, M: mu, A: alpha**2, sigma: lam}


@cache
def gradient() -> dict[sp.Symbol, sp.Expr]:
    """Integrands whose means vanish at the saddle point, by the unknown that was varied."""
    return {unknown: SCALAR_PROBLEM.diff(unknown) for unknown in PARTNERS}


@cache
def conditions() -> dict[sp.Symbol, sp.Expr]:
    """The same once H and xi have been integrated by parts."""
    return {unknown: by_parts(by_parts(f, H), xi) for unknown, f in gradient().items()}


def solved(unknown: sp.Symbol, integrand: sp.Expr) -> sp.Expr:
    """The integrand whose mean is the partner of `unknown`, in terms of g(t) and u(h)."""
    named = with_force(integrand).replace(weight, lambda k, *_: weight(k, h))
    partner = PARTNERS[unknown]
    return -named if partner is None else sp.Add(*terms(root(named, partner)))


def with_force(integrand: sp.Expr) -> sp.Expr:
    """Write the loss's derivatives at the prox by g(t) and g'(t), which a kink has too."""
    v, curvature = prox(t, lam), sp.Dummy()
    slope = (-ell(1, v)).diff(t).xreplace({ell(2, v): curvature})
    inverted = root(sp.numer(sp.together(slope - force(1, t))), curvature)
    named = integrand.replace(prox, lambda *_: v)
    named = named.xreplace({ell(1, v): -force(0, t), ell(2, v): inverted})
    return sp.Add(*map(sp.cancel, sp.Add.make_args(named)))


def samples_half(model: type[Model]) -> dict[sp.Symbol, sp.Expr]:
    """The integrands of A, sigma^2, M and zero, by the keys of PARTNERS, under a model's law."""
    found = {
        unknown: solved(unknown, by_parts(conditions()[unknown].xreplace(law(model).meanings), R))
        for unknown in (alpha, lam, mu, b)
    }
    return found | {mu: sp.collect(sp.expand(found[mu].subs(A, found[alpha])), force(0, t))}


@cache
def weights_half() -> dict[sp.Symbol, sp.Expr]:
    """The integrands of mu, alpha^2 and lam, by the keys of PARTNERS."""
    found = {unknown: solved(unknown, conditions()[unknown]) for unknown in (M, A, sigma)}
    # Adding terms of mean zero gives a square, which does not cancel when alpha is small.
    found[A] = sp.factor(found[A] - 2 * mu * (found[M] - mu) + mu**2 * (theta**2 - 1))
    return found


def stages() -> tuple[Stage, ...]:
    random = (t, h, *RANDOM)
    solutions = {unknown: solved(unknown, f) for unknown, f in conditions().items()}
    return (
        Stage("The scalar problem", (mean(SCALAR_PROBLEM, *RANDOM),)),
        Stage("Differentiate in alpha, lambda, mu, b, M, A and sigma",
              vanishing(gradient().values(), *RANDOM)),
        Stage("Integrate by parts in H and xi", vanishing(conditions().values(), *RANDOM)),
        Stage("Name the argument t, the field h and the force g, and solve for one unknown each",
              (sp.Eq(t, ARGUMENT), sp.Eq(h, FIELD), sp.Eq(force(0, t), -ell(1, prox(t, lam))),
               *equations(solutions, *random))),
    )  # fmt: skip


def equations(half: dict[sp.Symbol, sp.Expr], *random: sp.Symbol) -> tuple[sp.Basic, ...]:
    """Each partner as the mean of its integrand."""
    return tuple(
        sp.Eq(PARTNERS[unknown] or sp.S.Zero, mean(f, *random), evaluate=False)
        for unknown, f in half.items()
    )
