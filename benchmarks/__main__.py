"""Print the tables of docs/performance.md. Exit with 1 if a requirement is missed."""

import argparse
import sys
import warnings
from importlib.metadata import version

import torch
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info

from benchmarks import commands, growth, launches, reliability, simulation, speed, sweeps, systems
from benchmarks.contest import RATIOS
from benchmarks.tables import figure

_PACKAGES = "torch", "numpy", "scipy", "scikit-learn", "cvxpy", "clarabel"


def main() -> int:
    def chosen(name: str) -> bool:
        return any(text.lower() in name.lower() for text in options.rows)

    def lasso() -> bool:
        title = f"l1 penalties (celer {version('celer')}, skglm {version('skglm')})"
        return speed.run(title, speed.LASSO, chosen, options.instances)

    tables = {
        "speed": lambda: speed.run("Speed", speed.SPEED, chosen, options.instances),
        "lasso": lasso,
        "simulate": lambda: simulation.run(chosen),
        "commands": commands.run,
        "sweeps": sweeps.run,
        "systems": systems.run,
        "launches": launches.run,
        "growth": growth.run,
        "reliability": lambda: reliability.run(options.fits),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, help="default: all but reliability")
    parser.add_argument(
        "--rows",
        nargs="+",
        default=[""],
        metavar="TEXT",
        help="of speed, lasso and simulate, only the rows whose name holds one of these",
    )
    parser.add_argument("--instances", type=int, default=256, help="at most, in a row of a sweep")
    parser.add_argument("--fits", type=int, default=10_000, help="in the reliability table")
    options = parser.parse_args()
    if options.instances < 1 or options.fits < 100:
        parser.error("--instances must be at least 1, and --fits at least 100")

    growth.one_thread()
    # A peer's accuracy is measured, whatever it says of itself.
    warnings.simplefilter("ignore", ConvergenceWarning)
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(", ".join(f"{name} {version(name)}" for name in _PACKAGES))
    print(f"One thread. torch uses {torch.backends.cpu.get_cpu_capability()}; the peers' BLAS")
    print(f"uses {', '.join(sorted(kernels))} kernels (OPENBLAS_CORETYPE, if set, chooses them).")

    usual = list(tables)[: 3 if any(options.rows) else -1]
    missed = [name for name in options.only or usual if not tables[name]()]
    if RATIOS:
        ends = (pick(RATIOS, key=RATIOS.__getitem__) for pick in (min, max))
        worst, best = (f"{figure(RATIOS[name])} ({name})" for name in ends)
        print(f"\nOf {len(RATIOS)} ratios, the worst is {worst} and the best {best}.")
    if missed:
        print(f"A requirement was missed in: {', '.join(missed)}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
