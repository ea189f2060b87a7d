"""The functions of numpy, scipy.special and math, by name, on fractions and balls."""

import operator
from collections.abc import Callable

from flint import arb, fmpq

from hdverify.arithmetic.scalars import Scalars
from hdverify.language import functions
from hdverify.language.functions import Number

_S = Scalars()
_at = {name: function.at for name, function in functions.FUNCTIONS.items() if function.ball}
MAX_BITS = 4096  # of a fraction that stays exact


def short(x: Number) -> Number:
    """`x` in its cheapest form: a small whole ball as a fraction, and a long fraction as a ball."""
    if isinstance(x, fmpq):
        return x if x.height_bits() <= MAX_BITS else arb(x)
    return fmpq(x.unique_fmpz()) if x.is_exact() and x.is_integer() and abs(x) < 2**64 else x


def _of_arb(name: str) -> Callable[[Number], Number]:
    return lambda x: getattr(arb(x), name)()


def _divide(x: Number, y: Number) -> Number:
    return arb.nan() if y == 0 else x / y


def _log(x: Number) -> Number:
    return arb.neg_inf() if x == 0 else _at["log"](x)


def _sqrt(x: Number) -> Number:
    return _S.rational_power(fmpq(1, 2), x)


def _log_ndtr(x: Number) -> Number:
    return arb(-_at["Q"](x)).log1p() if x > 0 else _log(_at["Q"](-x))


def _times(function: Callable[[Number], Number]) -> Callable[[Number, Number], Number]:
    return lambda x, y: x if x == 0 else x * function(y)


_xlogy = _times(_log)
_OF_THE_LANGUAGE = "sign exp erf erfc owens_t sin cos sinh cosh tanh gamma gammainc gammaincc"
_SAME_NAME = "expm1 log1p tan rgamma erfinv erfcinv erfi"
_INVERSES = "sin cos tan sinh cosh tanh"

FUNCTIONS: dict[str, Callable[..., Number]] = {
    **{name: _at[name] for name in _OF_THE_LANGUAGE.split()},
    **{name: _of_arb(name) for name in _SAME_NAME.split()},
    **{arc + name: _of_arb("a" + name) for name in _INVERSES.split() for arc in ("a", "arc")},
    **dict.fromkeys(["absolute", "fabs"], abs),
    **dict.fromkeys(["power", "float_power", "pow"], _S.power),
    **dict.fromkeys(["positive", "conjugate"], operator.pos),
    **dict.fromkeys(["arctan2", "atan2"], lambda y, x: arb.atan2(arb(y), arb(x))),
    **dict.fromkeys(["gammaln", "lgamma"], lambda x: _log(abs(arb(x).gamma()))),
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": _divide,
    "negative": operator.neg,
    "reciprocal": lambda x: _divide(fmpq(1), x),
    "square": lambda x: _S.rational_power(fmpq(2), x),
    "sqrt": _sqrt,
    "cbrt": lambda x: _at["sign"](x) * _S.rational_power(fmpq(1, 3), abs(x)),
    "hypot": lambda *sides: _sqrt(sum(_S.rational_power(fmpq(2), x) for x in sides)),
    "maximum": _at["max"],
    "minimum": _at["min"],
    "clip": lambda x, low, high: _at["min"](_at["max"](x, low), high),
    "exp2": lambda x: _S.power(fmpq(2), x),
    "log": lambda x, base=None: _log(x) if base is None else _divide(_log(x), _log(base)),
    "log2": lambda x: _log(x) / arb.const_log2(),
    "log10": lambda x: _log(x) / arb.const_log10(),
    "logaddexp": lambda x, y: _log(_at["exp"](x) + _at["exp"](y)),
    "expit": _at["sigmoid"],
    "log_expit": lambda x: -_at["softplus"](-x),
    "logit": lambda p: _log(p) - _log(1 - p),
    "xlogy": _xlogy,
    "xlog1py": _times(_of_arb("log1p")),
    "entr": lambda x: -_xlogy(x, x),
    "rel_entr": lambda x, y: _xlogy(x, x) - _xlogy(x, y),
    "erfcx": lambda x: _at["exp"](x * x) * _at["erfc"](x),
    "ndtr": lambda x: _at["Q"](-x),
    "log_ndtr": _log_ndtr,
    "ndtri": _at["Phiinv"],
    "psi": _of_arb("digamma"),
    "binom": _at["binomial"],
    "beta": lambda a, b: arb(a).gamma() * arb(b).gamma() * arb(a + b).rgamma(),
    "betaln": lambda a, b: arb(a).lgamma() + arb(b).lgamma() - arb(a + b).lgamma(),
    "betainc": lambda a, b, x: arb(x).beta_lower(arb(a), arb(b), regularized=1),
    # The methods of scipy.stats.norm, at the standard law
    "norm.pdf": _at["phi"],
    "norm.cdf": lambda x: _at["Q"](-x),
    "norm.sf": _at["Q"],
    "norm.logcdf": _log_ndtr,
    "norm.logsf": lambda x: _log_ndtr(-x),
    "norm.ppf": _at["Phiinv"],
    "norm.isf": lambda p: -_at["Phiinv"](p),
}
