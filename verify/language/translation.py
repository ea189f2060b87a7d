"""From the formula language to sympy. A formula is parsed, and never run as Python.

sympy simplifies as it builds, so that x/x becomes 1 and sqrt(x)^2 becomes x. The translator
therefore notes what each operation requires of its arguments before sympy sees it.
"""

import difflib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp

from hdverify.language import special_functions as functions
from hdverify.language.operators import E, Slope, real_derivative, work_out_slopes
from hdverify.language.syntax import MAX_DEPTH, Node, read_expression, shorten
from hdverify.timeouts import time_limit

MAX_DIGITS = 1000  # of any constant, before or after the point
MAX_EXPONENT = 10_000  # also of a degree: no time limit can interrupt FLINT's factorisation
MAX_NODES = 5000  # once the names given by `let` are written out
SECONDS = 10  # of processor time, for sympy to build the expressions

FUNCTIONS: dict[str, Callable[..., sp.Expr]] = {
    "exp": sp.exp,
    "log": sp.log,
    "sqrt": sp.sqrt,
    "abs": sp.Abs,
    "sign": sp.sign,
    "min": sp.Min,
    "max": sp.Max,
    "pos": functions.pos,
    "neg": functions.neg,
    "erf": sp.erf,
    "erfc": sp.erfc,
    "phi": functions.phi,
    "Phi": functions.Phi,
    "Q": functions.Q,
    "sigmoid": functions.sigmoid,
    "softplus": functions.softplus,
}


@dataclass(frozen=True)
class Requirement:
    """An operation is defined where at least one of `options`, each compared with 0, holds."""

    options: tuple[tuple[sp.Expr, str], ...]
    failure: str


def parse_expression(text: str, names: Mapping[str, sp.Expr]) -> sp.Expr:
    """The expression that `text` spells, in which each of `names` stands for its value."""
    with reading():
        expression = Translator(names).translate(read_expression(text))
        return work_out_slopes(expression, _derivative)


@contextmanager
def reading() -> Iterator[None]:
    """Refuse a formula that sympy takes too long to build."""
    try:
        with time_limit(SECONDS):
            yield
    except TimeoutError:
        raise ValueError(f"the formula is too intricate to be read in {SECONDS} s") from None


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    known = sorted(known)
    near = [name for name in known if name.lower() == word.lower()]
    near += difflib.get_close_matches(word, known, n=1)
    if near:
        return f"; did you mean {near[0]!r}?"
    return f"; known: {', '.join(known)}" if known else ""


class Translator:
    """Builds sympy expressions from trees, and gathers their `requirements`, innermost first.

    It also keeps every expectation and derivative in `operators`, even one that then cancels.
    """

    def __init__(
        self,
        names: Mapping[str, sp.Expr],
        *,
        normals: Sequence[sp.Symbol] = (),
        let: Mapping[str, Node] | None = None,
    ) -> None:
        self.names = {"pi": sp.pi, **names}
        self.normals = normals
        self.let = let or {}
        self.requirements: list[Requirement] = []
        self.operators: list[sp.Expr] = []
        self._unfolding: list[str] = []
        self._nodes = 0

    def translate(self, node: Node, depth: int = 0) -> sp.Expr:
        self._nodes += 1
        if self._nodes > MAX_NODES or depth > 2 * MAX_DEPTH:
            raise ValueError(
                f"the formula is too large: the limits are {MAX_NODES} parts, "
                f"nested {2 * MAX_DEPTH} deep, with every `let` written out"
            )
        if node.kind == "name":
            return self._name(node.text, depth)
        if node.kind == "call":
            self._check_call(node)
        value = self._build(node, [self.translate(child, depth + 1) for child in node.children])
        if max(_degrees(value)) > MAX_EXPONENT:
            raise _too_large(node)
        if value.has(*functions.UNDEFINED) or value.is_extended_real is False:
            cause = "divides by zero" if node.kind == "reciprocal" else "is not a real number"
            raise ValueError(f"the formula is undefined: {shorten(node.text)} {cause}")
        if any(_digits(number) > MAX_DIGITS for number in value.atoms(sp.Rational)):
            raise _too_large(node)
        return value

    def _name(self, name: str, depth: int) -> sp.Expr:
        if name in self._unfolding:
            raise ValueError(f"{name!r} is defined in terms of itself")
        if name in self.let:
            self._unfolding.append(name)
            value = self.translate(self.let[name], depth + 1)
            self._unfolding.pop()
            return value
        if name in self.names:
            return self.names[name]
        if name in FUNCTIONS:
            raise ValueError(f"{name!r} is a function: write {name}(...)")
        hint = "; write exp(1)" if name == "e" else suggestion(name, [*self.names, *self.let])
        raise ValueError(f"undeclared name {shorten(name)}{hint}")

    def _check_call(self, node: Node) -> None:
        name, count = node.function, len(node.children)
        if name == "E" and not self.normals:
            raise ValueError(f"{shorten(node.text)} needs a variable declared as normal")
        if name not in (*FUNCTIONS, "diff", "E"):
            hint = "; write log" if name == "ln" else suggestion(name, [*FUNCTIONS, "diff"])
            if name in self.names or name in self.let:
                hint = f"; write {name}*(...) for a product"
            raise ValueError(f"unknown function {shorten(name)}{hint}")
        least, most, words = {
            "min": (2, 20, "2 to 20 arguments"),
            "max": (2, 20, "2 to 20 arguments"),
            "diff": (2, 3, "an expression, a variable and an optional order"),
        }.get(name, (1, 1, "one argument"))
        if not least <= count <= most:
            raise ValueError(f"{name} takes {words}, but {shorten(node.text)} gives {count}")

    def _require(self, failure: str, *options: tuple[sp.Expr, str]) -> None:
        self.requirements.append(Requirement(options, failure))

    def _build(self, node: Node, arguments: list[sp.Expr]) -> sp.Expr:
        match node.kind:
            case "number":
                return _number(node)
            case "sum":
                return sp.Add(*arguments)
            case "product":
                return sp.Mul(*arguments)
            case "minus":
                return -arguments[0]
            case "reciprocal":
                self._require(f"it divides by {node.text}, which is 0", (arguments[0], "!="))
                return 1 / arguments[0]
            case "power":
                return self._power(node, *arguments)
        return self._call(node, arguments)

    def _power(self, node: Node, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        _check_power(node, base, exponent)
        if not exponent.is_integer:
            self._require(f"{node.text} is a real power of a negative number", (base, ">="))
        self._require(f"{node.text} is a negative power of 0", (base, "!="), (exponent, ">="))
        return base**exponent

    def _call(self, node: Node, arguments: list[sp.Expr]) -> sp.Expr:
        name, first = node.function, arguments[0]
        if name in ("E", "diff"):
            operator = E(first, *self.normals) if name == "E" else _slope(node, *arguments)
            self.operators.append(operator)
            return operator
        if name == "abs" and not first.is_real:  # sympy's Abs would allow for a complex argument
            return sp.Max(first, -first)
        if name == "log":
            self._require(f"the argument of {node.text} is not positive", (first, ">"))
        elif name == "sqrt":
            self._require(f"the argument of {node.text} is negative", (first, ">="))
        elif name == "exp":
            if first.is_number and abs(first.evalf(5)) > MAX_EXPONENT:
                raise _too_large(node)
            for term in sp.Add.make_args(first):  # sympy turns exp(k log(b)) into b^k
                for logarithm in term.atoms(sp.log):
                    _check_power(node, logarithm.args[0], term.coeff(logarithm))
        return FUNCTIONS[name](*arguments)


def _slope(node: Node, inner: sp.Expr, variable: sp.Expr, order: sp.Expr = sp.S.One) -> sp.Expr:
    if not variable.is_Symbol or variable.is_integer:
        raise ValueError(f"the second argument of {shorten(node.text)} must be a real variable")
    if not (order.is_Integer and 1 <= order <= 8):
        raise ValueError(f"the order in {shorten(node.text)} must be a whole number from 1 to 8")
    return Slope(inner, variable, order)


def _derivative(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """With jumps written by `sign`, which the formula language has."""
    slope = real_derivative(expression, variable)
    return slope.replace(sp.Heaviside, lambda x, *_: (1 + sp.sign(x)) / 2)


def _number(node: Node) -> sp.Rational:
    digits, _, exponent = node.text.lower().partition("e")
    if len(digits) > MAX_DIGITS or len(exponent) > 6 or abs(int(exponent or 0)) > MAX_DIGITS:
        raise _too_large(node)
    return sp.Rational(*Fraction(node.text).as_integer_ratio())


def _digits(number: sp.Rational) -> float:
    return 0.301 * (max(abs(number.p), number.q).bit_length() - 1)


def _degrees(expression: sp.Expr) -> tuple[int, int]:
    """Bounds on the degrees of its numerator and denominator, with each function as a variable."""
    if expression.is_number:
        return 0, 0
    if expression.is_Pow and expression.exp.is_Rational:
        top, bottom = (math.ceil(abs(expression.exp)) * k for k in _degrees(expression.base))
        return (top, bottom) if expression.exp > 0 else (bottom, top)
    if expression.is_Add or expression.is_Mul:
        tops, bottoms = zip(*map(_degrees, expression.args), strict=True)
        if expression.is_Mul:
            return sum(tops), sum(bottoms)
        return max(a - b for a, b in zip(tops, bottoms, strict=True)) + sum(bottoms), sum(bottoms)
    return 1, 0


def _check_power(node: Node, base: sp.Expr, exponent: sp.Expr) -> None:
    """Refuse a power that is too large, before sympy computes it."""
    if not exponent.is_number or base == 0:
        return
    size = abs(exponent.evalf(5))
    constant = base.as_independent(*base.free_symbols, as_Add=False)[0]
    digits = [_digits(number) for number in constant.atoms(sp.Rational)]
    if constant.is_number:
        digits.append(abs(sp.log(abs(constant.evalf(5)))) / 2.31)
    if size > MAX_EXPONENT or size * max(digits, default=0) > MAX_DIGITS:
        raise _too_large(node)


def _too_large(node: Node) -> ValueError:
    return ValueError(
        f"{shorten(node.text)} is too large: the limits are {MAX_DIGITS} digits for a constant "
        f"and {MAX_EXPONENT} for a constant exponent or a degree"
    )
