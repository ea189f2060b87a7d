"""A model's symbolic definitions, with the properties that the certificates rest on."""

import dataclasses
from fractions import Fraction

import sympy as sp
from flint import arb

from hdverify.errors import Refusal
from hdverify.models.data import Model
from hdverify.models.features import FeatureRule
from hdverify.models.links import LINKS
from hdverify.models.symbols import kappa, r, s, t
from hdverify.theory.certified.enclosures import Values, evaluate


def strengths(model: Model, ratio: float) -> Values:
    """r and s(kappa), at kappa = `ratio`. Each float stands for its exact binary value."""
    rule = feature_rule(model)
    values = {
        symbol: arb(float(dataclasses.asdict(rule)[symbol.name]))
        for symbol in rule.share.free_symbols - {kappa}
    }
    share = evaluate(rule.share, values | {kappa: arb(ratio)})
    return {r: arb(float(model.r)), s: float(model.r) * share.sqrt(), kappa: arb(ratio)}


def feature_rule(model: Model) -> FeatureRule:
    """The rule of a model whose V has the law of Deng et al. (14), as the certificates assume."""
    variances = set(model.coordinates.variances)
    if model.regression or 0 in variances or (model.whitening < 0 and variances != {1}):
        raise Refusal("a regression, a zero variance or a mixture's covariance cannot be certified")
    if model.offset:
        raise Refusal("a model with an offset cannot be certified")
    if isinstance(model.features, str):
        raise Refusal("a feature rule given as a formula cannot be certified")
    if not model.features.share.diff(kappa).is_nonnegative:
        raise Refusal("the feature rule could not be shown not to decrease in kappa")
    return model.features


def tilt(model: Model, index: sp.Expr) -> sp.Expr:
    """The density of W over the standard normal one, at this index. It is in [0, 2]."""
    # As fractions, since 1 - 2 flip would be rounded.
    numbers = {name: Fraction(x) for name, x in vars(model).items() if isinstance(x, float)}
    link, offset, scale = dataclasses.replace(model, **numbers).labels  # type: ignore[arg-type]
    if link not in LINKS:
        raise Refusal("a link given as a formula cannot be certified")
    probability = sp.Rational(offset) + sp.Rational(scale) * LINKS[link]
    return probability.subs(t, index) + 1 - probability.subs(t, -index)


def clipped(square: sp.Expr) -> sp.Expr:
    """The u of neg(u)^2, a function that is convex in u, never increases, and is at most u^2."""
    base, exponent = square.as_base_exp()
    if not (exponent == 2 and isinstance(base, sp.Min) and len(base.args) == 2 and 0 in base.args):
        raise Refusal(f"{square} is not the square of a negative part")
    return sp.Add(*base.args)
