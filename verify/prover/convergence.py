"""Showing that an integral or a sum converges, for every value of the parameters.

Its body is known to be defined throughout its range.
"""

from flint import arb, fmpq

from hdverify.arithmetic.asymptotics import Asymptotics
from hdverify.arithmetic.expansions import Series, Unknown
from hdverify.arithmetic.extrema import is_steady
from hdverify.arithmetic.intervals import enclosure
from hdverify.arithmetic.summation import alternation, ratio, unsigned
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Sign
from hdverify.language.terms import ONE, ZERO, Term, derivative, number, variable
from hdverify.prover.domains import Domain
from hdverify.prover.limits import limit
from hdverify.prover.problem import Problem
from hdverify.prover.scopes import apart, at, needs_of

_BARELY = frozenset({(0, ONE), (1, number(fmpq(1025, 1024)))})  # x log(x)^(1 + a little)


def converges(binder: Term, problem: Problem) -> bool:
    """An integral must do so absolutely."""
    binder, domain = apart(binder, problem.space), Domain(problem.space, problem.facts)
    (name,), (body, a, b) = binder.bound, binder.args
    if binder.op == "sum":
        sides = [end.data for end in (a, b) if end.op == "infinity"]
        return all(
            is_summable(at(body, name, side * variable(name)), name, domain) for side in sides
        )
    if "infinity" in (a.op, b.op):
        return _integrable(binder, domain)
    return all(
        _integrable(binder.rebuilt(body, low, high), domain.given(Sign(high - low, ">")))
        for low, high in ((a, b), (b, a))
        if not domain.shows(low - high, ">=")
    )


def _integrable(binder: Term, domain: Domain) -> bool:
    """Its ends are in order."""
    (name,), (body, *ends), x = binder.bound, binder.args, variable(binder.data[0])
    inner = domain.inside(binder)
    bounded = _is_bounded(body, inner)
    if not bounded and not _is_locally_bounded(body, name, inner):
        return False
    for end, side in zip(ends, (1, -1), strict=True):
        if end.op == "infinity":
            f = at(body, name, -side * x)
        elif bounded or domain.meets(needs_of(body, inner.box, name, end)):
            continue
        else:
            f = at(body, name, end + x**-1 * side) / x**2
        if not decays(f, name, domain):
            return _within_fixed_ends(binder, domain, inner)
    return True


def _within_fixed_ends(binder: Term, domain: Domain, inner: Domain) -> bool:
    """An end that may or may not reach a singularity is moved out as far as it goes."""
    (name,), (body, *ends) = binder.bound, binder.args
    span = inner.box[name]
    fixed = [
        end if x is None else number(x) for end, x in zip(ends, (span.low, span.high), strict=True)
    ]
    if fixed == ends or any(end.free for end in fixed):
        return False
    wider = binder.rebuilt(body, *fixed)
    return domain.inside(wider).meets(needs_of(body, inner.box, name)) and _integrable(
        wider, domain
    )


def _is_bounded(term: Term, domain: Domain) -> bool:
    return all(arb(end).is_finite() for end in enclosure(term, domain.box)[0])


def _is_locally_bounded(body: Term, name: str, domain: Domain) -> bool:
    """What is continuous is. After a jump, a term may come near a pole that it never meets."""

    def is_doubtful(part: Term) -> bool:
        has_poles = part.powered()[1] < 0 or (part.op == "pow" and part.args[1].op != "number")
        has_poles |= part.op in FUNCTIONS and bool(FUNCTIONS[part.op].needs)
        return bool(part.bound) or (has_poles and not is_steady(part, name, domain.signs))

    moving = body.holding(name)
    return all(_is_bounded(part, domain) for part in moving if is_doubtful(part))


class _Decay(Asymptotics):
    def is_integrable(self, f: Term) -> bool:
        def check(u: Series) -> bool:
            if u.size is None:
                return True
            scale = self.product(u.size, _BARELY)
            harmless = (pair for pair in scale if self.signs.of(pair[1]) == {-1, 0})
            if self.trend(scale.difference(harmless)) in (0, -1):
                return True
            raise Unknown  # so that a longer series is tried

        return bool(self._answer(f, check))


def decays(f: Term, name: str, domain: Domain, splits: int = 2) -> bool:
    """Whether a falling function with a finite integral bounds |f| from some point on.

    A parameter, such as the a of softplus(a x), may need a case for each of its signs.
    """
    if _Decay(name, domain.box, domain.facts).is_integrable(f):
        return True
    if f.op == "add" and all(decays(part, name, domain, 0) for part in f.args):
        return True
    for other in sorted(f.free - {name})[:4] if splits else ():
        a = variable(other)
        if len(sides := domain.signs.of(a)) > 1:
            cases = (
                (f, domain.given(Sign(side * a, ">"))) if side else (at(f, other, ZERO), domain)
                for side in sorted(sides, key=abs)
            )
            if all(decays(g, name, part, splits - 1) for g, part in cases):
                return True
    return False


def is_summable(f: Term, name: str, domain: Domain) -> bool:
    """By the ratio test, the integral test, or Dirichlet's for signs that alternate."""
    rate = limit(ratio(unsigned(f), name), name, domain.box, domain.facts)
    if (rate is not None and domain.shows(ONE - rate**2, ">")) or decays(f, name, domain):
        return True
    sign, rest = alternation(f, name)
    if sign is not ONE and is_steady(rest, name, Asymptotics(name, domain.box, domain.facts).signs):
        fades = limit(rest, name, domain.box, domain.facts)
        return fades is ZERO and decays(derivative(rest, name), name, domain)
    return f.op == "add" and all(is_summable(part, name, domain) for part in f.args)
