"""Plant each fault in a copy of the package, and run the claims. Exit with 1 if one survives."""

import argparse
import compileall
import multiprocessing
import os
import sys
from collections import Counter
from concurrent.futures import Future, ProcessPoolExecutor

from benchmarks.faults.planting import (
    DOUBTS,
    FOLDERS,
    ROOT,
    Catch,
    Fault,
    hunt,
    read_faults,
    without_faults,
)
from benchmarks.tables import print_header, print_row

LIBRARIES = ["torch", "sympy", "scipy.stats", "scipy.optimize", "hypothesis"]  # imported once
CHANGED, DOUBTED, SURVIVED, BROKEN = GRADES = (
    "caught by a changed verdict",
    "caught by a check that raised or was inconclusive",
    "survived",
    "could not be run",
)


def processes(jobs: int) -> ProcessPoolExecutor:
    """A new one for each task, with one thread."""
    os.environ["OMP_NUM_THREADS"] = "1"
    for folder in FOLDERS:  # or else each copy compiles it all
        compileall.compile_dir(ROOT / folder, quiet=1)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    return ProcessPoolExecutor(jobs, context, max_tasks_per_child=1)


def graded(fault: Fault, hunted: Future[Catch]) -> tuple[str, str]:
    """Print the fault's row, and return its grade and the claim that caught it."""
    if error := hunted.exception():  # a package that cannot be imported has caught nothing
        print_row(fault.id, fault.description, "", f"NOT RUN: {error!r}", "")
        return BROKEN, ""
    catch = hunted.result()
    verdict = catch.verdict or "SURVIVED"
    print_row(fault.id, fault.description, catch.claim, verdict, f"{catch.seconds:.1f}")
    return DOUBTED if verdict in DOUBTS else CHANGED if catch.claim else SURVIVED, catch.claim


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("selectors", nargs="*", default=[""], help="prefixes of the faults' ids")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    options, faults = parser.parse_args(), read_faults()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    for selector in options.selectors:
        if not any(fault.id.startswith(selector) for fault in faults):
            parser.error(f"no fault's id starts with {selector!r}")
    faults = [fault for fault in faults if fault.id.startswith(tuple(options.selectors))]

    print_header("Planted faults", "Fault", "What is wrong", "Caught by", "Verdict", "CPU s")
    with processes(options.jobs) as pool:
        hunts = [pool.submit(hunt, fault) for fault in faults]
        grades, claims = zip(*map(graded, faults, hunts), strict=True)
        counts, catchers = Counter(grades), sorted(set(filter(None, claims)))
        print("", *(f"{counts[grade]} of {len(faults)} {grade}." for grade in GRADES), sep="\n")
        if catchers:
            if (alarm := pool.submit(without_faults, catchers).result()).claim:
                print(f"With no fault {alarm.claim} is {alarm.verdict}, so it has caught nothing.")
                return 1
            print(f"With no fault, the {len(catchers)} claims that caught one are as expected.")
    return 1 if counts[SURVIVED] or counts[BROKEN] else 0


if __name__ == "__main__":
    sys.exit(main())
