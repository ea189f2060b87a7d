"""Formulas as text, and as LaTeX that GitHub renders, in a table cell too."""

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

# A pipe ends a table cell, angle brackets open HTML, and Markdown eats a backslash before
# punctuation. GitHub also refuses \operatorname.
_SAFE = {
    r"\operatorname*": r"\mathrm",
    r"\operatorname": r"\mathrm",
    r"\left|": r"\left\lvert ",
    r"\right|": r"\right\rvert ",
    r"\|": r"\Vert ",
    "|": r"\vert ",
    "<": r"\lt ",
    ">": r"\gt ",
    "\\\\": r"\cr ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    r"\,": " ",
    r"\;": " ",
    r"\:": r"\enspace ",
    r"\!": "",
}


class _Printer(LatexPrinter):
    def _print_Heaviside(self, step: sp.Heaviside, exp: str | None = None) -> str:
        text = rf"\mathbf{{1}}\left\{{{self._print(step.args[0])} > 0\right\}}"
        return text if exp is None else f"{text}^{{{exp}}}"

    def _print_Max(self, extreme: sp.Expr, exp: str | None = None) -> str:
        others = [argument for argument in extreme.args if argument != 0]
        if len(others) != 1:
            return self._hprint_variadic_function(extreme, exp)
        part = "+" if isinstance(extreme, sp.Max) else "-"
        text = rf"\left({self._print(others[0])}\right)_{{{part}}}"
        return text if exp is None else f"{text}^{{{exp}}}"

    _print_Min = _print_Max


class _DraftPrinter(_Printer):
    def _print_Min(self, extreme: sp.Expr, exp: str | None = None) -> str:
        return str(self._hprint_variadic_function(extreme, exp))

    def _print_log(self, call: sp.log, exp: str | None = None) -> str:
        power = "" if exp is None else f"^{{{exp}}}"
        return rf"\log{power}\left({self._print(call.args[0])}\right)"


class _TextPrinter(StrPrinter):
    def _print_Abs(self, call: sp.Abs) -> str:
        return f"abs({self._print(call.args[0])})"

    def _print_Max(self, extreme: sp.Expr) -> str:
        return f"{type(extreme).__name__.lower()}({self.stringify(extreme.args, ', ')})"

    _print_Min = _print_Max

    def _print_Piecewise(self, pieces: sp.Piecewise) -> str:
        cases = (
            f"{self._print(form)} "
            + ("otherwise" if when == sp.true else f"if {self._print(when)}")
            for form, when in pieces.args
        )
        return "{" + "; ".join(cases) + "}"

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"

    def _print_EulerGamma(self, _: sp.Expr) -> str:
        return "(-digamma(1))"

    def _print_zeta(self, call: sp.Expr) -> str:
        n = call.args[0]
        return f"(polygamma({n - 1}, 1)/({(-1) ** n * sp.factorial(n - 1)}))"

    def _print_ceiling(self, call: sp.Expr) -> str:
        return f"ceil({self._print(call.args[0])})"

    def _print_cot(self, call: sp.Expr) -> str:
        return f"tan({self._print(sp.pi / 2 - call.args[0])})"

    def _print_Relational(self, relation: sp.Rel) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)}"


def text(expression: sp.Basic) -> str:
    """An expression or relation, spelled as the formula language spells its functions."""
    return str(_TextPrinter().doprint(expression))


def latex(expression: sp.Basic) -> str:
    """The LaTeX of an expression or relation, without dollar signs."""
    return for_github(str(_Printer().doprint(expression))).replace("_{perp}", r"_{\perp}")


def for_draft(expression: sp.Basic) -> str:
    """The same for LaTeX itself, with amsmath and amssymb. It has only one reading."""
    return str(_DraftPrinter().doprint(expression))


def for_github(tex: str) -> str:
    """LaTeX with the same look, in commands that survive Markdown."""
    for unsafe, safe in _SAFE.items():
        tex = tex.replace(unsafe, safe)
    return " ".join(tex.split())
