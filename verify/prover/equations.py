"""An equation among the hypotheses removes a variable, since no search would hit it."""

from collections.abc import Iterator
from dataclasses import replace

from hdverify.arithmetic.signs import Signs
from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import Clause, as_clauses
from hdverify.prover.problem import Problem
from hdverify.prover.solving import Way, solutions

MAX_CASES = 16


def cases(problem: Problem) -> list[Problem]:
    """Problems in fewer variables, whose domains together make up this one's."""
    done, pending = list[Problem](), [problem]
    while pending:
        case = pending.pop(0)
        parts = min(_splits(case), key=_difficulty, default=None)
        if parts is None or len(done + pending + parts) > MAX_CASES:
            done.append(case)
        else:
            pending[:0] = parts
    return done


def _difficulty(parts: list[Problem]) -> tuple[int, int, bool]:
    """The range of a variable that is removed may leave hypotheses, which hinder a search."""
    values = (value for part in parts for value in part.solved.values())
    irrational = any(p.op in FUNCTIONS or p.powered()[1].q > 1 for v in values for p in v.walk())
    return max((len(part.hypotheses) for part in parts), default=0), len(parts), irrational


def _splits(problem: Problem) -> Iterator[list[Problem]]:
    """The first equation that can be solved, for each variable that it can be solved for."""
    signs, found = Signs(problem.ranges), False
    for clause in problem.hypotheses:
        if found or len(clause.options) != 1 or clause.options[0].relation != "==":
            continue
        for name in (name for name in reversed(list(problem.ranges)) if name in clause.free):
            if (ways := solutions(clause.options[0].gap, name, signs)) is None:
                continue
            values = [way.value for way in ways if way.value is not None]
            if not problem.ranges[name].whole or all(map(signs.is_whole, values)):
                parts = [part for way in ways for part in _taking(problem, clause, name, way)]
                found = True
                yield parts
                if _difficulty(parts) <= (len(problem.hypotheses) - 1, 1, False):
                    return


def _taking(problem: Problem, equation: Clause, name: str, way: Way) -> list[Problem]:
    """The part where the equation holds in this way, unless it is plainly empty."""
    others = [clause for clause in problem.hypotheses if clause is not equation]
    case = replace(problem, hypotheses=tuple(c for c in others if name in c.free))
    case = case if way.value is None else case.fix({name: way.value})
    first = [*(c for c in others if name not in c.free), *as_clauses(way.conditions)]
    case = replace(case, hypotheses=(*first, *case.hypotheses)).narrowed()
    signs = [Signs(case.ranges), Signs(case.ranges, way.conditions)]
    for index, clause in enumerate(case.hypotheses):
        if all(signs[index >= len(first)].shows(*sign.negated()) for sign in clause.options):
            return []
    return [replace(case, hypotheses=case.unsettled(*case.hypotheses))]
