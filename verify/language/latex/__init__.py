"""LaTeX to the plain syntax. Nothing is run, and what has two readings is refused.

documents, macros -> lexer -> layout -> parsing -> expressions, operators -> translation
"""
