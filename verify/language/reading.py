"""From the syntax of a formula to a term. A formula is parsed, and never run as Python."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce

from flint import fmpq

from hdverify.language.binders import BINDER_TABLE
from hdverify.language.cases import read_cases
from hdverify.language.chance import Chance
from hdverify.language.functions import FUNCTIONS
from hdverify.language.hints import CALLS, function_hint, suggestion
from hdverify.language.needs import plainly_holds, requirements
from hdverify.language.sizes import MAX_EXPONENT, degrees, too_large, too_long, typed_number
from hdverify.language.statements import Clause, Scope, Sign, is_whole
from hdverify.language.syntax import EVENTS, MAX_DEPTH, Node, shorten, signature
from hdverify.language.terms import INFINITY, PI, Term, call, combined, unused, variable, written

MAX_NODES = 5000  # once the names given by `let` are written out


class Undeclared(ValueError):
    """A name that is neither declared nor bound."""


class Reader:
    """Builds terms from syntax, and gathers their `requirements`, innermost first.

    It also keeps every binder and derivative in `operators`, even one that then cancels. What
    the body of a binder needs and holds goes into a `Scope` among the requirements.
    """

    def __init__(
        self,
        names: Iterable[str],
        *,
        integers: Collection[str] = (),
        normals: Sequence[str] = (),
        random: Mapping[str, Node] | None = None,
        let: Mapping[str, Node] | None = None,
    ) -> None:
        self.chance = Chance(self, normals, random or {})
        self.names = {"pi": PI} | {name: variable(name) for name in (*names, *self.chance.names)}
        self.integers, self.let = [*integers, *self.chance.discrete], let or {}
        self._functions = {signature(head)[0]: head for head in self.let if "(" in head}
        self.requirements: list[Clause] = []
        self.operators: list[Term] = []
        self._unfolding: list[str] = []
        self._bound: list[tuple[str, Term, int]] = []  # as typed, its variable, the `let` depth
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
            return typed_number(node)
        if node.kind == "call" and node.function in self._functions:
            return self._own_call(node, depth + 1)
        if node.kind == "call" and node.function in BINDER_TABLE:
            return self._binder(node, depth + 1)
        if node.function == "cases":
            term, needs = read_cases(node, lambda child: self.read(child, depth + 1))
            for need in needs:
                self.chance.require(need, node)
            return term
        if node.kind in EVENTS:
            raise ValueError(f"{shorten(node.text)} is an event: it can stand in P[...] or after |")
        if node.function == "E" or (node.function == "P" and not self._is_product(node)):
            return self.chance.read(node, depth + 1)
        if node.kind == "call":
            self._check_call(node)
        term = self._build(node, *(self.read(child, depth + 1) for child in node.children))
        if max(degrees(term)) > MAX_EXPONENT or any(map(too_long, term.parts("add"))):
            raise too_large(node)
        return term

    def sides(self, left: Node, relation: str, right: Node) -> tuple[Term, Term]:
        """Those of a relation. That f tends to inf is read as that atan(f) tends to pi/2."""
        word = right.children[0] if right.kind == "minus" else right
        infinite = word.text == "inf" and (end := self.end(right, 0)).op == "infinity"
        if infinite and relation == "==" and left.function in {"limit"} - self._functions.keys():
            return self._binder(left, 1, bounded=True), end.data * PI / 2
        return self.read(left), self.read(right)

    def _name(self, name: str, depth: int) -> Term:
        for typed, bound, lets in reversed(self._bound):
            if typed != name:
                continue
            if lets < len(self._unfolding) and (name in self.names or name in self.let):
                raise ValueError(
                    f"in {self._unfolding[-1]!r}, {name!r} could be the declared name or the "
                    "bound one: rename the bound variable"
                )
            return bound
        if name in self._unfolding:
            raise ValueError(f"{name!r} is defined in terms of itself")
        if name in self.let:
            return self.unfold(name, self.let[name], depth)
        if name in self.names:
            self.chance.unaveraged |= {name} & {*self.chance.names}
            return self.names[name]
        if name in FUNCTIONS or name in self._functions:
            raise ValueError(f"{name!r} is not declared, and as a function needs {name}(...)")
        hint = "; write exp(1)" if name == "e" else suggestion(name, [*self.names, *self.let])
        hint = (
            "; it can stand only as an end of a binder, or after limit(...) =="
            if name == "inf"
            else hint
        )
        raise Undeclared(f"undeclared name {shorten(name)}{hint}")

    def _is_product(self, node: Node) -> bool:
        """Whether P(...) is more likely a product with a declared P that lacks its *."""
        return ("P" in self.names or "P" in self.let) and node.children[0].kind not in EVENTS

    def unfold(self, name: str, node: Node, depth: int) -> Term:
        """A part of the definition of a name."""
        self._unfolding.append(name)
        term = self.read(node, depth + 1)
        self._unfolding.pop()
        return term

    def _own_call(self, node: Node, depth: int) -> Term:
        """A function that `let` defines. Its body sees no variable that is bound outside."""
        head, outer = self._functions[node.function], self._bound
        name, *parameters = signature(head)
        if len(node.children) != len(parameters):
            raise ValueError(f"{shorten(node.text)} does not fit its definition, {head}")
        values = [self.read(child, depth) for child in node.children]
        if head in self._unfolding:
            raise ValueError(f"{name!r} is defined in terms of itself")
        self._bound = [("", bound, lets) for _, bound, lets in outer]
        lets = len(self._unfolding) + 1
        self._bound += [(x, value, lets) for x, value in zip(parameters, values, strict=True)]
        term = self.unfold(head, self.let[head], depth)
        self._bound = outer
        return term

    def _binder(self, node: Node, depth: int, *, bounded: bool = False) -> Term:
        """Its variable hides a declared name in the body, and then takes a prime."""
        record, text = BINDER_TABLE[node.function], shorten(node.text)
        if record.name in self.names or record.name in self.let:
            raise ValueError(
                f"{record.name!r} is declared: write {record.name}*(...) for a product"
            )
        if len(node.children) != 2 + len(record.arguments) or node.children[1].kind != "name":
            wanted = ", ".join(("an expression", "a variable", *record.arguments[:-1]))
            raise ValueError(f"{text}: {record.name} takes {wanted} and {record.arguments[-1]}")
        body, along, *rest = node.children
        ends = [self.end(child, depth) for child in rest]
        self._check_ends(node, ends)
        name = unused(along.text, {*self.names, *(bound.data for _, bound, _ in self._bound)})
        outer = self.requirements, self.operators, self.integers
        self.requirements, self.operators = [], []
        self.integers = [*self.integers, name] if record.region == "whole" else self.integers
        self._bound.append((along.text, variable(name), len(self._unfolding)))
        inner = call("atan", self.read(body, depth)) if bounded else self.read(body, depth)
        self._bound.pop()
        side = -1 if ends[1:] and (ends[0] is INFINITY[1] or ends[1] is INFINITY[-1]) else 1
        binder = Term(record.name, (inner, *ends[::side]), (name,))
        needs, operators = tuple(self.requirements), tuple(self.operators)
        self.requirements, self.operators, self.integers = outer
        absent = f"{node.text} {record.absent}"
        self.requirements.append(Scope((), absent, binder=binder, needs=needs, operators=operators))
        self.operators.append(binder)
        return side * binder

    def end(self, node: Node, depth: int) -> Term:
        side, word = (-1, node.children[0]) if node.kind == "minus" else (1, node)
        taken = {*self.names, *self.let, *(typed for typed, _, _ in self._bound)}
        infinite = word.kind == "name" and word.text == "inf" and "inf" not in taken
        return INFINITY[side] if infinite else self.read(node, depth)

    def _check_ends(self, node: Node, ends: Sequence[Term]) -> None:
        record, text = BINDER_TABLE[node.function], shorten(node.text)
        finite = [end for end in ends if end.op != "infinity"]
        if record.region == "whole" and not all(is_whole(end, self.integers) for end in finite):
            raise ValueError(
                f"the ends of {text} must be whole: declare them as integer, or use floor"
            )
        if len(finite) == len(ends) and record.needs:
            gap, relation, _ = record.needs.rsplit(" ", 2)
            need = Sign(written(gap, *ends), relation)
            failure = "has its ends out of order" if relation == ">=" else "needs a positive step"
            if need.gap.value is None:
                self.requirements.append(Clause((need,), f"{node.text} {failure}"))
            elif not plainly_holds(need):
                raise ValueError(f"{text} {failure}")
        elif len(finite) < len(ends) == 2:
            if record.region == "line":
                raise ValueError(f"the point and the step of {text} must be finite")
            backward = ends[0] is INFINITY[1] or ends[1] is INFINITY[-1]
            if ends[0] is ends[1] or (backward and record.region != "open"):
                raise ValueError(f"{text} has its ends out of order")

    def _check_call(self, node: Node) -> None:
        name, count = node.function, len(node.children)
        declared = name in self.names or name in self.let
        # Beside a variable gamma, gamma(1 + x) is most likely a product that lacks its *.
        if declared and (name == "gamma" or name not in (*CALLS, "diff")):
            other = ", or rename the variable to call the function" if name in CALLS else ""
            raise ValueError(f"{name!r} is a variable; write {name}*(...) for a product{other}")
        if name not in (*CALLS, "diff"):
            raise ValueError(f"unknown function {shorten(name)}{function_hint(name)}")
        if name == "diff":
            least, most, words = 2, 3, "an expression, a variable and an optional order"
        elif FUNCTIONS[name].variadic:
            least, most, words = 2, 20, "2 to 20 arguments"
        else:
            least = most = FUNCTIONS[name].arity
            words = "one argument" if least == 1 else "two arguments"
        if not least <= count <= most:
            raise ValueError(f"{name} takes {words}, but {shorten(node.text)} gives {count}")

    def _build(self, node: Node, *arguments: Term) -> Term:
        operation = node.function or node.kind
        if operation == "diff":
            if any("(" in head for head in self._unfolding):  # an argument may hold its variable
                raise ValueError(f"{shorten(node.text)} cannot stand in a function's definition")
            operator = self._operator(node, *arguments)
            self.operators.append(operator)
            return operator
        if operation in FUNCTIONS and FUNCTIONS[operation].variadic:
            return reduce(lambda x, y: call(operation, x, y), arguments)
        for need in requirements(operation, arguments, node.text, self.integers):
            if not need.options:
                cause = "divides by zero" if operation == "reciprocal" else "is not a real number"
                raise ValueError(f"the formula is undefined: {shorten(node.text)} {cause}")
            self.requirements.append(need)
        return combined(node, *arguments)

    def _operator(self, node: Node, inner: Term, *rest: Term) -> Term:
        along, order = rest[0], rest[1].value if rest[1:] else fmpq(1)
        if along.op != "variable" or along.data in self.integers:
            raise ValueError(f"the second argument of {shorten(node.text)} must be a real variable")
        if order is None or order.q > 1 or not 1 <= order <= 8:
            raise ValueError(f"the order in {shorten(node.text)} must be a whole number, 1 to 8")
        for _ in range(int(order.p)):
            inner = Term("diff", (inner,), along.data)
        return inner
