"""Formulas in sympy, for the models and the calculus. Nothing here decides a verdict."""
