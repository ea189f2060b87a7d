"""The functions of the language, one record each.

A record's formulas are written in the language itself, in the arguments x and y.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import numpy as np
from flint import acb, arb, fmpq
from scipy import special

from hdverify.language import values
from hdverify.language.values import Number, exact_if_possible, maximum, minimum

TEX_KNOWS = ("exp", "log", "min", "max", "sin", "cos", "tan", "sinh", "cosh", "tanh")


@dataclass(frozen=True, kw_only=True, eq=False)
class Function:
    """Without `ball`, a function is only a name for its `meaning`.

    ball: its value in ball arithmetic. If it is `rational`, it also takes and keeps fractions.
    analytic: its continuation off the real line, which must be NaN at a kink or branch cut when
        its last argument is true. "ball" if that serves, as for a meromorphic function.
    series: its name among flint's power series, without which they come from `slopes`.
    needs: conditions that all hold where it is defined. One may have options, joined by "or".
    slopes: its partial derivatives, wherever `switch` is not zero. An empty one is not known.
    branches: its values where `switch` is positive and where it is negative.
    shape: "rises" or "falls" for each argument, on a domain that is a box, outside which `ball` is
        NaN. With " in size" it does so in |x|. `span` then holds its values at the ends.
    corners: what bounds it on a box, if it has no shape.
    span: bounds on its values, which an `open` function never takes.
    signed: what has the same sign, wherever all of `signed_if` are positive.
    inverse: that of a function with a shape, which takes each value strictly within its span.
    meaning: the same in simpler functions. mirror: its value at -x. known: some exact values.
    implies: other calls that are known once f is, which stands for this one.
    ratio, difference: from its value to that where the last argument is greater by 1.
    sympy: its name there, if that differs. tex: with one %s for all arguments, or one for each.
    """

    name: str
    ball: Callable[..., Any] | None = None
    floats: Callable[..., Any] | None = None
    analytic: Callable[..., acb] | Literal["ball"] | None = None
    series: str = ""
    rational: bool = False
    needs: tuple[str, ...] = ()
    slopes: tuple[str, ...] = ()
    switch: str = ""
    branches: tuple[str, ...] = ()
    jumps: bool = False
    shape: str = ""
    corners: Callable[..., list[Number]] | None = None
    span: tuple[str, str] = ("", "")
    open: bool = False
    signed: str = ""
    signed_if: tuple[str, ...] = ()
    inverse: str = ""
    meaning: str = ""
    mirror: str = ""
    known: Mapping[str, str] = field(default_factory=dict)
    implies: Mapping[str, str] = field(default_factory=dict)
    ratio: str = ""
    difference: str = ""
    sympy: str = ""
    tex: str = ""
    cost: int = 1

    @property
    def arity(self) -> int:
        return len(self.slopes) if self.ball else 1

    @property
    def variadic(self) -> bool:
        """Whether it picks one of its arguments, so that their number and order do not matter."""
        return sorted(self.branches) == ["x", "y"]

    def typeset(self, *arguments: str) -> str:
        name = self.name.replace("_", " ")
        command = name if name in TEX_KNOWS else f"mathrm{{{name}}}"
        pattern = self.tex or rf"\{command}\left(%s\right)"
        return pattern % (arguments if pattern.count("%s") > 1 else ", ".join(arguments))

    def at(self, *arguments: Number) -> Number:
        """A ball that holds the value, or the value itself where it is plainly rational."""
        assert self.ball
        if self.rational:
            return self.ball(*arguments)
        return exact_if_possible(self.ball(*map(arb, arguments)))


def fraction(x: float | Fraction | Decimal) -> fmpq:
    """Exactly x, so a float by its binary value."""
    return fmpq(*x.as_integer_ratio())


def _off_cut(z: acb, analytic: bool) -> bool:
    return z.sqrt(analytic=analytic).is_finite()


_NAN = acb(arb.nan())
# fmt: off
_TABLE = [
    Function(name="pi", ball=arb.pi, floats=lambda: np.pi, analytic="ball"),
    Function(name="exp", ball=lambda x: x.exp(), floats=np.exp, analytic="ball",
             series="exp", slopes=("exp(x)",), shape="rises", span=("0", ""), open=True,
             inverse="log(x)"),
    Function(name="log", ball=arb.log, floats=np.log, analytic=lambda z, a: z.log(analytic=a),
             series="log", needs=("x > 0",), slopes=("1/x",), shape="rises", signed="x - 1",
             inverse="exp(x)"),
    Function(name="sqrt", meaning="x^(1/2)", needs=("x >= 0",), tex=r"\sqrt{%s}"),

    Function(name="abs", ball=abs, rational=True, floats=np.abs, analytic=acb.real_abs,
             slopes=("sign(x)",), switch="x", branches=("x", "-x"),
             shape="rises in size", span=("0", ""), sympy="Abs",
             tex=r"\left\lvert %s\right\rvert"),
    Function(name="sign", ball=arb.sgn, floats=np.sign, analytic=acb.real_sgn,
             slopes=("0",), switch="x", branches=("1", "-1"), jumps=True,
             shape="rises", span=("-1", "1"), signed="x", mirror="-sign(x)"),
    Function(name="max", ball=maximum, rational=True, floats=np.maximum, analytic=acb.real_max,
             slopes=("(1 + sign(x - y))/2", "(1 - sign(x - y))/2"),
             switch="x - y", branches=("x", "y"), shape="rises, rises",
             meaning="(x + y + abs(x - y))/2", sympy="Max"),
    Function(name="min", ball=minimum, rational=True, floats=np.minimum, analytic=acb.real_min,
             slopes=("(1 - sign(x - y))/2", "(1 + sign(x - y))/2"),
             switch="x - y", branches=("y", "x"), shape="rises, rises",
             meaning="(x + y - abs(x - y))/2", sympy="Min"),
    Function(name="pos", meaning="max(x, 0)", tex=r"\left(%s\right)_{+}"),
    Function(name="neg", meaning="min(x, 0)", tex=r"\left(%s\right)_{-}"),
    Function(name="floor", ball=values.floor, rational=True, floats=np.floor,
             analytic=acb.real_floor, slopes=("0",), switch="sin(pi*x)", jumps=True, shape="rises"),
    Function(name="ceil", meaning="-floor(-x)", sympy="ceiling"),

    Function(name="phi", ball=lambda x: (-x * x / 2).exp() / (2 * arb.pi()).sqrt(),
             floats=lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi), analytic="ball",
             slopes=("-x*phi(x)",), shape="falls in size", span=("0", "1"), open=True,
             meaning="exp(-x^2/2)/(sqrt(2)*sqrt(pi))", tex=r"\varphi\left(%s\right)", cost=3),
    Function(name="Q", ball=lambda x: values.erfc(x / arb(2).sqrt()) / 2,
             floats=lambda x: special.ndtr(-x), analytic="ball",
             slopes=("-phi(x)",), shape="falls", span=("0", "1"), open=True,
             mirror="1 - Q(x)", implies={"Phiinv(f)": "-x", "Phiinv(1 - f)": "x"},
             tex=r"Q\left(%s\right)", cost=5, inverse="-Phiinv(x)"),
    Function(name="Phi", meaning="Q(-x)", tex=r"\Phi\left(%s\right)"),
    Function(name="Phiinv", ball=values.quantile, rational=True, floats=special.ndtri,
             needs=("x > 0", "1 - x > 0"), slopes=("1/phi(Phiinv(x))",), shape="rises",
             signed="x - 1/2", implies={"Q(-f)": "x", "Phiinv(1 - x)": "-f"},
             tex=r"\Phi^{-1}\left(%s\right)", cost=10, inverse="Q(-x)"),
    Function(name="erf", ball=lambda x: x.erf(), floats=special.erf, analytic="ball",
             slopes=("2*exp(-x^2)/sqrt(pi)",), shape="rises", span=("-1", "1"), open=True,
             signed="x", meaning="1 - 2*Q(sqrt(2)*x)", cost=4),
    Function(name="erfc", ball=values.erfc, floats=special.erfc, analytic="ball",
             slopes=("-2*exp(-x^2)/sqrt(pi)",), shape="falls", span=("0", "2"), open=True,
             meaning="2*Q(sqrt(2)*x)", cost=4),
    Function(name="owens_t", ball=values.owens_t, floats=special.owens_t,
             slopes=("phi(x)*(Q(x*y) - 1/2)", "phi(x)*phi(x*y)/(1 + y^2)"),
             corners=values.owens_t_corners, span=("-1/4", "1/4"), open=True, signed="y",
             tex=r"T\left(%s\right)", cost=300),
    Function(name="sigmoid", ball=values.sigmoid, floats=special.expit, analytic="ball",
             slopes=("sigmoid(x)*sigmoid(-x)",), shape="rises", span=("0", "1"), open=True,
             meaning="1/(1 + exp(-x))", mirror="1 - sigmoid(x)", inverse="log(x/(1 - x))"),
    Function(name="softplus", ball=values.softplus, floats=lambda x: np.logaddexp(0, x),
             analytic=lambda z, a: values.softplus(z, lambda w: (1 + w).log(analytic=a)),
             slopes=("sigmoid(x)",), shape="rises", span=("0", ""), open=True,
             meaning="log(1 + exp(x))", mirror="softplus(x) - x", inverse="log(exp(x) - 1)"),

    Function(name="sin", ball=lambda x: x.sin(), floats=np.sin, analytic="ball",
             series="sin", slopes=("cos(x)",), span=("-1", "1")),
    Function(name="cos", ball=lambda x: x.cos(), floats=np.cos, analytic="ball",
             series="cos", slopes=("-sin(x)",), span=("-1", "1")),
    Function(name="tan", meaning="sin(x)/cos(x)", needs=("cos(x) != 0",)),
    Function(name="atan", ball=arb.atan, floats=np.arctan,
             analytic=lambda z, a: z.atan() if _off_cut(1 + z * z, a) else _NAN,
             slopes=("1/(1 + x^2)",), shape="rises", span=("-pi/2", "pi/2"), open=True,
             signed="x", mirror="-atan(x)",
             known={"1": "pi/4", "sqrt(3)": "pi/3", "1/sqrt(3)": "pi/6", "sqrt(2) - 1": "pi/8",
                    "2 - sqrt(3)": "pi/12"}, inverse="sin(x)/cos(x)"),
    Function(name="asin", ball=arb.asin, floats=np.arcsin, needs=("1 - x^2 >= 0",),
             analytic=lambda z, a: z.asin() if _off_cut(1 - z * z, a) else _NAN,
             slopes=("1/sqrt(1 - x^2)",), switch="1 - x^2", shape="rises", span=("-pi/2", "pi/2"),
             signed="x", meaning="2*atan(x/(1 + sqrt(1 - x^2)))"),
    Function(name="acos", meaning="pi/2 - asin(x)", needs=("1 - x^2 >= 0",)),
    Function(name="sinh", ball=lambda x: x.sinh(), floats=np.sinh, analytic="ball",
             slopes=("cosh(x)",), shape="rises", signed="x", meaning="(exp(x) - exp(-x))/2",
             inverse="log(x + sqrt(1 + x^2))"),
    Function(name="cosh", ball=lambda x: x.cosh(), floats=np.cosh, analytic="ball",
             slopes=("sinh(x)",), shape="rises in size", span=("1", ""),
             meaning="(exp(x) + exp(-x))/2"),
    Function(name="tanh", ball=lambda x: x.tanh(), floats=np.tanh, analytic="ball",
             slopes=("1/cosh(x)^2",), shape="rises", span=("-1", "1"), open=True,
             signed="x", meaning="2*sigmoid(2*x) - 1", inverse="log((1 + x)/(1 - x))/2"),

    Function(name="gamma", ball=values.gamma, rational=True, floats=special.gamma,
             analytic=lambda z, _: z.gamma(), needs=("x > 0 or sin(pi*x) != 0",),
             slopes=("gamma(x)*digamma(x)",), corners=partial(values.valley_corners, values.gamma),
             series="gamma", signed="1", signed_if=("x",), known={"1/2": "sqrt(pi)"}, ratio="x",
             tex=r"\Gamma\left(%s\right)", cost=10),
    Function(name="factorial", meaning="gamma(x + 1)", needs=("x + 1 > 0 or sin(pi*x) != 0",)),
    Function(name="loggamma", ball=values.loggamma, floats=special.loggamma,
             analytic=lambda z, _: z.lgamma() if z.real > 0 else _NAN, needs=("x > 0",),
             slopes=("digamma(x)",), corners=partial(values.valley_corners, values.loggamma),
             series="lgamma", signed="(x - 1)*(x - 2)", meaning="log(gamma(x))",
             tex=r"\log\Gamma\left(%s\right)", cost=10),
    Function(name="polygamma", ball=values.polygamma, floats=special.polygamma, analytic="ball",
             needs=("x >= 0", "x - floor(x) == 0", "y > 0 or sin(pi*y) != 0"),
             slopes=("", "polygamma(x + 1, y)"), corners=values.polygamma_corners,
             signed="(-1)^(x + 1)", signed_if=("x", "y"),
             known={"1, 1": "pi^2/6", "1, 1/2": "pi^2/2"},
             difference="(-1)^x*factorial(x)/y^(x + 1)",
             tex=r"\psi^{(%s)}\left(%s\right)", cost=150),
    Function(name="digamma", meaning="polygamma(0, x)", needs=("x > 0 or sin(pi*x) != 0",),
             tex=r"\psi\left(%s\right)"),
    *(Function(name=name, ball=partial(values.incomplete_gamma, upper=upper),
               analytic=partial(values.complex_gamma_tail, upper=upper),
               floats=getattr(special, name), needs=("x > 0", "y >= 0"),
               slopes=("", f"{'-' * upper}y^(x - 1)*exp(-y)/gamma(x)"), switch="y",
               shape="rises, falls" if upper else "falls, rises", span=("0", "1"),
               signed="1" if upper else "y", meaning="" if upper else "1 - gammaincc(x, y)",
               cost=100)
      for name, upper in [("gammainc", False), ("gammaincc", True)]),
    Function(name="binomial", ball=values.binomial, rational=True, floats=special.binom,
             analytic="ball", needs=("x + 1 > 0 or sin(pi*x) != 0",),
             slopes=("binomial(x, y)*(digamma(x + 1) - digamma(x - y + 1))",
                     "binomial(x, y)*(digamma(x - y + 1) - digamma(y + 1))"),
             switch="pos(y + 1)*pos(x - y + 1)",
             signed="1", signed_if=("x + 1", "y + 1", "x - y + 1"), tex=r"\binom{%s}{%s}", cost=30),
]
# fmt: on
FUNCTIONS = {function.name: function for function in _TABLE}
