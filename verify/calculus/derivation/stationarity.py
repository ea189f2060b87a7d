"""The equations of Proposition 3.2 for any convex loss, from the scalar problem (133)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from hdverify.calculus.derivation.margins import law
from hdverify.models.data import GaussianMixture
from hdverify.models.symbols import G, H, R, V, alpha, kappa, lam, mu, ridge
from hdverify.symbolic.operators import E


class ell(sp.Function):
    """`ell(k, v)` is the k-th derivative at v of a smooth, convex loss."""

    is_real = True

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        return ell(self.args[0] + 1, self.args[1])

    def _sympystr(self, printer: StrPrinter) -> str:
        return "loss" + "'" * int(self.args[0]) + f"({printer._print(self.args[1])})"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        call = r"\ell" + "'" * int(self.args[0]) + rf"\left({printer._print(self.args[1])}\right)"
        return call if exp is None else f"{call}^{{{exp}}}"


class prox(sp.Function):
    """`prox(x, lam)` is the v at which v + lam ell'(v) = x. Its derivatives follow implicitly."""

    is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        v, x, weight = sp.symbols("v x weight", cls=sp.Dummy)
        condition = v + weight * ell(1, v) - x
        slope = -condition.diff((x, weight)[argindex - 1]) / condition.diff(v)
        return slope.xreplace({v: self, x: self.args[0], weight: self.args[1]})


class envelope(sp.Function):
    """The Moreau envelope: the least value of (x - v)^2 / (2 lam) + ell(v), at v = prox."""

    is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        v, x, weight = sp.symbols("v x weight", cls=sp.Dummy)
        cost = (x - v) ** 2 / (2 * weight) + ell(0, v)
        at_minimum = cost.diff((x, weight)[argindex - 1]).subs(x, v + weight * ell(1, v))
        return sp.simplify(at_minimum).xreplace({v: prox(*self.args), weight: self.args[1]})


@dataclass(frozen=True)
class Stage:
    """A rule in plain words, and the equations, or the objective, that it gives."""

    rule: str
    lines: tuple[sp.Basic, ...]


def mean(integrand: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
    """E[integrand] by linearity, with what is not random outside."""
    parts = (term.as_independent(*variables, as_Add=False) for term in _terms(integrand))
    return sp.Add(*(fixed * E(random, *variables) for fixed, random in parts))


def by_parts(integrand: sp.Expr, normal: sp.Symbol) -> sp.Expr:
    """An integrand with the same mean, by E[G F(G)] = E[F'(G)] for a standard normal G."""
    return sp.Add(
        *(
            (term / normal).diff(normal) if normal in sp.Mul.make_args(term) else term
            for term in _terms(integrand)
        )
    )


def _terms(integrand: sp.Expr) -> tuple[sp.Expr, ...]:
    """Multiply out, leaving the arguments of functions alone."""
    hidden = {call: sp.Dummy() for call in integrand.atoms(ell, envelope)}
    expanded = sp.expand_mul(integrand.xreplace(hidden))
    return sp.Add.make_args(expanded.xreplace({name: call for call, name in hidden.items()}))


nu = sp.Symbol("nu", positive=True)  # the lambda of (133)
X = alpha * H + mu * V
SCALAR_PROBLEM = -alpha * nu * kappa / 2 + envelope(X, alpha / nu)  # (133), under the mean
PENALTY = ridge * (mu**2 + alpha**2) / 2


@cache
def gradient() -> tuple[sp.Expr, ...]:
    """Integrands whose means vanish at the saddle point. They hold no second derivative."""
    objective = (SCALAR_PROBLEM + PENALTY).subs(nu, alpha / lam)
    return tuple(objective.diff(unknown) for unknown in (mu, lam, alpha))


@cache
def general_system() -> tuple[Stage, ...]:
    """From (133) with a ridge delta to (17), which is the last stage at delta = 0."""
    objective = SCALAR_PROBLEM + PENALTY
    smooth = [by_parts(integrand, H) for integrand in gradient()]
    scaled = [f * scale for f, scale in zip(smooth, (1, 2 * lam**2, lam / alpha), strict=True)]
    return (
        Stage("The scalar problem: least in mu and alpha, greatest in nu",
              (mean(objective, H, V),)),
        Stage("Put lambda = alpha / nu", (mean(objective.subs(nu, alpha / lam), H, V),)),
        Stage("Differentiate in mu, lambda and alpha", _equations(gradient(), H, V)),
        Stage("Integrate by parts in H, and clear factors", _equations(scaled, H, V)),
    )  # fmt: skip


@cache
def mixture_system() -> tuple[Stage, ...]:
    """From (17) to (18), whose means are over one Gaussian."""
    margin = law(GaussianMixture).derivation.result
    general = general_system()[-1].lines
    integrands = [line.lhs.replace(E, lambda f, *_: f).subs(V, margin) for line in general]
    first, second, third = by_parts(integrands[0], R), *integrands[1:]
    combined = [sp.Add(*_terms(lam * first - mu * third)), second, third]
    x = sp.expand(X.subs(V, margin))
    merged = x.subs({H: 0, R: 0}) + sp.sqrt(x.diff(H) ** 2 + x.diff(R) ** 2) * G
    single = [f.replace(prox, lambda _, weight: prox(merged, weight)) for f in combined]
    if any(f.has(H, R) for f in single):
        raise ValueError("the mixture's equations do not reduce to one Gaussian")
    return (
        Stage("Start from the general system", general),
        Stage("Put in the law of V", _equations(integrands, H, R)),
        Stage("Integrate the first by parts in R", _equations([first, second, third], H, R)),
        Stage("Multiply the first by lambda, and subtract mu times the third",
              _equations(combined, H, R)),
        Stage("Merge the independent Gaussians H and R into one, G", _equations(single, G)),
    )  # fmt: skip


def _equations(integrands: Sequence[sp.Expr], *variables: sp.Symbol) -> tuple[sp.Basic, ...]:
    return tuple(sp.Eq(mean(f, *variables), 0, evaluate=False) for f in integrands)
