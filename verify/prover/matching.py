"""Values for a lemma's variables that make a part of it a part of a goal.

`matches` only proposes: a lemma holds at any values that meet its hypotheses. `same` decides.
"""

from collections.abc import Iterator, Mapping

from hdverify.arithmetic.rational_functions import is_zero
from hdverify.language.terms import Term, add, mul, substituted, variable

MARK = "?"  # begins the name of a lemma's variable, and no declared name

Values = Mapping[Term, Term]


def unknowns(pattern: Term, values: Values) -> list[Term]:
    names = (variable(name) for name in sorted(pattern.free) if name.startswith(MARK))
    return [x for x in names if x not in values]


def matches(pattern: Term, term: Term, values: Values) -> Iterator[Values]:
    (base, k), open_parts = pattern.powered(), [a for a in pattern.args if unknowns(a, values)]
    if not unknowns(pattern, values):
        yield values
    elif pattern.op == "variable":
        yield {**values, pattern: term}
    elif pattern.op in ("add", "mul"):
        join = add if pattern.op == "add" else mul
        if known := [substituted(a, values) for a in pattern.args if a not in open_parts]:
            rest = term - add(*known) if join is add else term / mul(*known)
            yield from matches(join(*open_parts), rest, values)
        for part in () if known else (*term.parts(pattern.op), join()):
            for more in matches(max(open_parts), part, values):
                yield from matches(pattern, term, more)
    elif k != 1:
        powers = (factor.powered() for factor in term.parts("mul"))
        yield from matches(base, mul(*(b ** (j / k) for b, j in powers)), values)
    elif pattern.op == term.op and len(pattern.args) == len(term.args):
        for order in (1, -1)[: 1 + (term.op in ("max", "min"))]:
            pairs = zip(_arguments(pattern, term.bound)[::order], term.args, strict=True)
            yield from _in_turn(list(pairs), values)


def _in_turn(pairs: list[tuple[Term, Term]], values: Values) -> Iterator[Values]:
    if not pairs:
        yield values
    for more in matches(*pairs[-1], values) if pairs else ():
        yield from _in_turn(pairs[:-1], more)


def _arguments(term: Term, names: tuple[str, ...]) -> tuple[Term, ...]:
    """With these names for the variables that it binds."""
    new = {variable(a): variable(b) for a, b in zip(term.bound, names, strict=False)}
    return (substituted(term.args[0], new), *term.args[1:]) if new else term.args


def same(a: Term, b: Term, depth: int = 0) -> bool:
    """Whether they are equal wherever both are defined."""
    if a is b or is_zero(a - b):
        return True
    if (a.op, len(a.args), len(a.bound)) != (b.op, len(b.args), len(b.bound)) or not a.args:
        return False
    names = tuple(f"bound {depth} {index}" for index in range(len(a.bound)))
    pairs = zip(_arguments(a, names), _arguments(b, names), strict=True)
    return (bool(names) or a.data == b.data) and all(same(x, y, depth + 1) for x, y in pairs)
