"""The limits of an estimate as n and p grow with p / n = kappa."""

import math
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify import display
from hdverify.calculus.numeric import signal
from hdverify.errors import Refusal, require_choice
from hdverify.models.data import Model
from hdverify.models.problem import Options, Problem, pose
from hdverify.theory.margins import MarginLaw
from hdverify.theory.quadrature import ACCURACY, Floats
from hdverify.theory.quality import quality
from hdverify.theory.regimes import read_kappas, regime
from hdverify.theory.solving import Curve, system_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Row = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Prediction(display.Tabular):
    """The limits of a fit as n grows. Each field is a numpy array in the shape of `kappa`.

    kappa: p / n.
    risk: the chance of a mistake on a new sample, a tie counting half. For a regression, the mean
        squared error.
    risk_plus, risk_minus: that chance given the class. NaN for a regression.
    excess_risk: the risk less that of the best linear rule on all features, with an intercept if
        the fit has one. NaN where a link makes the best rule of all non-linear.
    mu, alpha: the component of the weights w along the signal, and the norm of the rest, both in
        the geometry of the covariance.
    cosine: between w and the whole signal, in that geometry. 0 if w = 0.
    s, rho: the strength of the signal in the features, and the cosine between w and that part.
    q, intercept, nonzero: the Euclidean norm of w, the intercept b, and the share of weights that
        are not zero.
    regime: `ml` (a minimiser with no penalty), `svm`, `interpolate`, `ridge`, `lasso` or
        `elastic-net`.
    lam: the parameter of the prox in the equations. NaN under a constraint.
    residual: how far the equations are from holding, relative to their terms.
    ridge, lasso: the penalties.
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
    intercept: Floats
    nonzero: Floats
    risk_plus: Floats
    risk_minus: Floats
    ridge: Floats
    lasso: Floats

    def plot(self, ax: "Axes | None" = None, *, field: str = "risk", **style: Any) -> "Axes":
        """One field against kappa, as a line. `style` goes to `Axes.plot`."""
        require_choice("field", field, [name for name in self._columns() if name != "regime"])
        ax = display.labelled(ax, "kappa", field)
        display.line(ax, self.kappa, getattr(self, field), **{"label": "theory", **style})
        return display.with_legend(ax)

    def _columns(self) -> display.Columns:
        return {field.name: getattr(self, field.name) for field in fields(Prediction)}

    def _summary(self) -> display.Summary:
        names = ["kappa", *(x for x in ("ridge", "lasso") if np.any(getattr(self, x) > 0))]
        columns = {name: getattr(self, name) for name in (*names, "regime")}
        return display.Summary(type(self).__name__, columns | main_fields(self))


def main_fields(result: Any) -> dict[str, Floats]:
    """The fields of a prediction or a simulation that its table shows."""
    names = ["mu", "alpha", "risk", "excess_risk", "cosine"]
    names += ["intercept"] if np.any(abs(result.intercept) > 0) else []
    names += ["nonzero"] if np.any(result.nonzero < 1) else []
    return {name: getattr(result, name) for name in names}


def predict(model: Model | Problem, kappa: ArrayLike, **options: Unpack[Options]) -> Prediction:
    """The `Prediction` of a fit's limits, as n and p grow with p / n = `kappa`.

    Every number is good to 1e-8 relative. Where that cannot be had, `Refusal` is raised.

    model: a `Problem`, or a `Model`.
    kappa: a number or an array.
    options: fields of `Problem` to set or replace, as in `loss="hinge", ridge=0.1`.
    """
    kappas, problem, curve = read_kappas(kappa), pose(model, **options), Curve()
    for k in kappas.flat:
        signal(problem.model, float(k))
    rows = {k: limits(problem, k, curve, k) for k in np.unique(kappas).tolist()}
    return tabulate([rows[k] for k in kappas.flat], kappas.shape)


def survey(problem: Problem, kappa: ArrayLike) -> tuple[Prediction, dict[float, str]]:
    """The same with NaN where there is no prediction, and the reason for each such kappa."""
    kappas, curve, rows, reasons = read_kappas(kappa), Curve(), {}, {}
    for k in np.unique(kappas).tolist():
        try:
            rows[k] = limits(problem, k, curve, k)
        except Refusal as refusal:
            rows[k], reasons[k] = {"kappa": k, "regime": ""}, str(refusal)
    return tabulate([rows[k] for k in kappas.flat], kappas.shape), reasons


def tabulate(rows: list[Row], shape: tuple[int, ...]) -> Prediction:
    names = (field.name for field in fields(Prediction))
    columns = {name: np.array([row.get(name, math.nan) for row in rows]) for name in names}
    return Prediction(**{name: column.reshape(shape)[()] for name, column in columns.items()})


def limits(problem: Problem, kappa: float, curve: Curve, parameter: float) -> Row:
    """The prediction at one point of a curve, along which `parameter` varies."""
    law = MarginLaw(problem.model, signal(problem.model, kappa))
    case = regime(problem, law, kappa)
    system = system_of(problem, law, kappa, case)
    root = curve.solve(system, case.name, parameter)
    # Without weights a classifier's sign is that of b, which must not be left to rounding.
    b = root.intercept if root.q or problem.model.regression else system.origin[1]
    row = vars(root) | quality(law, root.mu, root.alpha, b, problem.intercept)
    # A regression's is no difference, and with an intercept the best rule may be a constant too.
    subtracted = root.q and not (problem.intercept or problem.model.regression)
    if subtracted and row["excess_risk"] * ACCURACY < 1e-15 * row["risk"]:
        raise Refusal(f"the excess risk at kappa = {kappa:g} is lost in the rounding of the risk")
    row |= {"kappa": kappa, "s": law.s, "regime": case.name, "intercept": b}
    row |= {"ridge": problem.ridge, "lasso": problem.lasso}
    return row | {"lam": math.nan} if case.bounds else row
