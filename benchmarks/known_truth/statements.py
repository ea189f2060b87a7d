"""A statement of known truth, and the file in which a user would write it."""

import ast
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random

TINY = ["1e-6", "1e-9", "1e-12", "1e-15", "1e-20", "1e-40", "1e-100"]
LARGE = ["0.5", "0.1", "0.01", "0.001"]
# A false Python claim is searched as by default. A true one would spend all of that budget, so
# nine in ten get fewer examples.
FEW_EXAMPLES = 12

_EVIDENCE = {"==": "equal", "<=": "at_most", "<": "less", ">=": "at_least", ">": "greater"}
_COLUMNS = {"numpy": 0, "math": 1, "sympy": 2, "sympy, floats": 2}
_CALLS = {
    **{name: (f"np.{name}(@)", f"math.{name}(@)", f"sp.{name}(@)") for name in (
        "exp", "log", "sqrt", "sin", "cos", "tanh", "cosh")},
    "atan": ("np.arctan(@)", "math.atan(@)", "sp.atan(@)"),
    "abs": ("np.abs(@)", "abs(@)", "sp.Abs(@)"),
    "min": ("np.minimum(@)", "min(@)", "sp.Min(@)"),
    "max": ("np.maximum(@)", "max(@)", "sp.Max(@)"),
    "pos": ("np.maximum(@, 0)", "max(@, 0)", "hv.calculus.pos(@)"),
    "neg": ("np.minimum(@, 0)", "min(@, 0)", "hv.calculus.neg(@)"),
    "erf": ("special.erf(@)", "math.erf(@)", "sp.erf(@)"),
    "Phi": ("special.ndtr(@)", "(1 + math.erf((@) / math.sqrt(2))) / 2", "hv.calculus.Phi(@)"),
    "Q": ("1 - special.ndtr(@)", "math.erfc((@) / math.sqrt(2)) / 2", "hv.calculus.Q(@)"),
    "phi": (
        "np.exp(-(@)**2 / 2) / np.sqrt(2 * np.pi)",
        "math.exp(-(@)**2 / 2) / math.sqrt(2 * math.pi)",
        "hv.calculus.phi(@)",
    ),
    "sigmoid": ("special.expit(@)", "1 / (1 + math.exp(-(@)))", "hv.calculus.sigmoid(@)"),
    "softplus": ("np.logaddexp(0, @)", "math.log1p(math.exp(@))", "sp.log(1 + sp.exp(@))"),
    "diff": (None, None, "sp.diff(@)"),
}  # fmt: skip
_IMPORTS = {
    "math.": "import math",
    "np.": "import numpy as np",
    "sp.": "import sympy as sp",
    **{f"{name}.": f"from scipy import {name}" for name in ("integrate", "special", "stats")},
    "hv.": "import hdverify as hv",
}


@dataclass(frozen=True)
class Case:
    """The source of a file that defines `claim`, and the truth of that claim.

    `error` is how far a false claim's right side is from a true one, or 0 if only equality fails.
    Like a sensitivity, it is relative to the right side as stated.
    """

    source: str
    true: bool
    error: float


@dataclass(frozen=True)
class Statement:
    """A relation in the language of formulas. The ends of a range are numbers or their text."""

    left: str
    relation: str
    right: str
    true: bool
    error: float = 0.0
    where: dict[str, tuple] = field(default_factory=dict)
    assume: tuple[str, ...] = ()
    integer: tuple[str, ...] = ()
    normal: tuple[str, ...] = ()
    random: dict[str, str] = field(default_factory=dict)


def decimal(rng: Random, low: float, high: float, places: int = 2) -> Decimal:
    unit = 10**places
    return Decimal(rng.randint(round(low * unit), round(high * unit))) / unit


def amount(rng: Random) -> str:
    return rng.choice(rng.choice([LARGE, TINY]))


def relative(shift: float) -> float:
    """The error of a number that is 1 + `shift` times the truth."""
    return abs(shift) / (1 + shift)


def equation(rng: Random, left: str, right: str, **domain) -> Statement:
    """Two equal sides that are not zero everywhere: as they are, or with one scaled."""
    if rng.random() < 0.5:
        return Statement(left, "==", right, True, **domain)
    size, sign = amount(rng), rng.choice("+-")
    scaled = f"({right})*(1 {sign} {size})"
    return Statement(left, "==", scaled, False, relative(float(sign + size)), **domain)


def bound(
    rng: Random, left: str, side: str, sharp: str, *, attained: bool = True, **domain
) -> Statement:
    """A bound near `sharp`, the positive infimum (side ">") or supremum (side "<") of `left`."""
    strict, shift = rng.random() < 0.3, rng.choice(["loose", "loose", "none", "tight", "tight"])
    relation = side if strict else f"{side}="
    if shift == "none":
        return Statement(left, relation, sharp, not (strict and attained), **domain)
    size, sign = amount(rng), "+" if (shift == "loose") == (side == "<") else "-"
    right = f"({sharp})*(1 {sign} {size})"
    return Statement(
        left, relation, right, shift == "loose", relative(float(sign + size)), **domain
    )


def module(body: str) -> str:
    imports = [line for prefix, line in _IMPORTS.items() if prefix in body]
    return "\n".join(imports) + f"\n\n{body}\n"


def written(rng: Random, statement: Statement, form: str) -> Case:
    if form == "formula":
        body = _formula(statement)
    else:
        body = _sympy(statement, form) if "sympy" in form else _python(rng, statement, form)
    return Case(module(body), statement.true, statement.error)


def _ends(ends: tuple) -> str:
    return ", ".join(str(end).replace("inf", "math.inf") for end in ends)


def _formula(s: Statement) -> str:
    ranges = ", ".join(f"{name!r}: ({_ends(ends)})" for name, ends in s.where.items())
    lists = {"assume": s.assume, "integer": s.integer, "normal": s.normal}
    fields = "".join(f", {key}={list(value)}" for key, value in lists.items() if value)
    fields += f", random={s.random}" if s.random else ""
    text = f"{s.left} {s.relation} {s.right}"
    return f"claim = hv.formula('generated', {text!r}, where={{{ranges}}}{fields})"


def _python(rng: Random, s: Statement, form: str) -> str:
    domains = (
        f"{name!r}: hv.{'integers' if name in s.integer else 'reals'}({_ends(ends)})"
        for name, ends in s.where.items()
    )
    fields = f", over={{{', '.join(domains)}}}" if s.where else ""
    if s.assume:
        fields += f", assume=lambda {', '.join(s.where)}: {_code(' and '.join(s.assume), form)}"
    if s.where and s.true and rng.random() < 0.9:
        fields += f", examples={FEW_EXAMPLES}"
    return (
        f"@hv.claim('generated', ''{fields})\ndef claim({', '.join(['run', *s.where])}):\n"
        f"    return hv.{_EVIDENCE[s.relation]}({_code(s.left, form)}, {_code(s.right, form)})"
    )


def _sympy(s: Statement, form: str) -> str:
    """A symbol has no range, so the ends become hypotheses."""
    conditions = [*s.assume]
    for name, (low, high) in s.where.items():
        conditions += [end for end in (f"{name} >= {low}", f"{name} <= {high}") if "inf" not in end]
    symbols = "".join(f"{x} = sp.Symbol({x!r}, real=True)\n" for x in (*s.where, *s.normal))
    assume = f", assume={_code('[' + ', '.join(conditions) + ']', 'sympy')}" if conditions else ""
    sides = ", ".join(_code(side, form, s.normal) for side in (s.left, s.right))
    return (
        f"{symbols}\n@hv.claim('generated', '')\ndef claim(run):\n"
        f"    return hv.identical({sides}{assume})"
    )


def _code(text: str, form: str, normal: tuple[str, ...] = ()) -> str:
    return ast.unparse(_Translation(form, normal).visit(_parsed(text.replace("^", "**"))))


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


class _Translation(ast.NodeTransformer):
    def __init__(self, form: str, normal: tuple[str, ...]) -> None:
        self.form, self.normal, self.column = form, normal, _COLUMNS[form]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if ast.unparse(node.func) not in _CALLS:
            return self.generic_visit(node)
        arguments = ", ".join(ast.unparse(self.visit(argument)) for argument in node.args)
        return _parsed(_CALLS[node.func.id][self.column].replace("@", arguments))

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if ast.unparse(node.value) != "E":
            return self.generic_visit(node)
        integrand = ast.unparse(self.visit(node.slice))
        return _parsed(f"hv.calculus.E({integrand}, {', '.join(self.normal)})")

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return _parsed(("np.pi", "math.pi", "sp.pi")[self.column]) if node.id == "pi" else node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        exact = self.form == "sympy" and isinstance(node.value, float)
        return _parsed(f"sp.Rational('{node.value!r}')") if exact else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        whole = not any(isinstance(part, ast.Name) for part in ast.walk(node))
        if "sympy" in self.form and whole:  # 1/3 would be a float
            node.left = _parsed(f"sp.S({ast.unparse(node.left)})")
        return node
