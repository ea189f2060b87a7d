"""`hdverify predict` and `simulate`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hdverify as hv
from hdverify.cli import options, tables
from hdverify.errors import unknown

if TYPE_CHECKING:
    from hdverify.models.features import FeatureRule

Family = Annotated[str, typer.Option("--model", help="logistic, gm or single-index.")]
Strength = Annotated[float, typer.Option("--r", "-r", help="The norm of the whole signal.")]
Features = Annotated[
    str | None, typer.Option(help="all, linear, polynomial, or s^2/r^2 as a formula in kappa.")
]
Zeta = Annotated[float | None, typer.Option(help="d/n, for linear features.")]
Gamma = Annotated[float | None, typer.Option(help="The exponent, for polynomial features.")]
Link = Annotated[str | None, typer.Option(help="logistic, probit, sign, or a formula in t.")]
Flip = Annotated[float, typer.Option(help="The probability that a label is flipped.")]
Kappas = Annotated[
    list[str] | None,
    typer.Option(help="p/n: a number, a list 0.1,0.8 or a grid LOW:HIGH:COUNT. May be repeated."),
]
Loss = Annotated[
    str, typer.Option(help="logistic, exponential, square, hinge, squared-hinge or a formula in t.")
]
Ridge = Annotated[float, typer.Option(help="Adds ridge/2 |beta|^2 to the mean loss.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw the risk.")]

_PREDICTED = "kappa regime s mu alpha lam q rho risk excess_risk cosine residual"
_COMPARED = ("mu", "alpha", "risk", "excess_risk", "cosine")
_DEFAULT_KAPPAS = [0.05, 0.1, 0.2, 0.3, 0.6, 0.8, 1, 1.5, 2, 3]


def predict(
    r: Strength,
    family: Family = "logistic",
    features: Features = None,
    zeta: Zeta = None,
    gamma: Gamma = None,
    link: Link = None,
    flip: Flip = 0.0,
    kappa: Kappas = None,
    loss: Loss = "logistic",
    ridge: Ridge = 0.0,
    optimal: Annotated[
        bool,
        typer.Option("--optimal", help="The kappa of least risk, within the range of --kappa."),
    ] = False,
    certify: Annotated[
        bool, typer.Option("--certify", help="Also prove an interval that holds the threshold.")
    ] = False,
    as_json: options.Json = False,
    as_csv: Csv = False,
    plot: Plot = None,
) -> None:
    """The limits of the estimate and of its risk, as n and p grow with p/n = kappa."""
    model = _model(family, r, _rule(features, zeta, gamma), link, flip)
    output, kappas = tables.Output(as_json, as_csv, plot), _kappas(kappa, zeta)
    about = _about(model, loss, ridge)
    if certify:
        about["certified_threshold"] = list(hv.certify_threshold(model))
    if optimal:
        low, high = (min(kappas), max(kappas)) if kappa else (0.001, zeta or 20)
        kappas = [float(hv.optimum(model, low, high, loss=loss, ridge=ridge).kappa)]
        about["optimal_among"] = [low, high]
    prediction = hv.predict(model, kappas, loss=loss, ridge=ridge)
    columns = {name: getattr(prediction, name) for name in _PREDICTED.split()}
    if certify and as_csv:  # which has no place for a heading
        low, high = about["certified_threshold"]
        columns |= {"threshold_low": [low] * len(kappas), "threshold_high": [high] * len(kappas)}
    output.print(about, columns)
    with output.axes(about) as axes:
        if axes:
            axes.plot(kappas, prediction.risk, marker=".", label="theory")


def simulate(
    r: Strength,
    family: Family = "logistic",
    features: Features = None,
    zeta: Zeta = None,
    gamma: Gamma = None,
    link: Link = None,
    flip: Flip = 0.0,
    kappa: Kappas = None,
    loss: Loss = "logistic",
    ridge: Ridge = 0.0,
    n: Annotated[int, typer.Option("--n", "-n", help="Samples in each data set.")] = 200,
    trials: Annotated[int, typer.Option(help="Data sets at each kappa.")] = 100,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    cache: options.Cache = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
    as_csv: Csv = False,
    plot: Plot = None,
) -> None:
    """Medians over simulated data sets, each beside its predicted limit."""
    from hdverify.cli.session import Plan, Session

    folder = options.store_folder(cache, no_cache)
    session = Session(Plan(seed=seed, device=device, cache=folder, jobs=jobs, scheduler=scheduler))
    model = _model(family, r, _rule(features, zeta, gamma), link, flip)
    output, objective = tables.Output(as_json, as_csv, plot), {"loss": loss, "ridge": ridge}
    about = _about(model, loss, ridge) | {"n": n, "trials": trials, "seed": seed}
    with session:
        fits = session.run.simulate(model, _kappas(kappa, zeta), n=n, trials=trials, **objective)
    theory = [_limits(model, k, objective) for k in fits.kappa]
    columns: dict[str, Any] = {
        "kappa": fits.kappa,
        "p": fits.p,
        "separable": fits.separable.mean(axis=1),
        "unsolved": (~fits.solved).sum(axis=1),
    }
    for name in _COMPARED:
        columns[name] = [hv.median(row).value for row in getattr(fits, name)]
        columns[f"{name}_theory"] = [limits[name] for limits in theory]
    output.print(about, columns)
    with output.axes(about) as axes:
        if axes:
            axes.plot(fits.kappa, columns["risk_theory"], label="theory")
            hv.plots.error_bars(axes, fits.kappa, fits.risk, estimate=hv.median, label="simulation")


def _limits(model: hv.Model, kappa: float, objective: dict[str, Any]) -> dict[str, float]:
    """The prediction, or NaN where there is none, as at the threshold."""
    try:
        return vars(hv.predict(model, kappa, **objective))
    except hv.Refusal:
        return dict.fromkeys(_COMPARED, math.nan)


def _about(model: hv.Model, loss: str, ridge: float) -> dict[str, Any]:
    try:
        threshold = hv.threshold(model)
    except ValueError:  # a prediction needs none, and names its own faults
        threshold = None
    return {"model": repr(model), "loss": loss, "ridge": ridge, "threshold": threshold}


def _rule(features: str | None, zeta: float | None, gamma: float | None) -> FeatureRule | str:
    implied = "linear" if zeta is not None else "polynomial" if gamma is not None else "all"
    name = features or implied
    for rule, option, value in (("linear", "zeta", zeta), ("polynomial", "gamma", gamma)):
        if (name == rule) != (value is not None):
            raise ValueError(f"--{option} goes with --features {rule}, and that needs it")
    if zeta is not None:
        return hv.Linear(zeta)
    if gamma is not None:
        return hv.Polynomial(gamma)
    return hv.AllFeatures() if name == "all" else name


def _model(
    family: str, r: float, features: FeatureRule | str, link: str | None, flip: float
) -> hv.Model:
    if family in ("gm", "gaussian-mixture"):
        if link or flip:
            raise ValueError("--link and --flip do not apply to the Gaussian mixture")
        return hv.GaussianMixture(r, features=features)
    if family not in ("logistic", "single-index"):
        raise unknown("model", family, ["logistic", "gm", "gaussian-mixture", "single-index"])
    if link:
        return hv.SingleIndex(r, features=features, link=link, flip=flip)
    return hv.Logistic(r, features=features, flip=flip)


def _kappas(typed: list[str] | None, zeta: float | None) -> list[float]:
    import numpy as np

    from hdverify.theory.regimes import MAX_KAPPAS

    if not typed:
        return [kappa for kappa in _DEFAULT_KAPPAS if kappa <= (zeta or math.inf)]
    kappas: list[float] = []
    for part in ",".join(typed).split(","):
        try:
            low, high, count = part.split(":") if ":" in part else (part, part, "1")
            if not 1 <= int(count) <= MAX_KAPPAS:
                raise ValueError
            ends = float(low), float(high)
            kappas += np.linspace(*ends, int(count)).tolist() if ":" in part else ends[:1]
        except ValueError:
            raise ValueError(
                f"--kappa takes numbers, or LOW:HIGH:COUNT with up to {MAX_KAPPAS:,} points, "
                f"not {part!r}"
            ) from None
    return kappas
