"""Definitions as text in the language of formulas, which becomes sympy only when it is read.

Named definitions have generated code, so a prediction reads none, and need not import sympy.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from hdverify.errors import require_text

Expression = Any  # of sympy

_DERIVABLE = {"exp", "log", "Abs", "sign", "erf", "erfc", "phi", "Q", "sigmoid", "softplus"}


class Formula:
    """A class attribute in the names of `symbols`, which reads as its expression."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __get__(self, *_: object) -> Expression:
        return _parsed(self._text)


class Formulas(Mapping[str, Expression]):
    """Named formulas in the names of `symbols`. Each value reads as its expression."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts

    def __getitem__(self, name: str) -> Expression:
        return _parsed(self._texts[name])

    def __contains__(self, name: object) -> bool:
        return name in self._texts

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)


def read(kind: str, text: str, named: Mapping[str, Expression], variable: str) -> Expression:
    """The definition that `text` names, or else spells as a formula in `variable`."""
    require_text(kind, text)
    if text in named:
        return named[text]
    try:
        return _parsed(text, variable)
    except ValueError as error:
        names = f"one of {', '.join(named)}, or " if named else ""
        raise ValueError(
            f"the {kind} {text!r:.80} must be {names}a formula in {variable}: {error}"
        ) from None


@lru_cache(maxsize=256)
def _parsed(text: str, variable: str | None = None) -> Expression:
    import sympy as sp

    from hdverify.models import symbols
    from hdverify.symbolic.conversion import parse_expression

    known = {name: x for name, x in vars(symbols).items() if isinstance(x, sp.Symbol)}
    definition = parse_expression(text, {variable: known[variable]} if variable else known)
    if other := {type(call).__name__ for call in definition.atoms(sp.Function)} - _DERIVABLE:
        raise ValueError(f"there is no numeric code for {min(other)}")
    return definition
