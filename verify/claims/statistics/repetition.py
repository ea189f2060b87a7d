"""More trials for an undecided test, and fresh ones for a significant test."""

from collections.abc import Callable
from dataclasses import replace

from hdverify.claims.evidence import Basis, Evidence, Finding, Gap
from hdverify.claims.run import Run

DOUBLINGS = 5  # of the trials, before an undecided test gives up
GROWTHS = 2  # doublings of n, before a gap that keeps shrinking is left undecided

Check = Callable[[Run], list[Evidence]]


def until_firm(check: Check, run: Run) -> list[Evidence]:
    """The evidence of a check, once its statistical tests are as firm as they will get."""
    evidence = _with_enough_trials(check, run)
    if any(item.has(Basis.STATISTICAL, Finding.CONTRADICTS) for item in evidence):
        return _on_fresh_trials(check, run, evidence)
    return evidence


def _with_enough_trials(check: Check, run: Run, suspects: set[int] | None = None) -> list[Evidence]:
    """Double the trials until no test is undecided, or one (of the suspects) is significant."""
    for doubling in range(DOUBLINGS + 1):
        evidence = check(replace(run, effort=2**doubling))
        tests = {i: e.finding for i, e in enumerate(evidence) if e.basis == Basis.STATISTICAL}
        significant = {i for i, finding in tests.items() if finding == Finding.CONTRADICTS}
        if significant & (suspects or significant) or Finding.UNDECIDED not in tests.values():
            break
    return evidence


def _on_fresh_trials(check: Check, run: Run, earlier: list[Evidence]) -> list[Evidence]:
    for repeat in range(1, GROWTHS + 1):
        suspects = {
            index: item
            for index, item in enumerate(earlier)
            if item.has(Basis.STATISTICAL, Finding.CONTRADICTS)
        }
        if not suspects:
            break
        fresh = replace(run, repeat=repeat)
        earlier = _with_enough_trials(check, fresh, set(suspects))
        judged = [_against(item, suspects.get(index)) for index, item in enumerate(earlier)]
        if any(item.finding == Finding.CONTRADICTS for item in judged):
            break
    return judged


def _against(item: Evidence, before: Evidence | None) -> Evidence:
    """A repeated test, in the light of its significant forerunner, if it had one."""
    if not item.has(Basis.STATISTICAL, Finding.CONTRADICTS):
        return item
    if before is None:
        return item.doubted("significant only once")
    if item.gap and before.gap and item.gap.n <= before.gap.n:
        return item.doubted("a limit is refuted only at growing n: take n from run.size")
    if item.gap and before.gap and _has_shrunk(before.gap, item.gap):
        return item.doubted(f"the gap has shrunk since n = {before.gap.n}")
    earlier = f" at n = {before.gap.n}" if before.gap else ""
    return replace(item, summary=f"{item.summary}; also significant on other trials{earlier}")


def _has_shrunk(before: Gap, after: Gap) -> bool:
    """Significantly, and as a finite-size effect does: 1/sqrt(n) leaves 0.71 of itself at 2n."""
    return after.at_most < before.observed and after.observed < 0.8 * before.observed
