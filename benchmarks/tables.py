"""Timing and Markdown output."""

import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def timed(run: Callable[[], Result], *, repeats: int = 1) -> tuple[float, Result]:
    """The least CPU time of some runs, in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = run()
        times.append(time.process_time() - start)
    return min(times), result


def figure(value: float) -> str:
    """Three significant digits, and no exponent."""
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def print_header(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
