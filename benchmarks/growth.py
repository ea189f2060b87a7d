"""Time and peak memory at ten times the usual sizes, each measured in a fresh process."""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import psutil
import torch
from threadpoolctl import threadpool_limits

import hdverify as hv
from benchmarks import instances
from benchmarks.instances import RADIUS
from benchmarks.tables import print_header, print_row, timed
from hdverify import solvers

_L1 = partial(solvers.l1_svm, radius=RADIUS)
_L1L2 = partial(solvers.l1l2_svm, radius=RADIUS)
_CASES = [
    ("Hard margin", solvers.hard_margin_svm, instances.gaussian_mixture, 1, (200, 300)),
    ("Logistic ML", solvers.logistic_ml, instances.logistic, 1, (750, 150)),
    ("l1-SVM", _L1, instances.sparse, 0.75, (400, 1000)),
    ("l1,2-SVM", _L1L2, instances.sparse, 0.75, (400, 1000)),
]
_INSTANCES = 8


def peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def in_fresh_process(function: Callable[..., tuple], *arguments: object) -> tuple:
    """A process forked from a small server does not inherit the peak memory of this one."""
    with ProcessPoolExecutor(1, get_context("forkserver"), one_thread) as pool:
        return pool.submit(function, *arguments).result()


def _measure(run: Callable[[], object]) -> tuple[float, float, object]:
    """Seconds, MiB of resident memory above the level at the start, and the result."""
    before = psutil.Process().memory_info().rss
    seconds, result = timed(run, repeats=2)
    return seconds, (peak_bytes() - before) / 2**20, result


def _fit(solve: Callable, draw: Callable, r: float, n: int, p: int) -> tuple[str, ...]:
    solve(*draw(2, 20, 30, r))
    X, y = draw(_INSTANCES, n, p, r)
    seconds, memory, fit = _measure(lambda: solve(X, y))
    outcomes = ", ".join(solvers.Status(s).name.lower() for s in fit.status.unique().tolist())
    return f"{1e3 * seconds / _INSTANCES:.1f}", f"{memory:.0f}", outcomes


def _simulate(trials: int) -> tuple[str, ...]:
    run = partial(hv.simulate, hv.GaussianMixture(r=1), 1.5, n=200, seed=0, device="cpu")
    run(trials=1)
    seconds, memory, result = _measure(lambda: run(trials=trials))
    return f"{1e3 * seconds / trials:.1f}", f"{memory:.0f}", f"{result.solved.sum()} solved"


def one_thread() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)


def run() -> bool:
    print_header("Growth", "Workload", "ms a fit", "Peak MiB above the input", "Outcome")
    for name, solve, draw, r, (n, p) in _CASES:
        for size in (n, p), (10 * n, p), (n, 10 * p):
            cells = in_fresh_process(_fit, solve, draw, r, *size)
            print_row(f"{name}, {size[0]} by {size[1]}", *cells)
    cells = in_fresh_process(_fit, _L1, instances.sparse, 5, 100_000, 5)
    print_row("l1-SVM, 100000 by 5, r = 5", *cells)
    for trials in 500, 5000:
        print_row(f"`simulate`, 200 by 300, {trials} trials", *in_fresh_process(_simulate, trials))
    return True
