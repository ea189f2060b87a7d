"""A term as a formula of the language, for a reader."""

from functools import lru_cache

from flint import fmpq

from hdverify.language.ranges import written
from hdverify.language.terms import ZERO, Term, add, number

MAX_SIZE = 150  # of a term that is written out


@lru_cache(maxsize=1024)
def text(term: Term) -> str:
    if term.size > MAX_SIZE:
        return f"(a formula of {term.size} parts)"
    base, k = term.powered()
    if term.op == "add":
        first, *rest = sorted(map(text, term.args[::-1]), key=lambda part: part[0] == "-")
        return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest)
    if term.op == "mul" or k < 0:
        return _product(term)
    if term.op == "pow":
        return f"sqrt({text(base)})" if 2 * k == 1 else "^".join(map(_atom, term.args))
    if term.op == "number":
        return str(term.data if term.data.q < 20 else written(term.data))
    if term.op == "mean":
        return f"E[{text(term.args[0])}]"
    if not term.args:
        return repr(term)
    names = (term.data,) if term.op == "diff" else term.bound
    return f"{term.op}({', '.join([text(term.args[0]), *names, *map(text, term.args[1:])])})"


def relation(gap: Term, sign: str) -> str:
    """gap `sign` 0, with the negative terms taken to the right."""
    right = -add(*(part for part in gap.parts("add") if part.scaled()[0] < 0))
    left = gap + right if right is not ZERO else gap
    if not left.free and right.free:
        return f"{text(right)} {sign.replace('>', '<')} {text(left)}"
    return f"{text(left)} {sign} {text(right)}"


def _product(term: Term) -> str:
    k, rest = term.scaled()
    size = abs(k)
    whole = "/" in text(number(size))
    top = [number(fmpq(size.p) if whole else size)]
    bottom = [number(fmpq(size.q))] * whole
    for base, j in map(Term.powered, rest.parts("mul")):
        (top if j > 0 else bottom).append(base ** abs(j))
    above, below = (
        [f"({text(f)})" if f.op in ("add", "mul") else text(f) for f in side if f.value != 1]
        for side in (top, bottom)
    )
    divisor = "" if not below else f"/({'*'.join(below)})" if below[1:] else f"/{below[0]}"
    return "-" * (k < 0) + ("*".join(above) or "1") + divisor


def _atom(term: Term) -> str:
    spelled = text(term)
    bare = spelled.isdigit() or term.op not in ("add", "mul", "pow", "number")
    return spelled if bare else f"({spelled})"
