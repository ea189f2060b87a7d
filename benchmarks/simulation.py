"""`simulate` beside a plain script, and at sizes whose matrix would not fit in memory."""

from collections.abc import Callable
from functools import partial

import hdverify as hv
from benchmarks import instances, peers
from benchmarks.contest import COLUMNS, OURS, Contest, each, judge, race, tolerances, weight_error
from benchmarks.growth import in_fresh_process, peak_bytes
from benchmarks.problems import RIDGE
from benchmarks.tables import figure, print_header, print_row, timed

R, ACCURACY, MOST_BYTES = 3, 1e-4, 2e9
_SMALL = [(1, 200, None), (100, 200, None), (1, 2000, None)]  # trials, n, the required ratio
_ROWS = {
    ("ML", 0.2, 0): [*_SMALL, (1, 20_000, 20)],
    ("ridge", 1.5, RIDGE): [*_SMALL, (1, 10_000, 40)],
}
_HUGE = [("ML", 0.2, 1_000_000), ("hard margin", 3, 100_000)]


def _times(trials: int, n: int, kappa: float, ridge: float) -> dict[str, float]:
    """Seconds a trial. The script's tolerance is chosen, untimed, on its first trial's data."""
    draw = partial(instances.logistic, 1, n, round(kappa * n), R)
    settings = tolerances(each(peers.logistic, solver="lbfgs", ridge=ridge), first=4)
    X, y = draw()
    error = weight_error(settings[-1](X, y))
    _, fit = Contest(X, y, {"script": settings}, error, ACCURACY).calibrate("script")
    ours = partial(hv.simulate, hv.Logistic(r=R), kappa, n=n, trials=trials, ridge=ridge)
    runs = {OURS: ours} if ours().solved.all() else {}
    runs["script"] = lambda: [fit(*draw(seed)) for seed in range(trials)]
    return {name: seconds / trials for name, seconds in race(runs).items()}


def _huge(kappa: float, n: int) -> tuple[float, float, bool]:
    seconds, fits = timed(partial(hv.simulate, hv.Logistic(r=R), kappa, n=n, trials=1))
    return seconds, peak_bytes(), bool(fits.solved.all())


def run(chosen: Callable[[str], bool]) -> bool:
    print_header("Simulation", *COLUMNS)
    met = []
    for (kind, kappa, ridge), rows in _ROWS.items():
        for trials, n, required in rows:
            if chosen(name := f"`simulate` {kind}, {trials} of {n} by {round(kappa * n)}"):
                met.append(judge(name, _times(trials, n, kappa, ridge), required))
    print_header("Beyond memory", "Workload", "Seconds", "Peak GB in all", "Solved, under 2 GB")
    for kind, kappa, n in _HUGE:
        if chosen(name := f"`simulate` {kind}, 1 of {n} by {round(kappa * n)}"):
            seconds, peak, solved = in_fresh_process(_huge, kappa, n)
            met.append(solved and peak < MOST_BYTES)
            print_row(name, figure(seconds), figure(peak / 1e9), "yes" if met[-1] else "MISSED")
    return all(met)
