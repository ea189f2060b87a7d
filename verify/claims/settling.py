"""Run a check at one point until its evidence is firm.

An undecided test gets more trials, and a significant one must recur on fresh trials. What floats
show, for or against, must recur in balls.
"""

import copy
import math
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hdverify.arithmetic import ball_numbers as balls
from hdverify.arithmetic.ball_calls import in_balls
from hdverify.claims.claim import Check, Claim, Point
from hdverify.claims.evidence import Basis, Evidence, Finding, watching
from hdverify.claims.rechecking import recheck
from hdverify.claims.run import Run
from hdverify.claims.statistics.repetition import until_firm
from hdverify.errors import Refusal, place

_SIMULATIONS = ("sample", "simulate", "simulate_sparse")


def settle(claim: Claim, run: Run, point: Point, change: Point) -> list[Evidence]:
    """The evidence at `point`, with the arguments in `change` planted."""
    try:
        evidence = until_firm(partial(_once, claim, point, change), run)
    except Refusal as refusal:
        evidence = [Evidence(finding=Finding.UNDECIDED, basis=Basis.BOUNDED, summary=str(refusal))]
    return [replace(item, point={**point, **item.point}) for item in evidence]


def _once(claim: Claim, point: Point, change: Point, run: Run) -> list[Evidence]:
    tape: list[tuple[str, Any]] = []

    def record(name: str, /, *arguments: Any, **options: Any) -> Any:
        result = getattr(run, name)(*arguments, **options)
        tape.append((name, copy.deepcopy(result)))
        return result

    def repeat(values: Point) -> list[Evidence]:
        left = tape[::-1]

        def play(name: str, /, *arguments: Any, **options: Any) -> Any:
            if not left or left[-1][0] != name:
                raise balls.TooCostly  # a simulation is never repeated
            return copy.deepcopy(left.pop()[1])

        return _gathered(in_balls(claim.check), _with(run, play), {**values, **change})

    with np.errstate(all="ignore"):  # balls take over where floats overflow
        try:
            evidence = _whole(claim.check, _with(run, record), {**point, **change})
        except Refusal:
            raise
        except (ArithmeticError, ValueError):  # rounding may have left a function's domain
            evidence = recheck(claim, point, repeat, [])
            if not evidence or any(map(_undefined, evidence)):
                raise
            return evidence
        return recheck(claim, point, repeat, evidence)


def _undefined(item: Evidence) -> bool:
    """Whether balls could not compute it either, as opposed to finding its sides too close."""
    sides = (item.values.get(side, math.nan) for side in ("left", "right"))
    return item.finding == Finding.UNDECIDED and any(map(math.isnan, sides))


def _with(run: Run, simulate: Callable[..., Any]) -> Run:
    run = copy.copy(run)
    vars(run).update({name: partial(simulate, name) for name in _SIMULATIONS})
    return run


def _whole(check: Check, run: Run, arguments: Point) -> list[Evidence]:
    """All that the check states. None of it may get lost."""
    with watching() as unread:
        evidence = _gathered(check, run, arguments)
        kept = set(map(id, evidence))
        dropped = [item for item in unread.values() if id(item) not in kept]
    if dropped and (origin := dropped[0].origin):
        error = TypeError(
            f"the evidence of hv.{origin.function} is never used: `return` it, or `yield` each "
            "piece if there are several"
        )
        error.add_note("It was made at " + place(origin.file, origin.line).rstrip())
        raise error
    if not evidence:
        raise _misuse(check, "the check gave no evidence: return or yield some")
    return evidence


def _gathered(check: Check, run: Run, arguments: Point) -> list[Evidence]:
    def drain(generator: Any) -> Generator[Any]:
        if (yield from generator) is not None:
            raise _misuse(check, "a check that yields loses what it returns: `yield` that too")

    returned: Any = check(run, **arguments)
    returned = drain(returned) if isinstance(returned, Generator) else returned
    evidence = list(returned) if np.iterable(returned) else [returned]
    for item in evidence:
        if not isinstance(item, Evidence):
            if np.iterable(item) and not isinstance(item, str):
                raise _misuse(
                    check, "to give several pieces of evidence at once, `yield from` them"
                )
            if item is None and not isinstance(returned, Generator):
                return []
            message = "a check must return or yield evidence, such as hv.at_most(a, b)"
            raise _misuse(check, f"{message}, not {item!r:.80}")
    return evidence


def _misuse(check: Check, message: str) -> TypeError:
    error = TypeError(message)
    if code := getattr(check, "__code__", None):
        error.add_note("The check is at " + place(code.co_filename, code.co_firstlineno).rstrip())
    return error
