"""Which factors act on those after them."""

from hdverify.language.latex.binders import below_of, binder, binds
from hdverify.language.latex.calculus import derivative, integral, prox
from hdverify.language.latex.calls import function_call
from hdverify.language.latex.events import cases, chance, chi_square
from hdverify.language.latex.expressions import Expressions, Run
from hdverify.language.latex.parsing import Factor
from hdverify.language.latex.plain import Plain


class Operators(Expressions):
    def operator(self, factor: Factor, rest: Run, leading: bool) -> Plain | None:
        word = factor.head.value if factor.has("WORD") else ""
        if factor.has("NAME", "E", "P") and not self.is_value(factor.head.value):
            word = factor.head.value
        if factor.has("OPEN", "cases"):
            return cases(self, factor)
        if factor.has("PAIR", "/"):
            return derivative(self, factor, rest)
        if word in ("sum", "limit") or binds(factor):
            return binder(self, word, factor, rest, leading)
        if word == "integral":
            return integral(self, factor, rest)
        if word in ("E", "P", "Pr", "indicator"):
            return chance(self, word, factor, rest)
        if word == "prox":
            return prox(self, factor, rest)
        return chi_square(self, factor) or function_call(self, factor, rest)

    def operand(self, rest: Run) -> Plain:
        factors, value = list(rest), self.factor(rest)
        first, *reached = factors[: len(factors) - len(rest)]
        if reached[1:] and binds(first):
            self.require_end(first, reached[-1], [self.variable(below_of(first))])
        elif reached[1:] and first.head.value == "E":
            self.require_end(first, reached[-1], self.names.random)
        elif reached[1:] and first.has("PAIR"):  # a derivative
            self.require_end(first, reached[-1], [self.name(first.inside[1].run[1].head)])
        return value
