"""The one search for counterexamples, behind both Python claims and formulas."""
