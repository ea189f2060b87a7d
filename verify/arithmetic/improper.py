"""Integrals at a point, as balls that hold the true value and are narrow relative to it.

flint integrates the middle of the range. Toward an infinite or singular end it goes on in the
logarithm of the distance, until an envelope of the integrand bounds what is left.
"""

from functools import lru_cache
from typing import Any

from flint import acb, arb, ctx, fmpq

from hdverify.arithmetic.complex_balls import ComplexBalls
from hdverify.arithmetic.envelopes import Envelope, Envelopes
from hdverify.arithmetic.programs import Binding, Program
from hdverify.arithmetic.rational_functions import factored
from hdverify.language.functions import FUNCTIONS, Number
from hdverify.language.terms import ONE, Term, call, rewritten, substituted, variable, written

QUICK_BITS = 64  # a working precision beyond this asks for care
_ACCURACIES = 42, 110  # bits, of a quick and of a careful value
_EVALUATIONS = 4000, 20_000
_MAX_OCTAVES = 4096  # of one piece
_TINY = arb(2) ** -(2**70)  # flint would never accept an exact 0 with a tolerance of 0

S = variable("the distance")
_SHRUNK = call("exp", -S)


def tolerance() -> arb:
    return arb(2) ** -_ACCURACIES[ctx.prec > QUICK_BITS]


class Curve:
    """A term as a function of `S`. Its parts that are free of `S` are computed only once."""

    def __init__(self, term: Term) -> None:
        self.term = term
        self._names: dict[Term, str] = {}
        self.program = Program([self._hoisted(term)])
        self._constants = Program(list(self._names))

    def _hoisted(self, term: Term) -> Term:
        if term.op == "number" or term is S:
            return term
        if S.data not in term.free:
            name = term.data if term.op == "variable" else f"constant {len(self._names)}"
            return variable(self._names.setdefault(term, name))
        if term.bound:
            self._names |= {variable(name): name for name in sorted(term.free - {S.data})}
            return term
        parts = list(term.args)
        if term.op in ("add", "mul") and (fixed := [p for p in parts if S.data not in p.free]):
            parts = [term.rebuilt(*fixed), *(part for part in parts if part not in fixed)]
        return Term(term.op, tuple(map(self._hoisted, parts)), term.data)

    def constants(self, arithmetic: Any, values: dict[str, Number]) -> dict[str, Number]:
        return dict(zip(self._names.values(), self._constants.run(arithmetic, values), strict=True))

    def envelope(self, arithmetic: Any, values: dict[str, Number], bounds: Envelopes) -> Envelope:
        arithmetic.work += 10 * self.program.cost
        constants = self.constants(arithmetic, values)
        if not all(arb(x).is_finite() for x in constants.values()):
            return bounds.unknown()
        point = {name: Envelope(x) for name, x in constants.items()}
        return self.program.run(bounds, point | {S.data: bounds.variable})[0]


@lru_cache(maxsize=512)
def curve(body: Term, name: str, place: Term = S, weight: Term | int = 1) -> Curve:
    """The body at a place that depends on `S`, times a weight."""
    moved = substituted(body, {variable(name): place}) * weight
    return Curve(rewritten(moved, _tidied, into_binders=False))


def _tidied(term: Term) -> Term:
    """With what cancels at s = 0 brought together, as in 1 - (1 - s)^2 and 1/s - exp(-s)/s."""
    if term.op == "add" and term.size < 60 and term.has("pow"):
        order, orders = _order(product := factored(term)), sorted(map(_order, term.args))
        if order > 0 or orders[0] == orders[1] < 0:
            return product
    return exponential(term)


def _order(product: Term) -> fmpq:
    return next((k for base, k in map(Term.powered, product.parts("mul")) if base is S), fmpq(0))


def exponential(term: Term) -> Term:
    """A density as an exponential, and an exponential taken out of a power or a logarithm."""
    if term.op == "phi":
        return written(FUNCTIONS["phi"].meaning, *term.args)
    if term.op in ("log", "pow"):
        for factor in (factor for factor in term.args[0].parts("mul") if factor.op == "exp"):
            rest = term.rebuilt(term.args[0] / factor, *term.args[1:])
            return rest + factor.args[0] if term.op == "log" else rest * factor ** term.args[1]
    return term


def integrated(arithmetic: Any, binding: Binding, *parameters: Number) -> Number:
    """`arithmetic` is a `Values`, which computes constants and counts the work."""
    careful = ctx.prec > QUICK_BITS
    job = _Integration(arithmetic, binding, tolerance(), _EVALUATIONS[careful])
    with ctx.workprec(2 * _ACCURACIES[careful] + 20):
        job.values, (a, b) = binding.at(arithmetic, parameters)
        first, last = binding.term.args[1:]
        if a is None or b is None or a < b:
            return job.between(a, b, first, last)
        return -job.between(b, a, last, first) if a > b else fmpq(0) if a == b else arb.nan()


class _Integration:
    def __init__(self, arithmetic: Any, binding: Binding, goal: arb, evaluations: int) -> None:
        self._arithmetic, self._goal, self._left = arithmetic, goal, evaluations
        self._body = binding.term.args[0], binding.name
        self._mass = arb(0)  # the size of the pieces so far
        self.values: dict[str, Number] = {}

    def between(self, a: Any, b: Any, first: Term, last: Term) -> arb:
        if not all(end is None or abs(arb(end)) < 2**4000 for end in (a, b)):
            return arb.nan()
        ends, plain, parts = {-1: a, 1: b}, curve(*self._body), []
        if any(
            p.bound and p.op not in ("integral", "sum") and S.data in p.free
            for p in plain.term.walk()
        ):
            return arb.nan()
        length = fmpq(4) if a is None or b is None else b - a
        if not length > fmpq(2) ** -4000:
            return arb.nan()
        for side, end in ((-1, first), (1, last)):
            if (x := ends[side]) is not None:
                h = min(_octave(length) / 4, _octave(abs(x) + 1))
                near = acb(x) + acb(arb(0, h / 1000), arb(0, h / 1000))
                if not self._function(plain)(near, True).is_finite():
                    ends[side] = x - side * h
                    parts.append((end - side * S, ONE, h, None))
        for side in (1, -1):
            start, stop = ends[-side], ends[side]
            cut = 4 * _octave(side * start) if start is not None and side * start > 1 else fmpq(4)
            if start is not None and not side * start < cut:
                return arb.nan()
            if stop is None or side * stop > 8 * cut:
                ends[side] = side * cut
                parts.append((side * S**-1, S**-2, 1 / cut, None if stop is None else side / stop))
        total = self._piece(plain, ends[-1], ends[1])
        for part in parts:
            total += self._toward_an_end(*part) if total.is_finite() else 0
        return total

    def _toward_an_end(self, place: Term, weight: Term, h: fmpq, stop: Number | None) -> arb:
        """The integral of the weighted body at `place`, for `S` from `stop`, or else 0, to h."""
        direct, total, octaves = curve(*self._body, place, weight), arb(0), 1
        logarithmic = curve(direct.term * S, S.data, _SHRUNK)
        while True:
            bounds = Envelopes(h)
            tail = bounds.area(direct.envelope(self._arithmetic, self.values, bounds))
            tail = tail if stop is None else tail.union(0)
            if tail.is_finite() and tail.rad() <= self._goal * (self._mass + tail.abs_lower()):
                self._mass += tail.abs_lower()
                return total + tail
            if octaves > _MAX_OCTAVES or self._left <= 0 or not total.is_finite():
                return total + tail
            nearer = h / 2**octaves
            last = stop is not None and not stop < nearer
            to = nearer if stop is None or not last else stop
            if weight is not ONE and octaves <= 4:  # a density falls too steeply in the logarithm
                side = place.scaled()[0]
                total += side * self._piece(curve(*self._body), side / h, side / to)
            else:
                with ctx.workprec(ctx.prec + min(3 * nearer.height_bits(), 600)):  # terms cancel
                    total += self._piece(logarithmic, -arb(h).log(), -arb(to).log())
            if last:
                return total
            h, octaves = nearer, 2 * octaves

    def _piece(self, f: Curve, a: Number, b: Number) -> arb:
        least = (self._goal * self._mass).abs_lower().max(_TINY)
        options = {"rel_tol": self._goal, "abs_tol": least, "eval_limit": max(self._left, 1)}
        ball = acb.integral(self._function(f), acb(a), acb(b), use_heap=True, **options).real
        self._mass += ball.abs_lower() if ball.is_finite() else 0
        return ball

    def _function(self, f: Curve) -> Any:
        point = {name: acb(x) for name, x in f.constants(self._arithmetic, self.values).items()}

        def function(z: acb, analytic: bool) -> acb:
            balls, point[S.data] = ComplexBalls(analytic), z
            value = f.program.run(balls, point)[0] if self._left > 0 else balls.unknown()
            self._left -= 1 + balls.evaluations // 10
            self._arithmetic.work += (1 + f.program.cost // 3) * (1 + balls.evaluations)
            return value

        return function


def _octave(x: Number) -> fmpq:
    """A power of 2 that is between a half of x, which is positive, and x."""
    mantissa, exponent = arb(x).lower().man_exp()
    return fmpq(2) ** (int(exponent) + mantissa.bit_length() - 1)
