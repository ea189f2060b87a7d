"""Numbers that carry a rigorous error, to confirm what floating point seems to show.

A check written with operators and numpy or scipy.special functions runs on them unchanged.
They never convert to float, so code that would lose the precision fails instead.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np
from flint import arb

BITS = 512
TYPED_DIGITS = 12  # a float with a decimal this short was typed; any other was rounded


def _by_midpoint(relation: Callable[[Any, Any], bool]) -> Callable[[arb, arb], bool]:
    return lambda x, y: relation(0, 0) if x.overlaps(y) else relation(x.mid(), y.mid())


def _power(x: arb, y: arb) -> arb:
    whole = y.unique_fmpz() if y.is_exact() else None
    if whole is not None and 0 <= whole <= 64:  # arb's own power is NaN on a ball around zero
        return math.prod([x] * int(whole), start=arb(1))
    return x**y


_METHODS = "exp expm1 log log1p sqrt sin cos tan sinh cosh tanh erf erfc gamma".split()  # noqa: SIM905
_UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: getattr(arb, name) for name in _METHODS},
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": operator.pos,
    "absolute": abs,
    "power": _power,
    "square": lambda x: x * x,
    "sign": arb.sgn,
    "arctan": arb.atan,
    "maximum": arb.max,
    "minimum": arb.min,
    "hypot": lambda x, y: (x * x + y * y).sqrt(),
    "logaddexp": lambda x, y: (x.exp() + y.exp()).log(),
    "expit": lambda x: 1 / (1 + (-x).exp()),
    "ndtr": lambda x: (-x / arb(2).sqrt()).erfc() / 2,
    "less": _by_midpoint(operator.lt),
    "less_equal": _by_midpoint(operator.le),
    "greater": _by_midpoint(operator.gt),
    "greater_equal": _by_midpoint(operator.ge),
    "equal": _by_midpoint(operator.eq),
    "not_equal": _by_midpoint(operator.ne),
}


class Ball(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, value: arb) -> None:
        self.value = value

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        target = options.pop("out", (self,))[0]
        if ufunc.__name__ not in _UFUNCS or method != "__call__" or options:
            return NotImplemented
        if not isinstance(target, Ball):
            return NotImplemented

        def apply(*numbers: Any) -> Any:
            result = _UFUNCS[ufunc.__name__](*map(enclose, numbers))
            return Ball(result) if isinstance(result, arb) else result

        return np.frompyfunc(apply, ufunc.nin, 1)(*(np.array(x, dtype=object) for x in inputs))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __getattr__(self, name: str) -> Callable[[], "Ball"]:
        """On an array of objects, numpy calls `exp` and the like as methods."""
        if name not in _METHODS:
            raise AttributeError(name)
        return lambda: Ball(_UFUNCS[name](self.value))


def enclose(number: Any) -> arb:
    """A ball that holds the number which `number` stands for."""
    if isinstance(number, Ball):
        return number.value
    if isinstance(number, Rational):
        return arb(int(number.numerator)) / int(number.denominator)
    number = float(number)
    if math.isfinite(number) and float(f"{number:.{TYPED_DIGITS}g}") == number:
        return enclose(Fraction(repr(number)))
    return arb(number, 8 * math.ulp(number) if math.isfinite(number) else 0)


def as_balls(value: Any) -> Any:
    """`value`, with each float in it replaced by the ball of its decimal."""
    if isinstance(value, list | tuple):
        return [as_balls(item) for item in value]
    if isinstance(value, float) and math.isfinite(value):
        return Ball(enclose(Fraction(repr(float(value)))))
    return value
