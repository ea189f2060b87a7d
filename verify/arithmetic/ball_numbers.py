"""Numbers that carry their error, for running a Python check again without rounding.

They take part in Python's operators and numpy's ufuncs. They never convert to float, so code that
would lose the error fails instead.
"""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Rational
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from hdverify.arithmetic import floats
from hdverify.arithmetic.ball_functions import FUNCTIONS, short
from hdverify.language.functions import Number


class TooCostly(BaseException):
    """A pass has used up its operations. The check's own `except` must not catch this."""


@dataclass
class Pass:
    """One run of a check in balls.

    A branch on two balls that overlap takes their difference to have the sign `lean`.
    """

    bits: int
    operations: int
    lean: int = 0
    guessed: bool = False  # there was such a branch
    wildly: bool = False  # on balls that do not coincide
    tied: bool = False  # more bits might tell more
    lost: bool = False  # and the sides of a tie have too few digits to count as equal
    rough: bool = False  # a float of unknown error came in
    rewritten: bool = True  # the floats inside the check are in sight

    def __post_init__(self) -> None:
        self.largest = self.operations // 20  # entries of an array in balls

    def spend(self, operations: int) -> None:
        self.operations -= operations
        if self.operations < 0:
            raise TooCostly

    @contextmanager
    def running(self) -> Iterator[None]:
        token = current.set(self)
        try:
            with ctx.workprec(self.bits):
                yield
        finally:
            current.reset(token)


current: ContextVar[Pass] = ContextVar("pass")


def enclose(number: Any) -> Number:
    """The fraction that `number` stands for, or a ball that holds it."""
    if isinstance(number, Ball):
        return number.value
    if isinstance(number, int | np.integer | np.bool_):
        return fmpq(int(number))
    if isinstance(number, Rational):
        return fmpq(int(number.numerator), int(number.denominator))
    known = floats.recognise(number) if isinstance(number, FLOATS) else None
    return computed(number).value if known is None else known


def computed(value: float) -> "Ball":
    return Ball(rough(value, floats.noise(float(value))))


def rough(value: float, error: float) -> arb:
    current.get().rough = True
    return arb(float(value), float(error)) if math.isfinite(value) else arb.nan()


def coincide(x: Number, y: Number) -> bool:
    """Whether two balls that overlap share half of the working digits, and so count as equal."""
    size = max(arb(x).abs_lower(), arb(y).abs_lower())
    return bool(arb(x - y).rad() < (size if size > 0 else 1) * arb(2) ** -(ctx.prec // 2))


def _sign(x: Number, y: Number) -> int:
    """The sign of x - y, as a branch takes it."""
    if x > y or x < y or x == y:
        return 1 if x > y else -1 if x < y else 0
    state = current.get()
    state.guessed = state.tied = True
    state.wildly |= not coincide(x, y)
    return state.lean


def _floor(x: Number) -> fmpq:
    if isinstance(x, fmpq):
        return fmpq(x.floor())
    if not x.rad() < 0.25:
        raise ValueError("the ball is too wide to round")
    nearest = fmpq((x.mid().fmpq() + fmpq(1, 2)).floor())
    return nearest - 1 if _sign(x, nearest) < 0 else nearest


def _relation(holds: Callable[[float, int], bool]) -> Callable[[Number, Number], bool]:
    return lambda x, y: holds(_sign(x, y), 0)


_TESTS: dict[str, Callable[..., bool]] = {
    "less": _relation(operator.lt),
    "less_equal": _relation(operator.le),
    "greater": _relation(operator.gt),
    "greater_equal": _relation(operator.ge),
    "equal": _relation(operator.eq),
    "not_equal": _relation(operator.ne),
    "isfinite": lambda x: arb(x).is_finite(),
    "isnan": lambda x: arb(x).is_nan(),
}
OPERATIONS: dict[str, Callable[..., Any]] = {
    **FUNCTIONS,
    **_TESTS,
    "floor": _floor,
    "ceil": lambda x: -_floor(-x),
    "floor_divide": lambda x, y: _floor(x / y),
    "remainder": lambda x, y: x - y * _floor(x / y),
}


# A switch is a number at whose zero an operation has a pole, a kink or a peak.
_OF_THEMSELVES = "reciprocal sqrt log log2 log10 exp square absolute fabs power float_power pow"
_SWITCHES: dict[str, Callable[..., Number]] = {
    **dict.fromkeys(_OF_THEMSELVES.split(), lambda x, *_: x),
    "divide": lambda x, y: y,
    "log1p": lambda x: 1 + x,
    "tan": lambda x: arb(x).cos(),
}
switches: ContextVar[list[float] | None] = ContextVar("switches")  # if set, it gets their sizes


def apply(name: str, *arguments: Any) -> Any:
    """The operation of this name, on numbers or entry by entry on arrays of them."""
    if not all(isinstance(x, _NUMBERS) for x in arguments):
        arrays = [np.asarray(as_balls(x), dtype=object) for x in arguments]
        if not all(isinstance(x, _NUMBERS) for array in arrays for x in array.flat[:1]):
            raise TypeError(f"{name} of a ball needs real numbers")
        entries = np.frompyfunc(lambda *x: apply(name, *x), len(arrays), 1)(*arrays)
        return np.asarray(entries, dtype=bool)[()] if name in _TESTS else entries
    current.get().spend(1)
    numbers = list(map(enclose, arguments))
    if name in _SWITCHES and (found := switches.get(None)) is not None:
        found.append(float(abs(arb(_SWITCHES[name](*numbers)))))
    result = OPERATIONS[name](*numbers)
    return result if name in _TESTS else Ball(short(result))


def _operator(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    return lambda *x: apply(name, *(x[::-1] if reflected else x))


class Ball:
    """An exact fraction for as long as it can be, and a ball after that."""

    __slots__ = ("value",)
    __hash__ = None  # type: ignore[assignment]  # so that none gets into a check's cache

    def __init__(self, value: Number) -> None:
        self.value = value

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("multiply")
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", reflected=True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", reflected=True)
    __floordiv__ = _operator("floor_divide")
    __rfloordiv__ = _operator("floor_divide", reflected=True)
    __neg__, __pos__, __abs__ = _operator("negative"), _operator("positive"), _operator("absolute")
    __lt__, __le__, __eq__ = _operator("less"), _operator("less_equal"), _operator("equal")
    __gt__, __ge__, __ne__ = (
        _operator("greater"),
        _operator("greater_equal"),
        _operator("not_equal"),
    )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        target = options.pop("out", [None])[0]
        if ufunc.__name__ not in OPERATIONS or method != "__call__" or options:
            return NotImplemented
        result = apply(ufunc.__name__, *inputs)
        if isinstance(target, np.ndarray):
            target[...] = result
        return result

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """On an array of objects, numpy calls `exp` and the like as methods."""
        if name == "item":
            return lambda: self
        if name not in FUNCTIONS:
            raise AttributeError(name)
        return lambda *others: apply(name, self, *others)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __floor__(self) -> int:
        return int(_floor(self.value).p)

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __float__(self) -> float:
        raise TypeError("a ball does not convert to a float")

    def __index__(self) -> int:
        if not (isinstance(self.value, fmpq) and self.value.q == 1):
            raise TypeError("the ball is not a whole number")
        return int(self.value.p)

    def __round__(self, digits: int | None = None) -> Any:
        if digits is not None:
            return Ball(fmpq(round(self * 10 ** Ball(fmpq(digits))))) / 10 ** Ball(fmpq(digits))
        up = math.floor(self + 0.5)
        return up - up % 2 if self + 0.5 == up else up  # halves go to the even side

    def __format__(self, spec: str) -> str:
        return format(self.nearest(), spec)

    def __repr__(self) -> str:
        return format(self)

    def nearest(self) -> float:
        return float(arb(self.value))


_NUMBERS = (Ball, float, int, np.floating, np.integer, np.bool_, Rational)


def each(function: Callable[[Any], Any], kinds: Any, value: Any) -> Any:
    """`value`, with `function` applied to all in it that is of these kinds. Else `value` itself."""
    if isinstance(value, kinds):
        return function(value)
    if isinstance(value, np.ndarray):
        if value.dtype != object and not issubclass(value.dtype.type, kinds):
            return value
        current.get().spend(value.size)
        entries = list(value.flat)
        changed = each(function, kinds, entries)
        return value if changed is entries else np.array(changed).reshape(value.shape)[()]
    if isinstance(value, list | tuple | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        changed = [each(function, kinds, item) for item in items]
        if any(map(operator.is_not, items, changed)):
            if isinstance(value, dict):
                return type(value)(zip(value, changed, strict=True))
            return getattr(value, "_make", type(value))(changed)
    return value


FLOATS = (float, np.floating)


def as_balls(value: Any, kinds: Any = FLOATS) -> Any:
    """`value`, with a ball for each float in it."""
    return each(lambda x: Ball(enclose(x)), kinds, value)


def as_typed(value: Any) -> Any:
    """The same for floats that are data, and so exact however long their decimals are."""

    def exact(x: float) -> Ball:
        known = floats.recognise(x)
        return Ball(floats.decimal(x) if known is None else known)

    return each(exact, FLOATS, value)
