"""A new loss, from its formula to a plot: `python new_loss.py` writes new_loss.png."""

import numpy as np
from matplotlib.figure import Figure

import hdverify as hv

LOSS = "sqrt(1 + t^2) - t"  # convex, with a heavy tail
RIDGE = 0.01
model = hv.Logistic(r=10, features=hv.Polynomial(gamma=2))

theory = hv.predict(model, np.linspace(0.02, 2, 50), loss=LOSS, ridge=RIDGE)
fits = hv.simulate(model, [0.1, 0.3, 0.6, 1, 2], n=200, trials=50, loss=LOSS, ridge=RIDGE)

figure = Figure()
axes = figure.subplots()
axes.plot(theory.kappa, theory.risk, label="theory")
hv.plots.error_bars(axes, fits.kappa, fits.risk, label="simulation")
axes.set(xlabel="p/n", ylabel="risk", title=LOSS)
axes.legend()
figure.savefig("new_loss.png")
