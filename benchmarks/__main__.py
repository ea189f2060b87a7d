"""Print the tables of docs/performance.md. Exit with 1 if a requirement is missed."""

import argparse
import sys
import warnings
from importlib.metadata import version

import torch
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks import commands, growth, lasso, reliability, speed, sweeps

_PACKAGES = "torch", "numpy", "scipy", "scikit-learn", "cvxpy", "clarabel"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        choices=["speed", "lasso", "growth", "sweeps", "commands", "reliability"],
        default=["speed", "lasso", "growth", "sweeps", "commands"],
        help="the tables to print (default: all but reliability)",
    )
    parser.add_argument("--instances", type=int, default=64, help="for each row of a speed table")
    parser.add_argument("--fits", type=int, default=10_000, help="in the reliability table")
    options = parser.parse_args()
    if options.instances < 1 or options.fits < 100:
        parser.error("--instances must be at least 1, and --fits at least 100")

    torch.set_num_threads(1)
    threadpool_limits(1)
    # A peer's accuracy is measured, whatever it says of itself.
    warnings.simplefilter("ignore", ConvergenceWarning)
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(", ".join(f"{name} {version(name)}" for name in _PACKAGES))
    print(f"One thread. torch uses {torch.backends.cpu.get_cpu_capability()}; the peers' BLAS")
    print(f"uses {', '.join(sorted(kernels))} kernels (OPENBLAS_CORETYPE, if set, chooses them).")

    tables = {
        "speed": lambda: speed.run(options.instances),
        "lasso": lambda: lasso.run(options.instances),
        "growth": growth.run,
        "sweeps": sweeps.run,
        "commands": commands.run,
        "reliability": lambda: reliability.run(options.fits),
    }
    missed = [name for name in options.only if not tables[name]()]
    if missed:
        print(f"A requirement was missed in: {', '.join(missed)}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
