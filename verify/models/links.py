"""Links: the probability of the label +1, as a function of the index t."""

from hdverify.models.formulas import Formulas

LINKS = Formulas({"logistic": "sigmoid(t)", "probit": "Phi(t)", "sign": "(1 + sign(t)) / 2"})
