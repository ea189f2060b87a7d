"""One row of a table: find each solver's loosest accurate setting, and time them in turns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.tables import figure, print_row, timed

Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a batch of instances to their answers."""

COLUMNS = "Workload", "ms a fit", "Fastest peer, ms", "Ratio", "Required"
OURS, UNRANKED = "hdverify", "unchecked"
RATIOS: dict[str, float] = {}  # of every row so far
_FEW = 4  # instances, on which a setting is tried first
_BEHIND = 3  # a peer that takes this many times as long as another drops out
_ROUNDS, _SECONDS = 25, 1.5  # the turns end after either


@dataclass(frozen=True)
class Contest:
    X: np.ndarray
    y: np.ndarray
    settings: dict[str, list[Solver]]
    """Each solver's, from the loosest to the tightest."""
    error: Callable[[np.ndarray], float]
    """The worst error of the answers to the first few instances, or to all."""
    accuracy: float

    def calibrate(self, name: str, patience: float = math.inf) -> tuple[float, Solver | None]:
        """The seconds and the loosest accurate setting, if one is found within this many."""
        settings, count = self.settings[name], len(self.X)
        for solve in settings:
            for size in sorted({count, min(count, _FEW if len(settings) > 1 else count)}):
                seconds, answers = timed(partial(solve, self.X[:size], self.y[:size]))
                if not self.error(answers) <= self.accuracy:
                    break
            else:
                return seconds, solve
            if seconds * count / size > max(patience, 0.1):  # a tighter one is slower still
                break
        return math.inf, None

    def times(self) -> dict[str, float]:
        """Seconds a fit, for each solver that reaches the accuracy."""
        seconds, runs, fastest = {}, {}, math.inf
        for name in self.settings:
            taken, solve = self.calibrate(name, math.inf if name == OURS else _BEHIND * fastest)
            if solve:
                seconds[name], runs[name] = taken, partial(solve, self.X, self.y)
                fastest = fastest if name in (OURS, UNRANKED) else min(fastest, taken)
        # A first call may be slow for loading alone, and a very slow peer is not worth a second.
        close = max(0.1, min(_BEHIND * fastest, 10))
        again = race({k: run for k, run in runs.items() if k == OURS or seconds[k] <= close})
        return {k: min(seconds[k], again.get(k, math.inf)) / len(self.X) for k in runs}


def race(runs: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """The least seconds of each. Taking turns exposes all to the same changes in the load."""
    rounds: list[dict[str, float]] = []
    while len(rounds) < _ROUNDS and sum(sum(r.values()) for r in rounds) < _SECONDS:
        rounds.append({name: timed(run)[0] for name, run in runs.items()})
    return {name: min(r[name] for r in rounds) for name in runs}


def judge(name: str, times: Mapping[str, float], required: float | None) -> bool:
    """Print the row, and say whether hdverify was accurate and as fast as required."""
    peer = min(times.keys() - {OURS, UNRANKED}, key=times.__getitem__, default=None)
    ms = {solver: figure(1e3 * seconds) for solver, seconds in times.items()}
    theirs = f"{peer} {ms[peer]}" if peer else "none is accurate"
    theirs += f" ({UNRANKED} {ms[UNRANKED]})" if UNRANKED in ms else ""
    if OURS in times and peer:
        RATIOS[name] = times[peer] / times[OURS]
    met = OURS in times and RATIOS.get(name, 0) >= (required or 0)
    ratio = figure(RATIOS[name]) if name in RATIOS else ""
    print_row(
        name, ms.get(OURS, "inaccurate"), theirs, ratio, f"{required or ''}{' MISSED' * (not met)}"
    )
    return met


def tolerances(solve: Callable[..., np.ndarray], first: int = 3, **options: object) -> list[Solver]:
    return [partial(solve, tol=10.0**-k, **options) for k in range(first, 13)]


def each(solve: Callable[..., np.ndarray], **fixed: object) -> Callable[..., np.ndarray]:
    """A solver of one instance, as a solver of batches."""
    return lambda *batches, **options: np.array(
        [solve(*instance, **fixed, **options) for instance in zip(*batches, strict=True)]
    )


def weight_error(reference: np.ndarray) -> Callable[[np.ndarray], float]:
    def error(w: np.ndarray) -> float:
        exact = reference[: len(w)]
        return np.max(np.linalg.norm(w - exact, axis=1) / np.linalg.norm(exact, axis=1))

    return error
