"""The risk of a fitted rule on a new sample, from the law of the data. No test set is drawn."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from hdverify.calculus.numeric import boundaries, label_probability, link_code
from hdverify.errors import Refusal
from hdverify.models.data import GaussianMixture, LinearRegression, Model

Floats = NDArray[np.float64]
_REACH = 9.0  # standard deviations of the index
_BLOCK = 256  # trials


@np.errstate(all="ignore")
def risks(
    model: Model, s: float, r: float, mu: Floats, alpha: Floats, b: Floats, *, intercept: bool
) -> dict[str, Floats]:
    """For white features that hold s of the signal's norm r, and weights that have the component
    mu along it and the norm alpha across it.
    """
    if isinstance(model, LinearRegression):
        excess = (s - mu) ** 2 + alpha**2 + (r**2 - s**2) + (model.offset - b) ** 2
        nothing = np.full_like(excess, math.nan)
        return _named(excess + model.noise**2, excess, nothing, nothing)
    if isinstance(model, GaussianMixture):
        prior, norm = model.prior, np.hypot(mu, alpha)
        plus, minus = _below(mu * s + b, norm), _below(mu * s - b, norm)
        odds = np.log(np.divide(prior, 1 - prior)) / (2 * r) if intercept else 0
        least = prior * ndtr(-r - odds) + (1 - prior) * ndtr(odds - r)
        risk = prior * plus + (1 - prior) * minus
        return _named(risk, risk - least, plus, minus)

    along = mu * s / r  # the covariance of <x, w> with the standardised index
    across = np.sqrt(alpha**2 + mu**2 * (1 - (s / r) ** 2))
    rules = np.stack([along, across, b], axis=-1).reshape(-1, 3)
    blocks = np.array_split(rules, 1 + len(rules) // _BLOCK)
    means = np.hstack([_over_index(model, block, intercept) for block in blocks])
    plus, minus, prior, least = means.reshape(4, *mu.shape)
    if len(boundaries(model, intercept)) > 1:  # the best rule of all is not linear
        least = least * math.nan
    return _named(plus + minus, plus + minus - least, plus / prior, minus / (1 - prior))


def _named(risk: Floats, excess: Floats, plus: Floats, minus: Floats) -> dict[str, Floats]:
    return {"risk": risk, "excess_risk": excess, "risk_plus": plus, "risk_minus": minus}


def _below(mean: Floats, sd: Floats) -> Floats:
    """P(N(mean, sd^2) < 0), where a tie counts half."""
    return np.asarray(ndtr(np.where(mean == 0, 0 * sd, -mean / sd)))


def _over_index(model: Model, rules: Floats, intercept: bool) -> Floats:
    """For each rule: P(mistake on +1), P(mistake on -1), P(label +1) and the least risk.

    The tanh-sinh rule crowds its nodes at the ends of each stretch, where the rule or the link
    turns. Halving its step about squares its error.
    """
    along, across, b = rules.T[..., None, None]
    turns = {x - model.offset for x in (0, *link_code(model.labels[0]).joints)}
    turns |= {*boundaries(model, intercept), *(-x for x in turns if not intercept)}
    fixed = np.unique(np.round(np.array([*turns]) / model.r, 14))
    ends = np.tile([-_REACH, *fixed, 0, _REACH], (len(rules), 1))
    ends[:, -2] = np.nan_to_num(-b / along).ravel()
    ends = np.sort(ends.clip(-_REACH, _REACH))
    ends = ends[:, np.append(True, np.diff(ends).any(axis=0))]
    start, half = ends[:, :-1, None], np.diff(ends)[..., None] / 2
    for steps in 2 ** np.arange(4, 11):
        x = np.arange(-3 * steps, 3 * steps + 1) / steps
        y = np.pi / 2 * np.sinh(x)
        u = start + half * (1 + np.tanh(y))
        weights = half * (np.pi / 2 * np.cosh(x) / np.cosh(y) ** 2 / steps) * np.exp(-(u**2) / 2)
        chance = label_probability(model, model.r * u)
        # A rule through the origin treats x and -x oppositely, so it meets the mean of the two.
        odds = chance if intercept else (chance + 1 - label_probability(model, -model.r * u)) / 2
        score = b + along * u
        terms = weights * np.array(
            [chance * _below(score, across), (1 - chance) * _below(-score, across),
             chance, np.minimum(odds, 1 - odds)]
        )  # fmt: skip
        fine, coarse = terms.sum(axis=(2, 3)), 2 * terms[..., ::2].sum(axis=(2, 3))
        if not (np.abs(fine - coarse) > 1e-6 * fine + 1e-14).any():
            return np.asarray(fine / math.sqrt(2 * math.pi))
    raise Refusal("the link turns too sharply for the risk of a fit to be integrated")
