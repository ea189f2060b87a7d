"""Evidence that two sympy expressions are equal."""

import itertools
import random
from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp

from hdverify.calculus.equality import is_zero
from hdverify.claims.evidence import Basis, Evidence, Finding
from hdverify.language.printing import latex
from hdverify.language.special_functions import elementary

POINTS = 24
DIGITS = 60
_VALUES = [sp.Rational(text) for text in ("1/2", "1", "2", "3/10", "9/10", "7/2", "1/100", "12")]


def identical(left: sp.Expr, right: sp.Expr, label: str = "") -> Evidence:
    """Whether left = right for all values that the symbols' assumptions allow.

    A proof by sympy counts only if it also survives a numerical test in 60 digits, at points
    where both sides are real.
    """
    left, right = sp.sympify(left, strict=True), sp.sympify(right, strict=True)
    statement = f"{label}{': ' if label else ''}${latex(left)} = {latex(right)}$"
    agreed = 0
    for point in _points(sorted(left.free_symbols | right.free_symbols, key=str)):
        a, b = (elementary(side).subs(point).evalf(DIGITS) for side in (left, right))
        if not (a.is_Number and b.is_Number and a.is_finite and b.is_finite):
            continue
        if not _differ(a, b):
            agreed += 1
            continue
        where = ", ".join(f"{symbol} = {value}" for symbol, value in point.items())
        summary = f"{statement} fails: {a.evalf(10)} against {b.evalf(10)}" + (
            f" at {where}" if where else ""
        )
        return Evidence(finding=Finding.CONTRADICTS, basis=Basis.EXACT, summary=summary)
    if not agreed:
        summary = f"{statement} could not be evaluated anywhere"
        return Evidence(finding=Finding.UNDECIDED, basis=Basis.EXACT, summary=summary)
    if is_zero(left - right):
        return Evidence(finding=Finding.AGREES, basis=Basis.PROOF, summary=statement)
    summary = f"{statement} holds to 12 digits at {agreed} points, but no proof was found"
    return Evidence(finding=Finding.AGREES, basis=Basis.EXACT, summary=summary)


def _differ(a: sp.Number, b: sp.Number) -> bool:
    """sympy marks a value that cancelled to nothing with a precision of one bit."""
    a, b = (x if getattr(x, "_prec", 53) > 1 else sp.S.Zero for x in (a, b))
    return bool(abs(a - b) > 1e-12 * (abs(a) + abs(b)) and (a * b != 0 or abs(a - b) > 1e-40))


def _points(symbols: Iterable[sp.Symbol]) -> Iterator[dict[sp.Symbol, Any]]:
    options = {symbol: _allowed(symbol) for symbol in symbols}
    generator = random.Random(0)
    yield {symbol: values[0] for symbol, values in options.items()}
    for _ in range(POINTS - 1 if options else 0):
        yield {symbol: generator.choice(values) for symbol, values in options.items()}


def _allowed(symbol: sp.Symbol) -> list[sp.Rational]:
    wanted = symbol.assumptions0.items()
    return [
        value
        for value in itertools.chain(_VALUES, (-value for value in _VALUES))
        if all(getattr(value, f"is_{name}") == truth for name, truth in wanted)
    ] or [sp.nan]
