"""The sympy symbols in which the models are defined and their equations derived.

G, H, Z, R, N: independent standard normals.
Y, V, W: the label, and its products with the feature along the signal and with the index.
t, T: the argument of a loss or a link, and its value when the weights and intercept are 0.
r, s, kappa, zeta, gamma, offset, noise: the parameters of a model.
mu, alpha, rho, q, lam, b: the limits of a fit, of which b is the intercept.
ridge, lasso: the penalties, which print as delta and tau.
v, theta, xi, u: one coordinate's variance, signal, noise and weight.
A, sigma, M, h: the curvature, noise, drive and field of the fixed point.
"""

import sympy as sp

# Independent standard normals, as in (13); one for what remains of G; and a regression's noise.
G, H, Z, R, N = sp.symbols("G H Z R N", real=True)
Y = sp.Symbol("Y", real=True)  # the label, +1 or -1
V = sp.Symbol("V", real=True)  # the label times the feature along the signal, (14)
W = sp.Symbol("W", real=True)  # the label times the standardised index
T = sp.Symbol("T", real=True)  # the argument of the loss when the weights and intercept are 0

t = sp.Symbol("t", real=True)
s = sp.Symbol("s", nonnegative=True)  # the strength of the signal in the features used
r = sp.Symbol("r", positive=True)  # the strength of the whole signal
kappa, zeta, gamma = sp.symbols("kappa zeta gamma", positive=True)
offset = sp.Symbol("o", real=True)
noise = sp.Symbol("epsilon", nonnegative=True)

mu, rho = sp.symbols("mu rho", real=True)
alpha, lam, q = sp.symbols("alpha lambda q", positive=True)
b = sp.Symbol("b", real=True)  # the intercept
ridge, lasso = sp.symbols("delta tau", nonnegative=True)

# One coordinate: its variance, and in white coordinates its signal, its noise and its weight.
v = sp.Symbol("v", positive=True)
theta, xi, u = sp.symbols("theta xi u", real=True)
# What the samples do to it: the curvature A, and the field h = M theta + sigma xi.
A, sigma = sp.symbols("A sigma", positive=True)
M, h = sp.symbols("M h", real=True)
