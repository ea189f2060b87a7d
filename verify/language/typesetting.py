"""A statement in LaTeX, as it was typed: sympy would reorder it, and turn x/x into 1."""

import re
from collections.abc import Mapping, Sequence

import sympy as sp
from sympy.core.alphabets import greeks

from hdverify.language.binders import BINDER_TABLE
from hdverify.language.functions import FUNCTIONS, TEX_KNOWS
from hdverify.language.laws import LAWS, read_law
from hdverify.language.ranges import Range, written
from hdverify.language.syntax import EVENTS, Node, read_expression, read_statement, signature
from hdverify.language.wholes import SHAPES, read_whole

_OPEN_ENDED = ("log", "diff")
_SHORT = {"lam": "lambda", "eps": r"\varepsilon", "perp": r"\perp", "star": r"\star"}
_LOOSE = (r"\mathrm", r"\mathbb{E}", r"\frac", *(rf"\{name}" for name in TEX_KNOWS))
_RELATIONS = {"==": "=", "!=": r"\ne", "<=": r"\le", ">=": r"\ge", "<": r"\lt", ">": r"\gt"}


def typeset(
    statement: str,
    ranges: Mapping[str, Range],
    normal: Sequence[str],
    assume: Sequence[str],
    let: Mapping[str, str],
    random: Mapping[str, str] | None = None,
) -> str:
    """A sentence with the statement and its domain, with LaTeX between dollar signs."""
    ranges, assume = _opened(ranges, assume)
    domain = [f"${symbol(name)} \\in {_range(span)}$" for name, span in ranges.items()]
    meanings = [f"${chain(f'{head} == {text}')}$" for head, text in let.items()]
    meanings += [f"${symbol(name)} \\sim N(0, 1)$" for name in normal]
    meanings += [f"${symbol(name)} \\sim {_law(text)}$" for name, text in (random or {}).items()]
    parts = [("for", domain), ("with", [f"${chain(h)}$" for h in assume]), ("where", meanings)]
    clauses = [f"{word} {', '.join(items)}" for word, items in parts if items]
    whole = _whole(statement, [signature(head)[0] for head in let])
    return " ".join([whole or f"${chain(statement)}$", *clauses]) + "."


def _opened(
    ranges: Mapping[str, Range], assume: Sequence[str]
) -> tuple[dict[str, Range], list[str]]:
    """A hypothesis such as x > 0, which only excludes an end of a range, is shown in the range."""
    ranges, others = dict(ranges), []
    for hypothesis in assume:
        name, sign, end = [*hypothesis.split(maxsplit=2), "", ""][:3]
        span = ranges.get(name)
        if span and sign == ">" and span.low is not None and end == str(written(span.low)):
            ranges[name] = span.above(span.low, strict=True)
        elif span and sign == "<" and span.high is not None and end == str(written(span.high)):
            ranges[name] = span.below(span.high, strict=True)
        else:
            others.append(hypothesis)
    return ranges, others


def _whole(text: str, declared: Sequence[str]) -> str:
    if not (node := read_whole(text, declared)):
        return ""
    return SHAPES[node.function].words % dict(zip("fxab", map(_end, node.children), strict=False))


def chain(text: str) -> str:
    tex, last = "", None
    for left, relation, right in read_statement(text):
        tex += "" if left is last else r" \quad \text{and} \quad " * bool(tex) + _end(left)
        tex, last = f"{tex} {_RELATIONS[relation]} {_end(right)}", right
    return tex


def _law(text: str) -> str:
    node = read_law(text)
    parameters = [_node(child) for child in node.children]
    if node.function == "normal":  # whose deviation is squared
        parameters[1] = _grouped(node.children[1], "sum", "product", "minus", "power")
    return LAWS[node.function].tex % tuple(parameters)


def _end(node: Node) -> str:
    return re.sub(r"^(-?)inf$", r"\1\\infty", _node(node))


def symbol(name: str) -> str:
    if name.startswith("_") or name.endswith("_") or "__" in name:
        return rf"\mathit{{{name.replace('_', '')}}}"
    return sp.latex(sp.Symbol("_".join(_SHORT.get(part, part) for part in name.split("_"))))


def is_symbol(name: str) -> bool:
    """Whether a name stands for one letter, perhaps with an index, and is not a word."""
    found = re.fullmatch(r"([A-Za-z]+)\d*(_[A-Za-z0-9]+)?", name)
    letter = _SHORT.get(found[1], found[1]).removeprefix("\\var") if found else "none"
    return len(letter) == 1 or letter.lower() in greeks


def expression(text: str) -> str:
    return _end(read_expression(text))


def _range(span: Range) -> str:
    left = r"(-\infty" if span.low is None else f"[{_number(str(written(span.low)))}"
    right = r"\infty)" if span.high is None else f"{_number(str(written(span.high)))}]"
    left = f"({left[1:]}" if span.open_low else left
    right = f"{right[:-1]})" if span.open_high else right
    return rf"{left}, {right}" + (r" \cap \mathbb{Z}" if span.whole else "")


def _number(text: str) -> str:
    digits, _, exponent = text.lower().partition("e")
    if not exponent:
        return digits
    return ("" if digits == "1" else rf"{digits} \cdot ") + f"10^{{{int(exponent)}}}"


def _grouped(node: Node, *kinds: str) -> str:
    tex = _node(node)
    negative = "minus" in kinds and tex.startswith("-")  # as a product may be
    return rf"\left({tex}\right)" if negative or node.kind in kinds else tex


def _product(factors: Sequence[Node]) -> str:
    if len(factors) == 1:
        return _node(factors[0])
    text, factor_before = _grouped(factors[0], "sum"), factors[0]
    for factor in factors[1:]:
        part = _grouped(factor, "sum", "minus")
        # Side by side, a(b) may be a function's value, and 2 1/2 a mixed number.
        apart = part.startswith((*"0123456789.", r"\frac")) or (
            part.startswith(r"\left(") and factor.kind != "sum"
        )
        text += rf" \cdot {part}" if apart or factor_before.function in _OPEN_ENDED else f" {part}"
        factor_before = factor
    return text


def _cases(children: Sequence[Node]) -> str:
    parts = list(map(_node, children))
    if parts[1:] == ["1", "0"]:
        return rf"\mathbf{{1}}\lbrace {parts[0]} \rbrace"
    pairs = zip(parts[::2], parts[1::2], strict=False)
    rows = [rf"{value} & \text{{if }} {event}" for event, value in pairs]
    rows += [rf"{parts[-1]} & \text{{otherwise}}"] * (len(parts) % 2)
    return r"\begin{cases} " + r" \cr ".join(rows) + r" \end{cases}"


def _node(node: Node) -> str:
    children = node.children
    match node.kind:
        case "number":
            return _number(node.text)
        case "name":
            return symbol(node.text)
        case "minus":
            return "-" + _grouped(children[0], "sum", "minus")
        case "sum":
            terms = [_grouped(child, "sum") for child in children]
            return terms[0] + "".join(
                f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:]
            )
        case "product":
            above = [child for child in children if child.kind != "reciprocal"]
            half = above[0].text == "1" and children[1].kind == "reciprocal"  # 1/2*x is x/2
            top = _product(above[half:] or above)
            bottom = [child.children[0] for child in children if child.kind == "reciprocal"]
            return rf"\frac{{{top}}}{{{_product(bottom)}}}" if bottom else top
        case "power":
            base = _grouped(children[0], "sum", "product", "minus", "power")
            # A power after the bracket of log or E may be read as one of their argument.
            loose = base.startswith(_LOOSE)
            if (children[0].kind == "number" and "^" in base) or (loose and children[0].function):
                base = rf"\left({base}\right)"
            return f"{base}^{{{_node(children[1])}}}"
        case "relation":
            signs = [f" {_RELATIONS[sign]} " for sign in node.function.split()]
            return "".join(map(str.__add__, ["", *signs], map(_node, children)))
        case "and" | "or":
            return rf" \text{{ {node.kind} }} ".join(_grouped(c, "and", "or") for c in children)
    if node.function in BINDER_TABLE:
        ends = (_end(end) for end in children[1:])
        fields = dict(zip("tab", ends, strict=False), f=_grouped(children[0], "sum"))
        return rf"\left({BINDER_TABLE[node.function].tex % fields}\right)"
    if node.function in ("E", "P"):
        inside = r" \mid ".join(map(_node, children))
        return rf"\mathbb{{{node.function}}}\left[{inside}\right]"
    if node.function == "cases" and children[0].kind in EVENTS:
        return _cases(children)
    if node.function == "diff":
        inner, variable, *order = map(_node, children)
        power = f"^{{{order[0]}}}" if order else ""
        return rf"\frac{{\partial{power}}}{{\partial {variable}{power}}}\left({inner}\right)"
    if node.function not in FUNCTIONS:  # then `let` defines it
        return rf"{symbol(node.function)}\left({', '.join(map(_node, children))}\right)"
    return FUNCTIONS[node.function].typeset(*map(_node, children))
