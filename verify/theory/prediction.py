"""The limits of an estimate as n and p grow with p / n = kappa."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize

from hdverify.calculus.numeric import Loss, signal
from hdverify.errors import Refusal, require_real
from hdverify.models.data import Model
from hdverify.theory.fixed_point import FixedPoint, System
from hdverify.theory.margins import MarginLaw
from hdverify.theory.max_margin import solve_svm
from hdverify.theory.quadrature import ACCURACY, Floats
from hdverify.theory.regimes import quality, read_kappas, read_loss, require_estimate
from hdverify.theory.separation import threshold_function

NEAREST = 1e-5  # relative distance from the threshold, within which the equations are refused


@dataclass(frozen=True)
class Prediction:
    """One entry for each kappa.

    `mu` is the estimate's component along the signal, `alpha` the norm of the rest, `q` its whole
    norm and `rho` = mu / q. `lam` is the lambda of (17), and NaN for the SVM. `regime` is "ml",
    "svm" or "ridge". `residual` is how far the equations are from holding, relative to their terms.
    """

    kappa: Floats
    mu: Floats
    alpha: Floats
    risk: Floats
    excess_risk: Floats
    cosine: Floats
    regime: NDArray[np.str_]
    s: Floats
    lam: Floats
    q: Floats
    rho: Floats
    residual: Floats


def predict(
    model: Model, kappa: ArrayLike, *, loss: str = "logistic", ridge: float = 0.0
) -> Prediction:
    """Deng et al., Propositions 3.2 and 3.3, for the objective mean loss + ridge/2 |beta|^2.

    Every number is good to 1e-8 relative. Where that cannot be had, `Refusal` is raised.
    """
    kappas, code = read_kappas(kappa), read_loss(loss)
    require_real("ridge", ridge, least=0)
    laws = {k: MarginLaw(model, signal(model, k)) for k in kappas.ravel().tolist()}
    rows, neighbour = {}, None
    for k in sorted(laws):
        rows[k], neighbour = _predict(laws[k], code, k, ridge, neighbour)
    columns = {
        field.name: np.array([rows[k][field.name] for k in kappas.flat]).reshape(kappas.shape)[()]
        for field in fields(Prediction)
    }
    return Prediction(**columns)


def optimum(
    model: Model, low: float, high: float, *, loss: str = "logistic", ridge: float = 0.0
) -> Prediction:
    """The prediction at the kappa in [low, high] with the least risk.

    Each local minimum on a grid of 60 is refined. Kappas with no prediction are passed over.
    """
    for end in (low, high):
        signal(model, end)
    if not low < high:
        raise ValueError(f"the range of kappa must be in order, not {low:g} to {high:g}")

    def risk(kappa: float) -> float:
        try:
            return float(predict(model, kappa, loss=loss, ridge=ridge).risk)
        except Refusal:
            return 1.0

    grid = np.geomspace(low, high, 60)
    risks = np.array([1.0, *map(risk, grid), 1.0])
    candidates = [low]
    for i in np.flatnonzero((risks[1:-1] < risks[:-2]) & (risks[1:-1] <= risks[2:])).tolist():
        bounds = grid[max(i - 1, 0)], grid[min(i + 1, len(grid) - 1)]
        inner = optimize.minimize_scalar(risk, bounds=bounds, options={"xatol": 1e-6 * grid[i]})
        candidates += [grid[i], inner.x]
    return predict(model, min(candidates, key=risk), loss=loss, ridge=ridge)


def _predict(
    law: MarginLaw, loss: Loss, kappa: float, ridge: float, neighbour: FixedPoint | None
) -> tuple[dict[str, Any], FixedPoint | None]:
    regime = "ridge" if ridge else _regime(law, loss, kappa)
    if regime == "svm":
        q, rho, residual = solve_svm(law, kappa)
        mu, alpha, lam = q * rho, q * math.sqrt(1 - rho**2), math.nan
    else:
        neighbour = System(law, loss, kappa, ridge).solve(neighbour)
        mu, alpha, lam, residual = neighbour.mu, neighbour.alpha, neighbour.lam, neighbour.residual
        q = math.hypot(mu, alpha)
        rho = mu / q
    measures = quality(law.model, law.s, rho)
    if abs(measures["excess_risk"]) * ACCURACY < 1e-15 * measures["risk"]:
        raise Refusal(f"the excess risk at kappa = {kappa:g} is lost in the rounding of the risk")
    row = {"kappa": kappa, "mu": mu, "alpha": alpha, "regime": regime, "s": law.s, "lam": lam}
    return row | measures | {"q": q, "rho": rho, "residual": residual}, neighbour


def _regime(law: MarginLaw, loss: Loss, kappa: float) -> str:
    if loss.tail in ("rising", "useless"):
        require_estimate(loss, kappa, separable=False)
        return "ml"
    critical = threshold_function(law)
    if abs(kappa - critical) < NEAREST * critical:
        raise Refusal(f"kappa = {kappa:g} is at the threshold, where the estimate's norm diverges")
    require_estimate(loss, kappa, separable=kappa > critical)
    return "svm" if kappa > critical else "ml"
