"""The laws of random variables, one record each.

A record's formulas are written in the language itself, in the parameters x and y.
"""

from dataclasses import dataclass
from typing import Literal

from hdverify.errors import unknown
from hdverify.language.syntax import Node, read_expression, shorten


@dataclass(frozen=True, kw_only=True)
class Law:
    """A discrete law has `atoms`, each a value and its probability.

    Any other is that of `shift + scale * Z`. By its `family`, Z is a standard normal, is uniform
    on (0, 1), or has a density in proportion to z^(shape - 1) exp(-z) on (0, inf).
    """

    name: str
    parameters: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    atoms: tuple[tuple[str, str], ...] = ()
    family: Literal["normal", "uniform", "gamma", ""] = ""
    shift: str = "0"
    scale: str = "1"
    shape: str = "1"
    tex: str

    def __str__(self) -> str:
        return self.name + (f"({', '.join(self.parameters)})" if self.parameters else "")


# fmt: off
_TABLE = [
    Law(name="normal", parameters=("m", "s"), needs=("y > 0",),
        family="normal", shift="x", scale="y", tex=r"N\left(%s, {%s}^{2}\right)"),
    Law(name="uniform", parameters=("a", "b"), needs=("x < y",),
        family="uniform", shift="x", scale="y - x", tex=r"\mathrm{Unif}\left(%s, %s\right)"),
    Law(name="chi2", parameters=("k",), needs=("x > 0",),
        family="gamma", scale="2", shape="x/2", tex=r"\chi^{2}_{%s}"),
    Law(name="exponential", parameters=("rate",), needs=("x > 0",),
        family="gamma", scale="1/x", tex=r"\mathrm{Exp}\left(%s\right)"),
    Law(name="bernoulli", parameters=("p",), needs=("x >= 0", "x <= 1"),
        atoms=(("0", "1 - x"), ("1", "x")), tex=r"\mathrm{Bernoulli}\left(%s\right)"),
    Law(name="rademacher", atoms=(("-1", "1/2"), ("1", "1/2")), tex=r"\mathrm{Rademacher}"),
]
# fmt: on
LAWS = {law.name: law for law in _TABLE}
DENSITIES = {"normal": "phi(x)", "uniform": "1", "gamma": "x^(y - 1)*exp(-x)/gamma(y)"}  # y: shape
SUPPORTS = {"normal": (None, None), "uniform": (0, 1), "gamma": (0, None)}


def read_law(text: str) -> Node:
    """A call of one of `LAWS`, with its parameters as children."""
    node = read_expression(text)
    if node.kind not in ("name", "call"):
        laws = ", ".join(map(str, _TABLE))
        raise ValueError(f"{shorten(text)} is not a law; known: {laws}")
    if (name := node.function or node.text) not in LAWS:
        raise unknown("law", name, LAWS)
    if len(node.children) != len(LAWS[name].parameters):
        raise ValueError(f"write {LAWS[name]}, not {shorten(text)}")
    return Node("call", node.text, node.children, name)
