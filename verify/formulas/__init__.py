"""Claims that are one formula: read from text, then proved, refuted or searched."""

from hdverify.formulas.claims import decide, formula
from hdverify.formulas.files import load_toml
from hdverify.formulas.options import derive_formula, from_options

__all__ = ["decide", "derive_formula", "formula", "from_options", "load_toml"]
