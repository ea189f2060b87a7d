"""Which estimate a loss defines, and how its quality is measured."""

import numpy as np
from numpy.typing import ArrayLike

from hdverify.calculus.numeric import Loss, loss_code
from hdverify.errors import Refusal
from hdverify.models.data import Model
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import Floats

MAX_KAPPAS = 100_000


def read_kappas(kappa: ArrayLike) -> Floats:
    try:
        kappas = np.array(kappa, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"kappa must be a number or a list of them, not {kappa!r:.80}") from None
    if kappas.ndim > 1 or not 1 <= kappas.size <= MAX_KAPPAS:
        raise ValueError(f"kappa must be a number or a list of 1 to {MAX_KAPPAS:,} of them")
    return kappas


def read_loss(text: str) -> Loss:
    """A loss whose estimate can have a direction."""
    loss = loss_code(text)
    with np.errstate(all="ignore"):  # every piece is evaluated, also where it does not apply
        smooth = (float(loss.derivative(np.zeros(()))),) * 2
    left, right = next((slopes for place, *slopes in loss.kinks if place == 0), smooth)
    if left <= 0 <= right:
        raise ValueError(
            f"the loss {text!r:.80} is least at t = 0, so the zero vector minimises it on any "
            "data. Ask for a positive margin, as in (1 - t)^2 or pos(1 - t)"
        )
    return loss


def require_estimate(loss: Loss, kappa: float, *, separable: bool) -> None:
    """Refuse where, without a ridge, the loss defines no single estimate that has a theory."""
    if loss.tail == "useless":
        reason = "this loss has no lower bound, or does not fall at a margin of zero"
    elif loss.tail == "rising" and kappa >= 1:
        reason = "with as many features as samples, the minimiser interpolates and is not unique"
    elif loss.tail == "flat" and separable:
        reason = "the data are separable, so this loss reaches its minimum at many points"
    elif loss.tail == "heavy" and separable:
        reason = (
            "the data are separable, so this loss has no minimiser, and its tail is too heavy "
            "for descent to reach the maximum margin"
        )
    else:
        return
    raise Refusal(f"no unregularised estimate at kappa = {kappa:g}: {reason}. Use a ridge above 0")


def quality(model: Model, s: float, rho: ArrayLike) -> dict[str, Floats]:
    """The risk (6), excess risk (7) and cosine (8) of a classifier at cosine rho to beta_0."""
    risk = MarginLaw(model, s).risk(rho)
    best = MarginLaw(model, model.r).risk(1.0)
    return {"risk": risk, "excess_risk": risk - best, "cosine": np.asarray(rho) * s / model.r}
