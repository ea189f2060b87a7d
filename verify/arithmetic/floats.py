"""What number a float stands for."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from hdverify.language.functions import Number, fraction

TYPED_DIGITS = 12  # a float with a decimal this short was typed; any other was computed
ARRAY_DIGITS = 8  # the same for numpy's, of which there are enough for 12 to happen by chance
ACCURACY = 1e-6  # relative, of a float that was computed out of sight


def noise(value: Any) -> Any:
    """The error that a float of unknown origin is taken to have, entry by entry.

    Cancellation and single precision leave a float's last bits zero, and so betray themselves.
    """
    size = np.abs(np.where(np.isfinite(value), value, 0.0))
    mantissa, exponent = np.frexp(size)
    bits = np.ldexp(mantissa, 53).astype(np.int64)
    last_bit = np.where(bits, np.ldexp((bits & -bits).astype(float), exponent - 53), 1.0)
    return ACCURACY * size + 1024 * np.minimum(last_bit, 1e-15 + ACCURACY * size)


def decimal(value: float) -> Number:
    """The decimal that is printed for `value`."""
    if not math.isfinite(value):
        return arb(value)
    return fraction(Fraction(repr(float(value))))


def is_typed(value: float, digits: int = TYPED_DIGITS) -> bool:
    """Whether its decimal is so short that it was typed, and not computed."""
    return float(f"{value:.{digits}g}") == value


def recognise(value: Any) -> Number | None:
    """The short decimal or the familiar constant that `value` was rounded from, if there is one."""
    digits = ARRAY_DIGITS if isinstance(value, np.floating) else TYPED_DIGITS
    return _recognise(float(value), digits, ctx.prec)


@lru_cache(maxsize=4096)
def _recognise(value: float, digits: int, bits: int) -> Number | None:
    if not math.isfinite(value) or is_typed(value, digits):
        return decimal(value)
    if not 1e-4 < abs(value) < 1e4:
        return None
    sign = 1 if value > 0 else -1
    if ratio := _small_ratio(abs(value)):
        return sign * ratio
    for power in range(-4, 5):  # sqrt(2), pi/2, 1/sqrt(2 pi), pi^2/6
        if ratio := _small_ratio(value**2 / math.pi**power):
            return sign * (ratio * arb.pi() ** power).sqrt()
    for constant in (arb.const_e(), 1 / arb.const_e(), arb.const_log2(), arb.const_euler()):
        if ratio := _small_ratio(abs(value) / float(constant)):
            return sign * ratio * constant
    return None


def _small_ratio(value: float) -> fmpq | None:
    """The fraction with small terms that is within a few roundings of `value`, if there is one."""
    rest, before, last = value, (0, 1), (1, 0)
    while True:  # through the convergents of its continued fraction
        whole, part = divmod(rest, 1)
        before, last = last, (int(whole) * last[0] + before[0], int(whole) * last[1] + before[1])
        if last[0] * last[1] > 10_000:
            return None
        if abs(last[0] / last[1] - value) <= 8e-16 * value:
            return fmpq(*last)
        if not part:
            return None
        rest = 1 / part
