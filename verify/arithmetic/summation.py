"""Sums at a point: exact while they are short and rational, and balls with a bound on the rest."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from flint import arb, ctx, fmpq

from hdverify.arithmetic.ball_functions import short
from hdverify.arithmetic.envelopes import Envelopes
from hdverify.arithmetic.improper import QUICK_BITS, S, curve, integrated, tolerance
from hdverify.arithmetic.intervals import enclosure
from hdverify.arithmetic.programs import Binding, compiled
from hdverify.arithmetic.rational_functions import expanded
from hdverify.language.functions import Number
from hdverify.language.ranges import Range
from hdverify.language.terms import (
    INFINITY,
    ONE,
    Term,
    call,
    derivative,
    mul,
    number,
    substituted,
    variable,
)

MAX_TERMS = 10_000  # that are added up one by one
_FEW = 64, 2000  # terms that are added without a look at the rest, when quick and when careful
_ENOUGH = 512, 4096  # after which any bound on the rest serves
_MAX_SIZE = 5000  # of a fourth derivative
_FROM, _TO = variable("the start"), variable("the stop")


def summed(arithmetic: Any, binding: Binding, *parameters: Number) -> Number:
    values, (a, b) = binding.at(arithmetic, parameters)
    if not isinstance(a, fmpq) or isinstance(b, arb):
        return arb.nan()
    careful, goal = ctx.prec > QUICK_BITS, tolerance()
    count = None if b is None else int((b - a + 1).p)
    exactly = count is not None and count <= _FEW[careful]
    endless = count is None or count > MAX_TERMS
    total: Number = fmpq(0)
    limit = arithmetic.work + 100 * MAX_TERMS
    for done in range(_ENOUGH[True] + 1 if endless else MAX_TERMS + 1):
        if count is not None and done >= count:
            return total
        if not exactly and done >= 16 and done.bit_count() == 1 and a + done > 2:
            enough = endless and done >= _ENOUGH[careful]
            error = arb.pos_inf() if enough else goal * arb(total).abs_upper()
            rests = _rests(arithmetic, binding, values, a + done, b, error)
            best = min(filter(arb.is_finite, rests), key=arb.rad, default=None)
            if best is not None and best.rad() <= error:
                return total + best
        term = binding.body.run(arithmetic, values | {binding.name: a + done})[0]
        with ctx.workprec(ctx.prec + 30):
            total = short(total + term)
        arithmetic.work += 2 * binding.body.cost
        if (isinstance(total, arb) and not total.is_finite()) or arithmetic.work > limit:
            break
    return arb.nan()


def _rests(
    arithmetic: Any,
    binding: Binding,
    values: dict[str, Any],
    start: fmpq,
    stop: fmpq | None,
    goal: arb,
) -> Iterator[arb]:
    """Balls for the sum from `start` to `stop`. A dear one is left out if it is too wide."""
    body, name = binding.term.args[0], binding.name
    bounds = Envelopes(1 / (start - 1))

    def size(f: Term) -> arb:
        """A falling bound on |f|, integrated from the term before the start."""
        power = curve(f, name, S**-1, S**-2).envelope(arithmetic, values, bounds)
        c, (slowest, _) = power.power
        if not (slowest > -1 or power.power.is_zero):
            return arb.nan()
        top = arb(c[0]).abs_upper().max(arb(c[1]).abs_upper())
        return arb(0) if top == 0 else arb(0, (top * bounds.h / (slowest + 1)).abs_upper())

    def at(f: Term, k: fmpq) -> Number:
        return compiled(f).run(arithmetic, values | {name: k})[0]

    def by_ratio(f: Term) -> arb:
        f = unsigned(f)
        span = curve(ratio(f, name), name, S**-1).envelope(arithmetic, values, bounds).power.span
        most = arb(span[0]).abs_upper().max(arb(span[1]).abs_upper())
        return arb(0, (arb(at(f, start)) / (1 - most)).abs_upper()) if most < 1 else arb.nan()

    plain = sum(
        (by_ratio(f) if f.has("gamma", "binomial") else size(f) for f in body.parts("add")), arb(0)
    )
    yield plain
    if plain.is_finite() and plain.rad() <= goal < arb.pos_inf():
        return
    sign, f = alternation(body, name)
    slopes = _slopes(f, name)
    box = {s: Range(x, x) for s, x in values.items() if isinstance(x, fmpq)}
    if not slopes or len(box) < len(values) or (sign is not ONE and stop is not None):
        return
    error = size(slopes[-1]) / (720 if sign is ONE else 48)
    if not (error.is_finite() and error.rad() < goal):
        return
    if not all(enclosure(g, box | {name: Range(start, None)})[1] for g in slopes):
        return
    if sign is not ONE:  # Boole's formula
        yield at(sign * (f / 2 - slopes[1] / 4 + slopes[3] / 48), start) + error
        return
    odd = slopes[1] / 12 - slopes[3] / 720  # Euler and Maclaurin's
    area = _area(f, name, stop is None)
    ends = values | {_FROM.data: start, _TO.data: stop}
    total = integrated(arithmetic, area, *(ends[s] for s in area.variables))
    yield total + at(f / 2 - odd, start) + (0 if stop is None else at(f / 2 + odd, stop)) + error


@lru_cache(maxsize=64)
def _area(f: Term, name: str, infinite: bool) -> Binding:
    return Binding(Term("integral", (f, _FROM, INFINITY[1] if infinite else _TO), (name,)))


@lru_cache(maxsize=64)
def _slopes(f: Term, name: str) -> list[Term]:
    """It and four derivatives, unless it has a kink or they grow too long."""
    slopes = [f]
    while len(slopes) < 5:
        if slopes[-1].size > _MAX_SIZE or slopes[-1].has("diff", "sign", "floor", "gamma"):
            return []
        slopes.append(derivative(slopes[-1], name))
    return slopes


def step(term: Term, name: str) -> Term:
    """How much it grows when the variable grows by 1."""
    return expanded(substituted(term, {variable(name): variable(name) + 1}) - term)


def alternation(term: Term, name: str) -> tuple[Term, Term]:
    """A factor such as (-1)^k, or else 1, and the rest."""
    for factor in term.parts("mul"):
        is_sign = factor.op == "pow" and factor.args[0].value == -1
        if is_sign and step(factor.args[1], name).value in (1, -1):
            return factor, term / factor
    return ONE, term


def unsigned(term: Term) -> Term:
    """A product without its sines and cosines, so at least as large in size."""
    powers = (factor.powered() for factor in term.parts("mul"))
    return mul(*(f**k for f, k in powers if not (f.op in ("sin", "cos") and k > 0)))


@lru_cache(maxsize=256)
def ratio(term: Term, name: str) -> Term:
    """The r with f(k + 1) = r f(k), wherever all three are defined."""
    base, k = term.powered()
    if name not in term.free:
        return ONE
    if term.op == "mul":
        return mul(*(ratio(factor, name) for factor in term.args))
    if k != 1 and k.q == 1:
        return ratio(base, name) ** k
    if term.op == "exp":
        return call("exp", step(term.args[0], name))
    if term.op == "pow" and name not in term.args[0].free:
        return term.args[0] ** step(term.args[1], name)
    if term.op == "gamma" and step(x := term.args[0], name).value in range(-8, 9):
        j = int(step(x, name).data.p)
        return mul(*(x + i for i in range(min(j, 0), max(j, 0)))) ** number(1 if j > 0 else -1)
    if term.op == "binomial" and name not in term.args[0].free and step(term.args[1], name) is ONE:
        return (term.args[0] - term.args[1]) / (term.args[1] + 1)
    return substituted(term, {variable(name): variable(name) + 1}) / term
