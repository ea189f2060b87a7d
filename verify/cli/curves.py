"""`hdverify predict` and `simulate`."""

import math
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hdverify as hv
from hdverify.cli import options, tables
from hdverify.cli.problems import ProblemOptions, with_problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Kappas = Annotated[
    list[str] | None,
    typer.Option(help="p/n: a number, a list 0.1,0.8 or a grid LOW:HIGH:COUNT. May be repeated."),
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw the risk.")]

_PREDICTED = "kappa regime s mu alpha lam q rho risk excess_risk cosine residual"
_COMPARED = "mu alpha risk excess_risk cosine"
_DEFAULT_KAPPAS = [0.05, 0.1, 0.2, 0.3, 0.6, 0.8, 1, 1.5, 2, 3]
_PENALTIES = (1e-4, 100.0)  # the range that is searched by default


@with_problem
def predict(
    asked: ProblemOptions,
    kappa: Kappas = None,
    optimal: Annotated[
        bool,
        typer.Option("--optimal", help="The kappa of least risk, within the range of --kappa."),
    ] = False,
    over: Annotated[
        str, typer.Option(help="With ridge or lasso, --optimal searches that at each kappa.")
    ] = "kappa",
    between: Annotated[
        str | None, typer.Option(metavar="LOW:HIGH", help="Its range. Default: 0.0001:100.")
    ] = None,
    certify: Annotated[
        bool, typer.Option("--certify", help="Also prove an interval that holds the threshold.")
    ] = False,
    as_json: options.Json = False,
    as_csv: Csv = False,
    plot: Plot = None,
) -> None:
    """The limits of the estimate and of its risk, as n and p grow with p/n = kappa."""
    from hdverify.theory.optimum import search
    from hdverify.theory.prediction import survey, tabulate

    problem, output = asked.problem(), tables.Output(as_json, as_csv, plot)
    kappas, about, names = _kappas(kappa, asked.zeta), _about(problem), _PREDICTED.split()
    tuned = over != "kappa"
    if (tuned and not optimal) or (between and not tuned):
        raise ValueError("--between goes with --over ridge or lasso, and that with --optimal")
    if certify:
        about["certified_threshold"] = list(hv.certify_threshold(problem))
    refused: dict[float, str] = {}
    if optimal:
        if vars(problem).get(over):
            raise ValueError(f"--over {over} searches it, so --{over} takes no value")
        span = (min(kappas), max(kappas)) if kappa else (0.001, asked.zeta or 20)
        low, high = _range(between) if tuned else span
        best = [search(problem, low, high, over, k) for k in (kappas if tuned else [None])]
        prediction = tabulate([vars(b) for b in best], (len(best),))
        about |= {"optimal_among": [low, high]} | ({over: "optimal"} if tuned else {})
        notes = [f"the optimum leaves out {stretch}" for b in best for stretch in b.skipped]
        about |= {"skipped": notes} if notes else {}
        names[1:1] = [over] if tuned else []
    else:
        prediction, refused = survey(problem, kappas)
        if len(refused) == len(set(kappas)):
            raise hv.Refusal(next(iter(refused.values())))
        span, notes = (min(kappas), max(kappas)), list(refused.values())
    names += _extras(asked, as_json, sparse=over == "lasso")
    columns = {name: getattr(prediction, name) for name in names}
    if certify and as_csv:  # which has no place for a heading
        ends = zip(("threshold_low", "threshold_high"), about["certified_threshold"], strict=True)
        columns |= {name: [end] * len(prediction.kappa) for name, end in ends}
    output.print(about, columns)
    with output.axes(problem) as axes:
        if axes and tuned:
            prediction.plot(axes, marker=".", label=f"theory, optimal {over}")
        elif axes:
            _draw_theory(axes, problem, *span)
            prediction.plot(axes, marker=".", linestyle="", color="C0", label="")
    for note in notes:
        print(f"hdverify: {note}", file=sys.stderr)
    if kappa and refused:
        raise typer.Exit(2)


@with_problem
def simulate(
    asked: ProblemOptions,
    kappa: Kappas = None,
    n: Annotated[int, typer.Option("--n", "-n", help="Samples in each data set.")] = 200,
    trials: Annotated[int, typer.Option(help="Data sets at each kappa.")] = 100,
    method: Annotated[
        str, typer.Option(help="auto, dense (draw each matrix) or lazy (only its products).")
    ] = "auto",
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
    from hdverify.theory.prediction import survey

    problem, output = asked.problem(), tables.Output(as_json, as_csv, plot)
    about = _about(problem) | {"n": n, "trials": trials, "seed": seed}
    kappas = _kappas(kappa, asked.zeta)
    if not kappa:
        kappas = _with_estimates(problem, kappas)
    with session:
        run = partial(session.run.simulate, problem, n=n, trials=trials, method=method)
        fits = run(kappas)
        try:
            separable = list(fits.separable.mean(axis=1))
        except hv.Refusal:
            separable = [_share_separable(run(one)) for one in kappas]
    theory, _ = survey(problem, fits.kappa)
    columns: dict[str, Any] = {
        "kappa": fits.kappa,
        "p": fits.p,
        "separable": separable,
        "unsolved": (~fits.solved).sum(axis=1),
    }
    for name in _COMPARED.split() + _extras(asked, as_json):
        columns[name] = [hv.median(row).value for row in getattr(fits, name)]
        columns[f"{name}_theory"] = getattr(theory, name)
    output.print(about, columns)
    with output.axes(problem) as axes:
        if axes:
            _draw_theory(axes, problem, fits.kappa.min(), fits.kappa.max())
            fits.plot(axes, color="C1")


def _share_separable(fits: "hv.Simulation") -> float:
    try:
        return float(fits.separable.mean())
    except hv.Refusal as refusal:
        print(f"hdverify: {refusal}", file=sys.stderr)
        return float("nan")


def _with_estimates(problem: "hv.Problem", kappas: list[float]) -> list[float]:
    """Those of the default kappas at which the problem has an estimate. The rest are named."""
    from hdverify.trials.methods import expected_regime

    kept = []
    for kappa in kappas:
        try:
            expected_regime(problem, kappa)
            kept.append(kappa)
        except hv.Refusal as refusal:
            print(f"hdverify: {refusal}", file=sys.stderr)
    return kept or kappas


def _draw_theory(axes: "Axes", problem: "hv.Problem", low: float, high: float) -> None:
    """A smooth curve, with a gap wherever there is no prediction."""
    from hdverify.theory.prediction import survey

    curve, _ = survey(problem, [low, *hv.plots.grid(problem, low, high), high])
    curve.plot(axes, color="C0")


def _extras(asked: ProblemOptions, everything: bool, *, sparse: bool = False) -> list[str]:
    """The further columns that these options make worth showing."""
    unequal = asked.intercept or asked.class_weights or asked.offset or asked.prior is not None
    unequal = unequal and "regression" not in (asked.model or "")
    shown = {"intercept": asked.intercept, "nonzero": asked.lasso or sparse}
    shown |= {"risk_plus": unequal, "risk_minus": unequal}
    return [name for name, wanted in shown.items() if wanted or everything]


def _about(problem: "hv.Problem") -> dict[str, Any]:
    about = {"model": repr(problem.model), "loss": problem.loss, "ridge": problem.ridge}
    plain = vars(hv.Problem(problem.model))
    about |= {name: x for name, x in vars(problem).items() if x != plain[name]}
    try:
        return about | {"threshold": hv.threshold(problem)}
    except ValueError:  # a prediction needs none, and names its own faults
        return about | {"threshold": None}


def _range(typed: str | None) -> tuple[float, float]:
    try:
        low, high = _PENALTIES if typed is None else map(float, typed.split(":"))
    except ValueError:
        raise ValueError(f"--between takes LOW:HIGH, not {typed!r}") from None
    return low, high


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
