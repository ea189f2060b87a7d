"""Formulas as the command line gives them."""

from collections.abc import Sequence

import sympy as sp

from hdverify.calculus.gaussian import Derivation, NoClosedForm, close
from hdverify.claims.claim import Claim
from hdverify.claims.formulas.definition import formula
from hdverify.errors import unknown
from hdverify.language.syntax import Node, read_expression, shorten
from hdverify.language.translation import Translator, reading
from hdverify.prover.posing import as_clause, require_bound, require_names
from hdverify.prover.problem import Clause, Problem, is_evident
from hdverify.prover.unfolding import differentiate
from hdverify.timeouts import time_limit

SECONDS = 60  # of processor time, for a derivation


def from_options(
    statement: str,
    where: Sequence[str] = (),
    normal: Sequence[str] = (),
    assume: Sequence[str] = (),
    integer: Sequence[str] = (),
) -> Claim:
    """The claim with the id `formula`. Each of `where` reads NAME=LOW:HIGH, or NAME=VALUE."""
    names, ranges = [], []
    for option in where:
        name, equals, ends = option.partition("=")
        if not equals or ends.count(":") > 1 or not all(map(str.strip, ends.split(":"))):
            raise ValueError(f"a range reads NAME=LOW:HIGH, as in x=0:inf, not {shorten(option)}")
        names.append(name.strip())
        ranges.append((ends.split(":")[0], ends.split(":")[-1]))
    require_names(names)
    domain = dict(zip(names, ranges, strict=True))
    return formula(
        "formula", statement, where=domain, normal=normal, assume=assume, integer=integer
    )


def derive_formula(
    text: str, normal: Sequence[str] = (), positive: Sequence[str] = ()
) -> Derivation:
    """The closed form of an expression. Names that are not normal are real variables.

    The result holds for every sign of those, wherever its `conditions` do. These include what
    the expression needs in order to be defined.
    """
    require_names([*normal, *positive])
    tree = read_expression(text)
    used = _names(tree) - {"pi"}
    for name in (*normal, *positive):
        if name not in used:
            raise unknown("variable", name, sorted(used))
    names = {name: sp.Symbol(name, real=True) for name in used}
    names |= {name: sp.Symbol(name, positive=True) for name in positive}
    normals = tuple(names[name] for name in normal)
    translator = Translator(names, normals=normals)
    with reading():
        expression = translator.translate(tree)
    require_bound(normals, expression)
    problem = Problem(
        ranges={},
        normals=normals,
        hypotheses=(),
        requirements=tuple(map(as_clause, translator.requirements)),
        claims=(),
        operators=(*translator.operators, expression),
    )
    try:
        with time_limit(SECONDS):
            problem = differentiate(problem)
            *parts, derivation = map(close, problem.operators)
            needs = [_condition(need, normals) for need in problem.requirements]
    except TimeoutError as error:
        raise NoClosedForm(str(error)) from None
    conditions = [*needs, *(c for part in (*parts, derivation) for c in part.conditions)]
    conditions = [condition for condition in dict.fromkeys(conditions) if condition != sp.true]
    return Derivation(derivation.result, derivation.steps, tuple(conditions))


def _names(node: Node) -> set[str]:
    return {node.text} if node.kind == "name" else set().union(*map(_names, node.children))


def _condition(need: Clause, normals: tuple[sp.Symbol, ...]) -> sp.Basic:
    if is_evident(need):
        return sp.true
    options = [(close(gap).result, relation) for gap, relation in need.options]
    usable = [sp.Rel(gap, 0, relation) for gap, relation in options if not gap.has(*normals)]
    if not usable:
        raise NoClosedForm(f"for some values of the normals, it may be that {need.text}")
    return sp.Or(*usable)
