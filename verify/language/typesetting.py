"""A statement in LaTeX, as it was typed: sympy would reorder it, and turn x/x into 1."""

import re
from collections.abc import Mapping, Sequence

import sympy as sp

from hdverify.language.binders import BINDER_TABLE
from hdverify.language.functions import FUNCTIONS
from hdverify.language.laws import LAWS, read_law
from hdverify.language.ranges import Range, written
from hdverify.language.syntax import Node, read_expression, read_statement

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
    domain = [f"${_name(name)} \\in {_range(span)}$" for name, span in ranges.items()]
    meanings = [f"${_name(name)} = {_node(read_expression(text))}$" for name, text in let.items()]
    meanings += [f"${_name(name)} \\sim N(0, 1)$" for name in normal]
    meanings += [f"${_name(name)} \\sim {_law(text)}$" for name, text in (random or {}).items()]
    parts = [("for", domain), ("with", [f"${_chain(h)}$" for h in assume]), ("where", meanings)]
    clauses = [f"{word} {', '.join(items)}" for word, items in parts if items]
    return " ".join([f"${_chain(statement)}$", *clauses]) + "."


def _chain(text: str) -> str:
    links = read_statement(text)
    return _node(links[0][0]) + "".join(f" {_RELATIONS[r]} {_node(side)}" for _, r, side in links)


def _law(text: str) -> str:
    node = read_law(text)
    parameters = [_node(child) for child in node.children]
    if node.function == "normal":  # whose deviation is squared
        parameters[1] = _grouped(node.children[1], "sum", "product", "minus", "power")
    return LAWS[node.function].tex % tuple(parameters)


def _name(name: str) -> str:
    if name.startswith("_") or name.endswith("_") or "__" in name:
        return rf"\mathit{{{name.replace('_', '')}}}"
    return sp.latex(sp.Symbol(name))


def _range(span: Range) -> str:
    left = r"(-\infty" if span.low is None else f"[{_number(str(written(span.low)))}"
    right = r"\infty)" if span.high is None else f"{_number(str(written(span.high)))}]"
    return rf"{left}, {right}" + (r" \cap \mathbb{Z}" if span.whole else "")


def _number(text: str) -> str:
    digits, _, exponent = text.lower().partition("e")
    if not exponent:
        return digits
    return ("" if digits == "1" else rf"{digits} \cdot ") + f"10^{{{int(exponent)}}}"


def _grouped(node: Node, *kinds: str) -> str:
    return rf"\left({_node(node)}\right)" if node.kind in kinds else _node(node)


def _product(factors: Sequence[Node]) -> str:
    if len(factors) == 1:
        return _node(factors[0])
    text = _grouped(factors[0], "sum")
    for factor in factors[1:]:
        part = _grouped(factor, "sum", "minus")
        text += rf" \cdot {part}" if part[0] in "0123456789." else f" {part}"
    return text


def _node(node: Node) -> str:
    children = node.children
    match node.kind:
        case "number":
            return _number(node.text)
        case "name":
            return _name(node.text)
        case "minus":
            return "-" + _grouped(children[0], "sum", "minus")
        case "sum":
            terms = [_grouped(child, "sum") for child in children]
            return terms[0] + "".join(
                f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:]
            )
        case "product":
            top = _product([child for child in children if child.kind != "reciprocal"])
            bottom = [child.children[0] for child in children if child.kind == "reciprocal"]
            return rf"\frac{{{top}}}{{{_product(bottom)}}}" if bottom else top
        case "power":
            base = _grouped(children[0], "sum", "product", "minus", "power")
            if children[0].kind == "number" and "^" in base:
                base = rf"\left({base}\right)"
            return f"{base}^{{{_node(children[1])}}}"
        case "relation":
            signs = [f" {_RELATIONS[sign]} " for sign in node.function.split()]
            return "".join(map(str.__add__, ["", *signs], map(_node, children)))
        case "and" | "or":
            return rf" \text{{ {node.kind} }} ".join(_grouped(c, "and", "or") for c in children)
    if node.function in BINDER_TABLE:
        ends = (re.sub(r"^(-?)inf$", r"\1\\infty", _node(end)) for end in children[1:])
        fields = dict(zip("tab", ends, strict=False), f=_grouped(children[0], "sum"))
        return rf"\left({BINDER_TABLE[node.function].tex % fields}\right)"
    if node.function in ("E", "P"):
        inside = r" \mid ".join(map(_node, children))
        return rf"\mathbb{{{node.function}}}\left[{inside}\right]"
    if node.function == "diff":
        inner, variable, *order = map(_node, children)
        power = f"^{{{order[0]}}}" if order else ""
        return rf"\frac{{\partial{power}}}{{\partial {variable}{power}}}\left({inner}\right)"
    return FUNCTIONS[node.function].typeset(*map(_node, children))
