"""More trials for an undecided test, fresh ones for a significant test, other sizes for a limit."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from hdverify.claims.evidence import Basis, Evidence, Finding, Gap
from hdverify.claims.run import Run
from hdverify.claims.statistics import drift
from hdverify.trials import ledger

MOST_EFFORT = 32  # times the trials that a check asks for, before an undecided test gives up
LEAST_SIZE = 4  # of n, at which the rates of `drift` make sense

Check = Callable[[Run], list[Evidence]]


@dataclass(frozen=True)
class Test:
    """Evidence with the gaps behind it. `final` says that more trials would not decide it."""

    evidence: Evidence
    gaps: Sequence[Gap] = ()
    final: bool = False

    @property
    def significant(self) -> bool:
        return self.evidence.has(Basis.STATISTICAL, Finding.CONTRADICTS)

    @property
    def open(self) -> bool:
        return self.evidence.has(Basis.STATISTICAL, Finding.UNDECIDED) and not self.final

    @property
    def needs_growth(self) -> bool:
        return len(self.gaps) > 1 and self.evidence.finding == Finding.UNDECIDED


def until_firm(check: Check, run: Run) -> list[Evidence]:
    """The evidence of a check, once its statistical tests are as firm as they will get."""
    tests = _with_enough_trials(check, run)
    unrated = any(test.gaps and not test.gaps[-1].rate for test in tests)
    if not any(t.significant or (t.needs_growth and (unrated or t.final)) for t in tests):
        return [test.evidence for test in tests]
    for repeat in (1, 2):
        earlier = dict(enumerate(tests))
        suspects = [index for index, test in earlier.items() if test.significant]
        fresh = replace(run, repeat=repeat, growth=4 if unrated else 2)
        tests = _with_enough_trials(check, fresh, suspects)
        judged = [_against(test, earlier.get(index)) for index, test in enumerate(tests)]
        refuted = any(item.finding == Finding.CONTRADICTS for item in judged)
        if refuted or not any(t.significant and i not in suspects for i, t in enumerate(tests)):
            break
    return judged


def _with_enough_trials(check: Check, run: Run, suspects: Collection[int] = ()) -> list[Test]:
    """Double the trials until no test is open, or one (of the suspects) is significant."""
    effort = 1 / 4 if run.growth == 4 else 1  # such trials are dear, and have less noise
    while True:
        tests = _look(check, replace(run, effort=effort))
        significant = {index for index, test in enumerate(tests) if test.significant}
        climb = run.growth == 1 and any(test.needs_growth and test.final for test in tests)
        finished = effort >= MOST_EFFORT or not any(test.open for test in tests)
        if finished or climb or significant & set(suspects or significant):
            return tests
        effort *= 2


def _look(check: Check, run: Run) -> list[Test]:
    """The tests at this size, with each limit read beside its gaps at the sizes below."""
    evidence = _call(check, run)
    limits = [item.gaps[0] for item in evidence if item.gaps]
    if not limits:
        return [Test(item) for item in evidence]
    # Without a rate the test turns on the smaller sizes, whose trials are noisy and cheap.
    effort = run.effort * (1 if all(gap.rate for gap in limits) else 4 * math.sqrt(run.growth))
    growths = [growth for growth in (run.growth / 4, run.growth / 16) if growth >= 1 / 4]
    below = [_gaps(check, replace(run, growth=g, effort=effort), len(evidence)) for g in growths]
    return [
        _with_trend(item, [gaps[index] for gaps in below], last=run.growth > 1)
        for index, item in enumerate(evidence)
    ]


def _gaps(check: Check, run: Run, count: int) -> list[Sequence[Gap]]:
    try:
        gaps = [item.gaps for item in _call(check, run)]
    except Exception:  # the check was not written for so small an n
        gaps = []
    return gaps if len(gaps) == count else [()] * count


def _with_trend(item: Evidence, below: Sequence[Sequence[Gap]], *, last: bool) -> Test:
    if not (top := item.gaps):
        return Test(item)
    if below[0] and below[0][0].n >= top[0].n:
        reason = "a limit is judged only at several sizes: take n from run.size(n)"
        return Test(item.doubted(reason), final=True)
    sizes = [top]
    for entries in below:
        alike = len(entries) == len(top) and all(math.isfinite(gap.value) for gap in entries)
        if not (alike and LEAST_SIZE <= entries[0].n < sizes[0][0].n):
            break
        sizes.insert(0, entries)
    if len(sizes) == 1:
        reason = "the check gives no estimate at a smaller n" + " with these entries" * (
            len(top) > 1
        )
        return Test(item.doubted(reason), [top[0]] * 2, final=True)
    reading, gaps = drift.read(sizes, last=last)
    place = gaps[-1].place
    listed = gaps if place else gaps[:-1]
    trend = " and ".join(f"{gap.show(gap.value, '+')} at n = {gap.n:g}" for gap in listed)
    trend = f"the gap {place} is {trend}" if place else f"the gap is {trend}"
    series = zip(*sizes, strict=True) if reading.finding == Finding.AGREES else ()
    judged = replace(
        item,
        finding=reading.finding,
        summary="; ".join(filter(None, [item.summary, trend, reading.reason])),
        sensitivity=max(filter(None, map(drift.sensitivity, series)), default=None),
    )
    return Test(judged, gaps, reading.final)


def _against(test: Test, before: Test | None) -> Evidence:
    """A repeated test, in the light of its forerunner."""
    item = test.evidence
    if test.significant and item.gaps and item.origin and item.origin.function == "either":
        return item.doubted("only one of the limits was followed in n")
    if not test.significant or (item.gaps and not item.gaps[0].rate):
        return item
    if not (before and before.significant):
        return item.doubted("significant only once")
    if test.gaps and before.gaps and drift.has_shrunk(before.gaps, test.gaps):
        return item.doubted("but that has shrunk with n, so the rate may be too high")
    return replace(item, summary=f"{item.summary}; also significant on other trials")


def _call(check: Check, run: Run, *, paired: bool = False) -> list[Evidence]:
    """Call the check once. Its estimates see the ledger, and so know of each failed trial."""
    run.ledger.spare, run.ledger.paired = MOST_EFFORT / run.effort, paired
    token = ledger.current.set(run.ledger)
    try:
        evidence = check(run)
    except Exception:
        if not run.ledger.unpaired:
            raise
    finally:
        ledger.current.reset(token)
    if run.ledger.unpaired:
        return _call(check, replace(run), paired=True)
    if not run.ledger.failures or any(item.basis == Basis.STATISTICAL for item in evidence):
        return evidence
    reason = (
        f"but {run.ledger.failures} of the trials failed, and only hv.median, hv.mean, "
        "hv.probability and hv.tends_in_law allow for that"
    )
    decided = Finding.AGREES, Finding.CONTRADICTS
    return [
        item.doubted(reason) if item.finding in decided and item.basis != Basis.PROOF else item
        for item in evidence
    ]
