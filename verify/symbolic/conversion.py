"""Between terms and sympy's expressions.

sympy takes the sign of a constant from two digits that may both be wrong, and rewrites by it. So
it is never left to pick a branch, and a verdict rests on it only with such constants hidden.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq

from hdverify.arithmetic.programs import compiled
from hdverify.arithmetic.scalars import Scalars
from hdverify.arithmetic.signs import Signs
from hdverify.language import terms
from hdverify.language.binders import BINDER_TABLE
from hdverify.language.chance import TRUTHS
from hdverify.language.functions import FUNCTIONS, Function, fraction
from hdverify.language.needs import requirements
from hdverify.language.reading import Reader
from hdverify.language.sizes import MAX_EXPONENT
from hdverify.language.statements import Clause, Sign, kinks
from hdverify.language.syntax import read_expression
from hdverify.language.terms import Term, call, derivative, number, rewritten, substituted
from hdverify.symbolic import special_functions
from hdverify.symbolic.operators import Average, E, sign
from hdverify.timeouts import time_limit

SECONDS = 10  # of processor time, for sympy to build an expression

_SIMPLER = (sp.gamma, sp.sin, sp.cos, sp.exp, sp.log)  # in which sympy defines beta, sec, asinh...


def _class(function: Function) -> Any:
    """Ours, or else sympy's, or else one that is made from the record."""
    for module in (special_functions, sp):
        if found := getattr(module, function.sympy or function.name, None):
            return found

    def fdiff(self: sp.Function, argindex: int = 1) -> sp.Expr:
        if not (slope := function.slopes[argindex - 1]):
            raise sp.core.function.ArgumentIndexError(self, argindex)
        names = "x", "y"
        term = terms.written(slope, *map(terms.variable, names))
        return shown(term, dict(zip(names, self.args, strict=False)))

    def latex(self: sp.Function, printer: Any, exp: str | None = None) -> str:
        tex = function.typeset(*map(printer._print, self.args))
        return tex if exp is None else f"{tex}^{{{exp}}}"

    methods: dict[str, Any] = {"fdiff": fdiff, "_latex": latex, "definition": lambda self: self}
    methods |= {"eval": classmethod(lambda *_: None), "_taylor": sp.Function._eval_nseries}
    methods["nargs"] = function.arity
    return type(sp.Function)(function.name, (special_functions.SpecialFunction,), methods)


_CLASSES = {name: _class(function) for name, function in FUNCTIONS.items()}
_NAMES = {f: name for name, f in _CLASSES.items()} | {sign: "sign"}


class Unsupported(ValueError):
    """An expression holds something that the language lacks."""


def to_sympy(term: Term, names: Callable[[Term], sp.Expr | None]) -> sp.Expr:
    """`names` gives the symbol of each variable, and of any other part that is to be hidden."""

    @cache
    def convert(part: Term) -> sp.Expr:
        if (name := names(part)) is not None:
            return name
        if part.op == "number":
            return sp.Rational(int(part.data.p), int(part.data.q))
        args = list(map(convert, part.args))
        match part.op:
            case "pi":
                return sp.pi
            case "add" | "mul" | "pow":
                return {"add": sp.Add, "mul": sp.Mul, "pow": sp.Pow}[part.op](*args)
            case "mean":
                return E(*args, *(convert(terms.variable(normal)) for normal in part.data))
            case "average":
                return Average(args[0])
            case "law":
                return sp.Tuple()
            case "infinity":
                return part.data * sp.oo
            case op if part.bound:  # only for show: sympy knows nothing of it
                return sp.Function(op)(args[0], sp.Symbol(*part.bound, real=True), *args[1:])
            case "abs" if not args[0].is_real:  # sympy's Abs would allow for a complex argument
                return sp.Max(args[0], -args[0])
            case "sign" if args[0].has(sp.Function):
                return sign(*args)
            case "exp" if any(abs(k) > 10_000 for k in args[0].atoms(sp.Rational)):
                return sp.exp(*args, evaluate=not args[0].has(sp.log))  # or it works out 9^(10^9)
            case op if op in FUNCTIONS and any(x.is_Rational and abs(x) > 1000 for x in args):
                return _CLASSES[op](*args, evaluate=FUNCTIONS[op].cost < 10)  # or (10^9)!
            case "diff":
                raise Unsupported(f"the derivative of {args[0]} is not known")
        return _CLASSES[part.op](*args)

    return convert(term)


def shown(term: Term, symbols: Mapping[str, sp.Expr] | None = None) -> sp.Expr:
    """The whole term, with these symbols, and real ones for its other variables."""
    for kink in kinks(term):
        if not kink.switch.free and (signs := Signs({}).of(kink.switch)) in ({1}, {-1}):
            branch = kink.above if 1 in signs else kink.below
            return shown(substituted(term, {kink.term: branch}), symbols)

    def name(part: Term) -> sp.Expr | None:
        if part.op != "variable":
            return None
        return (symbols or {}).get(part.data, sp.Symbol(part.data, real=True))

    return to_sympy(term, name)


def refuse_binders(reader: Reader) -> None:
    """For those who need a formula in sympy."""
    for op in (operator.op for operator in reader.operators if operator.op in BINDER_TABLE):
        raise Unsupported(f"{op}(...) can stand only in a statement that is checked")


def parse_expression(text: str, symbols: Mapping[str, sp.Expr]) -> sp.Expr:
    """The expression that `text` spells, with its derivatives worked out."""
    reader = Reader(symbols)
    term = reader.read(read_expression(text))
    refuse_binders(reader)
    term = rewritten(term, lambda t: derivative(t.args[0], t.data) if t.op == "diff" else t)
    for part in (part for part in term.walk() if part.op == "exp"):
        constant = terms.add(*(t for t in part.args[0].parts("add") if not t.free))
        if not abs(compiled(constant).run(Scalars(), {})[0]) <= MAX_EXPONENT:
            raise ValueError(f"an exponent is too large: the limit is {MAX_EXPONENT}")
    try:
        with time_limit(SECONDS):
            return shown(term, symbols)
    except TimeoutError:
        raise ValueError(f"the formula is too intricate to be read in {SECONDS} s") from None


class Converter:
    """Builds terms from expressions, and gathers their `requirements`, innermost first.

    `meanings` holds the term of any symbol or other part. Other symbols go by their names. A
    float stands for its decimal. Without `integers`, no requirements are gathered.
    """

    def __init__(self, meanings: Mapping[sp.Expr, Term], integers: list[str] | None = None) -> None:
        self._done, self._integers = dict(meanings), integers
        self.requirements: list[Clause] = []

    def term(self, expression: sp.Expr) -> Term:
        if expression not in self._done:
            self._done[expression] = self._convert(expression)
        return self._done[expression]

    def _convert(self, e: sp.Expr) -> Term:
        if e.is_Rational or e.is_Float:
            return number(fmpq(e.p, e.q) if e.is_Rational else decimal(e))
        if e.is_Symbol:
            return terms.variable(e.name)
        if e in (sp.pi, sp.E):
            return terms.PI if e is sp.pi else call("exp", terms.ONE)
        if e is sp.EulerGamma:
            return -call("digamma", terms.ONE)
        if e.is_Add or e.is_Mul:
            return (terms.add if e.is_Add else terms.mul)(*map(self.term, e.args))
        if e.is_Pow:
            base, exponent = map(self.term, e.args)
            inverse = e.exp.is_Integer and e.exp < 0
            self._require(
                "reciprocal" if inverse else "power", e.base if inverse else e, base, exponent
            )
            return base**exponent
        if isinstance(e, E):
            return terms.mean(self.term(e.integrand), tuple(self.term(g).data for g in e.normals))
        if isinstance(e, sp.Derivative) and all(k.is_Integer for _, k in e.variable_count):
            along = (self.term(x).data for x in e.variables)
            return reduce(lambda f, x: Term("diff", (f,), x), along, self.term(e.expr))
        if isinstance(e, sp.Heaviside):
            step = "(1 + sign(x))/2 + (y - 1/2)*(1 - sign(x)^2)"
            return terms.written(step, *map(self.term, e.args))
        if isinstance(e, sp.Piecewise) and e.args[-1].cond == sp.true:
            (value, condition), *rest = e.args
            first = self._truth(condition)
            return first * self.term(value) + (-first + 1) * self.term(sp.Piecewise(*rest))
        if name := _NAMES.get(type(e)):
            args = list(map(self.term, e.args))
            self._require(name, e, *args)
            return reduce(lambda x, y: call(name, x, y), args) if args[1:] else call(name, *args)
        spellings = [e.rewrite(target, deep=False) for target in _SIMPLER if e.is_Function]
        if usable := [other for other in spellings if not other.has(type(e), sp.I, sp.Piecewise)]:
            return self.term(min(usable, key=sp.count_ops))
        raise Unsupported(f"{str(e)[:80]} cannot be evaluated rigorously")

    def _truth(self, condition: sp.Basic) -> Term:
        """1 where it holds, and 0 elsewhere."""
        if isinstance(condition, sp.And | sp.Or):
            name = "min" if isinstance(condition, sp.And) else "max"
            return reduce(lambda x, y: call(name, x, y), map(self._truth, condition.args))
        gap, relation = self.sign(condition)
        return terms.written(TRUTHS[relation], gap)

    def sign(self, relation: sp.Basic) -> Sign:
        if not isinstance(relation, sp.Rel):
            raise Unsupported(f"{relation} is not a comparison")
        return Sign.between(self.term(relation.lhs), relation.rel_op, self.term(relation.rhs))

    def _require(self, operation: str, e: sp.Expr, *args: Term) -> None:
        if self._integers is not None and requirements(operation, args, "", self._integers):
            self.requirements += requirements(operation, args, str(e)[:80], self._integers)


@lru_cache(maxsize=256)
def from_sympy(expression: sp.Expr) -> Term:
    return Converter({}).term(sp.sympify(expression, strict=True))


def decimal(x: sp.Float) -> fmpq:
    """The number that was typed, if one was."""
    return fraction(Fraction(str(x)))


def digits(constant: sp.Expr, bits: int) -> sp.Float | None:
    """The constant to this many correct bits, or None if they cannot be had."""
    exact = {x: number(fmpq((r := sp.Rational(x)).p, r.q)) for x in constant.atoms(sp.Float)}
    try:
        program = compiled(Converter(exact).term(constant))
    except Unsupported:
        rounded = constant.func(*(argument.evalf(bits) for argument in constant.args))
        return digits(rounded, bits) if all(x.is_Number for x in rounded.args) else None
    for extra in (30, 300, 3000, 30_000):
        with ctx.workprec(bits + extra):
            ball = arb(program.run(Scalars(), {})[0])
        if ball.is_finite() and ball.rel_accuracy_bits() >= bits:
            return sp.Float(tuple(map(int, ball.mid().man_exp())), precision=bits)
    return None
