"""A proved enclosure of the threshold of Deng et al., Proposition 3.1."""

import sympy as sp
from flint import arb, ctx

from hdverify.calculus.derivation import laws, margins
from hdverify.calculus.numeric import signal
from hdverify.errors import Refusal
from hdverify.models.data import Model
from hdverify.models.problem import Problem, pose
from hdverify.models.symbols import W, t
from hdverify.symbolic.special_functions import Q, phi
from hdverify.theory.certified.definitions import clipped, feature_rule, strengths, tilt
from hdverify.theory.certified.enclosures import (
    Enclosure,
    Values,
    convex_minimum,
    evaluate,
    integral,
)
from hdverify.theory.margins import MarginLaw
from hdverify.theory.separation import ROOT, minimiser, threshold

BITS = 160
HALF_WIDTH = 1e-13  # relative
ATTEMPTS = 3
STEP = 1e-8  # in t, relative: the minimum is then enclosed to about its square
GOAL = 1e-24  # of an integral's radius, relative to the threshold
REACH = 14  # in W: beyond it the integral is bounded, not computed

_w = sp.Symbol("w", positive=True)


def certify_threshold(model: Model | Problem) -> Enclosure:
    """Floats (low, high), about 2e-13 apart relatively, that provably hold the `threshold`.

    For the g of `threshold_function`, ball arithmetic shows g(low) > low and g(high) < high, and g
    does not increase in kappa. `Refusal` is raised for a `model` whose link or feature rule is a
    formula, and for a threshold of zero.
    """
    problem = pose(model)
    if problem.intercept:
        raise Refusal("the threshold is certified only without an intercept")
    model = problem.model
    feature_rule(model)
    shortfall = Shortfall(model)
    guess = threshold(model)
    if guess == 0:
        raise Refusal("the threshold appears to be zero, which has no relative enclosure")
    with ctx.workprec(BITS):
        for _ in range(ATTEMPTS):
            low, high = guess * (1 - HALF_WIDTH), guess * (1 + HALF_WIDTH)
            before, after = shortfall.least(low) - low, shortfall.least(high) - high
            if before > 0 > after:
                return low, high
            # A secant step, since the closed form cancels in floating point for a strong signal.
            guess = low + (high - low) * float(before.upper() / (before.upper() - after.upper()))
            if not 0 < guess < 1:
                break
    raise Refusal("the threshold could not be enclosed in ball arithmetic")


class Shortfall:
    """E (H + t V)_-^2, the objective of (15), as an integral over w = |W| with a bounded tail."""

    def __init__(self, model: Model) -> None:
        self.model, family = model, type(model)
        u = clipped(margins.SHORTFALL)
        if u.diff(t, 2) != 0:
            raise Refusal("the threshold's objective could not be shown to be convex in t")
        given_w = margins.mean_given_w(margins.SHORTFALL, family)
        if given_w.conditions:
            raise Refusal(f"the threshold's closed form needs {given_w.conditions[0]}")
        self.given_w = given_w.result
        gain = laws.law(family).gain
        # Folding at zero takes the jump of the sign link out of the integrand.
        self.folded = phi(_w) * sum(
            self.given_w.subs(W, side) * tilt(model, gain * side) for side in (_w, -_w)
        )
        # The tilt is at most 2, and the mean of u^2 given W is a quadratic.
        square = sp.Poly(margins.mean_given_w(u**2, family).result, W)
        beyond = {0: Q(REACH), 1: 0, 2: Q(REACH) + REACH * phi(REACH)}
        self.tail = 4 * sum(factor * beyond[power] for (power,), factor in square.terms())

    def at(self, values: Values, goal: arb) -> arb:
        if not self.given_w.has(W):
            return evaluate(self.given_w, values)
        tail = evaluate(self.tail, values)
        return integral(self.folded, _w, REACH, values, goal) + tail.union(arb(0))

    def least(self, kappa: float) -> arb:
        """g(kappa)."""
        values, goal = strengths(self.model, kappa), arb(GOAL * kappa)
        near = minimiser(MarginLaw(self.model, signal(self.model, kappa)), **ROOT)
        return convex_minimum(
            lambda x: self.at({**values, t: x}, goal), arb(near), arb(STEP * max(1, abs(near)))
        )
