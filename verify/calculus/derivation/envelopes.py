"""Minima over one variable as sympy functions that know their derivatives, and means of them."""

from collections.abc import Iterable
from dataclasses import dataclass

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from hdverify.symbolic.operators import E


class _Smooth(sp.Function):
    """`f(k, x, ...)` is the k-th derivative in x of a function that is written with primes."""

    is_real = True
    text: str
    tex: str

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        if argindex != 2:
            raise ValueError(f"{self.text} is differentiated only in its first argument")
        return self.func(self.args[0] + 1, *self.args[1:])

    def _sympystr(self, printer: StrPrinter) -> str:
        return self.text + "'" * int(self.args[0]) + f"({printer._print(self.args[1])})"

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        call = self.tex + "'" * int(self.args[0]) + rf"\left({printer._print(self.args[1])}\right)"
        return call if exp is None else f"{call}^{{{exp}}}"


class ell(_Smooth):
    """`ell(k, v)` is the k-th derivative at v of a smooth, convex loss, times its class weight."""

    text, tex = "loss", r"\ell"


class force(_Smooth):
    """`force(0, t)` is g = (prox(t) - t) / lam, which is minus the loss's slope at the prox."""

    text, tex = "g", "g"


class weight(_Smooth):
    """`weight(0, h, A)` is the u at which `least(h, A)` is attained."""

    text, tex = "u", "u"


class prox(sp.Function):
    """`prox(x, lam)` is the v at which v + lam ell'(v) = x. Its derivatives follow implicitly."""

    is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        v, x, step = sp.symbols("v x step", cls=sp.Dummy)
        condition = v + step * ell(1, v) - x
        slope = -condition.diff((x, step)[argindex - 1]) / condition.diff(v)
        return slope.xreplace({v: self, x: self.args[0], step: self.args[1]})


class envelope(sp.Function):
    """The Moreau envelope: the least value of (x - v)^2 / (2 lam) + ell(v), at v = prox."""

    is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        v, x, step = sp.symbols("v x step", cls=sp.Dummy)
        cost = (x - v) ** 2 / (2 * step) + ell(0, v)
        at_minimum = cost.diff((x, step)[argindex - 1]).subs(x, v + step * ell(1, v))
        return sp.expand(at_minimum).xreplace({v: prox(*self.args), step: self.args[1]})


class least(sp.Function):
    """`least(h, A)` is the least value over u of `cost(u, h, A)` plus the penalty."""

    is_real = True

    @staticmethod
    def cost(u: sp.Expr, h: sp.Expr, A: sp.Expr) -> sp.Expr:
        return A * u**2 / 2 - h * u

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        u, *given = sp.symbols("u h A", cls=sp.Dummy)
        return self.cost(u, *given).diff(given[argindex - 1]).xreplace({u: weight(0, *self.args)})


@dataclass(frozen=True)
class Stage:
    """A rule in plain words, and the equations, or the objective, that it gives."""

    rule: str
    lines: tuple[sp.Basic, ...]


def mean(integrand: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
    """E[integrand] by linearity, with what is not random outside."""
    parts = (term.as_independent(*variables, as_Add=False) for term in terms(integrand))
    return sp.Add(*(fixed * E(random, *variables) for fixed, random in parts))


def vanishing(integrands: Iterable[sp.Expr], *variables: sp.Symbol) -> tuple[sp.Basic, ...]:
    """The equations that each has the mean zero."""
    return tuple(sp.Eq(mean(f, *variables), 0, evaluate=False) for f in integrands)


def by_parts(integrand: sp.Expr, normal: sp.Symbol) -> sp.Expr:
    """An integrand with the same mean, by E[G F(G)] = E[F'(G)] for a standard normal G."""
    return sp.Add(
        *(
            (term / normal).diff(normal) if normal in sp.Mul.make_args(term) else term
            for term in terms(integrand)
        )
    )


def root(linear: sp.Expr, unknown: sp.Expr) -> sp.Expr:
    """The value of `unknown`, a symbol or a power, at which an expression linear in it is 0."""
    x = sp.Dummy()
    expression = linear.subs(unknown, x)
    if (slope := expression.diff(x)).has(x):
        raise ValueError(f"{linear} is not linear in {unknown}")
    return -expression.subs(x, 0) / slope


def terms(integrand: sp.Expr) -> tuple[sp.Expr, ...]:
    """Multiply out, leaving the arguments of functions alone."""
    hidden = {call: sp.Dummy() for call in integrand.atoms(_Smooth, envelope, least)}
    expanded = sp.expand_mul(integrand.xreplace(hidden))
    return sp.Add.make_args(expanded.xreplace({name: call for call, name in hidden.items()}))
