"""From the syntax of a formula to a term. A formula is parsed, and never run as Python."""

import difflib
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce

from flint import fmpq

from hdverify.language.functions import FUNCTIONS, fraction
from hdverify.language.statements import ALLOWED, Clause, Sign, domain, is_whole, sign_of
from hdverify.language.syntax import MAX_DEPTH, Node, shorten
from hdverify.language.terms import PI, Term, call, combined, mean, number, variable

MAX_DIGITS = 1000  # of any constant, before or after the point
MAX_EXPONENT = 10_000  # also of a degree
MAX_NODES = 5000  # once the names given by `let` are written out

_MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))
_CALLS = [name for name, function in FUNCTIONS.items() if function.arity]
_FAILURES = {"log": "is not positive", "sqrt": "is negative"}


class Reader:
    """Builds terms from syntax, and gathers their `requirements`, innermost first.

    It also keeps every expectation and derivative in `operators`, even one that then cancels.
    """

    def __init__(
        self,
        names: Iterable[str],
        *,
        integers: Collection[str] = (),
        normals: Sequence[str] = (),
        let: Mapping[str, Node] | None = None,
    ) -> None:
        self.names = {"pi": PI} | {name: variable(name) for name in (*names, *normals)}
        self.integers, self.normals, self.let = integers, tuple(normals), let or {}
        self.requirements: list[Clause] = []
        self.operators: list[Term] = []
        self._unfolding: list[str] = []
        self._nodes = 0

    def read(self, node: Node, depth: int = 0) -> Term:
        self._nodes += 1
        if self._nodes > MAX_NODES or depth > 2 * MAX_DEPTH:
            raise ValueError(
                f"the formula is too large: the limits are {MAX_NODES} parts, "
                f"nested {2 * MAX_DEPTH} deep, with every `let` written out"
            )
        if node.kind == "name":
            return self._name(node.text, depth)
        if node.kind == "number":
            return _number(node)
        if node.kind == "call":
            self._check_call(node)
        term = self._build(node, *(self.read(child, depth + 1) for child in node.children))
        if max(_degrees(term)) > MAX_EXPONENT or any(map(_too_long, term.parts("add"))):
            raise _too_large(node)
        return term

    def _name(self, name: str, depth: int) -> Term:
        if name in self._unfolding:
            raise ValueError(f"{name!r} is defined in terms of itself")
        if name in self.let:
            self._unfolding.append(name)
            term = self.read(self.let[name], depth + 1)
            self._unfolding.pop()
            return term
        if name in self.names:
            return self.names[name]
        if name in FUNCTIONS:
            raise ValueError(f"{name!r} is not declared, and as a function needs {name}(...)")
        hint = "; write exp(1)" if name == "e" else _suggestion(name, [*self.names, *self.let])
        raise ValueError(f"undeclared name {shorten(name)}{hint}")

    def _check_call(self, node: Node) -> None:
        name, count = node.function, len(node.children)
        if name == "E" and not self.normals:
            raise ValueError(f"{shorten(node.text)} needs a variable declared as normal")
        declared = name in self.names or name in self.let
        # Beside a variable gamma, gamma(1 + x) is most likely a product that lacks its *.
        if name not in (*_CALLS, "diff", "E") or (declared and name == "gamma"):
            hint = "; write log" if name == "ln" else _suggestion(name, [*_CALLS, "diff"])
            hint = f"; write {name}*(...) for a product" if declared else hint
            raise ValueError(f"unknown function {shorten(name)}{hint}")
        least, most, words = {
            "min": (2, 20, "2 to 20 arguments"),
            "max": (2, 20, "2 to 20 arguments"),
            "owens_t": (2, 2, "two arguments"),
            "diff": (2, 3, "an expression, a variable and an optional order"),
        }.get(name, (1, 1, "one argument"))
        if not least <= count <= most:
            raise ValueError(f"{name} takes {words}, but {shorten(node.text)} gives {count}")

    def _build(self, node: Node, *arguments: Term) -> Term:
        operation = node.function or node.kind
        if operation in ("E", "diff"):
            operator = self._operator(node, *arguments)
            self.operators.append(operator)
            return operator
        if operation in ("max", "min"):
            return reduce(lambda x, y: call(operation, x, y), arguments)
        for need in requirements(operation, arguments, node.text, self.integers):
            if not need.options:
                cause = "divides by zero" if operation == "reciprocal" else "is not a real number"
                raise ValueError(f"the formula is undefined: {shorten(node.text)} {cause}")
            self.requirements.append(need)
        return combined(node, *arguments)

    def _operator(self, node: Node, inner: Term, *rest: Term) -> Term:
        if node.function == "E":
            return mean(inner, self.normals)
        along, order = rest[0], rest[1].value if rest[1:] else fmpq(1)
        if along.op != "variable" or along.data in self.integers:
            raise ValueError(f"the second argument of {shorten(node.text)} must be a real variable")
        if order is None or order.q > 1 or not 1 <= order <= 8:
            raise ValueError(f"the order in {shorten(node.text)} must be a whole number, 1 to 8")
        for _ in range(int(order.p)):
            inner = Term("diff", (inner,), along.data)
        return inner


def requirements(
    operation: str, arguments: Sequence[Term], text: str, integers: Collection[str]
) -> list[Clause]:
    """What an operation needs in order to be defined. One with no options can never be met."""
    first = arguments[0]
    needs: list[tuple[tuple[Sign, ...], str]] = []
    if operation == "reciprocal":
        needs = [((Sign(first, "!="),), f"it divides by {text}, which is 0")]
    elif operation == "power":
        if not is_whole(arguments[1], integers):
            needs.append(((Sign(first, ">="),), f"{text} is a real power of a negative number"))
        options = Sign(first, "!="), Sign(arguments[1], ">=")
        needs.append((options, f"{text} is a negative power of 0"))
    elif operation in FUNCTIONS and FUNCTIONS[operation].needs:
        failure = _FAILURES.get(operation, "is outside its domain")
        needs = [(domain(operation, *arguments), f"the argument of {text} {failure}")]
    return [
        Clause(tuple(sign for sign in options if sign.gap.value is None), failure)
        for options, failure in needs
        if not any(map(_plainly_holds, options))
    ]


def _plainly_holds(sign: Sign) -> bool:
    x = sign.gap.value
    return x is not None and sign_of(x) in ALLOWED[sign.relation]


def _suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    known = sorted(known)
    near = [name for name in known if name.lower() == word.lower()]
    near += difflib.get_close_matches(word, known, n=1, cutoff=0.75)
    if near:
        return f"; did you mean {near[0]!r}?"
    return f"; known: {', '.join(known)}" if known else ""


def _number(node: Node) -> Term:
    digits, _, exponent = node.text.lower().partition("e")
    if len(digits) > MAX_DIGITS or len(exponent) > 6 or abs(int(exponent or 0)) > MAX_DIGITS:
        raise _too_large(node)
    return number(fraction(Fraction(node.text)))


def _too_long(term: Term) -> bool:
    """Whether a coefficient has too many digits, or an exponent is too large."""
    powers = (factor.powered() for factor in term.parts("mul"))
    return any(
        abs(k) > MAX_EXPONENT
        or (base.op == "number" and (base.data.height_bits() - 1) * abs(k) > _MAX_BITS)
        for base, k in powers
    )


@lru_cache(maxsize=8192)
def _degrees(term: Term) -> tuple[int, int]:
    """Bounds on the degrees of its numerator and denominator, with each function as a variable."""
    base, k = term.powered()
    if not term.free:
        return 0, 0
    if k != 1:
        top, bottom = (int(abs(k).ceil()) * degree for degree in _degrees(base))
        return (top, bottom) if k > 0 else (bottom, top)
    if term.op in ("add", "mul"):
        tops, bottoms = zip(*map(_degrees, term.args), strict=True)
        if term.op == "mul":
            return sum(tops), sum(bottoms)
        return max(a - b for a, b in zip(tops, bottoms, strict=True)) + sum(bottoms), sum(bottoms)
    return 1, 0


def _too_large(node: Node) -> ValueError:
    return ValueError(
        f"{shorten(node.text)} is too large: the limits are {MAX_DIGITS} digits for a constant "
        f"and {MAX_EXPONENT} for a constant exponent or a degree"
    )
