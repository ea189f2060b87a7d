"""Terms: the one tree that the core evaluates and the prover rewrites.

Building a term gathers like terms and factors, and works out what is rational. Each such step
keeps the value wherever the term was defined, and none asks for a sign. It may make a term
defined at more points, as x/x becomes 1, so whoever reads a formula notes first what it needs.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from flint import ctx, fmpq

from hdverify.language.binders import BINDER_TABLE
from hdverify.language.functions import FUNCTIONS
from hdverify.language.syntax import Node, read_expression

MAX_BITS = 8000  # of a power that is worked out exactly
MEANS = ("mean", "average")  # over standard normals, and over variables with other laws
BINDERS = (*MEANS, *BINDER_TABLE)

Operand: TypeAlias = "Term | fmpq | int"
_terms: WeakValueDictionary[Any, Term] = WeakValueDictionary()


class Term:
    """`op` is number, variable, add, mul, pow, diff, infinity, law, a function or one of `BINDERS`.

    `data` is a number's value, the name of a variable or law, a derivative's variable, the sign of
    an infinite end, or the names that a binder binds in its first argument. Its other arguments lie
    outside.
    Equal terms are one object. They sort in an order that is the same in every process.
    """

    __slots__ = ("__weakref__", "args", "data", "free", "op", "order", "size")
    op: str
    args: tuple[Term, ...]
    data: Any
    free: frozenset[str]
    size: int
    order: tuple[int, int]

    def __new__(cls, op: str, args: tuple[Term, ...] = (), data: Any = None) -> Term:
        label = (int(data.p), int(data.q)) if op == "number" else data
        if (term := _terms.get((op, args, label))) is None:
            term = _terms[op, args, label] = super().__new__(cls)
            term.op, term.args, term.data = op, args, data
            free = [a.free.difference(() if i else term.bound) for i, a in enumerate(args)]
            term.free = frozenset([data] if op == "variable" else ()).union(*free)
            term.size = 1 + sum(a.size for a in args)
            own = label if op == "number" else zlib.crc32(f"{op} {label}".encode())
            term.order = term.size, hash((own, *(a.order for a in args)))
        return term

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self.op, self.args, self.data)

    def __lt__(self, other: Term) -> bool:
        return self.order < other.order

    def __add__(self, other: Operand) -> Term:
        return add(self, other)

    def __mul__(self, other: Operand) -> Term:
        return mul(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Term:
        return mul(-1, self)

    def __sub__(self, other: Operand) -> Term:
        return add(self, mul(-1, other))

    def __truediv__(self, other: Operand) -> Term:
        return mul(self, power(other, -1))

    def __pow__(self, other: Operand) -> Term:
        return power(self, other)

    def __repr__(self) -> str:
        if self.op in ("number", "variable"):
            return str(self.data)
        if sign := {"add": " + ", "mul": "*", "pow": "^"}.get(self.op):
            return f"({sign.join(map(repr, self.args))})"
        if self.op == "infinity":
            return "inf" if self.data > 0 else "-inf"
        parts = [*map(repr, self.args[:1]), *self.bound, *map(repr, self.args[1:])]
        return f"{self.op}({', '.join(parts)})" if self.args else self.op

    @property
    def bound(self) -> tuple[str, ...]:
        """The names that it binds, if it is a binder."""
        return self.data if self.op in BINDERS else ()

    @property
    def value(self) -> fmpq | None:
        """The fraction that this is, if it is one."""
        return self.data if self.op == "number" else None

    def parts(self, op: str) -> tuple[Term, ...]:
        """The terms of a sum, or the factors of a product."""
        return self.args if self.op == op else (self,)

    def scaled(self) -> tuple[fmpq, Term]:
        """A rational coefficient, and the rest."""
        if self.op == "number":
            return self.data, ONE
        if self.op == "mul" and self.args[0].op == "number":
            rest = self.args[1:]
            return self.args[0].data, rest[0] if len(rest) == 1 else Term("mul", rest)
        return ONE.data, self

    def powered(self) -> tuple[Term, fmpq]:
        """A base, and a rational exponent."""
        if self.op == "pow" and self.args[1].op == "number":
            return self.args[0], self.args[1].data
        return self, ONE.data

    def coefficients(self) -> dict[Term, fmpq]:
        return {rest: k for k, rest in map(Term.scaled, self.parts("add"))}

    def walk(self, *, into_binders: bool = True) -> Iterator[Term]:
        """Each distinct subterm, innermost first."""
        seen: set[Term] = set()

        def visit(term: Term) -> Iterator[Term]:
            seen.add(term)
            for argument in term.args if into_binders or not term.bound else ():
                if argument not in seen:
                    yield from visit(argument)
            yield term

        return visit(self)

    def holding(self, name: str) -> list[Term]:
        """Its subterms that hold this variable, innermost first. A binder counts as one."""
        return [part for part in self.walk(into_binders=False) if name in part.free]

    def has(self, *ops: str) -> bool:
        return any(term.op in ops for term in self.walk())

    def rebuilt(self, *args: Term) -> Term:
        """The same operation on other arguments."""
        if args == self.args:
            return self
        if self.op in FUNCTIONS:
            return call(self.op, *args)
        if self.op == "mean":
            return mean(args[0], self.data)
        if self.bound or self.op in ("diff", "law"):
            return Term(self.op, args, self.data)
        return _BUILDERS[self.op](*args)


def number(value: Operand) -> Term:
    return value if isinstance(value, Term) else Term("number", (), fmpq(value))


def variable(name: str) -> Term:
    return Term("variable", (), name)


ZERO, ONE = number(0), number(1)
INFINITY = {side: Term("infinity", (), side) for side in (1, -1)}  # only as an end of a binder


@lru_cache(maxsize=8192)
def add(*terms: Operand) -> Term:
    gathered: dict[Term, fmpq] = {}
    for term in terms:
        for k, rest in map(Term.scaled, number(term).parts("add")):
            gathered[rest] = gathered[rest] + k if rest in gathered else k
    parts = [_times(gathered[rest], rest) for rest in sorted(gathered) if gathered[rest]]
    return Term("add", tuple(parts)) if len(parts) > 1 else parts[0] if parts else ZERO


def _times(k: fmpq, rest: Term) -> Term:
    if rest is ONE:
        return number(k)
    return rest if k == 1 else Term("mul", (number(k), *rest.parts("mul")))


@lru_cache(maxsize=8192)
def mul(*terms: Operand) -> Term:
    k, exponents = ONE.data, []
    gathered: dict[Term, list[Term]] = {}
    for factor in (part for term in terms for part in number(term).parts("mul")):
        if factor.op == "number":
            k *= factor.data
        elif factor.op == "exp":
            exponents.append(factor.args[0])
        else:
            gathered.setdefault(factor.powered()[0], []).append(factor)
    if not k:
        return ZERO
    factors = [
        like[0] if len(like) == 1 else power(base, sum(f.powered()[1] for f in like))
        for base, like in gathered.items()
    ]
    factors += [call("exp", add(*exponents))] if exponents else []
    if any(factor.op in ("number", "mul") for factor in factors):
        return mul(k, *factors)
    if len(factors) > 1:
        return _times(k, Term("mul", tuple(sorted(factors))))
    if factors and factors[0].op == "add" and k != 1:
        return Term("add", tuple(_times(k * c, t) for t, c in factors[0].coefficients().items()))
    return _times(k, factors[0] if factors else ONE)


@lru_cache(maxsize=8192)
def power(base: Operand, exponent: Operand) -> Term:
    """Defined for a positive base, for 0 to a power of at least 0, and else for a whole power."""
    base, exponent = number(base), number(exponent)
    if exponent is ZERO or base is ONE:
        return ONE
    if exponent is ONE:
        return base
    if base.op == "exp":
        return call("exp", base.args[0] * exponent)
    if (k := exponent.value) is not None:
        if base.op == "number" and (exact := exact_power(base.data, k)) is not None:
            return number(exact)
        if k.q == 1 and base.op == "mul":
            return mul(*(power(factor, k) for factor in base.args))
        inner, j = base.powered()
        if j != 1 and (k.q == 1 or j.q > 1):
            return power(inner, j * k)
    return Term("pow", (base, exponent))


def exact_power(x: fmpq, k: fmpq) -> fmpq | None:
    """x^k, if that is defined, rational and not too long."""
    if x == 0:
        return None if k < 0 else fmpq(int(k == 0))
    if k.q > 1:
        if x < 0 or k.q > 64:
            return None
        root = fmpq(x.p.root(int(k.q)), x.q.root(int(k.q)))
        return exact_power(root, fmpq(k.p)) if root ** int(k.q) == x else None
    if abs(x) == 1:
        return x ** int(k.p % 2)
    return x ** int(k.p) if (x.height_bits() - 1) * abs(k.p) <= MAX_BITS else None


def call(name: str, *args: Term) -> Term:
    function = FUNCTIONS[name]
    if not function.ball:
        return written(function.meaning, *args)
    if args and all(argument.op == "number" for argument in args):
        with ctx.workprec(64):
            if isinstance(value := function.at(*(argument.data for argument in args)), fmpq):
                return number(value)
    return Term(name, tuple(sorted(args)) if function.variadic else args)


def mean(integrand: Term, normals: tuple[str, ...]) -> Term:
    used = tuple(name for name in normals if name in integrand.free)
    return Term("mean", (integrand,), used) if used else integrand


_BUILDERS: dict[str, Callable[..., Term]] = {
    "add": add,
    "mul": mul,
    "pow": power,
    "sum": add,
    "product": mul,
    "power": power,
    "minus": Term.__neg__,
    "reciprocal": lambda x: power(x, -1),
}
PI = call("pi")


def combined(node: Node, *args: Term) -> Term:
    """The term of an operation in the syntax, from those of its children."""
    return call(node.function, *args) if node.kind == "call" else _BUILDERS[node.kind](*args)


@lru_cache(maxsize=8192)
def written(text: str, x: Term = ZERO, y: Term = ZERO, **others: Term) -> Term:
    """One of our own formulas, such as a record's derivative, at these arguments."""

    def build(node: Node) -> Term:
        if node.kind == "name":
            return {"x": x, "y": y, "pi": PI, **others}[node.text]
        if node.kind == "number":
            return number(int(node.text))
        return combined(node, *map(build, node.children))

    return build(_parsed(text))


_parsed = cache(read_expression)


def rewritten(term: Term, change: Callable[[Term], Term], *, into_binders: bool = True) -> Term:
    """The term with `change` applied to each subterm, innermost first."""
    done: dict[Term, Term] = {}
    for part in term.walk(into_binders=into_binders):
        whole = part.bound and not into_binders
        done[part] = change(part if whole else part.rebuilt(*map(done.__getitem__, part.args)))
    return done[term]


def substituted(term: Term, values: Mapping[Term, Term]) -> Term:
    """The term with other terms put in. A bound variable is not the one outside its binder."""
    done: dict[Term, Term] = {}
    for part in term.walk(into_binders=False):
        if part in values:
            done[part] = values[part]
        elif part.bound:
            done[part] = _substituted_under(part, values)
        else:
            done[part] = part.rebuilt(*(done[argument] for argument in part.args))
    return done[term]


def _substituted_under(binder: Term, values: Mapping[Term, Term]) -> Term:
    """A bound variable takes a prime if it would capture one that is put in."""
    body, *ends = binder.args
    inner = {old: new for old, new in values.items() if old.free <= body.free - {*binder.bound}}
    incoming = frozenset().union(*(new.free for new in inner.values()))
    names: list[str] = []
    for name in binder.bound:
        taken = {*incoming, *body.free, *binder.bound, *names}
        names.append(unused(name, taken) if name in incoming else name)
    inner |= {variable(a): variable(b) for a, b in zip(binder.bound, names, strict=True) if a != b}
    renamed = Term(binder.op, binder.args, tuple(names))
    return renamed.rebuilt(substituted(body, inner), *(substituted(end, values) for end in ends))


def unused(name: str, taken: Collection[str]) -> str:
    """The name, with as many primes as make it new. No declared name has one."""
    return unused(f"{name}'", taken) if name in taken else name


def evaluated_at(term: Term, point: Mapping[str, fmpq]) -> Term:
    return substituted(term, {variable(name): number(x) for name, x in point.items()})


@lru_cache(maxsize=8192)
def derivative(term: Term, name: str) -> Term:
    """By the chain rule, so right wherever no switch is zero. Means are taken to be smooth.

    What has no rule is left as a `diff`, which no arithmetic can evaluate.
    """
    if name not in term.free:
        return ZERO
    if term.bound and term.op != "mean":
        return Term("diff", (term,), name)
    slopes = [derivative(argument, name) for argument in term.args]
    match term.op:
        case "variable":
            return ONE
        case "add":
            return add(*slopes)
        case "mean":
            return mean(slopes[0], term.data)
        case "mul":
            partials = [mul(*term.args[:i], *term.args[i + 1 :]) for i in range(len(slopes))]
        case "pow":
            base, exponent = term.args
            partials = [exponent * base ** (exponent - 1), term * call("log", base)]
        case op if op in FUNCTIONS:
            unknown = Term("diff", (term,), name)
            partials = [written(s, *term.args) if s else unknown for s in FUNCTIONS[op].slopes]
        case _:
            return Term("diff", (term,), name)
    return add(*map(mul, partials, slopes))
