"""The functions of the language, one record each.

A record's formulas are written in the language itself, in the arguments x and y.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import numpy as np
from flint import acb, arb, ctx, fmpq, fmpz
from scipy import special

Number: TypeAlias = fmpq | arb


@dataclass(frozen=True, kw_only=True, eq=False)
class Function:
    """Without `ball`, a function is only a name for its `meaning`.

    ball: its value in ball arithmetic. If it is `rational`, it also takes and keeps fractions.
    analytic: its continuation off the real line, which must be NaN at a kink or branch cut when
        its last argument is true. "ball" if that serves, as for a meromorphic function.
    needs: conditions, of which one holds wherever it is defined.
    slopes: its partial derivatives, wherever `switch` is not zero.
    branches: its values where `switch` is positive and where it is negative.
    shape: it rises or falls in x, or does so in |x|. `span` then holds its values at the ends.
    span: bounds on its values, which an `open` function never takes.
    meaning: the same in simpler functions. mirror: its value at -x. known: some exact values.
    """

    name: str
    ball: Callable[..., Any] | None = None
    floats: Callable[..., Any] | None = None
    analytic: Callable[..., acb] | Literal["ball"] | None = None
    rational: bool = False
    needs: tuple[str, ...] = ()
    slopes: tuple[str, ...] = ()
    switch: str = ""
    branches: tuple[str, ...] = ()
    jumps: bool = False
    shape: Literal["rises", "falls", "rises in size", "falls in size", ""] = ""
    span: tuple[str, str] = ("", "")
    open: bool = False
    meaning: str = ""
    mirror: str = ""
    known: Mapping[str, str] = field(default_factory=dict)
    tex: str = ""
    cost: int = 1

    @property
    def arity(self) -> int:
        return len(self.slopes) if self.ball else 1

    def at(self, *arguments: Number) -> Number:
        """A ball that holds the value, or the value itself where it is plainly rational."""
        assert self.ball
        if self.rational:
            return self.ball(*arguments)
        return exact_if_possible(self.ball(*map(arb, arguments)))


def fraction(x: float | Fraction | Decimal) -> fmpq:
    """Exactly x, so a float by its binary value."""
    return fmpq(*x.as_integer_ratio())


def exact_if_possible(x: arb) -> Number:
    """A ball of no radius, such as exp(0), as a fraction."""
    return x.fmpq() if x.is_exact() and (x.is_zero() or 1e-9 < abs(x) < 1e18) else x


def maximum(x: Number, y: Number) -> Number:
    return x if x >= y else y if y >= x else arb(x).max(y)


def minimum(x: Number, y: Number) -> Number:
    return x if x <= y else y if y <= x else arb(x).min(y)


def _floor(x: Number) -> Number:
    return fmpq(x.floor()) if isinstance(x, fmpq) else exact_if_possible(x.floor())


def _gamma(x: Number) -> Number:
    if isinstance(x, fmpq) and x.q == 1 and 0 < x <= 1000:
        return fmpq(fmpz.fac_ui(int(x.p) - 1))
    return arb(x).gamma()


def _erfc(x: Any) -> Any:
    """Far out, arb gives only a bound. The asymptotic series errs by less than its next term."""
    if not (isinstance(x, arb) and x > 2**16):
        return x.erfc()
    total, term, k = arb(0), arb(1), 0
    while term.abs_upper() > arb(2) ** -ctx.prec and k < 1000:
        total, term, k = total + term, -term * (2 * k + 1) / (2 * x * x), k + 1
    return (total + arb(0, term.abs_upper())) * (-x * x).exp() / (x * arb.pi().sqrt())


def _sigmoid(x: Any) -> Any:
    """Either form is exact. A wide ball stays finite in the one whose exponential is small."""
    if x.real.mid() >= 0:
        return 1 / (1 + (-x).exp())
    small = x.exp()
    return small / (1 + small)


def _softplus(x: Any, log1p: Callable[[Any], Any] = arb.log1p) -> Any:
    return x + log1p((-x).exp()) if x.real.mid() > 0 else log1p(x.exp())


def _owens_t(h: arb, a: arb) -> arb:
    with ctx.workprec(min(ctx.prec, 256)):
        decay = -h * h / 2
        area = acb.integral(lambda x, _: (decay * x * x).exp() / (1 + x * x), 0, a, eval_limit=3000)
        return area.real * decay.exp() / (2 * arb.pi())


# fmt: off
_TABLE = [
    Function(name="pi", ball=arb.pi, floats=lambda: np.pi, analytic="ball"),
    Function(name="exp", ball=lambda x: x.exp(), floats=np.exp, analytic="ball",
             slopes=("exp(x)",), shape="rises", span=("0", ""), open=True),
    Function(name="log", ball=arb.log, floats=np.log, analytic=lambda z, a: z.log(analytic=a),
             needs=("x > 0",), slopes=("1/x",), shape="rises"),
    Function(name="sqrt", meaning="x^(1/2)", needs=("x >= 0",), tex=r"\sqrt{%s}"),

    Function(name="abs", ball=abs, rational=True, floats=np.abs, analytic=acb.real_abs,
             slopes=("sign(x)",), switch="x", branches=("x", "-x"),
             shape="rises in size", span=("0", ""), tex=r"\left\lvert %s\right\rvert"),
    Function(name="sign", ball=arb.sgn, floats=np.sign, analytic=acb.real_sgn,
             slopes=("0",), switch="x", branches=("1", "-1"), jumps=True,
             shape="rises", span=("-1", "1"), mirror="-sign(x)"),
    Function(name="max", ball=maximum, rational=True, floats=np.maximum, analytic=acb.real_max,
             slopes=("(1 + sign(x - y))/2", "(1 - sign(x - y))/2"),
             switch="x - y", branches=("x", "y"), meaning="(x + y + abs(x - y))/2"),
    Function(name="min", ball=minimum, rational=True, floats=np.minimum, analytic=acb.real_min,
             slopes=("(1 - sign(x - y))/2", "(1 + sign(x - y))/2"),
             switch="x - y", branches=("y", "x"), meaning="(x + y - abs(x - y))/2"),
    Function(name="pos", meaning="max(x, 0)", tex=r"\left(%s\right)_{+}"),
    Function(name="neg", meaning="min(x, 0)", tex=r"\left(%s\right)_{-}"),
    Function(name="floor", ball=_floor, rational=True, floats=np.floor,
             slopes=("0",), switch="sin(pi*x)", jumps=True, shape="rises"),
    Function(name="ceil", meaning="-floor(-x)"),

    Function(name="phi", ball=lambda x: (-x * x / 2).exp() / (2 * arb.pi()).sqrt(),
             floats=lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi), analytic="ball",
             slopes=("-x*phi(x)",), shape="falls in size", span=("0", "1"), open=True,
             meaning="exp(-x^2/2)/(sqrt(2)*sqrt(pi))", tex=r"\varphi\left(%s\right)", cost=3),
    Function(name="Q", ball=lambda x: _erfc(x / arb(2).sqrt()) / 2,
             floats=lambda x: special.ndtr(-x), analytic="ball",
             slopes=("-phi(x)",), shape="falls", span=("0", "1"), open=True,
             mirror="1 - Q(x)", tex=r"Q\left(%s\right)", cost=5),
    Function(name="Phi", meaning="Q(-x)", tex=r"\Phi\left(%s\right)"),
    Function(name="erf", ball=lambda x: x.erf(), floats=special.erf, analytic="ball",
             slopes=("2*exp(-x^2)/sqrt(pi)",), shape="rises", span=("-1", "1"), open=True,
             meaning="1 - 2*Q(sqrt(2)*x)", cost=4),
    Function(name="erfc", ball=_erfc, floats=special.erfc, analytic="ball",
             slopes=("-2*exp(-x^2)/sqrt(pi)",), shape="falls", span=("0", "2"), open=True,
             meaning="2*Q(sqrt(2)*x)", cost=4),
    Function(name="owens_t", ball=_owens_t, floats=special.owens_t,
             slopes=("phi(x)*(Q(x*y) - 1/2)", "phi(x)*phi(x*y)/(1 + y^2)"),
             span=("-1/4", "1/4"), open=True, tex=r"T\left(%s\right)", cost=300),
    Function(name="sigmoid", ball=_sigmoid, floats=special.expit, analytic="ball",
             slopes=("sigmoid(x)*sigmoid(-x)",), shape="rises", span=("0", "1"), open=True,
             meaning="1/(1 + exp(-x))", mirror="1 - sigmoid(x)"),
    Function(name="softplus", ball=_softplus, floats=lambda x: np.logaddexp(0, x),
             analytic=lambda z, a: _softplus(z, lambda w: (1 + w).log(analytic=a)),
             slopes=("sigmoid(x)",), shape="rises", span=("0", ""), open=True,
             meaning="log(1 + exp(x))", mirror="softplus(x) - x"),

    Function(name="sin", ball=lambda x: x.sin(), floats=np.sin, analytic="ball",
             slopes=("cos(x)",), span=("-1", "1")),
    Function(name="cos", ball=lambda x: x.cos(), floats=np.cos, analytic="ball",
             slopes=("-sin(x)",), span=("-1", "1")),
    Function(name="tan", meaning="sin(x)/cos(x)", needs=("cos(x) != 0",)),
    Function(name="atan", ball=arb.atan, floats=np.arctan,
             slopes=("1/(1 + x^2)",), shape="rises", span=("-pi/2", "pi/2"), open=True,
             mirror="-atan(x)",
             known={"1": "pi/4", "sqrt(3)": "pi/3", "1/sqrt(3)": "pi/6", "sqrt(2) - 1": "pi/8",
                    "2 - sqrt(3)": "pi/12"}),
    Function(name="asin", ball=arb.asin, floats=np.arcsin, needs=("1 - x^2 >= 0",),
             slopes=("1/sqrt(1 - x^2)",), switch="1 - x^2", shape="rises", span=("-pi/2", "pi/2"),
             meaning="2*atan(x/(1 + sqrt(1 - x^2)))"),
    Function(name="acos", meaning="pi/2 - asin(x)", needs=("1 - x^2 >= 0",)),
    Function(name="sinh", ball=lambda x: x.sinh(), floats=np.sinh, analytic="ball",
             slopes=("cosh(x)",), shape="rises", meaning="(exp(x) - exp(-x))/2"),
    Function(name="cosh", ball=lambda x: x.cosh(), floats=np.cosh, analytic="ball",
             slopes=("sinh(x)",), shape="rises in size", span=("1", ""),
             meaning="(exp(x) + exp(-x))/2"),
    Function(name="tanh", ball=lambda x: x.tanh(), floats=np.tanh, analytic="ball",
             slopes=("1/cosh(x)^2",), shape="rises", span=("-1", "1"), open=True,
             meaning="2*sigmoid(2*x) - 1"),
    Function(name="gamma", ball=_gamma, rational=True, floats=special.gamma,
             needs=("x > 0", "sin(pi*x) != 0"), slopes=("",), known={"1/2": "sqrt(pi)"},
             tex=r"\Gamma\left(%s\right)", cost=10),
    Function(name="factorial", meaning="gamma(x + 1)", needs=("x + 1 > 0", "sin(pi*x) != 0")),
]
# fmt: on
FUNCTIONS = {function.name: function for function in _TABLE}
