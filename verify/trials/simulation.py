"""The experiment behind `predict`, along a list of kappas."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdverify import display
from hdverify.calculus.numeric import signal
from hdverify.errors import Refusal, require_choice, require_whole
from hdverify.models.data import Model
from hdverify.models.problem import Options, Problem, pose
from hdverify.theory.prediction import main_fields
from hdverify.theory.quadrature import Floats
from hdverify.theory.regimes import read_kappas
from hdverify.trials import fits
from hdverify.trials.chunks import Chunk, joined
from hdverify.trials.methods import MOST_ENTRIES, is_lazy, require_decidable
from hdverify.trials.runner import Runner, Sampler

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Flags = NDArray[np.bool_]
_BY_KAPPA = ("kappa", "p", "lazy")


class _Later:
    """An array that is computed when it is first read. A copy waits too, and a pickle does not."""

    def __init__(self, compute: Callable[[], Flags]) -> None:
        self.compute = cache(compute)

    def __array__(self, *_: object, **__: object) -> Flags:
        return self.compute()

    def __deepcopy__(self, _: object) -> _Later:
        return _Later(lambda: self.compute().copy())

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (self.compute(),)


@dataclass(frozen=True, repr=False)
class Simulation(display.Tabular):
    """The fits of `simulate`. Each field is a numpy array, whose first axes are those of kappa.

    kappa, p: p / n after rounding, and the number of features.
    lazy: whether the matrices were left undrawn.

    The other fields have one more axis, for the trials.

    solved: whether the fit was certified. Where it was not, the numbers are NaN.
    risk, risk_plus, risk_minus, excess_risk, mu, alpha, cosine, q, intercept, nonzero: as in a
        `Prediction`, for the fitted weights.
    training_error: the share of fitted samples without a positive margin, or their mean
        squared residual.
    separable: whether the data are, which without a penalty makes the estimate the SVM's. Where the
        fit does not show it, it is decided on first reading, which takes time and can raise
        `Refusal`.
    """

    kappa: Floats
    p: NDArray[np.int64]
    mu: Floats
    alpha: Floats
    risk: Floats
    excess_risk: Floats
    cosine: Floats
    training_error: Floats
    separable: Flags
    solved: Flags
    q: Floats
    intercept: Floats
    nonzero: Floats
    risk_plus: Floats
    risk_minus: Floats
    lazy: Flags

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return value.compute() if isinstance(value, _Later) else value

    def plot(self, ax: Axes | None = None, *, field: str = "risk", **style: Any) -> Axes:
        """One field's medians against kappa, with 95% intervals. `style` goes to `errorbar`."""
        require_choice("field", field, [x for x in self._trials() if x != "solved"])
        ax, medians = display.labelled(ax, "kappa", field), display.medians(getattr(self, field))
        display.bars(ax, np.ravel(self.kappa), medians, **{"label": "simulation", **style})
        return display.with_legend(ax)

    def _trials(self) -> dict[str, Any]:
        """Not `separable`, to read which may take more fits."""
        return {name: x for name, x in vars(self).items() if name not in (*_BY_KAPPA, "separable")}

    def _columns(self) -> display.Columns:
        columns = {name: np.expand_dims(getattr(self, name), -1) for name in _BY_KAPPA}
        return columns | {"trial": np.arange(self.solved.shape[-1])} | self._trials()

    def _summary(self) -> display.Summary:
        columns = {"kappa": self.kappa, "p": self.p, "unsolved": (~self.solved).sum(axis=-1)}
        columns |= {name: display.medians(x)[0] for name, x in main_fields(self).items()}
        heading = f"Simulation (medians, trials: {self.solved.shape[-1]:,})"
        return display.Summary(heading, columns)


def simulate(
    model: Model | Problem,
    kappa: ArrayLike,
    *,
    n: int = 200,
    trials: int = 500,
    seed: int = 0,
    device: str = "cpu",
    method: str = "auto",
    **options: Unpack[Options],
) -> Simulation:
    """The `Simulation` of `trials` fits to `n` samples each, at every kappa.

    model, kappa, options: as in `predict`.
    seed: fixes the data.
    device: "cpu", "cuda" or "auto".
    method: "dense" draws each matrix, and "lazy" only its products. Both have the same law, and
        "auto" chooses by the size and the problem.
    """
    sampler = Sampler(Runner(device=device), seed=seed, trials=trials)
    return sweep(sampler, pose(model, **options), kappa, n=n, method=method)


def sweep(
    sampler: Sampler, problem: Problem, kappa: ArrayLike, *, n: int, method: str = "auto"
) -> Simulation:
    kappas = read_kappas(kappa)
    sizes = [_features(problem.model, k, require_whole("n", n)) for k in kappas.ravel().tolist()]
    named = sampler.pairing is not None and n * max(sizes) <= MOST_ENTRIES
    if method == "auto" and (named or sampler.ledger.paired):
        method = _paired_method(n, max(sizes))
    settings = [
        {**vars(problem), "n": n, "p": p, "lazy": is_lazy(problem, n, p, method)} for p in sizes
    ]
    groups = [sampler.chunks(fits.trial, setting) for setting in settings]
    for chunk, *_ in groups:
        if method == "auto" and chunk.setting["lazy"]:
            sampler.ledger.unshareable[chunk.entropy] = chunk.experiment, chunk.setting
    rows = [
        {"kappa": setting["p"] / n, "p": setting["p"], "lazy": setting["lazy"], **columns}
        for setting, columns in zip(settings, sampler.results(groups), strict=True)
    ]
    blank = np.full(sampler.trials, np.nan)
    names = Simulation.__dataclass_fields__
    table = {name: np.array([row.get(name, blank) for row in rows]) for name in names}
    columns: dict[str, Any] = {name: c if kappas.ndim else c[0] for name, c in table.items()}
    if not (problem.model.regression or fits.descends(problem) or columns["separable"].all()):
        decide = partial(_separable, sampler.runner, problem, groups, columns["separable"])
        columns["separable"] = _Later(decide)
    return Simulation(**columns)


def _paired_method(n: int, p: int) -> str:
    if n * p > MOST_ENTRIES:
        raise ValueError(
            f"this check makes calls that share their data, which needs the whole {n:,} by {p:,} "
            'matrix. Pass method="dense" for that, or method="lazy" if the calls may differ in data'
        )
    return "dense"


def _separable(runner: Runner, problem: Problem, groups: list[list[Chunk]], shown: Flags) -> Flags:
    separable = shown.reshape(len(groups), -1).copy()
    unknown = [i for i, row in enumerate(separable) if not row.all()]
    for setting in (groups[i][0].setting for i in unknown):
        if setting["lazy"]:
            require_decidable(problem, setting["n"], setting["p"])
    for i in unknown:
        found = joined(
            runner.compute([replace(c, experiment=fits.separability) for c in groups[i]])
        )
        if undecided := int((~found["decided"] & ~separable[i]).sum()):
            raise Refusal(f"separability could not be decided in {undecided} of the trials")
        separable[i] |= found["separable"]
    return separable.reshape(shown.shape)


def _features(model: Model, kappa: float, n: int) -> int:
    """The whole number nearest to kappa n that the feature rule allows."""
    signal(model, kappa)
    p = round(min(kappa * n, 1e18))
    if not isinstance(model.features, str) and p / n > model.features.largest_kappa:
        p -= 1
    if p < 1:
        raise ValueError(f"kappa = {kappa:g} leaves no features at n = {n}")
    return p
