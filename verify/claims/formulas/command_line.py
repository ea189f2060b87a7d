"""Formulas as the command line gives them."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from flint import fmpq

from hdverify.calculus.gaussian import Derivation, NoClosedForm, close
from hdverify.claims.claim import Claim
from hdverify.claims.formulas.definition import formula
from hdverify.errors import unknown
from hdverify.language.ranges import Range
from hdverify.language.reading import Reader
from hdverify.language.statements import Clause
from hdverify.language.syntax import Node, read_expression, shorten
from hdverify.prover.posing import require_bound, require_names
from hdverify.prover.problem import Problem
from hdverify.prover.unfolding import differentiate
from hdverify.symbolic.conversion import refuse_binders, shown
from hdverify.timeouts import time_limit

SECONDS = 60  # of processor time, for a derivation


def from_options(
    statement: str | None,
    where: Sequence[str] = (),
    normal: Sequence[str] = (),
    assume: Sequence[str] = (),
    integer: Sequence[str] = (),
    random: Sequence[str] = (),
    latex: str | None = None,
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
    lists: dict[str, Any] = {"normal": normal, "assume": assume, "integer": integer}
    return formula("formula", statement, latex=latex, where=domain, random=_laws(random), **lists)


def _laws(options: Sequence[str]) -> dict[str, str]:
    pairs = [option.partition("=") for option in options]
    for option, equals, _ in pairs:
        if not equals:
            raise ValueError(f"a law reads NAME=LAW, as in X=chi2(k), not {shorten(option)}")
    require_names([name.strip() for name, _, _ in pairs])
    return {name.strip(): law for name, _, law in pairs}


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
    symbols = {name: sp.Symbol(name, positive=True) for name in positive}
    ranges = {name: Range(None, None) for name in sorted(used) if name not in normal}
    ranges |= {name: Range(fmpq(0), None, open_low=True) for name in positive}
    reader = Reader(ranges, normals=normal)
    term = reader.read(tree)
    refuse_binders(reader)
    require_bound(normal, term)
    problem = Problem(
        ranges=ranges,
        normals=tuple(normal),
        requirements=tuple(reader.requirements),
        operators=(*reader.operators, term),
    )
    try:
        with time_limit(SECONDS):
            problem = differentiate(problem.narrowed())
            *parts, derivation = (close(shown(term, symbols)) for term in problem.operators)
            needs = [_condition(need, normal, symbols) for need in problem.requirements]
    except TimeoutError as error:
        raise NoClosedForm(str(error)) from None
    conditions = [*needs, *(c for part in (*parts, derivation) for c in part.conditions)]
    conditions = [condition for condition in dict.fromkeys(conditions) if condition != sp.true]
    return Derivation(derivation.result, derivation.steps, tuple(conditions))


def _names(node: Node) -> set[str]:
    return {node.text} if node.kind == "name" else set().union(*map(_names, node.children))


def _condition(need: Clause, normals: Sequence[str], symbols: dict[str, sp.Symbol]) -> sp.Basic:
    usable = [sign for sign in need.options if sign.gap.free.isdisjoint(normals)]
    if not usable:
        raise NoClosedForm(f"for some values of the normals, it may be that {need.text}")
    return sp.Or(*(sp.Rel(close(shown(gap, symbols)).result, 0, r) for gap, r in usable))
