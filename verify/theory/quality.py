"""The risks of the estimate that a fixed point describes: Deng et al. (6) to (8)."""

import math
from functools import lru_cache

from hdverify.calculus.numeric import boundaries, family_code
from hdverify.models.data import Model
from hdverify.theory.margins import MarginLaw


def quality(law: MarginLaw, mu: float, alpha: float, b: float, intercept: bool) -> dict[str, float]:
    """The excess risk is over the best linear rule, which has an intercept if the fit has one."""
    model, rho = law.model, mu / math.hypot(mu, alpha) if mu else 0.0
    plus = minus = math.nan
    if model.regression:
        error = family_code(model).argument(0, b, mu, alpha, *law.strengths, model.offset, 0)
        excess = math.hypot(*error) ** 2
        risk = excess + model.noise**2
    else:
        mistakes = [part.mistakes(mu, alpha, part.label * b) for part in law.classes]
        risk = sum(mistakes)
        excess = max(risk - least_risk(model, intercept), 0.0)
        plus, minus = (
            math.nan if part.too_rare else wrong / part.mass
            for wrong, part in zip(mistakes, law.classes, strict=True)
        )
    measures = {"risk": risk, "excess_risk": excess, "risk_plus": plus, "risk_minus": minus}
    return measures | {"rho": rho, "cosine": rho * law.s / model.r}


@lru_cache(maxsize=128)
def least_risk(model: Model, intercept: bool) -> float:
    """That of the best linear classifier with all the signal. NaN if no such rule is Bayes's."""
    law = MarginLaw(model, model.r)
    shift, _, _, gain = law.coefficients
    if gain:
        cuts = [cut / gain for cut in boundaries(model, intercept)]
        if len(cuts) > 1:
            return math.nan
    else:
        plus, minus = (part.mass for part in law.classes)
        cuts = [math.log(minus / plus) / (2 * shift) if intercept and plus * minus else 0.0]
    rules = [(mu, -mu * cut) for mu in (1, -1) for cut in cuts or [0.0]]
    rules += [(0, 1), (0, -1)] if intercept else []
    return min(sum(p.mistakes(mu, 0, p.label * b) for p in law.classes) for mu, b in rules)
