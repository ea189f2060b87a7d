"""Repeat a check in balls, so that rounding neither refutes nor supports it."""

import math
from collections.abc import Callable
from dataclasses import replace

from hdverify.arithmetic import ball_numbers as balls
from hdverify.arithmetic import floats
from hdverify.arithmetic.ball_calls import in_balls
from hdverify.claims.claim import Claim, Point
from hdverify.claims.domains import Choices
from hdverify.claims.evidence import Basis, Evidence, Finding
from hdverify.language.ranges import Range

Repeat = Callable[[Point], list[Evidence]]

BITS = (256, 2048, 16384)  # the second only after a tie, and the third after cancellation
FEW, MANY = 2000, 100_000  # operations, for what floats plainly agree with and for all else
ADVICE = (
    "rounding may be the cause, and {}. Use the functions of math, numpy and scipy.special, or "
    "state a bound on the numerical error as `error=`"
)
_EXACT_UNLESS_FROM_FLOATS = ("exactly", "at_most", "at_least", "equal", "less", "greater", "either")


def recheck(claim: Claim, point: Point, repeat: Repeat, evidence: list[Evidence]) -> list[Evidence]:
    """`evidence`, with what rests on floats replaced by what `repeat` finds in balls."""
    provisional = [item for item in evidence if _provisional(item)]
    if evidence and not provisional:
        return evidence
    plain = bool(evidence) and all(item.finding == Finding.AGREES for item in provisional)
    try:
        again = _attempts(claim, point, repeat, FEW if plain else MANY)
    except balls.TooCostly:
        return [_unconfirmed(item, "the check is too long to repeat in balls") for item in evidence]
    except Exception as error:
        reason = f"the check cannot be repeated in balls ({type(error).__name__}: {error!s:.80})"
        return [_unconfirmed(item, reason) for item in evidence]
    if len(again) != len(evidence):  # rounding had sent the check down another branch
        return [_unconfirmed(item, "the check's source is not at hand") for item in again]
    return [_firmer(*pair) for pair in zip(evidence, again, strict=True)]


def _provisional(item: Evidence) -> bool:
    """Whether floats may have decided it: even a count or a condition can come of rounding."""
    if item.basis == Basis.FLOAT:
        return item.finding != Finding.CONTEXT
    function = item.origin.function if item.origin else None
    return item.basis == Basis.EXACT and function in _EXACT_UNLESS_FROM_FLOATS


def _firmer(first: Evidence, second: Evidence) -> Evidence:
    if not _provisional(first):
        return first
    singular = second.basis == Basis.EXACT and "nan" in map(str, second.values.values())
    if singular and first.finding == Finding.AGREES:
        return first  # floats went through an infinity, as in exp(-1/x) at 0
    return _unconfirmed(replace(second, origin=first.origin), "the check's source is not at hand")


def _unconfirmed(item: Evidence, reason: str) -> Evidence:
    """Floats alone can show that the sides are far apart in the right order, and no more."""
    if item.basis == Basis.FLOAT and item.finding in (Finding.CONTRADICTS, Finding.UNDECIDED):
        return item.doubted(ADVICE.format(reason))
    return item


def _attempts(claim: Claim, point: Point, repeat: Repeat, operations: int) -> list[Evidence]:
    def attempt(state: balls.Pass, *, blur: bool = False) -> list[Evidence]:
        with state.running():
            values = balls.as_typed(dict(point))
            if blur:
                values |= {name: _blurred(point[name]) for name in _rounded(claim, point)}
            evidence = repeat(values)
            if claim.assume and any(item.finding == Finding.CONTRADICTS for item in evidence):
                admitted = in_balls(claim.assume)(**claim.assumed(values))
                return evidence if admitted else [_outside(item) for item in evidence]
            return evidence

    for bits in BITS:
        evidence = attempt(state := balls.Pass(bits, operations))
        if state.rough or not (state.tied if bits == BITS[0] else state.lost):
            break
    if state.rough:
        evidence = [_advised(item) for item in evidence]
    refuting = any(item.finding == Finding.CONTRADICTS for item in evidence)
    if state.wildly or (state.guessed and refuting):
        for lean in (-1, 1):
            other = attempt(balls.Pass(bits, operations, lean))
            evidence = _common(
                evidence, other, "that depends on a branch that is too close to call"
            )
    if refuting and _rounded(claim, point):
        other = attempt(balls.Pass(bits, operations), blur=True)
        evidence = _common(evidence, other, "that depends on how the given values were rounded")
    return evidence


def _rounded(claim: Claim, point: Point) -> list[str]:
    """The variables at a value that the user computed, such as log(3) as a range's end."""

    def given(name: str) -> bool:
        domain = claim.over.get(name)
        if not isinstance(domain, Range):
            return domain is None or isinstance(domain, Choices)
        ends = (float(end) for end in (domain.low, domain.high) if end is not None)
        return any(math.isclose(point[name], end, rel_tol=1e-15) for end in ends)

    long = (k for k, x in point.items() if isinstance(x, float) and floats.recognise(x) is None)
    return list(filter(given, long))


def _blurred(value: float) -> balls.Ball:
    return balls.Ball(balls.rough(value, 4 * math.ulp(value)))


def _common(evidence: list[Evidence], other: list[Evidence], doubt: str) -> list[Evidence]:
    findings = [item.finding for item in other] if len(other) == len(evidence) else []
    return [
        item
        if item.finding in (*findings[index : index + 1], Finding.UNDECIDED, Finding.CONTEXT)
        else item.doubted(doubt)
        for index, item in enumerate(evidence)
    ]


def _outside(item: Evidence) -> Evidence:
    summary = "The hypotheses hold here only by rounding."
    return replace(item, finding=Finding.EMPTY, summary=summary, slack=None, sensitivity=None)


def _advised(item: Evidence) -> Evidence:
    if item.has(Basis.BOUNDED, Finding.UNDECIDED) and "relation" in item.values:
        return item.doubted(ADVICE.format("the check uses floats of unknown error"))
    return item
