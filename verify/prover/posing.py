"""From the text of a formula and its domain to a `Problem`, or to an error that names the typo."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from hdverify.errors import unknown
from hdverify.language.binders import BINDER_TABLE
from hdverify.language.laws import read_law
from hdverify.language.ranges import Range
from hdverify.language.reading import Reader, Undeclared
from hdverify.language.statements import Clause, Scope, Sign, as_clauses
from hdverify.language.syntax import NAME, Node, read_expression, read_statement, shorten, signature
from hdverify.language.terms import INFINITY, Term, variable
from hdverify.language.wholes import SHAPES, read_whole
from hdverify.prover.problem import Problem, Whole

MAX_ITEMS = 50  # variables, hypotheses or abbreviations


def pose(
    statement: str,
    *,
    where: Mapping[str, Any],
    normal: Sequence[str] = (),
    random: Mapping[str, str] | None = None,
    assume: Sequence[str] = (),
    integer: Sequence[str] = (),
    let: Mapping[str, str] | None = None,
) -> Problem:
    """Read a formula and its domain, or raise a `ValueError` that names the mistake."""
    ranges, trees = read_ranges(where, normal, random, assume, integer, let), {}
    for name, text in (let or {}).items():
        with about(f"let {name}"):
            trees[name] = read_expression(text)
    taken = {*ranges, *normal, *(random or ()), *(signature(head)[0] for head in trees)}
    whole = _whole(statement, ranges, taken, assume)
    if whole and not whole.points:
        ranges[whole.name] = Range(None, None)
    space = Problem(ranges=ranges, normals=(*normal, *(random or ())), whole=whole)
    return _read(statement, space, assume, trees, read_laws(random or {}))


def _whole(
    statement: str, ranges: Mapping[str, Range], taken: set[str], assume: Sequence[str]
) -> Whole | None:
    if not (node := read_whole(statement, taken)):
        return None
    shape, name = SHAPES[node.function], node.children[1].text
    if shape.order and name not in ranges:
        raise ValueError(f"{node.function} runs over the range of {name}: give one in `where`")
    if not shape.order and name in taken:
        raise ValueError(f"{node.function} binds {name} between its two ends, so do not declare it")
    stem, count = name, shape.order + 1 if shape.order else 0
    while any(f"{stem}{k + 1}" in taken for k in range(count)):
        stem += "_"
    return Whole(shape, name, node.text, tuple(f"{stem}{k + 1}" for k in range(count)))


def read_ranges(
    where: Any, normal: Any, random: Any, assume: Any, integer: Any, let: Any
) -> dict[str, Range]:
    """Each variable's range, once all the declarations are seen to have the right shape."""
    let, random = {} if let is None else let, {} if random is None else random
    for key, table in [("where", where), ("let", let), ("random", random)]:
        require_shape(key, table, Mapping, "a table of names")
    for key, strings in [("normal", normal), ("assume", assume), ("integer", integer)]:
        require_shape(key, strings, list | tuple, "a list of strings")
    heads = [signature(head) for head in let]
    for names in ([*where, *normal, *random, *(head[0] for head in heads)], *heads):
        require_names(names)
    for name in integer:
        if name not in where:
            raise unknown("integer variable", name, where)
    ranges = {}
    for name, ends in where.items():
        with about(f"the range of {name}"):
            ranges[name] = Range.read(ends, whole=name in integer)
    return ranges


def read_laws(random: Mapping[str, str]) -> dict[str, Node]:
    laws = {}
    for name, text in random.items():
        with about(f"the law of {name}"):
            laws[name] = read_law(text)
    return laws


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


def require_shape(key: str, value: Any, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"`{key}` must be {wanted}, not {value!r:.80}")
    if len(value) > MAX_ITEMS:
        raise ValueError(f"`{key}` has {len(value)} entries; the limit is {MAX_ITEMS}")


def _read(
    statement: str,
    space: Problem,
    assume: Sequence[str],
    let: Mapping[str, Node],
    laws: Mapping[str, Node],
) -> Problem:
    integers = [name for name, span in space.ranges.items() if span.whole]
    normals = [name for name in space.normals if name not in laws]
    new_reader = partial(
        Reader, space.ranges, integers=integers, normals=normals, random=laws, let=let
    )
    operators: list[Term] = []
    texts = " ".join([str(statement), *assume, *(tree.text for tree in let.values())])
    binds = not BINDER_TABLE.keys().isdisjoint(NAME.findall(texts))

    def read(text: str) -> tuple[tuple[Clause, ...], tuple[Clause, ...]]:
        reader, links = new_reader(), []
        for left, relation, right in read_statement(text):
            a, b = reader.sides(left, relation, right)
            require_bound(space.normals, a, b, *map(variable, reader.chance.unaveraged))
            sign = Sign.between(a, relation, b)
            links.append(Clause((sign,), f"{left.text} {relation} {right.text}", (a, b)))
        operators.extend(reader.operators)
        return space.unsettled(*reader.requirements), tuple(links)

    def read_function(whole: Whole) -> tuple[tuple[Clause, ...], tuple[Clause, ...], list[Sign]]:
        """With the signs that put a bound variable between its ends."""
        reader, (function, _, *rest) = new_reader(), read_expression(statement).children
        ends, x = [reader.end(node, 0) for node in rest], variable(whole.name)
        outside = [*ends, *(gap for clause in hypotheses for gap, _ in clause.options)]
        if ends and any(whole.name in term.free for term in outside):
            raise ValueError(f"{whole.name} is bound: it cannot stand in an end or a hypothesis")
        inside = [
            Sign(s * (x - e), ">")
            for e, s in zip(ends, (1, -1), strict=False)
            if e is not INFINITY[-s]
        ]
        width = (ends[1] - ends[0]).value if ends else None
        if any(sign.gap.has("infinity") for sign in inside) or (width is not None and width <= 0):
            raise ValueError(f"{shorten(whole.text)} has its ends out of order")
        claim = Clause((), whole.text, (reader.read(function), *ends))
        require_bound(space.normals, *claim.sides, *map(variable, reader.chance.unaveraged))
        operators.extend(reader.operators)
        return space.unsettled(*reader.requirements), (claim,), inside

    for name, tree in let.items():
        local = binds or len(signature(name)) > 1  # it may name a bound variable or a parameter
        with about(f"let {name}"), suppress(*[Undeclared] * local):
            new_reader().read(tree)
    for name in laws:
        with about(f"the law of {name}"), suppress(*[Undeclared] * binds):
            new_reader().chance.law(name)
    hypotheses: tuple[Clause, ...] = ()
    for text in assume:
        with about(f"hypothesis {shorten(text)}"):
            needs, links = read(text)
            if any(need.free.intersection(space.normals) for need in needs):
                raise ValueError("it must plainly be defined for every value of what is random")
            if any(operator.has("diff") for operator in operators):
                raise ValueError("diff cannot stand in a hypothesis")
        hypotheses += needs + links  # a hypothesis does not hold where it is undefined
    if space.whole:
        requirements, claims, inside = read_function(space.whole)
        hypotheses += as_clauses(inside)
    else:
        requirements, claims = read(statement)
    requirements = (*(need for need in hypotheses if isinstance(need, Scope)), *requirements)
    hypotheses = tuple(clause for clause in hypotheses if not isinstance(clause, Scope))
    if any(relation == "!=" for claim in claims for _, relation in claim.options):
        raise ValueError("!= can stand only in a hypothesis: state < or > instead")
    parts: dict[str, Any] = {
        "hypotheses": hypotheses,
        "requirements": requirements,
        "claims": claims,
    }
    return replace(space, operators=tuple(operators), **parts).narrowed()


def require_bound(normals: Sequence[str], *terms: Term) -> None:
    for normal in normals:
        if any(normal in term.free for term in terms):
            raise ValueError(f"{normal} is random, and may appear only inside E[...] or P[...]")
