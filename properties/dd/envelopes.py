"""Appendix F, from (152): the mean Moreau envelope is level-bounded and strictly convex."""

from typing import Any

import numpy as np

import hdverify as hv
from hdverify.properties.dd.paper import NONNEGATIVE, PAPER, REAL, law
from hdverify.special import softplus


def product_rule(r: float) -> tuple[Any, Any, Any]:
    """Nodes for H and for G Y, and positive weights, where s^2 = r^2 / 2."""
    x, x_weights, _, _ = law("logistic", r, 1 / 2).projected(1, 0)
    h, h_weights = np.polynomial.hermite_e.hermegauss(12)
    return h[:, None], x, np.outer(h_weights / h_weights.sum(), x_weights)


@hv.claim(
    "dd/step-152",
    r"With $x = H + \Upsilon YG$ and $\lambda = \lvert \Upsilon \rvert^{-3/2}$, the mean of "
    r"$\min_u (\lambda (x - u)^2/2 + \ell(\alpha u)/\alpha)$ on the event of (139) is at least "
    r"$\lambda \mathbb{E} x_-^2/2$. Checked for $200 \le \lvert \Upsilon \rvert \le 1000$ and "
    r"$s^2 = r^2/2$.",
    paper=PAPER,
    source="(152)",
    kind="step",
    over={
        "r": hv.reals(0.5, 5),
        "alpha": hv.reals(0.2, 5),
        "size": hv.reals(200, 1000),
        "sign": hv.choices(1, -1),
    },
    examples=10,
    note=r"From (139) the right side follows only with the indicator of that event, which (152) "
    r"omits. That matters for small $\Upsilon$, but the paper uses it only as "
    r"$\lvert \Upsilon \rvert \to \infty$. Here $\Upsilon$ is sign times size.",
    controls=[hv.Control("Upsilon 200 times smaller", shrink=200)],
)
def step_152(
    run: hv.Run, r: float, alpha: float, size: float, sign: int, shrink: float = 1
) -> hv.Evidence:
    (h, v, weights), upsilon = product_rule(r), sign * size / shrink
    x, lam = h + upsilon * v, abs(upsilon) ** -1.5
    u = hv.prox(alpha * x, alpha / lam) / alpha
    envelope = lam * (x - u) ** 2 / 2 + softplus(-alpha * u) / alpha
    left = np.sum(weights * envelope * (abs(h) + abs(upsilon * v) <= 1 / (2 * lam)))
    right = np.sum(weights * lam * np.minimum(x, 0) ** 2 / 2)
    return hv.at_least(left, right, "The means in the two lines of (152)", error=1e-4 * right)


@hv.claim(
    "dd/lemma-f1",
    r"For two different pairs $(\alpha, \Upsilon)$, Jensen's inequality (154) is strict. Checked "
    r"for the logistic model with $s^2 = r^2/2$.",
    paper=PAPER,
    source="Lemma F.1",
    over={
        "alpha": hv.reals(0.2, 5),
        "Upsilon": hv.reals(-3, 3),
        "stretch": hv.reals(1, 3),
        "offset": hv.reals(-2, 2),
        "lam": hv.reals(0.1, 10),
        "theta": hv.reals(0.05, 0.95),
        "r": hv.reals(0.5, 5),
    },
    assume=lambda stretch, offset: stretch >= 1.01 or abs(offset) >= 0.01,
    examples=30,
    note=r"The second pair is stretch times $\alpha$, and $\Upsilon$ plus offset. The paper adapts "
    "Lemmas F.1 and F.2 from its reference [TPT20].",
)
def lemma_f1(
    run: hv.Run,
    alpha: float,
    Upsilon: float,
    stretch: float,
    offset: float,
    lam: float,
    theta: float,
    r: float,
) -> hv.Evidence:
    # The difference is nowhere negative, so a rule with positive weights gets its sign right.
    h, x, weights = product_rule(r)
    pairs = (alpha, Upsilon), (stretch * alpha, Upsilon + offset)
    first, second = (hv.prox((h + u * x) / a, lam / a) for a, u in pairs)  # p_i / alpha_i of (153)
    left = np.sum(weights * softplus(-theta * first - (1 - theta) * second))
    right = np.sum(weights * (theta * softplus(-first) + (1 - theta) * softplus(-second)))
    return hv.less(left, right, "The two sides of (154)", error=1e-12)


lemma_f2 = hv.formula(
    "dd/lemma-f2",
    "alpha_1 == alpha_2; Upsilon_1 == Upsilon_2",
    words=r"If the scaled proxes $p_i/\alpha_i$ share the value $u$ at $(h, x) = (0, 0)$ and the "
    r"value $v$ at $(0, 1)$, the two pairs are equal. Each prox is given by its first-order "
    "condition (158):",
    where={
        **dict.fromkeys(["alpha_1", "alpha_2", "lam"], NONNEGATIVE),
        **dict.fromkeys(["Upsilon_1", "Upsilon_2", "u", "v"], REAL),
    },
    assume=[
        "lam > 0",
        "alpha_1*u == lam*sigmoid(-u)",
        "alpha_2*u == lam*sigmoid(-u)",
        "alpha_1*v == Upsilon_1 + lam*sigmoid(-v)",
        "alpha_2*v == Upsilon_2 + lam*sigmoid(-v)",
    ],
    paper=PAPER,
    source="Lemma F.2",
)
