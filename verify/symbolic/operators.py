"""Expectations and indicators that wait to be worked out."""

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter


class E(sp.Expr):
    """`E(f, G, H)` is the mean of the `integrand` f over independent standard `normals` G and H.

    It stays unevaluated. For a closed form, use `expectation`.
    """

    is_real = True
    is_commutative = True
    is_number = False

    def __new__(cls, integrand: sp.Expr, *normals: sp.Symbol) -> sp.Expr:
        integrand = sp.sympify(integrand, strict=True)
        used = [normal for normal in normals if normal in integrand.free_symbols]
        return sp.Expr.__new__(cls, integrand, *used) if used else integrand

    @property
    def integrand(self) -> sp.Expr:
        return self.args[0]

    @property
    def normals(self) -> tuple[sp.Symbol, ...]:
        return self.args[1:]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return self.integrand.free_symbols - set(self.normals)

    def _latex(self, printer: LatexPrinter) -> str:
        over = ", ".join(map(printer._print, self.normals))
        return rf"\mathbb{{E}}_{{{over}}}\left[{printer._print(self.integrand)}\right]"

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"E[{printer._print(self.integrand)}]"


class Average(sp.Function):
    """A mean over variables with other laws, only for show."""

    def _latex(self, printer: LatexPrinter) -> str:
        return rf"\mathbb{{E}}\left[{printer._print(self.args[0])}\right]"

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"E[{printer._print(self.args[0])}]"


class sign(sp.sign):
    """Of a function. Asked if sympy's own is odd, as Max does, sympy may recurse without end."""

    def _eval_is_integer(self) -> None:
        return None


class Indicator(sp.Function):
    """1 where the argument is positive and 0 where it is negative, as a factor of an integrand."""

    is_real = True

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        return self if exponent.is_positive else None

    def _latex(self, printer: LatexPrinter) -> str:
        return rf"\mathbf{{1}}\left\{{{printer._print(self.args[0])} > 0\right\}}"

    def _sympystr(self, printer: StrPrinter) -> str:
        return f"pos(sign({printer._print(self.args[0])}))"
