"""What follows from one penalty: a weight as a function of its field, and its Gaussian means."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import sympy as sp

from hdverify.calculus.derivation.envelopes import least, root
from hdverify.calculus.derivation.pieces import Pieces, split
from hdverify.calculus.gaussian import expectation
from hdverify.models.symbols import A, h, sigma, u, v, xi

centre = sp.Symbol("centre", nonnegative=True)  # of the field h


@dataclass(frozen=True)
class DerivedPenalty:
    """`weight` is the u(h) that attains `least`, on a coordinate of variance v."""

    weight: Pieces

    def mean(self, function: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        """E function(u(h)) at h = centre + sigma xi, which on each piece is a polynomial in xi.

        Only the last piece reaches above a large centre, so the others are differences of lower
        tails, which do not cancel.
        """
        ends = [(joint - centre) / sigma for joint in self.weight.joints]
        total = sp.S.Zero
        for i, form in enumerate(self.weight.forms):
            integrand = function(form).subs(h, centre + sigma * xi)
            for k in range(3):
                if i == len(ends):
                    moment = _moment(k, ends[-1], above=True) if ends else _moment(k, None)
                else:
                    moment = _moment(k, ends[i]) - (_moment(k, ends[i - 1]) if i else 0)
                total += integrand.diff(xi, k).subs(xi, 0) / sp.factorial(k) * moment
        return total


@cache
def derive_penalty(definition: sp.Expr) -> DerivedPenalty:
    """Solve for u on each piece of the penalty. At a kink it stays put over a range of h."""
    pieces = split(definition, u)
    # In white coordinates a weight is sqrt(v) times as large.
    fields = [
        root((least.cost(u, h, A) + form.subs(u, u / sp.sqrt(v))).diff(u), h)
        for form in pieces.forms
    ]
    if any(field.diff(u, 2) != 0 for field in fields):
        raise ValueError(f"the penalty {definition} is not piecewise quadratic")
    joints, forms = [], []
    for i, field in enumerate(fields):
        if i:
            place = pieces.joints[i - 1] * sp.sqrt(v)
            joints += [sp.expand(side.subs(u, place)) for side in (fields[i - 1], field)]
            forms.append(place)
        forms.append((h - sp.expand(field.subs(u, 0))) / sp.expand(field.diff(u)))
    return DerivedPenalty(Pieces(h, tuple(joints), tuple(forms)))


@cache
def _moment(k: int, end: sp.Expr | None, *, above: bool = False) -> sp.Expr:
    """E xi^k over the line, or the part of it below or above `end`."""
    x = sp.Dummy(real=True)
    part = 1 if end is None else sp.Heaviside(xi - x if above else x - xi)
    return expectation(xi**k * part, [xi]).result.xreplace({x: end})
