"""Expressions as straight-line programs, which run in any arithmetic.

An arithmetic is an object with one method for each operation: exact numbers and balls,
intervals, float arrays, complex balls.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import fmpq

from hdverify.language.integrands import KINKS, depends, switches
from hdverify.language.operators import E
from hdverify.language.special_functions import Q, owens_t, phi, sigmoid, softplus

_FOLDED = {sp.Add: "add", sp.Mul: "multiply", sp.Max: "maximum", sp.Min: "minimum"}
_FUNCTIONS = (sp.exp, sp.log, sp.erf, sp.erfc, sp.atan, sp.sign, Q, phi, sigmoid, softplus, owens_t)
_COSTS = {"owens_t": 300, "Q": 5, "erf": 4, "erfc": 4, "phi": 3, "number": 0}


class Program:
    """Computes `outputs` from the values of their free symbols, each shared part once.

    `cost` is its work in elementary operations, by which budgets are kept.
    """

    def __init__(self, outputs: Sequence[sp.Expr]) -> None:
        self.symbols = list(sp.ordered(set().union(*(output.free_symbols for output in outputs))))
        self._slots: dict[sp.Expr, int] = {s: index for index, s in enumerate(self.symbols)}
        self._steps: list[tuple[str, tuple[Any, ...], tuple[int, ...]]] = []
        self._outputs = [self._slot(output) for output in outputs]
        self.cost = 3 + sum(_COSTS.get(name, 1) for name, _, _ in self._steps)

    def run(self, arithmetic: Any, values: Mapping[sp.Symbol, Any]) -> list[Any]:
        slots = [values[symbol] for symbol in self.symbols]
        for name, data, arguments in self._steps:
            slots.append(getattr(arithmetic, name)(*data, *[slots[i] for i in arguments]))
        return [slots[index] for index in self._outputs]

    def _step(self, name: str, *arguments: int, data: tuple[Any, ...] = ()) -> int:
        self._steps.append((name, data, arguments))
        return len(self.symbols) + len(self._steps) - 1

    def _slot(self, node: sp.Expr) -> int:
        if node not in self._slots:
            self._slots[node] = self._compile(node)
        return self._slots[node]

    def _compile(self, node: sp.Expr) -> int:
        if node.is_Rational:
            return self._step("number", data=(fmpq(node.p, node.q),))
        if node is sp.pi:
            return self._step("pi")
        if node is sp.E:
            return self._step("exp", self._slot(sp.S.One))
        if isinstance(node, E):
            integral = Integral(node)
            return self._step("mean", *map(self._slot, integral.parameters), data=(integral,))
        if node.is_Pow and node.exp.is_Integer:
            return self._step("whole_power", self._slot(node.base), data=(int(node.exp),))
        if node.is_Pow and node.exp.is_Rational:
            return self._step("root", self._slot(node.base), data=(fmpq(node.exp.p, node.exp.q),))
        if node.is_Pow:
            return self._step("power", self._slot(node.base), self._slot(node.exp))
        if isinstance(node, sp.Abs):
            return self._step("absolute", self._slot(node.args[0]))
        if isinstance(node, sp.Heaviside):
            return self._slot((1 + sp.sign(node.args[0], evaluate=False)) / 2)
        if type(node) in _FOLDED:
            result, *others = map(self._slot, node.args)
            for other in others:
                result = self._step(_FOLDED[type(node)], result, other)
            return result
        if type(node) in _FUNCTIONS:
            return self._step(type(node).__name__, *map(self._slot, node.args))
        return self._step("unknown")  # such as the complex infinity of a point that is undefined


class Integral:
    """An expectation to be integrated numerically.

    `switches[k]` are where the integrand may kink or change quickly along normal k: the zeros of
    its functions' arguments. An inner expectation is a constant here, one of `inner`.
    """

    def __init__(self, mean: E) -> None:
        self.normals = mean.normals
        inner = {m: sp.Dummy(real=True) for m in sp.ordered(mean.integrand.atoms(E))}
        integrand = mean.integrand.xreplace(inner)
        self.symbols = list(sp.ordered(integrand.free_symbols - set(self.normals)))
        meaning = {name: m for m, name in inner.items()}
        self.parameters = [meaning.get(symbol, symbol) for symbol in self.symbols]
        self.integrand = Program([integrand])
        kinks = [s for kink in sp.ordered(integrand.atoms(*KINKS)) for s in switches(kink)]
        self.kinks = Program([kink for kink in kinks if depends(kink, self.normals)])
        arguments = {f.args[0] for f in integrand.atoms(sp.Function) if not isinstance(f, KINKS)}
        arguments |= {power.base for power in integrand.atoms(sp.Pow) if power.base.is_Add}
        turns = {_without_powers(switch) for switch in {*kinks, *arguments}}
        self.switches = [
            [Program([s]) for s in sp.ordered(turns) if depends(s, [g]) and s != g]
            for g in self.normals
        ]


def _without_powers(switch: sp.Expr) -> sp.Expr:
    """An expression that changes sign at the zeros of this one, as x does at those of 3 x^2."""
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(switch) if not factor.is_number]
    return sp.Mul(*(base if power.is_Integer else base**power for base, power in factors))


compiled: Callable[..., Program] = lru_cache(maxsize=2048)(lambda *outputs: Program(outputs))
