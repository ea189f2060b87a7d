"""The evidence on a statement of any kind, on its whole domain or at one point."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hdverify.claims.evidence import Evidence
from hdverify.claims.formulas.decision import Aids, prepared, settle
from hdverify.claims.formulas.replays import completions, read_point, settle_at, worst_replay
from hdverify.claims.formulas.roots import of_root, root_at, without_ends
from hdverify.claims.formulas.shapes import of_shape
from hdverify.prover.problem import Problem
from hdverify.prover.wholes import meaning


def decided(problem: Problem, seed: int, aids: Aids) -> Evidence:
    if not (whole := problem.whole):
        return settle(problem, seed, aids)
    how = of_shape if whole.points else of_root
    return prepared(problem, seed, lambda ready: how(ready, whole, seed, aids))


def replayed(problem: Problem, typed: Mapping[str, Any]) -> Evidence:
    if not (whole := problem.whole):
        return settle_at(problem, typed)

    def at_values(ready: Problem) -> Evidence:
        if whole.points:
            return replace(settle_at(meaning(ready, whole), typed), sensitivity=None)
        ready = without_ends(ready, whole)
        parts = completions(ready, read_point(ready, typed), typed, free=whole.name)
        return worst_replay([root_at(part, whole) for part in parts])

    return prepared(problem, 0, at_values)
