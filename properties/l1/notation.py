"""What the claims on Theorems II.2, II.3 and IV.1 share: definitions, ranges and hypotheses."""

import math
from collections.abc import Iterator
from functools import partial

import hdverify as hv
from hdverify.properties.l1.paper import L1

LINE, UP, DOWN = ["-inf", "inf"], [0, "inf"], ["-inf", 0]

# Lemma III.11. The paper's c' is c_perp.
LOSS = {"L(c, c_perp)": "E[pos(1 - c*r*abs(G) - c_perp*r*H)]"}
EXCESS = "L(c, c_perp) - L(1, 0)"
NOTATION = (
    r"Here $c = \langle a, w \rangle$, $c_\perp$ is the paper's $c'$, and $L$ is the "
    r"$\mathbb{E} f_a(w)$ of Lemma III.11"
)
INTEGRAL = {"g(z)": "integral((1 - z*t)*exp(-t^2/2), t, 0, 1/z)"}
COSINE = {"rho": "c/sqrt(c^2 + c_perp^2)"}

# The hypotheses and the explicit error bound of Theorem II.3.
RANGES = {"c": LINE, "c_perp": UP, "r": UP, "eps": [0, 0.18]}
ADMISSIBLE = ["r > 0", "eps > 0", "r*(0.57 - pi*eps) > sqrt(2*pi)"]
BOUND = "2*exp(1/2)*(pi*eps + sqrt(2*pi)/r)"

# Theorem II.1, and the sample size and probability of Remarks II.4.3 and IV.2.1.
SIZES = {"d": [2, "inf"], "R": [1, "inf"], "k": [1, "inf"], "t": UP}
DEVIATION = "(8*sqrt(8*pi) + 18*r*R*sqrt(2*log(2*d)))/sqrt(m) + u"
CONFIDENCE = "1 - 8*(exp(-m*u^2/32) + exp(-m*u^2/(32*r^2*R^2)))"
SAMPLES = "4*(8*sqrt(8*pi) + (18 + t)*r*R*sqrt(2*log(2*d)))^2/eps^2"
PROBABILITY = "1 - 8*(exp(-t^2*r^2*R^2*log(2*d)/16) + exp(-t^2*log(2*d)/16))"
ENOUGH = {"m": f"k*{SAMPLES}", "u": "t*r*R*sqrt(2*log(2*d))/sqrt(m)"}

formula = partial(hv.formula, paper=L1, expect="proved")
on_the_loss = partial(formula, normal=["G", "H"], let=LOSS)

SETTINGS = {"d": hv.integers(1, 10**6), "R": hv.reals(0.5, 10), "r": hv.reals(0.05, 10**4)}
REMARK_SETTINGS = SETTINGS | {"eps": hv.reals(0.001, 0.6), "t": hv.reals(0.1, 10)}


def as_printed(
    bound: hv.SparseBound, *, error: float, samples: float, failure: float, admissible: bool
) -> Iterator[hv.Evidence]:
    """The library's bound against the paper's values, to 12 digits."""
    yield hv.equal(bound.error, error, "The error", error=1e-12 * error)
    yield hv.equal(bound.samples, samples, "The sample size", error=1e-12 * samples)
    yield hv.equal(bound.probability, 1 - failure, "The probability", error=1e-12)
    yield hv.exactly(bound.admissible == admissible, "It is admissible just where the paper's is.")


def remark_samples(d: int, R: float, r: float, eps: float, t: float) -> float:
    width = (18 + t) * r * R * math.sqrt(2 * math.log(2 * d))
    return 4 * eps**-2 * (8 * math.sqrt(8 * math.pi) + width) ** 2


def remark_failure(d: int, R: float, r: float, t: float) -> float:
    return 8 * ((2 * d) ** (-((t * r * R) ** 2) / 16) + (2 * d) ** (-(t**2) / 16))
