"""Whole curves: the theory, and a simulation on a GPU beside one CPU thread."""

import time
from functools import partial

import numpy as np
import torch

import hdverify as hv
from benchmarks.tables import print_header, print_row, timed


def _sweep(device: str) -> float:
    """Seconds on the clock, since a GPU's work is not CPU time. The first call is a warm-up."""
    model = hv.Logistic(r=10, features=hv.Polynomial(gamma=2))
    kappas = np.linspace(0.1, 3, 10)
    hv.simulate(model, kappas, n=200, trials=2, seed=0, device=device)
    start = time.perf_counter()
    hv.simulate(model, kappas, n=200, trials=500, seed=0, device=device)
    return time.perf_counter() - start


def _curves() -> dict[str, hv.Problem]:
    kinds = hv.Coordinates(variances=[0.25, 2], signal=[0, 1], shares=[0.9, 0.1])
    return {
        "ML and the SVM": hv.Problem(hv.Logistic(r=10, features=hv.Polynomial(gamma=2))),
        "the lasso": hv.Problem(hv.LinearRegression(r=2, coordinates=kinds), lasso=0.2),
        "the hinge with an elastic net, an intercept and class weights": hv.Problem(
            hv.Logistic(r=2, offset=-1, coordinates=kinds),
            loss="hinge", ridge=0.05, lasso=0.2, intercept=True, class_weights=(3, 1),
        ),
    }  # fmt: skip


def run() -> bool:
    print_header("Sweeps", "Workload", "Result")
    hv.predict(hv.Logistic(r=1), 0.1)
    for name, problem in _curves().items():
        seconds, _ = timed(partial(hv.predict, problem, np.linspace(0.01, 3, 100)))
        print_row(f"`predict`, 100 kappas: {name}", f"{seconds:.2f} s")

    name = "`simulate`, 10 kappas, 500 trials, n = 200, GPU against one CPU thread"
    if not torch.cuda.is_available():
        print_row(name, "skipped: no GPU")
        return True
    cpu, gpu = _sweep("cpu"), _sweep("cuda")
    print_row(name, f"{gpu:.2f} s against {cpu:.2f} s: ratio {cpu / gpu:.0f}, required 30")
    return cpu / gpu >= 30
