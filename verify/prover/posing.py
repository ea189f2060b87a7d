"""From the text of a formula and its domain to a `Problem`, or to an error that names the typo."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import sympy as sp
from flint import fmpq

from hdverify.errors import unknown
from hdverify.language.operators import Slope
from hdverify.language.ranges import Range
from hdverify.language.syntax import NAME, Node, read_expression, read_statement, shorten
from hdverify.language.translation import Requirement, Translator, reading
from hdverify.prover.problem import Clause, Problem, Sign, is_evident

MAX_ITEMS = 50  # variables, hypotheses or abbreviations


def pose(
    statement: str,
    *,
    where: Mapping[str, Any],
    normal: Sequence[str] = (),
    assume: Sequence[str] = (),
    integer: Sequence[str] = (),
    let: Mapping[str, str] | None = None,
) -> Problem:
    """Read a formula and its domain, or raise a `ValueError` that names the mistake."""
    let = {} if let is None else let
    for key, table in [("where", where), ("let", let)]:
        _require_shape(key, table, Mapping, "a table of names")
    for key, strings in [("normal", normal), ("assume", assume), ("integer", integer)]:
        _require_shape(key, strings, list | tuple, "a list of strings")
    require_names([*where, *normal, *let])
    for name in integer:
        if name not in where:
            raise unknown("integer variable", name, where)
    ranges, trees = {}, {}
    for name, ends in where.items():
        with about(f"the range of {name}"):
            ranges[name] = Range.read(ends, whole=name in integer)
    for name, text in let.items():
        with about(f"let {name}"):
            trees[name] = read_expression(text)
    with reading():
        problem = _translate(statement, ranges, normal, assume, trees)
        narrowed = _narrowed(problem)
        if narrowed == ranges or any(span.empty for span in narrowed.values()):
            return problem
        return _translate(statement, narrowed, normal, assume, trees)


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Say where a `ValueError` arose."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{subject}: {error}") from None


def require_names(names: Sequence[str]) -> None:
    for name in names:
        if not NAME.fullmatch(name):
            raise ValueError(f"{shorten(name)} is not a name: use letters, digits and _")
        if names.count(name) > 1:
            raise ValueError(f"{name!r} is declared twice")


def _require_shape(key: str, value: Any, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"`{key}` must be {wanted}, not {value!r:.80}")
    if len(value) > MAX_ITEMS:
        raise ValueError(f"`{key}` has {len(value)} entries; the limit is {MAX_ITEMS}")


def _translate(
    statement: str,
    ranges: Mapping[str, Range],
    normal: Sequence[str],
    assume: Sequence[str],
    let: Mapping[str, Node],
) -> Problem:
    # A derivative at an end of a range looks beyond it, where x >= 0 no longer gives |x| = x.
    beyond = any("diff" in text for text in (str(statement), *(t.text for t in let.values())))
    symbols = {
        name: sp.Symbol(name, **span.assumptions(beyond=beyond)) for name, span in ranges.items()
    }
    normals = tuple(sp.Symbol(name, real=True) for name in normal)
    names = symbols | {symbol.name: symbol for symbol in normals}
    operators: list[sp.Expr] = []

    def read(text: str) -> tuple[list[Clause], list[Clause]]:
        translator = Translator(names, normals=normals, let=let)
        links = [_link(translator, *link) for link in read_statement(text)]
        operators.extend(translator.operators)
        for link in links:
            require_bound(normals, *link.sides)
        needs = map(as_clause, translator.requirements)
        return [need for need in dict.fromkeys(needs) if not is_evident(need)], links

    for name, tree in let.items():
        with about(f"let {name}"):
            Translator(names, normals=normals, let=let).translate(tree)
    hypotheses: list[Clause] = []
    for text in assume:
        with about(f"hypothesis {shorten(text)}"):
            needs, links = read(text)
            if any(need.symbols.intersection(normals) for need in needs):
                raise ValueError("it must plainly be defined for every value of the normals")
            if any(operator.has(Slope) for operator in operators):
                raise ValueError("diff cannot stand in a hypothesis")
        hypotheses += needs + links  # a hypothesis does not hold where it is undefined
    requirements, claims = read(statement)
    if any(claim.options[0].relation == "!=" for claim in claims):
        raise ValueError("!= can stand only in a hypothesis: state < or > instead")
    return Problem(
        ranges={symbols[name]: span for name, span in ranges.items()},
        normals=normals,
        hypotheses=tuple(hypotheses),
        requirements=tuple(requirements),
        claims=tuple(claims),
        operators=tuple(operators),
    )


def as_clause(requirement: Requirement) -> Clause:
    return Clause(tuple(Sign(*option) for option in requirement.options), requirement.failure)


def require_bound(normals: Sequence[sp.Symbol], *expressions: sp.Expr) -> None:
    for normal in normals:
        if any(normal in expression.free_symbols for expression in expressions):
            raise ValueError(f"the normal {normal} may appear only inside E[...]")


def _link(translator: Translator, left: Node, relation: str, right: Node) -> Clause:
    a, b = translator.translate(left), translator.translate(right)
    sign = Sign(b - a, relation.replace("<", ">")) if "<" in relation else Sign(a - b, relation)
    return Clause((sign,), f"{left.text} {relation} {right.text}", (a, b))


def _narrowed(problem: Problem) -> dict[str, Range]:
    """The ranges, cut down by hypotheses that compare one variable with a number."""
    ranges = dict(problem.ranges)
    for clause in problem.hypotheses:
        (gap, relation), *others = clause.options
        constant, term = gap.as_coeff_Add()
        slope, symbol = term.as_coeff_Mul()
        if others or symbol not in ranges:
            continue
        root, span = -constant / slope, ranges[symbol]
        bound = fmpq(root.p, root.q)
        if relation == "!=":
            span = span.above(bound, strict=True) if bound == span.low else span
            span = span.below(bound, strict=True) if bound == span.high else span
        if relation == "==" or (relation != "!=" and slope > 0):
            span = span.above(bound, strict=relation == ">")
        if relation == "==" or (relation != "!=" and slope < 0):
            span = span.below(bound, strict=relation == ">")
        ranges[symbol] = span
    return {symbol.name: span for symbol, span in ranges.items()}
