"""The speed-up of two processes over one, on one thread each: `python -m benchmarks.workers`.

It needs two idle cores. Nothing is stored, and both runs must give the same numbers.
"""

import argparse
import statistics
import time
from contextlib import ExitStack

import numpy as np

import hdverify as hv
from hdverify.cli.session import Plan, Session

KAPPAS = [0.1, 0.2, 0.3, 0.6, 0.8, 1.0, 1.5, 2.0]


def sweep(session: Session, n: int, trials: int) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    fits = session.run.simulate(hv.GaussianMixture(r=1), KAPPAS, n=n, trials=trials)
    return time.perf_counter() - start, fits.mu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1500, help="at each of eight kappas")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        one, two = (stack.enter_context(Session(Plan(device="cpu", jobs=j))) for j in (1, 2))
        sweep(one, 100, 1)  # loads torch
        ratios = []
        # In round 0 the worker is started. Each round has its own n, so that nothing is remembered.
        for number in range(options.rounds + 1):
            serial, expected = sweep(one, 200 + number, options.trials)
            shared, found = sweep(two, 200 + number, options.trials)
            if not np.array_equal(found, expected, equal_nan=True):
                raise SystemExit("two processes gave other numbers than one")
            ratios.append(serial / shared)
            label = f"round {number}" if number else "with the worker's start"
            print(f"{label}: {serial:.2f} s on one, {shared:.2f} s on two, {ratios[-1]:.2f}x")
    print(f"speed-up once the worker runs: {statistics.median(ratios[1:]):.2f}x (median)")


if __name__ == "__main__":
    main()
