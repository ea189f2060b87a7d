"""Kolleck and Vybíral's paper, and the classifier of its experiments."""

import numpy as np

import hdverify as hv

L1 = hv.Paper(
    key="l1",
    title="Non-asymptotic Analysis of l1-norm Support Vector Machines",
    authors="Kolleck and Vybíral",
)

# Section V. The paper counts coordinates from 1.
SIGNAL = np.zeros(1000)
SIGNAL[[9, 139, 233, 359, 779]] = 1, -1, 0.5, -0.5, 0.3
SIGNAL /= np.linalg.norm(SIGNAL)
RADIUS = float(np.abs(SIGNAL).sum())
