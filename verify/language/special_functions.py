"""The special functions that formulas are written in.

Each stays whole under differentiation, so derived code keeps its numerically stable form.
`elementary` unfolds them into sympy's own functions.
"""

import mpmath
import sympy as sp
from sympy.printing.latex import LatexPrinter

UNDEFINED = (sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo)  # what sympy leaves where there is no real value


class SpecialFunction(sp.Function):
    """A real function of real arguments, with a definition in sympy's own functions."""

    is_real = True
    tex: str

    def definition(self) -> sp.Expr:
        raise NotImplementedError

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not self.is_number:
            return None
        # exp(-x^2 / 2) loses twice as many bits as x has before the point.
        size = max(mpmath.mag(self.args[0]._to_mpmath(20)), 0)
        return self.definition().evalf(mpmath.libmp.prec_to_dps(prec + 2 * size + 10))

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        arguments = ", ".join(printer._print(argument) for argument in self.args)
        call = rf"{self.tex}\left({arguments}\right)"
        return call if exp is None else f"{call}^{{{exp}}}"


class phi(SpecialFunction):
    """The standard normal density."""

    is_positive = True
    tex = r"\varphi"

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        if x.is_zero:
            return 1 / sp.sqrt(2 * sp.pi)
        return cls(-x) if x.could_extract_minus_sign() else None

    def definition(self) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -self.args[0] * self


class Q(SpecialFunction):
    """The standard normal tail."""

    is_positive = True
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

    is_positive = True
    tex = r"\mathrm{sigmoid}"

    def definition(self) -> sp.Expr:
        return 1 / (1 + sp.exp(-self.args[0]))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * sigmoid(-self.args[0])


class softplus(SpecialFunction):
    """log(1 + exp(x))."""

    is_positive = True
    tex = r"\mathrm{softplus}"

    def definition(self) -> sp.Expr:
        return sp.log(1 + sp.exp(self.args[0]))

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sigmoid(self.args[0])

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not self.is_number:
            return None
        with mpmath.workprec(prec + 30):  # the definition rounds to log(1) far to the left
            value = mpmath.log1p(sp.exp(self.args[0])._to_mpmath(prec + 30))
        return sp.Float(value, precision=prec)


class owens_t(SpecialFunction):
    """Owen's T(h, a): the integral of exp(-h^2 (1 + x^2) / 2) / (2 pi (1 + x^2)) over [0, a]."""

    tex = "T"

    @classmethod
    def eval(cls, h: sp.Expr, a: sp.Expr) -> sp.Expr | None:
        if a.is_zero or h.is_zero:
            return sp.atan(a) / (2 * sp.pi)
        if a.could_extract_minus_sign():
            return -cls(h, -a)
        return cls(-h, a) if h.could_extract_minus_sign() else None

    def definition(self) -> sp.Expr:
        """It has none in sympy's own functions, and so stays whole."""
        return self

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        h, a = self.args
        if argindex == 1:
            return phi(h) * (Q(a * h) - sp.S.Half)
        return phi(h) * phi(a * h) / (1 + a**2)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        if not self.is_number:
            return None
        with mpmath.workprec(prec + 30):
            h, a = (argument._to_mpmath(prec + 30) for argument in self.args)
            # The integrand changes at the scales 1 and 1/h, so panels double from the smaller.
            edges = [mpmath.mpf(0), min(abs(a), 1 / max(1, abs(h)))]
            while edges[-1] < abs(a):
                edges.append(min(abs(a), 2 * edges[-1]))
            area = mpmath.quad(lambda x: mpmath.exp(-((h * x) ** 2) / 2) / (1 + x * x), edges)
            value = mpmath.sign(a) * area * mpmath.exp(-h * h / 2) / (2 * mpmath.pi)
        return sp.Float(value, precision=prec)


def pos(x: sp.Expr) -> sp.Expr:
    """max(x, 0)."""
    return sp.Max(x, 0)


def neg(x: sp.Expr) -> sp.Expr:
    """min(x, 0)."""
    return sp.Min(x, 0)


def elementary(expression: sp.Expr) -> sp.Expr:
    """Unfold every special function into its definition."""
    return expression.replace(lambda e: isinstance(e, SpecialFunction), lambda e: e.definition())
