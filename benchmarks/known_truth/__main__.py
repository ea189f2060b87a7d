"""Check claims of known truth, and count the verdicts. Exit with 1 if one is wrong or an error."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.known_truth.generator import GRADES, Result, generate, judge, kind, run_seed
from benchmarks.tables import print_header, print_row


def replayable(seed: int, index: int) -> str:
    case = generate(seed, index)
    truth = "True" if case.true else f"False, by a relative error of {case.error:.2g}"
    command = f"hdverify check FILE --seed {run_seed(seed, index)}"
    return f"# Claim {index} of seed {seed}. {truth}.\n# {command}\n{case.source}"


def print_table(results: Sequence[Result]) -> None:
    def row(family: str, form: str, some: Sequence[Result]) -> None:
        counts, cost = Counter(r.grade for r in some), sum(r.seconds for r in some) / len(some)
        true = sum(r.true for r in some)
        print_row(family, form, len(some), true, *(counts[g] for g in GRADES), f"{cost:.3f}")

    columns = "Family", "Form", "Claims", "True", *map(str.capitalize, GRADES), "CPU s each"
    print_header("Claims of known truth", *columns)
    for pair in dict.fromkeys((r.family, r.form) for r in results):
        row(*pair, [r for r in results if (r.family, r.form) == pair])
    for form in dict.fromkeys(r.form for r in results):
        row("All", form, [r for r in results if r.form == form])
    row("All", "all", results)
    print(
        "\nBelow sensitivity: false and yet supported, with a stated sensitivity above its error."
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.known_truth", description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="how many claims")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--family", help="check only those of the claims that are of this family")
    parser.add_argument("--show", type=int, metavar="K", help="print claim K as a file, and stop")
    options = parser.parse_args()
    if options.show is not None:
        print(replayable(options.seed, options.show), end="")
        return 0
    indices = [k for k in range(options.count) if options.family in (None, kind(k)[0])]
    if not indices or options.jobs < 1:
        parser.error("--count and --jobs must be at least 1, and --family a family of the table")

    with ProcessPoolExecutor(options.jobs) as pool:
        results = list(pool.map(partial(judge, options.seed), indices, chunksize=20))
    print_table(results)
    for grade in ("inconclusive", "below sensitivity"):
        numbers = [str(r.index) for r in results if r.grade == grade]
        print(f"\nFor --show, {grade}: {' '.join(numbers) or 'none'}")
    faults = [r for r in results if r.grade in ("wrong", "error")]
    for r in faults:
        print(f"\n### Claim {r.index}: {r.verdict} ({r.family}, {r.form})\n")
        print(f"```python\n{replayable(options.seed, r.index)}```")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
