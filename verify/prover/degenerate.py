"""Proofs at the points where a closed form does not apply, as at a variance of zero."""

from hdverify.arithmetic.signs import Signs
from hdverify.calculus.means import OutOfReach
from hdverify.language.statements import is_whole
from hdverify.language.terms import Term
from hdverify.prover.boxes import product_form
from hdverify.prover.problem import Problem
from hdverify.prover.proofs import WORK, Prover
from hdverify.prover.solving import solutions
from hdverify.prover.unfolding import integrate


def holds_where_degenerate(problem: Problem, original: Problem, depth: int = 3) -> bool:
    """Derive and prove the claims again wherever a proviso of `problem` may fail."""
    for proviso in problem.provisos:
        prover = Prover(problem.ranges, [c for c in original.hypotheses if not c.has_binder])
        if prover.proves(proviso, work=WORK // 50):
            continue
        (gap, relation), *_ = proviso.options
        cases = _zeros(gap, problem) if relation == "!=" and depth else None
        if cases is None:
            return False
        for values in cases:
            try:
                fixed = original.fix(values)
                case, _ = integrate(fixed)
            except OutOfReach:
                return False
            prover = Prover(case.space, (*case.hypotheses, *case.provisos))
            if not (
                all(prover.proves(c, work=WORK // 5) for c in case.requirements + case.claims)
                and holds_where_degenerate(case, fixed, depth - 1)
            ):
                return False
    return True


def _zeros(gap: Term, problem: Problem) -> list[dict[str, Term]] | None:
    """Values of single variables that cover every zero of the gap, if there are such."""
    signs, k = Signs(problem.ranges), gap.powered()[1]
    if signs.shows(gap, "!="):
        return []
    if gap.op == "mul":
        parts = [_zeros(factor, problem) for factor in gap.args]
        return None if None in parts else [case for part in parts for case in part or ()]
    if k != 1 or gap.op == "abs":
        return _zeros(gap.args[0], problem)
    if gap.op == "add" and all(signs.shows(term, ">=") for term in gap.args):
        return _zeros(gap.args[0], problem)
    for name, span in reversed(list(problem.ranges.items())):
        x, *others = [way.value for way in solutions(gap, name, signs) or ()] or [None]
        if x and not others and (not span.whole or is_whole(x, ())):
            return [{name: x}]
    product = product_form(gap)
    return None if product.op == "add" or product is gap else _zeros(product, problem)
