"""Kolleck and Vybíral's paper, and the classifier of its experiments."""

import numpy as np
from numpy.typing import NDArray

import hdverify as hv

Floats = NDArray[np.float64]

L1 = hv.Paper(
    key="l1",
    title="Non-asymptotic Analysis of l1-norm Support Vector Machines",
    authors="Kolleck and Vybíral",
    summary="No check contradicts Theorems II.1, II.2, II.3 or IV.1. Theorem II.2 is proved here "
    "from the expected loss of Lemma III.11, and so are the estimates by which Theorems II.3 and "
    "IV.1 follow from Theorem II.1. That lemma and that theorem are only simulated. The paper's "
    "main gap is in the proof of Theorem II.1, which applies the scalar Lemma III.1 under a "
    "supremum. We could not refute the step, and two standard theorems replace it, by an argument "
    "that is not machine-checked. The other faults are misprints and a lost factor of 2, which "
    "change no theorem.",
    not_checked={
        "Slips in the constants of Theorem II.1": "Its bound is tens of times the deviations that "
        "simulations show, so they would catch only a gross error. Theorems II.3 and IV.1 take "
        "their sample size and probability from it.",
        "Whether the sample size is optimal (Remark II.4.1)": "The paper offers its dependence on "
        r"$s$ and $d$ as an intuition, and leaves that on $\varepsilon$ and $r$ open.",
    },
)

ENTRIES = (1, -1, 0.5, -0.5, 0.3)


def signal(d: int) -> Floats:
    """The classifier of Section V in d dimensions.

    The features' law does not change when coordinates are permuted, so its entries come first.
    """
    return np.pad(np.array(ENTRIES) / np.linalg.norm(ENTRIES), (0, d - len(ENTRIES)))


SIGNAL = signal(1000)
RADIUS = float(np.abs(SIGNAL).sum())
