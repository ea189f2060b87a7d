"""(IV.4): the excess loss of the minimiser under both constraints."""

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.l1.excess_loss import (
    CASES,
    DEVIATION,
    EXCESS,
    FRESH,
    ONE_SAMPLE,
    SOLVER_ERROR,
    losses,
    twice_the_deviation,
)  # fmt: skip
from hdverify.properties.l1.paper import L1
from hdverify.properties.l1.suprema import SIDES


@hv.claim(
    "l1/eq-iv.4",
    rf"For the minimiser of (IV.1), ${EXCESS} \le "
    r"2 \sup_{w \in \tilde{K}} \lvert f_a(\hat{a}) - f_a(a) \rvert$. Checked for $a = (1, 0)$, "
    "$r = R = 1$ and one sample $(x_1, x_2)$.",
    paper=L1,
    source="(IV.4)",
    expect="refuted",
    fault="misprint",
    over={"x1": hv.reals(0.1, 1), "x2": hv.reals(0, 1)},
    assume=lambda x1, x2: x1 != x2,
    known=[{"x1": 0.5, "x2": 0.6}],
    note="The term under the supremum does not contain $w$. The sentence before it shows that "
    r"(II.8) is meant. For the sample $(0.5, 0.6)$, $\hat{a} = (0, 1)$, and the right side is "
    r"$2 \lvert 0.4 - 0.5 \rvert = 0.2$. The left side is $1.083 - 0.369$, and nearby samples fail "
    "too. The proof of Theorem IV.1 needs only the intended form, so nothing rests on the slip.",
)
def excess_as_printed(run: hv.Run, x1: float, x2: float) -> hv.Evidence:
    Z, a = np.array([[x1, x2]]), np.array([1.0, 0.0])
    fit = hv.solvers.l1l2_svm(Z, np.ones(1), radius=1)
    if not fit.solved:
        return hv.undecided("The fit was not solved.")
    (fitted, at_fit), (true, at_a) = losses(Z, fit.weights.numpy(), a, 1), losses(Z, a, a, 1)
    error = SOLVER_ERROR / abs(x1 - x2)  # the loss pins the weights down only that well
    label = "The excess loss against the printed right side"
    return hv.at_most(at_fit - at_a, 2 * abs(fitted - true), label, error=error)


@hv.claim(
    "l1/eq-iv.4-corrected",
    rf"For the computed minimiser of (IV.1), ${EXCESS} \le 2 \sup_{{w \in \tilde{{K}}}} "
    f"{DEVIATION}$ in every trial at three settings.",
    paper=L1,
    source="(IV.4)",
    cases=CASES,
    controls=[hv.Control("1 in place of 2", factor=1, at=ONE_SAMPLE)],
    note=FRESH + r"The argument of l1/eq-ii.8 serves $\tilde{K}$ too. " + SIDES,
)
def excess_of_l1l2(run: hv.Run, factor: float = 2, **case: Any) -> hv.Evidence:
    return twice_the_deviation(run, "l1l2_svm", factor, **case)
