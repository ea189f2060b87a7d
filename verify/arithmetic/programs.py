"""Terms as straight-line programs, which run in any arithmetic.

An arithmetic is an object with the methods `number`, `add`, `multiply`, `power`, `rational_power`,
`call`, `mean` and `unknown`: fractions and balls, intervals, complex balls, or arrays of floats.
A binder is a method of its own name, which takes a `Binding` and the values of its variables. In
an arithmetic without that method, the binder is unknown.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from hdverify.language.functions import FUNCTIONS
from hdverify.language.statements import kinks
from hdverify.language.terms import (
    INFINITY,
    Term,
    call,
    derivative,
    mul,
    substituted,
    variable,
    written,
)


class Program:
    """Computes `outputs` from the values of their `variables`, each shared part once.

    `cost` is its work in elementary operations, by which budgets are kept.
    """

    def __init__(self, outputs: Sequence[Term]) -> None:
        self.variables = sorted(set().union(*(output.free for output in outputs)))
        self._slots = {variable(name): index for index, name in enumerate(self.variables)}
        self._steps: list[tuple[str, tuple[Any, ...], tuple[int, ...]]] = []
        self.cost = 3
        self._outputs = [self._slot(output) for output in outputs]

    def run(self, arithmetic: Any, values: Mapping[str, Any]) -> list[Any]:
        slots = [values[name] for name in self.variables]
        for name, data, arguments in self._steps:
            if method := getattr(arithmetic, name, None):
                slots.append(method(*data, *[slots[i] for i in arguments]))
            else:
                slots.append(arithmetic.unknown())
        return [slots[index] for index in self._outputs]

    def _step(self, name: str, *arguments: int, data: Any = None, cost: int = 1) -> int:
        self._steps.append((name, () if data is None else (data,), arguments))
        self.cost += cost
        return len(self.variables) + len(self._steps) - 1

    def _slot(self, term: Term) -> int:
        if term not in self._slots:
            self._slots[term] = self._compile(term)
        return self._slots[term]

    def _compile(self, term: Term) -> int:
        match term.op:
            case "number":
                return self._step("number", data=term.data, cost=0)
            case "add" | "mul":
                result, *others = map(self._slot, term.args)
                for other in others:
                    result = self._step("add" if term.op == "add" else "multiply", result, other)
                return result
            case "pow" if term.args[1].op == "number":
                return self._step(
                    "rational_power", self._slot(term.args[0]), data=term.args[1].data
                )
            case "pow":
                return self._step("power", *map(self._slot, term.args))
            case "mean":
                integral = Integral(term)
                return self._step("mean", *map(self._slot, integral.parameters), data=integral)
            case "diff" | "infinity" | "average":
                return self._step("unknown")
            case op if term.bound:
                binding = Binding(term)
                slots = (self._slot(variable(name)) for name in binding.variables)
                runs = 20 if op in ("minimum", "maximum", "prox") else 1
                return self._step(op, *slots, data=binding, cost=runs * binding.body.cost)
        function = FUNCTIONS[term.op]
        return self._step("call", *map(self._slot, term.args), data=function, cost=function.cost)


class Binding:
    """A binder other than a mean: the `name` that it binds in `body`, and its free `variables`."""

    def __init__(self, term: Term) -> None:
        self.term, (self.name,), self.variables = term, term.bound, sorted(term.free)
        self.body = Program(term.args[:1])
        self._ends = [None if end.op == "infinity" else Program([end]) for end in term.args[1:]]

    def at(self, arithmetic: Any, parameters: Sequence[Any]) -> tuple[dict[str, Any], list[Any]]:
        """The values of its variables by name, and of its other arguments. None is infinite."""
        values = dict(zip(self.variables, parameters, strict=True))
        return values, [end and end.run(arithmetic, values)[0] for end in self._ends]

    @cached_property
    def optimality(self) -> Term:
        """Of a prox: what changes sign there, in two more variables for its arguments."""
        slope = variable("the step") * derivative(self.term.args[0], self.name)
        return slope + variable(self.name) - variable("the point")


class Integral:
    """An expectation to be integrated numerically.

    `switches[k]` are where the integrand may kink or change quickly along normal k: the zeros of
    its functions' arguments. An inner expectation is a constant here, one of `parameters`.
    """

    def __init__(self, mean: Term) -> None:
        self.normals: tuple[str, ...] = mean.data
        inner = [part for part in mean.args[0].walk(into_binders=False) if part.op == "mean"]
        meaning = {f"mean {number}": part for number, part in enumerate(inner)}
        integrand = substituted(mean.args[0], {m: variable(name) for name, m in meaning.items()})
        self.variables = sorted(integrand.free - set(self.normals))
        self.parameters = [meaning.get(name, variable(name)) for name in self.variables]
        self.integrand = Program([integrand])
        corners = [k.switch for k in kinks(integrand) if not k.switch.free.isdisjoint(self.normals)]
        self.kinks = Program(corners)
        turns = set(corners)
        for part in integrand.walk():
            smooth = part.op in FUNCTIONS and part.args and not FUNCTIONS[part.op].branches
            if smooth or (part.op == "pow" and part.args[0].op == "add"):
                turns.add(part.args[0])
        turns = set(map(_without_powers, turns))
        self.switches = [
            [Program([s]) for s in sorted(turns) if g in s.free and s is not variable(g)]
            for g in self.normals
        ]
        self._weighted = integrand * call("phi", variable(self.normals[0]))

    @cached_property
    def on_the_line(self) -> Binding:
        """The integral along its first normal."""
        ends = INFINITY[-1], INFINITY[1]
        return Binding(Term("integral", (self._weighted, *ends), self.normals[:1]))


def _without_powers(switch: Term) -> Term:
    """A term that changes sign at the zeros of this one, as x does at those of 3 x^2."""
    factors = [factor.powered() for factor in switch.parts("mul") if factor.free]
    return mul(*(base if k.q == 1 else base**k for base, k in factors))


compiled: Callable[..., Program] = lru_cache(maxsize=4096)(lambda *outputs: Program(outputs))


@cache
def of_formula(text: str) -> Program:
    """The program of one of our own formulas, in the arguments x and y."""
    return compiled(written(text, variable("x"), variable("y")))
