"""LaTeX to the plain syntax. Nothing is run, and what has two readings is refused.

documents -> tokens, macros -> symbols -> layout -> grammar.lark -> expressions, operators
"""
