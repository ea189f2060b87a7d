"""(II.8) and (IV.4): the minimiser's excess loss against twice the largest deviation."""

from __future__ import annotations

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.l1.paper import L1, Floats
from hdverify.properties.l1.suprema import SIDES, bracket, tilted

EXCESS = r"\mathbb{E}(f_a(\hat{a}) - f_a(a))"
DEVIATION = r"\lvert f_a(w) - \mathbb{E} f_a(w) \rvert"
FRESH = r"The expectation is over fresh data, with $\hat{a}$ fixed. "
SOLVER_ERROR = 1e-6  # by which the loss of a certified fit may exceed the minimum
ONE_SAMPLE = {"d": 2, "m": 1, "r": 1, "R": 1}
CASES = [ONE_SAMPLE, {"d": 2, "m": 10, "r": 3, "R": 1.2}, {"d": 100, "m": 50, "r": 0.75, "R": 2}]


@hv.batched(floats=lambda d, m, **_: d * m)
def _fits(draws: hv.Draws, d: int, m: int, r: float, R: float, solver: str) -> dict[str, Any]:
    X, y = hv.draw_sparse_data(draws, tilted(d, R), m=m, r=r)
    fit = getattr(hv.solvers, solver)(X, y, radius=R)
    return {"Z": X * y[..., None], "w": fit.weights, "solved": fit.solved}


def _losses(Z: Floats, w: Floats, a: Floats, r: float) -> tuple[float, float]:
    """f_a(w) and its expectation."""
    expected = hv.expected_hinge(a @ w, np.linalg.norm(w - (a @ w) * a), r)
    return np.maximum(1 - Z @ w, 0).mean(), expected


def _twice_the_deviation(run: hv.Run, solver: str, factor: float, **case: Any) -> hv.Evidence:
    """The closest call among the trials. K holds the l1,2 ball, so its upper end serves both."""
    fits = run.sample(_fits, trials=run.pick(quick=256, paper=1024), solver=solver, **case)
    if not fits["solved"].all():
        return hv.undecided(f"{(~fits['solved']).sum()} trials were not solved.")
    a, r, rows = tilted(case["d"], case["R"]), case["r"], []
    for Z, w in zip(fits["Z"], fits["w"], strict=True):
        (fitted, at_fit), (true, at_a) = _losses(Z, w, a, r), _losses(Z, a, a, r)
        low = max(abs(fitted - at_fit), abs(true - at_a))
        rows.append((at_fit - at_a, low, bracket(Z, a, r, case["R"])[1]))
    excess, low, high = np.array(rows).T
    end, sup = ("upper", high) if (excess > factor * high + SOLVER_ERROR).any() else ("lower", low)
    worst = (excess - factor * sup).argmax()
    if end == "lower" and excess[worst] > factor * sup[worst] + SOLVER_ERROR:
        return hv.undecided("In some trial the excess loss lies inside the bracket.")
    label = f"the closest of {len(sup)} trials, at the {end} end"
    return hv.at_most(excess[worst], factor * sup[worst], label, error=SOLVER_ERROR)


@hv.claim(
    "l1/eq-ii.8",
    rf"For the minimizer of (II.5), ${EXCESS} \le 2 \sup_{{w \in K}} {DEVIATION}$.",
    paper=L1,
    source="(II.8)",
    cases=CASES,
    controls=[hv.Control("1 in place of 2", factor=1, at=ONE_SAMPLE)],
    note=FRESH + SIDES,
)
def excess_of_l1(run: hv.Run, factor: float = 2, **case: Any) -> hv.Evidence:
    return _twice_the_deviation(run, "l1_svm", factor, **case)


@hv.claim(
    "l1/eq-iv.4",
    rf"For the minimizer of (IV.1), ${EXCESS} \le "
    r"2 \sup_{w \in \tilde{K}} \lvert f_a(\hat{a}) - f_a(a) \rvert$.",
    paper=L1,
    source="(IV.4)",
    expect="refuted",
    over={"x1": hv.reals(0.1, 1), "x2": hv.reals(0, 1)},
    assume=lambda x1, x2: x1 != x2,
    known=[{"x1": 0.5, "x2": 0.6}],
    note="A misprint: the term under the supremum does not contain $w$. Take $a = (1, 0)$, "
    r"$r = R = 1$ and the one sample $x = (0.5, 0.6)$. Then $\hat{a} = (0, 1)$, and the right side "
    r"is $2 \lvert 0.4 - 0.5 \rvert = 0.2$. The left side is $1.083 - 0.369$, and nearby samples "
    "fail too. The proof of Theorem IV.1 uses the intended form.",
)
def excess_as_printed(run: hv.Run, x1: float, x2: float) -> hv.Evidence:
    Z, a = np.array([[x1, x2]]), np.array([1.0, 0.0])
    fit = hv.solvers.l1l2_svm(Z, np.ones(1), radius=1)
    if not fit.solved:
        return hv.undecided("The fit was not solved.")
    (fitted, at_fit), (true, at_a) = _losses(Z, fit.weights.numpy(), a, 1), _losses(Z, a, a, 1)
    error = SOLVER_ERROR / abs(x1 - x2)  # the loss pins the weights down only that well
    return hv.at_most(at_fit - at_a, 2 * abs(fitted - true), error=error)


@hv.claim(
    "l1/eq-iv.4-corrected",
    rf"For the minimizer of (IV.1), ${EXCESS} \le 2 \sup_{{w \in \tilde{{K}}}} {DEVIATION}$.",
    paper=L1,
    source="(IV.4)",
    cases=CASES,
    controls=[hv.Control("1 in place of 2", factor=1, at=ONE_SAMPLE)],
    note=FRESH + SIDES,
)
def excess_of_l1l2(run: hv.Run, factor: float = 2, **case: Any) -> hv.Evidence:
    return _twice_the_deviation(run, "l1l2_svm", factor, **case)
