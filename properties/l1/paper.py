"""Kolleck and Vybíral's paper, and the classifier of its experiments."""

import numpy as np
from numpy.typing import NDArray

import hdverify as hv

Floats = NDArray[np.float64]

L1 = hv.Paper(
    key="l1",
    title="Non-asymptotic Analysis of l1-norm Support Vector Machines",
    authors="Kolleck and Vybíral",
    summary="No check contradicts Theorems II.1, II.2, II.3 or IV.1. The faults are misprints, "
    "constants in proof steps, and a probability that is negative in every practical dimension; "
    "each has a correction. The explicit bounds ask for hundreds of millions of samples where "
    "hundreds suffice, so a simulated error below a bound shows little.",
    not_checked={
        "Theorems II.3 and IV.1 with the constants $C, C', C''$ and $\\gamma$": "The constants are "
        "not named, so no run can contradict them. The explicit forms of Remarks II.4 and IV.2 are "
        "checked instead.",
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
