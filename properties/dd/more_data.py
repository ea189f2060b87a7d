"""Section 4.3 and Figure 6: the effect of the number of samples."""

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import ERROR, PAPER, Findings, build
from hdverify.properties.dd.risk_curves import ZETAS

SIZES = np.arange(1, 21) / 20  # p/d


def falls_with_n(models: list[hv.Model]) -> Findings:
    """The models are those for n = d/3, 2d/3 and d."""
    few, more, most = (
        hv.predict(m, SIZES * zeta).risk for m, zeta in zip(models, ZETAS, strict=True)
    )
    yield hv.less(more, few, "The risk at $n = 2d/3$, and at $d/3$", error=ERROR)
    yield hv.less(most, more, "The risk at $n = d$, and at $2d/3$", error=ERROR)


@hv.claim(
    "dd/more-data-linear",
    "In the setting of Figure 6, under the linear rule, a larger $n$ lowers the predicted risk at "
    "every size. Checked at $p/d$ = 0.05, 0.1, and so on to 1.",
    paper=PAPER,
    source="Section 4.3 and Figure 6",
)
def more_data_linear(run: hv.Run) -> Findings:
    return falls_with_n([build("logistic", 5, zeta=zeta) for zeta in ZETAS])


@hv.claim(
    "dd/more-data-polynomial",
    "In the setting of Figure 6, under the polynomial rule at $p = 0.4d$, the predicted risk is "
    "lowest for $n = d/3$ and highest for $n = d$.",
    paper=PAPER,
    source="Section 4.3 and Figure 6",
    fault="does not follow",
    note="Our curves are in the order that the paper reports. From that order it infers that more "
    "training examples may hurt. But the three curves are for different distributions of the "
    "data. Rule (22) ties the signal to $p/n$, so a larger $n$ also moves signal out of the first "
    "$p$ features: for $n = d/3$, $2d/3$ and $d$, $s^2/r^2$ is 0.79, 0.61 and 0.49. Held at 0.79, "
    "the risk falls with $n$: 0.364, 0.328 and 0.307. So the figure does not isolate the effect "
    "of $n$. That is no proof that more data never hurt, and it says nothing against the other "
    "works that the paper cites for the effect. No proposition is affected.",
)
def more_data_polynomial(run: hv.Run) -> Findings:
    few, more, most = hv.predict(build("logistic", 5, gamma=2), 0.4 * np.array(ZETAS)).risk
    yield hv.less(few, more, "The risk at $n = d/3$, and at $2d/3$", error=ERROR)
    yield hv.less(more, most, "The risk at $n = 2d/3$, and at $d$", error=ERROR)


@hv.claim(
    "dd/more-data-polynomial-corrected",
    r"Hold the distribution fixed at that of any one of the three curves, so that $s^2/r^2 = 1 - "
    r"(1 + \zeta p/d)^{-2}$ with the same $\zeta$ for all $n$. Then a larger $n$ lowers the "
    "predicted risk. Checked at $p/d$ = 0.05, 0.1, and so on to 1.",
    paper=PAPER,
    source="Section 4.3 and Figure 6",
    cases=[{"zeta": zeta} for zeta in ZETAS],
)
def fixed_distribution(run: hv.Run, zeta: float) -> Findings:
    shares = (f"1 - (1 + {zeta}*kappa/{d_over_n})^(-2)" for d_over_n in ZETAS)
    return falls_with_n([hv.Logistic(5, features=share) for share in shares])
