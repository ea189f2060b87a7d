"""Claims that are one formula: read from text, then proved, refuted or searched."""

from hdverify.claims.formulas.command_line import derive_formula, from_options
from hdverify.claims.formulas.definition import decide, formula
from hdverify.claims.formulas.toml_files import load_tex, load_toml

__all__ = ["decide", "derive_formula", "formula", "from_options", "load_tex", "load_toml"]
