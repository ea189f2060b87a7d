"""Proved enclosures of the SVM's (q, rho) for the Gaussian mixture: Deng et al., (19) and (20)."""

from typing import NamedTuple

import sympy as sp
from flint import arb, arb_mat, ctx

from hdverify.calculus.derivation import margins
from hdverify.calculus.gaussian import tidy
from hdverify.calculus.numeric import signal
from hdverify.errors import Refusal
from hdverify.models.data import Model
from hdverify.models.symbols import H, V, W, q, rho
from hdverify.theory.certified.definitions import clipped, feature_rule, strengths
from hdverify.theory.certified.enclosures import (
    Enclosure,
    Values,
    convex_minimum,
    evaluate,
    outward,
)
from hdverify.theory.prediction import predict

BITS = 384
NEWTON_STEPS = 4  # from 8 digits to all
Q_MARGIN, RHO_MARGIN = 1e-40, 1e-25  # relative. The second must absorb the first.


class CertifiedSvm(NamedTuple):
    """Each is (low, high): the nearest floats that provably hold the value."""

    q: Enclosure
    rho: Enclosure


def certify_svm(model: Model, kappa: float) -> CertifiedSvm:
    """Intervals that provably hold the norm q and the cosine rho of the hard-margin SVM's limit.

    The result has `q` and `rho`, each a pair (low, high). `model` is a `GaussianMixture`, and
    `kappa` lies above its threshold. These are q_star and rho_star of Deng et al., Proposition 3.3,
    with the function eta of `MarginLaw`.

    The least value of eta over rho changes sign between the ends of q. For every q between them,
    the slope of eta changes sign between the ends of rho. That is a proof because eta is convex in
    rho and does not increase in q. The logistic model's is not convex, and is refused.
    """
    signal(model, kappa)
    feature_rule(model)
    eta, slope = _eta(type(model))
    with ctx.workprec(BITS):
        values = strengths(model, float(kappa))
        guess = predict(model, kappa, loss="hard-margin")
        q_near, rho_near = _polished(eta, slope, values, float(guess.q), float(guess.rho))
        q_low, q_high = q_near - Q_MARGIN * q_near, q_near + Q_MARGIN * q_near
        step = RHO_MARGIN * rho_near
        rho_low, rho_high = rho_near - step, rho_near + step
        qs, rhos = q_low.union(q_high), rho_low.union(rho_high)

        def least(at: arb) -> arb:
            return convex_minimum(
                lambda x: evaluate(eta, {**values, q: at, rho: x}), rho_near, step
            )

        left, right = (evaluate(slope, {**values, q: qs, rho: x}) for x in (rho_low, rho_high))
        if qs > 0 and abs(rhos) < 1 and left < 0 < right and least(q_high) < 0 < least(q_low):
            return CertifiedSvm(outward(qs), outward(rhos))
    raise Refusal(f"the SVM's limit at kappa = {kappa:g} could not be enclosed")


def _eta(family: type[Model]) -> tuple[sp.Expr, sp.Expr]:
    """eta in closed form and its slope in rho, once its shape has been shown symbolically."""
    derived = margins.mean_given_w(margins.ETA, family)
    eta = derived.result
    if eta.has(W) or derived.conditions or not tidy(eta.diff(rho, 2)).is_positive:
        raise Refusal("the SVM is certified only where eta is convex in rho: the Gaussian mixture")
    fixed, random = margins.ETA.as_independent(H, V, as_Add=True)
    if fixed.has(q) or not clipped(random).diff(q).is_positive:
        raise Refusal("eta could not be shown not to increase in q")
    return eta, eta.diff(rho)


def _polished(eta: sp.Expr, slope: sp.Expr, values: Values, *start: float) -> list[arb]:
    """Newton's method on eta = slope = 0. It proves nothing, and only sharpens the guess."""
    jacobian = [f.diff(x) for f in (eta, slope) for x in (q, rho)]
    point = [arb(x) for x in start]
    for _ in range(NEWTON_STEPS):
        at = {**values, q: point[0], rho: point[1]}
        matrix = arb_mat(2, 2, [evaluate(entry, at) for entry in jacobian])
        change = matrix.solve(arb_mat(2, 1, [evaluate(f, at) for f in (eta, slope)]))
        point = [(x - change[i, 0]).mid() for i, x in enumerate(point)]
    return point
