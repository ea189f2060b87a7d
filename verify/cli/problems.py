"""The options that state a problem, which `predict`, `simulate` and `derive` share."""

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import hdverify as hv
from hdverify.errors import unknown

if TYPE_CHECKING:
    from hdverify.models.features import FeatureRule

_MODELS = {
    "logistic": "Logistic",
    "single-index": "Logistic",
    "gm": "GaussianMixture",
    "gaussian-mixture": "GaussianMixture",
    "regression": "LinearRegression",
    "linear-regression": "LinearRegression",
}
_OWN_OPTIONS = {
    "Logistic": ("link", "flip", "offset"),
    "GaussianMixture": ("prior",),
    "LinearRegression": ("noise", "offset"),
}
_LOSSES = (
    "logistic, exponential, square, hinge, squared-hinge, hard-margin; for a regression square, "
    "absolute, huber; interpolate; or a formula in t."
)
_LIST = "X,Y,...|FILE"


@dataclass(frozen=True)
class ProblemOptions:
    r: Annotated[float | None, Option("--r", "-r", help="The strength of the whole signal.")] = None
    model: Annotated[str | None, Option(help="logistic, gm, single-index or regression.")] = None
    link: Annotated[str | None, Option(help="logistic, probit, sign, or a formula in t.")] = None
    flip: Annotated[float, Option(help="The probability that a label is flipped.")] = 0.0
    offset: Annotated[float, Option(help="Added to the index, or to the response.")] = 0.0
    prior: Annotated[float | None, Option(help="A mixture's probability of the label +1.")] = None
    noise: Annotated[float | None, Option(help="A regression's noise level. Default: 1.")] = None
    features: Annotated[
        str | None, Option(help="all, linear, polynomial, or s^2/r^2 as a formula in kappa.")
    ] = None
    zeta: Annotated[float | None, Option(help="d/n, for linear features.")] = None
    gamma: Annotated[float | None, Option(help="The exponent, for polynomial features.")] = None
    variances: Annotated[str | None, Option(metavar=_LIST, help="Of each kind of feature.")] = None
    signal: Annotated[str | None, Option(metavar=_LIST, help="Each kind's entry of it.")] = None
    shares: Annotated[str | None, Option(metavar=_LIST, help="Each kind's share of p.")] = None
    covariance: Annotated[
        Path | None, Option(metavar="FILE", help="A matrix, in place of --variances and --shares.")
    ] = None
    loss: Annotated[str | None, Option(help=_LOSSES)] = None
    ridge: Annotated[float, Option(help="Adds ridge/2 |w|_2^2 to the mean loss.")] = 0.0
    lasso: Annotated[float, Option(help="Adds lasso/sqrt(p) |w|_1 to it.")] = 0.0
    intercept: Annotated[bool, Option("--intercept", help="Fit an unpenalised intercept.")] = False
    class_weights: Annotated[
        str | None, Option(metavar="PLUS,MINUS", help="Factors on the loss of each class.")
    ] = None

    def problem(self) -> "hv.Problem":
        weights = (1, 1) if self.class_weights is None else self._numbers("class_weights")
        return hv.Problem(
            self._model(),
            loss=self.loss,  # type: ignore[arg-type]
            ridge=self.ridge,
            lasso=self.lasso,
            intercept=self.intercept,
            class_weights=weights,
        )

    def _model(self) -> "hv.Model":
        if self.r is None:
            raise ValueError("--r is missing: give the strength of the signal, as in --r 2")
        family = "logistic" if self.model is None else self.model
        if family not in _MODELS:
            raise unknown("model", family, _MODELS)
        name = _MODELS[family]
        given = {
            option: value
            for option in ("link", "flip", "offset", "prior", "noise")
            if (value := getattr(self, option)) != getattr(ProblemOptions, option)
        }
        if foreign := sorted(given.keys() - _OWN_OPTIONS[name]):
            raise ValueError(f"--{foreign[0]} does not apply to --model {family}")
        build = hv.SingleIndex if "link" in given else getattr(hv, name)
        return build(self.r, features=self._rule(), coordinates=self._coordinates(), **given)

    def _rule(self) -> "FeatureRule | str":
        zeta, gamma = self.zeta, self.gamma
        implied = "linear" if zeta is not None else "polynomial" if gamma is not None else "all"
        name = self.features or implied
        for rule, option, value in (("linear", "zeta", zeta), ("polynomial", "gamma", gamma)):
            if (name == rule) != (value is not None):
                raise ValueError(f"--{option} goes with --features {rule}, and that needs it")
        if zeta is not None:
            return hv.Linear(zeta)
        if gamma is not None:
            return hv.Polynomial(gamma)
        return hv.AllFeatures() if name == "all" else name

    def _coordinates(self) -> "hv.Coordinates":
        names = ("variances", "signal", "shares")
        given = {name: self._numbers(name) for name in names if getattr(self, name) is not None}
        if self.covariance is None:
            return hv.Coordinates(**given)
        if given.keys() - {"signal"}:
            raise ValueError("--covariance stands in place of --variances and --shares")
        matrix = _table("--covariance", self.covariance, dimensions=2)
        return hv.Coordinates.from_covariance(matrix, given.get("signal", 1))

    def _numbers(self, name: str) -> Any:
        typed, option = getattr(self, name), f"--{name.replace('_', '-')}"
        with contextlib.suppress(ValueError):
            return [float(part) for part in typed.split(",")]
        if not Path(typed).is_file():
            raise ValueError(f"{option} takes numbers such as 3,1 or a file, not {typed!r:.80}")
        return _table(option, Path(typed), dimensions=1)


def _table(option: str, path: Path, dimensions: Any) -> Any:
    """A .npy file, or rows of numbers with semicolons, commas or spaces between them."""
    import numpy as np

    try:
        if path.suffix == ".npy":
            return np.load(path)
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        rows = [row for line in lines if (row := line.partition("# ")[0].rstrip(",; \t"))]
        delimiter = next((mark for mark in ";," if mark in "".join(rows)), None)
        with warnings.catch_warnings(action="error"):  # of an empty file
            return np.loadtxt(
                rows, delimiter=delimiter, comments=None, quotechar='"', ndmin=dimensions
            )
    except (ValueError, EOFError, UserWarning) as error:
        raise ValueError(f"{option}: {path} must hold only rows of numbers: {error}") from None


def with_problem(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, in place of its first parameter."""
    shared = inspect.signature(ProblemOptions).parameters
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def run(**given: Any) -> None:
        command(ProblemOptions(**{name: given.pop(name) for name in shared}), **given)

    vars(run)["__signature__"] = inspect.Signature([*shared.values(), *own])
    return run
