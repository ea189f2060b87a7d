"""The special functions that formulas are written in.

Each stays whole under differentiation, so derived code keeps its numerically stable form. For a
limit or a series it unfolds into sympy's own functions, and its digits come from ball arithmetic.
"""

from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter

UNDEFINED = (sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo)  # what sympy leaves where there is no real value


class SpecialFunction(sp.Function):
    """A real function of real arguments, with a definition in sympy's own functions."""

    is_real = True
    tex: str

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        """Its values at 0 and at infinity. Being real, it must not stay whole at an infinite x."""
        if x.is_zero or x.has(*UNDEFINED, sp.AccumBounds):
            return cls(x, evaluate=False).definition()
        return None

    def definition(self) -> sp.Expr:
        raise NotImplementedError

    def far_out(self, side: int) -> sp.Expr:
        """A form in which nothing cancels as the argument goes to infinity on this side."""
        return self.definition()

    def _eval_rewrite(self, rule: Any, args: tuple[sp.Expr, ...], **hints: Any) -> sp.Expr | None:
        call, far = self.func(*args, evaluate=False), hints.get("limitvar")
        if call.definition() == call:
            return None
        end = args[0].limit(far, sp.oo) if rule == "tractable" and far is not None else None
        form = call.far_out(sp.sign(end)) if end in (sp.oo, -sp.oo) else call.definition()
        return form.rewrite(rule, **hints)

    def _eval_nseries(self, x: sp.Symbol, n: int, logx: Any, cdir: Any = 0) -> sp.Expr:
        if self._is_finite_at_zero(x):
            return self._taylor(x, n, logx, cdir)
        if self.definition() == self:
            raise sp.PoleError(f"{self} has no series at an infinite argument")
        far = sp.Dummy(positive=True)
        form = self.subs(x, 1 / far).rewrite("tractable", limitvar=far)
        return form.subs(far, 1 / x)._eval_nseries(x, n, logx, cdir)

    def _taylor(self, x: sp.Symbol, n: int, logx: Any, cdir: Any) -> sp.Expr:
        return self.definition()._eval_nseries(x, n, logx, cdir)

    def _eval_as_leading_term(self, x: sp.Symbol, logx: Any, cdir: Any) -> sp.Expr:
        """No power of x leads at an infinite argument. The error sends `limit` on to Gruntz."""
        if not self._is_finite_at_zero(x):
            raise sp.PoleError(f"{self} has no leading power")
        return self.func(*(argument.limit(x, 0) for argument in self.args))

    def _is_finite_at_zero(self, x: sp.Symbol) -> bool:
        ends = [argument.limit(x, 0) for argument in self.args]
        return not any(end.has(*UNDEFINED, sp.AccumBounds, sp.Limit) for end in ends)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        from hdverify.symbolic.conversion import digits  # which imports these classes

        return digits(self, prec) if self.is_number else None

    def _latex(self, printer: LatexPrinter, exp: str | None = None) -> str:
        arguments = ", ".join(printer._print(argument) for argument in self.args)
        call = rf"{self.tex}\left({arguments}\right)"
        return call if exp is None else f"{call}^{{{exp}}}"


class phi(SpecialFunction):
    """phi(x) = exp(-x^2 / 2) / sqrt(2 pi), the standard normal density."""

    is_positive = True
    tex = r"\varphi"

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        return cls(-x) if x.could_extract_minus_sign() else super().eval(x)

    def definition(self) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -self.args[0] * self


class Q(SpecialFunction):
    """Q(x) = P(G > x), the tail of a standard normal G."""

    is_positive = True
    tex = "Q"

    def definition(self) -> sp.Expr:
        return sp.erfc(self.args[0] / sp.sqrt(2)) / 2

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -phi(self.args[0])

    def far_out(self, side: int) -> sp.Expr:
        tail = phi(self.args[0], evaluate=False).definition() * _Mills(side * self.args[0])
        return tail if side > 0 else 1 - tail


class _Mills(sp.Function):
    """Q(x) / phi(x) for an x that grows, with the series that Gruntz's algorithm needs."""

    is_positive = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self.args[0] * self - 1

    def _eval_aseries(self, n: int, args0: Any, x: sp.Symbol, logx: Any) -> sp.Expr:
        u = 1 / self.args[0]
        terms = ((-1) ** k * sp.factorial2(2 * k - 1) * u ** (2 * k + 1) for k in range(n))
        return sp.Add(*terms)._eval_nseries(x, n, logx) + sp.Order(u ** (2 * n + 1), x)

    def _eval_as_leading_term(self, x: sp.Symbol, logx: Any, cdir: Any) -> sp.Expr:
        if self.args[0].limit(x, 0) == sp.oo:
            return (1 / self.args[0]).as_leading_term(x, logx=logx, cdir=cdir)
        return self.func(self.args[0].limit(x, 0))

    def _eval_rewrite_as_intractable(self, x: sp.Expr, **hints: Any) -> sp.Expr:
        return Q(x) / phi(x)


def Phi(x: sp.Expr) -> sp.Expr:
    """Phi(x) = Q(-x), the standard normal distribution function."""
    return Q(-x)


class sigmoid(SpecialFunction):
    """sigmoid(x) = 1 / (1 + exp(-x))."""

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

    def far_out(self, side: int) -> sp.Expr:
        x = self.args[0]
        return x + sp.log(1 + sp.exp(-x)) if side > 0 else self.definition()


class owens_t(SpecialFunction):
    """Owen's T(h, a): the integral of exp(-h^2 (1 + x^2) / 2) / (2 pi (1 + x^2)) over [0, a]."""

    tex = "T"

    @classmethod
    def eval(cls, h: sp.Expr, a: sp.Expr) -> sp.Expr | None:  # type: ignore[override]
        if h.is_infinite or a in (sp.oo, -sp.oo):
            return sp.S.Zero if h.is_infinite else sp.sign(a) * Q(abs(h)) / 2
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

    def _taylor(self, x: sp.Symbol, n: int, logx: Any, cdir: Any) -> sp.Expr:
        return sp.Function._eval_nseries(self, x, n, logx, cdir)

    def _eval_as_leading_term(self, x: sp.Symbol, logx: Any, cdir: Any) -> sp.Expr:
        if (value := super()._eval_as_leading_term(x, logx, cdir)) != 0:
            return value
        h, a = self.args
        return phi(h.limit(x, 0)) * phi(sp.S.Zero) * a.as_leading_term(x, logx=logx, cdir=cdir)


def pos(x: sp.Expr) -> sp.Expr:
    """The positive part, max(x, 0)."""
    return sp.Max(x, 0, evaluate=not irrational_constants(x))


def neg(x: sp.Expr) -> sp.Expr:
    """The negative part with its sign, min(x, 0)."""
    return sp.Min(x, 0, evaluate=not irrational_constants(x))


def irrational_constants(expression: sp.Expr) -> list[sp.Expr]:
    """The largest constant parts that call a function. sympy may get their signs wrong."""
    expression = sp.sympify(expression, strict=True)
    if expression.is_number:
        return [expression] if expression.has(sp.Function) else []
    return [constant for part in expression.args for constant in irrational_constants(part)]


def elementary(expression: sp.Expr) -> sp.Expr:
    """Unfold every special function into its definition."""
    return expression.replace(lambda e: isinstance(e, SpecialFunction), lambda e: e.definition())
