"""Special functions, the formula language and Gaussian calculus, all in sympy."""
