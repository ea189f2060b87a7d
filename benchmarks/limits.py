"""How often `hv.tends_to` errs, on quantities whose limit is 1: `python -m benchmarks.limits`."""

import math
import sys
from collections import Counter
from collections.abc import Callable

import numpy as np

import hdverify as hv

Bias = Callable[[float], float]

N, TRIALS, TOLERANCE, ALLOWANCE = 200, 200, 0.1, 0.02
SHAPES: dict[str, Bias] = {
    "1/n": lambda n: 1 / n,
    "n^-1/2": lambda n: n**-0.5,
    "n^-1/4": lambda n: n**-0.25,
    "1/log n": lambda n: 1 / math.log(n),
    "loglog n/log n": lambda n: math.log(math.log(n)) / math.log(n),
}


def claim(shape: str, bias: float, limit: float, noise: float, rate: float | None) -> hv.Claim:
    """At n = 200 a trial has this bias and this standard deviation. Trials are drawn in bulk."""

    def check(run: hv.Run) -> hv.Evidence:
        n = run.size(N)
        rng = np.random.default_rng([run.seed, run.repeat, n])
        spread = noise * (N / n) ** 0.5 * rng.standard_normal(math.ceil(TRIALS * run.effort))
        seen = hv.median(1 + bias * SHAPES[shape](n) / SHAPES[shape](N) + spread)
        return hv.tends_to(seen, limit, n=n, tolerance=TOLERANCE, allowance=ALLOWANCE, rate=rate)

    return hv.Claim(id="limit", statement="", check=check)


def main(runs: int) -> None:
    rows = [
        (f"True, small bias like {s}", s, (0, 0.02), lambda b: 1, None) for s in ("1/n", "n^-1/2")
    ]
    rows += [(f"True, large bias like {s}", s, (0.02, 0.4), lambda b: 1, None) for s in SHAPES]
    rows += [(f"Passed through, like {s}", s, (0.1, 0.4), lambda b: 1 + b, None) for s in SHAPES]
    rows += [
        (f"10% wrong, small bias like {s}, rate={rate}", s, (0, 0.02), None, rate)
        for s, rate in [("1/n", None), ("n^-1/2", None), ("1/n", 1), ("n^-1/2", 0.5)]
    ]
    rows += [("True, large bias like n^-1/2, rate=0.5", "n^-1/2", (0.02, 0.4), lambda b: 1, 0.5)]
    print("| Limit | Supported | Refuted | Inconclusive |\n| --- | --- | --- | --- |")
    for title, shape, biases, limit, rate in rows:
        rng, counts = np.random.default_rng(0), Counter[str]()
        for seed in range(runs):
            bias = rng.choice([-1, 1]) * rng.uniform(*biases)
            stated = limit(bias) if limit else 1 + rng.choice([-1, 1]) * TOLERANCE
            noise = math.exp(rng.uniform(math.log(0.01), math.log(0.25)))
            run = hv.Run(seed=seed)
            counts[hv.run_claim(claim(shape, bias, stated, noise, rate), run).verdict] += 1
        cells = (counts[verdict] for verdict in ("supported", "refuted", "inconclusive"))
        print(f"| {title} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
