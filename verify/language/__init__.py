"""The formula language: its grammar, its functions, and their forms in sympy and LaTeX."""
