"""The derived formulas as committed code and Markdown."""
