"""Formulas as the command line gives them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import sympy as sp
from flint import fmpq

from hdverify.arithmetic.signs import Signs
from hdverify.calculus.closing import derived
from hdverify.calculus.gaussian import Derivation, NoClosedForm
from hdverify.claims.claim import Claim
from hdverify.claims.formulas.definition import formula
from hdverify.errors import unknown
from hdverify.language.chance import TRUTHS
from hdverify.language.ranges import Range
from hdverify.language.reading import Reader
from hdverify.language.statements import Clause, Sign, as_facts
from hdverify.language.syntax import Node, read_expression, shorten
from hdverify.language.terms import Term, add, written
from hdverify.prover.posing import read_laws, require_bound, require_names
from hdverify.prover.problem import Problem
from hdverify.prover.unfolding import differentiate
from hdverify.symbolic.conversion import refuse_binders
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
    text: str, normal: Sequence[str] = (), positive: Sequence[str] = (), random: Sequence[str] = ()
) -> Derivation:
    """The closed form of an expression. Names that are not random are real variables.

    The result holds for every sign of those, wherever its `conditions` do. These include what
    the expression needs in order to be defined. Each of `random` reads NAME=LAW.
    """
    tree, laws = read_expression(text), read_laws(_laws(random))
    require_names([*(drawn := (*normal, *laws)), *positive])
    parameters = (_names(child) for law in laws.values() for child in law.children)
    used = _names(tree).union(*parameters) - {"pi"}
    for name in (*drawn, *positive):
        if name not in used:
            raise unknown("variable", name, sorted(used))
    symbols = {name: sp.Symbol(name, positive=True) for name in positive}
    ranges = {name: Range(None, None) for name in sorted(used) if name not in drawn}
    ranges |= {name: Range(fmpq(0), None, open_low=True) for name in positive}
    reader = Reader(ranges, normals=normal, random=laws)
    term = reader.read(tree)
    refuse_binders(reader)
    require_bound(drawn, term)
    problem = Problem(
        ranges=ranges,
        normals=drawn,
        requirements=tuple(reader.requirements),
        operators=(*reader.operators, term),
    )
    try:
        with time_limit(SECONDS):
            problem = differentiate(problem.narrowed())
            plain = (need for need in problem.requirements if need.free.isdisjoint(drawn))
            facts = as_facts(c for c in plain if not c.has_binder)
            derive = partial(derived, signs=Signs(problem.space, facts).of, symbols=symbols)
            *parts, derivation = map(derive, problem.operators)
            needs = [_condition(need, drawn, derive) for need in problem.requirements]
    except TimeoutError as error:
        raise NoClosedForm(str(error)) from None
    conditions = [*needs, *(c for part in (*parts, derivation) for c in part.conditions)]
    conditions = [condition for condition in dict.fromkeys(conditions) if condition != sp.true]
    if sp.false in conditions:
        raise NoClosedForm(f"{shorten(text)} is not defined for any values")
    return Derivation(derivation.result, derivation.steps, tuple(conditions))


def _names(node: Node) -> set[str]:
    return {node.text} if node.kind == "name" else set().union(*map(_names, node.children))


def _condition(
    need: Clause, random: Sequence[str], derive: Callable[[Term], Derivation]
) -> sp.Basic:
    """As one relation, since a hypothesis cannot say "or"."""
    usable = [sign for sign in need.options if sign.gap.free.isdisjoint(random)]
    if not usable:
        raise NoClosedForm(f"for some values of what is random, it may be that {need.text}")
    either = Sign(add(*(written(TRUTHS[relation], gap) for gap, relation in usable)), ">")
    gap, relation = either if usable[1:] else usable[0]
    return sp.Rel(derive(gap).result, 0, relation)
