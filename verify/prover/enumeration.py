"""Going through every point of a finite domain."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from flint import ctx, fmpq

from hdverify.arithmetic.intervals import Box
from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars, satisfies
from hdverify.language.ranges import Point
from hdverify.language.statements import Clause, Sign
from hdverify.language.terms import BINDERS, MEANS, ONE
from hdverify.prover.problem import Problem

MAX_POINTS, MAX_WITH_BINDERS = 1_000_000, 5000
BITS = 128
_TRUTHS = {False: -1, None: 0, True: 1}
_BLOCK = 2**15  # points that are held at once


def is_finite(problem: Problem) -> bool:
    """Whether the domain is small enough to go through."""
    clauses = problem.hypotheses + problem.requirements + problem.claims
    size = math.prod(min(span.count, MAX_POINTS + 1) for span in problem.ranges.values())
    if any(gap.has(*MEANS) for clause in clauses for gap, _ in clause.options):
        return False
    return size <= (MAX_WITH_BINDERS if any(c.has_binder for c in clauses) else MAX_POINTS)


def doubtful_points(problem: Problem) -> Iterator[tuple[Point, bool]]:
    """Each point where the formula is not seen to hold, nor a hypothesis to fail.

    With it comes whether the formula is seen to fail there, or to be undefined.
    """
    needs = [need for need in problem.requirements if need.free <= problem.ranges.keys()]
    for box in _blocks(problem.ranges):
        axes = [np.arange(int(span.count), dtype=object) + span.low for span in box.values()]
        grid = dict(zip(box, np.meshgrid(*axes, indexing="ij", sparse=True), strict=True))
        truth = np.full([len(axis) for axis in axes], _TRUTHS[True])
        with ctx.workprec(BITS):
            for clause in (*problem.provisos, *needs, *problem.claims):
                truth = np.minimum(truth, _truth(clause, grid))
            for clause in problem.hypotheses if not problem.provisos else ():
                truth = np.where(_truth(clause, grid) < 0, _TRUTHS[True], truth)
        for index in np.argwhere(truth <= 0):
            point = {name: axis[i] for name, axis, i in zip(box, axes, index, strict=True)}
            yield point, bool(truth[tuple(index)] < 0)


def possible_point(problem: Problem) -> Point | None:
    """A point at which no hypothesis is seen to fail, if there is one."""
    nowhere = replace(problem, requirements=(), claims=(Clause((Sign(ONE, "=="),)),))
    return next((point for point, _ in doubtful_points(nowhere)), None)


def _blocks(box: Box) -> Iterator[Box]:
    if math.prod(span.count for span in box.values()) <= _BLOCK:
        yield box
        return
    name = max(box, key=lambda name: box[name].count)
    for half in box[name].halves():
        yield from _blocks({**box, name: half})


def _truth(clause: Clause, grid: dict[str, Any]) -> Any:
    truths = []
    for gap, relation in clause.options:
        truth = np.frompyfunc(lambda x, r=relation: _TRUTHS[satisfies(x, r)], 1, 1)
        values = np.asarray(compiled(gap).run(_Entrywise(), grid)[0], object)
        truths.append(np.asarray(truth(values), int))
    return reduce(np.maximum, truths)


class _Entrywise:
    """`Scalars` on arrays. A part of a formula is computed only along its own variables' axes."""

    add, multiply = np.add, np.multiply

    def number(self, value: fmpq) -> Any:
        return np.array(value, object)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name in BINDERS:
            raise AttributeError(name)  # so it is unknown, and each point is read on its own

        def apply(*arguments: Any) -> Any:
            data = 1 if name in ("call", "rational_power") else 0
            operation = partial(getattr(Scalars(), name), *arguments[:data])
            arrays = [np.asarray(x, object) for x in arguments[data:]]
            return np.frompyfunc(operation, len(arrays), 1)(*arrays) if arrays else operation()

        return apply
