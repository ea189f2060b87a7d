"""The sweep: each problem beside its peers, tiny to large, tall and wide, alone and batched."""

from collections.abc import Callable
from functools import partial

from benchmarks import problems
from benchmarks.contest import COLUMNS, Contest, judge
from benchmarks.tables import print_header

Grid = dict[str, tuple[Callable[..., Contest], list[tuple]]]
"""Each problem's shapes: the number of fits, n, p, and the required ratio if there is one."""

_RIDGED = [(1, 20, 10), (256, 20, 10), (1, 300, 150, 1), (1, 20_000, 50), (1, 100, 10_000)]
_BALLS = [(1, 30, 20), (64, 30, 20), (1, 5000, 50), (1, 100, 2000)]
SPEED: Grid = {
    "Logistic ML": (
        problems.logistic,
        [(1, 100, 5), (256, 100, 5), (64, 750, 150, 2), (1, 50_000, 50), (1, 5000, 1000)],
    ),
    "Logistic + ridge": (
        partial(problems.logistic, ridge=problems.RIDGE),
        [*_RIDGED, (64, 200, 600), (1, 2000, 6000, 1.5)],
    ),
    "Hinge + ridge": (problems.hinge, [*_RIDGED, (64, 200, 600, 1.5), (1, 2000, 6000, 1.5)]),
    "Hard margin": (
        problems.hard_margin,
        [(1, 20, 30), (256, 20, 30), (64, 200, 300, 2.5), (1, 100, 10_000), (1, 1000, 1500)],
    ),
    "Hard margin at the threshold": (
        partial(problems.hard_margin, threshold=True),
        [(256, 40, 18), (64, 400, 180, 2.5), (1, 1000, 450)],
    ),
    "Separability": (
        problems.separability,
        [(1, 40, 18), (256, 40, 18), (64, 400, 180), (1, 20_000, 50), (1, 100, 2000)],
    ),
    "l1-SVM": (problems.ball, [*_BALLS, (16, 400, 1000, 10)]),
    "l1,2-SVM": (partial(problems.ball, l2=True), [*_BALLS, (8, 400, 1000, 50)]),
}

_USUAL = [(40, 200, 400, 1)]
_OTHERS = [(1, 200, 400), (40, 50, 100), (20, 1000, 100), (10, 100, 2000), (5, 500, 1000)]
LASSO: Grid = {
    f"{kind} {strength}{', intercept' * free}": (
        partial(problems.l1_penalised, kind=kind, strength=strength, free=free),
        shapes,
    )
    for kind, strength, free, shapes in [
        ("Lasso", 0.5, True, _USUAL),
        ("Lasso", 0.1, False, _USUAL),
        ("Lasso", 0.1, True, [*_USUAL, (1, 20, 40), *_OTHERS, (1, 2000, 4000)]),
        ("Lasso", 0.02, True, _USUAL),
        ("Elastic net", 0.1, True, _USUAL),
        ("l1-logistic", 0.5, False, _USUAL),
        ("l1-logistic", 0.1, True, _USUAL),
    ]
}


def run(title: str, grid: Grid, chosen: Callable[[str], bool], most: int) -> bool:
    """Print the table, and say whether every required ratio was reached at full accuracy."""
    print_header(title, *COLUMNS)
    met = []
    for problem, (contest, shapes) in grid.items():
        for count, n, p, *required in shapes:
            if chosen(name := f"{problem}, {min(count, most)} of {n} by {p}"):
                times = contest(min(count, most), n, p).times()
                met.append(judge(name, times, *required or [None]))
    return all(met)
