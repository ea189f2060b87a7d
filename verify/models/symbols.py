"""The symbols of Deng, Kammoun and Thrampoulidis."""

import sympy as sp

# Independent standard normals, as in (13), and one more for what remains of G.
G, H, Z, R = sp.symbols("G H Z R", real=True)
Y = sp.Symbol("Y", real=True)  # the label, +1 or -1
V = sp.Symbol("V", real=True)  # the label times the feature along the signal, (14)
W = sp.Symbol("W", real=True)  # the label times the standardised index

t = sp.Symbol("t", real=True)
s = sp.Symbol("s", nonnegative=True)  # the strength of the signal in the features used
r = sp.Symbol("r", positive=True)  # the strength of the whole signal
kappa, zeta, gamma = sp.symbols("kappa zeta gamma", positive=True)

mu, rho = sp.symbols("mu rho", real=True)
alpha, lam, q = sp.symbols("alpha lambda q", positive=True)
ridge = sp.Symbol("delta", nonnegative=True)
