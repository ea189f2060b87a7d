"""(II.8): the minimiser's excess loss against twice the largest deviation."""

from __future__ import annotations

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.l1.notation import LINE, UP, formula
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


def losses(Z: Floats, w: Floats, a: Floats, r: float) -> tuple[float, float]:
    """f_a(w) and its expectation."""
    expected = hv.expected_hinge(a @ w, np.linalg.norm(w - (a @ w) * a), r)
    return np.maximum(1 - Z @ w, 0).mean(), expected


def twice_the_deviation(run: hv.Run, solver: str, factor: float, **case: Any) -> hv.Evidence:
    """The closest call among the trials. K holds the l1,2 ball, so its upper end serves both."""
    fits = run.sample(_fits, trials=run.pick(quick=256, paper=1024), solver=solver, **case)
    if not fits["solved"].all():
        return hv.undecided(f"{(~fits['solved']).sum()} trials were not solved.")
    a, r, rows = tilted(case["d"], case["R"]), case["r"], []
    for Z, w in zip(fits["Z"], fits["w"], strict=True):
        (fitted, at_fit), (true, at_a) = losses(Z, w, a, r), losses(Z, a, a, r)
        low = max(abs(fitted - at_fit), abs(true - at_a))
        rows.append((at_fit - at_a, low, bracket(Z, a, r, case["R"])[1]))
    excess, low, high = np.array(rows).T
    end, sup = ("upper", high) if (excess > factor * high + SOLVER_ERROR).any() else ("lower", low)
    worst = (excess / (factor * sup + SOLVER_ERROR)).argmax()
    if end == "lower" and excess[worst] > factor * sup[worst] + SOLVER_ERROR:
        return hv.undecided("In some trial the excess loss lies inside the bracket.")
    right = f"{factor} times the supremum's {end} end"
    label = f"The excess loss against {right}, in the closest of {len(sup)} trials"
    return hv.at_most(excess[worst], factor * sup[worst], label, error=SOLVER_ERROR)


basic_inequality = formula(
    "l1/eq-ii.8",
    "F_1 - F_0 <= 2*S",
    words=r"Let $f_0 = f_a(a)$ and $f_1 = f_a(\hat{a})$ have the expectations $F_0$ and $F_1$, and "
    rf"let $S$ bound ${DEVIATION}$ at $a$ and at $\hat{{a}}$, as its supremum over $K$ does. Then",
    where=dict.fromkeys(("f_0", "f_1", "F_0", "F_1"), LINE) | {"S": UP},
    assume=["f_1 <= f_0", "abs(f_0 - F_0) <= S", "abs(f_1 - F_1) <= S"],
    source="(II.8)",
    note=FRESH + r"The minimiser has $f_1 \le f_0$ because $a$ is feasible.",
)


@hv.claim(
    "l1/eq-ii.8-simulated",
    rf"For the computed minimiser of (II.5), ${EXCESS} \le 2 \sup_{{w \in K}} {DEVIATION}$ in "
    "every trial at three settings.",
    paper=L1,
    source="(II.8)",
    cases=CASES,
    controls=[hv.Control("1 in place of 2", factor=1, at=ONE_SAMPLE)],
    note=FRESH + SIDES,
)
def excess_of_l1(run: hv.Run, factor: float = 2, **case: Any) -> hv.Evidence:
    return twice_the_deviation(run, "l1_svm", factor, **case)
