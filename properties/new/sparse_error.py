"""The predicted error of the sparse estimators, against simulation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

import hdverify as hv
from hdverify.properties.l1.experiments import errors, growing
from hdverify.properties.l1.figures import NAMES
from hdverify.properties.l1.paper import ENTRIES, RADIUS, SIGNAL, Floats, signal
from hdverify.properties.new.paper import NEW

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEURISTIC = (
    "The prediction is a heuristic: a fixed point that the convex Gaussian min-max theorem "
    "suggests, used at a fixed sparsity, where no theorem justifies it. It has no fitted constant."
)
RULED_OUT = " The trials rule out a further 12%, or on the quick profile 20%."
SHAPES: dict[str, Callable[[int], Floats]] = {
    "flat": np.ones,
    "falling": lambda s: 1 / np.arange(1, s + 1),
}
ESTIMATORS = ("l1", "l1l2", "one-bit")


def _classifier(shape: str, s: int) -> Floats:
    return np.pad(SHAPES[shape](s), (0, 200 - s))


def _within_five_percent(run: hv.Run, observed: Floats, predicted: float) -> hv.Evidence:
    tolerance = run.pick(quick=0.2, paper=0.12) * predicted
    label = f"simulated and predicted ({predicted / np.mean(observed) - 1:+.1%})"
    return hv.equal(
        hv.mean(observed), predicted, label, error=0.05 * predicted, tolerance=tolerance
    )


@hv.claim(
    "new/sparse-error",
    "At seven settings from Section V of Kolleck and Vybíral, the mean error is not found to "
    "differ from its prediction by more than 5%." + RULED_OUT,
    paper=NEW,
    kind="extension",
    cases=[
        {"estimator": "l1", "m": 400, "r": 0.75},
        {"estimator": "l1", "m": 200, "r": 0.3},
        {"estimator": "l1", "m": 200, "r": growing(200)},
        {"estimator": "l1", "m": 200, "r": 1.5},
        {"estimator": "l1l2", "m": 200, "r": 0.75},
        {"estimator": "l1l2", "m": 400, "r": 0.75},
        {"estimator": "one-bit", "m": 200, "r": 1},
    ],
    note=HEURISTIC,
)
def section_v(run: hv.Run, estimator: str, m: int, r: float) -> hv.Evidence:
    predicted = hv.predict_sparse(SIGNAL, m=m, r=r, estimator=estimator).error
    observed = errors(run, estimator, m, r, run.pick(quick=64, paper=256))
    return _within_five_percent(run, observed, predicted)


@hv.claim(
    "new/sparse-error-signals",
    "For six other classifiers, with 3 to 50 nonzero entries in $d = 200$, the mean error is not "
    "found to differ from its prediction by more than 5%." + RULED_OUT,
    paper=NEW,
    kind="extension",
    cases=[
        {"shape": "flat", "s": 10, "estimator": "l1", "m": 200, "r": 0.75},
        {"shape": "flat", "s": 3, "estimator": "l1", "m": 200, "r": 1.5},
        {"shape": "falling", "s": 3, "estimator": "l1l2", "m": 200, "r": 0.75},
        {"shape": "falling", "s": 20, "estimator": "l1", "m": 400, "r": 0.75},
        {"shape": "flat", "s": 50, "estimator": "l1l2", "m": 300, "r": 0.5},
        {"shape": "falling", "s": 50, "estimator": "one-bit", "m": 600, "r": 1},
    ],
    note="The entries of a flat classifier are equal, and those of a falling one are $1/j$.",
)
def other_signals(run: hv.Run, shape: str, s: int, **rest: Any) -> hv.Evidence:
    a = _classifier(shape, s)
    observed = run.simulate_sparse(a, trials=run.pick(quick=64, paper=512), **rest).error
    return _within_five_percent(run, observed, hv.predict_sparse(a, **rest).error)


@hv.claim(
    "new/sparse-zero-loss",
    r"At $m = 100$, with $r = 2$ and with $r = 4$, the error of the $\ell_1$-SVM has no prediction "
    "if its hinge loss is zero in most trials, and has one otherwise.",
    paper=NEW,
    kind="extension",
    cases=[{"m": 100, "r": 2}, {"m": 100, "r": 4}],
    controls=[hv.Control("the prediction made for twice the $r$", factor=2)],
    note="At zero loss the minimizer is not unique, so its error depends on the solver. The "
    "classifier is that of Section V, in $d = 100$.",
)
def zero_loss(run: hv.Run, m: int, r: float, factor: float = 1) -> hv.Evidence:
    loss = run.simulate_sparse(signal(100), m=m, r=r, trials=64).loss
    zero = hv.probability(np.where(np.isnan(loss), np.nan, loss < 1e-7))
    try:
        hv.predict_sparse(signal(100), m=m, r=factor * r)
    except hv.Refusal:
        return hv.greater(zero, 0.5, "With no prediction, the chance of zero loss")
    return hv.less(zero, 0.5, "With a prediction, the chance of zero loss")


def population_minimiser(r: float) -> dict[str, Any]:
    """The error, c and c_perp of the minimiser of E f_a over K, for the classifier of Section V.

    By symmetry and convexity, that minimiser has the signs of a, and is zero off its support.
    """
    a = np.abs(signal(len(ENTRIES)))

    def loss(w: Floats) -> float:
        return hv.expected_hinge(a @ w, np.linalg.norm(w - (a @ w) * a), r)

    ball = scipy.optimize.LinearConstraint(np.ones(len(a)), ub=RADIUS)
    options = {"bounds": [(0, None)] * len(a), "constraints": ball, "tol": 1e-14}
    best = scipy.optimize.minimize(loss, 0.9 * a, method="SLSQP", jac="3-point", **options)
    if not best.success:
        raise hv.Refusal(f"the expected loss was not minimised: {best.message}")
    c, error = a @ best.x, np.linalg.norm(a - best.x / np.linalg.norm(best.x))
    return {"error": error, "c": c, "c_perp": np.linalg.norm(best.x - c * a)}


@hv.claim(
    "new/sparse-limit",
    r"For the classifier of Section V, the predicted error, $c$ and $c'$ of the $\ell_1$-SVM at "
    r"$m = \infty$ are those of the minimizer of $\mathbb{E} f_a$ over $K$, to within 0.001.",
    paper=NEW,
    kind="extension",
    over={"r": hv.reals(0.3, 3)},
    examples=6,
    known=[{"r": 0.75}],
    note="In the limit the noise vanishes, and the fixed point becomes the optimality condition of "
    "that convex problem: the estimate is a multiple of $a$, soft-thresholded to the radius. The "
    r"loss rewards length, and the $\ell_1$ ball has more of it near its vertices, so small "
    "entries are lost however many samples there are.",
)
def limit(run: hv.Run, r: float) -> Iterator[hv.Evidence]:
    predicted, known = vars(hv.predict_sparse(SIGNAL, m=math.inf, r=r)), population_minimiser(r)
    for name, symbol in (("error", "error"), ("c", "$c$"), ("c_perp", "$c'$")):
        label = f"Predicted {symbol}, and the minimizer's"
        yield hv.equal(predicted[name], known[name], label, error=0.001)


@hv.claim(
    "new/sparse-plateau",
    r"At $r = 0.75$ the error of the $\ell_1$-SVM, for the classifier of Section V, tends to the "
    "prediction's limit in $m$, about 0.325.",
    paper=NEW,
    kind="extension",
    note="The limit does not depend on $d$, so the simulation takes $d = 10$.",
)
def plateau(run: hv.Run) -> Iterator[hv.Evidence]:
    m, predicted = run.size(3000), hv.predict_sparse(SIGNAL, m=math.inf, r=0.75).error
    observed = run.simulate_sparse(signal(10), m=m, r=0.75, trials=128).error
    label = "Simulated error, and the predicted plateau"
    yield hv.tends_to(
        hv.median(observed), predicted, label, n=m, tolerance=0.05, allowance=0.01, rate=1
    )


@hv.figure(
    "new/figure-sparse-error",
    "The predicted error against simulation, and its plateau at $r = 0.75$.",
    paper=NEW,
    size=(9.0, 4.0),
)
def sparse_error(run: hv.Run, figure: Figure) -> str:
    left, right = figure.subplots(1, 2)
    trials, unsolved = run.pick(quick=32, paper=128), 0
    sparsities = run.pick(quick=(3, 10, 50), paper=(3, 5, 10, 20, 50))
    classifiers = [_classifier(shape, s) for shape in SHAPES for s in sparsities]
    settings = [(a, m) for a in classifiers for m in run.pick(quick=[250], paper=[200, 600])]
    for number, estimator in enumerate(ESTIMATORS):
        x = [hv.predict_sparse(a, m=m, estimator=estimator).error for a, m in settings]
        runs = [
            run.simulate_sparse(a, m=m, estimator=estimator, trials=trials) for a, m in settings
        ]
        style = {"label": NAMES[estimator], **hv.plots.marks(number)}
        unsolved += hv.plots.error_bars(left, x, [each.error for each in runs], **style)
    ends = np.array([0.05, 1])
    left.fill_between(ends, 0.95 * ends, 1.05 * ends, color="0.85", label="within 5%")
    left.set(xlabel="predicted error", ylabel="simulated mean error")
    left.legend()

    sizes = run.pick(quick=[50, 200, 800], paper=[50, 200, 800, 3200, 12_800])
    grid = [25 * 2**k for k in range(11)]
    for number, estimator in enumerate(ESTIMATORS):
        options: dict[str, Any] = {"a": signal(100), "r": 0.75, "estimator": estimator}
        predicted = [hv.predict_sparse(m=m, **options).error for m in grid]
        right.loglog(grid, predicted, label=NAMES[estimator], **hv.plots.line(number, marked=True))
        samples = [run.simulate_sparse(m=m, trials=trials, **options).error for m in sizes]
        unsolved += hv.plots.error_bars(right, sizes, samples, **hv.plots.marks(number))
    level = population_minimiser(0.75)["error"]
    right.axhline(level, color="0.4", linestyle=":", label=f"plateau: {level:.4f}")
    right.set(xlabel="$m$", ylabel="mean error")
    right.legend(loc="lower left")
    return (
        "Left: flat and falling classifiers with 3 to 50 nonzero entries, in $d = 200$. Right: "
        "that of Section V in $d = 100$, with lines for the prediction. Both have $r = 0.75$. "
        f"Marks are means of {trials} trials, with 95% intervals; {unsolved} fits were unsolved. "
        + HEURISTIC
    )
