"""The special functions that formulas are written in.

Each stays whole under differentiation, so derived code keeps its numerically stable form.
`elementary` unfolds them into sympy's own functions.
"""

import sympy as sp
from sympy.printing.latex import LatexPrinter


class SpecialFunction(sp.Function):
    """A real function of real arguments, with a definition in sympy's own functions."""

    is_real = True
    tex: str

    def definition(self) -> sp.Expr:
        raise NotImplementedError

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        return self.definition()._eval_evalf(prec) if self.is_number else None

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        arguments = ", ".join(printer._print(argument) for argument in self.args)
        call = rf"{self.tex}\left({arguments}\right)"
        return call if exp is None else f"{call}^{{{exp}}}"


class phi(SpecialFunction):
    """The standard normal density."""

    tex = r"\varphi"

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        return cls(-x) if x.could_extract_minus_sign() else None

    def definition(self) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -self.args[0] * self


class Q(SpecialFunction):
    """The standard normal tail."""

    tex = "Q"

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        return sp.S.Half if x.is_zero else None

    def definition(self) -> sp.Expr:
        return sp.erfc(self.args[0] / sp.sqrt(2)) / 2

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -phi(self.args[0])


def Phi(x: sp.Expr) -> sp.Expr:
    """The standard normal distribution function."""
    return Q(-x)


class sigmoid(SpecialFunction):
    """1 / (1 + exp(-x))."""

    tex = r"\mathrm{sigmoid}"

    def definition(self) -> sp.Expr:
        return 1 / (1 + sp.exp(-self.args[0]))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * sigmoid(-self.args[0])


class softplus(SpecialFunction):
    """log(1 + exp(x))."""

    tex = r"\mathrm{softplus}"

    def definition(self) -> sp.Expr:
        return sp.log(1 + sp.exp(self.args[0]))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sigmoid(self.args[0])


def pos(x: sp.Expr) -> sp.Expr:
    """max(x, 0)."""
    return sp.Max(x, 0)


def neg(x: sp.Expr) -> sp.Expr:
    """min(x, 0)."""
    return sp.Min(x, 0)


def elementary(expression: sp.Expr) -> sp.Expr:
    """Unfold every special function into its definition."""
    return expression.replace(lambda e: isinstance(e, SpecialFunction), lambda e: e.definition())
