"""The paper, and the settings that its claims and figures share."""

from collections.abc import Iterator
from typing import Any

import hdverify as hv

PAPER = hv.Paper(
    key="dd",
    title="A Model of Double Descent for High-dimensional Binary Linear Classification",
    authors="Deng, Kammoun and Thrampoulidis",
    summary="Propositions 3.1 to 3.3 agree with simulation, once a misprinted sign in Proposition "
    "3.3 is corrected, for the logistic model and for the Gaussian mixture (gm in the tables). "
    "Their curves show the double descent. Figure 6 does not show that more data can hurt: it "
    "changes the distribution along with $n$, and with that held fixed more data helped in every "
    "case checked. Two steps of the proofs, (117) and (151), are false as written, but no check "
    "contradicts what they are used to show. The other faults are misprints and missing "
    "hypotheses, one of which is that Proposition 3.1 needs $s$ to be continuous.",
    not_checked={
        "Theorems A.1 and A.2, and Corollary A.1": "They concern all convex-concave problems and "
        "events that occur infinitely often, which no finite computation reaches. The comparisons "
        r"(25) and (26) that they build on are checked. We do not count the $2\zeta$ of (52c) as a "
        r"fault, since that line may choose a smaller $\zeta$ than (38c) does.",
        "Almost sure convergence": "A simulation sees one $n$ at a time, and so cannot tell it "
        "from convergence in probability. The limits themselves are checked. (136) is written in "
        "probability, although Proposition 3.2 is almost sure. We do not count that as a fault, "
        "since Corollary A.1 and Lemma G.3, from which it is drawn, are both almost sure.",
        "The other lines of the proofs": "Only the steps that a claim names were checked. Slips "
        "of notation alone, such as $S$ for $Y$ in Appendix E, are not listed.",
        "The plots": "We had the text and the captions, but not the pictures. A remark on a figure "
        "is checked on curves that we compute from its caption's parameters.",
        "That the iteration needs the form (18)": "The paper does not say how it iterates (17). "
        "That an iteration on (18) converges is checked.",
    },
)

Findings = Iterator[hv.Evidence]
REAL, NONNEGATIVE = ["-inf", "inf"], [0, "inf"]  # ranges in a formula
MODELS = hv.choices("logistic", "gm")
NAMES = {"logistic": "logistic model", "gm": "Gaussian mixture"}
ERROR = 1e-8  # bounds the relative error of a prediction
QUADRATURE = 1e-11  # bounds that of a mean over V
FAR = 1e30  # a q that stands for infinity


def build(model: str, r: float, zeta: float | None = None, gamma: float | None = None) -> hv.Model:
    rule = hv.Linear(zeta) if zeta else hv.Polynomial(gamma) if gamma else hv.AllFeatures()
    return {"logistic": hv.Logistic, "gm": hv.GaussianMixture}[model](r, features=rule)


def law(model: str, r: float, share: float) -> hv.MarginLaw:
    """The law of V, (14), when the features hold this share of r^2."""
    return hv.MarginLaw(build(model, r), r * share**0.5)


def g(model: hv.Model, kappa: float) -> float:
    """The threshold function (15)."""
    return hv.threshold_function(hv.MarginLaw(model, hv.signal(model, kappa)))


CAPTIONS: dict[int, list[dict[str, Any]]] = {
    2: [{"model": "logistic", "r": r, "zeta": 3} for r in (2, 5, 10)],
    3: [{"model": "logistic", "r": 10, "gamma": gamma} for gamma in (1, 2, 5)],
    4: [{"model": "gm", "r": r, "zeta": 3} for r in (1, 2, 10**0.5)],
    5: [{"model": "gm", "r": 1, "gamma": gamma} for gamma in (1, 2, 5)],
}

# Four settings of those figures, all with s < r, at which the library is held to the paper's text.
SAMPLED = [CAPTIONS[2][0], CAPTIONS[3][1], CAPTIONS[4][1], CAPTIONS[5][2]]
BELOW = [{**setting, "kappa": 0.15} for setting in SAMPLED]
ABOVE = [{**setting, "kappa": 1.5} for setting in SAMPLED]
